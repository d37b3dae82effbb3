"""From pixels, in which lines are found, to metres, in which they are limited and reported."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Points, as_points, as_xy


@dataclass(frozen=True)
class Ground:
    to_metres: Callable[[Floats], Floats]

    def __call__(self, pixels: Points) -> Points:
        """Places as column + i row, in an array of any shape, as x + iy."""
        return as_points(self.to_metres(as_xy(pixels.ravel()))).reshape(pixels.shape) if pixels.size else pixels

    def sides(self, pixels: Points) -> tuple[Points, Points]:
        """The steps on the ground to the next column and to the next row."""
        return self(pixels + 0.5) - self(pixels - 0.5), self(pixels + 0.5j) - self(pixels - 0.5j)

    def pixel_area(self, pixels: Points) -> Floats:
        column, row = self.sides(pixels)
        return np.abs((column.conj() * row).imag)
