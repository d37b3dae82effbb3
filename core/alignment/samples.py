"""Values over station, in which a straight is a line, an arc a parabola and a clothoid a cubic."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points


def cell_starts(sizes: Ints, cells: Floats | int) -> Bools:
    """Where cells start that divide runs of these sizes. They are small near a run's ends, where a joint may be."""
    share = (runs.ranges(0 * sizes, sizes) + 0.5) / np.repeat(sizes, sizes)
    cell = np.floor(np.repeat(cells + 0 * sizes, sizes) / np.pi * np.arccos(1 - 2 * share))
    return (np.diff(cell, prepend=-1) != 0) | (np.diff(share, prepend=1) <= 0)


@dataclass(frozen=True)
class Samples:
    """Many stretches, each with rising stations."""

    station: Floats
    value: Floats
    weight: Floats
    offsets: Ints  # (stretches + 1,)

    @cached_property
    def stretch(self) -> Ints:
        return runs.run_of_member(self.offsets)

    @cached_property
    def _keys(self) -> Points:
        return runs.keys(self.stretch, self.station)

    def before(self, stretch: Ints, station: Floats) -> Ints:
        """The number of samples before each place."""
        return np.searchsorted(self._keys, runs.keys(stretch, station))

    def scaled(self, noise: Floats) -> Samples:
        """With weights that make a squared residual a chi-square, given each stretch's noise."""
        return replace(self, weight=self.weight / noise[self.stretch] ** 2)

    def without(self, is_out: Bools) -> Samples:
        offsets = runs.offsets_after(~is_out, self.offsets)
        return Samples(self.station[~is_out], self.value[~is_out], self.weight[~is_out], offsets)

    def averaged(self, is_first: Bools, curvature: Floats | float = 0.0) -> Samples:
        """The means of runs of samples, each put back on a curve of the given curvature."""
        is_first = is_first | (np.diff(self.stretch, prepend=-1) > 0)
        bounds = runs.offsets_at(is_first)
        weight = runs.sums(self.weight, bounds)
        share = self.weight / runs.spread(weight, bounds)
        station = runs.sums(share * self.station, bounds)
        sag = curvature * (self.station - runs.spread(station, bounds)) ** 2 / 2
        value = runs.sums(share * (self.value - sag), bounds)
        return Samples(station, value, weight, runs.offsets_after(is_first, self.offsets))


@dataclass(frozen=True)
class Parabolas:
    """The least-squares parabola of each of some runs of three or more samples."""

    station: Floats  # the mean; the value and slope are those there
    value: Floats
    slope: Floats
    curvature: Floats
    misfit: Floats  # chi-square
    bend: Floats  # the chi-square that a straight line would add

    @classmethod
    def of(cls, samples: Samples, index: Ints, sizes: Ints) -> Parabolas:
        """`index` lists the runs one after the other."""
        starts = np.cumsum(sizes) - sizes
        weight = samples.weight[index]

        def total(terms: Floats) -> Floats:
            return np.add.reduceat(terms, starts) if len(starts) else terms

        def without(values: Floats, basis: Floats, weighted: Floats, norm: Floats) -> tuple[Floats, Floats]:
            part = total(weighted * values) / (norm + TINY)
            return values - np.repeat(part, sizes) * basis, part

        # Orthogonal polynomials, so that nothing large cancels.
        level = np.ones(1), weight, total(weight)
        along, station = without(samples.station[index], *level)
        tilt = along, weight * along, total(weight * along * along)
        square, spread = without(along * along, *level)
        square, skew = without(square, *tilt)
        norm = total(weight * square * square)
        rest, value = without(samples.value[index], *level)
        rest, slope = without(rest, *tilt)
        rest, half = without(rest, square, weight * square, norm)
        misfit = total(weight * rest * rest)
        return cls(station, value - half * spread, slope - half * skew, 2 * half, misfit, half * half * norm)

    @classmethod
    def over(cls, samples: Samples, first: Ints, sizes: Ints) -> Parabolas:
        return cls.of(samples, runs.ranges(first, sizes), sizes)

    def at(self, run: Ints | slice, station: Floats) -> tuple[Floats, Floats]:
        """The value and the slope."""
        ahead, curvature = station - self.station[run], self.curvature[run]
        return self.value[run] + ahead * (self.slope[run] + ahead * curvature / 2), self.slope[run] + ahead * curvature
