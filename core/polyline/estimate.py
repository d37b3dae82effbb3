"""The fit of noisy chains: fit the trusted points, review all points against the line, and repeat where needed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import runs
from ..arrays import Bools, Floats, Ints, segment_distance, squared, turn_angle
from ..chains import FREE, Chains
from ..noise import Roughness, blended_accuracy, is_smooth
from ..noise.roughness import FINEST
from ..outliers import find_idle, find_trusted
from ..progress import Progress
from .breaks import FEWEST, refine_pieces, seed_pieces
from .condense import condensed_track
from .connect import connect
from .drift import measure_drift
from .excursions import find_excursions
from .fit import Fit
from .joint import place_vertices
from .locate import locate_points, vertex_of_points
from .model import Model, Track
from .pieces import Pieces, Pricing, drift_gain
from .review import OUTLIER, Residuals, Verdict, measure_residuals, review

MAX_ROUNDS = 8  # drift is found a step at a time
OUTLIER_ROUNDS = 4
SMOOTH_DRIFT = 1.5  # metres; about half a lane
MOST_PER_MEDIAN = 3.0  # twice the noise that a median residual stands for
SHORT_CHAIN, MOST_EXCESS = 250, 2.0  # points; and the residuals' variance over the noise's that chance may explain
SMALL_RING = 40  # points
SPENT = 0.9  # of a noise that the caller gave; residuals this large leave no room for more drift


@dataclass(frozen=True)
class _State:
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

    def of_points(self, index: Ints, chains: Chains) -> _State:
        per_point = {name: getattr(self, name)[index] for name in ("measured", "keep", "is_barred", "is_tip", "is_cut")}
        return replace(self, chains=chains, roughness=self.roughness.of_points(index, chains.offsets), **per_point)

    def take(self, chosen: Ints) -> _State:
        if len(chosen) == len(self.numbers):
            return self
        index = runs.ranges(self.chains.offsets[chosen], self.chains.sizes[chosen])
        per_chain = {name: getattr(self, name)[chosen] for name in ("numbers", "given", "drift", "wander")}
        return replace(self.of_points(index, self.chains.take(chosen)), **per_chain)


def estimate_lines(chains: Chains, numbers: Ints, is_outlier: Bools, progress: Progress) -> Fit:
    """Fit each chain by itself, ignoring junctions, and mark its outliers in `is_outlier`, by their source."""
    backwards = _runs_backwards(chains)
    chains = _in_canonical_order(chains, backwards)
    is_idle = find_idle(chains)
    state = _first_state(chains.keeping(~is_idle), numbers)
    limit = np.zeros(len(chains))
    fits = []
    for attempt in range(MAX_ROUNDS):
        progress.check()
        pricing, pieces = _segment(state, attempt == 0, progress)
        track, model = _join(state, pricing, pieces, attempt == 0)
        residuals = measure_residuals(state.chains, track, model, state.scatter)
        before, state = state, _with_better_noise(state, residuals)
        verdict = review(state.chains, model, residuals, state.keep, state.scatter, state.drift > 1, state.wander)
        is_outlier[state.chains.source] = verdict.is_outlier
        limit[np.searchsorted(numbers, state.numbers)] = verdict.limit
        if attempt:
            track = replace(track, index=state.chains.source[track.index])
            fits.append(Fit(state.numbers, track, model, _reported_noise(state, verdict)))

        state = _with_trust(_with_drift(state, model, residuals, verdict), pricing, pieces, model, verdict)
        is_unsettled = (
            (state.drift > before.drift)
            | runs.maxima(state.is_tip > before.is_tip, state.chains.offsets)
            | (attempt == 0)
        )
        is_unsettled |= _has_changed(before, state, residuals) & ((attempt + 1 < OUTLIER_ROUNDS) | (state.drift > 1))
        if not is_unsettled.any():
            break
        if attempt == 0:
            state = _starting_at_corners(state, track, model)
        state = state.take(np.flatnonzero(is_unsettled))

    fit = Fit.gathered(fits)
    if is_idle.any():
        is_outlier[chains.source[is_idle]] = _strays_from_stops(chains, fit, limit)[is_idle]
    return fit.reversed(backwards)


def _runs_backwards(chains: Chains) -> Bools:
    """A direction for each chain that depends on its shape alone, so that reversing the input changes nothing."""
    points, offsets = chains.points, chains.offsets
    centre = runs.sums(points, offsets) / chains.sizes
    backwards = squared(points[offsets[:-1]] - centre) > squared(points[offsets[1:] - 1] - centre)
    if chains.is_ring.any():
        centred = points - runs.spread(centre, offsets)
        area = runs.sums((centred.conj() * centred[runs.following(offsets)]).imag, offsets)
        backwards = np.where(chains.is_ring, area < 0, backwards)
    return backwards


def _in_canonical_order(chains: Chains, backwards: Bools) -> Chains:
    """Rings also start where their shape says: at the point farthest from their centre, which is mostly a corner.

    Ends are doubted, and a small ring cannot spare a corner's shot, so it starts in its straightest stretch.
    """
    order, offsets = runs.members(chains.offsets, np.arange(len(chains)), backwards)
    if chains.is_ring.any():
        points = chains.points[order]
        ahead, behind = runs.following(offsets), runs.preceding(offsets)
        turning = np.abs(turn_angle(points[behind], points, points[ahead]))
        for _ in range(2):
            turning = turning + turning[ahead] + turning[behind]
        remoteness = squared(points - runs.spread(runs.sums(points, offsets) / chains.sizes, offsets))
        rank = np.where(runs.spread(chains.sizes < SMALL_RING, offsets), -turning, remoteness)
        order = order[runs.rotated(offsets, np.where(chains.is_ring, runs.argmaxima(rank, offsets), offsets[:-1]))]
    junctions = np.where(backwards[:, None], chains.junctions[:, ::-1], chains.junctions)
    return replace(chains.with_points(order, offsets), junctions=junctions)


def _first_state(chains: Chains, numbers: Ints) -> _State:
    roughness, blend = Roughness.of(chains), blended_accuracy(chains)
    # A noise that the caller gave is that of a point of middling accuracy.
    given = np.nan_to_num(chains.noise)
    if given.any():
        given = given / runs.quantiles(chains.accuracy, chains.offsets)
    rough = roughness.rough_noise()
    noise = np.maximum(rough, runs.spread(given, chains.offsets)) * blend
    keep = find_trusted(chains, noise)
    ones, none = np.ones(len(chains)), np.zeros(len(keep), bool)
    return _State(chains, roughness, numbers, given, ones, ones, rough, keep, none, none, none)


def _segment(state: _State, is_first: bool, progress: Progress) -> tuple[Pricing, Pieces]:
    chains = state.chains
    wander = runs.spread(state.wander, chains.offsets) if (state.wander > 1).any() else 1.0
    track = condensed_track(chains, state.noise, state.keep, wander)
    pricing = Pricing(
        track,
        state.drift,
        state.wander,
        ~chains.is_traced,
        np.searchsorted(track.index, np.flatnonzero(state.is_tip & state.keep), "right") - 1,
    )
    if is_first:
        pieces = seed_pieces(pricing, progress)
    else:
        is_cut = pricing.is_fixed.copy()
        is_cut[np.searchsorted(track.index, np.flatnonzero(state.is_cut))] = True
        pieces = Pieces.of(track, np.flatnonzero(is_cut))
        pricing = pricing.knowing(pieces)
    return pricing, refine_pieces(pricing, pieces, progress)


def _join(state: _State, pricing: Pricing, pieces: Pieces, is_first: bool) -> tuple[Track, Model]:
    """The returned track's weights and penalty allow for drift."""
    chains, track, model = state.chains, pricing.track, connect(pricing, pieces)
    if pricing.drifts:
        gain = drift_gain(state.drift, chains.sizes / (runs.sizes_of(model.offsets) - 1))
        weights = track.weights / runs.spread(state.wander**2, track.offsets)
        track = replace(track, weights=weights, penalty=track.penalty * np.maximum(gain / state.wander**2, 1))
    # A ring stays open until it starts at a corner.
    alone = replace(track, junctions=np.full_like(track.junctions, FREE), is_ring=track.is_ring & (not is_first))
    return track, place_vertices(alone, model)


def _with_better_noise(state: _State, residuals: Residuals) -> _State:
    """The noise again, now that the corners and most blunders are known."""
    chains, rough = state.chains, state.measured
    size = np.abs(residuals.left) / chains.accuracy
    sizes, most = runs.sizes_of(residuals.segments), 2 * rough
    # A crowd of blunders passes for a noisy stretch, but leaves most points near the line.
    if (runs.maxima(rough, chains.offsets) > runs.minima(rough, chains.offsets)).any():
        blocks = state.roughness.blocks
        typical = runs.quantiles(np.where(runs.spread(sizes >= 2 * FEWEST, residuals.segments), size, np.nan), blocks)
        most = np.fmin(most, runs.spread(MOST_PER_MEDIAN * typical, blocks))
        rough = np.minimum(rough, most)
    is_spoilt = (size > OUTLIER * rough * runs.spread(state.wander, chains.offsets)) | ~state.keep
    is_spoilt[residuals.segments[:-1][sizes > 2 * FEWEST]] = True
    measured = np.maximum(np.minimum(state.roughness.noise(rough, is_spoilt), most), FINEST)
    # A short chain can be smooth by chance, which would invent corners. Its residuals are a second opinion.
    offsets = chains.offsets
    freedom = runs.sums(~is_spoilt, offsets, np.intp) - 2 * np.diff(np.searchsorted(residuals.segments[1:-1], offsets))
    excess = np.clip(runs.sums((size / measured) ** 2 * ~is_spoilt, offsets) / np.maximum(freedom, 1), 1, MOST_EXCESS)
    say = (state.drift == 1) / (3 + 3 * (chains.sizes / SHORT_CHAIN) ** 4)
    return replace(state, measured=measured * runs.spread(excess**say, offsets))


def _with_drift(state: _State, model: Model, residuals: Residuals, verdict: Verdict) -> _State:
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


def _with_trust(state: _State, pricing: Pricing, pieces: Pieces, model: Model, verdict: Verdict) -> _State:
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
    return replace(state, keep=keep & ~is_barred, is_barred=is_barred, is_tip=is_tip, is_cut=is_cut)


def _has_changed(before: _State, after: _State, residuals: Residuals) -> Bools:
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


def _reported_noise(state: _State, verdict: Verdict) -> Floats:
    chains = state.chains
    noise = runs.sums(state.noise, chains.offsets) / chains.sizes * np.where(state.drift > 1, verdict.wander, 1)
    return np.where(np.isnan(chains.noise), noise, chains.noise)


def _starting_at_corners(state: _State, track: Track, model: Model) -> _State:
    """Each ring begins at a held point, or else at its clearest corner, since a ring's first cut cannot move."""
    chains = state.chains
    if not chains.is_ring.any():
        return state
    sizes = runs.sizes_of(model.point_offsets)
    turn = np.abs(np.sin(turn_angle(np.roll(model.vertices, 1), model.vertices, np.roll(model.vertices, -1)) / 2))
    clarity = np.where(model.is_held(track), np.inf, turn * np.minimum(sizes, np.roll(sizes, 1)))
    clarity[model.is_last] = -1
    vertex = runs.argmaxima(clarity, model.offsets)
    corner = track.index[model.first_point[vertex]]
    # The point before it may have been doubted, and belong to the leg after it.
    around = model.vertices[vertex + np.arange(-1, 2)[:, None]]
    to_before, to_after = segment_distance(chains.points[corner - 1], around[:2], around[1:])
    corner -= (to_after < to_before) & ~model.is_first[vertex] & ~chains.held[corner]
    order = runs.rotated(chains.offsets, np.where(chains.is_ring, corner, chains.offsets[:-1]))
    return state.of_points(order, chains.with_points(order, chains.offsets))


def _strays_from_stops(chains: Chains, fit: Fit, limit: Floats) -> Bools:
    """For each point, whether it is too far from the line to be noise."""
    by_source = np.argsort(chains.source)
    track = replace(fit.track, index=by_source[np.searchsorted(chains.source[by_source], fit.track.index)])
    near = runs.spread(limit, chains.offsets)
    places = locate_points(
        chains.points, vertex_of_points(track, fit.model, chains.offsets), fit.model, near, chains.is_ring
    )
    return np.abs(places.left) > near
