"""The heights of passes that share a line differ by slow errors of many metres, which would show as a sawtooth."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Floats, Ints
from ...base.results import Status
from ...geometry.fitted import FittedLines
from ...geometry.paths import between
from ...model.priors import PRIORS

LASTING = 300.0  # metres of way: a receiver's error in height lasts for minutes
SECTION = 10.0  # metres between the places at which passes are compared
ROUNDS = 2  # of each kind of offset, since the median moves with them


def levelled(fitted: FittedLines, heights: Floats, track: Ints | None) -> Floats:
    """With each pass's offset from the median of the passes taken off. A track's points come in their order."""
    points, n_passes = fitted.points, fitted.lines.n_passes
    if n_passes is None or n_passes.max() < 2:
        return heights
    at = np.flatnonzero((points.status == Status.USED) & np.isfinite(heights) & (n_passes[points.line] > 1))
    track = 0 * at if track is None else np.asarray(track)[at]
    order = np.lexsort([track, points.line[at]])
    at, track, heights = at[order], track[order], heights.copy()
    if not len(at):
        return heights
    line, chainage = points.line[at], points.chainage[at]
    # A pass ends with its track, and where it leaves the line or comes round to its start.
    step = np.abs(np.diff(chainage, prepend=0))
    is_first = (np.diff(line, prepend=-1) != 0) | (np.diff(track, prepend=0) != 0)
    is_first |= step > np.minimum(LASTING, fitted.lines.length[line] / 2)
    passes, way = runs.offsets_at(is_first), np.cumsum(np.where(is_first, 2 * LASTING, step))
    fix, section = _crossings(chainage / SECTION, passes)
    meeting = np.unique(runs.keys(line[fix.astype(np.intp)], section), return_inverse=True)[1]
    by_pass, is_shared = np.searchsorted(fix, passes), np.bincount(meeting)[meeting] > 1

    def apart() -> Floats:
        value, order = between(heights[at], fix), np.argsort(meeting)
        return value - _medians(value[order], runs.offsets_of_labels(meeting[order]))[meeting]

    # A pass's own datum goes first, so the line keeps its level where another is missing.
    for _ in range(ROUNDS):
        heights[at] -= runs.spread(np.nan_to_num(_medians(np.where(is_shared, apart(), np.nan), by_pass)), passes)
    nearby = np.searchsorted(between(way, fix), way + LASTING * np.c_[[-1, 1]])
    for _ in range(ROUNDS):
        rest = apart()
        most = runs.spread(PRIORS.outlier * runs.quantiles(rest, by_pass, 0.9), by_pass)  # or it is a blunder
        total = np.append(0, np.cumsum(rest.clip(-most, most)))
        heights[at] -= np.diff(total[nearby], axis=0)[0] / np.maximum(nearby[1] - nearby[0], 1)
    return heights


def _crossings(place: Floats, passes: Ints) -> tuple[Floats, Floats]:
    """Each whole number that a pass goes by: its place among the fixes, and that number."""
    step = runs.steps(np.floor(place), passes)
    count = np.abs(step).astype(np.intp)
    fix = np.repeat(np.arange(len(place)), count)
    number: Floats = np.floor(place[fix]) + (step[fix] > 0) + np.sign(step[fix]) * runs.ranges(0 * count, count)
    return fix + (number - place[fix]) / (place[fix + 1] - place[fix]), number


def _medians(values: Floats, offsets: Ints) -> Floats:
    least = np.fmin.reduce(values, initial=0)
    return runs.quantiles(values - least, offsets) + least
