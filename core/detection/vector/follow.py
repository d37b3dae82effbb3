"""From a seed to the line that the points around it support."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Ints, Points, weighted_sums
from ...geometry.moments import Moments
from ..strokes import Axis, best_run, fit_of, is_bent, polynomial_equations
from .cloud import Cloud
from .proposals import FEWEST

# In standard deviations: the line's own points end at the first, and clutter is counted up to the second.
CORE, FLANK = 3.0, 10.0
LEAST_ASPECT = 20  # length over standard deviation; anything stouter is a blob
SHARPEST = 1e-6  # standard deviation over length, for points without noise
GAP_EVIDENCE = 6.0  # nats: a gap is real if the line's longest would be this long once in e^6 lines
RATE_SHARE = 0.8  # the ends were chosen to make the line dense, so its true rate is lower
HOPELESS = 8.0  # nats of evidence, below which a line is given up
FAINTEST = 0.8  # odds on the axis; a significant line has about twice as much
SWELLING, MANY = 1.2, 100  # growth of the width in one round, and points that show it
MAX_ROUNDS = 24
WIDENING = 3
FLATTEST_BEND = 1 / 1400  # RMS departure over length, that of a half-degree kink
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@dataclass(frozen=True)
class Band:
    """A line with Gaussian scatter across it, on uniform clutter."""

    axis: Axis
    sigma: float
    contrast: float  # the line's count of points, over the clutter's count per metre across
    members: Ints  # in order along the axis
    fit: Moments

    def claim(self, cloud: Cloud) -> None:
        offsets = self.axis.local(cloud.points[self.members]).imag
        cloud.claim(self.members, line_odds(offsets, self.sigma**2, self.contrast))

    @property
    def spacing(self) -> float:
        return self.axis.length / (len(self.members) - 1)

    @property
    def natural_gap(self) -> float:
        # Two lines seldom continue each other by chance, so a gap must be that much surer to keep them apart.
        return self.spacing * (math.log(len(self.members)) + 2 * GAP_EVIDENCE)


def follow(cloud: Cloud, seed: Axis, sigma: float, max_gap: float | None) -> Band | None:
    """The line that grows from a seed, or None if the points there form none."""
    band = _grow(cloud, seed, sigma, max_gap)
    # A receiver's error drifts, so its track is far sharper over a short stretch than over its whole length.
    while band and _goes_on(cloud, band):
        wider = _grow(cloud, band.axis, WIDENING * band.sigma, max_gap, hold_width=True)
        if not wider or len(wider.members) < 1.15 * len(band.members) or wider.spacing < 0.7 * band.spacing:
            break
        band = wider
    return None if band and max(_curving_on(cloud, band)) > 0.8 else band


def _goes_on(cloud: Cloud, band: Band) -> bool:
    """Whether free points continue past an end, a little to the side, as densely as on the line."""
    if band.axis.length <= 2 * WIDENING * LEAST_ASPECT * band.sigma:
        return False
    reach, beyond = WIDENING * CORE * band.sigma, 8 * band.spacing
    index, local = cloud.around(band.axis, reach, beyond)
    along = local.real[cloud.is_free[index]]
    return max(int(np.sum(along < band.axis.low)), int(np.sum(along > band.axis.high))) >= 5


def _curving_on(cloud: Cloud, band: Band) -> tuple[float, float]:
    """Past each end of a bent band, the density of points along the same curve, as a share of the band's."""
    axis, count = band.axis, len(band.members)
    middle, half = (axis.low + axis.high) / 2, axis.length / 2
    local = (axis.local(cloud.points[band.members]) - middle) / half
    curve = np.linalg.solve(*polynomial_equations(local.real, local.imag, 2))[::-1]
    if count < 8 or abs(curve[0]) * half < max(band.sigma, 6 * FLATTEST_BEND * axis.length):
        return 0, 0
    reach = CORE * np.std(local.imag - np.polyval(curve, local.real)) + abs(curve[0]) / 3
    local = (cloud.around(axis, (3 * abs(curve[0]) + reach) * half, 0.6 * half)[1] - middle) / half
    along = local.real[np.abs(local.imag - np.polyval(curve, local.real)) < reach]
    return np.count_nonzero(along < -1) / (0.3 * count), np.count_nonzero(along > 1) / (0.3 * count)


def _grow(cloud: Cloud, axis: Axis, sigma: float, max_gap: float | None, hold_width: bool = False) -> Band | None:
    """Fit the line between its ends and look for its ends along the fit, in turn, until both settle."""
    band = None
    for turn in range(MAX_ROUNDS):
        index, local = cloud.around(axis, FLANK * sigma, axis.length + (max_gap or 0))
        is_free = cloud.is_free[index]
        weights = _unclumped(local, axis, sigma)
        is_between = np.abs(local.real - (axis.low + axis.high) / 2) <= axis.length * (0.5 + 1e-9)
        aside = local.imag * is_between
        flanks = weighted_sums(np.array([aside, -aside]) > CORE * sigma, weights * cloud.as_clutter[index])
        clutter = _clutter(cloud, axis, sigma, float(flanks.min()))
        inside = np.flatnonzero(is_between & is_free)
        if len(inside) < FEWEST - 1:
            return None
        points, offsets, own_weights, before = cloud.points[index[inside]], local.imag[inside], weights[inside], sigma
        count = max(float(own_weights[np.abs(offsets) < 2 * sigma].sum()) - 4 * sigma * clutter, 2)
        for _ in range(3):
            odds = line_odds(offsets, sigma**2, count / clutter)
            shares = own_weights * odds / (1 + odds)
            count = float(shares.sum())
            if count < 2.5:
                return None
            fit = fit_of(points, shares)
            axis = axis.onto(fit)
            offsets = axis.local(points).imag
            if turn or not hold_width:
                sigma = max(scatter_of(fit, axis), sigma / 4)
        # A band that hardly stands out, if only on one side as at the edge of a cloud, would swell until it fills that.
        denser_side = flanks.max() / ((FLANK - CORE) * before) if sigma > SWELLING * before and count > MANY else 0
        is_faint = count < FAINTEST * max(clutter, 2 * denser_side) * ROOT_TWO_PI * sigma
        if is_faint and sigma > 0.9 * before and (turn or not hold_width):
            return None
        local = axis.local(cloud.points[index])
        # Past the ends, the line's own uncertainty adds to the points' scatter.
        odds = line_odds(local.imag, sigma**2 * (1 + local.real**2 / max(fit.along[0], sigma**2)), count / clutter)
        # A point of another line carries this one over the crossing, and no further.
        gains = weights * np.minimum(np.log1p(odds), np.where(is_free, np.inf, RATE_SHARE))
        near = np.flatnonzero(odds > 0.05)
        near = near[np.argsort(local.real[near])]
        run = near[_extent(local.real[near], gains[near], axis, count, max_gap)]
        run = run[is_free[run]]
        evidence = gains[run].sum() - weighted_sums(weights[run], odds[run] / (1 + odds[run]))
        run = run[odds[run] > min(1, float(odds[run].max(initial=0)) / 4)]
        if len(run) < FEWEST - 1 or evidence < min(HOPELESS, 3 * turn + 2):
            return None
        axis = axis.spanning(local.real[run[0]], local.real[run[-1]])
        if axis.length < (LEAST_ASPECT if turn > 1 else LEAST_ASPECT / 4) * sigma:
            return None
        last, band = band, Band(axis, sigma, count / clutter, index[run], fit)
        if is_bent(local[run], FLATTEST_BEND):
            # A straight that runs into a curve ends there. A piece of a curve is no line.
            return last if turn > 2 and min(_curving_on(cloud, band)) < 0.4 else None
        is_settled = last is not None and abs(len(run) - len(last.members)) <= len(run) // 100
        if is_settled and abs(sigma / before - 1) < 0.05:
            break
    return band


def _unclumped(local: Points, axis: Axis, sigma: float) -> Floats:
    """Weights with which a stop or a blob counts for little more than the line's usual points in its place."""
    cells = min(int(axis.length / (4 * sigma)) + 1, 4 * len(local) + 1)
    column = np.floor((local.real - axis.low) * (cells / (axis.length * (1 + 1e-9)))).astype(np.intp)
    lanes, first = 5, column.min(initial=0)
    lane = np.minimum(local.imag * (lanes / 2 / FLANK / sigma) + lanes / 2, lanes - 1).astype(np.intp)
    cell = (column - first) * lanes + lane
    counts = np.bincount(cell, minlength=(cells - first) * lanes)
    on_line = counts[lanes // 2 :: lanes][-first : cells - first]
    usual = np.partition(on_line, cells * 2 // 3)[cells * 2 // 3]
    return np.minimum((2 + 2 * usual) / counts[cell], 1)


def _clutter(cloud: Cloud, axis: Axis, sigma: float, count: float) -> float:
    """Points per metre across, from the count on the emptier flank: the other may hold a parallel line."""
    reach = FLANK * sigma
    density = (count + 0.5 + 0.5 * math.sqrt(count)) / (reach - CORE * sigma)
    if count < 0.5 and axis.length > 2 * reach:
        reach = min(axis.length / 2, FLANK * reach)
        index, local = cloud.around(axis, reach)
        return min(density, float(cloud.as_clutter[index[np.abs(local.imag) > CORE * sigma]].sum() + 1) / (2 * reach))
    return density


def scatter_of(fit: Moments, axis: Axis) -> float:
    """The standard deviation across a line, which is never zero."""
    return max(math.sqrt(fit.across[0] / (fit.weight[0] - 2)), SHARPEST * axis.length)


def line_odds(offsets: Floats, variance: Floats | float, contrast: Floats | float) -> Floats:
    """That a point at each offset is the line's and not clutter."""
    return contrast / ROOT_TWO_PI / np.sqrt(variance) * np.exp(np.maximum(-0.5 * offsets**2 / variance, -50))


def _extent(along: Floats, gains: Floats, axis: Axis, count: float, max_gap: float | None) -> slice:
    """The run of points that the line most likely spans. Each gains its log odds, and each metre costs the rate."""
    low, high = np.searchsorted(along, [axis.low - 1e-9 * axis.length, axis.high + 1e-9 * axis.length]).tolist()
    if high - low < 2:
        return slice(0)
    rate = RATE_SHARE * count / max(along[high - 1] - along[low], SHARPEST * axis.length)
    steps = np.empty(2 * len(along) - 1)
    steps[::2], steps[1::2] = gains, (along[:-1] - along[1:]) * rate
    drop = max(RATE_SHARE * (math.log(count) + GAP_EVIDENCE), rate * (max_gap or 0))
    # Where there is no clutter, one point must not vouch for any length of line.
    np.minimum(steps, 0.7 * drop, out=steps)
    first, last = best_run(steps, 2 * low, 2 * high - 1, drop)
    return slice((first + 1) // 2, (last + 1) // 2)
