"""How unlikely a line of points is in noise: -log10 of the number of such lines that noise would give."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import gammaln

from ...base import runs
from ...base.arrays import TINY, Floats, Ints, Points, as_xy
from ...geometry.moments import Moments
from .cloud import Cloud
from .follow import Band
from .proposals import FEWEST

HALF_WIDTHS = (1.5, 2.5)  # of the band that is tested, in standard deviations
TRIALS_PER_PAIR = 20  # widths, flanks and refits tried for each pair of end points
LEAST_CONTRAST = 2.0  # the band's density over its flanks'; the ridge of a blob stays below this
STOUT_CONTRAST = 60  # over the aspect, on top of that: the diagonal of a filled square has some too
STOUT = 120  # length over standard deviation, below which a line could be a few round clusters in a row
CLUSTER_WIDTH = 10  # of such a line's standard deviations
NEAR_FLANKS = 3  # doublings of the width, within which the density must fall on both sides
LEAST_FALL = 1.5  # -log10 of the chance of that fall
EVEN = 0.2  # a step within this share of the median one is evenly spaced


def significance(cloud: Cloud, band: Band, trials: float | None = None) -> float:
    """The band against the denser of its two flanks. `trials` stands in for a search over all lines."""
    axis = band.axis
    reach = 32 * band.sigma
    while True:
        index, local = cloud.around(axis, reach)
        if reach >= axis.length / 2 or np.count_nonzero(cloud.is_free[index]) > 8 * len(band.members):
            break
        reach = min(8 * reach, axis.length / 2)
    aspect = axis.length / band.sigma

    def surprise_of(most_events: float) -> float:
        placed = local - axis.low
        return max(_surprise(cloud, index, placed, band, k * band.sigma, reach, most_events) for k in HALF_WIDTHS)

    surprise = surprise_of(math.inf)
    if surprise > 0 and aspect < STOUT and _is_among_clusters(cloud, band):
        surprise = surprise_of(aspect / CLUSTER_WIDTH)
    if surprise <= 0:
        return -math.inf
    if trials is None:
        partners = len(index) * max(axis.length / reach, 1)  # the points within the line's length of one end
        trials = TRIALS_PER_PAIR * len(cloud.points) * min(partners, len(cloud.points) / 2)
    return surprise + _evenness(axis.local(cloud.points[band.members]).real) - math.log10(trials)


def _surprise(
    cloud: Cloud, index: Ints, local: Points, band: Band, half: float, reach: float, most_events: float
) -> float:
    """-log10 of the chance of so many points within `half` of the axis; 0 if they are no ridge."""
    length, lane = band.axis.length, np.rint(local.imag / (2 * half)).astype(np.int64)
    along = np.sort(local.real[(lane == 0) & cloud.is_free[index]])
    # Beside a line that is already known, its stray points are no second one.
    if len(along) < 3 or 2 * len(along) < np.count_nonzero(lane == 0):
        return 0
    cells = max(round(length / (2 * half)), 1)
    own = min(_events(along, 2 * half), most_events) - 2  # two points define the line
    cell = np.minimum(local.real * (cells / length), cells - 1).astype(np.int64)
    keys, key_of_point = np.unique(lane * cells + cell, return_inverse=True)
    # A clump on a flank counts for no more than a dense part of the line.
    events = np.minimum(np.bincount(key_of_point, cloud.as_clutter[index]), 1 + 2 * len(along) / cells)
    lanes, totals = keys // cells, np.concatenate([[0], np.cumsum(events)])
    spans = 2 ** np.arange(max(int(math.log2(reach / (2 * half))), 0) + 1)
    left = totals[np.searchsorted(lanes, spans, "right")] - totals[np.searchsorted(lanes, 1)]
    right = totals[np.searchsorted(lanes, 0)] - totals[np.searchsorted(lanes, -spans)]
    flanks = np.array([left, right])
    contrast = LEAST_CONTRAST + STOUT_CONTRAST * band.sigma / length
    surprises = np.where((own + 2) * spans >= contrast * flanks, binomial_tail(own, flanks, 1 / (1 + spans)), 0)
    if surprises[:, :NEAR_FLANKS].max(axis=1).min() < LEAST_FALL:
        return 0
    return float(surprises.min(axis=0).max())


def _is_among_clusters(cloud: Cloud, band: Band) -> bool:
    """Whether many of the other points nearby sit in round clusters about as large as the band is wide."""
    count = min(12 * len(band.members), len(cloud.points))
    others = np.setdiff1d(cloud.tree.query(as_xy(band.axis.ends).mean(axis=0), count)[1], band.members)
    others = others[cloud.is_free[others]]
    if len(others) < len(band.members):
        return False
    probes, radius = as_xy(cloud.points[others[:: len(others) // 32 + 1]]), max(band.axis.length / 4, 8 * band.sigma)
    near = cloud.tree.query_ball_point(probes, radius)
    sizes = np.array([len(points) for points in near])
    shapes = Moments.of_runs(cloud.points[np.concatenate(near)], runs.offsets_of(sizes))
    # Three times the radius holds nine times as many of evenly spread points.
    is_dense = (sizes > FEWEST) & (4.5 * sizes > cloud.tree.query_ball_point(probes, 3 * radius, return_length=True))
    return bool(np.mean(is_dense & (shapes.along < 4 * shapes.across)) > 0.2)


def _events(along: Floats, width: float) -> float:
    """The number of independent points at sorted positions, with a clump counting as about one."""
    steps = np.diff(along)
    # Two thirds of the steps between independent points exceed a fifth of the length-weighted mean step.
    long = 1 + np.count_nonzero(steps > 0.2 * np.square(steps).sum() / (steps.sum() + TINY))
    covered = np.minimum(steps, width).sum() / width
    return min(len(along), max(long * (1 + 2 * long / len(along)), covered / 3))


def _evenness(along: Floats) -> float:
    """-log10 of the chance of such even steps, as between poles or trees, less the price of looking."""
    steps = np.diff(along)
    even = int(np.sum(np.abs(steps - np.median(steps)) <= EVEN * np.median(steps)))
    # Of exponential steps, at most 2 EVEN / e lie that close to any one value.
    return max(float(binomial_tail(even - 1, np.array(len(steps) - even), 2 * EVEN / math.e)) - 0.5, 0)


def binomial_tail(hits: Floats | float, misses: Floats, chance: Floats | float) -> Floats:
    """-log10 of the chance of at least so many hits, from a geometric bound that never underflows."""
    hits = np.maximum(hits, 0)
    ways = gammaln(hits + misses + 1) - gammaln(hits + 1) - gammaln(misses + 1)
    ratio = misses * chance / ((hits + 1) * (1 - chance))
    tail = ways + hits * np.log(chance) + misses * np.log1p(-chance) - np.log(np.maximum(1 - ratio, 1e-9))
    return np.where(ratio < 1, np.maximum(-tail, 0) / math.log(10), 0)
