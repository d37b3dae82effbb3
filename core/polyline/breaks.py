"""Segmentation: the cuts that minimize chi-square plus a price per vertex, by local moves on all chains at once."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from ..base.progress import Progress
from ..geometry.moments import Moments
from ..model.noise import ROUGHEST
from .cuts import Cuts, Stretches, best_cuts
from .pieces import ROUNDING, Pieces, Pricing

SEED = 6  # points per starting piece; one that is not straight starts as pairs
CROOKED_SEED = 8.0  # chi-square
FEWEST = 2  # points in a piece, wherever a cut is free to move
SHORT = 6  # a piece with no more points may be a corner cut short
WORTH_A_TRY = 3.0  # in prices: sharing a piece between its neighbours saves at most about this much over a merge


def find_pieces(pricing: Pricing, cuts: Ints | None, progress: Progress) -> Pieces:
    """From the given cuts or from seeds, move cuts, drop them and share out pieces, where that pays."""
    track = pricing.track
    if cuts is None:
        pieces = _seeds(pricing, progress)
        # These pieces measure the noise better than single turns did.
        chains, freedom = (
            np.searchsorted(pieces.offsets, track.offsets),
            np.maximum(runs.sizes_of(pieces.offsets) - 2, 0),
        )
        factor = (runs.sums(pieces.moments.across, chains) + SEED) / (runs.sums(freedom, chains) + SEED)
        pricing = replace(pricing, track=replace(track, redundancy=factor.clip(1, ROUGHEST)))
    else:
        pieces = Pieces.of(track, np.append(cuts, len(track.points)))
    # The length of the stretch in which each cut was last slid, and each piece last tried for sharing out.
    settled, tried = np.zeros((2, len(track.points) + 1), np.int32)
    pieces, count = _merge(pricing, _slide(pricing, pieces, settled), progress, joined=True), np.inf
    while len(pieces) < count:
        count, pieces = len(pieces), _dissolve(pricing, pieces, tried)
    return _merge(pricing, _slide(pricing, pieces, settled), progress, joined=True)


def _seeds(pricing: Pricing, progress: Progress) -> Pieces:
    """A first segmentation, merged bottom-up from a few points at a time."""
    track = pricing.track
    offsets, _ = runs.subdivided(np.flatnonzero(pricing.is_fixed), SEED)
    seeds = Pieces.of(track, offsets)
    crooked = np.flatnonzero(seeds.moments.across > CROOKED_SEED)
    sizes = runs.sizes_of(offsets)[crooked]
    members = runs.ranges(offsets[crooked], sizes)
    pairs, first_pair = runs.subdivided(runs.offsets_of(sizes), 2)
    moments = Moments.of_runs(track.points[members], pairs, track.weights[members])
    count = np.ones(len(seeds), np.intp)
    count[crooked] = runs.sizes_of(first_pair)
    slots = runs.ranges(runs.offsets_of(count)[crooked], count[crooked])
    pieces = _repeated(seeds, count)
    pieces.offsets[slots] = members[pairs[:-1]]
    _assign(pieces.moments, slots, moments)
    return _merge(pricing, pieces, progress, joined=False)


def _merge(pricing: Pricing, pieces: Pieces, progress: Progress, joined: bool) -> Pieces:
    """Drop the cuts that do not pay, the cheapest of each neighbourhood first."""
    offsets, moments = pieces.offsets, pieces.moments
    while len(offsets) > 2:
        progress.check()
        left, right, cut = moments.take(slice(-1)), moments.take(slice(1, None)), offsets[1:-1]
        both, across = left.pooled(right), moments.across
        price = pricing.price(offsets[:-2], cut, offsets[2:])
        saving = both.across - across[:-1] - across[1:] - ROUNDING * both.power
        if joined:
            doubtful = np.flatnonzero(saving < 2 * price)
            saving[doubtful] -= pricing.joint_cost(
                left.take(doubtful), right.take(doubtful), cut[doubtful], price[doubtful]
            )
        worth = np.where(pricing.is_fixed[cut], np.inf, saving / price)
        dropped = _local_minima(worth, pricing.is_fixed[cut])
        if not len(dropped):
            break
        kept = np.ones(len(offsets), bool)
        kept[dropped + 1] = False
        offsets, moments = offsets[kept], moments.take(np.flatnonzero(kept[:-1]))
        _assign(moments, dropped - np.arange(len(dropped)), both.take(dropped))
    return Pieces(offsets, moments)


def _local_minima(worth: Floats, restarts: Bools) -> Ints:
    """Places where `worth` is below one and below both neighbours'."""
    # Every second place has a handicap: along a smooth trend there would be one minimum, and as many rounds as places.
    place = np.arange(len(worth))
    is_odd = (place - np.maximum.accumulate(np.where(restarts, place, -1))) & 1
    rank = np.full(len(worth) + 2, np.inf)
    rank[1:-1] = np.where(worth < 1, np.maximum(worth, 0.1) * (1 + 0.3 * is_odd), np.inf)
    return np.flatnonzero((rank[1:-1] < rank[:-2]) & (rank[1:-1] <= rank[2:]))


def _slide(pricing: Pricing, pieces: Pieces, settled: Ints) -> Pieces:
    """Move each cut to its best place nearby: first every second one, so that no two share a piece."""
    pieces = _repeated(pieces, 1)
    offsets, moments, track = pieces.offsets, pieces.moments, pricing.track
    place = np.arange(len(offsets))
    is_fixed = pricing.is_fixed[offsets]
    parity = (place - np.maximum.accumulate(np.where(is_fixed, place, 0))) & 1
    for side in (1, 0):
        at = np.flatnonzero(~is_fixed & (parity == side))
        span = offsets[at + 1] - offsets[at - 1]
        at = at[np.abs(span - settled[offsets[at]]) > span // 8]
        if not len(at):
            continue
        stretches = Stretches(offsets[at - 1], offsets[at], offsets[at + 1], moments.take(at - 1), moments.take(at))
        start, cut, end, left, right = stretches
        # The flatter the corner, the farther noise can have misplaced it.
        sine = np.abs((left.direction * right.direction.conj()).imag)
        doubt = track.weights[cut] ** -0.5 / (track.reach[cut] * sine + TINY)
        width = 3 + np.minimum(5 * doubt, (end - start) / 3).astype(np.intp)
        lowest = np.minimum(np.maximum(cut - width, start + FEWEST), cut)
        highest = np.maximum(np.minimum(cut + width, end - FEWEST), cut)
        best = best_cuts(pricing, stretches, lowest, highest)
        _recut(pieces, at, best)
        settled[best.cut] = np.where(np.abs(best.cut - cut) < width, end - start, 0)
    return pieces


def _dissolve(pricing: Pricing, pieces: Pieces, tried: Ints) -> Pieces:
    """Share a piece between its neighbours, where one corner does nearly as well as its two."""
    offsets, moments = pieces.offsets, pieces.moments
    is_free = ~pricing.is_fixed[offsets]
    at = np.flatnonzero(is_free[:-1] & is_free[1:])
    at = at[tried[offsets[at]] != offsets[at + 2] - offsets[at - 1]]
    tried[offsets[at]] = offsets[at + 2] - offsets[at - 1]
    left, middle, right = moments.take(at - 1), moments.take(at), moments.take(at + 1)
    start, first, second, end = (offsets[at + k] for k in range(-1, 3))
    price = np.minimum(pricing.price(start, first, second), pricing.price(first, second, end))
    to_left, to_right = left.pooled(middle).across - left.across, middle.pooled(right).across - right.across
    hopeful = (second - first <= SHORT) | (np.minimum(to_left, to_right) - middle.across < WORTH_A_TRY * price)
    if not hopeful.any():
        return pieces
    at, price = at[hopeful], price[hopeful]
    start, first, second, end = (offsets[at + k] for k in range(-1, 3))
    left, middle, right = left.take(hopeful), middle.take(hopeful), right.take(hopeful)
    cost = left.across + middle.across + right.across
    cost += pricing.joint_cost(left, middle, first, price) + pricing.joint_cost(middle, right, second, price)
    best = best_cuts(pricing, Stretches(start, first, end, left, middle.pooled(right)), first, second)

    # Two pieces that share a neighbour cannot both go in one round.
    worth = np.full(len(pieces) + 4, np.inf)
    worth[at + 2] = (best.cost - cost) / price
    here = worth[at + 2]
    goes = (
        (here < 1) & (here < np.minimum(worth[at], worth[at + 1])) & (here <= np.minimum(worth[at + 3], worth[at + 4]))
    )
    tried[first[(here < 1) & ~goes]] = 0
    count = np.ones(len(pieces), np.intp)
    count[at[goes]] = 0
    fewer = _repeated(pieces, count)
    _recut(fewer, at[goes] - np.arange(goes.sum()), _chosen(best, goes))
    return fewer


def _repeated(pieces: Pieces, count: Ints | int) -> Pieces:
    """A copy with each piece `count` times, for the caller to overwrite."""
    index = np.repeat(np.arange(len(pieces)), count)
    return Pieces(np.append(pieces.offsets[index], pieces.offsets[-1]), pieces.moments.take(index))


def _chosen(cuts: Cuts, chosen: Bools) -> Cuts:
    return Cuts(cuts.cut[chosen], cuts.cost[chosen], cuts.left.take(chosen), cuts.right.take(chosen))


def _recut(pieces: Pieces, at: Ints, cuts: Cuts) -> None:
    pieces.offsets[at] = cuts.cut
    _assign(pieces.moments, at - 1, cuts.left)
    _assign(pieces.moments, at, cuts.right)


def _assign(target: Moments, at: Ints, source: Moments) -> None:
    for column, values in zip(target, source):
        column[at] = values
