"""The tables that the line fits return. Lengths are metres, angles degrees, and indices count from 0."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints

NONE = -1  # the line or segment of a point that is on none


class Status(IntEnum):
    USED = 0
    OUTLIER = 1
    HELD = 2
    DUPLICATE = 3
    UNUSED = 4


class Account(IntEnum):
    """What a stretch of shots is taken to be."""

    EXACT = 0  # each is a vertex
    POLYLINE = 1  # noisy shots of straights and corners
    CURVE = 2  # shots of a smooth curve


class Reason(IntEnum):
    """Why a point has its status. The plainest reason for each status has that status's number."""

    USED = 0
    OFF_LINE = 1  # farther from the line than its noise explains
    HELD = 2
    DUPLICATE = 3
    NO_LINE = 4  # too few points with it for a line
    NO_COORDINATES = 5
    BURST = 6  # one of several in a row that leap off the line and back
    WILD = 7  # much farther from its neighbours than any step of the line
    CLUTTER = 8
    STOP = 9  # taken while the receiver stood still
    COLD_START = 10  # taken before the receiver had settled
    TOO_FAST = 11  # reached by a leap that no traveller makes
    DISPLACED = 12  # in a run that is shifted as a whole; only its shape is used
    DROPPED = 13  # by its role

    @property
    def status(self) -> Status:
        if self == Reason.NO_COORDINATES:
            return Status.UNUSED
        return Status(self) if self < len(Status) else Status.OUTLIER


STATUS_OF_REASON = np.array([reason.status for reason in Reason], np.int8)


class Verdicts(NamedTuple):
    """What a fit has made of each point."""

    reason: Ints  # a `Reason`
    account: Ints  # an `Account`

    @classmethod
    def exact(cls, count: int) -> Verdicts:
        """Of points that are all taken as true."""
        return cls(np.full(count, Reason.USED, np.int8), np.full(count, Account.EXACT, np.int8))

    @property
    def is_outlier(self) -> Bools:
        return STATUS_OF_REASON[self.reason] == Status.OUTLIER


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
    n_passes: Ints | None = None  # 0 where the points have no order to tell it by


@dataclass(frozen=True)
class SegmentTable:
    """One entry per segment, in the order of `Elements.segment_starts`."""

    line: Ints
    kind: Ints  # a `Kind`
    chainage: Floats  # of its start
    length: Floats
    azimuth: Floats  # of the chord, clockwise from the y axis
    azimuth_se: Floats  # NaN where the points do not tell
    radius: Floats  # at its start; NaN where it is straight
    radius_se: Floats  # NaN but on an arc
    radius_end: Floats
    spiral_a: Floats  # NaN but on a clothoid
    deflection: Floats  # right is positive: the turn along a curve, or at the start of a straight
    rms: Floats  # NaN without points
    n_points: Ints


@dataclass(frozen=True)
class PointTable:
    """One entry per input point. An outlier names the line that rejected it."""

    reason: Ints  # a `Reason`
    line: Ints  # or NONE
    segment: Ints  # its row in the segment table, or NONE
    chainage: Floats  # NaN without a line
    offset: Floats  # right is positive; NaN without a line

    @cached_property
    def status(self) -> Ints:
        return STATUS_OF_REASON[self.reason]

    @property
    def supports_line(self) -> Bools:
        return (self.status == Status.USED) | (self.status == Status.HELD)

    def picked(self, rows: Ints) -> PointTable:
        """The given rows. NONE gives that of a point on no line."""
        blank = {"reason": Reason.NO_LINE, "line": NONE, "segment": NONE, "chainage": np.nan, "offset": np.nan}
        columns = {name: getattr(self, name)[rows] for name in blank}
        for name, column in columns.items():
            column[rows == NONE] = blank[name]
        return PointTable(**columns)


@dataclass(frozen=True)
class Profile:
    """Heights or measures along lines: linear between its knots, and NaN on a line whose points have none."""

    place: Floats  # (knots,) a vertex's index plus a share of its element; every vertex is a knot
    value: Floats  # (knots,) in the caller's unit
    unit: float  # metres in that unit, for heights
    residual: Floats  # (points,) above the line is positive; NaN without a value or a line
    is_blunder: Bools  # (points,) its value is rejected, which leaves its position alone
    rms: Floats  # (lines,) without blunders
    noise: Floats  # (lines,) NaN where the points cannot tell
