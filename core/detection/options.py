"""Limits on what is detected. Distances are metres, and None means automatic, or no limit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..base.arrays import Bools, Points, azimuth
from ..base.errors import InputError


class Features(IntEnum):
    """What counts as a line in a raster."""

    AUTOMATIC = 0
    BRIGHT_LINES = 1
    DARK_LINES = 2
    EDGES = 3


@dataclass(frozen=True)
class DetectOptions:
    min_length: float | None = None
    max_gap: float | None = None  # a longer gap ends a line, and a shorter one does not
    max_lines: int | None = None  # the most significant are kept
    azimuth: float | None = None  # degrees clockwise from the y axis, either way along the line
    azimuth_tolerance: float = 10
    close_corners: bool = False  # in a raster: run loose ends on to the next line, and cut lines where others end

    def __post_init__(self) -> None:
        if self.min_length is not None and not 0 <= self.min_length < math.inf:
            raise InputError(f"The minimum length must be a distance or blank, not {self.min_length:g}.")
        if self.max_gap is not None and not 0 < self.max_gap < math.inf:
            raise InputError(f"The maximum gap must be a positive distance or blank, not {self.max_gap:g}.")
        if self.max_lines is not None and not self.max_lines >= 1:
            raise InputError(f"The maximum number of lines must be one or more, or blank, not {self.max_lines:g}.")
        if self.azimuth is not None and not math.isfinite(self.azimuth):
            raise InputError(f"The azimuth must be a number of degrees or blank, not {self.azimuth:g}.")
        if not 0 < self.azimuth_tolerance <= 90:
            raise InputError(
                f"The azimuth tolerance must be above 0 and at most 90 degrees, not {self.azimuth_tolerance:g}."
            )

    def allows(self, directions: Points, slack: float = 0) -> Bools:
        """Which directions lie within the tolerance of the azimuth, widened by `slack` degrees."""
        if self.azimuth is None:
            return np.ones(np.shape(directions), bool)
        return np.abs((azimuth(directions) - self.azimuth + 90) % 180 - 90) <= self.azimuth_tolerance + slack


NO_LIMITS = DetectOptions()
