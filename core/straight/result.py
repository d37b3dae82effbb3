"""What the best-fit line and the detectors return."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, as_points, azimuth
from ..base.results import LineTable, PointTable, SegmentTable
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines


@dataclass(frozen=True)
class StraightLines:
    """Straight segments, each with the points that support it."""

    ends: Floats  # (lines, 2, 2) the start and the end; chainage counts from the start
    lines: LineTable
    azimuth_se: Floats  # degrees; NaN where the points do not tell
    signif: Floats  # -log10 of the chance of such a line in noise
    points: PointTable  # a point's segment is its line; no entries for a raster

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def azimuth(self) -> Floats:
        """Degrees clockwise from the y axis, from the start to the end."""
        return azimuth(as_points(self.ends[:, 1] - self.ends[:, 0]))

    @property
    def geometry(self) -> Elements:
        return Elements.of(self.ends.reshape(-1, 2), 2 * np.arange(len(self) + 1))

    def as_polylines(self) -> FittedLines:
        """The same lines as polylines of one segment each."""
        zeros, unknown = np.zeros(len(self)), np.full(len(self), np.nan)
        segments = SegmentTable(
            line=np.arange(len(self)),
            kind=np.zeros(len(self), np.intp),
            chainage=zeros,
            length=self.lines.length,
            azimuth=self.azimuth,
            azimuth_se=self.azimuth_se,
            radius=unknown,
            radius_se=unknown,
            radius_end=unknown,
            spiral_a=unknown,
            deflection=zeros,
            rms=self.lines.rms,
            n_points=self.lines.n_points,
        )
        return FittedLines(self.geometry, self.lines, segments, self.points, np.zeros(len(self), bool))
