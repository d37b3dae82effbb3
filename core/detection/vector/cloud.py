"""The points that are searched, and which of them a line has claimed."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...base import runs
from ...base.arrays import Floats, Ints, Points, as_xy
from ...geometry.moments import Moments
from ..strokes import Axis

BLOCK = 128  # neighbouring points that a query takes or leaves together
FEW = 4000  # points, up to which looking at all is quicker


class Cloud:
    """Distinct points, stored so that neighbours in space are neighbours in the array."""

    def __init__(self, points: Points) -> None:
        self.order: Ints = cKDTree(as_xy(points), BLOCK // 2, compact_nodes=False).indices
        self.points = points[self.order]
        self.is_free = np.ones(len(points), bool)
        self.as_clutter = np.ones(len(points))  # the chance that a point is on none of the known lines
        self.tree = cKDTree(as_xy(self.points), balanced_tree=False, compact_nodes=False)
        self._offsets = np.append(np.arange(0, len(points), BLOCK), len(points))
        self._sizes = runs.sizes_of(self._offsets)
        self._centres = Moments.of_runs(self.points, self._offsets).centre
        self._radii: Floats = runs.maxima(
            np.abs(self.points - runs.spread(self._centres, self._offsets)), self._offsets
        )

    def claim(self, index: Ints, odds: Floats) -> None:
        """Give points to a line, with the odds that they are not clutter that happens to lie on it."""
        self.is_free[index], self.as_clutter[index] = False, 1 / (1 + odds)

    def release(self, index: Ints) -> None:
        self.is_free[index], self.as_clutter[index] = True, 1

    def around(self, axis: Axis, reach: float, beyond: float = 0) -> tuple[Ints, Points]:
        """The points within `reach` of an axis and at most `beyond` its ends, and their `axis.local` positions."""
        middle, half = (axis.low + axis.high) / 2, axis.length / 2 + beyond
        index: Ints = np.arange(min(len(self.points), FEW))
        if len(self.points) > FEW:
            centres = axis.local(self._centres)
            blocks = np.flatnonzero(np.abs(centres.imag) <= reach + self._radii)
            blocks = blocks[np.abs(centres.real[blocks] - middle) <= half + self._radii[blocks]]
            index = runs.ranges(self._offsets[blocks], self._sizes[blocks])
        local = axis.local(self.points[index])
        is_inside = (np.abs(local.imag) <= reach) & (np.abs(local.real - middle) <= half * (1 + 1e-9))
        return index[is_inside], local[is_inside]
