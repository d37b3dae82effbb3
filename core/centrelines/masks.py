"""The outline of a raster mask, between the pixels' centres, by marching squares in strips."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points
from ..base.errors import InputError
from ..base.images import Ground, Image, checked_shape, read_window
from ..base.options import FitOptions
from ..base.parallel import map_threads, slices_of
from ..base.progress import SILENT, Progress
from ..base.results import NONE
from ..geometry.graphs import walks
from .outline import Paths
from .tracing import Centrelines, trace

STRIP_PIXELS = 1 << 21
MAX_VERTICES = 30_000_000
SPECK = 4  # pixels; a patch or a hole of no more is noise
SAMPLED = 97  # one pixel in so many tells the kind of band; a prime, so that no column is favoured
HALF = 0.5  # the threshold of a probability, and of ids on a background of zeros
MOST_ROAD = 0.75  # of a mask; what covers more is the background
MOST_CLASSES = 32  # a band with more whole values is a probability in percent or in bytes, or holds ids


def mask_centrelines(
    image: Image,
    classes: Sequence[float] = (),
    threshold: float | None = None,
    to_metres: Callable[[Floats], Floats] = np.asarray,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> Centrelines:
    """The centrelines of the pixels that are of one of the `classes`, or else at or above the `threshold`.

    With neither, `choose_pixels` decides.
    `to_metres` turns (n, 2) columns and rows, with pixel centres at whole numbers, into the result's coordinates.
    """
    ground = Ground(image, to_metres)
    if len(classes) and threshold is not None:
        raise InputError("Give either the classes or a threshold, not both.")
    if not len(classes) and threshold is None:
        classes, threshold = choose_pixels(image, progress.part(0, 0.1))
    cell = abs(ground.cell_area) ** 0.5
    height, width = image.shape
    frame: Points = np.append(
        np.arange(width)[:, None] + [0, 1j * (height - 1)], 1j * np.arange(height)[:, None] + [0, width - 1]
    )
    return trace(
        _rings(image, classes, threshold, ground, progress.part(0.1, 0.3)),
        cell,
        options,
        progress.part(0.3, 1),
        border=ground(frame),
    )


def _rings(
    image: Image, classes: Sequence[float], threshold: float | None, ground: Ground, progress: Progress
) -> Paths:
    def excess(rows: slice) -> Floats:
        values = read_window(image, (rows, slice(0, image.shape[1])))
        if threshold is None:
            return np.where(np.isin(values, np.array(classes, values.dtype)), np.float32(1), np.float32(-1))
        # An id lies no deeper in the road than a one does, and must not push the outline out.
        return (np.minimum(values, 1) if threshold == HALF else values) - values.dtype.type(threshold)

    pieces = map_threads(partial(_trace_strip, excess, checked_shape(image)), _strips(image), progress)
    rings = _linked(*map(np.concatenate, zip(*pieces)))
    del pieces
    if not len(rings.points):
        which = f"at or above {threshold:g}" if threshold is not None else "of that class"
        raise InputError(f"The raster has no patch of more than {SPECK} pixels {which}.")
    for part in slices_of(len(rings.points), STRIP_PIXELS):
        rings.points[part] = ground(rings.points[part])
    return rings.turned(np.full(len(rings.is_ring), ground.cell_area < 0))


def choose_pixels(image: Image, progress: Progress = SILENT) -> tuple[list[float], float | None]:
    """The classes and the threshold for a mask or a probability: halfway up its range, unless it is dark on white.

    Of features that were burnt in with their ids, all are taken.
    """

    def some_values(rows: slice) -> Floats:
        values = read_window(image, (rows, slice(0, image.shape[1]))).ravel()
        return np.r_[np.fmin.reduce(values), np.fmax.reduce(values), values[::SAMPLED]]

    parts = map_threads(some_values, _strips(image), progress)
    sample = np.concatenate(parts)
    values = np.unique(sample[np.isfinite(sample)]).tolist()
    if not values:
        raise InputError("The raster has only nodata pixels.")
    if len(values) > 2 and all(value % 1 == 0 for value in values):
        if len(values) <= MOST_CLASSES:
            listed = ", ".join(f"{value:g}" for value in values)
            raise InputError(
                f"The raster has several classes, such as {listed}. Give the class to trace, or a threshold."
            )
        low, high = values[len(values) // 4], values[-len(values) // 4]
        rows = _strips(image)[np.argmax([np.sum((part >= low) & (part <= high)) for part in parts])]
        if values[0] >= 0 and _are_ids(read_window(image, (rows, slice(0, image.shape[1]))), low, high):
            return [], HALF
    if len(values) == 1 and np.isnan(sample).any():
        return values, None
    threshold = HALF if len(values) != 2 and values[0] >= 0 and values[-1] <= 1 else (values[0] + values[-1]) / 2
    if np.mean(sample[np.isfinite(sample)] >= threshold) <= MOST_ROAD:
        return [], threshold
    if len(values) != 2:
        raise InputError(f"Most pixels reach {threshold:g}, like a background. Invert the band, or give a threshold.")
    return values[:1], None


def _are_ids(pixels: Floats, low: float, high: float) -> bool:
    """Whether the middling values lie in plateaus that drop to the background, and not on slopes."""
    is_middling = (pixels >= low) & (pixels <= high)
    beside = np.array([np.roll(pixels, shift, axis)[is_middling] for shift in (1, -1) for axis in (0, 1)])
    is_level, is_edge = beside == pixels[is_middling], ~(beside > 0)
    return bool(np.sum(~is_level & ~is_edge) < min(is_level.sum(), is_edge.sum()))


def _strips(image: Image) -> list[slice]:
    height, width = checked_shape(image)
    return slices_of(height, max(STRIP_PIXELS // width, 1))


def _trace_strip(
    excess: Callable[[slice], Floats], shape: tuple[int, int], rows: slice
) -> tuple[Points, Ints, Ints, Ints]:
    """The pieces of outline round a strip's pixels: their vertices and sizes, first cracks, and the cracks that follow.

    A crack parts a pixel of the mask from one beside it. The sum of the two pixels' numbers names it.
    """
    height, width = shape
    pitch = width + 2 + width % 2  # even, so that upright cracks have the odd names
    top, bottom = max(rows.start - 1, 0), min(rows.stop + 1, height)
    padded = np.full((rows.stop - rows.start + 2, pitch), np.nan, np.float32)
    padded[top - rows.start + 1 : bottom - rows.start + 1, 1 : width + 1] = excess(slice(top, bottom))
    values = padded.ravel()
    is_in = values >= 0
    cracks = []
    for out, ahead in (1, pitch), (pitch, -1), (-1, -pitch), (-pitch, 1):
        inner = np.flatnonzero(is_in[pitch:-pitch] > is_in[pitch + out : len(values) - pitch + out]) + pitch
        turn = np.where(is_in[inner + out + ahead], out + ahead, np.where(is_in[inner + ahead], 2 * ahead, ahead - out))
        cracks.append([inner, inner + out, 2 * inner + out + turn])
    inner, outer, following = np.concatenate(cracks, axis=1)
    by_name = np.argsort(inner + outer, kind="stable")
    inner, outer, following = inner[by_name], outer[by_name], following[by_name]
    names = inner + outer
    successor = np.minimum(np.searchsorted(names, following), len(names) - 1)
    order, offsets = walks(np.where(names[successor] == following, successor, NONE))
    with np.errstate(invalid="ignore"):
        share = np.nan_to_num(values[inner] / (values[inner] - values[outer]), nan=0.5)
    start, end = (pixel % pitch - 1 + 1j * (pixel // pitch - 1 + rows.start) for pixel in (inner, outer))
    # Averaged in pairs, the cracks take half the memory, and lose the steps of a staircase.
    pairs, first_pair = runs.subdivided(offsets, 2)
    vertices = runs.sums((start + share * (end - start))[order], pairs) / runs.sizes_of(pairs)
    if len(vertices) * height > MAX_VERTICES * (rows.stop - rows.start) and len(vertices) > values.size / 8:
        raise InputError("The mask is too speckled to trace at this size. Sieve it, or clip it.")
    shift = 2 * pitch * rows.start
    heads, tails = names[order[offsets[:-1]]] + shift, following[order[offsets[1:] - 1]] + shift
    return vertices.astype(np.complex64), runs.sizes_of(first_pair), heads, tails


def _linked(vertices: Points, sizes: Ints, heads: Ints, tails: Ints) -> Paths:
    """The rings that the pieces form, without the specks."""
    by_name = np.argsort(heads)
    order, first_piece = walks(by_name[np.searchsorted(heads, tails, sorter=by_name)])
    index = runs.ranges(runs.offsets_of(sizes)[order], sizes[order])
    offsets = runs.offsets_of(sizes[order])[first_piece]
    rings = Paths(vertices[index].astype(complex), offsets, np.ones(len(offsets) - 1, bool))
    return rings.take(np.abs(rings.areas()) > SPECK - 1)  # the outline cuts the pixels' corners
