"""Mending a forest: a tree cuts every loop once, and ties parallel lines together where nothing is."""

from __future__ import annotations

import numpy as np

from ..arrays import TINY, Bools, Floats, Ints, Points, unit
from .graph import Network
from .search import Index

# In spacings; a longer edge at a junction or across a U-turn must prove itself as a bridge.
RUNG, BARE_TURN, ROUND_TURN = 1.6, 1.5, 2.0
TRAIL = 6  # nodes that show where an end is heading
STEP_REACH = 3.0  # in spacings, from an end to an unused node
HALO = 0.15  # of an end's weight
RETREAT = 3  # nodes of clutter that may hang on an end and turn it aside
BLUNT, SHARP = 0.55, 0.9  # about the turn of a corner, in radians
TOUCH = np.array([0, 1.6, 2.2])  # in spacings, between two corners of which none, one or both are sharp
MOST_STEPS = 30
CORNER_REACH = 4.0  # in spacings, between two ends that meet at an angle
SIDE_REACH = 5.0  # from an end straight ahead to the side of a line
LINE_REACH = 14.0  # between two ends in line; random spacing leaves such a gap once in a million
SPLAY = 0.2  # radians by which a line may stray from its heading across a gap
PROBES = np.array([0, 1, 2, 3.5, 5, 7, 10, 14]) / LINE_REACH  # shares of the reach at which to look ahead
FOUND_PER_PROBE = 6
DETOUR = 2.5  # a bridge along one walk must save this many times its length, or it only cuts a bend


def cut_rungs(network: Network) -> Network:
    """Remove the long edges that lead sideways onto a line, or back alongside one."""
    entry, walk = network.steps, network.walk[network.steps]
    place, (first, last) = network.places, network.ends[walk].T
    length = np.abs(place[entry + 1] - place[entry])
    back, ahead = np.maximum(entry - 4, first), np.minimum(entry + 5, last)
    others = ahead - back - 1
    spacing = (network.station[ahead] - network.station[back] - length) / np.maximum(others, 1)
    at_junction = ((entry == first) & (network.degree[walk, 0] > 2)) | (
        (entry + 1 == last) & (network.degree[walk, 1] > 2)
    )
    turns_back = (unit(place[entry] - place[back]) * unit(place[ahead] - place[entry + 1]).conj()).real < -0.9
    turns_back &= (back < entry) & (ahead > entry + 1)
    keep = np.ones(len(place), bool)
    # A real U-turn has a node in its bend.
    into, out = (
        place[entry] - place[np.maximum(entry - 1, first)],
        place[np.minimum(entry + 2, last)] - place[entry + 1],
    )
    is_bare = (unit(into) * unit(out).conj()).real < -0.75
    limit = np.where(at_junction, RUNG, np.where(turns_back, np.where(is_bare, BARE_TURN, ROUND_TURN), np.inf))
    keep[entry] = (length / (spacing + TINY) <= limit) | (others == 0)
    return network.rewired(keep)


def extend(network: Network, index: Index, trail_nodes: int = TRAIL) -> Network:
    """Carry each loose end on through the unused nodes straight ahead, which were too few to stand alone.

    `index` is over all nodes. The heading is that of the last `trail_nodes`.
    """
    nodes = network.nodes
    walk, side = np.nonzero(network.degree == 1)
    is_used = np.zeros(len(nodes.place), bool)
    is_used[network.path] = True
    if not len(walk) or is_used.all():
        return network
    trail, spacing = network.path[network.inward(np.arange(trail_nodes))[walk, side]], network.end_spacing[walk, side]
    starts: list[Ints] = []
    ends: list[Ints] = []
    while len(trail) and len(starts) < MOST_STEPS:
        tip, heading = trail[:, 0], _heading(nodes.place[trail])
        distance, near = index.nearest(nodes.place[tip] + heading * spacing, nodes.group[tip], 8)
        seen = (nodes.place[near] - nodes.place[trail[:, :2]].mean(axis=1, keepdims=True)) * heading[:, None].conj()
        along = ((nodes.place[near] - nodes.place[tip, None]) * heading[:, None].conj()).real
        slack = 2 * nodes.width[tip, None] + SPLAY / 2 * along
        is_ahead = (
            np.isfinite(distance) & (along > 0) & (along < STEP_REACH * spacing[:, None]) & (np.abs(seen.imag) < slack)
        )
        # A node as heavy as those of a dense line is no clutter, so it may lie round a bend.
        heavy = np.maximum(nodes.weight[trail].mean(axis=1, keepdims=True) / 2, 1.5)
        is_close = np.abs(nodes.place[near] - nodes.place[tip, None]) < np.minimum(1.7 * spacing[:, None], 2.5 * along)
        is_ahead |= np.isfinite(distance) & is_close & (nodes.weight[near] > heavy)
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
    return network.rewired(np.ones(len(network.path), bool), (np.concatenate(starts), np.concatenate(ends)))


def _heading(trail: Points) -> Points:
    """Where lines are going, from (lines, nodes) places counted from the tip."""
    return unit(trail[:, :2].mean(axis=1) - trail[:, -2:].mean(axis=1))


def bridge(network: Network, max_gap: Floats | None) -> Network:
    """Join each loose end to what lies ahead of it. `max_gap` is per group."""
    for mutual_only, retreat in ((True, 0), (False, 0), (False, RETREAT)):
        walk, side = np.nonzero(network.degree == 1)
        if len(walk):
            is_open = ~_end_side_by_side(network, walk, side)
            walk, side = walk[is_open], side[is_open]
        if not len(walk):
            break
        end, target = _targets(network, walk, side, retreat, max_gap)
        choice = np.full(len(network.path) + 1, -1)
        choice[end] = target
        is_mutual = choice[target] == end
        chosen = is_mutual if mutual_only else target >= 0
        added = network.path[end[chosen]], network.path[target[chosen]]
        network = network.rewired(np.ones(len(network.path), bool), added)
    return network


def _end_side_by_side(network: Network, walk: Ints, side: Ints) -> Bools:
    """The loose ends of parallel lines that stop together, as carriageways do at the edge of a survey."""
    trail = network.places[network.inward(np.arange(2 * TRAIL))[walk, side]]
    centre, spacing = trail[:, 1:TRAIL].mean(axis=1), network.end_spacing[walk, side, None]
    heading = unit(centre - trail[:, TRAIL:].mean(axis=1))
    group = network.nodes.group[network.path[network.ends[walk, side]]]
    distance, near = Index(centre, group).nearest(centre, group, 3)
    seen = (centre[near] - centre[:, None]) * heading[:, None].conj()
    is_parallel = ((heading[near] * heading[:, None].conj()).real > 0.95) & np.isfinite(distance)
    is_beside = (np.abs(seen.imag) > 1.2 * spacing) & (distance < SIDE_REACH * spacing)
    # Two streets may also end together at a third.
    ahead = trail[:, :1] + heading[:, None] * spacing * np.array([2, 3.5])
    is_clear = (network.index.nearest(ahead.ravel(), group.repeat(2), 1)[0].reshape(-1, 2) > 1.2 * spacing).all(axis=1)
    return (is_parallel & is_beside).any(axis=1) & is_clear


def join_touching_corners(network: Network) -> Network:
    """Two sharp corners that point at each other, almost touching, are a crossing."""
    place = network.places
    entry, (first, last) = np.arange(len(place)), network.ends[network.walk].T
    back, ahead = place[np.maximum(entry - 3, first)], place[np.minimum(entry + 3, last)]
    tip = unit(place - back) + unit(place - ahead)
    corner = np.flatnonzero((np.abs(tip) > BLUNT) & (entry >= first + 3) & (entry <= last - 3))
    if not len(corner):
        return network
    group = network.nodes.group[network.path[corner]]
    distance, near = Index(place[corner], group).nearest(place[corner], group, 8)
    other, pointing = corner[near], unit(tip[corner, None])
    spacing = (network.station[corner + 3] - network.station[corner - 3])[:, None] / 6
    facing = -(pointing * unit(tip[other]).conj()).real
    sharp = (np.abs(tip[corner, None]) > SHARP).astype(int) + (np.abs(tip[other]) > SHARP)
    touches = (distance < TOUCH[sharp] * spacing) & (facing > 0.6)
    touches &= (network.walk[other] != network.walk[corner, None]) | (np.abs(other - corner[:, None]) > 12)
    touches &= ((place[other] - place[corner, None]) * pointing.conj()).real > -0.3 * spacing
    # Only the closest pair, as a corner may span several nodes.
    gap = np.where(touches, distance, np.inf)
    is_closest = np.isfinite(gap.min(axis=1)) & (gap.min(axis=1) <= gap.min(axis=1)[near].min(axis=1))
    partner = other[np.arange(len(corner)), gap.argmin(axis=1)]
    return network.rewired(
        np.ones(len(place), bool), (network.path[corner[is_closest]], network.path[partner[is_closest]])
    )


def _targets(network: Network, walk: Ints, side: Ints, retreat: int, max_gap: Floats | None) -> tuple[Ints, Ints]:
    """The entry of the path `retreat` nodes back from each loose end, and the one that it should join, or -1."""
    place, nodes = network.places, network.nodes
    trail = network.inward(retreat + np.arange(TRAIL))[walk, side]
    end = trail[:, 0]
    group, width = nodes.group[network.path[end]], nodes.width[network.path[end], None]
    heading = _heading(place[trail])
    spacing = network.end_spacing[walk, side]
    reach = LINE_REACH * spacing if max_gap is None else max_gap[group] + 3 * width[:, 0]

    probes = (place[end, None] + (heading * reach)[:, None] * PROBES).ravel()
    distance, found = network.index.nearest(probes, np.repeat(group, len(PROBES)), FOUND_PER_PROBE)
    found = found.reshape(len(end), -1)
    gap = place[found] - place[end, None]
    seen, length = gap * heading[:, None].conj(), np.abs(gap)

    loose_end = np.full(len(place), -1)
    loose_end[end] = np.arange(len(end))
    other = loose_end[found]
    seen_back = -gap * heading[other].conj()
    pair_spacing = np.maximum(spacing[:, None], spacing[other])
    slack = 2.5 * width + SPLAY * length
    in_line = (np.maximum(np.abs(seen.imag), np.abs(seen_back.imag)) < slack) & (
        np.minimum(seen.real, seen_back.real) > 0
    )
    abreast = (heading[:, None] * heading[other].conj()).real > 0.9
    at_corner = (length < np.where(abreast, 1.1, CORNER_REACH) * pair_spacing) & (
        seen.real + seen_back.real > -pair_spacing
    )
    meets_end = (
        (other >= 0) & (retreat == 0) & ((in_line & (length < np.maximum(reach[:, None], reach[other]))) | at_corner)
    )

    their_spacing = network.mean_spacing[network.walk[found]]
    meets_side = (seen.real > 0) & (np.abs(seen.imag) < slack + 0.4 * their_spacing)
    meets_side &= length < (SIDE_REACH + retreat) * spacing[:, None] + 3 * nodes.width[network.path[found]]
    along_it = network.tangent[found] * heading[:, None].conj()
    meets_side &= (np.abs(along_it.imag) > SPLAY) | (np.abs(seen.imag) < 2.5 * width + 0.4 * their_spacing)
    # Two ends that face each other across a line both join that.
    is_across = meets_side & (np.abs(along_it.imag) > 0.6) & (network.walk[found] != walk[:, None]) & (other < 0)
    meets_end &= ~in_line | (seen.real < np.where(is_across, seen.real, np.inf).min(axis=1, keepdims=True))
    meets_side |= length < spacing[:, None]

    detour = np.abs(network.station[found] - network.station[end, None])
    is_elsewhere = (network.walk[found] != walk[:, None]) | (detour > DETOUR * length + 2 * spacing[:, None])
    is_elsewhere &= (
        network.path[found]
        != network.path[network.ends[walk, 1 - side], None]
        + np.where(network.degree[walk, 1 - side] > 1, 0, len(nodes.place))[:, None]
    )
    is_valid = (meets_end | meets_side) & is_elsewhere & np.isfinite(distance).reshape(found.shape)
    is_valid &= (trail[:, -1] != trail[:, -2])[:, None] | (retreat == 0)
    if max_gap is not None:
        is_valid &= length < reach[:, None]
    cost = np.where(is_valid, np.where(meets_end, 0.7 * length, length + 2 * np.abs(seen.imag)) + TINY, np.inf)
    return end, np.where(is_valid.any(axis=1), found[np.arange(len(end)), cost.argmin(axis=1)], -1)
