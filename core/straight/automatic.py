"""The default estimator: the cheapest method that the points allow.

Every group is trimmed of its outliers, which leaves a clean one its Euclidean regression. Only where what
remains does not look like a line with noise is the group searched for a line among the rest.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import TINY, Bools, Floats, Ints, squared
from ..base.parallel import slices_of
from ..geometry.waists import are_two_lines, sides_of_waist
from .batch import PRECISION, SAMPLE, Batch, Estimate
from .classic import MEAN_DEVIATION, huber, reweighted
from .search import search_lines
from .trimming import trim

LEAST_FOR_MINORITY = 12  # points; among fewer, a few aligned ones are chance
QUICK_UP_TO = 64  # points, among which a significant line has enough pairs for a quick search
SEARCHED_AT_ONCE = 200  # groups, so that the distances from all their trial lines stay tens of megabytes
MOST, ELONGATED = 0.75, 4  # a line has this share of the points, and its densest third is so many times its noise
MANY, SLENDER = 0.55, 40  # ... or these
THIN = 8  # the ratio of spreads from which a strip is a line even if its noise wanders or its points crowd
WANDERING = 0.5  # the correlation of neighbouring residuals on a bent or drifting line
PROBES, PIECE = 16, 1 / 32  # a path is slender around most of so many points, in pieces of this share of it
LONG_STRAIGHT = 1 / 4  # of a winding path; a shorter one is one leg of many
BEYOND, ONWARD = 2.2, 0.1  # a leg ends 1.7 radii from its middle, so a path adds 14% to its points by 2.2
GEARY_ERROR = np.sqrt(1 - 3 / np.pi)  # the standard error of his ratio, times the root of the count
HEAVY_TAILS, NOT_GAUSSIAN = 2.3, 3.6  # standard errors; Gaussian noise exceeds them once in 100 groups, and in 3,000
GROSS = 8  # standard deviations, beyond which a point has no weight among heavy tails
CORE_SHARE = 0.6  # a search that finds this much of a line's width has found nothing new


class Verdict(NamedTuple):
    """On the inliers of each group."""

    is_line: Bools  # they are most of the points, and form a strip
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
    may_cross = is_many & ~verdict.wanders & (estimate.noise > 0)
    if batch.unknowns == 2 and len(rows := np.flatnonzero(may_cross)):
        _uncross(batch, estimate, rows)
    return estimate


def _uncross(batch: Batch, estimate: Estimate, rows: Ints) -> None:
    """Where the line in those rows runs between two that cross, put the one with more points in its place."""
    sample = batch.take(rows).first(SAMPLE)
    inlier = estimate.inlier[rows, : sample.points.shape[1]]
    is_first = sides_of_waist(estimate.lines.take(rows).local(sample.points), inlier)
    one, other = sample.moments(inlier & is_first), sample.moments(inlier & ~is_first)
    counts = np.array([np.sum(inlier & side, axis=1) for side in (is_first, ~is_first)])
    widths = np.sqrt(np.array([one.across, other.across]) / np.maximum(counts - 2, 1))
    widths = np.maximum(widths, np.maximum(sample.least_noise, PRECISION * np.sqrt(one.along + other.along)) + TINY)
    is_two = are_two_lines(counts, widths, estimate.noise[rows]) & (counts.min(axis=0) >= LEAST_FOR_MINORITY / 2)
    if is_two.any():
        rows, both = rows[is_two], batch.take(rows[is_two])
        offsets = [np.abs(both.residuals(both.best_lines(own.take(is_two)))) for own in (one, other)]
        first, second = (estimate.inlier[rows] & side for side in (offsets[0] < offsets[1], offsets[0] >= offsets[1]))
        larger = np.where((first.sum(axis=1) > second.sum(axis=1))[:, None], first, second)
        estimate.put(rows, both.estimate(larger))


def _search(batch: Batch, estimate: Estimate, verdict: Verdict, doubtful: Ints) -> None:
    """Put the lines that a search finds in those rows in place of the trimmed ones."""
    is_path = np.zeros(len(batch), bool)
    is_path[doubtful] = _is_path(batch.take(doubtful).first(SAMPLE))
    is_thorough = (~is_path & (batch.sizes > QUICK_UP_TO))[doubtful]
    for thorough in np.unique(is_thorough).tolist():
        rows = doubtful[is_thorough == thorough]
        for some, found in search_lines(batch.take(rows), estimate.lines.take(rows), thorough):
            own = rows[some]
            is_known = _is_part_of(found, estimate.take(own)) & (verdict.is_line | verdict.is_thin)[own]
            # The two sides of a loop do not wander together, but one leg is short beside the loop.
            count, part = found.inlier.sum(axis=1), batch.take(own)
            is_short = part.radius(found.inlier) < part.radius(estimate.inlier[own]) / 2
            is_short &= count <= LONG_STRAIGHT / 2 * part.sizes  # among a few straights, each has more
            is_leg = is_path[own] & (verdict.wanders[own] | is_short) & _goes_on(part, found.inlier)
            is_new = ~is_known & ~(is_leg & (count <= LONG_STRAIGHT * part.sizes))
            estimate.put(own[is_new], found.take(is_new))


def _goes_on(batch: Batch, inlier: Bools) -> Bools:
    """Whether other points lie just beyond the ends of a line, or as near its middle. A leg does not stand apart."""
    is_near = np.abs(batch.points - batch.moments(inlier).centre[:, None]) < BEYOND * batch.radius(inlier)[:, None]
    return np.sum(is_near & batch.is_point & ~inlier, axis=1) > ONWARD * inlier.sum(axis=1)


def _is_path(batch: Batch) -> Bools:
    """Whether the nearest neighbours of most points lie in a slender piece, as on a line however bent.

    Long pieces are tried, which outgrow the noise, and short ones, which do not reach the way back.
    """
    steps = batch.points[:, None] - batch.points[:, :PROBES, None]
    sizes = np.maximum(np.rint(np.outer([PIECE, 0], batch.sizes)), LEAST_FOR_MINORITY / 2)[..., None, None]
    nearest = np.argsort(np.where(batch.is_point[:, None], squared(steps), np.inf))[..., : int(sizes.max())]
    is_near = np.arange(nearest.shape[2]) < sizes
    pieces = np.take_along_axis(steps, nearest, 2) * is_near
    pieces = (pieces - pieces.sum(axis=-1, keepdims=True) / sizes) * is_near
    power, square = squared(pieces).sum(axis=-1), np.abs(np.sum(pieces**2, axis=-1))
    is_slender = (power + square > (ELONGATED - 1) ** 2 * (power - square)) & batch.is_point[:, :PROBES]
    long, short = is_slender.sum(axis=-1) / np.minimum(batch.sizes, PROBES)
    return (long > 1 / 2) | (short > MOST)  # a few points are often slender by chance


def _is_part_of(found: Estimate, trimmed: Estimate) -> Bools:
    """Whether a search has only found the core of a line's noise, or the densest stretch of an uneven line."""
    is_within = np.sum(found.inlier & trimmed.inlier, axis=1) > MOST * found.inlier.sum(axis=1)
    return is_within & (found.noise > CORE_SHARE * trimmed.noise)


def _judge(batch: Batch, estimate: Estimate) -> Verdict:
    sample = batch.first(SAMPLE)
    inlier = estimate.inlier[:, : sample.points.shape[1]]
    count = np.maximum(inlier.sum(axis=1), 1)
    is_counted = np.arange(inlier.shape[1]) < count[:, None]  # once sorted, the inliers come first

    def mean(values: Floats) -> Floats:
        return np.sum(values * is_counted[:, : values.shape[1]], axis=1) / count

    along = estimate.lines.local(sample.points).real
    order = np.argsort(np.where(inlier, along, np.inf))
    along = np.take_along_axis(along, order, 1)
    residuals = np.take_along_axis(sample.residuals(estimate.lines), order, 1) * is_counted
    scatter = np.sqrt(mean(residuals**2)) + TINY
    residuals /= scatter[:, None]

    # The length of the densest third is not that of a few strays beside a stop or a blob.
    deciles = np.take_along_axis(along, np.rint(np.linspace(0, 1, 10) * (count[:, None] - 1)).astype(np.intp), 1)
    third, share = (deciles[:, 3:] - deciles[:, :-3]).min(axis=1), estimate.inlier.sum(axis=1) / batch.sizes
    is_line = (third > ELONGATED * scatter) & (share >= MOST) | (third > SLENDER * scatter) & (share >= MANY)
    is_thin = mean(np.where(is_counted, along, 0) ** 2) > (THIN * scatter) ** 2
    wanders = mean(residuals[:, 1:] * residuals[:, :-1]) > WANDERING
    is_exact = scatter < np.maximum(2 * batch.least_noise, PRECISION * third)
    # Geary's ratio of the mean to the root mean square is low with heavy tails, and high for two lines side by side.
    tails = (MEAN_DEVIATION - mean(np.abs(residuals))) * np.sqrt(count) / GEARY_ERROR * ~(is_exact | wanders & is_thin)
    is_plain = (np.abs(tails) < NOT_GAUSSIAN) & (is_thin | ~wanders)
    return Verdict(is_line, is_plain, is_thin, tails > HEAVY_TAILS, wanders)
