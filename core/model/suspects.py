"""The shots that a fit starts without: those that the likeliest way leaves out, and bursts.

Only the fitted line gives the verdict.
"""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats
from .bursts import SHARP, find_bursts
from .drawn import is_right_angle, right_angles, survey_chance
from .likeliest import left_out
from .priors import PRIORS
from .turns import Turns, angle_between, turn_variance
from .walk import ODD, Walk, steady_walk

SPIKE = 3  # corners that a line needs to visit a lone shot


class Suspects:
    """`noise` is in metres, per shot, and `is_cluttered` as in `Chains`.

    A ring is searched as if it were open, so it should start where it is straight.
    """

    def __init__(self, turns: Turns, noise: Floats, may_go: Bools, is_cluttered: Bools) -> None:
        self.turns, offsets = turns, turns.offsets
        self.walk, is_odd = steady_walk(turns, noise, may_go, is_cluttered)
        spells = _Spells(self.walk, turns, left_out(self.walk.hastened(turns), offsets, is_odd))
        is_stray = ~spells.is_shape
        self.is_gone = spells.marked(is_stray)
        # To shorten the leap to a burst, the way may have left out good shots beside it.
        self.is_burst = find_bursts(self.walk, offsets, spells.marked(is_stray & ~spells.is_walked)) & may_go
        self.is_burst |= spells.marked(is_stray & spells.is_far)
        self.is_suspect = self.is_gone | self.is_burst
        # The steps to a run of suspects may be the long sides of a drawing.
        is_lone = spells.marked(is_stray & ~spells.is_run)
        self.survey_chance = survey_chance(turns.step * ~(is_lone | turns.next(is_lone)), offsets)

    def needles(self, is_asked: Bools) -> Bools:
        """The asked suspects that are blunders even if the other shots are exact.

        There a blunder is the less likely the more the steps speak for a drawing, and the more corners the line has.
        """
        turns, is_gone = self.turns, self.is_gone
        is_asked = is_asked & is_gone
        if not is_asked.any():
            return is_asked
        is_square = is_right_angle(turns)
        is_building = turns.count(is_square) - 1 > PRIORS.corner_rate * runs.sizes_of(turns.offsets)
        is_asked &= ~(is_square & runs.spread(is_building, turns.offsets))
        is_clear = ~(is_gone | turns.next(is_gone) | turns.previous(is_gone))
        corners = turns.count(is_clear & (np.abs(turns.angle) > SHARP)) / (turns.count(is_clear) + 1)
        share = PRIORS.surveys * self.survey_chance**2 / np.maximum(corners / PRIORS.corner_rate, 1) ** SPIKE
        walk = self.walk._replace(rate=self.walk.rate * runs.spread(share, turns.offsets), may_go=is_gone)
        return left_out(walk, turns.offsets, is_asked) & is_asked


class _Spells:
    """The runs of shots that are left out. One entry for each."""

    def __init__(self, walk: Walk, turns: Turns, is_gone: Bools) -> None:
        self.size, self.gone = len(is_gone), np.flatnonzero(is_gone)
        low, high = runs.bounds_at(self.gone, turns.offsets)
        self.spells = runs.offsets_at((np.diff(self.gone, prepend=-2) > 1) | (self.gone == low))
        first, last = self.gone[self.spells[:-1]], self.gone[self.spells[1:] - 1]
        around = np.array([first - 1, first, first + 1, last - 1, last, last + 1])
        around = walk.points[np.minimum(np.maximum(around, low[self.spells[:-1]]), high[self.spells[:-1]])]
        out, leaving, _, arriving, home = around[1:] - around[:-1]
        bridge, leap = around[-1] - around[0], PRIORS.leap * walk.pace[first]
        self.is_run = is_run = last > first
        shorter, span = np.minimum(np.abs(out), np.abs(home)), np.abs(bridge)
        self.is_far = is_run & (shorter > leap)
        self.is_walked = is_run & (np.abs([shorter, leaving, arriving]).max(axis=0) < 2 * walk.pace[first])
        # Precise shots that run alongside the way, or turn at a right angle, outline a bay or a building.
        play = ODD * np.sqrt(2 * walk.variance[first]) + PRIORS.flattest_corner * span
        is_parallel = is_run & (np.abs(((out + home) * bridge.conj()).imag) < play * span)
        noise_turn = walk.noise_turn(first)
        turn = np.abs(angle_between(np.array([out, arriving]), np.array([leaving, home])))
        is_square = (np.abs(turn - np.pi / 2) < 2 * np.maximum(PRIORS.flattest_corner, noise_turn)).any(axis=0)
        is_square &= is_run | (right_angles(turns) > 1)[runs.run_at(first, turns.offsets)]  # chance makes one
        self.is_shape = (is_parallel | is_square) & (noise_turn < ODD * PRIORS.flattest_corner)
        # Right after a corner the way expects to go on turning, so it may step over a shot that is in line with two.
        near = np.clip([first, first - 1, first + 1], low[self.spells[:-1]], high[self.spells[:-1]])
        doubt = np.sqrt(walk.variance[near] * turn_variance(turns.last_step[near], turns.step[near]))
        is_in_line = turns.is_inner[near] & (np.abs(turns.angle[near]) < ODD * doubt)
        is_in_line[1:] &= doubt[1:] < PRIORS.flattest_corner
        self.is_shape |= ~is_run & is_in_line.any(axis=0)
        # A blunder comes back. Among long steps, the way would have to leap with it or without.
        standoff = np.abs(around[[1, -2]] - around[[0, -1], None]).min(axis=0).max(axis=0)
        self.is_shape |= (standoff > leap) & (span > leap * (last - first + 2))

    def marked(self, is_chosen: Bools) -> Bools:
        """The shots of the chosen spells."""
        is_marked = np.zeros(self.size, bool)
        is_marked[self.gone] = runs.spread(is_chosen, self.spells)
        return is_marked
