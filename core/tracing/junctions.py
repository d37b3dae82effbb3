"""One node for each junction, where a crossing has come out as two forks."""

from __future__ import annotations

import numpy as np

from ..base import runs
from .arms import arms_of, meeting
from .graph import Network

SHORT = 6.0  # in widths; two junctions so close are one, whatever their arms say
LONGEST_OVERLAP = 30.0  # in widths; lines that cross at 20 degrees share about so much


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
    places, successor = network.nodes.place.copy(), np.arange(len(shortest))
    places[node[link, 0]] = places[node[link]].mean(axis=1)
    entry = np.flatnonzero(np.isin(network.walk, link))
    successor[network.path[entry]] = node[network.walk[entry], 0]
    path = successor[network.path]
    return Network.of_edges(network.nodes._replace(place=places), path[network.steps], path[network.steps + 1])
