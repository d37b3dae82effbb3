"""Laying lines along the passes: the best supported stretch leads, and takes in the passes that follow it."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints
from ...base.progress import Progress
from ...base.results import NONE
from ...geometry.neighbours import Index, cell_keys
from ...geometry.paths import Paths, moving_mean
from .matching import ALIGNED, SHORTEST, SIGHT, centred, match, tally
from .sampling import Samples

CELL = 4.0  # in steps; about the breadth of a road's passes
TOGETHER, ALONGSIDE = 10.0, 0.85  # in breadths of a road, and of their length; the legs of a hairpin part sooner
HALF_TURN = np.radians(150)  # a leg that turns less cannot come back alongside itself


def lay_lines(samples: Samples, progress: Progress) -> tuple[Paths, Floats, Ints]:
    """Lines that cover every road once, the passes at each of their nodes, and each sample's node, or NONE."""
    paths = samples.paths
    node, is_open = np.full(len(paths.place), NONE), np.ones(len(paths.place), bool)
    far = _cells(paths, 2 * SIGHT)
    progress.check()
    leg = runs.run_of_member(_legs(samples))
    progress.check()
    support = samples.weight * np.sqrt(sum(np.bincount(cell, samples.weight)[cell] for cell in _cells(paths, CELL)))
    laid, passes = Paths(paths.place[:0], paths.offsets[:1], paths.group[:0]), np.zeros(0)
    while True:
        progress.reach(1 - is_open.mean())
        at: Ints = np.flatnonzero(is_open)
        offsets = runs.offsets_of_labels(at - np.arange(len(at)) + leg[at])
        at, offsets = _only(at, offsets, runs.sizes_of(offsets) >= SHORTEST)
        if not len(at):
            return laid, passes, node
        # Length counts, but not that of a swerve away from the others.
        score = runs.sums(support[at], offsets) ** 2 / runs.sizes_of(offsets)
        leaders, offsets = _only(at, offsets, _is_best(score, offsets, far[:, at]))
        lines = Paths(paths.place[leaders], offsets, paths.group[leaders])
        lines = centred(lines, samples, match(samples, at, lines, progress))
        found = match(samples, np.flatnonzero(is_open), lines, progress)
        node[found.sample], node[leaders] = len(passes) + found.node, len(passes) + np.arange(len(leaders))
        is_open[found.sample] = is_open[leaders] = False
        passes = np.r_[passes, np.maximum(moving_mean(tally(lines, found), offsets, int(SIGHT)), 1)]
        laid = laid.joined(lines)


def _only(at: Ints, offsets: Ints, keep: Bools) -> tuple[Ints, Ints]:
    return at[runs.spread(keep, offsets)], runs.offsets_of(runs.sizes_of(offsets)[keep])


def _cells(paths: Paths, size: float) -> Ints:
    """(3, places) the squares of three staggered grids. Places within a third of `size` share one at least."""
    keys = (cell_keys(paths.place / size + shift * (1 + 1j) / 3, paths.group) for shift in range(3))
    return np.array([np.unique(own, return_inverse=True)[1] for own in keys])


def _is_best(score: Floats, offsets: Ints, cells: Ints) -> Bools:
    """The runs that no better one comes near, which can therefore all lead at once."""
    rank = runs.spread(np.argsort(np.argsort(score, kind="stable")), offsets)
    rising, is_beaten = np.argsort(rank, kind="stable"), np.zeros(len(rank), bool)
    for cell in cells:
        best = np.empty(cell.max() + 1, np.intp)
        best[cell[rising]] = rank[rising]
        is_beaten |= best[cell] > rank
    return ~runs.maxima(is_beaten, offsets)


def _legs(samples: Samples) -> Ints:
    """The offsets of stretches that do not come back along themselves. A flight of switchbacks stays in one."""
    paths, offsets = samples.paths, _half_turns(samples.paths)
    cut, sizes = offsets[1:-1], runs.sizes_of(offsets)
    lane = np.maximum(samples.lane[cut], 2 * samples.slack[cut])
    span = np.minimum(sizes[:-1], sizes[1:])
    within, away = runs.offsets_of(span), runs.ranges(0 * span, span)
    turn = runs.run_of_member(within)
    before, after, is_near = cut[turn] - 1 - away, cut[turn] + away, away < 2 * TOGETHER * lane[turn]
    heading = paths.tangent[before].conj()
    turns_round = runs.sums(is_near * ((paths.tangent[after] * heading).real + ALIGNED), within) < 0
    turns_round &= paths.path[cut] == paths.path[cut - 1]
    side = runs.sums(is_near * ((paths.place[after] - paths.place[before]) * heading).imag, within)
    # The legs of a hairpin part for good.
    apart = Index(paths.place[after], turn).nearest(paths.place[before], turn, 1, within=2 * SIGHT)[0][:, 0]
    together = runs.sums(apart < lane[turn], within, np.intp)
    is_hairpin = turns_round & (together < np.minimum(TOGETHER * lane, ALONGSIDE * span))
    # Two turns to the same side make a loop.
    side = np.sign(side) * is_hairpin
    is_hairpin[1:] &= side[1:] != side[:-1]
    return np.delete(offsets, 1 + np.flatnonzero(is_hairpin))


def _half_turns(paths: Paths) -> Ints:
    """The offsets of the passes, cut in the middle of their turns until none turns round."""
    heading, offsets = np.unwrap(np.angle(paths.tangent)), paths.offsets
    while True:
        left, right = runs.argmaxima(heading, offsets), runs.argmaxima(-heading, offsets)
        turns = heading[left] - heading[right] > HALF_TURN
        if not turns.any():
            return offsets
        start, size = np.minimum(left, right)[turns] + 1, np.abs(left - right)[turns]
        at, within = runs.ranges(start, size), runs.offsets_of(size)
        halfway = runs.spread((heading[left] + heading[right])[turns] / 2, within)
        crosses = (heading[at] > halfway) != (heading[at - 1] > halfway)
        offsets = np.union1d(offsets, at[runs.argmaxima(crosses, within)])
