"""The engine's entry point."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools
from ..base.chains import FREE, Chains
from ..base.options import FitOptions
from ..base.parallel import blocks_of, map_threads
from ..base.progress import SILENT, Progress
from ..geometry.fitted import FittedLines
from ..noise import shows_noise
from ..polyline.estimate import estimate_lines
from ..polyline.exact import keep_shapes
from ..polyline.fit import Fit
from ..polyline.junctions import join_at_junctions
from ..polyline.locate import vertex_of_points
from ..polyline.model import Model, Track
from ..polyline.soundness import is_unsound
from .tables import tabulate

# Points per thread at a time: enough to outweigh Python, few enough to stay in the cache.
LEAST_BLOCK, MOST_BLOCK = 50_000, 250_000
FEWEST_NOISY = 3  # points


def fit_polylines(chains: Chains, options: FitOptions, progress: Progress = SILENT) -> FittedLines:
    """Fit one continuous line to each chain, which must have two points or more.

    The point table follows the chains' points, and line k is of group k.
    """
    fit, is_outlier = fit_models(chains, options, progress.part(0, 0.9))
    progress.reach(0.9)
    vertex = vertex_of_points(fit.track, fit.model, chains.offsets)
    return tabulate(chains, fit.model, vertex, is_outlier, fit.noise, fit.track.redundancy)


def fit_models(chains: Chains, options: FitOptions, progress: Progress = SILENT) -> tuple[Fit, Bools]:
    """The lines of `fit_polylines` before anything is measured against them, and the points that are outliers."""
    chains = replace(chains, source=np.arange(len(chains.points)))
    if options.noise is not None:
        chains = replace(chains, noise=np.full(len(chains), float(options.noise)))
    is_outlier = np.zeros(len(chains.points), bool)

    def fit_block(block: slice) -> Fit:
        return _fit_apart(chains.take(block), block.start, is_outlier, options, progress.quiet())

    later_stages = (options.tolerance is not None) + options.arcs
    done = 1 / (1 + later_stages)
    blocks = blocks_of(chains.offsets, min(max(len(chains.points) // 4, LEAST_BLOCK), MOST_BLOCK))
    fit = Fit.gathered(map_threads(fit_block, blocks, progress.part(0, done)))
    track, model = fit.track, fit.model
    if (chains.junctions != FREE).any():
        model = join_at_junctions(fit, (fit.noise == 0) & ~(chains.noise > 0), chains.is_traced)
    if options.tolerance is not None:
        from ..tolerance import generalize

        track, model = generalize(
            *_with_every_point(chains, fit, model, is_outlier), options, progress.part(done, 2 * done)
        )
    fit = replace(fit, track=track, model=model)
    if options.arcs:
        from ..alignment import fit_alignments

        return fit_alignments(chains, fit, is_outlier, options, progress.part(later_stages * done, 1))
    return fit, is_outlier


def _fit_apart(chains: Chains, first_number: int, is_outlier: Bools, options: FitOptions, progress: Progress) -> Fit:
    """Fit the chains that show noise, and keep the shape of the others."""
    is_noisy = chains.noise > 0
    if np.isnan(chains.noise).any():
        is_noisy |= np.isnan(chains.noise) & shows_noise(chains.points, chains.offsets)
    is_noisy &= chains.sizes >= FEWEST_NOISY + chains.is_ring
    fits = []
    noisy = np.flatnonzero(is_noisy)
    if len(noisy):
        part = chains if is_noisy.all() else chains.take(noisy)
        fits.append(estimate_lines(part, first_number + noisy, is_outlier, progress))
        is_noisy[noisy[is_unsound(part, fits[0], is_outlier[part.source])]] = False
    clean = np.flatnonzero(~is_noisy)
    if len(clean):
        kept = chains.take(clean)
        is_outlier[kept.source] = False
        fits.append(keep_shapes(kept, first_number + clean, options.arcs))
    return Fit.gathered(fits)


def _with_every_point(chains: Chains, fit: Fit, model: Model, is_outlier: Bools) -> tuple[Track, Model]:
    """The track of all points but the outliers, one by one, and the same model on it."""
    track = fit.track
    order = runs.rotated(chains.offsets, np.where(chains.is_ring, track.index[track.offsets[:-1]], chains.offsets[:-1]))
    place = np.empty_like(order)
    place[order] = np.cumsum(~is_outlier[order]) - ~is_outlier[order]
    index = order[~is_outlier[order]]
    offsets = runs.offsets_after(~is_outlier, chains.offsets)

    # Each point takes an equal share of the weight of the track's point that stands for it.
    starts = place[track.index]
    starts[track.offsets[:-1]] = offsets[:-1]
    shares = np.append(starts, len(index))
    weights = runs.spread(track.weights / np.maximum(runs.sizes_of(shares), 1), shares)
    every = replace(
        track, points=chains.points[index], offsets=offsets, weights=weights, held=chains.held[index], index=index
    )
    return every, replace(model, first_point=shares[model.first_point])
