"""The shots that a fit starts without: those that the likeliest way through their neighbours leaves out.

A blunder leaves the line and comes back to it, so leaving it out saves three turns, where a corner's shot saves one
at most. Only the fitted line gives the verdict.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from .drawn import has_pace
from .priors import PRIORS
from .turns import Turns, angle_between, turn_variance

BLOCK = 24  # shots that share a pace
ODD = 2.5  # standard deviations of a turn; the smallest blunder that matters makes 3
REACH, DIRTY_REACH = 3, 6  # a way steps over fewer shots than this
MARGIN, LONGEST = 2, 64  # shots that anchor each end of a window, and that it judges
PAUSE = 10.0  # cost of a step of any length: logs pause about once in a thousand fixes
DIRTY = 2.0  # times the prior rate of blunders; a chain with more is judged again at its own rate
PARTNERS = 6  # later leaps that may end the burst which a leap begins


class Suspects(NamedTuple):
    """One entry per shot."""

    is_suspect: Bools
    is_burst: Bools
    is_needle: Bools  # the tip of a spike that is thin, or among paced shots: a blunder even if the rest are exact


class _Shots(NamedTuple):
    points: Points
    variance: Floats
    pace: Floats  # metres of a usual step
    slack: Floats  # the share of that by which steps vary
    bend: Floats  # radians of a usual turn, where that is more than the noise makes
    may_go: Bools


def find_suspects(turns: Turns, noise: Floats, may_go: Bools, rate: Floats) -> Suspects:
    """`noise` is in metres, per shot, and `rate` the share of blunders that each chain is known to have.

    A ring is searched as if it were open, so it should start where it is straight.
    """
    offsets = turns.offsets
    blocks, first_block = runs.subdivided(offsets, BLOCK)
    pace = runs.quantiles(turns.step, blocks)
    pace = runs.spread(np.maximum(pace, runs.spread(runs.quantiles(pace, first_block), first_block)), blocks) + TINY
    # Blunders make steps longer, so the short ones tell how much they vary.
    short, middling = runs.quantiles(turns.step, offsets, np.array([[0.16], [0.5]])) + PRIORS.finest
    slack = runs.spread(
        np.maximum(2 * PRIORS.paced_steps * (middling / short - 1), PRIORS.paced_steps)
        * (1 + REACH / runs.sizes_of(offsets)),
        offsets,
    )
    # The turns two and three shots away are the nearest that a blunder leaves alone.
    size = np.abs(turns.angle)
    pair = np.minimum(size, turns.next(size))
    bend = (turns.next(turns.next(pair)) + turns.previous(turns.previous(turns.previous(pair)))) / 2
    bend = np.minimum(bend, PRIORS.sharpest_curve / 2)
    may_go = may_go & runs.spread(runs.sizes_of(offsets) > REACH + 1, offsets)
    may_go[runs.edges(offsets, 1, 1)] &= np.tile(~turns.is_ring, 2)
    shots = _Shots(turns.points, noise * noise, pace, slack, bend, may_go)

    spread = np.maximum(shots.variance * turn_variance(turns.last_step, turns.step), bend * bend)
    is_odd = (turns.angle**2 > ODD**2 * spread) | (np.maximum(turns.step, turns.last_step) > PRIORS.leap * pace)
    is_gone, is_needle = _without_details(shots, offsets, _skipped(shots, offsets, is_odd, rate, REACH), True)
    # The prior counts for as many shots as hold one blunder.
    found = (turns.count(is_gone) + 1) / (runs.sizes_of(offsets) + 1 / rate)
    is_dirty = runs.spread(found > DIRTY * PRIORS.blunder_rate, offsets)
    if is_dirty.any():
        again = _without_details(shots, offsets, _skipped(shots, offsets, is_odd & is_dirty, found, DIRTY_REACH), False)
        is_gone, is_needle = np.where(is_dirty, again, [is_gone, is_needle])
    is_burst = _bursts(shots, offsets, is_gone)
    return Suspects(is_gone | is_burst, is_burst, is_needle)


def _skipped(shots: _Shots, offsets: Ints, is_odd: Bools, rate: Floats, reach: int) -> Bools:
    """Viterbi's algorithm over the last two shots of a way, in windows around the odd shots, all at once."""
    is_gone = np.zeros(len(is_odd), bool)
    odd = np.flatnonzero(is_odd)
    if not len(odd):
        return is_gone
    chain = runs.run_at(odd, offsets)
    spells = runs.offsets_at(np.append(True, (np.diff(odd) > MARGIN + 1) | (np.diff(chain) != 0)))
    start: np.ndarray
    chain, start, end = chain[spells[:-1]], odd[spells[:-1]], odd[spells[1:] - 1] + 1
    cuts, first_cut = runs.subdivided(runs.offsets_of(end - start), LONGEST)
    start = runs.spread(start - cuts[first_cut[:-1]], first_cut) + cuts[:-1]
    order = np.argsort(-runs.sizes_of(cuts), kind="stable")
    chain, start, judged = runs.spread(chain, first_cut)[order], start[order], runs.sizes_of(cuts)[order]
    low, high = offsets[chain], offsets[chain + 1] - 1

    # The longest windows come first, so those that reach a row are the first so many.
    height = judged + 2 * (MARGIN + 1)
    active = np.searchsorted(-height, -np.arange(height[0] + 1))
    middle = start + judged // 2
    variance, pace = shots.variance[middle], shots.pace[middle]
    bend = (runs.sums(shots.bend[runs.ranges(start, judged)], runs.offsets_of(judged)) / judged) ** 2
    corner = 2 * np.log((1 + np.maximum(variance * turn_variance(pace, pace), bend) ** -0.5) / PRIORS.corner_rate)
    rarity = 2 * np.maximum(np.log(PRIORS.corner_rate / rate[chain]), 1)
    slack = shots.slack[middle] * pace
    gaps = np.arange(1, reach + 1)[:, None]
    # For each of the last rows, and each gap by which it was reached: the cost less the tolls so far, and that step.
    costs = np.full((reach, reach, len(start)), np.inf)
    costs[0, 0] = 0
    steps, (lengths, strains), choices = np.zeros(costs.shape, complex), np.zeros((2, *costs.shape)), [np.empty(0)]
    final = np.zeros(len(start), np.intp)
    for row in range(1, height[0]):
        now = slice(active[row])
        costs, steps, lengths, strains = (past[..., now] for past in (costs, steps, lengths, strains))
        wanted = start[now] + row - MARGIN - 1
        at, before = np.clip(wanted, low[now], high[now]), np.clip(wanted - gaps, low[now], high[now])
        step = (shots.points[at] - shots.points[before]) * ((at == wanted) & (before == wanted - gaps))
        length, scale = np.abs(step), np.maximum(shots.variance[at], shots.variance[before])
        angle = np.abs(angle_between(np.asarray(steps, complex), step[:, None]))
        spread = np.maximum(scale[:, None] * turn_variance(lengths, length[:, None]), shots.bend[before][:, None] ** 2)
        turning = np.minimum(angle * angle / spread, corner[now] + 2 * angle)
        # A long step is a pause if it carries the line on, and makes a turn all the stranger if not.
        strain = np.maximum(length - gaps * pace[now], 0) ** 2 / (gaps * slack[now] ** 2 + 2 * scale) / 2
        total = costs + turning + np.minimum(np.minimum(strains + strain[:, None], turning), PAUSE)
        choices.append(total.argmin(axis=1).astype(np.int8))
        cost = total.min(axis=1) + np.minimum(strain, PAUSE / 2)
        # Earning each toll for a visit comes to the same as paying it for a skip. An end has only one side to judge by.
        toll = corner[now] + rarity[now] * (1 + ((at == low[now]) | (at == high[now])))
        stays = (at != wanted) | ~shots.may_go[at] | (row == 1) | (row >= height[now] - 2)
        cost -= np.where(stays, 1 / PRIORS.finest, toll)
        final[now] = cost.argmin(axis=0)
        pasts = (costs, cost), (steps, step), (lengths, length), (strains, strain)
        costs, steps, lengths, strains = (np.concatenate([new[None], old[:-1]]) for old, new in pasts)

    is_gone[runs.ranges(start, judged)] = True
    place, gap = height - 1, final
    for row in range(height[0] - 1, 0, -1):
        here = np.flatnonzero(place[: active[row]] == row)
        is_judged = (row > MARGIN) & (row <= judged[here] + MARGIN)
        is_gone[start[here[is_judged]] + row - MARGIN - 1] = False
        place[here] -= gap[here] + 1
        gap[here] = choices[row][gap[here], here]
    return is_gone & shots.may_go


def _without_details(shots: _Shots, offsets: Ints, is_gone: Bools, has_bays: bool) -> tuple[Bools, Bools]:
    """Put back the runs that outline a bay or a square corner. Also returns the needles."""
    gone, is_needle = np.flatnonzero(is_gone), np.zeros_like(is_gone)
    if not len(gone):
        return is_gone, is_needle
    low, high = runs.bounds_at(gone, offsets)
    spells = runs.offsets_at((np.diff(gone, prepend=-2) > 1) | (gone == low))
    first, last, low, high = gone[spells[:-1]], gone[spells[1:] - 1], low[spells[:-1]], high[spells[:-1]]
    back, ahead = np.where(first > low, first - 1, last + 1).clip(max=high), np.where(last < high, last + 1, first - 1)
    back, start, second, last_but_one, end, ahead = shots.points[
        np.array([back, first, np.minimum(first + 1, high), np.maximum(last - 1, low), last, ahead])
    ]
    has_leapt = np.minimum(np.abs(start - back), np.abs(ahead - end)) > PRIORS.leap * shots.pace[first]
    is_precise = _is_precise(shots, first)
    there, here = ((np.array([start, end]) - back) * (ahead - back).conj()).imag
    is_bay = (last > first) & (2 * there * here > np.maximum(there * there, here * here))
    is_bay &= (is_precise | ~has_leapt) & has_bays
    steps = np.array([[start - back, end - last_but_one], [second - start, ahead - end]])
    spread = shots.variance[first] * turn_variance(*np.abs(steps))
    is_square = (np.abs(angle_between(*steps)) - np.pi / 2) ** 2 < ODD**2 * spread + PRIORS.flattest_corner**2
    is_square = (is_square & (spread < (ODD * PRIORS.flattest_corner) ** 2)).all(axis=0)
    is_gone[gone] = ~runs.spread(is_bay | is_square, spells)
    is_paced = has_pace(np.abs(np.diff(shots.points, append=0)) * ~(is_gone | np.roll(is_gone, -1)), offsets)
    is_paced &= runs.sums(shots.bend, offsets) < PRIORS.sharpest_curve * 0.4 * runs.sizes_of(offsets)
    is_thin = np.minimum(np.abs(start - back), np.abs(ahead - end)) > 2 * np.abs(ahead - back)
    is_thin &= (first == last) & (first > low) & (last < high)
    is_sharp = np.abs(angle_between(*steps)).max(axis=0) > 2 * PRIORS.sharpest_curve
    is_needle[gone] = runs.spread(is_sharp & (is_thin | is_paced[runs.run_at(first, offsets)]), spells) & is_gone[gone]
    return is_gone, is_needle


def _is_precise(shots: _Shots, at: Ints) -> Bools:
    """Whether the noise is too small beside the steps to hide even the flattest corner."""
    return shots.variance[at] * turn_variance(shots.pace[at], shots.pace[at]) < PRIORS.flattest_corner**2


def _bursts(shots: _Shots, offsets: Ints, is_gone: Bools) -> Bools:
    """Runs that leap aside from a line that goes on, and leap back. Precise instruments make none."""
    kept, offsets = np.flatnonzero(~is_gone), runs.offsets_after(~is_gone, offsets)
    points, is_burst = shots.points[kept], np.zeros_like(is_gone)
    is_leap = np.append(False, np.abs(np.diff(points)) > PRIORS.leap * shots.pace[kept[1:]])
    is_leap[offsets[:-1]] = False
    leaps = np.flatnonzero(is_leap)
    first = np.concatenate([leaps[:-lag] for lag in range(1, PARTNERS + 1)])
    ahead = np.concatenate([leaps[lag:] for lag in range(1, PARTNERS + 1)])
    low, high = runs.bounds_at(first, offsets)
    count = ahead - first
    is_short = (ahead < high) & (first > low + 1) & (count <= PRIORS.longest_burst) & (3 * count < high - low)
    first, ahead, low, high = first[is_short], ahead[is_short], low[is_short], high[is_short]

    arriving = unit(points[first - 1] - points[np.maximum(first - 1 - REACH, low)])
    leaving = unit(points[np.minimum(ahead + REACH, high)] - points[ahead])
    out, home = points[first] - points[first - 1], points[ahead] - points[ahead - 1]
    # What is left of both leaps, beyond the way that was made meanwhile, must cancel.
    aside = out - arriving * shots.pace[kept[first]] * (kept[first] - kept[first - 1])
    back = home - leaving * shots.pace[kept[ahead]] * (kept[ahead] - kept[ahead - 1])
    is_found = (np.abs(aside + back) < np.minimum(np.abs(aside), np.abs(back)) / 2) & ~_is_precise(shots, kept[first])
    is_found &= np.minimum(np.abs(aside), np.abs(back)) > (PRIORS.leap - 1) * shots.pace[kept[first]]
    is_found &= (arriving * leaving.conj()).real > -0.5  # round a hairpin, two pauses cancel too
    is_burst[kept[runs.ranges(first[is_found], (ahead - first)[is_found])]] = True
    return is_burst & shots.may_go
