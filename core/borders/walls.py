"""Outlines as the walls of buildings: straight, and along the building's main directions unless plainly oblique.

The walls of a stretch minimize chi-square plus a price for each wall. Its edges count as rods. An error is taken to
last for `CORRELATION` times its size, or along a whole edge where that is longer.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..base.progress import Progress
from ..geometry.moments import Moments, rod_moments
from ..geometry.neighbours import totals
from ..tolerance.path import Path, ring_areas
from ..tolerance.restoring import douglas_peucker

CORRELATION = 6.0  # the blur of a mask, which makes its edge ragged, spans about so many times the edge's error
PRICE = 7.0  # the chi-square that a wall along a main direction must save
# The kinds of wall: along and across the main direction, its diagonals, along and across a wing, and oblique.
DOUBLED = np.array([1, -1, 1j, -1j, 1, -1, 0])  # twice the angle from that direction, so that both ways are alike
FRAME = np.array([0, 0, 0, 0, 1, 1, 0])  # the main direction, or the wing's
RARITY = np.array([1, 1, 2, 2, 1.5, 1.5, 2.5])  # times the price
OBLIQUE = len(DOUBLED) - 1
BEAM = 8  # starts of a wall that the search keeps open
BINS = 18  # of the directions within a right angle
THINNEST = 12  # noises; an outline that is thinner than this is fitted as if it had less noise


@dataclass(frozen=True)
class Outline:
    """Stretches in their planes. A ring starts at a corner, and repeats it."""

    points: Points
    offsets: Ints
    is_ring: Bools  # (chains,)
    block: Ints  # (chains,) the same for all that share their main directions

    def rods(self, weights: Floats, offsets: Ints) -> Moments:
        """Of each run of edges."""
        sums = Moments.of_runs(self.points + self.edges / 2, offsets, weights)
        power, square = (runs.sums(weights * own, offsets) for own in rod_moments(0 * self.edges, self.edges))
        return sums._replace(power=sums.power + power, square=sums.square + square)

    @cached_property
    def edges(self) -> Points:
        return runs.steps(self.points, self.offsets)

    @cached_property
    def lengths(self) -> Floats:
        return np.abs(self.edges)

    def weights(self, noise: Floats) -> Floats:
        """Of each edge, so that its mean squared offset becomes a chi-square."""
        noise = runs.spread(noise, self.offsets)
        return np.minimum(self.lengths / (CORRELATION * noise), 1) / noise**2

    def visible(self, noise: Floats) -> Floats:
        """The noise of each chain, lowered so that even the smallest ring keeps its sides."""
        width = 4 * np.abs(ring_areas(self.points, self.offsets)) / runs.sums(self.lengths, self.offsets)
        return np.where(self.is_ring & (width > 0), np.minimum(noise, width / THINNEST), noise)


class Walls(NamedTuple):
    offsets: Ints  # (walls + 1,) into the outline's points
    chain: Ints
    kind: Ints  # into `DOUBLED`
    cost: Floats  # (chains,) what was minimized


def find_walls(
    outline: Outline, noise: Floats, main: Points | None, diagonals: bool, limit: float, progress: Progress
) -> Walls:
    """`main` is the (2, chains) doubled main directions, if known. No wall is turned by more than `limit` radians."""
    points, offsets = outline.points, outline.offsets
    path = Path(points, points, runs.spread(noise, offsets), offsets, np.arange(2 * len(noise)).reshape(-1, 2))
    breaks = douglas_peucker(path, path.is_end, progress).anchors
    breaks = np.append(breaks[~path.is_last[breaks]], len(points))
    pieces = outline.rods(outline.weights(noise), breaks)
    if main is None:
        kinds, prices = np.array([OBLIQUE]), np.array([PRICE])
    else:
        kinds = np.flatnonzero((DOUBLED.imag == 0) | diagonals)
        prices = PRICE * RARITY[kinds]
    doubled = np.zeros((1, len(noise)), complex) if main is None else DOUBLED[kinds, None] * main[FRAME[kinds]]
    first, kind, cost = _cheapest(pieces, np.searchsorted(breaks, offsets), doubled, prices, limit, progress)
    return Walls(np.append(breaks[first], len(points)), path.owner[breaks[first]], kinds[kind], cost)


def _cheapest(
    pieces: Moments, bounds: Ints, doubled: Points, prices: Floats, limit: float, progress: Progress
) -> tuple[Ints, Ints, Floats]:
    """Each wall's first piece and row of `doubled`, and each chain's cost: dynamic programming over all chains at once.

    The last row is for oblique walls. Two walls of another row need one more between them.
    """
    order = np.argsort(-runs.sizes_of(bounds), kind="stable")
    sizes, first, doubled = runs.sizes_of(bounds)[order], bounds[order], doubled[:, order, None].conj()
    kinds, count = len(prices), len(order)
    step = (prices + PRICE * np.diag(np.arange(kinds) < kinds - 1))[..., None]  # (from, to, 1)
    # The walls that are open, (chains, BEAM): their moments, first piece, and the cost of all before them.
    moments = pieces.take(np.zeros((count, BEAM), np.intp))
    start, before = np.zeros((count, BEAM), np.intp), np.full((kinds, count, BEAM), np.inf)
    total, entry = before, np.repeat(prices[:, None], count, axis=1)
    best_start, best_before = np.zeros((2, kinds, len(pieces.weight) + 1), np.intp)
    cost = np.zeros((kinds, count))
    for done, active in enumerate(np.searchsorted(-sizes, -np.arange(sizes[0]))):
        progress.check()
        chain, piece = np.arange(active), first[:active] + done
        slot = chain, total[:, :active].min(axis=0).argmax(axis=1)
        start[slot], before[:, slot[0], slot[1]] = piece, entry[:, :active]
        moments.weight[slot] = moments.power[slot] = moments.square[slot] = 0
        moments = moments.take(slice(active)).pooled(pieces.take(piece[:, None]))
        size = np.abs(moments.square)
        aligned = (moments.square * doubled[:, :active]).real
        aligned[aligned <= np.cos(2 * limit) * size] = -np.inf
        aligned[-1] = size
        total = before[:, :active] + (moments.power - aligned) / 2
        best_start[:, piece], cost[:, :active] = start[chain, total.argmin(axis=2)], total.min(axis=2)
        onward = cost[:, None, :active] + step
        entry, best_before[:, piece] = onward.min(axis=0), onward.argmin(axis=0)

    kind_at = np.full(len(pieces.weight), -1)
    last, kind = first + sizes - 1, cost.argmin(axis=0)
    while len(last):
        at = best_start[kind, last]
        kind_at[at], goes_on = kind, at > first
        first, last, kind = first[goes_on], at[goes_on] - 1, best_before[kind, at - 1][goes_on]
    return np.flatnonzero(kind_at >= 0), kind_at[kind_at >= 0], cost.min(axis=0)[np.argsort(order)]


def commonest_direction(outline: Outline, walls: Walls) -> Points:
    """For each chain, the doubled direction along or across which most oblique walls of its block run; or else 0."""
    moments, block = outline.rods(outline.lengths, walls.offsets), outline.block[walls.chain]
    own, is_oblique = np.rint(np.angle(moments.square) * BINS / np.pi).astype(np.intp) % BINS, walls.kind == OBLIQUE
    votes = np.bincount(block * BINS + own, moments.weight * is_oblique, (block.max() + 1) * BINS).reshape(-1, BINS)
    peak = convolve1d(votes, [1, 2, 3, 2, 1], mode="wrap").argmax(axis=1)
    alignment = (unit(moments.square) * np.exp(-1j * np.pi * peak / BINS)[block]).real
    follows = is_oblique & (np.abs(alignment) > np.cos(3 * np.pi / BINS))
    return _pooled(moments.square * np.sign(alignment) * follows, 0, block)[0, outline.block]


def fitted_directions(outline: Outline, walls: Walls) -> Points:
    """(2, chains) the doubled main directions that fit the walls which follow them."""
    squares = outline.rods(outline.lengths, walls.offsets).square * DOUBLED[walls.kind].conj()
    return _pooled(squares, FRAME[walls.kind], outline.block[walls.chain])[:, outline.block]


def _pooled(squares: Points, frame: Ints | int, block: Ints) -> Points:
    pooled = totals(2 * block + frame, squares, 2 * (block.max() + 1))
    return (unit(pooled) * (pooled != 0)).reshape(-1, 2).T


def scatter(outline: Outline, walls: Walls, main: Points) -> Floats:
    """Each wall's root mean square offset."""
    moments = outline.rods(outline.lengths, walls.offsets)
    aligned = (moments.square * doubled_directions(moments, walls.kind, walls.chain, main).conj()).real
    return np.sqrt(np.maximum(moments.power - aligned, 0) / (2 * moments.weight + TINY))


def doubled_directions(moments: Moments, kind: Ints, chain: Ints, main: Points) -> Points:
    return np.where(kind == OBLIQUE, unit(moments.square), main[FRAME[kind], chain] * DOUBLED[kind])
