"""The detector for points, lines and outlines."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...base import runs
from ...base.arrays import Floats, Ints, Points, as_xy, unit
from ...base.errors import InputError
from ...base.inputs import checked_points
from ...base.progress import SILENT, Progress
from ...base.results import NONE, LineTable, PointTable, Status
from ...geometry.moments import Moments
from ...straight import StraightLines
from ..options import NO_LIMITS, DetectOptions
from ..strokes import join, oriented, wanted
from .cloud import Cloud
from .outlines import Samples, sample_paths
from .proposals import FEWEST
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
    points, is_usable = checked_points(xy)
    if len(points) > MAX_POINTS:
        raise InputError(
            f"Lines are detected among {MAX_POINTS:,} points at most, not {len(points):,}. Run it in parts."
        )
    paths = runs.offsets_after(is_usable, np.arange(len(points) + 1) if offsets is None else np.asarray(offsets))
    samples = sample_paths(points[is_usable], paths)
    # Duplicates count once. Sorting them out also makes the search independent of the order.
    _, first, place = np.unique(samples.points, return_index=True, return_inverse=True)
    found = _find(samples, first, np.bincount(place), options, progress)
    return _tabulate(points, np.flatnonzero(is_usable), samples, place, found, options)


def _find(samples: Samples, first: Ints, copies: Ints, options: DetectOptions, progress: Progress) -> Settled:
    """The lines, with indices of samples as their members. `first` is one sample of each place."""
    points = samples.points[first]
    if len(points) >= FEWEST:
        cloud = Cloud(points if samples.spans.any() else without_rounding(points, copies))
        strokes = join(Search(cloud, options, progress.part(0.05, 0.95)).run(samples.edges), progress)
        if strokes:
            sample = first[cloud.order]
            found = settle(cloud, samples.points[sample], samples.spans[sample], strokes, options.max_gap, progress)
            return found._replace(members=sample[found.members])
    none, no_runs = np.empty(0, np.intp), np.zeros(1, np.intp)
    return Settled(none, no_runs, Moments.of_runs(points[:0], no_runs), np.empty((0, 2), complex), np.empty(0))


def _tabulate(
    vertices: Points, usable: Ints, samples: Samples, place: Ints, found: Settled, options: DetectOptions
) -> StraightLines:
    kept = wanted(found.ends, found.signif, options)
    ends, sizes = oriented(found.ends[kept]), runs.sizes_of(found.offsets)[kept]
    members, offsets = found.members[runs.ranges(found.offsets[kept], sizes)], runs.offsets_of(sizes)
    member_line = runs.run_of_member(offsets)

    def local(points: Points, line: Ints) -> Points:
        return (points - ends[line, 0]) * unit(ends[:, 1] - ends[:, 0]).conj()[line]

    distances = np.abs(local(samples.points[members], member_line).imag)
    squares: Floats = runs.sums(distances**2, offsets)
    line_of_place = np.full(len(place), NONE)
    line_of_place[place[members]] = member_line
    line, status = np.full(len(vertices), NONE), np.full(len(vertices), Status.UNUSED, np.int8)
    line[usable] = line_of_place[place[samples.of_vertex]]
    on_line = np.flatnonzero(line != NONE)
    used = on_line[np.unique(vertices[on_line], return_index=True)[1]]
    status[on_line] = Status.DUPLICATE
    status[used] = Status.USED
    position = np.full(len(vertices), complex(np.nan, np.nan))
    position[on_line] = local(vertices[on_line], line[on_line])
    fit = found.fit.take(kept)
    lines = LineTable(
        group=np.zeros(len(kept), np.intp),
        n_points=np.bincount(line[used], minlength=len(kept)),
        n_outliers=np.zeros(len(kept), np.intp),
        length=np.abs(ends[:, 1] - ends[:, 0]),
        rms=np.sqrt(squares / sizes),
        max_offset=runs.maxima(distances, offsets),
        noise=np.sqrt(squares / (sizes - 2)),
    )
    points = PointTable(status, line, line, position.real, -position.imag)
    return StraightLines(as_xy(ends), lines, np.degrees(fit.angle_error(sizes)), found.signif[kept], points)
