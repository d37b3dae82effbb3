"""Heights and measures along fitted lines.

A profile is a line in the plane of chainage and height, so the engine fits it as it fits a plan, with a noise, breaks,
curves and blunders of its own.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.chains import Chains
from ..base.inputs import FARTHEST
from ..base.options import FitOptions
from ..base.progress import SILENT, Progress
from ..base.results import NONE, Profile, Status
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines
from ..model.drawn import has_pace
from ..model.noise import is_outlier
from ..model.priors import PRIORS
from .engine import LEAST_TOLERANCE, fit_polylines

NO_HEIGHT = (-9999, -32768, -99999)  # as field programs and terrain models write it
MAYBE_NO_HEIGHT = (-999, 0)  # these can be real too
FAR_FROM_ALL = 10  # metres
SAME_STATION = 1e-5  # metres; also the length that stands for a vertical step
OVERLAP = 20  # points by which the profile of a ring runs on past each end
STEEPEST = 0.7  # grade; a spike with such sides falls 20 degrees short of a right angle
ROUNDING = 1e-14  # of a value
DEEPEST = 30  # rounds of splitting at the worst point
LEG = 5  # points that establish a grade
OFF_GRADE = 6.0  # in median second differences, so ten times the noise
FEWEST_PAIRS = 30  # of close points; with these, under 1% of noisy lines pass for rough ground
CLOSE = 0.2  # of the usual step, or of the noise in height: too little to count
BESIDE = 0.15  # of the shorter grade next to a break
THINNING = 0.3  # of the noise: what the profile may lose by using a vertex of the plan for one of its own


def known_heights(heights: Floats, unit: float = 1) -> Floats:
    """With NaN for the markers of no height. An exact 0 is one if it lies far from all other heights."""
    heights = np.where((np.abs(heights) < FARTHEST) & ~np.isin(np.trunc(heights), NO_HEIGHT), heights, np.nan)
    for marker in MAYBE_NO_HEIGHT:
        is_marker = heights == marker
        others = np.unique(heights[np.isfinite(heights) & ~is_marker]) if is_marker.any() else heights[:0]
        if len(others) > 2 and np.abs(others - marker).min() > max(FAR_FROM_ALL / unit, 2 * np.diff(others).max()):
            heights[is_marker] = np.nan
    return heights


@dataclass(frozen=True)
class _Samples:
    """Values in the order of their stations."""

    station: Floats
    value: Floats
    point: Ints  # the row of each in the point table
    offsets: Ints  # (lines + 1,)

    def picked(self, keep: Bools) -> _Samples:
        return _Samples(self.station[keep], self.value[keep], self.point[keep], runs.offsets_after(keep, self.offsets))

    def beside(self, other: _Samples) -> _Samples:
        """With the samples of other lines."""
        slot = np.searchsorted(self.station, other.station)
        columns = (np.insert(getattr(self, name), slot, getattr(other, name)) for name in ("station", "value", "point"))
        return _Samples(next(columns), next(columns), next(columns), self.offsets + other.offsets)

    def at(self, station: Floats, line: Ints, runs_on: bool = False) -> Floats:
        """Linear between a line's samples, and beyond them level or at their mean rate. NaN on a line without any."""
        if not len(self.station):
            return np.full(len(station), np.nan)
        first, last = np.minimum(self.offsets[line], len(self.station) - 1), self.offsets[line + 1] - 1
        within = np.clip(station, self.station[first], self.station[last])
        value = np.interp(within, self.station, self.value)
        if runs_on:
            span = np.maximum(self.station[last] - self.station[first], np.abs(station - within) + TINY)
            value += (self.value[last] - self.value[first]) * (station - within) / span
        return np.where(last >= self.offsets[line], value, np.nan)


def fit_profile(
    fitted: FittedLines,
    values: Floats,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
    *,
    unit: float | None = 1,
) -> Profile:
    """Fit one value for each point of `fitted`, or NaN, over the chainage.

    `unit` is the metres in a unit of height. None marks measures, which need not agree where lines meet or close, and
    which count in metres at their line's mean rate. Of the options, the tolerance bounds the residuals of all but the
    blunders, and a noise of 0 keeps every value.
    """
    plan, points = fitted.geometry, fitted.points
    # Stations are chainages on one axis for all lines, with room around each for the overlap of a ring.
    is_ring = (plan.start[plan.is_first] == plan.start[plan.is_last]) & (unit is not None)
    steps = np.where(plan.is_last, 0, np.maximum(plan.length, 2 * SAME_STATION))
    length = runs.sums(steps, plan.offsets)
    origin = np.cumsum(length * (1 + 2 * is_ring) + 1) - length * (1 + is_ring)
    of_vertex = runs.spread(origin, plan.offsets) + runs.sums_before(steps, plan.offsets)
    of_point = _stations(fitted, of_vertex)
    samples = _sampled(fitted, of_point, values, np.where(is_ring, length, 0))

    scale = np.full(len(plan), unit) if unit else _metres_per_measure(samples, length)
    knots, is_blunder, noise = samples, np.zeros(len(values), bool), np.full(len(plan), np.nan)
    if options.noise != 0:
        is_blunder[samples.point[_wrong_rod(samples)]] = True
        is_blunder &= points.status != Status.HELD
        samples = samples.picked(~is_blunder[samples.point])
        knots, is_rejected, noise = _fitted(fitted, samples, scale, progress)
        is_blunder[samples.point[is_rejected & (samples.station == of_point[samples.point])]] = True

    # The line's vertices are those of the plan, and the knots that none of them can stand for.
    there, room = _nearest_vertices(knots, plan, of_vertex)
    of_knot, apart = runs.run_of_member(knots.offsets), np.abs(there - knots.station)
    # A point whose height is taken as true takes it along, where the plan has merely moved it to a vertex.
    is_moved = (knots.point != NONE) & (apart < np.minimum(2 * fitted.lines.max_offset[of_knot], room / 2))
    knots = replace(knots, station=np.where(is_moved, there, knots.station))
    at_vertex = knots.at(of_vertex, plan.line, runs_on=unit is None)
    if unit is not None:
        _agree_at_ends(fitted, at_vertex, of_vertex, knots.picked(knots.point != NONE))
    counts = points.supports_line & np.isfinite(values + of_point) & ~is_blunder
    if options.tolerance is None:
        # A break of grade that all but meets a corner is that corner, unless the noise can tell them apart.
        limit = np.where(apart < BESIDE * room, 1, THINNING) * np.nan_to_num(noise / scale)[of_knot]
        follows_points = (knots.point != NONE) | (2 * np.diff(knots.offsets) > np.diff(samples.offsets))[of_knot]
        limit += _misplacement(fitted, at_vertex)[of_knot] * follows_points + ROUNDING * np.abs(knots.value)
        is_inner = (knots.station > origin[of_knot]) & (knots.station < (origin + length)[of_knot]) & (apart > 0)
        station, value = _within(of_vertex, at_vertex, knots.picked(is_inner), knots.value[is_inner], limit[is_inner])
    else:
        bound = samples.picked(counts[samples.point] & (samples.station == of_point[samples.point]))
        line = points.line[bound.point]
        smooth = knots.at(bound.station, line)
        # As in plan, a tolerance within the noise is kept from the profile, which would otherwise zigzag.
        bound = replace(bound, value=np.where((LEAST_TOLERANCE * noise > options.tolerance)[line], smooth, bound.value))
        station, value = _within(of_vertex, at_vertex, bound, smooth, options.tolerance / scale[line])

    residual = (values - np.interp(of_point, station, value)) * scale[points.line]
    count, power = (np.bincount(points.line[counts], own, len(plan)) for own in (None, residual[counts] ** 2))
    place = np.interp(station, of_vertex, np.arange(len(of_vertex)))
    return Profile(
        place, value, unit or 1, residual, is_blunder, np.sqrt(power / np.where(count, count, np.nan)), noise
    )


def _stations(fitted: FittedLines, of_vertex: Floats) -> Floats:
    """Of each point, and exactly that of a vertex if it is at one; NaN without a line."""
    points, segments = fitted.points, fitted.segments
    station = np.full(len(points.segment), np.nan)
    placed = np.flatnonzero(points.segment != NONE)
    segment = points.segment[placed]
    along, start = points.chainage[placed] - segments.chainage[segment], fitted.geometry.segment_starts[segment]
    is_at_start, is_at_end = along < SAME_STATION, along > segments.length[segment] - SAME_STATION
    is_at_end &= ~is_at_start | (np.diff(segment, prepend=NONE) == 0)  # the second point of a vertical step
    station[placed] = of_vertex[start + is_at_end] + along * ~(is_at_start | is_at_end)
    return station


def _sampled(fitted: FittedLines, of_point: Floats, values: Floats, period: Floats) -> _Samples:
    point = np.flatnonzero(fitted.points.supports_line & np.isfinite(values + of_point))
    point = point[np.argsort(of_point[point], kind="stable")]
    station, line = of_point[point], fitted.points.line[point]
    offsets = np.searchsorted(line, np.arange(len(period) + 1))
    if period.any():
        counts = np.minimum(runs.sizes_of(offsets), OVERLAP) * (period > 0)
        heads, tails = runs.ranges(offsets[:-1], counts), runs.ranges(offsets[1:] - counts, counts)
        station = np.r_[station, station[heads] + period[line[heads]], station[tails] - period[line[tails]]]
        order = np.argsort(station, kind="stable")
        station, point = station[order], np.r_[point, point[heads], point[tails]][order]
        offsets = offsets + 2 * runs.offsets_of(counts)
    samples = _Samples(station, values[point], point, offsets)
    is_new = (np.diff(station, prepend=-1) > SAME_STATION) | (np.diff(samples.value, prepend=0) != 0)
    return samples if is_new.all() else samples.picked(is_new)


def _metres_per_measure(samples: _Samples, length: Floats) -> Floats:
    """From the middle half of each line's values, which blunders leave alone."""
    above = samples.value - runs.spread(runs.minima(samples.value, samples.offsets), samples.offsets)
    low, high = runs.quantiles(above, samples.offsets, np.array([[0.25], [0.75]]))
    return np.divide(length / 2, high - low, out=np.ones(len(length)), where=high > low)


def _wrong_rod(samples: _Samples) -> Ints:
    """Two of three paced samples that are off a steady grade by the same amount. In a plan they would be a bay."""
    step = runs.steps(samples.station, samples.offsets)
    bend = np.abs(np.diff(samples.value, 2, prepend=0, append=0))
    usual = runs.spread(runs.quantiles(bend, samples.offsets), samples.offsets)
    at = np.flatnonzero((bend > OFF_GRADE * usual) & (usual > ROUNDING * LEG * np.abs(samples.value)))
    first, last = runs.bounds_at(at, samples.offsets)
    at = at[(at - first >= 2) & (last - at >= 4) & has_pace(step, samples.offsets)[runs.run_at(at, samples.offsets)]]
    rows = at + np.arange(-2, 5)[:, None]
    along, rise = (own[rows] - own[at - 1] for own in (samples.station, samples.value))
    off = rise - along * rise[-2] / (along[-2] + TINY)
    size = np.abs(off[2])
    is_off = np.abs(off - off[2]) < size / LEG
    is_pair = (is_off | (np.abs(off) < size / 3)).all(axis=0) & (size > OFF_GRADE * usual[at])
    is_pair &= (is_off.sum(axis=0) == 2) & is_off[3:5].any(axis=0) & (step[rows] > step[at - 2] / 2)[:-1].all(axis=0)
    return rows[is_off & is_pair]


def _fitted(plan: FittedLines, samples: _Samples, scale: Floats, progress: Progress) -> tuple[_Samples, Bools, Floats]:
    """The knots, each with the point that it passes through or NONE; the blunders; and each line's noise in metres."""
    noise, is_blunder = np.full(len(scale), np.nan), np.zeros(len(samples.value), bool)
    sizes = runs.sizes_of(samples.offsets)
    span = runs.maxima(samples.station, samples.offsets) - runs.minima(samples.station, samples.offsets)
    varies = runs.maxima(samples.value, samples.offsets) > runs.minima(samples.value, samples.offsets)
    is_fitted = (sizes > 2) & (span > 0) & varies
    is_chosen = runs.spread(is_fitted, samples.offsets)
    is_told = runs.spread(varies, samples.offsets)
    is_told[runs.edges(samples.offsets, 1, 0)] = True  # one knot holds a level line
    if not is_fitted.any():
        return samples.picked(is_told), is_blunder, noise
    own, offsets = samples.picked(is_chosen), runs.offsets_of(sizes[is_fitted])
    first, chain, scale = offsets[:-1], runs.run_of_member(offsets), scale[is_fitted]
    along, rise = own.station - own.station[first][chain], (own.value - own.value[first][chain]) * scale[chain]

    # The chainage is stretched until no step is steep. Then an offset across the profile is nearly vertical, as errors
    # of height are, and no spike has the right angle that in a plan would vouch for it.
    # Leaps are left as they are, since they give blunders away.
    steepness = np.abs(np.diff(rise, prepend=0)) * (sizes / (span + TINY))[is_fitted][chain] / STEEPEST
    steepness[first] = 0
    usual = np.maximum(runs.quantiles(steepness, offsets), 1)
    stretch = np.maximum(runs.maxima(steepness * (steepness * STEEPEST < PRIORS.leap * usual[chain]), offsets), usual)
    chains = Chains.of(along * stretch[chain] + 1j * rise, offsets).holding(
        plan.points.status[own.point] == Status.HELD
    )
    # Where the plan shows no noise and bends at most points, these were chosen as breaks, in height too.
    is_drawn = ~(plan.lines.noise > 0) & (2 * runs.sizes_of(plan.geometry.offsets) > plan.lines.n_points)
    chains = replace(chains, noise=np.where(is_drawn[is_fitted], 0, np.nan))
    profile = fit_polylines(chains, FitOptions(), progress)
    noise[is_fitted], is_blunder[is_chosen] = profile.lines.noise, profile.points.status == Status.OUTLIER

    chain = profile.geometry.line
    vertices = _run_out(profile.geometry, chains.points[offsets[1:] - 1].real, np.isfinite(profile.lines.noise))
    is_blunder[np.flatnonzero(is_chosen)[_level_spikes(profile, chains, vertices)]] = True
    station = own.station[first][chain] + vertices.real / stretch[chain]
    station = np.maximum.accumulate(np.clip(station, own.station[first][chain], own.station[offsets[1:] - 1][chain]))
    value = own.value[first][chain] + vertices.imag / scale[chain]
    sample = np.searchsorted(own.station, station - SAME_STATION).clip(max=len(along) - 1)
    is_through = vertices == chains.points[sample]
    station[is_through], value[is_through] = own.station[sample[is_through]], own.value[sample[is_through]]
    # A wall's top and toe need stations of their own.
    station[1:] += 2 * SAME_STATION * (np.diff(station) < SAME_STATION)

    sizes[~is_fitted], sizes[is_fitted] = 0, runs.sizes_of(profile.geometry.offsets)
    knots = _Samples(station, value, np.where(is_through, own.point[sample], NONE), runs.offsets_of(sizes))

    is_fitted[is_fitted] = ~_is_rough_ground(chains, profile.lines.noise, plan.lines.noise[is_fitted])
    is_chosen, noise[~is_fitted] = runs.spread(is_fitted, samples.offsets), np.nan
    knots = knots.picked(runs.spread(is_fitted, knots.offsets)).beside(samples.picked(is_told & ~is_chosen))
    return knots, is_blunder & is_chosen, noise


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
    left, right = near.imag + (near - far).imag * (vertices[at] - near).real / ((near - far).real + TINY)
    variance, level = profile.lines.noise[lines.line[at]] ** 2, (left + right) / 2
    rows = np.searchsorted(profile.points.segment, at - lines.line[at]) + np.arange(-1, 2)[:, None]
    rows = rows.clip(0, len(chains.points) - 1)
    point = np.take_along_axis(rows, np.abs(chains.points[rows] - vertices[at]).argmin(axis=0)[None], axis=0)[0]
    is_spike = is_outlier(vertices[at].imag - level, 4 * variance) & ~chains.held[point]
    is_spike &= np.abs(left - right) < np.abs(vertices[at].imag - level) / 2
    vertices.imag[at[is_spike]] = level[is_spike]
    return point[is_spike]


def _nearest_vertices(knots: _Samples, plan: Elements, of_vertex: Floats) -> tuple[Floats, Floats]:
    """For each knot, the station of the nearest vertex of its line, and the distance to the nearest other knot."""
    line = runs.run_of_member(knots.offsets)
    nearest = np.round(np.interp(knots.station, of_vertex, np.arange(len(of_vertex)))).astype(np.intp)
    gaps = np.diff(knots.station, prepend=-np.inf, append=np.inf)
    return of_vertex[nearest.clip(plan.offsets[line], plan.offsets[line + 1] - 1)], np.minimum(gaps[:-1], gaps[1:])


def _misplacement(fitted: FittedLines, at_vertex: Floats) -> Floats:
    """(lines,) how much the ground may differ between a point and its foot, if it is as steep across as along."""
    plan = fitted.geometry
    squares = np.where(plan.length > 0, np.diff(at_vertex, append=0) ** 2 / (plan.length + TINY), 0)
    slope = np.sqrt(2 * runs.sums(squares, plan.offsets) / (fitted.lines.length + TINY))
    return np.nan_to_num(slope * fitted.lines.max_offset)


def _agree_at_ends(fitted: FittedLines, at_vertex: Floats, of_vertex: Floats, exact: _Samples) -> None:
    """Give the two ends of a ring, and the lines of a junction, their mean height or that of a point taken as true."""
    plan = fitted.geometry
    ends = np.flatnonzero(plan.is_first | plan.is_last)
    line = plan.line[ends]
    network = np.where(fitted.traced[line], -1 - fitted.lines.group[line], line)
    meeting = np.unique(np.column_stack([network, plan.vertices[ends]]), axis=0, return_inverse=True)[1].ravel()
    at_vertex[ends] = agreed(at_vertex[ends], meeting, np.isin(of_vertex[ends], exact.station))


def agreed(values: Floats, meeting: Ints, is_true: Bools) -> Floats:
    """The mean of each meeting's values, or of its true ones if it has any. Equal values stay exactly as they are."""
    counts = (is_true == (np.bincount(meeting, is_true) > 0)[meeting]) & np.isfinite(values)
    one = np.full(len(values), np.nan)
    one[meeting[counts]] = values[counts]
    above = np.bincount(meeting, np.where(counts, values - one[meeting], 0))
    return one[meeting] + (above / np.maximum(np.bincount(meeting, counts), 1))[meeting]


def _within(station: Floats, value: Floats, points: _Samples, fitted: Floats, limit: Floats) -> tuple[Floats, Floats]:
    """Add knots on the fitted profile until the points are within their limit, as Douglas and Peucker do."""
    wanted = np.clip(fitted, points.value - limit / 2, points.value + limit / 2)
    active = np.arange(len(wanted))
    for depth in itertools.count():
        slot = np.searchsorted(station, points.station[active])
        miss = np.abs(points.value[active] - np.interp(points.station[active], station, value))
        is_over = miss > limit[active]
        over, after = points.station[active[is_over]], slot[is_over]
        is_over[is_over] = np.minimum(station.take(after, mode="clip") - over, over - station[after - 1]) > SAME_STATION
        if not is_over.any():
            break
        edges = runs.offsets_of_labels(slot[is_over])
        # Halving bounds the depth where the worst point is always next to a knot, as on a sawtooth.
        pick = runs.argmaxima(miss[is_over], edges) if depth < DEEPEST else (edges[:-1] + edges[1:]) // 2
        chosen, at = active[is_over][pick], slot[is_over][pick]
        station, value = np.insert(station, at, points.station[chosen]), np.insert(value, at, wanted[chosen])
        active = active[np.isin(slot, at)]
    return station, value
