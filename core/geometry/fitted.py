"""What the line fits return."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.results import NONE, LineTable, PointTable, Profile, SegmentTable
from .elements import Elements


@dataclass(frozen=True)
class FittedLines:
    geometry: Elements
    lines: LineTable
    segments: SegmentTable
    points: PointTable
    traced: Bools  # (lines,) the order of its points came from their positions
    heights: Profile | None = None
    accounts: Ints | None = None  # (lines, 3) how many of its points each `Account` has won, where they competed

    def for_points(self, point: Ints, count: int) -> FittedLines:
        """With one row for each of `count` points, where `point` gives the point of each row. Its first row serves."""
        rows = np.full(count, NONE)
        rows[point[::-1]] = np.arange(len(point))[::-1]
        heights = self.heights and replace(
            self.heights,
            residual=np.append(self.heights.residual, np.nan)[rows],
            is_blunder=np.append(self.heights.is_blunder, False)[rows],
        )
        return replace(self, points=self.points.picked(rows), heights=heights)

    def scaled(self, scale: Floats, azimuth: Floats) -> FittedLines:
        """With the figures of a ground on which each segment is `scale` times as long, and has that azimuth."""
        segments, points = self.segments, self.points
        length, offsets, own = segments.length * scale, runs.offsets_of_labels(segments.line), points.segment
        chainage = runs.sums_before(length, offsets)
        along = (points.chainage - segments.chainage[own]) * scale[own] + chainage[own]
        return replace(
            self,
            lines=replace(self.lines, length=runs.sums(length, offsets)),
            segments=replace(segments, length=length, chainage=chainage, azimuth=azimuth),
            points=replace(points, chainage=np.where(own == NONE, points.chainage, along)),
        )
