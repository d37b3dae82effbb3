"""A profile on the vertices of its plan, and on as few more as it needs."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Bools, Floats, Ints
from ...base.options import FitOptions
from ...base.progress import SILENT, Progress
from ...base.results import NONE, Profile, Status
from ...geometry.elements import Elements
from ...geometry.fitted import FittedLines
from ..engine import LEAST_TOLERANCE
from .knots import ROUNDING, fit_knots, wrong_rod
from .levelling import levelled
from .samples import SAME_STATION, Samples, Stations

DEEPEST = 30  # rounds of splitting at the worst point
BESIDE = 0.15  # of the shorter grade next to a break
THINNING = 0.3  # of the noise: what the profile may lose by using a vertex of the plan for one of its own


def fit_profile(
    fitted: FittedLines,
    values: Floats,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
    *,
    unit: float | None = 1,
    track: Ints | None = None,
) -> Profile:
    """Fit one value for each point of `fitted`, or NaN, over the chainage.

    `unit` is the metres in a unit of height. None marks measures, which need not agree where lines meet or close, and
    which count in metres at their line's mean rate. Of the options, the tolerance bounds the residuals of all but the
    blunders, and a noise of 0 keeps every value. `track` is as in `points_to_lines`.
    """
    plan, points, stations = fitted.geometry, fitted.points, Stations.along(fitted, may_close=unit is not None)
    of_vertex, of_point = stations.of_vertex, stations.of_point
    knots = samples = Samples.of(fitted, stations, levelled(fitted, values, track) if unit else values)
    scale = np.full(len(plan), unit) if unit else _metres_per_measure(samples, stations.length)
    is_blunder, noise = np.zeros(len(values), bool), np.full(len(plan), np.nan)
    if options.noise != 0:
        is_blunder[samples.point[wrong_rod(samples)]] = True
        is_blunder &= points.status != Status.HELD
        samples = samples.picked(~is_blunder[samples.point])
        knots, is_rejected, noise = fit_knots(fitted, samples, scale, progress)
        is_blunder[samples.point[is_rejected & (samples.station == of_point[samples.point])]] = True

    # A point whose height is taken as true takes it along, where the plan has merely moved it to a vertex.
    there, room = _nearest_vertices(knots, plan, of_vertex)
    apart = np.abs(there - knots.station)
    is_moved = (knots.point != NONE) & (apart < np.minimum(2 * fitted.lines.max_offset[knots.line], room / 2))
    knots = replace(knots, station=np.where(is_moved, there, knots.station))
    at_vertex = knots.at(of_vertex, plan.line, runs_on=unit is None)
    if unit is not None:
        _agree_at_ends(fitted, at_vertex, np.isin(of_vertex, knots.station[knots.point != NONE]))

    if options.tolerance is None:
        # A break of grade that all but meets a corner is that corner, unless the noise can tell them apart.
        limit = np.where(apart < BESIDE * room, 1, THINNING) * np.nan_to_num(noise / scale)[knots.line]
        follows_points = (knots.point != NONE) | (2 * np.diff(knots.offsets) > np.diff(samples.offsets))[knots.line]
        limit += _misplacement(fitted, at_vertex)[knots.line] * follows_points + ROUNDING * np.abs(knots.value)
        start, end = of_vertex[plan.is_first][knots.line], of_vertex[plan.is_last][knots.line]
        is_inner = (knots.station > start) & (knots.station < end) & (apart > 0)
        station, value = _within(of_vertex, at_vertex, knots.picked(is_inner), knots.value[is_inner], limit[is_inner])
    else:
        bound = samples.picked(~is_blunder[samples.point] & (samples.station == of_point[samples.point]))
        smooth = knots.at(bound.station, bound.line)
        # As in plan, a tolerance within the noise is kept from the profile, which would otherwise zigzag.
        is_within_noise = (LEAST_TOLERANCE * noise > options.tolerance)[bound.line]
        bound = replace(bound, value=np.where(is_within_noise, smooth, bound.value))
        station, value = _within(of_vertex, at_vertex, bound, smooth, options.tolerance / scale[bound.line])

    residual = (values - np.interp(of_point, station, value)) * scale[points.line]
    counts = points.supports_line & np.isfinite(values + of_point) & ~is_blunder
    count, power = (np.bincount(points.line[counts], own, len(plan)) for own in (None, residual[counts] ** 2))
    place, rms = (
        np.interp(station, of_vertex, np.arange(len(of_vertex))),
        np.sqrt(power / np.where(count, count, np.nan)),
    )
    return Profile(place, value, unit or 1, residual, is_blunder, rms, noise)


def _metres_per_measure(samples: Samples, length: Floats) -> Floats:
    """From the middle half of each line's values, which blunders leave alone."""
    above = samples.value - runs.minima(samples.value, samples.offsets)[samples.line]
    low, high = runs.quantiles(above, samples.offsets, np.array([[0.25], [0.75]]))
    return np.divide(length / 2, high - low, out=np.ones(len(length)), where=high > low)


def _nearest_vertices(knots: Samples, plan: Elements, of_vertex: Floats) -> tuple[Floats, Floats]:
    """For each knot, the station of the nearest vertex of its line, and the distance to the nearest other knot."""
    nearest = np.round(np.interp(knots.station, of_vertex, np.arange(len(of_vertex)))).astype(np.intp)
    gaps = np.diff(knots.station, prepend=-np.inf, append=np.inf)
    nearest = nearest.clip(plan.offsets[knots.line], plan.offsets[knots.line + 1] - 1)
    return of_vertex[nearest], np.minimum(gaps[:-1], gaps[1:])


def _misplacement(fitted: FittedLines, at_vertex: Floats) -> Floats:
    """(lines,) how much the ground may differ between a point and its foot, if it is as steep across as along."""
    plan = fitted.geometry
    squares = np.where(plan.length > 0, np.diff(at_vertex, append=0) ** 2 / (plan.length + TINY), 0)
    slope = np.sqrt(2 * runs.sums(squares, plan.offsets) / (fitted.lines.length + TINY))
    return np.nan_to_num(slope * fitted.lines.max_offset)


def _agree_at_ends(fitted: FittedLines, at_vertex: Floats, is_true: Bools) -> None:
    """Give the two ends of a ring, and the lines of a junction, their mean height or that of a point taken as true."""
    plan = fitted.geometry
    ends = np.flatnonzero(plan.is_first | plan.is_last)
    line = plan.line[ends]
    network = np.where(fitted.traced[line], -1 - fitted.lines.group[line], line)
    meeting = np.unique(np.column_stack([network, plan.vertices[ends]]), axis=0, return_inverse=True)[1].ravel()
    at_vertex[ends] = agreed(at_vertex[ends], meeting, is_true[ends])


def agreed(values: Floats, meeting: Ints, is_true: Bools) -> Floats:
    """The mean of each meeting's values, or of its true ones if it has any. Equal values stay exactly as they are."""
    counts = (is_true == (np.bincount(meeting, is_true) > 0)[meeting]) & np.isfinite(values)
    one = np.full(len(values), np.nan)
    one[meeting[counts]] = values[counts]
    above = np.bincount(meeting, np.where(counts, values - one[meeting], 0))
    return one[meeting] + (above / np.maximum(np.bincount(meeting, counts), 1))[meeting]


def _within(station: Floats, value: Floats, points: Samples, fitted: Floats, limit: Floats) -> tuple[Floats, Floats]:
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
