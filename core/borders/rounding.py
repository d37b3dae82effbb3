"""A generalized line with its corners rounded."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, unit
from ..geometry.paths import ends_of
from ..tolerance.guide import places_along
from ..tolerance.path import Sketch
from .anchoring import Guide, Vertices

ROUNDING_SHARE = 0.4  # of the tolerance goes to rounding, and the rest to generalizing
PIECES = 5  # of the deepest curve, which they then follow to a hundredth of the tolerance or so


def rounded(guide: Guide, sketch: Sketch, fixed: Bools, is_ring: Bools, depth: float) -> Vertices:
    """With a parabola at each free vertex, which reaches halfway to the next unless that cuts deeper than `depth`."""
    lines, path = sketch.elements, guide.path
    first, last, chain = lines.offsets[:-1], lines.offsets[1:] - 1, lines.line
    ahead = lines.end - lines.start
    ahead[last] = ahead[first] * is_ring
    behind = -np.roll(ahead, 1)
    behind[first] = behind[last] * is_ring
    is_free = ~fixed[sketch.anchors] & (ahead != 0) & (behind != 0)
    reach = 4 * depth  # a parabola passes its corner at a quarter of the sum of its arms
    arm = reach / (np.abs(unit(ahead) + unit(behind)) + TINY)
    forth, back = (np.minimum(arm / (np.abs(side) + TINY), 0.5) * is_free for side in (ahead, behind))
    share_of_depth = np.abs(forth * ahead + back * behind) / reach
    counts = np.maximum(np.ceil(PIECES * np.sqrt(share_of_depth)), 1).astype(np.intp)
    forth[counts == 1] = back[counts == 1] = 0

    at = np.repeat(np.arange(len(counts)), counts)
    share = (runs.ranges(0 * counts, counts) + 0.5) / counts[at]
    forth, back = forth[at] * share**2, back[at] * (1 - share) ** 2
    points, place = lines.start[at] + forth * ahead[at] + back * behind[at], at + forth - back
    chain = chain[at]
    kept = np.flatnonzero((place >= first[chain]) & ((place < last[chain]) | ~is_ring[chain]))
    chain, points = chain[kept], points[kept]
    along = places_along(path.guide, sketch.vertices, np.append(sketch.anchors, len(path.guide)))
    along[sketch.anchors] = np.arange(len(counts))
    station = np.interp(place[kept], along, guide.station)
    is_vertex = counts[at[kept]] == 1
    station[is_vertex] = guide.station[sketch.anchors[at[kept][is_vertex]]]
    rings = np.flatnonzero(is_ring)
    start, laps = np.searchsorted(chain, rings), np.rint(np.diff(guide.station[ends_of(path.offsets)[rings]]))[:, 0]
    seams = Vertices.of_straights(rings, station[start] + laps, points[start])
    return Vertices.of_straights(chain, station, points).joined(seams)
