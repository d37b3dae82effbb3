"""Stops: a receiver that stands still scribbles around one place, and that place should count once."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, squared
from ..base.chains import Chains
from ..base.options import Role
from ..geometry.paths import crosses_itself

FEWEST = 8  # fixes of a stop
SLOW = 0.25  # of the usual headway
WANDER, STILL = 30.0, 5.0  # metres; the largest radius of a stop, and that within which any motion is idle
TANGLED = 10.0  # path length over radius: 4 on a straight line, 6.3 once round a circle
TREND = 0.7  # the share of its variance that a steady drift explains, from which a spell is slow travel
STEADY = 0.8  # headway over path length; a phone at rest makes up to 0.7 over eight fixes, and travel nearly 1
HOLLOW = 0.85  # the lower quartile of the distances from the middle over their median; Gaussian errors give 0.64
PAUSE = 20.0  # seconds for each metre of radius
EXCURSION = 4.0  # radii; a receiver at rest seldom gets farther


def find_idle(chains: Chains, time: Floats) -> Bools:
    """The fixes of stops, but for the one nearest the middle of each. `time` is NaN unless a receiver logged them.

    Stops are sought at every length, among the spells that make far less headway than the rest of their chain.
    """
    points, offsets = chains.points, chains.offsets
    total, size = np.append(0, np.cumsum(points - points[:1])), FEWEST // 2
    is_timed = np.isfinite(time[offsets[:-1]]) & (chains.sizes >= 4 * FEWEST)
    spells = [np.array([offsets[:-1], offsets[1:], 0 * chains.sizes])[:, is_timed]]
    while 3 * size <= chains.sizes.max(initial=0):
        blocks, by_chain, headway, usual = _headways(total, offsets, size)
        is_slow = headway < runs.spread(np.minimum(SLOW * usual, WANDER), by_chain)
        is_slow[by_chain[1:] - 1] = False
        start, end = np.flatnonzero(np.diff(is_slow, prepend=False)).reshape(-1, 2).T
        spells.append(np.array([blocks[start], blocks[end + 1], 0 * start + size]))
        size *= 2
    start, end, margin = np.concatenate(spells, axis=1)
    is_idle = np.zeros(len(points), bool)
    if not len(start):
        return is_idle
    # Over a few fixes, noise would pass for pace.
    stride = np.clip(chains.sizes // FEWEST, 1, FEWEST**2)
    pace = (_headways(total, offsets, stride)[3] / stride)[runs.run_at(start, offsets)]
    is_idle[_stopped(chains, time, start, end, margin, pace + TINY)] = True
    at = np.flatnonzero(is_idle)
    stops = runs.offsets_of_labels(at - np.arange(len(at)) + runs.run_at(at, offsets))
    # A log that never left its place keeps two fixes, as a line needs.
    is_all = runs.sizes_of(stops) == chains.sizes[runs.run_at(at[stops[:-1]], offsets)]
    stops = np.union1d(stops, (stops[:-1] + stops[1:])[is_all] // 2)
    is_idle[at[runs.argmaxima(-np.abs(points[at] - runs.spread(_middles(points[at], stops), stops)), stops)]] = False
    return is_idle & (chains.role == Role.NONE)


def _headways(total: Points, offsets: Ints, size: Any) -> tuple[Ints, Ints, Floats, Floats]:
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


def _stopped(chains: Chains, time: Floats, start: Ints, end: Ints, margin: Ints, pace: Floats) -> Ints:
    """The fixes of the spells that are stops, from the first to the last near the middle, up to `margin` beyond."""
    points, (first, last) = chains.points, runs.bounds_at(start, chains.offsets)
    for _ in range(2):  # the travel in a spell widens it, until that has been cut off
        fixes, offsets = points[runs.ranges(start, end - start)], runs.offsets_of(end - start)
        middle = _middles(fixes, offsets)
        core, radius = runs.quantiles(np.abs(fixes - runs.spread(middle, offsets)), offsets, np.c_[[0.25, 0.5]])
        start, end = np.maximum(start - margin, first), np.minimum(end + margin, last + 1)
        at, offsets = runs.ranges(start, end - start), runs.offsets_of(end - start)
        is_near = np.abs(points[at] - runs.spread(middle, offsets)) <= runs.spread(1.5 * radius + 1e-6, offsets)
        start, end = runs.minima(np.where(is_near, at, len(points)), offsets), runs.maxima(at * is_near, offsets) + 1

    at, offsets, count = runs.ranges(start, end - start), runs.offsets_of(end - start), end - start
    local, rank = points[at] - runs.spread(middle, offsets), at - runs.spread((start + end - 1) / 2, offsets)
    near = local / np.maximum(np.abs(local) / runs.spread(2 * radius + TINY, offsets), 1)
    trend = squared(runs.sums(near * rank, offsets)) / (runs.sums(squared(near), offsets) * count**3 / 12 + TINY)
    step, stride, roam = (
        runs.sums(np.abs(points[np.minimum(at + lag, runs.spread(end - 1, offsets))] - points[at]), offsets)
        for lag in (1, FEWEST, runs.spread(count // (2 * FEWEST), offsets))
    )
    # Laps of a small loop keep off its middle, and like any travel they go steadily on. A stop does neither.
    is_aimless = (core < HOLLOW * radius) & ((stride < STEADY * FEWEST * step) | (radius < STILL))
    is_stop = is_aimless & (step > TANGLED * radius) & (trend < TREND) & (radius < WANDER)
    is_stop &= (margin > 0) | (roam > 0.85 * count * radius)  # or a slow walk round a house would be one
    # A filtered receiver creeps rather than scribbles, which only its clock shows.
    is_stop |= (margin > 0) & (radius < STILL) & (time[end - 1] - time[start] > PAUSE * np.maximum(radius, 1))
    # Blunders make a few fixes look aimless too, but do not crowd them more than travel does.
    is_stop &= count >= np.maximum(FEWEST, TANGLED * radius / pace * (margin > 0))
    # Between two stops in one place, there may have been an outing.
    beyond = np.abs(local) - runs.spread(np.clip(TANGLED * radius, WANDER / 2, 2 * WANDER), offsets)
    is_stop &= runs.sums(np.maximum(beyond, 0), offsets) < FEWEST * WANDER
    # Without a clock, it may be the detail of a drawn outline, but that never crosses itself.
    asked = np.flatnonzero(is_stop & np.isnan(time[start]))
    size = np.minimum(count[asked], FEWEST**2)
    is_stop[asked] = crosses_itself(
        points[runs.ranges((start + end)[asked] // 2 - size // 2, size)], runs.offsets_of(size)
    )
    start, end, middle, radius, pace = (own[is_stop] for own in (start, end, middle, radius, pace))
    start, end = (_edge(chains, own, by, end - start, middle, radius, pace) for own, by in ((start, -1), (end - 1, 1)))
    return runs.ranges(start, end + 1 - start)


def _edge(chains: Chains, fix: Ints, by: int, count: Ints, middle: Points, radius: Floats, pace: Floats) -> Ints:
    """Onward from the first or last fix near the middle of each stop, as far as the way leads nowhere."""
    bound = runs.bounds_at(fix, chains.offsets)[by > 0]
    sizes = np.minimum(np.abs(bound - fix), count) + 1
    offsets, rank = runs.offsets_of(sizes), runs.ranges(0 * sizes, sizes)
    at = fix.repeat(sizes) + by * rank
    away = np.abs(chains.points[at] - middle.repeat(sizes))
    way = np.minimum(np.abs(runs.steps(chains.points[at], offsets)), pace.repeat(sizes))
    way = runs.sums_before(way * (away < EXCURSION * radius.repeat(sizes)), offsets)
    reach = np.clip(TANGLED * radius, WANDER / 2, 2 * WANDER)
    # What a log begins or ends with, just before or after a stop, is part of that.
    is_brief = (at == bound.repeat(sizes)) & (rank < np.minimum(count / 20, 4 * FEWEST).repeat(sizes))
    has_left = runs.sums_before(away > reach.repeat(sizes), offsets) > 0
    return at[
        runs.argmaxima(
            np.select([has_left, is_brief & (away < 2 * WANDER)], [-np.inf, np.inf], way - 2 * away), offsets
        )
    ]
