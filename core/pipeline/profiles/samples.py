"""The values of points, in order along their lines."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Bools, Floats, Ints
from ...base.inputs import FARTHEST
from ...base.results import NONE
from ...geometry.fitted import FittedLines

NO_HEIGHT = (-9999, -32768, -99999)  # as field programs and terrain models write it
MAYBE_NO_HEIGHT = (-999, 9999, 0)  # these can be real too
FAR = 10  # metres
SAME_STATION = 1e-5  # metres; also the length that stands for a vertical step
OVERLAP = 20  # points by which the profile of a ring runs on past each end
COLUMNS = ("station", "value", "point", "line")


def known_heights(heights: Floats, unit: float = 1) -> Floats:
    """With NaN for the markers of no height. An exact 0 is one if it is far from all others, or is a pit in a line."""
    heights = np.where((np.abs(heights) < FARTHEST) & ~np.isin(np.trunc(heights), NO_HEIGHT), heights, np.nan)
    for marker in MAYBE_NO_HEIGHT:
        at = np.flatnonzero(heights == marker)
        known = np.flatnonzero(np.isfinite(heights) & (heights != marker)) if len(at) else at
        others = np.unique(heights[known])
        if len(others) > 2:
            before, after = np.pad(heights[known], 1, "reflect")[np.searchsorted(known, at) + np.c_[[0, 1]]]
            is_far = np.abs(before - marker) > FAR / unit + 2 * np.abs(after - before)
            is_far &= (np.abs(after - before) < FAR / unit) & (np.diff(others).min() <= 1 / unit)  # no contours
            is_far |= np.abs(others - marker).min() > max(FAR / unit, 2 * np.diff(others).max())
            heights[at[is_far]] = np.nan
    return heights


@dataclass(frozen=True)
class Stations:
    """Chainages on one axis for all lines, with room around each for the overlap of a ring."""

    of_vertex: Floats
    of_point: Floats  # exactly that of a vertex if it is at one; NaN without a line
    length: Floats  # (lines,)
    period: Floats  # (lines,) its length if its profile closes, or else 0

    @classmethod
    def along(cls, fitted: FittedLines, may_close: bool) -> Stations:
        plan, points, segments = fitted.geometry, fitted.points, fitted.segments
        steps = np.where(plan.is_last, 0, np.maximum(plan.length, 2 * SAME_STATION))
        length = runs.sums(steps, plan.offsets)
        period = length * (may_close & (plan.start[plan.is_first] == plan.start[plan.is_last]))
        origin = np.cumsum(length + 2 * period + 1) - length - period
        of_vertex = runs.spread(origin, plan.offsets) + runs.sums_before(steps, plan.offsets)

        of_point, placed = np.full(len(points.segment), np.nan), np.flatnonzero(points.segment != NONE)
        segment = points.segment[placed]
        along = points.chainage[placed] - segments.chainage[segment]
        is_at_start, is_at_end = along < SAME_STATION, along > segments.length[segment] - SAME_STATION
        is_at_end &= ~is_at_start | (np.diff(segment, prepend=NONE) == 0)  # the second point of a vertical step
        of_point[placed] = of_vertex[plan.segment_starts[segment] + is_at_end] + along * ~(is_at_start | is_at_end)
        return cls(of_vertex, of_point, length, period)


@dataclass(frozen=True)
class Samples:
    """Values in the order of their stations."""

    station: Floats
    value: Floats
    point: Ints  # the row of each in the point table; NONE for a knot that passes through no point
    line: Ints
    count: int  # of lines

    @classmethod
    def of(cls, fitted: FittedLines, stations: Stations, values: Floats) -> Samples:
        """Of the points that support a line and have a value. One that repeats the last is left out."""
        point = np.flatnonzero(fitted.points.supports_line & np.isfinite(values + stations.of_point))
        own = cls(stations.of_point[point], values[point], point, fitted.points.line[point], len(stations.length))
        own = own.picked(np.argsort(own.station, kind="stable"))
        if stations.period.any():
            counts = np.minimum(runs.sizes_of(own.offsets), OVERLAP) * (stations.period > 0)
            heads, tails = (own.picked(runs.ranges(at, counts)) for at in (own.offsets[:-1], own.offsets[1:] - counts))
            own = own.joined(replace(heads, station=heads.station + stations.period[heads.line]))
            own = own.joined(replace(tails, station=tails.station - stations.period[tails.line]))
        is_new = (np.diff(own.station, prepend=-1) > SAME_STATION) | (np.diff(own.value, prepend=0) != 0)
        return own if is_new.all() else own.picked(is_new)

    @cached_property
    def offsets(self) -> Ints:
        return np.searchsorted(self.line, np.arange(self.count + 1))

    def picked(self, index: Bools | Ints) -> Samples:
        return Samples(self.station[index], self.value[index], self.point[index], self.line[index], self.count)

    def joined(self, other: Samples) -> Samples:
        slot = np.searchsorted(self.station, other.station, "right")
        station, value, point, line = (np.insert(getattr(self, name), slot, getattr(other, name)) for name in COLUMNS)
        return Samples(station, value, point, line, self.count)

    def at(self, station: Floats, line: Ints, runs_on: bool = False) -> Floats:
        """Linear between a line's samples, and beyond them level or at their mean rate. NaN on a line without any."""
        if not len(self.station):
            return np.full(len(station), np.nan)
        first, last = np.minimum(self.offsets[line], len(self.station) - 1), self.offsets[line + 1] - 1
        within = np.clip(station, self.station[first], self.station[last])
        value = np.interp(within, self.station, self.value)
        if runs_on:
            span = np.maximum(self.station[last] - self.station[first], np.abs(station - within) + TINY)
            value += (self.value[last] - self.value[first]) * (station - within) / span
        return np.where(last >= self.offsets[line], value, np.nan)
