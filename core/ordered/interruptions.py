"""In a coded survey, one code names many kerbs or walls. Between two of them, the surveyor mostly shot other things."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, turn_angle
from ..base.chains import Chains

FEWEST, MOST = 12, 500  # points; more were logged, not shot by hand
RARE = 0.3  # of a group's steps; one that is interrupted more often was shot in cross-sections
LONG = 2.5  # in usual steps
GENTLE, GENTLE_SHARE = np.radians(25), 1 / 3  # shots along a line, as against corners only


def find_restarts(groups: Chains, is_interrupted: Bools) -> Bools:
    """The points that follow an interruption, far from where their group left off and not straight ahead of it."""
    is_restart = np.zeros(len(groups.points), bool)
    count = runs.sums(is_interrupted, groups.offsets, np.intp)
    sizes = groups.sizes
    chosen = np.flatnonzero((count > 0) & (count < RARE * sizes) & (sizes >= FEWEST) & (sizes <= MOST))
    if not len(chosen):
        return is_restart
    members, part = groups.members(chosen), groups.take(chosen)
    before, after = (part.points[order(part.offsets)] for order in (runs.preceding, runs.following))
    steps, is_gentle = np.abs(part.points - before), np.abs(turn_angle(before, part.points, after)) < GENTLE
    is_line = runs.sums(is_gentle, part.offsets, np.intp) >= GENTLE_SHARE * part.sizes
    limit = np.where(is_line, LONG * runs.quantiles(steps, part.offsets), np.inf)
    is_restart[members] = (steps > runs.spread(limit, part.offsets)) & ~(is_gentle & np.roll(is_gentle, 1))
    return is_restart & is_interrupted
