"""The geometric distances of the cells from their elements."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, squared, unit
from ..base.parallel import blocks_of
from .alignment import Alignment
from .cells import Cells
from .equations import BEND, END, START

BLOCK = 20_000  # cells that fit the cache together


@dataclass(frozen=True)
class Scatter:
    """How the cells lie about each element, as a quadratic in its three unknowns."""

    misfit: Floats  # (n,) chi-square
    forces: Floats  # (3, n)
    blocks: Floats  # (6, n)
    cell_count: Ints
    end_scores: Floats  # (2, n) how many standard deviations its first and last cells lie to the left

    @classmethod
    def of(cls, cells: Cells, alignment: Alignment) -> Scatter:
        first, sizes = cells.between(alignment.elements.station, alignment.end_station)
        columns: tuple[np.ndarray, ...] = (first, sizes, alignment.elements.start, alignment.end, *alignment.shape)
        parts = [_sums(cells, *(own[block] for own in columns)) for block in blocks_of(runs.offsets_of(sizes), BLOCK)]
        sums, end_scores = (np.concatenate(own, axis=1) for own in zip(*parts))
        return cls(sums[9], sums[6:9], sums[:6], sizes, end_scores)

    @property
    def weight(self) -> Floats:
        return self.blocks[0] + 2 * self.blocks[2] + self.blocks[5]

    def energy(self, moves: Floats) -> Floats:
        """The chi-square of a move of each element, apart from the pull of its cells."""
        (ss, sb, se, bb, be, ee), (start, bend, end) = self.blocks, moves
        return start * (ss * start + 2 * (sb * bend + se * end)) + bend * (bb * bend + 2 * be * end) + ee * end * end


def _sums(
    cells: Cells, first: Ints, sizes: Ints, start: Points, end: Points, half: Floats, sine: Floats, cosine: Floats
) -> tuple[Floats, Floats]:
    """The blocks, forces and misfit of some elements, as ten rows; and their end scores."""
    index, element = runs.ranges(first, sizes), np.repeat(np.arange(len(sizes)), sizes)
    # In half chords from the middle of the chord, the element is y cos = lift sin, however flat it is.
    local = (cells.centre[index] - ((start + end) / 2)[element]) * (unit(end - start).conj() / half)[element]
    half, sine, cosine = half[element], sine[element], cosine[element]
    lift = (squared(local) + cells.spread[index] / (half * half) - 1) / 2
    level = local.imag * cosine - lift * sine
    terms = np.empty((4, len(index)))
    terms[START], terms[END] = (1 - local.real) / 2, (1 + local.real) / 2
    terms[BEND] = local.imag * sine + lift * cosine
    terms[3] = 2 * half * level / (1 + np.sqrt(np.abs(1 - 2 * sine * level)))
    weighted = terms * cells.weight[index]
    products = np.zeros((10, len(index) + 1))
    for row, at in enumerate((0, 3, 5)):
        np.multiply(weighted[row], terms[row:3], out=products[at : at + 3 - row, :-1])
    np.multiply(weighted[3], terms, out=products[6:, :-1])
    offsets = runs.offsets_of(sizes)
    sums = np.add.reduceat(products, offsets[:-1], axis=1) * (sizes > 0)
    ends = np.stack([offsets[:-1], offsets[1:] - 1])
    end_scores = np.copysign(np.sqrt(products[9, ends]), products[6, ends] + products[8, ends]) * (sizes > 0)
    return sums, end_scores
