"""Stops: a receiver that stands still scribbles around one place, and that place should count once."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, squared
from ..base.chains import Chains
from ..base.options import Role
from ..base.parallel import blocks_of
from ..geometry.neighbours import evenly_chosen
from ..geometry.paths import crosses_itself, moving_mean
from .times import WORST_ERROR

FEWEST = 8  # fixes of a stop
SLOW = 0.25  # of the usual headway
WANDER, STILL = 40.0, 5.0  # metres; the largest radius of a stop, and that within which any motion is idle
NEAR, EXCURSION = 1.5, 4.0  # radii; a receiver at rest is mostly within the first, and seldom beyond the second
TANGLED = 10.0  # path length over radius: 4 on a straight line, 6.3 once round a circle, 8 there and back
TREND = 0.7  # the share of its variance that a steady drift explains, from which a spell is slow travel
STEADY = 1.25  # the way in twice the time over that in once: 2 in travel; a drift has more the smaller it is
HOLLOW = 0.85  # the lower quartile of the distances from the middle over their median; Gaussian errors give 0.64
BLOCK = 100_000  # fixes of the spells that are judged together, which bounds the memory
PAUSE = 20.0  # seconds for each metre of radius


class Spells(NamedTuple):
    start: Ints
    end: Ints  # exclusive
    margin: Ints  # fixes by which it may be longer at either end; 0 for a whole chain
    pace: Floats  # the headway of its chain's travel, for each fix
    straightness: Floats  # the same for each metre of the steps


def find_idle(chains: Chains, time: Floats) -> Bools:
    """The fixes of stops, but for the one nearest the middle of each. `time` is NaN unless a receiver logged them."""
    chains = _without_needles(chains)
    points, offsets = chains.points, chains.offsets
    is_idle, spells = np.zeros(len(points), bool), _slow_spells(chains, np.isfinite(time[offsets[:-1]]))
    if not len(spells.start):
        return is_idle
    # Some loggers store more fixes in a bend, and a traveller gets less far between those.
    lapse = runs.steps(time, offsets)
    brevity = np.fmin(
        np.where(lapse > 0, lapse, np.nan) / runs.spread(runs.quantiles(lapse, offsets) + TINY, offsets), 1
    )
    for block in blocks_of(runs.offsets_of(spells.end - spells.start), BLOCK):
        own = _delimited(chains, brevity, _delimited(chains, brevity, Spells._make(column[block] for column in spells)))
        is_stop = _is_stop(points, time, own)
        is_idle[runs.ranges(own.start[is_stop], (own.end - own.start)[is_stop])] = True
    at = np.flatnonzero(is_idle)
    stops = runs.offsets_of_labels(at - np.arange(len(at)) + runs.run_at(at, offsets))
    # A log that never left its place keeps two fixes, as a line needs.
    is_all = runs.sizes_of(stops) == chains.sizes[runs.run_at(at[stops[:-1]], offsets)]
    stops = np.union1d(stops, (stops[:-1] + stops[1:])[is_all] // 2)
    is_idle[at[runs.argmaxima(-np.abs(points[at] - runs.spread(_middles(points[at], stops), stops)), stops)]] = False
    return is_idle & (chains.role == Role.NONE)


def _without_needles(chains: Chains) -> Chains:
    """With a few wild fixes put between their neighbours. Beside their leap, all the rest would make no headway."""
    points, step = chains.points, squared(runs.steps(chains.points, chains.offsets))
    leaps = np.flatnonzero(step > WORST_ERROR**2)
    out, back = leaps[:-1], leaps[1:]
    is_needle = (back - out < FEWEST) & (back < runs.bounds_at(out, chains.offsets)[1])
    is_needle &= TANGLED**2 * squared(points[back + 1] - points[out]) < step[out]
    # Between two needles, the good fixes leap and come back too.
    is_needle &= runs.sums_before(is_needle, runs.offsets_of_labels(is_needle)) % 2 == 0
    if not is_needle.any():
        return chains
    out, back, points = out[is_needle], back[is_needle], points.copy()
    points[runs.ranges(out + 1, back - out)] = np.repeat((points[out] + points[back + 1]) / 2, back - out)
    return replace(chains, points=points)


def _slow_spells(chains: Chains, is_logged: Bools) -> Spells:
    """The spells of any length that make far less headway than the rest of their chain, and chains that make none."""
    points, offsets = chains.points, chains.offsets
    total, size = np.append(0, np.cumsum(points - points[:1])), FEWEST // 2
    # Over a few fixes, noise would pass for pace.
    stride = np.clip(chains.sizes // FEWEST, 1, FEWEST**2)
    blocks, by_chain, _, usual = _headways(total, offsets, stride)
    step = np.abs(np.diff(points[runs.windows(blocks[:-1], offsets, size)])).ravel()
    straightness = np.minimum(usual / stride / (runs.quantiles(step, by_chain * (size - 1)) + TINY), 1)
    extent = runs.maxima(np.abs(points[blocks[:-1]] - runs.spread(points[offsets[:-1]], by_chain)), by_chain)
    is_still = (chains.sizes >= 4 * FEWEST) & (extent < EXCURSION * WANDER) & (is_logged | (straightness < 2 * SLOW))
    spells, pace = [np.array([offsets[:-1], offsets[1:], 0 * chains.sizes])[:, is_still]], usual / stride + TINY
    while 3 * size <= chains.sizes.max(initial=0):
        blocks, by_chain, headway, usual = _headways(total, offsets, size)
        is_slow = headway < runs.spread(np.minimum(SLOW * usual, WANDER) * (3 * size <= chains.sizes), by_chain)
        is_slow[by_chain[1:] - 1] = False
        start, end = np.flatnonzero(np.diff(is_slow, prepend=False)).reshape(-1, 2).T
        spells.append(np.array([blocks[start], blocks[end + 1], 0 * start + size]))
        size *= 2
    start, end, margin = np.concatenate(spells, axis=1)
    chain = runs.run_at(start, offsets)
    return Spells(start, end, margin, np.where(margin > 0, pace[chain], STILL), straightness[chain])


def _headways(total: Points, offsets: Ints, size: int | Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """Blocks of about `size` fixes, and their chains; the way from each one's centre to the next; and the usual way."""
    blocks, by_chain = runs.subdivided(offsets, size)
    headway = np.abs(runs.steps(np.diff(total[blocks]) / np.maximum(np.diff(blocks), 1), by_chain))
    # Weighted by the distance covered, so that a long stop does not become the norm.
    return blocks, by_chain, headway, runs.sums(headway**2, by_chain) / (runs.sums(headway, by_chain) + TINY)


def _middles(points: Points, offsets: Ints) -> Points:
    """The geometric median of each run, by Weiszfeld's method."""
    middle: Points = np.divide(runs.sums(points, offsets), runs.sizes_of(offsets))
    for _ in range(4):
        offset = points - runs.spread(middle, offsets)
        weight = 1 / (np.abs(offset) + runs.spread(runs.quantiles(np.abs(offset), offsets), offsets) / 2 + 1e-9)
        middle = middle + runs.sums(offset * weight, offsets) / runs.sums(weight, offsets)
    return middle


def _delimited(chains: Chains, brevity: Floats, spells: Spells) -> Spells:
    """Each spell from its heart outward, to where the way gone most exceeds twice the distance from its middle.

    Beyond that, the fixes make headway. Near the middle, each counts for what a traveller would have gone.
    """
    points, start, end, count = chains.points, spells.start, spells.end, spells.end - spells.start
    fixes, offsets = points[runs.ranges(start, count)], runs.offsets_of(count)
    middle = _middles(fixes, offsets)
    away = np.abs(fixes - runs.spread(middle, offsets))
    radius = runs.quantiles(away, offsets) + 1e-6
    near = np.flatnonzero(away <= runs.spread(NEAR * radius, offsets))
    heart = start + near[np.convolve(np.searchsorted(near, offsets), [1, 1], "valid") // 2] - offsets[:-1]
    edges = []
    for by, bound, edge in zip((-1, 1), runs.bounds_at(start, chains.offsets), (start, end)):
        sizes = np.minimum(np.abs(bound - heart), np.abs(edge - heart) + np.maximum(spells.margin, count)) + 1
        offsets, at = runs.offsets_of(sizes), heart.repeat(sizes) + by * runs.ranges(0 * sizes, sizes)
        away, size = np.abs(points[at] - middle.repeat(sizes)), radius.repeat(sizes)
        step = np.abs(runs.steps(points[at], offsets))
        step = np.minimum(step, 2 * step[np.maximum(np.arange(len(at)) - 2, offsets[:-1].repeat(sizes))])  # no blunders
        pace = spells.pace.repeat(sizes)
        way = np.maximum(step * spells.straightness.repeat(sizes), pace * brevity[at] * (away <= NEAR * size))
        way = runs.sums_before(np.where(away < EXCURSION * size, way, -np.minimum(way, pace)), offsets)
        # Between two stops in one place, there may have been an outing.
        home = np.clip(EXCURSION * size, np.clip(TANGLED * size, WANDER / 2, WANDER), WORST_ERROR)
        beyond = np.clip(away / home - 1, 0, 1)
        has_left = runs.sums_before(moving_mean(beyond, offsets, FEWEST) > 0.75, offsets) > 0
        last = at[runs.argmaxima(np.where(has_left, -np.inf, way - 2 * away), offsets)]
        # What a log begins or ends with, just before or after a stop, is part of that.
        is_brief = np.abs(bound - last) < np.minimum(count / (2 * FEWEST), 4 * FEWEST)
        edges.append(np.where(is_brief & (np.abs(points[bound] - middle) < WORST_ERROR), bound, last))
    return spells._replace(start=edges[0], end=edges[1] + 1)


def _is_stop(points: Points, time: Floats, spells: Spells) -> Bools:
    start, end, is_part = spells.start, spells.end, spells.margin > 0
    at, offsets, count = runs.ranges(start, end - start), runs.offsets_of(end - start), end - start
    local = points[at] - runs.spread(_middles(points[at], offsets), offsets)
    core, radius = runs.quantiles(np.abs(local), offsets, np.c_[[0.25, 0.5]])
    near = local / np.maximum(np.abs(local) / runs.spread(2 * radius + TINY, offsets), 1)
    rank = at - runs.spread((start + end - 1) / 2, offsets)
    trend = squared(runs.sums(near * rank, offsets)) / (runs.sums(squared(near), offsets) * count**3 / 12 + TINY)
    step, roam = (
        runs.sums(np.abs(points[np.minimum(at + lag, runs.spread(end - 1, offsets))] - points[at]), offsets)
        for lag in (1, runs.spread(count // (2 * FEWEST), offsets))
    )
    # Laps of a small loop keep off its middle, and like any travel they go steadily on. A stop does neither.
    is_steady = _persistence(local, offsets, radius) > STEADY + STILL / (radius + TINY)
    is_stop = (core < HOLLOW * radius) & ~is_steady & (step > TANGLED * radius) & (trend < TREND) & (radius < WANDER)
    is_stop &= is_part | (roam > 0.85 * count * radius)  # or a slow walk round a house would be one
    # A filtered receiver creeps rather than scribbles, which only its clock shows.
    is_stop |= is_part & (radius < STILL) & (time[end - 1] - time[start] > PAUSE * np.maximum(radius, 1))
    # Blunders and the tips of hairpins make a few fixes look aimless too, but hardly crowd them more than travel does.
    is_stop &= (count >= FEWEST) & ((count - FEWEST / 2) * spells.pace > TANGLED * radius)
    # It may be the rows of a small field or, without a clock, the detail of a drawn outline. Those never cross.
    asked = np.flatnonzero(is_stop & (np.isnan(time[start]) | ~is_part & (radius > STILL)))
    size, stride = np.minimum(count[asked], FEWEST**2), np.maximum(count[asked] // (2 * FEWEST**2), 1)
    some = ((start + end)[asked] // 2).repeat(size) + runs.ranges(-(size // 2), size) * stride.repeat(size)
    is_stop[asked] = crosses_itself(points[some], runs.offsets_of(size))
    return is_stop


def _persistence(fixes: Points, offsets: Ints, radius: Floats) -> Floats:
    """How much farther the fixes of each spell get in twice the time, once that is half its radius or more."""
    at, probes = evenly_chosen(offsets, np.minimum(runs.sizes_of(offsets), 2 * FEWEST**2))
    later = np.minimum(at[:, None] + 2 ** np.arange(FEWEST + 2), runs.spread(offsets[1:, None] - 1, probes))
    way = np.minimum(np.abs(fixes[later] - fixes[at, None]) / runs.spread(radius[:, None] + TINY, probes), EXCURSION)
    way = np.sqrt(runs.sums(way**2, probes) / runs.sizes_of(probes)[:, None]) + TINY
    return (way[:, 1:] / np.maximum(way[:, :-1], 0.5)).max(axis=1)
