"""The fit of each chain by itself: suspect, fit, judge, and fit again where the verdicts have changed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import FREE, Chains
from ..base.options import FitOptions, Role, Shape
from ..base.progress import Progress
from ..base.results import Reason, Verdicts
from ..model.evidence import shows_noise
from ..model.noise import BLOCK, is_measured, noise_price
from ..model.priors import PRIORS
from ..polyline.exact import keep_shapes
from ..polyline.fit import Fit
from ..polyline.model import Track
from ..polyline.orientation import in_canonical_order, runs_backwards, starting_at_corners
from ..polyline.pieces import Pricing
from .competition import Outcome, compete
from .trust import FEWEST, Trust

ROUNDS = 4  # of the competition


def fit_apart(chains: Chains, options: FitOptions, progress: Progress) -> tuple[Fit, Verdicts]:
    """Ignore the junctions. The fit's track indexes the chains' points."""
    stored = replace(chains, source=np.arange(len(chains.points)))
    backwards = runs_backwards(stored)
    chains = in_canonical_order(stored, backwards)
    if options.shape == Shape.SMOOTH:  # the curve passes through points that show no noise
        is_drawn = np.isnan(chains.noise) & (chains.bias == 0) & ~shows_noise(chains.points, chains.offsets)
        chains = replace(chains, noise=np.where(is_drawn, 0, chains.noise))
    trust = Trust(chains)
    is_fitted = trust.has_enough & (trust.may_be_noisy | (options.shape == Shape.SMOOTH))
    fits, numbers = [], np.flatnonzero(is_fitted)
    chains = chains if is_fitted.all() else chains.take(numbers)
    if chains.is_ring.any():
        rings = chains.take(np.flatnonzero(chains.is_ring))
        chains = starting_at_corners(chains, _pricing(rings, trust.track(rings)[0]), progress)
    for _ in range(ROUNDS):
        if not len(numbers):
            break
        fit, is_fitted[numbers], is_unsettled = _fitted(chains, trust, options.shape, progress)
        fits.append(replace(fit, chain=numbers).reversed(backwards[numbers]))
        chains, numbers = chains.take(np.flatnonzero(is_unsettled)), numbers[is_unsettled]

    is_exact = runs.spread(~is_fitted, stored.offsets)
    is_used = trust.is_near & ~is_exact | trust.corners(stored.source, is_exact)
    if not is_fitted.all():
        exact = np.flatnonzero(~is_fitted)
        fits.append(keep_shapes(stored.keeping(is_used).take(exact), exact, options.arcs))
    as_outlier = np.where(trust.is_burst, Reason.BURST, Reason.OFF_LINE)
    reason = np.where(is_used, np.where(stored.held, Reason.HELD, Reason.USED), as_outlier).astype(np.int8)
    return Fit.gathered(fits), Verdicts(reason, trust.account * ~is_exact)


def _fitted(chains: Chains, trust: Trust, shape: Shape, progress: Progress) -> tuple[Fit, Bools, Bools]:
    """The fit, the chains on which it beats their exact shape, and those that another round might improve."""
    track, shots, owner = trust.track(chains)
    source, pricing = chains.source, _pricing(chains, track)
    chance = trust.survey_chance[source[chains.offsets[:-1]]]
    outcome = compete(pricing, shots, chance, shape, progress)
    is_unsettled = trust.judge(chains, outcome, owner)

    noise = runs.sums(trust.noise[source], chains.offsets) / chains.sizes
    is_told = is_measured(outcome.freedom, track.offsets) & (chains.noise != 0)
    wins = _beats_exact(chains, outcome, noise, -2 * np.log(chance), trust)
    wins |= trust.is_noisy[source[chains.offsets[:-1]]] | (shape == Shape.SMOOTH)
    # A loop that is small beside the noise would be flattened to a stroke.
    start, end = chains.junctions.T
    wins &= ~(chains.is_ring | (start == end) & (start != FREE)) | (runs.sizes_of(outcome.model.offsets) > FEWEST)
    wins &= runs.sums(outcome.model.elements.length, outcome.model.offsets) > PRIORS.finest  # or a way back to a dot
    noise = np.where(chains.noise > 0, chains.noise, np.where(is_told, noise, np.nan))
    fit = Fit(np.arange(len(chains)), replace(outcome.track, index=source[track.index]), outcome.model, noise)
    return fit, wins, is_unsettled & wins & (outcome.track.redundancy == 1)


def _beats_exact(chains: Chains, outcome: Outcome, noise: Floats, price: Floats, trust: Trust) -> Bools:
    """The fit pays `price` for its steps, and again for each of the first two corners that it leaves out."""
    offsets = outcome.track.offsets
    unseen = PRIORS.flattest_corner * runs.sums(np.abs(runs.steps(chains.points, chains.offsets)), chains.offsets)
    # Where most points had to be averaged to show a way at all, they are no drawing. Nor is a dense log.
    is_scribble = (2 * runs.sizes_of(offsets) < chains.sizes) | (chains.bias * chains.sizes > unseen)
    is_scribble &= chains.sizes > BLOCK
    lead = outcome.saving - noise_price(chains.sizes, noise) - price
    is_close = runs.spread((lead > 0) & (lead < 2 * price), chains.offsets)
    lost = runs.sums(trust.corners(chains.source, is_close & ~trust.is_near[chains.source]), chains.offsets, np.intp)
    return (lead > price * np.minimum(lost, 2)) | is_scribble


def _pricing(chains: Chains, track: Track) -> Pricing:
    is_corner = chains.role[track.index] == Role.CORNER
    is_corner[runs.edges(track.offsets, 1, 1)] &= np.tile(track.is_ring, 2)  # an end is a vertex already
    corners: Ints = np.flatnonzero(is_corner)
    return Pricing(track, ~chains.is_traced, corners)
