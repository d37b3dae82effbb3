"""Where a mixture's next ridge may lie, as the points from which its fit starts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.arrays import TINY, Bools, Floats, Ints, unit, weighted_sums
from ..hough.strips import Seeds
from ..hough.tiles import FEWEST, Tiling, neighbours
from .batch import SAMPLE, Batch, at_rank
from .mixture import Mixture

PAIRS, PAIRED_SAMPLE = 384, 128  # a line with a sixth of the points then has about ten pairs
CENTRES = 16  # of the discs that are tried
LADDER = np.unique(np.geomspace(FEWEST, SAMPLE, 2 * CENTRES).round().astype(np.intp))  # points in a disc or band
SECTORS = 3  # of directions, each of which gives its best band; or all would lie on one line
STRIPS, SEEDED = 32, 4  # seeds of the Hough transform that are kept for a group, and tried at a time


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


def hough_strips(batch: Batch) -> tuple[Bools, Floats]:
    """(groups, k, n) the points in strips along each group's best seeds at all scales, and (groups, k) their areas."""
    in_strips, areas = np.zeros((len(batch), STRIPS, batch.points.shape[1]), bool), np.ones((len(batch), STRIPS))
    for row, size in enumerate(batch.sizes):
        points, places = batch.points[row, :size], np.unique(batch.points[row])
        tiling, every, found = Tiling(places, neighbours(places, 0)[0]), np.ones(len(places), bool), []
        for scale in tiling.scales():
            seeds = Seeds.ranked([own.seeds(every, batch.progress)[0] for own in tiling.batches(scale, every)])
            found += [(*seed, scale.cell) for seed in zip(*seeds.take(np.s_[:SEEDED]))]
        for strip, (start, end, _, cell) in enumerate(sorted(found, key=lambda seed: -seed[2])[:STRIPS]):
            local, length = (points - (start + end) / 2) * unit(end - start).conj(), abs(end - start)
            in_strips[row, strip, :size] = (np.abs(local.imag) < cell) & (np.abs(local.real) < length / 2)
            areas[row, strip] = 2 * cell * length
    return in_strips, areas


def least_expected(mixture: Mixture, in_strips: Bools, areas: Floats) -> Bools:
    """The few strips that hold the most points beyond what the mixture predicts."""
    count = in_strips.sum(axis=2) + TINY
    usual = np.exp(weighted_sums(in_strips, np.log(mixture.density)[:, None]) / count)
    ratio = np.maximum(count / (areas * usual), 1)
    surprise = count * (np.log(ratio) - 1 + 1 / ratio)
    return np.take_along_axis(in_strips, np.argsort(-surprise, kind="stable")[:, :SEEDED, None], 1)
