"""The features that a run reads: the input layer, or the part of a file that holds the points."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFields,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.base.progress import Progress
from ..framework import Log, tr
from ..framework.layers import VectorSnapshot
from .headers import Coordinates, find_coordinates, no_coordinates
from .spec import ReadSpec, TableSpec
from .tables import WORKBOOKS, plain_sheet, plain_text

GPX_LAYERS = ("track_points", "route_points", "waypoints")  # in order of preference
GPX_PATHS = {"track_points": ("track_fid", "track_seg_id"), "route_points": ("route_fid",)}


@dataclass(frozen=True)
class Source:
    name: str
    layer: VectorSnapshot
    crs: QgsCoordinateReferenceSystem
    coordinates: Coordinates  # the fields that hold them
    path_fields: tuple[str, ...]  # of a GPX file: they tell its track segments apart

    @property
    def fields(self) -> QgsFields:
        return self.layer.fields


def open_source(given: VectorSnapshot, spec: ReadSpec, log: Log, progress: Progress) -> Source:
    layer, is_file = given, given.is_path and given.is_whole
    path_fields: tuple[str, ...] = ()
    if is_file and given.driver in ("KML", "LIBKML"):
        layer = _all_folders(given, spec.table is not None, log)
    elif is_file and given.driver == "GPX" and spec.table:
        layer, path_fields = _points_of_gpx(given, log)
    elif spec.table and given.is_table and given.is_as_stored and given.has_own_fields_only:
        if given.driver == "CSV" and Path(given.path).is_file():
            layer = plain_text(given, spec.table, progress)
        else:
            layer = _sheet_with_points(given, spec.table, log)
    layer.name, layer.expression_context = given.name, given.expression_context

    crs, coordinates = spec.crs or given.crs, Coordinates()
    if spec.table:
        coordinates = find_coordinates(spec.table, layer, crs.isValid() and not crs.isGeographic(), log)
    if layer.is_table and coordinates.x is None:
        raise no_coordinates(layer, spec.table is not None)
    if unreadable := [name for name in layer.fields.names() if "\ufffd" in name]:
        message = tr("These names of fields cannot be read: {}. Save the file as UTF-8, or set the layer's encoding.")
        log.warn(message.format(", ".join(unreadable)))
    return Source(given.name, layer, spec.crs or (layer.crs if layer.crs.isValid() else crs), coordinates, path_fields)


def _layers_in(path: str, *flags: Qgis.SublayerQueryFlag) -> list:
    return QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(path, *flags)


def _points_of_gpx(given: VectorSnapshot, log: Log) -> tuple[VectorSnapshot, tuple[str, ...]]:
    for name in GPX_LAYERS:
        layer = QgsVectorLayer(f"{given.path}|layername={name}", name, "ogr")
        if layer.isValid() and next(layer.getFeatures(), None) is not None:
            log.log(tr("Reading the layer {name} of the GPX file.").format(name=name))
            return VectorSnapshot(layer), GPX_PATHS.get(name, ())
    return given, ()


def _sheet_with_points(given: VectorSnapshot, spec: TableSpec, log: Log) -> VectorSnapshot:
    sheets = _layers_in(given.path) if given.is_path and given.driver in WORKBOOKS else []
    if len(sheets) < 2:
        return plain_sheet(given, spec) or given
    plain = {own.name(): plain_sheet(VectorSnapshot(QgsVectorLayer(own.uri(), "", "ogr")), spec) for own in sheets}
    names = [name for name, sheet in plain.items() if sheet]
    if len(names) > 1:
        log.warn(tr("Only the sheet {} is read, not {}.").format(names[0], ", ".join(names[1:])))
    return next(filter(None, plain.values()), given)


def _all_folders(given: VectorSnapshot, takes_points: bool, log: Log) -> VectorSnapshot:
    """GDAL makes a layer of each folder of a KML file. Of their union, the kind with the most vertices is read."""
    source = f"<SrcDataSource>{escape(str(Path(given.path).resolve()))}</SrcDataSource>"
    names = dict.fromkeys(own.name() for own in _layers_in(given.path))
    folders = "".join(f'<OGRVRTLayer name="{escape(name)}">{source}</OGRVRTLayer>' for name in names)
    union = f'<OGRVRTUnionLayer name="all"><SourceLayerFieldName>folder</SourceLayerFieldName>{folders}'
    path = QgsProcessingUtils.generateTempFilename("folders.vrt")
    Path(path).write_text(f"<OGRVRTDataSource>{union}</OGRVRTUnionLayer></OGRVRTDataSource>", "utf-8")
    sublayers = _layers_in(path, Qgis.SublayerQueryFlag.ResolveGeometryType)
    kinds = [layer for own in sublayers if (layer := QgsVectorLayer(own.uri(), "", "ogr")).isSpatial()]
    if not takes_points:
        kinds = [own for own in kinds if own.geometryType() != QgsWkbTypes.GeometryType.PointGeometry]
    if not kinds:
        return given
    chosen = max(kinds, key=_vertex_count)
    if len(kinds) > 1:
        message = tr("{name} mixes kinds of geometry. Only the one with the most vertices is read: {kind}.")
        log.warn(message.format(name=given.name, kind=QgsWkbTypes.displayString(chosen.wkbType())))
    return VectorSnapshot(chosen)


def _vertex_count(layer: QgsVectorLayer) -> int:
    return sum(own.geometry().constGet().nCoordinates() for own in layer.getFeatures() if own.hasGeometry())
