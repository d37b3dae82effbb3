"""The outline as it is traced: sampled to suit the road's width, and without the small holes that cars leave."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Floats
from ..base.progress import Progress
from .medians import mended
from .outline import ROUNDS, SLIVER, Outline, Paths

SAMPLES_PER_WIDTH = 3
COARSEST = 10  # metres, or cells if those are larger: a stream must show beside a lake
PROBES = 500  # samples at which the typical width is measured
LORRY_LENGTH, LORRY_WIDTH = 25.0, 3.0  # metres, of the largest on European roads, with mirrors


def sample_outline(paths: Paths, width: float, cell: float, progress: Progress) -> tuple[Outline, float]:
    """The samples and the typical width, from a guess at that. `cell` is the size of a raster's pixels, or zero."""
    rooms, spacing, is_small = _room_to_fill(paths), np.inf, np.zeros(0, bool)
    for _ in range(ROUNDS):
        progress.check()
        wanted = max(min(width / SAMPLES_PER_WIDTH, COARSEST * max(cell, 1)), cell)
        if abs(np.log2(spacing / wanted)) > 0.5:
            outline, spacing, room = Outline.of(paths, wanted, cell), wanted, rooms
        elif not is_small.any():
            break
        station = outline.station[1:]
        widths = outline.circles(np.searchsorted(station, np.linspace(0, station[-1], PROBES)), 4 * width)[0]
        width = float(np.median(widths[widths >= np.minimum(SLIVER, widths.max())]))
        if cell:
            outline, room = mended(outline, room, width, cell, progress)
        probes = np.flatnonzero((room < 2 * width)[outline.path])
        hole = outline.path[probes]
        is_small = np.isin(np.arange(len(room)), hole[outline.circles(probes, room[hole])[0] >= room[hole]])
        if is_small.any():
            outline, room = Outline(outline.paths.take(~is_small)), room[~is_small]
    return outline, width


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
