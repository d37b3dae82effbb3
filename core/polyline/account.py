"""The account of shots as a polyline: the fit, its cost, and the stretches where another account might beat it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from ..base.chains import FREE
from ..base.progress import Progress
from ..geometry.moments import Moments
from ..model.drawn import corner_range
from ..model.noise import ROUGHEST, is_lone, is_outlier, noise_factor
from ..model.priors import PRIORS
from .breaks import find_pieces
from .connect import connect
from .corners import Gaps, chamfered, earlier_segments, gaps_of, inner_vertices
from .joint import place_vertices
from .locate import locate_points
from .model import Model, Track
from .pieces import Pricing

BENT = 1 / 3  # share of its segments; on a line with more in doubt, the rest is too
PLAIN_LEG = 8  # shots
PLAIN_CORNER = 450.0  # chi-square that a vertex saves; on a curve, a thirtieth of that shows as an arch on each side


class Polyline(NamedTuple):
    model: Model
    cuts: Ints  # the points of the track that start its pieces
    left: Floats  # (n,) each point's offset
    squares: Floats  # (n,) its chi-square
    freedom: Floats  # (n,) the share of a degree of freedom that the fit leaves to it
    gaps: Gaps


def fit_polyline(pricing: Pricing, cuts: Ints | None, progress: Progress) -> Polyline:
    """Start from the `cuts` of an earlier fit, if there are any. A ring must start at a corner."""
    track = pricing.track
    pieces = find_pieces(pricing, cuts, progress)
    alone = replace(track, junctions=np.full_like(track.junctions, FREE))
    model = place_vertices(alone, connect(pricing, pieces))
    vertex = runs.run_of_member(model.point_offsets)
    if len(pricing.corners):  # a slight bend would slide away from the point that was named for it
        corner, vertices = vertex[pricing.corners], model.vertices.copy()
        along = model.elements.locate(track.points[pricing.corners], corner)[0]
        vertices[corner] += along * model.elements.start_heading[corner] * ~model.is_first[corner]
        model = place_vertices(
            alone,
            model.moved(vertices),
            np.isin(np.arange(len(vertices)), corner) | ~np.isin(model.chain, model.chain[corner]),
        )
    gaps = gaps_of(track, model)
    if (cut := chamfered(track, model, gaps)) is not model:
        model, gaps, vertex = cut, gaps_of(track, cut), runs.run_of_member(cut.point_offsets)
    left = locate_points(track.points, vertex, model.elements, 2 * track.weights**-0.5, alone.is_ring).left
    freedom = np.maximum(1 - 2 / np.maximum(runs.sizes_of(model.point_offsets), 1), 0)[vertex]
    return Polyline(model, pieces.offsets[:-1], left, left * left * track.weights, freedom, gaps)


def polyline_factor(track: Track, fit: Polyline) -> Floats:
    """(n,) by how much the residuals ask each point's variance to grow."""
    counts = ~is_outlier(np.sqrt(fit.squares), ROUGHEST) & ~track.held
    return np.minimum(noise_factor(fit.squares * counts, fit.freedom * counts, track.offsets), ROUGHEST)


def polyline_cost(track: Track, fit: Polyline, factor: Floats) -> Floats:
    """Of each point, with its variance grown by `factor`."""
    weights, squares = track.weights / factor, fit.squares / factor
    is_blunder = is_lone(is_outlier(fit.left, 1 / weights), track.offsets)
    beside = runs.edges(fit.model.point_offsets, 1, 1)  # a vertex, where a precise shot outlines a detail
    is_blunder[beside] &= weights[beside] * (PRIORS.flattest_corner * track.reach[beside]) ** 2 < 1
    squares[is_blunder] = PRIORS.outlier**2
    return shot_cost(track, weights, squares) + vertex_cost(track, fit, weights)


def shot_cost(track: Track, weights: Floats, squares: Floats) -> Floats:
    """Of each point's offset, given its chi-square. The ends of an open line are free, as in the other accounts."""
    cost = np.log(2 * np.pi / weights)
    cost[np.concatenate([track.offsets[:-1][~track.is_ring], track.offsets[1:][~track.is_ring] - 1])] = 0
    return cost + squares


def vertex_cost(track: Track, fit: Polyline, weights: Floats) -> Floats:
    """For each point. A segment's first two pay for its two parameters, by Laplace's approximation."""
    model, (behind, head, standoff, *_) = fit.model, fit.gaps
    points, legs = track.points, Moments.of_runs(track.points, model.point_offsets, weights)
    second, earlier = np.minimum(head + 1, track.offsets[model.chain + 1] - 1), earlier_segments(model)
    turn, length = np.abs(model.elements.kink), model.elements.length
    # A corner may lie anywhere along its legs.
    offset_range = np.e * (length + length[earlier]) / 2 * np.maximum(np.sin(turn), turn > np.pi / 2)
    angle_range = corner_range(turn, 1 / (legs.along + TINY) + 1 / (legs.along[earlier] + TINY))
    price = np.log1p(legs.weight * offset_range**2 / (2 * np.pi)) + np.log1p(legs.along * angle_range**2 / (2 * np.pi))

    # The other accounts take the place and direction of a line's start from its first step.
    first_step = np.abs(points[second] - points[head]) + PRIORS.finest
    lever = np.maximum(legs.weight * legs.along / (weights[head] * first_step) ** 2, 1)
    price = np.where(model.is_first & ~track.is_ring[model.chain], np.log(lever), price) * ~model.is_last / 2
    shares = np.concatenate([price, price, standoff, standoff])
    return np.bincount(np.concatenate([head, second, behind, head]), shares, len(points))


def doubtful_segments(track: Track, fit: Polyline) -> Bools:
    """(v,) those that are short, or fit badly, or end in a weak corner. No curve could beat the others."""
    model, offsets = fit.model, fit.model.point_offsets
    legs, count = Moments.of_runs(track.points, offsets, track.weights), runs.sizes_of(offsets)
    earlier = earlier_segments(model)
    saving = legs.take(earlier).pooled(legs).across - legs.across - legs.across[earlier]
    is_weak = (saving < PLAIN_CORNER) & inner_vertices(track, model) | (fit.gaps.standoff > PRIORS.stretch)
    is_doubtful = is_weak | (count < PLAIN_LEG)
    is_doubtful[earlier[is_weak]] = True

    # Score tests for bending: do the residuals form an arch, or an S?
    place = np.arange(len(fit.left)) - runs.spread((offsets[:-1] + offsets[1:] - 1) / 2, offsets)
    arch, errors = place * place - runs.spread((count * count - 1) / 12, offsets), fit.left * np.sqrt(track.weights)
    wave = place * (arch - runs.spread((count * count - 4) / 15, offsets))
    as_arch, as_wave = (
        runs.sums(form * errors, offsets) ** 2 / (runs.sums(form * form, offsets) + TINY) for form in (arch, wave)
    )
    is_doubtful = (is_doubtful | (as_arch > PRIORS.stretch)) & ~model.is_last
    segments = runs.sizes_of(model.offsets) - 1
    is_bent = runs.sums(is_doubtful, model.offsets, np.intp) > np.maximum(BENT * segments, 1)
    # Akaike's criterion for both on every segment, and for one more unknown: how much the line bends.
    is_bent |= runs.sums((as_arch + as_wave) * ~model.is_last, model.offsets) > 2 * (2 * segments + 1)
    return is_doubtful | is_bent[model.chain] & ~model.is_last
