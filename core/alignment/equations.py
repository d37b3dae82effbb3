"""The normal equations of the joint fit.

An element has three unknowns, in metres: how far its start moves to the left, how much more it bends (half the
added sweep, times half the chord), and how far its end moves to the left. A joint ties two elements together.
The places of the knots along the line are eliminated, so the matrix is banded but for the seams of rings.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbtrf, dpbtrs

from ..base import runs
from ..base.arrays import Floats, Ints
from .alignment import Alignment

START, BEND, END = range(3)
PAIRS = ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2))  # the order of the entries of an element's own block


class Ties(NamedTuple):
    """Equations `weight * (row . unknowns + value)^2` at each element's start."""

    rows: Floats  # (6, n) over the unknowns of the element before and then its own; or (2, n) over END and START
    weight: Floats  # (n,)


class Equations:
    """A factorized system: each element's own block, and ties across the joints."""

    def __init__(self, alignment: Alignment, blocks: Floats, ties: list[Ties]) -> None:
        count, self._alignment = blocks.shape[1], alignment
        bands = np.zeros((6, 3, count + 1))  # a spare element before the first one takes its empty ties
        for entry, (row, column) in zip(blocks, PAIRS):
            bands[column - row, row, 1:] = entry
        for rows, weight in ties:
            weighted = rows * weight
            weighted[:, alignment.first] = 0
            skipped = (6 - len(rows)) // 2
            for at in range(len(rows)):
                side, unknown = divmod(at + skipped, 3)
                bands[: len(rows) - at, unknown, side : count + side] += weighted[at] * rows[at:]
        self._factor, _ = dpbtrf(bands[:, :, 1:].T.reshape(-1, 6).T, lower=True, overwrite_ab=True)
        self._rings = np.flatnonzero(alignment.lines.is_ring)
        if len(self._rings):
            self._close_rings(ties)

    def solve(self, forces: Floats) -> Floats:
        """The unknowns for each case of forces; both are (cases, n, 3)."""
        moves = self._solve_open(forces)
        if len(self._rings):
            strain = self._seam_rows @ self._at_seams(moves)
            tension = np.zeros((len(self._alignment), *strain.shape[1:]))
            tension[self._rings] = np.linalg.solve(self._seam_give, strain)
            moves -= np.einsum("tnu,ntc->cnu", self._seam_moves, runs.spread(tension, self._alignment.offsets))
        return moves

    def _solve_open(self, forces: Floats) -> Floats:
        return dpbtrs(self._factor, forces.reshape(len(forces), -1).T, lower=True)[0].T.reshape(forces.shape)

    def _seams(self) -> tuple[Ints, Ints]:
        return self._alignment.last[self._rings], self._alignment.first[self._rings]

    def _at_seams(self, moves: Floats) -> Floats:
        """(rings, 6, cases)"""
        last, first = self._seams()
        return np.concatenate([moves[:, last], moves[:, first]], axis=2).transpose(1, 2, 0)

    def _close_rings(self, ties: list[Ties]) -> None:
        """Prepare Woodbury's identity for the ties across the seams."""
        last, first = self._seams()
        self._seam_rows = np.zeros((len(first), len(ties), 6))
        for case, (rows, weight) in enumerate(ties):
            skipped = (6 - len(rows)) // 2
            self._seam_rows[:, case, skipped : 6 - skipped] = (rows[:, first] * np.sqrt(weight[first])).T
        forces = np.zeros((len(ties), self._alignment.offsets[-1], 3))
        forces[:, last] = self._seam_rows[:, :, :3].swapaxes(0, 1)
        forces[:, first] += self._seam_rows[:, :, 3:].swapaxes(0, 1)
        self._seam_moves = self._solve_open(forces)
        self._seam_give = np.eye(len(ties)) + self._seam_rows @ self._at_seams(self._seam_moves)
