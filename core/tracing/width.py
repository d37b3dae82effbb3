"""How widely unordered points scatter about their lines, judged where neighbourhoods first look like lines."""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import TINY, Bools, Floats, Ints, Points
from ..progress import Progress
from ..regression import Moments
from .search import Index, evenly_chosen

SAMPLES = 160  # neighbourhoods per group and size
FINE_SIZES = (5, 10, 20)  # points per neighbourhood; larger ones are the last size among ever fewer points
ROUND, SLENDER = 3.0, 7.0  # ratios of length to width that count as no line, and as wholly a line
CLEAR_SCORE = 0.85  # ends the search
NEARLY_BEST = 0.75  # the finest size wins that scores this share of the best
TWO_LINES = 5.0  # distance between two rows of points over their scatter; one Gaussian row gives 2.7
LEAST_WIDTH = 0.02  # of the point spacing: the width given to exact points
FINEST = 1e-7  # metres; what coordinates of the size of the earth still resolve well
NO_LINES = 0.15  # a score that clutter may reach
ONE_PASS_CREDIT = 0.5  # a single pass is smooth, and says little about how far passes differ


def estimate_width(points: Points, offsets: Ints, track: Ints | None, progress: Progress) -> Floats:
    """Each group's standard deviation across its lines."""
    group = runs.run_of_member(offsets)
    lottery = np.random.default_rng(0).random(len(points))
    scores: list[Floats] = []
    widths = []
    least = np.zeros(len(offsets) - 1)
    members, sizes, share = np.arange(len(points)), FINE_SIZES, 1.0
    is_open = np.ones(len(offsets) - 1, bool)
    while len(members):
        progress.check()
        local, local_group = points[members], group[members]
        index = Index(local, local_group)
        counts = np.bincount(local_group, minlength=len(is_open))
        for size in sizes:
            is_open &= (counts >= size) | (not scores)
            if not is_open.any():
                break
            wanted = np.minimum(-(-2 * counts // size), SAMPLES) * is_open
            centres, sampled = evenly_chosen(runs.offsets_of(counts), wanted)
            distance, near = index.nearest(local[centres], local_group[centres], size)
            score, width, spacing = _judge(local[near], np.isfinite(distance), None if track is None else track[members[near]])
            if not scores:
                least = LEAST_WIDTH * np.nan_to_num(runs.quantiles(spacing, sampled))
            # A whole winding road can look slender, so a few large neighbourhoods prove less than many.
            mean_score = runs.sums(score, sampled) / np.maximum(wanted, 1)
            scores.append(mean_score * (counts / (counts + 2 * size) if scores else 1))
            counts_in = (score >= runs.spread(mean_score, sampled) / 2) | (score == 1)
            widths.append(runs.quantiles(np.where(counts_in, width, np.nan), sampled))
            is_open &= mean_score < CLEAR_SCORE
        share, sizes = share / 2, FINE_SIZES[-1:]
        members = members[is_open[local_group] & (lottery[members] < share)]
    chosen = np.argmax(scores >= NEARLY_BEST * np.max(scores, axis=0), axis=0)
    width = np.array(widths)[chosen, np.arange(len(chosen))]
    # Where nothing looks like a line, as in a survey of corners only, no points are taken for one another's noise.
    return np.where(np.max(scores, axis=0) > NO_LINES, width, least) + FINEST


def _judge(near: Points, is_real: Bools, track: Ints | None) -> tuple[Floats, Floats, Floats]:
    """For (neighbourhoods, size) points: how much each is a line, from 0 to 1, its width and its spacing."""
    size = near.shape[1]
    near = near - near[:, :1]
    moments = Moments.of_runs(near.ravel(), np.arange(0, near.size + 1, size), is_real.ravel() * 1.0)
    slenderness = np.sqrt((moments.along + TINY) / (moments.across + moments.along * 1e-12 + TINY))
    score = np.clip(np.log(slenderness / ROUND) / np.log(SLENDER / ROUND), 0, 1)
    width = np.sqrt(moments.across / np.maximum(moments.weight - 2, 1))
    passes = size if track is None else 1 + np.count_nonzero(np.diff(np.sort(track), axis=1), axis=1)
    score *= np.where(passes > 1, 1, ONE_PASS_CREDIT)
    if size == FINE_SIZES[-1]:
        across = ((near - moments.centre[:, None]) * moments.direction.conj()[:, None]).imag
        # Two passes always make two rows, so it takes two on each side to show two carriageways.
        width = np.where(passes >= 4, _width_of_rows(across, width), width)
    spacing = np.sqrt(12 * moments.along / moments.weight) / moments.weight
    return score, np.maximum(width, LEAST_WIDTH * spacing), spacing


def _width_of_rows(across: Floats, width: Floats) -> Floats:
    """The scatter within two parallel rows where the centred offsets clearly fall into two, else `width`."""
    size = across.shape[1]
    left = np.arange(size // 4, size - size // 4 + 1)
    left_sum = np.cumsum(np.sort(across), axis=1)[:, left - 1]
    explained = left_sum**2 * size / (left * (size - left))
    best = explained.argmax(axis=1)
    explained = explained.max(axis=1)
    within = np.sqrt(np.maximum((across**2).sum(axis=1) - explained, 0) / (size - 3))
    apart = np.sqrt(explained * size / (left * (size - left))[best])
    return np.where(apart > TWO_LINES * within, within, width)
