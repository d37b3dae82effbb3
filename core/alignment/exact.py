"""Chains whose vertices are their points. Only a steady run of slight turns is an arc, and a corner stays put."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats
from ..polyline.model import Track
from .alignment import Alignment
from .cells import Cells

SHARPEST = np.radians(25)  # drawing programs stroke arcs more finely, and a dodecagon is meant as one
AGREEMENT = 4.0  # standard deviations
SNAP = 5.0  # standard deviations
MEDIAN_SIZE = 0.6745  # of a standard Gaussian
# Bounds on the noise, in metres and as a share of the spacing, whichever is less.
LEAST_NOISE = 0.001, 2e-4  # so that a spiral becomes a few arcs
ROUNDING_NOISE = 0.005, 0.002  # where a few curves lie among corners, none of which may pass for noise
SURVEY_NOISE = 0.05, 0.01  # where most of the line is steady
MOST = 0.6


def find_curves(track: Track, is_exact: Bools, polyline: Alignment) -> tuple[Track, Bools]:
    """The track weighted by the noise on the curves of its exact chains, and the legs that start inside a curve."""
    sizes, line = runs.sizes_of(track.offsets), polyline.line
    spacing = runs.sums(polyline.length, polyline.offsets) / sizes
    least, rounding, survey = (
        np.minimum(m, share * spacing) for m, share in (LEAST_NOISE, ROUNDING_NOISE, SURVEY_NOISE)
    )
    unevenness = _unevenness(polyline)
    is_steady = _steady(polyline, unevenness < AGREEMENT * survey[line])
    most = np.where(runs.sums(is_steady, polyline.offsets, np.intp) > MOST * (sizes - 2), survey, rounding)
    typical = runs.quantiles(np.where(is_steady & is_steady[polyline.following], unevenness, np.nan), polyline.offsets)
    noise = np.minimum(np.fmax(typical / MEDIAN_SIZE, least), most)
    factor = np.where(is_exact, sizes / (runs.sums(track.weights, track.offsets) * noise**2), 1)
    weights = track.weights * runs.spread(factor, track.offsets)
    return replace(track, weights=weights), _steady(polyline, unevenness < AGREEMENT * noise[line])


def tolerances(cells: Cells) -> Floats:
    """How near each chain's line must pass to every point."""
    return np.where(cells.is_exact, SNAP * cells.point_weight**-0.5, np.inf)


def _unevenness(polyline: Alignment) -> Floats:
    """For each leg, the difference of the curvatures at its ends, scaled to a point's error; NaN beside a corner."""
    before, after = polyline.previous, polyline.following
    a, b, c = (length + 1e-9 for length in (polyline.length[before], polyline.length, polyline.length[after]))
    curvature = 2 * np.sin(polyline.kink) / (np.abs(polyline.end - polyline.elements.start[before]) + 1e-9)
    first, last = 1 / (a * (a + b)), 1 / (c * (b + c))
    second, third = (1 / (b + c) + 1 / a) / b, (1 / (a + b) + 1 / c) / b
    gain = 2 * np.sqrt(first**2 + second**2 + third**2 + last**2)
    is_slight = polyline.is_joint & (np.abs(polyline.kink) < SHARPEST)
    is_told = is_slight & is_slight[after] & ~polyline.is_open_end
    return np.where(is_told, np.abs(curvature[after] - curvature) / gain, np.nan)


def _steady(polyline: Alignment, is_even: Bools) -> Bools:
    """The legs that start at one of three vertices in a row that have the same curvature."""
    is_middle = is_even & is_even[polyline.previous]
    return is_middle | is_middle[polyline.previous] | is_middle[polyline.following]


def pin_corners(cells: Cells, polyline: Alignment, is_steady: Bools) -> Alignment:
    """Pin the ends, and the vertices that are too far from any steady run to be part of a curve."""
    is_near = is_steady
    for _ in range(2):
        is_near = is_near | is_near[polyline.previous] | is_near[polyline.following]
    is_exact = cells.is_exact[polyline.lines.chain]
    return polyline.pinning(is_exact[polyline.line] & ~(is_near & polyline.is_joint), is_exact)


def snap_corners(cells: Cells, alignment: Alignment) -> Alignment:
    """Pin each corner to the nearer of the points beside it: an exact line has no others."""
    elements, chain = alignment.elements, alignment.lines.chain[alignment.line]
    at = np.flatnonzero(cells.is_exact[chain] & alignment.is_joint & ~elements.is_smooth)
    leg = np.minimum(np.searchsorted(cells.leg_station, elements.station[at]) - [[1], [0]], len(cells.leg_start) - 1)
    apart = np.abs(cells.leg_start[leg] - elements.start[at])
    start, is_snapped = elements.start.copy(), np.zeros(len(chain), bool)
    start[at], is_snapped[at] = cells.leg_start[np.where(apart[0] < apart[1], *leg)], True
    return alignment.with_elements(start=start).pinning(is_snapped, np.False_)
