"""The chordal axis: the middles of the Delaunay edges that cross the road, linked through their triangles."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.spatial import Delaunay

from ..base.arrays import Bools, Floats, Ints, Points, as_xy, unit
from ..base.parallel import map_threads
from ..base.progress import Progress
from .arms import Arms
from .outline import Outline

TILE_SAMPLES = 30_000
MARGIN = 16  # typical widths round a tile; the triangles of a wider road may not match across its seams
LEAST_DETOUR = 2.5  # the outline that a chord cuts off, over the chord; a corner has 1.4 and a half-round bump 1.6


def chords_across(outline: Outline, width: float, progress: Progress) -> Arms:
    """The arms of the axis, each chord a station. What only leads into a corner or a bump is left out."""
    # Shaken a little, no four samples are on one circle, so that two tiles agree on the triangles that they share.
    shake = np.random.default_rng(0).uniform(-1, 1, (len(outline.points), 2)) @ [1, 1j]
    points = outline.points + shake * np.abs(outline.steps[0] + outline.steps[1]) / 2000
    tiles = _tiles(points, np.arange(len(points)), np.array([-np.inf, np.inf]) * np.ones((2, 1)), MARGIN * width)
    corners = np.concatenate(map_threads(partial(_triangles, outline, points), tiles, progress))
    start, end = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    keys = np.minimum(start, end) * len(points) + np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    sides = order[shared[:, None] + [0, 1]]
    sides = sides[outline.steps_between(start[sides[:, 0]], end[sides[:, 0]]) > 1]
    # Where edge lines stop, nothing keeps a chord from reaching across open country.
    pairs, is_end = start[sides], outline.steps[0] * outline.steps[1] == 0
    sides = sides[~is_end[pairs].any(axis=1) | (np.abs(np.diff(points[pairs])[:, 0]) < LEAST_DETOUR * width)]
    right, left, triangles = start[sides[:, 0]], end[sides[:, 0]], sides // 3
    chord = outline.points[left] - outline.points[right]
    is_kept = _without_twigs(triangles, _detours(outline, right, left) < LEAST_DETOUR * np.abs(chord))
    right, left, chord = right[is_kept], left[is_kept], chord[is_kept]
    course = unit(outline.tangent[right] - outline.tangent[left])
    middle, across = outline.points[right] + chord / 2, np.abs((chord * course.conj()).imag)
    return Arms(middle, across, course, np.arange(len(chord) + 1), triangles[is_kept]).linked()


def _tiles(points: Points, members: Ints, box: Floats, margin: float) -> list[tuple[Ints, Floats]]:
    """Boxes (axes, 2) that part the plane, each with the samples in and near it."""
    x, y = points.real[members], points.imag[members]
    axis, along = (0, x) if np.ptp(x) > np.ptp(y) else (1, y)
    if len(members) <= TILE_SAMPLES or np.ptp(along) < 8 * margin:
        return [(members, box)]
    low, high = box.copy(), box.copy()
    cut = low[axis, 1] = high[axis, 0] = (along.min() + along.max()) / 2
    below, above = members[along < cut + margin], members[along > cut - margin]
    return _tiles(points, below, low, margin) + _tiles(points, above, high, margin)


def _triangles(outline: Outline, points: Points, tile: tuple[Ints, Floats]) -> Ints:
    """(n, 3) the corners, anticlockwise, of the triangles on the road whose first sample is in the tile's box."""
    members, box = tile
    local = points[members] - points[members].mean()
    frame = 4 * (np.abs(local).max() + 1) * 1j ** np.arange(4)  # spares Qhull a degenerate hull
    # Joggling, far finer than the shake, saves Qhull two thirds of its time: that of merging facets.
    corners = Delaunay(as_xy(np.append(local, frame)), qhull_options="QJ Qbb").simplices
    corners = members[corners[corners.max(axis=1) < len(members)]]
    first = as_xy(points[corners.min(axis=1)])
    corners = corners[((first >= box[:, 0]) & (first < box[:, 1])).all(axis=1)]
    places = outline.points[corners]
    votes = outline.faces(corners, places.mean(axis=1, keepdims=True) - places).sum(axis=1)
    return corners[votes >= 2]


def _detours(outline: Outline, first: Ints, second: Ints) -> Floats:
    """The shorter way along the outline between two samples; infinite between two paths."""
    paths, path = outline.paths, outline.path[first]
    station = np.append(0, np.cumsum(np.abs(outline.steps[1])))
    way = np.abs(station[first] - station[second])
    around = np.where(paths.is_ring[path], np.diff(station[paths.offsets])[path] - way, np.inf)
    return np.where(path == outline.path[second], np.minimum(way, around), np.inf)


def _without_twigs(triangles: Ints, is_weak: Bools) -> Bools:
    """The chords that remain when the weak ones are peeled off the loose ends."""
    is_kept, weak = np.ones(len(triangles), bool), np.flatnonzero(is_weak)
    degree = np.bincount(triangles.ravel())
    while (is_loose := (degree[triangles[weak]] == 1).any(axis=1)).any():
        is_kept[weak[is_loose]] = False
        np.subtract.at(degree, triangles[weak[is_loose]], 1)
        weak = weak[~is_loose]
    return is_kept
