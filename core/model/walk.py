"""What the steps and turns of a chain tell of its traveller before any fit: pace, pauses and blunders."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from .noise import BLOCK
from .priors import PRIORS
from .turns import Turns, turn_variance

ARM = 3  # steps that show a heading
ODD = 2.7  # standard deviations of a turn; the smallest blunder that matters makes 3


class Walk(NamedTuple):
    """One entry per shot."""

    points: Points
    variance: Floats
    pace: Floats  # metres of a usual step
    slack: Floats  # metres by which steps vary
    rate: Floats  # the share of blunders
    pause: Floats  # the cost of a step of any length
    may_go: Bools

    def noise_turn(self, at: Ints) -> Floats:
        """The radians by which noise alone turns the way at those shots."""
        return np.sqrt(self.variance[at] * turn_variance(self.pace[at], self.pace[at]))

    def hastened(self, turns: Turns) -> Walk:
        """With the pace raised to the headway around each shot, to which blunders add nothing."""
        ahead, behind, headway = self.points, self.points, np.full(len(self.points), np.inf)
        for lag in range(1, ARM + 1):
            ahead, behind = turns.next(ahead), turns.previous(behind)
            headway = np.minimum(headway, np.abs(ahead - behind) / (2 * lag))
        haste = np.maximum(headway / self.pace, 1)
        return self._replace(pace=self.pace * haste, slack=self.slack * haste)


def steady_walk(turns: Turns, noise: Floats, may_go: Bools, is_cluttered: Bools) -> tuple[Walk, Bools]:
    """The walk at its usual pace, and the shots that are odd enough for a search."""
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
    own_rate = blunder_rate(is_spike, offsets, is_cluttered)
    # A long step that stays long if either of its ends goes is a pause. Two blunders in a row make one too.
    is_pause, ends = turns.span > PRIORS.leap * pace + 2 * slack, runs.edges(offsets, 1, 1)
    is_pause[runs.edges(offsets, 1, 2)] = False
    pause_rate = np.maximum((turns.count(is_pause) - 1) / sizes - (2 * own_rate) ** 2, PRIORS.pause_rate)
    # Nothing beyond an end speaks for it, so unless a rare leap reaches it, it must be as unlikely as two blunders.
    is_steady = (sizes > BLOCK) & (pause_rate < PRIORS.blunder_rate)
    is_leap = (longer[ends] > PRIORS.leap * (pace[ends] + 2 * slack[ends])) & np.tile(is_steady, 2)
    rate, may_go = runs.spread(own_rate, offsets), may_go & runs.spread(sizes > ARM + 1, offsets)
    shorter = np.minimum(turns.step, turns.last_step)  # a station that was shot twice is confirmed
    may_go &= ~turns.is_inner | (shorter > np.minimum(PRIORS.flattest_corner * longer, PRIORS.worst_survey))
    rate[ends] *= np.where(is_leap, 1, PRIORS.blunder_rate)
    may_go[ends] &= np.tile(~turns.is_ring, 2)
    pause = runs.spread(-2 * np.log(pause_rate), offsets)
    return Walk(turns.points, noise * noise, pace, slack, rate, pause, may_go), is_odd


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
