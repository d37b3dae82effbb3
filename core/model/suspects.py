"""The shots that a fit starts without: those that the likeliest way leaves out, and bursts.

Only the fitted line gives the verdict.
"""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from .bursts import ARM, SHARP, find_bursts
from .drawn import right_angles, survey_chance
from .likeliest import Walk, left_out
from .noise import BLOCK
from .priors import PRIORS
from .turns import Turns, angle_between, turn_variance

ODD = 2.7  # standard deviations of a turn; the smallest blunder that matters makes 3
SPIKE = 3  # corners that a line needs to visit a lone shot


class Suspects:
    """`noise` is in metres, per shot, and `is_cluttered` as in `Chains`.

    A ring is searched as if it were open, so it should start where it is straight.
    """

    def __init__(self, turns: Turns, noise: Floats, may_go: Bools, is_cluttered: Bools) -> None:
        self.turns, offsets = turns, turns.offsets
        self.walk, is_odd = _walk(turns, noise, may_go, is_cluttered)
        spells = _Spells(self.walk, turns, left_out(self.walk, offsets, is_odd))
        is_stray = ~spells.is_shape
        self.is_gone = spells.marked(is_stray)
        # To shorten the leap to a burst, the way may have left out good shots beside it.
        self.is_burst = find_bursts(self.walk, offsets, spells.marked(is_stray & ~spells.is_walked))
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
        is_clear = ~(is_gone | turns.next(is_gone) | turns.previous(is_gone))
        corners = turns.count(is_clear & (np.abs(turns.angle) > SHARP)) / (turns.count(is_clear) + 1)
        share = PRIORS.surveys * self.survey_chance**2 / np.maximum(corners / PRIORS.corner_rate, 1) ** SPIKE
        walk = self.walk._replace(rate=self.walk.rate * runs.spread(share, turns.offsets), may_go=is_gone)
        return left_out(walk, turns.offsets, is_asked) & is_asked


def _walk(turns: Turns, noise: Floats, may_go: Bools, is_cluttered: Bools) -> tuple[Walk, Bools]:
    """What is known of the traveller before any fit, and the shots that are odd enough for a search."""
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
    own_rate = blunder_rate(is_spike, offsets, is_cluttered)
    rate, ends = runs.spread(own_rate, offsets), runs.edges(offsets, 1, 1)
    may_go[ends] &= np.tile(~turns.is_ring, 2)
    # Nothing beyond an end speaks for it, so unless a leap reaches it, it must be as unlikely as two blunders.
    is_leap = (longer[ends] > PRIORS.leap * (pace[ends] + 2 * slack[ends])) & np.tile(sizes > BLOCK, 2)
    rate[ends] *= np.where(is_leap, 1, PRIORS.blunder_rate)
    # A long step that stays long if either of its ends goes is a pause. Two blunders in a row make one too.
    chord = np.abs(turns.leaving + turns.arriving)
    is_pause = np.minimum(turns.step, np.minimum(chord, turns.next(chord))) > PRIORS.leap * pace + 2 * slack
    share = (turns.count(is_pause) - 2) / sizes - (2 * own_rate) ** 2
    pause = runs.spread(-2 * np.log(np.maximum(share, PRIORS.pause_rate)), offsets)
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
        # A blunder comes back. Among long steps, the way would have to leap with it or without.
        self.is_shape |= (shorter > leap) & (span > leap * (last - first + 2))

    def marked(self, is_chosen: Bools) -> Bools:
        """The shots of the chosen spells."""
        is_marked = np.zeros(self.size, bool)
        is_marked[self.gone] = runs.spread(is_chosen, self.spells)
        return is_marked
