"""Seeds among points, from tiles of every size that the points' spacing calls for.

Only tiles that hold points are made, so the work follows the points and not the extent.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, as_points, as_xy
from ..base.parallel import map_threads, slices_of
from ..base.progress import Progress
from .strips import Seeds, StripSums

FEWEST = 5  # points on a line
SHORT, LONG = 64, 512  # cells along a tile: the first finds most lines, the second thin ones in heavy clutter
# A point takes part in tiles that are this many times as wide as the distance to its fourth neighbour.
SHORT_PER_SPACING, LONG_PER_SPACING = 10, 50
STRIP_CELLS = 8 * LONG**2
QUERIES = 50_000  # for neighbours, on one thread at a time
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


class Tiles(NamedTuple):
    """Tiles that are transformed side by side, as one strip."""

    scale: Scale
    corners: Points  # of each tile
    is_transposed: bool  # a strip shows only the lines that are steep in it
    members: Ints  # the points in the tiles
    pixels: Ints  # of each member, as a flat index into (row, tile, column)
    least_score: float

    def seeds(self, is_free: Bools, progress: Progress) -> tuple[Seeds, Ints]:
        """The stretches that hold the most free points for their surroundings, and the tile of each."""
        count, cells = len(self.corners), self.scale.cells
        filled, counts = np.unique(self.pixels[is_free[self.members]], return_counts=True)
        tile = filled // cells % count
        usual = np.bincount(tile, counts, count) * (2 / cells)  # the sum along a stretch
        # Capped, a clump counts for no more than a point or two.
        cap = np.minimum(np.ceil(2 * usual / cells), np.iinfo(np.int16).max // (2 * cells))
        # Bytes add twice as fast. A stretch that overflows one is so dense that its shorter pieces show it.
        image: Ints = np.zeros(count * cells**2 + 1, np.uint8 if usual.max() < SHORT else np.int16)
        image[filled] = counts = np.minimum(counts, cap[tile])
        strip = (image[:-1] + image[1:]).reshape(1, cells, -1)  # two cells wide, for lines that straddle cells
        sums = StripSums(strip, progress, strip.dtype.type)
        sparsest = np.bincount(tile, counts, count).min() * 2 / cells
        floor = max(sparsest + math.sqrt(2 * sparsest * self.least_score), FEWEST - 1.5)  # no lower sum scores enough
        _, (start, end, total), cell = sums.peaks(floor)
        sides = (sums.sums.take(cell[:, None] + side * FLANK_COLUMNS, mode="clip").mean(axis=1) for side in (-1, 1))
        expected = np.maximum(np.maximum(*sides), 1 / 4)
        score = total * np.log(total / expected) - total + expected  # the Poisson likelihood ratio, in nats
        tile = np.clip((start + end).real // (2 * cells), 0, count - 1).astype(np.intp)
        start, end = (np.array([start, end]) + (1 + 0.5j) - tile * cells) * self.scale.cell
        seeds = Seeds(start, end, score).transposed() if self.is_transposed else Seeds(start, end, score)
        is_good = (score > self.least_score) & (total > SEED_CONTRAST * expected)
        return Seeds(seeds.start + self.corners[tile], seeds.end + self.corners[tile], score).take(is_good), tile[
            is_good
        ]


def neighbours(points: Points, count: int) -> tuple[Floats, Ints]:
    """Each point's spacing, which is the distance to its fourth neighbour, and its `count` nearest neighbours."""
    tree = cKDTree(as_xy(points), balanced_tree=False, compact_nodes=False)
    spacing, nearest = np.empty(len(points)), np.empty((len(points), count), np.int32)

    def look_around(block: slice) -> None:
        distances, index = tree.query(tree.data[block], max(count + 1, FEWEST))
        spacing[block], nearest[block] = distances[:, FEWEST - 1], index[:, 1 : count + 1]

    map_threads(look_around, slices_of(len(points), QUERIES))
    return spacing, nearest


@dataclass(frozen=True)
class Tiling:
    points: Points  # quickest where neighbours in the array are neighbours in space
    spacing: Floats

    def scales(self) -> list[Scale]:
        """From fine to coarse, so that close lines are found apart before they could pass for one."""
        x, y = self.points.real, self.points.imag
        corner, extent = complex(x.min(), y.min()), 1.001 * float(max(np.ptp(x), np.ptp(y)))
        scales = []
        for cells, ratio, fewest in ((SHORT, SHORT_PER_SPACING, FEWEST), (LONG, LONG_PER_SPACING, LONG // 2)):
            if len(x) >= fewest:
                finest = max(float(np.partition(self.spacing, fewest - 1)[fewest - 1]), extent * np.finfo(float).eps)
                for level in range(int(math.log2(extent / (ratio * finest))), 0, -1):
                    size = extent / 2**level
                    shift = complex(level * GOLDEN % 1, level * GOLDEN**2 % 1)
                    scales.append(Scale(size, cells, corner - size * shift, fewest, size / ratio))
            scales.append(Scale(extent, cells, corner, FEWEST, math.inf))
        scales.append(Scale(extent, SHORT // 2, corner, FEWEST, math.inf))  # for the stoutest lines
        return scales

    def batches(self, scale: Scale, is_free: Bools) -> Iterator[Tiles]:
        """The tiles that hold enough free points, a few at a time."""
        is_close = self.spacing[is_free] <= scale.widest
        if np.count_nonzero(is_close) < scale.fewest:
            return
        free, cells = np.flatnonzero(is_free), scale.cells
        place = as_xy(self.points[free] - scale.corner) * (1 / scale.size)
        whole = np.floor(place)
        keys, in_tile = as_points(whole), np.minimum(((place - whole) * cells).astype(np.int32).T, cells - 1, order="C")
        # Neighbours in the cloud mostly share a tile, so only their stretches need sorting.
        stretches = runs.offsets_of_labels(keys)
        keys, tile = np.unique(keys[stretches[:-1]], return_inverse=True)
        is_kept = np.bincount(tile, runs.sums(is_close, stretches, np.intp)) >= scale.fewest
        kept = np.flatnonzero(is_kept[tile])
        # With many tiles, a seed must be one that noise seldom gives. With few, the doubtful are tried too.
        least_score = 2 * math.log(scale.cells) + min(1.5 * math.log(is_kept.sum() or 1) - 3, 1.5)
        for is_transposed in (False, True):
            by_row = kept[np.argsort(keys[tile[kept]] * (1 if is_transposed else -1j), kind="stable")]
            rows = runs.offsets_of_labels(tile[by_row])
            for batch in slices_of(len(rows) - 1, STRIP_CELLS // cells**2):
                own = by_row[rows[batch.start] : rows[batch.stop]]
                sizes, corners = (
                    stretches[own + 1] - stretches[own],
                    keys[tile[by_row[rows[batch]]]] * scale.size + scale.corner,
                )
                members = runs.ranges(stretches[own], sizes)
                column, row = in_tile.take(members, axis=1)[:: -1 if is_transposed else 1]
                place_in_strip = runs.run_of_member(rows[batch.start : batch.stop + 1]).astype(np.int32).repeat(sizes)
                pixels = (row * len(corners) + place_in_strip) * cells + column
                yield Tiles(scale, corners, is_transposed, free[members], pixels, least_score)
