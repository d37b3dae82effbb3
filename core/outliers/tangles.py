"""Tangles: blunders so crowded that they vouch for each other, or speak against the good points among them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, segment_distance, turn_angle
from ..base.chains import Chains
from ..base.parallel import slices_of
from ..tracing.likeliest import BATCH, CORE, CORNER, FINEST, HELD, MARGIN, Costs, Windows, skipped
from .detours import STRAIGHT_ON, is_detour
from .vote import OFF_CHORD

CLOSE = 4  # suspects so near each other may be part of a tangle
CROWDED = 0.04  # and so may anything in a chain with this share of them
NEARBY = 5  # points on each side that show the pace
UNEVEN_PACE = 0.3  # the least standard deviation of a step's length, over the usual length
PACE_ERROR = 0.1  # of a window's pace, as an estimate of the local one
BLUNDER = 16.0  # the cost of skipping a point: one in ten lands anywhere within 30 times the noise
LEAP = 28.0  # and of a shift of all that follows, as into a burst
UNEVEN_LOG = 0.1  # share of its windows from which a whole chain has no pace
OUT_OF_STEP = 2.0, 11.0  # the cost of a step of any length, in an uneven log and in a steady one
CORNERS = 2.5, 11.0  # the least and the most that a corner costs, by how common they are
SPARSE = 9.0  # the pace, in noise, from which blunders are taken to scatter more widely too


class _Gait(NamedTuple):
    """(windows,) in metres."""

    pace: Floats
    scatter: Floats  # of the steps' lengths
    is_uneven: Bools


def untangle(chains: Chains, noise: Floats, keep: Bools) -> tuple[Ints, Bools]:
    """The points in and around tangles, and which of them are blunders. `noise` is in metres, per point."""
    cores = runs.subdivided(chains.offsets, CORE)[0]
    doubted = np.flatnonzero(~keep)
    is_close = (np.diff(doubted) <= CLOSE) & (np.diff(runs.run_at(doubted, chains.offsets)) == 0)
    kinks = _kinks(chains, noise, keep)
    signs = np.r_[doubted[:-1][is_close], doubted[1:][is_close], kinks, _leaps(chains, noise, keep)]
    chain = runs.run_at(cores[:-1], chains.offsets)
    is_crowded = np.diff(np.searchsorted(doubted, chains.offsets)) - 2 > CROWDED * chains.sizes
    is_due = is_crowded[chain]
    is_due[runs.run_at(np.clip([signs - 2, signs + 2], *runs.bounds_at(signs, chains.offsets)), cores)] = True
    is_due &= chains.sizes[chain] > CORE
    start, end, chain = cores[:-1][is_due], cores[1:][is_due], chain[is_due]
    if not len(start):
        return start, np.zeros(0, bool)
    batches = slices_of(len(start), BATCH)
    windows = [Windows.around(start[batch], end[batch], chains.offsets) for batch in batches]
    gait = _Gait._make(map(np.concatenate, zip(*(_gait(chains, noise, keep, own) for own in windows))))
    # One long step, which two windows see, may be the work of blunders. Many show that the whole log is uneven.
    is_uneven = gait.is_uneven & ((np.bincount(chain, gait.is_uneven) > 2)[chain] | ~is_crowded[chain])
    gait = gait._replace(is_uneven=is_uneven | (np.bincount(chain, is_uneven - UNEVEN_LOG) > 1)[chain])
    share = (np.bincount(runs.run_at(kinks, chains.offsets), minlength=len(chains)) / chains.sizes)[chain]
    gaits = [_Gait._make(column[batch] for column in gait) for batch in batches]
    is_skipped = np.concatenate(
        [_skipped(chains, noise, window, own, share[batch]) for window, own, batch in zip(windows, gaits, batches)]
    )
    judged, window = runs.ranges(start, end - start), np.repeat(np.arange(len(start)), end - start)[is_skipped]
    at = judged[is_skipped]
    is_skipped[is_skipped] = ~keep[at] | is_detour(chains, at, noise[at], gait.pace[window], gait.is_uneven[window])
    return judged, is_skipped


def _kinks(chains: Chains, noise: Floats, keep: Bools) -> Ints:
    """Points far off their neighbours' chord that the vote passed, and those beside an end, which it cannot judge."""
    points = chains.points
    bulge = np.abs(2 * points[1:-1] - points[:-2] - points[2:])
    passed = np.flatnonzero((bulge > 4 * OFF_CHORD * noise[1:-1]) & keep[:-2] & keep[1:-1] & keep[2:]) + 1
    long = np.flatnonzero(chains.sizes > CORE)
    at = np.r_[passed, chains.offsets[long] + 1, chains.offsets[long + 1] - 2]
    first, last = runs.bounds_at(at, chains.offsets)
    off_chord = segment_distance(points[at], points[at - 1], points[at + 1]) * ((at > first) & (at < last))
    return at[off_chord > OFF_CHORD * noise[at]]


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


def _gait(chains: Chains, noise: Floats, keep: Bools, windows: Windows) -> _Gait:
    points, is_inside = chains.points[windows.at], windows.is_inside
    is_kept, steps = keep[windows.at] & is_inside, np.abs(np.diff(points, axis=0))
    pace = _medians(np.abs(points[3:] - points[:-3]) / 3, is_kept[3:] & is_kept[:-3])
    scatter = 1.48 * _medians(np.abs(steps - pace), is_kept[1:] & is_kept[:-1])
    # Some receivers log at uneven intervals. A long step that goes straight on is travel, not a leap.
    goes_on = (np.abs(turn_angle(points[:-2], points[1:-1], points[2:])) < STRAIGHT_ON) & is_inside[:-2] & is_inside[2:]
    is_travel = (steps[1:-1] > 2 * pace + 4 * noise[windows.at[1:-2]]) & goes_on[:-1] & goes_on[1:]
    is_travel[2:-2] &= np.abs(points[7:] - points[:-7]) > 7 * pace
    return _Gait(pace, scatter, is_travel.any(axis=0))


def _skipped(chains: Chains, noise: Floats, windows: Windows, gait: _Gait, kinks: Floats) -> Bools:
    """`kinks` is their share of the points in the chain of each window."""
    sigma = np.maximum(noise[windows.at], FINEST * gait.pace)
    scale = _medians(sigma, windows.is_inside)
    pace = np.maximum(gait.pace / scale, 0.1).astype(np.float32)
    unevenness = np.maximum((gait.scatter / scale) ** 2 - 2, (UNEVEN_PACE * pace) ** 2).astype(np.float32)
    out_of_step = np.where(gait.is_uneven, *OUT_OF_STEP).astype(np.float32)

    def stride(distance: Floats, steps: Floats, variance: Floats) -> Floats:
        spread = variance + steps * unevenness + (PACE_ERROR * steps * pace) ** 2
        any_length = out_of_step + np.log(distance**2 + pace**2) + np.minimum(distance, 0) ** 2 / variance
        return np.minimum((distance - steps * pace) ** 2 / spread + np.log(spread), any_length)

    toll = np.where(chains.held[windows.at], HELD, BLUNDER + 2 * np.log1p((pace / SPARSE) ** 2))
    # Only among sparse points does every corner show as a kink.
    corner = np.where(pace > SPARSE, np.clip(-2 * np.log(kinks + TINY), *CORNERS), CORNER).astype(np.float32)
    points = (chains.points[windows.at] - chains.points[windows.at[MARGIN]]) / scale
    return skipped(windows, points, (sigma / scale) ** 2, pace, Costs(toll, stride, corner, LEAP))


def _medians(values: Floats, counts: Bools) -> Floats:
    """Of each column's values that count, or of all if none does."""
    counts = counts | ~counts.any(axis=0)
    return np.take_along_axis(np.sort(np.where(counts, values, np.inf), axis=0), counts.sum(axis=0)[None] // 2, 0)[0]
