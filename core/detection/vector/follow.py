"""From a seed to the line that the points around it support: a Gaussian band on uniform clutter, fitted by EM."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, Points, weighted_sums
from ...hough.tiles import FEWEST
from ..strokes import Axis, best_run, fit_of, is_bent, polynomial_equations
from .cloud import ROUNDING, Cloud

# In standard deviations: the line's own points end at the first, and clutter is counted up to the second.
CORE, FLANK = 3, 10
CELL = 4  # standard deviations, the side of the squares in which clumps are counted
LEAST_ASPECT = 20  # length over standard deviation; anything stouter is a blob
SHARPEST = 1e-6  # standard deviation over length, for points without noise
GAP_EVIDENCE = 6  # nats: a gap is real if the line's longest would be this long once in e^6 lines
RATE_SHARE = 0.8  # the ends were chosen to make the line dense, so its true rate is lower
LEAST_EVIDENCE = 7  # nats, below which a line is given up
PROBATION = 3  # rounds, over which a seed grows into the least evidence and aspect
FAINTEST, NEGLIGIBLE_ODDS = 0.8, 0.05  # odds on the axis, of which a significant line has twice as much; and of a point
NARROWING = 0.9  # of the width, in a round that keeps a faint line alive
MANY = 100  # points, among which a swelling of the width is no chance
SETTLED = 0.02  # a change of width or length this small ends a fit
MAX_ROUNDS, EM_STEPS = 24, 3
LONGER, ALIKE = 1.15, 0.7  # a wider band must have this many times the points, at this nearly the same spacing
ONWARD, CURVING = 0.3, 0.8  # a curve goes on if, over this share of its length past an end, it keeps this much density
FLATTEST_BEND = 1 / 1400  # RMS departure over length, that of a half-degree kink
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@dataclass(frozen=True)
class Band:
    axis: Axis
    sigma: float  # the standard deviation across
    contrast: float  # the line's count of points, over the clutter's count per metre across
    members: Ints  # in order along the axis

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


def regression(axis: Axis, points: Points, weights: Floats) -> tuple[Axis, float]:
    """The same stretch of the points' Euclidean regression line, from their centre, and their scatter across it."""
    fit = fit_of(points, weights)
    return axis.onto(fit), max(math.sqrt(fit.across / (fit.weight - 2)), SHARPEST * axis.length)


def line_odds(offsets: Floats, variance: Floats | float, contrast: Floats | float) -> Floats:
    """That a point at each offset is the line's and not clutter."""
    return contrast / ROOT_TWO_PI / np.sqrt(variance) * np.exp(np.maximum(offsets**2 * (-0.5 / variance), -50))


def follow(cloud: Cloud, seed: Axis, sigma: float, max_gap: float | None) -> Band | None:
    """The line that grows from a seed, or None if the points there form none."""
    band = _grow(cloud, seed, sigma, max_gap)
    # A receiver's error drifts, so its track is far sharper over a short stretch than over its whole length.
    while band and _goes_on(cloud, band):
        wider = _grow(cloud, band.axis, CORE * band.sigma, max_gap, hold_width=True)
        if not wider or len(wider.members) < LONGER * len(band.members):
            break
        if not ALIKE < wider.spacing / band.spacing < 1 / ALIKE:  # it has taken a neighbour, or leapt over other lines
            break
        band = wider
    return None if band and max(_curving_on(cloud, band)) > CURVING else band


def followed_on(cloud: Cloud, band: Band, max_gap: float | None) -> Band | None:
    """The band with more points, if it goes on more sparsely. The mean of the added steps must be no gap in it."""
    reach = GAP_EVIDENCE / 2 * band.axis.length
    seed = band.axis.spanning(band.axis.low - reach, band.axis.high + reach)
    if cloud.is_free[cloud.around(seed, FLANK * band.sigma)[0]].sum() < len(band.members) + FEWEST / 2:
        return None
    longer = follow(cloud, seed, 2 * band.sigma, max_gap)
    if not longer or np.isin(band.members, longer.members).mean() <= 0.5:
        return None
    room = (len(longer.members) - len(band.members)) * GAP_EVIDENCE * band.spacing
    return longer if 0 < longer.axis.length - band.axis.length < room else None


def _goes_on(cloud: Cloud, band: Band) -> bool:
    """Whether free points continue past an end, a little to the side, at least half as densely as on the line."""
    if band.axis.length <= 2 * CORE * LEAST_ASPECT * band.sigma:
        return False
    index, local = cloud.around(band.axis, FLANK * band.sigma, 2 * (FEWEST - 1) * band.spacing)
    along = local.real[cloud.is_free[index]]
    return max(int(np.sum(along < band.axis.low)), int(np.sum(along > band.axis.high))) >= FEWEST


def _curving_on(cloud: Cloud, band: Band) -> tuple[float, float]:
    """Past each end of a bent band, the density of points along the same parabola, as a share of the band's."""
    axis, count = band.axis, len(band.members)
    middle, half = (axis.low + axis.high) / 2, axis.length / 2
    local = (axis.local(cloud.points[band.members]) - middle) / half
    curve = np.linalg.solve(*polynomial_equations(local.real, local.imag, 2))[::-1]
    sagitta = abs(curve[0])
    if count < 2 * (FEWEST - 1) or sagitta * half < max(band.sigma, 2 * CORE * FLATTEST_BEND * axis.length):
        return 0, 0
    reach = CORE * np.std(local.imag - np.polyval(curve, local.real)) + sagitta / CORE
    local = (cloud.around(axis, (CORE * sagitta + reach) * half, ONWARD * axis.length)[1] - middle) / half
    along = local.real[np.abs(local.imag - np.polyval(curve, local.real)) < reach]
    return np.count_nonzero(along < -1) / (ONWARD * count), np.count_nonzero(along > 1) / (ONWARD * count)


def _grow(cloud: Cloud, axis: Axis, sigma: float, max_gap: float | None, hold_width: bool = False) -> Band | None:
    """Fit the line between its ends and look for its ends along the fit, in turn, until both settle."""
    band: Band | None = None
    seen = set()  # a fit can circle
    least_evidence = max(LEAST_EVIDENCE, math.log(len(cloud.points)))  # about half of what significance takes
    for turn in range(MAX_ROUNDS):
        index, local = cloud.around(axis, FLANK * sigma, axis.length + (max_gap or 0))
        weights = _unclumped(local, axis, sigma)
        fit = _fit_across(cloud, index, local, weights, axis, sigma, hold_width and not turn)
        if not fit:
            return None
        local = fit.axis.local(cloud.points[index])
        run, evidence = _fit_along(local, weights, cloud.is_free[index], fit, max_gap)
        maturity = min((turn + 1) / PROBATION, 1)
        if len(run) < FEWEST - 1 or evidence < maturity**2 * least_evidence + 1:
            return None
        low, high = local.real[run[[0, -1]]]
        if high - low < maturity**2 * LEAST_ASPECT * fit.sigma:
            return None
        last, band = band, Band(fit.axis.spanning(low, high), fit.sigma, fit.total / fit.clutter, index[run])
        if is_bent(local[run], FLATTEST_BEND):
            # A straight that runs into a curve ends there. A piece of a curve is no line.
            return last if turn >= PROBATION and min(_curving_on(cloud, band)) < CURVING / 2 else None
        change = (abs(low - fit.axis.low) + abs(high - fit.axis.high)) / axis.length, abs(fit.sigma / sigma - 1)
        state = len(run), *index[run[[0, -1]]].tolist(), round(math.log(fit.sigma) / SETTLED)
        is_settled = state in seen or (max(change) < SETTLED and (turn or not hold_width))
        if is_settled and high - low >= LEAST_ASPECT * fit.sigma:
            break
        seen.add(state)
        axis, sigma = band.axis, band.sigma
    return band


class _Fit(NamedTuple):
    axis: Axis
    sigma: float
    total: float  # of the line's own points
    clutter: float  # points per metre across


def _fit_across(
    cloud: Cloud, index: Ints, local: Points, weights: Floats, axis: Axis, sigma: float, hold_width: bool
) -> _Fit | None:
    """A few steps of EM on the free points between the ends. None if the band neither stands out nor narrows."""
    is_between = np.abs(local.real - (axis.low + axis.high) / 2) <= axis.length * (0.5 + ROUNDING)
    inside = np.flatnonzero(is_between & cloud.is_free[index])
    if len(inside) < FEWEST - 1:
        return None
    aside = local.imag * is_between
    flanks = weighted_sums(np.array([aside, -aside]) > CORE * sigma, weights * cloud.as_clutter[index])
    clutter = _clutter(cloud, axis, sigma, float(flanks.min()))
    points, offsets, weights, start = cloud.points[index[inside]], local.imag[inside], weights[inside], sigma
    count = max(float(weights[np.abs(offsets) < 2 * sigma].sum()) - 2 * sigma * 2 * clutter, 2)
    for _ in range(EM_STEPS):
        odds = line_odds(offsets, sigma**2, count / clutter)
        shares = weights * odds / (1 + odds)
        before, count = count, float(shares.sum())
        if count < FEWEST / 2:
            return None
        axis, scatter = regression(axis, points, shares)
        change = max(abs(scatter / sigma - 1), abs(count / before - 1))
        offsets, sigma = axis.local(points).imag, sigma if hold_width else scatter
        if change < SETTLED:
            break
    # At the edge of a cloud, a band stands out on one side only, and would swell until it filled the cloud.
    denser = 2 * flanks.max() / ((FLANK - CORE) * start) if NARROWING**2 * sigma > start and count > MANY else 0
    is_faint = count < FAINTEST * max(clutter, denser) * ROOT_TWO_PI * sigma
    return None if is_faint and sigma > NARROWING * start and not hold_width else _Fit(axis, sigma, count, clutter)


def _fit_along(local: Points, weights: Floats, is_free: Bools, fit: _Fit, max_gap: float | None) -> tuple[Ints, float]:
    """The points of the likeliest stretch, in order along it, and their evidence in nats."""
    # Past the ends, the line's own uncertainty adds to the points' scatter. Even points have a variance of length²/12.
    leverage = local.real**2 * (12 / (fit.total * max(fit.axis.length, fit.sigma) ** 2))
    odds = line_odds(local.imag, fit.sigma**2 * (1 + leverage), fit.total / fit.clutter)
    near = np.flatnonzero(odds > NEGLIGIBLE_ODDS)
    near = near[np.argsort(local.real[near])]
    odds, weights, is_free = odds[near], weights[near], is_free[near]
    # A point of another line carries this one over the crossing, and no further.
    gains = weights * np.minimum(np.log1p(odds), np.where(is_free, np.inf, RATE_SHARE))
    run = np.arange(len(near))[_extent(local.real[near], gains, fit.axis, fit.total, max_gap)]
    run = run[is_free[run]]
    odds = odds[run]
    evidence = gains[run].sum() - weighted_sums(weights[run], odds / (1 + odds))
    return near[run[odds > min(1, float(odds.max(initial=0)) / 4)]], float(evidence)


def _unclumped(local: Points, axis: Axis, sigma: float) -> Floats:
    """Weights with which a stop or a blob counts for little more than the line's usual points in its place."""
    cells = min(int(axis.length / (CELL * sigma)), CELL * len(local)) + 1
    column = np.floor((local.real - axis.low) * (cells / (axis.length * (1 + ROUNDING)))).astype(np.intp)
    lanes, first = 2 * FLANK // CELL, column.min(initial=0)
    lane = np.minimum(local.imag * (lanes / 2 / FLANK / sigma) + lanes / 2, lanes - 1).astype(np.intp)
    cell = (column - first) * lanes + lane
    counts = np.bincount(cell, minlength=(cells - first) * lanes)
    on_line = counts[lanes // 2 :: lanes][-first : cells - first]
    usual = np.sort(on_line)[cells * 2 // 3]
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


def _extent(along: Floats, gains: Floats, axis: Axis, count: float, max_gap: float | None) -> slice:
    """The run of points that the line most likely spans. Each gains its log odds, and each metre costs the rate."""
    low, high = np.searchsorted(along, [axis.low - ROUNDING * axis.length, axis.high + ROUNDING * axis.length]).tolist()
    if high - low < 2:
        return slice(0)
    rate = RATE_SHARE * count / max(along[high - 1] - along[low], SHARPEST * axis.length)
    steps = np.empty(2 * len(along) - 1)
    steps[::2], steps[1::2] = gains, (along[:-1] - along[1:]) * rate
    drop = max(RATE_SHARE * (math.log(count) + GAP_EVIDENCE), rate * (max_gap or 0))
    first, last = best_run(steps, 2 * low, 2 * high - 1, drop)
    return slice((first + 1) // 2, (last + 1) // 2)
