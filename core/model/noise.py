"""The one measure of noise: squared residuals over the degrees of freedom that a fit has left them."""

from __future__ import annotations

import numpy as np
from scipy.special import gammainc

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from .priors import PRIORS
from .turns import Turns

BLOCK = 24  # shots that share one local estimate
QUANTILE, GAUSSIAN_QUANTILE = 0.35, 0.4538  # low, since one blunder spoils three offsets
ROUGHEST = 1.3  # the variance of a fit's residuals over that of its shots; any more is misfit
TRIM = 2.75  # standard deviations
TRIMMED = gammainc(1.5, TRIM**2 / 2) / gammainc(0.5, TRIM**2 / 2)  # the variance that this leaves a Gaussian
UNEVEN = 2.0  # times Bartlett's statistic of even noise
CLEAR_STEP = 6.0  # in noise: such a step shows the direction of travel
FEWEST, TELLING = 3, 0.1  # degrees of freedom, and their share of the shots; with fewer a fit merely joins them
NOISE_RANGE = 20.0  # about the square of the factors of e from a millimetre to the worst noise, over pi
ZIGZAG = 60.0  # more than noise saves by chance on a short zigzag of true corners
NEARBY, BLURS = 4, 3  # turns are pooled in blocks of so many shots, blurred so often: about 12 shots in all
SHRINKAGE = 0.001  # degrees of freedom in each block that speak for its chain's variance


def noise_factor(squares: Floats, freedom: Floats, offsets: Ints) -> Floats:
    """For each shot, by how much its variance should grow: alike along a chain, unless its stretches clearly differ.

    `squares` are residuals over the present variances. One further degree of freedom speaks for those.
    """
    blocks, first_block = runs.subdivided(offsets, BLOCK)
    squares, freedom = runs.sums(squares, blocks), np.maximum(runs.sums(freedom, blocks), 0)
    pooled = runs.spread((runs.sums(squares, first_block) + 1) / (runs.sums(freedom, first_block) + 1), first_block)
    surprise = runs.sums((freedom + 1) * np.log(pooled * (freedom + 1) / (squares + pooled)), first_block)
    is_uneven = surprise > UNEVEN * (runs.sizes_of(first_block) + 2)
    if is_uneven.any():
        local = (blurred(squares, first_block) + TELLING * pooled) / (blurred(freedom, first_block) + TELLING)
        pooled = np.where(runs.spread(is_uneven, first_block), local, pooled)
    return runs.spread(pooled, blocks)


def is_outlier(offset: Floats, variance: Floats | float) -> Bools:
    """The one judge. `variance` is that of the shot's error, plus that of the line where the shot has no part in it."""
    return offset * offset > PRIORS.outlier**2 * variance


def is_lone(is_off: Bools, offsets: Ints) -> Bools:
    """A blunder leaves the line and comes back to it. Where its neighbour is off too, the line is at fault."""
    is_pair = np.append(False, is_off) & np.append(is_off, False)
    is_pair[offsets] = False
    return is_off & ~is_pair[1:] & ~is_pair[:-1]


def is_measured(freedom: Floats, offsets: Ints) -> Bools:
    """For each chain, whether its fit has left enough degrees of freedom to tell the noise by."""
    return runs.sums(freedom, offsets) >= np.maximum(FEWEST, TELLING * runs.sizes_of(offsets))


def noise_price(sizes: Ints, noise: Floats | float) -> Floats:
    """The cost of one more unknown, which so many shots single out from a wide range, and which is seldom large.

    Plain white noise saves nearly 2 on each shot, and so is believed at any size on a long chain.
    """
    worst = PRIORS.worst_noise * np.minimum(sizes / PRIORS.shortest_log, 1)
    return np.log1p(NOISE_RANGE * sizes) + np.minimum(4 * (noise / worst) ** 4, sizes + ZIGZAG)


def local_ratio(explained: Floats, used: Floats, offsets: Ints, stiffness: float = 0.0) -> Floats:
    """For each shot, a variance from the squares that it explains and the degrees of freedom that it uses nearby.

    `stiffness` is the share of the usual degrees of freedom that, beside those, speak for no variance.
    """
    blocks, first_block = runs.subdivided(offsets, NEARBY)
    # One complex number holds both, so each sum is taken once.
    both = np.maximum(runs.sums(explained, blocks), 0) + 1j * np.maximum(runs.sums(used, blocks), 0)
    total = runs.sums(both, first_block)
    for _ in range(BLURS):
        both = blurred(both, first_block)
    pooled = runs.spread(total.real / (total.imag + TINY), first_block)
    prior = SHRINKAGE + stiffness * runs.spread(total.imag / runs.sizes_of(first_block), first_block)
    return runs.spread((both.real + SHRINKAGE * pooled) / (both.imag + prior), blocks)


def blurred(values: np.ndarray, offsets: Ints) -> np.ndarray:
    """Each value shares half of itself with its neighbours in the run."""
    flow = np.zeros(len(values) + 1, values.dtype)
    flow[1:-1] = (values[1:] - values[:-1]) * 0.25
    flow[offsets] = 0
    return values + flow[1:] - flow[:-1]


def rough_noise(turns: Turns, accuracy: Floats | float = 1.0) -> Floats:
    """For each chain, the noise that a fit starts from, in units of `accuracy`. Shape that is rough counts too.

    The residuals are those from a straight through each three shots or, if smaller, an arc through each four.
    """
    if np.ndim(accuracy) and np.ptp(accuracy):
        variance = np.square(accuracy)
        accuracy = np.sqrt((turns.previous(variance) + 4 * variance + turns.next(variance)) / 6)
    offset = turns.offset / accuracy
    # Rounded coordinates often line up exactly. That is no sign of precision, but the rest overstate the noise.
    counts = turns.is_inner & ~turns.is_straight
    noise = _trimmed(offset * offset / 1.5, counts, turns.offsets)
    noise *= np.sqrt(np.maximum(turns.count(counts) / (turns.count(turns.is_inner) + TINY), 0.5))

    a, b, c = (step + PRIORS.finest for step in (turns.last_step, turns.step, turns.next(turns.step)))
    counts &= turns.next(counts) & (b > CLEAR_STEP * runs.spread(noise, turns.offsets) * accuracy)
    is_clear = 2 * turns.count(counts) > runs.sizes_of(turns.offsets)
    if is_clear.any():
        # On an arc the offsets are as the products of the adjoining steps.
        ratio, here, there = a / c, a / (a + b), b / (b + c)
        gain = (1 - here) ** 2 + (1 + ratio * (1 - there)) ** 2 + (here + ratio) ** 2 + (ratio * there) ** 2
        from_arcs = _trimmed((offset - ratio * turns.next(offset)) ** 2 / gain, counts, turns.offsets)
        noise = np.where(is_clear, np.minimum(noise, from_arcs), noise)
    return np.maximum(noise, PRIORS.finest)


def low_variance(squares: Floats, counts: Bools, offsets: Ints) -> Floats:
    """For each chain, the variance of a Gaussian that has the same low quantile as the squares that count."""
    return np.fmax(runs.quantiles(np.where(counts, squares, np.nan), offsets, QUANTILE), 0) / GAUSSIAN_QUANTILE**2


def _trimmed(squares: Floats, counts: Bools, offsets: Ints) -> Floats:
    """The root mean of the squares that could be noise beside their low quantile."""
    variance = low_variance(squares, counts, offsets)
    for _ in range(2):
        is_noise = counts & (squares <= runs.spread(TRIM**2 * variance, offsets))
        variance = runs.sums(squares * is_noise, offsets) / (runs.sums(is_noise, offsets, np.intp) + TINY)
        variance /= TRIMMED
    return np.sqrt(variance)
