"""Regression by the fast Hough transform: the peak of the transform of the points' smoothed image."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..base.arrays import TINY, Floats, Points, as_points, as_xy, unit
from ..hough import fast_hough
from .batch import Batch, Lines

MAX_SIDE, MIN_SIDE = 512, 32  # pixels of the image; the article's has 512
PIXELS_PER_WIDTH = 4  # finer pixels than this gain nothing after the smoothing
TAIL = 0.05  # of the points at either end of an axis, which may be too far out to be in the image
CLIMBS = 8  # steps up the peak at the final width


def hough_line(group: Batch, width: float) -> Lines:
    """The line of one group along which the image, smoothed by a Gaussian of `width`, has the highest sum."""
    points = group.points[0]
    corner, extent = _square_around(points, group.pivoted)
    side = int(np.clip(min(PIXELS_PER_WIDTH * extent / width, 2 * len(points)), MIN_SIDE, MAX_SIDE))
    side = 1 << (side - 1).bit_length()
    pixel = extent / (side - 1)
    column, row = as_xy((points - corner) / pixel).T
    image = np.histogram2d(row, column, side, [(-0.5, side - 0.5)] * 2, weights=np.sqrt(group.weights[0]))[0]
    # Left in, the mean favours long lines; and without the secant, lines near the axes win.
    excess = (image - image.mean()).astype(np.float32)
    space = fast_hough(
        ndimage.gaussian_filter(excess, np.clip(width / pixel, 1, side), mode="constant"), group.progress
    )
    sums, rows = space.sums * space.secants[:, None].astype(np.float32), np.arange(len(space.sums))
    if group.direction is not None:
        rows = np.rint(space.cells(np.zeros(2), as_xy(group.direction))[0]).astype(np.intp)
    if group.pivoted:
        columns = np.rint(space.columns(rows * 1.0, as_xy(np.array(-corner / pixel)))).astype(np.intp)
    else:
        columns = sums[rows].argmax(axis=1)
    best = [sums[rows, columns].argmax()]
    start, end = (corner + pixel * as_points(place) for place in space.lines(rows[best], columns[best]))
    return _climb(group, Lines(start, unit(end - start)), max(width, pixel), width)


def _square_around(points: Points, has_zero: bool) -> tuple[complex, float]:
    """The corner and side of a square around the points, but for those so far out that they would stretch it."""
    xy = as_xy(points)
    low, high = np.quantile(xy, [TAIL, 1 - TAIL], axis=0)
    beyond = np.maximum(low - xy, xy - high).max(axis=1)
    near = np.vstack([xy[beyond <= (high - low).max() / 2], low, high, np.zeros((int(has_zero), 2))])
    extent = float(np.ptp(near, axis=0).max()) + TINY
    return complex(*(near.min(axis=0) + near.max(axis=0) - extent) / 2), extent


def _climb(group: Batch, line: Lines, start_width: float, width: float) -> Lines:
    """From a pixel's line to the exact peak, while the smoothing shrinks to `width`."""
    halvings = int(np.ceil(np.log2(start_width / width)))
    for smoothing in np.geomspace(start_width, width, halvings + 1).repeat([2] * halvings + [CLIMBS]):
        group.progress.check()
        closeness: Floats = -0.5 * (line.local(group.points).imag / smoothing) ** 2
        line = group.fit(np.exp(np.maximum(closeness - closeness.max(), -50)) / np.sqrt(group.weights))
    return line
