"""The final fit, in which all lines compete for the original points at once."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Bools, Floats, Ints, Points
from ...base.progress import Progress
from ...geometry.moments import Moments
from ..strokes import Stroke, fits_of, join
from .cloud import Cloud
from .follow import CORE, FLANK, SETTLED, SHARPEST, line_odds

MAX_ROUNDS = 6
OVERHANG = 1.2  # spacings past its end, within which a line may still gain a point


class Settled(NamedTuple):
    """Lines, and their points line after line."""

    members: Ints
    offsets: Ints
    fit: Moments
    ends: Points  # (lines, 2)
    signif: Floats


class _Mixture(NamedTuple):
    """The pairs of a line and a point near it, line after line; and the lines."""

    point: Ints
    along: Floats
    density: Floats  # of the line's points there, per square metre
    clutter: Floats
    offsets: Ints
    fit: Moments
    sigma: Floats
    total: Floats  # of the points on it


def settle(
    cloud: Cloud, points: Points, spans: Points, strokes: list[Stroke], max_gap: float | None, progress: Progress
) -> Settled:
    """`points` are the cloud's, where they were before any dithering. Each stands for a piece of path, its span."""
    mixture = _mixture(cloud, points, spans, strokes, progress)
    # Two pieces of a line may show that they are one only when they have shared out its points.
    needed = [
        replace(strokes[k], axis=strokes[k].axis.onto(fit), fit=fit, width=2 * CORE * mixture.sigma[k])
        for k in np.flatnonzero(_is_needed(mixture))
        for fit in [mixture.fit.take(k)]
    ]
    if 0 < len(needed := join(needed, progress)) < len(strokes):
        strokes, mixture = needed, _mixture(cloud, points, spans, needed, progress)
    return _pieces(mixture, spans, np.array([stroke.signif for stroke in strokes]), max_gap)


def _mixture(cloud: Cloud, points: Points, spans: Points, strokes: list[Stroke], progress: Progress) -> _Mixture:
    """The strokes refitted together, by EM."""
    lengths, sigma = np.array([(s.axis.length, s.width / (2 * CORE)) for s in strokes]).T
    near, clutter = [], np.empty(len(strokes))
    for number, (stroke, own) in enumerate(zip(strokes, sigma)):
        progress.check()
        index, local = cloud.around(stroke.axis, FLANK * own, OVERHANG * stroke.axis.length / float(stroke.fit.weight))
        clutter[number] = cloud.as_clutter[index[np.abs(local.imag) > CORE * own]].sum() + 0.5
        near.append(index)
    clutter /= 2 * (FLANK - CORE) * sigma * lengths  # per square metre
    point, offsets = np.concatenate(near), runs.offsets_of(np.array([len(index) for index in near]))
    places, spans, line = points[point], spans[point], runs.run_of_member(offsets)
    weights = np.where(spans != 0, np.abs(spans) * (np.count_nonzero(spans) / (np.abs(spans).sum() + TINY)), 1)
    fit = fits_of(strokes)
    count, least_sigma, clutter = fit.weight, SHARPEST * lengths, clutter[line]
    local = (places - fit.centre[line]) * fit.direction.conj()[line]
    for _ in range(MAX_ROUNDS):
        progress.check()
        density = line_odds(local.imag, (sigma**2)[line], (count / lengths)[line])
        shares = density / (np.bincount(point, density)[point] + clutter)
        before, count = sigma, runs.sums(shares, offsets)
        fit = Moments.of_runs(places, offsets, shares * weights)
        local = (places - fit.centre[line]) * fit.direction.conj()[line]
        variance = fit.across / np.maximum(fit.weight, TINY) * count / np.maximum(count - 2, 1)
        sigma = np.maximum(np.sqrt(variance), least_sigma)
        if np.abs(sigma / before - 1).max() < SETTLED:
            break
    return _Mixture(point, local.real, density, clutter, offsets, fit, sigma, count)


def _pieces(mixture: _Mixture, spans: Points, signif: Floats, max_gap: float | None) -> Settled:
    point, along, density, clutter, offsets, fit, *_ = mixture
    line = runs.run_of_member(offsets)
    # A point that two lines share, as at a corner, goes to one but carries both to their ends.
    likely = np.flatnonzero(density > clutter)
    if max_gap:
        likely = likely[np.lexsort((along[likely], line[likely]))]
    point, line, along = point[likely], line[likely], along[likely]
    half = np.abs((spans[point] * fit.direction.conj()[line]).real) / 2
    is_first = np.ones(len(point), bool)
    is_first[1:] = (line[1:] != line[:-1]) | (np.diff(along) - half[1:] - half[:-1] > (max_gap or np.inf))
    pieces = runs.offsets_at(is_first)
    parent = line[pieces[:-1]]
    extents = np.column_stack([runs.minima(along - half, pieces), runs.maxima(along + half, pieces)])
    ends = fit.centre[parent, None] + fit.direction[parent, None] * extents
    is_owned = _is_densest(point, density[likely])
    sizes = runs.sums(is_owned, pieces, np.intp)
    is_kept = sizes > 2
    members = point[is_owned & runs.spread(is_kept, pieces)]
    parent = parent[is_kept]
    return Settled(members, runs.offsets_of(sizes[is_kept]), fit.take(parent), ends[is_kept], signif[parent])


def _is_needed(mixture: _Mixture) -> Bools:
    """Not the lines that owe most of their evidence to points of larger ones, which may line up by chance."""
    point, _, density, clutter, offsets, _, _, count = mixture
    shared = np.flatnonzero(np.bincount(point)[point] > 1)
    shared = shared[np.lexsort((-runs.spread(count, offsets)[shared], point[shared]))]
    rivals = clutter.copy()
    rivals[shared] += runs.sums_before(density[shared], runs.offsets_of_labels(point[shared]))
    alone, added = (runs.sums(np.log1p(density / others), offsets) - count for others in (clutter, rivals))
    return (alone - added <= np.abs(added)) & (count > 2)


def _is_densest(point: Ints, density: Floats) -> Bools:
    """Of the pairs of each point, the one with the highest density."""
    is_densest = np.bincount(point)[point] == 1
    shared = np.flatnonzero(~is_densest)
    shared = shared[np.argsort(-density[shared], kind="stable")]
    is_densest[shared[np.unique(point[shared], return_index=True)[1]]] = True
    return is_densest
