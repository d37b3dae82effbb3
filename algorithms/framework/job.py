"""One run of an algorithm: its parameter values, log, progress and results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from ... import core
from ...core.base.arrays import Bools
from ...core.base.options import Closing, FitOptions, Ordering
from ...core.base.progress import Progress
from ...core.geometry.fitted import FittedLines
from ..reading.points import PointSet, read_points
from ..reading.source import Source, open_source
from ..writing.columns import Column
from ..writing.fit import write_fit
from . import catalogue
from .kinds import Count, Parameter
from .translation import tr

if TYPE_CHECKING:
    from .algorithm import Algorithm

READ_END, FIT_END = 0.2, 0.8  # where the three stages meet on the progress bar


class Job:
    def __init__(
        self,
        algorithm: Algorithm,
        values: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.algorithm = algorithm
        self.values = values
        self.context = context
        self.feedback = feedback
        self.results: dict[str, Any] = {}
        self.notes: list[str] = []  # all that was logged, for the report
        self.progress = Progress(lambda share: feedback.setProgress(100 * share), feedback.isCanceled)
        self.reading = self.progress.part(0, READ_END)
        self.fitting = self.progress.part(READ_END, FIT_END)
        self.writing = self.progress.part(FIT_END, 1)

    def declares(self, parameter: Parameter) -> bool:
        return any(own.name == parameter.name for own in self.algorithm.parameters)

    def value(self, parameter: Parameter) -> Any:
        """A parameter's value; None if it is blank, or if this algorithm does not have it."""
        declared = next((own for own in self.algorithm.parameters if own.name == parameter.name), None)
        return declared.read(self) if declared else None

    def log(self, message: str) -> None:
        self.notes.append(message)
        self.feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        self.notes.append(message)
        self.feedback.pushWarning(message)

    def count(self, count: Count, number: float | None) -> None:
        """Return a number, if this algorithm declares it."""
        if count in self.algorithm.counts:
            self.results[count.name] = number

    @cached_property
    def source(self) -> Source:
        """The features of INPUT."""
        return open_source(self)

    def read_points(self) -> PointSet:
        """The vertices of INPUT in metres, sorted by group, track and order."""
        return read_points(self)

    def fit_options(self, points: PointSet | None = None) -> FitOptions:
        ordering = Ordering(self.value(catalogue.ORDERING) or 0)
        return FitOptions(
            noise=self.value(catalogue.NOISE),
            tolerance=self.value(catalogue.TOLERANCE),
            max_gap=self.value(catalogue.MAX_GAP),
            closing=Closing(self.value(catalogue.CLOSING) or 0),
            ordering=points.ordering if points and points.ordering else ordering,
            arcs=bool(self.value(catalogue.ARCS)),
            min_radius=self.value(catalogue.MIN_RADIUS),
            max_radius=self.value(catalogue.MAX_RADIUS),
        )

    def fit_lines(self, points: PointSet) -> FittedLines:
        """The fit of Points to lines, which its stages share."""
        fitted = core.points_to_lines(
            points.xy,
            group=points.group,
            accuracy=points.accuracy,
            held=points.held,
            track=points.track,
            taken=points.taken,
            options=self.fit_options(points),
            progress=self.fitting,
        )
        self.log_ordering(fitted.traced)
        return fitted

    def log_ordering(self, traced: Bools) -> None:
        """`traced` says, for each line, whether its order came from the points' positions."""
        given = tr("by the order expression") if self.value(catalogue.ORDER_EXPRESSION) else tr("as stored")
        if traced.all() or not traced.any():
            self.log(tr("Ordering: {}.").format(tr("by position") if traced.any() else given))
        else:
            message = tr("Ordering: {given} for {kept} lines, and by position for {traced}.")
            self.log(message.format(given=given, kept=(~traced).sum(), traced=traced.sum()))

    def write_fit(
        self, fitted: FittedLines, points: PointSet, line_columns: Sequence[Column] = (), *, straight: bool = False
    ) -> None:
        """Write OUTPUT and whichever of SEGMENTS, POINTS and REPORT are wanted, and return the counts.

        With `straight`, Z and M are regression lines along each segment, as for a best-fit line in space.
        """
        write_fit(self, fitted, points, line_columns, straight)
