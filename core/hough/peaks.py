"""Candidate lines from the peaks of the transform. They are good to about a pixel: refit them on the data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..base.arrays import Floats, Ints, Points, as_points, unit
from ..base.progress import SILENT, Progress
from .transform import HoughSpace, fast_hough

PEAKS_PER_LINE = 30  # local maxima examined for each line asked for; most are shoulders of a higher one


@dataclass(frozen=True)
class Proposals:
    """Lines, strongest first, as x + iy with pixel centres at (column, row)."""

    origin: Points  # the line's point nearest to the image's centre
    direction: Points  # of length one
    strength: Floats  # the integral along the line of the image less its background

    def __len__(self) -> int:
        return len(self.strength)


def propose_lines(
    image: Floats,
    count: int,
    smoothing: float = 0,
    background: Floats | float | None = None,
    separation: float = 2,
    progress: Progress = SILENT,
) -> Proposals:
    """Up to `count` lines along which the image most exceeds its background, by default its mean.

    `smoothing` is a Gaussian's standard deviation in pixels. A line that stays within `separation` pixels
    of a stronger one is left out.
    """
    # Left in, the background favours long lines; and without the secant, lines near the axes.
    excess = np.subtract(image, np.mean(image) if background is None else background, dtype=np.float32)
    if smoothing:
        excess = ndimage.gaussian_filter(excess, smoothing, mode="constant")
    space = fast_hough(excess, progress)
    np.multiply(space.sums, space.secants.astype(np.float32)[:, None], out=space.sums)
    return strongest_lines(space, count, separation)


def strongest_lines(space: HoughSpace, count: int, separation: float = 2) -> Proposals:
    """The lines of up to `count` of the highest positive local maxima, `separation` pixels apart."""
    rows, columns = _local_maxima(space.sums, count * PEAKS_PER_LINE)
    start, end = (as_points(point) for point in space.lines(rows, columns))
    height, width = space.shape
    centre, direction = complex(width - 1, height - 1) / 2, unit(end - start)
    origin = start + direction * ((centre - start) * direction.conj()).real
    reach = max(height, width) / 2
    is_open, chosen = np.ones(len(rows), bool), list[int]()
    while is_open.any() and len(chosen) < count:
        best = int(is_open.argmax())
        chosen.append(best)
        turn = direction[best].conj()
        is_open &= np.abs(((origin - origin[best]) * turn).imag) + reach * np.abs((direction * turn).imag) > separation
        is_open[best] = False
    return Proposals(origin[chosen], direction[chosen], space.sums[rows, columns][chosen].astype(float))


def _local_maxima(sums: Floats, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of the highest positive cells that no neighbour exceeds, highest first."""
    if count <= PEAKS_PER_LINE:
        cells = np.array([sums.argmax()])
        cells = cells[sums.ravel()[cells] > 0]
    else:
        is_peak = sums > 0
        # One row down, the same line ends half a column further on, so the neighbours form a hexagon.
        for down, right in [(0, 1), (1, 0), (1, 1)]:
            here, there = np.s_[down:, right:], np.s_[: -down or None, : -right or None]
            is_higher = sums[here] > sums[there]
            is_peak[here] &= is_higher
            is_peak[there] &= ~is_higher
        cells = np.flatnonzero(is_peak)
    if len(cells) > count:
        cells = cells[np.argpartition(-sums.ravel()[cells], count)[:count]]
    return np.divmod(cells[np.argsort(-sums.ravel()[cells], kind="stable")], sums.shape[1])
