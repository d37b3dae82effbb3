"""One pass over a source: its geometry, and the values of some formulas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.base.arrays import Floats, Ints
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import tr
from .blocks import feature_blocks, file_blocks, joined
from .formulas import Formula
from .limits import check_size
from .shapes import Shapes, shapes_of
from .source import Source
from .values import NotANumberError, Values, as_numbers


@dataclass(frozen=True)
class Rows:
    source: Source
    ids: Ints  # (rows,) the features' ids, in reading order
    shapes: Shapes
    values: list[Values]  # for each formula, one value per row


def read_rows(source: Source, progress: Progress, formulas: Sequence[Formula] = ()) -> Rows:
    expected = source.layer.count
    check_size(expected, source.name)
    columns = source.coordinates
    axes = [index for index in (columns.x, columns.y, columns.z) if index is not None]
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
    return _with_columns(rows, values[len(formulas) :], source) if axes else rows


def numbers_of(columns: Sequence[Values], what: str, ids: Ints) -> list[Floats]:
    try:
        return as_numbers(*columns)
    except NotANumberError as error:
        message = tr('In row {row}, {what} is "{text}", which is not a plain number such as 12.5 or 12,5.')
        raise InputError(message.format(row=ids[error.row], what=what, text=error.text)) from None


def _with_columns(rows: Rows, axes: list[Values], source: Source) -> Rows:
    """Take the coordinates that are in columns, not in the geometry."""
    shapes = rows.shapes
    if source.coordinates.x is not None:
        xy = np.column_stack(numbers_of(axes[:2], tr("a coordinate"), rows.ids))
        row = np.flatnonzero(~np.isnan(xy).any(axis=1))
        shapes = Shapes.of_points(xy[row], None, None, row)
    if source.coordinates.z is not None:
        (z,) = numbers_of(axes[-1:], tr("the height"), rows.ids)
        shapes = replace(shapes, z=z[shapes.row_of_vertex]) if np.isfinite(z).any() else shapes
    return replace(rows, shapes=shapes)
