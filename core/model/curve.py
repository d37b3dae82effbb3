"""The account of shots as a curve: a cubic spline whose bending varies slowly along it, with a few corners."""

from __future__ import annotations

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

FEWEST_ROUNDS, ROUNDS = 4, 16
SETTLED = 0.2  # rms move of the fitted shots in a round, in units of their noise
CORNER = 3.5  # standard deviations at which a free turn pays for naming its place among some thirty shots
PLAIN = 6.0  # a corner turns this many times as much as the curve beside it
BLUNDER_PRICE = PRIORS.outlier**2 - 1 - 2 * np.log(PRIORS.outlier)  # so that it just pays at that distance
HELD = 1e-8  # of the variance of other shots
FIRST_BENDING = 0.2  # of the turns of a polyline through the same shots, which puts a whole bend in each


class Shots(NamedTuple):
    """One entry per shot. A chain may have gaps, which are fitted apart but share its noise."""

    points: Points
    variance: Floats
    vote: Floats  # the share of its true weight that each shot is given
    role: Ints
    is_last: Bools  # before a gap, or at the end of its chain
    is_given: Bools  # its variance is known


class Curve(NamedTuple):
    """One entry per shot."""

    points: Points  # fitted
    bend: Points  # the second derivative
    step: Floats  # along the curve to the next shot
    spread: Floats  # variance of the curve midway to the next shot, even if the shots had no error
    doubt: Floats  # variance of the curve, had the shot been left out
    is_corner: Bools
    is_blunder: Bools
    factor: Floats  # on the shot's variance
    freedom: Floats  # the share of a degree of freedom that the fit leaves to the noise
    cost: Floats


class _Variances(NamedTuple):
    step: Floats
    bending: Floats  # of the turn, per metre
    corner: Floats  # of the turn, beyond that
    factor: Floats
    blunder: Floats  # of the shot, beyond its noise
    fitted: Points
    mean: Points  # the second derivative that is expected


def fit_curves(shots: Shots, offsets: Ints, turn: Floats, progress: Progress) -> Curve:
    """Learn the variances by MacKay's updates, each chain until it has settled."""
    state, index = _first_variances(shots, offsets, turn), np.arange(offsets[-1])
    parts: list[list[np.ndarray]] = []
    places, ceiling = [], _ceiling(shots, offsets)
    for done in range(ROUNDS):
        progress.check()
        curve, updated = _round(shots, offsets, state, is_first=not done)
        updated = updated._replace(factor=updated.factor.clip(HELD, ceiling[index]))
        moved = np.minimum(squared(curve.points - state.fitted) / (shots.variance * state.factor), 1)
        moved += (2 * np.log(updated.factor / state.factor)) ** 2
        goes_on = (runs.sums(moved, offsets) > SETTLED**2 * runs.sizes_of(offsets)) | (done < FEWEST_ROUNDS)
        goes_on &= done + 1 < ROUNDS
        state = updated
        if goes_on.all():
            continue
        if not parts and not goes_on.any():
            return curve
        stays = runs.spread(goes_on, offsets)
        settled, going = np.flatnonzero(~stays), np.flatnonzero(stays)
        parts.append([column[settled] for column in curve])
        places.append(index[settled])
        if not len(going):
            break
        shots, state = Shots._make(c[going] for c in shots), _Variances._make(c[going] for c in state)
        index, offsets = index[going], runs.offsets_of(runs.sizes_of(offsets)[goes_on])
    order = np.argsort(np.concatenate(places), kind="stable")
    return Curve._make(np.concatenate(columns)[order] for columns in zip(*parts))


def _ceiling(shots: Shots, offsets: Ints) -> Floats:
    """The most that each variance may grow. Noise shows from shot to shot, so what is missed beyond that is shape."""
    blocks = runs.subdivided(offsets, BLOCK)[0]
    rough = rough_noise(Turns(shots.points, blocks), np.sqrt(shots.variance * shots.vote))
    return ROUGHEST * runs.spread(np.maximum(rough * rough, 1), blocks)


def _first_variances(shots: Shots, offsets: Ints, turn: Floats) -> _Variances:
    step = np.abs(shifted(shots.points, 1) - shots.points)
    step = np.sqrt(np.maximum(step * step - 2 * shots.variance, shots.variance / 16)) * ~shots.is_last
    length = runs.sums(step, offsets)
    floor = runs.sums(shots.variance, offsets) / length**3
    bending = FIRST_BENDING * runs.sums(np.minimum(turn, PRIORS.sharpest_curve) ** 2, offsets) / length + floor
    none = np.zeros(len(step))
    corner = (shots.role == Role.CORNER) * 1.0
    return _Variances(step, runs.spread(bending, offsets), corner, none + 1, none, shots.points, none + 0j)


def _round(shots: Shots, offsets: Ints, state: _Variances, is_first: bool) -> tuple[Curve, _Variances]:
    """The curve for the present variances, and the variances that it suggests."""
    step, bending, corner, factor, blunder, _, mean = state
    goes_on, last_step = ~shots.is_last, shifted(step, -1)
    is_inner = goes_on & shifted(goes_on, -1)
    noise = shots.variance * factor
    variance = np.where(shots.role == Role.HOLD, HELD * noise, noise + blunder)
    own = bending * (step + last_step) * is_inner / 3
    shared = np.sqrt(bending * shifted(bending, 1)) * step * (is_inner & shifted(is_inner, 1)) / 6
    solved = solve(
        shots.points,
        goes_on / (step + shots.is_last),
        is_inner,
        own + corner,
        shared,
        variance,
        mean * (step + last_step) / 2,
    )
    score, precision, shot_precision = solved.turn_score, solved.turn_precision, solved.shot_precision.clip(HELD**4)
    residual = variance * solved.shot_score
    fitted = shots.points - residual

    # A variance is the squares that it explains over the degrees of freedom that it uses.
    turn = own * score + shared * shifted(score, 1) + shifted(shared * score, -1)
    link = shared * solved.link_precision
    used = own * precision + link + shifted(link, -1)
    leaving = (shifted(fitted, 1) - fitted) * goes_on
    length = np.abs(leaving)
    heading = leaving * (1 / (length + TINY))
    backward = unit(heading + shifted(heading, -1)).conj()
    local = residual * backward
    across = (score * backward).imag
    learnt = (
        local_ratio(bending * (turn * backward).imag * across, used, offsets, is_local=not is_first) + PRIORS.finest**4
    )
    is_plain = (blunder == 0) & (shots.role != Role.HOLD)
    freedom = noise * shot_precision * is_plain
    squares = local.imag**2 / (shots.variance * shots.vote) * is_plain
    usual = runs.spread(runs.sums(factor, offsets) / runs.sizes_of(offsets), offsets)
    factor = np.where(shots.is_given, 1, noise_factor(squares / usual, freedom, offsets) * usual)

    # A corner and a blunder are rivals for one residual: extra variance in a turn, or in a shot.
    turn_square = squared(turn)
    turn_z2, turn_extra = _surprise(across * across, precision.clip(HELD**4), corner)
    shot_z2, shot_extra = _surprise((local.imag / variance) ** 2, shot_precision, blunder)
    shot_z2 *= is_inner & (shots.role == Role.NONE)
    turn_gain, shot_gain = turn_z2 - CORNER**2, shot_z2 - PRIORS.outlier**2
    rival = _largest_nearby(np.maximum(turn_gain, shot_gain), shots.is_last)
    is_corner = (turn_gain > 0) & (turn_gain >= rival)
    is_corner &= turn_extra > PLAIN**2 * np.maximum(shifted(turn_square, 2), shifted(turn_square, -2))
    is_sharp = (squared(turn + corner * score) > (2 * PRIORS.sharpest_curve) ** 2) | (shots.role == Role.CORNER)
    next_corner = np.where(is_sharp, 1, np.minimum(turn_extra, 1) * is_corner) * is_inner
    next_blunder = np.minimum(shot_extra, noise / HELD) * ((shot_gain > 0) & ((shot_gain >= rival) | (blunder > 0)))

    # Each shot's station moves towards its foot on the curve, which makes the regression Euclidean.
    slide = np.clip(local.real, -shifted(length, -1) / 2, length / 2) * is_inner
    next_step = np.maximum(length + shifted(slide, 1) - slide, np.sqrt(noise) / 4) * goes_on

    # Where shots are too sparse to be averaged, a bend is expected to go on as it does beside them.
    bend = mean + bending * score
    expected = (bend * backward).imag * used
    for _ in range(BLURS):
        expected = blurred(expected, offsets)
    next_mean = 1j * backward.conj() * expected * is_inner
    cost = np.log(2 * np.pi * solved.spread**2 * step * last_step + ~is_inner) + (solved.surprise * backward).imag ** 2
    cost += (corner > 0) * CORNER**2 + (blunder > 0) * BLUNDER_PRICE
    cost += (turn_square / PRIORS.sharpest_curve**2) ** 2
    spread = bending * step**3 / 48
    doubt = 2 * spread + variance * (1 - variance * shot_precision).clip(0)
    curve = Curve(fitted, bend, step, spread, doubt, corner > 0, blunder > 0, state.factor, freedom, cost)
    learnt = np.minimum(learnt, np.pi**2 / (next_step + shifted(next_step, -1) + PRIORS.finest))
    return curve, _Variances(next_step, learnt, next_corner, factor, next_blunder, fitted, next_mean)


def _surprise(square: Floats, precision: Floats, extra: Floats) -> tuple[Floats, Floats]:
    """The squared z-score with the present extra variance taken out, and the extra variance that fits it best."""
    left = np.maximum(1 - extra * precision, HELD)
    z2 = square / (precision * left)
    return z2, np.maximum(z2 - 1, 0) * left / precision


def _largest_nearby(values: Floats, is_last: Bools) -> Floats:
    """Within two shots, but not across a gap."""
    for _ in range(2):
        linked = np.where(is_last[:-1], -np.inf, np.maximum(values[1:], values[:-1]))
        values = np.maximum(values, np.maximum(np.append(linked, -np.inf), np.append(-np.inf, linked)))
    return values
