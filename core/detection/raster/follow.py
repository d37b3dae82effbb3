"""From a seed to the line in the pixels around it, to a fraction of a pixel. Lengths are pixels of one level."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...base.arrays import Floats, Points
from ...geometry.moments import Moments
from ...straight.classic import BISQUARE_CUTOFF
from ..strokes import Axis, best_run, fit_of, is_bent
from .claims import Claims
from .corners import ROUNDING
from .pyramid import interpolate
from .response import CLIP, MEAN_DEVIATION, SHORT, Response

LANES = np.arange(-6.0, 7.0)  # across the line
CENTRE = len(LANES) // 2
INNER_LANE = CENTRE + LANES.clip(-CENTRE / 2, CENTRE / 2).astype(np.intp)
FULL_WIDTH = 2.2  # of a ridge at half height, over the spread of the filter that suits it
NARROWEST = 0.9  # spread; a narrower filter would fall between the lanes
WIDEST = 4.6  # at half height; a wider stroke belongs to the next level
LEAST_BALANCE = 0.25  # the contrast with one side over that with the other; less is an edge
FEWEST_SECTIONS = 6
LEAST_GAP = 8  # a crossing stroke or a dash leaves a shorter one
SMOOTHING = np.ones(LEAST_GAP - 1) / (LEAST_GAP - 1)
LEAST_PRESENCE = 0.7  # of a line's mean height; to divide by less would blow up the noise of a faint section
COUNTED = 0.3  # the weight from which a section can show a bend
FINEST = 0.02  # no centre is known better
SETTLED = 0.15  # the shift to the side, between two rounds
GAP_EVIDENCE = 12.0  # nats that a real gap costs
FLATTEST_BEND = 1 / 400  # RMS departure over length
END_WINDOW = 4
HOPE = (2, 2, 1, 1, 1, 1, 1, 1)  # standard deviations that a score may still gain, after each round


class Trace(NamedTuple):
    axis: Axis
    fit: Moments
    width: float  # at half height
    deviations: float  # its score, without the pixels of known lines


def follow(
    response: Response, axis: Axis, sign: int, max_gap: float | None, claims: Claims, least: float
) -> Trace | None:
    """Centre the line and look for its ends, in turn, until both settle. None unless it scores `least` deviations."""
    for hope in HOPE:
        if not (centred := _centred(response, axis, sign)):
            return None
        before, (fit, width, centres) = axis, centred
        axis = axis.onto(fit)
        stations = _stations(axis, max(1.5 * axis.length, 2 * SHORT) + (max_gap or 0), response.image.shape)
        places = axis.origin + axis.direction * stations
        scores = sign * response.along(places, axis.direction)
        low, high = stations.searchsorted([axis.low - ROUNDING, axis.high + ROUNDING]).tolist()
        level = float(scores[low:high].sum()) / (high - low) if 2 * (high - low) > FEWEST_SECTIONS else 0
        if level <= 0:
            return None
        # Scores are scaled to the ink nearby. Where the paper itself is quieter, a short gap is already certain.
        variance = min(float(np.median(np.abs(scores - np.roll(scores, LEAST_GAP)))) ** 2, 1) if response.is_edge else 1
        drop = max(GAP_EVIDENCE * variance / level, level / 2 * (max_gap or LEAST_GAP))
        low, high = best_run(scores - level / 2, low, high, drop)
        if high - low < FEWEST_SECTIONS:
            return None
        axis, own = axis.spanning(stations[low], stations[high - 1]), scores[low:high][claims.is_free(places[low:high])]
        deviations = float(own.sum()) / math.sqrt(max(len(own), 1))
        if deviations + hope < least:
            return None
        moved = before.local(axis.ends) - [before.low, before.high]
        if np.abs(moved.real).max() < 2 + axis.length * FINEST and np.abs(moved.imag).max() < SETTLED:
            break
    if deviations < least or is_bent(axis.local(centres), FLATTEST_BEND):
        return None
    return Trace(_with_exact_ends(response, axis, sign, width) if level > CLIP / 2 else axis, fit, width, deviations)


def _stations(axis: Axis, beyond: float, shape: tuple[int, ...]) -> Floats:
    """Positions along the axis, one in each row of a steep line or column of a flat one, within the image."""
    is_flat = abs(axis.direction.real) > abs(axis.direction.imag)
    origin, rate = (point.real if is_flat else point.imag for point in (axis.origin, axis.direction))
    first, last = sorted((origin + rate * (axis.low - beyond), origin + rate * (axis.high + beyond)))
    stations = (np.arange(max(round(first), 0), min(round(last) + 1, shape[is_flat])) - origin) / rate
    return stations if rate > 0 else stations[::-1]


def _cross_sections(response: Response, axis: Axis, stations: Floats, sign: int) -> Floats:
    """(stations, lanes) values in which the line is a bright ridge."""
    lanes = np.append(LANES, LANES[-1] + 1) - 0.5 if response.is_edge else LANES
    values = sign * interpolate(response.image, axis.origin + axis.direction * (stations[:, None] + 1j * lanes), np.nan)
    values = np.diff(values) if response.is_edge else values
    # Beside the border of the data, the outer lanes repeat an inner one.
    return np.where(np.isnan(values), values.take(INNER_LANE, axis=1), values) if np.isnan(values.sum()) else values


def _filters(centre: float, width: float) -> Floats:
    """(lanes, 2) a ridge's height; and that times its shift from the centre, while the shift is small."""
    spread = max(width / FULL_WIDTH, NARROWEST)
    offsets = (LANES - centre) / spread
    bell = np.exp(-0.5 * offsets**2)
    filters = np.array([(1 - offsets**2) * bell, spread * offsets * bell])
    return (filters - bell * (filters.sum(axis=1, keepdims=True) / bell.sum())).T


def _centred(response: Response, axis: Axis, sign: int) -> tuple[Moments, float, Points] | None:
    """The regression line of the cross-sections' centres, the ridge's width, and the centres that count."""
    stations = _stations(axis, 0, response.image.shape)
    sections = _cross_sections(response, axis, stations, sign)
    is_known = np.isfinite(sections.sum(axis=1))
    stations, sections = stations[is_known], sections[is_known]
    if len(stations) < FEWEST_SECTIONS or not (ridge := _ridge(sections.sum(axis=0))):
        return None
    centre, width = ridge
    heights, moments = (sections @ _filters(centre, width)).T
    height = heights.sum() / len(heights)
    if height <= 0:
        return None
    presence = ndimage.correlate1d(heights, SMOOTHING / height)
    shifts = moments / (height * np.maximum(presence, LEAST_PRESENCE))
    # Where another stroke crosses or touches, the centre is far off.
    cutoff = BISQUARE_CUTOFF * max(np.abs(shifts).sum() / len(shifts) / MEAN_DEVIATION, FINEST)
    weights = (np.minimum(np.maximum(presence, 0), 1) * np.maximum(1 - (shifts / cutoff) ** 2, 0)) ** 2
    centres = axis.origin + axis.direction * (stations + 1j * (centre + shifts))
    return (
        (fit_of(centres, weights), width, centres[weights > COUNTED]) if 2 * weights.sum() > FEWEST_SECTIONS else None
    )


def _ridge(profile: Floats) -> tuple[float, float] | None:
    """The centre and the width at half height of the peak near the middle, if it falls off to both sides."""
    values = profile.tolist()
    top = max(range(CENTRE - 1, CENTRE + 2), key=values.__getitem__)
    top = max(range(top - 1, top + 2), key=values.__getitem__)
    depths = [values[top] - min(side) for side in (values[:top], values[top + 1 :])]
    if min(depths) <= LEAST_BALANCE * max(depths):
        return None
    half, edges = values[top] - min(depths) / 2, []
    for step in (-1, 1):
        lane = top
        while values[lane + step] > half:
            lane += step
        edges.append(lane + step * (values[lane] - half) / (values[lane] - values[lane + step]))
    width = edges[1] - edges[0]
    return ((edges[0] + edges[1]) / 2 - CENTRE, width) if width <= WIDEST else None


def _with_exact_ends(response: Response, axis: Axis, sign: int, width: float) -> Axis:
    """Each end moved to where a sharp one would leave as much ink."""
    outward = np.arange(-3.0 * END_WINDOW, END_WINDOW) + 0.5
    stations = np.concatenate([axis.low - outward, axis.high + outward])
    heights = (_cross_sections(response, axis, stations, sign) @ _filters(0, width)[:, 0]).reshape(2, -1)
    shifts = []
    for inner, outer in zip(heights[:, : 2 * END_WINDOW], heights[:, 2 * END_WINDOW :]):
        full = np.sort(inner)[END_WINDOW]
        is_clear = full > 0 and np.isfinite(outer).all() and axis.length > 3 * END_WINDOW
        shifts.append(np.clip(outer / full, 0, 1).sum() - END_WINDOW if is_clear else 0.5)
    return axis.spanning(axis.low - shifts[0], axis.high + shifts[1])
