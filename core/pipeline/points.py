"""Points to lines: from points in groups to chains, and from chains through the engine to lines."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.chains import Chains
from ..base.errors import InputError
from ..base.inputs import checked_accuracy, checked_points, checked_roles, per_point
from ..base.options import FitOptions, Role
from ..base.progress import SILENT, Progress
from ..base.results import NONE, STATUS_OF_REASON, PointTable, Reason, Status
from ..geometry.fitted import FittedLines
from .chaining import find_chains, find_mean_paths
from .engine import fit_polylines
from .found import Found
from .roles import obey_roles
from .tables import measure_against

if TYPE_CHECKING:
    from .memory import FitMemory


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
    role: ArrayLike | None = None,
    track: ArrayLike | None = None,
    taken: ArrayLike | None = None,
    time: ArrayLike | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
    memory: FitMemory | None = None,
) -> FittedLines:
    """Fit clean lines to noisy points.

    `xy` is (n, 2), in metres. The other arrays have one entry per point: `group` and `track` are integer codes,
    `accuracy` is a standard deviation, and `held` marks the points that a line must pass through.
    `role` is a `Role`: a person's ruling on the point, which the fit obeys.
    `taken` numbers all the points as they were taken, without gaps, where `xy` has been sorted by group since.
    `time` is in seconds, and NaN where unknown. It shows the order, stops, and leaps that no traveller makes.
    Points without finite coordinates, and groups too small for a line, come back as `Status.UNUSED`.
    With a `memory`, only the lines whose points or roles have changed since the last call are fitted again.
    """
    groups, codes, size, dropped = _grouped(xy, group, accuracy, held, role)
    found = obey_roles(find_chains(groups, size, track, taken, time, options, progress), *dropped)
    return _fitted(found, codes, options, progress, memory)


def average_tracks(
    xy: ArrayLike,
    *,
    track: ArrayLike | None = None,
    group: ArrayLike | None = None,
    accuracy: ArrayLike | None = None,
    role: ArrayLike | None = None,
    time: ArrayLike | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> FittedLines:
    """Exactly one line for each group, whose tracks all follow one path, in either direction.

    The fixes of a track come in the order in which they were taken. The arguments are those of `points_to_lines`.
    """
    groups, codes, size, dropped = _grouped(xy, group, accuracy, None, role)
    found = obey_roles(find_mean_paths(groups, size, track, time, options, progress), *dropped)
    return _fitted(found, codes, options, progress)


def order_points(
    xy: ArrayLike,
    *,
    group: ArrayLike | None = None,
    role: ArrayLike | None = None,
    track: ArrayLike | None = None,
    taken: ArrayLike | None = None,
    time: ArrayLike | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> PointOrder:
    """Find the line of each point and its place along it, as `points_to_lines` does before it fits them."""
    groups, codes, size, dropped = _grouped(xy, group, None, None, role)
    found = obey_roles(find_chains(groups, size, track, taken, time, options, progress), *dropped)
    chains = found.chains
    line, place = np.full(size, NONE), np.zeros(size)
    own, at = runs.run_of_member(chains.offsets), np.flatnonzero(chains.source != NONE)
    line[chains.source[at]], place[chains.source[at]] = own[at], at
    is_used = found.reason[found.fixes.source] == Reason.USED
    fix, host = found.fixes.source[is_used], found.host[is_used]
    back, ahead = chains.points[np.clip([host - 1, host + 1], *runs.bounds_at(host, chains.offsets))]
    along = ((found.fixes.points[is_used] - chains.points[host]) / (ahead - back + TINY)).real
    line[fix], place[fix] = own[host], host + np.arctan(along) / np.pi
    twin, host = found.groups.source[_hosts(found.groups, found.reason == Reason.DUPLICATE, line)]
    line[twin], place[twin] = line[host], np.nextafter(place[host], np.inf)

    on_line = np.flatnonzero(line != NONE)
    order = on_line[np.argsort(place[on_line], kind="stable")]
    sequence = np.full(size, NONE)
    sequence[order] = runs.ranges(np.zeros(len(chains), np.intp), np.bincount(line[order], minlength=len(chains)))
    return PointOrder(line, sequence, codes[found.group], chains.is_traced)


class _Grouped(NamedTuple):
    groups: Chains  # the usable points, with one chain per group
    codes: Ints  # (groups,)
    size: int  # of the input
    dropped: tuple[Chains, Ints]  # by their role, and the group of each


def _grouped(
    xy: ArrayLike, group: ArrayLike | None, accuracy: ArrayLike | None, held: ArrayLike | None, role: ArrayLike | None
) -> _Grouped:
    points, is_usable = checked_points(xy)
    size = len(points)

    chains = replace(Chains.of(points, np.array([0, size])), role=checked_roles(role, size))
    if held is not None:
        chains = chains.holding(per_point("held", held, bool, size) & (chains.role < Role.HOLD))
    if accuracy is not None:
        chains = replace(chains, accuracy=checked_accuracy(accuracy, size))
    codes = np.zeros(size, np.intp) if group is None else per_point("group", group, np.intp, size)

    is_dropped = is_usable & (chains.role == Role.DROP)
    is_usable, dropped_codes = is_usable & ~is_dropped, codes[is_dropped]
    if is_dropped.any() and not is_usable.any():
        raise InputError("Every point has the role drop, so none is left for a line.")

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
    codes = codes[offsets[:-1]]
    dropped_group = np.where(np.isin(dropped_codes, codes), np.searchsorted(codes, dropped_codes), NONE)
    return _Grouped(groups, codes, size, (chains.keeping(is_dropped), dropped_group))


def _fitted(
    found: Found, codes: Ints, options: FitOptions, progress: Progress, memory: FitMemory | None = None
) -> FittedLines:
    fit = memory.fit_polylines if memory else fit_polylines
    fitted = fit(found.chains, options, progress.part(found.share_done, 1))
    lines = replace(fitted.lines, group=codes[found.group], n_passes=found.n_passes)
    return _with_left_out(replace(fitted, lines=lines), found)


def _with_left_out(fitted: FittedLines, found: Found) -> FittedLines:
    """The result with a row for every input point, in the input's order."""
    chains, groups, reason, own = found.chains, found.groups, found.reason, fitted.points
    size, is_given = len(reason), chains.source != NONE
    if len(chains.source) == size and is_given.all() and (chains.source[1:] > chains.source[:-1]).all():
        return fitted

    def scattered(values: np.ndarray, missing: float) -> np.ndarray:
        column = np.full(size, missing, values.dtype)
        column[chains.source[is_given]] = values[is_given]
        return column

    line, segment = scattered(own.line, NONE), scattered(own.segment, NONE)
    chainage, offset = scattered(own.chainage, np.nan), scattered(own.offset, np.nan)

    def measure(at: Ints, points: Points, near_line: Ints, near_segment: Ints) -> None:
        line[at] = near_line
        segment[at], chainage[at], offset[at] = measure_against(fitted, points, near_segment)

    is_left_out = np.isin(STATUS_OF_REASON[reason], [Status.DUPLICATE, Status.OUTLIER])
    if len(found.host):
        measure(found.fixes.source, found.fixes.points, own.line[found.host], own.segment[found.host])
    left_out, host = _hosts(groups, is_left_out & (line == NONE), line)
    measure(groups.source[left_out], groups.points[left_out], line[groups.source[host]], segment[groups.source[host]])
    reason[chains.source[is_given]] = own.reason[is_given]
    # The shots of a station go with its mean, which has the source of one of them.
    shot = np.flatnonzero((is_given & (own.status == Status.OUTLIER))[found.host])
    shot = shot[np.isin(chains.source[found.host[shot]], found.fixes.source)]
    shot = shot[reason[found.fixes.source[shot]] == Reason.USED]
    reason[found.fixes.source[shot]] = own.reason[found.host[shot]]
    n_outliers = np.bincount(line[(STATUS_OF_REASON[reason] == Status.OUTLIER) & (line != NONE)], minlength=len(chains))
    points = PointTable(reason, line, segment, chainage, offset)
    fitted = replace(fitted, points=points, lines=replace(fitted.lines, n_outliers=n_outliers))
    has_means = not is_given.all() or (reason[found.fixes.source] == Reason.USED).any()
    return _of_fixes(fitted, found.scatter) if has_means else fitted


def _of_fixes(fitted: FittedLines, scatter: Floats) -> FittedLines:
    """The engine has seen the means of passes or stations. The tables tell of their fixes."""
    points, lines, segments = fitted.points, fitted.lines, fitted.segments
    used = points.supports_line
    segment, squares = points.segment[used], points.offset[used] ** 2
    count, power = np.bincount(segment, minlength=len(segments.line)), np.bincount(segment, squares, len(segments.line))
    n_points, worst = np.bincount(segments.line, count).astype(np.intp), np.zeros(len(scatter))
    np.maximum.at(worst, points.line[used], squares)
    rms = np.sqrt(np.bincount(segments.line, power) / np.maximum(n_points, 1))
    noise, won = np.where(np.isnan(scatter), lines.noise, scatter), np.cumsum(np.asarray(fitted.accounts), axis=1)
    accounts = np.diff(won * n_points[:, None] // np.maximum(won[:, -1:], 1), prepend=0)
    return replace(
        fitted,
        accounts=accounts,
        lines=replace(lines, n_points=n_points, rms=rms, max_offset=np.sqrt(worst), noise=noise),
        segments=replace(segments, n_points=count, rms=np.sqrt(power / np.where(count > 0, count, np.nan))),
    )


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
