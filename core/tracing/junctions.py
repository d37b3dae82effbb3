"""Tidying where lines meet: one node per junction, where its arms point, and no spurs or slivers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import runs
from ..arrays import TINY, Bools, Floats, Ints, Points, unit
from ..regression import Moments
from .graph import Network
from .search import evenly_chosen, least_of_each, totals

ARM = np.arange(2, 8)  # the nodes, counted from a junction, that show where a line heads; the first is often astray
LONG_ARM, STRAIGHT = np.arange(3, 19), 1.1  # more nodes, and the scatter in widths up to which they are in line
SHORT = 6.0  # in widths; two junctions so close are one, whatever their arms say
LONGEST_OVERLAP = 30.0  # in widths; lines that cross at 20 degrees share about so much
MISS = 2.0  # in widths; arms that pass so near one place meet there
SPUR = 12.0  # in widths; a shorter dead end is part of its junction
SLIVER = 5.0  # in widths; the mean breadth of a loop that is only one line drawn twice
SHADOW, MINORITY = 13.0, 0.6  # a branch that stays within so many widths of a line, with this share of its density
STRAYED = 1 / 3
EXCURSION, LONGEST_SPUR = 0.05, 50.0  # a longer spur is still a mere excursion if it is this share of its line
STRAY_WEIGHT = 2.0
FEW = 4  # nodes of a walk, counting its ends, that chance can supply
MAX_ROUNDS = 16


class _Arms(NamedTuple):
    """(walks, 2) the straight line along which each end of a walk arrives."""

    centre: Points
    direction: Points
    slack: Floats  # how far it may miss its junction
    trust: Floats


def tidy(network: Network) -> Network:
    for _ in range(MAX_ROUNDS):
        if not (network.degree > 1).any():
            return network
        before = network
        # One rule at a time: of two walks that stand in for each other, each may break a different one.
        for is_redundant in (_is_doubled, _is_rung, _is_spur, _is_shadowed):
            if network is before:
                network = network.rewired(~is_redundant(network)[network.walk])
        if network is before:
            network = _merge_junctions(network)
        if network is before:
            break
    return network


def _widths(network: Network) -> Floats:
    return runs.maxima(network.nodes.width[network.path], network.offsets)


def _is_spur(network: Network) -> Bools:
    """Dead ends too short, or too weakly supported, to be more than part of their junction."""
    width, length, node = _widths(network), network.lengths, network.path[network.ends]
    longest = np.zeros(len(network.nodes.place))
    np.maximum.at(longest, node, length[:, None])
    limit = np.clip(EXCURSION * longest[node].max(axis=1), SPUR * width, LONGEST_SPUR * width)
    is_slight = (length < limit) | (runs.sizes_of(network.offsets) <= FEW)
    is_spur = (network.degree.min(axis=1) == 1) & (network.degree.max(axis=1) > 2) & is_slight
    # Of a fork of spurs, the longest is the end of the line.
    spur = np.flatnonzero(is_spur)
    fork = node[spur, network.degree[spur].argmax(axis=1)]
    is_last = np.bincount(fork, minlength=len(longest))[fork] >= network.degree[spur].max(axis=1) - 1
    if is_last.any():
        is_spur[spur[is_last][least_of_each(fork[is_last], -length[spur[is_last]])]] = False
    return is_spur


def _is_doubled(network: Network) -> Bools:
    """Tiny loops, and the lighter of two walks that run side by side between the same junctions."""
    width, length, size = _widths(network), network.lengths, runs.sizes_of(network.offsets)
    first, last = network.path[network.ends].T
    low, high = np.minimum(first, last), np.maximum(first, last)
    local = network.places - network.nodes.place[low][network.walk]
    swept = (local[network.steps].conj() * local[network.steps + 1]).imag / 2
    area = np.bincount(network.walk[network.steps], swept, len(network)) * np.where(first > last, -1, 1)
    pair = np.unique(low * len(network.nodes.place) + high, return_inverse=True)[1]
    density = runs.sums(network.nodes.weight[network.path], network.offsets) / (length + TINY)
    rival = least_of_each(pair, -density)[pair]
    # A carriageway takes half of the road's passes. Fewer have only strayed from the others, and may go farther off.
    densest = np.zeros(len(network.nodes.place))
    np.maximum.at(densest, network.path[network.ends], density[:, None])
    breadth = width * np.where(density < STRAYED * np.minimum(densest[first], densest[last]), SHADOW, SLIVER)
    is_doubled = (np.abs(area - area[rival]) < breadth * length) & (length < 2 * length[rival] + LONGEST_SPUR * width)
    is_doubled |= size + size[rival] <= 2 * FEW
    is_sliver = (np.abs(area) < SLIVER * width * length / 2) & (length < 2 * LONGEST_SPUR * width)
    is_tiny = (network.degree[:, 0] > 2) & (is_sliver | (size <= FEW + 1))
    return np.where(first == last, is_tiny, is_doubled & (rival != np.arange(len(network))))


def _is_shadowed(network: Network) -> Bools:
    """Branches that run close beside a denser line all their way: a few passes that drifted off it."""
    nodes, size = network.nodes, runs.sizes_of(network.offsets)
    density = runs.sums(nodes.weight[network.path], network.offsets) / (network.lengths + TINY)
    inner = runs.offsets_of(size - 2)
    entry, sampled = evenly_chosen(inner, np.minimum(size - 2, 10) * (network.degree.max(axis=1) > 2))
    entry += 2 * runs.run_of_member(sampled) + 1
    if not len(entry):
        return np.zeros(len(network), bool)
    distance, near = network.index.nearest(network.places[entry], nodes.group[network.path[entry]], 10)
    is_beside = distance < SHADOW * nodes.width[network.path[near]]
    is_beside &= density[network.walk[entry], None] < MINORITY * density[network.walk[near]]
    is_beside &= np.abs((network.tangent[near] * network.tangent[entry, None].conj()).real) > 0.9
    seen = (network.places[entry, None] - network.places[near]) * network.tangent[near].conj()
    is_beside &= np.abs(seen.real) < np.minimum(network.mean_spacing[network.walk[near]], 2 * np.abs(seen.imag))
    return runs.sums(is_beside.any(axis=1), sampled, np.intp) > 0.65 * runs.sizes_of(sampled)


def _is_rung(network: Network) -> Bools:
    """A stray node or two between parallel lines."""
    node, count = network.path[network.ends], len(network.nodes.place)
    is_short = (runs.sizes_of(network.offsets) <= FEW) & (network.degree == 3).all(axis=1)
    grain = (
        totals(node.ravel(), (_arms(network).direction ** 2 * ~is_short[:, None]).ravel(), count)[node].sum(axis=1) / 4
    )
    own = unit(np.diff(network.nodes.place[node], axis=1)[:, 0]) ** 2
    return is_short & (np.abs(grain) > 0.9) & ((grain * own.conj()).real < 0.5)


def _arms(network: Network) -> _Arms:
    size = runs.sizes_of(network.offsets)
    entries = np.where((size > 4)[:, None, None], network.inward(ARM), network.inward(ARM - ARM[0]))
    width = network.nodes.width[network.path[entries]].mean(axis=2)
    centre, direction, scatter = _courses(network, entries)
    # A long straight aims far better than its last few nodes.
    far_centre, far_direction, far_scatter = _courses(network, network.inward(LONG_ARM))
    is_long = (far_scatter < STRAIGHT * width) & (size > LONG_ARM[-1] // 2)[:, None]
    centre, direction = np.where(is_long, far_centre, centre), np.where(is_long, far_direction, direction)
    scatter = np.where(is_long, np.minimum(scatter, far_scatter), scatter)
    slack = np.maximum(MISS * width, 0.1 * network.end_spacing) * np.where(size > 4, 1, 2)[:, None]
    # An arm that bends, or has only a node or two, says little about where it heads.
    trust = np.where(size > 4, 1, 0.05)[:, None] / (1 + (scatter / width) ** 4)
    return _Arms(centre, direction, slack, trust)


def _courses(network: Network, entries: Ints) -> tuple[Points, Points, Floats]:
    """The centre, direction and scatter of the line through each (walks, 2) row of entries."""
    path = network.path[entries].ravel()
    offsets = np.arange(0, entries.size + 1, entries.shape[2])
    moments = Moments.of_runs(network.nodes.place[path], offsets, np.minimum(network.nodes.weight[path], 3))
    scatter = np.sqrt(moments.across / moments.weight)
    return moments.centre.reshape(-1, 2), moments.direction.reshape(-1, 2), scatter.reshape(-1, 2)


def _curves(network: Network) -> Bools:
    """(walks, 2) whether the nodes near each end bulge from their chord by more than their noise."""
    entries = network.inward(np.array([1, 2, 5, 6, 9, 10]))
    start, middle, end = np.moveaxis(network.places[entries].reshape(-1, 2, 3, 2).mean(axis=3), 2, 0)
    bulge = np.abs(((middle - start) * unit(end - start).conj()).imag)
    return bulge > MISS * network.nodes.width[network.path[network.ends]]


def _meeting(arms: _Arms, end: Ints, label: Ints, near: Points) -> tuple[Points, Floats]:
    """The place nearest to the arms of each label, and by how many slacks the worst of them misses it."""
    centre, direction, slack, trust = _Arms._make(column.ravel()[end] for column in arms)
    normal, count = 1j * direction, len(near)
    offset = ((centre - near[label]) * normal.conj()).real
    # The normal equations a z + b conj(z) = c, with a slight pull to `near` for arms that are parallel.
    a = np.bincount(label, trust, count) / 2 + 0.005
    b, c = totals(label, trust * normal**2, count) / 2, totals(label, trust * offset * normal, count)
    shift = (a * c - b * c.conj()) / (a**2 - np.abs(b) ** 2)
    miss = np.zeros(count)
    np.maximum.at(miss, label, np.abs((shift[label] * normal.conj()).real - offset) / slack)
    return near + shift, miss


def _merge_junctions(network: Network) -> Network:
    """Contract the short walks between junctions whose other arms all meet in one place."""
    node, length, width = network.path[network.ends], network.lengths, _widths(network)
    is_short = (length < 2 * SHORT * width) & (np.abs(np.diff(network.places[network.ends])[:, 0]) < SHORT * width)
    is_near = (length < LONGEST_OVERLAP * width) | (runs.sizes_of(network.offsets) <= 5)
    link = np.flatnonzero((network.degree.min(axis=1) > 2) & (node[:, 0] != node[:, 1]) & is_near)
    if not len(link):
        return network
    by_node = np.argsort(node.ravel(), kind="stable")
    degree = network.degree[link].ravel()
    end = by_node[runs.ranges(np.searchsorted(node.ravel()[by_node], node[link].ravel()), degree)]
    label = np.repeat(np.arange(len(link)).repeat(2), degree)
    is_other = end // 2 != link[label]
    middle = network.nodes.place[node[link]].mean(axis=1)
    place, miss = _meeting(_arms(network), end[is_other], label[is_other], middle)
    spacing = np.bincount(label[is_other], network.end_spacing.ravel()[end[is_other]], len(link)) / (
        np.bincount(label[is_other], minlength=len(link)) + TINY
    )
    # A link of a few nodes that is far longer than those steps is a string of clutter between two streets.
    is_overlap = length[link] < np.maximum(LONGEST_OVERLAP * width[link], 5 * spacing)
    link = link[is_short[link] | ((miss < 1) & is_overlap & (np.abs(place - middle) < length[link]))]
    # Only the shortest at each junction, so that a row of close junctions does not collapse into one.
    shortest = np.full(len(network.nodes.place), np.inf)
    rank = np.argsort(np.argsort(length[link])) * 1.0
    np.minimum.at(shortest, node[link], rank[:, None])
    link = link[shortest[node[link]].min(axis=1) == rank]
    if not len(link):
        return network
    places = network.nodes.place.copy()
    places[node[link, 0]] = places[node[link]].mean(axis=1)
    entry = np.flatnonzero(np.isin(network.walk, link))
    return _contracted(network, places, entry, node[network.walk[entry], 0])


def centre_junctions(network: Network) -> Network:
    """Move each junction to where its arms meet, and let it take in the nodes that it passes."""
    end = np.flatnonzero(network.degree.ravel() > 2)
    if not len(end):
        return network
    junction, label = np.unique(network.path[network.ends.ravel()[end]], return_inverse=True)
    old = network.nodes.place[junction]
    new, miss = _meeting(_arms(network), end, label, old)
    spacing = np.bincount(label, network.end_spacing.ravel()[end]) / np.bincount(label)
    moved = np.abs(new - old)
    # Arms that curve, as on a roundabout, point at the wrong place, so they may move it only a little.
    width = network.nodes.width[junction]
    is_sound = (miss < 2) & (
        moved < np.where(np.bincount(label, _curves(network).ravel()[end]) > 0, 2 * width, 4 * spacing)
    )
    places = network.nodes.place.copy()
    places[junction[is_sound]] = new[is_sound]

    radius = np.zeros(len(places))
    radius[junction] = np.where(is_sound, moved + 0.7 * spacing, 0)
    node = network.path[network.ends][network.walk]
    remaining = network.lengths[network.walk] - network.station
    nearer = np.where(network.station <= remaining, node[:, 0], node[:, 1])
    # Every walk keeps its middle, so that none is lost or laid onto another.
    limit = np.minimum(radius[nearer], network.lengths[network.walk] / 4)
    distance = np.minimum(network.station, remaining)
    is_taken = distance < limit
    # So it does with stray points by which a straight arm swerves at the last moment.
    arms, side = _arms(network), (network.walk, (network.station > remaining).astype(np.intp))
    aside = np.abs(((network.places - arms.centre[side]) * arms.direction[side].conj()).imag)
    is_astray = (
        (aside > arms.slack[side]) & (network.nodes.weight[network.path] <= STRAY_WEIGHT) & (arms.trust[side] > 0.5)
    )
    is_astray &= (distance < np.minimum(3.5 * network.end_spacing[side], network.lengths[network.walk] / 4)) & (
        radius[nearer] > 0
    )
    end_of = 2 * side[0] + side[1]
    swerve = np.zeros(2 * len(network))
    np.maximum.at(swerve, end_of[is_astray], distance[is_astray])
    entry = np.flatnonzero(is_taken | (distance <= swerve[end_of]))
    return _contracted(network, places, entry, nearer[entry])


def _contracted(network: Network, places: Points, entry: Ints, into: Ints) -> Network:
    """The network with its nodes at new places, and the nodes of some entries replaced by others."""
    successor = np.arange(len(places))
    successor[network.path[entry]] = into
    path = successor[network.path]
    return Network.of_edges(network.nodes._replace(place=places), path[network.steps], path[network.steps + 1])
