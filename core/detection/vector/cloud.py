"""The points that are searched, and which of them a line has claimed."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Floats, Ints, Points, as_points, as_xy
from ...geometry.boxes import z_keys
from ..strokes import Axis

BLOCK = 128  # neighbouring points that a query takes or leaves together
ROUNDING = 1e-9  # of a length, so that a point at its very end is inside


def places_of(points: Points) -> tuple[Ints, Ints]:
    """An order of the points along Morton's Z-curve, whatever their own order, and its runs of equal points."""
    key = z_keys(as_xy(points).T)
    order = np.argsort(key)
    is_tied = np.diff(key[order]) == 0
    tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    tied_points = order[tied]
    order[tied] = tied_points[np.lexsort((tied_points, points[tied_points], key[tied_points]))]
    return order, runs.offsets_of_labels(points[order])


class Cloud:
    """Distinct points in the order of `places_of`, so that neighbours in the array are neighbours in space."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.is_free = np.ones(len(points), bool)
        self.as_clutter = np.ones(len(points))  # the chance that a point is on none of the known lines
        self._blocks = np.append(points, np.full(-len(points) % BLOCK, np.nan)).reshape(-1, BLOCK)
        starts = np.arange(0, len(points), BLOCK)
        low, high = (as_points(bound.reduceat(as_xy(points), starts)) for bound in (np.minimum, np.maximum))
        self._centres, self._radii = (low + high) / 2, np.abs(high - low) / 2

    def claim(self, index: Ints, odds: Floats) -> None:
        """Give points to a line, with the odds that they are not clutter that happens to lie on it."""
        self.is_free[index], self.as_clutter[index] = False, 1 / (1 + odds)

    def around(self, axis: Axis, reach: float, beyond: float = 0) -> tuple[Ints, Points]:
        """The points within `reach` of an axis and at most `beyond` its ends, and their `axis.local` positions."""
        middle, half = (axis.low + axis.high) / 2, (axis.length / 2 + beyond) * (1 + ROUNDING)
        centres = axis.local(self._centres)
        blocks = (np.abs(centres.imag) - self._radii <= reach).nonzero()[0]
        blocks = blocks[np.abs(centres.real[blocks] - middle) - self._radii[blocks] <= half]
        local = axis.local(self._blocks.take(blocks, axis=0).ravel())
        inside = (np.abs(local.imag) <= reach).nonzero()[0]
        inside = inside[np.abs(local.real[inside] - middle) <= half]
        return blocks[inside // BLOCK] * BLOCK + inside % BLOCK, local[inside]
