"""What an arc may be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import TINY, Bools, Floats, Points
from ..base.options import FitOptions

MAX_SWEEP = np.radians(290)  # nearer a full turn, the ends of an arc no longer fix it
ROUNDING = 1e-12


@dataclass(frozen=True)
class Limits:
    """The least and the greatest size of a curvature."""

    flattest: float
    tightest: float

    @classmethod
    def of(cls, options: FitOptions) -> Limits:
        return cls(1 / (options.max_radius or np.inf), 1 / options.min_radius if options.min_radius else np.inf)

    @property
    def are_set(self) -> bool:
        return self.flattest > 0 or self.tightest < np.inf

    def allow(self, curvature: Floats, slack: float = 1.0) -> Bools:
        size = np.abs(curvature)
        return (size * slack >= self.flattest) & (size <= self.tightest * slack)

    def nearest(self, curvature: Floats) -> Floats:
        return np.copysign(np.clip(np.abs(curvature), self.flattest, self.tightest), curvature)

    def sweeps(self, start: Points, end: Points, sweep: Floats) -> Floats:
        """The nearest sweeps between the same ends that keep to the limits; zero where there is none."""
        curvature = 2 * np.sin(sweep / 2) / np.maximum(np.abs(end - start), TINY)
        is_beyond = (sweep != 0) & ~self.allow(curvature, 1 - ROUNDING)
        size = np.clip(np.abs(curvature), self.flattest * (1 + ROUNDING), self.tightest * (1 - ROUNDING))
        sine = size * np.abs(end - start) / 2
        half = np.arcsin(np.minimum(sine, 1)) * (sine <= 1)
        nearest = np.copysign(2 * np.where((np.abs(sweep) > np.pi) & (half > 0), np.pi - half, half), sweep)
        return np.where(is_beyond, nearest, sweep) * (start != end)
