"""From seeds to the lines in the pixels around them, to a fraction of a pixel. Lengths are pixels of one level."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import TINY, Bools, Floats, Points, as_xy, rolled, unit
from ...geometry.moments import Moments
from ...geometry.paths import moving_mean
from ...straight.classic import BISQUARE_CUTOFF, MEAN_DEVIATION
from ..strokes import best_run
from .claims import Claims, Stations
from .pyramid import interpolate
from .response import CLIP, SHORT, Response

CENTRE = 6  # lanes to each side of the line
LANES = np.arange(-CENTRE, CENTRE + 1)
INNER_LANE = CENTRE + LANES.clip(-CENTRE // 2, CENTRE // 2)
FULL_WIDTH = 2.2  # of a ridge at half height, over the spread of the filter that suits it
NARROWEST = 0.9  # spread; a narrower filter would fall between the lanes
WIDEST = 4.6  # at half height; a wider stroke belongs to the next level
LEAST_BALANCE = 0.25  # the contrast with one side over that with the other; less is an edge
FEWEST_SECTIONS = 6
LEAST_GAP = 8  # a crossing stroke or a dash leaves a shorter one
LEAST_PRESENCE = 0.7  # of a line's mean height; to divide by less would blow up the noise of a faint section
COUNTED = 0.3  # the weight from which a section can show a bend
FINEST = 12**-0.5  # the scatter of the centres of a line that was rounded to pixels
SETTLED, SETTLED_LENGTH = 0.15, 0.02  # between two rounds: the shift to the side, and the share of length gained
GAP_EVIDENCE = 12.0  # nats that a real gap costs
HOPE = (2, 1, 1, 1, 1, 1, 0)  # standard deviations that a score may still gain, after each round


class Trace(NamedTuple):
    places: Points  # its stations, from end to end
    scores: Floats
    centres: Points  # of the cross-sections that count
    fit: Moments
    width: float  # at half height

    def deviations(self, claims: Claims) -> float:
        """Its score, without the pixels of known lines."""
        own = self.scores[claims.is_free(self.places)]
        return float(own.sum()) / max(len(own), 1) ** 0.5


def follow(response: Response, ends: Points, sign: int, gaps: Floats, claims: Claims, least: float) -> list[Trace]:
    """Centre (k, 2) seeds and look for their ends, in turn, until both settle. Those that score `least`, best first.

    `gaps` gives each seed's longest allowed gap, or zero.
    """
    found = []
    for hope in HOPE:
        if not len(ends):
            break
        sections = Stations.along(ends, response.image.shape)
        centres, weights, widths = _centred(response, sections, sign)
        fit = Moments.of_runs(centres, sections.offsets, weights)
        kept = np.flatnonzero(2 * fit.weight > FEWEST_SECTIONS)
        before, gaps = ends[kept], gaps[kept]
        places, scores, bounds = _extents(response, fit.take(kept).foot(before.T).T, sign, gaps)
        is_free = claims.is_free(places)
        total, count = (np.diff(np.append(0, own.cumsum())[bounds])[:, 0] for own in (scores * is_free, is_free))
        deviations = total / np.sqrt(np.maximum(count, 1))
        is_alive = (deviations + hope >= least) & (bounds[:, 1] - bounds[:, 0] >= FEWEST_SECTIONS)
        ends, step = places.take(bounds - [0, 1], mode="clip"), np.diff(before)
        moved = (ends - before) * unit(step).conj()
        is_still = (np.abs(moved.real) < 2 + SETTLED_LENGTH * np.abs(step)) & (np.abs(moved.imag) < SETTLED)
        is_settled = is_still.all(axis=1) | (hope == 0)
        for line in np.flatnonzero(is_alive & is_settled & (deviations >= least)):
            own, run, cut = kept[line], slice(*bounds[line]), slice(*sections.offsets[kept[line] :][:2])
            trace = Trace(places[run], scores[run], centres[cut][weights[cut] > COUNTED], fit.take(own), widths[own])
            found.append((deviations[line], trace))
        ends, gaps = ends[is_alive & ~is_settled], gaps[is_alive & ~is_settled]
    return [trace for _, trace in sorted(found, key=lambda pair: -pair[0])]


def _extents(response: Response, ends: Points, sign: int, gaps: Floats) -> tuple[Points, Floats, np.ndarray]:
    """Stations along and beyond the segments, their scores, and (k, 2) the bounds of each line's likeliest run."""
    step = ends[:, 1] - ends[:, 0]
    stations = Stations.along(ends, response.image.shape, np.maximum(1.5 * np.abs(step), 2 * SHORT) + gaps)
    scores, higher = response.along(stations, sign)
    offsets = stations.offsets
    along = ((ends - stations.places[offsets[:-1], None]) / stations.pace[:, None]).real
    known = offsets[:-1, None] + (np.rint(along).astype(np.intp) + np.arange(2)).clip(0, np.diff(offsets)[:, None])
    bounds = np.zeros_like(known)
    for line, (first, stop, low, high) in enumerate(np.c_[offsets[:-1], offsets[1:], known].tolist()):
        if 2 * (high - low) <= FEWEST_SECTIONS or (level := float(scores[low:high].sum()) / (high - low)) <= 0:
            continue
        own, variance = scores[first:stop], 1.0
        if response.is_edge:  # scores are scaled to the ink nearby; where the paper is quieter, a short gap is certain
            variance = min(float(np.median(np.abs(own - rolled(own, LEAST_GAP)))) ** 2, 1)
        drop = max(GAP_EVIDENCE * variance / level, level / 2 * (gaps[line] or LEAST_GAP))
        # A clear line may be one pixel wide, and so lie on either side of its axis.
        if level > CLIP / 2 and not response.is_edge:
            own, level = higher[first:stop], float(higher[low:high].sum()) / (high - low)
        bounds[line] = np.add(first, best_run(own - level / 2, low - first, high - first, drop))
    return stations.places, scores, bounds


def _centred(response: Response, stations: Stations, sign: int) -> tuple[Points, Floats, Floats]:
    """The centre and weight of each cross-section, and each ridge's width. Without a ridge, the weights are zero."""
    lanes = np.append(LANES, CENTRE + 1) - 0.5 if response.is_edge else LANES
    left = stations.spread(1j * unit(stations.pace))
    places, across = (as_xy(own).T.astype(np.float32, order="C")[..., None] for own in (stations.places, left))
    x, y = places + across * lanes.astype(np.float32)
    sections = np.multiply(interpolate(response.image, x, y), sign, dtype=float)
    sections = np.diff(sections) if response.is_edge else sections
    # Beside the border of the data, the outer lanes repeat an inner one.
    cut = np.flatnonzero(np.isnan(sections.sum(axis=1)))
    mended = np.where(np.isnan(sections[cut]), sections[cut][:, INNER_LANE], sections[cut])
    sections[cut] = np.where(np.isnan(mended).any(axis=1, keepdims=True), 0, mended)
    centre, width, is_ridge = _ridges(stations.sums(sections))
    heights, moments = (np.einsum("ij,ij->i", sections, stations.spread(own)) for own in _filters(centre, width))
    count = stations.sums(heights != 0) + TINY
    height = stations.sums(heights) / count
    scale = stations.spread(np.where(is_ridge & (height > 0), height, np.inf))
    # A thin line that steps a pixel aside has no height on the axis, and shows in the other filter.
    level, tilt = (moving_mean(own / scale, stations.offsets, LEAST_GAP // 2 - 1) for own in (heights, moments))
    presence = np.hypot(np.maximum(level, 0), tilt * (not response.is_edge))
    shifts = moments / (scale * np.maximum(presence, LEAST_PRESENCE))
    # Where another stroke crosses or touches, the centre is far off.
    cutoff = BISQUARE_CUTOFF * np.maximum(stations.sums(np.abs(shifts)) / count / MEAN_DEVIATION, FINEST)
    weights = (np.minimum(presence, 1) * np.maximum(1 - (shifts / stations.spread(cutoff)) ** 2, 0)) ** 2
    return stations.places + left * (stations.spread(centre) + shifts), weights * (heights != 0), width


def _filters(centre: Floats, width: Floats) -> Floats:
    """(2, ridges, lanes) for a ridge's height; and for that times its shift from the centre, while that is small."""
    spread = np.maximum(width / FULL_WIDTH, NARROWEST)[:, None]
    offsets = (LANES - centre[:, None]) / spread
    bell = np.exp(-0.5 * offsets**2)
    filters = np.array([(1 - offsets**2) * bell, spread * offsets * bell])
    return filters - bell * (filters.sum(axis=2) / bell.sum(axis=1))[..., None]


def _ridges(profiles: Floats) -> tuple[Floats, Floats, Bools]:
    """The centre and the width at half height of each peak near the middle, and whether it falls off to both sides."""
    rows, top = np.arange(len(profiles))[:, None], np.full((len(profiles), 1), CENTRE)
    for _ in range(2):
        top += profiles[rows, top + np.arange(-1, 2)].argmax(axis=1)[:, None] - 1
    outward = np.array([-1, 1])[:, None, None] * np.arange(len(LANES))
    falls = profiles[rows, top] - profiles[rows, (top + outward).clip(0, 2 * CENTRE)]  # (sides, ridges, lanes)
    shallow, deep = np.sort(falls.max(axis=2), axis=0)
    lane = np.maximum((falls >= shallow[:, None] / 2).argmax(axis=2), 1)
    above, below = (np.take_along_axis(falls, own[..., None], 2)[..., 0] for own in (lane - 1, lane))
    right, left = lane - ((below - shallow / 2) / (np.abs(below - above) + TINY)).clip(0, 1)
    return (
        top[:, 0] - CENTRE + (left - right) / 2,
        left + right,
        (shallow > LEAST_BALANCE * deep) & (left + right <= WIDEST),
    )
