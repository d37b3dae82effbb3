"""The choice among changes that overlap."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints


def winners(slots: Ints, offsets: Ints, gain: Floats, passes: int) -> Ints:
    """The changes to make at once. Each claims a run of slots, and the one that gains most gets a slot.

    In each further pass, those that lost only to other losers compete again.
    """
    rank = np.empty(len(gain), np.intp)
    rank[np.argsort(gain, kind="stable")] = np.arange(1, len(gain) + 1)
    has_won = np.zeros(len(gain), bool)
    for _ in range(passes):
        best = np.zeros(slots.max() + 1, np.intp)
        np.maximum.at(best, slots, runs.spread(rank, offsets))
        has_won = (runs.maxima(best[slots], offsets) == rank) & (rank > 0)
        is_taken = np.zeros(len(best), bool)
        is_taken[slots[runs.spread(has_won, offsets)]] = True
        rank[runs.maxima(is_taken[slots], offsets) & ~has_won] = 0
    return np.flatnonzero(has_won)
