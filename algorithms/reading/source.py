"""The features that a run reads: the input layer, or the part of a file that holds the points."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.base.errors import InputError
from ..framework import catalogue, tr
from .headers import Coordinates, below_title, find_coordinates, no_coordinates

if TYPE_CHECKING:
    from ..framework.job import Job

GPX_LAYERS = ("track_points", "route_points", "waypoints")  # in order of preference
GPX_PATHS = {"track_points": ("track_fid", "track_seg_id"), "route_points": ("route_fid",)}


@dataclass(frozen=True)
class Source:
    name: str
    provider: QgsProcessingFeatureSource
    crs: QgsCoordinateReferenceSystem
    expression_context: QgsExpressionContext
    layer: QgsVectorLayer | None  # keeps the provider alive
    is_whole: bool  # no selection, filter or limit stands between the layer and the provider
    coordinates: Coordinates  # the fields that hold them
    path_fields: tuple[str, ...]  # of a GPX file: they tell its track segments apart

    @property
    def fields(self) -> QgsFields:
        return self.provider.fields()

    @property
    def wkb_type(self) -> int:
        return self.provider.wkbType()

    def features(self, request: QgsFeatureRequest | None = None) -> QgsFeatureIterator:
        """Invalid geometry is let through: a track that crosses itself is good input."""
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        return self.provider.getFeatures(request or QgsFeatureRequest(), unchecked)


def open_source(job: Job) -> Source:
    provider = job.value(catalogue.INPUT)
    if provider is None:
        raise InputError(job.algorithm.invalidSourceError(job.values, catalogue.INPUT.name))
    given, is_whole = _unwrap(job.values[catalogue.INPUT.name], job)
    layer = given if isinstance(given, QgsVectorLayer) else QgsProcessingUtils.mapLayerFromString(given, job.context)
    path = address_of(layer).get("path") or ""
    name = Path(path).name or provider.sourceName()
    takes_tables = job.declares(catalogue.X_FIELD)
    is_gpx = path.lower().endswith(".gpx")

    path_fields: tuple[str, ...] = ()
    inner = None
    if takes_tables and is_gpx and is_whole and given == path:
        inner, path_fields = _points_of_gpx(path, job)
    elif takes_tables and is_whole and _is_table(provider) and not job.value(catalogue.X_FIELD):
        inner = below_title(layer, path)
    if inner is not None:
        layer, provider = inner, QgsProcessingFeatureSource(inner, job.context)

    crs = job.value(catalogue.CRS) or provider.sourceCrs()
    coordinates = find_coordinates(job, provider.fields(), name, crs, _is_table(provider), is_gpx)
    if _is_table(provider) and coordinates.x is None:
        raise no_coordinates(name, provider, takes_tables)
    if coordinates.are_degrees and not crs.isValid():
        crs = QgsCoordinateReferenceSystem("EPSG:4326")
        job.log(tr("The longitudes and latitudes are taken as WGS 84."))
    elif not crs.isValid():
        job.log(tr("The input has no CRS, so its coordinates are taken as metres."))
    context = job.algorithm.createExpressionContext(job.values, job.context, provider)
    return Source(name, provider, crs, context, layer, is_whole, coordinates, path_fields)


def address_of(layer: QgsVectorLayer | None) -> dict[str, Any]:
    """The parts of a layer's data source that are set, such as its path and layerName."""
    if layer is None:
        return {}
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return {key: value for key, value in parts.items() if value}


def _is_table(provider: QgsProcessingFeatureSource) -> bool:
    return provider.wkbType() == QgsWkbTypes.Type.NoGeometry


def _unwrap(value: Any, job: Job) -> tuple[QgsVectorLayer | str, bool]:
    """The layer or its address, and whether all its features are meant."""
    is_whole = True
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        is_filtered = bool(getattr(value, "filterExpression", ""))  # since QGIS 3.32
        is_whole = not (value.selectedFeaturesOnly or value.featureLimit >= 0 or is_filtered)
        value = value.source
    value = getattr(value, "sink", value)  # a model may pass on the definition of an earlier output
    if isinstance(value, QgsProperty):
        value = value.valueAsString(job.context.expressionContext())[0]
    return (value if isinstance(value, QgsVectorLayer) else str(value)), is_whole


def _points_of_gpx(path: str, job: Job) -> tuple[QgsVectorLayer | None, tuple[str, ...]]:
    for name in GPX_LAYERS:
        layer = QgsVectorLayer(f"{path}|layername={name}", name, "ogr")
        if layer.isValid() and next(layer.getFeatures(), None) is not None:
            job.log(tr("Reading the layer {name} of the GPX file.").format(name=name))
            return layer, GPX_PATHS.get(name, ())
    return None, ()
