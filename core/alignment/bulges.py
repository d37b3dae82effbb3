"""Elements that keep the tolerance at the points, but leave the path between them, like a circle through corners."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Ints, Points, segment_distance, turn_angle
from ..polyline.model import Model, Track
from .exact import SHARPEST

PROBES = np.arange(8) / 8  # shares of an element


def find_bulges(track: Track, model: Model, polyline: Model, tolerance: float) -> tuple[Points, Ints]:
    """A place on the path beside each bulge, and its chain. What the polyline has too is no bulge."""
    start, first, stop = track.points, track.offsets[:-1], track.offsets[1:]
    ahead, behind = runs.following(track.offsets), runs.preceding(track.offsets)
    ahead[stop[~track.is_ring] - 1], behind[first[~track.is_ring]] = stop[~track.is_ring] - 1, first[~track.is_ring]
    end = start[ahead]
    # Between sparse points of a gentle curve, an arc rightly stands off their chord.
    turns = np.abs(turn_angle(start[behind], start, end))
    turn = np.maximum(turns, turns[ahead])
    allowed = tolerance + np.abs(end - start) * np.where(turn < SHARPEST, np.minimum(turns, turns[ahead]), 0) / 6

    is_old = np.isin(model.vertices, polyline.vertices)
    vertex = np.flatnonzero(~model.is_last & (model.elements.is_curved | ~is_old | ~np.roll(is_old, -1)))
    # Each element is compared with the edges that end at its points, and the next.
    sizes = runs.sizes_of(model.point_offsets)[vertex] + 1
    bounds, edges = runs.offsets_of(sizes), runs.ranges(model.first_point[vertex] - 1, sizes)
    edges[bounds[:-1]] = behind[model.first_point[vertex]]
    places, chains = [], []
    for share in PROBES:
        probe = model.elements.position(vertex, share)
        room = allowed[edges] - segment_distance(runs.spread(probe, bounds), start[edges], end[edges])
        best = runs.argmaxima(room, bounds)
        is_bulge = (room[best] < 0) & ~(is_old[vertex] & (share == 0))
        places.append((start + end)[edges[best[is_bulge]]] / 2)
        chains.append(model.chain[vertex[is_bulge]])
    return np.concatenate(places), np.concatenate(chains)
