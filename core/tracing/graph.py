"""Graphs of nodes, and the walks between their junctions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..geometry.graphs import breadth_first, components
from ..geometry.paths import Paths
from .nodes import Nodes

END_EDGES = 8


@dataclass(frozen=True)
class Network(runs.Runs):
    """Walks from junction or loose end to junction or loose end. A ring's walk repeats its first node."""

    nodes: Nodes
    path: Ints  # the nodes of all walks
    offsets: Ints  # (walks + 1,) into the path

    @classmethod
    def of_edges(cls, nodes: Nodes, first: Ints, second: Ints) -> Network:
        """Repeated edges count once, and an edge from a node to itself not at all."""
        count = len(nodes.place)
        keys = np.sort(
            (np.minimum(first, second).astype(np.int64) * count + np.maximum(first, second))[first != second]
        )
        ends = np.array(np.divmod(keys[runs.offsets_of_labels(keys)[:-1]], count))
        is_stop = np.bincount(ends.ravel(), minlength=count) != 2
        while True:
            # Each edge gets its own copy of a junction, which leaves separate paths, and rings.
            at_stop = is_stop[ends]
            original = np.r_[np.arange(count), ends[at_stop]]
            split = ends.copy()
            split[at_stop] = np.arange(count, len(original))
            walk = components(split[0], split[1], len(original))
            start = np.full(len(original), -1)
            start[walk[count:]] = np.arange(count, len(original))
            on_ring = np.flatnonzero(~is_stop & (start[walk[:count]] < 0))
            if not len(on_ring):
                break
            is_stop[on_ring[np.unique(walk[on_ring], return_index=True)[1]]] = True
        order = breadth_first(split[0], split[1], len(original), start[start >= 0])[0]
        order = order[np.argsort(walk[order], kind="stable")]
        return cls(nodes, original[order], runs.offsets_of_labels(walk[order]))

    @cached_property
    def places(self) -> Points:
        return self.nodes.place[self.path]

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.places, self.offsets, self.nodes.group[self.path])

    @property
    def walk(self) -> Ints:
        """The walk of each entry of the path."""
        return self.paths.path

    @cached_property
    def ends(self) -> Ints:
        """(walks, 2) the first and the last entry of each walk."""
        return self.paths.ends

    @cached_property
    def degree(self) -> Ints:
        """(walks, 2) how many ends meet at each end."""
        node = self.path[self.ends]
        return np.bincount(node.ravel())[node]

    @property
    def is_ring(self) -> Bools:
        return (np.diff(self.path[self.ends])[:, 0] == 0) & (self.degree[:, 0] == 2)

    @cached_property
    def station(self) -> Floats:
        """The distance of each entry along its walk."""
        return runs.sums_before(self.paths.steps, self.offsets)

    @property
    def lengths(self) -> Floats:
        return self.station[self.ends[:, 1]]

    @property
    def widths(self) -> Floats:
        return runs.maxima(self.nodes.width[self.path], self.offsets)

    @property
    def mean_spacing(self) -> Floats:
        return self.lengths / (runs.sizes_of(self.offsets) - 1)

    @cached_property
    def end_spacing(self) -> Floats:
        """(walks, 2) the mean length of the last few edges at each end."""
        inner = self.inward(np.array([END_EDGES]))[..., 0]
        return (self.station[inner] - self.station[self.ends]) / (inner - self.ends)

    def inward(self, count: Ints) -> Ints:
        """(walks, 2, len(count)) the entries `count` steps in from each end, or the other end if it is nearer."""
        return self.paths.shifted(np.array([[1], [-1]]) * count, self.ends[:, :, None])

    def most_at_ends(self, values: Floats) -> Floats:
        """For each walk, the largest value among itself and those that it meets."""
        node, most = self.path[self.ends], np.zeros(len(self.nodes.place))
        np.maximum.at(most, node, values[:, None])
        return most[node].max(axis=1)

    def rewired(self, keep: Bools) -> Network:
        """The network of the edges that leave the entries marked in `keep`."""
        at = self.steps[keep[self.steps]]
        return self if len(at) == len(self.steps) else Network.of_edges(self.nodes, self.path[at], self.path[at + 1])

    def linked(self, first: Ints, second: Ints) -> Network:
        """With further edges between these nodes."""
        edges = np.r_[self.path[self.steps], first], np.r_[self.path[self.steps + 1], second]
        return Network.of_edges(self.nodes, *edges) if len(first) else self
