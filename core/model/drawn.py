"""The account of shots as exact: each is a vertex of the true line, as in a drawing or a survey of break points."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logit

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from .choice import changes, is_cheaper
from .noise import local_ratio, low_variance
from .priors import PRIORS
from .turns import Turns, turn_variance

ONE_DEVIATION = np.array([[0.16], [0.5], [0.84]])  # the quantiles of a Gaussian at its mean, and that far off
SWERVES = 8  # fewer may be the bays of a facade
PARALLEL = 1e-3  # of a swerve: what a change of CRS may leave of it
NEAR_CHORD = 0.18  # the share of Gaussian offsets that are under a third of their median
WINDING = 0.3, 2 / 3  # the share of turns that undo the last: less on a surveyed arc, and more in simplified noise
JOINING = 0.5  # cost of a shot that a fit passes through; about what smoothness alone saves on drawn rivers


def exact_cost(turns: Turns, variance: Floats | float) -> Floats:
    """Of each shot. Its turn is a corner, or else Gaussian like those around it and no finer than `variance` allows."""
    offsets, gentle = turns.offsets, turns.angle.clip(-PRIORS.sharpest_curve, PRIORS.sharpest_curve)
    before = turns.previous(gentle)
    memory = runs.sums(gentle * before, offsets) / (runs.sums(before * before, offsets) + TINY)
    square = (turns.angle - runs.spread(memory.clip(0, PRIORS.drawn_memory), offsets) * before) ** 2
    least = np.minimum(variance * turn_variance(turns.last_step, turns.step), 1) + (PRIORS.flattest_corner / 2) ** 2
    # Chance makes a right angle or two, but a building has many.
    count = right_angles(turns) - 1
    squared_off = runs.spread(count / np.maximum(turns.count(turns.is_inner), 1), offsets)
    rate = np.maximum(squared_off, PRIORS.corner_rate)
    squared_off = np.clip(squared_off / rate, PRIORS.square_corners, 1 - PRIORS.square_corners)
    as_corner = 2 * np.log(corner_range(np.abs(turns.angle), least, squared_off) / rate)
    spread = runs.spread(low_variance(square, turns.is_inner, offsets), offsets) + least
    for _ in range(3):
        counts = turns.is_inner & (np.log(2 * np.pi * spread) + square / spread < as_corner + 2)
        spread = local_ratio(square * counts, counts * 1.0, offsets) + least
    cost = np.minimum(np.log(2 * np.pi * spread) + square / spread, as_corner)
    return (cost + np.log(turns.step * turns.last_step + TINY)) * turns.is_inner


def saving_over_exact(saving: Floats, freedom: Floats, offsets: Ints, chance: Floats) -> Floats:
    """For each chain, what a fit saves where it is cheaper than exact shots, from what it saves on each.

    A line that merely passes through uneven shots is as often drawn, so it must do better by a margin.
    `chance` is its `survey_chance`.
    """
    saving = saving - JOINING * (1 - freedom) ** 2 * runs.spread(1 - chance, offsets)
    is_taken = is_cheaper(saving, offsets, PRIORS.stretch)
    return runs.sums(saving * is_taken - PRIORS.stretch * changes(is_taken, offsets), offsets)


def corner_range(
    turn: Floats, variance: Floats | float, square_share: Floats | float = PRIORS.square_corners
) -> Floats:
    """One over the density of a corner's turn: a right angle, or as likely within one octave as another.

    `variance` is that of the turn's measurement.
    """
    flattest, variance = PRIORS.flattest_corner, variance + PRIORS.flattest_corner**2
    any_turn = 1 / (np.log(np.pi / flattest) * (turn + flattest))
    square = np.exp(-np.minimum((turn - np.pi / 2) ** 2 / variance, 100) / 2) / np.sqrt(2 * np.pi * variance)
    return 2 / ((1 - square_share) * any_turn + square_share * square)


def survey_chance(steps: Floats, offsets: Ints) -> Floats:
    """For each chain, the chance that it is a survey and no drawing, by its steps. Those of zero do not count.

    A survey keeps a pace, while a drawing has vertices where the line needs them.
    """
    is_step = steps > 0
    short, usual, long = np.fmax(runs.quantiles(np.where(is_step, steps, np.nan), offsets, ONE_DEVIATION), TINY)
    # Steps that are more even than any pace say no more, since a densified side has them too.
    spread = np.maximum(np.log(long / short) / 2, PRIORS.paced_steps * (1 - 2 * PRIORS.among_lines))
    odds = np.log(spread / PRIORS.paced_steps) ** 2 - np.log(spread / PRIORS.drawn_steps) ** 2
    odds /= PRIORS.among_lines**2 + 1 / (runs.sums(is_step, offsets, np.intp) + TINY)
    odds += PRIORS.long_steps * (usual > PRIORS.longest_pace)
    return np.maximum(expit(logit(PRIORS.surveys) - odds / 2), PRIORS.uneven_surveys)


def has_pace(steps: Floats, offsets: Ints) -> Bools:
    """For each chain, whether it is likelier a survey than a drawing."""
    return survey_chance(steps, offsets) > 0.5


def is_noise_free(turns: Turns) -> Bools:
    """For each chain, whether many of its shots lie exactly on straights, or most of them at right angles."""
    straight, inner = turns.count(turns.is_straight), turns.count(turns.is_inner)
    is_free = (4 * straight >= inner) | (2 * (right_angles(turns) - 1) > inner)
    return is_free & ~is_rounded(turns) if is_free.any() else is_free


def is_simplified(turns: Turns) -> Bools:
    """For each chain, whether hardly a shot lies near the chord of its neighbours, where noise would put many."""
    sizes, swings = runs.sizes_of(turns.offsets), turns.count(turns.offset * turns.next(turns.offset) < 0)
    most = np.minimum(NEAR_CHORD * sizes / 2, NEAR_CHORD * sizes - np.sqrt(sizes))
    is_found = (most > 0) & (swings < WINDING[1] * sizes)
    is_found &= 2 * turns.count(np.abs(turns.angle) > PRIORS.sharpest_curve) < sizes  # or a scribble was simplified
    if not is_found.any():
        return is_found
    is_near = 3 * np.abs(turns.offset) <= runs.spread(runs.quantiles(turns.offset, turns.offsets), turns.offsets)
    is_found &= turns.count(is_near & turns.is_inner) < most
    may_be_arc = is_found & (swings < WINDING[0] * sizes)
    return is_found & ~(may_be_arc & has_pace(turns.step, turns.offsets)) if may_be_arc.any() else is_found


def is_rounded(turns: Turns) -> Bools:
    """For each chain, whether it keeps a pace on a grid: shots line up exactly, but swerve and go on as before."""
    lines_up = turns.count(turns.is_straight) >= SWERVES
    if not lines_up.any():
        return lines_up
    is_swerve = ~turns.is_straight & (np.abs(turns.angle + turns.next(turns.angle)) < PARALLEL * np.abs(turns.angle))
    return lines_up & (turns.count(is_swerve) >= SWERVES) & has_pace(turns.step, turns.offsets)


def right_angles(turns: Turns) -> Ints:
    return turns.count(is_right_angle(turns))


def is_right_angle(turns: Turns) -> Bools:
    return np.abs(np.abs(turns.angle) - np.pi / 2) < 3 * PRIORS.flattest_corner
