"""Giving paths that touch the same vertices: at T-junctions, and where rounding has parted two."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, nearest_share
from ..base.errors import InputError
from ..base.parallel import MAX_THREADS, map_threads, slices_of
from ..base.progress import Progress
from ..geometry.boxes import boxes_of, overlapping
from ..tolerance.crossings import ROUNDING
from .metric import Jacobians, Metric
from .outlines import Outlines

TOUCH = 0.001  # metres: coordinates are often rounded to this, which takes a T-junction off its line
TOUCH_SHARE = 0.01  # of an edge's length, so that a tiny drawing does not touch itself everywhere
MAX_NEIGHBOURS = 100  # edges within the snap distance of the average vertex
LEAST_STRIP = 30_000  # nodes that are worth a thread


class Near(NamedTuple):
    """Pairs of a node and an edge that does not end in it."""

    node: Ints
    edge: Ints
    share: Floats  # of the edge, where it is nearest
    distance: Floats  # metres, as are the next two
    to_ends: Floats  # (2, pairs)
    is_exact: Bools

    def where(self, chosen: Bools | Ints) -> Near:
        return Near._make(values[..., chosen] for values in self)


def node(outlines: Outlines, firm: Points, jacobians: Jacobians | None, progress: Progress) -> Outlines:
    """The outlines with a vertex wherever another vertex touches them. The `firm` ones do not move."""
    near = _touching(outlines, jacobians, progress)
    graph = outlines.graph
    target = graph.edges[near.to_ends.argmin(axis=0), near.edge]
    is_twin = near.to_ends.min(axis=0) <= np.minimum(TOUCH, TOUCH_SHARE * near.to_ends.max(axis=0))
    if is_twin.any():
        count, is_firm = len(graph.nodes), np.isin(graph.nodes, firm)
        rank = np.arange(count) - count * is_firm
        twins, merged = np.array([near.node, target])[:, is_twin], rank.copy()
        np.minimum.at(merged, twins, rank[twins[::-1]])
        merged = np.where(is_firm, rank, merged) % count
        moved, offsets = merged[merged][graph.node], outlines.offsets
        has_edge = runs.maxima(moved != runs.spread(moved[offsets[:-1]], offsets), offsets)
        moved = np.where(runs.spread(has_edge, offsets), moved, graph.node)  # a tiny path must not shrink to a point
        outlines = replace(outlines, points=graph.nodes[moved]).without_repeats()
        near = _touching(outlines, jacobians, progress)
    near = near.where((near.share > 0) & (near.share < 1))
    return with_nodes(outlines, near, *uses(outlines, near))


def find_near(outlines: Outlines, distance: float, jacobians: Jacobians | None, progress: Progress) -> Near:
    """All pairs within the distance."""
    nodes, edges = outlines.graph.nodes, outlines.graph.edges
    metric = Metric.at(nodes, jacobians)
    around, boxes = boxes_of(nodes, nodes, distance / metric.least_scale), boxes_of(*nodes[edges])
    counts = []

    def measured(node: Ints, edge: Ints) -> Near:
        progress.check()
        apart = (edges[0, edge] != node) & (edges[1, edge] != node)
        node, edge = node[apart], edge[apart]
        local = metric.take(node)
        start, end = local.to_ground(nodes[edges[:, edge]] - nodes[node])
        share = nearest_share(-start, end - start)
        gap = np.abs(start + share * (end - start))
        counts.append(np.count_nonzero(gap <= distance))
        if sum(counts) > MAX_NEIGHBOURS * (len(nodes) + 10_000):
            raise InputError(
                f"The average vertex has over {MAX_NEIGHBOURS} edges within {distance:g} m, too many to join. "
                "Use a smaller snap distance, or check the layer's CRS."
            )
        is_exact = gap <= ROUNDING * np.abs(nodes[node]) * local.most_scale
        return Near(node, edge, share, gap, np.abs([start, end]), is_exact).where(gap <= distance)

    def in_strip(part: slice) -> list[Near]:
        own = np.flatnonzero((boxes[0] <= around[2, part].max()) & (boxes[2] >= around[0, part].min()))
        return [measured(part.start + node, own[edge]) for node, edge in overlapping(around[:, part], boxes[:, own])]

    # The nodes run from west to east. Few strips, since an edge may reach into them all.
    strips = slices_of(len(nodes), max(len(nodes) // MAX_THREADS + 1, LEAST_STRIP))
    found = chain([measured(*edges[:, :0])], *map_threads(in_strip, strips))
    return Near(*(np.concatenate(values, axis=-1) for values in zip(*found)))


def _touching(outlines: Outlines, jacobians: Jacobians | None, progress: Progress) -> Near:
    near = find_near(outlines, TOUCH, jacobians, progress)
    near = near.where(near.distance <= TOUCH_SHARE * near.to_ends.max(axis=0))
    # A path that only comes close to itself would become invalid by touching.
    pair, step = uses(outlines, near)
    is_own = np.zeros(len(near.node), bool)
    is_own[pair[passes_through(outlines, np.arange(len(outlines)), outlines.owner[step], near.node[pair])]] = True
    return near.where(near.is_exact | ~is_own)


def uses(outlines: Outlines, near: Near) -> tuple[Ints, Ints]:
    """Each pair, once for each time that a path follows its edge; and the point that the path then leaves."""
    order = np.argsort(near.edge, kind="stable")
    counts = np.bincount(near.edge, minlength=outlines.graph.edges.shape[1])
    edge = outlines.graph.edge
    return order[runs.ranges(runs.offsets_of(counts)[edge], counts[edge])], np.repeat(outlines.steps, counts[edge])


def passes_through(outlines: Outlines, label_of_path: Ints, label: Ints, node: Ints) -> Bools:
    """Whether a path with each label has each node."""
    asked, count = np.isin(outlines.graph.node, node), label_of_path.max() + 1
    return np.isin(node * count + label, outlines.graph.node[asked] * count + label_of_path[outlines.owner[asked]])


def with_nodes(outlines: Outlines, near: Near, pair: Ints, step: Ints) -> Outlines:
    """With the node of each pair inserted after its point `step`."""
    graph = outlines.graph
    is_forward = graph.node[step] < graph.node[step + 1]
    share = np.where(is_forward, near.share[pair], 1 - near.share[pair])
    return outlines.with_inserted(step, share, graph.nodes[near.node[pair]])
