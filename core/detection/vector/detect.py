"""The detector for points, lines and outlines."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...base import runs
from ...base.arrays import Bools, Floats, Ints, Points, as_xy, unit
from ...base.errors import InputError
from ...base.inputs import checked_points
from ...base.progress import SILENT, Progress
from ...base.results import NONE, LineTable, PointTable, Status
from ...geometry.moments import Moments
from ...straight import StraightLines
from ..options import NO_LIMITS, DetectOptions
from ..strokes import Stroke, fit_of, join, oriented, wanted
from .cloud import Cloud, places_of
from .follow import CORE, FEWEST
from .outlines import Samples, sample_paths
from .rounding import without_rounding
from .search import Search
from .settle import Settled, settle

MAX_POINTS = 5_000_000


def detect_lines(
    xy: ArrayLike, offsets: Ints | None = None, options: DetectOptions = NO_LIMITS, progress: Progress = SILENT
) -> StraightLines:
    """Find the straight lines among (n, 2) points in metres, most significant first.

    With `offsets`, path k is `xy[offsets[k]:offsets[k + 1]]`, and counts by its length. Points that are not
    finite are unused. The order of the points has no effect.
    """
    vertices, is_usable = checked_points(xy)
    if len(vertices) > MAX_POINTS:
        raise InputError(
            f"Lines are detected among {MAX_POINTS:,} points at most, not {len(vertices):,}. Run it in parts."
        )
    usable = np.flatnonzero(is_usable)
    paths = None if offsets is None else runs.offsets_after(is_usable, np.asarray(offsets))
    samples = sample_paths(vertices[usable], paths)
    order, copies = places_of(samples.points)  # duplicates count once
    place = np.empty(len(order), np.intp)
    place[order] = runs.run_of_member(copies)
    first = order[copies[:-1]]
    places = samples.points[first]
    found = _find(samples, places, first, place, options, progress)
    if samples.spans.any():
        order, copies = places_of(vertices[usable])
    place_of_vertex, is_first = np.full(len(vertices), NONE), np.zeros(len(vertices), bool)
    place_of_vertex[usable], is_first[usable[order[copies[:-1]]]] = place[samples.of_vertex], True
    return _tabulate(vertices, is_first, place_of_vertex, places, found, options)


def _find(
    samples: Samples, places: Points, first: Ints, place: Ints, options: DetectOptions, progress: Progress
) -> Settled:
    """The lines among the distinct `places` of the samples. `first` is a sample at each, and `place` the inverse."""
    if len(places) >= FEWEST:
        cloud = Cloud(places if samples.spans.any() else without_rounding(places, np.bincount(place)))
        found = Search(cloud, options, progress.part(0.05, 0.95)).run(samples.edges, place[samples.edge_middles])
        strokes = [
            Stroke(
                b.axis, fit_of(cloud.points[b.members]), 2 * CORE * b.sigma, signif, options.max_gap or b.natural_gap
            )
            for b, signif in found
        ]
        if strokes:
            return settle(cloud, places, samples.spans[first], join(strokes, progress), options.max_gap, progress)
    none, no_runs = np.empty(0, np.intp), np.zeros(1, np.intp)
    return Settled(none, no_runs, Moments.of_runs(places[:0], no_runs), np.empty((0, 2), complex), np.empty(0))


def _tabulate(
    vertices: Points, is_first: Bools, place_of_vertex: Ints, places: Points, found: Settled, options: DetectOptions
) -> StraightLines:
    kept = wanted(found.ends, found.signif, options)
    ends, sizes = oriented(found.ends[kept]), runs.sizes_of(found.offsets)[kept]
    members, offsets = found.members[runs.ranges(found.offsets[kept], sizes)], runs.offsets_of(sizes)
    member_line = runs.run_of_member(offsets)
    # NONE is the last index: of a place that is on no line, and of a line that is nowhere.
    start, turn = np.append(ends[:, 0], complex(np.nan, np.nan)), np.append(unit(ends[:, 1] - ends[:, 0]).conj(), 1)
    line_of_place = np.full(len(places) + 1, NONE)
    line_of_place[members] = member_line
    line = line_of_place[place_of_vertex]
    distances = np.abs(((places[members] - start[member_line]) * turn[member_line]).imag)
    squares: Floats = runs.sums(distances**2, offsets)
    position = (vertices - start[line]) * turn[line]
    status = np.where(line == NONE, Status.UNUSED, np.where(is_first, Status.USED, Status.DUPLICATE)).astype(np.int8)
    lines = LineTable(
        group=np.zeros(len(kept), np.intp),
        n_points=np.bincount(line[status == Status.USED], minlength=len(kept)),
        n_outliers=np.zeros(len(kept), np.intp),
        length=np.abs(ends[:, 1] - ends[:, 0]),
        rms=np.sqrt(squares / sizes),
        max_offset=runs.maxima(distances, offsets),
        noise=np.sqrt(squares / (sizes - 2)),
    )
    points = PointTable(status, line, line, position.real, -position.imag)
    angle_error = found.fit.take(kept).angle_error(sizes)
    return StraightLines(as_xy(ends), lines, np.degrees(angle_error), found.signif[kept], points)
