"""Draw lines from survey codes."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework import code_parameters as own


class CodesToLines(Algorithm):
    title = tr("Draw lines from survey codes")
    section = Section.FIT
    keywords = tr("survey,code,field to finish,linework,figure,string,breakline,pnezd,total station,topo,kerb,curb")
    summary = tr("Joins the shots of a survey into the figures that their codes describe.")
    help = "\n".join(
        [
            tr(
                "Reads each shot's code: figure names such as EP or EP1, the commands that begin, end and close a "
                "figure or a curve (B, E, CLS, BC, EC, PC, PT, ST, END, +7, -7 and others, in any letter case), and "
                "notes. A shot may be on several figures, and figures may interleave, as in cross-sections."
            ),
            tr(
                "A figure passes exactly through its shots, in 3D, with true arcs between its curve commands. Without "
                "commands, the shots of a code join in their order and break at a jump. Codes that name points, such "
                "as trees and manholes, give no line. The log lists them, and every code that it could not follow."
            ),
            tr("For a file without a header, give its columns, such as PNEZD."),
            tr(
                "If a figure breaks or runs on, give a maximum gap, or give a shot the role join or break. If a code "
                "gives no line, or should give none, list the point codes. The output Problems marks the shots to "
                "look at."
            ),
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT.but(help=tr("A point layer, or a text file or spreadsheet with coordinates and codes.")),
        catalogue.COLUMNS.but(advanced=False),
        own.CODE_EXPRESSION,
        own.POINT_CODES,
        own.FIT,
        catalogue.ORDER_EXPRESSION.but(
            advanced=True,
            help=tr("A field or expression with the order of the shots, such as their number. Blank: as stored."),
        ),
        catalogue.NOISE.but(
            advanced=True,
            help=tr(
                "When fitting: the standard deviation of a shot's error along one axis, in metres. Blank: estimated."
            ),
        ),
        catalogue.MAX_GAP.but(
            help=tr(
                "A longer step ends a figure, unless commands begin and end it. In metres. "
                "Blank: judged from the spacing of the shots."
            )
        ),
        catalogue.CLOSING.but(
            help=tr("Automatic closes a figure that has a close command, or that ends within 5 cm of its first shot.")
        ),
        catalogue.ROLE_EXPRESSION,
        *own.COMMAND_WORDS.values(),
        *(parameter for parameter in catalogue.TABLE if parameter is not catalogue.COLUMNS),
        own.UNIT,
        catalogue.Z_UNIT,
        catalogue.OUTPUT.but(help=tr("One line for each figure, with its code and its length.")),
        own.POLYGONS,
        own.PROBLEMS,
        catalogue.SEGMENTS,
        catalogue.POINTS,
        catalogue.REPORT,
    )
    counts = (*catalogue.FIT_COUNTS, own.PROBLEM_COUNT)

    def execute(self, job: Job) -> None:
        from ..gis.steps.codes import draw_figures, read_shots, write_figures

        shots = read_shots(job)
        write_figures(job, draw_figures(job, shots), shots)
