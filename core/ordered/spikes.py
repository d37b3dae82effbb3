"""Spikes: single points so far out of an even, straight run that no estimate of the noise is needed."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, turn_angle
from ..base.chains import Chains

NEEDLE = 2.0  # both sides of a spike are this many times as long as its base
TOWERING = 6.0  # and, where the run is not straight, this many times as long as the steps around it
STRAIGHT = np.radians(10)
FLANK = 3  # points on each side


def find_spikes(chains: Chains) -> Bools:
    """The engine finds these too, but only in chains that show noise."""
    points = chains.points
    steps = np.abs(points[1:] - points[:-1])
    sides = np.minimum(steps[:-1], steps[1:])
    at = np.flatnonzero(sides[1:-1] > NEEDLE * np.maximum(steps[:-3], steps[3:])) + 2
    first, last = runs.bounds_at(at, chains.offsets)
    at = at[(at - FLANK >= first) & (at + FLANK <= last) & ~chains.held[at]]

    around = points[at + np.delete(np.arange(-FLANK, FLANK + 1), FLANK)[:, None]]
    spacing = np.abs(around[1:] - around[:-1])
    base, usual = spacing[FLANK - 1], np.delete(spacing, FLANK - 1, axis=0).max(axis=0)
    is_straight = np.abs(turn_angle(around[:-2], around[1:-1], around[2:])).max(axis=0) < STRAIGHT
    is_needle = (sides[at - 1] > NEEDLE * base) & (base < 3 * usual)
    is_spike = np.zeros(len(points), bool)
    is_spike[at] = is_needle & (is_straight | (sides[at - 1] > TOWERING * usual))
    return is_spike
