"""Where the lines that arrive at a junction are heading, and where they would meet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points
from ..geometry.moments import Moments
from ..geometry.neighbours import totals
from .graph import Network

ARM = np.arange(2, 8)  # the nodes, counted from a junction, that show where a line heads; the first is often astray
LONG_ARM, STRAIGHT = np.arange(3, 19), 1.1  # more nodes, and the scatter in widths up to which they are in line
HEAVY = 3.0  # points; a lighter node has less say
MISS = 2.0  # in widths; arms that pass so near one place meet there


class Arms(NamedTuple):
    """(walks, 2) the straight line along which each end of a walk arrives."""

    centre: Points
    direction: Points
    slack: Floats  # how far it may miss its junction
    trust: Floats


def arms_of(network: Network) -> Arms:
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
    return Arms(centre, direction, slack, trust)


def _courses(network: Network, entries: Ints) -> tuple[Points, Points, Floats]:
    """The centre, direction and scatter of the line through each (walks, 2) row of entries."""
    path = network.path[entries].ravel()
    offsets = np.arange(0, entries.size + 1, entries.shape[2])
    moments = Moments.of_runs(network.nodes.place[path], offsets, np.minimum(network.nodes.weight[path], HEAVY))
    scatter = np.sqrt(moments.across / moments.weight)
    return moments.centre.reshape(-1, 2), moments.direction.reshape(-1, 2), scatter.reshape(-1, 2)


def meeting(arms: Arms, end: Ints, label: Ints, near: Points) -> tuple[Points, Floats]:
    """The place nearest to the arms of each label, and by how many slacks the worst of them misses it."""
    centre, direction, slack, trust = Arms._make(column.ravel()[end] for column in arms)
    normal, count = 1j * direction, len(near)
    offset = ((centre - near[label]) * normal.conj()).real
    # The normal equations a z + b conj(z) = c, with a slight pull to `near` for arms that are parallel.
    a = np.bincount(label, trust, count) / 2 + 0.005
    b, c = totals(label, trust * normal**2, count) / 2, totals(label, trust * offset * normal, count)
    shift = (a * c - b * c.conj()) / (a**2 - np.abs(b) ** 2)
    miss = np.zeros(count)
    np.maximum.at(miss, label, np.abs((shift[label] * normal.conj()).real - offset) / slack)
    return near + shift, miss
