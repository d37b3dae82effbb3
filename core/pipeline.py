"""Points to lines: from points in groups to chains, and from chains through the engine to lines."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from . import runs
from .arrays import Floats, Ints, as_points
from .chains import Chains
from .errors import InputError
from .options import FitOptions
from .ordered import chain_in_order
from .polyline import fit_polylines
from .polyline.tables import measure_against
from .progress import SILENT, Progress
from .results import NONE, FittedLines, PointTable, Status

FARTHEST = 1e12  # metres; a coordinate beyond it is a no-data value


def points_to_lines(
    xy: ArrayLike,
    *,
    group: ArrayLike | None = None,
    accuracy: ArrayLike | None = None,
    held: ArrayLike | None = None,
    track: ArrayLike | None = None,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> FittedLines:
    """Fit clean lines to noisy points.

    `xy` is (n, 2), in metres. The other arrays have one entry per point: `group` and `track` are integer codes,
    `accuracy` is a standard deviation, and `held` marks the points that a line must pass through.
    Points without finite coordinates, and groups too small for a line, come back as `Status.UNUSED`.
    """
    groups, codes, size = _grouped(xy, group, accuracy, held)
    status = np.full(size, Status.UNUSED, np.int8)
    chains, group_of_chain = chain_in_order(groups, options, status)
    if not len(chains):
        raise InputError(_why_no_line(size, groups, options))
    progress.reach(0.1)
    fitted = fit_polylines(chains, options, progress.part(0.1, 1))
    lines = replace(fitted.lines, group=codes[group_of_chain])
    return _with_left_out(replace(fitted, lines=lines), chains, groups, status)


def _grouped(
    xy: ArrayLike, group: ArrayLike | None, accuracy: ArrayLike | None, held: ArrayLike | None
) -> tuple[Chains, Ints, int]:
    """The usable points with one chain per group, the groups' codes, and the number of all points."""
    coordinates = np.asarray(xy, float)
    if coordinates.ndim != 2 or coordinates.shape[1] != 2:
        raise InputError(f"The coordinates must have the shape (n, 2), not {coordinates.shape}.")
    points, size = as_points(coordinates), len(coordinates)

    def column(name: str, values: ArrayLike, kind: type) -> np.ndarray:
        array = np.asarray(values, kind)
        if array.shape != (size,):
            raise InputError(
                f"`{name}` must have one entry for each of the {size} points, not the shape {array.shape}."
            )
        return array

    chains = Chains.of(points, np.array([0, size]))
    if held is not None:
        chains = replace(chains, held=column("held", held, bool))
    if accuracy is not None:
        chains = replace(chains, accuracy=_checked_accuracy(column("accuracy", accuracy, float)))
    codes = np.zeros(size, np.intp) if group is None else column("group", group, np.intp)

    is_usable = (np.abs(points.real) < FARTHEST) & (np.abs(points.imag) < FARTHEST)
    index: Ints | slice = slice(None)
    if not is_usable.all() or (codes[1:] < codes[:-1]).any():
        usable = np.flatnonzero(is_usable)
        index = usable[np.argsort(codes[usable], kind="stable")]
    codes = codes[index]
    offsets = runs.offsets_of_labels(codes)
    picked = chains.with_points(index, offsets)
    groups = replace(
        Chains.of(picked.points, offsets), source=picked.source, accuracy=picked.accuracy, held=picked.held
    )
    return groups, codes[offsets[:-1]], size


def _checked_accuracy(accuracy: Floats) -> Floats:
    is_bad = ~(np.isfinite(accuracy) & (accuracy > 0))
    if is_bad.any():
        raise InputError(f"An accuracy must be a positive distance, not {accuracy[is_bad][0]:g}.")
    return accuracy


def _why_no_line(size: int, groups: Chains, options: FitOptions) -> str:
    if not len(groups.points):
        return f"None of the {size} points has usable coordinates." if size else "There are no points."
    if (groups.points == runs.spread(groups.points[groups.offsets[:-1]], groups.offsets)).all():
        where = "the points of each group are" if len(groups) > 1 else "the points are"
        return f"A line needs two distinct points, but {where} all in one place."
    return f"No two points in a row are within the maximum gap of {options.max_gap:g} m. Raise it, or leave it blank."


def _with_left_out(fitted: FittedLines, chains: Chains, groups: Chains, status: Ints) -> FittedLines:
    """The result with a row for every input point, in the input's order."""
    size, found = len(status), fitted.points
    if len(chains.source) == size and (chains.source[1:] > chains.source[:-1]).all():
        return fitted

    def scattered(values: np.ndarray, missing: float) -> np.ndarray:
        column = np.full(size, missing, values.dtype)
        column[chains.source] = values
        return column

    line, segment = scattered(found.line, NONE), scattered(found.segment, NONE)
    chainage, offset = scattered(found.chainage, np.nan), scattered(found.offset, np.nan)
    left_out = np.flatnonzero(((status == Status.DUPLICATE) | (status == Status.OUTLIER))[groups.source])
    status[chains.source] = found.status

    # Duplicates and wild fixes go with the nearest point in their group's order that is on a line.
    on_line = np.flatnonzero(line[groups.source] != NONE)
    slot = np.searchsorted(on_line, left_out)
    sides = on_line[np.clip([slot - 1, slot], 0, len(on_line) - 1)]
    first, last = runs.bounds_at(left_out, groups.offsets)
    apart = np.where((sides >= first) & (sides <= last), np.abs(groups.points[sides] - groups.points[left_out]), np.inf)
    has_line = np.isfinite(apart.min(axis=0))
    nearest = groups.source[np.where(apart[0] <= apart[1], *sides)[has_line]]
    at = groups.source[left_out[has_line]]
    line[at] = line[nearest]
    segment[at], chainage[at], offset[at] = measure_against(fitted, groups.points[left_out[has_line]], segment[nearest])
    n_outliers = np.bincount(line[(status == Status.OUTLIER) & (line != NONE)], minlength=len(chains))
    points = PointTable(status, line, segment, chainage, offset)
    return replace(fitted, points=points, lines=replace(fitted.lines, n_outliers=n_outliers))
