"""A line that holds a minority of a group's points. Hough peaks propose, and a mixture fit decides."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..base.arrays import TINY, Bools, Floats, as_xy, squared, unit
from .batch import Batch, Estimate, Lines
from .mixture import LEAST_ELONGATION, NEGLIGIBLE, Blobs, Mixture, Ridges
from .voting import Window, candidate_lines

SEARCH_SAMPLE = 10_000  # points on which rivals are compared; all points vote, and all enter the last fit
UNSAMPLED_MARGIN = 0.01  # of a window around the sample: other points lie just outside it
LEAST_WIDTH = 1e-7  # of the group's extent
INNER_TAIL, INNER_ZOOM = 0.25, 3  # the middle half of the points gets its own rasters, if this much smaller
STRETCH_BINS = 32  # along a candidate, to find where its points are
MAX_BLOBS = 8
BLOB_SIDES = (64, 32, 16, 8)  # rasters on which blobs are looked for
SCREENING = ((3, 6), (10, 2))  # steps for the candidates, and how many of them then go on
TRIAL_STEPS, FINAL_STEPS, FULL_STEPS = 12, 100, 6
ROUGHLY = 0.3  # the gain in log likelihood at which a trial fit stops
HOPELESS = 12  # a candidate this far short of paying for itself is dropped
TIGHT = 1 / 40  # of the raster's side
TOUCHING = 2  # blobs this many standard deviations each from a common point may be one line
LEAST_SIGNIF = 1


def search_line(group: Batch, guess: Lines, guess_width: float) -> Estimate | None:
    """The likeliest line in clutter and blobs, or None where they alone explain the points."""
    window = Window.along(group.points[0, :SEARCH_SAMPLE])
    inside = window.holds(group.points[0], 0 if group.size <= SEARCH_SAMPLE else UNSAMPLED_MARGIN)
    bulk = group.columns(inside)
    sample = bulk.columns(np.s_[:SEARCH_SAMPLE])
    least_width = max(group.least_noise[0], LEAST_WIDTH * window.extent)
    windows, inner = [window], Window.along(sample.points[0], INNER_TAIL)
    if INNER_ZOOM * inner.extent < window.extent:
        windows.append(inner)

    without = _with_blobs(Mixture(sample, _area(sample, least_width), least_width, sample.size), windows)
    candidates = [(guess, np.array([max(guess_width, least_width)]))]
    candidates += [candidate_lines(bulk, one, _votes(replace(without, group=bulk), one)) for one in windows]
    rivals = [_pruned(start) for start in _screened(without, candidates) + _merged_blobs(without)]
    best = max([without, *(rival for rival in rivals if rival.ridge.is_elongated[0])], key=Mixture.score)
    if best is without:
        return None
    best = _with_blobs(best, windows).refined(FINAL_STEPS)
    signif = (best.score() - without.score()) / np.log(10)
    if signif < LEAST_SIGNIF or not best.ridge.is_elongated[0]:
        return None
    if bulk.size > sample.size:
        best = replace(best.scaled(bulk.size / sample.size), group=bulk).refined(FULL_STEPS)
        signif *= bulk.size / sample.size
    return _estimate(replace(best, group=group), signif)


def _area(group: Batch, margin: float) -> float:
    """Of the points' convex hull, widened by a margin so that it is never flat."""
    hull = ConvexHull(as_xy(group.points[0]), qhull_options="QJ Pp")
    return hull.volume + hull.area * margin


def _votes(background: Mixture, window: Window) -> Floats:
    """The part of each point that is not in a tight blob. Every line through such a blob would be a peak."""
    _, blobs, density = background.densities
    return 1 - blobs[background.blobs.variance < (TIGHT * window.extent) ** 2].sum(axis=0) / density


def _merged_blobs(background: Mixture) -> list[Mixture]:
    """The background with a line in place of a blob, two or a row: a fat or short line first shows as blobs."""
    blobs = background.blobs
    if not len(blobs.total):
        return []
    _, densities, density = background.densities
    first, second = np.triu_indices(len(blobs.total))
    size = np.sqrt(blobs.variance)
    touch = np.abs(blobs.centre[first] - blobs.centre[second]) < TOUCHING * (size[first] + size[second])
    pairs = np.eye(len(size), dtype=bool)[np.array([first[touch], second[touch]])].any(axis=0)
    merged = np.vstack([pairs, _heaviest_rows(blobs)])  # (sets, blobs)
    ridges = Ridges.of(background.group, np.einsum("pb,bn->pn", merged, densities) / density, background.least_width)
    ratio = ridges.spread / ridges.width
    gain = ridges.total * np.log((ratio + 1 / ratio) / 2)
    return [
        replace(background, blobs=blobs.take(~merged[k]), ridge=ridges.take([k]))
        for k in [*np.argsort(-gain[: len(pairs)])[:2], *range(len(pairs), len(merged))]
        if ratio[k] > (1 + LEAST_ELONGATION) / 2 and gain[k] > 2
    ]


def _heaviest_rows(blobs: Blobs) -> Bools:
    """(0 to 2, blobs) three or more in one line: with the heaviest blob, and without it, since it may be real."""
    first, second = np.triu_indices(len(blobs.total), 1)
    lines = Lines(blobs.centre[first], unit(blobs.centre[second] - blobs.centre[first]))
    rows = lines.local(blobs.centre).imag ** 2 < blobs.variance
    rivals = (own[own.sum(axis=1) > 2] for own in (rows, rows & (blobs.total < blobs.total.max())))
    return np.unique(np.vstack([own[np.argsort(-(own * blobs.total).sum(axis=1))[:1]] for own in rivals]), axis=0)


def _screened(background: Mixture, candidates: list[tuple[Lines, Floats]]) -> list[Mixture]:
    """The background with each of the best few candidates, fitted side by side against a fixed background."""
    group = background.group
    shares = np.concatenate([_first_shares(group, lines, widths) for lines, widths in candidates])
    ridges = Ridges.of(group, shares, background.least_width)
    rest = background.densities[2] / group.size
    for steps, survivors in SCREENING:
        for _ in range(steps):
            group.progress.check()
            on_ridge = ridges.densities(group)
            density = on_ridge + rest * np.maximum(group.size - ridges.total, 0.5)[:, None]
            ridges = Ridges.of(group, on_ridge / density, background.least_width)
        score = np.log(density).sum(axis=1) - ridges.cost(background.area)
        gain = score - np.log(rest * group.size).sum()
        order = np.argsort(-gain)
        is_hopeful = ridges.is_elongated & (gain > np.minimum(gain.max() / 4, gain.max() - 10)) & (gain > -HOPELESS)
        ridges = ridges.take(_distinct(ridges, order[is_hopeful[order]])[:survivors])
        if not len(ridges.total):
            break
    room = np.maximum(1 - ridges.total / group.size, 0.01)
    return [replace(background.scaled(share), ridge=ridges.take([k])) for k, share in enumerate(room)]


def _distinct(ridges: Ridges, order: np.ndarray) -> list[int]:
    """The ridges in that order, without those that have met an earlier one."""
    ends = ridges.centre[:, None] + (ridges.spread * ridges.direction)[:, None] * [-1, 1]
    kept: list[int] = []
    for k in order.tolist():
        apart = np.abs(ridges.lines.take(kept).local(ends[k]).imag).max(axis=1)
        narrower = np.minimum(ridges.width[kept], ridges.width[k])
        if not np.any((apart < narrower) & (np.maximum(ridges.width[kept], ridges.width[k]) < 2 * narrower)):
            kept.append(k)
    return kept


def _first_shares(group: Batch, lines: Lines, widths: Floats) -> Floats:
    """(k, n) closeness to each line, along the stretch where the line is denser than its flanks."""
    local = lines.local(group.points)
    flanks = np.exp(np.maximum(-0.5 * (local.imag / (4 * widths[:, None])) ** 2, NEGLIGIBLE / 16))
    closeness = flanks**16
    along = local.real - local.real.min(axis=1, keepdims=True)
    bins = (along * ((STRETCH_BINS - 1e-6) / (along.max(axis=1, keepdims=True) + TINY))).astype(np.intp)
    rows = np.arange(len(widths))[:, None]
    # Uniform points give the flanks' kernel four times the votes; a third leaves them a small loss.
    excess = np.bincount(
        (bins + STRETCH_BINS * rows).ravel(), (closeness - flanks / 3).ravel(), STRETCH_BINS * len(rows)
    )
    before = np.pad(np.cumsum(excess.reshape(-1, STRETCH_BINS), axis=1), [(0, 0), (1, 0)])
    gains = np.triu(before[:, None, :] - before[:, :, None]).reshape(len(rows), (STRETCH_BINS + 1) ** 2)
    first, stop = np.divmod(gains.argmax(axis=1), STRETCH_BINS + 1)
    return closeness * np.where((bins >= first[:, None]) & (bins < stop[:, None]), 1, 0.01)


def _pruned(start: Mixture) -> Mixture:
    """The fitted mixture, without the blobs that only stood in for its line."""
    mixture = start.refined(TRIAL_STEPS, ROUGHLY)
    local = mixture.ridge.lines.local(mixture.blobs.centre)[0]
    is_clear = np.abs(local.imag) > 2 * mixture.ridge.width + np.sqrt(mixture.blobs.variance)
    kept = np.ones(len(local), bool)
    blobs, score = mixture.blobs, mixture.score()
    for blob in np.argsort(blobs.total):
        if not is_clear[blob] or blobs.total[blob] < 10:
            place = kept[:blob].sum()
            others = mixture.blobs.take(np.arange(kept.sum()) != place)
            trial = replace(mixture, blobs=others).refined(TRIAL_STEPS // 2, ROUGHLY)
            if (trial_score := trial.score()) > score:
                mixture, score, kept[blob] = trial, trial_score, False
    return mixture


def _with_blobs(mixture: Mixture, windows: list[Window]) -> Mixture:
    """Add blobs, one at a time, for as long as they pay."""
    score = mixture.score()
    while len(mixture.blobs.total) < MAX_BLOBS:
        blob = _next_blob(mixture, windows)
        if blob is None:
            break
        trial = mixture.scaled(max(1 - blob.total[0] / mixture.group.size, 0.01))
        trial = replace(trial, blobs=trial.blobs.joined(blob)).refined(TRIAL_STEPS, ROUGHLY)
        if (trial_score := trial.score()) <= score:
            break
        mixture, score = trial, trial_score
    return mixture


def _next_blob(mixture: Mixture, windows: list[Window]) -> Blobs | None:
    """A blob where the points most exceed what the mixture predicts, if it promises to pay."""
    points, density = mixture.group.points[0], mixture.densities[2]
    centres, sizes = [], []
    for window in (one.squared_up() for one in windows):
        # Weighted by one over the density, the points of a pixel add up to its area where the mixture is right.
        images = np.array(
            [window.image(points, BLOB_SIDES[0], votes) for votes in (None, 1 / density / window.extent**2)]
        )
        for side in BLOB_SIDES:
            if side < images.shape[1]:
                images = images[:, ::2] + images[:, 1::2]
                images = images[:, :, ::2] + images[:, :, 1::2]
            counts, areas = ndimage.gaussian_filter(images, (0, 1, 1), mode="constant")
            ratio = np.maximum(areas * side**2, 1)
            surprise = counts * (np.log(ratio) - 1 + 1 / ratio)
            row, column = np.unravel_index(surprise.argmax(), surprise.shape)
            centres.append(window.lines(np.array([column + 1j * row]), np.ones(1, complex), side).origin[0])
            sizes.append(window.extent / side)
    exponent = -0.5 * squared(points - np.array(centres)[:, None]) / np.square(sizes)[:, None]
    shares = np.exp(np.maximum(exponent, NEGLIGIBLE)) / 2
    for _ in range(3):
        blobs = Blobs.of(points, shares, mixture.least_width)
        on_blob = blobs.densities(points)
        together = on_blob + density * np.maximum(1 - blobs.total / len(points), 0.01)[:, None]
        shares = on_blob / together
    gain = np.log(together / density).sum(axis=1) - blobs.cost(mixture.area) / 2
    return blobs.take([gain.argmax()]) if gain.max() > 0 else None


def _estimate(mixture: Mixture, signif: float) -> Estimate:
    group, ridge = mixture.group, mixture.ridge
    on_ridge, on_blobs, density = mixture.densities
    # A blob on the line and no wider than it is a place where the surveyor stopped.
    is_stop = np.abs(ridge.lines.local(mixture.blobs.centre).imag[0]) < ridge.width
    is_stop &= mixture.blobs.variance < 2 * ridge.width**2
    shares = (on_ridge + on_blobs[is_stop].sum(axis=0)) / density
    lines = group.fit(shares)
    local = lines.local(group.points)
    # The information in the mixture, which is less than if each point's component were known.
    pull = shares * group.weights * local.real * local.imag * (1 / ridge.width**2 - 1 / ridge.spread**2)
    full = np.sum(shares * group.weights * local.real**2) / ridge.width**2
    information = full - np.sum(pull**2 * (1 - shares) / np.maximum(shares, TINY))
    error = 1 / np.sqrt(np.maximum(information, 0.05 * full)) if group.direction is None else np.full(1, np.nan)
    is_likely = shares >= min(0.5, shares.max() / 2)
    return Estimate(lines.origin, lines.direction, is_likely, ridge.width, error, np.array([signif]))
