"""Whether the points that the likeliest way skips are really out of the way, or only an unlikely part of it."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, segment_distance, turn_angle
from ..base.chains import Chains

STRAIGHT_ON, BACK = np.radians([25, 135])
SPRINT = 1.4  # times the pace and the noise
SLIGHT = 35.0  # in noise; a shallower run is no bay
COURSE = 5  # points that show where a line was heading


def is_detour(chains: Chains, skipped: Ints, noise: Floats, pace: Floats, is_uneven: Bools) -> Bools:
    """Whether each point's run lies out of the way. One that could be walked may be a bay, or a last short leg."""
    first, last = runs.bounds_at(skipped, chains.offsets)
    streaks = runs.offsets_at((np.diff(skipped, prepend=-2) > 1) | (skipped == first))
    inner = np.clip(skipped + np.arange(-1, 2)[:, None], first + 1, last - 1)
    turns = np.abs(turn_angle(*chains.points[inner + np.arange(-1, 2)[:, None, None]]))
    turn = turns.max(axis=0)
    before, at, after = chains.points[np.clip(skipped + np.arange(-1, 2)[:, None], first, last)]
    into, out = np.abs(at - before), np.abs(after - at)
    # A long step that carries on a straight is no sprint.
    is_sprint = (np.array([into, out]) > SPRINT * (pace + noise)) & (turns[::2] > STRAIGHT_ON / 2)
    sprints = runs.maxima(is_sprint.any(axis=0), streaks)
    # Where the steps vary, only a detour tells: leaving out a point of a real path saves about one step at most.
    start, end = streaks[:-1], streaks[1:] - 1
    detour = runs.sums(out - SPRINT * (pace + 2 * noise), streaks) + into[start] - np.abs(after[end] - before[start])
    depth = segment_distance(at, runs.spread(before[start], streaks), runs.spread(after[end], streaks)) / noise
    is_slight = (runs.maxima(depth, streaks) < SLIGHT) & (skipped[start] > first[start]) & (skipped[end] < last[end])
    # Beside a detail, even a slight run is likelier to be a part of it.
    nearby = np.clip(skipped + np.arange(-2, 3)[:, None], first, last)
    is_slight &= ~runs.maxima(chains.held[nearby].any(axis=0), streaks)
    is_aside = (runs.maxima(turn, streaks) > STRAIGHT_ON) & np.where(is_uneven[start], detour > 0, sprints | is_slight)
    # After a gap in the log, the last few points carry on the course that came before.
    inward = (skipped[start] == first[start]).astype(np.intp) - (skipped[end] == last[end])
    inmost = np.where(inward > 0, skipped[end], skipped[start])
    course = chains.points[np.clip(inmost + inward * np.array([[COURSE], [1], [0]]), first[start], last[start])]
    carries_on = (inward != 0) & (np.abs(turn_angle(*course)) < STRAIGHT_ON / 2) & (runs.maxima(turn, streaks) < BACK)
    return runs.spread(is_aside & ~carries_on, streaks)
