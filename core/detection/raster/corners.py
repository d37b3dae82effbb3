"""Where strokes meet. A stroke stops standing out from its sides just short of the one that it runs into."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Bools, Floats, Points, unit
from ..strokes import near_pairs

LEAST_SINE = 0.3  # of the angle between strokes; those nearer to parallel have no clear corner
REACH = 2.0  # pixels, on top of the strokes' widths


def meet(ends: Points, widths: Floats) -> tuple[Points, Bools]:
    """Segments (k, 2) with each end moved onto the stroke that it touches, and which ends (k, 2) touch one."""
    tips, lengths = ends.ravel().copy(), np.abs(ends[:, 1] - ends[:, 0])
    directions = unit(ends[:, 1] - ends[:, 0])
    # Each pair is looked for from its wider stroke's side too, by a reach that covers most widths.
    tip, other = near_pairs(tips, np.repeat(2 * (widths + np.quantile(widths, 0.95)) + REACH, 2), ends)
    one = tip // 2
    turn = directions[one] * directions[other].conj()
    is_across = np.abs(turn.imag) > LEAST_SINE
    tip, one, other, turn = tip[is_across], one[is_across], other[is_across], turn[is_across]
    local = (tips[tip] - ends[other, 0]) * directions[other].conj()
    advance = -local.imag / turn.imag
    along = local.real + advance * turn.real
    reach = (0.7 * (widths[one] + widths[other])) / np.abs(turn.imag) + REACH
    is_outward = (advance > 0) == (tip % 2 == 1)
    is_met = (np.abs(advance) <= np.where(is_outward, reach, reach / 2)) & (np.abs(advance) < lengths[one] / 2)
    is_met &= (along > -reach) & (along < lengths[other] + reach)
    nearest_last = np.flatnonzero(is_met)[np.argsort(-np.abs(advance[is_met]), kind="stable")]
    tips[tip[nearest_last]] = (ends.ravel()[tip] + advance * directions[one])[nearest_last]
    return tips.reshape(-1, 2), np.isin(np.arange(len(tips)), tip[is_met]).reshape(-1, 2)
