"""Mending a forest, which cuts every loop once: loose ends are carried on, and they and touching corners joined."""

from __future__ import annotations

import numpy as np

from ..base.arrays import TINY, Floats, Ints, Points, unit
from ..base.results import NONE
from ..geometry.neighbours import Index
from .clutter import TRAIL
from .graph import Network
from .nodes import RADIUS

SPLAY = 0.2  # radians by which a line may stray from its heading across a gap
STEP_REACH = 3.0  # in spacings, from an end to an unused node
MOST_STEPS = 30
BLUNT = 0.55  # about the least turn of a corner, in radians
TOUCH = 1.6  # in spacings, between two corners
CORNER_REACH = 4.0  # in spacings, between two ends that meet at an angle
SIDE_REACH = 5.0  # from an end straight ahead to the side of a line
LINE_REACH = 14.0  # between two ends in line; random spacing leaves such a gap once in a million
PROBES = np.linspace(0, 1, 8) ** 2  # shares of the reach at which to look ahead
NEAREST = 8  # nodes that are tried around each place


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
        tip, heading = trail[:, 0], _heading(nodes.place[trail])
        distance, near = all_nodes.nearest(nodes.place[tip] + heading * spacing, nodes.group[tip], NEAREST)
        seen = (nodes.place[near] - nodes.place[trail[:, :2]].mean(axis=1, keepdims=True)) * heading[:, None].conj()
        along = ((nodes.place[near] - nodes.place[tip, None]) * heading[:, None].conj()).real
        slack = 2 * nodes.width[tip, None] + SPLAY / 2 * along
        is_ahead = (along > 0) & (along < STEP_REACH * spacing[:, None]) & (np.abs(seen.imag) < slack)
        # A node as heavy as those of a dense line is no clutter, and may lie round a bend unless it is a broad cloud.
        heavy = np.maximum(nodes.weight[trail].mean(axis=1, keepdims=True) / 2, 1.5)
        is_close = np.abs(nodes.place[near] - nodes.place[tip, None]) < 2 * np.minimum(spacing[:, None], along)
        is_ahead |= is_close & (nodes.weight[near] > heavy) & (nodes.width[near] <= 1)
        is_ahead &= np.isfinite(distance)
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


def _heading(trail: Points) -> Points:
    """Where lines are going, from (lines, nodes) places counted from the tip."""
    return unit(trail[:, :2].mean(axis=1) - trail[:, -2:].mean(axis=1))


def bridge(network: Network, max_gap: Floats | None, overshoot: float = 0) -> Network:
    """Join each loose end to what lies ahead of it, or to a line that it has crossed by `overshoot` spacings at most.

    `max_gap` is per group.
    """
    walk, side = np.nonzero(network.degree == 1)
    if not len(walk):
        return network
    end, target = _targets(network, walk, side, max_gap, overshoot)
    return network.linked(network.path[end[target != NONE]], network.path[target[target != NONE]])


def join_touching_corners(network: Network) -> Network:
    """Two sharp corners that point at each other, almost touching, are a crossing."""
    place, (back, ahead) = network.places, network.paths.shifted(np.c_[[-1, 1]] * TRAIL // 2)
    tip = unit(place - place[back]) + unit(place - place[ahead])
    corner = np.flatnonzero((np.abs(tip) > BLUNT) & (ahead - back == TRAIL))
    if not len(corner):
        return network
    group = network.nodes.group[network.path[corner]]
    distance, near = Index(place[corner], group).nearest(place[corner], group, NEAREST)
    other, pointing = corner[near], unit(tip[corner, None])
    spacing = (network.station[ahead] - network.station[back])[corner, None] / TRAIL
    facing = -(pointing * unit(tip[other]).conj()).real
    touches = (distance < TOUCH * spacing) & (facing > BLUNT)
    touches &= (network.walk[other] != network.walk[corner, None]) | (np.abs(other - corner[:, None]) > 2 * TRAIL)
    # Only the closest pair, as a corner may span several nodes.
    gap = np.where(touches, distance, np.inf)
    is_closest = np.isfinite(gap.min(axis=1)) & (gap.min(axis=1) <= gap.min(axis=1)[near].min(axis=1))
    partner = other[np.arange(len(corner)), gap.argmin(axis=1)]
    return network.linked(network.path[corner[is_closest]], network.path[partner[is_closest]])


def _targets(network: Network, walk: Ints, side: Ints, max_gap: Floats | None, overshoot: float) -> tuple[Ints, Ints]:
    """The entry of the path at each loose end, and the one that it should join, or NONE."""
    place, nodes = network.places, network.nodes
    trail = network.inward(np.arange(TRAIL))[walk, side]
    end = trail[:, 0]
    group, width = nodes.group[network.path[end]], nodes.width[network.path[end], None]
    heading = _heading(place[trail])
    spacing = network.end_spacing[walk, side]
    reach = LINE_REACH * spacing if max_gap is None else max_gap[group] + RADIUS * width[:, 0]

    probes = (place[end, None] + (heading * reach)[:, None] * PROBES).ravel()
    distance, found = Index(place, network.paths.group).nearest(probes, np.repeat(group, len(PROBES)), NEAREST)
    found = found.reshape(len(end), -1)
    gap = place[found] - place[end, None]
    seen, length = gap * heading[:, None].conj(), np.abs(gap)

    loose_end = np.full(len(place), NONE)
    loose_end[end] = np.arange(len(end))
    other = loose_end[found]
    seen_back = -gap * heading[other].conj()
    pair_spacing = np.maximum(spacing[:, None], spacing[other])
    slack = RADIUS * width + SPLAY * length
    in_line = (np.abs(seen.imag) < slack) & (np.abs(seen_back.imag) < slack) & (seen.real > 0) & (seen_back.real > 0)
    abreast = (heading[:, None] * heading[other].conj()).real > 0.9
    at_corner = length < np.where(abreast, 1, CORNER_REACH) * pair_spacing
    meets_end = (other != NONE) & ((in_line & (length < np.maximum(reach[:, None], reach[other]))) | at_corner)

    # A line that runs alongside is met only if the end points right at it.
    sine = np.abs((network.paths.tangent[found] * heading[:, None].conj()).imag)
    is_across = (sine > SPLAY) & ~(abreast & (other != NONE))
    slack = np.where(is_across, slack, RADIUS * width) + network.mean_spacing[network.walk[found]] / 2
    is_crossing = (sine > BLUNT) & (network.walk[found] != walk[:, None])
    meets_side = (seen.real > -overshoot * spacing[:, None] * is_crossing) & (np.abs(seen.imag) < slack)
    meets_side &= length < SIDE_REACH * spacing[:, None] + RADIUS * nodes.width[network.path[found]]
    # Two ends that face each other across a line both join that.
    is_crossed = meets_side & is_crossing & (other == NONE)
    meets_end &= ~in_line | (seen.real < np.where(is_crossed, seen.real, np.inf).min(axis=1, keepdims=True))

    # A bridge along one walk must save more than its length, or it only cuts a bend.
    detour = np.abs(network.station[found] - network.station[end, None])
    is_elsewhere = (network.walk[found] != walk[:, None]) | (detour > 2 * (length + spacing[:, None]))
    is_valid = (meets_end | meets_side) & is_elsewhere & np.isfinite(distance).reshape(found.shape)
    if max_gap is not None:
        is_valid &= length < reach[:, None]
    cost = np.where(is_valid, np.where(meets_end, 0.7 * length, length + 2 * np.abs(seen.imag)) + TINY, np.inf)
    return end, np.where(is_valid.any(axis=1), found[np.arange(len(end)), cost.argmin(axis=1)], NONE)
