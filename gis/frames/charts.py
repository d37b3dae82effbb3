"""Choosing how each group's coordinates become metres.

In order of preference: the CRS's own grid; an affine map of it, so that what is straight in metres is
still straight as drawn; and a conformal strip, for a group over which the CRS's scale varies too much.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.base import runs
from ...core.base.arrays import TINY, Bools, Floats, Ints
from .cells import occupied_cells, widest_gaps
from .ground import Ground
from .strips import Strips

MAX_DISTORTION = 0.01  # the promise: distances are metres on the ground to within this share
SMALL_METRES = 5000  # over this extent, the scale of no projection varies by anything like that
SAMPLES = np.array([(x, y) for x in (0.5, 0, 1) for y in (0.5, 0, 1)])  # of a bounding box, the centre first
NO_STRIP = -1


@dataclass
class Charts:
    """One entry per group. `choose_charts` fills them in, and nothing changes them afterwards."""

    cut: Floats  # an x below this is moved once round the earth, which mends the antimeridian
    origin: Floats  # (groups, 2)
    scale: Floats  # (3, groups) as from `Ground.scales`
    distortion: Floats  # the largest relative error of a distance
    strip: Ints  # its place in `strips`, which then replaces origin and scale; or NO_STRIP
    strips: Strips | None = None


def choose_charts(xy: Floats, offsets: Ints, ground: Ground, as_drawn: bool) -> Charts:
    """`xy` is finite or NaN."""
    count = len(offsets) - 1
    grid = np.tile([[ground.unit], [0], [ground.unit]], count)
    charts = Charts(np.full(count, -np.inf), np.zeros((count, 2)), grid, np.zeros(count), np.full(count, NO_STRIP))
    if not ground.is_on_earth or not len(xy):
        return charts
    low, high = (runs.reduce(extreme, xy, offsets, np.nan) for extreme in (np.fmin, np.fmax))
    if not ground.is_geographic:
        scales = _sample(ground, np.fmin.reduce(low, keepdims=True), np.fmax.reduce(high, keepdims=True))
        if _distortions(scales, grid[:, :1]).max() <= MAX_DISTORTION:
            return charts
    filled = np.flatnonzero(np.isfinite(low + high).all(axis=1))
    scales = _flatten(charts, filled, low[filled], high[filled], ground)
    is_hard = np.isnan(scales).any(axis=(0, 2)) | (charts.distortion[filled] > MAX_DISTORTION)
    if ground.period and not as_drawn:
        is_hard |= (high - low)[filled, 0] > ground.period / 2
    if is_hard.any():
        _look_closer(charts, filled[is_hard], xy, offsets, ground, as_drawn)
    return charts


def finite_members(xy: Floats, offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The indices of the finite points of some groups, and the place of each one's group in `groups`."""
    sizes = runs.sizes_of(offsets)[groups]
    members = runs.ranges(offsets[groups], sizes)
    is_finite = ~np.isnan(xy[members, 0] + xy[members, 1])
    return members[is_finite], np.repeat(np.arange(len(groups)), sizes)[is_finite]


def _look_closer(charts: Charts, groups: Ints, xy: Floats, offsets: Ints, ground: Ground, as_drawn: bool) -> None:
    """Chart the groups whose bounding box misleads, or is too large."""
    members, group = finite_members(xy, offsets, groups)
    xy = xy[members]
    if ground.period and not as_drawn:
        charts.cut[groups] = widest_gaps(xy[:, 0], group, ground.period)
        xy[xy[:, 0] < charts.cut[groups][group], 0] += ground.period
    cells = occupied_cells(xy, group, ground)
    real = ~cells.is_stray
    low, high, bounds = cells.low[real], cells.high[real], runs.offsets_of_labels(cells.group[real])
    group_low, group_high = runs.minima(low, bounds), runs.maxima(high, bounds)
    _flatten(charts, groups, group_low, group_high, ground)

    is_large = charts.distortion[groups] > MAX_DISTORTION
    if ground.period and as_drawn:  # the two edges of a world map must not meet
        is_large &= (group_high - group_low)[:, 0] <= ground.period / 2
    angles = ground.to_angles(np.stack([low, high], axis=1).reshape(-1, 2))
    is_used: Bools = runs.spread(is_large, 2 * bounds) & ~np.isnan(angles[:, 0])
    if is_used.any():
        owner = runs.spread(groups, 2 * bounds)[is_used]
        bounds = runs.offsets_of_labels(owner)
        large = owner[bounds[:-1]]
        charts.strips = Strips(angles[is_used], bounds, ground)
        better = np.flatnonzero(charts.strips.distortion < np.minimum(charts.distortion[large], 1))
        charts.strip[large[better]] = better
        charts.distortion[large[better]] = charts.strips.distortion[better]


def _flatten(charts: Charts, groups: Ints, low: Floats, high: Floats, ground: Ground) -> Floats:
    """Give each group the CRS's grid, or else an affine chart at its centre. Returns the sampled scales."""
    scales = _sample(ground, low, high)
    grid = np.array([[ground.unit], [0], [ground.unit]])
    centre = scales[:, :, 0]
    on_grid = ~(centre[0] > 0)  # what is no place on earth is taken at face value
    if not ground.is_geographic:
        on_grid |= np.fmax.reduce(_distortions(scales, grid), axis=1) <= MAX_DISTORTION
    scale = np.where(on_grid, grid, centre)
    distortion = np.where(on_grid, 0, np.fmax.reduce(_distortions(scales, scale), axis=1))
    # Where no chart is true, overstate distances, so that a tolerance still holds on the ground.
    stretch = np.fmax.reduce(_stretches(scales, scale)[1], axis=1)
    charts.scale[:, groups] = scale * np.where(distortion > MAX_DISTORTION, stretch, 1)
    charts.origin[groups] = np.where(on_grid[:, None], 0, (low + high) / 2)
    charts.distortion[groups] = distortion
    return scales


def _sample(ground: Ground, low: Floats, high: Floats) -> Floats:
    """(3, boxes, samples) the CRS's scales all over each box."""
    places = low[:, None] + (high - low)[:, None] * SAMPLES
    scales = np.repeat(ground.scales(places[:, 0])[:, :, None], len(SAMPLES), axis=2)
    is_wide = ground.is_geographic | ((high - low).max(axis=1) * ground.unit > SMALL_METRES)
    if is_wide.any():
        scales[:, is_wide] = ground.scales(places[is_wide].reshape(-1, 2)).reshape(3, -1, len(SAMPLES))
    return scales


def _stretches(scales: Floats, chart: Floats) -> tuple[Floats, Floats]:
    """The least and the most metres on the ground that a metre of the chart is, in any direction."""
    (a, b, c), (chart_a, chart_b, chart_c) = scales, chart[:, :, None] + TINY
    across, along = a / chart_a, c / chart_c
    shear = (b - along * chart_b) / chart_a
    mean, spread = np.hypot(across + along, shear) / 2, np.hypot(across - along, shear) / 2
    return mean - spread, mean + spread


def _distortions(scales: Floats, chart: Floats) -> Floats:
    least, most = _stretches(scales, chart)
    return np.maximum(1 / np.maximum(least, TINY), most) - 1
