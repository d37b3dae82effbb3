"""The profile of each line as the engine finds it, and the blunders that it would take for shape."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Bools, Floats, Ints, Points
from ...base.chains import Chains
from ...base.options import FitOptions
from ...base.progress import Progress
from ...base.results import NONE, Status
from ...geometry.elements import Elements
from ...geometry.fitted import FittedLines
from ...model.drawn import has_pace
from ...model.noise import is_outlier, low_variance
from ...model.priors import PRIORS
from ..engine import fit_polylines
from .samples import SAME_STATION, Samples

STEEPEST = 0.7  # grade; a spike with such sides falls 20 degrees short of a right angle
ROUNDING = 1e-14  # of a value
LEG = 5  # points that establish a grade
FEWEST_PAIRS = 30  # of close points; with these, under 1% of noisy lines pass for rough ground
CLOSE = 0.2  # of the usual step, or of the noise in height: too little to count


def fit_knots(plan: FittedLines, samples: Samples, scale: Floats, progress: Progress) -> tuple[Samples, Bools, Floats]:
    """The knots, the samples that are blunders, and each line's noise in metres. `scale` is the metres in a value."""
    noise, is_blunder = np.full(len(scale), np.nan), np.zeros(len(samples.value), bool)
    varies, has_length = (
        runs.maxima(own, samples.offsets) > runs.minima(own, samples.offsets)
        for own in (samples.value, samples.station)
    )
    is_fitted = varies & has_length & (runs.sizes_of(samples.offsets) > 2)
    is_needed = varies[samples.line] | (np.diff(samples.line, prepend=-1) > 0)  # one knot holds a level line
    if not is_fitted.any():
        return samples.picked(is_needed), is_blunder, noise
    chosen = is_fitted[samples.line]
    knots, is_blunder[chosen], noise[is_fitted] = _fitted(plan, samples.picked(chosen), scale, progress)
    is_kept = ~np.isin(samples.line, knots.line)
    return knots.joined(samples.picked(is_needed & is_kept)), is_blunder & ~is_kept, noise


def _fitted(plan: FittedLines, samples: Samples, scale: Floats, progress: Progress) -> tuple[Samples, Bools, Floats]:
    """The same for the lines that have samples. One on rough ground gets no knots."""
    offsets = runs.offsets_of_labels(samples.line)
    chain, first, last = runs.run_of_member(offsets), samples.picked(offsets[:-1]), samples.picked(offsets[1:] - 1)
    line, span = first.line, last.station - first.station
    rise = (samples.value - first.value[chain]) * scale[samples.line]
    stretch = _stretch(rise, span, offsets)
    chains = Chains.of((samples.station - first.station[chain]) * stretch[chain] + 1j * rise, offsets)
    # Where the plan shows no noise and bends at most points, these were chosen as breaks, in height too.
    is_drawn = ~(plan.lines.noise > 0) & (2 * runs.sizes_of(plan.geometry.offsets) > plan.lines.n_points)
    chains = replace(chains, noise=np.where(is_drawn[line], 0, np.nan))
    chains = chains.holding(plan.points.status[samples.point] == Status.HELD)

    profile = fit_polylines(chains, FitOptions(), progress)
    noise, is_blunder, own = profile.lines.noise, profile.points.status == Status.OUTLIER, profile.geometry.line
    vertices = _run_out(profile.geometry, span * stretch, np.isfinite(noise))
    is_blunder[_level_spikes(profile, chains, vertices)] = True

    station = first.station[own] + vertices.real / stretch[own]
    station = np.maximum.accumulate(station.clip(first.station[own], last.station[own]))
    value = first.value[own] + vertices.imag / scale[line[own]]
    at = np.searchsorted(samples.station, station - SAME_STATION).clip(max=len(rise) - 1)
    is_through = vertices == chains.points[at]
    station[is_through], value[is_through] = samples.station[at[is_through]], samples.value[at[is_through]]
    station[1:] += 2 * SAME_STATION * (np.diff(station) < SAME_STATION)  # a wall's top and toe need their own
    knots = Samples(station, value, np.where(is_through, samples.point[at], NONE), line[own], samples.count)
    is_rough = _is_rough_ground(chains, noise, plan.lines.noise[line])
    return knots.picked(~is_rough[own]), is_blunder, np.where(is_rough, np.nan, noise)


def _stretch(rise: Floats, span: Floats, offsets: Ints) -> Floats:
    """For each chain, the factor on its chainage that leaves no step steep but the leaps, which give blunders away.

    Then an offset across the profile is nearly vertical, as errors of height are, and no spike has the right angle
    that in a plan would vouch for it.
    """
    steepness = np.abs(np.diff(rise, prepend=0)) * runs.spread(runs.sizes_of(offsets) / span, offsets) / STEEPEST
    steepness[offsets[:-1]] = 0
    usual = np.maximum(runs.quantiles(steepness, offsets), 1)
    is_leap = steepness * STEEPEST >= PRIORS.leap * runs.spread(usual, offsets)
    return np.maximum(runs.maxima(steepness * ~is_leap, offsets), usual)


def _is_rough_ground(chains: Chains, noise: Floats, plan_noise: Floats) -> Bools:
    """Noise would part even the closest points, and show in plan too. Scatter that does neither is shape."""
    steps = np.diff(chains.points, prepend=0)
    steps[chains.offsets[:-1]] = np.nan
    is_close = steps.real < CLOSE * runs.spread(runs.quantiles(steps.real, chains.offsets), chains.offsets)
    apart = runs.quantiles(np.where(is_close, steps.imag, np.nan), chains.offsets)  # noise makes this 0.95 of itself
    is_telling = runs.sums(is_close, chains.offsets, np.intp) >= FEWEST_PAIRS
    return is_telling & (apart < noise / 2) & ~(plan_noise > CLOSE * noise)


def _run_out(profile: Elements, end: Floats, is_noisy: Bools) -> Points:
    """The vertices, with the outer grades carried on from 0 to `end`, past blunders, for at most their own length."""
    vertices = profile.start.copy()
    for outer, inward, target in ((profile.offsets[:-1], 1, 0), (profile.offsets[1:] - 1, -1, end)):
        step = profile.start[outer] - profile.start[outer + inward]
        vertices[outer] += step * np.clip((target - vertices[outer].real) / (step.real + TINY), 0, is_noisy)
    return vertices


def wrong_rod(samples: Samples) -> Ints:
    """Two of three paced samples that are off a steady grade by the same amount. In a plan they would be a bay."""
    step = runs.steps(samples.station, samples.offsets)
    bend = np.abs(np.diff(samples.value, 2, prepend=0, append=0))
    usual = low_variance(bend**2, step > 0, samples.offsets)[samples.line]
    at = np.flatnonzero(is_outlier(bend, usual) & (usual > (ROUNDING * LEG * samples.value) ** 2))
    first, last = runs.bounds_at(at, samples.offsets)
    at = at[(at - first >= 2) & (last - at >= 4) & has_pace(step, samples.offsets)[samples.line[at]]]
    rows = at + np.arange(-2, 5)[:, None]
    along, rise = (own[rows] - own[at - 1] for own in (samples.station, samples.value))
    off = rise - along * rise[-2] / (along[-2] + TINY)
    size = np.abs(off[2])
    is_off = np.abs(off - off[2]) < size / LEG
    is_pair = (is_off | (np.abs(off) < size / 3)).all(axis=0) & is_outlier(size, usual[at])
    is_pair &= (is_off.sum(axis=0) == 2) & is_off[3:5].any(axis=0) & (step[rows] > step[at - 2] / 2)[:-1].all(axis=0)
    return rows[is_off & is_pair]


def _level_spikes(profile: FittedLines, chains: Chains, vertices: Points) -> Ints:
    """Move the vertex of a lone point to where the grades on either side of it meet, and return those points.

    A plan keeps such a point, since leaving it out saves only one corner. Ground has no spike on a break.
    """
    lines, support = profile.geometry, np.zeros(len(vertices), np.intp)
    support[lines.segment_starts] = profile.segments.n_points
    at = 2 + np.flatnonzero(
        (support[:-4] >= LEG) & (support[3:-1] >= LEG) & ~lines.is_last[1:-3] & ~lines.is_last[2:-2]
    )
    at = at[support[at - 1] + support[at] <= 3]  # with the first point of each grade
    near, far = vertices[np.array([at - 1, at + 1])], vertices[np.array([at - 2, at + 2])]
    grade = (near - far).imag / ((near - far).real + TINY)
    # (2, 3, spikes) the height of each grade at the vertex before the spike, at the spike and after it
    heights = near.imag[:, None] + grade[:, None] * (vertices[at + np.arange(-1, 2)[:, None]] - near[:, None]).real
    variance, apart = profile.lines.noise[lines.line[at]] ** 2, heights[0] - heights[1]
    level = np.where(grade[0] > grade[1], heights[:, 1].min(axis=0), heights[:, 1].max(axis=0))
    rows = np.searchsorted(profile.points.segment, at - lines.line[at]) + np.arange(-1, 2)[:, None]
    rows = rows.clip(0, len(chains.points) - 1)
    point = np.take_along_axis(rows, np.abs(chains.points[rows] - vertices[at]).argmin(axis=0)[None], axis=0)[0]
    is_spike = is_outlier(vertices[at].imag - level, 4 * variance) & ~chains.held[point]
    # The grades meet at the spike, or beside it. Then it must turn the profile back, unlike a shot on a rounded crest.
    is_beside = ~is_outlier(np.abs(apart).min(axis=0), 4 * variance)
    is_beside &= lines.kink[at] * lines.kink[np.array([at - 1, at + 1])].sum(axis=0) < 0
    is_spike &= is_beside | (np.abs(apart[1]) < np.abs(vertices[at].imag - level) / 2)
    vertices.imag[at[is_spike]] = level[is_spike]
    return point[is_spike]
