"""The pixels of one level that belong to known lines."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...base.arrays import Bools, Ints, Points
from ...hough.strips import Seeds
from ..strokes import Axis

STEP = 0.7  # pixels; a grid this fine misses none at any slant
SEED_MARKS = np.linspace(0, 1, 16)
MOST_CLAIMED = 0.6  # of a seed, beyond which it is a known line's


class Claims:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._is_free = np.ones(shape, bool)

    def add(self, axis: Axis, reach: float) -> None:
        lanes = math.ceil(reach / STEP)
        grid = np.arange(axis.low, axis.high + STEP, STEP)[:, None] + 1j * reach / lanes * np.arange(-lanes, lanes + 1)
        self._is_free.put(self._cells(axis.origin + axis.direction * grid), False)

    def is_free(self, places: Points) -> Bools:
        return self._is_free.take(self._cells(places))

    def open_seeds(self, seeds: Seeds) -> Iterator[tuple[complex, complex]]:
        """The ends of each seed that is no known line's when its turn comes."""
        marks = self._cells(seeds.start[:, None] + (seeds.end - seeds.start)[:, None] * SEED_MARKS)
        for cells, start, end in zip(marks, seeds.start.tolist(), seeds.end.tolist()):
            if np.count_nonzero(self._is_free.take(cells)) > (1 - MOST_CLAIMED) * len(cells):
                yield start, end

    def _cells(self, places: Points) -> Ints:
        rows, columns = np.rint(places.imag).astype(np.intp), np.rint(places.real).astype(np.intp)
        return np.ravel_multi_index((rows, columns), self._is_free.shape, mode="clip")
