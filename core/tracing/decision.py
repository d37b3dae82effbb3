"""Whether a group's stored order walks along each of its lines once."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Ints, Points, squared, unit
from ..base.chains import Chains
from ..base.progress import SILENT, Progress
from ..geometry.moments import Moments
from .search import Index, cell_keys, distinct, evenly_chosen
from .width import estimate_width

FEW = 24  # points; so few are judged by their shortest tour alone
MEMORYLESS = 0.9  # von Neumann's ratio, which is 2 for a random order
HUGE = 50_000  # points
SCREEN_SAMPLES = 48
SCREEN_OVERLAP = 1.35  # samples per occupied square, above which a group gets a closer look
SAMPLES = 100  # places per group at which to count the visits
NEIGHBOURS = 32
VISIT = 4.0  # in widths; passing within this distance of a place is a visit
ODD_SHARE = 0.3  # of the places, above which the stored order is given up
LEAP = 8.0  # in widths; a longer step is no jitter
ZIGZAG = 2.5  # in median steps; the same, before the width is known


def has_passes(groups: Chains, track: Ints | None) -> Bools:
    """For each group: its points are of more than one pass."""
    if track is None:
        return np.zeros(len(groups), bool)
    return runs.maxima(track, groups.offsets) != runs.minima(track, groups.offsets)


def needs_tracing(groups: Chains, track: Ints | None, progress: Progress = SILENT) -> Bools:
    """For each group: its points are shuffled, sorted by a coordinate, or cover their lines several times.

    Small groups are left to `tour_single_files`.
    """
    needs = has_passes(groups, track)
    for huge in np.flatnonzero(~needs & (groups.sizes > HUGE)).tolist():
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
            needs[suspect] = _revisits(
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


def _revisits(points: Points, offsets: Ints, progress: Progress) -> Bools:
    """Groups whose steps leap over nearer points, or that pass many places more often than there and back."""
    group = runs.run_of_member(offsets)
    kept = np.sort(distinct(points, group))
    points, group = points[kept], group[kept]
    offsets = runs.offsets_of(np.bincount(group))
    width, has_lines = estimate_width(points, offsets, None, progress)
    is_memoryless = _is_memoryless(points, offsets)
    # One point per stay in a square, so that neither a stop nor a fast receiver fills a neighbourhood.
    local = points / (VISIT / 2 * width[group])
    moved = runs.offsets_of_labels(cell_keys(local, group))[:-1]
    points, group = points[moved], group[moved]
    offsets = runs.offsets_of(np.bincount(group))

    centre, sampled = evenly_chosen(offsets, np.minimum(runs.sizes_of(offsets), SAMPLES))
    own = group[centre]
    distance, near = Index(points, group).nearest(points[centre], own, NEIGHBOURS, progress)
    first, last = offsets[own, None], offsets[own + 1, None] - 1
    step = np.abs(points[np.clip(centre[:, None] + [-1, 1], first, last)] - points[centre, None])
    leaps = (step.mean(axis=1) > 2 * distance[:, 4]) & (step.min(axis=1) > LEAP * width[own])

    # The step that leaves a neighbour is a visit if it comes close.
    edge = points[np.minimum(near + 1, last)] - points[near]
    seen = (points[centre, None] - points[near]) * unit(edge).conj()
    radius = VISIT * width[own, None]
    is_visit = np.isfinite(distance) & (np.abs(seen - np.clip(seen.real, 0, np.abs(edge))) < radius)
    visit = np.sort(np.where(is_visit, near, centre[:, None]), axis=1)
    earlier, later = visit[:, :-1], visit[:, 1:]
    # Two visits are separate when the walk spends most of the time between them elsewhere.
    away = sum(
        np.abs(points[earlier + (later - earlier) * fifths // 5] - points[centre, None]) > 3 * radius
        for fifths in range(1, 5)
    )
    is_return = (away >= 3) & (later - earlier >= FEW // 2)
    heading = [points[np.minimum(at + 4, last)] - points[np.maximum(at - 4, first)] for at in (earlier, later)]
    is_repeat = is_return & ((unit(heading[0]) * unit(heading[1]).conj()).real > 0.7)
    is_odd = leaps | (is_return.sum(axis=1) >= 2) | is_repeat.any(axis=1)
    # Places count by the length of line that they stand for, or a long stop would decide.
    span = np.where(np.isfinite(distance[:, 4]), np.minimum(distance[:, 4], 1e30), 0)
    span = np.minimum(span, runs.spread(runs.quantiles(span, sampled, 0.96), sampled))
    is_disordered = runs.sums(is_odd * span, sampled) > ODD_SHARE * runs.sums(span, sampled)
    return is_disordered & (has_lines | is_memoryless)
