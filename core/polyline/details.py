"""Detail shots: in a precise survey, the few points that outline a bay, a step or a kerb's return.

They are too few to average, and they vouch for each other only by their shape. So each becomes a vertex as it is.
"""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, turn_angle
from ..base.chains import Chains

PRECISE = 15.0  # in noise; the least step beside a detail
CHANCE = 4.0  # standard deviations of a turn
CORNER, BEND = 8.0, 5.0  # the same, from which a turn is clearly a corner, or a part of a curve
OUT_OF_SQUARE = np.radians(2)
TELLING = np.sqrt(6) / PRECISE  # the error of a turn between two such steps
GENTLE = np.radians(50)  # the most that a curve turns at one shot
FEWEST_ON_CURVE = 4  # two corners that nobody shot seldom turn more points than this
UNEVEN = 1.5  # the ratio of neighbouring curvatures on one curve
DENSER = 0.6  # the steps on a short curve, over those beside it
SHORT_LEG = 3  # steps
CORNERS_ONLY = 0.75  # share of the points
DIRTY = 0.003  # share of the points
DEEP = 50.0  # in noise; a shallower bay of two points may be two blunders


def find_details(chains: Chains, noise: Floats) -> Bools:
    """`noise` is in metres, per point."""
    is_detail = np.zeros(len(noise), bool)
    is_long = np.abs(np.diff(chains.points, prepend=np.inf, append=np.inf)) > PRECISE * np.append(noise, 0)
    is_long[chains.offsets] = True
    # Among dense points, only blunders are that far apart.
    is_precise = runs.sums(is_long[:-1], chains.offsets, np.intp) > chains.sizes / 2
    if not is_precise.any():
        return is_detail
    at = np.flatnonzero(is_long[1:] & is_long[:-1] & runs.spread(is_precise, chains.offsets))
    ((turn,), (error,)) = _turns(chains.points[_around(chains, at, -1, 1)], noise[at])
    is_clear = np.abs(turn) > BEND * error
    at, turn, error = at[is_clear], turn[is_clear], error[is_clear]
    is_detail[_curved_ends(chains, is_precise, noise)] = True
    if not len(at):
        return is_detail & ~chains.held

    is_corner = np.abs(turn) > CORNER * error
    is_detail[at] |= _is_on_curve(chains, at, turn, error)
    is_detail[_ends_of_curves(chains, at[is_corner], is_detail, noise)] = True
    is_detail[_corner_details(chains, at, is_corner, noise)] = True
    return is_detail & ~chains.held


def _corner_details(chains: Chains, turning: Ints, is_corner: Bools, noise: Floats) -> Ints:
    """Of the points that clearly turn, the ends of short legs, the corners of bays, and all where little else is."""
    inner = chains.sizes - 2 * ~chains.is_ring
    is_bare = np.diff(np.searchsorted(turning, chains.offsets)) >= CORNERS_ONLY * inner
    at = turning[is_corner]
    window = _around(chains, at, -2, 5)
    turns, errors = _turns(chains.points[window], noise[at])
    turns_without, errors_without = _turns(chains.points[window[[0, 1, 3, 4]]], noise[at])
    is_lone = (np.abs(turns_without) < CHANCE * errors_without).all(axis=0)
    # Where lone blunders are common, two of them now and then make a corner that only a precise turn can refute.
    chain = runs.run_at(at, chains.offsets)
    is_dirty = np.bincount(chain, is_lone)[chain] > 1 + DIRTY * chains.sizes[chain]
    is_telling = errors[:3].max(axis=0) < TELLING / (1 + is_dirty)
    shot = at[_is_shot_corner(turns[:3], errors[:3]) & is_telling & ~is_lone]
    legs = _around(chains, shot, 0, SHORT_LEG)
    ends_leg = np.isin(legs[1:], shot) & (legs[1:] != shot)
    bays = window[2:6, _is_bay(chains.points[window], turns, errors, noise[at])]
    bare = at[is_bare[chain] & (~is_lone | (inner[chain] < 3))]
    return np.concatenate([legs[1:][ends_leg], shot[ends_leg.any(axis=0)], bays.ravel(), bare])


def _around(chains: Chains, at: Ints, back: int, ahead: int) -> Ints:
    """A row for each step from `back` to `ahead`, round a ring and no farther than the ends of a line."""
    chain = runs.run_at(at, chains.offsets)
    first, size = chains.offsets[chain], chains.sizes[chain]
    place = at - first + np.arange(back, ahead + 1)[:, None]
    return first + np.where(chains.is_ring[chain], place % size, np.clip(place, 0, size - 1))


def _turns(rows: Points, noise: Floats) -> tuple[Floats, Floats]:
    """The turns at the inner rows of points, and their standard deviations, which are vast at the end of a line."""
    into, out = (1 / (np.abs(steps) + TINY) for steps in (rows[1:-1] - rows[:-2], rows[2:] - rows[1:-1]))
    return turn_angle(rows[:-2], rows[1:-1], rows[2:]), noise * np.hypot(np.hypot(into, out), into + out)


def _is_on_curve(chains: Chains, at: Ints, turn: Floats, error: Floats) -> Bools:
    """Which of the clear turns form an even curve with those next to them."""
    into, out = np.abs(np.diff(chains.points[_around(chains, at, -1, 1)], axis=0))
    size, is_gentle = np.abs(turn), np.abs(turn) < GENTLE
    is_same_chain = np.diff(runs.run_at(at, chains.offsets)) == 0
    goes_on = (np.diff(at) == 1) & is_same_chain & (turn[1:] * turn[:-1] > 0)
    goes_on &= is_gentle[1:] & is_gentle[:-1]
    is_inner = np.r_[False, goes_on] & np.r_[goes_on, False]
    # A blunder bends one turn at the cost of the next. Only the turn onto a straight may be much the flatter.
    most, least = (size + CHANCE / 2 * error) / (into + out), (size - CHANCE / 2 * error) / (into + out)
    goes_on &= ~(is_inner[1:] & (least[:-1] > UNEVEN * most[1:])) & ~(is_inner[:-1] & (least[1:] > UNEVEN * most[:-1]))
    curves = runs.offsets_at(np.r_[True, ~goes_on])
    is_curve = runs.sizes_of(curves) >= FEWEST_ON_CURVE
    # Three shots will do if they are closer than those on the straights, and their circle touches both.
    middle = curves[:-1][runs.sizes_of(curves) == 3] + 1
    tangent = size[middle] * np.array([into[middle], out[middle]]) / (into + out)[middle]
    miss = np.abs(size[middle + np.array([[-1], [1]])] - tangent)
    is_denser = (into + out)[middle] < DENSER * (into[middle - 1] + out[middle + 1])
    is_curve[runs.sizes_of(curves) == 3] = is_denser & (miss < CHANCE * error[middle]).all(axis=0)
    # And two that lead straight on from a curve into its reverse.
    follows = np.r_[False, (np.diff(at) <= 2) & is_same_chain][curves[:-1]]
    is_beside = (follows & np.roll(is_curve, 1)) | np.roll(follows & is_curve, -1)
    return runs.spread(is_curve | (is_beside & (runs.sizes_of(curves) >= 2)), curves)


def _ends_of_curves(chains: Chains, corners: Ints, is_on_curve: Bools, noise: Floats) -> Ints:
    """The corners that lie on the circle of a curve that leads to them, which a blunder would miss."""
    window = _around(chains, corners, -3, 3)
    sides = np.hstack([window[3:], window[3::-1]])
    return sides[0, is_on_curve[sides[1:3]].all(axis=0) & _is_one_circle(chains.points[sides], noise[sides[0]])]


def _curved_ends(chains: Chains, chosen: Bools, noise: Floats) -> Ints:
    """The ends of the chosen lines that carry a curve on, and so lie off its last straight segment."""
    chain = np.flatnonzero(chosen & ~chains.is_ring & (chains.sizes > FEWEST_ON_CURVE))
    rows = np.hstack(
        [_around(chains, chains.offsets[chain], 0, 4), _around(chains, chains.offsets[chain + 1] - 1, -4, 0)[::-1]]
    )
    points, own = chains.points[rows], noise[rows[0]]
    ((turn,), (error,)) = _turns(points[::2], own)
    is_precise = np.abs(np.diff(points, axis=0)).min(axis=0) > PRECISE * own
    is_one_curve = _is_one_circle(points[:4], own) & (np.abs(turn) > BEND * error)
    return rows[0, is_precise & is_one_curve]


def _is_one_circle(rows: Points, noise: Floats) -> Bools:
    """Whether the two turns of four points have one curvature."""
    (turns, errors), steps = _turns(rows, noise), np.abs(np.diff(rows, axis=0))
    spans = steps[1:] + steps[:-1] + TINY
    return np.ptp(turns / spans, axis=0) < CHANCE * (errors / spans).sum(axis=0)


def _is_shot_corner(turns: Floats, errors: Floats) -> Bools:
    """From the turns before, at and after a point: on each side a straight goes on, or a square corner follows."""
    size = np.abs(turns)
    # A blunder turns its neighbours half as much as itself, which must not pass for chance.
    is_straight = size < np.minimum(CHANCE * errors, size[1] / 6)
    is_square = np.abs(size - np.pi / 2) < CHANCE * errors + OUT_OF_SQUARE
    return (is_straight | (is_square & is_square[1]))[::2].all(axis=0)


def _is_bay(rows: Points, turns: Floats, errors: Floats, noise: Floats) -> Bools:
    """Whether the middle four of eight points leave a straight, run parallel to it and rejoin it, without a leap."""
    slack, steps = CHANCE * errors + OUT_OF_SQUARE, np.abs(np.diff(rows, axis=0))
    is_bay = (np.abs(turns[[0, 5]]) < slack[[0, 5]]).all(axis=0) & (errors.max(axis=0) < TELLING)
    is_bay &= (np.abs(turns[[1, 4]] + turns[[2, 3]]) < slack[[2, 3]]).all(axis=0) & (turns[1] * turns[4] > 0)
    is_bay &= (np.abs(turns) < np.pi / 2 + slack).all(axis=0) & (steps[2] + steps[4] < steps[1] + steps[5])
    depths = steps[[2, 4]] * np.abs(np.sin(turns[[1, 4]]))
    return is_bay & (depths.min(axis=0) > DEEP * noise) & (np.ptp(depths, axis=0) < depths[0] / 5)
