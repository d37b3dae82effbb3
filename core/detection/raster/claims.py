"""The pixels of one level that belong to known lines, or that were searched in vain."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...base.arrays import Bools, Ints, Points
from ..seeds import Seeds
from ..strokes import Axis

FREE, TRIED, CLAIMED = range(3)
STEP = 0.7  # pixels; a grid this fine misses none at any slant
SEED_MARKS = np.linspace(0, 1, 16)
MOST_CLAIMED = 0.6  # of a seed, beyond which it is a known line's


class Claims:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._state = np.zeros(shape, np.uint8)

    def add(self, axis: Axis, reach: float) -> None:
        self._state.put(self._along(axis, reach), CLAIMED)

    def give_up(self, axis: Axis) -> None:
        """Other seeds on this stretch would fare no better."""
        cells = self._along(axis, STEP)
        self._state.put(cells, np.maximum(self._state.take(cells), TRIED))

    def is_free(self, places: Points) -> Bools:
        return self._state.take(self._cells(places)) != CLAIMED

    def open_seeds(self, seeds: Seeds) -> Iterator[tuple[complex, complex]]:
        """The ends of each seed that is still worth following when its turn comes."""
        marks = self._cells(seeds.start[:, None] + (seeds.end - seeds.start)[:, None] * SEED_MARKS)
        for cells, start, end in zip(marks, seeds.start.tolist(), seeds.end.tolist()):
            if np.count_nonzero(self._state.take(cells)) < MOST_CLAIMED * len(cells):
                yield start, end

    def _along(self, axis: Axis, reach: float) -> Ints:
        lanes = math.ceil(2 * reach / STEP)
        grid = np.arange(axis.low, axis.high + STEP, STEP)[:, None] + 1j * reach * (
            np.arange(lanes + 1) * 2 / lanes - 1
        )
        return self._cells(axis.origin + axis.direction * grid)

    def _cells(self, places: Points) -> Ints:
        rows, columns = np.rint(places.imag).astype(np.intp), np.rint(places.real).astype(np.intp)
        return np.ravel_multi_index((rows, columns), self._state.shape, mode="clip")
