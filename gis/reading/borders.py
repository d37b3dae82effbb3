"""The lines and rings of a layer, and the features that cannot be refitted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from qgis.core import Qgis, QgsCoordinateTransformContext, QgsFeatureRequest, QgsGeometry, QgsRectangle, QgsWkbTypes
from scipy.spatial import cKDTree

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints, as_points
from ...core.base.errors import InputError
from ...core.base.parallel import map_threads, slices_of
from ...core.base.progress import Progress
from ...core.borders.metric import Jacobians, Metric
from ..frames import Frame
from ..frames.scale import scale_of
from ..framework import Log, tr
from ..framework.layers import VectorSnapshot
from .formulas import Formula
from .roles import roles_of_vertices
from .rows import Rows, read_rows
from .shapes import Shapes, shapes_of
from .source import Source

MOST_NAMED = 100  # invalid features that the log names one by one
CHECKED = 250  # features that one thread hands to GEOS at a time
LOCK_REACH = 1.0  # metres, which allows for a shift between datums
SURROUNDINGS = 0.1  # of the size of a selection: removing noise moves no border farther
EDGE_OF_WORLD = 1e-9  # radians


@dataclass(frozen=True)
class Borders:
    """The paths that go to the core: those with two distinct vertices, all of which are places.

    After those that were picked come the paths of their neighbours, if any.
    """

    rows: Rows
    path: Ints  # (picked paths,) into `rows.shapes`
    vertex: Ints  # for their vertices, into `rows.shapes`
    xy: Floats
    offsets: Ints
    feature: Ints  # (paths,) an index into `ids`
    ids: Ints  # those of the rows, then of the neighbours
    is_ring: Bools
    frozen: Bools  # (paths,) its feature is invalid, or a neighbour
    held: Bools  # (n,)
    jacobians: Jacobians | None
    keeps_circles: bool
    is_invalid: Bools  # (rows,)
    originals: dict[int, QgsGeometry]  # by row: what its vertices alone would not give back, if it stays as it is
    role: Ints | None = None  # (n,)

    def with_roles(self, role: Ints) -> Borders:
        """Given for each vertex of `rows.shapes`."""
        return replace(self, role=np.pad(role[self.vertex], (0, len(self.xy) - len(self.vertex))))

    @property
    def row(self) -> Ints:
        return self.rows.shapes.row[self.path]


def read_borders(source: Source, reach: float, log: Log, progress: Progress, roles: Formula | None = None) -> Borders:
    """Of a selection, the neighbours within `reach` metres are read too."""
    rows = read_rows(source, log, progress.part(0, 0.5), [roles] if roles else [])
    source, shapes = rows.source, rows.shapes
    if not shapes.dimension.any():
        message = tr("{name} has no lines or polygons. For points, use Points to lines.")
        raise InputError(message.format(name=source.name))
    frame = Frame(shapes.xy, source.crs, as_drawn=True)
    frame.check_on_earth()
    is_placed, has_length = _usable(shapes, frame)
    problems = dict.fromkeys(shapes.row[~has_length].tolist(), tr("a part has no length"))
    problems.update(dict.fromkeys(shapes.row[~is_placed].tolist(), tr("a vertex is no place on earth")))
    originals = _inspect(source, problems, progress.part(0.5, 1))
    _warn_of_invalid(log, rows, problems)
    is_invalid = np.isin(np.arange(len(rows.ids)), list(problems))
    if is_invalid[shapes.row].all():
        message = tr("No feature of {name} has valid geometry: in feature {id}, {problem}. Run Fix geometries first.")
        raise InputError(message.format(name=source.name, id=rows.ids[shapes.row[0]], problem=problems[shapes.row[0]]))

    path, ground, ids = np.flatnonzero(is_placed & has_length), frame.ground, rows.ids
    chosen = path
    if not source.layer.is_whole:
        others, other_ids = _neighbours(source, rows.ids, frame, shapes.xy, reach)
        if len(others.row):
            is_usable = np.logical_and(*_usable(others, Frame(others.xy, source.crs, as_drawn=True)))
            chosen = np.append(path, len(shapes.row) + np.flatnonzero(is_usable))
            shapes, ids = Shapes.joined([shapes, others]), np.append(ids, other_ids)
    vertex, offsets = runs.members(shapes.offsets, chosen, np.zeros(len(chosen), bool))
    xy, feature = shapes.xy[vertex], shapes.row[chosen]
    # The start of a closed line with measures is where they count from.
    is_ring = (shapes.dimension[chosen] == 2) | (shapes.m is None)
    held = np.zeros(len(xy), bool)
    if ground.is_geographic:
        held = (np.abs(np.abs(xy * ground.unit) - [np.pi, np.pi / 2]) < EDGE_OF_WORLD).any(axis=1)
    frozen = np.append(is_invalid, True)[np.minimum(feature, len(is_invalid))]
    vertex, scale = vertex[: offsets[len(path)]], scale_of(xy, ground)
    borders = Borders(
        rows, path, vertex, xy, offsets, feature, ids, is_ring, frozen, held, *scale, is_invalid, originals
    )
    return borders.with_roles(roles_of_vertices(rows.values[0], rows, log)) if roles else borders


def locked(borders: Borders, locks: VectorSnapshot, context: QgsCoordinateTransformContext, log: Log) -> Borders:
    """With the vertex nearest to each of the points held."""
    request = QgsFeatureRequest().setNoAttributes().setDestinationCrs(borders.rows.source.crs, context)
    xy = shapes_of([bytes(feature.geometry().asWkb()) for feature in locks.features(request)]).xy
    xy = xy[np.isfinite(xy).all(axis=1)]
    vertex = cKDTree(borders.xy).query(xy)[1]
    nearest = as_points(borders.xy[vertex])
    is_near = np.abs(Metric.at(nearest, borders.jacobians).to_ground(as_points(xy) - nearest)) <= LOCK_REACH
    message = tr("Points that lock a vertex: {}. With no vertex within {:g} m: {}.")
    (log.log if is_near.any() else log.warn)(message.format(is_near.sum(), LOCK_REACH, (~is_near).sum()))
    return replace(borders, held=borders.held | np.isin(np.arange(len(borders.xy)), vertex[is_near]))


def _usable(shapes: Shapes, frame: Frame) -> tuple[Bools, Bools]:
    """The paths whose vertices are all places, and those that have a length."""
    points, offsets = as_points(shapes.xy), shapes.offsets
    is_placed = ~runs.maxima(np.isnan(frame.metres).any(axis=1), offsets)
    return is_placed, runs.maxima(points != runs.spread(points[offsets[:-1]], offsets), offsets)


def _neighbours(source: Source, ids: Ints, frame: Frame, xy: Floats, reach: float) -> tuple[Shapes, Ints]:
    """The features around the picked ones, in rows after theirs; and their ids."""
    xy = xy[~np.isnan(frame.metres).any(axis=1)]
    scale = Metric.at(as_points(xy), scale_of(xy, frame.ground)[0]).least_scale.min()
    box = QgsRectangle(*xy.min(axis=0), *xy.max(axis=0))
    box.grow(reach / scale + SURROUNDINGS * max(box.width(), box.height()))
    picked = set(ids.tolist())
    others = {own.id(): bytes(own.geometry().asWkb()) for own in source.layer.all_within(box) if own.id() not in picked}
    return shapes_of(list(others.values()), len(ids)), np.array(list(others), np.int64)


def _inspect(source: Source, problems: dict[int, str], progress: Progress) -> dict[int, QgsGeometry]:
    """Add what GEOS finds wrong to the problems, by row. Return the geometries that may have to be copied."""
    is_lines = QgsWkbTypes.geometryType(source.layer.wkb_type) == QgsWkbTypes.GeometryType.LineGeometry
    if is_lines and not problems and not QgsWkbTypes.isCurvedType(source.layer.wkb_type):
        return {}
    geometries = (feature.geometry() for feature in source.layer.features(QgsFeatureRequest().setNoAttributes()))
    filled = {row: geometry for row, geometry in enumerate(geometries) if not geometry.isEmpty()}
    collections = (row for row, own in filled.items() if own.type() == QgsWkbTypes.GeometryType.UnknownGeometry)
    problems.update(dict.fromkeys(collections, tr("it is a geometry collection")))
    asked = [row for row in filled if row not in problems]

    def is_invalid(row: int) -> bool:
        progress.check()
        return not filled[row].isGeosValid()

    invalid = map_threads(lambda part: list(filter(is_invalid, asked[part])), slices_of(len(asked), CHECKED), progress)
    problems.update({row: _why_invalid(filled[row]) for row in chain(*invalid)})
    return {row: own for row, own in filled.items() if row in problems or own.constGet().hasCurvedSegments()}


def _why_invalid(geometry: QgsGeometry) -> str:
    errors = geometry.validateGeometry(Qgis.GeometryValidationEngine.Geos)
    if not errors:
        return tr("a ring has too few vertices or is not closed")
    what, where = errors[0].what().lower(), errors[0].where()
    return tr("{} at ({:.10g}, {:.10g})").format(what, where.x(), where.y()) if errors[0].hasWhere() else what


def _warn_of_invalid(log: Log, rows: Rows, problems: dict[int, str]) -> None:
    for row in sorted(problems)[:MOST_NAMED]:
        message = tr("Feature {id} has invalid geometry and is copied unchanged: {problem}.")
        log.warn(message.format(id=rows.ids[row], problem=problems[row]))
    if len(problems) > MOST_NAMED:
        ids = ", ".join(map(str, rows.ids[sorted(problems)[MOST_NAMED : 50 * MOST_NAMED]].tolist()))
        log.warn(tr("Features with invalid geometry in all: {}. The next are: {}.").format(len(problems), ids))
