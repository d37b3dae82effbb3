"""The outline of all a layer's polygons together, or its lines joined end to end."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsUnitTypes, QgsWkbTypes

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import Log, tr
from .blocks import feature_blocks
from .limits import check_size
from .rows import with_likely_crs
from .shapes import Shapes, shapes_of
from .source import Source

Kind = QgsWkbTypes.GeometryType
HAIRLINE = 0.001  # metres by which polygons grow, to close the cracks between those that were meant to touch


def read_outlines(source: Source, log: Log, progress: Progress) -> tuple[Shapes, QgsCoordinateReferenceSystem]:
    """Rings, if the layer has any polygon, and otherwise lines; and their CRS."""
    check_size(source.layer.count, source.name)
    polygons, lines, repaired, skipped = [], [], 0, 0
    for row, wkb in enumerate(wkb for block in feature_blocks(source, [], True) for wkb in block.geometries):
        progress.reach(min(row / max(source.layer.count, 1), 1) / 2)
        geometry = QgsGeometry()
        if wkb:
            geometry.fromWkb(wkb)
        if geometry.type() == Kind.PolygonGeometry and not geometry.isGeosValid():
            geometry, repaired = geometry.makeValid(), repaired + 1
        parts = geometry.asGeometryCollection() if geometry.type() == Kind.UnknownGeometry else [geometry]
        parts = [part for part in parts if not part.isEmpty()]
        polygons += [part for part in parts if part.type() == Kind.PolygonGeometry]
        lines += [part for part in parts if part.type() == Kind.LineGeometry]
        skipped += not parts
    if not (polygons or lines):
        raise InputError(
            tr("{name} has no polygons or lines. For points, use Points to lines.").format(name=source.name)
        )
    if repaired:
        log.warn(tr("Invalid polygons, which are read as Fix geometries would mend them: {}.").format(repaired))
    if skipped:
        log.warn(tr("Features without geometry: {}.").format(skipped))
    union = QgsGeometry.unaryUnion(polygons or lines)
    if not source.crs.isValid():
        source = with_likely_crs(source, shapes_of([bytes(union.asWkb())]).xy, log)
    if polygons:
        unit = QgsUnitTypes.fromUnitToUnitFactor(QgsUnitTypes.DistanceUnit.DistanceMeters, source.crs.mapUnits())
        union = union.buffer(HAIRLINE * unit, 1)
    if union.isEmpty():
        message = tr("The features of {name} cannot be dissolved. Run Fix geometries first. {cause}")
        raise InputError(message.format(name=source.name, cause=union.lastError()))
    progress.reach(1)
    shapes = shapes_of([bytes((union if polygons else union.mergeLines()).asWkb())])
    check_size(len(shapes.xy), source.name)
    return shapes, source.crs
