"""The leaps that no traveller makes: cold starts, fixes from a cell mast, and switches of receiver."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, segment_distance, unit
from ..base.chains import Chains
from ..base.options import Role
from ..base.results import NONE, Reason
from ..model.priors import PRIORS
from .motion import (
    CHANCE,
    CLOSING,
    KEPT_UP,
    RIVALS,
    SETTLING,
    SURPRISE,
    Motion,
    is_undone,
    motion_of,
    unrest_of,
    with_ticks,
)
from .switches import CLEAN, displacements
from .times import AROUND, FEWEST, REST, TURNING, WORST_ERROR

TRAVEL = 4.0  # metres of leap that a metre of steady travel is worth


def without_leaps(tracks: Chains, time: Floats, is_guessed: bool, reason: Ints) -> Chains:
    """Without cold starts, and the runs of fixes that leap away and back. A run that is only displaced is moved back.

    The fixes that go or move are marked in `reason`, and those that move lose their source. Where a log has no
    accuracies, the unrest of its velocity stands for them. By guessed times, a leap may be a pause.
    """
    ticks = with_ticks(tracks, time) if is_guessed else time
    logs = np.flatnonzero(runs.sums(np.isfinite(ticks), tracks.offsets, np.intp))
    if not len(logs):
        return tracks
    at, verdict = tracks.members(logs), np.full(len(time), Reason.USED, np.int8)
    points, accuracy = tracks.points.copy(), np.array(tracks.accuracy)
    outings = tracks.take(logs) if is_guessed else _outings(tracks.take(logs), ticks[at])
    points[at], accuracy[at], verdict[at] = _judged(outings, ticks[at], np.isfinite(time[at]), is_guessed)
    is_wrong = verdict != Reason.USED
    reason[tracks.source[is_wrong]] = verdict[is_wrong]
    tracks = replace(tracks, points=points, source=np.where(is_wrong, NONE, tracks.source), accuracy=accuracy)
    return tracks.keeping(~is_wrong | (verdict == Reason.DISPLACED))


def _outings(logs: Chains, time: Floats) -> Chains:
    """Cut where the receiver was off, as it starts cold again. Each part has enough fixes to show its travel."""
    lapse = runs.steps(time, logs.offsets)
    usual = runs.spread(runs.quantiles(lapse, logs.offsets), logs.offsets)
    bounds = np.union1d(logs.offsets, 1 + np.flatnonzero(lapse > np.maximum(REST, FEWEST * usual)))
    starts = bounds[:-1][np.diff(bounds) >= FEWEST]
    return logs.cut(np.union1d(logs.offsets, starts[starts - runs.bounds_at(starts, logs.offsets)[0] >= FEWEST]))[0]


def _judged(tracks: Chains, ticks: Floats, is_timed: Bools, is_guessed: bool) -> tuple[Points, Floats, Ints]:
    """The place, accuracy and reason of each fix."""
    motion = motion_of(tracks, ticks, is_guessed)
    shift, leap = displacements(tracks, motion, _lasting(motion, is_guessed), is_guessed)
    points, verdict = tracks.points - shift, np.full(len(shift), Reason.USED, np.int8)
    first, last = runs.bounds_at(leap, tracks.offsets)
    by_log = runs.offsets_of_labels(first)
    for low, high in zip(by_log, by_log[1:]):
        own = _elsewhere(points, motion, first[low], last[low], leap[low:high], is_guessed)
        verdict[first[low] : last[low] + 1] = own
    closing, cause = _closing_in(tracks.offsets, motion, verdict, is_guessed)
    verdict[closing] = cause
    verdict[(shift != 0) & (verdict == Reason.USED)] = Reason.DISPLACED
    # The fit would find most lone ones too, but not beside a stop, nor where passes are merged.
    is_far = motion.is_leap & (np.abs(motion.step) > WORST_ERROR)
    lone = np.flatnonzero(is_far[1:] & is_far[:-1]) + 1
    verdict[lone[is_undone(motion, lone) & (verdict[lone] == Reason.USED)]] = Reason.TOO_FAST
    verdict[tracks.role != Role.NONE] = Reason.USED
    is_moved = verdict == Reason.DISPLACED
    stays = is_moved | (verdict == Reason.USED)
    has_accuracy = runs.maxima(tracks.accuracy, tracks.offsets) > runs.minima(tracks.accuracy, tracks.offsets)
    is_telling = stays & np.roll(stays, -1) & is_timed & ~runs.spread(has_accuracy, tracks.offsets)
    accuracy = tracks.accuracy * unrest_of(motion, tracks.offsets, is_telling)
    return np.where(is_moved, points, tracks.points), accuracy, verdict


def _lasting(motion: Motion, is_guessed: bool) -> Ints:
    """The leaps, but for those of a blunder or two, which are back at once and are left to the fit."""
    leap = np.flatnonzero(motion.is_leap)
    if is_guessed:
        is_far = np.abs(motion.step) > WORST_ERROR + motion.top_speed * motion.lapse
        leap = leap[is_far.take(leap[:, None] + np.arange(-AROUND, AROUND + 1), mode="clip").any(axis=1)]
    return leap[~is_undone(motion, leap)]


def _elsewhere(points: Points, motion: Motion, first: int, last: int, leap: Ints, is_guessed: bool) -> Ints:
    """The reason of each fix of one log. Of the pieces between leaps, those stay with the most travel less leaping."""
    log = slice(first, last + 1)
    points, step, jitter, lapse = points[log], motion.step[log], motion.jitter[log], motion.lapse[log]
    pieces = np.r_[0, leap + 1 - first, len(points)]
    start, end, count = pieces[:-1], pieces[1:] - 1, runs.sizes_of(pieces)
    reach, gone = (
        np.append(0, np.nancumsum(own)) for own in (motion.top_speed[first] * lapse, np.fmax(np.abs(step) - jitter, 0))
    )
    away = np.abs(points - runs.spread(points[start], pieces))
    # It may have come back, or gone round.
    steady = runs.sums(np.abs(step) * motion.is_steady[log], pieces)
    way = np.max([away[end], runs.quantiles(away, pieces, 0.9), steady], axis=0)
    straightness = way / np.maximum(gone[end] - gone[start], way + TINY)
    gain = TRAVEL * way * straightness * np.minimum(count / (2 * AROUND), 1) ** 2 - PRIORS.worst_noise
    is_sure = count > (SETTLING if is_guessed else len(points) / 2)
    is_sure[[0, -1]] |= count[[0, -1]] > min(SETTLING, len(points) / 3)
    width = np.pad(np.abs(step[end[:-1]]), 1)
    is_sure |= gain > TRAVEL * np.maximum(width[:-1], width[1:])  # it travels farther than it has leapt
    if is_guessed:
        is_sure |= (gain > PRIORS.worst_noise) & (straightness > 0.5)
        is_sure[-1] = True
    is_sure[gain.argmax()] |= not is_sure.any()
    core = np.flatnonzero(is_sure)[[0, -1]]

    best, before, is_reached, sure = gain.copy(), np.full(len(start), NONE), np.zeros(len(start), bool), 0
    for piece in range(1, len(start)):
        earlier = np.arange(max(sure, piece - RIVALS), piece)
        jump = np.abs(points[start[piece]] - points[end[earlier]])
        beyond = jump - reach[start[piece]] + reach[end[earlier]]
        cost = np.maximum(beyond, jump / (2 * AROUND))  # even a possible one is likely a detour
        cost[(beyond > WORST_ERROR) & (not is_guessed and not core[0] < piece <= core[1])] = np.inf
        cost[-1] /= 2  # a leap that is left as it is may be a pause
        choice = np.argmax(best[earlier] - cost)
        if piece > core[0] or best[earlier[choice]] > cost[choice]:
            best[piece] += best[earlier[choice]] - cost[choice]
            before[piece], is_reached[piece] = earlier[choice], 2 * beyond[choice] < jump[choice] + WORST_ERROR
        sure = piece if is_sure[piece] else sure
    verdict, piece = np.full(len(start), Reason.TOO_FAST), int(core[1] + best[core[1] :].argmax())
    while piece != NONE:
        between, anchors = slice(before[piece] + 1, piece), points[[end[before[piece]], start[piece]]]
        verdict[between] = Reason.TOO_FAST if is_reached[piece] else Reason.COLD_START
        # A few fixes between two pauses are near the way.
        if (
            is_guessed
            and before[piece] != NONE
            and (segment_distance(points[start[between]], *anchors) < WORST_ERROR).all()
        ):
            verdict[between] = Reason.USED
        verdict[piece], piece = Reason.USED, before[piece]
    return verdict.repeat(count)


def _closing_in(offsets: Ints, motion: Motion, verdict: Ints, is_guessed: bool) -> tuple[Ints, Ints]:
    """The fixes after leaps, or after a fast first step, whose steps keep shrinking; and their reasons."""
    speed, is_gone = np.abs(motion.step) / motion.lapse, verdict != Reason.USED
    start = np.union1d(np.flatnonzero(is_gone[:-1] & ~is_gone[1:]) + 1, offsets[:-1][np.diff(offsets) > 2 * AROUND])
    start = start[np.isfinite(motion.excess[start]) & ~is_gone[start]]
    first, last = runs.bounds_at(start, offsets)
    own, top = speed[np.minimum(start[:, None] + np.arange(SETTLING), last[:, None] - 1)], motion.top_speed[start]
    least = np.fmin.accumulate(own, axis=1)
    is_closing = (least[:, KEPT_UP:] < CLOSING * least[:, :-KEPT_UP]) | (own[:, :-KEPT_UP] > top[:, None])
    most = np.subtract(*np.cumsum(~is_gone)[np.array([last, start])]) // 3  # of the fixes that are left
    count = np.minimum(is_closing.argmin(axis=1), most)
    # Braking sheds speed evenly. A receiver sheds a share of it with each fix, so most is gone by halfway.
    halfway = np.take_along_axis(own, count[:, None] // 2 + np.arange(3), 1).mean(axis=1)
    at, lapse = np.minimum(start[:, None] + np.arange(3), last[:, None]), motion.lapse[start]
    # Of two fixes, one may be a blunder.
    opening = (np.abs(motion.step[at].cumsum(axis=1)) / motion.lapse[at].cumsum(axis=1))[:, 1:].min(axis=1)
    is_fast = (count > AROUND) & (opening > 2 * halfway) & (CLOSING * opening > top)
    is_fast &= lapse <= (2 if is_guessed else TURNING)
    is_fast &= opening * lapse > CLEAN * motion.jitter[start]
    is_fast |= np.minimum(opening, own[:, :3].min(axis=1)) > CHANCE * top + CLEAN * motion.jitter[start]
    # A stale position is left in one leap, with nothing to close.
    has_closed = is_gone[start - 2] & (speed[start - 2] > speed[start]) & (2 * speed[start - 2] > speed[start - 1])
    has_closed |= (verdict[start - 1] == Reason.COLD_START) & (SURPRISE * speed[start] > speed[start - 1])
    count *= is_fast | has_closed & (start > first)
    if count.any():
        count = np.maximum(count, np.minimum(_until_closed(motion, start, count), most))
    return runs.ranges(start, count), np.where(start > first, verdict[start - 1], Reason.COLD_START).repeat(count)


def _until_closed(motion: Motion, start: Ints, count: Ints) -> Ints:
    """Against the travel, steps stop shrinking after `count`, but the velocity goes on changing as it did at first."""
    ranks = np.arange(SETTLING)
    bounds = start[:, None] + ranks + AROUND * np.arange(3)[:, None, None]
    totals = (np.append(0, np.nancumsum(own)) for own in (motion.step, motion.lapse))
    way, time = (np.diff(own.take(bounds, mode="clip"), axis=0) for own in totals)
    surplus = way[0] - way[1] * time[0] / (time[1] + TINY)
    # About a third of the error that is left shows in so few steps.
    is_off = (surplus * unit(surplus[:, :1]).conj()).real > PRIORS.worst_noise / 3 + motion.jitter[start, None]
    return (is_off | (ranks < count[:, None])).argmin(axis=1) * (count > 0)
