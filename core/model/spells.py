"""Spells of wide scatter, as under trees or where an RTK receiver has lost its fix. A fit would take them for shape."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, cross
from .evidence import noise_evidence
from .noise import rough_noise
from .turns import Turns

WIDE = 3.0  # in noise: one offset in seventy is larger, and over half of those in a spell of four times the noise
REACH = 4  # shots to each side
FEWEST = 12  # shots; a few blunders spoil as many offsets
SWERVES = 0.6, 0.9  # the share of turns that undo the one before: 0.73 for noise, 0.5 for bends, 1 for a sawtooth


def spell_factor(turns: Turns, noise: Floats, may_go: Bools) -> Floats | None:
    """For each shot, how many times its error exceeds `noise`. None if there is no such spell."""
    wide = np.flatnonzero((np.abs(turns.offset) > WIDE * noise) & may_go)
    low, high = wide[:-REACH], wide[REACH:]
    is_dense = (high - low <= 2 * REACH) & (runs.run_at(low, turns.offsets) == runs.run_at(high, turns.offsets))
    if not is_dense.any():
        return None
    low, high = low[is_dense], high[is_dense]
    is_new = (low[1:] - high[:-1] > REACH) | (np.diff(runs.run_at(low, turns.offsets)) > 0)
    first = low[np.append(True, is_new)]
    sizes = high[np.append(is_new, True)] + 1 - first
    at, offsets = runs.ranges(first, sizes), runs.offsets_of(sizes)
    # From one shot to the next, wide scatter hides the direction of travel.
    behind, ahead = turns.points[np.clip(at + np.c_[[-REACH, REACH]], *runs.bounds_at(at, turns.offsets))]
    turn = cross(ahead - behind, turns.leaving[at] - turns.arriving[at])
    swerves = runs.sums(np.abs(runs.steps(np.sign(turn), offsets)) / 2, offsets)
    is_asked = (sizes >= FEWEST) & (swerves > SWERVES[0] * (sizes - 1)) & (swerves < SWERVES[1] * (sizes - 1))
    if not is_asked.any():
        return None
    at, offsets, factor = at[runs.spread(is_asked, offsets)], runs.offsets_of(sizes[is_asked]), np.ones(len(noise))
    wider = rough_noise(Turns(turns.points[at], offsets), noise[at]) * (noise_evidence(turns.points[at], offsets) > 0)
    factor[at] = runs.spread(np.maximum(wider, 1), offsets)
    return factor
