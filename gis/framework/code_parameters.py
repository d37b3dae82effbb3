"""The parameters of Draw lines from survey codes."""

from .kinds import Choice, Count, Expression, Sink, SourceType, Switch, Text
from .translation import tr

CODE_EXPRESSION = Expression(
    "CODE_EXPRESSION",
    tr("Survey code"),
    tr(
        "A field or expression with each shot's code and commands. "
        "Blank: a field named code, desc or description, or the column D."
    ),
    fallback="code desc description rawdescription featurecode fieldcode descriptio d",
)
POINT_CODES = Text(
    "POINT_CODES",
    tr("Codes that name points"),
    tr(
        "The codes that give no line, such as TREE MH SIGN*. String numbers do not matter, and * stands for any "
        "letters. Blank: the usual codes of plants, utilities, poles, control and spot heights. The log lists those "
        "that the job has."
    ),
)
FIT = Switch(
    "FIT",
    tr("Fit the figures to their shots"),
    tr(
        "Remove noise and blunders in plan and height, as Points to lines does, with arcs on the figures that "
        "have curve commands. Off: each figure passes exactly through its shots."
    ),
)
UNIT = Choice(
    "UNIT",
    tr("Unit of local coordinates"),
    tr("For an input without a CRS. The lines keep its coordinates, and their lengths and areas come out in metres."),
    advanced=True,
    options=(tr("Metres"), tr("Feet"), tr("US survey feet")),
)
COMMAND_WORDS = {
    command: Text(f"{command.upper()}_WORDS", label, help, advanced=True)
    for command, label, help in (
        ("begin", tr("Words that begin a figure"), tr("Blank: B BEG BEGIN BL ST START +7.")),
        ("end", tr("Words that end a figure"), tr("Blank: E END EL -7.")),
        ("close", tr("Words that close a figure"), tr("Blank: CLS CLO CLOSE.")),
        ("continue", tr("Words that continue a figure after its end or a jump"), tr("Blank: C CONT.")),
        ("begin_curve", tr("Words that begin a curve"), tr("Blank: BC PC BCV MCS C3.")),
        ("end_curve", tr("Words that end a curve"), tr("Blank: EC PT ECV MCE.")),
        ("on_curve", tr("Words for the middle shot of an arc"), tr("Blank: OC POC MID.")),
    )
}
POLYGONS = Sink(
    "POLYGONS",
    tr("Closed figures"),
    tr("Each closed figure as a polygon, with its code, its area and its perimeter."),
    type=SourceType.TypeVectorPolygon,
    optional=True,
)
PROBLEMS = Sink(
    "PROBLEMS",
    tr("Problems"),
    tr("The shots whose codes could not be followed, with all their fields and what is wrong."),
    type=SourceType.TypeVectorPoint,
    optional=True,
)
PROBLEM_COUNT = Count("PROBLEM_COUNT", tr("Number of codes that could not be followed"))
