"""Where strokes meet. A stroke stops standing out from its sides just short of the one that it runs into."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, Ints, Points, unit
from ...base.results import NONE
from ..strokes import near_pairs

LEAST_SINE = 0.3  # of the angle between strokes; those nearer to parallel have no clear corner
ROUNDING = 1e-6  # pixels


def meet(ends: Points, widths: Floats, slack: Floats | float = 0) -> tuple[Points, Ints]:
    """Segments (k, 2) with each end moved onto a stroke that it touches, give or take its slack; and that stroke."""
    tips, lengths = ends.ravel().copy(), np.abs(ends[:, 1] - ends[:, 0])
    directions, slack = unit(ends[:, 1] - ends[:, 0]), np.broadcast_to(slack, ends.shape)
    tip, other = near_pairs(tips, np.repeat(2 * (widths + np.median(widths)), 2) + 2 * slack.ravel(), ends)
    is_across = np.abs((directions[tip // 2] * directions[other].conj()).imag) > LEAST_SINE
    tip, one, other = tip[is_across], tip[is_across] // 2, other[is_across]
    turn, local = np.array([directions[one], tips[tip] - ends[other].mean(axis=1)]) * directions[other].conj()
    advance = -local.imag / turn.imag
    along = local.real + advance * turn.real
    miss = np.abs(advance) * np.where((advance > 0) == (tip % 2 == 1), 1, 2)  # cutting back loses ink
    overhang = np.maximum(np.abs(along) - lengths[other] / 2, 0)
    reach = (widths[one] + widths[other]) * (1 + 1.5 / np.abs(turn.imag)) / 2
    is_met = (miss <= reach + slack.ravel()[tip]) & (overhang < reach + slack[other, (along > 0) * 1])
    nearest_last = np.flatnonzero(is_met & (np.abs(advance) < lengths[one] / 2))
    nearest_last = nearest_last[np.argsort(-(miss + overhang)[nearest_last], kind="stable")]
    met = np.full(len(tips), NONE)
    met[tip[nearest_last]] = other[nearest_last]
    tips[tip[nearest_last]] += (advance * directions[one])[nearest_last]
    # A corner well beyond the other stroke's end takes both ends to make.
    lone = tip[(met[tip] == other) & (overhang >= reach) & (met[2 * other + (along > 0)] != one)]
    tips[lone], met[lone] = ends.ravel()[lone], NONE
    return tips.reshape(-1, 2), met.reshape(-1, 2)


def noded(ends: Points, met: Ints) -> tuple[Points, Ints]:
    """The segments cut where others end on them, so that they share those ends exactly; and the one that each is of."""
    tips = ends.ravel()
    tip = np.concatenate([np.arange(len(tips)), np.flatnonzero(met != NONE)])
    line = np.concatenate([np.arange(len(tips)) // 2, met[met != NONE]])
    order = np.lexsort((((tips[tip] - ends[line, 0]) / (ends[:, 1] - ends[:, 0])[line]).real, line))
    tip, line = tip[order], line[order]
    # The two ends at a corner differ by rounding. The first stands for both.
    first = np.flatnonzero(np.append(True, (np.diff(line) > 0) | (np.abs(np.diff(tips[tip])) > ROUNDING)))
    vertices, line = tips[np.minimum.reduceat(tip, first)], line[first]
    starts = np.flatnonzero(np.diff(line) == 0)
    return vertices[starts[:, None] + [0, 1]], line[starts]
