"""Lines from the Hough transform of one group's points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..base.arrays import TINY, Bools, Floats, Points, as_xy, unit
from ..geometry.moments import Moments
from ..hough import propose_lines
from .batch import Batch, Lines

MAX_SIDE, MIN_SIDE = 512, 64  # pixels of the raster; the article's has 512
PIXELS_PER_WIDTH = 4  # finer pixels than this gain nothing after the smoothing
FEW_POINTS = 100  # up to here, each point votes directly
DIRECT_BINS = 128  # offsets across the points in the direct variant, which then climbs to the exact peak
DIRECT_SAMPLE = 20_000
CLIMBS = 8  # steps up the peak at each width
SEARCH_SIDES = (256, 128, 64, 32, 16)  # each raster suits lines about a pixel wide; few points need no fine one
PEAKS_PER_SIDE = 3
FLANK = 4  # pixels; a line must stand out from the image blurred by this much


@dataclass(frozen=True)
class Window:
    """A rectangle around the bulk of the points."""

    corner: complex
    direction: complex  # of its first side
    sides: complex  # first + i second

    @classmethod
    def around(cls, points: Points, direction: complex = 1, tail: float = 0.02) -> Window:
        """It leaves out only points far beyond the `tail` quantiles, so that they do not stretch a raster."""
        xy = as_xy(points * np.conj(direction))
        ranks = [round(share * (len(xy) - 1)) for share in (tail, 1 - tail)]
        low, high = np.partition(xy, ranks, axis=0)[ranks]
        beyond = np.maximum(low - xy, xy - high).max(axis=1)
        near = xy[beyond <= max((high - low).max() / 2, np.partition(beyond, 1)[1])]  # the middle of a cross is empty
        sides = np.ptp(near, axis=0)
        sides = np.maximum(sides, 1e-6 * sides.max() + TINY)
        return cls(complex(*near.min(axis=0)) * direction, direction, complex(*sides))

    @classmethod
    def along(cls, points: Points, tail: float = 0.02) -> Window:
        """The same, turned along the points."""
        bulk = points[cls.around(points, tail=tail).holds(points)]
        return cls.around(points, complex(Moments.of_runs(bulk, np.array([0, len(bulk)])).direction[0]), tail)

    @property
    def extent(self) -> float:
        return max(self.sides.real, self.sides.imag)

    def squared_up(self) -> Window:
        sides = self.extent * (1 + 1j)
        return Window(self.corner - (sides - self.sides) / 2 * self.direction, self.direction, sides)

    def shares(self, points: Points) -> Floats:
        """(n, 2) coordinates that run from 0 to 1 along the sides."""
        return as_xy((points - self.corner) * np.conj(self.direction)) / as_xy(np.array(self.sides))

    def holds(self, points: Points, margin: float = 0) -> Bools:
        return (np.abs(self.shares(points) - 0.5) <= 0.5 + margin + 1e-6).all(axis=1)

    def image(self, points: Points, side: int, votes: Floats | None = None) -> Floats:
        """The points' histogram on `side` x `side` pixels."""
        inside = self.holds(points)
        column, row = np.clip(self.shares(points[inside]) * side, 0, side - 1).astype(np.intp).T
        counts = np.bincount(row * side + column, None if votes is None else votes[inside], side * side)
        return counts.reshape(side, side).astype(np.float32)

    def lines(self, origin: Points, direction: Points, side: int) -> Lines:
        """Lines from the pixels of `image` back to the points' coordinates."""

        def scaled(pixels: Points) -> Points:
            return (pixels.real * self.sides.real + 1j * pixels.imag * self.sides.imag) / side * self.direction

        return Lines(self.corner + scaled(origin + (0.5 + 0.5j)), unit(scaled(direction)))


def hough_line(group: Batch, width: float) -> Lines:
    """The article's method: the peak of the transform of the points, smoothed by a Gaussian of `width`."""
    points, votes = group.points[0], np.sqrt(group.weights[0])
    window = Window.around(np.append(points, 0) if group.pivoted else points).squared_up()
    if group.size <= FEW_POINTS or group.unknowns < 2:
        pixel = max(window.extent / (DIRECT_BINS if group.size <= FEW_POINTS else MAX_SIDE), width / PIXELS_PER_WIDTH)
        return _climb(group, _direct_peak(group, window, pixel, max(width, pixel)), max(width, pixel), width)
    side = int(np.clip(2 ** np.ceil(np.log2(PIXELS_PER_WIDTH * window.extent / width)), MIN_SIDE, MAX_SIDE))
    pixel = window.extent / side
    image = window.image(points, side, votes)
    peak = propose_lines(image, 1, min(width / pixel, side), progress=group.progress)
    if not len(peak):
        return group.fit()
    line = window.lines(peak.origin, peak.direction, side)
    return line if width >= pixel / 2 else _climb(group, line, pixel, width)


def candidate_lines(group: Batch, window: Window, votes: Floats) -> tuple[Lines, Floats]:
    """Lines that stand out from their flanks, at widths from a pixel up, and those widths."""
    found, widths = [], []
    sides = [side for side in SEARCH_SIDES if side <= max(2 * group.size, MIN_SIDE)]
    image = window.image(group.points[0], sides[0], votes)
    for side in sides:
        image = image.reshape(side, -1, side, len(image) // side).sum(axis=(1, 3))
        flanks = ndimage.gaussian_filter(image, FLANK, mode="nearest", truncate=2)
        # In units of the local counting noise, or a dense blob's ripples would outvote the line.
        contrast = (image - flanks) / np.sqrt(flanks + np.mean(image) + 1e-9)
        peaks = propose_lines(contrast, PEAKS_PER_SIDE, 0.7, 0, separation=4, progress=group.progress)
        found.append(window.lines(peaks.origin, peaks.direction, side))
        turned = found[-1].direction * np.conj(window.direction)
        widths.append(np.hypot(turned.imag * window.sides.real, turned.real * window.sides.imag) / side)
        if group.unknowns < 2:
            pixel = window.extent / side
            found.append(_direct_peak(group, window, pixel, pixel, flanked=True))
            widths.append(np.array([pixel]))
    return Lines(*map(np.concatenate, zip(*found))), np.concatenate(widths)


def _direct_peak(group: Batch, window: Window, pixel: float, width: float, flanked: bool = False) -> Lines:
    """Each point votes at each allowed angle. Smoothing the offsets afterwards equals smoothing the image."""
    sample = group.columns(np.s_[:DIRECT_SAMPLE])
    inside = window.holds(sample.points[0])
    centre = 0 if group.pivoted else window.corner + window.sides / 2 * window.direction
    points, votes = sample.points[0, inside] - centre, np.sqrt(sample.weights[0, inside])
    reach = int(min(np.abs(points).max(initial=0) / pixel, 4 * MAX_SIDE)) + 2
    angles = max(round(np.pi * reach), MIN_SIDE)
    directions = np.exp(1j * np.pi * np.arange(angles) / angles) if group.direction is None else group.direction
    bins, sums = 2 * reach + 1, []
    for some in np.array_split(directions, len(directions) * len(points) // 1_000_000 + 1):
        group.progress.check()
        cells = np.clip(np.rint((points * some.conj()[:, None]).imag / pixel) + reach, 0, bins - 1).astype(np.intp)
        cells += bins * np.arange(len(some))[:, None]
        sums.append(np.bincount(cells.ravel(), np.tile(votes, len(some)), bins * len(some)))
    smooth = ndimage.gaussian_filter1d(np.concatenate(sums).reshape(-1, bins), width / pixel, mode="constant")
    if flanked:
        smooth -= ndimage.gaussian_filter1d(smooth, FLANK, mode="constant")
    if group.pivoted:
        angle, offset = smooth[:, reach].argmax(), reach
    else:
        angle, offset = np.unravel_index(smooth.argmax(), smooth.shape)
    direction = directions[[angle]]
    return Lines(centre + 1j * direction * (offset - reach) * pixel, direction)


def _climb(group: Batch, line: Lines, start_width: float, width: float) -> Lines:
    """From a pixel's line to the exact peak, while the smoothing shrinks to `width`."""
    halvings = int(np.ceil(np.log2(start_width / width)))
    for smoothing in np.geomspace(start_width, width, halvings + 1).repeat([2] * halvings + [CLIMBS]):
        group.progress.check()
        closeness = -0.5 * (line.local(group.points).imag / smoothing) ** 2
        votes = np.exp(np.maximum(closeness - closeness.max(), -50))
        line = group.fit(votes / np.sqrt(group.weights))
    return line
