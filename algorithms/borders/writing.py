"""The outputs of a refit."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, as_points, as_xy
from ...core.base.progress import Progress
from ...core.borders import Refitted
from ...core.borders.reassembly import Paths
from ...core.geometry.fitted import FittedLines
from ..frames import Frame
from ..framework import catalogue, tr
from ..framework.kinds import Sink
from ..presentation import write_report
from ..reading.points import PointSet
from ..writing import curves, tables, wkb
from ..writing.columns import Column
from ..writing.destinations import Destination
from ..writing.sinks import write_layer
from .reading import Borders

if TYPE_CHECKING:
    from ..framework.job import Job

POLYGON, MULTI_LINE_STRING, MULTI_POLYGON = 3, 5, 6
# By dimension: the type of a part, and of a feature with several.
STRAIGHT_TYPES = {1: (wkb.LINE_STRING, MULTI_LINE_STRING), 2: (POLYGON, MULTI_POLYGON)}
CURVED_TYPES = {1: (curves.COMPOUND_CURVE, curves.MULTI_CURVE), 2: (curves.CURVE_POLYGON, curves.MULTI_SURFACE)}
RING_START = struct.calcsize("<BI")  # a polygon's ring is a line string without its byte order and type


def write_borders(job: Job, borders: Borders, refitted: Refitted) -> None:
    wants_segments, report = job.value(catalogue.SEGMENTS), job.value(catalogue.REPORT)
    half = 0.5 if wants_segments else 1
    _summarize(job, borders, refitted)
    _write_features(job, borders, refitted, job.writing.part(0, half))
    if not (wants_segments or report):
        return
    fitted = refitted.measure()
    points = PointSet(Frame(refitted.sample_xy, job.source.crs, as_drawn=True))
    if wants_segments:
        _write_segments(job, borders, refitted, fitted, points, job.writing.part(half, 1))
    if report:
        geometry = replace(fitted.geometry, vertices=points.frame.to_metres(fitted.geometry.vertices))
        lines = replace(fitted.lines, group=np.zeros(len(geometry), np.intp))
        write_report(job, report, replace(fitted, geometry=geometry, lines=lines), points, ())
        job.results[catalogue.REPORT.name] = report


def _summarize(job: Job, borders: Borders, refitted: Refitted) -> None:
    findings, sizes = refitted.findings, refitted.samples.chains.sizes
    is_noisy, is_stair = findings.noise > 0, findings.cell > 0
    noise = float(np.median(np.repeat(findings.noise, sizes * is_noisy))) if is_noisy.any() else 0.0
    outliers = int(findings.is_outlier.sum())
    empty = len(borders.rows.ids) - len(np.unique(borders.rows.shapes.row))
    job.count(catalogue.LINE_COUNT, len(sizes))
    job.count(catalogue.OUTLIER_COUNT, outliers)
    job.count(catalogue.SKIPPED_COUNT, empty + int(borders.is_invalid.sum()))
    job.count(catalogue.ESTIMATED_NOISE, noise)

    message = tr("Stretches between junctions: {}, of which raster staircases: {}, otherwise noisy: {}. Outliers: {}.")
    job.log(message.format(len(sizes), is_stair.sum(), np.count_nonzero(is_noisy & ~is_stair), outliers))
    if is_stair.any():
        job.log(tr("Cell size of the staircases: {:.3g} m.").format(np.median(findings.cell[is_stair])))
    if (is_noisy & ~is_stair).any():
        given = job.value(catalogue.NOISE) is not None
        job.log((tr("Noise, as given: {:.3g} m.") if given else tr("Estimated noise: {:.3g} m.")).format(noise))
    if not is_noisy.any() and not job.value(catalogue.TOLERANCE):
        job.log(tr("The geometry shows no noise, so none is removed. To generalize it, give a tolerance."))
    if empty:
        job.warn(tr("Features without geometry, which are copied: {}.").format(empty))
    if refitted.unsnapped.any():
        ids = borders.rows.ids[np.unique(borders.row[refitted.unsnapped])]
        message = tr("Features that snapping would have ruined, and that stay where they are: {}, such as {}.")
        job.warn(message.format(len(ids), ", ".join(map(str, ids[:20].tolist()))))


def _holds_arcs(job: Job, output: Sink, borders: Borders, refitted: Refitted) -> bool:
    can_hold = borders.keeps_circles and curves.can_hold_curves(Destination.of(job, output).address)
    return can_hold and refitted.sketch.elements.has_curves


def _write_features(job: Job, borders: Borders, refitted: Refitted, progress: Progress) -> None:
    shapes, given = borders.rows.shapes, job.source.wkb_type
    holds_arcs = _holds_arcs(job, catalogue.OUTPUT, borders, refitted)
    is_curved = holds_arcs or QgsWkbTypes.isCurvedType(given)
    paths = refitted.paths(stroked=not holds_arcs)
    job.log(tr("Vertices before: {}, after: {}.").format(len(borders.xy), len(paths.xy)))
    ordinates = wkb.Ordinates(shapes.z is not None, shapes.m is not None)
    strings = _strings(paths, _values(borders), is_curved, ordinates)
    types, is_multi = CURVED_TYPES if is_curved else STRAIGHT_TYPES, QgsWkbTypes.isMultiType(given)
    dimensions = np.unique(shapes.dimension[borders.path]).tolist()
    is_multi |= bool((np.bincount(shapes.row[shapes.ring == 0]) > 1).any())
    layer_type = ordinates.layer_type(types[dimensions[0]][is_multi]) if len(dimensions) == 1 else given

    is_copied = borders.is_invalid.copy()
    if borders.originals:
        is_copied |= ~np.isin(np.arange(len(is_copied)), borders.row[_has_changed(borders, paths)])
    bounds = np.searchsorted(borders.row, np.arange(len(is_copied) + 1)).tolist()
    rings, dimension = shapes.ring[borders.path].tolist(), shapes.dimension[borders.path].tolist()

    def geometries() -> Iterator[bytes | None]:
        for row, (first, stop) in enumerate(zip(bounds, bounds[1:])):
            members = list(islice(strings, stop - first))
            if is_copied[row] and row in borders.originals:
                original = borders.originals[row]
                yield bytes(next(iter(original.coerceToType(layer_type) if holds_arcs else []), original).asWkb())
            elif members:
                single, multi = types[dimension[first]]
                parts = _polygons(members, rings[first:stop], single, ordinates) if dimension[first] == 2 else members
                yield curves.nested(multi, parts, ordinates) if is_multi else parts[0]
            else:
                yield None

    write_layer(job, catalogue.OUTPUT, layer_type, job.source.crs, geometries(), [], progress, borders.rows.ids)


def _values(borders: Borders) -> Floats:
    """(n, 0 to 2) the Z and M of the paths' vertices."""
    shapes = borders.rows.shapes
    present = [values[borders.vertex] for values in (shapes.z, shapes.m) if values is not None]
    return np.column_stack([np.empty((len(borders.xy), 0)), *present])


def _strings(paths: Paths, values: Floats, is_curved: bool, ordinates: wkb.Ordinates) -> Iterator[bytes]:
    values = paths.carried(values)
    coordinates = np.column_stack([paths.xy, values])
    if not is_curved:
        return wkb.line_strings(coordinates, paths.offsets, ordinates)
    middles = np.column_stack([paths.middles, (values + np.roll(values, -1, axis=0)) / 2])
    return curves.compound_curves(coordinates, middles, paths.offsets, ordinates)


def _polygons(strings: list[bytes], rings: list[int], kind: int, ordinates: wkb.Ordinates) -> list[bytes]:
    parts: list[list[bytes]] = []
    for string, ring in zip(strings, rings):
        if not ring or not parts:
            parts.append([])
        parts[-1].append(string[RING_START:] if kind == POLYGON else string)
    return [curves.nested(kind, part, ordinates) for part in parts]


def _has_changed(borders: Borders, paths: Paths) -> Bools:
    has_moved = as_points(paths.xy) != as_points(borders.xy)[paths.place.astype(np.intp)]
    return runs.maxima(has_moved, paths.offsets) | (runs.sizes_of(paths.offsets) != runs.sizes_of(borders.offsets))


def _write_segments(
    job: Job, borders: Borders, refitted: Refitted, fitted: FittedLines, points: PointSet, progress: Progress
) -> None:
    """A segment may be shared by features at different heights, so it has no Z or M."""
    holds_arcs, flat = _holds_arcs(job, catalogue.SEGMENTS, borders, refitted), wkb.Ordinates()
    starts = fitted.geometry.segment_starts
    if holds_arcs:
        ends = np.column_stack([starts, starts + 1]).ravel()
        xy, middles = as_xy(refitted.vertices[ends]), as_xy(refitted.middles[ends])
        strings = curves.compound_curves(xy, middles, np.arange(0, len(ends) + 1, 2), flat)
    else:
        strokes = refitted.guide.stroke(refitted.sketch)[0]
        first, last = np.searchsorted(strokes.vertex, [starts, starts + 1])
        xy = as_xy(strokes.points[runs.ranges(first, last - first + 1)])
        strings = wkb.line_strings(xy, runs.offsets_of(last - first + 1), flat)
    first_id, last_id = borders.rows.ids[borders.row[refitted.users[:, fitted.segments.line]]]
    columns = [
        *tables.segment_columns(fitted, points),
        Column("feature_a", first_id),
        Column("feature_b", np.ma.masked_array(last_id, last_id == first_id)),
    ]
    layer_type = flat.layer_type(curves.COMPOUND_CURVE if holds_arcs else wkb.LINE_STRING)
    write_layer(job, catalogue.SEGMENTS, layer_type, job.source.crs, strings, columns, progress)
