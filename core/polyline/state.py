"""What is known of noisy chains between two fits: their noise, their drift, and the points to trust."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import Chains
from ..noise import Roughness, blended_accuracy, is_smooth
from ..noise.roughness import FINEST
from ..outliers import find_trusted
from .breaks import FEWEST
from .details import find_details
from .drift import measure_drift
from .excursions import find_excursions
from .model import Model
from .pieces import Pieces, Pricing
from .review import OUTLIER, Residuals, Verdict

SMOOTH_DRIFT = 1.5  # metres; about half a lane
MOST_PER_MEDIAN = 3.0  # twice the noise that a median residual stands for
SHORT_CHAIN, MOST_EXCESS = 250, 2.0  # points; and the residuals' variance over the noise's that chance may explain
SPENT = 0.9  # of a noise that the caller gave; residuals this large leave no room for more drift
PER_POINT = ("measured", "keep", "is_barred", "is_tip", "is_cut", "is_detail")


@dataclass(frozen=True)
class State:
    """What is known of the chains that are still being worked on."""

    chains: Chains
    roughness: Roughness
    numbers: Ints  # (chains,)
    given: Floats  # (chains,) the caller's noise, in units of accuracy; 0 for none
    drift: Floats  # (chains,) as in `Pricing`
    wander: Floats  # (chains,) as in `Pricing`
    measured: Floats  # (n,) the noise between neighbours, in units of accuracy
    keep: Bools  # (n,) trusted
    is_barred: Bools  # (n,) never to be trusted again
    is_tip: Bools  # (n,) as in `Pricing`
    is_cut: Bools  # (n,) a piece of the last fit started here
    is_detail: Bools  # (n,) held in `chains`, though the caller did not ask for that

    @cached_property
    def noise(self) -> Floats:
        """(n,) metres; what the points are weighted by."""
        if not self.given.any():
            return self.scatter
        given = runs.spread(self.given, self.chains.offsets)
        return np.where(given > 0, given, self.measured) * self.chains.accuracy

    @cached_property
    def scatter(self) -> Floats:
        """(n,) metres; what outliers are judged by, so that too small a given noise loses no points."""
        least = runs.spread(self.given, self.chains.offsets) if self.given.any() else 0
        return np.maximum(self.measured, least) * self.chains.accuracy

    def of_points(self, index: Ints, chains: Chains) -> State:
        per_point = {name: getattr(self, name)[index] for name in PER_POINT}
        return replace(self, chains=chains, roughness=self.roughness.of_points(index, chains.offsets), **per_point)

    def take(self, chosen: Ints) -> State:
        if len(chosen) == len(self.numbers):
            return self
        index = runs.ranges(self.chains.offsets[chosen], self.chains.sizes[chosen])
        per_chain = {name: getattr(self, name)[chosen] for name in ("numbers", "given", "drift", "wander")}
        return replace(self.of_points(index, self.chains.take(chosen)), **per_chain)


def first_state(chains: Chains, numbers: Ints) -> State:
    roughness, blend = Roughness.of(chains), blended_accuracy(chains)
    # A noise that the caller gave is that of a point of middling accuracy.
    given = np.nan_to_num(chains.noise)
    if given.any():
        given = given / runs.quantiles(chains.accuracy, chains.offsets)
    rough = roughness.rough_noise()
    stated = runs.spread(given, chains.offsets)
    noise = np.maximum(rough, stated) * blend
    is_detail = find_details(chains, np.where(stated > 0, stated * blend, noise))
    chains = chains.holding(is_detail)
    keep = find_trusted(chains, noise)
    ones, none = np.ones(len(chains)), np.zeros(len(keep), bool)
    return State(chains, roughness, numbers, given, ones, ones, rough, keep, none, none, none, is_detail)


def with_better_noise(state: State, model: Model, residuals: Residuals) -> State:
    """The noise again, now that the corners and most blunders are known."""
    chains, rough = state.chains, state.measured
    size = np.abs(residuals.left) / chains.accuracy
    sizes, most = runs.sizes_of(residuals.segments), 2 * rough
    # A crowd of blunders passes for a noisy stretch, but leaves most points near the line.
    is_uneven = runs.maxima(rough, chains.offsets) > runs.minima(rough, chains.offsets)
    if is_uneven.any():
        blocks = state.roughness.blocks
        typical = runs.quantiles(np.where(runs.spread(sizes >= 2 * FEWEST, residuals.segments), size, np.nan), blocks)
        typical[~runs.spread(is_uneven, state.roughness.first_block)] = np.nan
        most = np.fmin(most, runs.spread(MOST_PER_MEDIAN * typical, blocks))
        rough = np.minimum(rough, most)
    is_spoilt = (size > OUTLIER * rough * runs.spread(state.wander, chains.offsets)) | ~state.keep
    is_spoilt[residuals.segments[:-1][sizes > 2 * FEWEST]] = True
    measured = np.maximum(np.minimum(state.roughness.noise(rough, is_spoilt), most), FINEST)
    # A short chain can be smooth by chance, which would invent corners. Its residuals are a second opinion.
    offsets = chains.offsets
    freedom = runs.sums(~is_spoilt, offsets, np.intp) - 2 * (runs.sizes_of(model.offsets) - 1)
    excess = np.clip(runs.sums((size / measured) ** 2 * ~is_spoilt, offsets) / np.maximum(freedom, 1), 1, MOST_EXCESS)
    say = (state.drift == 1) / (3 + 3 * (chains.sizes / SHORT_CHAIN) ** 4)
    return replace(state, measured=measured * runs.spread(excess**say, offsets))


def with_drift(state: State, model: Model, residuals: Residuals, verdict: Verdict) -> State:
    chains = state.chains
    scores = residuals.left / state.noise * (state.keep & verdict.keep)
    scores[np.abs(scores) > runs.spread(OUTLIER * verdict.wander, chains.offsets)] = 0
    drift = measure_drift(scores, residuals.segments, model.offsets, state.drift, verdict.wander)
    rising = np.flatnonzero(drift > state.drift)
    if len(rising):
        # The given noise is the whole error, so residuals that reach it leave no room for more drift.
        is_spent = (state.given > 0) & (runs.sums(scores * scores, chains.offsets) > SPENT**2 * chains.sizes)
        # Smooth wiggles may as well be the road's, so only small ones are put down to drift.
        part, most = chains.take(rising), np.full(len(chains), np.inf)
        noise = (runs.sums(state.noise, chains.offsets) / chains.sizes)[rising]
        most[rising] = np.where(is_smooth(part.points, part.offsets), (SMOOTH_DRIFT / noise) ** 2, np.inf)
        drift = np.where(is_spent | (most < 1.2 * state.drift), state.drift, np.minimum(drift, most))
    return replace(state, drift=drift, wander=np.where(drift > 1, verdict.wander, 1))


def with_details(state: State) -> State:
    """With the further details that show once the noise is known better."""
    found = find_details(state.chains, state.noise) & runs.spread(state.drift == 1, state.chains.offsets)
    chains = state.chains.holding(found)
    return replace(state, chains=chains, is_detail=state.is_detail | found, keep=state.keep | found)


def with_trust(state: State, pricing: Pricing, pieces: Pieces, model: Model, verdict: Verdict) -> State:
    """The points and cuts that the next fit starts from."""
    scatter = state.scatter * runs.spread(state.wander, state.chains.offsets)
    excursions = find_excursions(state.chains, pricing, pieces, model, scatter, state.keep, verdict.is_outlier)
    # What seemed an excursion before the drift was known may be a part of it.
    is_barred = state.is_barred & runs.spread(state.drift == pricing.drift, state.chains.offsets)
    is_cut = np.zeros_like(state.is_cut)
    is_barred[excursions.blunders] = True
    is_cut[pricing.track.index[pieces.offsets[:-1]]] = True
    is_cut[excursions.at], is_cut[excursions.cuts] = False, True
    keep, is_tip = verdict.keep.copy(), state.is_tip.copy()
    keep[excursions.wronged] = True
    is_tip[verdict.tips] = ~state.chains.is_traced[runs.run_at(verdict.tips, state.chains.offsets)]
    is_tip[excursions.at] = False
    # The first vote knew only the noise between neighbours, and doubted too much of a drifting track.
    drifting = np.flatnonzero(state.drift > 1)
    if len(drifting):
        at = state.chains.members(drifting)
        keep[at] |= find_trusted(state.chains.take(drifting), scatter[at]) & ~state.keep[at]
    return replace(state, keep=keep & ~is_barred | state.chains.held, is_barred=is_barred, is_tip=is_tip, is_cut=is_cut)


def has_changed(before: State, after: State, residuals: Residuals) -> Bools:
    """Whether another fit could give a noticeably different line."""
    offsets = after.chains.offsets
    changed = np.flatnonzero(before.keep != after.keep)
    segment = runs.run_at(changed, residuals.segments)
    start, end = residuals.segments[segment], residuals.segments[segment + 1]
    # One point more or less in the middle of a long segment, and near it, moves nothing.
    is_telling = (np.minimum(changed - start, end - 1 - changed) < 2) | (end - start < 12)
    is_telling |= np.abs(residuals.left[changed]) > 2 * OUTLIER * after.scatter[changed]
    ratio = runs.sums(after.measured / before.measured, offsets) / after.chains.sizes
    has_changed = np.abs(np.log(ratio)) > 0.1
    has_changed[runs.run_at(changed[is_telling], offsets)] = True
    return has_changed
