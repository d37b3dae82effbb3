"""From free pieces to a first continuous line: a vertex at each cut, and two where the pieces do not meet."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Points, rolled
from ..geometry.moments import Moments
from .model import Model
from .pieces import Pieces, Pricing, position_variance


def connect(pricing: Pricing, pieces: Pieces) -> Model:
    """The vertices are rough: `place_vertices` fits them."""
    track, moments = pricing.track, pieces.moments
    start, end = pieces.offsets[:-1], pieces.offsets[1:]
    head, tail = track.points[start], track.points[end - 1]
    chain = pricing.chain[start]
    opens, closes = start == track.offsets[chain], end == track.offsets[chain + 1]
    is_held = track.held[start]
    previous = moments.take(np.arange(len(pieces)) - 1)
    price = pricing.price(start, (start + end) // 2, end)
    price[~opens] = pricing.price(rolled(start, 1)[~opens], start[~opens], end[~opens])

    steps = ~opens & ~is_held & (pricing.step_between(previous, moments, start) ** 2 > price)
    # A single point gives no line that its neighbour's could meet halfway.
    is_single, behind = end - start == 1, track.points[start - 1]
    at_head = opens | pricing.is_fixed[start] | rolled(is_single, 1)
    corner = np.where(at_head, head, np.where(is_single, behind, (head + behind) / 2))
    # A piece's line may pass a held point by, as a fence passes a monument: then it ends short of it.
    ends_short = ~opens & (steps | (is_held & _misses(previous, head, track.weights[start], price)))
    # A held point at the very end of a chain is the last vertex, and leads no segment.
    is_held_end = is_held & closes & is_single & ~opens

    # A ring ends on its first point. Where that is held, the last piece may have to end short of it too.
    origin = track.offsets[chain]
    rejoins = closes & ~opens & track.is_ring[chain] & (track.held[origin] | track.held[end - 1])
    is_held_end &= ~rejoins
    stops_short = rejoins & (end - start > 1) & _misses(moments, track.points[origin], track.weights[origin], price)

    lead = np.where(steps, moments.foot(head), corner)
    last = np.where(rejoins, track.points[origin], tail)
    slots = np.column_stack([previous.foot(behind), lead, moments.foot(tail), last])
    first_point = np.column_stack([start, start, end - 1, end])
    is_used = np.column_stack([ends_short, ~is_held_end, stops_short, closes])
    counts = runs.sums(is_used.sum(axis=1), np.searchsorted(start, track.offsets))
    return Model.straight(slots[is_used], runs.offsets_of(counts), first_point[is_used])


def _misses(lines: Moments, points: Points, weights: Floats, price: Floats) -> Bools:
    local = (points - lines.centre) * lines.direction.conj()
    return local.imag**2 > price * (position_variance(lines, local.real) + 1 / weights)
