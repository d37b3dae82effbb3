"""Seeds among points, from the transform of square tiles at each scale that the points' spacing calls for.

Only tiles that hold points are made, so the work follows the points and not the extent.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, as_points, as_xy
from ..base.parallel import map_threads, slices_of
from ..base.progress import Progress
from .strips import Seeds, StripSums

FEWEST = 5  # points on a line; a point's spacing is the distance within which there are so many
SHORT, LONG = 64, 512  # cells along a tile: the first finds most lines, the second thin ones in heavy clutter
SHORT_PER_SPACING, LONG_PER_SPACING = 10, 50  # a point takes part in tiles that are so many of its spacings wide
STRIP_CELLS = 8 * LONG**2
SEED_CONTRAST = 1.5  # over its flanks; a line that stands out less is no line, or shows at a finer scale
FLANK_COLUMNS = np.arange(3, 14, 2)
GOLDEN = (math.sqrt(5) - 1) / 2  # shifts each scale's tiles, so that no place is on a seam at all scales


class Scale(NamedTuple):
    size: float  # of a tile
    cells: int  # along it
    corner: complex  # of one tile
    fewest: int  # points that a tile needs, of those whose spacing is below `widest`
    widest: float

    @property
    def cell(self) -> float:
        return self.size / self.cells

    def tile_of(self, points: Points) -> Points:
        """As column + i row."""
        return as_points(np.floor(as_xy(points - self.corner) * (1 / self.size)))


def scales_for(points: Points, spacing: Floats) -> list[Scale]:
    """From fine to coarse, so that close lines are found apart before they could pass for one."""
    x, y = points.real, points.imag
    corner, extent = complex(x.min(), y.min()), 1.001 * float(max(np.ptp(x), np.ptp(y)))
    scales = []
    for cells, ratio, fewest in ((SHORT, SHORT_PER_SPACING, FEWEST), (LONG, LONG_PER_SPACING, LONG // 2)):
        if len(x) >= fewest:
            finest = max(float(np.partition(spacing, fewest - 1)[fewest - 1]), extent * np.finfo(float).eps)
            for level in range(int(math.log2(extent / (ratio * finest))), 0, -1):
                size = extent / 2**level
                shift = complex(level * GOLDEN % 1, level * GOLDEN**2 % 1)
                scales.append(Scale(size, cells, corner - size * shift, fewest, size / ratio))
        scales.append(Scale(extent, cells, corner, FEWEST, math.inf))
    return [*scales, Scale(extent, SHORT // 2, corner, FEWEST, math.inf)]  # for the stoutest lines


def tile_seeds(points: Points, spacing: Floats, scale: Scale, progress: Progress) -> Seeds:
    """The seeds at one scale, best first. Quickest where neighbours in the array are neighbours in space."""
    keys = scale.tile_of(points)
    stretches = runs.offsets_of_labels(keys)
    tiles, tile = np.unique(keys[stretches[:-1]], return_inverse=True)
    is_kept = np.bincount(tile, runs.sums(spacing <= scale.widest, stretches, np.intp)) >= scale.fewest
    kept = np.flatnonzero(is_kept[tile])
    # With many tiles, a seed must be one that noise seldom gives. With few, the doubtful are tried too.
    least_score = 2 * math.log(scale.cells) + min(1.5 * math.log(is_kept.sum() or 1) - 3, 1.5)

    def seeds_in(strip: tuple[Ints, bool]) -> Seeds:
        own, is_flat = strip
        starts, sizes = stretches[own], stretches[own + 1] - stretches[own]
        tile_runs = runs.offsets_of_labels(tile[own])
        corners = scale.corner + scale.size * keys[starts[tile_runs[:-1]]]
        slot = runs.run_of_member(tile_runs).repeat(sizes)
        cell = (as_xy(points[runs.ranges(starts, sizes)] - corners[slot]) * (1 / scale.cell)).astype(np.int32)
        column, row = cell.clip(0, scale.cells - 1).T[:: -1 if is_flat else 1]
        seeds, slot = _steep_seeds(slot, row, column, scale.cells, least_score, progress)
        start, end, score = seeds.transposed() if is_flat else seeds
        return Seeds(corners[slot] + scale.cell * start, corners[slot] + scale.cell * end, score)

    # A row of tiles is transformed side by side, and shows the steep lines. A column shows the flat ones.
    strips = []
    for is_flat in (False, True):
        order = kept[np.argsort(tiles[tile[kept]] * (1 if is_flat else -1j), kind="stable")]
        firsts = runs.offsets_of_labels(tile[order])
        batches = slices_of(len(firsts) - 1, STRIP_CELLS // scale.cells**2)
        strips += [(order[firsts[some.start] : firsts[some.stop]], is_flat) for some in batches]
    return Seeds.ranked(map_threads(seeds_in, strips) if len(strips) > 2 else list(map(seeds_in, strips)))


def _steep_seeds(
    tile: Ints, row: Ints, column: Ints, cells: int, least_score: float, progress: Progress
) -> tuple[Seeds, Ints]:
    """The stretches that hold the most points for their surroundings, in cells of their tile; and that tile."""
    count = tile[-1] + 1
    usual = np.bincount(tile) * (2 / cells)  # the sum along a stretch
    filled, counts = np.unique(((row * count + tile) * cells + column).astype(np.int32), return_counts=True)
    tile = filled // cells % count
    # Capped, a clump counts for no more than a point or two.
    counts = np.minimum(counts, np.minimum(np.ceil(2 * usual / cells), np.iinfo(np.int16).max // (2 * cells))[tile])
    # Bytes add twice as fast. A stretch that overflows one is so dense that its shorter pieces show it.
    image: Ints = np.zeros(count * cells**2 + 1, np.uint8 if usual.max() < SHORT else np.int16)
    image[filled] = counts
    strip = (image[:-1] + image[1:]).reshape(1, cells, -1)  # two cells wide, for lines that straddle cells
    sums = StripSums(strip, progress, strip.dtype.type)
    sparsest = np.bincount(tile, counts).min() * 2 / cells
    floor = max(sparsest + math.sqrt(2 * sparsest * least_score), FEWEST - 1.5)  # no lower sum scores enough
    _, (start, end, total), cell = sums.peaks(floor)
    sides = (sums.sums.take(cell[:, None] + side * FLANK_COLUMNS, mode="clip").mean(axis=1) for side in (-1, 1))
    expected = np.maximum(np.maximum(*sides), 1 / 4)
    score = total * np.log(total / expected) - total + expected  # the Poisson likelihood ratio, in nats
    tile = np.clip((start + end).real // (2 * cells), 0, count - 1).astype(np.intp)
    shift, is_good = 1 + 0.5j - tile * cells, (score > least_score) & (total > SEED_CONTRAST * expected)
    return Seeds(start + shift, end + shift, score).take(is_good), tile[is_good]
