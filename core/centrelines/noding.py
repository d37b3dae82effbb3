"""A node wherever two fitted lines cross, as two bridged gaps may, or the arms of a crowded junction."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, azimuth, cross
from ..base.progress import Progress
from ..base.results import LineTable, SegmentTable
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines
from ..geometry.paths import between
from ..tolerance.crossings import contacts, joined

Table = TypeVar("Table", LineTable, SegmentTable)
STROKING = 0.001  # metres by which a curve may move onto a node
AT_VERTEX = 1e-9  # of a segment; a cut nearer to its end would be lost to rounding


def noded(fitted: FittedLines, progress: Progress) -> tuple[FittedLines, Ints]:
    """The lines cut at their crossings, and the line that each is part of. A part keeps the figures of its whole."""
    whole = fitted.geometry
    cuts, nodes = _crossings(whole, progress)
    if not len(cuts):
        return fitted, np.arange(len(whole))
    # Each cut is listed twice, to end one line and to start the next.
    place = np.sort(np.r_[np.arange(len(whole.vertices)), cuts, cuts])
    parts, ends, element = whole.split(place), np.searchsorted(place, cuts), place.astype(np.intp)
    parts.start[ends] = parts.start[ends + 1] = nodes
    parts = replace(parts, offsets=np.union1d(parts.offsets, ends + 1))
    at, line = parts.segment_starts, whole.line[element[parts.is_first]]
    segments = _rows(fitted.segments, (element - whole.line[element])[at], parts.length[at])
    lines = _rows(fitted.lines, line, runs.sums(parts.length, parts.offsets))
    turn, chord = np.where(parts.is_curved, parts.sweep, parts.kink)[at], (parts.end - parts.start)[at]
    segments = replace(
        segments,
        line=parts.line[at],
        chainage=parts.chainage[at],
        azimuth=azimuth(chord),
        deflection=0.0 - np.degrees(turn),
    )
    return FittedLines(parts, lines, segments, fitted.points, fitted.traced[line]), line


def _rows(table: Table, rows: Ints, length: Floats) -> Table:
    """Some rows of a table, for parts of this length."""
    part = replace(table, **{name: column[rows] for name, column in vars(table).items() if column is not None})
    return replace(part, length=length, n_points=np.rint(part.n_points * length / (part.length + TINY)).astype(np.intp))


def _crossings(lines: Elements, progress: Progress) -> tuple[Floats, Points]:
    """Each crossing on both its lines: a vertex's index plus a share of its element, and the point."""
    straights, place = lines.stroked(STROKING)
    at = straights.segment_starts
    pairs = at[joined(contacts(straights.start[at], straights.end[at], 0 * at, progress))]
    start, step = straights.start[pairs], (straights.end - straights.start)[pairs]
    share: Floats = cross(start[::-1] - start, step[::-1]) / (cross(step, step[::-1]) + TINY)
    is_inner = (np.minimum(share, 1 - share) > AT_VERTEX).all(axis=0)
    cuts, first = np.unique(between(place, (share + pairs)[:, is_inner]), return_index=True)
    return cuts, np.tile((start + share * step)[0, is_inner], 2)[first]
