"""The lines and rings of a layer, and the features that cannot be refitted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest, QgsGeometry, QgsWkbTypes

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints, as_points
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.borders.metric import Jacobians
from ..frames import Frame
from ..frames.scale import scale_of
from ..framework import Log, tr
from .rows import Rows, read_rows
from .source import Source

MOST_NAMED = 100  # invalid features that the log names one by one
EDGE_OF_WORLD = 1e-9  # radians


@dataclass(frozen=True)
class Borders:
    """The paths that go to the core: those with two distinct vertices, all of which are places."""

    rows: Rows
    path: Ints  # (paths,) into `rows.shapes`
    vertex: Ints  # (n,) into `rows.shapes`
    xy: Floats
    offsets: Ints
    is_ring: Bools
    frozen: Bools  # (paths,) its feature is invalid
    held: Bools  # (n,)
    jacobians: Jacobians | None
    keeps_circles: bool
    is_invalid: Bools  # (rows,)
    originals: dict[int, QgsGeometry]  # by row: what its vertices alone would not give back, if it stays as it is

    @property
    def row(self) -> Ints:
        return self.rows.shapes.row[self.path]


def read_borders(source: Source, log: Log, progress: Progress) -> Borders:
    rows = read_rows(source, log, progress.part(0, 0.5))
    shapes = rows.shapes
    if not shapes.dimension.any():
        message = tr("{name} has no lines or polygons. For points, use Points to lines.")
        raise InputError(message.format(name=source.name))
    frame = frame_of(source, shapes.xy)
    is_placed = ~runs.maxima(np.isnan(frame.metres).any(axis=1), shapes.offsets)
    points = as_points(shapes.xy)
    has_length = runs.maxima(points != runs.spread(points[shapes.offsets[:-1]], shapes.offsets), shapes.offsets)

    problems = dict.fromkeys(shapes.row[~has_length].tolist(), tr("a part has no length"))
    problems.update(dict.fromkeys(shapes.row[~is_placed].tolist(), tr("a vertex is no place on earth")))
    originals = _inspect(source, problems, progress.part(0.5, 1))
    _report(log, rows, problems)
    is_invalid = np.isin(np.arange(len(rows.ids)), list(problems))
    if is_invalid[shapes.row].all():
        message = tr("No feature of {name} has valid geometry: in feature {id}, {problem}. Run Fix geometries first.")
        raise InputError(message.format(name=source.name, id=rows.ids[shapes.row[0]], problem=problems[shapes.row[0]]))

    path = np.flatnonzero(is_placed & has_length)
    vertex, offsets = runs.members(shapes.offsets, path, np.zeros(len(path), bool))
    xy, ground = shapes.xy[vertex], frame.ground
    # The start of a closed line with measures is where they count from.
    is_ring = (shapes.dimension[path] == 2) | (shapes.m is None)
    held = np.zeros(len(xy), bool)
    if ground.is_geographic:
        held = (np.abs(np.abs(xy * ground.unit) - [np.pi, np.pi / 2]) < EDGE_OF_WORLD).any(axis=1)
    frozen = is_invalid[shapes.row[path]]
    return Borders(rows, path, vertex, xy, offsets, is_ring, frozen, held, *scale_of(xy, ground), is_invalid, originals)


def frame_of(source: Source, xy: Floats) -> Frame:
    frame = Frame(xy, source.crs, as_drawn=True)
    is_off = np.isnan(frame.metres).any(axis=1)
    if is_off.mean() > 0.5:
        message = tr(
            "Coordinates such as ({:.10g}, {:.10g}) are no place on earth in the CRS {}. "
            "Give the right CRS in the advanced parameters."
        )
        raise InputError(message.format(*xy[is_off.argmax()], source.crs.userFriendlyIdentifier()))
    return frame


def _inspect(source: Source, problems: dict[int, str], progress: Progress) -> dict[int, QgsGeometry]:
    """Add what GEOS finds wrong to the problems, by row. Return the geometries that may have to be copied."""
    originals = {}
    kind = QgsWkbTypes.geometryType(source.layer.wkb_type)
    if (
        kind == QgsWkbTypes.GeometryType.LineGeometry
        and not problems
        and not QgsWkbTypes.isCurvedType(source.layer.wkb_type)
    ):
        return {}
    count = max(source.layer.count, 1)
    for row, feature in enumerate(source.layer.features(QgsFeatureRequest().setNoAttributes())):
        if not row % 16:
            progress.reach(min(row / count, 1))
        geometry = feature.geometry()
        if geometry.isEmpty():
            continue
        if geometry.type() == QgsWkbTypes.GeometryType.UnknownGeometry:
            problems[row] = tr("it is a geometry collection")
        elif row not in problems and not geometry.isGeosValid():
            problems[row] = _why_invalid(geometry)
        if row in problems or geometry.constGet().hasCurvedSegments():
            originals[row] = geometry
    return originals


def _why_invalid(geometry: QgsGeometry) -> str:
    errors = geometry.validateGeometry(Qgis.GeometryValidationEngine.Geos)
    if not errors:
        return tr("a ring has too few vertices or is not closed")
    what, where = errors[0].what().lower(), errors[0].where()
    return tr("{} at ({:.10g}, {:.10g})").format(what, where.x(), where.y()) if errors[0].hasWhere() else what


def _report(log: Log, rows: Rows, problems: dict[int, str]) -> None:
    for row in sorted(problems)[:MOST_NAMED]:
        message = tr("Feature {id} has invalid geometry and is copied unchanged: {problem}.")
        log.warn(message.format(id=rows.ids[row], problem=problems[row]))
    if len(problems) > MOST_NAMED:
        ids = ", ".join(map(str, rows.ids[sorted(problems)[MOST_NAMED : 50 * MOST_NAMED]].tolist()))
        log.warn(tr("Features with invalid geometry in all: {}. The next are: {}.").format(len(problems), ids))
