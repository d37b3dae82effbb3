"""Refitted lines and polygons as layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.base import runs
from ...core.base.arrays import TINY, Bools, Floats, as_points, as_xy
from ...core.borders import Refitted
from ...core.borders.reassembly import Paths
from ...core.borders.result import Changes
from ...core.geometry.fitted import FittedLines
from ..reading.borders import Borders
from . import wkb
from .columns import Column
from .features import OutputLayer


def feature_layer(borders: Borders, paths: Paths, values: Floats, has_arcs: bool) -> OutputLayer:
    """The input features with their new geometry and its Z and M `values`, but for those of which no path is left."""
    rows, shapes, given = borders.rows, borders.rows.shapes, borders.rows.source.layer.wkb_type
    path, every = borders.path[paths.source], np.arange(len(rows.ids))
    written = every[np.isin(every, shapes.row[path]) | ~np.isin(every, borders.row)]
    ordinates = wkb.Ordinates(shapes.z is not None, shapes.m is not None)
    layer_type, geometries = wkb.features(
        np.column_stack([paths.xy, values]),
        paths.offsets,
        ordinates,
        middles=paths.middles if has_arcs or QgsWkbTypes.isCurvedType(given) else None,
        paths=np.append(np.searchsorted(shapes.row[path], written), len(path)),
        dimension=shapes.dimension[path],
        ring=shapes.ring[path],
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

    chosen_geometries = map(chosen, written.tolist(), geometries)
    return OutputLayer(layer_type, chosen_geometries, rows.source.crs, (), (rows, written))


def segment_layer(
    borders: Borders, refitted: Refitted, fitted: FittedLines, has_arcs: bool, columns: Sequence[Column]
) -> OutputLayer:
    """A segment may be shared by features at different heights, so it has no Z or M."""
    own = np.flatnonzero(refitted.users[0, fitted.segments.line] < len(borders.path))
    starts, flat = fitted.geometry.segment_starts[own], wkb.Ordinates()
    if has_arcs:
        ends = np.column_stack([starts, starts + 1]).ravel()
        xy, middles = as_xy(refitted.vertices[ends]), as_xy(refitted.middles[ends])
        found = wkb.features(xy, np.arange(0, len(ends) + 1, 2), flat, middles=middles)
    else:
        strokes = refitted.guide.stroke(refitted.sketch)[0]
        first, last = np.searchsorted(strokes.vertex, [starts, starts + 1])
        xy = as_xy(strokes.points[runs.ranges(first, last - first + 1)])
        found = wkb.features(xy, runs.offsets_of(last - first + 1), flat)
    first_id, last_id = borders.ids[borders.feature[refitted.users[:, fitted.segments.line[own]]]]
    users = [Column("feature_a", first_id), Column("feature_b", np.ma.masked_array(last_id, last_id == first_id))]
    return OutputLayer(*found, borders.rows.source.crs, [*(column.take(own) for column in columns), *users])


def change_layer(borders: Borders, changes: Changes, paths: Paths) -> OutputLayer:
    """A point for each feature that has a path."""
    rows, own = borders.rows, slice(len(borders.path))
    bounds, move = runs.offsets_of_labels(borders.row), changes.move[own]
    worst = runs.argmaxima(np.nan_to_num(move, nan=-1), bounds)
    before, after = runs.sums((changes.area[:, own] * np.where(rows.shapes.ring[borders.path], -1, 1)).T, bounds).T
    before[rows.shapes.dimension[borders.path[worst]] != 2] = np.nan
    sizes = np.zeros(len(move), np.intp)
    sizes[paths.source] = runs.sizes_of(paths.offsets)
    columns = [
        Column("feature_id", rows.ids[borders.row[worst]]),
        Column("move_m", move[worst]),
        Column("d_area_m2", after - before),
        Column("d_area_pct", 100 * (after - before) / (before + TINY)),
        Column("n_before", np.diff(borders.offsets[bounds])),
        Column("n_after", runs.sums(sizes, bounds)),
        Column("n_left_out", runs.sums(sizes == 0, bounds, np.intp)),
    ]
    points = wkb.points(changes.place[worst], wkb.Ordinates())
    return OutputLayer(QgsWkbTypes.Type.Point, points, rows.source.crs, columns, (rows, borders.row[worst]))


def _has_changed(borders: Borders, paths: Paths) -> Bools:
    has_moved = as_points(paths.xy) != as_points(borders.xy)[paths.place.astype(np.intp)]
    has_changed = np.ones(len(borders.path), bool)
    is_resized = runs.sizes_of(paths.offsets) != runs.sizes_of(borders.offsets)[paths.source]
    has_changed[paths.source] = runs.maxima(has_moved, paths.offsets) | is_resized
    return has_changed
