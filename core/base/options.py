"""What a caller may ask of a line fit. Distances are metres; None means automatic, or no limit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum

from .errors import InputError


class Ordering(IntEnum):
    AUTOMATIC = 0
    AS_STORED = 1
    BY_POSITION = 2
    WALKED = 3  # the stored order is known to be right, but ground that it covers again is drawn once


class Closing(IntEnum):
    AUTOMATIC = 0
    ALWAYS = 1
    NEVER = 2


class Shape(IntEnum):
    AUTOMATIC = 0
    STRAIGHTS = 1  # and corners
    SMOOTH = 2  # with corners only where they are plain


class Role(IntEnum):
    """A ruling on one point. From KEEP to HOLD, each binds the fit more than the one before."""

    NONE = 0
    KEEP = 1  # never an outlier
    CORNER = 2  # the line bends at its foot
    HOLD = 3  # the line has a vertex exactly there
    DROP = 4  # an outlier, whatever the fit would say
    BREAK = 5  # a new line starts here
    JOIN = 6  # it continues the line before, whatever the gap


@dataclass(frozen=True)
class Fixed:
    """The radius of the arc, or the bearing of the straight, on which the input point (x, y) lies."""

    x: float
    y: float
    radius: float | None = None
    bearing: float | None = None  # degrees clockwise from the y axis, in either direction of the straight

    def __post_init__(self) -> None:
        if self.radius is not None and not 0 < self.radius < math.inf:
            raise InputError(f"A fixed radius must be a positive distance, not {self.radius:g}.")
        if self.bearing is not None and not math.isfinite(self.bearing):
            raise InputError(f"A fixed bearing must be a number of degrees, not {self.bearing:g}.")


@dataclass(frozen=True)
class FitOptions:
    noise: float | None = None  # standard deviation of a point's error along one axis; 0 keeps every point
    tolerance: float | None = None  # generalize, keeping every point but the outliers within this distance
    max_gap: float | None = None  # a longer gap ends a line
    closing: Closing = Closing.AUTOMATIC
    ordering: Ordering = Ordering.AUTOMATIC
    arcs: bool = False  # fit tangent circular arcs as well as straights
    min_radius: float | None = None
    max_radius: float | None = None
    spirals: bool = False  # fit clothoid transitions too; implies `arcs`
    radius_step: float | None = None  # round each radius to a multiple of this, where the points allow it
    fixed: tuple[Fixed, ...] = ()
    shape: Shape = Shape.AUTOMATIC

    def __post_init__(self) -> None:
        if self.spirals or self.fixed or self.radius_step:
            object.__setattr__(self, "arcs", True)
        if self.noise is not None and not 0 <= self.noise < math.inf:
            raise InputError(f"The noise must be zero or more, not {self.noise:g}. Leave it blank to estimate it.")
        lengths = {
            "tolerance": self.tolerance,
            "maximum gap": self.max_gap,
            "minimum radius": self.min_radius,
            "maximum radius": self.max_radius,
            "radius step": self.radius_step,
        }
        for name, length in lengths.items():
            if length is not None and not 0 < length < math.inf:
                raise InputError(f"The {name} must be a positive distance or blank, not {length:g}.")
        if self.min_radius and self.max_radius and self.min_radius > self.max_radius:
            raise InputError(
                f"The minimum radius ({self.min_radius:g} m) is above the maximum ({self.max_radius:g} m)."
            )
