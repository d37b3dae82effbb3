"""The fast Hough transform over all angles, and the line that each of its cells stands for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from ..base.parallel import map_threads
from ..base.progress import SILENT, Progress
from .dyadic import sum_patterns

MAX_SIDES = 20_000  # width plus height; the sums then take 3.2 GB in single precision
THREADED_CELLS = 300_000  # below this, starting threads costs more than they save
TILE = 128  # rows transposed at a time, to stay in the cache


@dataclass(frozen=True)
class HoughSpace:
    """The sums of an h x w image along every discrete line. Pixel centres are at (x, y) = (column, row).

    `sums` is (2h + 2w, h + w - 1), four quadrants one below the other. Lines of the first two run from the
    top row to the bottom row, drifting right and then left; those of the last two from the left column to
    the right column, drifting down and then up. Within a quadrant, the row is the drift in pixels, and the
    column is where the line ends, counted from the edge that it drifts away from.
    """

    sums: np.ndarray
    shape: tuple[int, int]  # of the image

    @property
    def quadrant_offsets(self) -> Ints:
        """(5,) the first row of each quadrant, and the number of rows."""
        height, width = self.shape
        return np.cumsum([0, height, height, width, width])

    @property
    def quadrants(self) -> list[np.ndarray]:
        return np.split(self.sums, self.quadrant_offsets[1:-1])

    @property
    def secants(self) -> Floats:
        """The length of line per pixel summed, for each row of the sums."""
        height, width = self.shape
        return np.concatenate([np.hypot(1, np.arange(n) / max(n - 1, 1)) for n in (height, height, width, width)])

    def lines(self, rows: ArrayLike, columns: ArrayLike) -> tuple[Floats, Floats]:
        """Two points (..., 2) on the line of each cell: the first and last pixel of its pattern.

        One of them may lie beside the image. Fractional cells give the lines in between.
        """
        rows, columns = np.broadcast_arrays(np.asarray(rows, float), np.asarray(columns, float))
        quadrant = self._quadrant(rows)
        steps, width = self._extents(quadrant)
        across = np.stack([columns - (rows - self.quadrant_offsets[quadrant]), columns])
        across = np.where(quadrant % 2, width - 1 - across, across)
        along = np.stack([np.zeros_like(steps), steps])
        start, end = np.where((quadrant < 2)[..., None], np.stack([across, along], -1), np.stack([along, across], -1))
        return start, end

    def cells(self, start: ArrayLike, end: ArrayLike) -> tuple[Floats, Floats]:
        """The fractional row and column of the line through each two points (..., 2): the inverse of `lines`.

        A line that misses the image may have a column outside the sums.
        """
        step = np.subtract(end, start, dtype=float)
        is_flat = np.abs(step[..., 0]) > np.abs(step[..., 1])
        slope = np.where(is_flat, step[..., 1], step[..., 0]) / np.where(is_flat, step[..., 0], step[..., 1])
        quadrant = 2 * is_flat + (slope < 0)
        rows = self.quadrant_offsets[quadrant] + np.abs(slope) * self._extents(quadrant)[0]
        return rows, self._columns(quadrant, np.abs(slope), start)

    def columns(self, rows: Floats, points: ArrayLike) -> Floats:
        """The fractional column of the line that has the slope of each row and passes through each point (..., 2)."""
        quadrant = self._quadrant(rows)
        slope = (rows - self.quadrant_offsets[quadrant]) / np.maximum(self._extents(quadrant)[0], 1)
        return self._columns(quadrant, slope, points)

    def _columns(self, quadrant: Ints, slope: Floats, points: ArrayLike) -> Floats:
        x, y = np.moveaxis(np.asarray(points, float), -1, 0)
        across, along = np.where(quadrant < 2, x, y), np.where(quadrant < 2, y, x)
        steps, width = self._extents(quadrant)
        return np.where(quadrant % 2, width - 1 - across, across) + slope * (steps - along)

    def _quadrant(self, rows: Floats) -> Ints:
        return np.searchsorted(self.quadrant_offsets[1:-1], rows + 0.5, side="right")

    def _extents(self, quadrant: Ints) -> tuple[Ints, Ints]:
        """The steps that the quadrant's lines take, and the pixels across them."""
        height, width = self.shape
        return np.where(quadrant < 2, height, width) - 1, np.where(quadrant < 2, width, height)


def fast_hough(image: ArrayLike, progress: Progress = SILENT) -> HoughSpace:
    """Sum a 2D image along all its discrete lines, in O(n^2 log n) additions.

    Integers are summed exactly, in 32 bits or, where that could overflow, 64. Floats keep their precision.
    """
    image = np.asarray(image)
    if image.ndim != 2 or not image.size:
        raise InputError(f"The Hough transform needs an image with rows and columns, not one of shape {image.shape}.")
    height, width = image.shape
    check_size(height, width)
    space = HoughSpace(np.zeros((2 * (height + width), height + width - 1), _sum_type(image)), (height, width))
    turned = np.empty((width, height), image.dtype)
    for row in range(0, height, TILE):
        turned[:, row : row + TILE] = image[row : row + TILE].copy().T
    quadrants = list(zip([image, image[:, ::-1], turned, turned[:, ::-1]], space.quadrants))

    def fill(share: list[tuple[np.ndarray, np.ndarray]]) -> None:
        for strip, sums in share:
            progress.check()
            sum_patterns(strip, sums, progress)

    map_threads(fill, [quadrants] if image.size < THREADED_CELLS else [[one] for one in quadrants], progress)
    return space


def check_size(height: int, width: int) -> None:
    """Refuse an image whose transform would not fit in memory."""
    if height + width > MAX_SIDES:
        raise InputError(
            f"An image of {width:,} x {height:,} pixels is too large for one Hough transform: width plus height "
            f"may be {MAX_SIDES:,} at most. Clip it or resample it to larger pixels."
        )


def _sum_type(image: np.ndarray) -> type:
    if image.dtype.kind not in "buif":
        raise InputError(f"The Hough transform sums integers or real numbers, not {image.dtype}.")
    largest_sum = max(abs(image.min().item()), abs(image.max().item())) * max(image.shape)
    if image.dtype.kind == "f":
        single = image.itemsize <= 4 and largest_sum < float(np.finfo(np.float32).max)
        if np.isfinite(float(largest_sum)):
            return np.float32 if single else np.float64
        raise InputError("The image has NaN, infinite or huge pixels. Replace them, with zero for instance.")
    if largest_sum >= 2**63:
        raise InputError("The image's sums would overflow 64-bit integers. Convert it to floats.")
    return np.int32 if largest_sum < 2**31 else np.int64
