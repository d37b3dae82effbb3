"""The line that most of a group's points lie on, and which points those are."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln

from ..base.arrays import TINY, Bools, Floats, Ints, Points, squared
from ..geometry.moments import Moments
from .batch import PRECISION, Batch, Lines, at_rank

START_SAMPLE = 64  # points on which trial lines are judged
TRIALS = 36  # every pair of nine points; with half the points bad, all 36 miss once in 30,000 groups
OUTLIER_RANGE = 14  # an outlier's offset is as likely on either side, in any of about seven e-folds of size
BAD_PRIOR, GOOD_PRIOR = 0.5, 4  # the beta prior of the outliers' share
CLEAN_ODDS = 12  # over the size, log odds for having no outlier: all but 1 in 200 clean groups stay whole
TAILS = 3.3  # standard deviations within which no point is an outlier; Student's t widens it by 3 / freedom
MAX_LEVERAGE = 1e3  # beyond some ten lengths of a line, lying on its extension is no longer an excuse
REMOTE, REMOTE_RATIO = 100_000, 100  # metres, and median distances, from the middle of a group
STRAY_RATIO = 3  # beyond a line's ends, this many outliers to each inlier show that those are chance too


def trim(batch: Batch) -> Bools:
    """The inliers of the likeliest line through most of the points."""
    sample = batch.first(START_SAMPLE)
    lines, distances = sample.trial_lines(TRIALS)
    band = at_rank(distances.swapaxes(0, 1), _least(sample) - 1)  # (trials, groups)
    inlier = inliers_of(batch, lines.take((np.arange(len(batch)), band.argmin(axis=0))))
    near = batch.is_point & ~_is_remote(batch)
    inlier = np.where((inlier & ~near).any(axis=1, keepdims=True), near, inlier)
    # A trial line through two points ranks the far ones poorly, so rank them again from the fit.
    dirty = np.flatnonzero(inlier.sum(axis=1) < batch.sizes)
    if len(dirty):
        rest = batch.take(dirty)
        again = inliers_of(rest, rest.fit(inlier[dirty]), inlier[dirty])
        inlier[dirty] = _without_strays(rest, _with_tails(rest, _with_tails(rest, again))) & near[dirty]
    return inlier


def _least(batch: Batch) -> Ints:
    """The fewest inliers of each group: a majority, and more than a line can pass through anyway."""
    return np.minimum(np.maximum(batch.sizes // 2, batch.unknowns) + 1, batch.sizes)


def inliers_of(batch: Batch, lines: Lines, fitted_to: Bools | None = None) -> Bools:
    """The points nearest to each line, as many as make the split into Gaussian noise and outliers likeliest.

    Each count is scored with its own refitted line, and with that line and the noise integrated out.
    """
    batch.progress.check()
    local, least, sizes = lines.local(batch.points), _least(batch), batch.sizes[:, None]
    offsets = np.abs(local.imag) * np.sqrt(batch.weights)
    key = offsets if fitted_to is None else _surprises(batch, lines, fitted_to)
    order = np.argsort(np.where(batch.is_point, key, np.inf))
    local, weights, offsets = (np.take_along_axis(values, order, 1) for values in (local, batch.weights, offsets))

    counts = np.arange(least.min(), local.shape[1] + 1)
    moments = batch.anchored(_leading_moments(local, weights).take(np.s_[:, counts[0] - 1 :]))
    along = moments.along + TINY
    across = moments.across if batch.direction is None else (moments.power - moments.square.real) / 2
    least_variance = np.maximum(batch.least_noise[:, None] ** 2, PRECISION**2 * along / counts)
    freedom = counts - batch.unknowns
    score = gammaln(freedom / 2) - freedom / 2 * np.log(np.pi * np.maximum(across, freedom * least_variance))
    if batch.direction is None:
        score -= np.log(along) / 2
    if not batch.pivoted:
        score -= np.log(moments.weight) / 2
    outliers = sizes - counts
    score += gammaln(np.arange(len(counts)) + BAD_PRIOR)[outliers] + gammaln(counts + GOOD_PRIOR)
    as_outlier = np.log(OUTLIER_RANGE * np.maximum(offsets[:, counts[0] :], np.sqrt(least_variance[:, :-1])))
    score[:, :-1] -= np.cumsum((as_outlier * (outliers[:, :-1] > 0))[:, ::-1], axis=1)[:, ::-1]
    score += (outliers == 0) * (CLEAN_ODDS / sizes)
    score[(outliers < 0) | (counts < least[:, None])] = -np.inf

    inlier = np.empty(order.shape, bool)
    np.put_along_axis(inlier, order, np.arange(order.shape[1]) < counts[score.argmax(axis=1), None], 1)
    return inlier


def _is_remote(batch: Batch) -> Bools:
    """Points like a fix at (0, 0). Among three or four points, offsets alone cannot convict one."""
    if squared(batch.points).max() < (REMOTE / 2) ** 2:
        return np.zeros(batch.points.shape, bool)
    distance = np.abs(batch.points - (batch.median(batch.points.real) + 1j * batch.median(batch.points.imag))[:, None])
    return distance > np.maximum(REMOTE, REMOTE_RATIO * batch.median(distance))[:, None]


def _surprises(batch: Batch, lines: Lines, fitted_to: Bools) -> Floats:
    """Offsets, less the part that the uncertainty of the fit explains far from its own points."""
    local = lines.local(batch.points) * np.sqrt(batch.weights)
    leverage = local.real**2 * (batch.direction is None)
    leverage *= ~fitted_to / (
        np.sum(leverage * fitted_to, axis=1, keepdims=True) + (PRECISION * local.real) ** 2 + TINY
    )
    return np.abs(local.imag) / np.sqrt(1 + np.minimum(leverage, MAX_LEVERAGE))


def _with_tails(batch: Batch, inlier: Bools) -> Bools:
    """Where outliers are many, the likeliest split cuts into the tails of the noise. Take those back."""
    surprises = _surprises(batch, batch.fit(inlier), inlier)
    freedom = np.maximum(inlier.sum(axis=1, keepdims=True) - batch.unknowns, 1)
    noise = np.sqrt(np.sum(surprises**2 * inlier, axis=1, keepdims=True) / freedom)
    return inlier | batch.is_point & (surprises < TAILS * (1 + 3 / freedom) * noise)


def _leading_moments(points: Points, weights: Floats) -> Moments:
    """The moments of the first one, two, three ... points of each row."""
    first = points[:, :1]
    points = points - first
    weight = np.cumsum(weights, axis=1)
    weighted: Points = points * weights
    total = np.cumsum(weighted, axis=1)
    centre: Points = total * (1 / weight)
    power = np.cumsum(squared(points) * weights, axis=1) - squared(centre) * weight
    return Moments(weight, centre + first, power, np.cumsum(weighted * points, axis=1) - centre * total)


def _without_strays(batch: Batch, inlier: Bools) -> Bools:
    """Drop the clutter that happens to lie on a line's extension."""
    along = batch.fit(inlier).local(batch.points).real
    count = inlier.sum(axis=1)
    ordered = np.sort(np.where(inlier, along, np.inf))
    low, high = (at_rank(ordered, rank)[:, None] for rank in (count // 4, count - 1 - count // 4))
    kept = inlier.copy()
    for beyond in (along < 2 * low - high, along > 2 * high - low):
        is_chance = np.sum(beyond & ~inlier & batch.is_point, axis=1) >= STRAY_RATIO * np.sum(beyond & inlier, axis=1)
        kept &= ~(beyond & is_chance[:, None])
    return kept
