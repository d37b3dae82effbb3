"""Remove outliers."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.kinds import Sink, SourceType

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
            tr(
                "If it removes too many points or too few, give the noise. To decide for single points, give them the "
                "role keep or drop."
            ),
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
        from ..gis.steps import fit_lines, read_points, summarize, write_layers
        from ..gis.writing.points import point_layer
        from ..gis.writing.tables import point_columns

        points = read_points(job)
        fitted = fit_lines(job, points)
        summarize(job, fitted, points)
        is_outlier = fitted.points.status == Status.OUTLIER
        layers = {KEPT: point_layer(points, [], keep=~is_outlier)}
        if job.value(OUTLIERS):
            layers[OUTLIERS] = point_layer(points, point_columns(fitted), keep=is_outlier, keep_skipped=False)
        write_layers(job, layers)
