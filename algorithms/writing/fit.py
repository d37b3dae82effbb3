"""The outputs of a fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...core import runs
from ...core.arrays import Bools, Floats
from ...core.progress import Progress
from ...core.results import FittedLines, Status
from ..framework import catalogue
from ..framework.kinds import Sink
from . import tables, wkb
from .columns import Column
from .sinks import write_layer

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..reading.points import PointSet


def write_fit(job: Job, fitted: FittedLines, points: PointSet, line_columns: Sequence[Column] = ()) -> None:
    lines, flat, crs = fitted.geometry, wkb.Ordinates(), points.frame.crs
    xy = points.frame.to_layer(lines.vertices, runs.spread(fitted.lines.group, lines.offsets))
    columns = [*tables.line_columns(fitted, points), *line_columns]
    kind = flat.layer_type(wkb.LINE_STRING)
    write_layer(job, catalogue.OUTPUT, kind, crs, wkb.line_strings(xy, lines.offsets, flat), columns, job.writing)
    if job.value(catalogue.SEGMENTS):
        ends = (lines.segment_starts[:, None] + [0, 1]).ravel()
        shapes = wkb.line_strings(xy[ends], np.arange(0, len(ends) + 1, 2), flat)
        write_layer(job, catalogue.SEGMENTS, kind, crs, shapes, tables.segment_columns(fitted, points), job.writing)
    if job.value(catalogue.POINTS):
        write_points(job, catalogue.POINTS, points, tables.point_columns(fitted), job.writing)
    job.count(catalogue.LINE_COUNT, len(lines))
    job.count(catalogue.OUTLIER_COUNT, int(np.count_nonzero(fitted.points.status == Status.OUTLIER)))
    job.count(catalogue.SKIPPED_COUNT, int(np.count_nonzero(fitted.points.status == Status.UNUSED)))
    job.count(catalogue.ESTIMATED_NOISE, float(np.median(fitted.lines.noise)) if len(lines) else None)


def write_points(
    job: Job, output: Sink, points: PointSet, columns: Sequence[Column], progress: Progress, keep: Bools | None = None
) -> None:
    if points.rows is None or points.vertex is None:
        return
    order = np.argsort(points.vertex)
    order = order if keep is None else order[keep[order]]
    ids = points.rows.ids[points.rows.shapes.row_of_vertex[points.vertex[order]]]
    xy: Floats = points.frame.original[order]
    flat = wkb.Ordinates()
    columns = [column.take(order) for column in columns]
    write_layer(job, output, flat.layer_type(wkb.POINT), points.frame.crs, wkb.points(xy, flat), columns, progress, ids)
