"""The elements, the noise and the outliers, each of which is estimated given the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats
from ..base.options import Role
from ..base.progress import Progress
from ..model.noise import is_outlier, low_variance, rough_noise
from ..model.turns import Turns
from .adjustment import Adjusted, adjust, feet_of, reweighted
from .development import Development, Stretches
from .draft import Draft, draft_of
from .layout import Rules
from .samples import Samples
from .search import search
from .seeding import MERGE_PRICE, seed

MOST_LEVERAGE = MOST_LIKENESS = 0.9  # short of 1, where nothing could be told
PASSES = 4
SETTLED = 1.2  # a smaller factor in the noise is not worth another search
FEWEST = 4  # samples; an arc goes through any three


class Noise(NamedTuple):
    """Per chain, in metres."""

    first: Floats
    least: Floats
    most: Floats
    has_outliers: Bools  # points may be rejected


class Estimate(NamedTuple):
    fit: Adjusted
    weight: Floats  # (n,) as fitted: 0 for an outlier
    noise: Floats  # (chains,) of the residuals
    scale: Floats  # (chains,) the noise for which the elements were chosen
    drift: Floats  # (chains,) how many points tell as much as one with an independent error would


def estimate(
    development: Development,
    stretches: Stretches,
    samples: Samples,
    rules: Rules,
    noise: Noise,
    pin: Callable[[Draft], Draft],
    progress: Progress,
) -> Estimate:
    """`pin` fixes the knots of a new draft that are not to move."""
    chain, scale = stretches.chain, noise.first
    layout, is_first, curvature = seed(samples.scaled(scale[chain]), rules, progress)
    layout = layout.take((runs.sizes_of(samples.offsets) >= FEWEST)[layout.stretch])
    samples = samples.averaged(is_first, curvature)

    may_go = noise.has_outliers[development.chain] & (development.role == Role.NONE)
    may_go[runs.edges(development.track.offsets, 1, 1)] = False
    places = runs.keys(development.chain, development.station)
    is_out, is_open = np.zeros_like(may_go), np.ones(len(scale), bool)
    for done in range(PASSES):
        is_gone = np.isin(runs.keys(chain[samples.stretch], samples.station), places[is_out])
        layout = search(samples.without(is_gone).scaled(scale[chain]), layout, rules, is_open[chain], progress)
        draft = pin(draft_of(development, stretches, layout, rules.bounds))
        weight = development.weight / scale[development.chain] ** 2
        fit = adjust(draft, feet_of(draft), weight * ~is_out, progress)
        was_out = is_out
        fit, is_out = _judged(fit, weight, was_out, may_go, noise.least)
        measured, freedom, drift = _residual_noise(fit, is_out)
        wanted = np.where(freedom > 0, measured, scale) * np.sqrt(drift) * doubt(freedom)
        wanted = np.clip(wanted, noise.least, noise.most)
        is_open = np.maximum(wanted / scale, scale / wanted) > SETTLED
        # One point more or less changes no element, unless it is well off the line.
        is_telling = (is_out != was_out) & is_outlier(_errors(fit), 2 * scale[development.chain] ** 2)
        is_open |= runs.maxima(is_telling, development.track.offsets)
        progress.reach(1 - 0.5 ** (done + 1))
        if not is_open.any() or done == PASSES - 1:
            break
        scale = np.where(is_open, wanted, scale)
    weight = weight * ~is_out
    return Estimate(adjust(fit.draft, fit.feet, weight, progress), weight, measured, scale, drift)


def _judged(fit: Adjusted, weight: Floats, is_out: Bools, may_go: Bools, least: Floats) -> tuple[Adjusted, Bools]:
    """The fit without its outliers, and those: the points whose studentized residual is too large.

    Where the elements have few points each, blunders hide each other. So suspects are left out first, and then tried.
    """
    development = fit.draft.development
    chain, offsets = development.chain, development.track.offsets
    count = runs.sums(~fit.is_unfitted, offsets, float)
    spare = np.maximum(_freedom(fit, count), 1) / np.maximum(count, 1)
    variance = np.fmax(low_variance(_errors(fit) ** 2, ~fit.is_unfitted, offsets) * spare, least**2)
    for is_trial in False, True:
        errors = _errors(fit) * (may_go & ~fit.is_unfitted)
        at = np.flatnonzero(is_outlier(2 * errors, variance[chain]))
        leverage = fit.equations.offset_variances(at) * weight[at]
        errors[at] /= np.sqrt(1 + np.where(is_out[at], leverage, -np.minimum(leverage, MOST_LEVERAGE)))
        is_far = is_outlier(errors, variance[chain])
        # A blunder draws the line away from its neighbours.
        is_far &= is_trial | is_out | (errors >= np.maximum(np.roll(errors, 1), np.roll(errors, -1)))
        if (is_far != is_out).any():
            fit, is_out = reweighted(fit, weight * ~is_far), is_far
        measured, freedom, _ = _residual_noise(fit, is_out)
        variance = np.maximum(np.where(freedom > 0, measured * doubt(freedom), np.inf), least) ** 2
    return fit, is_out


def first_noise(development: Development) -> tuple[Floats, Floats]:
    """Each chain's noise before any fit; and the same with the doubt that few points leave."""
    track = development.track
    noise = rough_noise(Turns(track.points, track.offsets), development.weight**-0.5)
    return noise, noise * doubt(runs.sizes_of(track.offsets) + 1.0 - FEWEST)


def doubt(freedom: Floats) -> Floats:
    """The factor on a noise from so few residuals that makes chance pay for an element no more often."""
    ratio = MERGE_PRICE / np.maximum(freedom, 1)
    return np.sqrt(np.expm1(ratio) / ratio)


def _errors(fit: Adjusted) -> Floats:
    """Each point's distance, scaled to one of the usual weight."""
    return np.abs(fit.feet.left) * np.sqrt(fit.draft.development.weight)


def _freedom(fit: Adjusted, count: Floats) -> Floats:
    knots, lines = fit.draft.knots, fit.draft.lines
    return count - runs.sums(knots.unknowns * ~(lines.is_last | knots.is_unfitted), lines.offsets)


def _residual_noise(fit: Adjusted, is_out: Bools) -> tuple[Floats, Floats, Floats]:
    """For each chain, the noise or NaN, its degrees of freedom, and the drift as in `Estimate`."""
    development, counts = fit.draft.development, ~(is_out | fit.is_unfitted)
    offsets, errors = development.track.offsets, np.copysign(_errors(fit), fit.feet.left) * counts
    count, power = runs.sums(counts, offsets, float), runs.sums(errors**2, offsets) + TINY
    freedom = _freedom(fit, count)
    # Only the part of the neighbours' correlation that chance does not explain.
    ahead = np.append(errors[1:] * (np.diff(development.chain) == 0), 0)
    likeness = np.clip(runs.sums(errors * ahead, offsets) / power - 2 / np.sqrt(count + 1), 0, MOST_LIKENESS)
    return np.sqrt(power / np.where(freedom > 0, freedom, np.nan)), freedom, (1 + likeness) / (1 - likeness)
