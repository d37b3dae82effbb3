"""Best-fit line."""

from __future__ import annotations

from ..core.base.errors import InputError
from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.kinds import Choice, Number

METHOD = Choice(
    "METHOD",
    tr("Method"),
    tr(
        "Automatic equals Euclidean regression on clean points, rejects outliers, and finds a line that holds only "
        "a tenth of the points. Euclidean regression minimizes the perpendicular distances of all the points. "
        "Huber and bisquare weigh large distances down, and the two medians of slopes stand up to 29% and 50% of "
        "outliers. Fast Hough takes the densest line in a smoothed image of the points. "
        "Ordinary least squares is there for comparison."
    ),
    options=(
        tr("Automatic"),
        tr("Euclidean regression"),
        tr("Huber"),
        tr("Bisquare"),
        tr("Theil-Sen"),
        tr("Repeated median"),
        tr("Fast Hough"),
        tr("Ordinary least squares with axis swap"),
    ),
)
AZIMUTH = Number(
    "AZIMUTH",
    tr("Fixed azimuth (degrees)"),
    tr("Every line gets this direction, clockwise from north, and only its position is fitted. Blank: fit both."),
    advanced=True,
    minimum=-360,
    maximum=360,
)
SMOOTHING = Number(
    "SMOOTHING",
    tr("Smoothing of the fast Hough method (metres)"),
    tr("The standard deviation of the Gaussian that smooths the points' image. Blank: the line's estimated width."),
    advanced=True,
)


class FitLine(Algorithm):
    title = tr("Best-fit line")
    section = Section.FIT
    keywords = tr(
        "straight,regression,orthogonal,total least squares,robust,outlier,hough,azimuth,fence,cross-section,"
        "bearing,straighten"
    )
    summary = tr("Fits one straight line to each group of points, with its residuals and uncertainty.")
    help = "\n".join(
        [
            tr(
                "Fits one straight line to each group that has two distinct points, in any order and however dirty. "
                "The line spans the points that it uses, and Z and M values are fitted along it. "
                "No parameter is required."
            ),
            tr(
                "A line runs the way that its points are stored, which settles left and right, unless you fix "
                "the azimuth. "
                "azimuth_se is its standard error: a 95% interval is 2 of them either way, or 2.3 with ten points "
                "and 3.2 with five. signif is -log10 of the chance of such a line in noise: below 2, the points "
                "are just a cloud, or too few to tell."
            ),
            tr(
                "One held point makes the line turn about it, and two fix it. More must be in line to a millimetre. "
                "For several lines in one group, use Detect straight lines; for a line with bends, Points to lines."
            ),
            tr(
                "If it follows the wrong points, hold one or two of the right ones, or fix the azimuth. If it rejects "
                "points that you trust, choose Euclidean regression."
            ),
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT,
        catalogue.GROUP_EXPRESSION.but(
            help=tr("A field or expression. Each value gets one line, and so does NULL. Blank: one line in all.")
        ),
        METHOD,
        AZIMUTH,
        catalogue.ACCURACY_EXPRESSION,
        catalogue.HOLD_EXPRESSION,
        SMOOTHING,
        *catalogue.TABLE,
        catalogue.Z_UNIT,
        catalogue.OUTPUT,
        catalogue.POINTS,
        catalogue.REPORT,
    )
    counts = catalogue.FIT_COUNTS

    def execute(self, job: Job) -> None:
        from ..core.straight import HeldOutOfLineError, Method, fit_straight_lines
        from ..gis.steps import read_points, write_fit
        from ..gis.steps.straight import straight_columns

        points = read_points(job)
        try:
            found = fit_straight_lines(
                points.xy,
                group=points.group,
                accuracy=points.accuracy,
                held=points.held,
                method=Method(job.value(METHOD)),
                azimuth=job.value(AZIMUTH),
                smoothing=job.value(SMOOTHING) or None,
                progress=job.fitting,
            )
        except HeldOutOfLineError as error:
            x, y = points.frame.original[error.point]
            raise InputError(tr("{error} That point is at {x:.12g}, {y:.12g}.").format(error=error, x=x, y=y)) from None
        write_fit(job, found.as_polylines(), points, straight_columns(found))
