"""The shots that a fit starts without: those that the likeliest way leaves out, and bursts.

A blunder leaves the line and comes back to it, so leaving it out saves three turns, where a corner's shot saves one
at most. Only the fitted line gives the verdict.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, unit
from .drawn import has_pace
from .likeliest import Walk, left_out, odd_stretches
from .noise import BLOCK
from .priors import PRIORS
from .turns import Turns, angle_between, turn_variance

ODD = 2.7  # standard deviations of a turn; the smallest blunder that matters makes 3
REACH = 3  # a way steps over fewer shots than this, or twice this on a chain with many blunders
MANY = 2 * PRIORS.blunder_rate


class Suspects(NamedTuple):
    """One entry per shot."""

    is_suspect: Bools
    is_burst: Bools
    is_needle: Bools  # at the tip of a spike that is thin, or among paced shots: a blunder even if the rest are exact


def find_suspects(turns: Turns, noise: Floats, may_go: Bools, rate: Floats) -> Suspects:
    """`noise` is in metres, per shot, and `rate` the share of blunders that each chain is known to have.

    A ring is searched as if it were open, so it should start where it is straight.
    """
    offsets, walk = turns.offsets, _walk(turns, noise, may_go)
    spread = np.maximum(walk.variance * turn_variance(turns.last_step, turns.step), walk.bend**2)
    is_odd = (turns.angle**2 > ODD**2 * spread) | (np.maximum(turns.step, turns.last_step) > PRIORS.leap * walk.pace)
    first, count = odd_stretches(is_odd, offsets)
    is_gone = _Spells(walk, offsets, left_out(walk, offsets, first, count, rate, REACH)).but_details(has_bays=True)
    rate = blunder_rate(is_gone, offsets, rate)  # where there are many, crowds of them get a wider search
    is_crowd = (rate[runs.run_at(first, offsets)] > MANY) & (count > REACH)
    if is_crowd.any():
        first, count = first[is_crowd], count[is_crowd]
        is_gone[runs.ranges(first, count)] = False
        is_gone |= _Spells(walk, offsets, left_out(walk, offsets, first, count, rate, 2 * REACH)).but_details(False)
    # A survey of corners has a pace too, but turns sharply all along.
    is_paced = has_pace(turns.step * ~(is_gone | turns.next(is_gone)), offsets)
    is_paced &= runs.sums(walk.bend, offsets) < PRIORS.sharpest_curve * PRIORS.paced_steps * runs.sizes_of(offsets)
    spells, is_burst = _Spells(walk, offsets, is_gone), _bursts(walk, offsets, is_gone)
    is_gone = is_gone | is_burst | _false_ends(walk, offsets, is_gone)
    return Suspects(is_gone, is_burst | spells.bursts(), spells.needles(is_paced))


def blunder_rate(is_blunder: Bools, offsets: Ints, prior: Floats) -> Floats:
    """Of each chain. The prior counts for as many shots as hold one blunder."""
    return (runs.sums(is_blunder, offsets, np.intp) + 1) / (runs.sizes_of(offsets) + 1 / prior)


def _walk(turns: Turns, noise: Floats, may_go: Bools) -> Walk:
    offsets, sizes = turns.offsets, runs.sizes_of(turns.offsets)
    blocks, first_block = runs.subdivided(offsets, BLOCK)
    # Blunders make steps longer, so the short ones tell how much they vary.
    short, pace = runs.quantiles(turns.step, blocks, np.array([[0.16], [0.5]])) + PRIORS.finest
    slack = (
        np.maximum(2 * (runs.quantiles(pace / short, first_block) - 1), 1) * PRIORS.paced_steps * (1 + REACH / sizes)
    )
    pace = np.maximum(pace, runs.spread(runs.quantiles(pace, first_block), first_block))
    # The turns two and three shots away are the nearest that a blunder leaves alone.
    size = np.abs(turns.angle)
    pair = np.minimum(size, turns.next(size))
    bend = turns.next(turns.next(pair)) + turns.previous(turns.previous(turns.previous(pair)))
    may_go = may_go & runs.spread(sizes > REACH + 1, offsets)
    may_go[runs.edges(offsets, 1, 1)] &= np.tile(~turns.is_ring, 2)
    pace, slack, bend = runs.spread(pace, blocks), runs.spread(slack, offsets), np.minimum(bend, PRIORS.sharpest_curve)
    return Walk(turns.points, noise * noise, pace, slack, bend / 2, may_go)


class _Spells:
    """The runs of shots that are left out. One entry for each."""

    def __init__(self, walk: Walk, offsets: Ints, is_gone: Bools) -> None:
        self.walk, self.gone = walk, np.flatnonzero(is_gone)
        low, high = runs.bounds_at(self.gone, offsets)
        self.spells = runs.offsets_at((np.diff(self.gone, prepend=-2) > 1) | (self.gone == low))
        self.first, last = self.gone[self.spells[:-1]], self.gone[self.spells[1:] - 1]
        first, low, high = self.first, low[self.spells[:-1]], high[self.spells[:-1]]
        back, start, second, penultimate, end, ahead = walk.points[
            np.clip(np.array([first - 1, first, first + 1, last - 1, last, last + 1]), low, high)
        ]
        before, after = walk.points[np.clip(np.array([first - 2, last + 2]), low, high)]
        self.chain, self.is_single = runs.run_at(first, offsets), first == last
        self.out, self.home, self.bridge = start - back, ahead - end, ahead - back
        self.kink = np.abs(angle_between(np.array([back - before, after - ahead]), self.bridge)).max(axis=0)
        self.steps = np.array([[self.out, end - penultimate], [second - start, self.home]])  # round its two ends
        self.turn, self.shorter = np.abs(angle_between(*self.steps)), np.minimum(np.abs(self.out), np.abs(self.home))

    def but_details(self, has_bays: bool) -> Bools:
        """The shots that are left out, but for those that outline a bay or a square corner."""
        walk, first, flattest = self.walk, self.first, PRIORS.flattest_corner
        there, here = (self.out * self.bridge.conj()).imag, -(self.home * self.bridge.conj()).imag
        is_bay = ~self.is_single & (2 * there * here > np.maximum(there * there, here * here)) & has_bays
        is_bay &= _is_precise(walk, first) | (self.shorter < PRIORS.leap * walk.pace[first])
        spread = walk.variance[first] * turn_variance(*np.abs(self.steps))
        is_square = ((self.turn - np.pi / 2) ** 2 < ODD**2 * spread + flattest**2) & (spread < (ODD * flattest) ** 2)
        return self._marked(~is_bay & ~is_square.all(axis=0))

    def bursts(self) -> Bools:
        return self._marked(~self.is_single & (self.shorter > PRIORS.leap * self.walk.pace[self.first]))

    def needles(self, is_paced: Bools) -> Bools:
        turn, is_thin = self.turn.max(axis=0), self.is_single & (self.shorter > 2 * np.abs(self.bridge))
        # Without its tip, a corner still turns sharply.
        is_stray = is_paced[self.chain] & (turn > 1.5 * self.kink)
        return self._marked((turn > 2 * PRIORS.sharpest_curve) & (is_thin | is_stray))

    def _marked(self, is_chosen: Bools) -> Bools:
        is_marked = np.zeros(len(self.walk.points), bool)
        is_marked[self.gone] = runs.spread(is_chosen, self.spells)
        return is_marked


def _is_precise(walk: Walk, at: Ints) -> Bools:
    """Whether the noise is too small beside the steps to hide even the flattest corner."""
    return walk.variance[at] * turn_variance(walk.pace[at], walk.pace[at]) < PRIORS.flattest_corner**2


def _false_ends(walk: Walk, offsets: Ints, is_gone: Bools) -> Bools:
    """Ends that a leap reaches from beside the line. Among dense shots only several steps show where that points."""
    is_false, kept, offsets = np.zeros_like(is_gone), np.flatnonzero(~is_gone), runs.offsets_after(~is_gone, offsets)
    first = offsets[:-1][runs.sizes_of(offsets) > BLOCK]
    end, inward = np.append(first, runs.bounds_at(first, offsets)[1]), np.repeat([1, -1], len(first))
    at = kept[np.array([end, end + inward, end + inward * 2 * REACH])]
    (tip, near, far), end = walk.points[at], at[0]
    is_aside = np.abs(angle_between(near - far, tip - near)) > PRIORS.sharpest_curve
    is_false[end] = is_aside & (np.abs(tip - near) > 2 * PRIORS.leap * walk.pace[end]) & ~_is_precise(walk, end)
    return is_false & walk.may_go


def _bursts(walk: Walk, offsets: Ints, is_gone: Bools) -> Bools:
    """Runs that leap aside from a line that goes on, and leap back. Precise instruments make none."""
    kept, offsets = np.flatnonzero(~is_gone), runs.offsets_after(~is_gone, offsets)
    points, pace, is_burst = walk.points[kept], walk.pace[kept], np.zeros_like(is_gone)
    is_leap = np.append(False, np.abs(np.diff(points)) > PRIORS.leap * pace[1:])
    is_leap[offsets[:-1]] = False
    leaps, lags = np.flatnonzero(is_leap), range(1, 2 * REACH + 1)
    first, ahead = np.concatenate([leaps[:-lag] for lag in lags]), np.concatenate([leaps[lag:] for lag in lags])
    low, high = runs.bounds_at(first, offsets)
    is_short = (
        (ahead < high) & (first > low + 1) & (ahead - first <= np.minimum(PRIORS.longest_burst, (high - low) / 3))
    )
    first, ahead, low, high = first[is_short], ahead[is_short], low[is_short], high[is_short]

    arriving = unit(points[first - 1] - points[np.maximum(first - 1 - REACH, low)])
    leaving = unit(points[np.minimum(ahead + REACH, high)] - points[ahead])
    # What is left of both leaps, beyond the way that was made meanwhile, must cancel.
    aside = points[first] - points[first - 1] - arriving * pace[first] * (kept[first] - kept[first - 1])
    back = points[ahead] - points[ahead - 1] - leaving * pace[ahead] * (kept[ahead] - kept[ahead - 1])
    jump = np.minimum(np.abs(aside), np.abs(back))
    is_found = jump > np.maximum(2 * np.abs(aside + back), (PRIORS.leap - 1) * pace[first])
    # Round a bend, two pauses cancel too. But both carry the line on, as it runs before them or after.
    inward = unit(points[np.minimum(first + REACH, ahead - 1)] - points[first])
    outward = unit(points[ahead - 1] - points[np.maximum(ahead - 1 - REACH, first)])
    onward = (unit(np.array([aside, back])) * np.array([[arriving, leaving], [inward, outward]]).conj()).real
    is_found &= onward.max(axis=0).min(axis=0) < np.cos(PRIORS.sharpest_curve)
    is_found &= (arriving * leaving.conj()).real > -0.5
    is_found &= ~_is_precise(walk, kept[first])
    start = kept[first[is_found] - 1] + 1
    is_burst[runs.ranges(start, kept[ahead[is_found]] - start)] = True
    return is_burst & walk.may_go
