"""Long, exactly straight edges among noisy ones, such as the frame that a map was clipped to."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, segment_distance, unit
from ..geometry.graphs import components
from ..geometry.paths import ends_of
from ..tolerance.path import Sketch
from .anchoring import Guide
from .cutting import Network, next_around
from .metric import nearest_to_lines
from .noding import TOUCH
from .staircases import STAIR_TOLERANCE

FEWEST_STEPS = 16  # of a noisy line's length; no noise keeps so many in one line by chance


def find_straights(network: Network, cell: Floats, is_noisy: Bools) -> Ints:
    """For the edge that leaves each point, the number of its straight; or -1. A straight may pass junctions."""
    length, owner = network.lengths, network.owner
    is_edge, straight = length > 0, np.full(len(length), -1)
    if not (is_edge & is_noisy[owner]).any():
        return straight
    step = np.where(cell > 0, cell, cell.max() or np.median(length[is_edge & is_noisy[owner]]))[owner]
    # The pairs of edges that follow each other, and their three points.
    inner = np.flatnonzero(is_edge & np.roll(is_edge, -1))
    flat = inner[np.abs(network.turns.offset[inner + 1]) <= TOUCH]
    ends, is_last = ends_of(network.offsets).ravel(), np.tile([0, 1], len(network))
    far = ends + 1 - 2 * is_last
    following = next_around(network.junctions.ravel(), network.points[far] - network.points[ends])
    own, other = np.tile(np.arange(len(ends)), 2), np.append(following, following[following])
    pairs = np.hstack([[flat, flat + 1], (ends - is_last)[np.array([own, other])]])
    before, at, after = network.points[np.hstack([[flat, flat + 1, flat + 2], [far[own], ends[own], far[other]]])]
    miss = segment_distance(at, before, after) * network.plane.most_scale[owner[pairs[0]]]
    is_aligned = miss <= np.minimum(TOUCH, TOUCH * length[pairs].min(axis=0) / FEWEST_STEPS)
    run = components(pairs[0, is_aligned], pairs[1, is_aligned], len(length))
    steps = np.bincount(run, length / step)
    is_long = steps >= FEWEST_STEPS
    # A row of cells that ends in a single step is part of a slanting line.
    is_step = (steps < STAIR_TOLERANCE)[run] & (cell[owner] > 0)
    is_long[run[np.append(inner[is_step[inner + 1]], inner[is_step[inner]] + 1)]] = False
    return np.where(is_long[run], run, -1)


def kept_straight(guide: Guide, sketch: Sketch, network: Network, straight: Ints, fixed: Bools) -> Sketch:
    """With the ends of each segment that mostly stands for a straight moved onto that."""
    if straight.max() < 0:
        return sketch
    path, anchors, chain = guide.drawn, sketch.anchors, guide.path.owner
    edge = network.edge_at(chain, guide.station)
    length, spans = np.abs(runs.steps(path.guide, path.offsets)), np.append(anchors, len(chain))
    longest = edge[runs.argmaxima(length * (straight[edge] >= 0), spans)]
    on_it = runs.sums(length * (straight[edge] == runs.spread(straight[longest], spans)), spans)
    is_on_it = (straight[longest] >= 0) & (2 * on_it > runs.sums(length, spans))
    segment = np.flatnonzero(is_on_it & ~sketch.elements.is_curved)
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
