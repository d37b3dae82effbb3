"""The fit of each chain by itself: suspect, fit, judge, and fit again where the verdicts have changed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..base.chains import Chains
from ..base.options import FitOptions, Role, Shape
from ..base.progress import Progress
from ..base.results import Account, Reason, Verdicts
from ..model.curve import Shots
from ..model.drawn import is_noise_free
from ..model.noise import is_measured, is_outlier, noise_price, rough_noise
from ..model.priors import PRIORS
from ..model.suspects import find_suspects
from ..model.turns import Turns
from ..polyline.account import Polyline, fit_polyline, polyline_factor
from ..polyline.condense import condensed_track
from ..polyline.drift import fit_drifting, may_drift
from ..polyline.exact import keep_shapes
from ..polyline.fit import Fit
from ..polyline.locate import locate_points, vertex_of_points
from ..polyline.model import Model, Track
from ..polyline.orientation import in_canonical_order, runs_backwards, starting_at_corners
from ..polyline.pieces import Pricing
from .competition import Outcome, compete

ROUNDS = 3  # of the contest
FEWEST = 3  # points that can show noise
CHANGED = 1.5  # a variance that changes by this factor calls for another fit
CLUTTERED = 0.05  # share of blunders on a chain that was traced through clutter


def fit_apart(chains: Chains, options: FitOptions, progress: Progress) -> tuple[Fit, Verdicts]:
    """Ignore the junctions. The fit's track indexes the chains' points."""
    stored = chains = replace(chains, source=np.arange(len(chains.points)))
    backwards = runs_backwards(chains)
    chains = in_canonical_order(chains, backwards)
    work = _Work(chains, options.shape, progress)
    fits, is_noisy = [], work.may_be_noisy.copy()
    numbers = np.flatnonzero(is_noisy)
    if len(numbers):
        chains = work.first_fit(chains if is_noisy.all() else chains.take(numbers))
    for _ in range(ROUNDS):
        if not len(numbers):
            break
        fit, is_noisy[numbers], is_unsettled = work.contest(chains, numbers)
        fits.append(fit.reversed(backwards[numbers]))
        chains, numbers = chains.take(np.flatnonzero(is_unsettled)), numbers[is_unsettled]

    is_exact = runs.spread(~is_noisy, stored.offsets)
    keep = np.where(is_exact, ~work.is_needle, work.is_near)
    if not is_noisy.all():
        clean = np.flatnonzero(~is_noisy)
        fits.append(keep_shapes(stored.keeping(keep).take(clean), clean, options.arcs))
    reason = np.where(keep, np.where(stored.held, Reason.HELD, Reason.USED), work.charge).astype(np.int8)
    return Fit.gathered(fits), Verdicts(reason, work.account * ~is_exact)


class _Work:
    """What is known of each point, by its source."""

    def __init__(self, chains: Chains, shape: Shape, progress: Progress) -> None:
        self.shape, self.progress = shape, progress
        offsets, size = chains.offsets, len(chains.points)
        turns = Turns(chains.points, offsets, chains.is_ring)
        # A noise that the caller gave is that of a point of middling accuracy.
        given = np.nan_to_num(chains.noise)
        if given.any():
            given = given / runs.quantiles(chains.accuracy, offsets)
        is_free = np.isnan(chains.noise) & is_noise_free(turns)
        rough = rough_noise(turns, chains.accuracy) * ~is_free + PRIORS.finest
        may_go = (chains.role == Role.NONE) & runs.spread(chains.noise != 0, offsets)
        rate = np.where(chains.is_cluttered, CLUTTERED, PRIORS.blunder_rate)
        suspects = find_suspects(turns, runs.spread(np.maximum(rough, given), offsets) * chains.accuracy, may_go, rate)
        keep = ~suspects.is_suspect
        if not keep.all():
            kept = chains.keeping(keep)
            turns = Turns(kept.points, kept.offsets, kept.is_ring)
            rough = rough_noise(turns, kept.accuracy)
        self.may_be_noisy = (chains.noise != 0) & ~is_free | (shape == Shape.SMOOTH)
        self.may_be_noisy &= runs.sums(keep, offsets, np.intp) >= FEWEST + chains.is_ring

        def by_source(values: np.ndarray) -> np.ndarray:
            column = np.empty_like(values)
            column[chains.source] = values
            return column

        self.keep, self.is_suspect, self.is_near = by_source(keep), by_source(~keep), by_source(keep)
        self.is_needle = by_source(suspects.is_needle)
        self.charge = by_source(np.where(suspects.is_burst, Reason.BURST, Reason.OFF_LINE))
        self.noise = by_source(runs.spread(np.where(given > 0, given, rough), offsets) * chains.accuracy)
        self.least = by_source(runs.spread(rough * (given > 0), offsets) * chains.accuracy)
        self.is_cut, self.account = np.zeros(size, bool), np.zeros(size, np.int8)

    def first_fit(self, chains: Chains) -> Chains:
        """A polyline alone, which acquits most suspects, measures the noise and finds where a ring should start."""
        track, shots, owner = self._track(chains)
        polyline = fit_polyline(_pricing(chains, track), None, self.progress)
        self.is_cut[chains.source[track.index[polyline.cuts]]] = True
        self._judge(chains, track, polyline.model, owner, polyline_factor(track, polyline, shots.vote), None)
        return starting_at_corners(chains, track, polyline.model)

    def contest(self, chains: Chains, numbers: Ints) -> tuple[Fit, Bools, Bools]:
        """The fit, the chains on which it beats their exact shape, and those that another round might improve."""
        track, shots, owner = self._track(chains)
        source, offsets = chains.source, chains.offsets
        cuts = np.searchsorted(track.index, np.flatnonzero(self.is_cut[source]))
        polyline = fit_polyline(_pricing(chains, track), cuts, self.progress)
        self.is_cut[source] = False
        self.is_cut[source[track.index[polyline.cuts]]] = True
        factor = np.where(shots.is_given, 1, polyline_factor(track, polyline, shots.vote))
        is_blunder = _is_lone(is_outlier(polyline.left, factor * shots.variance), track.offsets)
        is_blunder[runs.edges(polyline.model.point_offsets, 1, 1)] = False
        outcome = compete(track, shots, polyline, factor, is_blunder, self.shape, self.progress)
        outcome, track = self._with_drift(chains, track, polyline, outcome)
        self.account[source] = outcome.account[owner]
        is_unsettled = self._judge(chains, track, outcome.model, owner, outcome.factor, outcome.doubt)
        is_unsettled &= track.redundancy == 1

        noise = runs.sums(self.noise[source], offsets) / chains.sizes
        price = noise_price(chains.sizes, noise)
        is_told = is_measured(outcome.freedom, track.offsets)
        # Straights that leave nothing to check them by are believed only of precise shots.
        is_bare = ~is_told & (runs.maxima(outcome.account, track.offsets) != Account.CURVE)
        price[is_bare & (noise * chains.sizes > PRIORS.flattest_corner * _lengths(chains.points, offsets))] = np.inf
        noise[~is_told] = np.nan
        is_noisy = (outcome.saving > price) | (chains.noise > 0) | (self.shape == Shape.SMOOTH)
        # Means have competed for the points. Where those go twice the way, they are a scribble and no drawing.
        if len(track.points) < self.keep[source].sum():
            kept = chains.keeping(self.keep[source])
            is_noisy |= _lengths(kept.points, kept.offsets) > 2 * _lengths(track.points, track.offsets)
        # A loop that is small beside the noise would be flattened to a stroke.
        is_loop = chains.is_ring | ((chains.junctions[:, 0] == chains.junctions[:, 1]) & (chains.junctions[:, 0] >= 0))
        is_noisy &= ~is_loop | (runs.sizes_of(outcome.model.offsets) > FEWEST)
        noise = np.where(chains.noise > 0, chains.noise, noise)
        fit = Fit(numbers, replace(track, index=source[track.index]), outcome.model, noise)
        return fit, is_noisy, is_unsettled & is_noisy

    def _with_drift(self, chains: Chains, track: Track, polyline: Polyline, outcome: Outcome) -> tuple[Outcome, Track]:
        """Small errors that are alike from point to point, even about a polyline that follows them, may be drift."""
        offsets, sizes = track.offsets, runs.sizes_of(track.offsets)
        is_asked = np.isnan(chains.noise) & (self.shape != Shape.SMOOTH)
        is_asked &= may_drift(polyline.left * np.sqrt(track.weights), offsets)
        is_asked &= runs.sums(track.weights, offsets) * PRIORS.worst_drift**2 > sizes
        asked = np.flatnonzero(is_asked)
        if not len(asked):
            return outcome, track
        fit = Fit(np.arange(len(track)), track, outcome.model, chains.noise)
        part, members = fit.take(asked).track, runs.ranges(offsets[asked], sizes[asked])
        drifting, cost, factor = fit_drifting(
            _pricing(chains, part, asked), np.flatnonzero(np.isin(members, polyline.cuts)), self.progress
        )
        wins = np.flatnonzero(cost < outcome.cost[asked])
        if not len(wins):
            return outcome, track
        fit = Fit.gathered([fit, replace(drifting.take(wins), chain=asked[wins])])
        at = runs.ranges(offsets[asked[wins]], sizes[asked[wins]])
        outcome.account[at], outcome.freedom[at], outcome.doubt[at] = Account.POLYLINE, 1, 0
        outcome.factor[at] = np.repeat(factor[wins], sizes[asked[wins]])
        outcome.saving[asked[wins]] += (outcome.cost[asked] - cost)[wins]
        return outcome._replace(model=fit.model), fit.track

    def _track(self, chains: Chains) -> tuple[Track, Shots, Ints]:
        """The trusted points, and for each point of the chains the one of those that stands for it."""
        keep = self.keep[chains.source]
        track = condensed_track(chains, self.noise[chains.source], keep)
        starts = np.append(track.index, len(keep))
        starts[track.offsets] = chains.offsets
        vote = runs.sums(chains.vote * keep, starts) / runs.sums(keep, starts, np.intp)
        is_given = runs.spread(chains.noise >= 0, track.offsets)
        shots = Shots(track.points, 1 / track.weights, vote, chains.role[track.index], is_given, is_given)
        return track, shots, runs.run_of_member(starts)

    def _judge(
        self, chains: Chains, track: Track, model: Model, owner: Ints, factor: Floats, doubt: Floats | None
    ) -> Bools:
        """Update the noise and the verdicts, and return the chains whose line that may change."""
        source, offsets = chains.source, chains.offsets
        growth = np.where(runs.spread(np.isnan(chains.noise), offsets), factor[owner], 1)
        self.noise[source] = noise = np.maximum(self.noise[source] * np.sqrt(growth), PRIORS.finest)
        # Too small a given noise must lose no points.
        variance = np.maximum(noise, self.least[source]) ** 2
        vertex = vertex_of_points(track, model, offsets)
        left = locate_points(chains.points, vertex, model.elements, 2 * noise, chains.is_ring).left
        line = 0 if doubt is None else doubt[owner]
        is_off, was_kept = is_outlier(left, variance + line) & (chains.role == Role.NONE), self.keep[source]
        is_off[was_kept] = _is_lone(is_off[was_kept], runs.offsets_after(was_kept, offsets))
        is_shape = ~was_kept & ~self.is_needle[source] & (self.account[source] == Account.EXACT) & (doubt is not None)
        is_off &= ~is_shape
        self.is_near[source] = ~is_off
        if doubt is None:  # beside a vertex of a first fit, a corner is as likely as a blunder
            is_off[track.index[runs.edges(model.point_offsets, 2, 2)]] = False

        # A point that is near the line, but out of its place along it, would only mislead the next fit.
        keep, back = ~is_off & was_kept, np.flatnonzero(~is_off & ~was_kept)
        first, last = runs.bounds_at(owner[back], track.offsets)
        start, end = track.points[np.minimum(np.array([owner[back], owner[back] + 1]), last)]
        apart = np.abs(chains.points[back] - (start + end) / 2) - np.abs(end - start) / 2
        keep[back] = (
            ~is_outlier(apart.clip(0), variance[back]) | (back < track.index[first]) | (back > track.index[last])
        )
        keep |= is_shape | was_kept & runs.spread(runs.sums(keep, offsets, np.intp) < FEWEST + chains.is_ring, offsets)
        self.keep[source] = keep
        is_telling = (keep != was_kept) & np.where(
            keep, is_outlier(left, variance), is_outlier(left, 4 * (variance + line))
        )
        has_changed = runs.sums(np.abs(np.log(growth)), offsets) > np.log(CHANGED) * chains.sizes
        return has_changed | runs.maxima(is_telling, offsets)


def _lengths(points: Points, offsets: Ints) -> Floats:
    return runs.sums(Turns(points, offsets).step, offsets)


def _pricing(chains: Chains, track: Track, chosen: Ints | slice = slice(None)) -> Pricing:
    return Pricing(track, ~chains.is_traced[chosen], np.flatnonzero(chains.role[track.index] == Role.CORNER))


def _is_lone(is_off: Bools, offsets: Ints) -> Bools:
    """A blunder leaves the line and comes back to it. Where its neighbour is off too, the line is at fault."""
    is_pair = np.append(False, is_off) & np.append(is_off, False)
    is_pair[offsets] = False
    return is_off & ~is_pair[1:] & ~is_pair[:-1]
