"""A line that holds a minority of a group's points. Ridges join a mixture one at a time, for as long as they pay."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base.arrays import TINY, Bools, Floats, Ints, weighted_sums
from ..base.inputs import NEAREST
from ..hough.tiles import FEWEST
from .batch import SAMPLE, Batch, Estimate, Lines, at_rank
from .mixture import Mixture, Ridges
from .starts import PAIRED_SAMPLE, densest, hough_strips

QUICK_SAMPLE, THOROUGH_SAMPLE = 256, 10_000  # points on which rivals are compared; all enter the last steps
BULK = 0.95  # of the points; those twice as far out as these do not count toward the clutter's area
HULL = np.exp(2j * np.pi * np.linspace(0, 1, 16, endpoint=False))  # the directions of its corners
LEAST_WIDTH = 1e-7  # of the group's extent
MAX_RIDGES = 8
TRIAL_STEPS, FINAL_STEPS = 6, 60
ROUGHLY, SETTLED = 0.3, 0.02  # nats; a step that gains less ends a trial, and the final fit
LEAST_ELONGATION, SLENDER = 2, 12  # a rounder ridge is a blob; one between may be blobs in a row, or clutter
LEAST_INFORMATION = 0.05  # of what the points would give if it were known which are the line's


def search_lines(batch: Batch, guess: Lines, thorough: bool) -> Iterator[tuple[Ints, Estimate]]:
    """The rows in which a line stands out from clutter and blobs, and those lines, a few rows at a time.

    A quick search tries pairs of points, and finds a line with about a sixth of them. A thorough one also tries the
    seeds of the Hough transform, and goes on after the first line, since blobs and other lines would pull at it.
    """
    sample = batch.first(THOROUGH_SAMPLE if thorough else QUICK_SAMPLE)
    rows, mixture = np.arange(len(batch)), _as_clutter(sample, guess)
    strips = hough_strips(sample) if thorough else np.zeros((len(batch), 0, sample.points.shape[1]), bool)
    for _ in range(MAX_RIDGES):
        # Where one point fixes a line, pairs are cheap enough to find those that the strongest seeds are not.
        starts = densest(mixture, SAMPLE if thorough and batch.unknowns < 2 else PAIRED_SAMPLE)
        larger, pays = _with_next_ridge(mixture, np.hstack([starts, strips[rows]]))
        yield from _lines_of(mixture, ~pays, batch, rows)
        if not pays.any():
            return
        rows, mixture = rows[pays], larger.take(pays).refined(2 * TRIAL_STEPS, ROUGHLY)
        if thorough:
            is_stout = (mixture.ridges.obeys & (mixture.ridges.elongation < SLENDER))[:, -1]
            if is_stout.any():
                mixture.put(is_stout, _or_blob(mixture.take(is_stout)))
            is_done = np.sum(mixture.ridges.elongation > SLENDER / 2, axis=1) > 1
        else:
            is_done = _is_line(mixture.ridges).any(axis=1)
        yield from _lines_of(mixture, is_done, batch, rows)
        if is_done.all():
            return
        rows, mixture = rows[~is_done], mixture.take(~is_done)
    yield from _lines_of(mixture, np.ones(len(rows), bool), batch, rows)


def _as_clutter(sample: Batch, guess: Lines) -> Mixture:
    """All the points as uniform clutter, within the convex hull of those that are not far out."""
    local = guess.local(sample.points)
    local -= (sample.median(local.real) + 1j * sample.median(local.imag))[:, None]
    distance = np.where(sample.is_point, np.abs(local), np.inf)
    radius = 2 * at_rank(np.sort(distance), (BULK * (sample.sizes - 1)).astype(np.intp))
    local *= distance <= radius[:, None]
    hull = np.take_along_axis(local, (local[:, None] * HULL.conj()[:, None]).real.argmax(axis=2), 1)
    area = np.sum(hull.conj() * np.roll(hull, -1, axis=1), axis=1).imag / 2
    least_width = np.maximum(sample.least_noise, LEAST_WIDTH * radius + NEAREST)
    return Mixture.of_clutter(sample, area + (2 * radius + least_width) * least_width, least_width)


def _is_line(ridges: Ridges) -> Bools:
    return ridges.obeys & (ridges.elongation >= LEAST_ELONGATION) & (ridges.total > FEWEST)


def _with_next_ridge(mixture: Mixture, starts: Bools) -> tuple[Mixture, Bools]:
    """With the best of several ridges, each fitted against the mixture from its start, and whether it pays."""
    batch, rest = mixture.batch, mixture.density
    shares, obeys = starts * batch.is_point[:, None] * 1.0, np.ones(starts.shape[:2], bool)
    obeys[:, :2] = False  # the whole clutter and the disc
    for _ in range(TRIAL_STEPS):
        rivals = mixture.with_ridges(shares, obeys)
        room = np.maximum(batch.sizes[:, None] - rivals.ridges.total, 0.5) / batch.sizes[:, None]
        together = rivals.on_ridges + rest[:, None] * room[..., None]
        shares = rivals.on_ridges / together
    gain = weighted_sums(np.log(together / rest[:, None]), batch.is_point[:, None]) - rivals.cost
    best = np.arange(len(batch))[:, None], gain.argmax(axis=1)[:, None]
    shares = np.hstack([mixture.shares * (1 - shares[best]), shares[best]])
    return mixture.with_ridges(shares, np.hstack([mixture.ridges.obeys, obeys[best]])), gain.max(axis=1) > 0


def _or_blob(mixture: Mixture) -> Mixture:
    """Where three blobs explain the last ridge's points better, the heaviest takes its place. The others come later."""
    ridges, shares = mixture.ridges, mixture.shares
    third = np.clip(np.rint(ridges.local(mixture.batch.points)[:, -1:].real / ridges.spread[:, -1:, None]), -1, 1)
    parts = shares[:, -1:] * (third == np.array([[-1], [0], [1]]))
    obeys = np.hstack([ridges.obeys[:, :-1], np.zeros(parts.shape[:2], bool)])
    split = mixture.with_ridges(np.hstack([shares[:, :-1], parts]), obeys).refined(TRIAL_STEPS, ROUGHLY)
    is_row, last = split.score > mixture.score, shares.shape[1] - 1
    heaviest = last + split.ridges.total[:, last:].argmax(axis=1)
    shares[is_row, last] = split.shares[is_row, heaviest[is_row]]
    # One that is nearly round is made so, or it would stretch over a line through it.
    obeys[:, last] = ~is_row & _is_line(ridges)[:, last]
    return mixture.with_ridges(shares, obeys[:, : last + 1])


def _lines_of(mixture: Mixture, is_done: Bools, batch: Batch, rows: Ints) -> Iterator[tuple[Ints, Estimate]]:
    """The most significant line of each finished mixture that has one, refitted to all the points of its row."""
    is_done = is_done & _is_line(mixture.ridges).any(axis=1)
    if not is_done.any():
        return
    rows, batch = rows[is_done], batch.take(rows[is_done])
    mixture = mixture.take(is_done).refined(FINAL_STEPS, SETTLED).spread_over(batch).refined(TRIAL_STEPS, SETTLED)
    signif, ridges = _signif(mixture), mixture.ridges
    # A stout ridge may only be the shape of the clutter, so it needs far more evidence than a slender one.
    best = np.arange(len(rows)), np.argmax(signif * np.minimum(ridges.elongation, SLENDER) ** 2, axis=1)
    line, width = ridges.take(best), ridges.width[best][:, None]
    # A blob on the line and no wider than it is a place where the surveyor stopped.
    is_own = np.abs(Lines(line.centre, line.direction).local(ridges.centre).imag) < width
    is_own &= np.maximum(ridges.width, ridges.spread) < 2 * width
    is_own[best] = True
    shares = np.sum(mixture.shares * is_own[..., None], axis=1)
    lines = batch.fit(shares)
    local = lines.local(batch.points)
    # The information in the mixture, which is less than if each point's component were known.
    pull = batch.weights * local.real * local.imag * (1 / line.width**2 - 1 / line.spread**2)[:, None]
    full = weighted_sums(shares * batch.weights, local.real**2) / line.width**2 + TINY
    information = np.maximum(full - weighted_sums(shares * (1 - shares), pull**2), LEAST_INFORMATION * full)
    error = 1 / np.sqrt(information) if batch.direction is None else np.full(len(rows), np.nan)
    is_likely = batch.is_point & (shares >= shares.max(axis=1, keepdims=True) / 2)
    is_line = signif[best] >= 1
    yield rows[is_line], Estimate(*lines, is_likely, line.width, error, signif[best]).take(is_line)


def _signif(mixture: Mixture) -> Floats:
    """(groups, k) -log10 of the chance of each line: among the other components, or as a round blob."""
    ridges = mixture.ridges
    over_others = -np.log(np.maximum(1 - mixture.shares, np.finfo(float).eps)).sum(axis=2) - ridges.total
    over_blob = ridges.total * np.log((ridges.elongation + 1 / ridges.elongation) / 2)
    nats = np.minimum(over_others - mixture.cost, over_blob - mixture.cost / 2)
    return np.where(_is_line(ridges), nats, 0) / np.log(10)
