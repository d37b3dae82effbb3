"""Ordered points that should not shape the line, found before there is a line to measure them against."""

import numpy as np

from .. import runs
from ..arrays import Bools, Floats
from ..chains import Chains
from .bursts import find_bursts
from .stops import find_idle
from .vote import find_suspects

__all__ = ["find_idle", "find_trusted"]

CROWDED = 0.04  # share of suspects


def find_trusted(chains: Chains, noise: Floats) -> Bools:
    """The points that are neither suspects nor in a burst. `noise` is in metres, per point."""
    keep = ~(find_suspects(chains, noise) | find_bursts(chains, noise))
    # Where blunders crowd, one can pass on the word of another that has since been voted out.
    is_crowded = runs.sums(~keep, chains.offsets, np.intp) - 2 > CROWDED * chains.sizes
    if is_crowded.any():
        crowded = np.flatnonzero(is_crowded)
        at = np.flatnonzero(keep & runs.spread(is_crowded, chains.offsets))
        survivors = chains.take(crowded).keeping(keep[chains.members(crowded)])
        keep[at] = ~find_suspects(survivors, noise[at], with_ends=False)
    return keep
