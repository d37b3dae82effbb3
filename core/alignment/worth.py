"""Whether a line's alignment is to replace its polyline."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools
from .alignment import Alignment
from .cells import Cells
from .prices import is_stretched, plain_price
from .scatter import Scatter

# In penalties, what a line must gain to have arcs at all: among many corners, chance makes some look round.
FIRST_ARC, PER_CORNER = 0.75, 0.04
RUNAWAY = 2.0  # times the longest that the search allows an element; its last fit can still stretch one


def is_sound(cells: Cells, alignment: Alignment) -> Bools:
    return alignment.has_arcs & ~runs.maxima(is_stretched(cells, alignment, RUNAWAY), alignment.offsets)


def judge(cells: Cells, polyline: Alignment, alignment: Alignment) -> tuple[Bools, Bools]:
    """The lines whose arcs pay; and the others, whose arcs would pay but for elements that miss their points."""
    scatter, offsets = Scatter.of(cells, alignment), alignment.offsets
    gain = runs.sums(Scatter.of(cells, polyline).misfit, polyline.offsets) + plain_price(cells, polyline)
    gain -= runs.sums(scatter.misfit, offsets) + plain_price(cells, alignment)
    gain -= cells.penalty * (FIRST_ARC + PER_CORNER * polyline.sizes)
    excess = np.maximum(scatter.misfit - scatter.cell_count - cells.penalty[alignment.line], 0)
    pays = is_sound(cells, alignment) & (gain > 0)
    return pays, ~pays & alignment.has_arcs & (gain + runs.sums(excess, offsets) > 0)
