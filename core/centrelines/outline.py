"""Samples of a road's outline: about three to its width, and without the small holes that cars leave."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, as_xy, squared, unit
from ..base.errors import InputError
from ..base.parallel import workers_for
from ..base.progress import Progress

SAMPLES_PER_WIDTH = 3
COARSEST = 10  # metres, or cells if those are larger: a stream must show beside a lake
FEWEST_SAMPLES = 4  # of a path
MAX_SAMPLES = 10_000_000
SLIVER = 0.02  # metres; what is narrower is a flaw of the drawing
ROUNDS = 8  # of refining, and of filling holes
RUN_OUT = 5  # widths, the longest taper that is left out at an end
MARKS = np.linspace(0, 1, 33)[1:]  # the shares of a way at which it is looked at
PROBES = 500  # samples at which the typical width is measured


class Paths(NamedTuple):
    """With the road on their left. A ring need not repeat its first point."""

    points: Points
    offsets: Ints
    is_ring: Bools

    def take(self, keep: Bools) -> Paths:
        sizes = runs.sizes_of(self.offsets)[keep]
        return Paths(self.points[runs.spread(keep, self.offsets)], runs.offsets_of(sizes), self.is_ring[keep])

    def turned(self, backwards: Bools) -> Paths:
        return self._replace(points=self.points[runs.members(self.offsets, np.arange(len(backwards)), backwards)[0]])

    def steps(self) -> Points:
        """From each point to the next; zero at an open end."""
        steps, first, last = np.roll(self.points, -1), self.offsets[:-1], self.offsets[1:] - 1
        steps[last] = self.points[np.where(self.is_ring, first, last)]
        steps -= self.points
        return steps

    def areas(self) -> Floats:
        """Of rings; negative for a hole."""
        steps = self.steps()
        return runs.sums(
            (self.points.real - runs.spread(self.points.real[self.offsets[:-1]], self.offsets) + steps.real / 2)
            * steps.imag,
            self.offsets,
        )


@dataclass(frozen=True)
class Outline:
    """Each sample is the mean of a stretch of path."""

    paths: Paths

    @classmethod
    def of(cls, paths: Paths, spacing: float, finest: float) -> Outline:
        """Samples `spacing` apart, and down to `finest` where another part of the outline comes closer than that."""
        last = paths.offsets[1:]
        closed = np.insert(paths.points, last, paths.points[np.where(paths.is_ring, paths.offsets[:-1], last - 1)])
        steps, bounds = np.abs(np.diff(closed, prepend=closed[0])), paths.offsets + np.arange(len(last) + 1)
        steps[bounds[:-1]] = spacing
        station = np.cumsum(steps, out=steps)
        starts, lengths = station[bounds[:-1]], station[bounds[1:] - 1] - station[bounds[:-1]]
        if lengths.sum() > MAX_SAMPLES * spacing:
            raise InputError(f"The outlines need over {MAX_SAMPLES:,} samples, {spacing:.3g} m apart. Run it in parts.")
        counts = np.maximum(np.rint(lengths / spacing), FEWEST_SAMPLES).astype(np.intp)
        size, offsets = np.repeat(lengths / counts, counts), runs.offsets_of(counts)
        for _ in range(ROUNDS):
            low = runs.spread(starts, offsets) + runs.sums_before(size, offsets)
            points = sum(np.interp(low + size * share, station, closed) for share in (0.1, 0.3, 0.5, 0.7, 0.9)) / 5
            outline = cls(Paths(points, offsets, paths.is_ring))
            is_coarse = outline.is_crowded(size * (size > 2 * finest))
            if not is_coarse.any():
                break
            parts = 1 + is_coarse
            size, offsets = np.repeat(size / parts, parts), runs.offsets_of(runs.sums(parts, offsets))
        return outline

    @property
    def points(self) -> Points:
        return self.paths.points

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(as_xy(self.points), balanced_tree=False, compact_nodes=False)

    @cached_property
    def path(self) -> Ints:
        return runs.run_of_member(self.paths.offsets)

    @cached_property
    def steps(self) -> tuple[Points, Points]:
        """To each sample from the one before, and on to the next; zero at an open end."""
        onward = self.paths.steps().astype(np.complex64)
        return onward[runs.preceding(self.paths.offsets)], onward

    @cached_property
    def station(self) -> Floats:
        """The length of outline before each sample, and in all."""
        return np.append(0, np.cumsum(np.abs(self.steps[1]), dtype=float))

    def tangent(self, samples: Ints) -> Points:
        return unit((self.steps[0][samples] + self.steps[1][samples]).astype(complex))

    def nearest(self, places: Points) -> tuple[Floats, Ints]:
        return self.tree.query(as_xy(places), **workers_for(places.size))

    def steps_between(self, first: Ints, second: Ints) -> Floats:
        """Infinite between two paths."""
        path, steps = self.path[first], np.abs(first - second)
        around = np.where(self.paths.is_ring[path], runs.sizes_of(self.paths.offsets)[path] - steps, np.inf)
        return np.where(path == self.path[second], np.minimum(steps, around), np.inf)

    def is_crowded(self, size: Floats) -> Bools:
        """The samples within their size of another that is not among the next two along the path."""
        one, other = self.tree.query_pairs(size.max(), output_type="ndarray").T
        is_near = np.abs(self.points[one] - self.points[other]) < 0.9 * np.maximum(size[one], size[other])
        is_near &= self.steps_between(one, other) > 2
        return (np.bincount(np.r_[one[is_near], other[is_near]], minlength=len(size)) > 0) & (size > 0)

    def faces(self, sample: Ints, direction: Points) -> Bools:
        """Whether each direction leads from its sample into the road."""
        before, after = (steps[sample] for steps in self.steps)
        left_before, left_after = ((direction * step.conj()).imag > 0 for step in (before, after))
        return np.where((after * before.conj()).imag > 0, left_before & left_after, left_before | left_after)

    def contains(self, places: Points) -> Bools:
        """Whether places lie on the road. It ends half a step past the last sample of an open path."""
        sample = self.nearest(places)[1]
        offset, before, after = places - self.points[sample], self.steps[0][sample], self.steps[1][sample]
        is_past = (before * after == 0) & (2 * (offset * (before - after).conj()).real > squared(before - after))
        return self.faces(sample, offset) & ~is_past

    def run_out(self, start: Points, heading: Points, width: Floats) -> Floats:
        """The distance from places on the road along their headings to the outline."""
        distance, reach = np.zeros(len(start)), RUN_OUT * width
        for marks in MARKS, MARKS[7::8], MARKS[3::4]:  # only the first look must not step over a gap
            is_in = self.contains(start[:, None] + heading[:, None] * (distance[:, None] + reach[:, None] * marks))
            reach = reach / len(marks)
            distance += reach * is_in.cumprod(axis=1).sum(axis=1)
        return distance + reach / 2

    def circles(self, samples: Ints, most: Floats | float, side: int = 1) -> tuple[Floats, Ints]:
        """The diameter, up to `most`, of the largest empty circle to the left of each sample; and what it touches."""
        diameter, opposite = np.full(len(samples), most), samples.copy()
        growing, radius = np.arange(len(samples)), np.abs(self.steps[0][samples] + self.steps[1][samples]) / 4
        radius = np.maximum(radius.astype(float), SLIVER / 4)
        while len(growing):
            radius = np.minimum(radius, diameter[growing] / 2)
            point, normal = self.points[samples[growing]], 1j * side * self.tangent(samples[growing])
            distance, near = self.nearest(point + normal * radius)
            is_hit = distance < 0.8 * radius  # a sample that is hardly inside is only a ragged neighbour
            offset = ((self.points[near] - point) * normal.conj())[is_hit]
            diameter[growing[is_hit]], opposite[growing[is_hit]] = squared(offset) / offset.real, near[is_hit]
            goes_on = ~is_hit & (2 * radius < diameter[growing])
            growing, radius = growing[goes_on], 2 * radius[goes_on]
        return diameter, opposite


def sample_outline(paths: Paths, width: float, cell: float, progress: Progress) -> tuple[Outline, float]:
    """The samples and the typical width, from a guess at that. `cell` is the size of a raster's pixels, or zero."""
    sides, spacing = np.sqrt(np.maximum(-paths.areas(), 0)) * paths.is_ring, np.inf
    for _ in range(ROUNDS):
        progress.check()
        if _is_off(spacing, width, cell):
            spacing, side = _spacing(width, cell), sides
            outline = Outline.of(paths, spacing, cell)
        station = outline.station[1:]
        widths = outline.circles(np.searchsorted(station, np.linspace(0, station[-1], PROBES)), 4 * width)[0]
        width = float(np.median(widths[widths >= np.minimum(SLIVER, widths.max())]))
        # A hole is small if the road beside it has room for a circle half as wide again as a square of its area.
        probes = np.flatnonzero(((side > 0) & (side < 1.5 * width))[outline.path])
        room = 1.5 * side[outline.path[probes]]
        is_small = np.isin(np.arange(len(side)), outline.path[probes[outline.circles(probes, room)[0] >= room]])
        if is_small.any():
            outline, side = Outline(outline.paths.take(~is_small)), side[~is_small]
        elif not _is_off(spacing, width, cell):
            break
    return outline, width


def _spacing(width: float, cell: float) -> float:
    return max(min(width / SAMPLES_PER_WIDTH, COARSEST * max(cell, 1)), cell)


def _is_off(spacing: float, width: float, cell: float) -> bool:
    return abs(np.log2(spacing / _spacing(width, cell))) > 0.5
