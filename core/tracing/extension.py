"""Carrying loose ends on along their course."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Ints, Points, unit
from ..geometry.neighbours import Index
from .graph import Network

TRAIL = 6  # nodes that show where an end is heading
SPLAY = 0.2  # radians by which a line may stray from its heading across a gap
STEP_REACH = 3.0  # in spacings, from an end to an unused node
HALO = 0.15  # of an end's weight
MOST_STEPS = 30


def extend(network: Network, all_nodes: Index) -> Network:
    """Carry each loose end on through the unused nodes straight ahead, which were too few to stand alone."""
    nodes = network.nodes
    walk, side = np.nonzero(network.degree == 1)
    is_used = np.zeros(len(nodes.place), bool)
    is_used[network.path] = True
    if not len(walk) or is_used.all():
        return network
    trail, spacing = network.path[network.inward(np.arange(TRAIL))[walk, side]], network.end_spacing[walk, side]
    starts: list[Ints] = []
    ends: list[Ints] = []
    while len(trail) and len(starts) < MOST_STEPS:
        tip, heading = trail[:, 0], heading_of(nodes.place[trail])
        distance, near = all_nodes.nearest(nodes.place[tip] + heading * spacing, nodes.group[tip], 8)
        seen = (nodes.place[near] - nodes.place[trail[:, :2]].mean(axis=1, keepdims=True)) * heading[:, None].conj()
        along = ((nodes.place[near] - nodes.place[tip, None]) * heading[:, None].conj()).real
        slack = 2 * nodes.width[tip, None] + SPLAY / 2 * along
        is_ahead = (along > 0) & (along < STEP_REACH * spacing[:, None]) & (np.abs(seen.imag) < slack)
        # A node as heavy as those of a dense line is no clutter, so it may lie round a bend.
        heavy = np.maximum(nodes.weight[trail].mean(axis=1, keepdims=True) / 2, 1.5)
        is_close = np.abs(nodes.place[near] - nodes.place[tip, None]) < np.minimum(1.7 * spacing[:, None], 2.5 * along)
        is_ahead = (is_ahead | is_close & (nodes.weight[near] > heavy)) & np.isfinite(distance)
        # A dense line does not go on through its own halo, nor does any line double back.
        is_ahead &= nodes.weight[near] > HALO * nodes.weight[trail[:, :3]].mean(axis=1, keepdims=True)
        last_step = nodes.place[tip] - nodes.place[trail[:, 1]]
        is_ahead &= ((nodes.place[near] - nodes.place[tip, None]) * last_step[:, None].conj()).real > 0
        following = near[np.arange(len(tip)), np.where(is_ahead, along + 2 * np.abs(seen.imag), np.inf).argmin(axis=1)]
        # An end that has come to another line is left to the bridges.
        has_arrived = (is_used[near] & (along > 0) & (distance < spacing[:, None])).any(axis=1) | is_used[following]
        goes_on = np.flatnonzero(is_ahead.any(axis=1) & ~has_arrived)
        goes_on = goes_on[np.unique(following[goes_on], return_index=True)[1]]
        is_used[following[goes_on]] = True
        starts.append(tip[goes_on])
        ends.append(following[goes_on])
        trail, spacing = np.column_stack([following, trail[:, :-1]])[goes_on], spacing[goes_on]
    return network.linked(np.concatenate(starts), np.concatenate(ends))


def heading_of(trail: Points) -> Points:
    """Where lines are going, from (lines, nodes) places counted from the tip."""
    return unit(trail[:, :2].mean(axis=1) - trail[:, -2:].mean(axis=1))
