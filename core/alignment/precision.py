"""How well the points fix a fitted alignment."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats
from .alignment import Alignment
from .cells import Cells
from .equations import END, START
from .joint import Step
from .limits import Limits

APART = 7  # elements; this far apart, their errors are as good as independent
KNOWN = 8  # degrees of freedom for which the engine's own estimate of the noise counts
NO_LIMITS = Limits(0.0, np.inf)


def radius_errors(cells: Cells, alignment: Alignment) -> Floats:
    """The standard error of each element's radius, for independent errors; NaN on a straight."""
    step, is_arc = Step(cells, alignment, NO_LIMITS, damping=0), alignment.elements.is_arc
    # One solution gives the variances of many arcs, if they are far enough apart.
    arcs = np.flatnonzero(is_arc)
    case = (arcs - alignment.first[alignment.line[arcs]]) % APART
    forces = np.zeros((APART, len(is_arc), 3))
    forces[case, arcs] = step.curvature_rows.T[arcs]
    variance = np.abs((step.equations.solve(forces)[case, arcs] * forces[case, arcs]).sum(axis=1))

    freedom = np.maximum(runs.sums(step.scatter.cell_count - 2, alignment.offsets), 0)
    scale = (runs.sums(step.scatter.misfit, alignment.offsets) + KNOWN) / (freedom + KNOWN)
    errors = np.full(len(is_arc), np.nan)
    errors[arcs] = np.sqrt(variance * scale[alignment.line[arcs]]) / (alignment.curvature[arcs] ** 2 + TINY)
    return errors


def end_weights(cells: Cells, alignment: Alignment) -> Floats:
    """(lines, 2) one over the variance of each start and end, across the line."""
    forces = np.zeros((2, alignment.offsets[-1], 3))
    forces[0, alignment.first, START] = forces[1, alignment.last, END] = 1
    moves = Step(cells, alignment, NO_LIMITS, damping=0).equations.solve(forces)
    return 1 / (np.abs(np.column_stack([moves[0, alignment.first, START], moves[1, alignment.last, END]])) + TINY)
