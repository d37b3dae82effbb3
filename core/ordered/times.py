"""What the clock of a log tells: the order of its fixes, and the leaps that no traveller makes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, unit
from ..base.chains import Chains
from ..base.options import Role
from ..base.results import NONE, Reason
from ..geometry.paths import moving_mean
from ..model.noise import rough_noise
from ..model.priors import PRIORS
from ..model.turns import Turns

LOGGED = 10.0  # seconds between fixes, up to which they come from a logger and not from a surveyor's hand
GOOD_RECEIVER, POOR_RECEIVER = 1.5, 3.0  # metres: the usual slow errors of consumer receivers, along one axis
FASTEST = 100.0  # metres a second, on land
ACCELERATION, SWERVE = 4.0, 40.0  # m/s², as in hard braking; and the most that a velocity changes in all, in m/s
SURPRISE = 6.0  # in median departures of a step from those around it
WORST_ERROR = 60.0  # metres; that of a fix among towers, or from a receiver that has lost most satellites
AROUND = 5  # steps that show the velocity
SETTLING = 60  # fixes at either end of a log that may have been taken without a lock on the satellites
FILTER, FILTERED = 5, 0.5  # fixes over which a receiver smooths, and the most noise, in metres, that this leaves
UNFILTERED = 1.0  # metres; a smaller departure is more the traveller's than the receiver's
CHANCE = 1.5  # times the usual unrest, which even noise reaches now and then
RIVALS = 50  # leaps after one, among which its return is sought
SHORTEST_RUN = 10  # fixes; a shorter one that is displaced is not worth moving back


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
    return (usual <= LOGGED) & (runs.quantiles(step, tracks.offsets, 0.75) < FASTEST * usual)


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
    is_hidden = is_coarse & ((rough > 2 * fine) | is_rounded) & (fine < FILTERED) & (coarse.sizes > AROUND)
    noise = np.where(is_hidden, np.minimum(rough, FILTERED), chains.noise)
    # Where the signal was lost, nothing says how the way bent: it goes straight from one sound fix to the next.
    step = np.abs(runs.steps(chains.points, chains.offsets))
    is_paced = step < AROUND * runs.spread(runs.quantiles(step, chains.offsets), chains.offsets)
    is_blind = (lapse > SHORTEST_RUN * np.maximum(usual, 1)) & ~is_paced
    is_corner = (is_blind & (is_alone | np.roll(is_paced, 1))) | (np.roll(is_blind, 1) & (is_alone | is_paced))
    # A long step that took long is no leap, so no burst begins or ends there.
    is_kept = ~is_paced & (lapse > AROUND * np.maximum(usual, 1))
    role = np.where(is_corner, np.int8(Role.CORNER), (is_alone | is_kept | np.roll(is_kept, 1)) * np.int8(Role.KEEP))
    bias = GOOD_RECEIVER * (is_coarse & (rough > FILTERED / 10))
    return replace(chains, noise=noise, bias=bias, role=np.maximum(chains.role, role))


def without_leaps(tracks: Chains, time: Floats, reason: Ints) -> Chains:
    """Without cold starts, and the runs of fixes that leap away and back. A run that is only displaced is moved back.

    The fixes that go or move are marked in `reason`, and those that move lose their source. Where a log has no
    accuracies, the unrest of its velocity stands for them.
    """
    excess, limit, unrest = _departures(tracks, time)
    has_accuracy = runs.maxima(tracks.accuracy, tracks.offsets) > runs.minima(tracks.accuracy, tracks.offsets)
    tracks = replace(tracks, accuracy=tracks.accuracy * np.where(runs.spread(has_accuracy, tracks.offsets), 1, unrest))
    leap, is_clean = _leaps(excess, limit)
    if not len(leap):
        return tracks
    # Another receiver still travels, while the fixes from a mast jump about.
    usual = runs.quantiles(np.abs(excess), tracks.offsets)[runs.run_at(leap, tracks.offsets)]
    onward = runs.quantiles(np.abs(excess), np.r_[0, leap, len(excess)])[1:]
    excess, is_calm = excess[leap], onward < SURPRISE / 2 * usual + ACCELERATION
    points, verdict = tracks.points.copy(), np.full(len(time), Reason.USED, np.int8)
    first, last = runs.bounds_at(leap, tracks.offsets)
    by_track = runs.offsets_of_labels(first)
    is_major = 2 * np.abs(excess) > runs.spread(runs.maxima(np.abs(excess), by_track), by_track)
    is_only = is_major & runs.spread(runs.sums(is_major, by_track, np.intp) == 1, by_track)
    own = 0
    while own < len(leap):
        at, size = leap[own], abs(excess[own])
        later = np.arange(own + 1, min(np.searchsorted(leap, last[own]), own + RIVALS))
        miss, smaller = np.abs(excess[later] + excess[own]), np.minimum(np.abs(excess[later]), size)
        extent = np.abs(points[at + 1 : leap[later].max(initial=at) + 1] - points[at + 1])
        extent = np.maximum.accumulate(extent)[leap[later] - at - 1]
        # A run is elsewhere if it moves less than it has leapt. One from a mast need not return to where it left.
        is_away = ((extent < smaller) & (miss < smaller)) | (smaller > 2 * extent + WORST_ERROR)
        is_away &= (smaller > size / 4) & (2 * (leap[later] - at) < last[own] - first[own])
        # Among towers, leaps are many, and some cancel by chance. A switch of receiver makes two clean ones.
        is_shifted = (miss < size / 3) & (later == own + 1) & is_clean[own] & is_clean[later] & is_calm[own]
        is_shifted &= (2 * (leap[later] - at) < last[own] - first[own]) & (extent > np.minimum(size, WORST_ERROR) / 2)
        settling = min(SETTLING, (last[own] - first[own]) // 4)
        if is_shifted.any():
            run = slice(at + 1, leap[own + 1] + 1)
            points[run] -= np.linspace(excess[own], -excess[own + 1], run.stop - run.start)
            verdict[run], own = Reason.DISPLACED, own + 1
        elif is_away.any():
            own = int(later[is_away.argmax()])
            verdict[at + 1 : leap[own] + 1] = Reason.TOO_FAST
        elif at - first[own] < (settling if size > WORST_ERROR else min(AROUND, settling)):
            verdict[first[own] : _settled(points[at : at + 2 * settling + 2]) + at] = Reason.COLD_START
        elif last[own] - at < settling and size > WORST_ERROR:
            verdict[at + 1 : last[own] + 1] = Reason.TOO_FAST
        elif is_clean[own] and is_calm[own] and is_only[own] and _is_sidestep(points, at, excess[own]):
            # A switch that is never undone: the part with less to say for itself joins the other.
            parts = slice(first[own], at + 1), slice(at + 1, last[own] + 1)
            poorer = int(np.argmin([np.sum(tracks.accuracy[part] ** -2.0) for part in parts]))
            points[parts[poorer]] += excess[own] * (1 - 2 * poorer)
            verdict[parts[poorer]] = Reason.DISPLACED
        own += 1
    is_wrong = (verdict != Reason.USED) & (tracks.role == Role.NONE)
    reason[tracks.source[is_wrong]] = verdict[is_wrong]
    moved = replace(
        tracks, points=np.where(is_wrong, points, tracks.points), source=np.where(is_wrong, NONE, tracks.source)
    )
    return moved.keeping(~is_wrong | (verdict == Reason.DISPLACED))


def _departures(tracks: Chains, time: Floats) -> tuple[Points, Floats, Floats]:
    """How far each fix's step departs from the velocity around it, how far it may, and the unrest nearby."""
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
    speed[at] = np.nan_to_num(np.hypot(x, y)) * (at - first > np.minimum(SETTLING, (last - first) / 2))
    swerve = runs.spread(np.clip(2 * runs.maxima(speed, offsets), ACCELERATION, SWERVE), offsets)
    braking = np.maximum(lapse, 1) * np.minimum(ACCELERATION * np.maximum(lapse, 1), swerve)
    # Multipath shakes the fixes along the way as much as across it, and a bend does not.
    is_shaken = (overall > UNFILTERED) & (usual <= 2) & np.isfinite(size)
    unrest = np.where(is_shaken, np.minimum(size / np.maximum(lapse / usual, 1) / (overall + 1e-9), 2 * SURPRISE), 1)
    # A blunder spoils two steps, and says nothing about the fixes around it.
    unrest = moving_mean(np.minimum(unrest, np.roll(unrest, 2)), offsets, AROUND)
    unrest = np.maximum(unrest / runs.spread(CHANCE * runs.quantiles(unrest, offsets) + 1e-9, offsets), 1)
    limit = SURPRISE * np.fmax(overall, nearby) + braking
    # A receiver that closes in on its place starts faster than it ever travels.
    rushed = at[(at == first) & (np.hypot(x, y) > swerve[at])]
    excess[rushed], limit[rushed] = step[rushed], 0
    return np.nan_to_num(excess), limit, unrest


def _leaps(excess: Points, limit: Floats) -> tuple[Ints, Bools]:
    """The fixes whose step departs too far, and whether each is the only one around that departs much."""
    leap, padded = np.flatnonzero(np.abs(excess) > limit), np.pad(excess, SHORTEST_RUN)

    def around(reach: int) -> Points:
        return padded[SHORTEST_RUN + leap[:, None] + np.r_[-reach:0, 1 : reach + 1]]

    # A blunder or two are back at once, and are left to the fit.
    for reach in (1, 2):
        leap = leap[(around(reach).sum(axis=1) / excess[leap]).real > -0.5]
    return leap, np.abs(around(SHORTEST_RUN)).max(axis=1) < np.abs(excess[leap]) / 3


def _is_sidestep(points: Points, at: int, leap: complex) -> bool:
    """Whether the way carries on beside itself. A leap along it may be a fault of the clock."""
    before, after = np.diff(points.take([at - AROUND, at, at + 1, at + 1 + AROUND], mode="clip"))[::2]
    is_aside = abs((leap * unit(before + after).conj()).imag) > PRIORS.worst_noise
    return bool(is_aside and abs(leap) < 2 * WORST_ERROR and abs(after - before) < abs(after + before) / 2)


def _settled(points: Points) -> int:
    """After how many fixes a receiver has stopped closing in, faster than it travels, in the direction of its leap."""
    step = np.diff(points)
    along = (step * unit(step[:1]).conj()).real
    return int(1 + np.minimum.accumulate(along[1:] > np.median(np.abs(step[len(step) // 2 :]))).sum())
