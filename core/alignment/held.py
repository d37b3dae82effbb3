"""Held points on an alignment.

As knots they would cut an arc into pieces with radii of their own. So they have no special say in the choice of
elements, weigh heavily in the last fit, and become vertices after it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools
from ..polyline.model import Model, Track
from .cells import Cells, lay_out
from .limits import Limits
from .models import cut_at

HEAVY = 1000  # times the usual weight
SNAP = 4.0  # standard deviations; a knot this near moves to the point, which saves a sliver of an element


def pulling(track: Track, model: Model, cells: Cells) -> Cells:
    """The cells, with the weight of the held points of noisy chains raised."""
    is_heavy = track.held & ~runs.spread(cells.is_exact, track.offsets)
    if not is_heavy.any():
        return cells
    track = replace(track, weights=np.where(is_heavy, HEAVY, 1) * track.weights)
    return replace(lay_out(track, model, cells.is_exact)[0], point_weight=cells.point_weight)


def through_held(track: Track, model: Model, limits: Limits, is_chosen: Bools) -> Model:
    """The model with a vertex at each held point of the chosen chains."""
    held = np.flatnonzero(track.held & runs.spread(is_chosen, track.offsets))
    if not len(held):
        return model
    points, vertex = track.points[held], runs.run_at(held, model.point_offsets)
    vertex += np.abs(points - model.vertices[vertex + 1]) < np.abs(points - model.vertices[vertex])
    is_near = np.abs(points - model.vertices[vertex]) * np.sqrt(track.weights[held]) < SNAP
    is_near &= ~(model.is_first | model.is_last)[vertex] & ~np.isin(model.vertices[vertex], points)
    vertices, first_point = model.vertices.copy(), model.first_point.copy()
    vertices[vertex[is_near]], first_point[vertex[is_near]] = points[is_near], held[is_near]
    model = replace(model.moved(vertices), first_point=np.maximum.accumulate(first_point))
    while True:
        element = runs.run_at(held, model.point_offsets)
        is_left = (model.vertices[np.array([element, element + 1])] != track.points[held]).all(axis=0)
        held, element = held[is_left], element[is_left]
        if not len(held):
            return model
        is_first = np.diff(element, prepend=-1) > 0  # an element is cut once in a round
        model = cut_at(track, model, element[is_first], held[is_first], limits)
        held = held[~is_first]
