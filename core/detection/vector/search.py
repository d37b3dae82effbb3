"""The order in which lines are tried. Each line that passes claims its points."""

from __future__ import annotations

from collections import deque

import numpy as np

from ...arrays import Points, as_xy, unit
from ...progress import Progress
from ..options import DetectOptions
from ..seeds import SEED_SLACK
from ..strokes import LEAST_SIGNIFICANCE, Axis, Stroke
from .cloud import Cloud
from .follow import CORE, Band, follow
from .proposals import FEWEST, SEEDS_PER_TILE, SHORT, Proposer, Scale, Tiles
from .significance import significance

NEXT_ROW_TRIALS = 30  # the next row's direction is known, and its place nearly so
ROW_REACH = 12  # spacings along a row, within which the next one is looked for
CLOSER = 0.93  # the share of a line's spacing below which a crossing direction is the rows'


class Search:
    def __init__(self, cloud: Cloud, options: DetectOptions, progress: Progress) -> None:
        self.cloud, self.options, self.progress = cloud, options, progress
        self.strokes: list[Stroke] = []

    def run(self, edges: Points) -> list[Stroke]:
        """Search at all scales, after trying the segments (k, 2) that are likely to be lines."""
        for start, end in edges[self.options.allows(edges[:, 1] - edges[:, 0])].tolist():
            cell = abs(end - start) / SHORT**2
            if seed := self._trimmed(Axis.between(start, end), cell):
                self._attempt(seed, cell)
        proposer = Proposer(self.cloud)
        scales = proposer.scales()
        for done, scale in enumerate(scales):
            for tiles in proposer.batches(scale):
                self._search_tiles(proposer, scale, tiles)
            self.progress.reach((done + 1) / len(scales))
        return self.strokes

    def _attempt(self, seed: Axis, sigma: float) -> bool:
        """Follow a seed, and keep its line and the rows beside it if it is significant."""
        found = self._tested(seed, sigma)
        if not found:
            return False
        while self.options.azimuth is None and (closer := self._closer_row(found[0])):
            found = closer
        rows = deque([found[0]])
        self._claim(*found)
        # Taking a planting's rows one after the other keeps them all in one direction.
        while rows:
            row = rows.popleft()
            for seed in self._next_rows(row):
                found = self._tested(seed, row.sigma, row)
                if found:
                    self._claim(*found)
                    rows.append(found[0])
        return True

    def _search_tiles(self, proposer: Proposer, scale: Scale, tiles: Tiles) -> None:
        """Try each tile's best seeds, and look again for as long as that uncovers lines."""
        tried = set()
        while True:
            known = len(self.strokes)
            seeds, tile_of_seed = proposer.seeds(scale, tiles, self.progress)
            failures = np.zeros(len(tiles.offsets), int)
            is_allowed = self.options.allows(seeds.end - seeds.start, SEED_SLACK)
            for start, end, tile in zip(*(part[is_allowed].tolist() for part in (seeds.start, seeds.end, tile_of_seed))):
                if failures[tile] < SEEDS_PER_TILE and (start, end) not in tried:
                    tried.add((start, end))
                    seed = self._trimmed(Axis.between(start, end), scale.cell)
                    failures[tile] += seed is not None and not self._attempt(seed, 0.7 * scale.cell)
            if len(self.strokes) == known:
                return

    def _trimmed(self, seed: Axis, cell: float) -> Axis | None:
        """The part of a seed that has free points, or None if lines have taken them since."""
        index, local = self.cloud.around(seed, 1.5 * cell)
        along = local.real[self.cloud.is_free[index]]
        if len(along) < max(FEWEST, len(index) / 2) or np.ptp(along) < 3 * cell:
            return None
        return seed.spanning(along.min(), along.max())

    def _tested(self, seed: Axis, sigma: float, beside: Band | None = None) -> tuple[Band, float] | None:
        self.progress.check()
        band = follow(self.cloud, seed, sigma, self.options.max_gap)
        if not band or not self.options.allows(np.array(band.axis.direction)):
            return None
        signif = significance(self.cloud, band, NEXT_ROW_TRIALS if beside and _are_alike(band, beside) else None)
        return (band, signif) if signif >= LEAST_SIGNIFICANCE else None

    def _claim(self, band: Band, signif: float) -> None:
        self.cloud.is_free[band.members] = False
        max_gap = self.options.max_gap or band.natural_gap
        self.strokes.append(Stroke(band.axis, band.fit, 2 * CORE * band.sigma, signif, max_gap))

    def _closer_row(self, band: Band) -> tuple[Band, float] | None:
        """A line through one of this line's points along which points stand closer: in a grid, that is the row."""
        points = self.cloud.points[band.members[:: len(band.members) // 64 + 1]]
        neighbours = self.cloud.tree.query(as_xy(points), [2, 3])[1]
        steps: Points = self.cloud.points[neighbours] - points[:, None]
        is_aside = np.abs((steps * band.axis.direction.conjugate()).imag) > 2 * CORE * band.sigma
        is_aside &= self.cloud.is_free[neighbours]
        agreement = (unit(steps[is_aside]) ** 2).sum()
        if abs(agreement) < 0.3 * steps.size:
            return None
        direction = complex(np.sqrt(unit(agreement)))
        spacing = float(np.median(np.abs(steps[is_aside])))
        for origin in points[[len(points) // 2, len(points) // 4, 3 * len(points) // 4]].tolist():
            found = self._tested(Axis(origin, direction, -5 * spacing, 5 * spacing), max(band.sigma, spacing / 20))
            if found and self._typical_step(found[0]) < CLOSER * self._typical_step(band):
                return found
        return None

    def _typical_step(self, band: Band) -> float:
        return float(np.median(np.abs(np.diff(self.cloud.points[band.members]))))

    def _next_rows(self, row: Band) -> list[Axis]:
        """On each side, the nearest parallel band that holds nearly as many free points as any there."""
        index, local = self.cloud.around(row.axis, ROW_REACH * row.spacing)
        local = local[self.cloud.is_free[index]]
        seeds = []
        for side in (1, -1):
            beside = local[side * local.imag > 2 * CORE * row.sigma]
            beside = beside[np.argsort(side * beside.imag, kind="stable")]
            distance = side * beside.imag
            counts = np.searchsorted(distance, distance + 5 * row.sigma) - np.arange(len(beside))
            is_row = counts >= max(FEWEST - 1, 0.3 * counts.max(initial=0))
            if is_row.any():
                first = int(is_row.argmax())
                first += int(counts[first : first + counts[first]].argmax())
                points = beside[first : first + counts[first]]
                origin = row.axis.origin + 1j * row.axis.direction * float(points.imag.mean())
                if np.ptp(points.real) < 3 * len(points) * row.spacing:
                    seeds.append(Axis(origin, row.axis.direction, points.real.min(), points.real.max()))
        return seeds


def _are_alike(band: Band, row: Band) -> bool:
    """Whether a line is parallel to a row, and as dense and sharp."""
    drift = abs((band.axis.direction * row.axis.direction.conjugate()).imag) * min(band.axis.length, row.axis.length)
    return drift < 2 * CORE * row.sigma and band.sigma < 2 * row.sigma and band.spacing < 1.5 * row.spacing
