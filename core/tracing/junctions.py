"""One node for each junction, where its arms point."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from .arms import Arms, arms_of, curves, meeting
from .graph import Network

SHORT = 6.0  # in widths; two junctions so close are one, whatever their arms say
LONGEST_OVERLAP = 30.0  # in widths; lines that cross at 20 degrees share about so much
STRAY, LAST_MOMENT = 2.0, 3.5  # points in a node, and spacings from the junction


def merge_junctions(network: Network) -> Network:
    """Contract the short walks between junctions whose other arms all meet in one place."""
    node, length, width = network.path[network.ends], network.lengths, network.widths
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
    place, miss = meeting(arms_of(network), end[is_other], label[is_other], middle)
    spacing = runs.maxima(network.end_spacing.ravel()[end] * is_other, runs.offsets_of_labels(label))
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
    arms = arms_of(network)
    new, miss = meeting(arms, end, label, old)
    spacing = np.bincount(label, network.end_spacing.ravel()[end]) / np.bincount(label)
    moved = np.abs(new - old)
    # Arms that curve, as on a roundabout, point at the wrong place, so they may move it only a little.
    width = network.nodes.width[junction]
    is_sound = (miss < 2) & (
        moved < np.where(np.bincount(label, curves(network).ravel()[end]) > 0, 2 * width, 4 * spacing)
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
    is_taken = (distance < limit) | (_swerves(network, arms, distance) & (radius[nearer] > 0))
    return _contracted(network, places, np.flatnonzero(is_taken), nearer[is_taken])


def _swerves(network: Network, arms: Arms, distance: Floats) -> Bools:
    """The entries by which a straight arm strays through a point or two just before its end, `distance` away."""
    side = (network.walk, (distance < network.station).astype(np.intp))
    aside = np.abs(((network.places - arms.centre[side]) * arms.direction[side].conj()).imag)
    is_astray = (aside > arms.slack[side]) & (arms.trust[side] > 0.5) & (network.nodes.weight[network.path] <= STRAY)
    is_astray &= distance < np.minimum(LAST_MOMENT * network.end_spacing[side], network.lengths[network.walk] / 4)
    swerve = np.zeros((len(network), 2))
    np.maximum.at(swerve, side, distance * is_astray)
    return distance <= swerve[side]


def _contracted(network: Network, places: Points, entry: Ints, into: Ints) -> Network:
    """The network with its nodes at new places, and the nodes of some entries replaced by others."""
    successor = np.arange(len(places))
    successor[network.path[entry]] = into
    path = successor[network.path]
    return Network.of_edges(network.nodes._replace(place=places), path[network.steps], path[network.steps + 1])
