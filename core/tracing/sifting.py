"""Sifting a single file of points from the clutter beside it.

One stray point can lead a rough walk across a corner, or past the end of its line. The likeliest way through all the
points near the walk is not misled, as it would have to give up several points, or cross an empty stretch.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import runs
from ..arrays import TINY, Bools, Floats, Ints, Points
from ..outliers.likeliest import BATCH, CORE, FINEST, HELD, Windows, skipped
from ..parallel import map_threads, slices_of
from ..progress import Progress

WIDE = 40.0  # in widths; how far from a walk its points are sought
FEWEST_STRAYS = 3
DENSEST = 1.2  # the pace, in widths, below which a few stray points have no say anyway
LONG, LONGER = 0.75, 0.95  # quantiles of the steps, which show how quickly long ones become rare
LEAST_TAIL = 0.3  # in paces
GAP = 24.0  # the most that a long step costs, as lines do have gaps


class Candidates(NamedTuple):
    """The points near each walk, in their order along it. Lengths are in units of the group's width."""

    points: Points
    offsets: Ints
    station: Floats
    width: Floats
    group: Ints
    is_near: Bools  # on the line, if the walk is right
    held: Bools


class _Habits(NamedTuple):
    """(groups,)"""

    clutter: Floats  # points per unit of area
    long_step: Floats  # in paces
    tail: Floats  # in paces; so much longer a step is e times as rare


def sift(found: Candidates, progress: Progress) -> Bools:
    """Which of the candidates are on their line."""
    is_member = found.is_near.copy()
    cores = runs.subdivided(found.offsets, CORE)[0]
    start, end = cores[:-1], cores[1:]
    strays = np.bincount(found.group, ~found.is_near)
    if not (strays >= FEWEST_STRAYS).any():
        return is_member

    near = np.flatnonzero(found.is_near)
    steps = np.diff(found.station[near], append=-1)
    bounds = np.searchsorted(near, found.offsets)
    steps[bounds[1:] - 1] = np.nan
    middle = np.minimum(np.searchsorted(near, (start + end) // 2), len(near) - 1)
    first, last = runs.bounds_at(middle, bounds)
    back, ahead = np.clip([middle - CORE, middle + CORE], first, last)
    pace = (found.station[near[ahead]] - found.station[near[back]]) / np.maximum(ahead - back, 1) + TINY
    groups = runs.offsets_of(np.bincount(found.group[near], minlength=len(strays)))
    by_group = np.argsort(found.group[near], kind="stable")
    long, longer = runs.quantiles(
        (steps / runs.spread(pace, cores)[near])[by_group], groups, np.array([[LONG], [LONGER]])
    )
    area = np.bincount(found.group[near], np.nan_to_num(steps) * 2 * WIDE * found.width[near], len(strays))
    tail = np.maximum((longer - long) / np.log((1 - LONG) / (1 - LONGER)), LEAST_TAIL) + 10 / (
        runs.sizes_of(groups) + 1
    )
    habits = _Habits(strays / (area + TINY), long, tail)

    is_due = (strays[found.group[start]] >= FEWEST_STRAYS) & (pace > DENSEST * found.width[start]) & (ahead - back >= 8)
    start, end, pace = start[is_due], end[is_due], pace[is_due]
    if len(start):

        def judged(batch: slice) -> Bools:
            return _skipped(found, habits, start[batch], end[batch], pace[batch])

        is_member[runs.ranges(start, end - start)] = ~np.concatenate(
            map_threads(judged, slices_of(len(start), BATCH), progress.quiet())
        )
    return is_member


def _skipped(found: Candidates, habits: _Habits, start: Ints, end: Ints, pace: Floats) -> Bools:
    windows = Windows.around(start, end, found.offsets)
    clutter, long_step, tail = (column[found.group[start]] for column in habits)
    scale = np.maximum(found.width[start], FINEST * pace)
    pace = pace / scale
    long_step, tail = long_step * pace, tail * pace
    usual, long = (-2 * np.log(density * np.sqrt(2 * np.pi)) for density in (LONG / long_step, (1 - LONG) / tail))

    def stride(distance: Floats, steps: Ints, variance: Floats) -> Floats:
        return np.clip(long + 2 * (distance - long_step) / tail, usual, GAP) + np.minimum(distance, 0) ** 2 / variance

    toll = np.where(found.held[windows.at], HELD, -2 * np.log(2 * np.pi * clutter * scale**2))
    points = (found.points[windows.at] - found.points[start]) / scale
    return skipped(windows, points, np.ones(points.shape), toll, pace, stride, np.inf)
