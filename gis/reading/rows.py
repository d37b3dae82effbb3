"""One pass over a source: its geometry, and the values of some formulas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.base.arrays import Floats, Ints
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import Log, tr
from .blocks import feature_blocks, file_blocks, joined
from .formulas import Formula
from .limits import check_size
from .shapes import Shapes, shapes_of
from .source import Source
from .values import ANGLE, NotANumberError, Values, as_numbers

# Numbers within the range of degrees are degrees if, as metres, they would be no survey:
LEAST_EXTENT, LEAST_STEP = 1, 0.005  # all within a metre, or 5 mm apart


@dataclass(frozen=True)
class Rows:
    source: Source
    ids: Ints  # (rows,) the features' ids, in reading order
    shapes: Shapes
    values: list[Values]  # for each formula, one value per row


def read_rows(source: Source, log: Log, progress: Progress, formulas: Sequence[Formula] = ()) -> Rows:
    expected = source.layer.count
    check_size(expected, source.name)
    columns = source.coordinates
    axes = [own for own in (columns.x, columns.y, columns.z, columns.east_west, columns.north_south) if own is not None]
    wanted = [*formulas, *(Formula(source.fields[index].name(), index) for index in axes)]
    with_geometry = columns.x is None

    ids: list[Ints] = [np.zeros(0, np.int64)]
    shapes, cells = [], []
    row_count = vertex_count = 0
    for block in file_blocks(source, wanted, with_geometry) or feature_blocks(source, wanted, with_geometry):
        ids.append(block.ids)
        shapes.append(shapes_of(block.geometries, row_count))
        cells.append(block.cells)
        row_count += len(block.ids)
        vertex_count += len(shapes[-1].xy)
        check_size(max(vertex_count, row_count), source.name)
        progress.reach(row_count / max(expected, row_count, 1))

    values = [joined([block[k] for block in cells]) for k in range(len(wanted))]
    rows = Rows(source, np.concatenate(ids), Shapes.joined(shapes or [shapes_of([])]), values[: len(formulas)])
    rows = _with_columns(rows, dict(zip(axes, values[len(formulas) :])), log)
    return replace(rows, source=with_likely_crs(rows.source, rows.shapes.xy, log))


def with_likely_crs(source: Source, xy: Floats, log: Log) -> Source:
    if source.crs.isValid():
        return source
    if not _look_like_degrees(xy):
        log.log(tr("The input has no CRS, so its coordinates are taken as metres."))
        return source
    log.warn(tr("X and Y look like longitude and latitude, and are taken as WGS 84. If not, give their CRS."))
    return replace(source, crs=QgsCoordinateReferenceSystem("EPSG:4326"))


def numbers_of(columns: Sequence[Values], what: str, ids: Ints, angles: bool = False) -> list[Floats]:
    try:
        return as_numbers(*columns, angles=angles)
    except NotANumberError as error:
        message = tr('In row {row}, {what} is "{text}", which is not a plain number such as 12.5 or 12,5.')
        raise InputError(message.format(row=ids[error.row], what=what, text=error.text)) from None


def _with_columns(rows: Rows, cells: Mapping[Any, Values], log: Log) -> Rows:
    """Take the coordinates that are in columns, not in the geometry. `cells` are by the index of their field."""
    shapes, source, columns = rows.shapes, rows.source, rows.source.coordinates
    if columns.x is not None:
        xy = np.column_stack(
            numbers_of([cells[columns.x], cells[columns.y]], tr("a coordinate"), rows.ids, angles=True)
        )
        for axis, index, negative in ((0, columns.east_west, ["w", "west"]), (1, columns.north_south, ["s", "south"])):
            if index is not None:
                is_negative = np.isin([str(cell).strip().lower() for cell in cells[index].tolist()], negative)
                xy[is_negative, axis] = -np.abs(xy[is_negative, axis])
        row = np.flatnonzero(~np.isnan(xy).any(axis=1))
        first = ANGLE.fullmatch(str(cells[columns.x][row[0]])) if len(row) else None
        hemisphere = (first[1] + first[5]).strip("+-").lower() if first else ""
        shapes = Shapes.of_points(xy[row, ::-1] if hemisphere in ("n", "s") else xy[row], None, None, row)
        are_degrees = columns.are_degrees or bool(hemisphere or (first and first[3]))
        if are_degrees and not source.crs.isValid():
            source = replace(source, crs=QgsCoordinateReferenceSystem("EPSG:4326"))
            log.log(tr("The longitudes and latitudes are taken as WGS 84."))
    if columns.z is not None:
        placed = shapes.row_of_vertex
        (z,) = numbers_of([cells[columns.z][placed]], tr("the height"), rows.ids[placed])
        shapes = replace(shapes, z=z) if np.isfinite(z).any() else shapes
    return replace(rows, source=source, shapes=shapes)


def _look_like_degrees(xy: Floats) -> bool:
    if (np.abs(xy) > 180).any():
        return False
    xy = xy[np.abs(xy).sum(axis=1) > 0]  # a receiver without a fix writes zeros, and an empty point is NaN
    if len(xy) < 2 or np.abs(xy).max() <= LEAST_EXTENT:
        return False
    steps = np.hypot(*np.diff(xy, axis=0).T)
    steps = steps[steps > 0]
    return len(steps) > 0 and bool(np.ptp(xy, axis=0).max() < LEAST_EXTENT or np.median(steps) < LEAST_STEP)
