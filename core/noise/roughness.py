"""The noise between neighbouring points, from each point's offset from its neighbours' chord."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.chains import Chains

BLOCK = 24  # points that share one local estimate
QUANTILE, GAUSSIAN_QUANTILE = 0.35, 0.4538  # low, since one blunder spoils three offsets
TRIM, TRIMMED_VARIANCE = 3.0, 0.9733  # of a Gaussian cut off at that many standard deviations
CLEAR_CHORD = 5.0  # in offsets: a shorter chord does not tell the direction of travel
FEWEST = 3  # clean offsets in a chain, for a better estimate than the rough one
WIDEST_LAG = 256
ROUGHLY_UNEVEN = 2.5  # a block this much noisier than its chain is no accident of its blunders
UNEVEN = 2.5  # spread of the blocks' log variances, over that of chance, at which noise is taken to vary
SMEARED = 3.0  # how much larger than the second differences the third may come out by chance
SHORT = 14  # offsets; the low quantile of so few is often far too low
FINEST = 1e-7  # metres; what a change of CRS leaves on exact coordinates


def noise_floor(points: Points, offsets: Ints) -> Floats:
    """For each run, the offset that rounding alone can explain."""
    return FINEST + 1e-14 * np.abs(points[np.minimum(offsets[:-1], len(points) - 1)])


def blended_accuracy(chains: Chains) -> Floats:
    """Each point's accuracy, blended with its neighbours' as their errors blend in its offset from their chord."""
    accuracy = chains.accuracy
    if accuracy.min() == accuracy.max():
        return accuracy
    variance = np.convolve(accuracy * accuracy, np.array([1, 4, 1]) / 6)[1:-1]
    ends = runs.edges(chains.offsets, 1, 1)
    variance[ends] = accuracy[ends] ** 2
    return np.sqrt(variance)


@dataclass(frozen=True)
class Roughness:
    """Noise here is in units of `Chains.accuracy`, and is that of the fastest wiggles: drift comes on top."""

    size: Floats  # (n,) each point's offset, scaled to the noise's variance; NaN where it tells nothing
    blocks: Ints  # (blocks + 1,) into the points
    first_block: Ints  # (chains + 1,)

    @classmethod
    def of(cls, chains: Chains) -> Roughness:
        blocks, first_block = runs.subdivided(chains.offsets, BLOCK)
        floor = noise_floor(chains.points, chains.offsets)
        offset = _offsets_across(chains)
        size = np.abs(_without_curvature(chains, offset, blocks)) / blended_accuracy(chains)
        # Rounded coordinates often line up exactly, which is no sign of precision.
        size[np.abs(offset) <= runs.spread(floor, chains.offsets)] = np.nan
        return cls(size, blocks, first_block)

    def of_points(self, index: Ints, offsets: Ints) -> Roughness:
        """For some of the chains, or their points in another order."""
        return Roughness(self.size[index], *runs.subdivided(offsets, BLOCK))

    def rough_noise(self) -> Floats:
        """(n,) an estimate that blunders do not upset."""
        of_block = runs.quantiles(self.size, self.blocks, QUANTILE) / GAUSSIAN_QUANTILE
        of_block = self._steadied(of_block)
        of_chain = np.fmax(runs.quantiles(of_block, self.first_block), FINEST)
        typical = runs.spread(of_chain, self.first_block)
        nearby = self._largest_nearby(of_block)
        # Blunders can crowd one block, but seldom two in a row.
        lasting = self._largest_nearby(np.fmin(of_block, self._largest_neighbour(of_block)))
        is_uneven = (lasting > ROUGHLY_UNEVEN * typical) | (nearby * ROUGHLY_UNEVEN < typical)
        return runs.spread(np.where(is_uneven, np.fmax(lasting, typical / 100), typical), self.blocks)

    def _steadied(self, of_block: Floats) -> Floats:
        """On a short chain, at least the root mean square of the offsets that could be noise beside the quantile."""
        sizes = runs.sizes_of(self.blocks)
        short = self.first_block[:-1][runs.sizes_of(self.first_block) == 1]
        short = short[sizes[short] <= SHORT + 2]
        size, bounds = self.size[runs.ranges(self.blocks[short], sizes[short])], runs.offsets_of(sizes[short])
        doubt = 1 + (SHORT / np.maximum(sizes[short] - 2, 4)) ** 2
        counts = size < runs.spread(TRIM * doubt * of_block[short], bounds)
        power = runs.sums(np.where(counts, size, 0) ** 2, bounds) / np.maximum(runs.sums(counts, bounds, np.intp), 1)
        steadied = of_block.copy()
        steadied[short] = np.maximum(of_block[short], np.sqrt(power))
        return steadied

    def noise(self, rough: Floats, is_spoilt: Bools) -> Floats:
        """(n,) an efficient estimate, from the offsets that no outlier or corner has a part in."""
        counts = ~is_spoilt & (self.size < TRIM * rough)
        counts[1:] &= ~is_spoilt[:-1]
        counts[:-1] &= ~is_spoilt[1:]
        count = runs.sums(counts, self.blocks, np.intp)
        variance = self._pooled(runs.sums(np.where(counts, self.size, 0) ** 2, self.blocks) / TRIMMED_VARIANCE, count)
        is_told = runs.spread(runs.sums(count, self.first_block) >= FEWEST, self.first_block)
        return runs.spread(np.where(is_told, np.sqrt(variance), rough[self.blocks[:-1]]), self.blocks)

    def _pooled(self, power: Floats, count: Ints) -> Floats:
        """Each block's variance: its chain's, unless the blocks differ by more than chance (Bartlett's test)."""
        total = runs.sums(count, self.first_block)
        pooled = runs.spread(runs.sums(power, self.first_block) / np.maximum(total, 1), self.first_block)
        own = np.where(count >= 5, power / np.maximum(count, 1), pooled)
        # Neighbouring offsets share points, so they carry half a degree of freedom each.
        surprise = runs.sums(count / 2 * np.log((pooled + TINY) / (own + TINY)), self.first_block)
        is_uneven = surprise > UNEVEN * (runs.sizes_of(self.first_block) + 2)
        return np.where(runs.spread(is_uneven, self.first_block), self._largest_nearby(own), pooled)

    def _largest_neighbour(self, of_block: Floats) -> Floats:
        before, after = np.roll(of_block, 1), np.roll(of_block, -1)
        before[self.first_block[:-1]] = after[self.first_block[1:] - 1] = np.nan
        return np.fmax(before, after)

    def _largest_nearby(self, of_block: Floats) -> Floats:
        """Where noise changes, too high an estimate costs a little precision, and too low a one invents corners."""
        return np.fmax(of_block, self._largest_neighbour(of_block))


def _offsets_across(chains: Chains) -> Floats:
    """Second differences across the direction of travel, scaled to the noise; NaN at the ends of a chain."""
    points, offsets = chains.points, chains.offsets
    bulge, chord = np.zeros_like(points), np.zeros_like(points)
    np.subtract(points[2:], points[:-2], out=chord[1:-1])
    bulge[1:-1] = points[1:-1] - points[:-2] - chord[1:-1] / 2
    ends = runs.edges(offsets, 1, 1)
    bulge[ends] = chord[ends] = 0
    length = np.abs(chord)
    across = (bulge * chord.conj()).imag / (length + TINY)

    # Among points denser than the noise, only a longer chord shows the direction of travel.
    needed = CLEAR_CHORD / 2 * runs.sums(np.minimum(np.abs(bulge), length), offsets)
    dense = np.flatnonzero((runs.sums(length, offsets) < needed) & (chains.sizes > 16))
    lag = 1
    while len(dense) and lag < WIDEST_LAG:
        lag *= 4
        part = runs.offsets_of(chains.sizes[dense])
        at = runs.ranges(offsets[dense], chains.sizes[dense])
        first, last = runs.spread(offsets[dense], part), runs.spread(offsets[dense + 1] - 1, part)
        wide = points[np.minimum(at + lag, last)] - points[np.maximum(at - lag, first)]
        across[at] = (bulge[at] * wide.conj()).imag / (np.abs(wide) + TINY)
        dense = dense[runs.sums(np.abs(wide), part) < 2 * needed[dense]]
    across[ends] = np.nan
    return across / np.sqrt(1.5)


def _without_curvature(chains: Chains, offset: Floats, blocks: Ints) -> Floats:
    """In blocks that bend steadily, third differences in place of the second."""
    agreement = np.zeros(len(offset), np.int8)
    product = offset[:-1] * offset[1:]
    agreement[:-1] = (product > 0).astype(np.int8) - (product < 0)
    curving = np.flatnonzero(runs.sums(agreement, blocks, np.intp) > 0)
    at = runs.ranges(blocks[curving], runs.sizes_of(blocks)[curving])
    at = at[np.isfinite(offset[at])]
    points = chains.points
    a, b, c = (np.abs(points[np.minimum(at + k, len(points) - 1)] - points[at + k - 1]) + 1e-12 for k in range(3))
    # On an arc the offsets are as the products of the adjoining steps, so this combination cancels it.
    ratio, here, there = a / c, a / (a + b), b / (b + c)
    gain = (1 - here) ** 2 + (1 + ratio * (1 - there)) ** 2 + (here + ratio) ** 2 + (ratio * there) ** 2
    flattened = offset.copy()
    flattened[at] = (offset[at] - ratio * offset[at + 1]) * np.sqrt(1.5 / gain)
    # A few corners among a few points agree by chance, and third differences would smear them over the straights.
    bounds = np.searchsorted(at, blocks[np.append(curving, len(blocks) - 1)])
    second, third = (runs.quantiles(np.abs(own[at]), bounds, QUANTILE) for own in (offset, flattened))
    undone = at[runs.spread(~(third < SMEARED * second), bounds)]
    flattened[undone] = offset[undone]
    return flattened
