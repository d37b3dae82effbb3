"""The three accounts of a track compete stretch by stretch."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.options import Shape
from ..base.progress import Progress
from ..base.results import Account
from ..model.choice import changes, is_cheaper
from ..model.curve import Curve, Shots, fit_curves
from ..model.drawn import exact_cost, saving_over_exact
from ..model.noise import BLOCK, is_measured
from ..model.priors import PRIORS
from ..model.turns import Turns, turn_variance
from ..polyline.account import doubtful_segments, fit_polyline, polyline_cost, polyline_factor, shot_corners
from ..polyline.drift import fit_drifting, may_drift
from ..polyline.fit import Fit
from ..polyline.model import VERTEX_PRICE, Model, Track
from ..polyline.pieces import Pricing
from .splicing import spliced

MARGIN = 12  # shots beyond a stretch that still bear on its curve
CHANGE_OF_KIND = 14.0  # cost of going from straights to another account: most lines are of one kind throughout
NEVER = 1e9  # the cost of an account that does not compete


class Outcome(NamedTuple):
    track: Track  # its weights and penalty allow for drift
    model: Model
    polyline: Model  # that account alone
    account: Ints  # (n,) an `Account`
    factor: Floats  # (n,) on each point's variance
    freedom: Floats  # (n,) the share of a degree of freedom that is left to the noise
    doubt: Floats  # (n,) the variance of the line at each point, had that been left out
    saving: Floats  # (chains,) over taking every point as exact


def compete(pricing: Pricing, shots: Shots, shape: Shape, progress: Progress) -> Outcome:
    """`shots` are the points of the track that `pricing` is for."""
    polyline = fit_polyline(pricing, None, progress)
    track, offsets, legs = pricing.track, pricing.track.offsets, polyline.model
    factor = np.where(shots.is_given, 1, polyline_factor(track, polyline, shots.vote))
    cost = polyline_cost(track, polyline, factor)
    account, freedom, doubt = np.full(len(cost), Account.POLYLINE, np.int8), polyline.freedom, np.zeros(len(cost))

    is_doubtful = doubtful_segments(track, polyline) | (shape == Shape.SMOOTH)
    is_open = _widened(legs.point_offsets, is_doubtful, offsets, MARGIN // 2)
    # Plain legs leave residuals that are white, and exact shots would pay for six times their variance.
    # A few shots can look so by chance.
    sizes, as_curve = runs.sizes_of(offsets), cost
    saving, asked = sizes * np.log(6), np.flatnonzero(runs.maxima(is_open, offsets) | (sizes < BLOCK))
    if len(asked):
        at, exact = runs.ranges(offsets[asked], sizes[asked]), cost.copy()
        turns = Turns(track.points[at], runs.offsets_of(sizes[asked]), track.is_ring[asked])
        exact[at] = exact_cost(turns, (shots.variance * shots.is_given)[at])
        # Those corners are the exact account's too, so against it they cost nothing more.
        spare = VERTEX_PRICE * shot_corners(track, legs)
    if is_open.any():
        is_wanted = _widened(legs.point_offsets, is_doubtful, offsets, MARGIN + MARGIN // 2)
        curve = _curve(track, shots, legs, is_wanted, progress)
        # A curve that merely joins its shots has shown only that their noise is no more than it seemed.
        is_told = is_measured(np.where(is_wanted, curve.freedom, freedom), offsets)
        curve = curve._replace(factor=np.where(runs.spread(is_told, offsets), curve.factor, 1))
        # Only precise shots outline corners that a fit would miss.
        is_precise, is_curve = np.zeros(len(cost), bool), np.full(len(cost), shape == Shape.SMOOTH)
        variance = (shots.variance * np.minimum(curve.factor, 1) + shots.bias**2)[at] * turn_variance(
            turns.last_step, turns.step
        )
        is_precise[at] = (variance < (2 * PRIORS.flattest_corner) ** 2) | ~turns.is_inner
        if shape == Shape.AUTOMATIC:
            # No one shot makes a curve.
            smoother = np.clip(exact - curve.cost, np.where(is_precise, -NEVER, 0.5), PRIORS.stretch / 2)
            is_curve = is_cheaper(smoother * is_open, offsets, PRIORS.stretch)
        rival = np.where(is_curve, curve.cost, exact) + PRIORS.stretch * changes(is_curve, offsets)
        if shape == Shape.STRAIGHTS:
            rival = np.where(is_precise, rival, np.maximum(rival, cost + 0.5))
        as_curve = np.where(is_open, curve.cost, cost)
        if shape != Shape.SMOOTH:
            # On a line whose other corners are plain, it takes three times the evidence.
            weight = runs.spread(np.where(runs.minima(is_doubtful | legs.is_last, legs.offsets), 1, 1 / 3), offsets)
            is_open = _beats_legs(track, legs, np.where(is_open, (cost - rival - spare * ~is_curve) * weight, -NEVER))
        is_curve &= is_open
        account[is_open], account[is_curve] = Account.EXACT, Account.CURVE
        cost, freedom = np.where(is_open, rival, cost), np.where(is_open, curve.freedom * is_curve, freedom)
        factor, doubt = np.where(is_curve, curve.factor, factor), curve.doubt * is_curve
        legs = spliced(track, shots, legs, curve, account)
    if len(asked):
        saving[asked] = saving_over_exact(
            (exact - cost + spare * (account == Account.POLYLINE))[at], freedom[at], turns
        )
    outcome = Outcome(track, legs, polyline.model, account, factor, freedom, doubt, saving)
    is_asked = may_drift(track, polyline) & ~shots.is_given[offsets[:-1]] & (shape != Shape.SMOOTH)
    if not is_asked.any():
        return outcome
    to_beat = np.minimum(runs.sums(cost, offsets), runs.sums(as_curve, offsets))
    return _with_drift(pricing, polyline.cuts, outcome, to_beat, np.flatnonzero(is_asked), progress)


def _with_drift(
    pricing: Pricing, cuts: Ints, outcome: Outcome, to_beat: Floats, asked: Ints, progress: Progress
) -> Outcome:
    """Drift lasts as long as a log does, so that account competes for whole chains."""
    track, sizes = pricing.track, runs.sizes_of(pricing.track.offsets)
    fit = Fit(np.arange(len(track)), track, outcome.model, to_beat * np.nan)
    members = runs.ranges(track.offsets[asked], sizes[asked])
    part = Pricing(fit.take(asked).track, pricing.may_reverse[asked], np.flatnonzero(np.isin(members, pricing.corners)))
    drifting, cost, factor = fit_drifting(part, np.flatnonzero(np.isin(members, cuts)), progress)
    wins = np.flatnonzero(cost < to_beat[asked])
    fit, won = Fit.gathered([fit, replace(drifting.take(wins), chain=asked[wins])]), asked[wins]
    at = runs.ranges(track.offsets[won], sizes[won])
    outcome.account[at], outcome.freedom[at], outcome.doubt[at] = Account.POLYLINE, 1, 0
    outcome.factor[at] = np.repeat(factor[wins], sizes[won])
    outcome.saving[won] += to_beat[won] - cost[wins]
    return outcome._replace(track=fit.track, model=fit.model)


def _widened(segments: Ints, is_chosen: Bools, offsets: Ints, by: int) -> Bools:
    """The points of the chosen segments, and so many on each side within their chains."""
    start, end = segments[:-1][is_chosen], segments[1:][is_chosen]
    first, last = runs.bounds_at(np.minimum(start, end - 1).clip(0), offsets)
    edges = np.concatenate([np.maximum(start - by, first), np.minimum(end + by, last + 1)])
    return np.cumsum(np.bincount(edges, np.repeat([1, -1], len(start)), offsets[-1] + 1))[:-1] > 0


def _curve(track: Track, shots: Shots, legs: Model, is_wanted: Bools, progress: Progress) -> Curve:
    """One entry per point of the track, of which only the wanted mean anything. A ring overlaps itself."""
    sizes = runs.sizes_of(track.offsets)
    overlap = MARGIN * track.is_ring
    padded = runs.offsets_of(sizes + 2 * overlap)
    place, size = runs.ranges(-overlap, sizes + 2 * overlap), runs.spread(sizes, padded)
    index = runs.spread(track.offsets[:-1], padded) + place % size
    at = np.flatnonzero(is_wanted[index])
    offsets = np.unique(np.searchsorted(at, padded))
    is_last = np.diff(at, append=-1) != 1
    is_last[offsets[1:] - 1] = True
    turn = np.bincount(legs.first_point, np.abs(legs.elements.kink))[index[at]]
    curve = fit_curves(
        Shots._make(column[index[at]] for column in shots)._replace(is_last=is_last), offsets, turn, progress
    )
    own = np.flatnonzero(((place >= 0) & (place < size))[at])
    row = np.zeros(len(is_wanted), np.intp)
    row[index[at[own]]] = own
    return Curve._make(column[row] for column in curve)


def _beats_legs(track: Track, legs: Model, saving: Floats) -> Bools:
    """Where another account is taken. It may take over only along a leg, where both agree on the way."""
    start, count, offsets = legs.first_point, runs.sizes_of(legs.point_offsets), track.offsets
    inset = np.minimum(count // 2, MARGIN // 2)
    is_first = np.zeros(len(saving), bool)
    is_first[np.concatenate([(start + inset)[inset > 1], (start + count - inset)[inset == MARGIN // 2]])] = True
    # A ring is cut open along its longest leg.
    longest = runs.argmaxima(count, legs.offsets)
    order = runs.rotated(offsets, np.where(track.is_ring, (start + inset)[longest], offsets[:-1]))
    is_first = is_first[order]
    is_first[offsets[:-1]] = True
    cells = runs.offsets_at(is_first)
    saving = saving[order]
    saving[runs.edges(offsets, 1, 1)] -= (
        np.tile(~track.is_ring, 2) * PRIORS.stretch / 2
    )  # most are straights to the end
    is_taken = np.empty_like(is_first)
    is_taken[order] = runs.spread(
        is_cheaper(runs.sums(saving, cells), np.searchsorted(cells, offsets), CHANGE_OF_KIND), cells
    )
    return is_taken
