"""Long steps: a real gap ends a line, while a wild fix leaves and comes back."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, turn_angle
from ..base.chains import Chains
from ..model.evidence import shows_noise
from ..model.priors import PRIORS
from .motion import IN_LINE, kept_up
from .times import is_on_time

GAP = 15.0  # in long but ordinary steps
ORDINARY = 0.9  # the quantile of the steps that is long but ordinary
WILD = 3000.0  # in middling steps; a longer one is never ordinary, however many there are
FEW_STEPS = 20  # fewer say little about the spacing, so the limit grows
NEARBY = 6  # steps on each side that show the spacing where it differs from the group's
LONGEST_EXCURSION = 30  # points
LONGEST_FALSE_START = 5  # points before or after the track proper, as when a receiver first locks on
HAND_SHOT = 100  # points; in a clean survey with fewer, a long step is a long side
BACK = np.radians(135)  # a long step that turns more leads back, to shoot the rest of a line from its other end
BRIDGE = 3  # points on each side of a long step, of which some may be blunders
ROUNDS = 4  # of removing wild fixes, which can hide each other


def cut_at_gaps(groups: Chains, max_gap: float | None, time: Floats) -> tuple[Bools, Bools]:
    """For each point: whether it is a wild fix and, if not, whether it starts a chain. `time` goes by source."""
    size = len(groups.points)
    steps = _steps(groups.points, groups.offsets)
    limit = np.full(len(groups), max_gap) if max_gap else _automatic_limit(steps, groups.offsets)
    is_wild, is_first = np.zeros(size, bool), np.zeros(size + 1, bool)
    is_first[groups.offsets] = True

    broken = np.flatnonzero(runs.maxima(steps, groups.offsets) > limit)
    index, limit = runs.ranges(groups.offsets[broken], groups.sizes[broken]), limit[broken]
    part = groups.take(broken)
    for attempt in range(ROUNDS + 1):
        if not len(broken):
            break
        gaps = _gaps(part, limit, time[part.source], is_automatic=not max_gap)
        pieces = np.union1d(part.offsets, gaps)
        wild = runs.spread(_is_wild(part, pieces, limit, is_automatic=not max_gap), pieces)
        if attempt == ROUNDS or not wild.any():
            is_first[
                index[np.append(part.offsets[:-1], _lasting(part, gaps, pieces if max_gap else part.offsets, limit))]
            ] = True
            break
        is_wild[index[wild]] = True
        part, index = part.keeping(~wild), index[~wild]
    return is_wild, is_first[:-1]


def _steps(points: Points, offsets: Ints) -> Floats:
    """The distance from each point to the one before it; zero at the start of a run."""
    steps = np.zeros(len(points) + 1)
    np.abs(points[1:] - points[:-1], out=steps[1:-1])
    steps[offsets] = 0
    return steps[:-1]


def _automatic_limit(steps: Floats, offsets: Ints) -> Floats:
    count = np.maximum(runs.sizes_of(offsets) - 1, 1)
    # The two longest steps may lead to a wild fix and back. Rank 0 is the zero at the start.
    rank = np.maximum(np.minimum(np.floor(ORDINARY * count), count - 2), 1)
    ordinary, middling = runs.quantiles(steps, offsets, np.array([rank - 1e-9, np.ceil(count / 2)]) / count)
    ordinary = np.minimum(ordinary, WILD * middling)
    return GAP * np.fmax(ordinary, 0) * np.maximum(FEW_STEPS / count, 1) ** 2


def _gaps(groups: Chains, limit: Floats, time: Floats, is_automatic: bool) -> Ints:
    """The points that follow a gap."""
    points, offsets = groups.points, groups.offsets
    steps = _steps(points, offsets)
    is_long = steps > runs.spread(limit, offsets)
    at = np.flatnonzero(is_long)
    if not is_automatic:
        return at

    # Where the receiver simply moves faster, most steps on one side are long too, or two in a row go on in line.
    first, last = runs.bounds_at(at, offsets)
    sides = at + np.arange(1, NEARBY + 1)[:, None] * np.array([-1, 1])[:, None, None]
    travel = np.roll(kept_up(runs.steps(points, offsets), np.roll(steps, -1), offsets, 2 * IN_LINE), 1)
    travel *= travel < PRIORS.longest_pace
    is_within, sides = (sides > first) & (sides <= last), np.clip(sides, first, last)
    is_gap = steps[at] > GAP * np.sort(steps[sides] * is_within, axis=1)[:, 1].max(axis=0)
    is_gap &= steps[at] > PRIORS.leap * np.maximum(travel[at], travel[sides].max(axis=(0, 1)))
    is_gap &= ~is_on_time(groups, time)[at - 1]

    # A clean survey has no points along a straight, however long.
    group = runs.run_at(at, offsets)
    around = points[np.clip(at + np.arange(-2, 2)[:, None], first, last)]
    turn = np.abs(turn_angle(around[:2], around[1:3], around[2:])).max(axis=0)
    is_tangent = (turn < IN_LINE) & (at - 2 >= first) & (at < last)
    is_side = (last - first < HAND_SHOT) & (steps[at] < runs.sums(steps * ~is_long, offsets)[group]) & (turn < BACK)
    # An outline returns right to its start, as no receiver does, unless both ends are wild. It has no needles.
    is_needle = GAP * np.abs(around[2:] - around[:2]).min(axis=0) < steps[at]
    is_open = (np.abs(points[first] - points[last]) > PRIORS.worst_survey) | is_long[first + 1] & is_long[last]
    is_gap &= is_open | is_needle
    is_doubtful = is_gap & (is_tangent | is_side)
    asked, row = np.unique(group[is_doubtful], return_inverse=True)
    doubted = groups.take(asked)
    is_gap[is_doubtful] = shows_noise(doubted.points, doubted.offsets)[row]
    return at[is_gap]


def _lasting(groups: Chains, gaps: Ints, pieces: Ints, limit: Floats) -> Ints:
    """The gaps that no nearby points bridge: the step between two blunders can be long, but the track goes on."""
    first, last = runs.bounds_at(gaps - 1, pieces)[0], runs.bounds_at(gaps, pieces)[1]
    inward = np.arange(BRIDGE)[:, None]
    before, after = groups.points[np.maximum(gaps - 1 - inward, first)], groups.points[np.minimum(gaps + inward, last)]
    nearest = np.abs(before[:, None] - after).min(axis=(0, 1))
    step = np.abs(after[0] - before[0])
    return gaps[(nearest > limit[runs.run_at(gaps, groups.offsets)]) | (nearest > 0.7 * step)]


def _is_wild(groups: Chains, pieces: Ints, limit: Floats, is_automatic: bool) -> Bools:
    """For each piece between gaps, whether it is made of wild fixes."""
    sizes, group = runs.sizes_of(pieces), runs.run_at(pieces[:-1], groups.offsets)
    first_piece = np.searchsorted(pieces, groups.offsets)
    is_minor = (4 * sizes <= runs.maxima(sizes, first_piece)[group]) & ~runs.maxima(groups.role > 0, pieces)
    is_single = (sizes == 1) & (runs.maxima(sizes, first_piece)[group] > 1) & (groups.role[pieces[:-1]] == 0)
    opens, closes = pieces[:-1] == groups.offsets[group], pieces[1:] == groups.offsets[group + 1]
    # An end may be alone only because the fix next to it is wild.
    is_single &= ~(opens & np.roll(is_single, -1)) & ~(closes & np.roll(is_single, 1))
    left, resumed = groups.points[pieces[:-1] - 1], groups.points[np.minimum(pieces[1:], pieces[-1] - 1)]
    comes_back = ~opens & ~closes & (np.abs(resumed - left) < limit[group] * (1 + sizes / GAP))
    detour = np.minimum(np.abs(groups.points[pieces[:-1]] - left), np.abs(resumed - groups.points[pieces[1:] - 1]))
    is_excursion = comes_back & (sizes <= LONGEST_EXCURSION) & (detour > np.abs(resumed - left) / 2)
    is_false_start = is_automatic & (opens | closes) & (sizes <= LONGEST_FALSE_START)
    return np.where(runs.maxima(is_single, first_piece)[group], is_single, is_minor & (is_excursion | is_false_start))
