"""Stops: a receiver that stands still scribbles on one spot, and that spot should count once."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, squared
from ..base.chains import Chains
from ..geometry.moments import Moments

LAG = 4
SLOW = 0.25  # of the usual headway
FEWEST = 6  # slow points in a stop
TANGLED = 6.0  # path length over rms radius: 3.5 on a straight line, 6.3 once round a circle
WANDER = 5.0  # rms radius, in usual steps, of a stop that drifts about


def find_idle(chains: Chains) -> Bools:
    """The points of stops, but for the one nearest the middle of each."""
    points, size = chains.points, len(chains.points)
    headway = np.zeros(size)
    np.abs(points[2 * LAG :] - points[: -2 * LAG], out=headway[LAG:-LAG])
    near_end = runs.edges(chains.offsets, LAG, LAG)
    first, last = runs.bounds_at(near_end, chains.offsets)
    start = np.maximum(np.minimum(near_end - LAG, last - 2 * LAG), first)
    headway[near_end] = np.abs(points[np.minimum(start + 2 * LAG, last)] - points[start])
    # Weighted by the distance covered, so that a long stop does not become the norm.
    usual = runs.sums(headway * headway, chains.offsets) / (runs.sums(headway, chains.offsets) + TINY)
    slow = np.flatnonzero(headway < runs.spread(SLOW * usual, chains.offsets))
    is_idle = np.zeros(size, bool)
    if len(slow) < FEWEST:
        return is_idle

    chain = runs.run_at(slow, chains.offsets)
    spells = runs.offsets_at(np.r_[True, (np.diff(slow) > LAG) | (np.diff(chain) != 0)])
    lasting = runs.sizes_of(spells) >= FEWEST
    starts, ends, chain = slow[spells[:-1]][lasting], slow[spells[1:] - 1][lasting] + 1, chain[spells[:-1]][lasting]
    at, spells = runs.ranges(starts, ends - starts), runs.offsets_of(ends - starts)
    halves = Moments.of_runs(points[at], np.sort(np.r_[spells, (spells[:-1] + spells[1:]) // 2]))
    early, late = halves.take(slice(0, None, 2)), halves.take(slice(1, None, 2))
    whole = early.pooled(late)
    radius, step = np.sqrt(whole.power / whole.weight), usual[chain] / (2 * LAG)
    steps = np.abs(np.diff(points[at], prepend=0))
    steps[spells[:-1]] = 0
    # Slow but steady travel puts the halves 1.7 radii apart.
    goes_nowhere = np.abs(late.centre - early.centre) < 1.4 * radius
    is_stop = (runs.sums(steps, spells) > TANGLED * radius) & (radius < np.where(goes_nowhere, WANDER, 1) * step)

    is_stop &= runs.sizes_of(spells) < chains.sizes[chain] - 1
    is_idle[at] = runs.spread(is_stop, spells)
    is_idle[at[runs.argmaxima(-squared(points[at] - runs.spread(whole.centre, spells)), spells)]] = False
    return is_idle & ~chains.held
