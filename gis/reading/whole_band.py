"""A raster band as one image, with the size of its pixels on the ground."""

from __future__ import annotations

import numpy as np

from ...core.base.arrays import Floats, as_points, as_xy
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..frames import Frame
from ..framework import tr
from .raster import Band

BLOCK_PIXELS = 4_000_000  # read between two reports of progress


def read_whole(band: Band, less_mean: bool, progress: Progress) -> Floats:
    """The band's values, with zero where it has none."""
    height, width = band.shape
    rows, blocks = BLOCK_PIXELS // width, []
    for first in range(0, height, rows):
        progress.reach(first / height)
        blocks.append(band[first : first + rows, :])
    image = np.concatenate(blocks)
    is_blank = np.isnan(image)
    if is_blank.all():
        raise InputError(tr("That band of {name} has only nodata pixels.").format(name=band.name))
    if less_mean:
        image -= image.mean(dtype=float, where=~is_blank)
    image[is_blank] = 0
    return image


def pixel_steps(band: Band, pixel: complex) -> tuple[list[float], tuple[complex, complex]]:
    """A pixel's centre in the layer's CRS, and the metres east + i north from there to the next column and row."""
    around = band.to_layer(as_xy(pixel + np.array([0, 1, -1, 1j, -1j]) / 8))
    _, right, left, below, above = as_points(Frame(around, band.crs, as_drawn=True).metres)
    return around[0].tolist(), (4 * (right - left), 4 * (below - above))
