"""Putting detail back into a sketch, only where it is needed. At worst the sketch becomes the guide."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, nearest_share
from ..base.progress import Progress
from ..geometry.paths import ends_of
from .path import Path, Sketch, distances_to_segments

FREE_ROUNDS = 12  # later splits favour the middle of a segment, or a spiral would lose one turn a round

# Takes a sketch and the segments that changed since it last looked; returns (2, k) segments, of which one in each
# pair needs more detail.
FaultFinder = Callable[[Sketch, Bools], Ints]


def make_faithful(path: Path, sketch: Sketch, progress: Progress, suspects: Ints | None = None) -> Sketch:
    """Restore detail to all segments, or the suspect ones, until they keep the tolerance."""
    suspects, depth = sketch.elements.segment_starts if suspects is None else suspects, 0
    while len(suspects):
        progress.check()
        distances, index, offsets = _distances(path.points, sketch, suspects)
        faulty = suspects[runs.maxima(distances > path.tolerance[index], offsets)]
        sketch, suspects = _restore(path, sketch, faulty, favour_middle=depth > FREE_ROUNDS)
        depth += 1
    return sketch


def misses(path: Path, sketch: Sketch) -> Floats:
    """How far each point is from its segment, or from its vertex."""
    distances, index, _ = _distances(path.points, sketch, sketch.elements.segment_starts)
    missed = np.zeros(len(path.points))
    missed[index] = distances
    return missed


def douglas_peucker(path: Path, is_kept: Bools, progress: Progress) -> Sketch:
    """A faithful sketch of points of the guide, with the ends and those that are to be kept."""
    anchors = np.flatnonzero(is_kept | path.is_end)
    return make_faithful(path, Sketch.of(path, path.guide[anchors], anchors), progress)


def mend(path: Path, sketch: Sketch, find_faults: FaultFinder, progress: Progress) -> Sketch:
    """Restore detail to a faithful sketch until it has no faults, and keep it faithful."""
    changed, depth = np.ones(len(sketch.anchors), bool), 0
    while True:
        progress.check()
        pairs = find_faults(sketch, changed)
        suspects, suspect = np.unique(pairs.ravel(), return_inverse=True)
        missed, _, offsets = _distances(path.guide, sketch, suspects)
        first, second = runs.maxima(missed, offsets)[suspect].reshape(2, -1)
        faulty = np.where(first >= second, pairs[0], pairs[1]) if depth <= FREE_ROUNDS else suspects
        mended, touched = _restore(path, sketch, faulty, favour_middle=depth > FREE_ROUNDS)
        if not len(touched):
            return sketch
        mended = make_faithful(path, mended, progress, touched)
        sketch, changed, depth = mended, mended.changed_since(sketch), depth + 1


def _restore(path: Path, sketch: Sketch, faulty: Ints, favour_middle: bool) -> tuple[Sketch, Ints]:
    """Give each faulty segment a vertex at the guide point that it misses most; also list the segments that changed."""
    if not len(faulty):
        return sketch, faulty
    faulty = np.unique(faulty)
    missed, index, offsets = _distances(path.guide, sketch, faulty)
    if favour_middle:
        sizes = runs.spread(runs.sizes_of(offsets), offsets)
        missed[np.abs(np.arange(len(index)) - runs.spread(offsets[:-1], offsets) - sizes / 2) < sizes / 4] *= 1e3
    worst = runs.argmaxima(missed, offsets)
    can_change = (missed[worst] > 0) | sketch.elements.is_curved[faulty]
    sweep = sketch.elements.sweep.copy()
    sweep[faulty] = 0
    faulty, wanted = faulty[can_change], index[worst[can_change]]

    at = np.searchsorted(sketch.anchors, wanted)
    is_new = sketch.anchors[at] != wanted
    moved = _with_partners(path, sketch, at[~is_new])
    vertices = sketch.vertices.copy()
    vertices[moved] = path.guide[sketch.anchors[moved]]
    touched = np.zeros(len(vertices), bool)
    touched[faulty] = touched[moved] = touched[moved - 1] = True
    at, wanted = at[is_new], wanted[is_new]
    anchors = np.insert(sketch.anchors, at, wanted)
    restored = Sketch.of(path, np.insert(vertices, at, path.guide[wanted]), anchors, np.insert(sweep, at, 0))
    return restored, np.flatnonzero(np.insert(touched, at, True) & ~path.is_last[anchors])


def _distances(line: Points, sketch: Sketch, segments: Ints) -> tuple[Floats, Ints, Ints]:
    """From the points of each segment's span to it, and from the first and last to its ends; and those spans.

    A path that keeps a distance in this sense keeps it both ways, between its points too.
    """
    lines, (index, offsets) = sketch.elements, sketch.spans(segments)
    points, start, end = line[index], lines.start[segments], lines.start[segments + 1]
    if lines.is_curved[segments].any():
        own, step = runs.spread(segments, offsets), runs.steps(points, offsets)
        # An edge falls farthest inside an arc where it comes nearest to the centre.
        centre = lines.start[own] + 1j * lines.start_heading[own] / (lines.start_curvature[own] + TINY)
        deepest = points + step * nearest_share(centre - points, step)
        distances = np.maximum(lines.distance(points, own), lines.distance(deepest, own) * lines.is_curved[own])
    else:
        distances = distances_to_segments(points, offsets, start, end)
    # A straight that ends on its points must miss them by exactly 0, or restoring it would never end.
    for at, vertex in (offsets[:-1], start), (offsets[1:] - 1, end):
        distances[at] = np.maximum(distances[at] * lines.is_curved[segments], np.abs(points[at] - vertex))
    return distances, index, offsets


def _with_partners(path: Path, sketch: Sketch, moved: Ints) -> Ints:
    """The vertices, and the other chain ends that share a junction or a ring's seam with one of them."""
    if not path.is_end[sketch.anchors[moved]].any():
        return moved
    ends = ends_of(sketch.offsets)
    return np.union1d(moved, ends[np.isin(path.junctions, path.junctions[np.isin(ends, moved)])])
