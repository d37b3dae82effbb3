"""The lines and rings of a layer, and the graph that they form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points


@dataclass(frozen=True)
class Outlines(runs.Runs):
    """Paths in the layer's coordinates. A closed one repeats its first point."""

    points: Points  # (n,)
    place: Floats  # (n,) where each point lies on the caller's paths: a vertex's index plus a share of the next edge
    offsets: Ints  # (paths + 1,)
    is_ring: Bools  # (paths,) it is closed, and may start anywhere

    @cached_property
    def graph(self) -> Graph:
        # Asking for the index makes the sort a stable one, which is quick on points that are nearly in order.
        by_x, node = np.argsort(self.points.real), np.empty(len(self.points), np.intp)
        nodes, _, node[by_x] = np.unique(self.points[by_x], return_index=True, return_inverse=True)
        start, end = node[self.steps], node[self.steps + 1]
        keys, edge = np.unique(np.minimum(start, end) * len(nodes) + np.maximum(start, end), return_inverse=True)
        return Graph(nodes, node, np.array(np.divmod(keys, len(nodes))), edge)

    def keeping(self, keep: Bools) -> Outlines:
        if keep.all():
            return self
        offsets = runs.offsets_after(keep, self.offsets)
        return replace(self, points=self.points[keep], place=self.place[keep], offsets=offsets)

    def take(self, paths: Ints) -> Outlines:
        index, offsets = runs.members(self.offsets, paths, np.zeros(len(paths), bool))
        return Outlines(self.points[index], self.place[index], offsets, self.is_ring[paths])

    def without_repeats(self) -> Outlines:
        keep = np.ones(len(self.points), bool)
        keep[self.steps + 1] = self.points[self.steps + 1] != self.points[self.steps]
        return self.keeping(keep)

    def with_inserted(self, step: Ints, share: Floats, points: Points) -> Outlines:
        """With new points, each at a share of the edge that leaves the point `step`."""
        if not len(step):
            return self
        order = np.lexsort((share, step))
        step, share = step[order], share[order]
        place = self.place[step] + share * (self.place[step + 1] - self.place[step])
        return replace(
            self,
            points=np.insert(self.points, step + 1, points[order]),
            place=np.insert(self.place, step + 1, place),
            offsets=self.offsets + np.searchsorted(step, self.offsets),
        )


@dataclass(frozen=True)
class Graph:
    """The distinct points and edges of some outlines."""

    nodes: Points  # sorted from west to east
    node: Ints  # of each point
    edges: Ints  # (2, edges) their nodes, the lower first
    edge: Ints  # of each of `Outlines.steps`
