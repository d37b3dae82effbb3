"""The steps and turns of chains of shots, as they were taken."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, rolled
from .priors import PRIORS


class Turns:
    """One entry per shot. The ends of an open chain have no turn."""

    def __init__(self, points: Points, offsets: Ints, is_ring: Bools | None = None) -> None:
        self.points, self.offsets = points, offsets
        self.is_ring = np.zeros(len(offsets) - 1, bool) if is_ring is None else is_ring
        self._first, self._last = first, last = offsets[:-1], offsets[1:] - 1
        self._after_last, self._before_first = np.where(self.is_ring, [first, last], [last, first])
        self.leaving = self.next(points) - points
        self.arriving = points - self.previous(points)
        self.step, self.last_step = np.abs(self.leaving), np.abs(self.arriving)
        self.is_inner = (self.step > 0) & (self.last_step > 0)

    def next(self, values: np.ndarray) -> np.ndarray:
        """Each shot gets the value of the one after it. The end of an open chain keeps its own."""
        moved = rolled(values, -1)
        moved[self._last] = values[self._after_last]
        return moved

    def previous(self, values: np.ndarray) -> np.ndarray:
        moved = rolled(values, 1)
        moved[self._first] = values[self._before_first]
        return moved

    @cached_property
    def angle(self) -> Floats:
        """Radians to the left."""
        return angle_between(self.arriving, self.leaving)

    @cached_property
    def offset(self) -> Floats:
        """To the right of the chord between the neighbours."""
        return (self.leaving * self.arriving.conj()).imag / (np.abs(self.leaving + self.arriving) + TINY)

    @cached_property
    def span(self) -> Floats:
        """The step that leaves each shot or, if that is shorter, what it becomes without one of its ends."""
        chord = np.abs(self.leaving + self.arriving)
        return np.minimum(self.step, np.minimum(chord, self.next(chord)))

    @cached_property
    def is_straight(self) -> Bools:
        """In line with both neighbours, but for the rounding of the coordinates."""
        floor = runs.spread(rounding(self.points, self.offsets), self.offsets)
        return self.is_inner & (np.abs(self.offset) <= floor) & ((self.leaving * self.arriving.conj()).real > 0)

    def count(self, flags: Bools) -> Ints:
        return runs.sums(flags, self.offsets, np.intp)


def angle_between(arriving: Points, leaving: Points) -> Floats:
    """Radians to the left; zero where either step is."""
    return np.angle(leaving * arriving.conj() + 0.0)  # adding zero clears a negative one, which would be a half turn


def turn_variance(before: Floats, after: Floats) -> Floats:
    """Of the turn between two steps, for shots with errors of variance one."""
    before, after = 1 / (before + PRIORS.finest), 1 / (after + PRIORS.finest)
    return 2 * (before * (before + after) + after * after)


def rounding(points: Points, offsets: Ints) -> Floats:
    """For each run, the offset that the precision of its coordinates can explain."""
    return PRIORS.finest + 64 * np.finfo(float).eps * np.abs(points[offsets[:-1]])
