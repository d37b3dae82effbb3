"""Whether a chain's wiggles are noise, or its true shape.

A survey of corners only and a clean curve have no redundancy: smoothing them would destroy real detail.
Noise shows in the turns between neighbouring points, in one of a few ways; without any, the shape is kept.
"""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import TINY, Bools, Floats, Ints, Points
from .roughness import noise_floor

SAMPLE = 160  # turns looked at per chain
LOW, HIGH = 0.3, 0.85  # the low quantile ignores corners and blunders, the high one finds the corners
NOISE_PER_LOW_OFFSET = 2.12  # Gaussian noise over the low quantile of the offsets from the neighbours' chord
FAR_LAG = 3

# How much the offset from a chord grows when the chord spans FAR_LAG times as many points.
WHITE_GROWTH = 1.6  # 1 for independent errors
DRIFT_GROWTH = 2.5  # 1.7 for a random walk
SMOOTH_GROWTH = 5.2  # 4.4 for independent turns, as in a filtered GPS track; 9 on a curve

NO_CORNER = np.radians(1.5)  # nobody shoots a corner this flat
GENTLE = np.radians(2.5)
SLIGHT = np.radians(15)
BACKWARDS = np.radians(120)  # points much denser than their noise often step back
UNLIKE_CORNERS = np.radians(17)  # a chain of corners has few turns below this
INSTRUMENT_NOISE = 3.0  # metres; in a short chain, more than this is likelier to be shape
WORST_RECEIVER_NOISE = 10.0  # metres; beyond it, only independent errors are believed


def shows_noise(points: Points, offsets: Ints) -> Bools:
    """For each run of ordered points, whether it has redundant points with noise on them."""
    sizes = runs.sizes_of(offsets)
    count = np.clip(sizes - 2, 0, SAMPLE)
    sample = runs.offsets_of(count)
    first, last = runs.spread(offsets[:-1], sample), runs.spread(offsets[1:] - 1, sample)
    at = first + 1 + runs.ranges(np.zeros_like(count), count) * (last - first - 1) // runs.spread(count, sample)

    here, before, after = points[at], points[at - 1], points[at + 1]
    bend = (after - here) * (here - before).conj()
    turn = np.abs(np.angle(bend))
    near = np.abs(bend.imag) / (np.abs(after - before) + TINY)
    is_straight = (near <= runs.spread(noise_floor(points, offsets), sample)) & (bend.real > 0)
    far = _far_offsets(points, at, first, last)
    next_bend = (points[np.minimum(at + 2, last)] - after) * (after - here).conj()
    signed, next_signed = np.angle(bend), np.angle(next_bend)
    swerves = ~is_straight & (signed * next_signed < 0) & (np.abs(next_signed) > turn / 4)

    def tally(flags: Bools) -> Ints:
        return runs.sums(flags, sample, np.intp)

    def low(values: Floats) -> Floats:
        return runs.quantiles(np.where(is_straight, np.nan, values), sample, LOW)

    straight = tally(is_straight)
    turns = count - straight
    # Rounded coordinates also line up exactly, but leave the line and return to it at once.
    is_rounded = (turns >= 12) & (tally(swerves) > 0.4 * turns)
    is_exact = (4 * straight >= count) & ~is_rounded

    low_turn, high_turn = runs.quantiles(turn, sample, np.array([[LOW], [HIGH]]))
    low_offset = low(near)
    noise, growth = NOISE_PER_LOW_OFFSET * low_offset, low(far) / (low_offset + TINY)
    # Noise has its share of slight turns. A zigzag, a staircase or a circle of corners has none.
    has_slight_turns = tally(turn < runs.spread(low_turn, sample) / 2) >= 0.06 * count

    straights_between_corners = (tally(turn < NO_CORNER) >= 2) & (low_turn < np.minimum(NO_CORNER, high_turn / 25))
    one_straight = (count >= 2) & (high_turn < GENTLE) & (tally(swerves) >= count / 5) & (growth < SMOOTH_GROWTH)
    plausible_scatter = (
        (count >= 4) & (noise < INSTRUMENT_NOISE) & (low_turn < np.radians(30)) & (growth < DRIFT_GROWTH)
    )
    short_scatter = (count >= 12) & (low_turn < UNLIKE_CORNERS) & (growth < WHITE_GROWTH) & has_slight_turns
    long_scatter = (count >= 30) & has_slight_turns
    long_scatter &= growth < np.where(noise < WORST_RECEIVER_NOISE, DRIFT_GROWTH, 1.35)
    filtered_track = (count >= 60) & (low_turn < GENTLE) & (growth < SMOOTH_GROWTH)
    # An independent error turns the path one way, and its neighbour's turn the other.
    is_slight = (np.maximum(turn, np.abs(next_signed)) < SLIGHT) & (at + 1 < last)
    power = runs.sums((signed**2 + next_signed**2) * is_slight, sample) / 2
    recoil = -runs.sums(signed * next_signed * is_slight, sample) / (power + TINY)
    recoils = (recoil > 0.25) & (recoil * np.sqrt(tally(is_slight)) > 3) & has_slight_turns
    short_step, long_step = runs.quantiles(np.abs(after - here), sample, np.array([[LOW], [HIGH]]))
    tangled = (count >= 30) & (tally(turn > BACKWARDS) > count / 5) & (short_step < 0.45 * long_step)
    return ~is_exact & (
        recoils
        | tangled
        | straights_between_corners
        | one_straight
        | (plausible_scatter & (tally(swerves) >= count / 5))
        | short_scatter
        | long_scatter
        | filtered_track
    )


def is_smooth(points: Points, offsets: Ints) -> Bools:
    """For each run, whether its wiggles grow faster with their length than those of any unfiltered error."""
    at = np.arange(len(points))
    first, last = runs.spread(offsets[:-1], offsets), runs.spread(offsets[1:] - 1, offsets)
    near, far = (runs.quantiles(_far_offsets(points, at, first, last, lag), offsets, LOW) for lag in (1, FAR_LAG))
    return far > (DRIFT_GROWTH - 0.1) * near


def _far_offsets(points: Points, at: Ints, first: Ints, last: Ints, lag: int = FAR_LAG) -> Floats:
    start = points[np.maximum(at - lag, first)]
    chord = points[np.minimum(at + lag, last)] - start
    return np.abs(((points[at] - start) * chord.conj()).imag) / (np.abs(chord) + TINY)
