"""Heights and measures at the vertices of fitted lines, from those of the points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, as_points
from ..base.results import NONE, Status
from ..geometry.fitted import FittedLines

SCREENINGS = 2  # the second one sees residuals that the worst values no longer bend
BLUNDER = 4.5  # standard deviations from the median of its neighbours
NEIGHBOURS = 3  # on each side, so that a burst of three is still outvoted
MEDIAN_SIZE = 0.6745  # of unit Gaussian noise
ROUNDING = 1e-12  # of the values: smaller residuals are no evidence
STIFFNESS = 1e-9  # settles a vertex that no point does, by interpolation
WINDOWS = 10  # around a vertex, each half as wide as the last
MIN_WINDOW = 3  # points
CONFIDENCE = 2.2  # standard errors within which a wider window must agree with all narrower ones


@dataclass(frozen=True)
class _Samples:
    """Values in order along the lines."""

    values: Floats
    start: Ints  # the vertex that each one's segment leaves
    share: Floats  # of the way along that segment
    held: Bools
    offsets: Ints  # (lines + 1,)

    def residuals(self, at_vertex: Floats) -> Floats:
        return self.values - at_vertex[self.start] * (1 - self.share) - at_vertex[self.start + 1] * self.share


def fit_ordinate(fitted: FittedLines, values: Floats, *, is_height: bool, straight: bool = False) -> Floats:
    """A value for each vertex, from one for each input point. NaN on a line whose points have none.

    Bad values are ignored. A vertex gets the value at its own place, even where the values curve along a
    segment; with `straight`, each segment is the regression line of its values instead. Lines that share an
    end, and the two ends of a ring, agree on a height, but not on a measure.
    """
    geometry = fitted.geometry
    samples = _sample(fitted, values)
    is_kept = np.ones(len(samples.values), bool)
    at_vertex = _solve(samples, is_kept, fitted)
    if not len(is_kept):
        return at_vertex
    for _ in range(SCREENINGS):
        is_good = _screen(samples, samples.residuals(at_vertex))
        if (is_good == is_kept).all():
            break
        is_kept = is_good
        at_vertex = _solve(samples, is_kept, fitted)
    if not straight:
        at_vertex += _local_corrections(samples, is_kept, at_vertex)
    is_held = _pin(samples, at_vertex)
    if is_height:
        ends = np.concatenate([geometry.offsets[:-1], geometry.offsets[1:] - 1])
        places, group = as_points(geometry.vertices)[ends], np.tile(fitted.lines.group, 2)
        order = np.lexsort([places.imag, places.real, group])
        meetings = runs.offsets_at(np.append(True, (np.diff(places[order]) != 0) | (np.diff(group[order]) != 0)))
        at_vertex[ends[order]] = _agreed(at_vertex[ends[order]], is_held[ends[order]], meetings)
    return at_vertex


def _sample(fitted: FittedLines, values: Floats) -> _Samples:
    points, segments = fitted.points, fitted.segments
    used = np.flatnonzero(points.supports_line & (points.segment != NONE) & (np.abs(values) < 1 / np.sqrt(TINY)))
    segment = points.segment[used]
    share = ((points.chainage[used] - segments.chainage[segment]) / (segments.length[segment] + TINY)).clip(0, 1)
    order = np.argsort(2 * segment + share, kind="stable")
    used, segment = used[order], segment[order]
    start = fitted.geometry.segment_starts[segment]
    offsets = np.searchsorted(start, fitted.geometry.offsets)
    return _Samples(values[used], start, share[order], points.status[used] == Status.HELD, offsets)


def _solve(samples: _Samples, is_kept: Bools, fitted: FittedLines) -> Floats:
    """Least squares, with the values linear along each segment: one tridiagonal system for all lines."""
    offsets, count = fitted.geometry.offsets, len(fitted.geometry.vertices)
    if not len(is_kept):
        return np.full(count, np.nan)
    # Centre first: times as measures are large numbers that differ little.
    kept = runs.sums(is_kept, samples.offsets, np.intp)
    means = runs.sums(samples.values * is_kept, samples.offsets) / np.where(kept, kept, np.nan)
    centred = np.where(is_kept, samples.values - runs.spread(means, samples.offsets), 0)
    after = samples.share * is_kept
    before = is_kept - after

    def total(terms: Floats) -> Floats:
        return np.bincount(samples.start, terms, count)

    link = np.zeros(count)
    lengths = fitted.segments.length
    link[fitted.geometry.segment_starts] = STIFFNESS * np.clip(lengths.mean() / (lengths + TINY), 1e-2, 1e2)
    diagonal = total(before**2) + link + np.roll(total(after**2) + link, 1) + 1e-4 * STIFFNESS
    right = total(before * centred) + np.roll(total(after * centred), 1)
    solution = solveh_banded([diagonal, total(before * after) - link], right, lower=True)
    return solution + runs.spread(means, offsets)


def _noise(samples: _Samples, residuals: Floats) -> Floats:
    """For each line, from each value's offset from its neighbours' chord, which a smooth misfit hardly affects."""
    steps = np.diff(samples.start + samples.share) + TINY
    share, bulge = steps[:-1] / (steps[:-1] + steps[1:]), np.full(len(residuals), np.nan)
    bulge[1:-1] = residuals[1:-1] - residuals[:-2] * (1 - share) - residuals[2:] * share
    bulge[1:-1] /= np.sqrt(1 + share**2 + (1 - share) ** 2)
    bulge[runs.edges(samples.offsets, 1, 1)] = np.nan
    return np.nan_to_num(runs.quantiles(np.abs(bulge).clip(max=1e30), samples.offsets)) / MEDIAN_SIZE


def _screen(samples: _Samples, residuals: Floats) -> Bools:
    offsets = samples.offsets
    sizes = runs.sizes_of(offsets)
    # Noise is underestimated from few values, so a short line asks for more.
    limit = runs.spread(BLUNDER * (1 + 4 / np.maximum(sizes, 1)) * _noise(samples, residuals), offsets)
    limit += ROUNDING * np.abs(samples.values) + 100 * STIFFNESS * np.abs(np.diff(samples.values)).max(initial=0)
    suspect = np.flatnonzero((np.abs(residuals) > limit) & ~samples.held)
    line = np.searchsorted(offsets, suspect, "right") - 1
    first, last = offsets[line], offsets[line + 1] - 1
    start = np.maximum(np.minimum(suspect - NEIGHBOURS, last - 2 * NEIGHBOURS), first)
    window = np.minimum(start[:, None] + np.arange(2 * NEIGHBOURS + 1), last[:, None])
    is_good = np.ones(len(residuals), bool)
    # On a hill that the segment cuts through, the residuals themselves have a slope.
    slope = np.sort(np.abs(np.diff(residuals[window], axis=1)), axis=1)[:, 1]
    expected = np.median(residuals[window], axis=1)
    is_good[suspect] = np.abs(residuals[suspect] - expected) <= limit[suspect] + NEIGHBOURS * slope
    return is_good


def _local_corrections(samples: _Samples, is_kept: Bools, at_vertex: Floats) -> Floats:
    """Where the residuals near a vertex contradict the fit, what the widest window that agrees with them adds."""
    residuals = samples.residuals(at_vertex)
    noise = runs.spread(_noise(samples, residuals), samples.offsets)
    is_used = is_kept & (np.bincount(samples.start)[samples.start] >= 2 * MIN_WINDOW)
    start, share, residuals = samples.start[is_used], samples.share[is_used], residuals[is_used]
    # Each half of a segment informs the vertex at its end.
    halves = runs.offsets_of_labels(2 * start + (share > 0.5))
    vertex, noise = (start + (share > 0.5))[halves[:-1]], noise[is_used][halves[:-1], None]
    distance = np.minimum(share, 1 - share)
    window = (np.frexp(distance + TINY)[1] + WINDOWS).clip(0, WINDOWS - 1)
    cell = runs.run_of_member(halves) * WINDOWS + window
    n, d, dd, r, dr = (
        np.bincount(cell, terms, len(vertex) * WINDOWS).reshape(-1, WINDOWS).cumsum(axis=1)
        for terms in (None, distance, distance**2, residuals, distance * residuals)
    )
    determinant = n * dd - d * d
    is_valid = (n >= MIN_WINDOW) & (determinant > 1e-6 * n * dd)
    determinant = np.where(is_valid, determinant, 1)
    intercept, variance = (dd * r - d * dr) / determinant, dd / determinant
    margin = np.where(is_valid, CONFIDENCE * noise * np.sqrt(variance), np.inf)
    low, high = np.maximum.accumulate(intercept - margin, axis=1), np.minimum.accumulate(intercept + margin, axis=1)
    widest = np.arange(len(vertex)), (low <= high).sum(axis=1) - 1
    is_needed = (widest[1] < WINDOWS - 1) | (np.abs(intercept[widest]) > 1.5 * margin[widest])
    weight = np.where(is_needed & is_valid[widest], 1 / (variance[widest] + TINY), 0)
    count = len(at_vertex)
    return np.bincount(vertex, weight * intercept[widest], count) / (np.bincount(vertex, weight, count) + TINY)


def _pin(samples: _Samples, at_vertex: Floats) -> Bools:
    """A vertex on a held point, or on the only point near it, takes exactly its value. Returns which are held."""
    nearest = samples.start + (samples.share > 0.5)
    is_alone = np.bincount(nearest)[nearest] == 1
    is_on = np.minimum(samples.share, 1 - samples.share) < 1e-6
    at_vertex[nearest[is_on & (is_alone | samples.held)]] = samples.values[is_on & (is_alone | samples.held)]
    return np.bincount(nearest[is_on & samples.held], minlength=len(at_vertex)) > 0


def _agreed(values: Floats, is_held: Bools, offsets: Ints) -> Floats:
    """Each run's mean, of its held values if it has any. Equal values stay exactly as they are."""
    values = np.where(is_held == runs.spread(runs.maxima(is_held, offsets), offsets), values, np.nan)
    top = runs.reduce(np.fmax, values, offsets, np.nan)
    below = runs.sums(np.nan_to_num(runs.spread(top, offsets) - values), offsets)
    return runs.spread(top - below / np.maximum(runs.sums(values == values, offsets, np.intp), 1), offsets)
