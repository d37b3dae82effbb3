"""How a log moves from fix to fix, and how much of that a traveller and the receiver's noise explain."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.chains import Chains
from ..geometry.paths import moving_mean
from ..model.drawn import is_simplified
from ..model.evidence import shows_noise
from ..model.noise import rough_noise
from ..model.priors import PRIORS
from ..model.turns import Turns, angle_between
from .stops import find_idle
from .times import AROUND, CRUISE, EVEN, FASTEST, FEWEST, LOGGED, TURNING, WORST_ERROR

ACCELERATION, SWERVE = 4.0, 40.0  # m/s², as in hard braking; and the most that a velocity changes in all, in m/s
SURPRISE = 6.0  # in median departures of a step from those around it
SETTLING = 60  # fixes at either end of a log that may have been taken without a lock on the satellites
CLOSING, KEPT_UP = 0.9, 3  # a receiver that closes in keeps less than this share of its speed over so many steps
IN_LINE = np.radians(15)  # a long step that turns less carries the way on
STROLL = 1.0  # metres a second; no traveller's top speed is less
UNFILTERED = 1.0  # metres; a smaller departure is more the traveller's than the receiver's
RIVALS = 50  # leaps beside one, among which its return is sought
CHANCE = 1.5  # times the usual unrest, which even noise reaches now and then


class Motion(NamedTuple):
    """Of the step that leaves each fix. Lengths are NaN where its log has no clock."""

    step: Points
    lapse: Floats  # seconds, of which a clock that stands still has the usual number
    excess: Points  # over the velocity around it
    jitter: Floats  # the usual size of that
    top_speed: Floats  # of its log, but for the start
    is_leap: Bools
    is_steady: Bools  # it and its neighbours keep to the velocity around them


def with_ticks(tracks: Chains, time: Floats) -> Floats:
    """With times that serve only to find leaps, for tracks that leap and have a receiver's pace, noise or stops."""
    step = np.abs(runs.steps(tracks.points, tracks.offsets))
    leap = np.flatnonzero((step > WORST_ERROR) & np.isnan(time))
    for around in (-1, 1), (-2, 1), (0, 2), (0, 3):  # a blunder or two are back at once
        before, after = tracks.points[np.clip(leap + np.c_[[*around]], *runs.bounds_at(leap, tracks.offsets))]
        leap = leap[np.abs(after - before) > WORST_ERROR]
    is_asked = (tracks.sizes >= FEWEST) & (np.diff(np.searchsorted(leap, tracks.offsets)) > 0)
    if not is_asked.any():
        return time
    own, at = tracks.take(np.flatnonzero(is_asked)), np.flatnonzero(runs.spread(is_asked, tracks.offsets))
    step, time = np.where(step > 0, step, np.nan)[at], time.copy()
    change = runs.quantiles(np.diff(np.log(step), append=np.nan), own.offsets)
    turns = Turns(own.points, own.offsets)
    is_log = shows_noise(own.points, own.offsets) & (rough_noise(turns) > PRIORS.worst_survey)
    is_log |= (change > EVEN[0]) & (change < EVEN[1])
    if not is_log.all():
        is_log |= runs.sums(find_idle(own, time[at]), own.offsets, np.intp) > FEWEST / 2
    is_log &= ~is_simplified(turns)
    lapse = np.where(is_log, np.maximum(runs.quantiles(step, own.offsets) / CRUISE, 1), np.nan)
    time[at] = at * runs.spread(lapse, own.offsets)
    return time


def motion_of(tracks: Chains, time: Floats, is_guessed: bool) -> Motion:
    offsets = tracks.offsets
    step, lapse = runs.steps(tracks.points, offsets), runs.steps(time, offsets)
    usual = runs.spread(runs.quantiles(np.where(lapse > 0, lapse, np.nan), offsets), offsets)
    lapse = np.where(lapse == 0, usual, np.where(lapse > 0, lapse, np.nan))
    is_timed = (runs.quantiles(np.abs(step) / lapse, offsets) < FASTEST) & (tracks.sizes > 2 * AROUND)
    at = np.flatnonzero(runs.spread(is_timed, offsets))
    first, last = runs.bounds_at(at, offsets)
    around = np.clip(at - AROUND // 2, first, last - AROUND)[:, None] + np.arange(AROUND)
    x, y = (np.sort((own / lapse)[around])[:, AROUND // 2] for own in (step.real, step.imag))
    excess = np.full(len(step), np.nan, complex)
    excess[at] = np.where(at < last, step[at] - (x + 1j * y) * lapse[at], np.nan)
    size, blocks = np.abs(excess), runs.subdivided(offsets, SETTLING)[0]
    jitter = np.fmax(*(runs.spread(runs.quantiles(size, own), own) for own in (offsets, blocks)))
    # The top speed is one that is kept up. Between sparse fixes traffic stops, goes and turns, so two steps show it.
    noise = CHANCE * jitter * (usual <= LOGGED)  # which would make a walker as fast as a car
    speed, pace = np.zeros(len(step)), np.nan_to_num(np.maximum(np.abs(step) - noise, 0) / lapse)
    speed[at] = np.hypot(x, y)
    is_steady = np.maximum(size, np.maximum(np.roll(size, 1), np.roll(size, -1))) < speed * lapse / 2
    speed[~is_steady] = 0
    # A receiver that closes in on its place is steady too, but ever slower.
    slower, faster = np.sort([speed[at], speed[np.minimum(at + KEPT_UP, last)]], axis=0)
    speed[at] *= (slower > CLOSING * faster) | ~_is_early(offsets)[at]
    turn = np.select([usual > LOGGED, usual >= TURNING], [np.pi, np.pi / 2], IN_LINE * is_guessed)
    speed = np.maximum(speed * (usual < TURNING), kept_up(step, pace * (pace < FASTEST), offsets, turn))
    top = runs.spread(
        np.maximum(np.maximum(runs.maxima(speed, offsets), runs.quantiles(pace, offsets, 0.9)), STROLL), offsets
    )
    # A velocity changes by no more than a turn at the log's top speed.
    seconds = np.maximum(lapse, 1)
    braking = seconds * np.minimum(ACCELERATION * seconds, np.clip(2 * top, ACCELERATION, SWERVE))
    braking = np.where(lapse < TURNING, np.minimum(braking, WORST_ERROR), braking)
    is_leap = np.maximum(size - braking, np.abs(step) - 2 * top * seconds) > SURPRISE * jitter + UNFILTERED
    is_leap &= np.abs(step) > np.maximum(size / 2, PRIORS.worst_noise)  # or the traveller has waited
    return Motion(step, lapse, excess, jitter, top, is_leap, is_steady)


def kept_up(step: Points, pace: Floats, offsets: Ints, turn: Floats | float) -> Floats:
    """The lesser pace of each step and the one before, or 0 if it turns by more than `turn` or may be a cold start."""
    before = np.roll(pace, 1)
    goes_on = (np.abs(angle_between(np.roll(step, 1), step)) < turn) & ((pace > CLOSING * before) | ~_is_early(offsets))
    return np.minimum(pace, before) * goes_on


def _is_early(offsets: Ints) -> Bools:
    sizes = runs.sizes_of(offsets)
    return runs.ranges(0 * sizes, sizes) <= runs.spread(np.minimum(SETTLING, (sizes - 1) / 3), offsets)


def is_undone(motion: Motion, at: Ints) -> Bools:
    """Whether the steps beside each of these take most of it back, as around a blunder or two."""
    around = np.nan_to_num(np.pad(motion.excess, 2)[2 + at + np.c_[[0, -1, 1, -2, 2]]])
    return (around[1:].cumsum(axis=0)[1::2] / (around[0] + TINY)).real.min(axis=0) <= -0.5


def unrest_of(motion: Motion, offsets: Ints, is_telling: Bools) -> Floats:
    """The error of each fix as a multiple of the usual, from the steps that tell of it.

    Multipath shakes the fixes along the way as much as across it, and a bend does not.
    """
    size = np.abs(motion.excess)
    overall, usual = (runs.spread(runs.quantiles(own, offsets), offsets) for own in (size, motion.lapse))
    is_shaken = (overall > UNFILTERED) & (usual <= 2) & np.isfinite(size) & is_telling
    unrest = size / np.maximum(motion.lapse / usual, 1) / (overall + TINY)
    unrest = np.where(is_shaken, np.minimum(unrest, 2 * SURPRISE), 1)
    # A blunder spoils two steps, and says nothing about the fixes around it.
    earlier = np.roll(unrest, 2)
    earlier[runs.edges(offsets, 2, 0)] = 1
    unrest = moving_mean(np.minimum(unrest, earlier), offsets, AROUND // 2)
    return np.maximum(unrest / runs.spread(CHANCE * runs.quantiles(unrest, offsets) + 1e-9, offsets), 1)
