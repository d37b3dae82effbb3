"""How unlikely a line of points is in noise: -log10 of the number of such lines that noise would give."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import gammaln

from ...base.arrays import TINY, Floats, Ints, Points
from .cloud import Cloud
from .follow import CELL, Band

TRIALS_PER_PAIR = 20  # widths, flanks and refits tried for each pair of end points
LEAST_CONTRAST = 1.8  # the band's density over its flanks'; the ridge of a blob stays below this
STOUT_CONTRAST = 50  # over the aspect, on top of that: the diagonal of a filled square has some too
NEAR_FLANKS = 3  # doublings of the width, within which the density must fall on both sides
LEAST_FALL = 1.5  # -log10 of the chance of that fall
FLANK_RATIO, AMPLE = 8, 2000  # points on the flanks, for each on the line and in all; more would add little
EVEN = 0.2  # a step within this share of the median one is evenly spaced


def significance(cloud: Cloud, band: Band, trials: float | None = None) -> float:
    """The band against the denser of its two flanks. `trials` stands in for a search over all lines."""
    axis, count = band.axis, len(band.members)
    reach = FLANK_RATIO * CELL * band.sigma
    while True:
        index, local = cloud.around(axis, reach)
        if reach >= axis.length / 2 or np.count_nonzero(cloud.is_free[index]) > min(FLANK_RATIO * count, count + AMPLE):
            break
        reach = min(FLANK_RATIO * reach, axis.length / 2)
    surprise = _surprise(cloud, index, local - axis.low, band, reach)
    if surprise <= 0:
        return -math.inf
    if trials is None:
        partners = len(index) * max(axis.length / reach, 1)  # the points within the line's length of one end
        trials = TRIALS_PER_PAIR * len(cloud.points) * min(partners, len(cloud.points) / 2)
    return surprise + _evenness(axis.local(cloud.points[band.members]).real) - math.log10(trials)


def _surprise(cloud: Cloud, index: Ints, local: Points, band: Band, reach: float) -> float:
    """-log10 of the chance of so many points near the axis; 0 if they are no ridge."""
    length, half = band.axis.length, 2 * band.sigma
    is_inside = np.abs(local.imag) <= half
    along, count = np.sort(local.real[is_inside]), int(cloud.is_free[index[is_inside]].sum())
    # Beside a line that is already known, its stray points are no second one.
    if count <= 2 or 2 * count < len(along):
        return 0
    # The points of crossing lines leave no gap, but do not count. Nor do the two that define the line.
    own = _events(along, 2 * half) * count / len(along) - 2
    spans = 2 ** np.arange(max(int(math.log2(reach / (2 * half))), 0) + 1)  # of the flanks, in widths of the band
    index, local = index[~is_inside], local[~is_inside]
    cells = min(math.ceil(length / (2 * half)), count)
    shape = (2, len(spans) + 1, cells)  # side, flank, place along
    flank = np.searchsorted(half * (1 + 2 * spans), np.abs(local.imag))
    cell = np.ravel_multi_index((local.imag > 0, flank, (local.real * (cells / length)).astype(np.intp)), shape, "clip")
    counts = np.bincount(cell, cloud.as_clutter[index], math.prod(shape)).reshape(shape)[:, :-1]
    # A clump on a flank counts for no more than a dense part of the line.
    most = np.diff(spans, prepend=0) * (1 + 2 * count / cells)
    flanks = np.minimum(counts, most[:, None]).sum(axis=2).cumsum(axis=1)
    contrast = LEAST_CONTRAST + STOUT_CONTRAST * band.sigma / length
    surprises = np.where((own + 2) * spans >= contrast * flanks, binomial_tail(own, flanks, 1 / (1 + spans)), 0)
    if surprises[:, :NEAR_FLANKS].max(axis=1).min() < LEAST_FALL:
        return 0
    return float(surprises.min(axis=0).max())


def _events(along: Floats, width: float) -> float:
    """The number of independent points at sorted positions, with a clump counting as about one."""
    steps = np.diff(along)
    # Two thirds of the steps between independent points exceed a fifth of the length-weighted mean step.
    long = 1 + np.count_nonzero(steps > 0.2 * np.square(steps).sum() / (steps.sum() + TINY))
    covered = np.minimum(steps, width).sum() / width
    return min(len(along), max(long * (1 + 2 * long / len(along)), covered / 3))


def _evenness(along: Floats) -> float:
    """-log10 of the chance of such even steps, as between poles or trees, less the price of looking."""
    steps = np.sort(np.diff(along))
    median = steps[len(steps) // 2]
    even = int(np.sum(np.abs(steps - median) <= EVEN * median))
    # Of exponential steps, at most 2 EVEN / e lie that close to any one value.
    return max(float(binomial_tail(even - 1, np.array(len(steps) - even), 2 * EVEN / math.e)) - 0.5, 0)


def binomial_tail(hits: Floats | float, misses: Floats, chance: Floats | float) -> Floats:
    """-log10 of the chance of at least so many hits, from a geometric bound that never underflows."""
    hits = np.maximum(hits, 0)
    ways = gammaln(hits + misses + 1) - gammaln(hits + 1) - gammaln(misses + 1)
    ratio = misses * chance / ((hits + 1) * (1 - chance))
    tail = ways + hits * np.log(chance) + misses * np.log1p(-chance) - np.log(np.maximum(1 - ratio, TINY))
    return np.where(ratio < 1, np.maximum(-tail, 0) / math.log(10), 0)
