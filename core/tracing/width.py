"""How widely unordered points scatter about their lines, judged where neighbourhoods look most like lines."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.progress import Progress
from ..geometry.moments import Moments
from ..geometry.neighbours import Index, evenly_chosen

SAMPLES = 160  # neighbourhoods per group and size
CHANCE = {5: 0.16, 10: 0.01, 20: 0.02}  # points per neighbourhood, and the mean score of clutter
LUCK = {5: 0.7, 10: 0.15, 20: 0.0}  # by how much the narrowest few of that size understate the width
LARGEST = max(CHANCE)  # still larger neighbourhoods have this size among ever fewer points
ROUND, SLENDER = 3.0, 7.0  # ratios of length to width that count as no line, and as wholly a line
CLEAR_SCORE = 0.93  # ends the search
NEARLY_BEST = 0.75  # the finest size wins that scores this share of the best
NO_LINES = 0.03  # a score that clutter may reach
TWO_ROWS = 5.5  # distance between two rows of points over their scatter; one Gaussian row gives 2.7
LEAST_WIDTH = 0.02  # of the point spacing: the width given to exact points
FINEST = 1e-7  # metres; what coordinates of the size of the earth still resolve well


class _Look(NamedTuple):
    """What neighbourhoods of one size show, each by itself or summed up for each group."""

    score: Floats  # how much it is a line, from 0 to 1
    width: Floats
    spacing: Floats


def estimate_width(points: Points, offsets: Ints, progress: Progress) -> tuple[Floats, Bools]:
    """Each group's standard deviation across its lines, and whether it shows any."""
    if not len(points):
        return np.full(len(offsets) - 1, FINEST), np.zeros(len(offsets) - 1, bool)
    score, width, spacing = map(np.array, zip(*_looks(points, offsets, progress)))
    group = np.arange(len(offsets) - 1)
    is_clear = score >= NEARLY_BEST * score.max(axis=0)
    # Among close rows few neighbourhoods keep to one, and a long field looks like a line. Chance is never so precise.
    is_clear[0] |= (score[0] > CHANCE[5]) & (width[0] < 2 * LEAST_WIDTH * spacing[0])
    chosen = is_clear.argmax(axis=0)
    # Where nothing looks like a line, as in a survey of corners only, no points are taken for one another's noise.
    has_lines = score.max(axis=0) > NO_LINES
    return np.fmax(np.where(has_lines, width[chosen, group], LEAST_WIDTH * spacing[0]), FINEST), has_lines


def _looks(points: Points, offsets: Ints, progress: Progress) -> list[_Look]:
    """The groups seen through ever larger neighbourhoods, each until it is clearly made of lines."""
    group = runs.run_of_member(offsets)
    lottery = np.random.default_rng(0).random(len(points))[np.arange(len(points)) - offsets[group]]  # as if alone
    looks: list[_Look] = []
    members, sizes, share = np.arange(len(points)), list(CHANCE), 1.0
    is_open = np.ones(len(offsets) - 1, bool)
    while len(members):
        progress.check()
        local, local_group = points[members], group[members]
        index = Index(local, local_group)
        counts = np.bincount(local_group, minlength=len(is_open))
        for size in sizes:
            is_open &= (counts >= size) | (not looks)
            if not is_open.any():
                break
            wanted = np.minimum(-(-2 * counts // size), SAMPLES) * is_open
            centres, sampled = evenly_chosen(runs.offsets_of(counts), wanted)
            distance, near = index.nearest(local[centres], local_group[centres], size)
            each = _judge(local[near], np.isfinite(distance), sampled)
            score = (runs.sums(each.score, sampled) / np.maximum(wanted, 1) - CHANCE[size]) / (1 - CHANCE[size])
            is_open &= score <= CLEAR_SCORE
            # A whole winding road can look slender, so a few large neighbourhoods prove less than many.
            score = np.maximum(score, 0) * (counts / (counts + size) if looks else 1)
            least = np.minimum(np.minimum(0.7 - score, 0.5), runs.maxima(each.score, sampled))  # the best always counts
            is_line = each.score >= runs.spread(least, sampled)
            width = runs.quantiles(np.where(is_line, each.width, np.nan), sampled)
            # Where few neighbourhoods pass for lines, the small ones among them are the luckily narrow.
            width = width * (1 + LUCK[size] * (1 - score))
            looks.append(_Look(score, width, runs.quantiles(each.spacing, sampled)))
        share, sizes = share / 2, [LARGEST]
        members = members[is_open[local_group] & (lottery[members] < share)]
    return looks


def _judge(near: Points, is_real: Bools, sampled: Ints) -> _Look:
    """What each row of (neighbourhoods, size) points shows. `sampled` says which rows belong to one group."""
    size = near.shape[1]
    near = near - near[:, :1]
    moments = Moments.of_runs(near.ravel(), np.arange(0, near.size + 1, size), is_real.ravel() * 1.0)
    length, breadth = np.sqrt(moments.along / moments.weight), np.sqrt(moments.across / moments.weight)
    width = np.sqrt(moments.across / np.maximum(moments.weight - 2, 1))
    if size == LARGEST:
        seen = (near - moments.centre[:, None]) * moments.direction.conj()[:, None]
        across = np.sort(_straightened(seen, is_real))
        # The fourth and the seventeenth of twenty, which a few blunders do not move, lie 1.7 deviations apart.
        width = np.minimum(width, 1.2 * (across[:, -4] - across[:, 3]) / 1.7)
        within, is_double = _two_rows(seen, sampled)
        width, breadth = np.where(is_double, within, width), np.where(is_double, within, breadth)
    slenderness = (length + TINY) / (breadth + 1e-6 * length + TINY)
    score = np.clip(np.log(slenderness / ROUND) / np.log(SLENDER / ROUND), 0, 1)
    spacing = np.sqrt(12) * length / moments.weight
    return _Look(score, np.maximum(width, LEAST_WIDTH * spacing), spacing)


def _straightened(seen: Points, is_left: Bools) -> Floats:
    """The offsets across each neighbourhood, less the parabola that its left and its other points share."""

    def within_rows(values: Floats) -> Floats:
        left, right = ((values * side).sum(axis=1) / np.maximum(side.sum(axis=1), 1) for side in (is_left, ~is_left))
        return values - np.where(is_left, left[:, None], right[:, None])

    along, across = seen.real / (np.abs(seen.real).max(axis=1, keepdims=True) + TINY), seen.imag
    for shape in (along, along**2):
        varying = within_rows(shape)
        across = across - shape * ((varying * across).sum(axis=1) / ((varying**2).sum(axis=1) + TINY))[:, None]
    return across - across.mean(axis=1, keepdims=True)


def _two_rows(seen: Points, sampled: Ints) -> tuple[Floats, Bools]:
    """The scatter within the best two rows of each neighbourhood, and whether those are carriageways."""
    across = np.sort(_straightened(seen, _straightened(seen, seen.imag > 0) > 0))
    size = across.shape[1]
    left = np.arange(size // 4, size - size // 4 + 1)
    factor = size / (left * (size - left))
    explained = np.cumsum(across, axis=1)[:, left - 1] ** 2 * factor
    most = explained.max(axis=1)
    within = np.sqrt(np.maximum((across**2).sum(axis=1) - most, 0) / (size - 4))
    apart = np.sqrt(most * factor[explained.argmax(axis=1)])
    # Carriageways keep their distance all along. Passes that drift apart for a while do not.
    usual = runs.spread(runs.quantiles(apart, sampled), sampled)
    is_double = (apart > TWO_ROWS * within) & (np.abs(apart - usual) < 0.2 * usual)
    is_typical = runs.sums(is_double, sampled, np.intp) > runs.sizes_of(sampled) / 2
    return within, is_double & runs.spread(is_typical, sampled)
