"""The default estimator: the cheapest method that the points allow.

Every group is trimmed of its outliers, which leaves a clean one its Euclidean regression. Only where what
remains does not look like a line with noise is the group searched for a line in clutter.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..arrays import TINY, Bools, Floats
from .batch import PRECISION, Batch, Estimate
from .classic import huber, reweighted
from .search import search_line
from .trimming import majority, trim

LEAST_FOR_MINORITY = 12  # points; among fewer, a few aligned ones are chance
LEAST_FOR_SEARCH = 30  # below this, trying every pair of points is quicker than a transform
SHAPE_SAMPLE = 1024  # points on which the residuals' shape is judged
MOST, ELONGATED = 0.75, 4  # a line has this share of the points, and this ratio of spreads
SLENDER = 50  # ... or any majority, and this ratio
EVEN = 0.04  # no third of a line's points crowd into this share of its length, nor is half of it empty
WANDERING, WANDERING_ELONGATED = 0.5, 8  # the correlation of neighbouring residuals on a bent or drifting line
GAUSSIAN_DISTANCE = 1.3  # Lilliefors's statistic, which Gaussian noise exceeds once in 3,000 groups
KURTOSIS_ERRORS = 3
HEAVY_TAILS = 2.3  # standard errors of Geary's ratio; Gaussian noise exceeds it in 1% of groups
CORE_SHARE = 0.6  # a search that finds this much of a line again has only found the core of its noise


class Verdict(NamedTuple):
    """On the inliers of each group."""

    is_line: Bools  # they are most of the points, and form an evenly filled strip
    is_plain: Bools  # nothing thinner hides in the strip
    has_tails: Bools  # their noise has heavier tails than a Gaussian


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
    if batch.size < LEAST_FOR_SEARCH:
        _try_minority(batch, estimate, np.flatnonzero(~verdict.is_line))
        return estimate
    doubtful = np.flatnonzero(~(verdict.is_line & verdict.is_plain)).tolist()
    for done, row in enumerate(doubtful):
        batch.progress.reach(done / len(doubtful))
        found = search_line(batch.take([row]), estimate.lines.take([row]), estimate.noise[row])
        if found and not (verdict.is_line[row] and found.inlier.sum() > CORE_SHARE * estimate.inlier[row].sum()):
            estimate.put([row], found)
    return estimate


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
        estimate.put(some[is_better], Estimate(*(values[is_better] for values in found)))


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
    is_even = ((deciles[:, 3:] - deciles[:, :-3]).min(axis=1) > EVEN * length) & (
        np.diff(deciles).max(axis=1) < length / 2
    )
    is_line = (elongation > SLENDER) & (is_even | (count < LEAST_FOR_SEARCH))
    is_line |= (elongation > ELONGATED) & is_even & (estimate.inlier.mean(axis=1) >= MOST)

    expected = ndtr(np.sort(np.where(is_counted, residuals, np.inf)))
    distance = np.max(np.abs(expected - (rank + 0.5) / count[:, None]) * is_counted, axis=1) + 0.5 / count
    is_gaussian = distance * np.sqrt(count) < GAUSSIAN_DISTANCE
    is_gaussian &= mean(residuals**4) > 3 - KURTOSIS_ERRORS * np.sqrt(24 / count)
    wanders = (mean(residuals[:, 1:] * residuals[:, :-1]) > WANDERING) & (elongation > WANDERING_ELONGATED)
    is_exact = scatter < np.maximum(2 * batch.least_noise, PRECISION * length)
    # Geary's ratio of the mean to the root mean square has a standard error of 0.212 / sqrt(n).
    has_tails = mean(np.abs(residuals)) < np.sqrt(2 / np.pi) - HEAVY_TAILS * 0.212 / np.sqrt(count)
    return Verdict(is_line, is_gaussian | wanders | is_exact, has_tails & ~is_exact & ~wanders)
