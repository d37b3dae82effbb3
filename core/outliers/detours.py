"""Detours: blunders so crowded that they vouch for each other, found by the length that they add.

Leaving a point out of a real path, even at a hairpin, saves no more than one step. So the shortest path that pays
a little over one step for each point that it skips follows every real corner, and skips only blunders.
"""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import Bools, Floats, Ints, Points, turn_angle
from ..chains import Chains

WINDOW = 12  # points on each side of a leap among which the path is sought
TRUSTED = 7  # of those, where the window's cut ends do not affect it
MOST_SKIPPED = 6  # in a row
HELD_TOLL = 1e6  # times the usual one
NEARBY = 5  # points on each side that show the pace
STRAIGHT_ON = np.radians(25)


def find_detours(chains: Chains, noise: Floats, keep: Bools) -> Bools:
    """Look around each leap between the points to `keep`. `noise` is in metres, per point."""
    leaps = _leaps(chains, noise, keep)
    is_detour = np.zeros(len(keep), bool)
    if not len(leaps):
        return is_detour
    first, last = runs.bounds_at(leaps, chains.offsets)
    wanted = leaps + np.arange(-WINDOW, WINDOW + 1)[:, None]
    is_inside = (wanted >= first) & (wanted <= last)
    window = np.clip(wanted, first, last)
    points = chains.points[window]
    steps = np.where(is_inside[1:] & is_inside[:-1], np.abs(np.diff(points, axis=0)), np.inf)
    pace = np.take_along_axis(np.sort(steps, axis=0), (0.3 * is_inside.sum(axis=0)).astype(np.intp)[None], 0)[0]
    # Some receivers log at uneven intervals. A long step that goes straight on is travel, not a leap.
    goes_on = (np.abs(turn_angle(points[:-2], points[1:-1], points[2:])) < STRAIGHT_ON) & is_inside[:-2] & is_inside[2:]
    pace = np.maximum(1.5 * pace, np.where(goes_on[:-1] & goes_on[1:], steps[1:-1], 0).max(axis=0))
    toll = (pace + 2.5 * noise[window]) * np.where(chains.held[window], HELD_TOLL, 1)
    is_skipped = _skipped(points, toll, is_inside) & is_inside
    is_detour[window[is_skipped & (np.abs(wanted - leaps) <= TRUSTED)]] = True
    return is_detour


def _leaps(chains: Chains, noise: Floats, keep: Bools) -> Ints:
    """The points to keep that are followed by a step well above the pace around them."""
    index = np.flatnonzero(keep)
    points, offsets = chains.points[index], np.searchsorted(index, chains.offsets)
    steps = np.abs(points[1:] - points[:-1])
    smaller_neighbour = np.minimum(np.r_[np.inf, steps[:-1]], np.r_[steps[1:], np.inf])
    at = np.flatnonzero(steps > smaller_neighbour + 4 * noise[index[:-1]])
    first, last = runs.bounds_at(at, offsets)
    back, ahead = np.maximum(at - NEARBY, first), np.minimum(at + NEARBY, last)
    pace = np.abs(points[ahead] - points[back]) / (index[ahead] - index[back])
    expected = pace * (index[at + 1] - index[at] + 0.6)
    is_long_chain = last - first > WINDOW
    return index[at[(steps[at] > expected + 4 * noise[index[at]]) & (at < last) & is_long_chain]]


def _skipped(points: Points, toll: Floats, is_inside: Bools) -> Bools:
    """The points that the cheapest path down each column leaves out. It may start late and end early."""
    size, count = points.shape
    # Earning each toll for a visit comes to the same as paying it for a skip.
    cost, previous, columns = np.empty((size, count)), np.full((size, count), -1), np.arange(count)
    for row in range(size):
        low = max(row - MOST_SKIPPED - 1, 0)
        arrivals = np.vstack([np.zeros(count), cost[low:row] + np.abs(points[row] - points[low:row])])
        best = arrivals.argmin(axis=0)
        previous[row] = np.where(best > 0, low + best - 1, -1)
        cost[row] = np.where(is_inside[row], arrivals[best, columns] - toll[row], np.inf)
    is_skipped, at = np.ones((size, count), bool), cost.argmin(axis=0)
    while len(columns):
        is_skipped[at, columns] = False
        at = previous[at, columns]
        at, columns = at[at >= 0], columns[at >= 0]
    return is_skipped
