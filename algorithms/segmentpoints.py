"""Segment points."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr

OUTPUT = catalogue.POINTS.but(name="OUTPUT", label=tr("Segmented points"), optional=False)


class SegmentPoints(Algorithm):
    title = tr("Segment points")
    section = Section.STAGES
    keywords = tr("segment,split,break,corner,bend,leg,direction,gps,track,survey")
    summary = tr("Labels each point with the straight stretch that it belongs to.")
    help = "\n".join(
        [
            tr(
                "Splits points into segments where their direction changes significantly, as Points to lines does, "
                "and finds the number of segments itself. No parameter is required."
            ),
            tr(
                "Each point gets a line_id, and a segment_id that counts from 1 along its line. For one best-fit "
                "line per segment, group by: line_id || '-' || segment_id"
            ),
            tr(
                "If there are too many segments, give a tolerance or the noise. If a corner is missed, give its point "
                "the role corner."
            ),
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT,
        catalogue.GROUP_EXPRESSION,
        catalogue.ORDER_EXPRESSION,
        catalogue.TOLERANCE,
        *catalogue.FIT_SETTINGS,
        *catalogue.TABLE,
        OUTPUT,
    )
    counts = catalogue.FIT_COUNTS

    def execute(self, job: Job) -> None:
        from ..gis.steps import fit_lines, read_points, summarize, write_layers
        from ..gis.writing.points import point_layer
        from ..gis.writing.tables import point_columns

        points = read_points(job)
        fitted = fit_lines(job, points)
        summarize(job, fitted, points)
        write_layers(job, {OUTPUT: point_layer(points, point_columns(fitted))})
