"""How unlikely a line of points is in noise: -log10 of the number of such lines that noise would give."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import gammaln

from ...arrays import Floats, Points
from .cloud import Cloud
from .follow import Band

HALF_WIDTHS = (1.5, 2.5)  # of the band that is tested, in standard deviations
TRIALS_PER_PAIR = 20  # widths, flanks and refits tried for each pair of end points
LEAST_CONTRAST = 2.0  # the band's density over its flanks'; the ridge of a blob stays below this
NEAR_FLANKS = 3  # doublings of the width, within which the density must fall on both sides
LEAST_FALL = 1.5  # -log10 of the chance of that fall
EVEN = 0.2  # a step within this share of the median one is evenly spaced


def significance(cloud: Cloud, band: Band, trials: float | None = None) -> float:
    """The band against the denser of its two flanks. `trials` stands in for a search over all lines."""
    axis = band.axis
    reach = 32 * band.sigma
    while True:
        index, local = cloud.around(axis, reach)
        if reach >= axis.length / 2 or len(index) > 8 * len(band.members):
            break
        reach = min(8 * reach, axis.length / 2)
    local, is_free = local - axis.low, cloud.is_free[index]
    surprise = max(_surprise(local, is_free, axis.length, half * band.sigma, reach) for half in HALF_WIDTHS)
    if surprise <= 0:
        return -math.inf
    if trials is None:
        partners = len(index) * max(axis.length / reach, 1)  # the points within the line's length of one end
        trials = TRIALS_PER_PAIR * len(cloud.points) * min(partners, len(cloud.points) / 2)
    return surprise + _evenness(axis.local(cloud.points[band.members]).real) - math.log10(trials)


def _surprise(local: Points, is_free: np.ndarray, length: float, half: float, reach: float) -> float:
    """-log10 of the chance of so many points within `half` of the axis; 0 if they are no ridge."""
    cells = max(round(length / (2 * half)), 1)
    cell = np.minimum(local.real * (cells / length), cells - 1).astype(np.int64)
    lane = np.rint(local.imag / (2 * half)).astype(np.int64)
    in_band = lane == 0
    count = np.count_nonzero(in_band & is_free)
    # Beside a line that is already known, its stray points are no second one.
    if count < 3 or 2 * count < np.count_nonzero(in_band):
        return 0
    keys, sizes = np.unique((lane * cells + cell)[~in_band | is_free], return_counts=True)
    lanes, first, occupied = np.unique(keys // cells, return_index=True, return_counts=True)
    counts = np.add.reduceat(sizes, first)
    # A clump is one event. So a lane counts as many points as, scattered at random, would fill its cells.
    events = np.minimum(counts, np.maximum(-cells * np.log1p(-occupied / (cells + 0.5)), occupied))
    is_full = occupied > 0.9 * cells
    for full in np.flatnonzero(is_full).tolist():
        typical = np.median(sizes[first[full] : first[full] + occupied[full]])
        events[full] = min(counts[full], max(events[full], cells * typical))
    own = float(events[lanes == 0][0]) - 2  # two points define the line
    spans = 2 ** np.arange(max(int(math.log2(reach / (2 * half))), 0) + 1)
    totals = np.concatenate([[0], np.cumsum(events)])
    left = totals[np.searchsorted(lanes, spans, "right")] - totals[np.searchsorted(lanes, 1)]
    right = totals[np.searchsorted(lanes, 0)] - totals[np.searchsorted(lanes, -spans)]
    flanks = np.array([left, right])
    surprises = np.where((own + 2) * spans >= LEAST_CONTRAST * flanks, _binomial_tail(own, flanks, 1 / (1 + spans)), 0)
    if surprises[:, :NEAR_FLANKS].max(axis=1).min() < LEAST_FALL:
        return 0
    return float(surprises.min(axis=0).max())


def _evenness(along: Floats) -> float:
    """-log10 of the chance of such even steps, as between poles or trees, less the price of looking."""
    steps = np.diff(along)
    even = np.count_nonzero(np.abs(steps - np.median(steps)) <= EVEN * np.median(steps))
    # Of exponential steps, at most 2 EVEN / e lie that close to any one value.
    return max(float(_binomial_tail(even - 1, np.array(len(steps) - even), np.array(2 * EVEN / math.e))) - 0.5, 0)


def _binomial_tail(hits: float, misses: Floats, chance: Floats) -> Floats:
    """-log10 of the chance of at least so many hits, from a geometric bound that never underflows."""
    hits = max(hits, 0)
    ways = gammaln(hits + misses + 1) - gammaln(hits + 1) - gammaln(misses + 1)
    ratio = misses * chance / ((hits + 1) * (1 - chance))
    tail = ways + hits * np.log(chance) + misses * np.log1p(-chance) - np.log(np.maximum(1 - ratio, 1e-9))
    return np.where(ratio < 1, np.maximum(-tail, 0) / math.log(10), 0)
