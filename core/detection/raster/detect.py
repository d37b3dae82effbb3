"""The detector for rasters, which goes through them in tiles."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...base.arrays import Floats, Ints, Points, as_xy
from ...base.images import Ground, Image, read_window
from ...base.parallel import map_threads
from ...base.progress import SILENT, Progress
from ...base.results import NONE, LineTable, PointTable
from ...straight import StraightLines
from ..options import NO_LIMITS, DetectOptions, Features
from ..strokes import Stroke, fits_of, join, oriented, wanted
from .corners import meet, noded
from .search import LEAST_ASPECT, Task, TileSearch
from .sides import short_sides

TILE = 2048  # pixels
OVERLAP = 128  # enough for the widest stroke to lie clear of the seam in one of two tiles
PROBED_TILES = 2  # at a time, until the kind of line is decided
DECISIVE_LENGTH = 5000  # pixels of line
LEAST_INK = 15  # full cross-sections, nearly those of the shortest seed; a letter's stem has fewer


@dataclass(frozen=True)
class RasterLines(StraightLines):
    """A line's points are the centres of its cross-sections, and are not listed."""

    features: Features  # the kind that was looked for
    width: Floats  # at half the contrast, and no less than two pixels


def detect_raster_lines(
    image: Image,
    features: Features = Features.AUTOMATIC,
    to_metres: Callable[[Floats], Floats] = np.asarray,
    options: DetectOptions = NO_LIMITS,
    progress: Progress = SILENT,
    resolution: float = 0,
) -> RasterLines:
    """Find the straight lines in an image, most significant first.

    `to_metres` turns (n, 2) columns and rows, with pixel centres at whole numbers, into the coordinates of the
    options and the result. By default those are the columns and rows themselves. Differences in value below
    `resolution` are taken for artefacts, such as those of lossy compression.
    """
    task = Task(math.prod(image.shape), resolution, Ground(image, to_metres), options, progress.quiet())
    features, strokes = _search_tiles(image, Features(features), task, progress.part(0, 0.97))
    return _tabulate(image, join(strokes, progress), features, task)


def _windows(size: int) -> list[slice]:
    """Equal, overlapping stretches that cover a side."""
    count = max(-(-(size - OVERLAP) // (TILE - OVERLAP)), 1)
    starts = [(size - OVERLAP) * part // count for part in range(count + 1)]
    return [slice(start, stop + OVERLAP) for start, stop in zip(starts, starts[1:])]


def _search_tiles(image: Image, features: Features, task: Task, progress: Progress) -> tuple[Features, list[Stroke]]:
    height, width = image.shape
    windows = [(rows, columns) for rows in _windows(height) for columns in _windows(width)]
    # The middle first: the margin of a sheet is not typical of it.
    windows.sort(key=lambda w: abs(complex(w[0].start + w[0].stop - height, w[1].start + w[1].stop - width)))

    def search(kind: Features, window: tuple[slice, slice]) -> tuple[Features, list[Stroke]]:
        return TileSearch(read_window(image, window), complex(window[1].start, window[0].start), task).find(kind)

    probed: list[tuple[Features, list[Stroke]]] = []
    if features == Features.AUTOMATIC:
        lengths: Counter[Features] = Counter()
        while len(probed) < len(windows) and max(lengths.values(), default=0) < DECISIVE_LENGTH:
            batch = map_threads(partial(search, features), windows[len(probed) : len(probed) + PROBED_TILES])
            for kind, strokes in batch:
                lengths[kind] += int(sum(stroke.axis.length for stroke in strokes))
            probed += batch
            progress.reach(len(probed) / len(windows))
        features = lengths.most_common(1)[0][0]
    done = [strokes for kind, strokes in probed if kind == features]
    rest = [window for window, (kind, strokes) in zip(windows, probed) if kind != features and strokes]
    rest += windows[len(probed) :]
    found = map_threads(partial(search, features), rest, progress.part(len(probed) / len(windows), 1))
    return features, [stroke for strokes in done + [strokes for _, strokes in found] for stroke in strokes]


def _tabulate(image: Image, strokes: list[Stroke], features: Features, task: Task) -> RasterLines:
    ground, options = task.ground, task.options
    pixels: Points = np.array([stroke.axis.ends for stroke in strokes], complex).reshape(-1, 2)
    widths, signif = np.array([(stroke.width, stroke.signif) for stroke in strokes]).reshape(-1, 2).T
    fit = fits_of(strokes)
    kept = np.arange(len(strokes))
    if strokes:
        pixels, met = meet(pixels, widths)
        # A stout stroke is a letter or a symbol, unless it is the side of something.
        is_long = (np.abs(pixels[:, 1] - pixels[:, 0]) >= LEAST_ASPECT * widths) & (fit.weight >= LEAST_INK)
        kept = kept[is_long | (met != NONE).all(axis=1)]
    kept = kept[wanted(ground(pixels[kept]), signif[kept], options)]
    pixels = pixels[kept]
    if options.close_corners and len(kept):
        pixels, line = _closed(image, features, pixels, widths[kept], task)
        kept = kept[line]
    ends, fit = oriented(ground(pixels)), fit.take(kept)
    length = np.abs(ends[:, 1] - ends[:, 0])
    stretch = length / np.abs(pixels[:, 1] - pixels[:, 0])
    across = np.abs(ground.area(pixels.mean(axis=1))) / stretch  # metres in a pixel, across each line
    rms = across * np.sqrt(fit.across / fit.weight)
    zeros, none = np.zeros(len(kept), np.intp), np.empty(0, np.intp)
    lines = LineTable(zeros, np.rint(fit.weight).astype(np.intp), zeros, length, rms, np.full(len(kept), np.nan), rms)
    azimuth_se = np.degrees(fit.angle_error(fit.weight)) * across / stretch
    points = PointTable(none, none, none, np.empty(0), np.empty(0))
    return RasterLines(as_xy(ends), lines, azimuth_se, signif[kept], points, features, widths[kept] * across)


def _closed(image: Image, features: Features, pixels: Points, widths: Floats, task: Task) -> tuple[Points, Ints]:
    """Segments that share their ends wherever they meet, and the line that each is of."""
    ground, options, width = task.ground, task.options, float(np.median(widths))
    # What is missing at a loose end is too short to be found as a line of its own.
    is_loose = meet(pixels, widths)[1] == NONE
    slack = np.minimum(LEAST_ASPECT * width, np.abs(pixels[:, 1] - pixels[:, 0]) / (2 + 2 * is_loose.all(axis=1)))
    slack = options.max_gap / np.sqrt(np.abs(ground.area(pixels[:, 0]))) if options.max_gap else slack
    pixels, met = meet(pixels, widths, slack[:, None] * is_loose)
    sides, line = short_sides(image, features, pixels, width, met == NONE, task.progress)
    is_allowed = options.allows(np.diff(ground(sides))[:, 0])
    line = np.r_[np.arange(len(pixels)), line[is_allowed]]
    pixels, part = noded(*meet(np.r_[pixels, sides[is_allowed]], widths[line]))
    return pixels, line[part]
