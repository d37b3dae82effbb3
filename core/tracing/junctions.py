"""One node for each junction: forks are one crossing where the lines that arrive at them point at one place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, unit
from ..geometry.moments import Moments
from ..geometry.neighbours import totals
from .graph import Network

ARM = np.arange(2, 8)  # the nodes, counted from a junction, that show where a line heads; the first is often astray
HEAVY = 3.0  # points; a lighter node has less say
MISS = 2.0  # in widths; arms that pass so near one place meet there
SHORT = 6.0  # in widths; two junctions so close are one, whatever their arms say
LONGEST_OVERLAP = 30.0  # in widths; lines that cross at 20 degrees share about so much


class Arms(NamedTuple):
    """(walks, 2) the straight line along which each end of a walk arrives."""

    centre: Points
    direction: Points
    slack: Floats  # how far it may miss its junction


def arms_of(network: Network) -> Arms:
    size = runs.sizes_of(network.offsets)
    entries = np.where((size > 4)[:, None, None], network.inward(ARM), network.inward(ARM - ARM[0]))
    width = network.nodes.width[network.path[entries]].mean(axis=2)
    path, offsets = network.path[entries].ravel(), np.arange(0, entries.size + 1, len(ARM))
    course = Moments.of_runs(network.nodes.place[path], offsets, np.minimum(network.nodes.weight[path], HEAVY))
    # An arm of only a node or two says little about where it heads.
    slack = np.maximum(MISS * width, 0.1 * network.end_spacing) * np.where(size > 4, 1, 2)[:, None]
    return Arms(course.centre.reshape(-1, 2), course.direction.reshape(-1, 2), slack)


def _meeting(arms: Arms, end: Ints, label: Ints, near: Points) -> tuple[Points, Floats]:
    """The place nearest to the arms of each label, and by how many slacks the worst of them misses it."""
    centre, direction, slack = Arms._make(column.ravel()[end] for column in arms)
    normal, count = 1j * direction, len(near)
    offset = ((centre - near[label]) * normal.conj()).real
    # The normal equations a z + b conj(z) = c, with a slight pull to `near` for arms that are parallel.
    a = np.bincount(label, minlength=count) / 2 + 0.005
    b, c = totals(label, normal**2, count) / 2, totals(label, offset * normal, count)
    shift = (a * c - b * c.conj()) / (a**2 - np.abs(b) ** 2)
    miss = np.zeros(count)
    np.maximum.at(miss, label, np.abs((shift[label] * normal.conj()).real - offset) / slack)
    return near + shift, miss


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
    place, miss = _meeting(arms_of(network), end[is_other], label[is_other], middle)
    link = link[is_short[link] | ((miss < 1) & (np.abs(place - middle) < length[link]))]
    # Only the shortest at each junction, so that a row of close junctions does not collapse into one.
    shortest = np.full(len(network.nodes.place), np.inf)
    rank = np.argsort(np.argsort(length[link])) * 1.0
    np.minimum.at(shortest, node[link], rank[:, None])
    link = link[shortest[node[link]].min(axis=1) == rank]
    if not len(link):
        return network
    places, successor = network.nodes.place.copy(), np.arange(len(shortest))
    places[node[link, 0]] = places[node[link]].mean(axis=1)
    entry = np.flatnonzero(np.isin(network.walk, link))
    successor[network.path[entry]] = node[network.walk[entry], 0]
    path = successor[network.path]
    return Network.of_edges(network.nodes._replace(place=places), path[network.steps], path[network.steps + 1])


def centre_junctions(network: Network, widths: float = LONGEST_OVERLAP) -> Network:
    """Each junction moves by up to so many `widths` to where its arms meet, past the stray nodes that joined them."""
    end = np.flatnonzero(network.degree.ravel() > 2)
    if not len(end):
        return network
    nodes, arms, is_long = network.nodes, arms_of(network), runs.sizes_of(network.offsets) > ARM[-1]
    node, label = np.unique(network.path[network.ends].ravel()[end], return_inverse=True)
    place, miss = _meeting(arms, end, label, nodes.place[node])
    moves = (miss < 1) & (np.bincount(label, ~is_long[end // 2]) == 0)
    moves &= np.abs(place - nodes.place[node]) < widths * nodes.width[node]
    centre, _, slack = (column.ravel()[end, None] for column in arms)
    # (ends, nodes) the junction and the first few nodes of each arm. Some lie beside it, or behind the new place.
    entry, label = network.inward(np.arange(len(ARM) // 2 + 1))[end // 2, end % 2], label[:, None]
    seen = (network.places[entry] - place[label]) * unit(centre - place[label]).conj()
    # Arms that bend, as on a roundabout, point past their junction, which then lies on none of them.
    moves &= np.bincount(label[:, 0], np.abs(seen - np.maximum(seen.real, 0))[:, 0] < 2 * slack[:, 0]) > 0
    is_astray = ((seen.real < 0) | (np.abs(seen.imag) > slack)) & moves[label]
    keep, places = np.ones(len(network.path), bool), nodes.place.copy()
    keep[entry[:, 1:][is_astray[:, 1:]]], places[node[moves]] = False, place[moves]
    return Network(nodes._replace(place=places), network.path[keep], runs.offsets_after(keep, network.offsets))
