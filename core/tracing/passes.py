"""Several passes over the same roads, each in its own order."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.chains import Chains

BREAK = 12.0  # in usual steps of the pass; after a longer step nobody knows which way it went
SPIKE = 2.0  # a fix is a blunder when the way through it is this many times the way past it
STRIDE = 4  # fixes over which a pass's pace is taken, so that jitter does not pass for travel
SAMPLES_PER_FIX, SAMPLES_PER_GROUP = 4, 50_000  # together they bound the samples, however long the steps


class Passes:
    """The steps between the fixes of each pass of each group."""

    def __init__(self, groups: Chains, track: Ints, max_step: float | None) -> None:
        group = runs.run_of_member(groups.offsets)
        key = group * (np.ptp(track) + 1) + track
        self._order = np.argsort(key, kind="stable")
        self._points, self._group, self._sizes = groups.points[self._order], group, groups.sizes
        self._offsets = runs.offsets_of_labels(key[self._order])
        self._number = runs.run_of_member(self._offsets)

        sound = np.flatnonzero(~self._is_spike())
        start, end = sound[:-1], sound[1:]
        length = np.abs(self._points[end] - self._points[start])
        is_step = (self._number[start] == self._number[end]) & (length > 0)
        start, end, length = start[is_step], end[is_step], length[is_step]
        by_pass = runs.offsets_of(np.bincount(self._number[start], minlength=len(self._offsets) - 1))
        # The upper quartile, as a pass may stand still for half its fixes.
        self._usual_step = runs.quantiles(length, by_pass, 0.75)
        by_group = runs.offsets_of(np.bincount(group[self._offsets[:-1]], minlength=len(groups)))
        self.typical_step = np.nan_to_num(runs.quantiles(self._usual_step, by_group))

        is_walked = length <= (max_step or BREAK * self._usual_step[self._number[start]])
        self._start, self._end, self._length = start[is_walked], end[is_walked], length[is_walked]

    def _is_spike(self) -> Bools:
        step = np.abs(np.diff(self._points))
        is_spike = np.zeros(len(self._points), bool)
        is_spike[1:-1] = step[:-1] + step[1:] > SPIKE * np.abs(self._points[2:] - self._points[:-2])
        is_spike[self._offsets[:-1]] = is_spike[self._offsets[1:] - 1] = False
        return is_spike

    def votes(self) -> Floats:
        """A weight for each point with which every pass counts the same for each metre."""
        fix = np.arange(len(self._points))
        back = np.maximum(fix - STRIDE, self._offsets[self._number])
        ahead = np.minimum(fix + STRIDE, self._offsets[self._number + 1] - 1)
        pace = np.abs(self._points[ahead] - self._points[back]) / np.maximum(ahead - back, 1)
        usual = np.nan_to_num(self._usual_step)[self._number]
        votes = np.empty(len(fix))
        relative = np.clip(pace, usual / 100, 2 * usual) / (self.typical_step[self._group] + TINY)
        votes[self._order] = np.where(usual > 0, relative, 1)
        return votes

    def sampled(self, step: Floats) -> tuple[Points, Ints, Ints]:
        """Places along the passes at each group's step, and the fixes that no step reaches; their group and pass."""
        group = self._group[self._start]
        allowed = SAMPLES_PER_FIX * self._sizes + np.minimum(SAMPLES_PER_GROUP, 100 * self._sizes)
        least_step = np.bincount(group, self._length, len(step)) / np.maximum(allowed, 1)
        span = self._length / np.maximum(step, least_step)[group]
        reached = np.cumsum(span)
        marks = np.arange(0.5, span.sum() - 0.01)
        within = np.searchsorted(reached, marks)
        start, end = self._points[self._start[within]], self._points[self._end[within]]
        places = end + (start - end) * ((reached[within] - marks) / span[within])

        lone = self._offsets[:-1][np.isnan(self._usual_step)]
        fix = np.r_[self._start[within], lone]
        order = np.argsort(fix, kind="stable")
        return np.r_[places, self._points[lone]][order], self._group[fix[order]], self._number[fix[order]]
