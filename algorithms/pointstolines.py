"""Points to lines."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr


class PointsToLines(Algorithm):
    title = tr("Points to lines")
    section = Section.FIT
    keywords = tr(
        "path,gps,gpx,track,survey,road,border,centreline,centerline,simplify,smooth,outlier,regression,arc,"
        "clothoid,spiral,alignment,railway,landxml,generalize,generalise,straighten,bearing,azimuth,best fit,"
        "connect,curve"
    )
    summary = tr("Fits clean lines to noisy surveyed, digitized or GPS points.")
    help = "\n".join(
        [
            tr(
                "Turns the noisy points of roads or borders into clean lines. It estimates the noise, rejects "
                "outliers, finds the corners and curves, closes rings and ends a line at a gap. "
                "No parameter is required."
            ),
            tr(
                "The points may be in walking order or in none, and may cover several roads, or one road many times. "
                "Lines that meet share a vertex. Z and M values are fitted along each line."
            ),
            tr(
                "The times and accuracies of a GPS log are used where it has them. Stops, cold starts and impossible "
                "leaps are left out, and laps become one line."
            ),
            tr(
                "If a line follows the noise, or smooths real detail away, give the noise. If corners are rounded or "
                "curves angular, choose the kind of line. If it jumps between roads, give a group or an order. If it "
                "is split, the log says why: raise the maximum gap. For fewer vertices, give a tolerance."
            ),
            catalogue.PANEL_HELP,
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT,
        catalogue.GROUP_EXPRESSION,
        catalogue.ORDER_EXPRESSION,
        catalogue.TOLERANCE,
        catalogue.ARCS,
        *catalogue.FIT_SETTINGS,
        catalogue.MIN_RADIUS,
        catalogue.MAX_RADIUS,
        *catalogue.ALIGNMENT_SETTINGS,
        *catalogue.TABLE,
        catalogue.Z_UNIT,
        catalogue.OUTPUT,
        catalogue.SEGMENTS,
        catalogue.POINTS,
        catalogue.CURVES,
        catalogue.PVIS,
        catalogue.LANDXML,
        catalogue.REPORT,
    )
    counts = catalogue.FIT_COUNTS

    def execute(self, job: Job) -> None:
        from ..gis.steps import fit_lines, read_points, write_fit

        points = read_points(job)
        write_fit(job, fit_lines(job, points), points)
