"""Searches among the points of many groups at once, in which no point sees another group's."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import Floats, Ints, Points, as_xy
from ..base.parallel import workers_for
from ..base.progress import SILENT, Progress

GROUP_DISTANCE = 1e18  # groups lie on planes this far apart, beyond any distance within one
QUERY_BLOCK = 100_000  # places per query, between which a cancel is answered


class Index:
    """A k-d tree over grouped points."""

    def __init__(self, points: Points, group: Ints) -> None:
        self._only_group = group[0] if len(group) and group.min() == group.max() else None
        self._tree = cKDTree(self._lifted(points, group), balanced_tree=False, compact_nodes=False)

    def _lifted(self, points: Points, group: Ints) -> Floats:
        if self._only_group is None:
            return np.column_stack([points.real, points.imag, group * GROUP_DISTANCE])
        return as_xy(points)

    def nearest(
        self, places: Points, group: Ints, count: int, progress: Progress = SILENT, within: float = np.inf
    ) -> tuple[Floats, Ints]:
        """(places, count) distances and indices, nearest first; infinity and 0 where a group runs out."""
        distance, index = np.empty((len(places), count)), np.empty((len(places), count), np.int32)
        for start in range(0, len(places), QUERY_BLOCK):
            progress.check()
            block = slice(start, start + QUERY_BLOCK)
            distance[block], index[block] = self._tree.query(
                self._lifted(places[block], group[block]),
                range(1, count + 1),
                distance_upper_bound=min(within, GROUP_DISTANCE / 2),
                **workers_for(len(places)),
            )
        if self._only_group is not None:
            distance[group != self._only_group] = np.inf
        index[np.isinf(distance)] = 0
        return distance, index

    def pairs(self, radius: float) -> tuple[Ints, Ints]:
        """Every two points within `radius` of each other, once."""
        first, second = self._tree.query_pairs(radius, output_type="ndarray").T
        return first, second

    def pairs_with(self, places: Points, group: Ints, radius: float) -> tuple[Ints, Ints]:
        """Each of the places, with each point within `radius` of it."""
        found = cKDTree(self._lifted(places, group)).sparse_distance_matrix(self._tree, radius, output_type="ndarray")
        if self._only_group is not None:
            found = found[group[found["i"]] == self._only_group]
        return found["i"], found["j"]


def cell_keys(points: Points, group: Ints) -> Ints:
    """One number for each unit square of each group, in columns."""
    column, row = (np.floor(np.clip(axis, -1e18, 1e18)).astype(np.int64) for axis in (points.real, points.imag))
    # On a vast extent the products wrap around, which turns the number into a hash.
    return (group * (np.ptp(column) + 1 | 1) + column) * (np.ptp(row) + 1 | 1) + row


def evenly_chosen(offsets: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The indices of `counts` evenly spread members of each run, and the offsets of those samples."""
    sampled = runs.offsets_of(counts)
    rank = runs.ranges(np.zeros_like(counts), counts) + 0.5
    stride = runs.spread(runs.sizes_of(offsets) / np.maximum(counts, 1), sampled)
    return runs.spread(offsets[:-1], sampled) + (rank * stride).astype(np.intp), sampled


def totals(label: Ints, values: Points, count: int) -> Points:
    """The sum of the complex values that carry each label."""
    return np.bincount(label, values.real, count) + 1j * np.bincount(label, values.imag, count)


def least_of_each(label: Ints, cost: Floats) -> Ints:
    """For each label that occurs, in rising order, the index of its entry of least cost."""
    order = np.argsort(label, kind="stable")
    return order[runs.argmaxima(-cost[order], runs.offsets_of_labels(label[order]))]


def distinct(points: Points, group: Ints) -> Ints:
    """One index for each place of each group, sorted by group and place, whatever order the points came in."""
    order = np.argsort(points)
    if len(group) and group[0] != group[-1]:
        order = order[np.argsort(group[order], kind="stable")]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(points[order]) != 0) | (np.diff(group) != 0)
    return order[is_new]
