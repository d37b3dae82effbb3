"""Condensing points into nodes, so that a dense cloud and a single file of shots look alike."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Points, squared
from ..base.progress import Progress
from ..geometry.neighbours import Index, cell_keys, least_of_each, totals

RADIUS = 3.0  # in widths; a node takes in the whole breadth of its line
WIDENING = 1.6  # of the width, each time that the nodes still lie side by side
MAX_WIDENINGS = 4
CLIMBS = 2  # steps towards the ridge with each widening
SMOOTHING = 4  # rounds; or chance would leave patches of a broad band as they are
CROWD = 2.7  # a line gives a node about two close peers, and a broad band three or more


class Nodes(NamedTuple):
    """Lengths are in units of the group's typical width."""

    place: Points
    weight: Floats
    width: Floats  # the local standard deviation across the line
    group: Ints

    def take(self, index: Ints | Bools) -> Nodes:
        return Nodes(self.place[index], self.weight[index], self.width[index], self.group[index])

    def merged(self, label: Ints) -> Nodes:
        """One node for each label, at the centre of gravity. The labels count from 0 without a gap."""
        weight = np.bincount(label, self.weight)
        group = np.empty(len(weight), np.intp)
        group[label] = self.group
        place = totals(label, self.place * self.weight, len(weight)) / weight
        return Nodes(place, weight, np.bincount(label, self.width * self.weight) / weight, group)


def condense(points: Nodes, progress: Progress) -> Nodes:
    """Nodes a few widths apart along the ridges of the density, larger where a line is broader than most."""
    cells, done, width = points, points.take(np.zeros(0, int)), 1.0
    for remaining in range(MAX_WIDENINGS, -1, -1):
        if not len(cells.place):
            break
        progress.check()
        # Cells bound the number of pairs, however dense the points.
        cells = cells.merged(np.unique(cell_keys(cells.place / width, cells.group), return_inverse=True)[1])
        for _ in range(CLIMBS if width > 1 else 0):
            cells = _climbed(cells, width)
        label = _cover(cells, width)
        nodes = cells.merged(label)._replace(width=np.full(label.max() + 1, width))
        progress.check()
        is_broad = _lie_abreast(nodes, width) if remaining else np.zeros(len(nodes.place), bool)
        done = Nodes._make(map(np.concatenate, zip(done, nodes.take(~is_broad))))
        cells, width = cells.take(is_broad[label]), width * WIDENING
    return done


def _climbed(cells: Nodes, width: float) -> Nodes:
    """Each cell moved to the centre of those around it, which draws a broad band in towards its ridge."""
    count = len(cells.place)
    first, second = Index(cells.place, cells.group).pairs(RADIUS * width)
    cell, other = np.r_[first, second], np.r_[second, first]
    apart = cells.place[other] - cells.place[cell]
    pull = cells.weight[other] * (1 - squared(apart) / (RADIUS * width) ** 2)
    shift = totals(cell, pull * apart, count) / (cells.weight + np.bincount(cell, pull, count))
    return cells._replace(place=cells.place + shift)


def _cover(cells: Nodes, width: float) -> Ints:
    """Label each cell with its nearest centre. Centres are the densest cells that lie a radius apart."""
    count = len(cells.place)
    first, second = Index(cells.place, cells.group).pairs(RADIUS * width)
    distance = squared(cells.place[first] - cells.place[second])
    kernel = 1 - distance / (RADIUS * width) ** 2
    density = cells.weight + np.bincount(first, kernel * cells.weight[second], count)
    density += np.bincount(second, kernel * cells.weight[first], count)
    # A little jitter, or a steady slope of density would yield one centre per round.
    density *= np.random.default_rng(0).uniform(1, 1.02, count)
    swap = density[first] < density[second]
    denser, sparser = np.where(swap, second, first), np.where(swap, first, second)
    is_centre = np.ones(count, bool)
    while len(denser):
        is_beaten = np.zeros(count, bool)
        is_beaten[sparser] = True
        is_centre[sparser[~is_beaten[denser]]] = False
        undecided = is_centre[denser] & is_centre[sparser]
        denser, sparser = denser[undecided], sparser[undecided]
    label = np.cumsum(is_centre) - 1
    reaches = is_centre[first] | is_centre[second]
    first, second = first[reaches], second[reaches]
    member = np.where(is_centre[first], second, first)
    nearest = least_of_each(member, distance[reaches])
    label[member[nearest]] = label[(first + second - member)[nearest]]
    return label


def _lie_abreast(nodes: Nodes, width: float) -> Bools:
    """Where nodes of like weight fill an area rather than a line."""
    count = len(nodes.place)
    first, second = Index(nodes.place, nodes.group).pairs(2 * RADIUS * width)
    node, other = np.r_[first, second], np.r_[second, first]
    ratio = nodes.weight[other] / nodes.weight[node]
    crowd = np.bincount(node, np.minimum(ratio, 1), count)
    # Averaged by weight, so that the ridge decides for its flanks, and a lone crossing does not count.
    weight = nodes.weight**2
    total = weight + np.bincount(node, weight[other], count)
    for _ in range(SMOOTHING):
        crowd = (crowd * weight + np.bincount(node, (crowd * weight)[other], count)) / total
    is_broad = crowd > CROWD
    is_broad[node[is_broad[other]]] = True
    return is_broad
