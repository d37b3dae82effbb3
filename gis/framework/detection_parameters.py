"""The limits that both detectors take."""

from . import catalogue
from .kinds import Number
from .translation import tr

MIN_LENGTH = Number(
    "MIN_LENGTH",
    tr("Minimum length (metres)"),
    tr("Shorter lines are left out. In metres. Blank: every significant line."),
)
MAX_GAP = catalogue.MAX_GAP.but(
    help=tr(
        "A longer gap splits a line, and a shorter one is bridged. In metres. "
        "Blank: judged from each line's own spacing and length."
    )
)
MAX_LINES = Number(
    "MAX_LINES",
    tr("Maximum number of lines"),
    tr("Keep only this many, the most significant. Blank: all."),
    advanced=True,
    minimum=1,
    whole=True,
)
AZIMUTH = Number(
    "AZIMUTH",
    tr("Azimuth (degrees)"),
    tr("Look only for lines in this direction or its opposite, in degrees clockwise from north. Blank: any direction."),
    minimum=-360,
    maximum=360,
)
AZIMUTH_TOLERANCE = Number(
    "AZIMUTH_TOLERANCE",
    tr("Azimuth tolerance (degrees)"),
    tr("How far a line may turn from the azimuth, to either side. It has no effect without an azimuth."),
    advanced=True,
    maximum=90,
    default=10,
)
LIMITS = (MIN_LENGTH, AZIMUTH, AZIMUTH_TOLERANCE, MAX_GAP, MAX_LINES)

SIGNIFICANCE_HELP = tr(
    "Lines are numbered from the most significant. The field signif is -log10 of the number of such lines that "
    "noise would give, and is at least 2. Where there is no line, the output is empty and a warning says so."
)
