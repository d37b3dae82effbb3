"""Spare vertices along well-fitted segments, so that putting back detail at one place does not tilt a whole side."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY
from ..tolerance.path import Path, Sketch
from ..tolerance.placement import SAFETY

SPACING = 8  # points of the path between two hinges


def with_hinges(path: Path, sketch: Sketch) -> Sketch:
    """The same line, with more vertices."""
    lines, count = sketch.elements, np.maximum(np.diff(sketch.anchors, append=0) // SPACING - 1, 0)
    segment = np.repeat(np.arange(len(count)), count)
    anchors = sketch.anchors[segment] + SPACING * runs.ranges(np.ones_like(count), count)
    share = lines.locate(path.guide[anchors], segment)[0] / (lines.length[segment] + TINY)
    place = segment + np.clip(share, 0, 1)
    advances = (share > SAFETY) & (share < 1 - SAFETY) & (np.diff(np.maximum.accumulate(place), prepend=0) > SAFETY)
    at = segment[advances] + 1
    hinged = lines.split(np.insert(np.arange(len(count), dtype=float), at, place[advances]))
    return Sketch(hinged, np.insert(sketch.anchors, at, anchors[advances]))


def without_idle_hinges(path: Path, plain: Sketch, hinged: Sketch, mended: Sketch) -> Sketch:
    """The mended sketch without the hinges at which nothing has changed."""
    changed = mended.changed_since(hinged)
    kept = np.flatnonzero(np.isin(mended.anchors, plain.anchors) | changed | np.roll(changed, 1))
    return Sketch.of(path, mended.vertices[kept], mended.anchors[kept], np.add.reduceat(mended.elements.sweep, kept))
