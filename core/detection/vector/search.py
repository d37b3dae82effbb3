"""The order in which seeds are tried. Each line that passes claims its points."""

from __future__ import annotations

import math
from collections import Counter, deque
from itertools import islice

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.progress import Progress
from ...geometry.neighbours import Index
from ...hough.strips import SEED_SLACK, Seeds
from ...hough.tiles import SHORT, Scale, scales_for, tile_seeds
from ..options import DetectOptions
from ..strokes import LEAST_SIGNIFICANCE, Axis
from .cloud import Cloud
from .follow import CELL, CORE, FEWEST, MANY, Band, follow, followed_on
from .rows import are_alike, even_chains, next_rows, strands
from .significance import significance

SAMPLED_FROM, SAMPLED_ONE_IN = 20_000, 16  # points
SLENDER = 200  # length over standard deviation, from which a sample's line cannot be a field of finer ones
CHAIN_SHARPNESS = 1 / 40  # the standard deviation across an even chain, over its length
NEIGHBOURS = 25  # reach the next row of a planting whose rows are ten steps apart
FAILURES_PER_TILE = 4
ROW_TRIALS = 30  # a row's direction is known from the grid, and its place nearly so


class Search:
    def __init__(self, cloud: Cloud, options: DetectOptions, progress: Progress) -> None:
        self._cloud, self._options, self._progress = cloud, options, progress
        self._found: list[tuple[Band, float]] = []

    def run(self, edges: Seeds | None = None, middles: Ints | None = None) -> list[tuple[Band, float]]:
        """The lines and their significance. `edges` of paths are likely lines, each through a point in `middles`."""
        if edges is not None and middles is not None:
            self._try_sharp(edges, middles, 1 / SHORT**2, self._progress.part(0, 0.2))
        self._try_dense()
        rest = np.flatnonzero(self._cloud.is_free)
        if len(rest) < FEWEST:
            return self._found
        points, group = self._cloud.points[rest], np.zeros(len(rest), np.intp)
        count = FEWEST if self._options.azimuth is None else min(NEIGHBOURS, len(rest))
        distances, nearest = Index(points, group).nearest(points, group, count, self._progress)
        spacing = np.full(len(self._cloud.points), np.inf)
        spacing[rest] = distances[:, FEWEST - 1]
        chains, middles = even_chains(points, nearest[:, 1:], self._options)
        del distances, nearest
        self._try_sharp(chains, rest[middles], CHAIN_SHARPNESS, self._progress.part(0.2, 0.4))
        scales = scales_for(points, spacing[rest])
        for done, scale in enumerate(scales):
            self._try_tiles(spacing, scale)
            self._progress.reach(0.4 + 0.6 * (done + 1) / len(scales))
        return [self._lengthened(*line) for line in self._found]

    def _lengthened(self, band: Band, signif: float) -> tuple[Band, float]:
        """A few points may have crowded by chance, so that the rest of their line seemed too sparse for them."""
        if len(band.members) >= MANY:
            return band, signif
        self._progress.check()
        self._cloud.is_free[band.members] = True
        longer = followed_on(self._cloud, band, self._options.max_gap)
        surer = significance(self._cloud, longer) if longer else -math.inf
        self._cloud.is_free[band.members] = False
        if not longer or surer <= signif:
            return band, signif
        longer.claim(self._cloud)
        return self._lengthened(longer, surer)

    def _try_dense(self) -> None:
        """Take seeds from the lines of a sample. In all its points, a dense line would give thousands that fail."""
        free = self._cloud.points[self._cloud.is_free]
        if len(free) < SAMPLED_FROM:
            return
        sample = Cloud(free[np.random.default_rng(0).random(len(free)) < 1 / SAMPLED_ONE_IN])
        for band, _ in Search(sample, self._options, self._progress.quiet()).run():
            is_dense = band.spacing < SAMPLED_ONE_IN * band.sigma
            if is_dense and band.axis.length > SLENDER * band.sigma:
                self._claimed(band.axis, band.sigma, fewest=SAMPLED_ONE_IN * len(band.members) // 2)

    def _try_sharp(self, seeds: Seeds, middles: Ints, sharpness: float, progress: Progress) -> None:
        """Try seeds that are centred on a point and true to a share of their length, but none along a failed one."""
        is_tried = np.zeros(len(self._cloud.points), bool)
        allowed = np.flatnonzero(self._options.allows(seeds.end - seeds.start, SEED_SLACK))
        for number, middle in zip(allowed.tolist(), middles[allowed].tolist()):
            if self._cloud.is_free[middle] and not is_tried[middle]:
                progress.reach(number / len(middles))
                seed = Axis.between(complex(seeds.start[number]), complex(seeds.end[number]))
                if not self._attempt(seed, sharpness * seed.length):
                    is_tried[self._cloud.around(seed, CELL * sharpness * seed.length, seed.length / 2)[0]] = True

    def _try_tiles(self, spacing: Floats, scale: Scale) -> None:
        """Try each tile's best seeds, until a few have failed."""
        is_free = self._cloud.is_free
        if np.count_nonzero(is_free & (spacing <= scale.widest)) < scale.fewest:
            return
        seeds = tile_seeds(self._cloud.points[is_free], spacing[is_free], scale, self._progress.quiet())
        starts, ends, _ = seeds.take(self._options.allows(seeds.end - seeds.start, SEED_SLACK))
        failures = Counter[complex]()
        for start, end, tile in zip(starts.tolist(), ends.tolist(), scale.tile_of((starts + ends) / 2).tolist()):
            if failures[tile] < FAILURES_PER_TILE and (seed := self._trimmed(Axis.between(start, end), scale.cell)):
                failures[tile] += not self._attempt(seed, scale.cell / math.sqrt(2))

    def _trimmed(self, seed: Axis, cell: float) -> Axis | None:
        """The part of a seed that has free points, or None if lines have taken them since."""
        index, local = self._cloud.around(seed, 2 * cell, cell)
        along = local.real[self._cloud.is_free[index]]
        if len(along) < max(FEWEST - 1, len(index) / 2) or np.ptp(along) < CORE * cell:
            return None
        return seed.spanning(along.min(), along.max())

    def _attempt(self, seed: Axis, sigma: float) -> bool:
        """Follow a seed, and keep its line and the rows beside it if it is significant."""
        rows = deque(self._claimed(seed, sigma))
        is_line = bool(rows)
        # Taking a planting's rows one after the other keeps them all in one direction.
        while rows:
            row = rows.popleft()
            for side in (1, -1):
                trials = (self._claimed(seed, row.sigma, row) for seed in islice(next_rows(self._cloud, row, side), 2))
                rows += next(filter(None, trials), [])
        return is_line

    def _claimed(self, seed: Axis, sigma: float, beside: Band | None = None, fewest: int = 0) -> list[Band]:
        """The significant line that grows from a seed, or its strands, or none."""
        self._progress.check()
        band = follow(self._cloud, seed, sigma, self._options.max_gap)
        if not band or len(band.members) < fewest or not self._options.allows(np.array(band.axis.direction)):
            return []
        signif = significance(self._cloud, band, ROW_TRIALS if beside and are_alike(band, beside) else None)
        if signif < LEAST_SIGNIFICANCE:
            return []
        parts = strands(self._cloud, band)
        for part in parts:
            part.claim(self._cloud)
            self._found.append((part, max(signif / len(parts), LEAST_SIGNIFICANCE)))
        return parts
