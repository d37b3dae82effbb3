"""Cutting outlines at their junctions, so that a stretch that several share is held once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, nearest_share, squared
from ..geometry.graphs import networks
from ..geometry.paths import ends_of
from ..model.turns import Turns
from .metric import Jacobians, Metric, planes_of
from .outlines import Outlines


@dataclass(frozen=True)
class Network(runs.Runs):
    """The distinct stretches between junctions, and the pieces of the outlines, each of which follows one."""

    points: Points  # (n,) a ring repeats its first
    offsets: Ints  # (chains + 1,)
    junctions: Ints  # (chains, 2) a number for each end, the same where they meet
    is_ring: Bools  # (chains,) closed, and with no junction on it
    block: Ints  # (chains,) the same for all that are joined, or belong to one feature
    plane: Metric  # (chains,) from the layer's coordinates to the metres in which each is fitted
    zone: Ints  # (chains,) the number of that plane
    chain: Ints  # (pieces,) path after path
    is_reversed: Bools  # (pieces,)
    piece_offsets: Ints  # (paths + 1,)
    first_step: Ints  # (pieces,) into `passed`
    passed: Ints  # the outlines' points that an edge leaves, in the order in which the pieces pass them

    @cached_property
    def edge_counts(self) -> Ints:
        return runs.sizes_of(self.offsets) - 1

    @cached_property
    def edges(self) -> Points:
        """(n,) the step to the next point; 0 at the end of a chain."""
        return runs.steps(self.points, self.offsets)

    @cached_property
    def ground(self) -> Points:
        """(n,) the points in their planes."""
        return self.plane.take(self.owner).to_ground(self.points)

    @cached_property
    def lengths(self) -> Floats:
        """(n,) of the edges, in metres."""
        return np.abs(runs.steps(self.ground, self.offsets))

    @cached_property
    def turns(self) -> Turns:
        return Turns(self.ground, self.offsets)

    @cached_property
    def spacing(self) -> Floats:
        """(chains,) the median length of an edge."""
        return runs.quantiles(np.where(self.is_last, np.nan, self.lengths), self.offsets)

    def least(self, per_path: np.ndarray) -> Floats:
        """For each chain, the least value of the paths that follow it."""
        least = np.full(len(self), np.inf)
        np.minimum.at(least, self.chain, runs.spread(per_path, self.piece_offsets).astype(float))
        return least

    def edge_at(self, chain: Ints, station: Floats | Ints) -> Ints:
        """The point at or before each station. Stations count a chain's edges, and may go on around a ring."""
        whole = np.floor(station).astype(np.intp)
        return self.offsets[chain] + np.where(self.is_ring[chain], whole % self.edge_counts[chain], whole)

    def at(self, values: Points, chain: Ints, station: Floats) -> Points:
        """`points` or `ground` at some stations."""
        edge = self.edge_at(chain, station)
        start = values[edge]
        return start + (station - np.floor(station)) * (values.take(edge + 1, mode="clip") - start)

    def nearest_station(self, chain: Ints, points: Points, low: Floats, high: Floats) -> Floats:
        """To each point of the planes, on the edges between two stations."""
        first = np.floor(low).astype(np.intp)
        sizes = np.maximum(np.ceil(high).astype(np.intp) - first, 1)
        station, offsets = runs.ranges(first, sizes), runs.offsets_of(sizes)
        edge = self.edge_at(np.repeat(chain, sizes), station)
        offset, step = np.repeat(points, sizes) - self.ground[edge], self.ground[edge + 1] - self.ground[edge]
        share = nearest_share(offset, step)
        return (station + share)[runs.argmaxima(-squared(offset - share * step), offsets)]


def cut(outlines: Outlines, also_at: Points, feature: Ints, jacobians: Jacobians | None, by_block: bool) -> Network:
    """Every path must have an edge. The chains and their direction do not depend on the order of the paths.

    `feature` is per path. `by_block` gives each block one plane, in which it can have one main direction.
    """
    graph, offsets = outlines.graph, outlines.offsets
    is_junction = _junctions(outlines) | np.isin(graph.nodes, also_at)
    # A ring starts at a junction or, if it has none, at its westernmost point.
    rank = np.where(is_junction[graph.node], 1, -graph.node)
    first = runs.argmaxima(rank, offsets)
    is_cut = is_junction.copy()
    is_cut[graph.node[first[outlines.is_ring]]] = True
    paths = np.arange(len(offsets))
    order = runs.rotated(offsets - paths, np.where(outlines.is_ring, first, offsets[:-1]) - paths[:-1])
    steps, edge = outlines.steps[order], graph.edge[order]
    start, end = graph.node[steps], graph.node[steps + 1]

    pieces = runs.offsets_at(is_cut[start])
    head, tail = pieces[:-1], pieces[1:] - 1
    is_reversed = np.where(head == tail, start[head] > end[head], edge[head] > edge[tail])
    _, sample, chain = np.unique(np.minimum(edge[head], edge[tail]), return_index=True, return_inverse=True)

    sizes = runs.sizes_of(pieces)[sample]
    chain_offsets = runs.offsets_of(sizes + 1)
    nodes = np.insert(start[runs.ranges(head[sample], sizes)], np.cumsum(sizes), end[tail[sample]])
    nodes = nodes[runs.members(chain_offsets, np.arange(len(sample)), is_reversed[sample])[0]]
    points, junctions = graph.nodes[nodes], nodes[ends_of(chain_offsets)]
    piece_offsets = np.searchsorted(outlines.owner[steps[head]], paths)
    block = networks(junctions, np.array([chain, runs.spread(feature, piece_offsets)]))
    plane, zone = planes_of(points, chain_offsets, jacobians, block if by_block else None)
    chains = points, chain_offsets, junctions, ~is_junction[junctions[:, 0]], block, plane, zone
    return Network(*chains, chain, is_reversed, piece_offsets, head, steps)


def next_around(node: Ints, heading: Points) -> Ints:
    """For each arm that leaves a node, the next one anticlockwise."""
    order = np.lexsort((np.angle(heading), node))
    return order[runs.following(runs.offsets_of_labels(node[order]))][np.argsort(order)]


def _junctions(outlines: Outlines) -> Bools:
    """For each node, whether paths meet, part, end or turn back there."""
    graph, node, path = outlines.graph, outlines.graph.node, outlines.owner
    is_junction = np.bincount(graph.edges.ravel(), minlength=len(graph.nodes)) != 2
    first, last = outlines.offsets[:-1], outlines.offsets[1:] - 1
    ends = ~outlines.is_ring | (node[first + 1] == node[last - 1])
    is_junction[node[first[ends]]] = is_junction[node[last[ends]]] = True
    is_junction[node[1:-1][(node[:-2] == node[2:]) & (path[:-2] == path[2:])]] = True
    return is_junction
