"""A tile at halved resolutions, so that a stroke of any width is a few pixels wide in one of them."""

from __future__ import annotations

from functools import reduce

import numpy as np
from scipy import ndimage

from ...base.arrays import Floats

LEVELS = 6
SMALLEST_SIDE = 20  # pixels
LEAST_CONTRAST = 1e-4  # of the range of values; anything fainter is taken for rounding
LINEWORK_SHARE, LINEWORK_WIDTH = 0.3, 7  # of the pixels, in strokes that are less than this wide
PINHOLE = 5  # pixels across the square that must be mostly known
LARGEST = 1e30  # beyond this, a value is an undeclared nodata


def pyramid_of(tile: Floats, resolution: float) -> tuple[list[Floats], float]:
    """The levels, finest first and NaN without data, and the step in which their values were stored."""
    is_valid = np.abs(tile) < LARGEST if tile.dtype.kind == "f" else np.ones(tile.shape, bool)
    is_whole = is_valid.all()
    if not is_whole and _is_linework(is_valid):
        return pyramid_of(is_valid.astype(np.float32), 0)
    values = tile.ravel() if is_whole else tile[is_valid]
    least, most = (float(values.min()), float(values.max())) if len(values) else (0, 0)
    if least == most or min(tile.shape) < 8:
        return [], 0
    sample = np.unique(values[:: len(values) // 4096 + 1]).astype(float)
    # Few distinct values are a drawing, in which every step is meant. Many are a measurement that was rounded.
    step = np.diff(sample).min() / (most - least) if len(sample) > 16 else 0
    image = ((np.where(is_valid, tile, np.nan) if not is_whole else tile) - least) / (most - least)
    levels: list[Floats] = [image.astype(np.float32, copy=False)]
    if not is_whole:
        _fill_pinholes(levels[0], is_valid)
    while len(levels) < LEVELS and min(levels[-1].shape) >= 2 * SMALLEST_SIDE:
        height, width = levels[-1].shape
        rows = levels[-1][: height - 1 : 2] + levels[-1][1::2]
        levels.append((rows[:, : width - 1 : 2] + rows[:, 1::2]) / 4)
    return levels, max(float(step), resolution / (most - least), LEAST_CONTRAST)


def _is_linework(is_valid: np.ndarray) -> bool:
    """Lines that were burnt into nodata have no ground beside them. All other nodata is only missing."""
    count = np.count_nonzero(is_valid)
    if not 0 < count < LINEWORK_SHARE * is_valid.size:
        return False
    return bool(np.count_nonzero(ndimage.minimum_filter(is_valid, LINEWORK_WIDTH)) < count / 10)


def _fill_pinholes(image: Floats, is_valid: np.ndarray) -> None:
    """Give scattered missing pixels their neighbours' mean, since each would blank a whole filter's reach."""
    (height, width), steps = image.shape, range(PINHOLE)
    known = np.pad(is_valid.view(np.uint8), PINHOLE // 2, "symmetric")
    known = reduce(np.add, (known[step : step + height] for step in steps))
    known = reduce(np.add, (known[:, step : step + width] for step in steps))
    rows, columns = (~is_valid & (2 * known > PINHOLE**2)).nonzero()
    if len(rows):
        padded = np.pad(image, PINHOLE // 2, "symmetric")
        total = sum(np.nan_to_num(padded[rows + down, columns + right]) for down in steps for right in steps)
        image[rows, columns] = total / known[rows, columns]


def interpolate(image: Floats, x: Floats, y: Floats) -> Floats:
    """The image at columns and rows, bilinearly; NaN outside. Several times as fast as `ndimage.map_coordinates`."""
    height, width = image.shape
    left, top = np.clip(np.floor(x), 0, width - 2), np.clip(np.floor(y), 0, height - 2)
    cell, pixels = (top * width + left).astype(np.intp), image.ravel()
    x, y = x - left, y - top
    upper, lower = (pixels[start:].take(cell, mode="clip") for start in (0, width))
    upper += x * (pixels[1:].take(cell, mode="clip") - upper)
    lower += x * (pixels[width + 1 :].take(cell, mode="clip") - lower)
    upper += y * (lower - upper)
    upper[(x < 0) | (x > 1) | (y < 0) | (y > 1)] = np.nan
    return upper
