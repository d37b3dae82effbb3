"""From the engine's points and detailed line to a path that can be generalized."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, nearest_share, squared
from ..base.chains import numbered_ends
from ..geometry.paths import between, ring_areas
from ..polyline.model import Model, Track
from .path import Path

INSIDE = 0.98  # the guide passes within this share of the tolerance of each point
LONG_EDGE = 1.5  # tolerances: a longer edge gains a point in the middle, so that a vertex can be put there
# A ring's tolerance is at most this share of the root of its area, which keeps a small square from becoming a
# triangle; or, for a sliver, this share of its reach.
RING_SHARE, SLIVER_SHARE = 0.15, 0.04


def start_rings_at_corners(track: Track, model: Model) -> tuple[Track, Model]:
    """Turn each ring to start at a held vertex or else its outermost, which generalizing would keep anyway."""
    if not track.is_ring.any():
        return track, model
    sizes, counts = runs.sizes_of(track.offsets), runs.sizes_of(model.offsets) - 1
    centre = runs.sums(model.vertices * ~model.is_last, model.offsets) / counts
    rank = squared(model.vertices - centre[model.chain])
    rank[model.is_held(track)] = np.inf
    rank[model.is_last | ~track.is_ring[model.chain]] = 0
    corner = runs.argmaxima(rank, model.offsets)

    chain, shift = model.chain, model.first_point[corner] - track.offsets[:-1]
    turned = np.arange(len(chain)) + (corner - model.offsets[:-1])[chain]
    wraps = track.is_ring[chain] & (turned >= model.offsets[1:][chain] - 1)
    turned -= wraps * counts[chain]
    first_point = model.first_point[turned] + wraps * sizes[chain] - shift[chain]
    order = runs.rotated(track.offsets, model.first_point[corner])
    track = track.reordered(order)
    return track, Model.straight(model.vertices[turned], model.offsets, first_point)


def path_of(track: Track, model: Model, tolerance: float) -> tuple[Path, Ints]:
    """The points merged with the line's vertices, and the place of each point in that path."""
    points, vertices = track.points, model.vertices
    nearest = np.clip(model.first_point - model.is_last, 0, len(points) - 1)
    has_points = runs.sizes_of(model.point_offsets) > 0
    is_point = points[nearest] == vertices
    is_point &= np.where(model.is_last, np.roll(runs.sizes_of(model.point_offsets) > is_point, 1), has_points)
    added = np.flatnonzero(~is_point)
    at = model.first_point[added]
    place_of_point = np.arange(len(points)) + np.searchsorted(at, np.arange(len(points)), "right")
    place_of_vertex = place_of_point[nearest]
    place_of_vertex[added] = at + np.arange(len(added))

    guide = np.insert(between(vertices, places_along(points, vertices, model.point_offsets)), at, vertices[added])
    points = np.insert(points, at, vertices[added])
    guide[place_of_vertex] = vertices
    offsets = np.append(place_of_vertex[model.offsets[:-1]], len(points))
    limits = chain_tolerances(vertices, model.offsets, tolerance)
    limit = runs.spread(limits, offsets)
    excess = np.abs(guide - points) / (INSIDE * limit)
    far = excess > 1
    guide[far] = points[far] + (guide - points)[far] / excess[far]

    long = np.flatnonzero(np.abs(runs.steps(guide, offsets)) > LONG_EDGE * limit)
    middle = (guide[long] + guide[long + 1]) / 2
    guide, points = (np.insert(own, long + 1, middle) for own in (guide, points))
    offsets = offsets + np.searchsorted(long, offsets)
    path = Path(guide, points, runs.spread(limits, offsets), offsets, numbered_ends(track.junctions))
    return path, place_of_point + np.searchsorted(long, place_of_point)


def places_along(points: Points, vertices: Points, offsets: Ints) -> Floats:
    """Each point's vertex plus its share of the segment that leaves it, never behind that of the point before it."""
    start, chord = runs.spread(vertices, offsets), runs.spread(np.diff(vertices, append=0), offsets)
    rising = runs.run_of_member(offsets) + nearest_share(points - start, chord)
    return (np.maximum.accumulate(rising) + np.minimum.accumulate(rising[::-1])[::-1]) / 2


def chain_tolerances(vertices: Points, offsets: Ints, tolerance: float) -> Floats:
    """The tolerance for each line, which is less on a small ring."""
    reach = runs.maxima(np.abs(vertices - runs.spread(vertices[offsets[:-1]], offsets)), offsets)
    limit = np.maximum(RING_SHARE * np.sqrt(np.abs(ring_areas(vertices, offsets))), SLIVER_SHARE * reach)
    is_closed = (vertices[offsets[:-1]] == vertices[offsets[1:] - 1]) & (reach > 0)
    return np.where(is_closed, np.minimum(limit, tolerance), tolerance)
