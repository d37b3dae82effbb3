"""How far refitting has moved each path."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Points, as_points, as_xy, squared
from ..geometry.paths import between, ends_of, ring_areas
from ..polyline.locate import locate_points
from ..tolerance.path import Sketch
from .anchoring import Guide
from .coverage import Coverage
from .cutting import Network
from .metric import Metric, areas_of
from .reassembly import Paths


@dataclass(frozen=True)
class Changes:
    """For each of the caller's paths."""

    move: Floats  # the farthest that it has moved, in metres; NaN if it is left out
    place: Floats  # (paths, 2) where
    area: Floats  # (2, paths) square metres inside it, before and after; 0 for a line


def measure_changes(coverage: Coverage, guide: Guide, sketch: Sketch, new: Paths) -> Changes:
    """A path's move is that of its snapping plus that of its fit."""
    given, outlines, network, kept = coverage.given, coverage.outlines, coverage.network, coverage.kept

    def metres(places: Points, steps: Points) -> Floats:
        return np.abs(Metric.at(places, coverage.jacobians).to_ground(steps))

    places, steps = _largest_moves(network, guide, sketch)
    moves = metres(places, steps)
    worst = network.chain[runs.argmaxima(moves[network.chain], network.piece_offsets)]
    snaps = outlines.points - between(given.points, outlines.place)
    most = runs.argmaxima(squared(snaps), outlines.offsets)
    snap = metres(outlines.points[most], snaps[most])
    move, place = np.full(len(given), np.nan), given.points[given.offsets[:-1]]
    move[kept], place[kept] = moves[worst] + snap, np.where(snap > moves[worst], outlines.points[most], places[worst])

    growth, area = np.zeros(len(given)), areas_of(given.points, given.offsets, coverage.jacobians) * given.is_ring
    growth[kept] = ring_areas(as_points(new.xy), new.offsets) / (ring_areas(given.points, given.offsets)[kept] + TINY)
    return Changes(move, as_xy(place), np.array([area, area * growth]))


def _largest_moves(network: Network, guide: Guide, sketch: Sketch) -> tuple[Points, Points]:
    """Of each chain, the vertex of the old or the new line that is farthest from the other, and its step to that.

    Both are in the layer's coordinates.
    """
    path, lines, anchors = guide.path, sketch.elements, sketch.anchors
    vertex = runs.run_of_member(np.append(anchors, len(path.guide))) - path.is_last
    # Only the farthest points matter, so only those are tried against the segments beside their own.
    near = runs.maxima(np.abs(lines.locate(path.guide, vertex)[1]), path.offsets)[path.owner] / 2
    vertex, along, left = locate_points(path.guide, vertex, lines, near, network.is_ring)
    old = runs.argmaxima(np.abs(left), path.offsets)
    forth = lines.position(vertex[old], along[old] / (lines.length[vertex[old]] + TINY)) - path.guide[old]
    forth *= (lines.start[vertex[old]] != path.guide[old]) & (lines.end[vertex[old]] != path.guide[old])

    back, station = path.guide[anchors] - lines.start, guide.station[anchors]
    (first, last), low = ends_of(lines.offsets).T, np.roll(station, 1)
    low[first] = np.where(network.is_ring, station[last - 1] - network.edge_counts, 0)
    back[last[network.is_ring]] = 0
    at = np.flatnonzero(squared(back) > squared(forth)[lines.line])
    nearest = network.nearest_station(lines.line[at], lines.start[at], low[at], station[at + 1 - lines.is_last[at]])
    back[at] = network.at(network.ground, lines.line[at], nearest) - lines.start[at]
    new = runs.argmaxima(squared(back), lines.offsets)
    is_new = squared(back[new]) > squared(forth)
    place = np.where(is_new, guide.to_layer(lines.start[new], anchors[new]), guide.drawn.guide[old])
    return place, guide.plane.to_layer(np.where(is_new, back[new], forth))
