"""Whether a chain's wiggles are noise, or its true shape.

A survey of corners only and a clean curve have no redundancy: smoothing them would destroy real detail.
Noise shows in the turns between neighbouring points, in one of a few ways; without any, the shape is kept.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from .roughness import noise_floor

GLANCE, SAMPLE = 96, 400  # turns looked at per chain: first for the plainest sign, then for all
LOW, HIGH = 0.3, 0.85  # the low quantile ignores corners and blunders, the high one finds the corners
NOISE_PER_LOW_OFFSET = 2.12  # Gaussian noise over the low quantile of the offsets from the neighbours' chord
FAR_LAG = 3

# How much the offset from a chord grows when the chord spans FAR_LAG times as many points.
WHITE_GROWTH = 1.5  # 1 for independent errors
DRIFT_GROWTH = 2.4  # 1.7 for a random walk
SMOOTH_GROWTH = 5.2  # 4.4 for independent turns, as in a filtered GPS track; 9 on a curve

NO_CORNER = np.radians(1.5)  # nobody shoots a corner this flat
GENTLE = np.radians(2.5)
SLIGHT = np.radians(15)  # a chain of corners has few turns below this
USUAL_TURN = 6.0  # in low quantiles; 2.3 standard deviations, or more among corners
SCATTERED = np.radians(30)
BACKWARDS = np.radians(120)  # points much denser than their noise often step back

# Metres. Where the points alone leave it open, more noise than this is likelier to be shape.
INSTRUMENT_NOISE = 2.5
WORST_RECEIVER_NOISE = 15.0
SHORT_STEP = 0.4  # of the usual one
ROUNDING, ROUNDING_SHARE = 0.001, 0.005  # metres, and of a step


def shows_noise(points: Points, offsets: Ints) -> Bools:
    """For each run of ordered points, whether it has redundant points with noise on them."""
    glance = _Turns(points, offsets, np.arange(len(offsets) - 1), GLANCE)
    is_noisy = glance.recoils(4.0) & ~glance.is_exact
    doubtful = np.flatnonzero(~is_noisy)
    if len(doubtful):
        turns = _Turns(points, offsets, doubtful, SAMPLE)
        is_credible = turns.noise < WORST_RECEIVER_NOISE
        signs = _has_straights(turns) | _scatters(turns) | _jitters_on_curve(turns) | _is_filtered_track(turns)
        is_white = (turns.count >= 60) & (turns.growth < 1.3) & (turns.tally(turns.size < SLIGHT) > turns.count / 30)
        is_plain = turns.recoils(3.3) | (is_white & turns.has_slight_turns)
        is_noisy[doubtful] = ~turns.is_exact & (is_plain | (is_credible & signs))
    return is_noisy


def is_smooth(points: Points, offsets: Ints) -> Bools:
    """For each run, whether its wiggles grow faster with their length than those of any unfiltered error."""
    return _Turns(points, offsets, np.arange(len(offsets) - 1), 5 * SAMPLE).growth > DRIFT_GROWTH


def _has_straights(turns: _Turns) -> Bools:
    """Points that hardly turn at all, between real corners or along one straight."""
    low, high = turns.spread_of_size
    between_corners = (turns.tally(turns.size < NO_CORNER) >= 2) & (low < np.minimum(NO_CORNER, high / 25))
    one_straight = (turns.count >= 2) & (high < GENTLE) & turns.swerves_often & (turns.growth < SMOOTH_GROWTH)
    return between_corners | one_straight


def _scatters(turns: _Turns) -> Bools:
    """Points that keep coming back to a course."""
    count, low = turns.count, turns.spread_of_size[0]
    few = (count >= 4) & (turns.noise < INSTRUMENT_NOISE) & (low < SCATTERED) & turns.swerves_often
    few &= turns.growth < np.where(count < 30, 1.5 * DRIFT_GROWTH, DRIFT_GROWTH)
    few &= turns.has_slight_turns | (count < 12)
    many = (count >= 30) & (turns.growth < DRIFT_GROWTH)
    many |= (count >= 12) & (low < SLIGHT) & (turns.growth < WHITE_GROWTH)
    short_step, long_step = turns.low_and_high(np.abs(turns.step(0)))
    tangled = (count >= 30) & (turns.tally(turns.size > BACKWARDS) > count / 5) & (short_step < 0.45 * long_step)
    return few | (many & turns.has_slight_turns) | tangled | turns.recoils(2.5)


def _jitters_on_curve(turns: _Turns) -> Bools:
    """Independent errors change the curvature more from one point to the next than to the one after."""
    lengths = [np.abs(turns.step(k)) for k in range(-1, 3)]
    bend = [turns.turn(k) / (lengths[k] + lengths[k + 1] + TINY) for k in range(3)]
    to_next, to_second = np.abs(bend[1] - bend[0]), np.abs(bend[2] - bend[0])
    ceiling = runs.spread(3 * np.nan_to_num(runs.quantiles(to_next, turns.sample)), turns.sample)
    counts = turns.at + 2 < turns.last
    near, far = (runs.sums(np.minimum(change, ceiling) ** 2 * counts, turns.sample) for change in (to_next, to_second))
    is_steady = turns.tally(turns.turn(0) * turns.turn(1) > 0) > 0.5 * turns.count
    is_plausible = (turns.count >= 60) | ((turns.count >= 12) & (turns.noise < INSTRUMENT_NOISE))
    # The curve of a drawing program jitters too, by the rounding of its coordinates.
    step = runs.quantiles(lengths[1], turns.sample)
    is_plausible &= runs.quantiles(to_next, turns.sample) * step**2 > np.minimum(ROUNDING, ROUNDING_SHARE * step)
    # So does a contour, whose vertices lie on a grid's lines and now and then almost coincide.
    is_plausible &= runs.quantiles(lengths[1], turns.sample, 0.1) > SHORT_STEP * step
    return is_steady & is_plausible & (near > far * (1.1 + 1.2 / np.sqrt(turns.count + 1)))


def _is_filtered_track(turns: _Turns) -> Bools:
    """A receiver smooths its errors, but a long log of them still wavers more than a road does."""
    return (turns.count >= 60) & (turns.spread_of_size[0] < GENTLE) & (turns.growth < SMOOTH_GROWTH)


class _Turns:
    """The turns at a sample of each chosen run's inner points. Figures are per run unless they say otherwise."""

    def __init__(self, points: Points, offsets: Ints, chosen: Ints, most: int) -> None:
        self.points = points
        self.count = np.clip(runs.sizes_of(offsets)[chosen] - 2, 0, most)
        self.sample = runs.offsets_of(self.count)
        self.first, self.last = (
            runs.spread(offsets[chosen], self.sample),
            runs.spread(offsets[chosen + 1] - 1, self.sample),
        )
        place = runs.ranges(np.zeros_like(self.count), self.count)
        self.at = self.first + 1 + place * (self.last - self.first - 1) // runs.spread(self.count, self.sample)
        self._steps: dict[int, Points] = {}
        self._turns: dict[int, Floats] = {}
        self.size = np.abs(self.turn(0))
        self._offset = self._offsets(1)
        floor = runs.spread(noise_floor(points, offsets)[chosen], self.sample)
        self._is_straight = (self._offset <= floor) & (self.size < np.pi / 2)
        self._swerves = ~self._is_straight & (self.turn(0) * self.turn(1) < -(self.size**2) / 4)

    def step(self, ahead: int) -> Points:
        """Per sample, the step that leaves the point so many ahead; zero past the end."""
        if ahead not in self._steps:
            start, end = (self.points[np.minimum(self.at + ahead + k, self.last)] for k in (0, 1))
            self._steps[ahead] = end - start
        return self._steps[ahead]

    def turn(self, ahead: int) -> Floats:
        """Per sample, radians to the left at the point so many ahead."""
        if ahead not in self._turns:
            # Adding zero clears a negative one, whose angle would be a half turn.
            self._turns[ahead] = np.angle(self.step(ahead) * self.step(ahead - 1).conj() + 0.0)
        return self._turns[ahead]

    def tally(self, flags: Bools) -> Ints:
        return runs.sums(flags, self.sample, np.intp)

    def low_and_high(self, values: Floats) -> Floats:
        return runs.quantiles(values, self.sample, np.array([[LOW], [HIGH]]))

    def recoils(self, standard_errors: float) -> Bools:
        """An independent error turns the path one way at its point, and the other way at the next."""
        here, ahead = self.turn(0), self.turn(1)
        # Real corners would drown that, so only the turns of about the usual size count.
        usual = runs.spread(np.minimum(USUAL_TURN * np.nan_to_num(self.spread_of_size[0]), 4 * SLIGHT), self.sample)
        counts = (np.maximum(self.size, np.abs(ahead)) < usual) & (self.at + 1 < self.last)
        power = runs.sums((here * here + ahead * ahead) * counts, self.sample) / 2
        correlation = runs.sums(here * ahead * counts, self.sample) / (power + TINY)
        is_clear = -correlation * np.sqrt(self.tally(counts)) > standard_errors
        # A zigzag recoils too, but its turns are all of a size.
        slight = self.tally(
            counts & (self.size**2 < runs.spread(power / (self.tally(counts) + TINY), self.sample) / 16)
        )
        return is_clear & (correlation < -0.25) & (slight > 0.1 * self.tally(counts))

    @cached_property
    def is_exact(self) -> Bools:
        """Many points lie exactly on a straight."""
        straight = self.tally(self._is_straight)
        turns = self.count - straight
        # Rounded coordinates also line up exactly, but leave the line and return to it at once.
        is_rounded = (turns >= 12) & (self.tally(self._swerves) > 0.4 * turns)
        return (4 * straight >= self.count) & ~is_rounded

    @cached_property
    def swerves_often(self) -> Bools:
        return self.tally(self._swerves) >= self.count / 5

    @cached_property
    def spread_of_size(self) -> Floats:
        return self.low_and_high(self.size)

    @cached_property
    def has_slight_turns(self) -> Bools:
        """Noise has its share of them. A zigzag, a staircase or a circle of corners has none."""
        low, high = self.spread_of_size
        is_varied = (low < SLIGHT) & (high > 2.5 * low)
        return is_varied | (self.tally(self.size <= runs.spread(low, self.sample) / 2) >= 0.06 * self.count)

    @cached_property
    def noise(self) -> Floats:
        return NOISE_PER_LOW_OFFSET * self._low(self._offset)

    @cached_property
    def growth(self) -> Floats:
        return NOISE_PER_LOW_OFFSET * self._low(self._offsets(FAR_LAG)) / (self.noise + TINY)

    def _low(self, values: Floats) -> Floats:
        return runs.quantiles(np.where(self._is_straight, np.nan, values), self.sample, LOW)

    def _offsets(self, lag: int) -> Floats:
        start = self.points[np.maximum(self.at - lag, self.first)]
        chord = self.points[np.minimum(self.at + lag, self.last)] - start
        return np.abs(((self.points[self.at] - start) * chord.conj()).imag) / (np.abs(chord) + TINY)
