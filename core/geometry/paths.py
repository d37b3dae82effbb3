"""Polylines as they are walked: passes, and the lines that are laid along them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, cross, unit


@dataclass(frozen=True)
class Paths:
    place: Points
    offsets: Ints  # (paths + 1,) none is empty
    group: Ints  # of each place

    @cached_property
    def path(self) -> Ints:
        return runs.run_of_member(self.offsets)

    @property
    def ends(self) -> Ints:
        """(paths, 2) the first and the last place."""
        return ends_of(self.offsets)

    def shifted(self, by: int | Ints, at: Ints | None = None) -> Ints:
        """The place so many further along its path from each, or from those given; but no further than the end."""
        path, at = (self.path, np.arange(len(self.place))) if at is None else (self.path[at], at)
        return np.clip(at + by, self.offsets[path], self.offsets[path + 1] - 1)

    @cached_property
    def tangent(self) -> Points:
        return unit(self.place[self.shifted(1)] - self.place[self.shifted(-1)])

    def outward(self, steps: int) -> Points:
        """(paths, 2) the direction in which each end points, over its last few steps."""
        return unit(self.place[self.ends] - self.place[self.shifted(np.array([steps, -steps]), self.ends)])

    @cached_property
    def steps(self) -> Floats:
        """The distance to the next place."""
        return np.abs(self.place[self.shifted(1)] - self.place)

    def joined(self, other: Paths) -> Paths:
        offsets = np.r_[self.offsets, self.offsets[-1] + other.offsets[1:]]
        return Paths(np.r_[self.place, other.place], offsets, np.r_[self.group, other.group])

    def resampled(self, step: Floats | float = 1.0) -> tuple[Paths, Floats]:
        """Even steps from end to end of each path, and their places as fractional indices of the old ones."""
        lengths = runs.sums(self.steps, self.offsets)
        counts = np.maximum(np.rint(lengths / step), 1).astype(np.intp)
        offsets = runs.offsets_of(counts + 1)
        share = runs.ranges(0 * counts, counts + 1) / runs.spread(counts, offsets)
        known = runs.sums_before(self.steps / (lengths + TINY)[self.path], self.offsets) + 2 * self.path
        path = runs.run_of_member(offsets)
        at = np.interp(share + 2 * path, known, np.arange(len(known)))
        at[ends_of(offsets)] = self.ends  # exactly, or a last point would seem to lie beyond its path
        return Paths(between(self.place, at), offsets, self.group[at.astype(np.intp)]), at


def ends_of(offsets: Ints) -> Ints:
    """(runs, 2) the first and the last member."""
    return np.column_stack([offsets[:-1], offsets[1:] - 1])


def between(values: np.ndarray, at: Floats) -> np.ndarray:
    """The values at fractional indices."""
    low = at.astype(np.intp)
    return values[low] + (at - low) * (values[np.minimum(low + 1, len(values) - 1)] - values[low])


def moving_mean(values: np.ndarray, offsets: Ints, reach: int) -> np.ndarray:
    """The mean of each value and those within `reach` of it in its run."""
    at, total = np.arange(len(values)), np.append(0, np.cumsum(values))
    low = np.maximum(at - reach, runs.spread(offsets[:-1], offsets))
    high = np.minimum(at + reach + 1, runs.spread(offsets[1:], offsets))
    return (total[high] - total[low]) / (high - low)


def offsets_of_groups(group: Ints, count: int = 0) -> Ints:
    """The runs of sorted group numbers, with an empty one for each of the `count` that is missing."""
    return runs.offsets_of(np.bincount(group, minlength=count))


def crosses_itself(points: Points, offsets: Ints) -> Bools:
    """For each run, whether two of its segments cross. Every pair is tried, so runs must be short."""
    step, run = runs.steps(points, offsets), runs.run_of_member(offsets)
    crosses = np.zeros(len(points), bool)
    for lag in range(2, runs.sizes_of(offsets).max(initial=0) - 1):
        own, other, apart = step[:-lag].conj(), step[lag:], points[lag:] - points[:-lag]
        meets = (own * apart).imag * (own * (apart + other)).imag < 0
        meets &= (other.conj() * apart).imag * (other.conj() * (apart - own.conj())).imag < 0
        crosses[lag:] |= meets & (run[lag:] == run[:-lag])
    return runs.maxima(crosses, offsets)


def ring_areas(points: Points, offsets: Ints) -> Floats:
    """The area inside each run of points, positive where it goes anticlockwise."""
    local = points - runs.spread(points[offsets[:-1]], offsets)
    return runs.sums(cross(local, np.roll(local, -1)), offsets) / 2
