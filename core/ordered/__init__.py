"""Chains from points in their stored order: duplicates dropped, wild fixes set aside, cut at gaps, rings closed."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains
from ..base.options import FitOptions, Role
from ..base.results import Reason
from .closing import close_rings
from .drawings import is_noded
from .ends import open_and_close
from .gaps import cut_at_gaps
from .interruptions import find_restarts
from .leaps import without_leaps
from .motion import SETTLING
from .repeats import without_duplicates, without_stale
from .screens import may_retrace
from .stations import find_stations, station_means
from .stops import find_idle
from .times import (
    WORST_ERROR,
    Clock,
    as_clocked,
    as_logged,
    as_ridden,
    guessed_times,
    in_time_order,
    is_logged,
    keeps_time,
)
from .tours import tour_single_files
from .trips import trip_starts

__all__ = [
    "Clock",
    "as_clocked",
    "as_logged",
    "as_ridden",
    "close_walks",
    "cut_into_walks",
    "find_stations",
    "guessed_times",
    "in_time_order",
    "is_logged",
    "is_noded",
    "may_retrace",
    "open_and_close",
    "station_means",
    "tour_single_files",
    "trip_starts",
    "without_duplicates",
]


def cut_into_walks(
    groups: Chains, options: FitOptions, reason: Ints, is_resumed: Bools, clock: Clock | None
) -> tuple[Chains, Ints]:
    """The open chains of each group, and the group of each chain.

    Points that are left out as duplicates or outliers are marked in `reason`, by their source.
    `is_resumed` marks, by their source too, those that were taken right after a point of another group, and the
    clock goes by source as well. All three have a spare last entry, for the points whose source is NONE.
    """
    groups = groups if options.noise == 0 else without_stale(groups, reason)
    given, untimed = groups.source, np.broadcast_to(np.nan, len(reason))
    if options.noise != 0:
        time = untimed if clock is None else clock.time
        groups = without_leaps(groups, time[groups.source], clock is None or clock.is_guessed, reason)
        time = time[groups.source]
        if clock is not None:
            time = np.where(runs.spread(is_logged(groups, time), groups.offsets), time, np.nan)
        is_idle = find_idle(groups, time)
        reason[groups.source[is_idle]] = Reason.STOP
        groups = groups.keeping(~is_idle)
    groups = without_duplicates(groups, reason)
    is_wild, is_first = cut_at_gaps(
        groups, options.max_gap, untimed if clock is None or clock.is_guessed else clock.time
    )
    reason[groups.source[is_wild]] = Reason.WILD
    groups = groups.keeping(~is_wild)
    is_first = is_first[~is_wild]
    if clock is not None and not clock.is_guessed:
        # Where a steady log has lost its signal, its fixes are at their worst, and other passes may outvote them.
        time = clock.time[groups.source]
        groups = as_clocked(groups, np.where(runs.spread(keeps_time(groups, time), groups.offsets), np.nan, time))
    if not options.max_gap and is_resumed.any():
        is_first |= find_restarts(groups, is_resumed[groups.source])
    if not options.max_gap and is_first.sum() > len(groups):
        is_first &= ~_goes_on(groups, given, reason[given])
    if groups.role.any():
        is_first = is_first & (groups.role != Role.JOIN) | (groups.role == Role.BREAK)
    is_first[groups.offsets[:-1][groups.sizes > 0]] = True
    chains, group = groups.cut(runs.offsets_at(is_first))
    return _long_enough(without_duplicates(chains, reason), group)


def _goes_on(groups: Chains, given: Ints, reason: Ints) -> Bools:
    """The fixes whose step is long only for want of a stop's wandering, or of a few fixes that have leapt elsewhere."""
    offsets = runs.offsets_of_labels(reason)[:-1]
    follows, left_out = given[offsets[1:]], reason[offsets[:-1]]
    is_near = np.abs(groups.points - np.roll(groups.points, 1)) < 2 * WORST_ERROR
    after_leap = follows[(left_out == Reason.TOO_FAST) & (np.diff(offsets) < SETTLING)]
    return np.isin(groups.source, after_leap) | is_near & np.isin(groups.source, follows[left_out == Reason.STOP])


def close_walks(walks: Chains, group: Ints, options: FitOptions, reason: Ints) -> tuple[Chains, Ints]:
    """The same, with those that return to their start as rings."""
    return _long_enough(close_rings(walks, options, reason), group)


def _long_enough(chains: Chains, group: Ints) -> tuple[Chains, Ints]:
    long_enough = np.flatnonzero(chains.sizes >= 2)
    return (chains, group) if len(long_enough) == len(chains) else (chains.take(long_enough), group[long_enough])
