"""The points, averaged into a few cells for each segment of the polyline, and placed along it.

A station is a distance along the polyline. All chains share one axis of stations, with room between them.
A ring is laid out for three laps, so that any stretch of it is one interval.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..geometry.moments import Moments
from ..polyline.model import Model, Track
from .alignment import Alignment, Elements, Lines

LAPS = 3
CELLS_PER_ROOT = 1.3  # times the square root of a segment's number of points
FEWEST_CELLS, MOST_CELLS = 3, 16  # three show a segment's curvature
INSIDE = 1e-4  # of a segment's length: keeps its points off the stations of its ends


@dataclass(frozen=True)
class Cells:
    station: Floats  # (cells,) rising
    centre: Points
    weight: Floats
    spread: Floats  # the variance along the line, by which a bend puts the centre inside the curve
    count: Ints  # (cells + 1,) the points before each cell
    leg_station: Floats  # (legs,) the polyline's segments, lap after lap
    leg_start: Points
    leg_heading: Points
    origin: Floats  # (chains,) the station at which the first lap starts
    period: Floats  # (chains,) the length of a lap
    penalty: Floats  # (chains,)
    point_weight: Floats  # (chains,) the mean
    is_exact: Bools  # (chains,) it has no noise, and every vertex of the polyline is one of the points
    point_offsets: Ints  # (chains + 1,) those of the track
    point_station: Floats  # (n,) in the first lap, and never falling

    def between(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """The first cell and the number of cells in each interval of stations."""
        first = np.searchsorted(self.station, low)
        return first, np.maximum(np.searchsorted(self.station, high) - first, 0)

    def points_between(self, low: Floats, high: Floats) -> Ints:
        first, sizes = self.between(low, high)
        return self.count[first + sizes] - self.count[first]

    def station_of(self, points: Points, near: Floats) -> Floats:
        """The stations of points that lie beside the polyline, close to the stations `near`."""
        leg = np.searchsorted(self.leg_station, near, "right") - 1
        return self.leg_station[leg] + ((points - self.leg_start[leg]) * self.leg_heading[leg].conj()).real


def lay_out(track: Track, model: Model, is_clean: Bools) -> tuple[Cells, Alignment]:
    """The cells of a track, and its polyline as an alignment. `is_clean` marks the chains without noise."""
    chord = np.where(model.is_last, 0, np.roll(model.vertices, -1) - model.vertices)
    length, heading = np.abs(chord), unit(chord)
    period, laps = runs.sums(length, model.offsets), np.where(track.is_ring, LAPS, 1)
    room = (laps + 1) * period + 1
    origin = np.cumsum(room) - room
    station = origin[model.chain] + runs.sums_before(length, model.offsets)

    def stations(points: Points, vertex: Ints) -> Floats:
        along = ((points - model.vertices[vertex]) * heading[vertex].conj()).real
        span = length[vertex]
        return station[vertex] + np.clip(along, INSIDE * span, (1 - INSIDE) * span)

    def lapped(offsets: Ints) -> tuple[Ints, Floats]:
        """The members of each chain's run, once for each lap; and how far that lap is from the first."""
        chain = np.repeat(np.arange(len(laps)), laps)
        sizes, lap = runs.sizes_of(offsets)[chain], runs.ranges(0 * laps, laps)
        return runs.ranges(offsets[chain], sizes), np.repeat(lap * period[chain], sizes)

    is_exact = is_clean & runs.minima(model.vertices == track.points[_point_of_vertex(track, model)], model.offsets)
    moments, vertex, count = _condensed(track, model, is_exact)
    cell, cell_shift = lapped(np.searchsorted(vertex, model.offsets))
    cell_station = stations(moments.centre, vertex)[cell] + cell_shift
    order = np.argsort(cell_station, kind="stable")
    cell = cell[order]
    legs, leg_offsets = np.flatnonzero(~model.is_last), model.offsets - np.arange(len(model.offsets))
    leg, leg_shift = lapped(leg_offsets)
    cells = Cells(
        cell_station[order],
        moments.centre[cell],
        moments.weight[cell],
        (np.abs(moments.square) / (moments.weight + TINY))[cell],
        runs.offsets_of(count[cell]),
        station[legs[leg]] + leg_shift,
        model.vertices[legs[leg]],
        heading[legs[leg]],
        origin,
        period,
        track.penalty,
        runs.sums(track.weights, track.offsets) / runs.sizes_of(track.offsets),
        is_exact,
        track.offsets,
        np.maximum.accumulate(stations(track.points, runs.run_of_member(model.point_offsets))),
    )

    station = station + (period * track.is_ring)[model.chain]  # the middle lap
    last, none = model.offsets[1:] - 1, np.zeros(len(legs), bool)
    free = np.zeros((len(track), 2))
    return cells, Alignment(
        Elements(model.vertices[legs], station[legs], np.zeros(len(legs)), none, none, none),
        leg_offsets,
        Lines(
            model.vertices[last], station[last], none[: len(track)], track.is_ring, np.arange(len(track)), free, free
        ),
    )


def _point_of_vertex(track: Track, model: Model) -> Ints:
    point = np.minimum(model.first_point - model.is_last, len(track.points) - 1)
    point[model.offsets[1:][track.is_ring] - 1] = track.offsets[:-1][track.is_ring]
    return point


def _condensed(track: Track, model: Model, is_exact: Bools) -> tuple[Moments, Ints, Ints]:
    """The moments of each cell, the vertex that leads its segment, and its number of points."""
    bounds, vertex = _cell_bounds(model.point_offsets)
    moments, count = Moments.of_runs(track.points, bounds, track.weights), runs.sizes_of(bounds)
    if not is_exact.any():
        return moments, vertex, count
    # A point that is a vertex belongs to the segment that ends there as well.
    ended = np.flatnonzero(is_exact[model.chain] & ~model.is_first & (track.is_ring[model.chain] | ~model.is_last)) - 1
    point, slot = _point_of_vertex(track, model)[ended + 1], np.searchsorted(vertex, ended, "right")
    extra = Moments(track.weights[point], track.points[point], np.zeros(len(point)), np.zeros(len(point), complex))
    moments = Moments(*(np.insert(column, slot, values) for column, values in zip(moments, extra)))
    return moments, np.insert(vertex, slot, ended), np.insert(count, slot, 0)


def _cell_bounds(point_offsets: Ints) -> tuple[Ints, Ints]:
    """The cells' runs of points, and the segment of each. They are small near its ends, where an arc may begin."""
    sizes = runs.sizes_of(point_offsets)
    counts = np.minimum(np.clip(CELLS_PER_ROOT * np.sqrt(sizes), FEWEST_CELLS, MOST_CELLS).astype(np.intp), sizes)
    segment, place = np.repeat(np.arange(len(sizes)), counts), runs.ranges(0 * counts, counts)
    share = np.sin(np.pi / 2 * place / counts[segment]) ** 2
    first = point_offsets[segment] + place + np.rint(share * (sizes - counts)[segment]).astype(np.intp)
    return np.append(first, point_offsets[-1]), segment
