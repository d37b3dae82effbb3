"""Sifting a single file of points from the clutter beside it.

One stray point can lead a rough walk across a corner, or past the end of its line. The likeliest way through all the
points near the walk is not misled, as it would have to give up several points, or cross an empty stretch.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, segment_distance
from ..base.parallel import map_threads, slices_of
from ..base.progress import Progress
from .likeliest import BATCH, CORE, FINEST, HELD, MARGIN, Costs, Windows, skipped

WIDE = 40.0  # in widths; how far from a walk its points are sought
FEWEST_STRAYS = 3  # in a group, for any sifting
DENSEST = 1.2  # the pace, in widths, below which a few stray points have no say anyway
LONG, LONGER = 0.75, 0.95  # quantiles of the steps, which show how quickly long ones become rare
LEAST_TAIL = 0.3  # in paces
GAP = 24.0  # the most that a long step costs, as lines do have gaps
LEAST_GAIN = 7.0  # of a point that is in step and in line, however thick the clutter
ODD_STEP = 3.0  # in tails beyond a long step
SWERVE = 4.0  # in widths, from the chord of the points two before and two after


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
    strays = np.bincount(found.group, ~found.is_near)
    if not (strays >= FEWEST_STRAYS).any() or not is_member.any():
        return is_member
    cores, near = runs.subdivided(found.offsets, CORE)[0], np.flatnonzero(found.is_near)
    start, end, walks = cores[:-1], cores[1:], np.searchsorted(near, found.offsets)
    steps = np.diff(found.station[near], append=np.nan)
    steps[walks[1:] - 1] = np.nan
    middle = np.minimum(np.searchsorted(near, (start + end) // 2), len(near) - 1)
    back, ahead = np.clip([middle - CORE, middle + CORE], *runs.bounds_at(middle, walks))
    pace = (found.station[near[ahead]] - found.station[near[back]]) / np.maximum(ahead - back, 1) + 1e-9
    paces = steps / runs.spread(pace, cores)[near]
    habits = _habits(found.group[near], steps * found.width[near], paces, strays)

    # A walk can only have gone wrong where it ends, leaps or swerves, or passes several strays in a row.
    points, is_odd = found.points[near], ~(paces < (habits.long_step + ODD_STEP * habits.tail)[found.group[near]])
    is_odd[2:-2] |= segment_distance(points[2:-2], points[:-4], points[4:]) > SWERVE * found.width[near[2:-2]]
    is_odd[walks[:-1][walks[:-1] < len(near)]] = True
    signs = np.union1d(near[is_odd], np.flatnonzero(~(found.is_near[1:] | found.is_near[:-1])))
    is_due = np.searchsorted(signs, end + MARGIN // 2) > np.searchsorted(signs, start - MARGIN // 2)
    is_due &= (strays >= FEWEST_STRAYS)[found.group[start]] & (pace > DENSEST * found.width[start])
    is_due &= ahead - back >= MARGIN
    start, end, pace = start[is_due], end[is_due], pace[is_due]

    def judged(batch: slice) -> Bools:
        return _skipped(found, habits, start[batch], end[batch], pace[batch])

    if len(start):
        verdicts = map_threads(judged, slices_of(len(start), BATCH), progress.quiet())
        is_member[runs.ranges(start, end - start)] = ~np.concatenate(verdicts)
    return is_member


def _habits(group: Ints, areas: Floats, paces: Floats, strays: Floats) -> _Habits:
    """From the step after each near point, times its width and in paces; NaN after the last of a walk."""
    sizes = np.bincount(group, minlength=len(strays))
    by_group = np.argsort(group, kind="stable")
    long, longer = runs.quantiles(paces[by_group], runs.offsets_of(sizes), np.array([[LONG], [LONGER]]))
    # A few steps say little about the rare ones.
    tail = np.maximum((longer - long) / np.log((1 - LONG) / (1 - LONGER)), LEAST_TAIL) + 10 / (sizes + 1)
    area = 2 * WIDE * np.bincount(group, np.nan_to_num(areas), len(strays))
    return _Habits(strays / (area + TINY), np.fmax(long, LEAST_TAIL), tail)


def _skipped(found: Candidates, habits: _Habits, start: Ints, end: Ints, pace: Floats) -> Bools:
    windows = Windows.around(start, end, found.offsets)
    clutter, long_step, tail = (column[found.group[start]] for column in habits)
    scale = np.maximum(found.width[start], FINEST * pace)
    pace = pace / scale
    long_step, tail = (np.array([long_step, tail]) * pace).astype(np.float32)
    # Steps up to a long one are all as likely, and longer ones ever rarer.
    usual, long = (-2 * np.log(density * (2 * np.pi) ** 0.5) for density in (LONG / long_step, (1 - LONG) / tail))

    def stride(distance: Floats, steps: Floats, variance: Floats) -> Floats:
        return np.clip(long + 2 * (distance - long_step) / tail, usual, GAP) + np.minimum(distance, 0) ** 2 / variance

    toll = np.maximum(-2 * np.log(2 * np.pi * clutter * scale**2), usual + LEAST_GAIN)
    toll = np.where(found.held[windows.at], HELD, toll)
    points = (found.points[windows.at] - found.points[start]) / scale
    return skipped(windows, points, np.ones(points.shape), pace, Costs(toll, stride))
