"""The textbook estimators: least squares along an axis, reweighting, and the medians of slopes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..base.arrays import TINY, Floats, Points, unit
from .batch import PRECISION, Batch, Lines

HUBER_CUTOFF = 1.345  # in standard deviations; both are 95% efficient on Gaussian noise
BISQUARE_CUTOFF = 4.685
MEDIAN_DEVIATION, MEAN_DEVIATION = 0.6745, (2 / np.pi) ** 0.5  # of a standard Gaussian
MAX_REWEIGHTINGS = 100
SETTLED = 1e-4  # a step this small, in standard deviations, ends the reweighting

MAX_PARTNERS = 256  # each point is paired with all the others, or in a larger group with this many
MIN_PARTNERS = 16  # ... down to this many, where the group would have more than MAX_PAIRS
MAX_PAIRS = 4_000_000
MAX_TURNS = 6  # times that the slopes are taken anew, from the last median direction


def swapped_least_squares(batch: Batch) -> Lines:
    """Regress y on x, or x on y where that slope exceeds one."""
    moments = batch.moments()
    _, centre, power, square = batch.anchored(moments)
    xx, yy, xy = (power + square.real) / 2, (power - square.real) / 2, square.imag / 2
    direction = unit(np.where((np.abs(xy) <= xx) & (xx > PRECISION**2 * power), xx + 1j * xy, xy + 1j * yy))
    return Lines(centre, direction if batch.direction is None else batch.direction)


def huber(deviations: Floats) -> Floats:
    return HUBER_CUTOFF / np.maximum(deviations, HUBER_CUTOFF)


def bisquare(deviations: Floats) -> Floats:
    return (1 - np.minimum(deviations / BISQUARE_CUTOFF, 1) ** 2) ** 2


def reweighted(batch: Batch, start: Lines, weigh: Callable[[Floats], Floats]) -> Lines:
    """Euclidean regression, with weights from the last residuals over their median, until it settles."""
    lines = Lines(start.origin.copy(), start.direction.copy())
    rows, residuals = np.arange(len(batch)), np.abs(batch.residuals(lines))
    least = np.maximum(batch.least_noise, PRECISION * batch.median(np.abs(lines.local(batch.points))) + TINY)
    for _ in range(MAX_REWEIGHTINGS):
        batch.progress.check()
        # A line can pass through as many points as it has unknowns, so the smallest residuals say nothing.
        scale = np.maximum(batch.median(residuals, batch.unknowns) / MEDIAN_DEVIATION, least[rows])
        shares = weigh(residuals / scale[:, None])
        lines.origin[rows], lines.direction[rows] = fitted = batch.fit(shares)
        before, residuals = residuals, np.abs(batch.residuals(Lines(*fitted)))
        moving = np.max(np.abs(residuals - before) * shares, axis=1) > SETTLED * scale
        if not moving.any():
            break
        if not moving.all():
            batch, rows, residuals = batch.take(moving), rows[moving], residuals[moving]
    return lines


def median_lines(batch: Batch, repeated: bool) -> Lines:
    """Theil and Sen's median of the slopes of pairs, or Siegel's median of each point's median.

    Slopes are taken from the line's own direction, not from an axis, so the result turns with the points.
    No row may be padded.
    """
    direction = batch.direction
    if direction is None:
        groups = max(MAX_PAIRS // (batch.points.shape[1] * MAX_PARTNERS), 1)
        parts = (batch.take(np.s_[first : first + groups]) for first in range(0, len(batch), groups))
        direction = np.concatenate([_median_direction(part, repeated) for part in parts])
    through_zero = Lines(np.zeros(len(batch), complex), direction)
    if batch.pivoted:
        return through_zero
    return Lines(1j * direction * _median(through_zero.local(batch.points).imag, np.sqrt(batch.weights)), direction)


def _median_direction(batch: Batch, repeated: bool) -> Points:
    angles, weights, heading = _pair_angles(batch)
    flat = (len(batch), -1)
    for _ in range(MAX_TURNS):
        batch.progress.check()
        relative = angles - heading[:, None, None]
        relative -= np.pi * np.round(relative / np.pi)
        if repeated:
            turn = _median(_median(relative, weights), np.sqrt(batch.weights) * weights.any(axis=2))
        else:
            turn = _median(relative.reshape(flat), weights.reshape(flat))
        heading = heading + turn
        if np.abs(turn).max() < PRECISION:
            break
    return np.exp(1j * heading)


def _pair_angles(batch: Batch) -> tuple[Floats, Floats, Floats]:
    """(groups, n, partners) the angle and weight of each pair, and (groups,) the angle that most are near."""
    points, variance = batch.points, 1 / batch.weights
    size = points.shape[1]
    partners = 1 if batch.pivoted else min(size - 1, MAX_PARTNERS, max(MAX_PAIRS // size, MIN_PARTNERS))
    angles = np.empty((*points.shape, partners))
    weights, resultant = np.empty(angles.shape, np.float32), np.zeros(len(batch), complex)
    for partner in range(partners):
        batch.progress.check()
        if batch.pivoted:
            steps, both = points, variance
        else:
            steps, both = points - np.roll(points, partner + 1, 1), variance + np.roll(variance, partner + 1, 1)
        angles[..., partner], weights[..., partner] = np.angle(steps), (steps != 0) / np.sqrt(both)
        resultant += np.sum(unit(steps) ** 2 * weights[..., partner], axis=1)
    return angles, weights, np.angle(resultant) / 2


def _median(values: Floats, weights: Floats) -> Floats:
    """The weighted median along the last axis."""
    if (weights == weights[..., :1]).all():
        return np.median(values, axis=-1)
    order = np.argsort(values)
    below = np.cumsum(np.take_along_axis(weights, order, -1), axis=-1, dtype=float)
    half = below[..., -1:] / 2
    middle = np.stack([(below >= half).argmax(axis=-1), (below > half).argmax(axis=-1)], axis=-1)
    return np.take_along_axis(values, np.take_along_axis(order, middle, -1), -1).mean(axis=-1)
