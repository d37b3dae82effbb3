"""The chordal axis: the middles of the Delaunay edges that cross the road, linked through their triangles."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.spatial import Delaunay

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, as_points, as_xy, unit
from ..base.parallel import map_threads
from ..base.progress import Progress
from .arms import Arms
from .outline import Outline

TILE_SAMPLES = 30_000
MARGIN = 16  # typical widths round a tile; the triangles of a wider road may not match across its seams
LONGEST_TILE = 64  # margins; Qhull's joggle grows with a tile, and at ten times that it scrambles the samples
LEAST_DETOUR = 2.5  # the outline that a chord cuts off, over the chord; a corner has 1.4 and a half-round bump 1.6


def chords_across(outline: Outline, width: Floats, progress: Progress) -> Arms:
    """The arms of the axis, each chord a station. What only leads into a corner or a bump is left out."""
    # Shaken a little, no four samples are on one circle, so that two tiles agree on the triangles that they share.
    points = as_points(np.random.default_rng(0).uniform(-1, 1, (len(outline.points), 2)))
    points *= np.abs(outline.steps[0] + outline.steps[1]) / 2000
    points += outline.points
    margin = (MARGIN * width).astype(np.float32)[outline.path]
    tiles = _tiles(points, np.arange(len(points)), np.array([-np.inf, np.inf]) * np.ones((2, 1)), margin)
    parts = map_threads(partial(_arms_in_tile, outline, points, width), tiles, progress)
    del points, tiles, margin
    middle, across, course, sizes, names = map(np.concatenate, zip(*parts))
    del parts
    nodes = np.unique(names, return_inverse=True)[1].reshape(-1, 2)
    return Arms(middle, across, course, runs.offsets_of(sizes), nodes).linked()


def _tiles(points: Points, members: Ints, box: Floats, margin: Floats) -> list[tuple[Ints, Floats]]:
    """Boxes (axes, 2) that part the plane, each with the samples that lie within their `margin` of it."""
    x, y, reach = points.real[members].clip(*box[0]), points.imag[members].clip(*box[1]), margin[members]
    axis, along = (0, x) if np.ptp(x) > np.ptp(y) else (1, y)
    is_small = len(members) <= TILE_SAMPLES and np.ptp(along) < LONGEST_TILE * reach.min()
    if is_small or np.ptp(along) < 8 * np.median(reach):
        return [(members, box)]
    low, high = box.copy(), box.copy()
    cut = low[axis, 1] = high[axis, 0] = (along.min() + along.max()) / 2
    below, above = members[along < cut + reach], members[along > cut - reach]
    return _tiles(points, below, low, margin) + _tiles(points, above, high, margin)


def _arms_in_tile(
    outline: Outline, points: Points, width: Floats, tile: tuple[Ints, Floats]
) -> tuple[Points, Floats, Points, Ints, Ints]:
    """The fields of `Arms` for the chords that start in the tile's box, with sizes, and the nodes by a common name."""
    members, box = tile
    corners, right, left, triangles = _chords(outline, points, members)
    chord = outline.points[left] - outline.points[right]
    # Where edge lines stop, nothing else keeps a chord from reaching across open country.
    is_at_end = np.any([steps[sample] == 0 for steps in outline.steps for sample in (left, right)], axis=0)
    road = np.minimum(width[outline.path[left]], width[outline.path[right]])
    kept = np.flatnonzero(~is_at_end | (np.abs(chord) < LEAST_DETOUR * road))
    is_weak = outline.way_between(right[kept], left[kept]) < LEAST_DETOUR * np.abs(chord[kept])
    kept = kept[_without_twigs(triangles[kept], is_weak)]
    start = as_xy(points[right[kept]])
    is_own = ((start >= box[:, 0]) & (start < box[:, 1])).all(axis=1)
    # A triangle with a chord of another tile counts as a node for each chord, until the tiles are joined.
    is_seam, kept = np.isin(triangles[kept[is_own]], triangles[kept[~is_own]]), kept[is_own]
    nodes = triangles[kept]
    corners = np.r_[corners, corners[nodes[is_seam]]]
    nodes[is_seam] = np.arange(len(corners) - is_seam.sum(), len(corners))
    course = unit(outline.tangent(right[kept]) - outline.tangent(left[kept]))
    middle, across = outline.points[right[kept]] + chord[kept] / 2, np.abs((chord[kept] * course.conj()).imag)
    arms = Arms(middle, across, course.astype(np.complex64), np.arange(len(kept) + 1), nodes).linked()
    names = (corners * len(points) + np.roll(corners, -1, axis=1)).min(axis=1)  # one of its sides, with its direction
    return arms.middle, arms.width, arms.course, runs.sizes_of(arms.offsets), names[arms.nodes]


def _chords(outline: Outline, points: Points, members: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The triangles' corners, anticlockwise; and of each chord its right and left sample, and its two triangles."""
    local = points[members] - points[members].mean()
    frame = 4 * (np.abs(local).max() + 1) * 1j ** np.arange(4)  # spares Qhull a degenerate hull
    # Joggling, far finer than the shake, saves Qhull much of its time: that of merging facets.
    mesh = Delaunay(as_xy(np.append(local, frame)), qhull_options="QJ Qbb")
    corners = members.take(mesh.simplices, mode="clip").astype(np.int64)
    places = outline.points[corners]
    is_road = outline.faces(corners, places.mean(axis=1, keepdims=True) - places).sum(axis=1) >= 2
    is_road &= mesh.simplices.max(axis=1) < len(members)
    right, left = np.roll(corners, -1, axis=1), np.roll(corners, 1, axis=1)  # of the side opposite each corner
    is_chord = is_road[:, None] & is_road[mesh.neighbors] & (right < left)
    is_chord[is_chord] = outline.way_between(right[is_chord], left[is_chord], in_steps=True) > 1
    return corners, right[is_chord], left[is_chord], np.column_stack([is_chord.nonzero()[0], mesh.neighbors[is_chord]])


def _without_twigs(triangles: Ints, is_weak: Bools) -> Bools:
    """The chords that remain when the weak ones are peeled off the loose ends."""
    is_kept, weak = np.ones(len(triangles), bool), np.flatnonzero(is_weak)
    degree = np.bincount(triangles.ravel())
    while (is_loose := (degree[triangles[weak]] == 1).any(axis=1)).any():
        is_kept[weak[is_loose]] = False
        np.subtract.at(degree, triangles[weak[is_loose]], 1)
        weak = weak[~is_loose]
    return is_kept
