"""A coarse view of where groups lie: the cells of a grid that their points occupy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints
from ...core.geometry.graphs import components
from .ground import Ground

CELL_METRES = 100_000  # far more than the spacing of points, and far less than a continent
SIDE = 1 << 12  # cells along each axis: ten times round the earth
REGION_CELLS = 3  # cells this near to each other belong to one region
STRAY_PLACES = 3  # a region with no more distinct places than this holds wild fixes
STRAY_SHARE = 0.25  # unless such regions hold more of the group than this: then its points are just far apart


@dataclass(frozen=True)
class Cells:
    """The occupied cells, sorted by group. A region is a cluster of cells."""

    of_point: Ints  # (n,)
    group: Ints  # (cells,)
    region: Ints  # (cells,)
    low: Floats  # (cells, 2) the bounds of its points
    high: Floats
    is_stray: Bools  # (cells,) no group has only strays
    is_sparse: Bools  # (cells,) its group's points are too far apart to form regions

    def parts(self) -> Ints:
        """For each point, its region counted from 1; 0 in a sparse group, which has to stay whole."""
        return np.where(self.is_sparse, 0, self.region + 1)[self.of_point]


def occupied_cells(xy: Floats, group: Ints, ground: Ground) -> Cells:
    """`xy` is finite."""
    size = CELL_METRES / ground.unit / (ground.radius if ground.is_geographic else 1)
    reach = SIDE // 2 - REGION_CELLS - 1
    column, row = (np.floor(np.clip(xy / size, -reach, reach)).astype(np.int64) + SIDE // 2).T
    keys = (group.astype(np.int64) * SIDE + column) * SIDE + row
    order = np.argsort(keys, kind="stable")
    offsets = runs.offsets_of_labels(keys[order])
    keys, ordered = keys[order[offsets[:-1]]], xy[order]
    of_point = np.empty(len(xy), np.intp)
    of_point[order] = runs.run_of_member(offsets)
    cell_group, region = keys // SIDE**2, _regions(keys)

    moves = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    moves[offsets[:-1]] = True
    places = runs.sums(moves, offsets, np.intp)
    is_small = np.bincount(region, places)[region] <= STRAY_PLACES
    are_few = np.bincount(cell_group, places * is_small) <= STRAY_SHARE * np.bincount(cell_group, places)
    low, high = runs.minima(ordered, offsets), runs.maxima(ordered, offsets)
    return Cells(of_point, cell_group, region, low, high, is_small & are_few[cell_group], ~are_few[cell_group])


def _regions(keys: Ints) -> Ints:
    # Within a column, link each cell to the next; in each later column, to the first and last within reach.
    first, second = [np.flatnonzero(np.diff(keys) <= REGION_CELLS)], []
    second.append(first[0] + 1)
    for columns in range(1, REGION_CELLS + 1):
        start, stop = (
            np.searchsorted(keys, keys + columns * SIDE + rows) for rows in (-REGION_CELLS, REGION_CELLS + 1)
        )
        found = np.flatnonzero(stop > start)
        first += [found, found]
        second += [start[found], stop[found] - 1]
    return components(np.concatenate(first), np.concatenate(second), len(keys))


def widest_gaps(x: Floats, group: Ints, period: float) -> Floats:
    """For each group, an x within the widest empty stretch of longitudes; -inf if that is where x wraps round."""
    degree = period / 360
    keys = np.unique(group.astype(np.int64) * SIDE + np.floor(np.clip(x / degree, -720, 720)).astype(np.int64) + 720)
    offsets = runs.offsets_of_labels(keys // SIDE)
    gaps = np.diff(keys, prepend=0)
    gaps[offsets[:-1]] = keys[offsets[:-1]] + 360 - keys[offsets[1:] - 1]
    after = runs.argmaxima(gaps, offsets)
    return np.where(after == offsets[:-1], -np.inf, (keys[after] % SIDE - 720 - (gaps[after] - 1) / 2) * degree)
