"""Sums along the dyadic patterns that run down an image and drift to the right.

The pattern of slope t over n rows drifts t columns in all. It is two shorter patterns end to end, over
the largest power of two below n rows and over the rest, so all n slopes cost O(log n) additions a cell.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.progress import Progress

SMALL_STRIP = 1 << 19  # cells; a strip and its sums this small stay in the processor's cache


def sum_patterns(strip: np.ndarray, sums: np.ndarray, progress: Progress) -> None:
    """Set `sums[t, c]` to the sum of `strip` along the pattern of slope t that ends in column c.

    `strip` is (n, m). `sums` is (n, m + n - 1) or wider, and zero.
    """
    # With its usual buffer, numpy copies short strided rows before it adds them, at twice the cost.
    usual = np.setbufsize(16)
    try:
        _sum_any_rows(strip, sums, progress)
    finally:
        np.setbufsize(usual)


def _sum_any_rows(strip: np.ndarray, sums: np.ndarray, progress: Progress) -> None:
    rows, width = strip.shape
    if rows & (rows - 1) == 0:
        _sum_power_of_two(strip, sums, progress)
        return
    upper_rows = 1 << (rows.bit_length() - 1)
    lower_rows = rows - upper_rows
    _sum_power_of_two(strip[:upper_rows], sums[:upper_rows], progress)
    lower = np.zeros((lower_rows, width + lower_rows - 1), sums.dtype)
    _sum_any_rows(strip[upper_rows:], lower, progress)
    # Steepest first: a slope needs only rows at or above its own, so the upper sums can be overwritten.
    for slope in reversed(range(rows)):
        upper_slope, lower_slope = _share(slope, upper_rows, rows), _share(slope, lower_rows, rows)
        row, shift = sums[slope], slope - upper_slope
        row[shift : width + slope] = sums[upper_slope, : width + upper_slope]
        row[:shift] = 0
        row[: width + lower_slope] += lower[lower_slope, : width + lower_slope]


def _share(slope: int, part: int, rows: int) -> int:
    """The drift over `part` of the rows, to the nearest column."""
    return (2 * slope * (part - 1) + rows - 1) // (2 * (rows - 1))


def _sum_power_of_two(strip: np.ndarray, sums: np.ndarray, progress: Progress) -> None:
    """Two passes over memory, not log n: within blocks of rows, then across the blocks for each slope."""
    rows, width = strip.shape
    if rows * (width + rows) <= SMALL_STRIP or rows < 4:
        whole = _Butterflies(rows, width, sums.dtype)
        whole.source[:, :width] = strip
        whole.run(sums[:, : width + rows - 1])
        return
    block_rows = 1 << (rows.bit_length() // 2)
    blocks = rows // block_rows
    partial = np.empty((blocks, block_rows, width + block_rows - 1), sums.dtype)
    within = _Butterflies(block_rows, width, sums.dtype)
    for block in range(blocks):
        progress.check()
        within.source[:, :width] = strip[block * block_rows : (block + 1) * block_rows]
        within.run(partial[block])
    for slope in range(block_rows):
        # Shifted by `slope` columns each, the blocks' sums are the rows of a smaller transform.
        progress.check()
        filled = width + slope
        sheared_width = filled + slope * (blocks - 1)
        across = _Butterflies(blocks, sheared_width, sums.dtype)
        across.sheared_source(slope, filled)[:] = partial[:, slope, :filled]
        across.run(sums[slope * blocks : (slope + 1) * blocks, : sheared_width + blocks - 1])


class _Butterflies:
    """The transform of a power of two of rows, as one strided addition per stage.

    Rows end in zeros, so a shifted row reads the zeros of the row before it and needs no special case.
    """

    def __init__(self, rows: int, width: int, dtype: np.dtype[Any]) -> None:
        self.rows, self.pitch = rows, width + rows
        # Each of the three buffers starts with a row of zeros. The stages alternate between the last two.
        self.buffers = np.empty((3, rows + 1, self.pitch), dtype)
        self.buffers[0] = self.buffers[1:, 0] = 0
        self.source = self.buffers[0, 1:]

    def sheared_source(self, shift: int, width: int) -> np.ndarray:
        """The source, with each row starting `shift` columns right of the row below it."""
        return self._view(0, shift * (self.rows - 1), (self.rows, width), (self.pitch - shift, 1))

    def run(self, sums: np.ndarray) -> None:
        if self.rows == 1:
            sums[:] = self.source[:, :-1]
            return
        pitch, buffer, half = self.pitch, 0, 1
        while half < self.rows:
            following = buffer % 2 + 1
            target = sums if 2 * half == self.rows else self.buffers[following, 1:]
            shape = (self.rows // (2 * half), half, 2, target.shape[1])  # pair, half slope, odd or even, column
            upper = self._view(buffer, 0, shape, (2 * half * pitch, pitch - 1, -1, 1))
            lower = self._view(buffer, half * pitch, shape, (2 * half * pitch, pitch, 0, 1))
            np.add(upper, lower, out=target.reshape(shape))
            buffer, half = following, 2 * half

    def _view(self, buffer: int, start: int, shape: tuple[int, ...], steps: tuple[int, ...]) -> np.ndarray:
        size = self.buffers.itemsize
        offset = ((buffer * (self.rows + 1) + 1) * self.pitch + start) * size
        return np.ndarray(shape, self.buffers.dtype, self.buffers, offset, [step * size for step in steps])
