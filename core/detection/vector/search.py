"""The order in which lines are tried. Each line that passes claims its points."""

from __future__ import annotations

from collections import deque
from functools import partial
from itertools import islice

import numpy as np

from ...base.arrays import Ints, Points, as_xy
from ...base.parallel import map_threads
from ...base.progress import Progress
from ..options import DetectOptions
from ..seeds import SEED_SLACK, Seeds
from ..strokes import LEAST_SIGNIFICANCE, Axis, Stroke
from .cloud import Cloud
from .follow import CORE, ROOT_TWO_PI, Band, follow
from .proposals import FEWEST, SHORT, Proposer, Scale, Tiles
from .rows import are_alike, crossing_rows, next_rows, strands, typical_step
from .significance import significance

FAILURES_PER_TILE = 4
ROW_TRIALS = 30  # a row's direction is known from the grid, and its place nearly so
CLOSER = 0.93  # the share of a line's spacing below which a crossing direction is the rows'
NEAR_MISS = -4.0  # a significance that may become enough when other lines have left the flanks
FAINT_ODDS = 100  # on the axis; below these, clutter blurs a line's ends


class Search:
    def __init__(self, cloud: Cloud, options: DetectOptions, progress: Progress) -> None:
        self._cloud, self._options, self._progress = cloud, options, progress
        self._found: list[tuple[Band, float]] = []
        self._near_misses: list[Band] = []

    def run(self, edges: Points) -> list[Stroke]:
        """Search at all scales, after trying the segments (k, 2) that are likely to be lines."""
        proposer = Proposer(self._cloud, self._options)
        self._try_sharp(Seeds(edges[:, 0], edges[:, 1], np.ones(len(edges))), 1 / SHORT**2, self._progress.part(0, 0.2))
        self._try_sharp(proposer.even_chains(), 1 / 40, self._progress.part(0.2, 0.4))
        scales = proposer.scales()
        for done, scale in enumerate(scales):
            batches = list(proposer.batches(scale))
            first_seeds = map_threads(partial(proposer.seeds, scale, progress=self._progress.quiet()), batches)
            for tiles, seeds in zip(batches, first_seeds):
                self._search_tiles(proposer, scale, tiles, seeds)
            self._progress.reach(0.4 + 0.6 * (done + 1) / len(scales))
        self._look_again()
        max_gap = self._options.max_gap
        return [
            Stroke(b.axis, b.fit, 2 * CORE * b.sigma, signif, max_gap or b.natural_gap) for b, signif in self._found
        ]

    def _try_sharp(self, seeds: Seeds, sharpness: float, progress: Progress) -> None:
        """Try seeds that are centred on a point and true to a share of their length, but none along a failed one."""
        seeds = seeds.take(self._options.allows(seeds.end - seeds.start, SEED_SLACK))
        middles = self._cloud.tree.query(as_xy((seeds.start + seeds.end) / 2))[1].tolist()
        is_tried = np.zeros(len(self._cloud.points), bool)
        for done, (middle, start, end) in enumerate(zip(middles, seeds.start.tolist(), seeds.end.tolist())):
            if self._cloud.is_free[middle] and not is_tried[middle]:
                progress.reach(done / len(middles))
                seed = Axis.between(start, end)
                if not self._attempt(seed, sharpness * seed.length):
                    is_tried[self._cloud.around(seed, 4 * sharpness * seed.length, seed.length / 2)[0]] = True

    def _search_tiles(self, proposer: Proposer, scale: Scale, tiles: Tiles, proposed: tuple[Seeds, Ints]) -> None:
        """Try each tile's best seeds, and look again for as long as that uncovers lines."""
        tried, free = set(), len(tiles.members)
        while True:
            seeds, tile_of_seed = proposed
            failures = np.zeros(len(tiles.offsets), int)
            is_allowed = self._options.allows(seeds.end - seeds.start, SEED_SLACK)
            for start, end, tile in zip(
                *(part[is_allowed].tolist() for part in (seeds.start, seeds.end, tile_of_seed))
            ):
                if failures[tile] < FAILURES_PER_TILE and (start, end) not in tried:
                    tried.add((start, end))
                    seed = self._trimmed(Axis.between(start, end), scale.cell)
                    failures[tile] += seed is not None and not self._attempt(seed, 0.7 * scale.cell)
            before, free = free, int(self._cloud.is_free[tiles.members].sum())
            if free == before:
                return
            proposed = proposer.seeds(scale, tiles, self._progress)

    def _look_again(self) -> None:
        """With the clear lines out of the way, the clutter is thinner: retry the near misses, and refit faint lines."""
        known = 0
        while known < len(self._found):
            known, misses, self._near_misses = len(self._found), self._near_misses, []
            for band in misses:
                if self._cloud.is_free[band.members].mean() > 0.5:
                    self._attempt(band.axis, band.sigma)
        for number, (band, signif) in enumerate(self._found):
            if band.contrast < FAINT_ODDS * ROOT_TWO_PI * band.sigma:
                self._progress.check()
                self._cloud.release(band.members)
                longer = band.axis.spanning(band.axis.low - band.axis.length / 4, band.axis.high + band.axis.length / 4)
                again = follow(self._cloud, longer, band.sigma, self._options.max_gap)
                if (
                    again
                    and again.sigma < 1.5 * band.sigma
                    and (better := significance(self._cloud, again)) > signif - 1
                ):
                    band = again
                    self._found[number] = again, max(better, signif)
                band.claim(self._cloud)

    def _trimmed(self, seed: Axis, cell: float) -> Axis | None:
        """The part of a seed that has free points, or None if lines have taken them since."""
        index, local = self._cloud.around(seed, 2 * cell, cell)
        along = local.real[self._cloud.is_free[index]]
        if len(along) < max(FEWEST - 1, len(index) / 2) or np.ptp(along) < 3 * cell:
            return None
        return seed.spanning(along.min(), along.max())

    def _attempt(self, seed: Axis, sigma: float) -> bool:
        """Follow a seed, and keep its line and the rows beside it if it is significant."""
        found = self._tested(seed, sigma)
        if not found:
            return False
        while self._options.azimuth is None and (closer := self._closer_row(found[0])):
            found = closer
        # Taking a planting's rows one after the other keeps them all in one direction.
        rows = deque(self._claim(*found))
        while rows:
            row = rows.popleft()
            for side in (1, -1):
                for seed in islice(next_rows(self._cloud, row, side), 2):
                    if found := self._tested(seed, row.sigma, row):
                        rows += self._claim(*found)
                        break
        return True

    def _tested(self, seed: Axis, sigma: float, beside: Band | None = None) -> tuple[Band, float] | None:
        self._progress.check()
        band = follow(self._cloud, seed, sigma, self._options.max_gap)
        if not band or not self._options.allows(np.array(band.axis.direction)):
            return None
        signif = significance(self._cloud, band, ROW_TRIALS if beside and are_alike(band, beside) else None)
        if NEAR_MISS < signif < LEAST_SIGNIFICANCE:
            self._near_misses.append(band)
        return (band, signif) if signif >= LEAST_SIGNIFICANCE else None

    def _claim(self, band: Band, signif: float) -> list[Band]:
        parts = strands(self._cloud, band)
        for part in parts:
            part.claim(self._cloud)
            self._found.append((part, max(signif / len(parts), LEAST_SIGNIFICANCE)))
        return parts

    def _closer_row(self, band: Band) -> tuple[Band, float] | None:
        """A line across this one along which the points stand closer: in a grid, that is the row."""
        for seed in crossing_rows(self._cloud, band):
            row = follow(self._cloud, seed, max(band.sigma, seed.length / 200), self._options.max_gap)
            if row and typical_step(self._cloud, row) < CLOSER * typical_step(self._cloud, band):
                signif = significance(self._cloud, row, ROW_TRIALS)
                if signif >= LEAST_SIGNIFICANCE:
                    return row, signif
        return None
