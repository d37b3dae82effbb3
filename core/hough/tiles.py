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
    turn: complex  # of the points: a strip shows only the lines that are steep in it
    members: Ints  # the points, tile after tile
    offsets: Ints
    least_score: float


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
        free = np.flatnonzero(is_free)
        keys = as_points(np.floor(as_xy(self.points[is_free] - scale.corner) / scale.size))
        # Neighbours in the cloud mostly share a tile, so only their stretches need sorting.
        stretches = runs.offsets_of_labels(keys)
        keys, tile = np.unique(keys[stretches[:-1]], return_inverse=True)
        is_kept = np.bincount(tile, runs.sums(is_close, stretches, np.intp)) >= scale.fewest
        kept = np.flatnonzero(is_kept[tile])
        # With many tiles, a seed must be one that noise seldom gives. With few, the doubtful are tried too.
        least_score = 2 * math.log(scale.cells) + min(1.5 * math.log(is_kept.sum() or 1) - 3, 1.5)
        for turn in (1, 1j):
            by_row = kept[np.argsort(keys[tile[kept]] * turn / 1j, kind="stable")]
            sizes = runs.sizes_of(stretches)[by_row]
            members = free[runs.ranges(stretches[by_row], sizes)]
            offsets = runs.offsets_of(sizes)[runs.offsets_of_labels(tile[by_row])]
            for batch in slices_of(len(offsets) - 1, STRIP_CELLS // scale.cells**2):
                own = offsets[batch.start : batch.stop + 1]
                yield Tiles(scale, turn, members[own[0] : own[-1]], own - own[0], least_score)

    def seeds(self, tiles: Tiles, is_free: Bools, progress: Progress) -> tuple[Seeds, Ints]:
        """The stretches that hold the most free points for their surroundings, best first, and the tile of each."""
        scale, count, cells = tiles.scale, len(tiles.offsets) - 1, tiles.scale.cells
        place = (self.points[tiles.members] - scale.corner) / scale.size
        middles = as_points(np.floor(as_xy(place[tiles.offsets[:-1]])) + 0.5)
        is_free = is_free[tiles.members]
        tile = runs.run_of_member(tiles.offsets)[is_free]
        in_tile = as_xy((place[is_free] - middles[tile]) * tiles.turn) + 0.5
        column, row = np.clip((in_tile * cells).astype(np.intp), 0, cells - 1).T
        filled, counts = np.unique((row * count + tile) * cells + column, return_counts=True)
        usual = np.bincount(tile, minlength=count) * (2 / cells)  # the sum along a stretch
        # Capped, a clump counts for no more than a point or two.
        cap = np.minimum(np.ceil(2 * usual / cells), np.iinfo(np.int16).max // (2 * cells))
        # Bytes add twice as fast. A stretch that overflows one is so dense that its shorter pieces show it.
        dtype = np.uint8 if usual.max() < SHORT else np.int16
        image: Ints = np.zeros(count * cells**2 + 1, dtype)
        image[filled] = np.minimum(counts, cap[filled // cells % count])
        strip = (image[:-1] + image[1:]).reshape(1, cells, -1)  # two cells wide, for lines that straddle cells
        sums = StripSums(strip, progress, dtype)
        _, (start, end, total), cell = sums.peaks(FEWEST - 1.5)
        sides = (sums.sums.take(cell[:, None] + side * FLANK_COLUMNS, mode="clip").mean(axis=1) for side in (-1, 1))
        expected = np.maximum(np.maximum(*sides), 0.25)
        score = np.where(
            total > SEED_CONTRAST * expected, total * np.log(total / expected) - total + expected, 0
        )  # Poisson, in nats
        tile = np.clip((start + end).real // (2 * cells), 0, count - 1).astype(np.intp)
        from_middle = (np.array([start, end]) + (1 + 0.5j)) / cells - tile - (0.5 + 0.5j)
        ends = scale.corner + (middles[tile] + from_middle / tiles.turn) * scale.size
        good = np.flatnonzero(score > tiles.least_score)
        good = good[np.argsort(-score[good], kind="stable")]
        return Seeds(ends[0], ends[1], score).take(good), tile[good]
