"""The curvature diagram: levels of constant curvature, and the joints between them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints

NO_JOINT, TANGENT, RAMP, CORNER = range(4)  # a ramp is a clothoid

CONVERGED = 0.2  # chi-square; a smaller gain is not worth a step or a change

# Prices, in chi-square. Each is about what chance gives once in a few hundred tries.
ARC_PRICE = 15.0
JOINT_PRICE = 5.0
POINT_REFUND = 4.0  # a level of no length has one parameter less
RAMP_PRICE = 2.0  # on a line that has as many ramps as plain joints
SHARP_PRICE = 3.0  # of a sharp corner between straights
KINK_PRICE = 19.0  # of any other corner: just below that of an arc in its place
SHARP = np.radians(10)


class Layout(NamedTuple):
    """One entry per level, stretch after stretch, each with the joint at its start."""

    stretch: Ints
    joint: Ints
    station: Floats  # of the joint's middle
    width: Floats  # of a ramp, else 0
    angle: Floats  # of a corner, else 0
    curvature: Floats
    is_arc: Bools
    is_point: Bools  # it has no length: where two clothoids meet, or a line ends in one

    def take(self, index: Ints | Bools | tuple) -> Layout:
        return Layout._make(column[index] for column in self)

    def price(self, ramp_price: Floats) -> Floats:
        """The total of each row of a layout whose columns have two axes."""
        is_sharp = (np.abs(self.angle) > SHARP) & ~self.is_arc & ~np.roll(self.is_arc, 1, axis=1)
        prices = ARC_PRICE * self.is_arc + JOINT_PRICE * (self.joint != NO_JOINT) - POINT_REFUND * self.is_point
        prices += (self.joint == CORNER) * np.where(is_sharp, SHARP_PRICE, KINK_PRICE)
        # The two clothoids of a reverse curve are seldom alike, and to assume it would bias both radii.
        prices += JOINT_PRICE * (self.joint == RAMP) * (self.curvature * np.roll(self.curvature, 1, axis=1) < 0)
        return prices.sum(axis=1) + ramp_price * (self.joint == RAMP).sum(axis=1)

    def ramp_prices(self, stretches: int) -> Floats:
        """A railway with ten transitions likely has an eleventh, and a plain road none."""
        plain, ramps = (np.bincount(self.stretch, self.joint == joint, stretches) + 1 for joint in (TANGENT, RAMP))
        return np.clip(RAMP_PRICE + 2 * np.log(plain / ramps), -RAMP_PRICE, 2 * JOINT_PRICE)


@dataclass(frozen=True)
class Rules:
    """What the search may use, and where."""

    spirals: bool
    bounds: Floats  # (stretches, 2) stations
    spacing: Floats  # (stretches,) of the points
    has_outliers: Bools  # (stretches,) points may be rejected
