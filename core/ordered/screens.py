"""Quick looks at a stored order: whether it walks along its lines at all, and whether it walks them twice."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Ints, Points
from ..base.chains import Chains
from ..geometry.neighbours import cell_keys, evenly_chosen
from .tours import FEW

HUGE = 50_000  # points
SCREEN_SAMPLES = 48
SCREEN_OVERLAP = 1.35  # samples per occupied square, above which a group gets a closer look
STRIDE, ROADWAY = 4, 12.0  # points, and metres
POOR = 4.0  # times the error of the better fixes
ZIGZAG = 2.5  # in median steps; a longer step is no jitter


def better_fixes(groups: Chains) -> Chains:
    """Without those that are known to be poor, which leap about and meet each other whatever the order."""
    if not len(groups.points) or not np.ptp(groups.accuracy):
        return groups
    good = runs.quantiles(groups.accuracy, groups.offsets, 0.25)
    return groups.keeping(groups.accuracy <= POOR * runs.spread(good, groups.offsets))


def may_retrace(groups: Chains) -> Bools:
    """The groups that come back to several places long after they have left them."""
    groups = better_fixes(groups)
    sample, sampled = evenly_chosen(
        groups.offsets, np.maximum(groups.sizes // STRIDE, np.minimum(groups.sizes, 2 * FEW))
    )
    points, group = groups.points[sample], runs.run_of_member(sampled)
    step = runs.quantiles(np.abs(runs.steps(points, sampled)), sampled, 0.75) + TINY
    cell = np.maximum(1.5 * step, ROADWAY)
    keys = cell_keys(points / cell[group], group)
    order = np.argsort(keys, kind="stable")
    cells = runs.offsets_of_labels(keys[order])
    first, last = order[cells[:-1]], order[cells[1:] - 1]
    is_return = (last - first) * (step / cell)[group[first]] > STRIDE
    returns, places = (np.bincount(group[first], own, len(groups)) for own in (is_return, None))
    return (groups.sizes > FEW) & (returns > np.minimum(2, places / 2))


def screen_order(groups: Chains) -> tuple[Bools, Bools]:
    """The groups that are plainly shuffled or sorted by a coordinate, and those that need a closer look.

    Small groups are left to `tour_single_files`.
    """
    is_wrong, is_suspect = np.zeros((2, len(groups)), bool)
    for huge in np.flatnonzero(groups.sizes > HUGE).tolist():
        is_wrong[huge] = _is_plainly_shuffled(groups.points[groups.offsets[huge] : groups.offsets[huge + 1]])
    is_large = ~is_wrong & (groups.sizes > FEW)
    if is_large.any():
        sample, sampled = evenly_chosen(groups.offsets, np.minimum(groups.sizes // 2, SCREEN_SAMPLES) * is_large)
        sampled = np.unique(sampled)
        is_wrong[is_large] = _is_sorted_by_axis(groups, np.flatnonzero(is_large), groups.points[sample], sampled)
        is_suspect[is_large] = _overlaps(groups.points[sample], sampled)
    return is_wrong, is_suspect & ~is_wrong


def _is_plainly_shuffled(points: Points) -> bool:
    """Most steps cross a good part of the whole group. This spares a large one the closer look."""
    at = np.arange(0, len(points) - 1, len(points) // 5000)
    extent = np.quantile(np.abs(points[at] - points[at[::-1]]), 0.998)
    return bool(np.median(np.abs(points[at + 1] - points[at])) > extent / 10)


def _reversals(step: Points, offsets: Ints) -> Ints:
    """How often each run turns by more than a right angle."""
    return runs.sums((step * np.roll(step, 1).conj()).real < 0, offsets, np.intp)


def _is_monotonic(step: Points, offsets: Ints) -> Bools:
    x, y = (
        runs.maxima(np.sign(axis), offsets) * runs.minima(np.sign(axis), offsets) for axis in (step.real, step.imag)
    )
    return (x == 0) | (y == 0)


def _is_sorted_by_axis(groups: Chains, chosen: Ints, sample: Points, sampled: Ints) -> Bools:
    """Groups that never go back along one axis, yet zigzag: no walk does that."""
    is_sorted = _is_monotonic(runs.steps(sample, sampled), sampled)
    suspect = chosen[is_sorted]
    if len(suspect):
        offsets = runs.offsets_of(groups.sizes[suspect])
        step = runs.steps(groups.points[groups.members(suspect)], offsets)
        # Noise alone turns a short step back now and then.
        is_long = np.abs(step) > runs.spread(ZIGZAG * runs.quantiles(np.abs(step), offsets), offsets)
        zigzags = (_reversals(step * is_long, offsets) >= 2) | (_reversals(step, offsets) > groups.sizes[suspect] / 3)
        is_sorted[is_sorted] = _is_monotonic(step, offsets) & zigzags
    return is_sorted


def _overlaps(sample: Points, sampled: Ints) -> Bools:
    """Evenly timed samples of a single walk seldom come within a step of each other."""
    group = runs.run_of_member(sampled)
    step = runs.quantiles(np.minimum(np.abs(runs.steps(sample, sampled)), 1e30), sampled, 0.6)
    local = (sample - sample[(sampled[:-1] + sampled[1:]) // 2][group]) / (step[group] + TINY)
    occupied = group[np.unique(cell_keys(local, group), return_index=True)[1]]
    return runs.sizes_of(sampled) > SCREEN_OVERLAP * np.bincount(occupied)
