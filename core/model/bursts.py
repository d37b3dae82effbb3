"""Bursts: runs of shots that share one large error, as multipath gives a receiver for some seconds."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints, unit
from .priors import PRIORS
from .turns import angle_between
from .walk import ARM, Walk

SHARP = 2 * PRIORS.sharpest_curve


def find_bursts(walk: Walk, offsets: Ints, is_gone: Bools) -> Bools:
    """Runs that leap aside from a line that goes on, and leap back. Precise instruments make none."""
    kept, offsets = np.flatnonzero(~is_gone), runs.offsets_after(~is_gone, offsets)
    points, pace, is_burst = walk.points[kept], walk.pace[kept], np.zeros_like(is_gone)
    is_leap = np.append(False, np.abs(points[1:] - points[:-1]) > PRIORS.leap * pace[1:])
    is_leap[offsets[:-1]] = False
    leaps, lags = np.flatnonzero(is_leap), range(1, ARM + 1)
    first, ahead = np.concatenate([leaps[:-lag] for lag in lags]), np.concatenate([leaps[lag:] for lag in lags])
    low, high = runs.bounds_at(first, offsets)
    longest = np.minimum(PRIORS.longest_burst, (high - low) / 3)
    is_short = (ahead < high) & (first > low + 1) & (kept[ahead] - kept[first] <= longest)
    if not is_short.any():
        return is_burst
    first, ahead, low, high = first[is_short], ahead[is_short], low[is_short], high[is_short]

    # (2, pairs) the shots before and after each of the two leaps, and the headings there
    before, after = np.array([first - 1, ahead - 1]), np.array([first, ahead])
    arriving = points[before] - points[np.maximum(before - ARM, [low, first])]
    leaving = points[np.minimum(after + ARM, [ahead - 1, high])] - points[after]
    leap = points[after] - points[before]
    # What is left of both leaps, beyond the way that was made meanwhile, must cancel.
    aside = leap - unit(unit(arriving) + unit(leaving)) * pace[after] * (kept[after] - kept[before])
    by_chance = pace[first] + PRIORS.outlier * np.sqrt(walk.slack[kept[first]] ** 2 + 2 * walk.variance[kept[first]])
    is_found = np.abs(aside).min(axis=0) > np.maximum(2 * np.abs(aside.sum(axis=0)), by_chance)
    # Round a bend two pauses cancel too, but they add no turns to the way.
    into, out, past = np.abs(angle_between(np.array([arriving, leap, arriving]), np.array([leap, leaving, leaving])))
    least = SHARP * -2 * np.log(PRIORS.pause_rate) / walk.pause[kept[first]]  # the more pauses, the more must be added
    is_found &= ((into + out - past).sum(axis=0) > least) & (walk.noise_turn(kept[first]) > PRIORS.flattest_corner)
    # A station that was shot twice is confirmed, but two shots of a burst may meet by chance.
    is_found &= np.diff(np.cumsum(walk.may_go)[kept[before]], axis=0)[0] > 0
    start = kept[first[is_found] - 1] + 1
    is_burst[runs.ranges(start, kept[ahead[is_found]] - start)] = True
    return is_burst
