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
from ...model.noise import BLOCK, is_outlier, low_variance
from ...model.priors import PRIORS
from ...model.turns import Turns
from ...model.walk import ARM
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
    # Where the plan shows no noise and has few points or bends at most, these were chosen as breaks, in height too.
    is_drawn = ~(plan.lines.noise > 0) & (
        np.maximum(2 * runs.sizes_of(plan.geometry.offsets), BLOCK) > plan.lines.n_points
    )
    chains = replace(chains, noise=np.where(is_drawn[line], 0, np.nan))
    chains = chains.holding(plan.points.status[samples.point] == Status.HELD)

    profile = fit_polylines(chains, FitOptions(), progress)
    noise, is_blunder, own = profile.lines.noise, profile.points.status == Status.OUTLIER, profile.geometry.line
    vertices = _run_out(profile.geometry, span * stretch, np.isfinite(noise))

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
    """One sample, or two by the same amount, that are off two steady grades where those meet or run on as one.

    A plan would keep them, as a bay or because leaving them out saves only one corner. Ground has no such spikes.
    """
    station, value, offsets = samples.station, samples.value, np.unique(samples.offsets)
    turns = Turns(station + 1j * value, offsets)
    chord = turns.arriving + turns.leaving
    bend = (turns.arriving.imag - turns.arriving.real * chord.imag / (chord.real + TINY)) * turns.is_inner
    usual = runs.spread(low_variance(bend**2, turns.is_inner, offsets), offsets)
    odd = np.flatnonzero(is_outlier(bend, usual) & (usual > (ROUNDING * LEG * value) ** 2))
    spells = runs.offsets_at(np.diff(odd, prepend=-LEG) > ARM)
    start, end = odd[spells[:-1]] - 1, odd[spells[1:] - 1] + 1  # a break may cancel the turn beside a spike
    first, last = runs.bounds_at(start, offsets)
    # A shot on a rounded crest does not turn the profile back.
    is_tried = runs.maxima(bend[odd], spells) * runs.minima(bend[odd], spells) < 0
    is_tried &= (start - first >= ARM) & (last - end >= ARM) & (end - start <= 2 * LEG)
    is_tried &= has_pace(turns.leaving.real, offsets)[runs.run_at(start, offsets)]
    near, count = np.array([start, end])[:, is_tried], (end + 1 - start)[is_tried]
    far, at, spells = near + ARM * np.c_[[-1, 1]], runs.ranges(near[0], count), runs.offsets_of(count)
    grade = (value[near] - value[far]) / (station[near] - station[far] + TINY)
    near, grade = near.repeat(count, axis=1), grade.repeat(count, axis=1)
    heights = value[near] + grade * (station[at] - station[near])
    off = value[at] - np.where(grade[0] > grade[1], heights.min(axis=0), heights.max(axis=0))
    most = off[runs.argmaxima(np.abs(off), spells)].repeat(count)
    is_off = np.abs(off - most) < np.abs(most) / LEG
    is_plain = is_off & (at > near[0]) & (at < near[1]) | (np.abs(off) < np.abs(most) / 3)
    # One that is on either grade is a kerb, and two in a row at a break are a ditch at the toe of a bank.
    is_plain &= ~is_off | is_outlier(value[at] - heights, usual[at]).all(axis=0)
    parting = np.abs(grade[0] - grade[1]) * chord.real[at] / 2  # of the grades, in one step
    is_at_break = (np.abs(heights[0] - heights[1]) < parting / 2) & is_outlier(parting, usual[at])
    is_plain &= ~(is_off & (np.roll(is_off, 1) | np.roll(is_off, -1)) & is_at_break)
    is_found = runs.minima(is_plain, spells) & (runs.sums(is_off, spells, np.intp) <= 2)
    return at[is_off & is_found.repeat(count)]
