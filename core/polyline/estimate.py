"""The fit of noisy chains: fit the trusted points, review all points against the line, and repeat where needed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import FREE, Chains
from ..base.progress import Progress
from ..outliers import find_idle
from .breaks import refine_pieces, seed_pieces
from .condense import condensed_track
from .connect import connect
from .fit import Fit
from .joint import place_vertices
from .locate import locate_points, vertex_of_points
from .model import Model, Track
from .orientation import in_canonical_order, runs_backwards, starting_at_corners
from .pieces import Pieces, Pricing, drift_gain
from .review import Verdict, measure_residuals, review
from .state import State, first_state, has_changed, with_better_noise, with_details, with_drift, with_trust

MAX_ROUNDS = 8  # drift is found a step at a time
OUTLIER_ROUNDS = 4


def estimate_lines(chains: Chains, numbers: Ints, is_outlier: Bools, progress: Progress) -> Fit:
    """Fit each chain by itself, ignoring junctions, and mark its outliers in `is_outlier`, by their source."""
    backwards = runs_backwards(chains)
    chains = in_canonical_order(chains, backwards)
    is_idle = find_idle(chains)
    state = first_state(chains.keeping(~is_idle), numbers)
    limit = np.zeros(len(chains))
    fits = []
    for attempt in range(MAX_ROUNDS):
        progress.check()
        pricing, pieces = _segment(state, attempt == 0, progress)
        track, model = _join(state, pricing, pieces, attempt == 0)
        residuals = measure_residuals(state.chains, track, model, state.scatter)
        before, state = state, with_better_noise(state, model, residuals)
        verdict = review(state.chains, model, residuals, state.keep, state.scatter, state.drift > 1, state.wander)
        is_outlier[state.chains.source] = verdict.is_outlier
        limit[np.searchsorted(numbers, state.numbers)] = verdict.limit
        if attempt:
            held = track.held & ~state.is_detail[track.index]
            track = replace(track, index=state.chains.source[track.index], held=held)
            fits.append(Fit(state.numbers, track, model, _reported_noise(state, verdict)))

        state = with_trust(with_drift(state, model, residuals, verdict), pricing, pieces, model, verdict)
        is_unsettled = (
            (state.drift > before.drift)
            | runs.maxima(state.is_tip > before.is_tip, state.chains.offsets)
            | (attempt == 0)
        )
        is_unsettled |= has_changed(before, state, residuals) & ((attempt + 1 < OUTLIER_ROUNDS) | (state.drift > 1))
        if not is_unsettled.any():
            break
        if attempt == 0:
            state = starting_at_corners(with_details(state), track, model)
        state = state.take(np.flatnonzero(is_unsettled))

    fit = Fit.gathered(fits)
    if is_idle.any():
        is_outlier[chains.source[is_idle]] = _strays_from_stops(chains, fit, limit)[is_idle]
    return fit.reversed(backwards)


def _segment(state: State, is_first: bool, progress: Progress) -> tuple[Pricing, Pieces]:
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


def _join(state: State, pricing: Pricing, pieces: Pieces, is_first: bool) -> tuple[Track, Model]:
    """The returned track's weights and penalty allow for drift."""
    chains, track, model = state.chains, pricing.track, connect(pricing, pieces)
    if pricing.drifts:
        gain = drift_gain(state.drift, chains.sizes / (runs.sizes_of(model.offsets) - 1))
        weights = track.weights / runs.spread(state.wander**2, track.offsets)
        track = replace(track, weights=weights, penalty=track.penalty * np.maximum(gain / state.wander**2, 1))
    # A ring stays open until it starts at a corner.
    alone = replace(track, junctions=np.full_like(track.junctions, FREE), is_ring=track.is_ring & (not is_first))
    return track, place_vertices(alone, model)


def _reported_noise(state: State, verdict: Verdict) -> Floats:
    chains = state.chains
    noise = runs.sums(state.noise, chains.offsets) / chains.sizes * np.where(state.drift > 1, verdict.wander, 1)
    return np.where(np.isnan(chains.noise), noise, chains.noise)


def _strays_from_stops(chains: Chains, fit: Fit, limit: Floats) -> Bools:
    """For each point, whether it is too far from the line to be noise."""
    by_source = np.argsort(chains.source)
    track = replace(fit.track, index=by_source[np.searchsorted(chains.source[by_source], fit.track.index)])
    near = runs.spread(limit, chains.offsets)
    places = locate_points(
        chains.points, vertex_of_points(track, fit.model, chains.offsets), fit.model.elements, near, chains.is_ring
    )
    return np.abs(places.left) > near
