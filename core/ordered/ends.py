"""Where traced chains end: at the user's longest gap, or nowhere if they are rings."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints
from ..base.chains import FREE, Chains
from ..base.options import Closing, FitOptions
from .closing import ends_meet

FEWEST_IN_RING = 6  # points


def open_and_close(chains: Chains, options: FitOptions) -> tuple[Chains, Ints]:
    """The chains cut and closed as the options say, and the chain that each came from."""
    parent: Ints = np.arange(len(chains))
    if not len(chains):
        return chains, parent
    free = np.flatnonzero(~chains.is_ring & (chains.junctions == FREE).all(axis=1) & (chains.sizes >= FEWEST_IN_RING))
    if options.closing == Closing.AUTOMATIC and len(free):
        is_ring = chains.is_ring.copy()
        is_ring[free] = ends_meet(chains.take(free), options)[0]
        chains = replace(chains, is_ring=is_ring)
    if options.max_gap or options.closing == Closing.NEVER:
        chains = _opened(chains, 0 if options.closing == Closing.NEVER else options.max_gap or 0)
    if options.max_gap:
        chains, parent = _cut(chains, options.max_gap)
    if options.closing == Closing.ALWAYS:
        chains = replace(chains, is_ring=(chains.junctions == FREE).all(axis=1) & (chains.sizes > 2))
    return chains, parent


def _gaps_before(chains: Chains) -> Floats:
    """The distance from the previous point, which for the first of a chain is its last."""
    return np.abs(chains.points - chains.points[runs.preceding(chains.offsets)])


def _opened(chains: Chains, least_gap: float) -> Chains:
    """Rings opened at their widest gap, if that exceeds `least_gap`."""
    gap, start = _gaps_before(chains), chains.offsets[:-1]
    widest = runs.argmaxima(gap, chains.offsets)
    opens = chains.is_ring & (gap[widest] > least_gap)
    rolled = chains.with_points(runs.rotated(chains.offsets, np.where(opens, widest, start)), chains.offsets)
    return replace(rolled, is_ring=chains.is_ring & ~opens)


def _cut(chains: Chains, max_gap: float) -> tuple[Chains, Ints]:
    is_first = _gaps_before(chains) > max_gap
    is_first[chains.offsets[:-1]] = True
    offsets = runs.offsets_at(is_first)
    pieces, parent = chains.cut(offsets)
    keeps_end = np.column_stack([offsets[:-1] == chains.offsets[parent], offsets[1:] == chains.offsets[parent + 1]])
    pieces = replace(pieces, junctions=np.where(keeps_end, pieces.junctions, FREE))
    usable = np.flatnonzero(pieces.sizes >= 2)
    return pieces.take(usable), parent[usable]
