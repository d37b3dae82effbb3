"""How widely unordered points scatter about their lines, judged where neighbourhoods look most like lines."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import runs
from ..arrays import TINY, Bools, Floats, Ints, Points
from ..progress import Progress
from ..regression import Moments
from .search import Index, evenly_chosen

SAMPLES = 160  # neighbourhoods per group and size
CHANCE = {5: 0.12, 10: 0.01, 20: 0.02}  # points per neighbourhood, and the mean score of clutter
LARGEST = max(CHANCE)  # still larger neighbourhoods have this size among ever fewer points
ROUND, SLENDER = 3.0, 7.0  # ratios of length to width that count as no line, and as wholly a line
CLEAR_SCORE = 0.93  # ends the search
NEARLY_BEST = 0.75  # the finest size wins that scores this share of the best
STEADY = 1.35  # a band's width grows less than this with twice the length; a bend's grows fourfold
NO_LINES = 0.08  # a score that clutter may reach
TWO_ROWS = 5.5  # distance between two rows of points over their scatter; one Gaussian row gives 2.7
ONE_PASS_CREDIT = 0.5  # a single pass is smooth, and says little about how far passes differ
LEAST_WIDTH = 0.02  # of the point spacing: the width given to exact points
FINEST = 1e-7  # metres; what coordinates of the size of the earth still resolve well


class _Look(NamedTuple):
    """What neighbourhoods of one size show, each by itself or summed up for each group."""

    score: Floats  # how much it is a line, from 0 to 1
    width: Floats
    spacing: Floats


def estimate_width(points: Points, offsets: Ints, track: Ints | None, progress: Progress) -> tuple[Floats, Bools]:
    """Each group's standard deviation across its lines, and whether it shows any. `track` numbers the pass of each point."""
    if not len(points):
        return np.full(len(offsets) - 1, FINEST), np.zeros(len(offsets) - 1, bool)
    score, width, spacing = map(np.array, zip(*_looks(points, offsets, track, progress)))
    group = np.arange(len(offsets) - 1)
    chosen = np.argmax(score >= NEARLY_BEST * score.max(axis=0), axis=0)
    # Smooth passes are each a line at close range, but their braid is a better one.
    is_band = np.zeros(score.shape, bool)
    is_band[:-1] = (width[1:] < STEADY * width[:-1]) & (score[:-1] > score[chosen, group])
    is_band &= (np.arange(len(score))[:, None] > chosen) & (score > 0.8)
    chosen = np.where(is_band.any(axis=0), is_band.argmax(axis=0), chosen)
    # Where nothing looks like a line, as in a survey of corners only, no points are taken for one another's noise.
    has_lines = score.max(axis=0) > NO_LINES
    return np.fmax(np.where(has_lines, width[chosen, group], LEAST_WIDTH * spacing[0]), FINEST), has_lines


def _looks(points: Points, offsets: Ints, track: Ints | None, progress: Progress) -> list[_Look]:
    """The groups seen through ever larger neighbourhoods, each until it is clearly made of lines."""
    group = runs.run_of_member(offsets)
    lottery = np.random.default_rng(0).random(len(points))
    looks: list[_Look] = []
    members, sizes, share = np.arange(len(points)), list(CHANCE), 1.0
    clear_looks = np.zeros(len(offsets) - 1, int)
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
            each = _judge(local[near], np.isfinite(distance), None if track is None else track[members[near]])
            score = (runs.sums(each.score, sampled) / np.maximum(wanted, 1) - CHANCE[size]) / (1 - CHANCE[size])
            clear_looks += score > CLEAR_SCORE
            is_open &= clear_looks < (2 if looks else 1)
            # A whole winding road can look slender, so a few large neighbourhoods prove less than many.
            score = np.maximum(score, 0) * (counts / (counts + size) if looks else 1)
            is_line = each.score >= np.minimum(0.7 - runs.spread(score, sampled), 0.5)
            width = runs.quantiles(np.where(is_line, each.width, np.nan), sampled)
            looks.append(_Look(score, width, runs.quantiles(each.spacing, sampled)))
        share, sizes = share / 2, [LARGEST]
        members = members[is_open[local_group] & (lottery[members] < share)]
    return looks


def _judge(near: Points, is_real: Bools, track: Ints | None) -> _Look:
    """What each row of (neighbourhoods, size) points shows."""
    size = near.shape[1]
    near = near - near[:, :1]
    moments = Moments.of_runs(near.ravel(), np.arange(0, near.size + 1, size), is_real.ravel() * 1.0)
    length = np.sqrt(moments.along / moments.weight)
    width = np.sqrt(moments.across / np.maximum(moments.weight - 2, 1))
    breadth = np.sqrt(moments.across / moments.weight)
    passes = size if track is None else 1 + np.count_nonzero(np.diff(np.sort(track), axis=1), axis=1)
    if size == LARGEST:
        across = np.sort(((near - moments.centre[:, None]) * moments.direction.conj()[:, None]).imag)
        # From the fourth and the seventeenth of twenty, which a few blunders do not move.
        width = np.minimum(width, 1.2 * (across[:, -4] - across[:, 3]) / 1.84)
        within, apart = _two_rows(across)
        # Two passes always make two rows, so it takes two on each side to show two carriageways.
        is_double = (apart > TWO_ROWS * within) & (passes >= 4)
        width, breadth = np.where(is_double, within, width), np.where(is_double, within, breadth)
    slenderness = (length + TINY) / (breadth + 1e-6 * length + TINY)
    score = np.clip(np.log(slenderness / ROUND) / np.log(SLENDER / ROUND), 0, 1)
    spacing = np.sqrt(12) * length / moments.weight
    return _Look(score * np.where(passes > 1, 1, ONE_PASS_CREDIT), np.maximum(width, LEAST_WIDTH * spacing), spacing)


def _two_rows(across: Floats) -> tuple[Floats, Floats]:
    """The best split of sorted, centred offsets into two rows: the scatter within them, and their distance."""
    size = across.shape[1]
    left = np.arange(size // 4, size - size // 4 + 1)
    factor = size / (left * (size - left))
    explained = np.cumsum(across, axis=1)[:, left - 1] ** 2 * factor
    most = explained.max(axis=1)
    within = np.sqrt(np.maximum((across**2).sum(axis=1) - most, 0) / (size - 3))
    return within, np.sqrt(most * factor[explained.argmax(axis=1)])
