"""Making nearly right or diagonal angles exact, by the least sideways movement of the segments."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..base.progress import Progress
from ..tolerance.path import Sketch
from .anchoring import Guide
from .cutting import next_around
from .metric import Jacobians, Metric, stiffness

ITERATIONS = 8  # of Newton's method, which usually needs three
EXACT = 1e-8  # radians: what the rounding of grid coordinates leaves on a short wall
SLIDING = 0.02  # what moving a vertex along a segment costs, as a share of moving it across
DAMPING = 1e-9  # the fourth angle of a rectangle follows from the others, which leaves the equations singular
MAX_STRETCH = 0.3  # a right angle is not worth changing a segment's length by more than this share


def square_sketch(
    guide: Guide,
    sketch: Sketch,
    held: Bools,
    limit: float,
    step: float,
    reach: Floats,
    jacobians: Jacobians | None,
    progress: Progress,
) -> Sketch:
    """The sketch with each angle that is within `limit` radians of a multiple of `step` made exact.

    No vertex moves farther than its chain's `reach`. Arcs and vertices at the guide's `held` points stay put.
    """
    path, anchors = guide.path, sketch.anchors
    nodes, node = guide.nodes_of(sketch)
    is_arc = sketch.elements.is_curved
    fixed = np.zeros(len(nodes), bool)
    fixed[node[is_arc | np.roll(is_arc, 1) | held[anchors]]] = True
    straights = np.flatnonzero(~is_arc & ~sketch.elements.is_last)
    edges, room = np.array([node[straights], node[straights + 1]]), np.zeros(len(nodes))
    np.maximum.at(room, node, reach[path.owner[anchors]])
    moved = _square(nodes, edges, np.where(fixed, 0, room), limit, step, Metric.at(nodes, jacobians), progress)
    return guide.with_nodes(sketch, nodes[node], moved[node])


def _square(
    nodes: Points, edges: Ints, room: Floats, limit: float, step: float, metric: Metric, progress: Progress
) -> Points:
    """The nodes, moved. The edges are (2, e)."""
    corners = _corners(nodes, edges, metric)
    arms = _arms(nodes, corners, metric)
    angle = np.angle(arms[1] * arms[0].conj())
    target = np.rint(angle / step) * step
    error, most_room = np.abs(angle - target), room[corners].max(axis=0)
    wanted = (error <= limit) & (np.abs(np.sin(target)) > 0.5) & (error * np.abs(arms).min(axis=0) < 2 * most_room)
    # A node gives way least across its long edges.
    sides = metric.take(edges).to_ground(nodes[edges[::-1]] - nodes[edges]).ravel()
    stiff = stiffness(edges.ravel(), unit(sides), np.abs(sides), SLIDING, len(nodes))
    freedom = Metric(stiff.direct * (room > 0) / stiff.area_scale, -stiff.mirrored * (room > 0) / stiff.area_scale)
    while wanted.any():
        moved = _solve(nodes, corners[:, wanted], np.exp(1j * target[wanted]), freedom, metric, progress)
        # Angles can contradict each other, like two right ones in a thin triangle. Those are left alone.
        change = metric.take(edges[0]).to_ground(moved[edges[1]] - moved[edges[0]]) / (sides[: len(edges[0])] + TINY)
        is_spoilt = ~(np.abs(metric.to_ground(moved - nodes)) <= room)
        is_spoilt[edges[:, (np.abs(np.angle(change)) > 2 * limit) | (np.abs(np.abs(change) - 1) > MAX_STRETCH)]] = True
        failed = wanted & is_spoilt[corners].any(axis=0)
        if not failed.any():
            return moved
        wanted &= ~(failed & (error > EXACT**0.5)) if error[failed].max() > EXACT**0.5 else ~failed
    return nodes


def _corners(nodes: Points, edges: Ints, metric: Metric) -> Ints:
    """(3, c) a node, and the far ends of two edges that follow each other around it."""
    near, far = edges.ravel(), edges[::-1].ravel()
    following = far[next_around(near, metric.take(near).to_ground(nodes[far] - nodes[near]))]
    is_repeat = (np.bincount(near)[near] <= 2) & (far >= following)
    return np.array([near, far, following])[:, ~is_repeat]


def _arms(nodes: Points, corners: Ints, metric: Metric) -> Points:
    return metric.take(corners[0]).to_ground(nodes[corners[1:]] - nodes[corners[0]])


def _solve(nodes: Points, corners: Ints, target: Points, freedom: Metric, metric: Metric, progress: Progress) -> Points:
    count = corners.shape[1]
    index = np.tile(np.arange(count), 3), corners.ravel()
    for _ in range(ITERATIONS):
        progress.check()
        first, second = _arms(nodes, corners, metric)
        error = np.angle(second * (first * target).conj())
        if np.abs(error).max() < EXACT:
            break
        # The slope of each angle, for each of its three nodes.
        slopes = -1j / (first.conj() + TINY), 1j / (second.conj() + TINY)
        slope = np.concatenate([-slopes[0] - slopes[1], *slopes])
        gradient, movement = (
            sparse.csr_matrix((values, index), shape=(count, len(nodes)))
            for values in (slope, freedom.take(index[1]).to_ground(slope))
        )
        normal = (gradient.conj() @ movement.T).real
        normal = (normal + sparse.diags(normal.diagonal() * DAMPING + TINY)).tocsc()
        nodes = nodes - metric.to_layer(movement.T @ splu(normal).solve(error))
    return nodes
