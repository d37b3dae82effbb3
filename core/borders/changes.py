"""How far refitting has moved each stretch."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, nearest_share, squared
from ..geometry.elements import Elements
from ..tolerance.path import Sketch
from .anchoring import Guide
from .metric import Jacobians, Metric


def largest_moves(guide: Guide, sketch: Sketch, jacobians: Jacobians | None) -> tuple[Floats, Points]:
    """For each chain, the farthest in metres that an old vertex is from the new line, or a new one from the old line.

    Also that vertex, in the layer's coordinates.
    """
    path, lines, anchors = guide.path, sketch.elements, sketch.anchors
    points, vertex = path.guide, runs.run_of_member(np.append(anchors, len(path.guide)))
    moves, at = np.zeros(len(points), complex), np.flatnonzero(points != lines.start[vertex])
    # A point near a corner may be nearest to a neighbour of its own segment. A ring's first and last are neighbours.
    before, after = np.arange(len(anchors)) - 1, np.arange(len(anchors)) + 1
    first, last = lines.offsets[:-1], lines.offsets[1:] - 1
    is_closed = lines.start[first] == lines.start[last]
    before[first] = np.where(is_closed, last - 1, first)
    after[last] = after[last - 1] = np.where(is_closed, first, last - 1)
    moves[at] = _to_foot(lines, points[at], vertex[at])
    for other in before, after:
        move = _to_foot(lines, points[at], other[vertex[at]])
        moves[at] = np.where(squared(move) < squared(moves[at]), move, moves[at])
    old = runs.argmaxima(squared(moves), path.offsets)

    back, moved = np.zeros(len(anchors), complex), np.flatnonzero((lines.start != points[anchors]) & ~lines.is_last)
    spans = np.column_stack([before[moved], moved]).ravel()
    sizes = anchors[spans + 1] - anchors[spans]
    edge, bounds = runs.ranges(anchors[spans], sizes), runs.offsets_of(sizes)[::2]
    start, chord = points[edge] - runs.spread(lines.start[moved], bounds), points[edge + 1] - points[edge]
    feet = start + chord * nearest_share(-start, chord)
    back[moved] = feet[runs.argmaxima(-squared(feet), bounds)]
    new = runs.argmaxima(squared(back), lines.offsets)

    is_new = squared(back[new]) > squared(moves[old])
    place = np.where(is_new, guide.to_layer(lines.start[new], anchors[new]), guide.drawn.guide[old])
    step = guide.plane.to_layer(np.where(is_new, back[new], moves[old]))
    return np.abs(Metric.at(place, jacobians).to_ground(step)), place


def _to_foot(lines: Elements, points: Points, element: Ints) -> Points:
    share = np.clip(lines.locate(points, element)[0] / (lines.length[element] + TINY), 0, 1)
    return lines.position(element, share) - points
