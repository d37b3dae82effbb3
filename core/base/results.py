"""What the line fits return. Lengths are metres, angles degrees, and indices count from 0."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from . import runs
from .arrays import Bools, Floats, Ints

NONE = -1  # the line or segment of a point that is on none


class Status(IntEnum):
    USED = 0
    OUTLIER = 1
    HELD = 2
    DUPLICATE = 3
    UNUSED = 4


@dataclass(frozen=True)
class Polylines:
    """Lines of straights and circular arcs. A ring repeats its first vertex."""

    vertices: Floats  # (v, 2)
    offsets: Ints  # (lines + 1,) line k is vertices[offsets[k]:offsets[k + 1]]
    sweep: Floats  # (v,) radians that the segment leaving each vertex turns to the left; 0 on a straight

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> Floats:
        """One line's vertices."""
        line = range(len(self))[line]
        return self.vertices[self.offsets[line] : self.offsets[line + 1]]

    @property
    def segment_starts(self) -> Ints:
        """The vertex at which each segment starts, line after line."""
        return runs.ranges(self.offsets[:-1], np.maximum(runs.sizes_of(self.offsets) - 1, 0))


@dataclass(frozen=True)
class LineTable:
    """One entry per line."""

    group: Ints
    n_points: Ints  # used or held
    n_outliers: Ints
    length: Floats
    rms: Floats  # of the offsets of the points that count in n_points
    max_offset: Floats
    noise: Floats


@dataclass(frozen=True)
class SegmentTable:
    """One entry per segment, in the order of `Polylines.segment_starts`."""

    line: Ints
    chainage: Floats  # of its start
    length: Floats
    azimuth: Floats  # of the chord, clockwise from the y axis
    azimuth_se: Floats  # NaN where the points do not tell
    radius: Floats  # NaN on a straight
    radius_se: Floats
    deflection: Floats  # right is positive: the turn along an arc, or at the start of a straight
    rms: Floats  # NaN without points
    n_points: Ints


@dataclass(frozen=True)
class PointTable:
    """One entry per input point. An outlier names the line that rejected it."""

    status: Ints  # a `Status`
    line: Ints  # or NONE
    segment: Ints  # its row in the segment table, or NONE
    chainage: Floats  # NaN without a line
    offset: Floats  # right is positive; NaN without a line

    @property
    def supports_line(self) -> Bools:
        return (self.status == Status.USED) | (self.status == Status.HELD)


@dataclass(frozen=True)
class FittedLines:
    geometry: Polylines
    lines: LineTable
    segments: SegmentTable
    points: PointTable
    traced: Bools  # (lines,) the order of its points came from their positions
