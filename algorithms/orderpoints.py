"""Order points along lines."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.kinds import Sink, SourceType

OUTPUT = Sink(
    "OUTPUT",
    tr("Ordered points"),
    tr(
        "Every input point with all its fields, plus its line_id and its sequence along that line. "
        "Both count from 1, and are NULL for a point on no line."
    ),
    type=SourceType.TypeVectorPoint,
)
NOISE = catalogue.NOISE.but(
    help=tr(
        "The standard deviation of the points across their line, in metres. "
        "Lines closer than about six times this become one. Blank: estimated from the data."
    ),
    advanced=True,
)


class OrderPoints(Algorithm):
    title = tr("Order points along lines")
    section = Section.STAGES
    keywords = tr("order,sort,sequence,trace,unordered,shuffled,network,junction,passes,gps,survey,path")
    summary = tr("Finds the line that each point lies on, and its place along it.")
    help = "\n".join(
        [
            tr(
                "Finds the lines that points form, and numbers the points along each, as Points to lines does before "
                "it fits them. The points may be shuffled, hold several roads, or cover one road many times. "
                "A line runs from one end or junction to the next. No parameter is required."
            ),
            tr(
                "In a later step, such as Remove outliers or Points to path, group by line_id and order by sequence. "
                "Clutter is on no line, and gets NULL in both."
            ),
            tr(
                "If neighbouring lines merge, give a smaller noise or a group. If a line is split, raise the maximum "
                "gap. If the stored order is right, choose As stored."
            ),
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT,
        catalogue.GROUP_EXPRESSION,
        catalogue.ORDER_EXPRESSION.but(advanced=True),
        catalogue.ORDERING.but(advanced=False),
        catalogue.TRACK_EXPRESSION.but(advanced=False),
        NOISE,
        catalogue.MAX_GAP,
        catalogue.ROLE_EXPRESSION,
        *catalogue.TABLE,
        OUTPUT,
    )
    counts = (catalogue.LINE_COUNT, catalogue.SKIPPED_COUNT)

    def execute(self, job: Job) -> None:
        from ..core import order_points
        from ..gis.steps import fit_options, log_ordering, read_points, write_layers
        from ..gis.writing.columns import Column
        from ..gis.writing.points import point_layer

        points = read_points(job)
        order = order_points(
            points.xy,
            group=points.group,
            role=points.role,
            track=points.track,
            taken=points.taken,
            time=points.time,
            options=fit_options(job, points),
            progress=job.fitting,
        )
        log_ordering(job, order.traced)
        lineless = int((order.line < 0).sum())
        message = tr("Lines: {}. Points on a line: {}, on no line: {}.")
        job.log(message.format(len(order.group), len(order.line) - lineless, lineless))
        job.count(catalogue.LINE_COUNT, len(order.group))
        job.count(catalogue.SKIPPED_COUNT, lineless + points.skipped)
        columns = [Column.of_ids("line_id", order.line), Column.of_ids("sequence", order.sequence)]
        write_layers(job, {OUTPUT: point_layer(points, columns)})
