"""Detect straight lines in a vector layer."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.detection_parameters import LIMITS, SIGNIFICANCE_HELP


class DetectLines(Algorithm):
    title = tr("Detect straight lines in a vector layer")
    section = Section.DETECT
    keywords = tr(
        "hough,detect,find,alignment,row,orchard,pole,pass,lineament,segment,straight,ransac,clutter,bearing,azimuth"
    )
    summary = tr("Finds the straight lines among points, or along lines and outlines.")
    help = "\n".join(
        [
            tr(
                "Finds straight lines, such as rows of trees, pole lines or a machine's passes, among points in any "
                "order and amid clutter. It finds their number, scatter and ends itself. No parameter is required."
            ),
            tr(
                "In a planted grid it gives the rows, along which the points stand closest. Give an azimuth for "
                "the other direction. Lines and polygon outlines count by their length, not by their vertices."
            ),
            tr(
                "A line needs about five points, and more in clutter, and must be 20 times as long as the standard "
                "deviation of its scatter. Curves are left out. The limit is 5 million points or vertices."
            ),
            SIGNIFICANCE_HELP,
            tr(
                "If a row is split, raise the maximum gap. If lines run the wrong way or are missed, give the "
                "azimuth. If there are too many, give a minimum length."
            ),
            catalogue.UNITS_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT.but(
            label=tr("Input layer"),
            help=tr("Points, lines or polygons; a GPX file; or a CSV file or spreadsheet with coordinate columns."),
        ),
        *LIMITS,
        *catalogue.TABLE,
        catalogue.Z_UNIT,
        catalogue.OUTPUT.but(help=tr("One segment for each line, with its azimuth, residuals and significance.")),
        catalogue.POINTS.but(
            help=tr(
                "Every input point or vertex with all its fields, plus its line, its status (used, duplicate, or "
                "unused if it is on no line), its chainage and its offset (right is positive)."
            )
        ),
        catalogue.REPORT,
    )
    counts = (catalogue.LINE_COUNT, catalogue.SKIPPED_COUNT, catalogue.ESTIMATED_NOISE)

    def execute(self, job: Job) -> None:
        from ..core.detection import detect_lines
        from ..gis.steps import read_points, write_fit
        from ..gis.steps.straight import detect_options, straight_columns, warn_of_nothing

        options, points = detect_options(job), read_points(job)
        found = detect_lines(points.xy, points.path_offsets(), options, job.fitting)
        if not len(found):
            warn_of_nothing(job)
        write_fit(job, found.as_polylines(), points, straight_columns(found))
