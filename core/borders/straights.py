"""Long, exactly straight edges among noisy ones, such as the frame that a map was clipped to."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, segment_distance, unit
from ..geometry.graphs import components
from ..tolerance.path import Sketch, cross
from .anchoring import Guide
from .cutting import Network
from .metric import Metric
from .noding import TOUCH
from .staircases import STAIR_TOLERANCE

FEWEST_STEPS = 16  # of a noisy line's length; no noise keeps so many in one line by chance


def find_straights(network: Network, plane: Metric, cell: Floats, is_noisy: Bools) -> Ints:
    """For the edge that leaves each point, the number of its straight; or -1. A straight may pass junctions."""
    length, owner = network.lengths(plane), network.owner
    is_edge, straight = length > 0, np.full(len(length), -1)
    if not (is_edge & is_noisy[owner]).any():
        return straight
    step = np.where(cell > 0, cell, cell.max() or np.median(length[is_edge & is_noisy[owner]]))[owner]
    # The pairs of edges that follow each other, and their three points.
    inner = np.flatnonzero(is_edge & np.roll(is_edge, -1))
    ends = np.column_stack([network.offsets[:-1], network.offsets[1:] - 1]).ravel()
    order = np.argsort(network.junctions.ravel(), kind="stable")
    ends, is_last, fans = ends[order], order % 2, runs.offsets_of_labels(network.junctions.ravel()[order])
    following, far = runs.following(fans), ends + 1 - 2 * is_last
    own, other = np.tile(np.arange(len(ends)), 2), np.append(following, following[following])
    pairs = np.hstack([[inner, inner + 1], (ends - is_last)[np.array([own, other])]])
    before, at, after = network.points[np.hstack([[inner, inner + 1, inner + 2], [far[own], ends[own], far[other]]])]
    miss = segment_distance(at, before, after) * plane.most_scale[owner[pairs[0]]]
    is_aligned = miss <= np.minimum(TOUCH, TOUCH * length[pairs].min(axis=0) / FEWEST_STEPS)
    run = components(pairs[0, is_aligned], pairs[1, is_aligned], len(length))
    is_long = np.bincount(run, length / step) >= FEWEST_STEPS
    # A row of cells that ends in a single step is part of a slanting line.
    is_step = (np.bincount(run, length / step) < STAIR_TOLERANCE)[run] & (cell[owner] > 0)
    is_long[run[np.append(inner[is_step[inner + 1]], inner[is_step[inner]] + 1)]] = False
    return np.where(is_long[run], run, -1)


def kept_straight(guide: Guide, sketch: Sketch, network: Network, straight: Ints, fixed: Bools) -> Sketch:
    """With the ends of each segment that mostly stands for a straight moved onto that."""
    if straight.max() < 0:
        return sketch
    path, anchors, chain = guide.drawn, sketch.anchors, guide.path.chain
    edge = network.offsets[chain] + guide.station.astype(np.intp) % network.edge_counts[chain]
    length, spans = np.abs(np.diff(path.guide, append=0)) * ~path.is_last, np.append(anchors, len(chain))
    longest = edge[runs.argmaxima(length * (straight[edge] >= 0), spans)]
    on_it = runs.sums(length * (straight[edge] == runs.spread(straight[longest], spans)), spans)
    segment = np.flatnonzero(
        (straight[longest] >= 0) & (2 * on_it > runs.sums(length, spans)) & ~sketch.elements.is_curved
    )
    nodes, node = guide.nodes_of(sketch)
    ends, line = node[np.append(segment, segment + 1)], np.tile(longest[segment], 2)
    heading = unit(network.edges[line])
    moved = nodes + nearest_to_lines(ends, heading, network.points[line] - nodes[ends], 1, TOUCH**2, len(nodes))
    # A corner between two straights comes back to its very coordinates.
    for old in network.points[line], network.points[line + 1]:
        is_back = np.abs(moved[ends] - old) <= TOUCH * np.abs(nodes[ends] - old)
        moved[ends[is_back]] = old[is_back]
    moved[node[fixed[anchors]]] = nodes[node[fixed[anchors]]]
    return guide.with_nodes(sketch, nodes[node], moved[node])


def nearest_to_lines(
    node: Ints, heading: Points, through: Points, weight: Floats | int, sliding: float, count: int
) -> Points:
    """For each node, the step that brings it nearest to its lines, each of which passes `through` a step from it.

    Moving along a line costs the share `sliding` of moving across it.
    """
    sums = np.zeros((3, count), complex)
    terms = np.broadcast_arrays(1 + sliding, (sliding - 1) * heading * heading, 2j * heading * cross(heading, through))
    for total, values in zip(sums, terms):
        np.add.at(total, node, weight * values)
    return Metric(np.where(sums[0], sums[0], 1), sums[1]).to_layer(sums[2])
