"""The default estimator: the cheapest method that the points allow.

Every group is trimmed of its outliers, which leaves a clean one its Euclidean regression. Only where what
remains does not look like a line with noise is the group searched for a line among the rest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..base.arrays import TINY, Bools, Floats, Ints, squared
from ..base.parallel import slices_of
from .batch import PRECISION, SAMPLE, Batch, Estimate
from .classic import huber, reweighted
from .search import search_lines
from .trimming import trim

LEAST_FOR_MINORITY = 12  # points; among fewer, a few aligned ones are chance
QUICK_UP_TO = 64  # points, among which a significant line has enough pairs for a quick search
SEARCHED_AT_ONCE = 200  # groups, so that the distances from all their trial lines stay tens of megabytes
FEW = 30  # points, below which the share and the spacing of the inliers say little
MOST, ELONGATED = 0.75, 4  # a line has this share of the points, and this ratio of spreads
MANY, SLENDER = 0.55, 50  # ... or these
EVEN, CLUMPED = 0.2, 0.03  # of a line's length, taken up by its densest third: above one, and below the other
THIN = 8  # the ratio of spreads from which a strip is a line even if its noise wanders or its points crowd
WANDERING = 0.5  # the correlation of neighbouring residuals on a bent or drifting line
PROBES, PIECE = 16, 1 / 32  # a path is slender around most of so many points, in pieces of this share of it
LONG_STRAIGHT = 1 / 4  # of a winding path; a shorter one is one leg of many
GAUSSIAN_DISTANCE = 1.3  # Lilliefors's statistic, which Gaussian noise exceeds once in 3,000 groups
HEAVY_TAILS = 2.3  # standard errors of Geary's ratio; Gaussian noise exceeds it in 1% of groups
GROSS = 8  # standard deviations, beyond which a point has no weight among heavy tails
CORE_SHARE = 0.6  # a search that finds this much of a line's width has found nothing new


class Verdict(NamedTuple):
    """On the inliers of each group."""

    is_line: Bools  # they are most of the points, and form an evenly filled strip
    is_plain: Bools  # nothing thinner hides in the strip
    is_thin: Bools  # whether or not they crowd in one place along it
    has_tails: Bools  # their noise has heavier tails than a Gaussian
    wanders: Bools  # neighbours along it have like offsets


def automatic(batch: Batch) -> Estimate:
    estimate = batch.estimate(trim(batch))
    is_many = batch.sizes >= LEAST_FOR_MINORITY
    if not is_many.any():
        return estimate
    verdict = _judge(batch, estimate)
    rows = np.flatnonzero(is_many & verdict.has_tails & verdict.is_line)
    if len(rows):
        estimate.origin[rows], estimate.direction[rows] = reweighted(
            batch.take(rows), estimate.lines.take(rows), lambda deviations: huber(deviations) * (deviations < GROSS)
        )
    doubtful = np.flatnonzero(is_many & ~(verdict.is_line & verdict.is_plain))
    for some in slices_of(len(doubtful), SEARCHED_AT_ONCE):
        batch.progress.reach(some.start / len(doubtful))
        _search(batch, estimate, verdict, doubtful[some])
    return estimate


def _search(batch: Batch, estimate: Estimate, verdict: Verdict, doubtful: Ints) -> None:
    """Put the lines that a search finds in those rows in place of the trimmed ones."""
    is_path = np.zeros(len(batch), bool)
    is_path[doubtful] = _is_path(batch.take(doubtful).first(SAMPLE))
    fewest = LONG_STRAIGHT * batch.sizes * (is_path & verdict.wanders)
    is_thorough = (~is_path & (batch.sizes > QUICK_UP_TO))[doubtful]
    for thorough in np.unique(is_thorough).tolist():
        rows = doubtful[is_thorough == thorough]
        for some, found in search_lines(batch.take(rows), estimate.lines.take(rows), thorough):
            own = rows[some]
            is_known = _is_part_of(found, estimate.take(own)) & (verdict.is_line | verdict.is_thin)[own]
            is_new = ~is_known & (found.inlier.sum(axis=1) > fewest[own])
            estimate.put(own[is_new], found.take(is_new))


def _is_path(batch: Batch) -> Bools:
    """Whether the nearest neighbours of most points lie in a slender piece, as on a line however bent."""
    steps = batch.points[:, None] - batch.points[:, :PROBES, None]
    sizes = np.maximum(np.rint(PIECE * batch.sizes), LEAST_FOR_MINORITY / 2)[:, None, None]
    nearest = np.argsort(np.where(batch.is_point[:, None], squared(steps), np.inf))[..., : int(sizes.max())]
    is_near = np.arange(nearest.shape[2]) < sizes
    pieces = np.take_along_axis(steps, nearest, 2) * is_near
    pieces = (pieces - pieces.sum(axis=2, keepdims=True) / sizes) * is_near
    power, square = squared(pieces).sum(axis=2), np.abs(np.sum(pieces**2, axis=2))
    is_slender = (power + square > (ELONGATED - 1) ** 2 * (power - square)) & batch.is_point[:, :PROBES]
    return 2 * is_slender.sum(axis=1) > np.minimum(batch.sizes, PROBES)


def _is_part_of(found: Estimate, trimmed: Estimate) -> Bools:
    """Whether a search has only found the core of a line's noise, or the densest stretch of an uneven line."""
    is_within = np.sum(found.inlier & trimmed.inlier, axis=1) > MOST * found.inlier.sum(axis=1)
    return is_within & (found.noise > CORE_SHARE * trimmed.noise)


def _judge(batch: Batch, estimate: Estimate) -> Verdict:
    sample = batch.first(SAMPLE)
    inlier = estimate.inlier[:, : sample.points.shape[1]]
    count = np.maximum(inlier.sum(axis=1), 1)
    rank = np.arange(inlier.shape[1])
    is_counted = rank < count[:, None]  # once sorted, the inliers come first

    def mean(values: Floats) -> Floats:
        return np.sum(values * is_counted[:, : values.shape[1]], axis=1) / count

    along = estimate.lines.local(sample.points).real
    order = np.argsort(np.where(inlier, along, np.inf))
    along = np.take_along_axis(along, order, 1)
    residuals = np.take_along_axis(sample.residuals(estimate.lines), order, 1) * is_counted
    scatter = np.sqrt(mean(residuals**2)) + TINY
    residuals /= scatter[:, None]

    deciles = np.take_along_axis(along, np.rint(np.linspace(0.05, 0.95, 10) * (count[:, None] - 1)).astype(np.intp), 1)
    length = deciles[:, -1] - deciles[:, 0]
    elongation = length / 3.2 / scatter  # nine tenths of the points span 3.2 standard deviations
    densest_third, share = (deciles[:, 3:] - deciles[:, :-3]).min(axis=1), estimate.inlier.sum(axis=1) / batch.sizes
    is_clumped = densest_third < CLUMPED * length
    is_even = densest_third > EVEN * (1 - 3 / np.sqrt(count)) * length
    is_line = (elongation > SLENDER) & (share >= MANY) & (~is_clumped | (count < FEW))
    is_line |= (elongation > ELONGATED) & (share >= MOST) & is_even & ~is_clumped

    expected = ndtr(np.sort(np.where(is_counted, residuals, np.inf)))
    distance = np.max(np.abs(expected - (rank + 0.5) / count[:, None]) * is_counted, axis=1) + 0.5 / count
    is_gaussian = distance * np.sqrt(count) < GAUSSIAN_DISTANCE
    is_gaussian &= mean(residuals**4) > 3 - 3 * np.sqrt(24 / count)
    wanders = mean(residuals[:, 1:] * residuals[:, :-1]) > WANDERING
    is_thin = mean(np.where(is_counted, along, 0) ** 2) > (THIN * scatter) ** 2
    drifts = wanders & (elongation > THIN)
    is_exact = scatter < np.maximum(2 * batch.least_noise, PRECISION * length)
    # Geary's ratio of the mean to the root mean square has a standard error of 0.212 / sqrt(n).
    has_tails = mean(np.abs(residuals)) < np.sqrt(2 / np.pi) - HEAVY_TAILS * 0.212 / np.sqrt(count)
    return Verdict(is_line, is_gaussian | drifts | is_exact, is_thin, has_tails & ~is_exact & ~drifts, wanders)
