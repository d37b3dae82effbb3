"""Switches of receiver, which move a run of fixes as a whole."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..base.chains import Chains
from ..model.priors import PRIORS
from .motion import ACCELERATION, RIVALS, STROLL, SURPRISE, Motion, is_undone
from .stops import SLOW
from .times import AROUND, POOR_RECEIVER, WORST_ERROR

CLEAN = SURPRISE / 2  # for each of two jumps, as they bear each other out
FAR = 2 * WORST_ERROR  # metres; two fixes of one place are no farther apart


class Jumps(NamedTuple):
    """The steps that stand out from the steady travel on both sides, whether or not a traveller could make them."""

    at: Ints
    first: Ints  # the fixes at which its log begins and ends
    last: Ints
    by: Points  # beyond that travel
    clarity: Floats  # in the changes of that travel from step to step
    is_aside: Bools  # a pause, or a fault of the clock, makes a jump along the way
    swerve: Floats  # the difference of the ways before and after it, over their sum: 1 at a right angle


def displacements(tracks: Chains, motion: Motion, leap: Ints, is_guessed: bool) -> tuple[Points, Ints]:
    """How far a switch of receiver has moved each fix, and the leaps that this does not explain."""
    points, shift = tracks.points, np.zeros(len(tracks.points), complex)
    at, first, last, by, clarity, is_aside, swerve = jumps = _jumps(tracks, motion)
    pairs = _switches(points, motion, jumps, is_guessed)
    for there, back in pairs:
        shift[at[there] + 1 : at[back] + 1] += np.linspace(by[there], -by[back], at[back] - at[there])
    leap = np.setdiff1d(leap, at[pairs])
    # A switch that is never undone is the log's only leap, and the way carries on beside itself.
    is_lone = np.isin(at, leap) & (np.searchsorted(leap, last) - np.searchsorted(leap, first) == 1) & (not is_guessed)
    is_lone &= is_aside & (clarity > SURPRISE) & (swerve < 0.5)
    is_lone &= (np.abs(by) < FAR) & (np.minimum(at - first, last - at) > AROUND)
    for own in np.flatnonzero(is_lone).tolist():
        parts = slice(first[own], at[own] + 1), slice(at[own] + 1, last[own] + 1)
        poorer = int(np.argmin([np.sum(tracks.accuracy[part] ** -2.0) for part in parts]))
        shift[parts[poorer]] += by[own] * (2 * poorer - 1)
    return shift, np.setdiff1d(leap, at[is_lone])


def _jumps(tracks: Chains, motion: Motion) -> Jumps:
    at = np.flatnonzero(np.abs(motion.excess) > np.maximum(PRIORS.worst_noise, CLEAN * motion.jitter))
    first, last = runs.bounds_at(at, tracks.offsets)
    around = np.clip(at + np.c_[[-2, -1, 1, 2]], first, last - 1)
    ways = motion.step[around] * (motion.lapse[at] / motion.lapse[around])
    way, doubt = ways.mean(axis=0), np.abs(np.diff(ways, axis=0)).mean(axis=0) / 2 + motion.jitter[at] + TINY
    by = motion.step[at] - way
    is_aside = np.abs((by * unit(way).conj()).imag) > PRIORS.worst_noise
    before, after = np.diff(tracks.points[np.clip(at + np.c_[[-AROUND, 0, 1, 1 + AROUND]], first, last)], axis=0)[::2]
    swerve = np.abs(after - before) / (np.abs(after + before) + TINY)
    jumps = Jumps(at, first, last, by, np.abs(by) / doubt, is_aside, swerve)
    return Jumps._make(own[(jumps.clarity > CLEAN) & ~is_undone(motion, at)] for own in jumps)


def _switches(points: Points, motion: Motion, jumps: Jumps, is_guessed: bool) -> Ints:
    """(runs, 2) the pairs of jumps that cancel, with calm travel between them."""
    at, first, last, by, clarity, is_aside, swerve = jumps
    is_odd, is_free, pairs = is_aside | motion.is_leap[at] & (not is_guessed), np.ones(len(at), bool), []
    # Without a clock, they may be hops between trips, or between the rows of a field.
    is_free &= (np.abs(by) < FAR) & (swerve < 1) | (not is_guessed)
    # The way back from a mast and the next way out to one cancel too, and would move the good fixes between them.
    far = np.flatnonzero(np.abs(by) > FAR)
    is_mast = (np.abs(points[at[far[1:]]] - points[at[far[:-1]] + 1]) < FAR) & (np.diff(first[far]) == 0)
    is_free[far[np.flatnonzero(is_mast) + np.c_[[0, 1]]]] = False
    for own in np.argsort(-clarity).tolist():
        other, size = np.arange(max(own - RIVALS, 0), min(own + RIVALS, len(at))), abs(by[own])
        other = other[(first[other] == first[own]) & (np.abs(np.log2(np.abs(by[other]) / size)) < 1)]
        span, miss = np.abs(at[other] - at[own]), np.abs(by[other] + by[own])
        fits = (span > 2 * AROUND) & (2 * span < last[own] - first[own]) & (CLEAN * miss < size) & is_free[other]
        if is_guessed:
            doubt = size / clarity[own] + size / clarity[other]
            fits &= (miss < CLEAN * doubt + POOR_RECEIVER) & (np.abs(other - own) == 1)
        # Among many jumps of a size, some cancel by chance.
        fits &= (is_aside[other] | is_odd[own]) & (2 * clarity[other] > SURPRISE**2 * len(other) / clarity[own])
        if is_free[own] and fits.any():
            pair = np.sort([own, other[np.where(fits, span, np.inf).argmin()]])  # later switches would fit as well
            run = slice(*at[pair] + 1)
            # Another receiver still travels, while the fixes from a mast stay, or jump about.
            jitter, speed = motion.jitter[at[pair]].min(), np.nanmedian(np.abs(motion.step[run]) / motion.lapse[run])
            is_calm = np.nanmedian(np.abs(motion.excess[run])) < CLEAN * jitter + ACCELERATION
            is_calm &= SLOW * STROLL < speed < motion.top_speed[run.start] + STROLL
            # Were it at rest, its jumps would miss each other by the way that the traveller has gone.
            least = min(size, WORST_ERROR, SURPRISE * (abs(by[pair].sum()) + jitter))
            if is_calm and 2 * np.abs(points[run] - points[run.start]).max() > least:
                if is_guessed and _is_trodden(points, run, by[pair[0]], slice(first[own], last[own] + 1)):
                    continue
                is_free[pair] = False
                pairs.append(pair)
    return np.array(pairs, np.intp).reshape(-1, 2)


def _is_trodden(points: Points, run: slice, by: complex, log: slice) -> bool:
    """Whether a run lies nearer the fixes around it than it would if moved back. Its jumps are then between trips."""
    size = run.stop - run.start
    others = np.r_[points[log.start : run.start][-size:], points[run.stop : log.stop][:size]]
    own = points[np.linspace(run.start, run.stop - 1, 2 * AROUND).astype(np.intp)]
    as_it_is, moved = (np.median([np.abs(others - place).min() for place in own - shift]) for shift in (0, by))
    return bool(2 * as_it_is < min(moved, 2 * PRIORS.worst_noise))
