"""Ordered points that should not shape the line, found before there is a line to measure them against."""

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import Chains
from .bursts import find_bursts, without_false_bursts
from .stops import find_idle
from .tangles import untangle
from .vote import find_suspects

__all__ = ["find_idle", "find_trusted"]

DIRTY = 0.01  # share of suspects


def find_trusted(chains: Chains, noise: Floats) -> Bools:
    """The points that are not suspects, nor in a burst, nor blunders in a tangle. `noise` is in metres, per point."""
    is_burst = find_bursts(chains, noise)
    if chains.is_traced.any():
        is_burst &= runs.spread(~chains.is_traced, chains.offsets)
    is_suspect = find_suspects(chains, noise)
    keep = ~(is_suspect | is_burst)
    # The two ends are nearly always suspects.
    share = (runs.sums(~keep, chains.offsets, np.intp) - 2) / chains.sizes
    # An order that comes from the positions has no pace to judge by.
    dirty = np.flatnonzero((share > DIRTY) & ~chains.is_traced)
    if len(dirty):
        at = runs.ranges(chains.offsets[dirty], chains.sizes[dirty])
        judged, is_blunder = untangle(chains.take(dirty), noise[at], keep[at])
        is_skipped = np.zeros_like(keep)
        is_skipped[at[judged[is_blunder]]] = True
        # The vote has the finer eye for single points, but not beside a blunder that it had to ask.
        is_suspect[np.intersect1d(np.flatnonzero(is_skipped) + np.array([[-1], [1]]), at[judged])] = False
        keep = ~(is_skipped | is_suspect | without_false_bursts(chains.points, is_burst, is_skipped))
        _vote_again(chains, noise, keep, at[judged])
    return keep


def _vote_again(chains: Chains, noise: Floats, keep: Bools, among: Ints) -> None:
    """Clear `keep` for those beside a doubted point that the points which are still kept do not vouch for."""
    first, last = runs.bounds_at(among, chains.offsets)
    among = among[(among > first) & (among < last)]
    is_asked = np.zeros_like(keep)
    is_asked[among] = keep[among] & ~(keep[among - 1] & keep[among + 1])
    chosen = np.flatnonzero(runs.maxima(is_asked, chains.offsets))
    if len(chosen):
        members = runs.ranges(chains.offsets[chosen], chains.sizes[chosen])
        at = members[keep[members]]
        keep[at] = ~(
            find_suspects(chains.take(chosen).keeping(keep[members]), noise[at], with_ends=False) & is_asked[at]
        )
