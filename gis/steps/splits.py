"""Why the points of one group became several lines."""

from __future__ import annotations

import numpy as np

from ...core.base import runs
from ...core.base.arrays import as_points
from ...core.base.options import Role
from ...core.geometry.fitted import FittedLines
from ..framework import Job, catalogue, tr
from ..reading.points import PointSet

MOST_TOLD = 20


def log_splits(job: Job, fitted: FittedLines, points: PointSet) -> None:
    lines, table, xy = fitted.lines, fitted.points, as_points(points.xy)
    later = np.flatnonzero(np.diff(lines.group) == 0) + 1
    if not len(later):
        return
    is_walked = ~fitted.traced & (lines.n_passes == 1)
    used = np.flatnonzero(table.supports_line)
    used = used[np.argsort(table.line[used], kind="stable")]
    bounds = runs.offsets_of(np.bincount(table.line[used], minlength=len(is_walked)))
    ends = fitted.geometry.start[fitted.geometry.offsets[later] - np.c_[[1, 0]]]
    is_told = is_walked[later] & is_walked[later - 1] & (ends[0] != ends[1])
    is_told &= (bounds[later - 1] < bounds[later]) & (bounds[later] < bounds[later + 1])
    max_gap = job.value(catalogue.MAX_GAP)
    for line in later[is_told][:MOST_TOLD].tolist():
        before, first = used[bounds[line - 1] : bounds[line]], used[bounds[line]]
        gap, usual = abs(xy[first] - xy[before[-1]]), np.median(np.abs(np.diff(xy[np.append(before, first)])))
        if points.role is not None and points.role[first] == Role.BREAK:
            cause = tr("that point has the role break")
        elif points.track is not None and points.track[first] != points.track[before[-1]]:
            cause = tr("another track starts there")
        elif max_gap:
            cause = tr("a gap of {gap:.4g} m is above the maximum of {most:g} m")
        elif points.taken is not None and points.taken[first] - points.taken[before[-1]] > first - before[-1]:
            cause = tr(
                "the group resumes {gap:.4g} m away after points of other groups, and a usual step is {usual:.3g} m"
            )
        else:
            cause = tr("there is a gap of {gap:.4g} m, and a usual step is {usual:.3g} m")
        message = tr("Line {} starts anew at ({:.10g}, {:.10g}), because {}.")
        job.log(
            message.format(line + 1, *points.frame.original[first], cause.format(gap=gap, usual=usual, most=max_gap))
        )
    if is_told.sum() > MOST_TOLD:
        job.log(tr("Further lines that start anew: {}.").format(is_told.sum() - MOST_TOLD))
    if not is_told.all():
        job.log(tr("Lines that were traced or merged end at each junction, and where their points give out."))
    job.log(tr("To join two lines, give the first point of the second the role join, or raise the maximum gap."))
