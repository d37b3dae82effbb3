"""The chains that were found, and where every other point stands."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints
from ..base.chains import Chains
from ..base.options import Role
from ..base.results import NONE, Reason
from ..model.priors import PRIORS
from ..model.turns import Turns
from ..tracing import Merged


class Found(NamedTuple):
    chains: Chains  # a point whose source is NONE is a mean of several passes
    group: Ints  # (chains,)
    n_passes: Ints  # (chains,) 0 where the points have no order
    scatter: Floats  # (chains,) of the fixes of merged passes; otherwise NaN
    fixes: Chains  # the points for which means stand, those of stations too
    host: Ints  # (fixes,) the nearest of the chains' points
    groups: Chains  # every usable point, in the order in which its group is walked
    reason: Ints  # of each input point that is on no chain
    share_done: float  # of the whole fit


def gathered(parts: list[Merged], groups: Chains, reason: Ints, share_done: float) -> Found:
    """The chains of all parts, in the order of the groups."""
    chains, group, n_passes, scatter, fixes, host, is_astray = reduce(Merged.joined, parts)
    reason[fixes.source] = np.where(is_astray, Reason.OFF_LINE, Reason.USED)
    if (np.diff(group) < 0).any():
        order = np.argsort(group, kind="stable")
        host = np.argsort(np.arange(len(chains.points))[chains.members(order)])[host]
        chains, group, n_passes, scatter = chains.take(order), group[order], n_passes[order], scatter[order]
    return Found(chains, group, n_passes, scatter, fixes, host, groups, reason[:-1], share_done)


def with_shots(found: Found, shots: Chains, stations: Ints) -> Found:
    """Each shot shares the fate of its station. Several confirm each other, unless the line would leap out to them."""
    chains, sizes, leader = found.chains, runs.sizes_of(stations), shots.source[stations[:-1]]
    station, host = np.full((2, len(found.reason) + 1), NONE)
    station[leader] = np.arange(len(leader))
    host[found.fixes.source], host[chains.source] = found.host, np.arange(len(chains.source))
    found.reason[chains.source[chains.source != NONE]] = Reason.USED
    found.reason[shots.source] = runs.spread(found.reason[leader], stations)
    host = runs.spread(np.where(sizes > 1, host[leader], NONE), stations)
    turns = Turns(chains.points, chains.offsets, chains.is_ring)
    is_needle = np.minimum(turns.step, turns.last_step) > PRIORS.leap * np.abs(turns.leaving + turns.arriving)
    is_confirmed = np.append(sizes > 1, False)[station[chains.source]] & ~is_needle
    order = station[found.groups.source]
    return found._replace(
        chains=replace(chains, role=np.maximum(chains.role, is_confirmed * np.int8(Role.KEEP))),
        fixes=found.fixes.joined(shots.keeping(host != NONE)),
        host=np.append(found.host, host[host != NONE]),
        groups=shots.with_points(runs.ranges(stations[order], sizes[order]), shots.offsets),
    )
