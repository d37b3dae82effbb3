"""The account of shots as a polyline: the fit, its cost, and the stretches where another account might beat it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, segment_distance
from ..base.chains import FREE
from ..base.progress import Progress
from ..geometry.moments import Moments
from ..model.drawn import corner_range
from ..model.noise import ROUGHEST, is_lone, is_outlier, noise_factor
from ..model.priors import PRIORS
from .breaks import find_pieces
from .connect import connect
from .joint import place_vertices
from .locate import locate_points
from .model import Model, Track
from .pieces import Pricing

BENT = 0.2  # share of its segments; on a line with more in doubt, the rest is too
SLIDES = np.array([0, -1, 1, -2, 2, -3, 3])[:, None]
SUPPORT = 3  # shots that show a leg to be straight
PLAIN_LEG = 8  # shots
PLAIN_CORNER = 300.0  # chi-square that a vertex saves; on a curve, most save less


class Gaps(NamedTuple):
    """Where each vertex lies among the points."""

    behind: Ints
    head: Ints  # the point after it
    miss: Floats  # metres to the nearer of those two
    pace: Floats
    standoff: Floats  # the cost of its standing off them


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
    left = locate_points(track.points, vertex, model.elements, 2 * track.weights**-0.5, alone.is_ring).left
    freedom = np.maximum(1 - 2 / np.maximum(runs.sizes_of(model.point_offsets), 1), 0)[vertex]
    return Polyline(model, pieces.offsets[:-1], left, left * left * track.weights, freedom, _gaps(track, model))


def polyline_factor(track: Track, fit: Polyline, vote: Floats) -> Floats:
    """(n,) by how much the residuals ask each point's variance to grow."""
    squares = fit.squares / vote
    counts = ~is_outlier(np.sqrt(squares), ROUGHEST) & ~track.held
    return np.minimum(noise_factor(squares * counts, fit.freedom * counts, track.offsets), ROUGHEST)


def polyline_cost(track: Track, fit: Polyline, factor: Floats) -> Floats:
    """Of each point, with its variance grown by `factor`. Beside a vertex, a miss is the line's and no blunder."""
    weights, squares = track.weights / factor, fit.squares / factor
    is_blunder = is_lone(is_outlier(fit.left, 1 / weights), track.offsets)
    is_blunder[runs.edges(fit.model.point_offsets, 1, 1)] = False
    squares[is_blunder] = PRIORS.outlier**2
    return shot_cost(track, weights, squares) + vertex_cost(track, fit, weights)


def shot_cost(track: Track, weights: Floats, squares: Floats) -> Floats:
    """Of each point's offset, given its chi-square. The ends of an open line are free, as in the other accounts."""
    cost = np.log(2 * np.pi / weights)
    cost[np.concatenate([track.offsets[:-1][~track.is_ring], track.offsets[1:][~track.is_ring] - 1])] = 0
    return cost + squares


def vertex_cost(track: Track, fit: Polyline, weights: Floats) -> Floats:
    """For each point. A segment's first two pay for its two parameters, by Laplace's approximation."""
    model, (behind, head, miss, pace, standoff) = fit.model, fit.gaps
    points, legs = track.points, Moments.of_runs(track.points, model.point_offsets, weights)
    second, earlier = np.minimum(head + 1, track.offsets[model.chain + 1] - 1), _earlier(model)
    turn, length = np.abs(model.elements.kink), model.elements.length
    # A corner may lie anywhere along its legs.
    offset_range = np.e * (length + length[earlier]) / 2 * np.maximum(np.sin(turn), turn > np.pi / 2)
    angle_range = corner_range(turn, 1 / (legs.along + TINY) + 1 / (legs.along[earlier] + TINY))
    price = np.log1p(legs.weight * offset_range**2 / (2 * np.pi)) + np.log1p(legs.along * angle_range**2 / (2 * np.pi))
    # One right on a shot is no coincidence.
    on_shot = pace * np.sqrt(weights[head] / (4 * np.pi)) * np.exp(-np.minimum(miss * miss * weights[head], 100) / 4)
    price = np.maximum(price - 2 * np.log(1 + PRIORS.shot_corners * (on_shot - 1)), 0)

    # The other accounts take the place and direction of a line's start from its first step.
    first_step = np.abs(points[second] - points[head]) + PRIORS.finest
    lever = np.maximum(legs.weight * legs.along / (weights[head] * first_step) ** 2, 1)
    price = np.where(model.is_first & ~track.is_ring[model.chain], np.log(lever), price) * ~model.is_last / 2
    shares = np.concatenate([price, price, standoff, standoff])
    return np.bincount(np.concatenate([head, second, behind, head]), shares, len(points))


def _gaps(track: Track, model: Model) -> Gaps:
    points, vertices, count = track.points, model.vertices, runs.sizes_of(model.point_offsets)
    start, end, earlier = track.offsets[model.chain], track.offsets[model.chain + 1], _earlier(model)
    head = np.minimum(model.first_point, end - 1)
    # The joint fit may have slid it past a few of them.
    near = np.where(head > start, np.minimum(np.maximum(head + SLIDES, start + 1), end - 1), head)
    nearest = segment_distance(vertices, points[near - 1], points[near]).argmin(axis=0)
    first, head = head, np.where(model.is_last, head, near[nearest, np.arange(len(head))])
    behind, play = np.where(head > start, head - 1, end - 1), 2 * track.weights[head] ** -0.5
    # It stands off only as far as both its legs are known to be straight.
    known = np.abs(points[first + np.maximum(count - 1, 0)] - points[first]) * (count >= SUPPORT)
    cost = (segment_distance(vertices, points[behind], points[head]) / (np.minimum(known, known[earlier]) + play)) ** 2
    # Nor does a walker who keeps a pace take a much longer step round it.
    pace = (model.elements.length + model.elements.length[earlier]) / np.maximum(count + count[earlier], 1)
    pace = np.maximum(pace, np.abs(points[head] - points[behind]))
    apart = np.abs(vertices - points[np.array([behind, head])])
    cost += (np.maximum((apart.sum(axis=0) - play) / (pace + PRIORS.finest) - 1, 0) / PRIORS.paced_steps) ** 2
    return Gaps(behind, head, apart.min(axis=0), pace, cost * _is_inner(track, model))


def doubtful_segments(track: Track, fit: Polyline) -> Bools:
    """(v,) those that are short, or fit badly, or end in a weak corner. No curve could beat the others."""
    model, offsets = fit.model, fit.model.point_offsets
    legs, count = Moments.of_runs(track.points, offsets, track.weights), runs.sizes_of(offsets)
    earlier = _earlier(model)
    saving = legs.take(earlier).pooled(legs).across - legs.across - legs.across[earlier]
    is_weak = (saving < PLAIN_CORNER) & _is_inner(track, model) | (fit.gaps.standoff > PRIORS.stretch)
    is_doubtful = is_weak | (count < PLAIN_LEG)
    is_doubtful[earlier[is_weak]] = True

    # The score test for bending: do the residuals form an arch?
    place = np.arange(len(fit.left)) - runs.spread((offsets[:-1] + offsets[1:] - 1) / 2, offsets)
    arch = place * place - runs.spread((count * count - 1) / 12, offsets)
    score = runs.sums(arch * fit.left * np.sqrt(track.weights), offsets) ** 2 / (runs.sums(arch * arch, offsets) + TINY)
    excess = (runs.sums(fit.squares, offsets) - count) / np.sqrt(2 * count + TINY)
    is_doubtful = (is_doubtful | (score > PRIORS.stretch) | (excess > PRIORS.outlier)) & ~model.is_last
    is_bent = runs.sums(is_doubtful, model.offsets, np.intp) > BENT * (runs.sizes_of(model.offsets) - 1)
    return is_doubtful | is_bent[model.chain] & ~model.is_last


def shot_corners(track: Track, fit: Polyline) -> Floats:
    """(n,) on a hand survey, 1 for each vertex on a shot between legs that more shots confirm, and -1 for one off them.

    A hand survey has precise shots, and one on most of its corners.
    """
    model, (_, head, miss, pace, _) = fit.model, fit.gaps
    noise, count, is_inner = track.weights[head] ** -0.5, runs.sizes_of(model.point_offsets), _is_inner(track, model)
    is_inner &= noise < np.minimum(PRIORS.flattest_corner * pace, PRIORS.worst_survey)
    if not is_inner.any():
        return np.zeros(len(track.points))
    vote = np.where(is_outlier(miss, 2 * noise * noise), -1, 1) * is_inner
    is_survey = runs.sums(vote, model.offsets) > 0
    is_confirmed = (vote < 0) | (count + count[_earlier(model)] > SUPPORT)
    return np.bincount(head, vote * (is_confirmed & is_survey[model.chain]), len(track.points))


def _is_inner(track: Track, model: Model) -> Bools:
    return ~model.is_last & (~model.is_first | track.is_ring[model.chain])


def _earlier(model: Model) -> Ints:
    """(v,) the segment before each, round to the last of its line."""
    earlier = np.arange(len(model.vertices)) - 1
    earlier[model.offsets[:-1]] = model.offsets[1:] - 2
    return earlier
