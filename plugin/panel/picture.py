"""What the panel shows of a fit, made by the same steps as the tools' outputs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from scipy.spatial import cKDTree

from ...core.base.arrays import Floats, Ints
from ...core.base.errors import InputError
from ...core.geometry.fitted import FittedLines
from ...core.pipeline.memory import FitMemory
from ...gis.framework import Job, tr
from ...gis.framework.addresses import Address
from ...gis.reading.borders import Borders
from ...gis.reading.points import PointSet
from ...gis.reading.roles import roles_of_vertices
from ...gis.reading.rows import Rows
from ...gis.steps import fit_lines, fit_options, read_points
from ...gis.steps.borders import read_input_borders, refit
from ...gis.steps.drape import drape
from ...gis.writing import wkb

MOST_POINTS = 500_000  # drawing more would hold up the window


@dataclass(frozen=True)
class Picture:
    """Coordinates are in the layer's CRS."""

    lines: QgsGeometry
    vertex_count: int
    fitted: FittedLines
    samples: Floats  # (n, 2) the places of `fitted.points`
    rows: Rows
    vertex: Ints  # into `rows.shapes`: those that can take a role
    role: Ints  # of each of those
    notes: list[str]  # the tool's log

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        return self.rows.source.crs

    @cached_property
    def xy(self) -> Floats:
        return self.rows.shapes.xy[self.vertex]

    @cached_property
    def indices(self) -> tuple[cKDTree, cKDTree]:
        """Of `xy` and of `samples`."""
        return cKDTree(self.xy, balanced_tree=False), cKDTree(self.samples, balanced_tree=False)

    def address(self, point: int) -> tuple[int, int, bool]:
        """The id of a point's feature, its number among that feature's vertices, and whether it is the only one."""
        row_of_vertex = self.rows.shapes.row_of_vertex
        row = row_of_vertex[self.vertex[point]]
        first, end = np.searchsorted(row_of_vertex, [row, row + 1])
        return int(self.rows.ids[row]), int(self.vertex[point] - first), end - first == 1


class PointsPainter:
    """Reads once, and then fits as often as the settings or the roles change. `roles` are by feature id."""

    def __init__(self) -> None:
        self.points: PointSet | None = None
        self.memory = FitMemory()

    def forget_input(self) -> PointsPainter:
        fresh = PointsPainter()
        fresh.memory = self.memory
        return fresh

    def paint(self, job: Job, roles: dict[int, str]) -> Picture:
        self.points = points = self.points or replace(read_points(job), z=None, m=None)
        rows, vertex = points.rows, points.vertex
        if rows is None or vertex is None:
            raise ValueError("These points were not read from a layer.")
        _check_size(rows)
        if roles:
            points = replace(points, role=_of_vertices(roles, rows, job)[vertex])
        fitted = fit_lines(job, points, self.memory)
        drawn = drape(job, fitted, points, fit_options(job))[1].layer([], Address()).geometries
        role = np.zeros(len(vertex), np.int8) if points.role is None else points.role
        count = len(fitted.geometry.vertices)
        return Picture(_collected(drawn or ()), count, fitted, points.frame.original, rows, vertex, role, job.notes)


class BordersPainter:
    """The same for Refit lines and borders."""

    def __init__(self) -> None:
        self.borders: Borders | None = None

    def forget_input(self) -> BordersPainter:
        return BordersPainter()

    def paint(self, job: Job, roles: dict[int, str]) -> Picture:
        self.borders = borders = self.borders or read_input_borders(job)
        _check_size(borders.rows)
        if roles:
            borders = borders.with_roles(_of_vertices(roles, borders.rows, job))
        refitted, size = refit(job, borders), len(borders.vertex)
        paths, strokes = (refitted.paths(stroked=own).first(len(borders.path)) for own in (False, True))
        lines = _collected(wkb.features(strokes.xy, strokes.offsets, wkb.Ordinates())[1])
        role = np.zeros(size, np.int8) if borders.role is None else borders.role[:size]
        return Picture(
            lines, len(paths.xy), refitted.measure(), refitted.sample_xy, borders.rows, borders.vertex, role, job.notes
        )


def _check_size(rows: Rows) -> None:
    if len(rows.shapes.xy) > MOST_POINTS:
        raise InputError(tr("Over {:,} points are in view. Zoom in to see the fit.").format(MOST_POINTS))


def _of_vertices(roles: dict[int, str], rows: Rows, job: Job) -> Ints:
    texts = np.ma.masked_all(len(rows.ids), object)
    for row in np.flatnonzero(np.isin(rows.ids, list(roles))).tolist():
        texts[row] = roles[rows.ids[row]]
    return roles_of_vertices(texts, rows, job)


def _collected(lines: Iterable[bytes | None]) -> QgsGeometry:
    geometries = []
    for line in filter(None, lines):
        geometries.append(QgsGeometry())
        geometries[-1].fromWkb(line)
        geometries[-1].convertToStraightSegment()
    return QgsGeometry.collectGeometry(geometries)
