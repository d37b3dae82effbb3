"""The transform on regular axes of azimuth and offset, which the dyadic cells do not have."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from ..base.arrays import Floats, as_xy
from ..base.errors import InputError
from ..base.parallel import map_threads
from ..base.progress import SILENT, Progress
from .transform import HoughSpace, fast_hough

MAX_CELLS = 750_000_000  # 3 GB; the default steps of the largest image stay below it
BLOCK_CELLS = 250_000  # resampled at a time, to stay in the cache
SMOOTHING_REACH = 4  # standard deviations


@dataclass(frozen=True)
class Accumulator:
    """Each cell sums the image over a strip that is one offset step wide, so each column adds up to the image's total.

    A line's offset is its distance from the centre of the middle pixel, positive where it passes to the right
    as one looks along its azimuth.
    """

    sums: Floats  # (offsets, azimuths) with the largest offset first, and zero in the middle row
    offset_step: float

    @property
    def azimuth_step(self) -> float:
        return 180 / self.sums.shape[1]

    @property
    def azimuths(self) -> Floats:
        """Degrees clockwise from north, from 0 up to 180."""
        return np.arange(self.sums.shape[1]) * self.azimuth_step

    @property
    def offsets(self) -> Floats:
        return (len(self.sums) // 2 - np.arange(len(self.sums))) * self.offset_step


def middle_pixel(shape: tuple[int, ...]) -> complex:
    """Column + i row. Offsets start at a pixel's centre, so that a row or column of pixels falls in one cell."""
    return complex(shape[1] // 2, shape[0] // 2)


def hough_accumulator(
    image: ArrayLike,
    *,
    pixel: tuple[complex, complex] = (1, -1j),
    azimuth_step: float | None = None,
    offset_step: float | None = None,
    smoothing: float = 0,
    progress: Progress = SILENT,
) -> Accumulator:
    """The fast Hough transform of an image, resampled to regular azimuths and offsets.

    `pixel` gives the steps to the next column and to the next row, as east + i north. `offset_step` and
    `smoothing`, a Gaussian's standard deviation, are in the same unit. By default, neighbouring cells'
    lines are about a pixel apart at the image's edge. The azimuth step is rounded to divide 180 degrees.
    """
    space = fast_hough(image, progress.part(0, 0.5))
    height, width = space.shape
    area = abs((np.conj(pixel[0]) * pixel[1]).imag)
    if not 0 < area < np.inf:
        raise InputError("The pixels have no area on the ground. Check the raster's position and CRS.")
    radius = max(abs((width // 2 + 1) * pixel[0] + sign * (height // 2 + 1) * pixel[1]) for sign in (1, -1))
    if not 0 <= smoothing <= radius:
        raise InputError(f"The smoothing must be from 0 to half the image's diagonal, {radius:.4g}, not {smoothing:g}.")
    step = float(f"{np.sqrt(area):.6g}") if offset_step is None else offset_step
    # A dyadic line strays from the straight one by a sixth of a pixel for each doubling of its length.
    stray = np.log2(max(height, width)) / 6 * max(map(abs, pixel))
    shape = _shape(radius + stray + SMOOTHING_REACH * smoothing, radius / np.sqrt(area), azimuth_step, step)
    accumulator = Accumulator(np.empty(shape, np.float64 if space.sums.itemsize == 8 else np.float32), step)

    ahead = 1j * np.exp(-1j * np.radians(accumulator.azimuths))
    in_pixels = np.linalg.inv(as_xy(np.array(pixel)))
    directions, to_right = (as_xy(on_ground) @ in_pixels for on_ground in (ahead, -1j * ahead))
    middle = as_xy(np.array(middle_pixel(space.shape)))

    def fill(block: slice) -> None:
        progress.check()
        strips = _strips(space, middle, directions[block], step * to_right[block], shape[0])
        accumulator.sums[:, block] = (_smoothed(strips, smoothing / step) if smoothing else strips).T

    size = max(BLOCK_CELLS // max(shape[0], height + width), 1)
    map_threads(fill, [np.s_[first : first + size] for first in range(0, shape[1], size)], progress.part(0.5, 1))
    return accumulator


def _shape(reach: float, radius_in_pixels: float, azimuth_step: float | None, offset_step: float) -> tuple[int, int]:
    if azimuth_step is None:
        azimuth_step = 1 / np.ceil(np.radians(radius_in_pixels))  # so that whole degrees have a column
    if not (0 < azimuth_step <= 180 and 0 < offset_step < np.inf):
        raise InputError("The steps in azimuth and offset must be positive, and that in azimuth 180 degrees at most.")
    offsets, azimuths = 2 * np.ceil(reach / offset_step) + 1, np.rint(180 / azimuth_step)
    if offsets * azimuths > MAX_CELLS:
        raise InputError(
            f"The accumulator would have {azimuths:,.0f} azimuths by {offsets:,.0f} offsets, and {MAX_CELLS:,} cells "
            "are the limit. Choose larger steps."
        )
    return int(offsets), int(azimuths)


def _strips(space: HoughSpace, middle: Floats, directions: Floats, steps: Floats, count: int) -> Floats:
    """(directions, count) sums over strips that lie `steps` apart, from the right to the left."""
    rows, columns = space.cells(middle, middle + directions)
    nearest = np.rint(rows)
    columns_per_step = space.cells(middle + steps, middle + steps + directions)[1] - columns
    # Differences of a running total share each dyadic line among the strips that it overlaps.
    lines = space.sums[nearest.astype(np.intp)].astype(float)
    edges = columns_per_step[:, None] * (count / 2 - np.arange(count + 1))
    edges += space.columns(nearest, middle)[:, None] - 0.5
    np.clip(edges, -1, lines.shape[1] - 1, out=edges)
    line = np.maximum(np.ceil(edges), 0)  # the one that each edge cuts
    edges -= line
    cell = line.astype(np.intp) + lines.shape[1] * np.arange(len(lines))[:, None]
    edges *= lines.take(cell)
    edges += lines.cumsum(axis=1).take(cell)
    return np.diff(edges) * -np.sign(columns_per_step)[:, None]


def _smoothed(strips: Floats, sigma: float) -> Floats:
    """Smoothing each angle's offsets equals smoothing the image, and stays round on oblong pixels."""
    size = fft.next_fast_len(strips.shape[1], True)
    distance = np.minimum(np.arange(size), size - np.arange(size))
    kernel = np.exp(-0.5 * (distance / max(sigma, 0.01)) ** 2)
    return fft.irfft(fft.rfft(strips, size) * fft.rfft(kernel / kernel.sum()), size)[:, : strips.shape[1]]
