"""Removing the spurs, slivers and rungs that noise leaves in a network."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, unit
from ..geometry.neighbours import least_of_each, totals
from ..geometry.paths import ring_areas
from .graph import Network
from .junctions import arms_of, merge_junctions

SPUR = 12.0  # in widths; a shorter dead end is part of its junction
SLIVER = 5.0  # in widths; the mean breadth of a loop that is only one line drawn twice
EXCURSION, LONGEST_SPUR = 0.05, 50.0  # a longer spur is still a mere excursion if it is this share of its line
FEW = 4  # nodes of a walk, counting its ends, that chance can supply


def tidy(network: Network) -> Network:
    """One rule at a time: of two walks that stand in for each other, each may break a different one."""
    while (network.degree > 1).any():
        verdicts = (rule(network) for rule in (_is_doubled, _is_rung, _is_spur))
        is_redundant = next(filter(np.any, verdicts), None)
        tidier = merge_junctions(network) if is_redundant is None else _without(network, is_redundant)
        if tidier is network:
            break
        network = tidier
    return network


def _without(network: Network, is_redundant: Bools) -> Network:
    """A loop in which a line ends is that line's end drawn twice, so its heavier half stays."""
    walk, (first, last) = network.walk, network.path[network.ends].T
    tip = runs.argmaxima(np.abs(network.places - network.nodes.place[first][walk]), network.offsets)
    side = np.where(np.arange(len(walk)) < tip[walk], 1, -1)
    is_heavier = side * runs.sums(side * network.nodes.weight[network.path], network.offsets)[walk] > 0
    return network.rewired(~is_redundant[walk] | is_heavier & ((first == last) & (network.degree[:, 0] == 3))[walk])


def _is_spur(network: Network) -> Bools:
    """Dead ends too short, or too weakly supported, to be more than part of their junction."""
    width, length = network.widths, network.lengths
    limit = np.clip(EXCURSION * network.most_at_ends(length), SPUR * width, LONGEST_SPUR * width)
    is_slight = (length < limit) | (runs.sizes_of(network.offsets) <= FEW)
    is_spur = (network.degree.min(axis=1) == 1) & (network.degree.max(axis=1) > 2) & is_slight
    return but_last(network, is_spur, length)


def but_last(network: Network, is_spur: Bools, merit: Floats) -> Bools:
    """The spurs without the best of each fork that has nothing else, which is the end of its line."""
    spur, degree = np.flatnonzero(is_spur), network.degree[is_spur]
    fork = network.path[network.ends[spur, degree.argmax(axis=1)]]
    is_last = np.bincount(fork)[fork] >= degree.max(axis=1) - 1
    return is_spur & ~np.isin(np.arange(len(merit)), spur[is_last][least_of_each(fork[is_last], -merit[spur[is_last]])])


def _is_doubled(network: Network) -> Bools:
    """Slivers of loops, and the lighter of two walks that run side by side between the same junctions."""
    width, length = network.widths, network.lengths
    first, last = network.path[network.ends].T
    low, high = np.minimum(first, last), np.maximum(first, last)
    area = ring_areas(network.places, network.offsets) * np.where(first > last, -1, 1)
    pair = np.unique(low * len(network.nodes.place) + high, return_inverse=True)[1]
    density = runs.sums(network.nodes.weight[network.path], network.offsets) / (length + TINY)
    rival = least_of_each(pair, -density)[pair]
    is_doubled = np.abs(area - area[rival]) < SLIVER * width * length
    is_doubled &= length < 2 * length[rival] + LONGEST_SPUR * width
    is_sliver = (np.abs(area) < SLIVER * width * length / 2) & (length < 2 * LONGEST_SPUR * width)
    is_sliver &= network.degree[:, 0] > 2
    return np.where(first == last, is_sliver, is_doubled & (rival != np.arange(len(network))))


def _is_rung(network: Network) -> Bools:
    """A stray node or two between parallel lines."""
    node, count = network.path[network.ends], len(network.nodes.place)
    is_short = (runs.sizes_of(network.offsets) <= FEW) & (network.degree == 3).all(axis=1)
    headings = arms_of(network).direction ** 2 * ~is_short[:, None]
    grain = totals(node.ravel(), headings.ravel(), count)[node].sum(axis=1) / 4
    own = unit(np.diff(network.nodes.place[node], axis=1)[:, 0]) ** 2
    return is_short & (np.abs(grain) > 0.9) & ((grain * own.conj()).real < 0.5)
