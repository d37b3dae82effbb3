"""From an alignment back to the engine's track and model."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints
from ..geometry.elements import Elements
from ..polyline.model import Model, Track
from .alignment import Alignment
from .cells import Cells
from .limits import Limits


def as_model(cells: Cells, alignment: Alignment, radius_se: Floats) -> tuple[Ints, Model]:
    """The model of an alignment with one line per chain, and the order of the track's points that it needs.

    A ring starts at its first knot after the polyline's start.
    """
    elements, line, is_ring = alignment.elements, alignment.line, alignment.lines.is_ring
    origin, period = cells.origin[line], cells.period[line]
    laps = np.floor((elements.station - origin) / period + 1e-9) * is_ring[line]
    station = elements.station - laps * period
    order = runs.rotated(alignment.offsets, runs.argmaxima(-station * is_ring[line], alignment.offsets))
    low, high = cells.point_offsets[:-1], cells.point_offsets[1:]
    first_point = np.clip(np.searchsorted(cells.point_station, station[order]), low[line], high[line] - 1)
    first_point = np.maximum.accumulate(first_point)
    skipped = first_point[alignment.first] - low

    start, slots = elements.start[order], alignment.offsets[1:]
    model = Model(
        Elements.of(
            np.insert(start, slots, np.where(is_ring, start[alignment.first], alignment.lines.end)),
            alignment.offsets + np.arange(len(alignment) + 1),
            np.insert(np.where(elements.is_arc, elements.sweep, 0)[order], slots, 0),
        ),
        np.insert(first_point - skipped[line], slots, high),
        np.insert(radius_se[order], slots, np.nan),
    )
    return runs.rotated(cells.point_offsets, low + skipped % (high - low)), model


def cut_at(track: Track, model: Model, vertex: Ints, point: Ints, limits: Limits) -> Model:
    """The model with the element that leaves each vertex cut in two, at one of its points."""
    start, cut, end = model.vertices[vertex], track.points[point], model.vertices[vertex + 1]
    # By the law of sines, these sweeps give both parts the same radius.
    whole = model.elements.sweep[vertex]
    ratio = np.abs(cut - start) * np.sin(whole / 2), np.abs(end - cut) + np.abs(cut - start) * np.cos(whole / 2)
    before, sweep = 2 * np.arctan2(*ratio), model.elements.sweep.copy()
    sweep[vertex] = limits.sweeps(start, cut, before)
    return Model(
        Elements.of(
            np.insert(model.vertices, vertex + 1, cut),
            model.offsets + np.searchsorted(vertex, model.offsets),
            np.insert(sweep, vertex + 1, limits.sweeps(cut, end, whole - before)),
        ),
        np.insert(model.first_point, vertex + 1, point),
        np.insert(model.radius_se, vertex + 1, model.radius_se[vertex]),
    )
