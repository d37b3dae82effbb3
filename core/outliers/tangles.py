"""Tangles: blunders so crowded that they vouch for each other, or speak against the good points among them."""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import Bools, Floats, Ints, segment_distance, turn_angle
from ..chains import Chains
from ..parallel import slices_of
from .likeliest import BATCH, CORE, FINEST, HELD, Windows, skipped
from .vote import OFF_CHORD

CLOSE = 4  # suspects so near each other may be part of a tangle
CROWDED = 0.04  # and so may anything in a chain with this share of them
NEARBY = 5  # points on each side that show the pace
UNEVEN_PACE = 0.3  # the least standard deviation of a step's length, over the usual length
PACE_ERROR = 0.1  # of a window's pace, as an estimate of the local one
BLUNDER = 16.0  # the cost of skipping a point: one in ten lands anywhere within 30 times the noise
LEAP = 28.0  # and of a shift of all that follows, as into a burst
STRAIGHT_ON = np.radians(25)
UNSTEADY = 0.1  # share of its windows from which a whole chain has no pace


def untangle(chains: Chains, noise: Floats, keep: Bools) -> tuple[Ints, Bools]:
    """The points in and around tangles, and which of them are blunders. `noise` is in metres, per point."""
    cores = runs.subdivided(chains.offsets, CORE)[0]
    doubted = np.flatnonzero(~keep)
    is_close = (np.diff(doubted) <= CLOSE) & (np.diff(runs.run_at(doubted, chains.offsets)) == 0)
    signs = np.r_[
        doubted[:-1][is_close], doubted[1:][is_close], _crooked_ends(chains, noise), _leaps(chains, noise, keep)
    ]
    chain = runs.run_at(cores[:-1], chains.offsets)
    is_crowded = np.diff(np.searchsorted(doubted, chains.offsets)) - 2 > CROWDED * chains.sizes
    is_due = is_crowded[chain]
    is_due[runs.run_at(np.clip([signs - 2, signs + 2], *runs.bounds_at(signs, chains.offsets)), cores)] = True
    is_due &= chains.sizes[chain] > CORE
    start, end, chain = cores[:-1][is_due], cores[1:][is_due], chain[is_due]
    if not len(start):
        return start, np.zeros(0, bool)
    verdicts = [_judge(chains, noise, keep, start[batch], end[batch]) for batch in slices_of(len(start), BATCH)]
    is_blunder, is_unsteady = map(np.concatenate, zip(*verdicts))
    # One such step, which two windows see, may be the work of blunders.
    is_unsteady &= (np.bincount(chain, is_unsteady) > 2)[chain] | ~is_crowded[chain]
    is_unsteady |= (np.bincount(chain, is_unsteady - UNSTEADY) > 1)[chain]
    is_sound = np.repeat(~is_unsteady, end - start)
    judged, is_blunder = runs.ranges(start, end - start)[is_sound], is_blunder[is_sound]
    is_blunder[is_blunder] = _turns_aside(chains, judged[is_blunder])
    return judged, is_blunder


def _turns_aside(chains: Chains, skipped: Ints) -> Bools:
    """Whether the path turns anywhere in or beside each point's run. If not, the run is merely out of step."""
    first, last = runs.bounds_at(skipped, chains.offsets)
    at = np.clip(skipped + np.arange(-1, 2)[:, None], first + 1, last - 1)
    turns = np.abs(turn_angle(chains.points[at - 1], chains.points[at], chains.points[at + 1])).max(axis=0)
    streaks = runs.offsets_at(np.diff(skipped, prepend=-2) > 1)
    return runs.spread(runs.maxima(turns, streaks) > STRAIGHT_ON, streaks)


def _crooked_ends(chains: Chains, noise: Floats) -> Ints:
    """The last points but one that are off their neighbours' chord, where the vote cannot tell which is to blame."""
    long = np.flatnonzero(chains.sizes > CORE)
    at, points = np.r_[chains.offsets[long] + 1, chains.offsets[long + 1] - 2], chains.points
    return at[segment_distance(points[at], points[at - 1], points[at + 1]) > OFF_CHORD * noise[at]]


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
    return index[at[(steps[at] > expected + 4 * noise[index[at]]) & (at < last)]]


def _judge(chains: Chains, noise: Floats, keep: Bools, start: Ints, end: Ints) -> tuple[Bools, Bools]:
    """Which points from each `start` up to its `end` the likeliest way skips; and the windows without a steady pace."""
    windows = Windows.around(start, end, chains.offsets)
    window, is_inside = windows.at, windows.is_inside
    points, is_kept = chains.points[window] - chains.points[start], keep[window] & is_inside

    pace = _medians(np.abs(points[3:] - points[:-3]) / 3, is_kept[3:] & is_kept[:-3])
    scatter = 1.48 * _medians(np.abs(np.abs(np.diff(points, axis=0)) - pace), is_kept[1:] & is_kept[:-1])
    sigma = np.maximum(noise[window], FINEST * pace)
    scale = _medians(sigma, is_inside)
    usual = np.maximum(pace / scale, 0.1).astype(np.float32)
    unevenness = np.maximum((scatter / scale) ** 2 - 2, (UNEVEN_PACE * usual) ** 2).astype(np.float32)

    def stride(distance: Floats, steps: Floats, variance: Floats) -> Floats:
        variance = variance + steps * unevenness + (PACE_ERROR * steps * usual) ** 2
        return (distance - steps * usual) ** 2 / variance + np.log(variance)

    toll = np.where(chains.held[window], HELD, BLUNDER)
    is_skipped = skipped(windows, points / scale, (sigma / scale) ** 2, toll, usual, stride, LEAP)

    # Some receivers log at uneven intervals. A long step that goes straight on is travel, not a leap.
    goes_on = (np.abs(turn_angle(points[:-2], points[1:-1], points[2:])) < STRAIGHT_ON) & is_inside[:-2] & is_inside[2:]
    is_long = np.abs(points[2:-1] - points[1:-2]) > 2 * pace + 4 * noise[window[1:-2]]
    is_travel = is_long & goes_on[:-1] & goes_on[1:]
    is_travel[2:-2] &= np.abs(points[7:] - points[:-7]) > 7 * pace
    is_unsteady = is_travel.any(axis=0)
    return is_skipped, is_unsteady


def _medians(values: Floats, counts: Bools) -> Floats:
    """Of each column's values that count, or of all if none does."""
    counts = counts | ~counts.any(axis=0)
    return np.take_along_axis(np.sort(np.where(counts, values, np.inf), axis=0), counts.sum(axis=0)[None] // 2, 0)[0]
