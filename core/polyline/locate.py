"""Where each point lies against its line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..geometry.elements import Elements
from .model import Model, Track

NEIGHBOURS = np.array([0, -1, 1, -2, 2])[:, None]  # segments that a point may be nearer to than to its own


class Places(NamedTuple):
    """One entry per point."""

    vertex: Ints  # that leads the nearest segment
    along: Floats  # from that vertex, within the segment
    left: Floats  # distance from the segment, leftward positive


def vertex_of_points(track: Track, model: Model, offsets: Ints) -> Ints:
    """The segment of each point of the chains. One that is not in the track goes with the last that is."""
    known = np.zeros(offsets[-1], np.intp)
    known[offsets[:-1]] = offsets[:-1]
    known[track.index] = track.index
    vertex = np.zeros(offsets[-1], np.intp)
    vertex[offsets[:-1]] = model.offsets[:-1]
    vertex[track.index] = runs.run_of_member(model.point_offsets)
    return vertex[np.maximum.accumulate(known)]


def locate_points(
    points: Points, vertex: Ints, lines: Elements, near: Floats, is_ring: Bools, slack: Floats | None = None
) -> Places:
    """Measure each point against the segment that leaves `vertex` or, if not `near` that, the nearest around it.

    `slack` lets the segments run on past each vertex by so much.
    """
    length = lines.length
    along, left = lines.locate(points, vertex)

    at = np.flatnonzero((along < 0) | (along > length[vertex]) | (np.abs(left) > near))
    chain = lines.line[vertex[at]]
    first, count = lines.offsets[chain], runs.sizes_of(lines.offsets)[chain] - 1
    other = vertex[at] - first + NEIGHBOURS
    other = (first + np.where(is_ring[chain], other % count, np.clip(other, 0, count - 1))).ravel()
    ahead, aside = lines.locate(np.tile(points[at], len(NEIGHBOURS)), other)
    within = np.minimum(np.maximum(ahead, 0), length[other])
    beyond = np.abs(ahead - within)
    if slack is not None:
        beyond = np.maximum(beyond - slack[other + (ahead > 0)], 0)
    distance = np.sqrt(aside * aside + beyond * beyond)
    best = distance.reshape(len(NEIGHBOURS), -1).argmin(axis=0) * len(at) + np.arange(len(at))
    vertex = vertex.copy()
    vertex[at], along[at], left[at] = other[best], within[best], np.copysign(distance[best], aside[best])
    return Places(vertex, along, left)
