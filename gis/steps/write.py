"""The outputs of a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core.geometry.fitted import FittedLines
from ..frames.measuring import measured
from ..framework import Job, catalogue
from ..framework.kinds import Sink
from ..presentation import style_output, write_report
from ..reading.points import PointSet
from ..writing import tables
from ..writing.columns import Column
from ..writing.features import OutputLayer
from ..writing.lines import Drawing
from ..writing.points import point_layer
from ..writing.sinks import write_layer
from .drape import drape
from .fit import fit_options
from .plan import plan_of, write_plan
from .summary import summarize


def write_layers(job: Job, layers: Mapping[Sink, OutputLayer]) -> None:
    """Write each output, return it as a result, and style it if QGIS loads it."""
    sizes = [len(layer) + 1 for layer in layers.values()]
    bounds = np.cumsum([0, *sizes]) / (sum(sizes) + 1)
    for (output, layer), start, end in zip(layers.items(), bounds, bounds[1:]):
        job.results[output.name] = write_layer(job, output, layer, job.writing.part(start, end))
        style_output(job, output, [column.name for column in layer.columns if column.template is None])


def write_fit(job: Job, fitted: FittedLines, points: PointSet, line_columns: Sequence[Column] = ()) -> None:
    """Fit Z and M, write OUTPUT and whichever of SEGMENTS, POINTS and REPORT are wanted, and return the counts."""
    write_draped(job, *drape(job, fitted, points, fit_options(job)), points, line_columns)


def write_draped(
    job: Job,
    fitted: FittedLines,
    drawing: Drawing,
    points: PointSet,
    line_columns: Sequence[Column],
    more_layers: Mapping[Sink, OutputLayer] | None = None,
) -> None:
    flat, fitted = fitted, measured(fitted, points.frame)
    if fitted is not flat:  # a straight line's azimuth is that of its one segment
        line_columns = [replace(c, values=fitted.segments.azimuth) if c.name == "azimuth" else c for c in line_columns]
    summarize(job, fitted, points)

    columns = [*tables.line_columns(fitted, points), *line_columns]
    layers = {catalogue.OUTPUT: drawing.layer(columns, job.destination(catalogue.OUTPUT)), **(more_layers or {})}
    if job.value(catalogue.SEGMENTS):
        columns = tables.segment_columns(fitted, points)
        layers[catalogue.SEGMENTS] = drawing.of_segments().layer(columns, job.destination(catalogue.SEGMENTS))
    plan = plan_of(job, fitted, points)
    if job.value(catalogue.POINTS):
        columns = [*tables.point_columns(fitted), *(plan.point_columns() if plan else [])]
        layers[catalogue.POINTS] = point_layer(points, columns)
    layers.update(write_plan(job, plan, drawing) if plan else {})
    write_layers(job, layers)
    if job.value(catalogue.REPORT):
        write_report(job, fitted, points, line_columns, plan)
