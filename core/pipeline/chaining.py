"""From points in groups to chains: by their stored order, by merging their passes, or by their positions alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains
from ..base.errors import InputError
from ..base.inputs import per_point
from ..base.options import FitOptions, Ordering
from ..base.progress import Progress
from ..base.results import Reason
from ..geometry.paths import offsets_of_groups
from ..ordered import (
    Clock,
    as_clocked,
    as_logged,
    as_ridden,
    close_walks,
    cut_into_walks,
    find_stations,
    guessed_times,
    in_time_order,
    is_logged,
    is_noded,
    may_retrace,
    station_means,
    tour_single_files,
    trip_starts,
)
from ..tracing import Known, Merged, merge_passes, needs_tracing, trace_chains
from .found import Found, gathered, with_shots

SCRAP = 5  # fixes
TRACING_SHARE = 0.65  # of the time of a fit whose points are traced or merged


def find_chains(
    groups: Chains,
    size: int,
    track: ArrayLike | None,
    taken: ArrayLike | None,
    time: ArrayLike | None,
    options: FitOptions,
    progress: Progress,
) -> Found:
    """The chains of each group. `size` counts the input's points, of which `groups` has the usable ones."""
    reason, is_resumed, clock = _unplaced(groups, size), _resumed(groups, size, taken), _clock(time, size)
    tracks = groups.offsets
    if options.ordering != Ordering.AS_STORED:
        groups, tracks = _by_track(groups, size, track, clock)
    stations = None if options.noise == 0 else find_stations(groups.cut(tracks)[0])
    if stations is None:
        return _chained(groups, tracks, reason, is_resumed, clock, options, progress)
    means = station_means(groups, stations)
    found = _chained(means, np.searchsorted(stations, tracks), reason, is_resumed, clock, options, progress)
    return with_shots(found, groups, stations)


def _chained(
    groups: Chains,
    tracks: Ints,
    reason: Ints,
    is_resumed: Bools,
    clock: Clock | None,
    options: FitOptions,
    progress: Progress,
) -> Found:
    """`tracks` are offsets into the groups' points. The other arrays go by source, as in `cut_into_walks`."""
    size, is_stored = len(reason) - 1, options.ordering == Ordering.AS_STORED
    is_named = np.diff(np.searchsorted(tracks, groups.offsets)) > 1
    is_loose, is_toured = (options.ordering == Ordering.BY_POSITION) & ~is_named, np.zeros(len(groups), bool)
    if options.ordering in (Ordering.AUTOMATIC, Ordering.BY_POSITION) and len(groups):
        each, parent = groups.cut(tracks)
        is_jumbled = needs_tracing(each, progress) | ((each.sizes == 1) & is_named[parent])
        is_free = np.ones(len(each), bool) if clock is None else ~is_logged(each, clock.time[each.source])
        is_loose |= 2 * np.bincount(parent, is_jumbled * is_free * each.sizes) > groups.sizes
        is_asked = is_loose | ~is_named & (np.bincount(parent, is_free) > 0)
        toured, is_toured, is_loose = tour_single_files(groups, is_loose, is_asked, progress)
        groups = groups.with_points(toured, groups.offsets) if is_toured.any() else groups
        is_named &= ~is_toured

    tracks = np.union1d(groups.offsets, tracks[:-1][is_named[runs.run_at(tracks[:-1], groups.offsets)]])
    each, group = groups.cut(tracks)
    is_drawn = is_noded(each, group)
    walks, group = _only(each, group, ~is_loose[group])
    clock = clock or _guessed(walks, size)
    walks, parent = cut_into_walks(walks, options, reason, is_resumed, clock)
    group, may_merge = group[parent], ~is_toured & ~is_drawn & (not is_stored and options.noise != 0)
    is_named &= ~is_drawn
    merged = _merged(walks, group, is_named, may_merge, clock, options, progress.part(0, TRACING_SHARE / 2))
    walks, group = _only(walks, group, ~np.isin(group, np.concatenate([group[:0], *(own.group for own in merged)])))
    walks = replace(walks, is_traced=is_toured[group])
    if clock is not None and not clock.is_guessed:  # a precise survey can have the steps of a filtered log
        walks, merged = _as_timed(walks, clock), [own._replace(chains=_as_timed(own.chains, clock)) for own in merged]
    walks, group = close_walks(walks, group, options, reason)
    parts = [*merged, Merged.of(walks, group, ~is_toured[group] * 1)]
    if is_loose.any():
        loose, order = np.flatnonzero(is_loose), np.arange(len(groups.points))
        part = progress.part(TRACING_SHARE / 2 if merged else 0, TRACING_SHARE)
        traced, own, inner_order = trace_chains(groups.take(loose), options, reason, part)
        order[groups.members(loose)] = order[groups.members(loose)][inner_order]
        groups = groups.with_points(order, groups.offsets)
        parts.append(Merged.of(traced, loose[own], 0 * own))
    found = gathered(parts, groups, reason, TRACING_SHARE if merged or is_loose.any() else 0.1)
    if not len(found.chains):
        raise InputError(_why_no_line(size, groups, options, bool(is_loose.any())))
    progress.reach(found.share_done)
    return found


def _as_timed(chains: Chains, clock: Clock) -> Chains:
    time = clock.time[chains.source]
    return as_ridden(as_logged(as_clocked(chains, time), time), time) if len(chains) else chains


def find_mean_paths(
    groups: Chains, size: int, track: ArrayLike | None, time: ArrayLike | None, options: FitOptions, progress: Progress
) -> Found:
    """One chain for each group that has a track of two distinct fixes."""
    reason = _unplaced(groups, size)
    clock = _clock(time, size)
    groups, tracks = _by_track(groups, size, track, clock)
    each, group = groups.cut(tracks)
    walks, parent = cut_into_walks(each, options, reason, np.zeros(size + 1, bool), clock or _guessed(each, size))
    if not len(walks):
        raise InputError("No track has two fixes in different places. Check what tells the tracks apart.")
    # A gap does not end a track here, since its path goes on.
    offsets = walks.offsets[runs.offsets_of_labels(parent)]
    passes, group = walks.cut(offsets)[0], group[np.unique(parent)]
    every = np.ones(len(groups), bool)
    merged = merge_passes(passes, group, Known(every, every, True), options, progress.part(0, TRACING_SHARE))
    return gathered(merged, groups, reason, TRACING_SHARE)


def _merged(
    walks: Chains,
    group: Ints,
    is_named: Bools,
    may_merge: Bools,
    clock: Clock | None,
    options: FitOptions,
    progress: Progress,
) -> list[Merged]:
    """The lines of the groups whose passes are named, and of those that may merge and do go over their own ground."""
    is_asked = is_named.copy()
    if len(walks) and may_merge.any():
        own = np.unique(group)
        whole = walks.cut(walks.offsets[runs.offsets_of_labels(group)])[0]
        is_asked[own] |= may_merge[own] & may_retrace(whole)
    passes, group = _only(walks, group, is_asked[group])
    if not len(passes):
        return []
    if options.max_gap is None and not is_named[group].all():
        starts = trip_starts(passes, None if clock is None or clock.is_guessed else clock.time[passes.source])
        starts = starts[~is_named[group[runs.run_at(starts, passes.offsets)]]]
        passes, parent = passes.cut(np.union1d(passes.offsets, starts))
        group = group[parent]
        # A few fixes that gaps have cut off from far longer trips are wild ones.
        longest = runs.maxima(passes.sizes, offsets_of_groups(group))[group]
        is_scrap = passes.sizes < np.minimum(SCRAP, longest / SCRAP**2)
        passes, group = _only(passes, group, is_named[group] | ~is_scrap | runs.maxima(passes.role > 0, passes.offsets))
    is_timed = np.zeros(len(is_named), bool)
    if clock is not None:
        is_timed[group[is_logged(passes, clock.time[passes.source])]] = True
    return merge_passes(passes, group, Known(is_named, is_timed, False), options, progress)


def _clock(time: ArrayLike | None, size: int) -> Clock | None:
    if time is None:
        return None
    seconds = np.append(per_point("time", time, float, size), np.nan)
    is_known = np.isfinite(seconds)
    return Clock(np.where(is_known, seconds, np.nan), False) if is_known.any() else None


def _guessed(tracks: Chains, size: int) -> Clock | None:
    guessed = guessed_times(tracks)
    if guessed is None:
        return None
    seconds = np.full(size + 1, np.nan)
    seconds[tracks.source] = guessed
    return Clock(seconds, True)


def _unplaced(groups: Chains, size: int) -> Ints:
    """The reason of each input point, unless it is put on a line; and a spare one, for the source NONE."""
    reason = np.full(size + 1, Reason.NO_COORDINATES, np.int8)
    reason[groups.source] = Reason.NO_LINE
    return reason


def _by_track(groups: Chains, size: int, track: ArrayLike | None, clock: Clock | None) -> tuple[Chains, Ints]:
    """The groups with the points of each track together and in order, and the offsets of the tracks."""
    tracks = groups.offsets
    if track is not None and len(groups):
        number = np.unique(per_point("track", track, np.intp, size)[groups.source], return_inverse=True)[1]
        key = runs.run_of_member(groups.offsets) * size + number
        order = np.argsort(key, kind="stable")
        groups, tracks = groups.with_points(order, groups.offsets), runs.offsets_of_labels(key[order])
    if clock is not None:
        groups = groups.with_points(in_time_order(groups.cut(tracks)[0], clock.time[groups.source]), groups.offsets)
    return groups, tracks


def _only(chains: Chains, group: Ints, keep: Bools) -> tuple[Chains, Ints]:
    return (chains, group) if keep.all() else (chains.take(np.flatnonzero(keep)), group[keep])


def _resumed(groups: Chains, size: int, taken: ArrayLike | None) -> Bools:
    """For each input point, whether other groups' points were taken between it and the one before it in its group."""
    is_resumed = np.zeros(size + 1, bool)
    if len(groups) > 1:
        turn = (
            np.cumsum(np.bincount(groups.source, minlength=size))
            if taken is None
            else per_point("taken", taken, np.intp, size)
        )
        is_resumed[groups.source[1:]] = np.diff(turn[groups.source]) > 1
        is_resumed[groups.source[groups.offsets[:-1]]] = False
    return is_resumed


def _why_no_line(size: int, groups: Chains, options: FitOptions, is_traced: bool) -> str:
    if not len(groups.points):
        return f"None of the {size} points has usable coordinates." if size else "There are no points."
    if (groups.points == runs.spread(groups.points[groups.offsets[:-1]], groups.offsets)).all():
        where = "the points of each group are" if len(groups) > 1 else "the points are"
        return f"A line needs two distinct points, but {where} all in one place."
    if is_traced:
        gap = f" with no gap above {options.max_gap:g} m" if options.max_gap else ""
        return (
            f"The positions of the points show no line{gap}. If the points have an order, give it, "
            "or have them taken as stored. For one straight line through a cloud, use the best-fit line."
        )
    if options.max_gap:
        return f"No two points in a row are within {options.max_gap:g} m. Raise the maximum gap, or leave it blank."
    return "No two distinct points in a row are near enough to each other for a line. Give a maximum gap."
