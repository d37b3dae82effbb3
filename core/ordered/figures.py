"""Figures from coded shots: where each begins, ends and closes, and the arcs between its curve commands."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, squared, turn_angle
from ..base.options import Closing, FitOptions, Role
from .codes import CodeTable, Command, Problem

SAME_PLACE = 0.05  # metres: a pole set twice on one mark
NEARBY = 3  # steps on each side that show the spacing
# In nearby steps. Chosen on a coded river survey with its commands removed; see docs/codes.md.
JUMP, JUMP_ASIDE, JUMP_AHEAD = 5.0, 3.0, 15.0
AWAY = 30  # shots of other codes; after more, the crew has been working elsewhere
LONGER_STEPS = 0.9  # the quantile
# The turns at both ends of a step: under AHEAD it is a long straight, and within SQUARE of a right angle a long wall.
AHEAD, ASIDE, SQUARE = np.radians([25, 45, 5])
MOST_SWEEP = np.radians(330)  # between two shots; the circle is then four times as wide as they are apart


@dataclass(frozen=True)
class Figures:
    """The shots of figure k are `shot[offsets[k]:offsets[k + 1]]`. A ring does not repeat its first."""

    shot: Ints
    commands: Ints
    offsets: Ints
    code: Ints  # (figures,)
    is_ring: Bools  # (figures,)
    repeats: Ints  # (k, 2) a shot that closed a ring by repeating its first, and that figure
    problems: Ints  # (k, 2) a shot and a `Problem`


def find_figures(points: Points, table: CodeTable, role: Ints, options: FitOptions) -> Figures:
    """The figures of two places or more, by code and then in the order in which they were begun."""
    order = np.argsort(table.code.astype(np.min_scalar_type(len(table.names))), kind="stable")
    shot, code, commands = table.shot[order], table.code[order], table.commands[order]
    shot, code, commands = _without_dropped(shot, code, commands, role[shot] == Role.DROP)
    at, joins = points[shot], role[shot] == Role.JOIN
    begins, ends, closes, continues = (
        commands & own.value > 0 for own in (Command.BEGIN, Command.END, Command.CLOSE, Command.CONTINUE)
    )
    stops = ends | (closes & ~begins)
    is_first = (np.diff(code, prepend=-1) != 0) | (begins | (np.roll(stops, 1) & ~continues)) & ~joins
    is_first |= role[shot] == Role.BREAK
    is_idle = continues & ~stops & ~np.roll(stops, 1)
    continues |= joins

    # Commands are obeyed. Only what the crew left open, at its start or by forgetting an end, can break at a jump.
    offsets = runs.offsets_at(is_first)
    first, last = offsets[:-1], offsets[1:] - 1
    is_open = ~begins[first] | (~stops[last] & ends.any())
    is_open &= ~runs.maxima(closes, offsets) & (np.abs(at[last] - at[first]) > SAME_PLACE)
    is_open |= ~begins[first] & bool(options.max_gap)
    orphans = last[ends[last] & ~closes[last] & ~begins[first]]
    if is_open.any():
        is_first |= runs.spread(is_open, offsets) & ~continues & _jumps(points, shot, offsets, options.max_gap)
        offsets = runs.offsets_at(is_first)
        first, last = offsets[:-1], offsets[1:] - 1

    extent = runs.maxima(np.abs(at - runs.spread(at[first], offsets)), offsets)
    is_line, is_told = extent > 0, runs.maxima(closes, offsets)
    is_repeat = (last - first >= 3) & (np.abs(at[last] - at[first]) <= np.minimum(SAME_PLACE, extent / JUMP_AHEAD))
    is_ring = (is_told | is_repeat | (options.closing == Closing.ALWAYS)) & (last - first >= 2) & is_line
    is_ring &= options.closing != Closing.NEVER
    is_repeat &= is_ring
    commands[first[is_repeat]] |= commands[last[is_repeat]] & Command.END_CURVE.value
    keep = runs.spread(is_line, offsets)
    keep[last[is_repeat]] = False
    problems = listed(
        (shot[orphans], Problem.END_WITHOUT_BEGIN),
        (shot[first[~is_line & begins[first]]], Problem.SINGLE_SHOT),
        (shot[last[is_told & (last - first < 2)]], Problem.CANNOT_CLOSE),
        (shot[last[is_idle[last] & ~is_ring & (last - first >= 2)]], Problem.CONTINUES_NOTHING),
    )
    repeats = np.column_stack([shot[last[is_repeat]], np.flatnonzero(is_repeat[is_line])])
    offsets = runs.offsets_of((last - first + 1 - is_repeat)[is_line])
    return Figures(shot[keep], commands[keep], offsets, code[first[is_line]], is_ring[is_line], repeats, problems)


def _without_dropped(shot: Ints, code: Ints, commands: Ints, is_dropped: Bools) -> tuple[Ints, Ints, Ints]:
    """The next shot of its figure begins what a dropped one began, and the shot before ends what it ended."""
    opening, closing = Command.BEGIN | Command.BEGIN_CURVE, Command.END | Command.CLOSE | Command.END_CURVE
    for step, handed_on, barrier in (1, opening, Command.END), (-1, closing, Command.BEGIN):
        for row in np.flatnonzero(is_dropped)[::step].tolist():
            if 0 <= row + step < len(shot) and code[row + step] == code[row] and not commands[row] & barrier.value:
                commands[row + step] |= commands[row] & handed_on.value
    return shot[~is_dropped], code[~is_dropped], commands[~is_dropped]


def listed(*found: tuple[Ints, Problem]) -> Ints:
    return np.concatenate([np.column_stack([shots, np.full(len(shots), int(problem))]) for shots, problem in found])


def _jumps(points: Points, shot: Ints, offsets: Ints, max_gap: float | None) -> Bools:
    """The shots that lie much further from the one before than the shots around them lie apart."""
    at, sizes = points[shot], runs.sizes_of(offsets)
    steps = np.abs(at - np.roll(at, 1))
    if max_gap:
        return steps > max_gap
    steps[offsets[:-1]] = np.nan
    is_resumed = (np.diff(shot, prepend=0) > 1) & (steps > 0)
    is_scattered = 2 * runs.sums(is_resumed, offsets, np.intp) >= sizes  # as in cross-sections
    usual = runs.quantiles(np.where(steps > SAME_PLACE, steps, np.nan), offsets)
    # A few shots, taken now and then, show no spacing of their own. The crew's longer steps stand in.
    is_rare = is_scattered & (sizes <= 2 * NEARBY)
    if is_rare.any():
        usual[is_rare] = np.fmin(usual[is_rare], np.quantile(np.abs(np.diff(points[np.unique(shot)])), LONGER_STEPS))

    long = np.flatnonzero(steps > JUMP_ASIDE * runs.spread(usual, offsets))
    run = runs.run_at(long, offsets)
    first, last = offsets[run], offsets[run + 1] - 1
    around = long + np.r_[-NEARBY:0, 1 : NEARBY + 1][:, None]
    nearby = np.where((around > first) & (around <= last) & ~is_rare[run], steps[np.clip(around, first, last)], 0)
    spacing = np.maximum(np.sort(nearby, axis=0)[-2], usual[run])  # the longest may be another jump

    turn = np.abs(turn_angle(np.roll(at, 1), at, np.roll(at, -1)))
    turn[runs.edges(offsets, 1, 1)] = np.nan
    turns = turn[np.array([long - 1, long])]
    # Where shots follow a line, and do not just mark its corners, a step aside starts the next line.
    is_aside = (turns > ASIDE).all(axis=0) & (2 * runs.sums(turn < AHEAD, offsets, np.intp) > sizes)[run]
    limit = np.where(is_aside | (is_resumed[long] & ~is_scattered[run]), JUMP_ASIDE, JUMP)
    is_side = (np.fmax(*np.abs(turns - np.pi / 2)) < SQUARE) & (limit == JUMP)
    limit[is_side | (np.fmax(*turns) < AHEAD)] = JUMP_AHEAD
    limit[shot[long] - shot[long - 1] > np.maximum(sizes[run], AWAY)] = JUMP_ASIDE
    spacing[is_aside] = usual[run[is_aside]]
    is_jump = np.zeros(len(at), bool)
    is_jump[long] = steps[long] > limit * spacing
    return is_jump


def sweep_of_curves(vertices: Points, commands: Ints, offsets: Ints, is_ring: Bools) -> tuple[Floats, Ints]:
    """The turn of the arc that leaves each vertex; and the vertices with a `Problem`. A ring repeats its first vertex.

    An arc follows the circles through its two ends and the shot of the curve on either side. A curve of only two
    shots is tangent to the straights beside it, and one that is never ended has three shots.
    """
    begins, ends, is_inner = (
        commands & own.value > 0 for own in (Command.BEGIN_CURVE, Command.END_CURVE, Command.ON_CURVE)
    )
    first, last = offsets[:-1], offsets[1:] - 1
    ends[first[is_ring]] = begins[last[is_ring]] = False  # there, a curve ends on arriving and begins on leaving
    marks, start = np.append(np.flatnonzero(begins | ends), len(vertices)), np.flatnonzero(begins)
    line, following = runs.run_at(start, offsets), marks[np.searchsorted(marks, start, "right")]
    is_ended = (following <= last[line]) & np.append(ends, False)[following]
    is_round = is_ring[line] & (start == first[line]) & (following > last[line])
    stop = np.minimum(np.where(is_ended | is_round, following, np.minimum(start + 2, following)), last[line])
    ends[stop[is_ended]] = False

    is_curved = np.zeros(len(vertices), bool)
    is_curved[runs.ranges(start, stop - start)] = True
    is_inner |= is_curved & ~begins
    is_inner[first] = is_inner[last] = False
    edge = np.flatnonzero(is_curved | is_inner | np.roll(is_inner, -1))
    line = runs.run_at(edge, offsets)
    a, b = vertices[edge], vertices[edge + 1]
    before = vertices[np.where(edge > first[line], edge - 1, np.where(is_ring[line], last[line] - 1, edge))]
    after = vertices[np.where(edge + 1 < last[line], edge + 2, np.where(is_ring[line], first[line] + 1, edge + 1))]

    # Half the sweep is the angle under which a point of the circle sees the chord, or that from a tangent to it.
    is_on = np.array([is_inner[edge], is_inner[edge + 1]])
    seen = [np.angle((b - third) * (a - third).conj()) for third in (before, after)]
    half = np.where(is_on, seen, [turn_angle(before, a, b), turn_angle(a, b, after)])
    weight = np.array([squared(a - before), squared(after - b)]) * (is_on | ~is_on.any(axis=0)) * (a != b)
    sweep = np.zeros(len(vertices))
    sweep[edge] = 2 * (half * weight).sum(axis=0) / (weight.sum(axis=0) + TINY)
    # Shots in a row lie on no circle. Where they double back nearly in a row, it would be far larger than the survey.
    doubles_back = np.flatnonzero(np.abs(sweep) > MOST_SWEEP)
    sweep[doubles_back] = sweep[np.abs(sweep) < 2e-6] = 0
    too_short = np.r_[start[stop == start], edge[~weight.any(axis=0) & (a != b)]]
    return sweep, listed(
        (np.flatnonzero(ends), Problem.CURVE_WITHOUT_BEGIN),
        (too_short, Problem.CURVE_TOO_SHORT),
        (doubles_back, Problem.CURVE_DOUBLES_BACK),
    )
