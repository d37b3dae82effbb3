"""Lines rolled out flat: over station, a value whose slope is the heading and whose second derivative the curvature.

The engine's line is only the guide to roll along. Each point keeps its offset from it, so the values depend on where
the guide's vertices are only in the second order.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..polyline.model import Model, Track
from .samples import Samples, cell_starts

GENTLE = np.radians(28)  # drawing programs stroke arcs more finely, and a dodecagon is meant as one
CELLS_PER_ROOT = 3.0  # times the square root of a segment's number of points
APART = 1e-3  # of the spacing; nearer points count as one


class Stretches(NamedTuple):
    """Parts of the chains, from corner to corner. A ring without one is a stretch of two laps."""

    chain: Ints
    first: Ints  # the guide's vertices at its ends
    last: Ints
    laps: Ints  # how often it passes its ring's seam


@dataclass(frozen=True)
class Development:
    track: Track
    guide: Model
    vertex_station: Floats  # (v,)
    vertex_value: Floats
    heading: Floats  # (v,) radians from the line's start
    station: Floats  # (n,)
    value: Floats
    offset: Floats  # (n,) from the guide
    weight: Floats  # (n,) 1 for a single point of the usual accuracy
    role: Ints  # (n,) a `Role`

    @classmethod
    def of(cls, track: Track, guide: Model, weight: Floats, role: Ints) -> Development:
        lines = guide.elements
        kink = np.where(np.abs(lines.kink) < GENTLE, np.abs(lines.kink), 0)
        stretching = 1 + np.minimum(kink, np.roll(kink, -1)) ** 2 / 24  # an arc is longer than its chord
        length = lines.length * stretching
        # The last vertex of a ring turns into the next lap.
        turn = np.where(lines.is_last, lines.kink[lines.offsets[lines.line]], lines.kink * ~lines.is_first)
        heading = runs.sums_before(turn, lines.offsets) + turn
        station, value = runs.sums_before(length, lines.offsets), runs.sums_before(length * heading, lines.offsets)
        vertex = runs.run_of_member(guide.point_offsets)
        along, left = lines.locate(track.points, vertex)
        along *= stretching[vertex]
        at_points = station[vertex] + along, value[vertex] + heading[vertex] * along + left
        return cls(track, guide, station, value, heading, *at_points, left, weight, role)

    @cached_property
    def chain(self) -> Ints:
        return runs.run_of_member(self.track.offsets)

    @cached_property
    def period(self) -> Floats:
        """(chains,) the length."""
        return self.vertex_station[self.guide.is_last]

    @cached_property
    def spacing(self) -> Floats:
        return self.period / runs.sizes_of(self.track.offsets)

    @cached_property
    def keys(self) -> Points:
        """The points' chains and stations, never falling, and each within its segment of the guide."""
        vertex = runs.run_of_member(self.guide.point_offsets)
        end = np.nextafter(self.vertex_station[vertex + 1], 0)
        station = np.maximum(np.minimum(self.station, end), self.vertex_station[vertex])
        return np.maximum.accumulate(runs.keys(self.chain, station))

    def vertex_at(self, chain: Ints, station: Floats) -> Ints:
        """The guide's segment at each station of the first lap."""
        own = runs.keys(self.guide.chain, self.vertex_station)
        vertex = np.searchsorted(own, runs.keys(chain, station), "right") - 1
        return np.clip(vertex, self.guide.offsets[chain], self.guide.offsets[chain + 1] - 2)

    def place(self, chain: Ints, station: Floats) -> Points:
        vertex = self.vertex_at(chain, station)
        start, end = self.vertex_station[vertex], self.vertex_station[vertex + 1]
        share = (station - start) / np.where(end > start, end - start, 1)
        return np.where(share == 1, self.guide.vertices[vertex + 1], self.guide.elements.position(vertex, share))

    def stretches(self, is_corner: Bools) -> Stretches:
        """`is_corner` marks vertices of the guide."""
        guide, is_ring = self.guide, self.track.is_ring
        is_corner = is_corner & ~guide.is_last
        is_round = is_ring & ~runs.maxima(is_corner, guide.offsets)
        first = np.flatnonzero(is_corner | (guide.is_first & (is_round | ~is_ring)[guide.chain]))
        chain = guide.chain[first]
        is_final = np.diff(chain, append=-1) != 0
        closing = np.where(is_ring[chain], first[np.searchsorted(chain, chain)], guide.offsets[chain + 1] - 1)
        laps = is_final * (is_ring[chain] + 1 * is_round[chain])
        return Stretches(chain, first, np.where(is_final, closing, np.roll(first, -1)), laps)

    def bounds(self, stretches: Stretches) -> Floats:
        """(stretches, 2) stations."""
        chain, first, last, laps = stretches
        return np.column_stack([self.vertex_station[first], self.vertex_station[last] + laps * self.period[chain]])

    @property
    def shots(self) -> Samples:
        """The points of each chain, one by one."""
        return Samples(self.station, self.value, self.weight, self.track.offsets)

    def samples(self, stretches: Stretches, is_fixed: Bools) -> Samples:
        """The points of each stretch, averaged where a segment of the guide has many.

        A vertex of the guide that `is_fixed` counts as a point where a stretch ends at it.
        """
        chain, first, last, laps = stretches
        guide, size = self.guide, runs.sizes_of(self.track.offsets)[chain]
        start = guide.first_point[first] - self.track.offsets[chain]
        counts = guide.first_point[last] - guide.first_point[first] + laps * size
        stretch = np.repeat(np.arange(len(chain)), counts)
        lap, point = np.divmod(runs.ranges(start, counts), size[stretch])
        point += self.track.offsets[chain][stretch]
        crowd = runs.sizes_of(guide.point_offsets)
        is_first = cell_starts(crowd, np.ceil(CELLS_PER_ROOT * np.sqrt(crowd)))[point]

        starts, ends = np.flatnonzero(is_fixed[first]), np.flatnonzero(is_fixed[last])
        vertex, ones = np.append(first[starts], last[ends]), np.ones(len(starts) + len(ends))
        stretch, lap = np.concatenate([stretch, starts, ends]), np.concatenate([lap, 0 * starts, laps[ends]])
        station = np.append(self.station[point], self.vertex_station[vertex])
        value = np.append(self.value[point], self.vertex_value[vertex])
        seam = (guide.offsets[1:] - 1)[chain][stretch]
        period, turn = self.vertex_station[seam], self.heading[seam]
        value += lap * (self.vertex_value[seam] + turn * (station + period * (lap - 1) / 2))
        station += lap * period

        order = np.argsort(runs.keys(stretch, station), kind="stable")
        offsets = runs.offsets_of(np.bincount(stretch, minlength=len(chain)))
        every = Samples(station[order], value[order], np.append(self.weight[point], ones)[order], offsets)
        is_apart = np.diff(every.station, prepend=0) > APART * self.spacing[chain][every.stretch]
        # Cells keep their sizes, whichever points the sorting puts into them.
        is_first = np.append(is_first, ones > 0)[np.argsort(stretch, kind="stable")]
        return every.averaged(is_first & is_apart)
