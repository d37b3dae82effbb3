"""Short stretches of line, proposed by the fast Hough transform of strips.

The transform of a strip of n rows holds the sum along every steep stretch of that height, so a short line
is not drowned by the rest of a long one's path. The transposed image gives the flat stretches.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import ndimage

from ..base.arrays import Floats, Ints, Points
from ..base.progress import Progress
from .dyadic import sum_patterns

SEED_SLACK = 6  # degrees by which a seed's direction may miss its line's
PEAK_WINDOW = 5  # columns, of which only the best is a peak


class Seeds(NamedTuple):
    start: Points
    end: Points
    score: Floats

    def take(self, index: Any) -> Seeds:
        return Seeds(self.start[index], self.end[index], self.score[index])

    def transposed(self) -> Seeds:
        return Seeds(1j * self.start.conj(), 1j * self.end.conj(), self.score)

    @classmethod
    def ranked(cls, parts: Sequence[Seeds]) -> Seeds:
        """All the seeds of the parts, best first."""
        empty = cls(np.empty(0, complex), np.empty(0, complex), np.empty(0))
        seeds = cls(*map(np.concatenate, zip(empty, *parts)))
        return seeds.take(np.argsort(-seeds.score, kind="stable"))


class Peaks(NamedTuple):
    strip: Ints
    seeds: Seeds  # as column + i row within the strip, scored by their sums
    cell: Ints  # flat index into the sums, where the next cell is the parallel stretch one column on


class StripSums:
    """The sums along all stretches from the top to the bottom of (strips, rows, columns) integers."""

    def __init__(self, strips: np.ndarray, progress: Progress, dtype: type = np.int16) -> None:
        count, self.rows, columns = strips.shape
        # Side by side, and too far apart for a stretch to touch two, the strips take a single transform.
        self.pitch = columns + self.rows
        joined = np.zeros((self.rows, count, self.pitch), dtype)
        joined[:, :, self.rows // 2 : self.rows // 2 + columns] = strips.swapaxes(0, 1)
        self.width = count * self.pitch
        self.sums = np.zeros((2, self.rows, self.width + self.rows), dtype)
        for sums, rows in zip(self.sums, (joined, joined[::-1])):
            sum_patterns(rows.reshape(self.rows, -1), sums, progress)

    def sample(self) -> np.ndarray:
        """(directions, strips, columns) the sums in eight directions through every other column."""
        middles = self._by_middle()[:, self.rows // 16 :: self.rows // 8, 0].reshape(8, -1, self.pitch)
        return middles[..., self.rows // 2 : self.pitch - self.rows // 2 : 2]

    def peaks(self, floor: Floats | float, sign: int = 1) -> Peaks:
        """The best stretch through each column of the middle row, where it beats its neighbours and `floor`.

        `floor` is one number, or one for each strip. With `sign` -1 the lowest sums are the best.
        """
        by_middle = self._by_middle()
        best = by_middle.max(axis=(0, 1, 2)) if sign > 0 else -by_middle.min(axis=(0, 1, 2))
        is_high = (best.reshape(-1, self.pitch) > np.reshape(floor, (-1, 1))).ravel()
        is_high[1:] &= best[1:] != best[:-1]
        middle = np.flatnonzero(is_high & (best == ndimage.maximum_filter1d(best, PEAK_WINDOW)))
        choices = by_middle[..., middle].reshape(2 * self.rows, -1)
        is_flipped, drift = np.divmod((sign * choices).argmax(axis=0), self.rows)
        last = middle + (drift + 1) // 2
        strip = middle // self.pitch
        column = last - strip * self.pitch - self.rows // 2
        bottom = 1j * (self.rows - 1)
        seeds = Seeds(column - drift + bottom * is_flipped, column + bottom * (1 - is_flipped), best[middle] * 1.0)
        return Peaks(strip, seeds, np.ravel_multi_index((is_flipped, drift, last), self.sums.shape))

    def _by_middle(self) -> np.ndarray:
        """The sums by: upside down or not, half the drift, odd or even drift, and column in the middle row."""
        flip, row, item = self.sums.strides
        steps = (flip, 2 * row + item, row + item, item)
        return as_strided(self.sums, (2, self.rows // 2, 2, self.width), steps, writeable=False)
