"""Chains from points in their stored order: duplicates dropped, wild fixes set aside, cut at gaps, rings closed."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains
from ..base.options import FitOptions
from ..base.results import Reason
from .closing import close_rings
from .gaps import cut_at_gaps
from .interruptions import find_restarts
from .spikes import find_spikes

__all__ = ["chain_in_order", "without_duplicates"]


def chain_in_order(groups: Chains, options: FitOptions, reason: Ints, is_resumed: Bools) -> tuple[Chains, Ints]:
    """The chains of each group, and the group of each chain.

    Points that are left out as duplicates or outliers are marked in `reason`, by their source.
    `is_resumed` marks, by their source too, those that were taken right after a point of another group.
    """
    groups = without_duplicates(groups, reason)
    is_spike = find_spikes(groups) if options.noise != 0 else np.zeros(len(groups.points), bool)
    reason[groups.source[is_spike]] = Reason.WILD
    groups = groups.keeping(~is_spike)

    is_wild, is_first = cut_at_gaps(groups, options.max_gap)
    reason[groups.source[is_wild]] = Reason.WILD
    groups = groups.keeping(~is_wild)
    is_first = is_first[~is_wild]
    if not options.max_gap and is_resumed.any():
        is_first |= find_restarts(groups, is_resumed[groups.source])
    chains, group = groups.cut(runs.offsets_at(is_first))
    chains = without_duplicates(chains, reason)
    chains = close_rings(chains, options, reason)
    long_enough = np.flatnonzero(chains.sizes >= 2)
    return (chains, group) if len(long_enough) == len(chains) else (chains.take(long_enough), group[long_enough])


def without_duplicates(chains: Chains, reason: Ints) -> Chains:
    """Of equal points in a row, the first that is held stays, or else the first."""
    repeats = np.zeros(len(chains.points) + 1, bool)
    np.equal(chains.points[1:], chains.points[:-1], out=repeats[1:-1])
    repeats[chains.offsets] = False
    if not repeats.any():
        return chains
    stays = np.zeros(len(chains.points), bool)
    stays[runs.argmaxima(chains.role, runs.offsets_at(~repeats[:-1]))] = True
    reason[chains.source[~stays]] = Reason.DUPLICATE
    return chains.keeping(stays)
