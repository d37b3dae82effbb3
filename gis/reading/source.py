"""The features that a run reads: the input layer, or the part of a file that holds the points."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsCoordinateReferenceSystem, QgsFields, QgsVectorLayer, QgsWkbTypes

from ..framework import Log, tr
from ..framework.layers import VectorSnapshot
from .headers import Coordinates, below_title, find_coordinates, no_coordinates
from .spec import ReadSpec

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


def open_source(given: VectorSnapshot, spec: ReadSpec, log: Log) -> Source:
    layer, is_gpx = given, given.path.lower().endswith(".gpx")
    path_fields: tuple[str, ...] = ()
    inner = None
    if spec.table and is_gpx and given.is_whole and given.is_path:
        inner, path_fields = _points_of_gpx(given.path, log)
    elif spec.table and given.is_whole and _is_table(given) and not spec.table.x:
        inner = below_title(given)
    if inner is not None:
        layer = VectorSnapshot(inner)
        layer.expression_context = given.expression_context

    crs, coordinates = spec.crs or layer.crs, Coordinates()
    if spec.table:
        coordinates = find_coordinates(spec.table, layer.fields, given.name, crs, _is_table(layer), is_gpx, log)
    if _is_table(layer) and coordinates.x is None:
        raise no_coordinates(given.name, layer, spec.table is not None)
    if coordinates.are_degrees and not crs.isValid():
        crs = QgsCoordinateReferenceSystem("EPSG:4326")
        log.log(tr("The longitudes and latitudes are taken as WGS 84."))
    elif not crs.isValid():
        log.log(tr("The input has no CRS, so its coordinates are taken as metres."))
    return Source(given.name, layer, crs, coordinates, path_fields)


def _is_table(layer: VectorSnapshot) -> bool:
    return layer.wkb_type == QgsWkbTypes.Type.NoGeometry


def _points_of_gpx(path: str, log: Log) -> tuple[QgsVectorLayer | None, tuple[str, ...]]:
    for name in GPX_LAYERS:
        layer = QgsVectorLayer(f"{path}|layername={name}", name, "ogr")
        if layer.isValid() and next(layer.getFeatures(), None) is not None:
            log.log(tr("Reading the layer {name} of the GPX file.").format(name=name))
            return layer, GPX_PATHS.get(name, ())
    return None, ()
