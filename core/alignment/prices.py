"""The penalty side of the penalized likelihood. Prices are in the chain's penalty, the worth of two parameters."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats
from .alignment import Alignment
from .cells import Cells
from .limits import MAX_SWEEP

STRAIGHT = 0.5  # its length
ARC = 1.0  # its length and its radius
CORNER = 0.7  # its turn, and a little more: on a line that has arcs, a bend is likelier to be round
# Chance bends one straight in fifty enough to pay for a radius. Unlike a real short arc, that is not between straights.
DOUBTFUL_END = 0.25
CLEARLY_BENT = 4.0  # the chi-square of an arc's bulge, in penalties, at which the doubt has faded
# A slight corner beside an arc fits a spiral as well as a further arc does, but nobody builds one.
SLIGHT_CORNER = 0.8
SLIGHT_TURN = np.radians(8)
STUB = 0.35  # of the arc's length
FORBIDDEN, NEVER = 100.0, 1e9  # the first yields to points that leave no doubt
MAX_TURN_PER_POINT = np.radians(40)  # points any sparser may as well be corners
STRETCH, SLACK = (1.15, 2.0), 10.0  # an arc and a straight over their part of the polyline, at most; plus so much noise
PROOF = 5  # exact points that prove a circle, less one for each end at which it is tangent
ARCH = 720  # an arch of length L and turn t has a mean square of (t L)^2 / 720 about its best straight


def price(cells: Cells, alignment: Alignment) -> Floats:
    """The chi-square that each line pays for its elements."""
    elements, chain = alignment.elements, alignment.lines.chain[alignment.line]
    is_arc, is_smooth, turn = elements.is_arc, elements.is_smooth, np.abs(elements.sweep)
    follows_arc = is_arc[alignment.previous]
    points = cells.points_between(elements.station, alignment.end_station)

    is_eased = is_smooth & (is_arc != follows_arc)
    other_ends = 2.0 - is_eased - alignment.ahead(is_eased, is_eased[alignment.first])
    bulge = points * (cells.point_weight / cells.penalty)[chain] * (turn * alignment.length) ** 2 / ARCH
    arc = ARC + DOUBTFUL_END * other_ends / (1 + (bulge / CLEARLY_BENT) ** 2)
    corner = CORNER + SLIGHT_CORNER * _is_beside_arc(alignment) / (1 + (alignment.kink / SLIGHT_TURN) ** 4)

    evidence = points + 1 + is_smooth + alignment.ahead(is_smooth, is_smooth[alignment.first])
    is_unproven = (turn > MAX_TURN_PER_POINT * (points + 1)) | cells.is_exact[chain] & (evidence < PROOF)
    arc += FORBIDDEN * (is_unproven | (turn >= MAX_SWEEP))
    total = np.where(is_arc, arc, STRAIGHT) + corner * (alignment.is_joint & ~is_smooth)
    total += NEVER * is_stretched(cells, alignment)
    return runs.sums(total, alignment.offsets) * cells.penalty[alignment.lines.chain]


def is_stretched(cells: Cells, alignment: Alignment, times: float = 1.0) -> Bools:
    """Where few points hold them, two straights could meet anywhere, and an arc could bulge between its ends."""
    span, chain = alignment.end_station - alignment.elements.station, alignment.lines.chain[alignment.line]
    room = np.where(alignment.elements.is_arc, *STRETCH) * span + SLACK / np.sqrt(cells.point_weight[chain])
    return alignment.length > times * room


def _is_beside_arc(alignment: Alignment) -> Bools:
    """Whether each element starts at an arc, or only a stub of a straight away from one."""
    is_arc, length, before, after = alignment.elements.is_arc, alignment.length, alignment.previous, alignment.following
    leads_to_arc = is_arc | is_arc[after] & (length < STUB * length[after])
    comes_from_arc = is_arc | is_arc[before] & (length < STUB * length[before])
    return leads_to_arc | comes_from_arc[before]


def plain_price(cells: Cells, alignment: Alignment) -> Floats:
    """As `price`, with every parameter at half a penalty, as the polyline was chosen."""
    parameters = 1 + alignment.elements.is_arc + (alignment.is_joint & ~alignment.elements.is_smooth)
    return runs.sums(parameters, alignment.offsets) * cells.penalty[alignment.lines.chain] / 2
