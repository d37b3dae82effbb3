"""What the line fits return."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.arrays import Bools
from ..base.results import LineTable, PointTable, SegmentTable
from .elements import Elements


@dataclass(frozen=True)
class FittedLines:
    geometry: Elements
    lines: LineTable
    segments: SegmentTable
    points: PointTable
    traced: Bools  # (lines,) the order of its points came from their positions
