"""Leaving out small islands and holes, where that opens no gap and makes no overlap."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools
from ..geometry.boxes import overlapping
from .outlines import Outlines


def removable(outlines: Outlines, is_small: Bools) -> Bools:
    """The small rings that share no edge with a path that stays, and have none inside their bounds."""
    edge, path = outlines.graph.edge, outlines.owner[outlines.steps]
    axes = outlines.points.real, outlines.points.imag
    boxes = np.array([extreme(axis, outlines.offsets) for extreme in (runs.minima, runs.maxima) for axis in axes])
    small, nested = np.flatnonzero(is_small), [np.zeros((2, 0), np.intp)]
    for outer, inner in overlapping(boxes[:, small], boxes):
        margins = boxes[:, inner] - boxes[:, small[outer]]
        nested.append(np.array([small[outer], inner])[:, (margins[:2] >= 0).all(0) & (margins[2:] <= 0).all(0)])
    outer, inner = np.hstack(nested)
    goes = is_small.copy()
    while True:
        needed = np.append(path[np.bincount(edge, ~goes[path])[edge] > 0], outer[~goes[inner]])
        if not goes[needed].any():
            return goes
        goes[needed] = False
