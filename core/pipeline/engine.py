"""The engine's entry point."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import FREE, Chains
from ..base.options import FitOptions, Role
from ..base.parallel import blocks_of, map_threads
from ..base.progress import SILENT, Progress
from ..base.results import Account, Reason, Verdicts
from ..geometry.fitted import FittedLines
from ..polyline.fit import Fit
from ..polyline.junctions import join_at_junctions
from ..polyline.locate import locate_points, vertex_of_points
from ..polyline.model import Model, Track
from .estimate import fit_apart
from .tables import tabulate

# Points per thread at a time: enough to outweigh Python, few enough to stay in the cache.
LEAST_BLOCK, MOST_BLOCK = 50_000, 125_000
LEAST_TOLERANCE = 2.0  # in noise; a line could keep a smaller one only by zigzagging after its points


def fit_polylines(chains: Chains, options: FitOptions, progress: Progress = SILENT) -> FittedLines:
    """Fit one continuous line to each chain, which must have two points or more.

    The point table follows the chains' points, and line k is of group k.
    """
    fit, verdicts = fit_models(chains, options, progress.part(0, 0.9))
    progress.reach(0.9)
    vertex = vertex_of_points(fit.track, fit.model, chains.offsets)
    return tabulate(chains, fit.model, vertex, verdicts, fit.noise, fit.track.redundancy)


def fit_models(chains: Chains, options: FitOptions, progress: Progress = SILENT) -> tuple[Fit, Verdicts]:
    """The lines of `fit_polylines` before anything is measured against them, and the verdicts on their points."""
    if options.noise is not None:
        chains = replace(chains, noise=np.full(len(chains), float(options.noise)))

    def fit_block(block: slice) -> tuple[Fit, Verdicts]:
        fit, verdicts = fit_apart(chains.take(block), options, progress.quiet())
        track = replace(fit.track, index=fit.track.index + chains.offsets[block.start])
        return replace(fit, chain=fit.chain + block.start, track=track), verdicts

    later_stages = (options.tolerance is not None) + options.arcs
    done = 1 / (1 + later_stages)
    blocks = blocks_of(chains.offsets, min(max(len(chains.points) // 4, LEAST_BLOCK), MOST_BLOCK))
    fits, judged = zip(*map_threads(fit_block, blocks, progress.part(0, done)))
    fit, verdicts = Fit.gathered(fits), Verdicts._make(map(np.concatenate, zip(*judged)))
    if (chains.junctions != FREE).any():
        fit = replace(fit, model=join_at_junctions(fit, verdicts.account, chains.is_traced))
    if options.tolerance is not None:
        verdicts.reason[_beyond_tolerance(chains, fit, verdicts.is_outlier, options.tolerance)] = Reason.OFF_LINE
        fit = _generalized(chains, fit, verdicts.is_outlier, options, progress.part(done, 2 * done))
    if options.arcs:
        from ..alignment import fit_alignments

        fit, is_outlier = fit_alignments(
            chains, fit, verdicts.is_outlier, options, progress.part(later_stages * done, 1)
        )
        judged_anew = np.where(is_outlier, Reason.OFF_LINE, Reason.USED)
        reason = np.where(is_outlier == verdicts.is_outlier, verdicts.reason, judged_anew).astype(np.int8)
        verdicts = Verdicts(
            reason, np.where(np.repeat(fit.noise > 0, chains.sizes), Account.POLYLINE, verdicts.account)
        )
    return fit, verdicts


def _beyond_tolerance(chains: Chains, fit: Fit, is_outlier: Bools, tolerance: float) -> Ints:
    """The points in spells of wide scatter that only a zigzag could keep within the tolerance."""
    track = _with_every_point(chains, fit, is_outlier)[0]
    is_fine = runs.spread(LEAST_TOLERANCE * fit.noise <= tolerance, track.offsets)
    at = track.index[is_fine & (tolerance**2 * track.weights < LEAST_TOLERANCE**2)]
    vertex, near = vertex_of_points(fit.track, fit.model, chains.offsets)[at], np.full(len(at), tolerance)
    left = locate_points(chains.points[at], vertex, fit.model.elements, near, chains.is_ring).left
    return at[(np.abs(left) > tolerance) & (chains.role[at] == Role.NONE)]


def _generalized(chains: Chains, fit: Fit, is_outlier: Bools, options: FitOptions, progress: Progress) -> Fit:
    """A line stays as it is where keeping the tolerance would take more vertices."""
    from ..tolerance import generalize

    track, model = generalize(*_with_every_point(chains, fit, is_outlier), options, progress)
    stays = runs.sizes_of(model.offsets) > runs.sizes_of(fit.model.offsets)
    stays |= LEAST_TOLERANCE * fit.noise > (options.tolerance or 0)
    return Fit.gathered([replace(fit, track=track, model=model), fit.take(np.flatnonzero(stays))])


def _with_every_point(chains: Chains, fit: Fit, is_outlier: Bools) -> tuple[Track, Model]:
    """The track of all points but the outliers, one by one, and the same model on it."""
    track, model = fit.track, fit.model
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
    points, first_point = chains.points[index], shares[model.first_point]
    # A corner that the caller has named is held where the fit has put it.
    role = np.append(chains.role[index], Role.NONE)
    is_named = (role[first_point] == Role.CORNER) & ~model.is_last
    points[first_point[is_named]] = model.vertices[is_named]
    held, ends = role[:-1] >= Role.CORNER, offsets[1:][~track.is_ring] - 1
    held[ends] = role[ends] == Role.HOLD
    every = replace(track, points=points, offsets=offsets, weights=weights, held=held, index=index)
    return every, replace(model, first_point=first_point)
