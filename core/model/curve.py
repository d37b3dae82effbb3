"""The account of shots as a curve: a cubic spline whose bending varies slowly along it, with a few corners."""

from __future__ import annotations

from math import comb
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, squared, unit
from ..base.options import Role
from ..base.progress import Progress
from .banded import shifted, solve
from .noise import BLOCK, BLURS, ROUGHEST, blurred, local_ratio, noise_factor, rough_noise
from .priors import PRIORS
from .turns import Turns

FEWEST_ROUNDS, ROUNDS = 3, 12
SETTLED = 0.3  # rms move of the fitted shots in a round, in units of their noise
STIFFNESS = 0.25  # a prior that keeps straights straight between bends
CORNER = 3.5  # standard deviations at which a free turn pays for naming its place among some thirty shots
PLAIN = 6.0  # a corner turns this many times as much as the curve beside it
BLUNDER_PRICE = PRIORS.outlier**2 - 1 - 2 * np.log(PRIORS.outlier)  # so that it just pays at that distance
OWN_SHARE = comb(2 * BLURS, BLURS) / 4**BLURS  # of a value, after blurring
LACK_VARIANCE = 5 / 16  # over its mean, of the sum of residuals times smoothed residuals
HELD = 1e-8  # of the variance of other shots


class Shots(NamedTuple):
    """One entry per shot. A chain may have gaps, which are fitted apart but share its noise."""

    points: Points
    variance: Floats
    role: Ints
    is_last: Bools  # before a gap, or at the end of its chain
    is_given: Bools  # its variance is known
    bias: Floats  # as in `Chains`


class Curve(NamedTuple):
    """One entry per shot."""

    points: Points  # fitted
    bend: Points  # the second derivative
    step: Floats  # along the curve to the next shot
    spread: Floats  # variance of the curve midway to the next shot, even if the shots had no error
    doubt: Floats  # variance of the curve, had the shot been left out
    is_corner: Bools
    factor: Floats  # on the shot's variance
    freedom: Floats  # the share of a degree of freedom that the fit leaves to the noise
    cost: Floats


class _Variances(NamedTuple):
    """What is learnt. One entry per shot."""

    step: Floats
    pace: Floats  # the mean step nearby
    bending: Floats  # of the turn, per metre
    corner: Floats  # of the turn, beyond that
    factor: Floats
    blunder: Floats  # of the shot, beyond its noise
    mean: Points  # the second derivative that is expected


def fit_curves(shots: Shots, offsets: Ints, turn: Floats, progress: Progress) -> Curve:
    """Learn the variances by MacKay's updates, each chain until it has settled.

    `turn` is a first guess at the radians that the line turns at each shot.
    """
    state, index, before = _first_variances(shots, offsets, turn), np.arange(offsets[-1]), shots.points
    parts: list[list[np.ndarray]] = []
    places, ceiling = [], _ceiling(shots, offsets)
    for done in range(1, ROUNDS + 1):
        progress.check()
        fit = _Fit(shots, offsets, state)
        factor = fit.factor().clip(HELD, ceiling)
        goes_on = np.full(len(offsets) - 1, done < ROUNDS)
        if done >= FEWEST_ROUNDS:
            moved = np.minimum(squared(fit.points - before) / fit.noise, 1) + (2 * np.log(factor / state.factor)) ** 2
            goes_on &= runs.sums(moved, offsets) > SETTLED**2 * runs.sizes_of(offsets)
        if not goes_on.all():
            stays = runs.spread(goes_on, offsets)
            settled, going = np.flatnonzero(~stays), np.flatnonzero(stays)
            parts.append([column[settled] for column in fit.curve()])
            places.append(index[settled])
            if not len(going):
                break
        state, before = fit.learnt(factor), fit.points
        if not goes_on.all():
            shots, state = Shots._make(c[going] for c in shots), _Variances._make(c[going] for c in state)
            index, before, ceiling = index[going], before[going], ceiling[going]
            offsets = runs.offsets_of(runs.sizes_of(offsets)[goes_on])
    order = np.argsort(np.concatenate(places), kind="stable")
    return Curve._make(np.concatenate(columns)[order] for columns in zip(*parts))


def _ceiling(shots: Shots, offsets: Ints) -> Floats:
    """The most that each variance may grow. Noise shows from shot to shot, so what is missed beyond that is shape."""
    blocks = runs.subdivided(offsets, BLOCK)[0]
    rough = rough_noise(Turns(shots.points, blocks), np.sqrt(shots.variance))
    return ROUGHEST * runs.spread(np.maximum(rough * rough, 1), blocks)


def _first_variances(shots: Shots, offsets: Ints, turn: Floats) -> _Variances:
    step = np.abs(shifted(shots.points, 1) - shots.points)
    step = np.sqrt(np.maximum(step * step - 2 * shots.variance, shots.variance / 16)) * ~shots.is_last
    length = runs.sums(step, offsets)
    floor = runs.sums(shots.variance, offsets) / length**3
    # Too loose a curve settles sooner than too stiff a one, which takes bends for noise.
    bending = runs.sums(np.minimum(turn, PRIORS.sharpest_curve) ** 2, offsets) / length * 2 + floor
    none = np.zeros(len(step))
    corner = (shots.role == Role.CORNER) * 1.0
    pace = local_ratio(step, ~shots.is_last * 1.0, offsets)
    return _Variances(step, pace, runs.spread(bending, offsets), corner, none + 1, none, none + 0j)


class _Fit:
    """The curve for the present variances. Only what lies across it counts, since stations take up the rest."""

    def __init__(self, shots: Shots, offsets: Ints, state: _Variances) -> None:
        self.shots, self.offsets, self.state = shots, offsets, state
        goes_on, step, bending = ~shots.is_last, state.step, state.bending
        self.is_inner = is_inner = goes_on & shifted(goes_on, -1)
        self.noise = shots.variance * state.factor
        self.variance = np.where(shots.role == Role.HOLD, HELD * self.noise, self.noise + state.blunder)
        reach = (step + shifted(step, -1)) * is_inner / 2
        own = bending * reach * (2 / 3)
        shared = np.sqrt(bending * shifted(bending, 1)) * step * (is_inner & shifted(is_inner, 1)) / 6
        rate = goes_on / (step + shots.is_last)
        self.solved = solved = solve(rate, is_inner, own + state.corner, shared, self.variance)
        self.scores = solved.scores(shots.points, state.mean * reach)
        residual = self.variance * self.scores.shot
        self.points = shots.points - residual

        leaving = (shifted(self.points, 1) - self.points) * goes_on
        self.length = np.abs(leaving)
        heading = leaving * (1 / (self.length + TINY))
        arriving = shifted(heading, -1)
        self.backward = unit(heading + arriving).conj()
        self.is_sharp = squared(heading - arriving) > (2 * PRIORS.sharpest_curve) ** 2
        self.left, self.score = (residual * self.backward).imag, (self.scores.turn * self.backward).imag
        self.turn = own * self.score + shared * shifted(self.score, 1) + shifted(shared * self.score, -1)
        link = shared * solved.link_precision
        self.used = own * solved.turn_precision + link + shifted(link, -1)  # degrees of freedom
        self.shot_precision = np.maximum(solved.shot_precision, HELD**4)
        self.is_plain = (state.blunder == 0) & (shots.role != Role.HOLD)
        self.freedom = self.noise * self.shot_precision * self.is_plain

    def curve(self) -> Curve:
        state, solved, step = self.state, self.solved, self.state.step
        cost = np.log(2 * np.pi * solved.spread**2 * step * shifted(step, -1) + ~self.is_inner)
        cost += (self.scores.surprise * self.backward).imag ** 2 + (self.turn**2 / PRIORS.sharpest_curve**2) ** 2
        cost += (state.corner > 0) * CORNER**2 + (state.blunder > 0) * BLUNDER_PRICE
        cost += 2 * OWN_SHARE * self.used**2  # what a shot gains by its own say in the bend that is expected
        spread = state.bending * step * step * step / 48
        doubt = 2 * np.maximum(spread, shifted(spread, -1)) + self.variance * np.maximum(
            1 - self.variance * self.shot_precision, 0
        )
        return Curve(*self._stiffened(), step, spread, doubt, state.corner > 0, state.factor, self.freedom, cost)

    def _stiffened(self) -> tuple[Points, Points]:
        """The points and the bend, less that multiple of the smoothed residuals which minimizes the estimated risk.

        The likeliest variances suit a line as rough as the model's, and follow the noise too closely on a smoother one.
        A rougher one is not loosened, since drift looks the same.
        """
        state, offsets, residual = self.state, self.offsets, self.shots.points - self.points
        again = self.solved.scores(residual, 0.0)
        smoothed = residual - self.variance * again.shot
        left, weight = (smoothed * self.backward).imag, self.is_plain / self.noise
        # A noise that was given may be too large.
        shown = runs.sums(self.left**2 * weight, offsets) / (runs.sums(self.freedom, offsets) + TINY)
        weight /= runs.spread(np.maximum(shown, HELD), offsets)
        leverage = np.clip(1 - self.freedom, 0, 1) * self.is_plain
        # What noise alone would leave in them: the trace of H (I - H), for a cubic spline's smoother H.
        lasting = np.where((self.shots.bias > 0) & ~self.shots.is_given, PRIORS.lasting_errors, 1)
        expected = runs.sums(lasting * leverage * (1 - leverage**4) / 4, offsets)
        lack = expected - np.sqrt(LACK_VARIANCE * expected) - runs.sums(self.left * left * weight, offsets)
        share = runs.spread(np.clip(lack / (runs.sums(left * left * weight, offsets) + TINY), 0, 2), offsets)
        return self.points - share * smoothed, state.mean + state.bending * (self.scores.turn - share * again.turn)

    def factor(self) -> Floats:
        shots, offsets = self.shots, self.offsets
        usual = runs.spread(runs.sums(self.state.factor, offsets) / runs.sizes_of(offsets), offsets)
        squares = self.left**2 / (shots.variance * usual) * self.is_plain
        return np.where(shots.is_given, 1, noise_factor(squares, self.freedom, offsets) * usual)

    def learnt(self, factor: Floats) -> _Variances:
        """A variance is the squares that it explains over the degrees of freedom that it uses."""
        state, length = self.state, self.length
        # Stations are measured along the curve. Where noise blurs them, the pace counts, or they would bunch in bends.
        trust = self.noise / (self.noise + (PRIORS.paced_steps * np.maximum(state.pace, length)) ** 2)
        step = (length + trust * (state.pace - length)) * ~self.shots.is_last
        bending = local_ratio(state.bending * self.turn * self.score, self.used, self.offsets, STIFFNESS)
        bending = np.minimum(bending + PRIORS.finest**4, np.pi**2 / (step + shifted(step, -1) + PRIORS.finest))
        # Where shots are too sparse to be averaged, a bend is expected to go on as it does beside them.
        mean = ((state.mean * self.backward).imag + state.bending * self.score) * self.used
        for _ in range(BLURS):
            mean = blurred(mean, self.offsets)
        corner, blunder = self._exceptions()
        expected = self.backward.conj() * (1j * (mean * self.is_inner))
        return _Variances(step, state.pace, bending, corner, factor, blunder, expected)

    def _exceptions(self) -> tuple[Floats, Floats]:
        """A corner and a blunder are rivals for one residual: extra variance in a turn, or in a shot."""
        shots, state, solved, square = self.shots, self.state, self.solved, self.turn**2
        turn_z2, turn_extra = _surprise(self.score**2, np.maximum(solved.turn_precision, HELD**4), state.corner)
        shot_z2, shot_extra = _surprise((self.left / self.variance) ** 2, self.shot_precision, state.blunder)
        turn_gain = turn_z2 - CORNER**2
        shot_gain = shot_z2 * (self.is_inner & (shots.role == Role.NONE)) - PRIORS.outlier**2
        rival = _largest_nearby(np.maximum(np.maximum(turn_gain, shot_gain), 0), shots.is_last)
        is_corner = (turn_gain >= rival) & (turn_extra > PLAIN**2 * np.maximum(shifted(square, 2), shifted(square, -2)))
        is_blunder = (shot_gain >= rival) | (shot_gain > 0) & (state.blunder > 0)
        corner = np.where(self.is_sharp | (shots.role == Role.CORNER), 1, np.minimum(turn_extra, 1) * is_corner)
        return corner * self.is_inner, np.minimum(shot_extra, self.noise / HELD) * is_blunder


def _surprise(square: Floats, precision: Floats, extra: Floats) -> tuple[Floats, Floats]:
    """The squared z-score with the present extra variance taken out, and the extra variance that fits it best."""
    left = np.maximum(1 - extra * precision, HELD)
    z2 = square / (precision * left)
    return z2, np.maximum(z2 - 1, 0) * left / precision


def _largest_nearby(values: Floats, is_last: Bools) -> Floats:
    """The largest of the non-negative values within two shots, but not across a gap."""
    for _ in range(2):
        linked = np.maximum(values[1:], values[:-1]) * ~is_last[:-1]
        values[1:] = np.maximum(values[1:], linked)
        values[:-1] = np.maximum(values[:-1], linked)
    return values
