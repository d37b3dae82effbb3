"""Points to lines: from points in groups to chains, and from chains through the engine to lines."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains
from ..base.errors import InputError
from ..base.inputs import checked_accuracy, checked_points, per_point
from ..base.options import FitOptions, Ordering
from ..base.progress import SILENT, Progress
from ..base.results import NONE, STATUS_OF_REASON, PointTable, Reason, Status
from ..geometry.fitted import FittedLines
from ..ordered import chain_in_order
from ..tracing import has_passes, needs_tracing, tour_single_files, trace_chains
from .engine import fit_polylines
from .tables import measure_against

TRACING_SHARE = 0.65  # of the time of a fit whose points are traced


@dataclass(frozen=True)
class PointOrder:
    """Indices count from 0."""

    line: Ints  # (n,) or NONE, for clutter, wild fixes and points that form no line
    sequence: Ints  # (n,) the place along the line, or NONE
    group: Ints  # (lines,)
    traced: Bools  # (lines,) the order of its points came from their positions


def points_to_lines(
    xy: ArrayLike,
    *,
    group: ArrayLike | None = None,
    accuracy: ArrayLike | None = None,
    held: ArrayLike | None = None,
    track: ArrayLike | None = None,
    taken: ArrayLike | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> FittedLines:
    """Fit clean lines to noisy points.

    `xy` is (n, 2), in metres. The other arrays have one entry per point: `group` and `track` are integer codes,
    `accuracy` is a standard deviation, and `held` marks the points that a line must pass through.
    `taken` numbers all the points as they were taken, without gaps, where `xy` has been sorted by group since.
    Points without finite coordinates, and groups too small for a line, come back as `Status.UNUSED`.
    """
    groups, codes, size = _grouped(xy, group, accuracy, held)
    found = _chained(groups, size, track, taken, options, progress)
    fitted = fit_polylines(found.chains, options, progress.part(found.share_done, 1))
    fitted = replace(fitted, lines=replace(fitted.lines, group=codes[found.group]))
    return _with_left_out(fitted, found)


def order_points(
    xy: ArrayLike,
    *,
    group: ArrayLike | None = None,
    track: ArrayLike | None = None,
    taken: ArrayLike | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> PointOrder:
    """Find the line of each point and its place along it, as `points_to_lines` does before it fits them."""
    groups, codes, size = _grouped(xy, group, None, None)
    found = _chained(groups, size, track, taken, options, progress)
    chains = found.chains
    line, place = np.full(size, NONE), np.zeros(size)
    line[chains.source], place[chains.source] = runs.run_of_member(chains.offsets), np.arange(len(chains.source))
    twin, host = found.groups.source[_hosts(found.groups, found.reason == Reason.DUPLICATE, line)]
    line[twin], place[twin] = line[host], place[host] + 0.5

    on_line = np.flatnonzero(line != NONE)
    order = on_line[np.argsort(place[on_line], kind="stable")]
    sequence = np.full(size, NONE)
    sequence[order] = runs.ranges(np.zeros(len(chains), np.intp), np.bincount(line[order]))
    return PointOrder(line, sequence, codes[found.group], chains.is_traced)


class _Found(NamedTuple):
    chains: Chains
    group: Ints  # (chains,)
    groups: Chains  # every usable point, in the order in which its group is walked
    reason: Ints  # of each input point that is on no chain
    share_done: float  # of the whole fit


def _chained(
    groups: Chains, size: int, track: ArrayLike | None, taken: ArrayLike | None, options: FitOptions, progress: Progress
) -> _Found:
    """The chains of each group, from its stored order or from its positions."""
    passes = None if track is None else per_point("track", track, np.intp, size)[groups.source]
    is_traced = np.full(len(groups), options.ordering == Ordering.BY_POSITION)
    if options.ordering == Ordering.AUTOMATIC and len(groups):
        is_traced = needs_tracing(groups, passes, progress)
    is_toured, is_resumed = np.zeros(len(groups), bool), _resumed(groups, size, taken)
    if options.ordering != Ordering.AS_STORED:
        toured, is_toured, is_traced = tour_single_files(groups, is_traced, ~has_passes(groups, passes), progress)
        if is_toured.any():
            groups = groups.with_points(toured, groups.offsets)
    reason = np.full(size, Reason.NO_COORDINATES, np.int8)
    reason[groups.source] = Reason.NO_LINE
    share = TRACING_SHARE if is_traced.any() else 0.1
    if not is_traced.any():
        chains, group = chain_in_order(groups, options, reason, is_resumed)
    elif is_traced.all():
        chains, group, order = trace_chains(groups, passes, options, reason, progress.part(0, share))
        groups = groups.with_points(order, groups.offsets)
    else:
        stored, loose = np.flatnonzero(~is_traced), np.flatnonzero(is_traced)
        members, order = runs.ranges(groups.offsets[loose], groups.sizes[loose]), np.arange(len(groups.points))
        walked, walked_group = chain_in_order(groups.take(stored), options, reason, is_resumed)
        traced, traced_group, inner_order = trace_chains(
            groups.take(loose), None if passes is None else passes[members], options, reason, progress.part(0, share)
        )
        order[members] = members[inner_order]
        group = np.r_[stored[walked_group], loose[traced_group]]
        chains, group = _joined(walked, traced).take(np.argsort(group, kind="stable")), np.sort(group)
        groups = groups.with_points(order, groups.offsets)
    if not len(chains):
        raise InputError(_why_no_line(size, groups, options, bool(is_traced.any())))
    progress.reach(share)
    chains = replace(chains, is_traced=chains.is_traced | is_toured[group])
    return _Found(chains, group, groups, reason, share)


def _resumed(groups: Chains, size: int, taken: ArrayLike | None) -> Bools:
    """For each input point, whether other groups' points were taken between it and the one before it in its group."""
    is_resumed = np.zeros(size, bool)
    if len(groups) > 1:
        turn = (
            np.cumsum(np.bincount(groups.source, minlength=size))
            if taken is None
            else per_point("taken", taken, np.intp, size)
        )
        is_resumed[groups.source[1:]] = np.diff(turn[groups.source]) > 1
        is_resumed[groups.source[groups.offsets[:-1]]] = False
    return is_resumed


def _joined(first: Chains, second: Chains) -> Chains:
    columns = {name: np.concatenate([values, getattr(second, name)]) for name, values in vars(first).items()}
    return replace(Chains(**columns), offsets=runs.offsets_of(np.r_[first.sizes, second.sizes]))


def _grouped(
    xy: ArrayLike, group: ArrayLike | None, accuracy: ArrayLike | None, held: ArrayLike | None
) -> tuple[Chains, Ints, int]:
    """The usable points with one chain per group, the groups' codes, and the number of all points."""
    points, is_usable = checked_points(xy)
    size = len(points)

    chains = Chains.of(points, np.array([0, size]))
    if held is not None:
        chains = chains.holding(per_point("held", held, bool, size))
    if accuracy is not None:
        chains = replace(chains, accuracy=checked_accuracy(accuracy, size))
    codes = np.zeros(size, np.intp) if group is None else per_point("group", group, np.intp, size)

    index: Ints | slice = slice(None)
    if not is_usable.all() or (codes[1:] < codes[:-1]).any():
        usable = np.flatnonzero(is_usable)
        index = usable[np.argsort(codes[usable], kind="stable")]
    codes = codes[index]
    offsets = runs.offsets_of_labels(codes)
    picked = chains.with_points(index, offsets)
    groups = replace(
        Chains.of(picked.points, offsets), source=picked.source, accuracy=picked.accuracy, role=picked.role
    )
    return groups, codes[offsets[:-1]], size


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


def _with_left_out(fitted: FittedLines, chained: _Found) -> FittedLines:
    """The result with a row for every input point, in the input's order."""
    chains, groups, reason = chained.chains, chained.groups, chained.reason
    size, found = len(reason), fitted.points
    if len(chains.source) == size and (chains.source[1:] > chains.source[:-1]).all():
        return fitted

    def scattered(values: np.ndarray, missing: float) -> np.ndarray:
        column = np.full(size, missing, values.dtype)
        column[chains.source] = values
        return column

    line, segment = scattered(found.line, NONE), scattered(found.segment, NONE)
    chainage, offset = scattered(found.chainage, np.nan), scattered(found.offset, np.nan)
    left_out, host = _hosts(groups, np.isin(STATUS_OF_REASON[reason], [Status.DUPLICATE, Status.OUTLIER]), line)
    reason[chains.source] = found.reason
    at, nearest = groups.source[left_out], groups.source[host]
    line[at] = line[nearest]
    segment[at], chainage[at], offset[at] = measure_against(fitted, groups.points[left_out], segment[nearest])
    points = PointTable(reason, line, segment, chainage, offset)
    n_outliers = np.bincount(line[(points.status == Status.OUTLIER) & (line != NONE)], minlength=len(chains))
    return replace(fitted, points=points, lines=replace(fitted.lines, n_outliers=n_outliers))


def _hosts(groups: Chains, is_left_out: Bools, line: Ints) -> Ints:
    """(2, n) the points left out, and for each the nearer of its two neighbours in the group that are on a line.

    The arguments follow the input, and the result indexes `groups`. Points of a group without a line are not listed.
    """
    left_out, on_line = np.flatnonzero(is_left_out[groups.source]), np.flatnonzero(line[groups.source] != NONE)
    slot = np.searchsorted(on_line, left_out)
    sides = on_line[np.clip([slot - 1, slot], 0, len(on_line) - 1)]
    first, last = runs.bounds_at(left_out, groups.offsets)
    apart = np.where((sides >= first) & (sides <= last), np.abs(groups.points[sides] - groups.points[left_out]), np.inf)
    return np.array([left_out, np.where(apart[0] <= apart[1], *sides)])[:, np.isfinite(apart.min(axis=0))]
