"""What the tools that refit lines and polygons take and say."""

from . import catalogue
from .kinds import Features, Number, Sink, SourceType
from .translation import tr

SNAP_DISTANCE = Number(
    "SNAP_DISTANCE",
    tr("Snap distance (metres)"),
    tr(
        "Joins borders that were digitized twice, and lines that just miss each other: a feature moves onto an "
        "earlier one that is within this distance, in metres. A feature that this would ruin stays "
        "where it is. Blank: only what touches, to within a millimetre, is joined."
    ),
)
MIN_AREA = Number(
    "MIN_AREA",
    tr("Least area of islands and holes (square metres)"),
    tr(
        "Smaller islands and holes are left out, and so is a feature that has nothing else. One that shares a border "
        "with something larger stays, unless both go, as an enclave and its hole do. Blank: all stay."
    ),
    advanced=True,
    maximum=1e15,
)
LOCKS = Features(
    "LOCKS",
    tr("Points that lock vertices"),
    tr(
        "Points such as boundary monuments, in any CRS. The vertex nearest to each, if within a metre, stays exactly "
        "where it is. Blank: none."
    ),
    advanced=True,
    types=(SourceType.TypeVectorPoint,),
    optional=True,
)
ROLE_EXPRESSION = catalogue.ROLE_EXPRESSION.but(
    label=tr("Roles of vertices"),
    help=tr(
        "Your corrections, as a field or an expression that gives a feature a text such as '3:drop 7:hold'. Vertices "
        "count from 0. keep: never an outlier. drop: left out. hold or corner: it stays where it is. "
        "'hold' alone keeps the whole feature. Blank: none."
    ),
)
CHANGES = Sink(
    "CHANGES",
    tr("Changes"),
    tr("A point for each feature, where it has moved most, with its attributes, that move and its change of area."),
    type=SourceType.TypeVectorPoint,
    optional=True,
)
SELECTION_HELP = tr(
    "With selected features only, the borders that they share with the others stay fixed. The tool can also edit a "
    "layer in place, as one step to undo."
)
