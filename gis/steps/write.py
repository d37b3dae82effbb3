"""The outputs of a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core.base.arrays import Floats, Ints
from ...core.base.results import Reason, Status
from ...core.geometry.fitted import FittedLines
from ..frames.measuring import measured
from ..framework import Job, catalogue, tr
from ..framework.kinds import Sink
from ..presentation import style_output, write_report
from ..presentation.reasons import ACCOUNTS, PHRASES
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


def summarize(job: Job, fitted: FittedLines, points: PointSet) -> None:
    """Log what became of the points, and return the counts."""
    counts = np.bincount(fitted.points.status, minlength=len(Status)).tolist()
    lines = fitted.lines
    job.count(catalogue.LINE_COUNT, len(fitted.geometry))
    job.count(catalogue.OUTLIER_COUNT, counts[Status.OUTLIER])
    job.count(catalogue.SKIPPED_COUNT, counts[Status.UNUSED] + points.skipped)
    report_noise(job, lines.noise, lines.n_points)
    if fitted.accounts is not None:
        _log_accounts(job, fitted, fitted.accounts)
    if not len(points.xy) or points.rows is None:
        return
    message = tr("Lines: {}. Points used: {}, outliers: {}, held: {}, duplicates: {}, on no line: {}.")
    job.log(message.format(len(fitted.geometry), *counts))
    for_reason = np.bincount(fitted.points.reason, minlength=len(Reason))
    for reason, phrase in PHRASES.items():
        if for_reason[reason]:
            job.log(f"{phrase}: {for_reason[reason]}.")
    if points.group is not None:
        lineless = np.flatnonzero(np.bincount(lines.group, minlength=points.group[-1] + 1) == 0)
        if len(lineless):
            names = points.group_names.values[lineless[:5]].tolist() if points.group_names else []
            shown = ", ".join("NULL" if name is None else str(name) for name in names)
            message = tr("Groups with too few distinct points for a line: {count}, such as {names}.")
            job.warn(message.format(count=len(lineless), names=shown))


def _log_accounts(job: Job, fitted: FittedLines, accounts: np.ndarray) -> None:
    """Say what the points were taken to be, and what follows from that."""
    total, lines = accounts.sum(axis=0), fitted.lines
    for account, phrase in ACCOUNTS.items():
        if total[account]:
            job.log(phrase.format(count=total[account]))
    if unknown := np.isnan(lines.noise).sum():
        message = tr("Lines whose points cannot tell their noise: {}. To smooth them all the same, give the noise.")
        job.log(message.format(unknown))
    tolerance = job.value(catalogue.TOLERANCE)
    if tolerance and (too_noisy := ((lines.max_offset > tolerance * 1.001) & (lines.noise > 0)).sum()):
        message = tr(
            "Lines whose points scatter more widely than the tolerance: {}. Keeping it would only add zigzags, so "
            "some points stay beyond it. A tolerance of {:.2g} m would hold them all."
        )
        job.warn(message.format(too_noisy, lines.max_offset.max()))


def report_noise(job: Job, noise: Floats, points: Ints, is_logged: bool = True) -> None:
    """Return the noise of the median point, from that of each line and its number of points."""
    known = np.flatnonzero(np.isfinite(noise))
    order = known[np.argsort(noise[known])]
    running = np.cumsum(points[order])
    median = float(noise[order[np.searchsorted(running, running[-1] / 2)]]) if len(known) else np.nan
    job.count(catalogue.ESTIMATED_NOISE, median)
    if len(known) and is_logged:
        is_given = job.value(catalogue.NOISE) is not None
        job.log((tr("Noise, as given: {:.3g} m.") if is_given else tr("Estimated noise: {:.3g} m.")).format(median))
