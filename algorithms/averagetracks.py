"""Average tracks of one path."""

from __future__ import annotations

from dataclasses import replace

from ..gis.framework import Algorithm, Job, Section, catalogue, tr

GROUP_EXPRESSION = catalogue.GROUP_EXPRESSION.but(
    help=tr("A field or expression that tells the paths apart. Each value gives one line. Blank: all is one path.")
)
TRACK_EXPRESSION = catalogue.TRACK_EXPRESSION.but(
    help=tr(
        "For points, a field or expression that tells the tracks apart. Blank: a field named track, trip or pass, "
        "unless it holds headings; or else each line feature, or each segment or route of a GPX file."
    ),
    fallback="track trip pass",
    advanced=False,
)


class AverageTracks(Algorithm):
    title = tr("Average tracks of one path")
    section = Section.FIT
    keywords = tr("gps,gpx,track,trail,average,mean,merge,combine,passes,laps,centreline,centerline,segment")
    summary = tr("Makes one line from several GPS tracks of the same path.")
    help = "\n".join(
        [
            tr(
                "Averages tracks that you know to follow one path, and always gives one line for each group. The "
                "tracks may run in either direction, cover only part of the path, and have as few as two fixes. "
                "Each counts the same however fast it was logged, and one that strays is outvoted. "
                "No parameter is required."
            ),
            tr("For tracks that branch into a network, use Points to lines."),
            tr(
                "If the line zigzags, check the field that tells the tracks apart, and give an order. If it cuts "
                "across between paths, give a group. For fewer vertices, give a tolerance."
            ),
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT,
        TRACK_EXPRESSION,
        GROUP_EXPRESSION,
        catalogue.TOLERANCE,
        catalogue.ORDER_EXPRESSION.but(advanced=True),
        catalogue.ACCURACY_EXPRESSION,
        catalogue.SHAPE,
        catalogue.CLOSING,
        catalogue.ROLE_EXPRESSION,
        *catalogue.TABLE,
        catalogue.Z_UNIT,
        catalogue.OUTPUT,
        catalogue.SEGMENTS,
        catalogue.POINTS,
        catalogue.REPORT,
    )
    counts = catalogue.FIT_COUNTS

    def execute(self, job: Job) -> None:
        from ..core import Ordering, average_tracks
        from ..gis.steps import fit_options, read_points, read_spec, write_fit

        points = read_points(job, replace(read_spec(job), lines_are_passes=True, ordering=Ordering.BY_POSITION))
        fitted = average_tracks(
            points.xy,
            track=points.track,
            group=points.group,
            accuracy=points.accuracy,
            role=points.role,
            time=points.time,
            options=fit_options(job, points),
            progress=job.fitting,
        )
        write_fit(job, fitted, points)
