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
from ..model.noise import BLOCK
from ..model.priors import PRIORS
from ..model.turns import Turns, turn_variance
from ..polyline.account import Polyline, doubtful_segments, fit_polyline, polyline_cost, polyline_factor
from ..polyline.corners import shot_corners
from ..polyline.drift import fit_drifting, may_drift
from ..polyline.fit import Fit
from ..polyline.model import VERTEX_PRICE, Model, Track
from ..polyline.pieces import Pricing
from .splicing import spliced

MARGIN = 12  # shots beyond a stretch that still bear on its curve
CHANGE_OF_KIND = 14.0  # cost of going from straights to another account: most lines are of one kind throughout
AMONG_PLAIN = 3  # times the evidence for such a change, on a line whose other corners are plain
WHITE = np.log(6)  # what a shot of a plain leg saves: as a turn, its error would have six times the variance
NEVER = 1e9  # the cost of an account that does not compete


class Outcome(NamedTuple):
    track: Track  # its weights and redundancy allow for drift
    model: Model
    polyline: Model  # that account alone
    account: Ints  # (n,) an `Account`
    factor: Floats  # (n,) on each point's variance
    freedom: Floats  # (n,) the share of a degree of freedom that is left to the noise
    doubt: Floats  # (n,) the variance of the line at each point, had that been left out
    saving: Floats  # (chains,) over taking every point as exact


class _Exact:
    """The exact account of the chains that are `asked`. On the others it costs what the polyline does."""

    def __init__(
        self, track: Track, shots: Shots, legs: Polyline, leg_cost: Floats, chance: Floats, asked: Ints
    ) -> None:
        sizes = runs.sizes_of(track.offsets)[asked]
        self.at = at = runs.ranges(track.offsets[asked], sizes)
        self.turns, self.cost = Turns(track.points[at], runs.offsets_of(sizes), track.is_ring[asked]), leg_cost.copy()
        self.cost[at] = exact_cost(self.turns, (shots.variance * shots.is_given)[at])
        # A hand survey's corners are this account's too, so against it they cost the polyline nothing more.
        is_survey = runs.spread(chance > 0.5, track.offsets)
        self.handicap = VERTEX_PRICE * shot_corners(track, legs.model, legs.gaps) * is_survey
        self.chance = chance[asked]

    def is_precise(self, variance: Floats) -> Bools:
        """Only precise shots outline corners that a fit would miss."""
        turns, is_precise = self.turns, np.zeros(len(variance), bool)
        spread = variance[self.at] * turn_variance(turns.last_step, turns.step)
        is_precise[self.at] = (spread < (2 * PRIORS.flattest_corner) ** 2) | ~turns.is_inner
        return is_precise

    def saving(self, cost: Floats, outcome: Outcome) -> Floats:
        """For each chain that is asked, what an outcome with that cost saves over this account."""
        saving = self.cost - cost + self.handicap * (outcome.account == Account.POLYLINE)
        return saving_over_exact(saving[self.at], outcome.freedom[self.at], self.turns.offsets, self.chance)


def compete(pricing: Pricing, shots: Shots, chance: Floats, shape: Shape, progress: Progress) -> Outcome:
    """`shots` are the points of the track that `pricing` is for, and `chance` is each chain's `survey_chance`."""
    polyline = fit_polyline(pricing, None, progress)
    track, offsets, legs = pricing.track, pricing.track.offsets, polyline.model
    factor = np.where(shots.is_given, 1, polyline_factor(track, polyline))
    cost = as_curve = polyline_cost(track, polyline, factor)
    account, sizes = np.full(len(cost), Account.POLYLINE, np.int8), runs.sizes_of(offsets)
    outcome = Outcome(track, legs, legs, account, factor, polyline.freedom, np.zeros(len(cost)), sizes * WHITE)

    is_doubtful = doubtful_segments(track, polyline) | (shape == Shape.SMOOTH)
    # A few shots can look like plain legs by chance.
    asked = np.flatnonzero(runs.maxima(is_doubtful, legs.offsets) | (sizes < BLOCK))
    if len(asked):
        exact = _Exact(track, shots, polyline, cost, chance, asked)
        if is_doubtful.any():
            outcome, cost, as_curve = _contested(outcome, cost, exact, shots, is_doubtful, shape, progress)
        outcome.saving[asked] = exact.saving(cost, outcome)

    asked = np.flatnonzero(may_drift(track, polyline) & ~shots.is_given[offsets[:-1]] & (shape != Shape.SMOOTH))
    if not len(asked):
        return outcome
    to_beat = np.minimum(runs.sums(cost, offsets), runs.sums(as_curve, offsets))
    return _with_drift(pricing, polyline.cuts, outcome, to_beat, asked, progress)


def _contested(
    plain: Outcome, cost: Floats, exact: _Exact, shots: Shots, is_doubtful: Bools, shape: Shape, progress: Progress
) -> tuple[Outcome, Floats, Floats]:
    """The polyline with the cheapest account around its doubtful segments; its cost; and that of curves there."""
    track, offsets, legs = plain.track, plain.track.offsets, plain.model
    is_open, is_wanted = (_widened(legs.point_offsets, is_doubtful, offsets, MARGIN * k // 2) for k in (1, 3))
    curve = _curve(track, shots, legs, is_wanted, progress)

    is_precise = exact.is_precise(shots.variance * np.minimum(curve.factor, 1) + shots.bias**2)
    is_curve = np.full(len(cost), shape == Shape.SMOOTH)
    if shape == Shape.AUTOMATIC:  # no one shot makes a curve
        smoother = np.clip(exact.cost - curve.cost, np.where(is_precise, -NEVER, 0.5), PRIORS.stretch / 2)
        is_curve = is_cheaper(smoother * is_open, offsets, PRIORS.stretch)
    rival = np.where(is_curve, curve.cost, exact.cost) + PRIORS.stretch * changes(is_curve, offsets)
    if shape == Shape.STRAIGHTS:
        rival = np.where(is_precise, rival, np.maximum(rival, cost + 0.5))
    is_taken = is_open
    if shape != Shape.SMOOTH:
        saving = cost - rival - exact.handicap * ~is_curve
        saving /= runs.spread(np.where(runs.minima(is_doubtful | legs.is_last, legs.offsets), 1, AMONG_PLAIN), offsets)
        is_taken = _beats_legs(track, legs, np.where(is_open, saving, -NEVER))

    is_curve &= is_taken
    plain.account[is_taken], plain.account[is_curve] = Account.EXACT, Account.CURVE
    outcome = plain._replace(
        model=spliced(track, shots, legs, curve, plain.account),
        factor=np.where(is_curve, curve.factor, plain.factor),
        freedom=np.where(is_taken, curve.freedom * is_curve, plain.freedom),
        doubt=curve.doubt * is_curve,
    )
    return outcome, np.where(is_taken, rival, cost), np.where(is_open, curve.cost, cost)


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
