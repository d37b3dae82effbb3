"""The entry point: one straight line for each group, by any of the methods."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import Floats, Ints, Points
from ..base.errors import InputError
from ..base.inputs import checked_accuracy, checked_points, per_point
from ..base.parallel import map_threads
from ..base.progress import SILENT, Progress
from ..base.results import Status
from ..geometry.paths import offsets_of_groups
from . import classic, groups
from .automatic import automatic
from .batch import PRECISION, Batch, Estimate, Lines
from .peak import hough_line
from .result import StraightLines
from .spans import describe
from .trimming import inliers_of, trim

WIDEST_RATIO = 1e4  # of an accuracy to its group's median, so that the sums stay computable
SAME_LINE = 3  # widths within which two lines count as one


class Method(IntEnum):
    AUTOMATIC = 0
    EUCLIDEAN = 1
    HUBER = 2
    BISQUARE = 3
    THEIL_SEN = 4
    REPEATED_MEDIAN = 5
    HOUGH = 6
    SWAPPED_LEAST_SQUARES = 7


LEAST_SQUARES = (Method.EUCLIDEAN, Method.SWAPPED_LEAST_SQUARES)  # these use every point, duplicates too
MEDIANS = (Method.THEIL_SEN, Method.REPEATED_MEDIAN)


def fit_straight_lines(
    xy: ArrayLike,
    *,
    group: ArrayLike | None = None,
    accuracy: ArrayLike | None = None,
    held: ArrayLike | None = None,
    method: Method = Method.AUTOMATIC,
    azimuth: float | None = None,
    smoothing: float | None = None,
    progress: Progress = SILENT,
) -> StraightLines:
    """Fit one straight line to each group of (n, 2) points in metres, in any order.

    Per point, `group` is an integer code, `accuracy` a standard deviation, and `held` says that the line must pass
    through it. `azimuth` fixes the direction, in degrees clockwise from the y axis; otherwise a line runs the
    way that its points were given. `smoothing` is the Hough method's Gaussian, by default the line's estimated width.
    A group without two distinct points gets no line, and a point that is not finite is left unused.
    """
    method = Method(method)
    points, is_usable = checked_points(xy)
    size = len(points)
    labels = np.zeros(size, np.intp) if group is None else per_point("group", group, np.intp, size)
    accuracies = np.ones(size) if accuracy is None else checked_accuracy(accuracy, size)
    is_held = np.zeros(size, bool) if held is None else per_point("held", held, bool, size)
    if azimuth is not None and not np.isfinite(azimuth):
        raise InputError(f"The azimuth must be a number of degrees or blank, not {azimuth:g}.")
    if smoothing is not None and not 0 < smoothing < np.inf:
        raise InputError(f"The smoothing must be a positive distance or blank, not {smoothing:g}.")
    names, group_of_point = np.unique(labels, return_inverse=True)
    usable = np.flatnonzero(is_usable)
    order = usable[groups.scrambled(points[usable], group_of_point[usable], len(names))]
    offsets = offsets_of_groups(group_of_point[order], len(names))
    is_apart = points[order] != points[order[np.minimum(runs.spread(offsets[:-1], offsets), len(order) - 1)]]
    has_line = runs.sums(is_apart, offsets, np.intp) > 0
    if not has_line.any():
        where = "The input has no" if group is None else "No group has"
        raise InputError(f"{where} two points at different places, and a line needs them.")
    pinned, loose = order[is_held[order]], order[~is_held[order]]
    if method in LEAST_SQUARES:
        repeats: Ints = np.arange(len(loose) + 1)
    else:
        repeats = groups.repeats(points[loose], group_of_point[loose])
    distinct = runs.minima(loose, repeats)

    pins, members = (offsets_of_groups(group_of_point[own], len(names)) for own in (pinned, distinct))
    constraints = groups.constraints_of(points[pinned], pins, azimuth, pinned)
    batches = groups.batches_of(runs.sizes_of(members) * has_line, constraints, may_pad=method not in MEDIANS)
    estimator = partial(_estimate, method=method, smoothing=smoothing)
    best = runs.minima(accuracies[loose], repeats)
    progress.reach(0.1)
    lines = _fit_groups(points[distinct], members, best, constraints, batches, estimator, progress.part(0.1, 0.9))
    status = np.full(len(points), Status.UNUSED, np.int8)
    status[loose] = np.where(runs.spread(lines.inlier, repeats), Status.DUPLICATE, Status.OUTLIER)
    status[distinct[lines.inlier]], status[pinned] = Status.USED, Status.HELD
    return describe(points, order, offsets, status, lines, has_line, names, follows_order=azimuth is None)


def _fit_groups(
    points: Points,
    offsets: Ints,
    accuracy: Floats,
    constraints: Lines,
    batches: list[Ints],
    estimator: Callable[[Batch], Estimate],
    progress: Progress,
) -> Estimate:
    """The line of each group. Its `inlier` has one entry for each of the points."""
    sizes, inlier = runs.sizes_of(offsets), np.zeros(len(points), bool)
    # A group of held points alone keeps these values.
    noise, angle_error, signif = np.tile([[np.nan], [np.nan], [0]], len(sizes))
    lines = Estimate(
        constraints.origin.copy(), np.nan_to_num(constraints.direction, nan=1), inlier, noise, angle_error, signif
    )

    def fit(rows: Ints) -> None:
        place = np.arange(sizes[rows].max())
        is_point = place < sizes[rows, None]
        members = offsets[rows, None] + place * is_point
        pivoted, fixed = (not np.isnan(values[rows[0]]) for values in constraints)
        origin = constraints.origin[rows] if pivoted else points[members[:, 0]]
        batch = Batch(
            points[members] - origin[:, None],
            is_point * 1.0,
            pivoted,
            constraints.direction[rows] if fixed else None,
            progress if len(batches) == 1 else progress.quiet(),
        )
        precision = batch.median(accuracy[members])[:, None] / accuracy[members]
        batch = replace(batch, weights=is_point * np.clip(precision, 1 / WIDEST_RATIO, WIDEST_RATIO) ** 2)
        found = estimator(batch)
        inlier[members[is_point]] = found.inlier[is_point]
        lines.origin[rows], lines.direction[rows] = found.origin + origin, found.direction
        noise[rows], angle_error[rows], signif[rows] = found.noise, found.angle_error, found.signif

    map_threads(fit, batches, progress)
    return lines


def _estimate(batch: Batch, method: Method, smoothing: float | None) -> Estimate:
    if method in LEAST_SQUARES or batch.points.shape[1] <= batch.unknowns:
        estimate = batch.estimate(batch.is_point)
        is_swapped = method == Method.SWAPPED_LEAST_SQUARES
        return estimate.moved_to(classic.swapped_least_squares(batch)) if is_swapped else estimate
    if method == Method.AUTOMATIC or not batch.unknowns:
        return automatic(batch)
    if method == Method.HOUGH:
        return _hough(batch, smoothing)
    if method in (Method.HUBER, Method.BISQUARE):
        weigh = classic.huber if method == Method.HUBER else classic.bisquare
        lines = classic.reweighted(batch, batch.fit(trim(batch)), weigh)
    else:
        lines = classic.median_lines(batch, repeated=method == Method.REPEATED_MEDIAN)
    return _around(batch, lines)


def _around(batch: Batch, lines: Lines) -> Estimate:
    return batch.estimate(inliers_of(batch, lines)).moved_to(lines)


def _hough(batch: Batch, smoothing: float | None) -> Estimate:
    """A peak says nothing of the line's width or inliers, so they come from the automatic fit where it agrees."""
    guide = automatic(batch)
    width = np.fmax(guide.noise, np.maximum(batch.least_noise, PRECISION * batch.radius(guide.inlier)))
    peaks = [
        hough_line(batch.take([row]).first(batch.sizes[row]), smoothing or width[row]) for row in range(len(batch))
    ]
    lines = Lines(*map(np.concatenate, zip(*peaks)))
    estimate = guide.moved_to(lines)
    typical = np.sum(np.abs(batch.residuals(lines)) * guide.inlier, axis=1) / guide.inlier.sum(axis=1)
    apart = np.flatnonzero(typical > SAME_LINE * np.maximum(width, smoothing or 0))
    if len(apart):
        estimate.put(apart, _around(batch.take(apart), lines.take(apart)))
    return estimate
