"""The likeliest way through shots of which some are blunders: Viterbi's algorithm over Kalman filters.

A traveller keeps a pace, and either goes on bending much as before or turns a corner. Each shot is reached by two
ways, the best from the shot before it and the best that steps over some, and each way filters its own offset and
heading. The search runs only in windows around odd shots, and in all of those at once.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from .priors import PRIORS
from .walk import Walk

REACH = 6  # a way steps over fewer shots than this
MARGIN, ANCHOR, LONGEST = 4, 2, 48  # shots: around the odd ones of a window, that stay at its ends, and between
UNKNOWN = 2.0  # the variance of a heading that no step has shown yet


class _Ways(NamedTuple):
    """What a way has cost up to a shot, and its filter there."""

    cost: Floats
    heading: Floats
    turn: Floats  # its last
    offset: Floats  # to the left of the shot
    offset_variance: Floats
    covariance: Floats
    heading_variance: Floats  # for the next step


class _Steps(NamedTuple):
    """(REACH, cells) the steps into each cell, from one row back, two rows back and so on."""

    length: Floats
    heading: Floats
    variance: Floats
    cost: Floats  # of its length, and of the shots that it steps over
    corner: Floats  # the cost of a corner before it, but for its angle
    square: Floats  # and that of a right angle
    fineness: Floats  # one over the variance of an angle
    is_real: Floats  # 0 beyond the end of a chain


def left_out(walk: Walk, offsets: Ints, is_odd: Bools) -> Bools:
    """The shots that the way leaves out."""
    is_gone, odd = np.zeros_like(is_odd), np.flatnonzero(is_odd)
    if not len(odd):
        return is_gone
    start, sizes, chain = _windows(odd, offsets)
    # The cells are stored row by row, and the windows that reach a row are the first so many.
    rows = runs.offsets_of(np.searchsorted(-sizes, -np.arange(sizes[0])))
    row = runs.run_of_member(rows)
    window = np.arange(len(row)) - rows[row]
    source = rows[np.maximum(row - np.arange(1, REACH + 1)[:, None], 0)] + window
    shot, is_judged = start[window] + row, (row >= ANCHOR) & (row < sizes[window] - ANCHOR)
    steps = _steps(walk, shot, offsets[chain][window], offsets[chain + 1][window] - 1, is_judged, source)

    ways, choice = np.zeros((len(_Ways._fields), 2, len(row)), np.float32), np.zeros((2, len(row)), np.intp)
    filters = _Ways._make(ways)
    filters.offset_variance[:], filters.heading_variance[:] = steps.variance[0], UNKNOWN
    for cells in map(slice, rows[1:-1], rows[2:]):
        before = _Ways._make(ways.take(source[:, cells], 2))
        choice[:, cells], ways[..., cells] = _advanced(before, _Steps._make(column[:, cells] for column in steps))

    is_skipped = is_judged.copy()
    cell = rows[sizes - 1] + np.arange(len(sizes))
    way = filters.cost[:, cell].argmin(axis=0)
    while len(cell):
        is_skipped[cell] = False
        way, gap = np.divmod(choice[way, cell], REACH)
        cell = source[gap, cell]
        cell, way = cell[cell >= rows[1]], way[cell >= rows[1]]
    is_gone[shot[is_skipped]] = True
    return is_gone


def _windows(odd: Ints, offsets: Ints) -> tuple[Ints, Ints, Ints]:
    """The first shot, size and chain of each, the longest first. One may stick out of its chain."""
    chain = runs.run_at(odd, offsets)
    is_first = np.append(True, (odd[1:] - odd[:-1] > MARGIN) | (chain[1:] != chain[:-1]))
    first = odd[is_first]
    cuts, first_cut = runs.subdivided(runs.offsets_of(odd[np.append(is_first[1:], True)] + 1 - first), LONGEST)
    start, sizes = runs.spread(first - cuts[first_cut[:-1]], first_cut) + cuts[:-1], runs.sizes_of(cuts)
    order = np.argsort(-sizes, kind="stable")
    return start[order] - MARGIN, sizes[order] + 2 * MARGIN, runs.run_at(start[order], offsets)


def _steps(walk: Walk, shot: Ints, first: Ints, last: Ints, is_judged: Bools, source: Ints) -> _Steps:
    """Every shot pays for its density in the plane, as a part of the way or as a blunder."""
    at = np.minimum(np.maximum(shot, first), last)
    points, is_real = walk.points[at], at == shot
    variance, pace, slack = (column[at].astype(np.float32) for column in (walk.variance, walk.pace, walk.slack))
    step, gaps = (points - points[source]).astype(np.complex64), np.arange(1, REACH + 1, dtype=np.float32)[:, None]
    has_ends = is_real & is_real[source]
    length = np.abs(step) * has_ends
    strain = np.maximum(length - gaps * pace, 0) ** 2 / (gaps * slack * slack + 2 * variance)
    cost = np.minimum(strain, walk.pause[at].astype(np.float32) + np.log1p(strain))

    toll = np.where(walk.may_go[at] & is_real & is_judged, 2 * np.log(PRIORS.blunder_span / walk.rate[at]), np.inf)
    toll, least = toll.astype(np.float32)[source[:-1]], PRIORS.outlier * np.sqrt(2 * variance)
    backward = step.conj() / (np.abs(step) + PRIORS.finest) + (step == 0)
    for gap in range(1, REACH):
        # From the step's end or, beyond that of a chain, from its start.
        local = (step[:gap] - step[gap] * ~is_real) * backward[gap]
        beyond = local.real - np.minimum(np.maximum(local.real, 0), length[gap])
        off = np.sqrt(beyond * beyond + local.imag * local.imag)
        cost[gap] += (toll[:gap] + 2 * np.log((off + least) * (1 + np.pi / gap**0.5 / pace * off))).sum(axis=0)
    corner = 2 * np.log(2 / PRIORS.corner_rate * np.maximum(length, pace))
    fineness = 1 / (PRIORS.flattest_corner**2 + 6 * variance / (np.minimum(length, pace) ** 2 + variance))
    square = corner - np.log(PRIORS.square_corners**3 * fineness)
    return _Steps._make(np.broadcast_arrays(length, np.angle(step), variance, cost, corner, square, fineness, has_ends))


def _advanced(ways: _Ways, steps: _Steps) -> tuple[Ints, _Ways]:
    """(2, cells) the best of the (2, REACH, cells) ways with a single step, and of those with a longer one."""
    turn = steps.heading - ways.heading
    turn -= 2 * np.pi * np.rint(turn * (0.5 / np.pi))
    is_led = ways.heading_variance < UNKNOWN  # a first step may take any heading
    expected, size = PRIORS.turn_memory * ways.turn, np.abs(turn)
    swerve = (turn - expected) * is_led
    ahead, left = steps.length * np.cos(swerve), steps.length * np.sin(swerve) - ways.offset
    back, ahead = np.minimum(ahead, 0), np.maximum(ahead, 0)
    lever = ways.covariance + ahead * ways.heading_variance
    spread = ways.offset_variance + steps.variance + ahead * (ways.covariance + lever)
    as_bend = np.log(spread) + left * left / spread + back * back / (2 * steps.variance)
    as_corner = steps.corner + 2 * np.log(size + PRIORS.flattest_corner) + PRIORS.sharpness * size
    as_square = steps.square + (size - np.pi / 2) ** 2 * steps.fineness
    is_square, as_corner = as_square < as_corner, np.minimum(as_corner, as_square)
    cost = ways.cost + steps.cost + np.minimum(as_bend, as_corner) * steps.is_real

    count = cost.shape[-1]
    way, gap = np.divmod(cost[:, 1:].reshape(-1, count).argmin(axis=0), REACH - 1)
    choice = np.array([cost[:, 0].argmin(axis=0) * REACH, way * REACH + gap + 1])
    best = choice * count + np.arange(count)
    columns = cost, as_corner < as_bend, turn, expected, left, lever, spread, ways.heading, ways.heading_variance
    cost, is_corner, turn, expected, left, lever, spread, heading, doubt = (column.take(best) for column in columns)
    is_square = is_corner & is_square.take(best)
    best %= REACH * count
    length, is_real, variance = steps.length.take(best), steps.is_real.take(best), steps.variance[0]

    # After a corner, all that is known of the heading is the one step.
    is_corner |= doubt == UNKNOWN
    gain, share = lever / spread, variance / spread * ~is_corner
    change = np.where(is_corner, turn, expected + gain * left)
    turn, fresh = change * ((doubt < UNKNOWN) & ~is_square), 1 / (length * length + 2 * variance)
    gain = np.where(is_corner, length * fresh, gain)
    doubt = np.where(is_corner, 2 * variance * fresh, np.maximum(doubt - gain * lever, 0))
    doubt = np.where(is_real, np.minimum(doubt + PRIORS.turn_memory * turn * turn, 1), UNKNOWN)
    return choice, _Ways(cost, heading + change, turn, -share * left, variance * (1 - share), gain * variance, doubt)
