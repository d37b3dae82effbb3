"""Excursions: a few points between two sturdy legs that have bought themselves vertices they do not deserve.

A blunder beside a corner passes for a chamfer, and one in line with a leg for a longer leg, so neither fails the
neighbours' vote. Both show once the legs on either side are known and join well without them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import runs
from ..arrays import TINY, Bools, Floats, Ints, Points, segment_distance
from ..chains import Chains
from .model import Model
from .pieces import Pieces, Pricing

STURDY = 5  # points in a leg that can be relied on
LONG = 12
TRIMMED = 2  # points at each end of a leg that are judged with those between the legs
LONGEST = 12  # points between two legs
FAR = 3.5  # in noise
DETAIL = 50.0  # in noise; a point that far off which passed the vote is a real corner
RARE_BLUNDER, COMMON_BLUNDER = 13.0, 8.0  # chi-square; a point is no less likely than a blunder
DIRTY = 0.01  # share of outliers from which a point inside a corner is likelier a blunder than a chamfer


class Excursions(NamedTuple):
    """The points between the legs of all excursions."""

    at: Ints
    blunders: Ints  # those among them that had bought vertices
    cuts: Ints  # one point per excursion, at which the second leg starts


class _Bypasses(NamedTuple):
    """Pairs of legs, and the path from the end of one over a corner to the start of the other."""

    leaves: Ints  # the last point of the track on the first leg
    lands: Ints  # the first on the second
    start: Points
    corner: Points
    end: Points
    is_long: Bools  # both legs are too long to be chords of a curve that the points between them follow
    saved: Floats  # the price of the vertices that it does without


def find_excursions(
    chains: Chains, pricing: Pricing, pieces: Pieces, model: Model, noise: Floats, keep: Bools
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
    hijacks = (depth > FAR) & keep[at]

    hijackers, deepest = runs.sums(hijacks, spans, np.intp), runs.maxima(depth * hijacks, spans)
    first = at[runs.argmaxima(hijacks, spans)]
    last = at[runs.argmaxima(at * hijacks, spans)]
    direct = np.abs(ways.corner - ways.start) + np.abs(ways.end - ways.corner)
    taken = np.abs(points[first] - ways.start) + np.abs(points[last] - points[first]) + np.abs(ways.end - points[last])
    is_detour = taken > direct
    chain = runs.run_at(begin, chains.offsets)
    is_dirty = (runs.sums(~keep, chains.offsets, np.intp) - 2 > DIRTY * chains.sizes)[chain]
    # As in the choice of cuts, but with a ceiling on what one point can cost: that of being a blunder.
    ceiling = runs.spread(np.where(is_dirty, COMMON_BLUNDER, RARE_BLUNDER), spans)
    cost = runs.sums((np.minimum(depth * depth, ceiling) - 1) * keep[at], spans)
    is_cheaper = (cost < ways.saved) & (deepest < DETAIL) & (is_detour | (hijackers <= is_dirty * (1 + ways.is_long)))

    chosen = np.flatnonzero(is_cheaper & ~runs.maxima(chains.held[at], spans))
    members = runs.ranges(spans[chosen], count[chosen])
    cuts = begin + runs.sums(to_first < to_second, spans, np.intp)
    return Excursions(at[members], at[members][hijacks[members]], cuts[chosen])


def _bypasses(pricing: Pricing, pieces: Pieces, model: Model) -> _Bypasses:
    track, offsets = pricing.track, pieces.offsets
    sturdy = np.flatnonzero(runs.sizes_of(offsets) >= STURDY)
    first, second = sturdy[:-1], sturdy[1:]
    between = offsets[second] - offsets[first + 1]
    vertices = np.searchsorted(model.first_point, offsets[second], "right") - np.searchsorted(
        model.first_point, offsets[first + 1]
    )
    is_pair = (vertices > 1) & (between <= LONGEST) & (pricing.chain[offsets[first]] == pricing.chain[offsets[second]])
    first, second, vertices = first[is_pair], second[is_pair], vertices[is_pair]

    head, leaves, lands, tail = (
        offsets[first],
        offsets[first + 1] - 1 - TRIMMED,
        offsets[second] + TRIMMED,
        offsets[second + 1] - 1,
    )
    one, other = pieces.moments.take(first), pieces.moments.take(second)
    out, back = (
        one.heading(track.points[leaves] - track.points[head]),
        other.heading(track.points[tail] - track.points[lands]),
    )
    start, end = one.foot(track.points[leaves]), other.foot(track.points[lands])
    span = np.abs(track.points[leaves] - track.points[head]) + np.abs(track.points[tail] - track.points[lands])
    spacing = span / (track.index[leaves] - track.index[head] + track.index[tail] - track.index[lands])

    price, bend = pricing.price(head, lands, tail + 1), one.pooled(other).across - one.across - other.across
    is_straight = bend < price
    is_straight &= (out * back.conj()).real > 0
    sine = (back * out.conj()).imag + TINY
    ahead, behind = -((end - start) * back.conj()).imag / sine, ((end - start) * out.conj()).imag / sine
    reach = spacing * (track.index[lands] - track.index[leaves])
    meets = (np.minimum(ahead, behind) > 0) & (np.abs(ahead) + np.abs(behind) < 1.4 * reach + 2 * spacing)
    corner = np.where(is_straight, (start + end) / 2, start + out * np.where(meets, ahead, 0))
    joins = is_straight | meets
    ways = _Bypasses(
        leaves,
        lands,
        start,
        corner,
        end,
        np.minimum(leaves - head, tail - lands) >= LONG,
        (vertices - 1) * price + np.maximum(price - bend, 0),
    )
    return _Bypasses(*(column[joins] for column in ways))
