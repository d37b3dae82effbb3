"""The final fit, in which all lines compete for the original points at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Bools, Floats, Ints, Points
from ...base.progress import Progress
from ...base.results import NONE
from ...geometry.moments import Moments
from ..strokes import Stroke
from .cloud import Cloud
from .follow import CORE, FLANK, HOPELESS, SHARPEST, line_odds

ROUNDS = 6
OVERHANG = 1.2  # spacings past its end, within which a line may still gain a point
FEWEST_IN_PIECE = 3


class Settled(NamedTuple):
    """Lines, and their points line after line, in order along each."""

    members: Ints
    offsets: Ints
    fit: Moments
    ends: Points  # (lines, 2)
    signif: Floats


def settle(
    cloud: Cloud, points: Points, spans: Points, strokes: list[Stroke], max_gap: float | None, progress: Progress
) -> Settled:
    """Refit the strokes as one mixture.

    `points` are the cloud's, where they were before any dithering. Each stands for a piece of path, its span.
    """
    is_path = spans != 0
    weights = np.ones(len(points))
    weights[is_path] = np.abs(spans[is_path]) / np.abs(spans).sum() * np.count_nonzero(is_path)
    near = []
    for stroke in strokes:
        progress.check()
        spacing = stroke.axis.length / stroke.fit.weight[0]
        index, local = cloud.around(stroke.axis, FLANK * stroke.width / (2 * CORE), OVERHANG * spacing)
        near.append(index[np.argsort(local.real)])
    point, offsets = np.concatenate(near), runs.offsets_of(np.array([len(index) for index in near]))
    line = runs.run_of_member(offsets)
    fit = Moments(*map(np.concatenate, zip(*(stroke.fit for stroke in strokes))))
    lengths, sigma, signif = np.array([(s.axis.length, s.width / (2 * CORE), s.signif) for s in strokes]).T
    flank = (FLANK - CORE) * sigma
    is_clutter = np.abs(_local(points[point], fit, line).imag) > (CORE * sigma)[line]
    clutter = (runs.sums(is_clutter * cloud.as_clutter[point], offsets) + 0.5) / (2 * flank * lengths)
    count, least_sigma = fit.weight, np.maximum(SHARPEST * lengths, sigma / 4)
    for turn in range(ROUNDS):
        progress.check()
        density = line_odds(_local(points[point], fit, line).imag, (sigma**2)[line], (count / lengths)[line])
        shares = density / (np.bincount(point, density)[point] + clutter[line])
        count = runs.sums(shares, offsets)
        if turn == ROUNDS // 2:
            count[_is_redundant(point, offsets, shares, count)] = 0
        fit = Moments.of_runs(points[point], offsets, shares * weights[point])
        variance = fit.across / np.maximum(fit.weight, TINY) * count / np.maximum(count - 2, 1)
        sigma = np.maximum(np.sqrt(variance), least_sigma)
    is_likely = density > clutter[line]
    by_density = np.flatnonzero(is_likely)[np.argsort(density[is_likely], kind="stable")]
    owner = np.full(len(points), NONE)
    owner[point[by_density]] = line[by_density]
    # A point that two lines share, as at a corner, goes to one but carries both to their ends.
    point, line = point[is_likely], line[is_likely]
    along = _local(points[point], fit, line).real
    order = np.lexsort((along, line))
    point, line, along = point[order], line[order], along[order]
    half = np.abs((spans[point] * fit.direction.conj()[line]).real) / 2
    is_first = np.ones(len(point), bool)
    is_first[1:] = (line[1:] != line[:-1]) | (np.diff(along) - half[1:] - half[:-1] > (max_gap or np.inf))
    pieces = runs.offsets_at(is_first)
    parent = line[pieces[:-1]]
    extents = np.column_stack([runs.minima(along - half, pieces), runs.maxima(along + half, pieces)])
    ends = fit.centre[parent, None] + fit.direction[parent, None] * extents
    is_owned = owner[point] == line
    sizes = runs.sums(is_owned, pieces, np.intp)
    is_kept = sizes >= FEWEST_IN_PIECE
    members = point[is_owned & runs.spread(is_kept, pieces)]
    parent = parent[is_kept]
    return Settled(members, runs.offsets_of(sizes[is_kept]), fit.take(parent), ends[is_kept], signif[parent])


def _is_redundant(point: Ints, offsets: Ints, shares: Floats, count: Floats) -> Bools:
    """The lines that add little, since much larger ones account for their points as well."""
    evidence = runs.sums(-np.log(np.maximum(1 - shares, TINY)), offsets) - count
    largest = np.zeros(point.max() + 1)
    np.maximum.at(largest, point, np.where(shares > 0.1, runs.spread(count, offsets), 0))
    shared = runs.sums(shares * (largest[point] > 2 * runs.spread(count, offsets)), offsets)
    return (evidence < 2 * HOPELESS) & (shared > count / 3)


def _local(points: Points, fit: Moments, line: Ints) -> Points:
    return (points - fit.centre[line]) * fit.direction.conj()[line]
