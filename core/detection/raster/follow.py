"""From a seed to the line in the pixels around it, to a fraction of a pixel. Lengths are pixels of one level."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...base.arrays import Floats, Points
from ...geometry.moments import Moments
from ..strokes import Axis, best_run, fit_of, is_bent
from .pyramid import interpolate
from .response import Response

LANES = np.arange(-6.0, 7.0)  # across the line
CENTRE = len(LANES) // 2
WIDEST = 4.6  # at half height; a wider stroke belongs to the next level
LEAST_BALANCE = 0.25  # the contrast with one side over that with the other; less is an edge
SHORTEST = 8
LEAST_GAP = 8  # a crossing stroke or a dash leaves a shorter one
GAP_EVIDENCE = 12.0  # nats that a real gap costs
FLATTEST_BEND = 1 / 400  # RMS departure over length
MAX_ROUNDS = 8
END_WINDOW = 4


class Trace(NamedTuple):
    axis: Axis
    fit: Moments
    width: float  # at half height
    places: Points  # on the axis, one for each row or column that it crosses
    scores: Floats  # at those places


def follow(response: Response, axis: Axis, sign: int, max_gap: float | None) -> Trace | None:
    """Centre the line between its ends and look for its ends along it, in turn, until both settle."""
    for turn in range(MAX_ROUNDS):
        centred = _centred(response, axis, sign)
        if centred is None:
            return None
        before, (fit, width, centres) = axis, centred
        axis = axis.onto(fit)
        stations = _stations(axis, max(1.5 * axis.length, 32) + (max_gap or 0), response.image.shape)
        scores = sign * response.along(axis.origin + axis.direction * stations, axis.direction)
        low, high = np.searchsorted(stations, [axis.low - 1e-6, axis.high + 1e-6]).tolist()
        level = float(scores[low:high].mean()) if high - low > 3 else 0
        if level <= 0:
            return None
        # Scores are scaled to the ink nearby. Where the paper itself is quieter, a short gap is already certain.
        variance = min(float(np.median(np.abs(scores - np.roll(scores, LEAST_GAP)))) ** 2, 1) if response.is_edge else 1
        drop = max(GAP_EVIDENCE * variance / level, level / 2 * (max_gap or LEAST_GAP))
        low, high = best_run(scores - level / 2, low, high, drop)
        if high - low < SHORTEST * 0.7:
            return None
        axis, scores = axis.spanning(stations[low], stations[high - 1]), scores[low:high]
        moved = before.local(axis.ends) - [before.low, before.high]
        if np.abs(moved.real).max() < 2 + axis.length / 50 and np.abs(moved.imag).max() < 0.15:
            break
        if turn and scores.sum() < 4.5 * math.sqrt(len(scores)):
            return None
    if is_bent(axis.local(centres), FLATTEST_BEND):
        return None
    places = axis.origin + axis.direction * stations[low:high]
    return Trace(_with_exact_ends(response, axis, sign, width) if level > 1.5 else axis, fit, width, places, scores)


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
    if np.isnan(values).any():
        # Beside the border of the data, the outer lanes repeat the last that is known.
        for lane in range(4, CENTRE + 1):
            for outer, inner in ((CENTRE + lane, CENTRE + lane - 1), (CENTRE - lane, CENTRE - lane + 1)):
                np.copyto(values[:, outer], values[:, inner], where=np.isnan(values[:, outer]))
    return values


def _filters(centre: float, width: float) -> Floats:
    """(lanes, 2) a ridge's height, and its slope, which is zero where the ridge is centred."""
    offsets = (LANES - centre) / max(0.45 * width, 0.9)
    bell = np.exp(-0.5 * offsets**2)
    filters = np.array([(1 - offsets**2) * bell, offsets * bell])
    return (filters - bell * (filters.sum(axis=1) / bell.sum())[:, None]).T


def _centred(response: Response, axis: Axis, sign: int) -> tuple[Moments, float, Points] | None:
    """The regression line of the cross-sections' centres, the ridge's width, and the centres that count."""
    stations = _stations(axis, 0, response.image.shape)
    sections = _cross_sections(response, axis, stations, sign)
    is_known = np.isfinite(sections.sum(axis=1))
    stations, sections = stations[is_known], sections[is_known]
    if len(stations) < SHORTEST * 0.7:
        return None
    profile = sections.mean(axis=0)
    shape = _ridge(profile)
    if shape is None:
        return None
    centre, width = shape
    filters = _filters(centre, width)
    heights, slopes = (sections @ filters).T
    height = float(heights.mean())
    steepness = float(profile @ (filters[:, 1] - _filters(centre + 0.2, width)[:, 1])) / 0.2
    if height <= 0 or steepness <= 0:
        return None
    presence = ndimage.uniform_filter1d(heights, 7) / height
    shifts = slopes / (steepness * np.maximum(presence, 0.7))
    # Where another stroke crosses or touches, the centre is far off.
    spread = 4.685 * max(1.25 * float(np.abs(shifts).mean()), 0.02)
    weights = np.clip(presence, 0, 1) ** 2 * np.maximum(1 - (shifts / spread) ** 2, 0) ** 2
    centres = axis.origin + axis.direction * (stations + 1j * (centre + np.clip(shifts, -3, 3)))
    return (fit_of(centres, weights), width, centres[weights > 0.3]) if weights.sum() > 3 else None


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
