"""Mending a forest: a tree cuts every loop once, and ties parallel lines together where nothing is."""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import TINY, Floats, Ints, unit
from .graph import Network
from .search import Index

RUNG = 1.6  # in spacings; a longer edge at a junction or across a U-turn must prove itself as a bridge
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
    turns_back = ((place[entry] - place[back]) * (place[ahead] - place[entry + 1]).conj()).real < -0.9 * np.abs(
        (place[entry] - place[back]) * (place[ahead] - place[entry + 1])
    )
    # A lone edge between two junctions is measured against the walks that meet it.
    end_node = network.path[network.ends]
    around = np.zeros(len(network.nodes.place))
    np.maximum.at(around, end_node, np.where(runs.sizes_of(network.offsets)[:, None] > 2, network.end_spacing, 0))
    spacing = np.where(others > 0, spacing, around[end_node[walk]].max(axis=1))
    keep = np.ones(len(place), bool)
    keep[entry] = ~((at_junction | turns_back) & (length > RUNG * spacing) & (spacing > 0))
    return network.rewired(keep)


def bridge(network: Network, max_gap: Floats | None) -> Network:
    """Join each loose end to what lies ahead of it. `max_gap` is per group."""
    for mutual_only in (True, False):
        walk, side = np.nonzero(network.degree == 1)
        if not len(walk):
            break
        end, target = network.ends[walk, side], _targets(network, walk, side, max_gap)
        choice = np.full(len(network.path) + 1, -1)
        choice[end] = target
        is_mutual = choice[target] == end
        chosen = is_mutual if mutual_only else target >= 0
        added = network.path[end[chosen]], network.path[target[chosen]]
        network = network.rewired(np.ones(len(network.path), bool), added)
    return network


def _targets(network: Network, walk: Ints, side: Ints, max_gap: Floats | None) -> Ints:
    """The entry of the path that each loose end should join, or -1."""
    place, nodes = network.places, network.nodes
    end = network.ends[walk, side]
    group, width = nodes.group[network.path[end]], nodes.width[network.path[end], None]
    inner = network.inward(np.arange(5))[walk, side]
    heading = unit(place[inner[:, :2]].mean(axis=1) - place[inner[:, 3:]].mean(axis=1))
    spacing = network.end_spacing[walk, side]
    reach = LINE_REACH * spacing if max_gap is None else max_gap[group] + 3 * width[:, 0]

    probes = (place[end, None] + (heading * reach)[:, None] * PROBES).ravel()
    index = Index(place, nodes.group[network.path])
    distance, found = index.nearest(probes, np.repeat(group, len(PROBES)), FOUND_PER_PROBE)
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
    at_corner = (length < np.where(abreast, RUNG, CORNER_REACH) * pair_spacing) & (
        seen.real + seen_back.real > -pair_spacing
    )
    meets_end = (other >= 0) & ((in_line & (length < np.maximum(reach[:, None], reach[other]))) | at_corner)

    their_spacing = (network.lengths / (runs.sizes_of(network.offsets) - 1))[network.walk[found]]
    meets_side = (seen.real > 0) & (np.abs(seen.imag) < slack + 0.4 * their_spacing)
    meets_side &= length < SIDE_REACH * spacing[:, None] + 3 * nodes.width[network.path[found]]
    meets_side |= length < spacing[:, None]

    detour = np.abs(network.station[found] - network.station[end, None])
    is_elsewhere = (network.walk[found] != walk[:, None]) | (detour > DETOUR * length + 2 * spacing[:, None])
    is_elsewhere &= (
        network.path[found]
        != network.path[network.ends[walk, 1 - side], None]
        + np.where(network.degree[walk, 1 - side] > 1, 0, len(nodes.place))[:, None]
    )
    is_valid = (meets_end | meets_side) & is_elsewhere & np.isfinite(distance).reshape(found.shape)
    if max_gap is not None:
        is_valid &= length < reach[:, None]
    cost = np.where(is_valid, np.where(meets_end, 0.7 * length, length + 2 * np.abs(seen.imag)) + TINY, np.inf)
    return np.where(is_valid.any(axis=1), found[np.arange(len(end)), cost.argmin(axis=1)], -1)
