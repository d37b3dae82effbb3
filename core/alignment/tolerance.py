"""Alignments that keep every point within a tolerance."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, as_points, as_xy
from ..base.progress import Progress
from ..polyline.locate import locate_points
from ..polyline.model import Model, Track
from ..tolerance.crossings import contacts
from ..tolerance.generalizing import networks
from .alignment import Alignment
from .cells import Cells, lay_out
from .limits import Limits
from .models import as_model, cut_at
from .search import improve

DETAIL = 0.1  # an element must save this mean square, in squared tolerances, over the points of a segment
ROUNDS = 5
NEARLY = 0.9  # of the tolerance; a point farther out gains weight along with those that are beyond it
FIRST_PULL = 0.25  # in penalties: what the far points of an element cost in the first round
SAFE = 1 - 1e-6  # of the tolerance; leaves room for rounding
STROKE = 0.02  # of the tolerance


def coarsened(cells: Cells, polyline: Alignment, tolerance: float) -> Cells:
    """The cells with a penalty that leaves out the detail within the tolerance."""
    weight_per_segment = cells.point_weight * runs.sizes_of(cells.point_offsets) / polyline.sizes
    return replace(cells, penalty=np.maximum(cells.penalty, DETAIL * tolerance**2 * weight_per_segment))


def draw_in(
    track: Track, model: Model, cells: Cells, alignment: Alignment, limits: Limits, tolerance: float, progress: Progress
) -> Alignment:
    """Give more weight to the points that are too far out, until the fit or a further element reaches them."""
    weights = track.weights.copy()
    for done in range(ROUNDS):
        order, fitted = as_model(cells, alignment, alignment.length)
        distance = _distances(track.reordered(order), fitted, np.full(len(track), tolerance))
        is_broken = runs.maxima(distance, fitted.point_offsets) > SAFE * tolerance
        if not is_broken.any():
            break
        is_far = (distance > NEARLY * tolerance) & runs.spread(is_broken, fitted.point_offsets)
        far, count = order[is_far], runs.sums(is_far, fitted.point_offsets, np.intp)
        pull = FIRST_PULL * 2**done * cells.penalty[fitted.chain] / (np.maximum(count, 1) * tolerance**2)
        weights[far] += np.repeat(pull, count)
        pulling = replace(
            lay_out(replace(track, weights=weights), model, cells.is_exact)[0],
            point_weight=cells.point_weight,
            penalty=cells.penalty,
        )
        is_fresh = np.isin(alignment.elements.start, fitted.vertices[is_broken])
        alignment = improve(pulling, alignment, limits, progress.quiet(), is_fresh)
    return alignment


def reach_every_point(track: Track, model: Model, limits: Limits, tolerance: Floats, progress: Progress) -> Model:
    """The guarantee: an element that misses a point by more than its chain's tolerance is cut at that point."""
    while True:
        progress.check()
        distance = _distances(track, model, tolerance)
        broken = np.flatnonzero(runs.maxima(distance, model.point_offsets) > SAFE * tolerance[model.chain])
        if not len(broken):
            return model
        members, offsets = runs.members(model.point_offsets, broken, np.zeros(len(broken), bool))
        worst = members[runs.argmaxima(distance[members], offsets)]
        model = cut_at(track, model, broken, worst, limits)


def new_crossings(
    polyline: Model, model: Model, junctions: Ints, tolerance: float, progress: Progress
) -> tuple[Points, Ints]:
    """The places where joined lines meet only in `model`, and their chains."""
    network = networks(junctions)
    places, chain = _meetings(model, network, tolerance, progress)
    if len(places):
        old, _ = _meetings(polyline, network, tolerance, progress)
        is_new = cKDTree(as_xy(old)).query(as_xy(places))[0] > 3 * tolerance if len(old) else slice(None)
        places, chain = places[is_new], chain[is_new]
    return places, chain


def beside(polyline: Model, places: Points, chain: Ints, tolerance: float) -> Bools:
    """The vertices of the polyline whose segments pass one of the places, each of which is on a chain."""
    is_beside = np.zeros(len(polyline.vertices), bool)
    if len(places):
        legs = np.flatnonzero(np.isin(polyline.chain, chain) & ~polyline.is_last)
        start, end = polyline.vertices[legs], polyline.vertices[legs + 1]
        near = legs[cKDTree(as_xy(places)).query(as_xy((start + end) / 2))[0] < np.abs(end - start) / 2 + 3 * tolerance]
        is_beside[near] = is_beside[near + 1] = True
        is_beside[polyline.offsets[chain]] = True  # so that no such chain goes unmarked
    return is_beside


def _meetings(model: Model, network: Ints, tolerance: float, progress: Progress) -> tuple[Points, Ints]:
    """Where lines of one network meet, once for each of the two, and its chain."""
    lines = model.elements.stroked(STROKE * tolerance)[0]
    vertices, at = as_points(lines.vertices), lines.segment_starts
    start, end, chain = vertices[at], vertices[at + 1], runs.run_at(at, lines.offsets)
    pairs = [np.zeros((2, 0), np.intp), *map(np.array, contacts(start, end, network[chain], progress))]
    first, second = np.concatenate(pairs, axis=1)
    along, other = (end - start)[first], (end - start)[second]
    sine = (along * other.conj()).imag
    share = ((start[second] - start[first]) * other.conj()).imag / np.where(sine == 0, np.inf, sine)
    return np.tile(start[first] + along * np.clip(share, 0, 1), 2), chain[np.append(first, second)]


def _distances(track: Track, model: Model, tolerance: Floats) -> Floats:
    vertex, near = runs.run_of_member(model.point_offsets), runs.spread(NEARLY * tolerance, track.offsets)
    return np.abs(locate_points(track.points, vertex, model.elements, near, track.is_ring).left)
