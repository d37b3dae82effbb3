"""One place for the ends that share a junction."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.arrays import TINY, Bools, Floats, Ints, Points
from .alignment import Alignment
from .cells import Cells
from .precision import end_weights

TETHER = 0.02  # of the weight at a junction: keeps it from sliding along lines that run straight through


class Ends(NamedTuple):
    """Where each line, fitted by itself, would end. All are (lines, 2)."""

    point: Points
    normal: Points
    weight: Floats
    is_pinned: Bools

    @classmethod
    def of(cls, cells: Cells, alignment: Alignment) -> Ends:
        elements, lines, first = alignment.elements, alignment.lines, alignment.first
        leaving, arriving = alignment.headings
        return cls(
            np.column_stack([elements.start[first], lines.end]),
            1j * np.column_stack([leaving[first], arriving[alignment.last]]),
            end_weights(cells, alignment),
            np.column_stack([elements.is_pinned[first], lines.is_pinned]),
        )


def meeting_places(ends: Ends, home: Points, junction: Ints, has_arcs: Bools) -> Points:
    """The least-squares place of each end's junction. All arguments have one entry per end.

    A junction stays at `home`, where the polylines met, if an end is pinned there or none of its lines has arcs.
    """
    node = np.unique(junction, return_inverse=True)[1]

    def total(values: np.ndarray) -> np.ndarray:
        return (np.bincount(node, values.real) + 1j * np.bincount(node, values.imag))[node]

    # With n the normals, the equations are (power * shift + square * conj(shift)) / 2 = force.
    power, square = total(ends.weight).real * (1 + 2 * TETHER) + TINY, total(ends.weight * ends.normal**2)
    force = total(ends.weight * ends.normal * ((ends.point - home) * ends.normal.conj()).real) / power
    shift = 2 * (force - square / power * force.conj()) / (1 - np.abs(square / power) ** 2)
    return np.where((total(ends.is_pinned) == 0) & (total(has_arcs) != 0), home + shift, home)
