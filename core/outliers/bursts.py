"""Bursts: several fixes in a row that are all off by about the same, so that they vouch for each other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, squared, unit
from ..base.chains import Chains

LONGEST = 18  # points; a longer shift is taken for the line's own shape
FLANK = 3  # steps on each side of a jump that show how the path was moving
UNEVEN_PACE = 0.4  # standard deviation of a step's length, over the usual length
JUMP = 6.0  # chi-square of a step against the motion on either side
BURST = 25.0  # chi-square that a shift away and back must explain
MISMATCH = 12.0  # chi-square that it may leave
TOWERING = 3.5  # times the steps beside it
RIVAL = 0.7  # of the jumps of a burst; a further step as odd as this is a jump too


class _Jumps(NamedTuple):
    at: Ints  # the point before
    step: Points
    before: Points  # the usual step on that side
    after: Points
    across: Floats  # variance of the step across the path
    along: Floats
    leaves_calmly: Bools  # the step before is no jump
    lands_calmly: Bools  # nor that after
    longest: Floats  # of those two steps and the usual ones

    def take(self, index: Ints | Bools) -> _Jumps:
        return _Jumps._make(column[index] for column in self)


def find_bursts(chains: Chains, noise: Floats) -> Bools:
    """The points between a jump away and a matching jump back. `noise` is in metres, per point."""
    jumps = _find_jumps(chains, noise)
    first, last = runs.bounds_at(jumps.at, chains.offsets)
    is_burst, is_free = np.zeros(len(noise), bool), np.ones(len(first), bool)
    for lag in (1, 2):
        free = np.flatnonzero(is_free)
        away, home = free[:-lag], free[lag:]
        size = jumps.at[home] - jumps.at[away]
        is_near = (first[home] == first[away]) & (size <= LONGEST) & (4 * size < (last - first)[away])
        away, home = away[is_near], home[is_near]
        if len(away):
            is_pair = _match(jumps.take(away), jumps.take(home))
            away, home = away[is_pair], home[is_pair]
            stays = _without_overlap(away, home)
            away, home = away[stays], home[stays]
            is_free[away] = is_free[home] = False
            is_burst[runs.ranges(jumps.at[away] + 1, jumps.at[home] - jumps.at[away])] = True
    return is_burst & ~chains.held


def without_false_bursts(points: Points, is_burst: Bools, is_blunder: Bools) -> Bools:
    """The jumps of two blunders can match, with good points between them. Then there are further jumps near by."""
    start, end = np.flatnonzero(np.diff(is_burst, prepend=False, append=False)).reshape(-1, 2).T
    is_doubtful = is_blunder[np.array([start - 1, start, end - 1, end])].any(axis=0) & (end - start > 1)
    start, end = start[is_doubtful], end[is_doubtful]
    spans = runs.offsets_of(end - start + 2 * FLANK + 1)
    at = runs.ranges(start - FLANK, runs.sizes_of(spans))
    usual = (points[end - 1] - points[start]) / (end - start - 1)
    oddness = np.abs(points[at] - points[at - 1] - runs.spread(usual, spans))
    own = np.array([spans[:-1] + FLANK, spans[1:] - 1 - FLANK])
    least, oddness[own] = oddness[own].min(axis=0), 0
    is_false = runs.maxima(oddness, spans) > RIVAL * least
    is_burst = is_burst.copy()
    is_burst[runs.ranges(start[is_false], (end - start)[is_false])] = False
    return is_burst


def _find_jumps(chains: Chains, noise: Floats) -> _Jumps:
    """The steps that fit neither the motion before, nor that after, nor a turn from the one to the other."""
    steps = chains.points[1:] - chains.points[:-1]
    power, bend = squared(steps), (steps[1:] * steps[:-1].conj()).imag
    limit = JUMP * noise[1:-2] ** 2
    swerves = bend[:-1] * bend[1:] < -2 * limit * np.sqrt(power[:-2] * power[2:])
    at = np.flatnonzero(swerves | (power[1:-1] > 4 * np.maximum(power[:-2], power[2:]) + limit)) + 1
    first, last = runs.bounds_at(at, chains.offsets)
    at = at[(at - FLANK >= first) & (at + FLANK < last)]

    flanks = steps[at + np.arange(1, FLANK + 1)[:, None] * np.array([-1, 1])[:, None, None]]
    # The far end of a short burst can be among the flanking steps, so the odd one out is left out.
    others = np.roll(flanks, 1, axis=1)
    alike = squared(flanks - others).argmin(axis=1)[:, None]
    one, other = np.take_along_axis(flanks, alike, 1)[:, 0], np.take_along_axis(others, alike, 1)[:, 0]
    before, after = sides = (one + other) / 2
    step, pace = steps[at], np.abs(sides).max(axis=0)
    # On a winding path a step may stray as much as its neighbours do.
    winding = (((one - other) * unit(sides).conj()).imag ** 2).mean(axis=0)
    across = 2 * noise[at] ** 2 + np.maximum(noise[at] ** 2 / 2, winding / 2)
    along = across + (UNEVEN_PACE * pace) ** 2
    misfit = _chi_square(step - sides, sides, along, across).min(axis=0)
    is_turn = ((step * before.conj()).imag * (after * step.conj()).imag > 0) & (np.abs(step) < 2 * pace)
    is_jump = (misfit > JUMP) & ~is_turn & (np.abs(after - before) < np.abs(step - (before + after) / 2) + 0.5 * pace)
    # A step of the usual length that starts a new course is a short leg.
    swerve = np.abs((step * unit(before + after).conj()).imag)
    new_course = np.abs((after * unit(before).conj()).imag) - 2 * noise[at]
    is_jump &= (np.abs(step) > 1.5 * pace) | (new_course < swerve / 2)
    is_calm = _chi_square(flanks[:, 0] - sides, sides, along, across) < np.maximum(misfit / 60, JUMP + 2)
    longest = np.maximum(np.abs(flanks[:, 0]).max(axis=0), pace)
    return _Jumps(at, step, before, after, across, along, is_calm[0], is_calm[1], longest).take(is_jump)


def _match(away: _Jumps, home: _Jumps) -> Bools:
    out, back = away.step - away.before, home.step - home.after
    shifts = (
        _chi_square(out, away.before, away.along, away.across),
        _chi_square(back, home.after, home.along, home.across),
    )
    shift = shifts[0] + shifts[1]
    # Round a corner, an uneven pace shows sideways too, which makes a chance match likelier.
    bend = (unit(home.after) * unit(away.before).conj()).imag ** 2 * (home.along - home.across)
    left_over = _chi_square(out + back, away.before, away.along + home.along, away.across + home.across + bend)
    pace = np.maximum(np.abs(away.before), np.abs(home.after)) + TINY
    is_clear = (bend < 4 * away.across) | (np.minimum(np.abs(out), np.abs(back)) > 2 * pace)
    is_clear &= np.minimum(*shifts) > np.maximum(*shifts) / 4
    # A receiver moves on while its fix jumps. A surveyor who walks round a square notch does not.
    advance = (away.step * unit(away.before).conj()).real + (home.step * unit(home.after).conj()).real
    is_notch = np.abs(advance) + np.sqrt(away.across * (2 + squared(out) / pace**2)) < pace
    # The way back from one blunder and the way out to another also cancel, now and then.
    is_calm = away.leaves_calmly & home.lands_calmly
    is_match = (shift - left_over > BURST) & (left_over < MISMATCH) & is_clear & is_calm
    # Leaps that dwarf the steps beside them need not match so well.
    leap = np.minimum(np.abs(out), np.abs(back))
    is_towering = (leap > TOWERING * np.maximum(away.longest, home.longest)) & (np.abs(out + back) < leap / 2)
    return (is_match | is_towering) & ~is_notch


def _chi_square(error: Points, motion: Points, along: Floats, across: Floats) -> Floats:
    local = error * unit(motion).conj()
    return local.real**2 / along + local.imag**2 / across


def _without_overlap(away: Ints, home: Ints) -> Bools:
    """Of a string of pairs that each begin before the last has ended, every second."""
    strings = runs.offsets_at(away > np.r_[-1, home[:-1]][: len(away)])
    return (np.arange(len(away)) - runs.spread(strings[:-1], strings)) % 2 == 0
