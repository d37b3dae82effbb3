"""The line that most of a group's points lie on, and which points those are."""

from __future__ import annotations

import numpy as np
from scipy.special import betaln, gammaln

from ..base.arrays import TINY, Bools, Floats, Points, as_points, as_xy, squared, unit
from ..geometry.moments import Moments
from .batch import PRECISION, Batch, Lines

START_SAMPLE = 64  # points on which trial lines are judged
TRIALS = 36  # every pair of nine points; with half the points bad, all 36 miss once in 30,000 groups
OUTLIER_RANGE = 14  # an outlier's offset is as likely on either side, in any of about seven e-folds of size
BAD_PRIOR, GOOD_PRIOR = 0.5, 4  # the beta prior of the outliers' share
CLEAN_ODDS = 12  # over the size, log odds for having no outlier: all but 1 in 200 clean groups stay whole
TAILS = 3.3  # standard deviations within which no point is an outlier; Student's t widens it by 3 / freedom
MAX_LEVERAGE = 1e3  # beyond some ten lengths of a line, lying on its extension is no longer an excuse
REMOTE, REMOTE_RATIO = 100_000, 100  # metres, and median distances, from the middle of a group
STRAY_RATIO = 3  # beyond a line's ends, this many outliers to each inlier show that those are chance too


def trim(batch: Batch, least: int, trials: int = TRIALS) -> Bools:
    """The inliers of the likeliest line through `least` points or more."""
    inlier = inliers_of(batch, _trial_line(batch, least / batch.size, trials), least)
    near = ~_is_remote(batch)
    inlier = np.where((inlier & ~near).any(axis=1, keepdims=True), near, inlier)
    # A trial line through two points ranks the far ones poorly, so rank them again from the fit.
    dirty = np.flatnonzero(~inlier.all(axis=1))
    if len(dirty):
        rest = batch.take(dirty)
        again = inliers_of(rest, rest.fit(inlier[dirty]), least, inlier[dirty])
        inlier[dirty] = _without_strays(rest, _with_tails(rest, _with_tails(rest, again))) & near[dirty]
    return inlier


def majority(batch: Batch) -> int:
    return batch.size // 2 + 1


def inliers_of(batch: Batch, lines: Lines, least: int, fitted_to: Bools | None = None) -> Bools:
    """The points nearest to each line, as many as make the split into Gaussian noise and outliers likeliest.

    Each count is scored with its own refitted line, and with that line and the noise integrated out.
    """
    batch.progress.check()
    size, least = batch.size, max(least, batch.unknowns + 1)
    if size <= least:
        return np.ones(batch.points.shape, bool)
    local = lines.local(batch.points)
    offsets = np.abs(local.imag) * np.sqrt(batch.weights)
    order = np.argsort(offsets if fitted_to is None else _surprises(batch, lines, fitted_to), axis=1)
    local, weights, offsets = (np.take_along_axis(values, order, 1) for values in (local, batch.weights, offsets))

    counts = np.arange(least, size + 1)
    moments = batch.anchored(_leading_moments(local, weights).take(np.s_[:, least - 1 :]))
    along = moments.along + TINY
    across = moments.across if batch.direction is None else (moments.power - moments.square.real) / 2
    least_variance = np.maximum(batch.least_noise[:, None] ** 2, PRECISION**2 * along / counts)
    freedom = counts - batch.unknowns
    score = gammaln(freedom / 2) - freedom / 2 * np.log(np.pi * np.maximum(across, freedom * least_variance))
    if batch.direction is None:
        score -= np.log(along) / 2
    if not batch.pivoted:
        score -= np.log(moments.weight) / 2
    score += betaln(size - counts + BAD_PRIOR, counts + GOOD_PRIOR)
    as_outlier = np.log(OUTLIER_RANGE * np.maximum(offsets[:, least:], np.sqrt(least_variance[:, :-1])))
    score[:, :-1] -= np.cumsum(as_outlier[:, ::-1], axis=1)[:, ::-1]
    score[:, -1] += CLEAN_ODDS / size

    inlier = np.empty(order.shape, bool)
    np.put_along_axis(inlier, order, np.arange(size) < counts[score.argmax(axis=1), None], 1)
    return inlier


def _is_remote(batch: Batch) -> Bools:
    """Points like a fix at (0, 0). Among three or four points, offsets alone cannot convict one."""
    is_remote = np.zeros(batch.points.shape, bool)
    wide = np.flatnonzero(squared(batch.points).max(axis=1) > (REMOTE / 2) ** 2)
    if len(wide) and batch.size > 2:
        points = batch.points[wide]
        distance = np.abs(points - as_points(np.median(as_xy(points), axis=1))[:, None])
        is_remote[wide] = distance > np.maximum(REMOTE, REMOTE_RATIO * np.median(distance, axis=1, keepdims=True))
    return is_remote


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
    return inlier | (surprises < TAILS * (1 + 3 / freedom) * noise)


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


def _trial_line(batch: Batch, share: float, trials: int) -> Lines:
    """Of some lines through the points themselves, the one with the narrowest band around `share` of them."""
    sample = batch.columns(np.s_[:START_SAMPLE])
    points, size = sample.points, sample.size
    if batch.unknowns == 2:
        first, second = np.triu_indices(size, 1)
        pairs = np.argsort(second - first, kind="stable")[:trials]
        origin, direction = points[:, first[pairs]], unit(points[:, second[pairs]] - points[:, first[pairs]])
    else:
        origin = points * (not batch.pivoted)
        direction = unit(points) if batch.direction is None else np.broadcast_to(batch.direction[:, None], points.shape)
    normals = np.stack([-direction.imag, direction.real, -(origin * direction.conj()).imag], axis=2)
    scaled = np.stack([points.real, points.imag, np.ones(points.shape)], axis=1) * np.sqrt(sample.weights)[:, None]
    offsets = np.abs(normals @ scaled, dtype=np.float32)  # (groups, trials, size)
    offsets.sort()
    rank = min(max(round(share * size), batch.unknowns + 1), size) - 1
    return Lines(origin, direction).take((np.arange(len(batch)), offsets[..., rank].argmin(axis=1)))


def _without_strays(batch: Batch, inlier: Bools) -> Bools:
    """Drop the clutter that happens to lie on a line's extension."""
    along = batch.fit(inlier).local(batch.points).real
    count = inlier.sum(axis=1)[:, None]
    ordered = np.sort(np.where(inlier, along, np.inf))
    low, high = (np.take_along_axis(ordered, rank, 1) for rank in (count // 4, count - 1 - count // 4))
    kept = inlier.copy()
    for beyond in (along < 2 * low - high, along > 2 * high - low):
        is_chance = np.sum(beyond & ~inlier, axis=1) >= STRAY_RATIO * np.sum(beyond & inlier, axis=1)
        kept &= ~(beyond & is_chance[:, None])
    return kept
