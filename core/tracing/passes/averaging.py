"""What more can be done where the user says that the passes of a group all follow one path."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Bools, Floats, Points, squared
from ...geometry.neighbours import least_of_each, totals
from ...geometry.paths import Paths, between, offsets_of_groups
from .scatter import PARALLEL

MAIN = 0.8  # of a network's length, a line that is the path; and of the path's extent, a pass that spans it
SHORT, BLURRED = 100.0, 10.0  # in scales; on a path of the latter length, no bend or partial pass can be told
STRAY = 3.0  # times the median distance from the mean; a pass so far off has half a say


def is_segment(passes: Paths, scale: Floats) -> Bools:
    """The groups whose path is short and straight, and spanned by their passes."""
    by_group = offsets_of_groups(passes.group[passes.offsets[:-1]], len(scale))
    lengths, chords = runs.sums(passes.steps, passes.offsets), np.abs(np.diff(passes.place[passes.ends])[:, 0])
    length, chord = (runs.quantiles(own, by_group, 0.95) for own in (lengths, chords))
    is_spanned = runs.sums(chords, by_group) > MAIN * runs.sizes_of(by_group) * chord
    # Tracks in relay are alike in length too, but lie beyond each other.
    middle, count = passes.place[passes.ends].mean(axis=1), np.maximum(runs.sizes_of(by_group), 1)
    apart = np.abs(middle - runs.spread(runs.sums(middle, by_group) / count, by_group))
    is_spanned &= runs.quantiles(apart, by_group) < (1 - MAIN) * chord
    return length < scale * np.where(is_spanned & (chord > PARALLEL * length), SHORT, BLURRED)


def main_lines(lines: Paths, is_ring: Bools, passes: Paths, farthest: Floats) -> tuple[Paths, Bools]:
    """For each group, its main line, or else the shortest pass that spans the path; a long one is a wild one.

    `farthest` is how far each group's passes can stray.
    """
    both = lines.joined(passes)
    length, group = runs.sums(both.steps, both.offsets), both.group[both.offsets[:-1]]
    is_line = np.arange(len(length)) < len(is_ring)
    extent = runs.maxima(np.abs(both.place - both.place[both.offsets[both.path]]), both.offsets)
    usual = MAIN * runs.quantiles(extent[~is_line], offsets_of_groups(group[~is_line]), MAIN)[group]
    best = least_of_each(group, np.where(is_line | (extent < usual), np.inf, length / (extent + TINY)))
    row, whole = np.unique(group, return_inverse=True)[1], np.bincount(group, length * is_line)[group]
    # The path may go on beyond a junction.
    is_main = is_line & (length > np.maximum(MAIN * whole, np.minimum(whole, length[best][row]) - farthest[group]))
    best[row[is_main]] = np.flatnonzero(is_main)
    at, offsets = runs.members(both.offsets, best, np.zeros(len(best), bool))
    return Paths(both.place[at], offsets, both.group[at]), np.append(is_ring, False)[np.minimum(best, len(is_ring))]


def end_to_end(lines: Paths, passes: Paths, is_short: Bools) -> Paths:
    """The lines of the short groups replaced by the mean of their passes at equal shares of the way.

    There a pass is off along the path as much as across it, so the nearest place is not the corresponding one.
    """
    line = np.searchsorted(lines.group[lines.offsets[:-1]], passes.group[passes.offsets[:-1]])
    chord, own = (np.diff(paths.place[paths.ends])[:, 0] for paths in (lines, passes))
    sizes = runs.sizes_of(lines.offsets)[line]
    node, offsets = runs.ranges(lines.offsets[line], sizes), runs.offsets_of(sizes)
    start, end = np.where((own * chord[line].conj()).real > 0, passes.ends.T, passes.ends.T[::-1]).repeat(sizes, axis=1)
    share = runs.ranges(0 * sizes, sizes) / (sizes - 1).repeat(sizes)
    place: Points = between(passes.place, start + (end - start) * share)
    miss = runs.sums(squared(place - (totals(node, place, 0) / np.bincount(node))[node]), offsets)
    usual = STRAY**2 * runs.quantiles(miss, runs.offsets_of_labels(line))[line]
    weight = (1 / (1 + (miss / (usual + miss / 1e6 + TINY)) ** 2)).repeat(sizes)
    mean = totals(node, np.multiply(place, weight), 0) / np.bincount(node, weight)
    return replace(lines, place=np.where(is_short[lines.group], mean, lines.place))
