"""Seeds among points, from tiles of every size that the points' spacing calls for.

Only tiles that hold points are made, so the work follows the points and not the extent.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Ints, Points, as_points, as_xy
from ...base.parallel import workers_for
from ...base.progress import Progress
from ..options import DetectOptions
from ..seeds import SEED_SLACK, Seeds, StripSums
from .cloud import Cloud

FEWEST = 5  # points on a line
SHORT, LONG = 64, 512  # cells along a tile: the first finds most lines, the second thin ones in heavy clutter
# A point takes part in tiles that are this many times as wide as the distance to its fourth neighbour.
TILE_PER_SPACING = {SHORT: 10, LONG: 50}
EVEN_CHAIN = 0.2  # of a step, by which a point may miss the middle of its neighbours
NEIGHBOURS = 24  # reach the next row of a planting whose rows are ten steps apart
BATCH_CELLS = 1 << 18
FLANK_COLUMNS = np.arange(3, 14, 2)
GOLDEN = (math.sqrt(5) - 1) / 2  # shifts each scale's tiles, so that no place is on a seam at all scales


class Scale(NamedTuple):
    size: float  # of a tile
    cells: int
    corner: complex  # of one tile
    is_whole: bool  # one tile holds all the points

    @property
    def cell(self) -> float:
        return self.size / self.cells


class Tiles(NamedTuple):
    members: Ints  # the points, tile after tile
    offsets: Ints
    least_score: float


class Proposer:
    def __init__(self, cloud: Cloud, options: DetectOptions) -> None:
        self.cloud = cloud
        distances, neighbours = cloud.tree.query(as_xy(cloud.points), [2, 3, FEWEST], **workers_for(len(cloud.points)))
        self._spacing, self._nearest = distances[:, 2].copy(), neighbours[:, :2]
        if options.azimuth is not None:
            blocks = np.array_split(cloud.points, len(cloud.points) // 100_000 + 1)
            self._nearest = np.concatenate([self._nearest_towards(block, options) for block in blocks])

    def _nearest_towards(self, points: Points, options: DetectOptions) -> Ints:
        """Each point's two nearest neighbours in a wanted direction: across a planting, others are nearer."""
        ranks = range(2, min(NEIGHBOURS, len(self.cloud.points)) + 1)
        near = self.cloud.tree.query(as_xy(points), ranks)[1]
        is_wanted = options.allows(self.cloud.points[near] - points[:, None], SEED_SLACK)
        return np.take_along_axis(near, np.argsort(~is_wanted, axis=1, kind="stable")[:, :2], 1)

    def even_chains(self) -> Seeds:
        """Five points in a row, each midway between its two nearest: trees, poles, or fixes logged at a steady pace.

        The cells of a tile are too coarse for such a row where the next is close, and too fine where it is alone.
        """
        points = self.cloud.points
        before, after = points[self._nearest].T
        error = np.abs(before + after - 2 * points) / np.abs(after - before)
        error = np.maximum(error, error[self._nearest].max(axis=1))
        middle = np.flatnonzero(error < EVEN_CHAIN)
        step = after[middle] - before[middle]
        return Seeds.ranked([Seeds(points[middle] - 1.2 * step, points[middle] + 1.2 * step, -error[middle])])

    def scales(self) -> list[Scale]:
        """From fine to coarse, so that close lines are found apart before they could pass for one."""
        xy = as_xy(self.cloud.points)
        corner, extent = complex(*xy.min(axis=0)), 1.001 * float(np.ptp(xy, axis=0).max())
        finest = max(float(np.partition(self._spacing, FEWEST - 1)[FEWEST - 1]), extent * 2.0**-50)
        scales = []
        for cells, ratio in TILE_PER_SPACING.items():
            for level in range(int(math.log2(extent / (ratio * finest))), 0, -1):
                size = extent / 2**level
                shift = complex(level * GOLDEN % 1, level * GOLDEN**2 % 1)
                scales.append(Scale(size, cells, corner - size * shift, False))
            # Few points need no more cells than it takes to tell their pairs apart.
            whole = [cells, cells // 2] if cells == SHORT else [cells if len(xy) > cells else cells // 4]
            scales += [Scale(extent, count, corner, True) for count in whole]
        return scales

    def batches(self, scale: Scale) -> Iterator[Tiles]:
        """The tiles that hold enough free points, a few at a time."""
        free = np.flatnonzero(self.cloud.is_free)
        is_close = (self._spacing[free] * TILE_PER_SPACING.get(scale.cells, 0) <= scale.size) | scale.is_whole
        if np.count_nonzero(is_close) < FEWEST:
            return
        column, row = np.floor(as_xy(self.cloud.points[free] - scale.corner) / scale.size).T
        # Neighbours in the cloud mostly share a tile, so only their stretches need sorting.
        keys = row + 1j * column
        stretches = runs.offsets_of_labels(keys)
        by_key = np.argsort(keys[stretches[:-1]], kind="stable")
        order = runs.ranges(stretches[by_key], runs.sizes_of(stretches)[by_key])
        offsets = runs.offsets_of_labels(keys[order])
        sizes = runs.sizes_of(offsets)
        fewest = FEWEST if scale.is_whole or scale.cells == SHORT else scale.cells // 2
        tiles = np.flatnonzero(runs.sums(is_close[order], offsets, np.intp) >= fewest)
        # With many tiles, a seed must be one that noise seldom gives. With few, the doubtful are tried too.
        least_score = 2 * math.log(scale.cells) + min(1.5 * math.log(max(len(tiles), 1)) - 3, 1.5)
        count = max(BATCH_CELLS // scale.cells**2, 1)
        for first in range(0, len(tiles), count):
            batch = tiles[first : first + count]
            members = free[order[runs.ranges(offsets[batch], sizes[batch])]]
            yield Tiles(members, runs.offsets_of(sizes[batch]), least_score)

    def seeds(self, scale: Scale, tiles: Tiles, progress: Progress) -> tuple[Seeds, Ints]:
        """The stretches that hold the most free points for their surroundings, and the tile of each."""
        count, cells = len(tiles.offsets) - 1, scale.cells
        place = as_xy(self.cloud.points[tiles.members] - scale.corner) / scale.size
        corners = np.floor(place[tiles.offsets[:-1]])
        is_free = self.cloud.is_free[tiles.members]
        tile = runs.run_of_member(tiles.offsets)[is_free]
        column, row = np.minimum((place[is_free] % 1 * cells).astype(np.intp), cells - 1).T
        image = np.bincount((tile * cells + row) * cells + column, minlength=count * cells**2).reshape(count, cells, -1)
        mean = np.bincount(tile, minlength=count) / cells**2
        # Capped, a clump counts for no more than a point or two.
        cap = np.minimum(np.ceil(4 * mean), np.iinfo(np.int16).max // (2 * cells))
        image = np.minimum(image, cap.astype(np.intp)[:, None, None]).astype(np.int16)
        strips = np.zeros((2 * count, cells, cells + 1), np.int16)
        strips[:count, :, 1:], strips[count:, :, 1:] = image, image.swapaxes(1, 2)
        strips[..., :-1] += strips[..., 1:].copy()  # two cells wide, for lines that straddle cells
        sums = StripSums(strips, progress)
        strip, (start, end, total), cell = sums.peaks(FEWEST - 1.5)
        sides = (sums.sums.take(cell[:, None] + side * FLANK_COLUMNS, mode="clip").mean(axis=1) for side in (-1, 1))
        expected = np.maximum(np.maximum(*sides), 0.25)
        score = np.where(total > expected, total * np.log(total / expected) - total + expected, 0)
        tile = strip % count
        in_strip = np.array([start, end]) + 0.5j
        in_tile = np.where(strip < count, in_strip, 1j * in_strip.conj()) * scale.cell
        ends = in_tile + scale.corner + as_points(corners[tile]) * scale.size
        good = np.flatnonzero(score > tiles.least_score)
        good = good[np.argsort(-score[good], kind="stable")]
        return Seeds(ends[0], ends[1], score).take(good), tile[good]
