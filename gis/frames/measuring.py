"""Lengths and azimuths on the ground, for lines that were fitted in a large and therefore imperfect plane."""

from __future__ import annotations

import numpy as np

from ...core.base.arrays import as_points, azimuth
from ...core.geometry.fitted import FittedLines
from .charts import MAX_DISTORTION
from .frame import Frame


def measured(fitted: FittedLines, frame: Frame) -> FittedLines:
    """The same fit with true lengths, chainages and azimuths. Most frames need no correction."""
    segments, geometry = fitted.segments, fitted.geometry
    group = fitted.lines.group[segments.line]
    wide = np.flatnonzero((frame.bends | (frame.distortion > MAX_DISTORTION))[group])
    if not len(wide):
        return fitted
    starts = geometry.segment_starts[wide]
    start, end = geometry.vertices[starts], geometry.vertices[starts + 1]
    step = frame.on_ground((start + end) / 2, as_points(end - start), group[wide])
    wide, step = wide[np.isfinite(step)], step[np.isfinite(step)]
    scale, azimuths = np.ones(len(group)), segments.azimuth.copy()
    scale[wide], azimuths[wide] = np.abs(step), azimuth(step)
    return fitted.scaled(scale, azimuths)
