"""The points that are searched, and which of them a line has claimed."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Floats, Ints, Points, as_points, as_xy
from ..strokes import Axis

BLOCK = 128  # neighbouring points that a query takes or leaves together
FEW = 4000  # points, up to which looking at all is quicker
ROUNDING = 1e-9  # of a length, so that a point at its very end is inside
BITS = 16  # of a coordinate, that are interleaved at a time
SPREAD_BITS = np.sum([(np.arange(2**BITS, dtype=np.uint64) >> bit & 1) << 2 * bit for bit in range(BITS)], axis=0)


def places_of(points: Points) -> tuple[Ints, Ints]:
    """An order of the points along Morton's Z-curve, whatever their own order, and its runs of equal points."""
    key = np.zeros(len(points), np.uint64)
    for values in (points.real, points.imag):
        shifted = values - values.min(initial=np.inf)
        cell = (shifted * ((4**BITS - 1) / (shifted.max(initial=0) + TINY))).astype(np.int64)
        key = key << 1 | SPREAD_BITS[cell >> BITS] << 2 * BITS | SPREAD_BITS[cell & 2**BITS - 1]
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
        self._offsets = np.append(np.arange(0, len(points), BLOCK), len(points))
        self._sizes = runs.sizes_of(self._offsets)
        low, high = (as_points(bound(as_xy(points), self._offsets)) for bound in (runs.minima, runs.maxima))
        self._centres, self._radii = (low + high) / 2, np.abs(high - low) / 2

    def claim(self, index: Ints, odds: Floats) -> None:
        """Give points to a line, with the odds that they are not clutter that happens to lie on it."""
        self.is_free[index], self.as_clutter[index] = False, 1 / (1 + odds)

    def release(self, index: Ints) -> None:
        self.is_free[index], self.as_clutter[index] = True, 1

    def around(self, axis: Axis, reach: float, beyond: float = 0) -> tuple[Ints, Points]:
        """The points within `reach` of an axis and at most `beyond` its ends, and their `axis.local` positions."""
        middle, half = (axis.low + axis.high) / 2, (axis.length / 2 + beyond) * (1 + ROUNDING)
        index: Ints = np.arange(min(len(self.points), FEW))
        if len(self.points) > FEW:
            centres = axis.local(self._centres)
            blocks = np.flatnonzero(np.abs(centres.imag) <= reach + self._radii)
            blocks = blocks[np.abs(centres.real[blocks] - middle) <= half + self._radii[blocks]]
            index = runs.ranges(self._offsets[blocks], self._sizes[blocks])
        local = axis.local(self.points[index])
        inside = np.flatnonzero((np.abs(local.imag) <= reach) & (np.abs(local.real - middle) <= half))
        return index[inside], local[inside]
