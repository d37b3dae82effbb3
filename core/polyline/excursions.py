"""Excursions: a few points between two sturdy legs that have bought themselves vertices they do not deserve.

A blunder beside a corner passes for a chamfer, one in line with a leg for a longer leg, and a burst for a notch, so
none fails the neighbours' vote. All show once the legs on either side are known and join well without them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, segment_distance
from ..base.chains import Chains
from .model import Model
from .pieces import Pieces, Pricing

STURDY = 5  # points in a leg that can be relied on
LONG = 12
TRIMMED = 2  # points at each end of a leg that are judged with those between the legs
LONGEST = 18  # points between two legs
FAR, NEAR = 3.5, 2.5  # in noise
DETAIL = 50.0  # in noise; a point that far off which passed the vote is a real corner
RARE_BLUNDER, COMMON_BLUNDER = 13.0, 7.0  # chi-square; a point is no less likely than a blunder
DIRTY = 0.01  # share of outliers from which a point inside a corner is likelier a blunder than a chamfer
UNEVEN_PACE = 0.3  # standard deviation of a step's length, over the usual length
SPRINT = 1.6  # in usual steps
RUSHED = 7.0  # chi-square by which the bypass must suit the pace better than the way through the points
ON_PACE = 9.0  # chi-square that the bypass itself may have


class Excursions(NamedTuple):
    """The points between the legs of all excursions."""

    at: Ints
    blunders: Ints  # those among them that had bought vertices
    wronged: Ints  # and those that were taken for outliers because of that
    cuts: Ints  # one point per excursion, at which the second leg starts


class _Bypasses(NamedTuple):
    """Pairs of legs, and the path from the end of one over a corner to the start of the other."""

    leaves: Ints  # the last point of the track on the first leg
    lands: Ints  # the first on the second
    start: Points
    corner: Points
    end: Points
    spacing: Floats  # of the points on the legs
    is_long: Bools  # both legs are too long to be chords of a curve that the points between them follow
    skips_leg: Bools  # it passes a sturdy piece by, which can only be a burst
    saved: Floats  # the price of the vertices that it does without


def find_excursions(
    chains: Chains, pricing: Pricing, pieces: Pieces, model: Model, noise: Floats, keep: Bools, is_outlier: Bools
) -> Excursions:
    """`keep` marks the points that the pieces were fitted to. `noise` is in metres, per point."""
    index, points = pricing.track.index, chains.points
    ways = _bypasses(pricing, pieces, model)
    begin = index[ways.leaves] + 1
    count = index[ways.lands] - begin
    at, spans = runs.ranges(begin, count), runs.offsets_of(count)
    start, corner, end = (runs.spread(place, spans) for place in (ways.start, ways.corner, ways.end))
    to_first, to_second = segment_distance(points[at], start, corner), segment_distance(points[at], corner, end)
    depth = np.minimum(to_first, to_second) / noise[at]
    hijacks, is_wronged = (depth > FAR) & keep[at], (depth < NEAR) & is_outlier[at]

    hijackers, wronged = runs.sums(hijacks, spans, np.intp), runs.sums(is_wronged, spans, np.intp)
    marks = np.array([runs.argmaxima(rank, spans) for rank in (hijacks, depth * hijacks, at * hijacks)])
    first, deepest, last = depth[marks] * (hijackers > 0)
    direct = np.abs(ways.corner - ways.start) + np.abs(ways.end - ways.corner)
    taken = np.abs(np.diff([ways.start, *points[at[marks]], ways.end], axis=0)).sum(axis=0)

    # As in the choice of cuts, but with a ceiling on what one point can cost: that of being a blunder.
    chain = runs.run_at(begin, chains.offsets)
    is_dirty = (runs.sums(is_outlier, chains.offsets, np.intp) - 1 > DIRTY * chains.sizes)[chain] | chains.is_cluttered[
        chain
    ]
    is_dirty &= pricing.drift[chain] == 1  # the vote doubts many good points of a drifting track
    ceiling = np.where(is_dirty, COMMON_BLUNDER, RARE_BLUNDER)
    cost = runs.sums((np.minimum(depth * depth, runs.spread(ceiling, spans)) - 1) * keep[at], spans)
    # Among clear blunders, the chance misfit of the other points should not decide.
    cost = np.where(deepest > 2 * FAR, np.minimum(cost, hijackers * (ceiling - 1)), cost)
    is_cheaper = (cost - wronged * (ceiling - 1) < ways.saved) & ~ways.skips_leg
    is_cheaper &= hijackers - wronged <= np.where(taken > direct, 1 + 2 * is_dirty, is_dirty * (1 + ways.is_long))

    # A real detour takes its share of the points. One that fits between two of them would have needed a sprint.
    paced = (count + 1) * ways.spacing
    variance = (count + 1) * (UNEVEN_PACE * ways.spacing) ** 2 + 4 * noise[begin] ** 2
    off_pace = (direct - paced) ** 2 / variance
    is_rushed = (taken > paced) & (off_pace < ON_PACE) & ((taken - paced) ** 2 / variance > off_pace + RUSHED)
    steps = np.maximum(np.abs(points[at] - points[at - 1]), np.abs(points[at + 1] - points[at]))
    is_rushed &= runs.maxima(steps, spans) > SPRINT * ways.spacing + 2 * noise[begin]
    is_abrupt = np.minimum(first, last) > np.where(is_dirty, FAR, np.maximum(deepest / 2, FAR))

    is_false = (is_cheaper | (is_rushed & is_abrupt)) & (deepest < DETAIL)
    chosen = np.flatnonzero(is_false & ~runs.maxima(chains.held[at], spans))
    members = runs.ranges(spans[chosen], count[chosen])
    cuts = begin + runs.sums(to_first < to_second, spans, np.intp)
    return Excursions(at[members], at[members[hijacks[members]]], at[members[is_wronged[members]]], cuts[chosen])


def _bypasses(pricing: Pricing, pieces: Pieces, model: Model) -> _Bypasses:
    track, offsets = pricing.track, pieces.offsets
    sturdy = np.flatnonzero(runs.sizes_of(offsets) >= STURDY)
    first, second = np.r_[sturdy[:-1], sturdy[:-2], sturdy[:-3]], np.r_[sturdy[1:], sturdy[2:], sturdy[3:]]
    stop, resume = offsets[first + 1], offsets[second]
    pair = np.flatnonzero((resume - stop <= LONGEST) & (pricing.chain[stop - 1] == pricing.chain[resume]))
    vertices = np.searchsorted(model.first_point, resume[pair], "right") - np.searchsorted(
        model.first_point, stop[pair]
    )
    pair, vertices = pair[vertices > 1], vertices[vertices > 1]
    first, second = first[pair], second[pair]

    head, leaves = offsets[first], stop[pair] - 1 - TRIMMED
    lands, tail = resume[pair] + TRIMMED, offsets[second + 1] - 1
    one, other = pieces.moments.take(first), pieces.moments.take(second)
    out = one.heading(track.points[leaves] - track.points[head])
    back = other.heading(track.points[tail] - track.points[lands])
    start, end = one.foot(track.points[leaves]), other.foot(track.points[lands])
    span = np.abs(track.points[leaves] - track.points[head]) + np.abs(track.points[tail] - track.points[lands])
    spacing = span / (track.index[leaves] - track.index[head] + track.index[tail] - track.index[lands])

    price, bend = pricing.price(head, lands, tail + 1), one.pooled(other).across - one.across - other.across
    is_straight = (bend < price) & ((out * back.conj()).real > 0)
    sine = (back * out.conj()).imag + TINY
    ahead, behind = -((end - start) * back.conj()).imag / sine, ((end - start) * out.conj()).imag / sine
    reach = spacing * (track.index[lands] - track.index[leaves])
    meets = (np.minimum(ahead, behind) > 0) & (np.abs(ahead) + np.abs(behind) < 1.4 * reach + 2 * spacing)
    corner = np.where(is_straight, (start + end) / 2, start + out * np.where(meets, ahead, 0))
    is_long = np.minimum(leaves - head, tail - lands) >= LONG
    # Drift makes a vertex dearer, but a blunder no likelier.
    saved = ((vertices - 1) + np.maximum(1 - bend / price, 0)) * np.minimum(
        price, 1.2 * track.penalty[pricing.chain[head]]
    )
    ways = _Bypasses(leaves, lands, start, corner, end, spacing, is_long, pair >= len(sturdy) - 1, saved)
    return _Bypasses._make(column[is_straight | meets] for column in ways)
