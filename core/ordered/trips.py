"""Trips that are stored one after another, with nothing to tell them apart but the steps between them."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, turn_angle
from ..base.chains import Chains
from .times import FASTEST, REST, WORST_ERROR

HOP = 3.0  # in the usual steps, or lapses
NEARBY = 6  # steps on each side that show the spacing
HEADING = 3  # steps on each side that show the direction of travel
ASIDE = np.radians(30)  # a step that turns more does not carry the way on


def trip_starts(walks: Chains, time: Floats | None) -> Ints:
    """The points at which another trip starts.

    The next may start only a few steps from where the last one ended. That shows as a step which does not carry the
    way on, and is long beside those around it, or at which the clock jumps.
    """
    points, offsets = walks.points, walks.offsets
    steps = np.abs(np.roll(runs.steps(points, offsets), 1))
    usual = runs.spread(runs.quantiles(steps, offsets), offsets)
    is_jump = np.zeros(len(points), bool)
    if time is not None:
        lapse = np.diff(time, prepend=np.nan) / np.maximum(np.diff(walks.source, prepend=0), 1)  # a stop is no jump
        tick = runs.spread(runs.quantiles(np.abs(lapse), offsets), offsets)
        # A short step may have taken that long at the usual speed. Across a long one, the way is anyone's guess.
        needed = tick * np.where(steps < HOP * WORST_ERROR, np.maximum(steps / (usual + TINY), 1), 1)
        is_jump = (tick > 0) & ((lapse < 0) | (lapse > np.maximum(HOP * needed, REST)))
        usual[~is_jump & (steps < FASTEST * lapse)] = np.inf  # the clock vouches for the step
    at = np.flatnonzero(steps > np.maximum(np.where(is_jump, 1, HOP) * usual, WORST_ERROR))
    first, last = runs.bounds_at(at, offsets)
    around = np.clip(at + np.c_[-NEARBY : NEARBY + 1], first, last)
    way = points[around[NEARBY + np.array([-1 - HEADING, -1, 0, HEADING])]]
    turn = np.abs(turn_angle(way[:2], way[1:3], way[2:])).max(axis=0, initial=0)
    is_hop = steps[at] > 2 * np.quantile(steps[around], 0.75, axis=0)
    # A wild fix comes back, and a trip has two points at least.
    before, after = points[np.clip(at + np.c_[[-2, 1]], first, last)]
    is_hop &= np.minimum(np.abs(way[2] - before), np.abs(after - way[1])) > steps[at] / 2
    # A log may lose its signal round a corner. Where the way turns back at many such steps, they are all between trips.
    turns_back, walk = is_hop & (turn > np.pi / 2), runs.run_at(at, offsets)
    # So is one that leads back to where the log began, or away from where it ends.
    from_end = np.minimum(np.abs(way[2] - points[first]), np.abs(way[1] - points[last]))
    starts_anew = (is_hop | is_jump[at]) & (from_end < steps[at] / 2)
    is_hop &= turns_back | (np.bincount(walk, turns_back) > NEARBY)[walk]
    is_hop = (is_hop | is_jump[at]) & (turn > ASIDE) | starts_anew
    at = at[is_hop & (at > first + 1) & (at < last)]
    return at[np.diff(at, prepend=0) > 1]
