"""The weighted moments of many point sets, and the Euclidean regression line of each."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, squared, unit


class Moments(NamedTuple):
    """One entry per point set. With d a point's complex offset from the centre, and w its weight:"""

    weight: Floats  # sum of w
    centre: Points
    power: Floats  # sum of w |d|^2, which is Sxx + Syy
    square: Points  # sum of w d^2, which is Sxx - Syy + 2i Sxy

    @classmethod
    def of_runs(cls, points: Points, offsets: Ints, weights: Floats | None = None) -> Moments:
        """The moments of each run of points. An empty or weightless run has zero weight."""
        # Centre first: at UTM magnitudes, raw second moments cancel to a few digits.
        if weights is None:
            weight = runs.sizes_of(offsets).astype(float)
            centre = runs.sums(points, offsets) / np.maximum(weight, TINY)
            weighted = centred = points - runs.spread(centre, offsets)
        else:
            weight = runs.sums(weights, offsets)
            centre = runs.sums(points * weights, offsets) / np.maximum(weight, TINY)
            centred = points - runs.spread(centre, offsets)
            weighted = centred * weights
        power = runs.sums(weighted.real * centred.real + weighted.imag * centred.imag, offsets)
        return cls(weight, centre, power, runs.sums(weighted * centred, offsets))

    def take(self, index: Any) -> Moments:
        return Moments(self.weight[index], self.centre[index], self.power[index], self.square[index])

    def pooled(self, other: Moments) -> Moments:
        """The moments of each set together with its counterpart in `other`."""
        weight = self.weight + other.weight
        share = other.weight / np.maximum(weight, TINY)
        between, reduced = other.centre - self.centre, self.weight * share
        return Moments(
            weight,
            self.centre + between * share,
            self.power + other.power + squared(between) * reduced,
            self.square + other.square + between * between * reduced,
        )

    @property
    def direction(self) -> Points:
        """The line's unit direction, 0.5 atan2(2 Sxy, Sxx - Syy), which never points west."""
        # The principal square root, without the cost of a complex one: z + |z| bisects the angle of z.
        size = np.abs(self.square)
        return unit(np.where(self.square.real >= 0, self.square + size, (size - self.square) * _upward(self.square)))

    def heading(self, roughly: Points) -> Points:
        """The direction, turned round where needed to point the way of `roughly`."""
        direction = self.direction
        return direction * np.copysign(1, (roughly * direction.conj()).real)

    def foot(self, points: Points) -> Points:
        """The nearest place on each line to its own point."""
        direction = self.direction
        return self.centre + ((points - self.centre) * direction.conj()).real * direction

    @property
    def along(self) -> Floats:
        """The weighted sum of squares along the line: the larger eigenvalue."""
        return (self.power + np.abs(self.square)) / 2

    @property
    def across(self) -> Floats:
        """The weighted sum of squared distances from the line: the smaller eigenvalue."""
        return np.maximum(self.power - np.abs(self.square), 0) / 2

    def angle_error(self, count: Floats | Ints) -> Floats:
        """The direction's standard error in radians, from the scatter of `count` points; NaN below three."""
        freedom = np.where(count > 2, count - 2, np.nan)
        return np.sqrt(self.along * self.across / freedom) / np.maximum(np.abs(self.square), TINY)

    def significance(self, count: Floats | Ints) -> Floats:
        """-log10 of the chance that `count` points of a round Gaussian cloud are this elongated."""
        roundness = 4 * self.along * self.across / np.maximum(self.power, TINY) ** 2
        return np.maximum(count - 2, 0) / 2 * np.abs(np.log10(np.clip(roundness, np.finfo(float).eps, 1)))


def rod_moments(middle: Points, step: Points) -> tuple[Floats, Points]:
    """The power and the square of uniform rods of weight one, about the origin."""
    arm = step * 12**-0.5
    return squared(middle) + squared(arm), middle * middle + arm * arm


def _upward(square: Points) -> Points:
    return np.copysign(1.0, square.imag) * 1j
