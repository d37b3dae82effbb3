"""Which samples of the passes follow which line, and where they put it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints, Points, unit
from ...base.progress import Progress
from ...geometry.neighbours import Index
from ...geometry.paths import Paths, between, moving_mean
from .sampling import Samples
from .scatter import PARALLEL

STEP = 1.5  # in scales, between samples
SIGHT = 5.0  # in steps; a pass farther from a line has nothing to do with it
ALIGNED = 0.7  # cosine
ALONG, AGAINST = 5.0, 2.5  # in slacks; how far off its line a pass may keep, in either direction
MEMORY = 16  # samples to each side, over which the error of a pass is taken as its slow offset
BESIDE = 0.7  # of its length; a stretch that keeps near another for so long runs beside it
SHORTEST = 3  # samples; a pass that follows a line for fewer only crosses it


class Matches(NamedTuple):
    sample: Ints  # rising
    node: Ints  # the nearest of the line
    along: Floats  # from that node, in steps
    aside: Floats  # to the left
    visits: Ints  # offsets of the runs in which one pass follows one line


def match(samples: Samples, chosen: Ints, lines: Paths, progress: Progress, is_told: bool = False) -> Matches:
    """The chosen samples that follow a line. With `is_told`, any that runs beside one does."""
    paths, reach = samples.paths, np.inf if is_told else SIGHT
    # Of ends that share a place, the nearer is the one whose line leads towards the sample.
    place = lines.place.copy()
    place[lines.ends] -= lines.outward(1) / 1000
    distance, near = Index(place, lines.group).nearest(paths.place[chosen], paths.group[chosen], 5, progress, reach)
    is_seen = np.isfinite(distance[:, 0])
    chosen, distance, near = chosen[is_seen], distance[is_seen], near[is_seen]
    cosine = (paths.tangent[chosen, None] * lines.tangent[near].conj()).real
    # At a hairpin, either leg may be the nearer. A pass keeps to the direction that suits it for a while.
    cost = np.array([distance**2 + np.where(sign * cosine > ALIGNED, 0, np.inf) for sign in (1, -1)])
    progress.check()
    least, stretches = cost.min(axis=2), _runs(chosen, paths.path[chosen])
    lately = moving_mean(np.subtract(*np.minimum(least, SIGHT**2)), stretches, 2 * MEMORY)
    is_opposed = np.where(np.isfinite(least).all(axis=0), lately > 0, np.isinf(least[0]))
    row = np.flatnonzero(np.isfinite(least).any(axis=0))
    sample, is_opposed = chosen[row], is_opposed[row]
    node = near[row, cost[is_opposed * 1, row].argmin(axis=1)]
    seen = (paths.place[sample] - lines.place[node]) * lines.tangent[node].conj()
    keep = np.abs(seen.real) < 1
    sample, node, seen, is_opposed = sample[keep], node[keep], seen[keep], is_opposed[keep]
    key = (paths.path[sample] * len(lines.offsets) + lines.path[node]) * 2 + is_opposed
    visits, aside = _runs(sample, key, node), seen.imag
    if not is_told:
        # Among towers or trees, the passes of one direction show that the error is larger than elsewhere.
        count, total, squares = (np.bincount(node, ~is_opposed * aside**power, len(lines.place)) for power in range(3))
        local = moving_mean(squares - total**2 / np.maximum(count, 1), lines.offsets, MEMORY)
        count = moving_mean(count, lines.offsets, MEMORY)
        local = local / (count + 1)
        slack = np.maximum(samples.slack[sample], np.sqrt(np.abs(local))[node])
        # A visit against the direction of its line is judged as a whole, as it may be on the other carriageway.
        doubt = np.sqrt(1 + 1 / np.maximum(count[node], 1))  # a line of few passes is off too
        limit = runs.sums(doubt * np.maximum(samples.lane[sample], AGAINST * slack), visits)
        is_near = np.abs(moving_mean(aside / slack, visits, MEMORY // 2)) < ALONG
        keep = np.where(is_opposed, runs.spread(np.abs(runs.sums(aside, visits)) < limit, visits), is_near)
        whole = runs.sizes_of(paths.offsets)[paths.path[sample]]
        keep &= runs.spread(runs.sums(keep, visits, np.intp), visits) >= np.minimum(SHORTEST, whole)
        sample, node, seen, visits = sample[keep], node[keep], seen[keep], np.unique(runs.offsets_after(keep, visits))
    return Matches(sample, node, seen.real, seen.imag, visits)


def _runs(sample: Ints, key: Ints, node: Ints | None = None) -> Ints:
    """The offsets of the samples that have one key, and follow each other closely, on their pass and on their line."""
    is_first = (np.diff(key, prepend=-1) != 0) | (np.diff(sample, prepend=0) > SIGHT)
    return runs.offsets_at(is_first if node is None else is_first | (np.abs(np.diff(node, prepend=0)) > 2 * SIGHT))


def tally(lines: Paths, found: Matches, values: Floats | float = 1.0) -> Floats:
    """The sum of the values at each node, each shared with the next node on its side. Ones count the passes."""
    other = np.where(found.along > 0, lines.shifted(1)[found.node], lines.shifted(-1)[found.node])
    share, count = np.abs(found.along), len(lines.place)
    return np.bincount(found.node, values * (1 - share), count) + np.bincount(other, values * share, count)


def centred(lines: Paths, samples: Samples, found: Matches) -> Paths:
    """The lines moved sideways to the mean of their passes, among which a stray one has little say.

    A pass's offset is the line's error plus a slow error of its own. The shape comes from what is left without the
    latter, so a line does not jump where a pass joins or leaves it.
    """

    def mean(values: Floats, weight: Floats, reach: int) -> Floats:
        total, say = (moving_mean(tally(lines, found, own), lines.offsets, reach) for own in (values * weight, weight))
        return total / (np.maximum(say, 0) + 1e-3)

    weight = prior = samples.weight[found.sample] * (np.abs(found.aside) < SIGHT)
    slack = samples.slack[found.sample]
    for _ in range(2):
        slow = moving_mean(found.aside - mean(found.aside, weight, 0)[found.node], found.visits, MEMORY // 2)
        weight = prior / (1 + (slow / (2 * slack)) ** 4)
    shift = mean(found.aside - slow, weight, 0) + mean(slow, weight, MEMORY // 2)
    return Paths(lines.place + 1j * lines.tangent * shift, lines.offsets, lines.group)


def settled(
    lines: Paths, samples: Samples, is_loose: Bools, is_told: bool, progress: Progress
) -> tuple[Paths, Matches]:
    """Rough lines with their kinks ironed out and their shape put back by the passes; and the passes on them."""
    every = np.arange(len(samples.fix))
    for reach in (2, 1):
        lines = _ended(lines.resampled()[0], samples, is_loose).resampled()[0]
        # Smoothing what the first smoothing took away, and adding it back, keeps bends from shrinking.
        rough, is_tip = lines.place, _turns_round(lines, ALIGNED)
        is_tip[runs.edges(lines.offsets, reach, reach)] = True
        for _ in range(2):
            rough = np.where(is_tip, 0, rough - moving_mean(rough, lines.offsets, reach))
        lines = Paths(lines.place - rough, lines.offsets, lines.group)
        found = match(samples, every, lines, progress, is_told)
        lines = centred(lines, samples, found)
    # Moving sideways never brings a sharp tip back out, after resampling has cut it off.
    tip, outward = hairpins(lines)
    place = lines.place.copy()
    place[tip] += outward * np.maximum(_shortfall(lines, tip, outward, samples), 0)
    return Paths(place, lines.offsets, lines.group), found


def _turns_round(paths: Paths, cosine: float) -> Bools:
    back, ahead = paths.tangent[paths.shifted(np.c_[[-SHORTEST, SHORTEST]])]
    return (back * ahead.conj()).real < -cosine


def hairpins(paths: Paths) -> tuple[Ints, Points]:
    """The outermost place of each hairpin, and the direction in which it points."""
    at = np.flatnonzero(_turns_round(paths, PARALLEL))
    if not len(at):
        return at, paths.place[at]
    turns = runs.offsets_of_labels(at - np.arange(len(at)) + paths.path[at])
    outward = unit(runs.sums(np.subtract(*paths.tangent[paths.shifted(np.c_[[-SHORTEST, SHORTEST]], at)]), turns))
    return at[runs.argmaxima((paths.place[at] * runs.spread(outward, turns).conj()).real, turns)], outward


def _shortfall(lines: Paths, tip: Ints, outward: Points, samples: Samples) -> Floats:
    """How far beyond each of these nodes, on average, the passes around it end or turn round."""
    if not len(tip):
        return np.zeros(0)
    paths = samples.paths
    turn, pointing = hairpins(paths)
    end, pointing = np.append(turn, paths.ends), np.append(pointing, paths.outward(SHORTEST))
    distance, near = Index(lines.place[tip], lines.group[tip]).nearest(paths.place[end], paths.group[end], 2)
    distance[(outward[near] * pointing[:, None].conj()).real < 0] = np.inf
    near = near[np.arange(len(end)), distance.argmin(axis=1)]
    counts = distance.min(axis=1) < np.maximum(SIGHT, ALONG * samples.slack[end])
    beyond = ((paths.place[end] - lines.place[tip[near]]) * outward[near].conj()).real
    beyond[: len(turn)] += 0.5  # the fixes, and then the samples, have each missed a tip by a quarter of a step
    return np.bincount(near, beyond * counts, len(tip)) / np.maximum(np.bincount(near, counts, len(tip)), 1)


def _ended(lines: Paths, samples: Samples, is_loose: Bools) -> Paths:
    """Each loose end, of (lines, 2), moved along its line to the mean of the ends of the passes around it."""
    tip, outward, size = lines.ends.ravel(), lines.outward(SHORTEST).ravel(), runs.sizes_of(lines.offsets).repeat(2)
    move = np.maximum(_shortfall(lines, tip, outward, samples), (1 - size) / 3) * is_loose.ravel()
    low, high = (tip + np.minimum(move, 0) * np.tile([-1, 1], len(tip) // 2)).reshape(-1, 2).T
    moved = between(lines.place, np.clip(np.arange(len(lines.place)), low[lines.path], high[lines.path]))
    moved[tip] += outward * np.maximum(move, 0)
    return Paths(moved, lines.offsets, lines.group)
