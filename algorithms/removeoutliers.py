"""Remove outliers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .framework import Algorithm, Section, catalogue, tr
from .framework.kinds import Sink, SourceType

if TYPE_CHECKING:
    from .framework.job import Job

KEPT = Sink(
    "OUTPUT",
    tr("Points kept"),
    tr("Every input point that is not an outlier, unchanged and in its stored order."),
    type=SourceType.TypeVectorPoint,
)
OUTLIERS = Sink(
    "OUTLIERS",
    tr("Outliers"),
    tr("The points removed, each with its chainage and its offset from the line (right is positive)."),
    type=SourceType.TypeVectorPoint,
    optional=True,
)


class RemoveOutliers(Algorithm):
    title = tr("Remove outliers")
    section = Section.STAGES
    keywords = tr("outlier,blunder,spike,clean,filter,gps,gpx,track,survey,noise")
    summary = tr("Removes the points that do not belong to the line they were taken along.")
    help = "\n".join(
        [
            tr(
                "Removes the points that Points to lines would reject: single blunders, bursts of them, and wild "
                "fixes. A real corner is never an outlier. No parameter is required."
            ),
            tr("Duplicates, rows without geometry, and points that form no line are kept."),
            catalogue.UNITS_HELP,
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT,
        catalogue.GROUP_EXPRESSION,
        catalogue.ORDER_EXPRESSION,
        *catalogue.FIT_SETTINGS,
        *catalogue.TABLE,
        KEPT,
        OUTLIERS,
    )
    counts = catalogue.FIT_COUNTS

    def execute(self, job: Job) -> None:
        from ..core.base.results import Status
        from .writing.fit import summarize
        from .writing.points import write_points
        from .writing.tables import point_columns

        points = job.read_points()
        fitted = job.fit_lines(points)
        summarize(job, fitted, points)
        is_outlier = fitted.points.status == Status.OUTLIER
        write_points(job, KEPT, points, [], job.writing.part(0, 0.8), keep=~is_outlier)
        if job.value(OUTLIERS):
            columns = point_columns(fitted)
            write_points(job, OUTLIERS, points, columns, job.writing.part(0.8, 1), keep=is_outlier, keep_skipped=False)
