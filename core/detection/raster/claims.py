"""The pixels along segments, and those of one level that belong to known lines."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints, Points, unit


class Stations(NamedTuple):
    """Places along segments: one in each row of a steep segment, or in each column of a flat one."""

    places: Points
    offsets: Ints
    pace: Points  # (segments,) from one place to the next

    @classmethod
    def along(cls, ends: Points, shape: tuple[int, ...], beyond: Floats | float = 0) -> Stations:
        """Of (k, 2) segments and so far beyond their ends, as far as the image has rows or columns."""
        direction = unit(ends[:, 1] - ends[:, 0])
        flat = is_flat(direction)
        first, last, rate = (np.where(flat, own.real, own.imag) for own in (*ends.T, direction))
        low, high = np.rint([first - rate * beyond, last + rate * beyond]).clip(0, np.where(flat, *shape[::-1]) - 1)
        sizes, pace = np.abs(high - low).astype(np.intp) + 1, direction / np.abs(rate)
        start = ends[:, 0] + direction * (low - first) / rate
        return cls(
            start.repeat(sizes) + runs.ranges(0 * sizes, sizes) * pace.repeat(sizes), runs.offsets_of(sizes), pace
        )

    def spread(self, per_segment: np.ndarray) -> np.ndarray:
        return runs.spread(per_segment, self.offsets)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.result_type(values, 0))


def is_flat(directions: Points) -> Bools:
    return np.abs(directions.real) > np.abs(directions.imag)


class Claims:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.free_pixels = np.ones(shape, bool)

    def add(self, ends: Points, reach: Floats | float) -> None:
        """Take the pixels within reach of (k, 2) segments."""
        stations = Stations.along(ends, self.free_pixels.shape)
        half = (reach * np.abs(stations.pace))[:, None]  # along a row or a column
        most = math.ceil(half.max(initial=0))
        lanes = np.arange(-most, most + 1).clip(-half, half) * np.where(is_flat(stations.pace), 1j, 1)[:, None]
        self.free_pixels.put(self._cells(stations.places[:, None] + stations.spread(lanes)), False)

    def is_free(self, places: Points) -> Bools:
        return self.free_pixels.take(self._cells(places))

    def _cells(self, places: Points) -> Ints:
        rows, columns = np.rint(places.imag).astype(np.intp), np.rint(places.real).astype(np.intp)
        return np.ravel_multi_index((rows, columns), self.free_pixels.shape, mode="clip")
