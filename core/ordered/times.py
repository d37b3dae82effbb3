"""What the clock of a log tells: the order of its fixes, and what its receiver has done to them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, squared
from ..base.chains import Chains
from ..base.options import Role
from ..geometry.neighbours import evenly_chosen
from ..model.drawn import is_simplified
from ..model.noise import rough_noise
from ..model.priors import PRIORS
from ..model.scribbles import is_scribble
from ..model.turns import Turns

LOGGED = 10.0  # seconds between fixes, up to which they come from a logger and not from a surveyor's hand
REST = 120.0  # seconds; a signal is seldom lost for longer, and trips seldom follow each other sooner
GOOD_RECEIVER, POOR_RECEIVER = 1.5, 3.0  # metres: the usual slow errors of consumer receivers, along one axis
FASTEST = 100.0  # metres a second, on land
WORST_ERROR = 60.0  # metres; that of a fix among towers, or from a receiver that has lost most satellites
AROUND = 5  # steps that show the velocity
STRIDE = 2  # steps over which a speed is measured
FILTER, FILTERED = 5, 0.5  # fixes over which a receiver smooths, and the most noise, in metres, that this leaves
FEWEST, PROBES = 50, 100  # fixes that show a steady clock, and the places at which it is sought
EVEN = 0.005, 0.15  # the usual change from step to step: real logs have 0.01 up, and drawn lines 0.17 up or none
TURNING, WALKING = 5.0, 2.5  # seconds in which a rider rounds a corner, and metres a second that no walker keeps up
SWINGS = 0.73  # the share of the turns of white noise that go against the one before: arccos(-2/3) / pi
CRUISE = 10.0  # metres a second; longer steps without times are taken to have lasted longer


class Clock(NamedTuple):
    time: Floats  # of each input point, in seconds or NaN; and a spare one, for the source NONE
    is_guessed: bool  # from the steps, so it shows no pause


def in_time_order(tracks: Chains, time: Floats) -> Ints | slice:
    """The order of the points by time, for the tracks that this makes smoother.

    A clock may start anew for each trip, and several receivers may have logged at once.
    """
    track, known = runs.run_of_member(tracks.offsets), np.isfinite(time)
    if not (np.diff(time[known]) < 0)[np.diff(track[known]) == 0].any():
        return slice(None)
    stored = np.arange(len(time))
    timed = np.lexsort([time[np.maximum.accumulate(stored * known)], track])
    before, after = (np.diff(runs.steps(tracks.points[order], tracks.offsets), prepend=0) for order in (stored, timed))
    return np.where((runs.sums(np.abs(after) - np.abs(before), tracks.offsets) < 0)[track], timed, stored)


def is_logged(tracks: Chains, time: Floats) -> Bools:
    """For each track, whether its times are those of one receiver that logs every few seconds."""
    lapse, step = runs.steps(time, tracks.offsets), np.abs(runs.steps(tracks.points, tracks.offsets))
    ticks = runs.sums(lapse > 0, tracks.offsets, np.intp)
    usual = runs.quantiles(np.where(lapse > 0, lapse, np.nan), tracks.offsets) * ticks / np.maximum(tracks.sizes - 1, 1)
    return (usual <= LOGGED) & (runs.quantiles(step, tracks.offsets) < FASTEST * usual)


def keeps_time(tracks: Chains, time: Floats) -> Bools:
    """For each track, whether nine of its lapses in ten are the usual one."""
    usual, long = runs.quantiles(runs.steps(time, tracks.offsets), tracks.offsets, np.c_[[0.5, 0.9]])
    return long <= (1 + EVEN[1]) * usual


def guessed_times(tracks: Chains) -> Floats | None:
    """Times for the tracks whose steps show a steady clock, NaN for the others, and None if there are none.

    Such steps are a speed: it changes little from one to the next, and more over several. It changes less smoothly
    than the steps of a computed curve, and more smoothly than noise would make it.
    """
    is_steady = tracks.sizes >= FEWEST
    for probes, leeway in (AROUND, 1.5), (PROBES, 1):  # a glance spares most tracks the closer look
        at, offsets = evenly_chosen(tracks.offsets, np.minimum(tracks.sizes, probes) * is_steady)
        step = np.abs(np.diff(tracks.points[runs.windows(at, tracks.offsets, 2 * AROUND)])).T
        first, second, third, *_, last = np.log(np.where(step > 0, step, np.nan))
        changes = first - second, first - 2 * second + third, first - last, step[0]
        change, jerk, lasting, usual = (runs.quantiles(own, offsets) for own in changes)
        is_steady = change < leeway * EVEN[1]
        if not is_steady.any():
            return None
    is_steady &= (change > EVEN[0]) & (2 * jerk > change) & (lasting > jerk)
    lapse = np.where(is_steady, np.maximum(usual / CRUISE, 1), np.nan)
    return np.arange(len(tracks.points)) * runs.spread(lapse, tracks.offsets) if is_steady.any() else None


def as_clocked(tracks: Chains, time: Floats) -> Chains:
    """Keeping the ends of steps that are long only since they took long, unless a leap reaches them too.

    Some loggers store a fix only where the way turns, and any may lose its signal.
    """
    offsets = tracks.offsets
    step, lapse = (np.abs(runs.steps(own, offsets)) for own in (tracks.points, time))
    usual, tick = (runs.spread(runs.quantiles(own, offsets), offsets) for own in (step, lapse))
    pace, top = (runs.spread(own, offsets) for own in _speeds(tracks, time))
    is_long = step > 2 * usual
    is_leap = is_long & ~(step < top * lapse)
    is_travel = is_long & (lapse > 2 * tick) & (AROUND * step > pace * lapse)  # or most of that time was a rest
    is_kept = (is_travel | np.roll(is_travel, 1)) & ~(is_leap | np.roll(is_leap, 1))
    return replace(tracks, role=np.maximum(tracks.role, is_kept * np.int8(Role.KEEP)))


def is_on_time(tracks: Chains, time: Floats) -> Bools:
    """For each step, whether it and one beside it are travel onward at one pace: the log's rate may have changed."""
    step, lapse = runs.steps(tracks.points, tracks.offsets), np.abs(runs.steps(time, tracks.offsets))
    is_travel = (np.abs(step) < runs.spread(_speeds(tracks, time)[1], tracks.offsets) * lapse) & (lapse < REST)
    product = step * np.roll(step, -1).conj()
    goes_on = (product.real > 0) & (
        PRIORS.leap * np.abs(product) > np.maximum(squared(step), np.roll(squared(step), -1))
    )
    goes_on &= is_travel & np.roll(is_travel, -1)
    return goes_on | np.roll(goes_on, 1)


def _speeds(tracks: Chains, time: Floats) -> tuple[Floats, Floats]:
    """The usual speed of each track, and one that it does not exceed. Over a single step, noise would add to them."""
    ahead = np.minimum(np.arange(len(time)) + STRIDE, runs.spread(tracks.offsets[1:] - 1, tracks.offsets))
    lapse = time[ahead] - time
    speed = np.abs(tracks.points[ahead] - tracks.points) / np.where(lapse != 0, lapse, np.nan)
    usual, high = runs.quantiles(speed, tracks.offsets, np.c_[[0.5, 0.9]])
    return usual, high * (1 + PRIORS.paced_steps)


def as_ridden(chains: Chains, time: Floats) -> Chains:
    """With what is known of sparse rides, whose way can take any turn from one fix to the next.

    Where the turns are the way's and not the noise's, only a speed speaks against a fix, and what looks like more noise
    than a receiver's is shape.
    """
    offsets, lapse = chains.offsets, np.abs(runs.steps(time, chains.offsets))
    speed = np.abs(runs.steps(chains.points, offsets)) / np.where(lapse > 0, lapse, np.nan)
    usual, top = _speeds(chains, time)
    is_ride = (runs.quantiles(lapse, offsets) >= TURNING) & (usual > WALKING) & (usual < FASTEST) & ~chains.is_traced
    if not is_ride.any():
        return chains
    turns = Turns(chains.points, offsets)
    swings = turns.count(turns.angle * turns.next(turns.angle) < 0)
    is_ride &= swings < SWINGS * (chains.sizes - 3) - np.sqrt(chains.sizes)  # two standard deviations
    is_reached = np.fmax(speed, np.roll(speed, 1)) < runs.spread(top * is_ride, offsets)
    is_rough = is_ride & np.isnan(chains.noise) & (rough_noise(turns) > GOOD_RECEIVER) & ~is_simplified(turns)
    role = np.maximum(chains.role, is_reached * np.int8(Role.KEEP))
    return replace(chains, noise=np.where(is_rough, GOOD_RECEIVER, chains.noise), role=role)


def as_logged(chains: Chains, time: Floats) -> Chains:
    """With what the fit cannot see for itself in the chains that a receiver has logged.

    A filter, or rounding, hides the noise from one fix to the next, but not over several. And a fix that is alone in
    time has no neighbours to speak against it.
    """
    runs_back = 2 * runs.sums(runs.steps(time, chains.offsets) < 0, chains.offsets, np.intp) > chains.sizes
    time = np.where(runs.spread(runs_back, chains.offsets), -time, time)  # as a line of a network may
    is_asked = is_logged(chains, time) & np.isnan(chains.noise) & ~chains.is_traced
    if not is_asked.any():
        return chains
    lapse = runs.steps(time, chains.offsets)
    usual = runs.spread(np.where(is_asked, runs.quantiles(lapse, chains.offsets), np.inf), chains.offsets)
    lapse = lapse / np.maximum(np.abs(runs.steps(chains.source, chains.offsets)), 1)  # those left out are company
    is_alone = np.minimum(lapse, np.roll(lapse, 1)) > AROUND / 2 * np.maximum(usual, 1)
    coarse = chains.keeping(runs.ranges(0 * chains.sizes, chains.sizes) % FILTER == 0)
    turns = Turns(chains.points, chains.offsets)
    fine, rough = rough_noise(turns), rough_noise(Turns(coarse.points, coarse.offsets))
    is_rounded = turns.count(turns.is_straight) > chains.sizes / AROUND
    # A receiver that reports centimetres is believed.
    is_coarse = is_asked & (rough > FILTERED / 100) & (runs.quantiles(chains.accuracy, chains.offsets) > FILTERED / 2)
    is_coarse &= ~is_simplified(turns)
    is_hidden = is_coarse & ((rough > 2 * fine) | is_rounded) & (fine < FILTERED) & (coarse.sizes > AROUND)
    noise = np.where(is_hidden, np.minimum(rough, FILTERED), chains.noise)
    # Where the signal was lost, nothing says how the way bent: it goes straight from one sound fix to the next.
    step = np.abs(runs.steps(chains.points, chains.offsets))
    is_paced = step < AROUND * runs.spread(runs.quantiles(step, chains.offsets), chains.offsets)
    is_blind = (lapse > 2 * AROUND * np.maximum(usual, 1)) & ~is_paced
    is_corner = (is_blind & (is_alone | np.roll(is_paced, 1))) | (np.roll(is_blind, 1) & (is_alone | is_paced))
    role = np.where(is_corner, np.int8(Role.CORNER), is_alone * np.int8(Role.KEEP))
    if role.any():  # where fixes scribble, those around a gap are the worst
        scribbles = is_scribble(chains.points, chains.offsets, runs.spread(fine, chains.offsets))
        role *= runs.spread(~scribbles, chains.offsets)
    bias = GOOD_RECEIVER * (is_coarse & (rough > FILTERED / 10))
    return replace(chains, noise=noise, bias=bias, role=np.maximum(chains.role, role))
