"""The three accounts of a track compete stretch by stretch, and the winners are spliced into one line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.options import Role, Shape
from ..base.progress import Progress
from ..base.results import Account
from ..model.choice import changes, is_cheaper
from ..model.curve import Curve, Shots, fit_curves
from ..model.drawn import exact_cost, saving_over_exact
from ..model.noise import is_measured
from ..model.priors import PRIORS
from ..model.strokes import stroke
from ..model.turns import Turns
from ..polyline.account import Polyline, doubtful_segments, shot_cost, vertex_cost
from ..polyline.model import Model, Track

MARGIN = 12  # shots beyond a stretch that still bear on its curve
CHANGE_OF_KIND = 14.0  # cost of going from straights to another account: most lines are of one kind throughout
NEVER = 1e9  # the cost of an account that does not compete


class Outcome(NamedTuple):
    model: Model
    account: Ints  # (n,) an `Account`
    factor: Floats  # (n,) on each point's variance
    freedom: Floats  # (n,) the share of a degree of freedom that is left to the noise
    doubt: Floats  # (n,) the variance of the line at each point, had that been left out
    saving: Floats  # (chains,) over taking every point as exact
    cost: Floats  # (chains,)


def compete(
    track: Track, shots: Shots, polyline: Polyline, factor: Floats, is_blunder: Bools, shape: Shape, progress: Progress
) -> Outcome:
    """`shots` are the track's points. `factor` and `is_blunder` are the polyline's verdicts on them."""
    offsets, legs = track.offsets, polyline.model
    turns = Turns(track.points, offsets, track.is_ring)
    exact = exact_cost(turns, shots.variance * shots.is_given)
    weights, squares = track.weights / factor, np.where(is_blunder, PRIORS.outlier**2, polyline.squares / factor)
    cost = shot_cost(track, weights, squares) + vertex_cost(track, legs, weights)
    account = np.full(len(cost), Account.POLYLINE, np.int8)
    is_doubtful = doubtful_segments(track, polyline) | (shape == Shape.SMOOTH)
    is_open = _widened(legs.point_offsets, is_doubtful, offsets, MARGIN // 2)
    if not is_open.any():
        return Outcome(
            legs,
            account,
            factor,
            polyline.freedom,
            np.zeros(len(cost)),
            runs.sums(exact - cost, offsets),
            runs.sums(cost, offsets),
        )

    is_wanted = _widened(legs.point_offsets, is_doubtful, offsets, MARGIN * 3 // 2)
    curve = _curve(track, shots, legs, is_wanted, progress)
    # A curve that merely joins its shots has shown only that their noise is no more than it seemed.
    is_told = runs.spread(is_measured(curve.freedom * is_wanted + polyline.freedom * ~is_wanted, offsets), offsets)
    curve = curve._replace(factor=np.where(is_told, curve.factor, 1))
    # Only shots that are precise beside their steps can outline corners that a curve would miss.
    is_precise = (
        shots.variance * np.minimum(curve.factor, 1)
        < (PRIORS.flattest_corner / 3 * (turns.step + turns.last_step)) ** 2
    )
    # No one shot makes a curve.
    smoother = np.clip(exact - curve.cost, np.where(is_precise, -NEVER, 0.5), PRIORS.stretch / 2)
    is_curve = is_cheaper(smoother * is_open, offsets, PRIORS.stretch)
    if shape != Shape.AUTOMATIC:
        is_curve[:] = shape == Shape.SMOOTH
    rival = np.where(is_curve, curve.cost, exact) + PRIORS.stretch * changes(is_curve, offsets)
    if shape != Shape.SMOOTH:
        is_open = _beats_legs(track, legs, np.where(is_open, cost - rival, -NEVER))
    account[is_open] = np.where(is_curve, Account.CURVE, Account.EXACT)[is_open]
    is_curve &= is_open
    freedom = np.where(is_open, curve.freedom * is_curve, polyline.freedom)
    return Outcome(
        _spliced(track, shots, legs, curve, account),
        account,
        np.where(is_curve, curve.factor, factor),
        freedom,
        curve.doubt * is_curve,
        saving_over_exact(exact - np.where(is_open, rival, cost), freedom, turns),
        runs.sums(np.where(is_open, rival, cost), offsets),
    )


def _widened(segments: Ints, is_chosen: Bools, offsets: Ints, by: int) -> Bools:
    """The points of the chosen segments, and so many on each side within their chains."""
    start, end = segments[:-1][is_chosen], segments[1:][is_chosen]
    first, last = runs.bounds_at(np.minimum(start, end - 1).clip(0), offsets)
    edges = np.concatenate([np.maximum(start - by, first), np.minimum(end + by, last + 1)])
    return np.cumsum(np.bincount(edges, np.repeat([1, -1], len(start)), offsets[-1] + 1))[:-1] > 0


def _curve(track: Track, shots: Shots, legs: Model, is_wanted: Bools, progress: Progress) -> Curve:
    """One entry per point of the track, of which only the wanted mean anything. A ring overlaps itself."""
    sizes = runs.sizes_of(track.offsets)
    overlap = MARGIN * track.is_ring
    padded = runs.offsets_of(sizes + 2 * overlap)
    place, size = runs.ranges(-overlap, sizes + 2 * overlap), runs.spread(sizes, padded)
    index = runs.spread(track.offsets[:-1], padded) + place % size
    at = np.flatnonzero(is_wanted[index])
    offsets = np.unique(np.searchsorted(at, padded))
    is_last = np.diff(at, append=-1) != 1
    is_last[offsets[1:] - 1] = True
    turn = np.bincount(legs.first_point, np.abs(legs.elements.kink))[index[at]]
    curve = fit_curves(
        Shots._make(column[index[at]] for column in shots)._replace(is_last=is_last), offsets, turn, progress
    )
    own = np.flatnonzero(((place >= 0) & (place < size))[at])
    row = np.zeros(len(is_wanted), np.intp)
    row[index[at[own]]] = own
    return Curve._make(column[row] for column in curve)


def _beats_legs(track: Track, legs: Model, saving: Floats) -> Bools:
    """Where another account is taken. It may take over only along a leg, where both agree on the way."""
    start, count, offsets = legs.first_point, runs.sizes_of(legs.point_offsets), track.offsets
    inset = np.minimum(count // 2, MARGIN // 2)
    is_first = np.zeros(len(saving), bool)
    is_first[np.concatenate([(start + inset)[inset > 1], (start + count - inset)[inset == MARGIN // 2]])] = True
    # A ring is cut open along its longest leg.
    longest = runs.argmaxima(count, legs.offsets)
    order = runs.rotated(offsets, np.where(track.is_ring, (start + inset)[longest], offsets[:-1]))
    is_first = is_first[order]
    is_first[offsets[:-1]] = True
    cells = runs.offsets_at(is_first)
    saving = saving[order]
    saving[runs.edges(offsets, 1, 1)] -= PRIORS.stretch / 2  # and more are straights throughout than not
    is_taken = np.empty_like(is_first)
    is_taken[order] = runs.spread(
        is_cheaper(runs.sums(saving, cells), np.searchsorted(cells, offsets), CHANGE_OF_KIND), cells
    )
    return is_taken


def _spliced(track: Track, shots: Shots, legs: Model, curve: Curve, account: Ints) -> Model:
    is_leg, is_curve, offsets = account == Account.POLYLINE, account == Account.CURVE, track.offsets
    if is_leg.all():
        return legs
    is_last = np.diff(account, append=0) != 0
    is_last[offsets[1:] - 1] = True
    is_end = is_last | np.roll(is_last, 1)

    kept = np.flatnonzero(
        is_leg[np.minimum(legs.first_point, offsets[legs.chain + 1] - 1)] & ~(legs.is_last & track.is_ring[legs.chain])
    )
    exact, on_curve = np.flatnonzero(account == Account.EXACT), np.flatnonzero(is_curve)
    # A place is a point's index, or lies between two. That of a line's last vertex is its last point's.
    vertices = [legs.vertices[kept], track.points[exact]]
    places: list[np.ndarray] = [
        legs.first_point[kept] - np.where(legs.is_last[kept], 1, 0.5 * ~legs.is_first[kept]),
        exact,
    ]
    if len(on_curve):
        part = Curve._make(column[on_curve] for column in curve)
        part = part._replace(points=np.where(track.held[on_curve], track.points[on_curve], part.points))
        is_vertex = (is_end | curve.is_corner | (shots.role >= Role.CORNER))[on_curve]
        points, place = stroke(part, (shots.variance * curve.factor)[on_curve], is_vertex, is_last[on_curve])
        vertices.append(points)
        places.append(on_curve[place.astype(np.intp)] + place % 1)
    # Where a leg hands over, the other account's vertex moves onto it.
    handover = changes(is_leg, offsets)
    handover = (handover | np.roll(handover, -1)) & ~is_leg
    for points, place in zip(vertices[1:], places[1:]):
        at = np.flatnonzero((place % 1 == 0) & handover[place.astype(np.intp)])
        leg = runs.run_at(place[at].astype(np.intp), legs.point_offsets)
        along = legs.elements.locate(points[at], leg)[0]
        points[at] = legs.vertices[leg] + along * legs.elements.start_heading[leg]
    rings = np.flatnonzero(track.is_ring)
    place = np.concatenate([*places, offsets[rings + 1] - 0.5])
    order = np.argsort(place, kind="stable")
    vertex, place = np.concatenate([*vertices, np.zeros(len(rings))])[order], place[order]
    bounds = np.searchsorted(place, offsets - 0.25)
    vertex[bounds[rings + 1] - 1] = vertex[bounds[rings]]
    first_point = np.ceil(place).astype(np.intp)
    first_point[bounds[1:] - 1] = offsets[1:]
    return Model.straight(vertex, bounds, first_point)
