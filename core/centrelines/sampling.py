"""The outline as it is traced: sampled to suit the road's width, and without the small holes that cars leave."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints
from ..base.progress import Progress
from ..geometry.graphs import components
from .arms import THIN
from .medians import mended
from .outline import ROUNDS, SLIVER, Outline, Paths

SAMPLES_PER_WIDTH = 3
COARSEST = 10  # metres, or cells if those are larger: a stream must show beside a lake
LORRY_LENGTH, LORRY_WIDTH = 25.0, 3.0  # metres, of the largest on European roads, with mirrors


def sample_outline(paths: Paths, guess: float, cell: float, progress: Progress) -> tuple[Outline, Floats]:
    """The samples, and for each path the typical width of its own patch, so that a river changes nothing for a lane.

    Open paths need a `guess` at the width, and are a patch each. `cell` is the size of a raster's pixels, or zero.
    """
    patch, mean = (np.arange(len(paths.is_ring)), guess) if guess else _patches(paths, cell)
    outline = Outline.of(paths, spacing := _spacing(mean, cell), cell)
    width, room = _typical_widths(outline, patch), _room_to_fill(paths)
    if (is_coarse := spacing > 2**0.5 * _spacing(width, cell)).any():
        progress.check()
        outline = Outline.of(paths, np.where(is_coarse, _spacing(width, cell), spacing), cell)
    for _ in range(ROUNDS):
        progress.check()
        if cell:
            outline, room, width = mended(outline, room, width, cell, progress)
        probes = np.flatnonzero((room < 2 * width)[outline.path])
        hole = outline.path[probes]
        is_small = np.isin(np.arange(len(room)), hole[outline.circles(probes, room[hole])[0] >= room[hole]])
        if not is_small.any():
            break
        outline, room, width = Outline(outline.paths.take(~is_small)), room[~is_small], width[~is_small]
    return outline, width


def _spacing(width: Floats | float, cell: float) -> Floats:
    return np.clip(width / SAMPLES_PER_WIDTH, cell, COARSEST * max(cell, 1))


def _patches(rings: Paths, cell: float) -> tuple[Ints, Floats]:
    """For each ring, the connected patch that it bounds, and the mean width of that."""
    area, length = rings.areas(), runs.sums(np.abs(rings.steps()), rings.offsets)
    rough = Outline.of(rings, _spacing(np.sqrt(np.abs(area)), cell), np.inf)
    # A circle that grows west from a hole meets a ring of its patch that reaches farther, and so at last the outer one.
    west, met = rough.points[runs.argmaxima(-rough.points.real, rough.paths.offsets)], np.arange(len(area))
    holes, radius = np.flatnonzero(area < 0), max(cell, SLIVER)
    while len(holes) and radius < length.max():
        met[holes] = rough.path[rough.nearest(west[holes] - radius)[1]]
        holes, radius = holes[met[holes] == holes], 2 * radius
    patch = components(np.arange(len(area)), met, len(area))
    return patch, (2 * np.abs(np.bincount(patch, area)) / np.bincount(patch, length))[patch]


def _typical_widths(outline: Outline, patch: Ints) -> Floats:
    """For each path, the median along the outline of its patch; or its own, round a block of far narrower lanes."""
    lengths = np.diff(outline.station[outline.paths.offsets])
    counts = np.ceil(np.sqrt(runs.sizes_of(outline.paths.offsets))).astype(np.intp)
    stretch = (lengths / counts).repeat(counts)
    probes = np.searchsorted(outline.station[1:], np.cumsum(stretch) - stretch / 2)
    widths = outline.circles(probes, outline.station[-1])[0]
    weight = stretch * np.where(widths < SLIVER, SLIVER, 1)  # slivers count only where there is nothing else

    def median(group: Ints) -> Floats:
        order, total = np.lexsort([widths, group.repeat(counts)]), np.bincount(group.repeat(counts), weight)
        return widths[order[np.searchsorted(np.cumsum(weight[order]), np.cumsum(total) - total / 2)]][group]

    own, common = median(np.arange(len(patch))), median(patch)
    return np.where((own < THIN * common) & (lengths > 2 * (LORRY_LENGTH + LORRY_WIDTH)), own, common)


def _room_to_fill(paths: Paths) -> Floats:
    """How wide the road must be beside each hole for that to be a thing on it, and neither an island nor a median."""
    room, is_hole = np.full(len(paths.is_ring), np.inf), paths.is_ring & (paths.areas() < 0)
    points, offsets, _ = holes = paths.take(is_hole)
    end, area = points[offsets[:-1]], -holes.areas()
    for _ in range(2):  # the farthest point from any is an end, and the farthest from that the other
        start, end = end, points[runs.argmaxima(np.abs(points - runs.spread(end, offsets)), offsets)]
    length = np.abs(end - start)
    is_vehicle = (length < LORRY_LENGTH) & (area < LORRY_WIDTH * length)
    room[is_hole] = np.maximum(1.5 * np.sqrt(area), np.where(is_vehicle, length / 2, length))
    return room
