"""Ordered points that should not shape the line, found before there is a line to measure them against."""

import numpy as np

from .. import runs
from ..arrays import Bools, Floats
from ..chains import Chains
from .bursts import find_bursts
from .detours import find_detours
from .stops import find_idle
from .vote import find_suspects

__all__ = ["find_idle", "find_trusted"]

DIRTY, CROWDED = 0.01, 0.04  # shares of suspects


def find_trusted(chains: Chains, noise: Floats) -> Bools:
    """The points that are not suspects, nor in a burst or on a detour. `noise` is in metres, per point."""
    is_burst = find_bursts(chains, noise)
    keep = ~(find_suspects(chains, noise) | is_burst)
    # The two ends are nearly always suspects.
    share = (runs.sums(~keep, chains.offsets, np.intp) - 2) / chains.sizes
    dirty = np.flatnonzero(share > DIRTY)
    if not len(dirty):
        return keep
    at = chains.members(dirty)
    is_detour = np.zeros_like(keep)
    is_detour[at] = find_detours(chains.take(dirty), noise[at], keep[at])
    # Those whom the detours spoke against get a fresh vote.
    misled = runs.maxima(is_detour & keep, chains.offsets)
    keep = np.where(runs.spread(misled, chains.offsets), ~(is_burst | is_detour), keep)
    _vote_again(chains, noise, keep, misled, with_ends=True)
    # Where blunders crowd, one can pass on the word of another that has since been voted out.
    _vote_again(chains, noise, keep, share > CROWDED, with_ends=False)
    return keep


def _vote_again(chains: Chains, noise: Floats, keep: Bools, is_chosen: Bools, with_ends: bool) -> None:
    """Clear `keep` for the suspects among the chosen chains' points that are still kept."""
    if is_chosen.any():
        chosen = np.flatnonzero(is_chosen)
        at = np.flatnonzero(keep & runs.spread(is_chosen, chains.offsets))
        survivors = chains.take(chosen).keeping(keep[chains.members(chosen)])
        keep[at] = ~find_suspects(survivors, noise[at], with_ends)
