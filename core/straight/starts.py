"""Where a mixture's next ridge may lie, as the points from which its fit starts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import Bools, Floats, Ints, unit
from ..geometry.neighbours import Index
from ..hough.tiles import FEWEST, scales_for, tile_seeds
from .batch import SAMPLE, Batch, at_rank
from .mixture import Mixture

PAIRS, PAIRED_SAMPLE = 384, 128  # a line with a sixth of the points then has about ten pairs
CENTRES = 16  # of the discs that are tried
LADDER = np.unique(np.geomspace(FEWEST, SAMPLE, 2 * CENTRES).round().astype(np.intp))  # points in a disc or band
SECTORS = 3  # of directions, each of which gives its best band; or all would lie on one line
STRIPS, PER_SCALE = 12, 3  # seeds of the Hough transform that are tried


def densest(mixture: Mixture, count: int) -> Bools:
    """(groups, k, n) the points of the clutter: all, and those in a sample's densest disc and densest few bands."""
    batch, rows = mixture.batch, np.arange(len(mixture.batch))[:, None]
    is_free = batch.is_point & (mixture.shares.sum(axis=1) < 0.5)
    chosen = rows, np.argsort(~is_free, kind="stable")[:, :count]
    size = chosen[1].shape[1]
    is_kept = is_free[chosen] | (np.arange(size) == 0)
    sample = replace(batch, points=batch.points[chosen], weights=batch.weights[chosen] * is_kept)
    inside = LADDER[size >= LADDER]
    extent, least = np.sqrt(mixture.area)[:, None, None], mixture.least_width[:, None, None]

    def surprises(distances: Floats, dimension: int) -> tuple[Floats, Floats]:
        """For centres or lines with those sorted distances: the nats of excess within each reach, and the reaches."""
        reach = distances[..., inside - 1] + least
        even = np.log(inside / sample.sizes[:, None, None]) - dimension * np.log(2 / extent) - 1
        nats = np.log(reach)  # in place from here on, since the array is large
        nats *= -dimension * (inside - 2)
        nats += (inside - 2) * even
        return nats, reach

    def best_reach(best: tuple[Ints, Ints]) -> Floats:
        return np.take_along_axis(reach[best], surprise[best].argmax(axis=2)[..., None], 2)

    centres = sample.points[:, :CENTRES, None]
    apart = np.where(is_kept[:, None], np.abs(sample.points[:, None] - centres), np.inf)
    surprise, reach = surprises(np.sort(apart), 2)
    best = rows, surprise.max(axis=2).argmax(axis=1)[:, None]
    in_disc = np.abs(batch.points[:, None] - centres[best]) <= best_reach(best)
    lines, distances = sample.trial_lines(min(PAIRS, size**2 // 2) if batch.unknowns == 2 else size)
    surprise, reach = surprises(distances, 1)
    most = surprise.max(axis=2)
    turn = np.angle(lines.direction / at_rank(lines.direction, most.argmax(axis=1))[:, None])
    is_in_sector = np.rint(turn * (SECTORS / np.pi))[:, None] % SECTORS == np.arange(SECTORS)[:, None]
    best = rows, np.where(is_in_sector, most[:, None], -np.inf).argmax(axis=2)
    offsets = lines.take(best).local(batch.points[:, None]).imag
    in_bands = np.abs(offsets) * np.sqrt(batch.weights)[:, None] <= best_reach(best)
    return np.hstack([is_free[:, None], in_disc, in_bands]) & is_free[:, None]


def hough_strips(batch: Batch) -> Bools:
    """(groups, k, n) the points in strips along each group's best seeds at all scales."""
    in_strips = np.zeros((len(batch), STRIPS, batch.points.shape[1]), bool)
    for row, points in enumerate(batch.points):
        places = np.unique(points)
        group, found = np.zeros(len(places), np.intp), []
        spacing = Index(places, group).nearest(places, group, FEWEST)[0][:, -1]
        for scale in scales_for(places, spacing):
            seeds = tile_seeds(places, spacing, scale, batch.progress)
            found += [(*seed, scale.cell) for seed in zip(*seeds.take(np.s_[:PER_SCALE]))]
        for strip, (start, end, _, cell) in enumerate(sorted(found, key=lambda seed: -seed[2])[:STRIPS]):
            local = (points - (start + end) / 2) * unit(end - start).conj()
            in_strips[row, strip] = (np.abs(local.imag) < cell) & (np.abs(local.real) < abs(end - start) / 2)
    return in_strips
