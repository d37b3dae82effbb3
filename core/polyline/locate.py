"""Where each point lies against its line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, unit
from ..geometry import elements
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
    points: Points, vertex: Ints, model: Model, near: Floats, is_ring: Bools, slack: Floats | None = None
) -> Places:
    """Measure each point against the segment that leaves `vertex` or, if not `near` that, the nearest around it.

    `slack` lets the segments run on past each vertex by so much.
    """
    start, end = model.vertices, np.roll(model.vertices, -1)
    length = elements.lengths(start, end, model.sweep)
    if model.sweep.any():
        along, left = elements.locate(points, start[vertex], end[vertex], model.sweep[vertex])
    else:
        local = (points - start[vertex]) * unit(end - start).conj()[vertex]
        along, left = local.real.copy(), local.imag.copy()

    at = np.flatnonzero((along < 0) | (along > length[vertex]) | (np.abs(left) > near))
    chain = model.chain[vertex[at]]
    first, count = model.offsets[chain], runs.sizes_of(model.offsets)[chain] - 1
    other = vertex[at] - first + NEIGHBOURS
    other = (first + np.where(is_ring[chain], other % count, np.clip(other, 0, count - 1))).ravel()
    ahead, aside = elements.locate(np.tile(points[at], len(NEIGHBOURS)), start[other], end[other], model.sweep[other])
    within = np.minimum(np.maximum(ahead, 0), length[other])
    beyond = np.abs(ahead - within)
    if slack is not None:
        beyond = np.maximum(beyond - slack[other + (ahead > 0)], 0)
    distance = np.sqrt(aside * aside + beyond * beyond)
    best = distance.reshape(len(NEIGHBOURS), -1).argmin(axis=0) * len(at) + np.arange(len(at))
    vertex = vertex.copy()
    vertex[at], along[at], left[at] = other[best], within[best], np.copysign(distance[best], aside[best])
    return Places(vertex, along, left)
