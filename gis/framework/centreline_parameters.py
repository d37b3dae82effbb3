"""What both centreline tools take and say."""

from . import catalogue
from .translation import tr

SETTINGS = (
    catalogue.TOLERANCE.but(
        help=tr(
            "Use as few vertices as stay within this distance of the road's middle, in metres. "
            "Blank: keep all the detail that the edges support."
        )
    ),
    catalogue.ARCS,
    catalogue.SHAPE,
    catalogue.MAX_GAP.but(
        help=tr(
            "The longest gap that is bridged between two ends that lead to each other, in metres. "
            "A small value, such as 0.01, bridges none. Blank: 25 metres, or five widths of the road if that is less."
        )
    ),
    catalogue.MIN_RADIUS,
    catalogue.MAX_RADIUS,
)
OUTPUTS = (
    catalogue.OUTPUT.but(
        label=tr("Centrelines"),
        help=tr("One line from each junction or end to the next, in the input's CRS, with its length and mean width."),
    ),
    catalogue.SEGMENTS,
    catalogue.REPORT,
)
NETWORK_HELP = tr(
    "Ragged edges leave no spurs, and small holes such as cars no loops. Arms share one vertex where their lines "
    "point, and lines reach the ends of the road. A short gap, as under a tree, is bridged along the line of travel. "
    "A stub that is no longer than its road is wide is left out."
)
