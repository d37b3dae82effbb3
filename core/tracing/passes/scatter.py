"""How far the passes of one path lie apart. Each is smooth by itself, so the scale is found only between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints
from ...base.progress import Progress
from ...geometry.neighbours import Index, cell_keys, evenly_chosen, least_of_each
from ...geometry.paths import offsets_of_groups
from ...ordered.courses import Courses
from ...ordered.times import GOOD_RECEIVER, POOR_RECEIVER
from .sampling import least_step, sample

ROAD = 6.0  # metres: two lanes
SEARCH = 40.0  # metres to each side of a pass
PROBES, PAIRS = 1000, 100  # cross-sections of a group; fewer if they would pass more samples for each that it has
PARALLEL = 0.9  # cosine
SOON, BRAID = 4, 0.02  # samples, and the share of the meetings at which a receiver's passes cross within so many
DRAWN = 0.1  # metres; lines that cross by less may be copies of one
BRAIDED = 2.5  # the median distance between passes over its spread; errors with a mean of zero give 1.3


class Known(NamedTuple):
    is_named: Bools  # (groups,) the user has told the passes apart
    is_logged: Bools  # (groups,) a receiver's times come with them
    one_path: bool  # each group gives exactly one line


class Scatter(NamedTuple):
    """(groups,)"""

    deviation: Floats  # of a pass from its path
    scale: Floats  # the same, or more, to allow for the width of a road
    widest: Floats  # the same, if even the farthest passes are on the path
    jitter: Floats  # of a fix from its pass
    repeats: Bools  # some passes coincide


def measure_scatter(courses: Courses, known: Known, progress: Progress) -> Scatter:
    (is_named, is_logged, one_path), paths, count = known, courses.paths, len(known.is_named)
    by_group = offsets_of_groups(paths.group, count)
    jitter = runs.quantiles(courses.jitter[paths.path], by_group)
    search = np.maximum(SEARCH, is_named * runs.quantiles(paths.steps, by_group))
    step = np.maximum(np.minimum(search / 8, runs.sums(paths.steps, by_group) / 100), least_step(courses, count))
    group, apart, is_opposed, crosses, is_nearest, probes = _cross_sections(courses, step, search, progress)
    # Without times, a way back may be the other side of a wall or a strip, but those never cross each other.
    is_logged = is_logged | (np.bincount(group, crosses - BRAID, count) > 1)
    is_gps = is_named | is_logged
    along, against = (_nearest_mode(group[own], apart[own], count) for own in (~is_opposed, is_opposed))
    # Passes in opposite directions may be on two carriageways, so they count only where there are few others.
    is_against = (along[0] > against[0] + ROAD) | ((against[2] > 4 * along[2]) & ~(against[0] > along[0] + ROAD))
    is_against &= is_gps
    middle, spread, pairs = np.where(is_against, against, along)
    # Lines that keep their distance are rows or switchbacks, unless one road and a receiver's bias explain that.
    breadth = ROAD + POOR_RECEIVER * (is_named | (against[2] > 4 * along[2]))
    is_biased = (middle < breadth) & (is_named | is_logged & (middle < 8 * spread))
    is_one = (middle <= BRAIDED * np.maximum(spread, jitter / 2)) | is_biased
    # Among many rows, all distances occur. The nearest is always the same.
    spacing, play, rows = _nearest_mode(group[is_nearest], apart[is_nearest], count)
    is_one &= is_named | ~(spacing > 2 * BRAIDED * play) | (np.bincount(group, minlength=count) < 2 * rows)
    deviation = np.nan_to_num(np.where(is_one, middle, spread))
    # Passes come near each other by chance, too. Only laps, or a long way together, show an error larger than usual.
    usual = np.where(is_logged, POOR_RECEIVER, np.minimum(POOR_RECEIVER, 3 * jitter))
    is_along, is_likely = pairs > probes / 2, middle < SEARCH / 4
    is_lap = is_along & is_likely & ~is_against & (middle < 0.7 * BRAIDED * spread)
    is_lap &= middle < runs.sums(paths.steps, by_group) / 100
    is_shown = np.where(is_named, one_path | is_along | is_likely, is_lap)
    deviation = np.where(is_shown, deviation, np.minimum(deviation, np.maximum(usual, jitter)))
    deviation = np.maximum(deviation, np.where(pairs > 0, step / 1000, np.maximum(jitter, step / 1000)))
    every = apart[np.argsort(group, kind="stable")]
    median, widest = runs.quantiles(every, offsets_of_groups(group, count), np.c_[[0.5, 0.9]])
    deviation = np.fmax(deviation, one_path * median)
    # A receiver's slow errors are no smaller than its jitter.
    least = np.maximum(np.minimum(GOOD_RECEIVER, 5 * deviation), jitter)
    scale = np.maximum(deviation, (is_one & (is_gps | is_shown)) * least)
    # Logs that only meet show no scatter, but have it all the same.
    scale = np.maximum(scale, GOOD_RECEIVER * (is_named & known.is_logged & (100 * pairs < probes)))
    is_close = (apart < 2 * scale[group]) & (~is_opposed | is_gps[group])
    return Scatter(
        deviation, scale, np.fmax(widest / 2, scale), jitter, is_one & (np.bincount(group, is_close, count) > 2)
    )


def _cross_sections(
    courses: Courses, step: Floats, search: Floats, progress: Progress
) -> tuple[Ints, Floats, Bools, Bools, Bools, Ints]:
    """For each pass that a cross-section of another meets: its group, its distance, whether it is opposed, whether
    the two soon cross, and whether it is the nearest. And the number of cross-sections of each group.
    """
    samples = sample(courses, step, step, step)
    even = samples.paths
    progress.check()
    # Midway along a long chord, a pass is off for want of fixes.
    usual = runs.quantiles(samples.slack, offsets_of_groups(even.group, len(step)))
    is_sure = samples.slack <= np.maximum(usual, 1.01)[even.group] + 1e-6
    sure = offsets_of_groups(even.group[is_sure], len(step))
    local = even.place / (search / step + 1)[even.group]
    _, first, filled = np.unique(cell_keys(local, even.group), return_index=True, return_counts=True)
    crowd = np.bincount(even.group[first], filled**2.0, len(step)) / (runs.sizes_of(sure) + 1)
    budget = np.minimum(PAIRS * runs.sizes_of(sure), PROBES**2)
    counts = np.minimum(runs.sizes_of(sure) // 2, np.minimum(budget / (crowd + 1) + 2, PROBES)).astype(np.intp)
    probe = np.flatnonzero(is_sure)[evenly_chosen(sure, counts)[0]]
    progress.check()
    own, other = Index(local, even.group).pairs_with(local[probe], even.group[probe], 1)
    progress.check()
    is_abreast = np.abs(((even.place[other] - even.place[probe][own]) * even.tangent[probe].conj()[own]).real) < 2
    own, other = probe[own[is_abreast]], other[is_abreast]
    start, end = (even.place[np.array([other, even.shifted(1, other)])] - even.place[own]) * even.tangent[own].conj()
    is_met = ((start.real < 0) != (end.real < 0)) & (np.abs((end - start).real) > PARALLEL * np.abs(end - start))
    is_met &= (np.abs(other - own) > 2) | (even.path[other] != even.path[own])
    own, other, start, chord = own[is_met], other[is_met], start[is_met], (end - start)[is_met]
    aside, is_self = start.imag - start.real * chord.imag / chord.real, even.path[own] == even.path[other]
    # Among switchbacks, only the nearest leg of another pass is the same one. Without another, laps must tell.
    keep = np.zeros(len(own), bool)
    keep[least_of_each(own.astype(np.int64) * len(even.offsets) + even.path[other], np.abs(aside))] = True
    keep = np.where(is_self, ~np.isin(own, own[~is_self]) & (keep | (chord.real > 0)), keep) & is_sure[other]
    own, other, is_opposed, group = own[keep], other[keep], chord.real[keep] < 0, even.group[own[keep]]
    ahead, theirs = even.shifted(SOON, own), even.shifted(np.where(is_opposed, -SOON, SOON), other)
    later = (even.place[theirs] - even.place[ahead]) * even.tangent[ahead].conj()
    aside, later_aside = aside[keep] * step[group], later.imag * step[group]
    crosses = (aside * later_aside < -(DRAWN**2)) & (np.abs(later.real) < 2) & (np.abs(later_aside - aside) < ROAD)
    crosses &= (np.abs(other - own) > 4 * SOON) & (np.abs((even.tangent[ahead] / even.tangent[theirs]).real) > PARALLEL)
    is_nearest = np.isin(np.arange(len(own)), least_of_each(own, np.abs(aside)))
    return group, np.abs(aside), is_opposed, crosses, is_nearest, counts


def _nearest_mode(group: Ints, apart: Floats, count: int) -> Floats:
    """(3, groups) the median, spread and number of the distances that belong together with the shortest.

    For Gaussian errors, the median distance between two passes is about the standard deviation of one.
    """
    offsets, apart = offsets_of_groups(group, count), apart[np.argsort(group, kind="stable")]
    # Copies of one track say nothing about the error.
    apart = np.where(apart > runs.spread(runs.maxima(apart, offsets), offsets) / 1e6, apart, np.nan)
    low = middle = runs.quantiles(apart, offsets, 0.25)
    for _ in range(4):
        is_near = apart <= 4 * runs.spread(middle, offsets)
        low, middle = runs.quantiles(np.where(is_near, apart, np.nan), offsets, np.c_[[0.25, 0.5]])
    return np.array([middle, (middle - low) / 0.675, runs.sums(is_near, offsets, np.intp)])
