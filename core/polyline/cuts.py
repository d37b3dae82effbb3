"""The best place to cut each of many stretches in two, by running sums over a window of candidates."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, squared
from ..base.parallel import blocks_of
from ..geometry.moments import Moments
from .pieces import ROUNDING, Pricing

BLOCK = 16_000  # candidates that fit the cache together


class Stretches(NamedTuple):
    """Runs of a track's points, each with one cut whose two sides' moments are known."""

    start: Ints
    cut: Ints
    end: Ints
    left: Moments
    right: Moments

    def take(self, block: slice) -> Stretches:
        return Stretches(
            self.start[block], self.cut[block], self.end[block], self.left.take(block), self.right.take(block)
        )


class Cuts(NamedTuple):
    cut: Ints
    cost: Floats  # chi-square of both sides, and of joining them
    left: Moments
    right: Moments


def best_cuts(pricing: Pricing, stretches: Stretches, lowest: Ints, highest: Ints) -> Cuts:
    """The cheapest cut from `lowest` to `highest` of each stretch. The window must hold the known cut."""
    blocks = blocks_of(runs.offsets_of(highest - lowest + 1), BLOCK)
    parts = [_best_of_block(pricing, stretches.take(block), lowest[block], highest[block]) for block in blocks]
    cut, cost, left, right = zip(*parts)
    return Cuts(
        np.concatenate(cut), np.concatenate(cost), *(Moments(*map(np.concatenate, zip(*own))) for own in (left, right))
    )


def _best_of_block(pricing: Pricing, stretches: Stretches, lowest: Ints, highest: Ints) -> Cuts:
    track = pricing.track
    windows = runs.offsets_of(highest - lowest + 1)
    cut = runs.ranges(lowest, highest - lowest + 1)
    known = windows[:-1] + stretches.cut - lowest
    # Sums about a point inside the window stay small, however far the road is from the origin.
    origin = track.points[stretches.cut]
    offset, weight = track.points[cut] - runs.spread(origin, windows), track.weights[cut]
    pull = offset * weight
    terms = (weight, pull, squared(offset) * weight, pull * offset)
    left_sums, right_sums = [], []
    for term, before, after in zip(terms, _sums(stretches.left, origin), _sums(stretches.right, origin)):
        moved = _running_sums(term, windows)
        left_sums.append(runs.spread(before - moved[known], windows) + moved)
        right_sums.append(runs.spread(after + moved[known], windows) - moved)
    left, right = _moments(*left_sums), _moments(*right_sums)

    origins = runs.spread(origin, windows)
    left, right = left._replace(centre=left.centre + origins), right._replace(centre=right.centre + origins)
    price = runs.spread(pricing.price(stretches.start, (lowest + highest) // 2, stretches.end), windows)
    cost = left.across + right.across + pricing.joint_cost(left, right, cut, price)
    # A tie goes to the known cut, so that rounding moves nothing.
    preference = -cost
    preference[known] += 1e-3 + 100 * ROUNDING * (stretches.left.power + stretches.right.power)
    best = runs.argmaxima(preference, windows)
    return Cuts(cut[best], cost[best], left.take(best), right.take(best))


def _running_sums(term: Floats | Points, windows: Ints) -> Floats | Points:
    """The sum of the earlier terms in each window, plus a constant per window."""
    # A window's last term is never needed. Cancelling the others there keeps windows from swamping each other.
    closed = term.copy()
    closed[windows[1:] - 1] -= runs.sums(term, windows)
    sums = np.zeros_like(closed)
    np.cumsum(closed[:-1], out=sums[1:])
    return sums


def _sums(moments: Moments, origin: Points) -> tuple[Floats, Points, Floats, Points]:
    offset = moments.centre - origin
    pull = offset * moments.weight
    return moments.weight, pull, moments.power + squared(offset) * moments.weight, moments.square + pull * offset


def _moments(weight: Floats, pull: Points, power: Floats, square: Points) -> Moments:
    weight = np.maximum(weight, TINY)
    centre = pull * (1 / weight)
    return Moments(weight, centre, power - squared(centre) * weight, square - pull * centre)
