"""Suspects: points that their neighbours do not vouch for. The fitted line has the last word on them."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, segment_distance, turn_angle
from ..base.chains import Chains

OFF_CHORD = 3.6  # in noise; about three standard deviations of the offset from a chord
WIDER_CHORDS = np.array([(1, 2), (2, 1), (2, 2), (1, 3), (3, 1)]).T[..., None]  # points back, and ahead
SHARP = 0.2  # a straight vouches for a corner if it aims this much better than the chord
COUNTER_TURN = 0.25  # a blunder turns its neighbours the other way by half its own turn; a corner does not
CORNER = np.radians(20)
SQUARE, EVEN_PACE = np.radians(60), 2.0  # the least turn at a notch, and its longest step over its shortest
FAR_END = 60.0  # in noise; a last point farther off than this, at the usual spacing, is a last leg
PACE_STEPS = 15  # on each side
THIN = 5.0  # a chord over two steps that is this many usual steps long


def find_suspects(chains: Chains, noise: Floats, with_ends: bool = True) -> Bools:
    """`noise` is in metres, per point. At least two points of each chain are left."""
    points = chains.points
    off_chord = np.zeros(len(points))
    off_chord[1:-1] = segment_distance(points[1:-1], points[:-2], points[2:])
    off_chord[runs.edges(chains.offsets, 1, 1)] = 0
    at = np.flatnonzero((off_chord > OFF_CHORD * noise) & ~chains.held)
    first, last = runs.bounds_at(at, chains.offsets)
    back, ahead = points[np.maximum(at - WIDER_CHORDS[0], first)], points[np.minimum(at + WIDER_CHORDS[1], last)]
    at = at[segment_distance(points[at], back, ahead).min(axis=0) > OFF_CHORD * noise[at]]
    at = at[~_is_corner(_around(points, at, chains.offsets), off_chord[at], noise[at])]
    at = at[~_is_in_thin_stretch(chains, at, off_chord[at])]

    is_suspect = np.zeros(len(points), bool)
    is_suspect[at] = True
    if with_ends:
        is_suspect[_bad_ends(chains, noise)] = True
    is_suspect[_among_corners(chains, is_suspect, noise)] = False
    too_few = runs.sums(~is_suspect, chains.offsets, np.intp) < np.where(chains.is_ring, 3, 2)
    return is_suspect & ~chains.held & ~runs.spread(too_few, chains.offsets)


def _around(points: Points, at: Ints, offsets: Ints) -> Points:
    """(5, len(at)) each point between the two before and the two after it."""
    first, last = runs.bounds_at(at, offsets)
    return points[np.minimum(np.maximum(at + np.arange(-2, 3)[:, None], first), last)]


def _off_ray(points: Points, origin: Points, through: Points) -> tuple[Floats, Floats]:
    """Distance from the continuation of a step, and how much extrapolating that far magnifies noise."""
    step = through - origin
    share = (points - through) * step.conj() / (np.abs(step) ** 2 + TINY)
    distance = np.where(share.real > 0, np.abs(share.imag * step), np.abs(points - through))
    return distance, np.sqrt(1 + share.real**2 + (1 + share.real) ** 2)


def _is_corner(around: Points, off_chord: Floats, noise: Floats) -> Bools:
    before, at, after = around[1:4]
    miss, gain = _off_ray(at, around[[0, 4]], around[[1, 3]])
    ends_straight = ((miss < 3 * gain * noise) & (3 * gain * noise < SHARP * off_chord)).any(axis=0)
    turns = turn_angle(around[:3], around[1:4], around[2:])
    chord = np.abs(after - before)
    is_convex = (turns[[0, 2]] * turns[1] > -COUNTER_TURN * turns[1] ** 2).all(axis=0)
    # Round a notch the pace stays even, where a blunder this sharp would need a leap.
    steps = np.abs(around[1:] - around[:-1])
    is_walked = (np.abs(turns[1]) > SQUARE) & (steps.max(axis=0) < EVEN_PACE * steps.min(axis=0))
    is_walked &= (off_chord > 2 * OFF_CHORD * noise) & (miss < np.minimum(3 * gain * noise, off_chord / 2)).any(axis=0)
    return ends_straight | is_walked | (is_convex & (chord > 6 * noise) & (chord > 0.5 * off_chord))


def _is_in_thin_stretch(chains: Chains, at: Ints, off_chord: Floats) -> Bools:
    """Where a log drops fixes, the neighbours are too far away to judge a point that merely bends the way."""
    points = chains.points
    first, last = runs.bounds_at(at, chains.offsets)
    marks = np.clip(at + np.arange(-PACE_STEPS, PACE_STEPS + 1, 5)[:, None], first, last)
    chord = np.abs(points[at + 1] - points[at - 1])
    pace = np.abs(np.diff(points[marks], axis=0)).sum(axis=0) / (marks[-1] - marks[0])
    wider = np.abs(points[np.minimum(at + 2, last)] - points[np.maximum(at - 2, first)])
    return (chord > THIN * pace) & (wider > chord) & (off_chord < chord / 4)


def _bad_ends(chains: Chains, noise: Floats) -> Ints:
    """An end has neighbours on one side only, so it is doubted unless it clearly carries on the shape."""
    long = np.flatnonzero(chains.sizes >= 6)
    ends = np.concatenate([chains.offsets[long], chains.offsets[long + 1] - 1])
    inward = chains.points[ends + np.arange(5)[:, None] * np.repeat([1, -1], len(long))]
    steps = np.abs(inward[1:] - inward[:-1])
    usual = np.median(steps[1:], axis=0)
    turns = turn_angle(inward[:-2], inward[1:-1], inward[2:])
    miss, gain = _off_ray(inward[0], inward[2], inward[1])
    is_curving = (turns[0] * turns[1:] > turns[0] ** 2 / 4).all(axis=0)
    is_jump = steps[0] > 3 * steps[1:].max(axis=0)
    follows_straight = (np.abs(turns[1:]) < np.abs(turns[0]) / 4).all(axis=0)
    is_bad = (miss < FAR_END * noise[ends]) & ~is_curving | (is_jump & follows_straight)
    # A straight may have its last shot far ahead, where the fitted line would not reach it again.
    is_bad &= (steps[0] < 2 * steps[1]) | (miss > 3 * gain * noise[ends])
    return ends[(usual < 20 * noise[ends]) | is_bad]


def _among_corners(chains: Chains, is_suspect: Bools, noise: Floats) -> Ints:
    """Suspects in a stretch of corners only: without them the path still turns sharply on both sides."""
    at, good = np.flatnonzero(is_suspect), np.flatnonzero(~is_suspect)
    first, last = runs.bounds_at(at, chains.offsets)
    if not len(good):
        return at
    flanks = good[np.clip(at - np.arange(len(at)) + np.arange(-2, 2)[:, None], 0, len(good) - 1)]
    is_inside = (flanks[0] >= first) & (flanks[3] <= last) & (flanks[1] < at) & (flanks[2] > at)
    around = chains.points[flanks]
    turns = np.abs(turn_angle(around[:2], around[1:3], around[2:])).min(axis=0)
    shortest = np.abs(around[1:] - around[:-1]).min(axis=0)
    return at[is_inside & (turns > CORNER) & (turns * shortest > 15 * noise[at])]
