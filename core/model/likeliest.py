"""The likeliest way through shots of which some are blunders: Viterbi's algorithm over a way's last two shots.

It runs only in windows around odd shots, and in all of those at once.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from .priors import PRIORS
from .turns import turn_variance

MARGIN, LONGEST = 3, 64  # shots that a window sees on each side, and that it judges
PAUSE = 10.0  # cost of a step of any length: logs pause about once in 150 fixes


class Walk(NamedTuple):
    """One entry per shot."""

    points: Points
    variance: Floats
    pace: Floats  # metres of a usual step
    slack: Floats  # the share of that by which steps vary
    bend: Floats  # radians of a usual turn, where that is more than the noise makes
    may_go: Bools


class _Windows(NamedTuple):
    """The longest come first, so those that reach a row are the first so many. Their cells are stored row by row."""

    chain: Ints
    start: Ints  # the first shot that each judges
    judged: Ints  # how many
    rows: Ints  # (rows + 1,) into the cells

    @classmethod
    def around(cls, first: Ints, count: Ints, offsets: Ints) -> _Windows:
        cuts, first_cut = runs.subdivided(runs.offsets_of(count), LONGEST)
        order = np.argsort(-runs.sizes_of(cuts), kind="stable")
        start, judged = runs.spread(first - cuts[first_cut[:-1]], first_cut) + cuts[:-1], runs.sizes_of(cuts)[order]
        rows = runs.offsets_of(np.searchsorted(-judged, 2 * MARGIN - np.arange(judged[0] + 2 * MARGIN)))
        return cls(runs.run_at(start[order], offsets), start[order], judged, rows)


def odd_stretches(is_odd: Bools, offsets: Ints) -> tuple[Ints, Ints]:
    """The first shot and the length of each stretch of odd shots that are near enough to bear on each other."""
    odd = np.flatnonzero(is_odd)
    is_first = (np.diff(odd, prepend=-MARGIN - 1) > MARGIN) | (np.diff(runs.run_at(odd, offsets), prepend=0) != 0)
    return odd[is_first], odd[np.roll(is_first, -1)] + 1 - odd[is_first]


def left_out(walk: Walk, offsets: Ints, first: Ints, count: Ints, rate: Floats, reach: int) -> Bools:
    """The shots of the given stretches that the way leaves out, fewer than `reach` in a row.

    `rate` is each chain's share of blunders.
    """
    is_gone = np.zeros(offsets[-1], bool)
    if not len(first):
        return is_gone
    windows = _Windows.around(first, count, offsets)
    rows, row = windows.rows, runs.run_of_member(windows.rows)
    window = np.arange(len(row)) - rows[row]
    source = rows[np.maximum(row - np.arange(1, reach + 1)[:, None], 0)] + window  # (reach, cells) where a step began
    own, pair = _costs(walk, offsets, rate, windows, source)

    cost, choice = np.zeros(own.shape, np.float32), np.zeros(own.shape, np.intp)
    for cells in map(slice, rows[1:-1], rows[2:]):
        total = cost[:, source[:, cells]] + pair[..., cells]
        choice[:, cells], cost[:, cells] = total.argmin(axis=0), total.min(axis=0) + own[:, cells]

    is_skipped = (row >= MARGIN) & (row < windows.judged[window] + MARGIN)
    cell = rows[windows.judged + 2 * MARGIN - 1] + np.arange(len(windows.start))
    gap = cost[:, cell].argmin(axis=0)
    while len(cell):
        is_skipped[cell] = False
        cell, gap = source[gap, cell], choice[gap, cell]
        cell, gap = cell[row[cell] > 0], gap[row[cell] > 0]
    is_gone[(windows.start[window] + row - MARGIN)[is_skipped]] = True
    return is_gone


def _costs(walk: Walk, offsets: Ints, rate: Floats, windows: _Windows, source: Ints) -> tuple[Floats, Floats]:
    """(reach, cells) the cost of each step into a cell, and (reach, reach, cells) that of each step before with it."""
    start, judged, row = windows.start, windows.judged, runs.run_of_member(windows.rows)
    window, middle = source[0] - windows.rows[np.maximum(row - 1, 0)], start + judged // 2
    bend = runs.sums(walk.bend[runs.ranges(start, judged)], runs.offsets_of(judged)) / judged
    usual = np.maximum(np.sqrt(walk.variance[middle] * turn_variance(walk.pace[middle], walk.pace[middle])), bend)
    corner = (2 * np.log((1 + 1 / usual) / PRIORS.corner_rate)).astype(np.float32)[window]
    rarity = 2 * np.maximum(np.log(PRIORS.corner_rate / rate[windows.chain]), 1)[window]
    low, high = offsets[windows.chain][window], offsets[windows.chain + 1][window] - 1
    wanted = start[window] + row - MARGIN
    at = np.clip(wanted, low, high)

    # A blunder costs a corner and its greater rarity. An end has only one side to be judged by, so it costs more.
    may_go = walk.may_go[at] & (at == wanted) & (row > 1) & (row < judged[window] + 2 * MARGIN - 2)
    toll = np.where(may_go, corner + rarity * (1 + ((at == low) | (at == high))), np.inf)
    own = np.zeros(source.shape)
    np.cumsum(toll[source[:-1]], axis=0, out=own[1:])

    # Beyond the end of a chain a step has no length, and so makes no turn.
    step = ((walk.points[at] - walk.points[at[source]]) * ((at == wanted) & (at == wanted)[source])).astype(
        np.complex64
    )
    length, heading = np.abs(step), np.angle(step)
    variance = np.maximum(walk.variance[at], walk.variance[at[source]]).astype(np.float32)
    gaps, pace = np.arange(1, len(source) + 1)[:, None], walk.pace[middle][window]
    strain = np.maximum(length - gaps * pace, 0) ** 2 / (gaps * (walk.slack[middle][window] * pace) ** 2 + 2 * variance)
    strain = np.minimum(strain / 2, PAUSE).astype(np.float32)

    angle = np.abs(heading - heading[:, source])
    angle = np.minimum(angle, np.float32(2 * np.pi) - angle)
    spread = np.maximum(
        variance * turn_variance(length[:, source], length), (walk.bend[at] ** 2).astype(np.float32)[source]
    )
    turning = np.minimum(angle * angle / spread, corner + 2 * angle)
    # A long step is a pause if it carries the line on, and makes a turn all the stranger if not.
    stranger = np.minimum(np.minimum(strain + strain[:, source], turning), PAUSE * np.minimum(angle * angle, 1))
    return own + np.minimum(strain, PAUSE / 2), turning + stranger
