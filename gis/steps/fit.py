"""The fit that Points to lines and its stages share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ... import core
from ...core.base.arrays import Bools
from ...core.base.options import Closing, FitOptions, Ordering, Shape
from ...core.base.results import Reason
from ...core.geometry.fitted import FittedLines
from ..framework import Job, catalogue, tr
from ..reading.points import PointSet
from ..writing.landxml import linear_unit
from .plan import fixed_elements, unit_of
from .splits import log_splits

if TYPE_CHECKING:
    from ...core.pipeline.memory import FitMemory


def fit_options(job: Job, points: PointSet | None = None) -> FitOptions:
    ordering = Ordering(job.value(catalogue.ORDERING))
    step = job.value(catalogue.RADIUS_STEP)
    return FitOptions(
        noise=job.value(catalogue.NOISE),
        tolerance=job.value(catalogue.TOLERANCE),
        max_gap=job.value(catalogue.MAX_GAP),
        closing=Closing(job.value(catalogue.CLOSING)),
        ordering=points.ordering if points and points.ordering else ordering,
        arcs=job.value(catalogue.ARCS),
        min_radius=job.value(catalogue.MIN_RADIUS),
        max_radius=job.value(catalogue.MAX_RADIUS),
        spirals=job.value(catalogue.SPIRALS),
        radius_step=step * unit_of(points.frame) if points and step is not None else None,
        fixed=fixed_elements(points) if points else (),
        shape=Shape(job.value(catalogue.SHAPE)),
    )


def fit_lines(job: Job, points: PointSet, memory: FitMemory | None = None) -> FittedLines:
    if job.value(catalogue.LANDXML):
        linear_unit(points.frame)  # refuses before the work
    fitted = core.points_to_lines(
        points.xy,
        group=points.group,
        accuracy=points.accuracy,
        held=points.held,
        role=points.role,
        track=points.track,
        taken=points.taken,
        time=points.time,
        options=fit_options(job, points),
        progress=job.fitting,
        memory=memory,
    )
    log_ordering(job, fitted.traced)
    log_splits(job, fitted, points)
    if (fitted.points.reason == Reason.STOP).any() and fitted.lines.n_points.max() <= 2:
        job.warn(tr("The receiver never left its place, so the line only marks that."))
    return fitted


def log_ordering(job: Job, traced: Bools) -> None:
    """`traced` says, for each line, whether its order came from the points' positions."""
    given = tr("by the order expression") if job.value(catalogue.ORDER_EXPRESSION) else tr("as stored")
    if traced.all() or not traced.any():
        job.log(tr("Ordering: {}.").format(tr("by position") if traced.any() else given))
    else:
        message = tr("Ordering: {given} for {kept} lines, and by position for {traced}.")
        job.log(message.format(given=given, kept=(~traced).sum(), traced=traced.sum()))
