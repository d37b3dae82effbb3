"""Alignments: lines of elements, each a straight or an arc, that meet at knots."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, unit

SHORTEST = 1e-6  # metres; guards a chord
FLAT = 1e-30  # radians; guards a curvature, and its powers stay clear of the slow denormal numbers


class Elements(NamedTuple):
    """One entry per element, with the knot at its start."""

    start: Points
    station: Floats  # of the start; the element is fitted to the cells from there to the next station
    sweep: Floats
    is_arc: Bools
    is_smooth: Bools  # it is tangent to the element before it
    is_pinned: Bools  # its start neither moves nor goes


class Lines(NamedTuple):
    """One entry per line, with the knot at its end."""

    end: Points
    station: Floats
    is_pinned: Bools
    is_ring: Bools
    chain: Ints
    anchor: Floats  # (lines, 2) the weights with which the rest of the chain holds its start and its end
    stray: Floats  # (lines, 2) how far those have moved to the left since


Table = TypeVar("Table", bound=NamedTuple)  # of columns


def rows(table: Table, index: Ints | Bools) -> Table:
    return table._make(column[index] for column in table)


def stacked(first: Table, second: Table) -> Table:
    return first._make(np.concatenate(pair) for pair in zip(first, second))


@dataclass(frozen=True)
class Alignment:
    """Many lines. Several may follow one chain, as rivals or as short parts of it."""

    elements: Elements
    offsets: Ints  # (lines + 1,) into the elements
    lines: Lines

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def members(self, chosen: Ints) -> Ints:
        return runs.ranges(self.offsets[chosen], self.sizes[chosen])

    @property
    def has_arcs(self) -> Bools:
        """(lines,)"""
        return runs.maxima(self.elements.is_arc, self.offsets)

    def take(self, chosen: Ints) -> Alignment:
        offsets = runs.offsets_of(self.sizes[chosen])
        return Alignment(rows(self.elements, self.members(chosen)), offsets, rows(self.lines, chosen))

    def followed_by(self, other: Alignment) -> Alignment:
        offsets = np.append(self.offsets, other.offsets[1:] + self.offsets[-1])
        return Alignment(stacked(self.elements, other.elements), offsets, stacked(self.lines, other.lines))

    def replacing(self, chosen: Ints, other: Alignment) -> Alignment:
        """These lines, with those of `other` in the chosen places."""
        order = np.arange(len(self))
        order[chosen] = len(self) + np.arange(len(other))
        return self.followed_by(other).take(order)

    def with_elements(self, **columns: Any) -> Alignment:
        return replace(self, elements=self.elements._replace(**columns))

    def pinning(self, starts: Bools, ends: Bools | np.bool_) -> Alignment:
        """With these further pins on the elements' starts and the open lines' ends. A ring ends as it starts."""
        elements, lines = self.elements._replace(is_pinned=self.elements.is_pinned | starts), self.lines
        is_pinned = np.where(lines.is_ring, elements.is_pinned[self.first], lines.is_pinned | ends)
        end = np.where(lines.is_ring, elements.start[self.first], lines.end)
        return Alignment(elements, self.offsets, lines._replace(end=end, is_pinned=is_pinned))

    def ending_at(self, places: Points, chosen: Bools) -> Alignment:
        """With the chosen starts and ends of the lines pinned to new places. Both are (lines, 2)."""
        start, is_moved = self.elements.start.copy(), np.zeros(self.offsets[-1], bool)
        is_moved[self.first] = chosen[:, 0]
        start[is_moved] = places[chosen[:, 0], 0]
        lines = self.lines._replace(end=np.where(chosen[:, 1], places[:, 1], self.lines.end))
        return Alignment(self.elements._replace(start=start), self.offsets, lines).pinning(is_moved, chosen[:, 1])

    def ahead(self, per_element: np.ndarray, at_ends: Any) -> np.ndarray:
        """For each element, the value of the next one; or, for the last of a line, the one from `at_ends`."""
        shifted = np.empty_like(per_element)
        shifted[:-1] = per_element[1:]
        shifted[self.last] = at_ends
        return shifted

    @cached_property
    def sizes(self) -> Ints:
        return runs.sizes_of(self.offsets)

    @cached_property
    def first(self) -> Ints:
        return self.offsets[:-1]

    @cached_property
    def last(self) -> Ints:
        return self.offsets[1:] - 1

    @cached_property
    def line(self) -> Ints:
        return runs.run_of_member(self.offsets)

    @cached_property
    def previous(self) -> Ints:
        """The element before each, round a ring too. The first of an open line is its own."""
        previous = np.arange(-1, self.offsets[-1] - 1)
        previous[self.first] = np.where(self.lines.is_ring, self.last, self.first)
        return previous

    @cached_property
    def following(self) -> Ints:
        """The element after each, round a ring too. The last of an open line is its own."""
        return self.ahead(np.arange(self.offsets[-1]), np.where(self.lines.is_ring, self.first, self.last))

    @cached_property
    def is_joint(self) -> Bools:
        """Whether another element ends where each one starts."""
        return self.previous != np.arange(self.offsets[-1])

    @cached_property
    def is_open_end(self) -> Bools:
        """Whether each element is the last of an open line."""
        return self.following == np.arange(self.offsets[-1])

    @cached_property
    def end(self) -> Points:
        return self.ahead(self.elements.start, self.lines.end)

    @cached_property
    def end_station(self) -> Floats:
        return self.ahead(self.elements.station, self.lines.station)

    @cached_property
    def shape(self) -> tuple[Floats, Floats, Floats]:
        """Half the chord of each element, and the sine and cosine of half its sweep."""
        half_turn = self.elements.sweep / 2 + FLAT
        return np.abs(self.end - self.elements.start) / 2 + SHORTEST, np.sin(half_turn), np.cos(half_turn)

    @cached_property
    def length(self) -> Floats:
        return (self.elements.sweep + 2 * FLAT) / self.curvature

    @cached_property
    def curvature(self) -> Floats:
        half, sine, _ = self.shape
        return sine / half

    @cached_property
    def headings(self) -> tuple[Points, Points]:
        """The unit direction of each element at its start and at its end."""
        _, sine, cosine = self.shape
        chord, half_turn = unit(self.end - self.elements.start), cosine + 1j * sine
        return chord * half_turn.conj(), chord * half_turn

    @cached_property
    def kink(self) -> Floats:
        """The radians that the line turns to the left at each element's start."""
        leaving, arriving = self.headings
        return np.angle(leaving * arriving[self.previous].conj()) * self.is_joint
