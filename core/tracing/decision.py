"""Whether a group's stored order walks along its lines."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Ints, Points, squared
from ..base.chains import Chains
from ..base.progress import SILENT, Progress
from ..geometry.moments import Moments
from ..ordered.tours import FEW, MEMORYLESS
from .search import Index, cell_keys, distinct, evenly_chosen
from .width import estimate_width

HUGE = 50_000  # points
SCREEN_SAMPLES = 48
SCREEN_OVERLAP = 1.35  # samples per occupied square, above which a group gets a closer look
SAMPLES = 100  # places per group at which to look for leaps
STRIDE, ROADWAY = 4, 12.0  # points, and metres
ODD_SHARE = 0.3  # of the places, above which the stored order is given up
LEAP = 8.0  # in widths; a longer step is no jitter
ZIGZAG = 2.5  # in median steps; the same, before the width is known


def may_retrace(groups: Chains) -> Bools:
    """A quick screen: the groups that come back to several places long after they have left them."""
    sample, sampled = evenly_chosen(groups.offsets, groups.sizes // STRIDE + (groups.sizes > 0))
    points, group = groups.points[sample], runs.run_of_member(sampled)
    step = runs.quantiles(np.abs(_steps(points, sampled)), sampled, 0.75) + TINY
    cell = np.maximum(1.5 * step, ROADWAY)
    keys = cell_keys(points / cell[group], group)
    order = np.argsort(keys, kind="stable")
    returns = (np.diff(keys[order]) == 0) & (np.diff(order) * (step / cell)[group[order[1:]]] > STRIDE)
    return (groups.sizes > FEW) & (np.bincount(group[order[1:]], returns, len(groups)) > 2)


def needs_tracing(groups: Chains, progress: Progress = SILENT) -> Bools:
    """For each group: its points are shuffled, or sorted by a coordinate.

    Small groups are left to `tour_single_files`.
    """
    needs = np.zeros(len(groups), bool)
    for huge in np.flatnonzero(groups.sizes > HUGE).tolist():
        needs[huge] = _is_plainly_shuffled(groups.points[groups.offsets[huge] : groups.offsets[huge + 1]])
    large = np.flatnonzero(~needs & (groups.sizes > FEW))
    if len(large):
        sample, sampled = evenly_chosen(
            groups.offsets, np.minimum(groups.sizes // 2, SCREEN_SAMPLES) * (~needs & (groups.sizes > FEW))
        )
        sampled = np.append(sampled[large], sampled[-1])
        needs[large] = _is_sorted_by_axis(groups, large, groups.points[sample], sampled)
        suspect = large[~needs[large] & _overlaps(groups.points[sample], sampled)]
        if len(suspect):
            needs[suspect] = _leaps(
                groups.points[groups.members(suspect)], runs.offsets_of(groups.sizes[suspect]), progress
            )
    return needs


def _is_plainly_shuffled(points: Points) -> bool:
    """Most steps cross a good part of the whole group. This spares a large one the closer look."""
    at = np.arange(0, len(points) - 1, len(points) // 5000)
    extent = np.quantile(np.abs(points[at] - points[at[::-1]]), 0.998)
    return bool(np.median(np.abs(points[at + 1] - points[at])) > extent / 10)


def _steps(points: Points, offsets: Ints) -> Points:
    """From each point to the next of its run; zero from the last."""
    step = np.append(np.diff(points), 0)
    step[offsets[1:] - 1] = 0
    return step


def _reversals(step: Points, offsets: Ints) -> Ints:
    """How often each run turns by more than a right angle."""
    return runs.sums((step * np.roll(step, 1).conj()).real < 0, offsets, np.intp)


def _is_memoryless(points: Points, offsets: Ints) -> Bools:
    """Steps are about as long as the group is wide."""
    return runs.sums(squared(_steps(points, offsets)), offsets) > MEMORYLESS * Moments.of_runs(points, offsets).power


def _is_monotonic(step: Points, offsets: Ints) -> Bools:
    x, y = (
        runs.maxima(np.sign(axis), offsets) * runs.minima(np.sign(axis), offsets) for axis in (step.real, step.imag)
    )
    return (x == 0) | (y == 0)


def _is_sorted_by_axis(groups: Chains, chosen: Ints, sample: Points, sampled: Ints) -> Bools:
    """Groups that never go back along one axis, yet zigzag: no walk does that."""
    is_sorted = _is_monotonic(_steps(sample, sampled), sampled)
    suspect = chosen[is_sorted]
    if len(suspect):
        offsets = runs.offsets_of(groups.sizes[suspect])
        step = _steps(groups.points[groups.members(suspect)], offsets)
        # Noise alone turns a short step back now and then.
        is_long = np.abs(step) > runs.spread(ZIGZAG * runs.quantiles(np.abs(step), offsets), offsets)
        zigzags = (_reversals(step * is_long, offsets) >= 2) | (_reversals(step, offsets) > groups.sizes[suspect] / 3)
        is_sorted[is_sorted] = _is_monotonic(step, offsets) & zigzags
    return is_sorted


def _overlaps(sample: Points, sampled: Ints) -> Bools:
    """A quick screen: evenly timed samples of a single walk seldom come within a step of each other."""
    group = runs.run_of_member(sampled)
    step = runs.quantiles(np.minimum(np.abs(_steps(sample, sampled)), 1e30), sampled, 0.6)
    local = (sample - sample[(sampled[:-1] + sampled[1:]) // 2][group]) / (step[group] + TINY)
    occupied = group[np.unique(cell_keys(local, group), return_index=True)[1]]
    return runs.sizes_of(sampled) > SCREEN_OVERLAP * np.bincount(occupied)


def _leaps(points: Points, offsets: Ints, progress: Progress) -> Bools:
    """Groups whose steps leap over nearer points."""
    group = runs.run_of_member(offsets)
    kept = np.sort(distinct(points, group))
    points, group = points[kept], group[kept]
    offsets = runs.offsets_of(np.bincount(group))
    width, has_lines = estimate_width(points, offsets, progress)
    is_memoryless = _is_memoryless(points, offsets)
    # One point per stay in a square, so that neither a stop nor a fast receiver fills a neighbourhood.
    local = points / (2 * width[group])
    moved = runs.offsets_of_labels(cell_keys(local, group))[:-1]
    points, group = points[moved], group[moved]
    offsets = runs.offsets_of(np.bincount(group))

    centre, sampled = evenly_chosen(offsets, np.minimum(runs.sizes_of(offsets), SAMPLES))
    own = group[centre]
    distance = Index(points, group).nearest(points[centre], own, 5, progress)[0]
    first, last = offsets[own, None], offsets[own + 1, None] - 1
    chord = points[np.clip(centre[:, None] + [-1, 1], first, last)] - points[centre, None]
    step = np.abs(chord)
    leaps = (step.mean(axis=1) > 2 * distance[:, 4]) & (step.min(axis=1) > LEAP * width[own])
    # Sparse passes leap over each other's fixes too, but they go on the way they came.
    leaps &= (chord[:, 0] * chord[:, 1].conj()).real > -step.prod(axis=1) / 2
    # Places count by the length of line that they stand for, or a long stop would decide.
    span = np.where(np.isfinite(distance[:, 4]), np.minimum(distance[:, 4], 1e30), 0)
    span = np.minimum(span, runs.spread(runs.quantiles(span, sampled, 0.96), sampled))
    is_disordered = runs.sums(leaps * span, sampled) > ODD_SHARE * runs.sums(span, sampled)
    return is_disordered & (has_lines | is_memoryless)
