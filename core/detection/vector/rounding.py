"""Rounded coordinates line up by themselves. Spreading each point over its cell undoes that."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...base.arrays import Floats, Ints, Points, as_xy
from ...base.parallel import slices_of
from .follow import FEWEST

SAMPLE, PATCH = 5000, 1024  # points that are looked at, in patches of neighbours
TOLERANCE, DRIFT = 0.02, 20  # of a cell, and as much again every so many cells: it may be another CRS's lattice
MOST = 0.9  # of the steps between neighbours, which must be whole cells
FILLED, REPEATED = 0.55, 0.15  # a planting fills more of its places, and fewer of them twice
MOST_OBLONG = 4  # a cell's sides: those of rounded degrees reach this at 75 degrees of latitude


def without_rounding(points: Points, copies: Ints) -> Points:
    """Distinct points, each moved at random within its cell if they were rounded to a lattice."""
    sample = np.concatenate([points[patch] for patch in slices_of(len(points), PATCH)[:: len(points) // SAMPLE + 1]])
    neighbours = cKDTree(as_xy(sample), balanced_tree=False).query(as_xy(sample), FEWEST)[1][:, 1:]
    steps = sample[neighbours] - sample[:, None]
    first = steps.flat[np.abs(steps).argmin()]
    aside = steps[(np.abs((steps / first).imag) > 0.5) & (np.abs(steps) <= MOST_OBLONG * abs(first))]
    if not len(aside):
        return points
    second = aside[np.abs(aside).argmin()]
    # The multiples of the cell's two sides that add up to each step.
    counts = np.abs(
        np.array([(steps / second).imag / (first / second).imag, (steps / first).imag / (second / first).imag])
    )
    is_whole = np.abs(counts - np.rint(counts)).max(axis=0) < TOLERANCE * (1 + counts.max(axis=0) / DRIFT)
    if is_whole.mean() <= MOST or _is_planted(np.rint(counts), copies):
        return points
    shares = np.random.default_rng(0).uniform(-0.5, 0.5, (2, len(points)))
    return points + shares[0] * first + shares[1] * second


def _is_planted(counts: Floats, copies: Ints) -> bool:
    """A planting fills most of its places, once each. Rounding that fills as many hits many of them twice."""
    filled = max(np.count_nonzero((counts[side] == 1) & (counts[1 - side] == 0)) for side in (0, 1))
    return bool(filled / (2 * counts.shape[1]) > FILLED and np.mean(copies != np.median(copies)) < REPEATED)
