"""Whether a group's stored order walks along its lines."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints, Points, squared
from ..base.chains import Chains
from ..base.progress import SILENT, Progress
from ..geometry.moments import Moments
from ..geometry.neighbours import Index, cell_keys, distinct, evenly_chosen
from ..ordered.screens import better_fixes, screen_order
from ..ordered.tours import MEMORYLESS
from .width import estimate_width

SAMPLES = 100  # places per group at which to look for leaps
ODD_SHARE = 0.3  # of the places, above which the stored order is given up
LEAP = 8.0  # in widths; a longer step is no jitter


def needs_tracing(groups: Chains, progress: Progress = SILENT) -> Bools:
    """For each group: its points are shuffled, or sorted by a coordinate."""
    needs, is_suspect = screen_order(groups)
    if is_suspect.any():
        suspect = better_fixes(groups.take(np.flatnonzero(is_suspect)))
        needs[is_suspect] = _leaps(suspect.points, suspect.offsets, progress)
    return needs


def _leaps(points: Points, offsets: Ints, progress: Progress) -> Bools:
    """Groups whose steps leap over nearer points."""
    group = runs.run_of_member(offsets)
    kept = np.sort(distinct(points, group))
    points, group = points[kept], group[kept]
    offsets = runs.offsets_of(np.bincount(group))
    width, has_lines = estimate_width(points, offsets, progress)
    moments = Moments.of_runs(points, offsets)
    is_memoryless = runs.sums(squared(runs.steps(points, offsets)), offsets) > MEMORYLESS * moments.power
    # A short, broad band has no room for a step of many widths. Its steps are then held against its own size.
    radius = runs.quantiles(np.abs(points - moments.centre[group]), offsets)
    jitter = np.minimum(LEAP * width, np.where(is_memoryless, radius / 2, np.inf))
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
    leaps = (step.mean(axis=1) > 2 * distance[:, 4]) & (step.min(axis=1) > jitter[own])
    # Sparse passes leap over each other's fixes too, but they go on the way they came.
    leaps &= (chord[:, 0] * chord[:, 1].conj()).real > -step.prod(axis=1) / 2
    # Places count by the length of line that they stand for, or a long stop would decide.
    span = np.where(np.isfinite(distance[:, 4]), np.minimum(distance[:, 4], 1e30), 0)
    span = np.minimum(span, runs.spread(runs.quantiles(span, sampled, 0.96), sampled))
    is_disordered = runs.sums(leaps * span, sampled) > ODD_SHARE * runs.sums(span, sampled)
    return is_disordered & (has_lines | is_memoryless)
