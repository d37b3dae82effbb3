"""The fit of noisy chains: fit the trusted points, review all points against the line, and repeat where needed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import runs
from ..arrays import Bools, Floats, Ints, squared, turn_angle
from ..chains import FREE, Chains
from ..noise import Roughness, blended_accuracy
from ..outliers import find_bursts, find_idle, find_suspects
from ..progress import Progress
from .breaks import refine_pieces, seed_pieces
from .condense import condensed_track
from .connect import connect
from .drift import measure_drift
from .fit import Fit
from .joint import place_vertices
from .locate import locate_points, vertex_of_points
from .model import Model, Track
from .pieces import Pieces, Pricing, drift_gain
from .review import Verdict, review

MAX_ROUNDS = 8  # drift is found a step at a time
OUTLIER_ROUNDS = 3
SPENT = 0.9  # of a noise that the caller gave; residuals this large leave no room for more drift


@dataclass(frozen=True)
class _State:
    """What is known of the chains that are still being worked on."""

    chains: Chains
    numbers: Ints  # (chains,)
    drift: Floats  # (chains,) as in `Pricing`
    wander: Floats  # (chains,) as in `Pricing`
    noise: Floats  # (n,) metres, between neighbours
    scatter: Floats  # (n,) metres; as `noise`, but never less than what the points show
    keep: Bools  # (n,) trusted
    is_cut: Bools  # (n,) a piece of the last fit started here

    def of_points(self, index: Ints, chains: Chains) -> _State:
        per_point = {name: getattr(self, name)[index] for name in ("noise", "scatter", "keep", "is_cut")}
        return replace(self, chains=chains, **per_point)

    def take(self, chosen: Ints) -> _State:
        if len(chosen) == len(self.numbers):
            return self
        state = self.of_points(
            runs.ranges(self.chains.offsets[chosen], self.chains.sizes[chosen]), self.chains.take(chosen)
        )
        return replace(state, numbers=self.numbers[chosen], drift=self.drift[chosen], wander=self.wander[chosen])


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
        track, model, state = _fit(state, attempt == 0, progress)
        verdict = review(state.chains, track, model, state.keep, state.scatter, state.drift > 1, attempt == 0)
        is_outlier[state.chains.source] = verdict.is_outlier
        noise = runs.sums(state.noise, state.chains.offsets) / state.chains.sizes
        noise = np.where(np.isnan(state.chains.noise), noise * verdict.wander, state.chains.noise)
        limit[np.searchsorted(numbers, state.numbers)] = verdict.limit
        if attempt:
            fits.append(Fit(state.numbers, replace(track, index=state.chains.source[track.index]), model, noise))

        drift = _drift(state, model, verdict)
        is_unsettled = (drift > state.drift) | (verdict.is_changed & (attempt + 1 < OUTLIER_ROUNDS)) | (attempt == 0)
        if not is_unsettled.any():
            break
        state = replace(state, drift=drift, wander=verdict.wander, keep=verdict.keep)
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
        area = runs.sums((centred.conj() * centred[runs.rotated(offsets, offsets[:-1] + 1)]).imag, offsets)
        backwards = np.where(chains.is_ring, area < 0, backwards)
    return backwards


def _in_canonical_order(chains: Chains, backwards: Bools) -> Chains:
    """Rings also start where their shape says: at the point farthest from their centre."""
    order, offsets = runs.members(chains.offsets, np.arange(len(chains)), backwards)
    if chains.is_ring.any():
        points = chains.points[order]
        remoteness = squared(points - runs.spread(runs.sums(points, offsets) / chains.sizes, offsets))
        order = order[
            runs.rotated(offsets, np.where(chains.is_ring, runs.argmaxima(remoteness, offsets), offsets[:-1]))
        ]
    junctions = np.where(backwards[:, None], chains.junctions[:, ::-1], chains.junctions)
    return replace(chains.with_points(order, offsets), junctions=junctions)


def _first_state(chains: Chains, numbers: Ints) -> _State:
    roughness, blend = Roughness.of(chains), blended_accuracy(chains)
    # A noise that the caller gave is that of a point of middling accuracy.
    given = np.nan_to_num(chains.noise)
    if given.any():
        given = given / runs.quantiles(chains.accuracy, chains.offsets)
    least = runs.spread(given, chains.offsets)
    rough = roughness.rough_noise()
    is_suspect = find_suspects(chains, np.maximum(rough, least) * blend)
    measured = np.maximum(roughness.noise(rough, is_suspect), least)
    keep = ~is_suspect & ~find_bursts(chains, measured * blend, ~is_suspect)
    noise, ones = np.where(least > 0, least, measured) * chains.accuracy, np.ones(len(chains))
    return _State(chains, numbers, ones, ones, noise, measured * chains.accuracy, keep, np.zeros(len(keep), bool))


def _fit(state: _State, is_first: bool, progress: Progress) -> tuple[Track, Model, _State]:
    """The returned track's weights and penalty allow for drift."""
    chains = state.chains
    wander = runs.spread(state.wander, chains.offsets) if (state.wander > 1).any() else 1.0
    track = condensed_track(chains, state.noise, state.keep, wander)
    pricing = Pricing(track, state.drift, state.wander)
    if is_first:
        pieces = seed_pieces(pricing, progress)
    else:
        is_cut = pricing.is_fixed.copy()
        is_cut[np.searchsorted(track.index, np.flatnonzero(state.is_cut))] = True
        pieces = Pieces.of(track, np.flatnonzero(is_cut))
    pieces = refine_pieces(pricing, pieces, progress)
    model = connect(pricing, pieces)
    is_cut = np.zeros_like(state.is_cut)
    is_cut[track.index[pieces.offsets[:-1]]] = True

    if pricing.drifts:
        gain = drift_gain(state.drift, chains.sizes / (runs.sizes_of(model.offsets) - 1))
        weights = track.weights / runs.spread(state.wander**2, track.offsets)
        track = replace(track, weights=weights, penalty=track.penalty * np.maximum(gain / state.wander**2, 1))
    # A ring stays open until it starts at a corner.
    alone = replace(track, junctions=np.full_like(track.junctions, FREE), is_ring=track.is_ring & (not is_first))
    return track, place_vertices(alone, model), replace(state, is_cut=is_cut)


def _drift(state: _State, model: Model, verdict: Verdict) -> Floats:
    residuals = verdict.residuals / state.noise
    drift = measure_drift(residuals, verdict.segments, model.offsets, state.drift)
    is_spent = runs.sums(residuals * residuals, state.chains.offsets) > SPENT**2 * state.chains.sizes
    return np.where(is_spent & ~np.isnan(state.chains.noise), state.drift, drift)


def _starting_at_corners(state: _State, track: Track, model: Model) -> _State:
    """Each ring begins at a held point, or else at its clearest corner, since a ring's first cut cannot move."""
    chains = state.chains
    if not chains.is_ring.any():
        return state
    sizes = runs.sizes_of(model.point_offsets)
    turn = np.abs(np.sin(turn_angle(np.roll(model.vertices, 1), model.vertices, np.roll(model.vertices, -1)) / 2))
    clarity = np.where(model.is_held(track), np.inf, turn * np.minimum(sizes, np.roll(sizes, 1)))
    clarity[model.is_last] = -1
    corner = track.index[model.first_point[runs.argmaxima(clarity, model.offsets)]]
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
