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
from ..geometry.paths import ring_areas
from ..tolerance.path import Path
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
class Regularity:
    """What a building may consist of, beside square and oblique walls."""

    diagonals: bool = True
    circles: bool = True
    limit: float = np.pi / 4  # radians by which a wall may be turned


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
    moments: Moments  # by length


def split(outline: Outline, noise: Floats, pieces: Ints, progress: Progress) -> Ints:
    """The offsets of runs of edges, divided further until each is straight to within the noise."""
    points, offsets = outline.points, outline.offsets
    path = Path(points, points, runs.spread(noise, offsets), offsets, np.arange(2 * len(noise)).reshape(-1, 2))
    first = douglas_peucker(path, np.bincount(pieces)[:-1] > 0, progress).anchors
    return np.append(first[~path.is_last[first]], len(points))


def find_walls(
    outline: Outline, pieces: Ints, noise: Floats, main: Points, regularity: Regularity, progress: Progress
) -> Walls:
    """The pieces, joined. `main` is the (2, chains) doubled main directions, and 0 where they are unknown."""
    kinds = np.flatnonzero(((DOUBLED.imag == 0) | regularity.diagonals) & (main.any(axis=1)[FRAME] | (DOUBLED == 0)))
    moments, bounds = outline.rods(outline.weights(noise), pieces), np.searchsorted(pieces, outline.offsets)
    doubled, prices = DOUBLED[kinds, None] * main[FRAME[kinds]], PRICE * RARITY[kinds] / RARITY[kinds].min()
    first, kind, cost = _cheapest(moments, bounds, doubled, prices, regularity.limit, progress)
    offsets = pieces[np.append(first, -1)]
    return Walls(offsets, runs.run_at(first, bounds), kinds[kind], cost, outline.rods(outline.lengths, offsets))


def _cheapest(
    pieces: Moments, bounds: Ints, doubled: Points, prices: Floats, limit: float, progress: Progress
) -> tuple[Ints, Ints, Floats]:
    """Each wall's first piece and row of `doubled`, and each chain's cost: dynamic programming over all chains at once.

    The last row is for oblique walls. Two walls of another row need one more between them.
    """
    order = np.argsort(-runs.sizes_of(bounds), kind="stable")
    sizes, first, doubled = runs.sizes_of(bounds)[order], bounds[order], doubled[:, None, order].conj()
    kinds, count = len(prices), len(order)
    step = prices + PRICE * np.diag(np.arange(kinds) < kinds - 1)  # (from, to)
    # The walls that are open, (BEAM, chains): their moments, first piece, and the cost of all before them.
    start, before = np.zeros((BEAM, count), np.intp), np.full((kinds, BEAM, count), np.inf)
    moments, total, entry = pieces.take(start), before, np.repeat(prices[:, None], count, axis=1)
    # For each kind and piece, the best wall that ends with it.
    best_start, cost = np.zeros((kinds, bounds[-1]), np.intp), np.zeros((kinds, bounds[-1]))
    for done, active in enumerate(np.searchsorted(-sizes, -np.arange(sizes[0]))):
        progress.check()
        piece, slot = first[:active] + done, (total[..., :active].min(axis=0).argmax(axis=0), np.arange(active))
        start[slot], before[:, slot[0], slot[1]] = piece, entry[:, :active]
        moments.weight[slot] = moments.power[slot] = moments.square[slot] = 0
        moments = moments.take(np.s_[:, :active]).pooled(pieces.take(piece))
        size, aligned = np.abs(moments.square), (moments.square * doubled[..., :active]).real
        aligned = np.where(aligned > np.cos(2 * limit) * size, aligned, -np.inf)
        aligned[-1] = size
        total = before[..., :active] + (moments.power - aligned) / 2
        cost[:, piece] = least = total.min(axis=1)
        best_start[:, piece] = ((total == least[:, None]) * start[:, :active]).max(axis=1)
        entry = (least[:, None] + step[..., None]).min(axis=0)

    kind_at, first, last = np.full(bounds[-1], -1), bounds[:-1], bounds[1:] - 1
    kind, least = cost[:, last].argmin(axis=0), cost[:, last].min(axis=0)
    while len(last):
        at = best_start[kind, last]
        kind_at[at], goes_on = kind, at > first
        first, last = first[goes_on], at[goes_on] - 1
        kind = (cost[:, last] + step[:, kind[goes_on]]).argmin(axis=0)
    return np.flatnonzero(kind_at >= 0), kind_at[kind_at >= 0], least


def commonest_direction(outline: Outline, walls: Walls) -> Points:
    """For each chain, the doubled direction along or across which most oblique walls of its block run; or else 0."""
    moments, block = walls.moments, outline.block[walls.chain]
    own, is_oblique = np.rint(np.angle(moments.square) * BINS / np.pi).astype(np.intp) % BINS, walls.kind == OBLIQUE
    votes = np.bincount(block * BINS + own, moments.weight * is_oblique, (block.max() + 1) * BINS).reshape(-1, BINS)
    peak = convolve1d(votes, [1, 2, 3, 2, 1], mode="wrap").argmax(axis=1)
    alignment = (unit(moments.square) * np.exp(-1j * np.pi * peak / BINS)[block]).real
    follows = is_oblique & (np.abs(alignment) > np.cos(3 * np.pi / BINS))
    return _pooled(moments.square * np.sign(alignment) * follows, 0, block)[0, outline.block]


def fitted_directions(outline: Outline, walls: Walls) -> Points:
    """(2, chains) the doubled main directions that fit the walls which follow them."""
    squares = walls.moments.square * DOUBLED[walls.kind].conj()
    return _pooled(squares, FRAME[walls.kind], outline.block[walls.chain])[:, outline.block]


def _pooled(squares: Points, frame: Ints | int, block: Ints) -> Points:
    pooled = totals(2 * block + frame, squares, 2 * (block.max() + 1))
    return (unit(pooled) * (pooled != 0)).reshape(-1, 2).T


def scatter(walls: Walls, main: Points) -> Floats:
    """Each wall's root mean square offset."""
    moments = walls.moments
    aligned = (moments.square * doubled_directions(moments, walls.kind, walls.chain, main).conj()).real
    return np.sqrt(np.maximum(moments.power - aligned, 0) / (2 * moments.weight + TINY))


def doubled_directions(moments: Moments, kind: Ints, chain: Ints, main: Points) -> Points:
    return np.where(kind == OBLIQUE, unit(moments.square), main[FRAME[kind], chain] * DOUBLED[kind])
