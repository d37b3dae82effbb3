"""Stations, angles and bearings as they are written on a plan."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.base.arrays import Floats

KILOMETRES, HUNDREDS = 3, 2  # digits after the plus sign
FEET = 0.3048  # metres


@dataclass(frozen=True)
class Stationing:
    """Distances along a line, in the CRS's unit."""

    unit: float  # metres
    start: float
    digits: int

    @property
    def symbol(self) -> str:
        return "m" if self.unit == 1 else "ft" if math.isclose(self.unit, FEET, rel_tol=1e-4) else f"{self.unit:g} m"

    def at(self, chainage: Floats) -> Floats:
        return self.start + chainage / self.unit

    def texts(self, chainage: Floats) -> np.ndarray:
        return _texts(self._text, self.at(chainage))

    def _text(self, station: float) -> str:
        hundredths = round(station * 100)
        whole, rest = divmod(abs(hundredths), 10 ** (self.digits + 2))
        return f"{'-' * (hundredths < 0)}{whole}+{rest / 100:0{self.digits + 3}.2f}"


def angles(degrees: Floats) -> np.ndarray:
    """In degrees, minutes and seconds, without a sign."""
    return _texts(lambda angle: _sexagesimal(round(abs(angle) * 3600)), degrees)


def azimuths(degrees: Floats) -> np.ndarray:
    return _texts(lambda azimuth: _sexagesimal(round(azimuth * 3600) % (360 * 3600)), degrees)


def bearings(degrees: Floats) -> np.ndarray:
    """Azimuths by quadrant, as N 12°34'56" E."""

    def text(azimuth: float) -> str:
        signed = math.remainder(azimuth, 360)
        angle = _sexagesimal(round(min(abs(signed), 180 - abs(signed)) * 3600))
        return f"{'NS'[abs(signed) > 90]} {angle} {'EW'[signed < 0]}"

    return _texts(text, degrees)


def _sexagesimal(seconds: int) -> str:
    return f"{seconds // 3600}°{seconds // 60 % 60:02}'{seconds % 60:02}\""


def _texts(text: Callable[[float], str], values: Floats) -> np.ndarray:
    return np.array([text(value) if math.isfinite(value) else None for value in values.tolist()], object)
