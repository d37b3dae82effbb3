"""Lines of straights, circular arcs and clothoids, and all their geometry.

An element is its two ends, its sweep and its taper. At the share u of its length it has turned
`sweep * u + taper * u * (u - 1)` radians to the left, so neither changes when the line is moved or scaled.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, as_points, as_xy, rolled, squared, unit, weighted_sums

MIN_STROKE_ANGLE = np.radians(0.05)  # bounds the vertices of a huge arc; it strays 1e-7 of the radius
MAX_STROKE_ANGLE = np.radians(10)  # keeps a tiny arc round
SPIRAL_TOLERANCE = 0.00025  # metres
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(6)  # good to 1e-7 on a clothoid of a quarter turn


class Kind(IntEnum):
    STRAIGHT = 0
    ARC = 1
    SPIRAL = 2


@dataclass(frozen=True)
class Elements(runs.Runs):
    """Many lines. A ring repeats its first vertex.

    An element is known by the vertex that it leaves, so the last vertex of a line leads an empty straight.
    """

    vertices: Floats  # (v, 2)
    offsets: Ints  # (lines + 1,) line k is vertices[offsets[k]:offsets[k + 1]]
    sweep: Floats  # (v,) radians that each element turns to the left, short of a full turn
    taper: Floats  # (v,) half its length times its gain in curvature; 0 but on a clothoid

    @classmethod
    def of(cls, vertices: Points | Floats, offsets: Ints, sweep: Floats | None = None) -> Elements:
        """Straights, or with a `sweep` also arcs, through complex or (v, 2) vertices."""
        flat = np.zeros(len(vertices))
        return cls(_xy(vertices), offsets, flat if sweep is None else sweep, flat)

    def __getitem__(self, line: int) -> Floats:
        """One line's vertices."""
        line = range(len(self))[line]
        return self.vertices[self.offsets[line] : self.offsets[line + 1]]

    def moved(self, vertices: Points | Floats) -> Elements:
        """The same turns between other vertices."""
        return replace(self, vertices=_xy(vertices))

    def picked(self, index: Ints | Bools | slice, offsets: Ints) -> Elements:
        """Lines made of the vertices that `index` picks, each with the element that leaves it."""
        return Elements(self.vertices[index], offsets, self.sweep[index], self.taper[index])

    def split(self, place: Floats) -> Elements:
        """The same lines with a vertex at each place: an old vertex's index plus a share. All old ones are listed."""
        if len(place) == len(self.vertices):
            return self
        element = place.astype(np.intp)
        share, part = place - element, np.diff(place, append=len(self.vertices))
        vertices, offsets = as_xy(self.position(element, share)), np.searchsorted(element, self.offsets)
        return Elements(vertices, offsets, *self.turns_between(element, share, share + part))

    @property
    def area(self) -> Floats:
        """(lines,) that each ring of straights and arcs encloses, positive if it runs anticlockwise."""
        origin = runs.spread(self.start[self.is_first], self.offsets)
        bulge = self.length**2 * (self.sweep - np.sin(self.sweep)) / (self.sweep**2 + TINY)
        return runs.sums(((self.start - origin).conj() * (self.end - origin)).imag + bulge, self.offsets) / 2

    @cached_property
    def segment_starts(self) -> Ints:
        """The vertex at which each element starts, line after line."""
        return np.flatnonzero(~self.is_last)

    @cached_property
    def line(self) -> Ints:
        """(v,) the line of each vertex."""
        return runs.run_of_member(self.offsets)

    @cached_property
    def is_first(self) -> Bools:
        return rolled(self.is_last, 1)

    @cached_property
    def is_curved(self) -> Bools:
        return (self.sweep != 0) | (self.taper != 0)

    @cached_property
    def has_curves(self) -> bool:
        return bool(self.sweep.any() or self.taper.any())

    @cached_property
    def kind(self) -> Ints:
        """(v,) a `Kind`."""
        return np.where(self.taper != 0, Kind.SPIRAL, self.is_curved * Kind.ARC)

    @property
    def start(self) -> Points:
        return as_points(self.vertices)

    @cached_property
    def end(self) -> Points:
        return np.where(self.is_last, self.start, rolled(self.start, -1))

    @cached_property
    def _tangent(self) -> Points:
        """Each element's direction at its start, times its length."""
        chord = self.end - self.start
        return chord / unit_curve(self.sweep, self.taper) if self.has_curves else chord

    @cached_property
    def length(self) -> Floats:
        return np.abs(self._tangent)

    @cached_property
    def chainage(self) -> Floats:
        """(v,) along its line."""
        return runs.sums_before(self.length, self.offsets)

    @cached_property
    def start_curvature(self) -> Floats:
        """One over the radius, positive to the left."""
        return (self.sweep - self.taper) / np.maximum(self.length, TINY)

    @cached_property
    def end_curvature(self) -> Floats:
        return (self.sweep + self.taper) / np.maximum(self.length, TINY)

    @cached_property
    def spiral_a(self) -> Floats:
        """A clothoid's parameter A, whose square is its length over its gain in curvature; NaN on other elements."""
        return self.length / np.sqrt(np.where(self.taper != 0, 2 * np.abs(self.taper), np.nan))

    @cached_property
    def start_heading(self) -> Points:
        """A unit vector."""
        return unit(self._tangent)

    @cached_property
    def _to_east(self) -> Points:
        return self.start_heading.conj()

    @property
    def end_heading(self) -> Points:
        return self.start_heading * np.exp(1j * self.sweep) if self.has_curves else self.start_heading

    @cached_property
    def kink(self) -> Floats:
        """(v,) radians that the line turns to the left at each element's start."""
        first, last = self.offsets[:-1], self.offsets[1:] - 1
        arriving = rolled(self.end_heading, 1)
        arriving[first] = np.where(self.start[first] == self.start[last], arriving[last], self.start_heading[first])
        return np.where(self.is_last, 0, np.angle(self.start_heading * arriving.conj()))

    def position(self, element: Ints | slice, share: Floats | float) -> Points:
        """The point at `share` of the length of each given element."""
        reach = self._tangent[element] * share
        if self.has_curves:
            reach = reach * unit_curve(*self.turns_between(element, 0.0, share))
        return self.start[element] + reach

    def heading(self, element: Ints, share: Floats) -> Points:
        """The unit direction there."""
        return self.start_heading[element] * np.exp(1j * self.turns_between(element, 0.0, share)[0])

    def turns_between(self, element: Ints | slice, low: Floats | float, high: Floats | float) -> tuple[Floats, Floats]:
        """The sweep and the taper of the part of each element between two shares."""
        taper = self.taper[element]
        return (high - low) * (self.sweep[element] + taper * (high + low - 1)), taper * (high - low) ** 2

    def locate(self, points: Points, element: Ints) -> tuple[Floats, Floats]:
        """Each point's distance along its element from the start, not clamped to it, and its offset to the left."""
        local = (points - self.start[element]) * self._to_east[element]
        along, left = local.real.copy(), local.imag.copy()
        if not self.has_curves:
            return along, left
        # From the middle, so that the angle wraps as far from both ends as it can.
        at = np.flatnonzero(self.is_curved[element])
        along[at] = self.length[element[at]] / 2
        for _ in range(3):  # each step along an osculating circle; the first is exact on an arc
            own = element[at]
            sweep, taper, length = self.sweep[own], self.taper[own], np.maximum(self.length[own], TINY)
            share = np.clip(along[at] / length, 0, 1)
            local = (points[at] - self.position(own, share)) * self.heading(own, share).conj()
            ahead, left[at] = locate_on_circle(local, (sweep + taper * (2 * share - 1)) / length)
            along[at] = share * length + ahead
            if not len(at := at[taper != 0]):
                break
        return along, left

    def distance(self, points: Points, element: Ints) -> Floats:
        """From each point to the nearest place on its element."""
        along, left = self.locate(points, element)
        to_ends = np.minimum(np.abs(points - self.start[element]), np.abs(points - self.end[element]))
        return np.where((along >= 0) & (along <= self.length[element]), np.abs(left), to_ends)

    @property
    def middles(self) -> Floats:
        """(v, 2) the middle of each curved element; NaN on a straight."""
        middles, curved = np.full(self.vertices.shape, np.nan), np.flatnonzero(self.is_curved)
        middles[curved] = as_xy(self.position(curved, 0.5))
        return middles

    def stroked(self, tolerance: float) -> tuple[Elements, Floats]:
        """The same lines in straights only, which stray at most `tolerance`. Every vertex is kept.

        Also returns each new vertex's place: the index of an old vertex plus a share of its element.
        """
        if not self.has_curves:
            return self, np.arange(len(self.vertices), dtype=float)
        # A chord over the angle a strays r a^2 / 8 from its arc.
        sharpest = np.abs(self.sweep) + np.abs(self.taper)
        step = np.sqrt(8 * tolerance * sharpest / np.maximum(self.length, TINY))
        parts, place = self._cut(sharpest / np.clip(step, MIN_STROKE_ANGLE, MAX_STROKE_ANGLE))
        return Elements.of(parts.vertices, parts.offsets), place

    def as_arcs(self) -> tuple[Elements, Floats]:
        """As `stroked`, with each clothoid as a chain of arcs that stray less than a millimetre from it."""
        # An arc strays taper * length / (36 sqrt 3) from a clothoid of the same ends and sweep.
        parts, place = self._cut(np.cbrt(np.abs(self.taper) * self.length / (36 * np.sqrt(3) * SPIRAL_TOLERANCE)))
        return Elements.of(parts.vertices, parts.offsets, parts.sweep), place

    def _cut(self, pieces: Floats) -> tuple[Elements, Floats]:
        """Each element in at least so many equal parts."""
        counts = np.maximum(np.ceil(pieces), 1).astype(np.intp)
        element = np.repeat(np.arange(len(counts)), counts)
        place = element + runs.ranges(0 * counts, counts) / counts[element]
        return self.split(place), place


def unit_curve(sweep: Floats, taper: Floats) -> Points:
    """Where elements of length one end that leave the origin eastward."""
    end, is_arc = np.ones(np.shape(sweep), complex), (sweep != 0) & (taper == 0)
    half = sweep[is_arc] / 2
    turn = np.exp(1j * half)
    end[is_arc] = turn * ((turn.imag + TINY) / (half + TINY))
    spirals = np.flatnonzero(taper)
    if len(spirals):
        share = (NODES + 1) / 2
        turned = sweep[spirals, None] * share + taper[spirals, None] * (share * (share - 1))
        weights = NODE_WEIGHTS / 2
        end[spirals] = weighted_sums(np.cos(turned), weights) + 1j * weighted_sums(np.sin(turned), weights)
    return end


def locate_on_circle(points: Points, curvature: Floats) -> tuple[Floats, Floats]:
    """As `locate`, on circles that leave the origin eastward. It stays exact as the curvature goes to zero."""
    curvature = curvature + TINY
    ahead, inward = curvature * points.real, 1 - curvature * points.imag
    left = (2 * points.imag - curvature * squared(points)) / (1 + np.sqrt(ahead * ahead + inward * inward))
    return np.arctan2(ahead, inward) / curvature, left


def _xy(vertices: Points | Floats) -> Floats:
    return as_xy(np.asarray(vertices, complex)) if vertices.ndim == 1 else np.asarray(vertices, float)
