"""The shots that a fit starts without: those that the likeliest way leaves out, and bursts.

Only the fitted line gives the verdict.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from .bursts import ARM, SHARP, find_bursts
from .drawn import has_pace
from .likeliest import Walk, left_out
from .noise import BLOCK
from .priors import PRIORS
from .turns import Turns, angle_between, turn_variance

ODD = 2.7  # standard deviations of a turn; the smallest blunder that matters makes 3


class Suspects(NamedTuple):
    """One entry per shot."""

    is_suspect: Bools
    is_burst: Bools
    is_needle: Bools  # at the tip of a spike that is thin, or among paced shots: a blunder even if the rest are exact


def find_suspects(turns: Turns, noise: Floats, may_go: Bools, is_cluttered: Bools) -> Suspects:
    """`noise` is in metres, per shot, and `is_cluttered` as in `Chains`.

    A ring is searched as if it were open, so it should start where it is straight.
    """
    offsets, sizes, size = turns.offsets, runs.sizes_of(turns.offsets), np.abs(turns.angle)
    pace, slack = _pace(turns)
    noise = np.maximum(noise, pace * PRIORS.flattest_corner**2)  # or exact shots would never be worth stepping over
    # The turns two and three shots away are the nearest that a blunder leaves alone.
    pair = np.minimum(size, turns.next(size))
    bend = turns.next(turns.next(pair)) + turns.previous(turns.previous(turns.previous(pair)))
    bend = np.minimum(bend, PRIORS.sharpest_curve) / 2
    surprise = turns.angle / np.maximum(noise * np.sqrt(turn_variance(turns.last_step, turns.step)), bend)
    longer = np.maximum(turns.step, turns.last_step)
    is_odd = (np.abs(surprise) > ODD) | (longer > PRIORS.leap * pace)
    # A lone blunder turns the way back on both sides.
    side = np.sign(surprise)
    is_spike = is_odd & (np.maximum(side * turns.previous(surprise), side * turns.next(surprise)) < -1)
    may_go = may_go & runs.spread(sizes > ARM + 1, offsets)
    rate, ends = runs.spread(blunder_rate(is_spike, offsets, is_cluttered), offsets), runs.edges(offsets, 1, 1)
    may_go[ends] &= np.tile(~turns.is_ring, 2)
    # Nothing beyond an end speaks for it, so unless a leap reaches it, it must be as unlikely as two blunders.
    is_leap = (longer[ends] > PRIORS.leap * (pace[ends] + 2 * slack[ends])) & np.tile(sizes > BLOCK, 2)
    rate[ends] *= np.where(is_leap, 1, PRIORS.blunder_rate)
    walk = Walk(turns.points, noise * noise, pace, slack, rate, may_go)

    spells = _Spells(walk, offsets, left_out(walk, offsets, is_odd))
    is_stray = ~spells.is_shape
    is_gone = spells.marked(is_stray)
    # To shorten the leap to a burst, the way may have left out good shots beside it.
    is_burst = find_bursts(walk, offsets, spells.marked(is_stray & ~spells.is_walked))
    is_burst |= spells.marked(is_stray & ~spells.is_single & (spells.standoff > PRIORS.leap))
    # A survey of corners has a pace too, but turns sharply all along.
    steps = turns.step * ~(is_gone | turns.next(is_gone))
    is_even, is_paced = has_pace(steps, offsets, np.array([[PRIORS.drawn_steps], [PRIORS.leap]]))
    is_paced &= runs.sums(bend, offsets) < PRIORS.sharpest_curve * PRIORS.paced_steps * sizes
    return Suspects(is_gone | is_burst, is_burst, spells.marked(is_stray & spells.is_needle(is_even, is_paced)))


def blunder_rate(is_blunder: Bools, offsets: Ints, is_cluttered: Bools) -> Floats:
    """Of each chain. The one that is being judged is no evidence against itself."""
    others = np.maximum(runs.sums(is_blunder, offsets, np.intp) - 1, 0.5)
    return np.maximum(others / (runs.sizes_of(offsets) + 1 / PRIORS.blunder_rate), PRIORS.clutter_rate * is_cluttered)


def _pace(turns: Turns) -> tuple[Floats, Floats]:
    """For each shot, the usual step around it, and by how much steps vary."""
    blocks, first_block = runs.subdivided(turns.offsets, BLOCK)
    # Blunders make steps longer, so the short ones tell how much they vary.
    short, pace = runs.quantiles(turns.step, blocks, np.array([[0.16], [0.5]])) + PRIORS.finest
    share = np.maximum(runs.quantiles(pace / short, first_block) - 1, 0.5) / 2
    pace = np.maximum(pace, runs.spread(runs.quantiles(pace, first_block), first_block))
    return runs.spread(pace, blocks), runs.spread(pace * runs.spread(share, first_block), blocks)


class _Spells:
    """The runs of shots that are left out. One entry for each."""

    def __init__(self, walk: Walk, offsets: Ints, is_gone: Bools) -> None:
        self.size, self.gone = len(is_gone), np.flatnonzero(is_gone)
        low, high = runs.bounds_at(self.gone, offsets)
        self.spells = runs.offsets_at((np.diff(self.gone, prepend=-2) > 1) | (self.gone == low))
        first, last = self.gone[self.spells[:-1]], self.gone[self.spells[1:] - 1]
        around = np.array([first - 2, first - 1, first, first + 1, last - 1, last, last + 1, last + 2])
        low, high = low[self.spells[:-1]], high[self.spells[:-1]]
        around = walk.points[np.minimum(np.maximum(around, low), high)]
        before, out, leaving, _, arriving, home, after = around[1:] - around[:-1]
        bridge, self.chain, self.is_single = around[-2] - around[1], runs.run_at(first, offsets), first == last
        turns = np.abs(
            angle_between(np.array([before, after, out, arriving]), np.array([bridge, bridge, leaving, home]))
        )
        self.kink, self.turn = turns[:2].max(axis=0), turns[2:].max(axis=0)
        shorter, span = np.minimum(np.abs(out), np.abs(home)), np.abs(bridge)
        self.standoff = shorter / walk.pace[first]
        self.is_far = shorter > np.maximum(span, walk.pace[first] + ODD * walk.slack[first])
        self.is_thin = self.is_single & (shorter > 2 * PRIORS.leap * span)
        self.is_walked = ~self.is_single & (np.abs([shorter, leaving, arriving]).max(axis=0) < 2 * walk.pace[first])
        # Precise shots that run alongside the way, or turn at a right angle, outline a bay or a building.
        play = ODD * np.sqrt(2 * walk.variance[first]) + PRIORS.flattest_corner * span
        is_parallel = ~self.is_single & (np.abs(((out + home) * bridge.conj()).imag) < play * span)
        noise_turn = walk.noise_turn(first)
        is_square = (np.abs(turns[2:] - np.pi / 2) < 2 * np.maximum(PRIORS.flattest_corner, noise_turn)).any(axis=0)
        self.is_shape = (is_parallel | is_square) & (noise_turn < ODD * PRIORS.flattest_corner)
        # A blunder comes back. Among long steps, the way would have to leap with it or without.
        leap = PRIORS.leap * walk.pace[first]
        self.is_shape |= (shorter > leap) & (span > leap * (last - first + 2)) & ~self.is_thin

    def is_needle(self, is_even: Bools, is_paced: Bools) -> Bools:
        """The steadier a chain's steps, the less of a spike it takes. Without its tip, a corner still turns sharply."""
        is_spike = (self.turn > 1.5 * self.kink) & (self.standoff > 0.5) & is_paced[self.chain]
        return (self.turn > SHARP) & (self.is_thin | is_spike | self.is_far & is_even[self.chain])

    def marked(self, is_chosen: Bools) -> Bools:
        """The shots of the chosen spells."""
        is_marked = np.zeros(self.size, bool)
        is_marked[self.gone] = runs.spread(is_chosen, self.spells)
        return is_marked
