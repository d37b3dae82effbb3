"""Refitted lines and polygons as layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.base import runs
from ...core.base.arrays import Bools, as_points, as_xy
from ...core.borders import Refitted
from ...core.borders.reassembly import Paths
from ...core.geometry.fitted import FittedLines
from ..reading.borders import Borders
from . import wkb
from .columns import Column
from .sinks import OutputLayer


def feature_layer(borders: Borders, paths: Paths, has_arcs: bool, columns: Sequence[Column] = ()) -> OutputLayer:
    """Every input feature with its new geometry, and a value from each column."""
    rows, shapes, given = borders.rows, borders.rows.shapes, borders.rows.source.layer.wkb_type
    ordinates, values = wkb.Ordinates.stacked(len(shapes.xy), shapes.z, shapes.m)
    layer_type, geometries = wkb.features(
        np.column_stack([paths.xy, paths.carried(values[borders.vertex])]),
        paths.offsets,
        ordinates,
        middles=paths.middles if has_arcs or QgsWkbTypes.isCurvedType(given) else None,
        paths=np.searchsorted(borders.row, np.arange(len(rows.ids) + 1)),
        dimension=shapes.dimension[borders.path],
        ring=shapes.ring[borders.path],
        is_multi=QgsWkbTypes.isMultiType(given) or bool((np.bincount(shapes.row[shapes.ring == 0]) > 1).any()),
    )
    is_copied = borders.is_invalid.copy()
    if borders.originals:
        is_copied |= ~np.isin(np.arange(len(is_copied)), borders.row[_has_changed(borders, paths)])

    def chosen(row: int, geometry: bytes | None) -> bytes | None:
        if not is_copied[row] or row not in borders.originals:
            return geometry
        original = borders.originals[row]
        return bytes(next(iter(original.coerceToType(layer_type) if has_arcs else []), original).asWkb())

    chosen_geometries = map(chosen, range(len(rows.ids)), geometries)
    return OutputLayer(layer_type, chosen_geometries, rows.source.crs, columns, (rows.source, rows.ids))


def segment_layer(
    borders: Borders, refitted: Refitted, fitted: FittedLines, has_arcs: bool, columns: Sequence[Column]
) -> OutputLayer:
    """A segment may be shared by features at different heights, so it has no Z or M."""
    starts, flat = fitted.geometry.segment_starts, wkb.Ordinates()
    if has_arcs:
        ends = np.column_stack([starts, starts + 1]).ravel()
        xy, middles = as_xy(refitted.vertices[ends]), as_xy(refitted.middles[ends])
        found = wkb.features(xy, np.arange(0, len(ends) + 1, 2), flat, middles=middles)
    else:
        strokes = refitted.guide.stroke(refitted.sketch)[0]
        first, last = np.searchsorted(strokes.vertex, [starts, starts + 1])
        xy = as_xy(strokes.points[runs.ranges(first, last - first + 1)])
        found = wkb.features(xy, runs.offsets_of(last - first + 1), flat)
    first_id, last_id = borders.rows.ids[borders.row[refitted.users[:, fitted.segments.line]]]
    users = [Column("feature_a", first_id), Column("feature_b", np.ma.masked_array(last_id, last_id == first_id))]
    return OutputLayer(*found, borders.rows.source.crs, [*columns, *users])


def _has_changed(borders: Borders, paths: Paths) -> Bools:
    has_moved = as_points(paths.xy) != as_points(borders.xy)[paths.place.astype(np.intp)]
    return runs.maxima(has_moved, paths.offsets) | (runs.sizes_of(paths.offsets) != runs.sizes_of(borders.offsets))
