"""Joining borders that were digitized twice: each feature moves onto the earlier ones that run beside it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints, Points
from ..base.progress import Progress
from ..geometry.neighbours import least_of_each
from ..geometry.paths import ring_areas
from ..tolerance.crossings import contacts
from .cutting import Network
from .metric import Jacobians
from .noding import Near, find_near, passes_through, uses, with_nodes
from .outlines import Outlines

ROUNDS = 3  # a vertex may snap to an edge that itself moves


def snap(
    outlines: Outlines,
    distance: float,
    feature: Ints,
    firm: Bools,
    pins: Points,
    jacobians: Jacobians | None,
    progress: Progress,
) -> tuple[Outlines, Bools]:
    """The snapped outlines, and the paths of the features that stay where they are because it would ruin them.

    `feature` and `firm` are per path. Firm paths count as the earliest, and do not change; nor do the `pins`.
    """
    edge, steps = outlines.graph.edge, outlines.steps
    lone = steps[(np.bincount(edge)[edge] == 1) | ~outlines.is_ring[outlines.owner[steps]]]
    places = outlines.place[np.column_stack([lone, lone + 1]).ravel()]
    tangles, area = _tangles(outlines, feature, progress), ring_areas(outlines.points, outlines.offsets)
    ruined = np.zeros(len(outlines), bool)
    while True:
        snapper = _Snapper(distance, feature, firm | ruined, pins, places, jacobians, progress)
        snapped = outlines
        for _ in range(ROUNDS):
            snapped = snapper.joined(snapper.moved(snapped))
        has_shrunk = outlines.is_ring & (ring_areas(snapped.points, snapped.offsets) * area <= area**2 / 2)
        is_spoilt = has_shrunk | (runs.sizes_of(snapped.offsets) < 2) | (_tangles(snapped, feature, progress) > tangles)
        is_spoilt = np.isin(feature, feature[is_spoilt]) & ~snapper.firm
        if not is_spoilt.any():
            return snapped, ruined
        ruined |= is_spoilt


def straightened(
    outlines: Outlines, network: Network, chosen: Bools, ends: Points, feature: Ints, progress: Progress
) -> Outlines:
    """With each chosen stretch as one edge between its (chains, 2) new `ends`, unless that would spoil a ring."""
    graph, tangles = outlines.graph, _tangles(outlines, feature, progress)
    at = np.flatnonzero(chosen[network.owner])
    node, chain = np.searchsorted(graph.nodes, network.points[at]), network.owner[at]
    target = ends[chain, (2 * (at - network.offsets[chain]) > network.edge_counts[chain]).astype(np.intp)]
    is_needed = np.isin(graph.node, network.junctions)
    is_needed[runs.edges(outlines.offsets, 1, 1)] = True
    while True:
        nodes = graph.nodes.copy()
        nodes[node] = target
        drawn = replace(outlines, points=nodes[graph.node]).keeping(is_needed | ~np.isin(graph.node, node))
        drawn = drawn.without_repeats()
        is_spoilt = (runs.sizes_of(drawn.offsets) < 4) | (_tangles(drawn, feature, progress) > tangles)
        stays = ~np.isin(chain, chain[np.isin(node, graph.node[is_spoilt[outlines.owner]])])
        if stays.all():
            return drawn
        node, chain, target = node[stays], chain[stays], target[stays]


@dataclass(frozen=True)
class _Snapper:
    distance: float
    feature: Ints
    firm: Bools
    pins: Points
    lone: np.ndarray  # the places at which each edge that no neighbour shared starts and ends; no other edge snaps
    jacobians: Jacobians | None
    progress: Progress

    def moved(self, outlines: Outlines) -> Outlines:
        """With each vertex on the earliest feature within reach: at a vertex if one is near, or else on an edge."""
        graph, near = outlines.graph, self._near(outlines)
        rank = np.where(self.firm, -1, self.feature)[outlines.owner]
        node_rank, edge_rank = (np.full(size, np.inf) for size in (len(graph.nodes), graph.edges.shape[1]))
        np.minimum.at(node_rank, graph.node, rank)
        np.minimum.at(edge_rank, graph.edge, rank[outlines.steps])
        node_rank[np.isin(graph.nodes, self.pins)] = -1
        near = near.where(edge_rank[near.edge] < node_rank[near.node])
        order = np.lexsort((near.distance, edge_rank[near.edge], near.node))
        near = near.where(order[runs.offsets_of_labels(near.node[order])[:-1]])
        ends = graph.nodes[graph.edges[:, near.edge]]
        corner = ends[near.to_ends.argmin(axis=0), np.arange(len(near.node))]
        foot = ends[0] + near.share * (ends[1] - ends[0])
        nodes = graph.nodes.copy()
        nodes[near.node] = np.where(near.to_ends.min(axis=0) <= self.distance, corner, foot)
        return self._without_spikes(replace(outlines, points=nodes[graph.node]))

    def joined(self, outlines: Outlines) -> Outlines:
        """With each path led through the vertices of other features that lie beside it."""
        near = self._near(outlines)
        pair, step = uses(outlines, near)
        keys = near.node[pair] * len(outlines) + outlines.owner[step]
        nearest = least_of_each(keys, near.distance[pair])
        pair, step = pair[nearest], step[nearest]
        path, share = outlines.owner[step], near.share[pair]
        wanted = (share > 0) & (share < 1) & ~self.firm[path]
        wanted &= ~passes_through(outlines, self.feature, self.feature[path], near.node[pair])
        return self._without_spikes(with_nodes(outlines, near, pair[wanted], step[wanted]))

    def _near(self, outlines: Outlines) -> Near:
        graph, steps = outlines.graph, outlines.steps
        middles = (outlines.place[steps] + outlines.place[steps + 1]) / 2
        is_lone = np.zeros(graph.edges.shape[1], bool)
        is_lone[graph.edge[np.searchsorted(self.lone, middles, "right") % 2 == 1]] = True
        near = find_near(outlines, self.distance, self.jacobians, self.progress)
        near = near.where(is_lone[near.edge] & np.isin(near.node, graph.edges[:, is_lone]))
        # Being near a vertex that its own feature passes through is no reason to move.
        owner = np.zeros(len(graph.nodes), np.intp)
        owner[graph.node] = self.feature[outlines.owner]
        end = graph.edges[np.rint(near.share).astype(np.intp), near.edge]
        return near.where((near.share % 1 > 0) | ~passes_through(outlines, self.feature, owner[near.node], end))

    def _without_spikes(self, outlines: Outlines) -> Outlines:
        """Without the places where a path steps aside and straight back."""
        while True:
            outlines = outlines.without_repeats()
            points, path, offsets = outlines.points, outlines.owner, outlines.offsets
            drop = np.zeros(len(points), bool)
            drop[1:-1] = (points[:-2] == points[2:]) & (path[:-2] == path[2:]) & ~self.firm[path[1:-1]]
            rings = np.flatnonzero(outlines.is_ring & ~self.firm & (runs.sizes_of(offsets) > 3))
            at_seam = rings[points[offsets[rings] + 1] == points[offsets[rings + 1] - 2]]
            if not drop.any():
                drop[offsets[at_seam]] = drop[offsets[at_seam + 1] - 1] = True
            if not drop.any():
                return outlines
            outlines = outlines.keeping(~drop)


def _tangles(outlines: Outlines, feature: Ints, progress: Progress) -> Ints:
    """For each path, how often the rings of its feature touch or cross themselves and each other."""
    steps = outlines.steps[outlines.is_ring[outlines.owner[outlines.steps]]]
    owner, count = feature[outlines.owner[steps]], int(feature.max()) + 1
    visits, times = np.unique(outlines.graph.node[steps] * count + owner, return_counts=True)
    tangles = np.bincount(visits[times > 1] % count, minlength=count)
    for first, _ in contacts(outlines.points[steps], outlines.points[steps + 1], owner, progress):
        np.add.at(tangles, owner[first], 1)
    return tangles[feature]
