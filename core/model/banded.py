"""The model's algebra: Reinsch's form of the smoothing spline, with de Jong and Penzer's auxiliary residuals.

Shots are y = p + e. The turns D p of the true line have the covariance V, and the errors e the variances R, so D y has
the five-banded covariance C = V + D R D'. All chains stand in one system; the rows of their end points are idle.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import ztbsv
from scipy.linalg.lapack import dpbtrf

from ..base.arrays import Bools, Floats, Points

JITTER = 1e-12  # of the diagonal: rounding then never makes the system indefinite


class Scores(NamedTuple):
    """One entry per shot."""

    turn: Points  # C^-1 D y; V times this is the fitted turn
    shot: Points  # D' C^-1 D y; R times this is the residual
    surprise: Points  # what the turns before leave unexplained of each, over its spread


class Solution(NamedTuple):
    """One entry per shot."""

    turn_precision: Floats  # the diagonal of C^-1
    link_precision: Floats  # the diagonal beside it
    shot_precision: Floats  # the diagonal of D' C^-1 D
    spread: Floats  # the standard deviation of each turn, given those before it
    scores: Callable[[Points, Points | float], Scores]  # of any shots, and the turns that are expected of them


def shifted(values: np.ndarray, by: int) -> np.ndarray:
    """Each place gets the value `by` places on, and zero beyond the ends."""
    moved = np.empty_like(values)
    if by > 0:
        moved[:-by], moved[-by:] = values[by:], 0
    else:
        moved[-by:], moved[:-by] = values[:by], 0
    return moved


def solve(rate: Floats, is_inner: Bools, own: Floats, shared: Floats, variance: Floats) -> Solution:
    """`rate` is one over the step that leaves each shot, and `variance` that of its error.

    `own` is the variance of each turn, and `shared` its covariance with the next.
    """
    behind, ahead = shifted(rate, -1) * is_inner, rate * is_inner
    middle = -behind - ahead
    next_behind, following = shifted(behind, 1), shifted(variance, 1)
    band = np.empty((3, len(rate)), order="F")
    diagonal = own + behind * behind * shifted(variance, -1) + middle * middle * variance + ahead * ahead * following
    band[0] = diagonal = np.where(is_inner, diagonal * (1 + JITTER), 1)
    band[1] = beside = shared + middle * next_behind * variance + ahead * shifted(middle, 1) * following
    band[2] = ahead * shifted(behind, 2) * following
    backward = np.empty_like(band)
    backward[0], backward[1], backward[2] = diagonal[::-1], shifted(beside[::-1], 1), shifted(band[2, ::-1], 2)
    factor, backward = (dpbtrf(matrix, lower=1, overwrite_ab=1)[0] for matrix in (band, backward))

    triangle = factor.astype(complex, order="F")

    def scores(values: Points, mean: Points | float) -> Scores:
        step = (shifted(values, 1) - values) * rate
        surprise = ztbsv(2, triangle, (step - shifted(step, -1) - mean) * is_inner, lower=1, overwrite_x=1)
        turn = ztbsv(2, triangle, surprise, lower=1, trans=1)
        return Scores(turn, shifted(ahead * turn, -1) + middle * turn + shifted(behind * turn, 1), surprise)

    precision, link, far = _inverse_band(factor, backward[:, ::-1], diagonal, beside)

    before = shifted(ahead, -1)
    shot_precision = before * (before * shifted(precision, -1) + 2 * middle * shifted(link, -1))
    shot_precision += next_behind * (next_behind * shifted(precision, 1) + 2 * before * shifted(far, -1))
    shot_precision += middle * (middle * precision + 2 * next_behind * link)
    return Solution(precision * is_inner, link, shot_precision, factor[0], scores)


def _inverse_band(forward: Floats, backward: Floats, diagonal: Floats, beside: Floats) -> tuple[Floats, Floats, Floats]:
    """Three diagonals of C^-1. Each 2 x 2 block of it is the inverse of what both factors leave of that block of C."""
    root, lean, back_root, back_lean = forward[0], forward[1], shifted(backward[0], 1), shifted(backward[1], 1)
    first = root * root + back_lean * back_lean + backward[0] ** 2 - diagonal
    second = lean * lean + shifted(root, 1) ** 2 + back_root * back_root - shifted(diagonal, 1)
    second[-1] = 1
    between = root * lean + back_root * back_lean - beside
    scale = 1 / (first * second - between * between)
    precision, link = second * scale, -between * scale
    return precision, link, -(lean * shifted(link, 1) + forward[2] * shifted(precision, 2)) / root
