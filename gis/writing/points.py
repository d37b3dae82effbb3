"""Copies of the input points, with what a run found out about them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.base.arrays import Bools
from ..reading.points import PointSet
from . import wkb
from .columns import Column
from .features import OutputLayer


def point_layer(
    points: PointSet, columns: Sequence[Column], keep: Bools | None = None, keep_skipped: bool = True
) -> OutputLayer:
    """The input's points in their stored order, one feature each, with all their fields and `columns`.

    `keep` chooses among `points`, and `keep_skipped` decides on the rows and points that were not usable.
    """
    if points.rows is None or points.vertex is None:
        raise ValueError("These points were not read from a layer.")
    shapes, source = points.rows.shapes, points.rows.source
    point_of_vertex = np.full(len(shapes.xy) + 1, -1)  # the last entry serves rows without a vertex
    point_of_vertex[points.vertex] = np.arange(len(points.vertex))
    vertex_counts = np.bincount(shapes.row_of_vertex, minlength=len(points.rows.ids))
    row = np.repeat(np.arange(len(vertex_counts)), np.maximum(vertex_counts, 1))
    vertex = np.full(len(row), -1)
    vertex[vertex_counts[row] > 0] = np.arange(len(shapes.xy))
    point = point_of_vertex[vertex]
    chosen = np.where(point < 0, keep_skipped, True if keep is None else keep[point])
    row, vertex, point = row[chosen], vertex[chosen], point[chosen]

    layer_type, geometries = source.layer.wkb_type, None
    if QgsWkbTypes.flatType(layer_type) != QgsWkbTypes.Type.Point or source.coordinates.x is not None:
        # A height that some points lack stays in its field: many formats cannot hold NaN.
        z, m = (None if values is None or np.isnan(values).any() else values for values in (shapes.z, shapes.m))
        ordinates, values = wkb.Ordinates.stacked(len(shapes.xy), z, m)
        coordinates = np.column_stack([shapes.xy, values])[vertex]
        is_placed = (vertex >= 0) & np.isfinite(coordinates).all(axis=1)
        layer_type = ordinates.layer_type(wkb.POINT)
        geometries = (
            shape if ok else None for shape, ok in zip(wkb.points(coordinates, ordinates), is_placed.tolist())
        )
    columns = [column.placed(point) for column in columns]
    return OutputLayer(layer_type, geometries, source.crs, columns, (points.rows, row))
