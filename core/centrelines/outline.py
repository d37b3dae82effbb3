"""Samples of a road's outline, and what they tell of the places near them."""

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

FEWEST_SAMPLES = 4  # of a path
MAX_SAMPLES = 10_000_000
SLIVER = 0.02  # metres; what is narrower is a flaw of the drawing
ROUNDS = 8  # of refining, and of filling holes
RUN_OUT = 5  # widths, the longest taper that is left out at an end
LOOKS = 8  # to a width, so that no gap is stepped over
LEAST_NOISE = 0.005  # widths: what sampling does to an exact outline
SHARES = np.arange(0.1, 1, 0.2)  # of a sample's stretch, at which it is averaged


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
        steps, origin = self.steps(), runs.spread(self.points.real[self.offsets[:-1]], self.offsets)
        return runs.sums((self.points.real - origin + steps.real / 2) * steps.imag, self.offsets)


@dataclass(frozen=True)
class Outline:
    """Each sample is the mean of a stretch of path."""

    paths: Paths

    @classmethod
    def of(cls, paths: Paths, spacing: Floats | float, finest: float) -> Outline:
        """Samples each path's `spacing` apart, and down to `finest` where another part of the outline comes closer."""
        last = paths.offsets[1:]
        closed = np.insert(paths.points, last, paths.points[np.where(paths.is_ring, paths.offsets[:-1], last - 1)])
        steps, bounds = np.abs(np.diff(closed, prepend=closed[0])), paths.offsets + np.arange(len(last) + 1)
        steps[bounds[:-1]] = spacing
        station = np.cumsum(steps, out=steps)
        starts, lengths = station[bounds[:-1]], station[bounds[1:] - 1] - station[bounds[:-1]]
        if (needed := (lengths / spacing).sum()) > MAX_SAMPLES:
            apart = lengths.sum() / needed
            raise InputError(f"The outlines need over {MAX_SAMPLES:,} samples, {apart:.3g} m apart. Run it in parts.")
        counts = np.maximum(np.rint(lengths / spacing), FEWEST_SAMPLES).astype(np.intp)
        size, offsets = np.repeat(lengths / counts, counts), runs.offsets_of(counts)
        for _ in range(ROUNDS):
            low = runs.spread(starts, offsets) + runs.sums_before(size, offsets)
            points = sum(np.interp(low + size * share, station, closed) for share in SHARES) / len(SHARES)
            outline = cls(Paths(points, offsets, paths.is_ring))
            is_coarse = outline.is_crowded(size * (size > 2 * finest))
            if not is_coarse.any():
                return outline
            parts = 1 + is_coarse
            size, offsets = np.repeat(size / parts, parts), runs.offsets_of(runs.sums(parts, offsets))
        # Where a crack or a spike tapers to a hair, no samples keep its sides apart. It ends bluntly before that.
        offsets = outline.paths.offsets
        for _ in range(2):  # the samples at its very tip are neighbours, and so never crowded
            is_coarse = is_coarse | is_coarse[runs.preceding(offsets)] | is_coarse[runs.following(offsets)]
        is_kept = ~is_coarse | runs.spread(runs.sums(~is_coarse, offsets, np.intp) < FEWEST_SAMPLES, offsets)
        return cls(Paths(points[is_kept], runs.offsets_after(is_kept, offsets), paths.is_ring))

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

    def way_between(self, first: Ints, second: Ints, in_steps: bool = False) -> Floats:
        """The shorter way along the outline between two samples; infinite between two paths."""
        path, offsets = self.path[first], self.paths.offsets
        way, whole = (
            np.abs(one - other if in_steps else self.station[one] - self.station[other])
            for one, other in ((first, second), (offsets[path], offsets[path + 1]))
        )
        way = np.where(self.paths.is_ring[path], np.minimum(way, whole - way), way)
        return np.where(path == self.path[second], way, np.inf)

    def along(self, samples: Ints, way: Floats) -> Ints:
        """The samples that lie a signed `way` farther round their rings."""
        first, last = runs.bounds_at(samples, self.paths.offsets)
        start, length = self.station[first], self.station[last + 1] - self.station[first]
        return np.searchsorted(self.station, start + (self.station[samples] - start + way) % length).clip(first, last)

    def is_crowded(self, size: Floats) -> Bools:
        """The samples within their size of another that is not among the next two along the path."""
        # One radius for all would find a host of pairs on the lanes, for the sake of a river.
        radius = size[size <= 2 * size.mean()].max()
        large = np.flatnonzero(size > radius)
        far = cKDTree(as_xy(self.points[large])).sparse_distance_matrix(self.tree, size.max(), output_type="ndarray")
        one, other = np.c_[self.tree.query_pairs(radius, output_type="ndarray").T, [large[far["i"]], far["j"]]]
        is_near = np.abs(self.points[one] - self.points[other]) < 0.9 * np.maximum(size[one], size[other])
        is_near &= self.way_between(one, other, in_steps=True) > 2
        return (np.bincount(np.r_[one[is_near], other[is_near]], minlength=len(size)) > 0) & (size > 0)

    def faces(self, sample: Ints, direction: Points) -> Bools:
        """Whether each direction leads from its sample into the road."""
        before, after = (steps[sample] for steps in self.steps)
        left_before, left_after = ((direction * step.conj()).imag > 0 for step in (before, after))
        return np.where((after * before.conj()).imag > 0, left_before & left_after, left_before | left_after)

    def contains(self, places: Points, margin: Floats | float = 0) -> Bools:
        """Whether places lie on the road, `margin` from any sample. It ends half a step past an open path's last."""
        distance, sample = self.nearest(places)
        offset, before, after = places - self.points[sample], self.steps[0][sample], self.steps[1][sample]
        is_past = (before * after == 0) & (2 * (offset * (before - after).conj()).real > squared(before - after))
        return self.faces(sample, offset) & ~is_past & (distance >= margin)

    def run_out(self, start: Points, heading: Points, width: Floats) -> Floats:
        """The distance from places on the road along their headings to the outline."""
        distance, step, going = np.zeros(len(start)), width / LOOKS, np.arange(len(start))
        while len(going):
            ahead = distance[going, None] + step[going, None] * np.arange(1, LOOKS + 1)
            steps = self.contains(start[going, None] + heading[going, None] * ahead).cumprod(axis=1).sum(axis=1)
            distance[going] += step[going] * steps
            step[going[steps < LOOKS]] /= LOOKS
            going = going[((step * LOOKS > LEAST_NOISE * width) & (distance < RUN_OUT * width))[going]]
        return distance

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
