"""The curves of an alignment as a plan lists them: each arc with its transitions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points
from .elements import Elements

ENTERING, CIRCULAR, LEAVING = range(3)
SAME = 1e-3  # radians of kink, and share of the curvature, within which two elements are parts of one curve


@dataclass(frozen=True)
class Curves:
    """One entry per curve. A clothoid between two arcs goes with the tighter one."""

    first: Ints  # the vertices at its ends
    last: Ints
    arc: Ints  # the vertex at which its arc starts, if it has one, else where it is tightest
    lengths: Floats  # (3, curves) of the entering clothoid, the arc and the leaving clothoid
    delta: Floats  # radians to the left, over all three
    radius: Floats
    centre: Points
    intersection: Points  # of the two tangents; NaN from half a turn on
    tangents: Floats  # (2, curves) from the start to that, and from there to the end

    @classmethod
    def of(cls, lines: Elements) -> Curves:
        at = np.flatnonzero(lines.is_curved)
        start, end = lines.start_curvature[at], lines.end_curvature[at]
        phase = CIRCULAR - np.sign(np.abs(end) - np.abs(start)).astype(np.intp)
        is_first = (np.diff(at, prepend=-2) > 1) | (np.diff(phase, prepend=LEAVING) < 0)
        is_first |= (np.abs(lines.kink[at]) > SAME) | (np.abs(start - np.roll(end, 1)) > SAME * np.abs(start + end))
        offsets = runs.offsets_at(is_first)
        first, last = at[offsets[:-1]], at[offsets[1:] - 1] + 1
        arc = first + runs.sums(phase == ENTERING, offsets, np.intp)
        inner = np.minimum(arc, last - 1)
        curvature = np.where(arc < last, lines.start_curvature[inner], lines.end_curvature[inner])
        heading = np.where(arc < last, lines.start_heading[inner], lines.end_heading[inner])
        delta = runs.sums(lines.sweep[at], offsets)
        tangents = tangent_lengths(lines.start[last] - lines.start[first], lines.start_heading[first], delta)
        return cls(
            first,
            last,
            arc,
            np.array([runs.sums(lines.length[at] * (phase == own), offsets) for own in range(LEAVING + 1)]),
            delta,
            1 / np.abs(curvature),
            lines.start[arc] + 1j * heading / curvature,
            lines.start[first] + lines.start_heading[first] * tangents[0],
            tangents,
        )


def tangent_lengths(chord: Points, heading: Points, delta: Floats) -> Floats:
    """(2, n) the distances from both ends of curves to where their tangents meet; NaN from half a turn on."""
    local = chord * heading.conj()
    ahead = local.imag / np.where((np.abs(delta) < np.pi) & (delta != 0), np.sin(delta), np.nan)
    return np.array([local.real - ahead * np.cos(delta), ahead])
