"""Spare vertices along well-fitted segments, so that putting back detail at one place does not tilt a whole side."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools
from ..tolerance.path import Path, Sketch

SPACING = 8  # points of the path between two hinges
SHORTEST = 24  # points; tilting a shorter segment does less harm than two more vertices


def with_hinges(path: Path, sketch: Sketch) -> Sketch:
    """The same line, with more vertices."""
    segments = np.flatnonzero(np.diff(sketch.anchors) >= SHORTEST)
    span = sketch.anchors[segments + 1] - sketch.anchors[segments]
    count = span // SPACING - 1
    owner = np.repeat(segments, count)
    anchors = sketch.anchors[owner] + runs.ranges(np.ones_like(count), count) * np.repeat(span, count) // np.repeat(
        count + 1, count
    )
    lines = sketch.elements
    share = lines.locate(path.guide[anchors], owner)[0] / (lines.length[owner] + TINY)
    place = owner + np.clip(share, 0, 1)
    advances = (share > 0) & (share < 1) & (place > np.maximum.accumulate(np.append(-1, place))[:-1] + 1e-6)
    at, hinges = owner[advances] + 1, lines.position(owner, share)[advances]
    place = np.insert(np.arange(len(sketch.anchors), dtype=float), at, place[advances])
    sweep = lines.sweep[place.astype(np.intp)] * np.diff(place, append=place[-1])
    return Sketch.of(
        path, np.insert(sketch.vertices, at, hinges), np.insert(sketch.anchors, at, anchors[advances]), sweep
    )


def without_idle_hinges(path: Path, plain: Sketch, hinged: Sketch, mended: Sketch) -> Sketch:
    """The mended sketch without the hinges at which nothing has changed."""
    former = np.searchsorted(hinged.anchors, mended.anchors)
    is_same: Bools = (hinged.anchors[former] == mended.anchors) & (hinged.vertices[former] == mended.vertices)
    is_intact = is_same & np.roll(is_same, -1) & (hinged.elements.sweep[former] == mended.elements.sweep)
    kept = np.flatnonzero(np.isin(mended.anchors, plain.anchors) | ~is_intact | ~np.roll(is_intact, 1))
    return Sketch.of(path, mended.vertices[kept], mended.anchors[kept], np.add.reduceat(mended.elements.sweep, kept))
