"""The stretches that each account has won, joined into one line."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Ints, rolled
from ..base.options import Role
from ..base.results import Account
from ..model.choice import changes
from ..model.curve import Curve, Shots
from ..model.strokes import stroke
from ..polyline.model import Model, Track


def spliced(track: Track, shots: Shots, legs: Model, curve: Curve, account: Ints) -> Model:
    """One line for each chain, from the account of each point. A stretch of legs starts and ends along a leg."""
    is_leg, is_curve, offsets = account == Account.POLYLINE, account == Account.CURVE, track.offsets
    if is_leg.all():
        return legs
    is_last = rolled(changes(account, offsets), -1) | shots.is_last
    is_end = is_last | rolled(is_last, 1)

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
        points, place = stroke(
            part, (shots.variance * curve.factor + shots.bias**2)[on_curve], is_vertex, is_last[on_curve]
        )
        vertices.append(points)
        places.append(on_curve[place.astype(np.intp)] + place % 1)
    # Where a leg hands over, the other account's vertex moves onto it.
    handover = changes(is_leg, offsets)
    handover = (handover | rolled(handover, -1)) & ~is_leg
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
