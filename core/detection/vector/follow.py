"""From a seed to the line that the points around it support."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...regression import Moments
from ..strokes import Axis, best_run, fit_of, is_bent
from .cloud import Cloud
from .proposals import FEWEST

CORE, FLANK = 3.0, 10.0  # in standard deviations: the line's own points end at the first, clutter is counted to the second
LEAST_ASPECT = 20  # length over standard deviation; anything stouter is a blob
SHARPEST = 1e-6  # standard deviation over length, for points without noise
GAP_EVIDENCE = 6.0  # nats: a gap is real if the line's longest would be this long once in e^6 lines
MAX_ROUNDS = 24
WIDENING = 3
FLATTEST_BEND = 1 / 1400  # RMS departure over length, that of a half-degree kink
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@dataclass(frozen=True)
class Band:
    """A line with Gaussian scatter across it, on uniform clutter."""

    axis: Axis
    sigma: float
    members: Ints  # in order along the axis
    fit: Moments

    @property
    def spacing(self) -> float:
        return self.axis.length / (len(self.members) - 1)

    @property
    def natural_gap(self) -> float:
        return self.spacing * (math.log(len(self.members)) + GAP_EVIDENCE)


def follow(cloud: Cloud, seed: Axis, sigma: float, max_gap: float | None) -> Band | None:
    """The line that grows from a seed, or None if the points there form none."""
    band = _grow(cloud, seed, sigma, max_gap)
    # A receiver's error drifts, so its track is far sharper over a short stretch than over its whole length.
    while band and _goes_on(cloud, band):
        wider = _grow(cloud, band.axis, WIDENING * band.sigma, max_gap, hold_width=True)
        if not wider or len(wider.members) < 1.15 * len(band.members) or wider.spacing < 0.7 * band.spacing:
            break
        band = wider
    return band


def _goes_on(cloud: Cloud, band: Band) -> bool:
    """Whether free points continue past an end, a little to the side, as densely as on the line."""
    reach, beyond = WIDENING * CORE * band.sigma, 8 * band.spacing
    index, local = cloud.around(band.axis, reach, beyond)
    along = local.real[cloud.is_free[index]]
    is_sharp = 2 * WIDENING * LEAST_ASPECT * band.sigma < band.axis.length
    return is_sharp and max(np.count_nonzero(along < band.axis.low), np.count_nonzero(along > band.axis.high)) >= 5


def _grow(cloud: Cloud, axis: Axis, sigma: float, max_gap: float | None, hold_width: bool = False) -> Band | None:
    """Fit the line between its ends and look for its ends along the fit, in turn, until both settle."""
    band, count = None, 0.0
    for turn in range(MAX_ROUNDS):
        index, local = cloud.around(axis, FLANK * sigma, axis.length + (max_gap or 0))
        is_free = cloud.is_free[index]
        is_between = (local.real >= axis.low - 1e-9 * axis.length) & (local.real <= axis.high + 1e-9 * axis.length)
        across = local.imag[is_between] / sigma
        # The emptier side tells the clutter: the other may hold a parallel line.
        flank = min(np.count_nonzero(across > CORE), np.count_nonzero(across < -CORE))
        clutter = (flank + 0.5 + 0.5 * math.sqrt(flank)) / ((FLANK - CORE) * sigma)  # points per metre across
        inside = cloud.points[index[is_between & is_free]]
        offsets = local.imag[is_between & is_free]
        if len(inside) < FEWEST - 1:
            return None
        count = max(np.count_nonzero(np.abs(offsets) < 2 * sigma) - 4 * sigma * clutter, 2)
        before = sigma
        for _ in range(3):
            odds = _odds(offsets, sigma**2, count / clutter)
            shares = odds / (1 + odds)
            count = float(shares.sum())
            if count < 2.5:
                return None
            fit = fit_of(inside, shares)
            axis = axis.onto(fit)
            offsets = axis.local(inside).imag
            if turn or not hold_width:
                sigma = max(math.sqrt(fit.across[0] / (count - 2)), SHARPEST * axis.length, sigma / 4)
        index = index[is_free]
        local = axis.local(cloud.points[index])
        # Past the ends, the line's own uncertainty adds to the points' scatter.
        variance = sigma**2 * (1 + local.real**2 / max(fit.along[0], sigma**2))
        odds = _odds(local.imag, variance, count / clutter)
        near = np.flatnonzero(odds > 0.05)
        near = near[np.argsort(local.real[near], kind="stable")]
        run = near[_extent(local.real[near], np.log1p(odds[near]), axis, count, max_gap)]
        run = run[odds[run] > min(1, odds[run].max(initial=0) / 4)]
        if len(run) < FEWEST - 1:
            return None
        axis = axis.spanning(local.real[run[0]], local.real[run[-1]])
        if axis.length < (LEAST_ASPECT if turn > 1 else LEAST_ASPECT / 4) * sigma:
            return None
        members = index[run]
        if is_bent(local[run], FLATTEST_BEND):
            return band if turn > 2 else None
        is_settled = band is not None and abs(len(members) - len(band.members)) <= len(members) // 100
        band = Band(axis, sigma, members, fit)
        if is_settled and abs(sigma / before - 1) < 0.05:
            break
    return band


def _odds(offsets: Floats, variance: Floats | float, contrast: float) -> Floats:
    """That a point is the line's and not clutter. `contrast` is the line's count over the clutter per metre across."""
    return contrast / ROOT_TWO_PI / np.sqrt(variance) * np.exp(np.maximum(-0.5 * offsets**2 / variance, -50))


def _extent(along: Floats, gains: Floats, axis: Axis, count: float, max_gap: float | None) -> slice:
    """The run of points that the line most likely spans. Each gains its log odds, and each metre costs the rate."""
    low, high = np.searchsorted(along, [axis.low - 1e-9 * axis.length, axis.high + 1e-9 * axis.length]).tolist()
    if high - low < 2:
        return slice(0)
    rate = count / max(along[high - 1] - along[low], SHARPEST * axis.length)
    steps = np.empty(2 * len(along) - 1)
    steps[::2], steps[1::2] = gains, (along[:-1] - along[1:]) * rate
    drop = max(math.log(count) + GAP_EVIDENCE, rate * (max_gap or 0))
    # Where there is no clutter, one point must not vouch for any length of line.
    np.minimum(steps, drop / 2, out=steps)
    first, last = best_run(steps, 2 * low, 2 * high - 1, drop)
    return slice((first + 1) // 2, (last + 1) // 2)
