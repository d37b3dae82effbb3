"""The leaps that no traveller makes: cold starts, fixes from a cell mast, and switches of receiver."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, unit
from ..base.chains import Chains
from ..base.options import Role
from ..base.results import NONE, Reason
from ..geometry.paths import moving_mean
from ..model.priors import PRIORS
from .times import AROUND, FASTEST, LOGGED, WORST_ERROR

ACCELERATION, SWERVE = 4.0, 40.0  # m/s², as in hard braking; and the most that a velocity changes in all, in m/s
SURPRISE = 6.0  # in median departures of a step from those around it
SETTLING = 60  # fixes at either end of a log that may have been taken without a lock on the satellites
STROLL = 1.0  # metres a second; no traveller's top speed is less
CLOSING = 0.9  # of the step before; the steps of a receiver that closes in on its place shrink faster
UNFILTERED = 1.0  # metres; a smaller departure is more the traveller's than the receiver's
CHANCE = 1.5  # times the usual unrest, which even noise reaches now and then
RIVALS = 50  # leaps after one, among which its return is sought


class Departures(NamedTuple):
    """Of each fix's step from the velocity around it."""

    excess: Points
    limit: Floats
    lapse: Floats  # seconds, of which a clock that stands still has the usual number
    unrest: Floats  # nearby, as a multiple of the usual
    top_speed: Floats  # of its log, but for the start


def without_leaps(tracks: Chains, time: Floats, is_guessed: bool, reason: Ints) -> Chains:
    """Without cold starts, and the runs of fixes that leap away and back. A run that is only displaced is moved back.

    The fixes that go or move are marked in `reason`, and those that move lose their source. Where a log has no
    accuracies, the unrest of its velocity stands for them.
    """
    found = _departures(tracks, time)
    has_accuracy = runs.maxima(tracks.accuracy, tracks.offsets) > runs.minima(tracks.accuracy, tracks.offsets)
    unrest = np.where(runs.spread(has_accuracy, tracks.offsets), 1, found.unrest)
    tracks = replace(tracks, accuracy=tracks.accuracy * unrest)
    points, verdict = _mended(tracks, found, is_guessed)
    verdict[_cold_starts(points, tracks.offsets, found, verdict == Reason.COLD_START)] = Reason.COLD_START
    is_wrong = (verdict != Reason.USED) & (tracks.role == Role.NONE)
    reason[tracks.source[is_wrong]] = verdict[is_wrong]
    moved = replace(
        tracks, points=np.where(is_wrong, points, tracks.points), source=np.where(is_wrong, NONE, tracks.source)
    )
    return moved.keeping(~is_wrong | (verdict == Reason.DISPLACED))


def _mended(tracks: Chains, found: Departures, is_guessed: bool) -> tuple[Points, Ints]:
    """The points with displaced runs moved back, and the reason of each. By guessed times, a leap may be a pause."""
    points, verdict = tracks.points.copy(), np.full(len(tracks.points), Reason.USED, np.int8)
    leap, is_clean = _leaps(found.excess, found.limit)
    if not len(leap):
        return points, verdict
    # Another receiver still travels, while the fixes from a mast jump about.
    usual = runs.quantiles(np.abs(found.excess), tracks.offsets)[runs.run_at(leap, tracks.offsets)]
    stretches = np.union1d(leap, tracks.offsets)
    onward = runs.quantiles(np.abs(found.excess), stretches)[np.searchsorted(stretches, leap)]
    excess, is_calm = found.excess[leap], onward < SURPRISE / 2 * usual + ACCELERATION
    first, last = runs.bounds_at(leap, tracks.offsets)
    by_track = runs.offsets_of_labels(first)
    is_major = 2 * np.abs(excess) > runs.spread(runs.maxima(np.abs(excess), by_track), by_track)
    is_only = is_major & runs.spread(runs.sums(is_major, by_track, np.intp) == 1, by_track)
    longest = np.minimum((last - first) / 2, SETTLING if is_guessed else np.inf)
    own = 0
    while own < len(leap):
        at, size, settling = leap[own], abs(excess[own]), min(SETTLING, (last[own] - first[own]) // 4)
        later = np.arange(own + 1, min(np.searchsorted(leap, last[own]), own + RIVALS))
        miss, smaller = np.abs(excess[later] + excess[own]), np.minimum(np.abs(excess[later]), size)
        extent = np.abs(points[at + 1 : leap[later].max(initial=at) + 1] - points[at + 1])
        extent = np.maximum.accumulate(extent)[leap[later] - at - 1]
        # A run is elsewhere if it moves less than it has leapt. One from a mast need not return to where it left.
        is_away = ((extent < smaller) & (miss < smaller)) | (smaller > 2 * extent + WORST_ERROR)
        is_away &= (smaller > size / 4) & (leap[later] - at < longest[own])
        # Among towers, leaps are many, and some cancel by chance. A switch of receiver makes two clean ones.
        is_switch, is_aside = is_clean[own] and is_calm[own], _is_sidestep(points, at, excess[own])
        is_shifted = (miss < size / 3) & (later == own + 1) & is_clean[later]
        is_shifted &= (2 * (leap[later] - at) < last[own] - first[own]) & (extent > np.minimum(size, WORST_ERROR) / 2)
        is_early = at - first[own] < (settling if size > WORST_ERROR else min(AROUND, settling))
        if is_switch and is_shifted.any() and (is_aside or not is_guessed):
            run = slice(at + 1, leap[own + 1] + 1)
            points[run] -= np.linspace(excess[own], -excess[own + 1], run.stop - run.start)
            verdict[run], own = Reason.DISPLACED, own + 1
        elif is_away.any():
            own = int(later[is_away.argmax()])
            verdict[at + 1 : leap[own] + 1] = Reason.TOO_FAST
        elif is_early and (
            not is_guessed or size > WORST_ERROR + abs(points[at] - points[max(first[own], at - AROUND)])
        ):
            verdict[first[own] : at + 1] = Reason.COLD_START
        elif not is_guessed and last[own] - at < settling and size > WORST_ERROR:
            verdict[at + 1 : last[own] + 1] = Reason.TOO_FAST
        elif not is_guessed and is_switch and is_aside and is_only[own]:
            # A switch that is never undone: the part with less to say for itself joins the other.
            parts = slice(first[own], at + 1), slice(at + 1, last[own] + 1)
            poorer = int(np.argmin([np.sum(tracks.accuracy[part] ** -2.0) for part in parts]))
            points[parts[poorer]] += excess[own] * (1 - 2 * poorer)
            verdict[parts[poorer]] = Reason.DISPLACED
        own += 1
    return points, verdict


def _cold_starts(points: Points, offsets: Ints, found: Departures, has_leapt: Bools) -> Ints:
    """The first fixes of the logs that leap to their place, or close in on it: too fast, or fast and ever slower."""
    usual, jitter = (runs.quantiles(np.abs(own), offsets) for own in (runs.steps(points, offsets), found.excess))
    jitter = SURPRISE / 2 * jitter + UNFILTERED
    asked = found.top_speed[offsets[:-1]] > 0
    first, size, rank = offsets[:-1][asked, None], runs.sizes_of(offsets)[asked, None], np.arange(SETTLING)
    at, later = (np.minimum(first + own, first + size - 2) for own in (rank, rank + 2 ** np.arange(4)[:, None, None]))
    # Of two fixes in a row, one may be a blunder.
    way = np.minimum(np.abs(points[later] - points[at]), np.abs(points[later + 1] - points[at]))
    time = np.append(0, np.cumsum(np.fmax(np.abs(found.lapse), 0)))
    rush = way / (np.maximum(found.top_speed[first], STROLL) * (time[later] - time[at]) + jitter[asked, None])
    step = points[at + 1] - points[at]
    is_slower = (np.abs(step[:, 1:]) < CLOSING * np.abs(step[:, :-1])) & ((step[:, 1:] * step[:, :-1].conj()).real > 0)
    is_closing = is_slower[:, : AROUND - 1].all(axis=1) & (np.abs(step[:, 0]) > 2 * usual[asked])
    is_closing &= (found.lapse[at[:, 0]] <= LOGGED) | (rush[0, :, 0] > 2)  # between sparse fixes, traffic does that too
    is_cold = has_leapt[at] | (rush > 1).any(axis=0) | np.c_[is_closing, is_slower]
    is_cold[:, 0] = has_leapt[at[:, 0]] | (rush[..., 0] > 2).any(axis=0) | is_closing
    return at[np.minimum.accumulate(is_cold & (rank < size // 3), axis=1)]


def _departures(tracks: Chains, time: Floats) -> Departures:
    offsets = tracks.offsets
    step, lapse = runs.steps(tracks.points, offsets), runs.steps(time, offsets)
    usual = runs.spread(runs.quantiles(np.where(lapse > 0, lapse, np.nan), offsets), offsets)
    lapse = np.where(lapse == 0, usual, lapse)
    is_timed = (runs.quantiles(np.abs(step) / lapse, offsets) < FASTEST) & (tracks.sizes > 2 * AROUND)
    at = np.flatnonzero(runs.spread(is_timed, offsets))
    first, last = runs.bounds_at(at, offsets)
    around = np.clip(at - AROUND // 2, first, last - AROUND)[:, None] + np.arange(AROUND)
    x, y = (np.sort((own / lapse)[around])[:, AROUND // 2] for own in (step.real, step.imag))
    excess = np.full(len(step), np.nan, complex)
    excess[at] = np.where((lapse[at] > 0) & (at < last), step[at] - (x + 1j * y) * lapse[at], np.nan)
    size, blocks = np.abs(excess), runs.subdivided(offsets, SETTLING)[0]
    overall, nearby = (runs.spread(runs.quantiles(size, own), own) for own in (offsets, blocks))
    # A velocity changes by no more than a turn at the log's top speed, which a cold start does not set.
    speed = np.zeros(len(step))
    speed[at] = np.where(usual[at] > LOGGED, (np.abs(step) / lapse)[at], np.hypot(x, y))  # traffic stops and goes
    speed[at] = np.nan_to_num(speed[at]) * (at - first > np.minimum(SETTLING, (last - first) / 3))
    top = runs.spread(runs.maxima(speed, offsets), offsets)
    braking = np.maximum(lapse, 1) * np.minimum(
        ACCELERATION * np.maximum(lapse, 1), np.clip(2 * top, ACCELERATION, SWERVE)
    )
    # Multipath shakes the fixes along the way as much as across it, and a bend does not.
    is_shaken = (overall > UNFILTERED) & (usual <= 2) & np.isfinite(size)
    unrest = np.where(is_shaken, np.minimum(size / np.maximum(lapse / usual, 1) / (overall + 1e-9), 2 * SURPRISE), 1)
    # A blunder spoils two steps, and says nothing about the fixes around it.
    unrest = moving_mean(np.minimum(unrest, np.roll(unrest, 2)), offsets, AROUND)
    unrest = np.maximum(unrest / runs.spread(CHANCE * runs.quantiles(unrest, offsets) + 1e-9, offsets), 1)
    return Departures(np.nan_to_num(excess), SURPRISE * np.fmax(overall, nearby) + braking, lapse, unrest, top)


def _leaps(excess: Points, limit: Floats) -> tuple[Ints, Bools]:
    """The fixes whose step departs too far, and whether each is the only one around that departs much."""
    leap, padded = np.flatnonzero(np.abs(excess) > limit), np.pad(excess, 2 * AROUND)

    def around(reach: int) -> Points:
        return padded[2 * AROUND + leap[:, None] + np.r_[-reach:0, 1 : reach + 1]]

    # A blunder or two are back at once, and are left to the fit.
    for reach in (1, 2):
        leap = leap[(around(reach).sum(axis=1) / excess[leap]).real > -0.5]
    return leap, np.abs(around(2 * AROUND)).max(axis=1) < np.abs(excess[leap]) / 3


def _is_sidestep(points: Points, at: int, leap: complex) -> bool:
    """Whether the way carries on beside itself. A leap along it may be a fault of the clock."""
    before, after = np.diff(points.take([at - AROUND, at, at + 1, at + 1 + AROUND], mode="clip"))[::2]
    is_aside = abs((leap * unit(before + after).conj()).imag) > PRIORS.worst_noise
    return bool(is_aside and abs(leap) < 2 * WORST_ERROR and abs(after - before) < abs(after + before) / 2)
