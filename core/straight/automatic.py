"""The default estimator: the cheapest method that the points allow.

Every group is trimmed of its outliers, which leaves a clean one its Euclidean regression. Only where what
remains does not look like a line with noise, nor like a winding path, is the group searched for a line in clutter.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..base.arrays import TINY, Bools, Floats, Points, squared, unit
from .batch import PRECISION, Batch, Estimate
from .classic import huber, reweighted
from .search import search_line
from .trimming import majority, trim

LEAST_FOR_MINORITY = 12  # points; among fewer, a few aligned ones are chance
LEAST_FOR_SEARCH = 30  # below this, trying every pair of points is quicker than a transform
PROMISING = 1  # ... so that a search needs this signif, and a sign of a blob
SHAPE_SAMPLE = 1024  # points on which the residuals' shape is judged
MOST, ELONGATED = 0.75, 4  # a line has this share of the points, and this ratio of spreads
MANY, SLENDER = 0.55, 50  # ... or these
EVEN, CLUMPED = 0.2, 0.03  # of a line's length, taken up by its densest third: above one, and below the other
THIN = 8  # the ratio of spreads from which a strip is a line even if its noise wanders or its points crowd
WANDERING = 0.5  # the correlation of neighbouring residuals on a bent or drifting line
PROBES = 24  # points around which pieces of a path are looked at; all miss a tenth of it in 8% of groups
SHORT_PIECE, LONG_PIECE = 1 / 32, 1 / 4  # of a group's points
FEWEST_IN_PIECE = 6
GAUSSIAN_DISTANCE = 1.3  # Lilliefors's statistic, which Gaussian noise exceeds once in 3,000 groups
KURTOSIS_ERRORS = 3
HEAVY_TAILS = 2.3  # standard errors of Geary's ratio; Gaussian noise exceeds it in 1% of groups
CORE_SHARE = 0.6  # a search that finds this much of a line's points, or of its width, has found nothing new


class Verdict(NamedTuple):
    """On the inliers of each group."""

    is_line: Bools  # they are most of the points, and form an evenly filled strip
    is_plain: Bools  # nothing thinner hides in the strip
    is_even: Bools  # they do not crowd in one place along it
    has_tails: Bools  # their noise has heavier tails than a Gaussian
    wanders: Bools  # neighbours along it have like offsets


def automatic(batch: Batch) -> Estimate:
    estimate = batch.estimate(trim(batch, majority(batch)))
    if batch.size < LEAST_FOR_MINORITY:
        return estimate
    verdict = _judge(batch, estimate)
    rows = np.flatnonzero(verdict.has_tails & verdict.is_line)
    if len(rows):
        estimate.origin[rows], estimate.direction[rows] = reweighted(
            batch.take(rows), estimate.lines.take(rows), _redescending
        )
    is_doubtful = ~(verdict.is_line & verdict.is_plain)
    if batch.size < LEAST_FOR_SEARCH:
        is_cluttered = estimate.inlier.mean(axis=1) < MOST
        _try_minority(batch, estimate, np.flatnonzero(~verdict.is_line | is_cluttered))
        is_doubtful = ~verdict.is_line & ~verdict.is_even & (estimate.signif > PROMISING)
    else:
        bent = np.flatnonzero(is_doubtful & verdict.wanders)
        is_doubtful[bent] = ~_is_winding(batch.points[bent, :SHAPE_SAMPLE])
    doubtful = np.flatnonzero(is_doubtful).tolist()
    for done, row in enumerate(doubtful):
        batch.progress.reach(done / len(doubtful))
        group, trimmed = batch.take([row]), estimate.take([row])
        found = search_line(group, trimmed.lines, trimmed.noise[0])
        if found and not _is_part_of(found, trimmed, group, verdict.is_line[row]):
            estimate.put([row], found)
    return estimate


def _is_winding(points: Points) -> Bools:
    """Whether each row is a thin path of which no long piece is straight. A search would pick one leg of many.

    A straight piece grows more slender in proportion to its length, and by the root of that if its noise drifts.
    """
    steps = points[:, None] - points[:, :PROBES, None]
    sizes = [max(round(share * points.shape[1]), FEWEST_IN_PIECE) for share in (SHORT_PIECE, LONG_PIECE)]
    nearest = np.take_along_axis(steps, np.argsort(squared(steps))[..., : sizes[1]], 2)
    short, long = (_slenderness(nearest[..., :size]) for size in sizes)
    typical = np.median(short, axis=1)
    return (typical > ELONGATED) & (long.max(axis=1) < typical * np.sqrt(sizes[1] / sizes[0]))


def _slenderness(pieces: Points) -> Floats:
    """Along the last axis, the median distance along the regression line over that across it."""
    pieces = pieces - pieces.mean(axis=-1, keepdims=True)
    local = pieces * np.sqrt(unit(np.sum(pieces**2, axis=-1, keepdims=True))).conj()
    along, across = np.median(np.abs([local.real, local.imag]), axis=-1)
    return along / (across + PRECISION * along + TINY)


def _is_part_of(found: Estimate, trimmed: Estimate, group: Batch, is_line: bool) -> bool:
    """Whether a search has only found the core of a line's noise, or the densest stretch of an uneven line."""
    shared = np.sum(found.inlier & trimmed.inlier)
    if is_line and shared > CORE_SHARE * trimmed.inlier.sum():
        return True
    moments = group.moments(trimmed.inlier)
    is_thin = moments.along[0] > THIN**2 * moments.across[0]
    return bool(is_thin and shared > MOST * found.inlier.sum() and found.noise[0] > CORE_SHARE * trimmed.noise[0])


def _redescending(deviations: Floats) -> Floats:
    """Huber's weights, with none for gross outliers."""
    return huber(deviations) * (deviations < 8)


def _try_minority(batch: Batch, estimate: Estimate, rows: np.ndarray) -> None:
    chunk = 500  # groups, so that the offsets from all their pairs' lines stay a few megabytes
    for first in range(0, len(rows), chunk):
        some = rows[first : first + chunk]
        part = batch.take(some)
        found = part.estimate(trim(part, max(batch.size // 3, 6), batch.size**2))
        is_better = found.signif > estimate.signif[some] + 1
        estimate.put(some[is_better], found.take(is_better))


def _judge(batch: Batch, estimate: Estimate) -> Verdict:
    sample, inlier = batch.columns(np.s_[:SHAPE_SAMPLE]), estimate.inlier[:, :SHAPE_SAMPLE]
    count = np.maximum(inlier.sum(axis=1), 1)
    rank = np.arange(sample.size)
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
    densest_third, share = (deciles[:, 3:] - deciles[:, :-3]).min(axis=1), estimate.inlier.mean(axis=1)
    is_clumped = densest_third < CLUMPED * length
    is_even = densest_third > EVEN * (1 - 3 / np.sqrt(count)) * length
    is_line = (
        (elongation > SLENDER)
        & ((share >= MANY) | (batch.size < LEAST_FOR_SEARCH))
        & (~is_clumped | (count < LEAST_FOR_SEARCH))
    )
    is_line |= (elongation > ELONGATED) & (share >= MOST) & is_even & ~is_clumped

    expected = ndtr(np.sort(np.where(is_counted, residuals, np.inf)))
    distance = np.max(np.abs(expected - (rank + 0.5) / count[:, None]) * is_counted, axis=1) + 0.5 / count
    is_gaussian = distance * np.sqrt(count) < GAUSSIAN_DISTANCE
    is_gaussian &= mean(residuals**4) > 3 - KURTOSIS_ERRORS * np.sqrt(24 / count)
    wanders = mean(residuals[:, 1:] * residuals[:, :-1]) > WANDERING
    drifts = wanders & (elongation > THIN)
    is_exact = scatter < np.maximum(2 * batch.least_noise, PRECISION * length)
    # Geary's ratio of the mean to the root mean square has a standard error of 0.212 / sqrt(n).
    has_tails = mean(np.abs(residuals)) < np.sqrt(2 / np.pi) - HEAVY_TAILS * 0.212 / np.sqrt(count)
    return Verdict(is_line, is_gaussian | drifts | is_exact, is_even, has_tails & ~is_exact & ~drifts, wanders)
