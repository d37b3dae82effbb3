"""Features into output layers."""

from __future__ import annotations

from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import Job, tr
from ..framework.addresses import Address, not_written
from ..framework.kinds import Sink
from ..reading.headers import is_header
from ..reading.spec import TableSpec
from .dxf import DxfSink
from .features import OutputLayer

SHAPEFILE_NAME = 10  # characters
RESERVED = {".gpkg": ("fid", "geom"), ".sqlite": ("ogc_fid", "geometry")}  # for the key and the geometry


def write_layer(job: Job, output: Sink, layer: OutputLayer, progress: Progress) -> str:
    """Returns the address that was written."""
    suffix = job.destination(output).suffix
    fields, has_gaps = _fields(layer, suffix), _lacks_geometry(layer)
    sink, address = _opened(job, output, layer, fields, has_gaps)
    # QGIS's writer turns no geometry into an empty one, which a database keeps: SpatiaLite as a point at (0, 0).
    given = job.call.values.get(output.name)
    is_appended = isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping()
    key = fields.lookupField(RESERVED[suffix][0]) if has_gaps and suffix in RESERVED and not is_appended else None
    gaps, count, is_written = [], 0, True
    for block in layer.blocks(fields, is_for_memory=job.destination(output) == Address()):
        progress.reach(count / max(len(layer), 1))
        if key is not None:
            gaps += [id_ if key < 0 else own[key] for id_, own in enumerate(block, count + 1) if not own.hasGeometry()]
        count += len(block)
        if block and not (is_written := sink.addFeatures(block, QgsFeatureSink.Flag.FastInsert)):
            break
    reason = "" if is_written and sink.flushBuffer() else sink.lastError() or tr("no reason was given")
    # A file is committed when its sink goes away, and only GDAL hears if that fails, as on a full disk.
    gdal.ErrorReset()
    del sink
    if reason or gdal.GetLastErrorType() >= gdal.CE_Failure:
        raise not_written(output.name, address, reason or gdal.GetLastErrorMsg())
    if gaps:
        written = QgsVectorLayer(address, "", "ogr")
        written.dataProvider().changeGeometryValues(dict.fromkeys(gaps, QgsGeometry()))
    return address


def _opened(job: Job, output: Sink, layer: OutputLayer, fields: QgsFields, has_gaps: bool) -> tuple[Any, str]:
    """The sink, and its address."""
    call, suffix = job.call, job.destination(output).suffix
    if suffix == ".dxf":
        job.log(tr("{} is a DXF file, which holds the geometry but no fields.").format(output.name))
        address = call.algorithm.parameterAsOutputLayer(call.values, output.name, call.context)
        return DxfSink(address, output.name, layer.type, layer.crs), address
    if layer.copied and suffix == ".sqlite":
        layer.copied[0].source.layer.features()  # connects now: an edited GeoPackage does not open beside such a sink
    options = ["SPATIAL_INDEX=NO"] if has_gaps and suffix == ".fgb" else []  # its index refuses such features
    if suffix == ".csv" and _has_unlisted_points(layer):
        options = ["GEOMETRY=AS_XYZ" if QgsWkbTypes.hasZ(layer.type) else "GEOMETRY=AS_XY"]
    extra = {"layerOptions": options}
    if suffix == ".gpx":  # by default it refuses fields of our own, and makes a line a route
        if not layer.crs.isValid():
            raise InputError(tr("{} is a GPX file, which holds degrees. Give the input's CRS.").format(output.name))
        extra = {"datasourceOptions": ["GPX_USE_EXTENSIONS=YES"], "layerOptions": ["FORCE_GPX_TRACK=YES"]}
    sink, address = call.algorithm.parameterAsSink(
        call.values, output.name, call.context, fields, layer.type, layer.crs, **extra
    )
    if sink is None:
        raise InputError(call.algorithm.invalidSinkError(call.values, output.name))
    if not layer.crs.isValid() and (in_memory := call.context.temporaryLayerStore().mapLayer(address)) is not None:
        in_memory.setCrs(layer.crs)  # QGIS 3.22 has given it WGS 84, in which a model's next step would read it
    return sink, address


def _has_unlisted_points(layer: OutputLayer) -> bool:
    """Whether it copies points whose fields do not hold their coordinates."""
    if not layer.copied or QgsWkbTypes.flatType(layer.type) != QgsWkbTypes.Type.Point:
        return False
    source = layer.copied[0].source
    return source.coordinates.x is None and not is_header(source.fields.names(), TableSpec())


def _lacks_geometry(layer: OutputLayer) -> bool:
    """Whether it copies a row that has none."""
    if not layer.copied:
        return False
    rows, chosen = layer.copied
    return not np.bincount(rows.shapes.row, minlength=len(rows.ids))[chosen].all()


def _fields(layer: OutputLayer, suffix: str) -> QgsFields:
    """The input's fields, then ours. Ours keep their names; one of the input's that clashes gets a number."""
    theirs = [column.field() for column in layer.columns if column.template is not None]
    ours = [column.field() for column in layer.columns[len(theirs) :]]
    width, reserved = SHAPEFILE_NAME if suffix == ".shp" else None, list(RESERVED.get(suffix, ()))
    if layer.copied:
        rows, chosen = layer.copied
        theirs = [*rows.source.fields, *theirs]
        if rows.source.layer.keys == reserved[:1] and (chosen[1:] > chosen[:-1]).all():
            reserved = reserved[1:]  # the input's own key stays unique
    claimed = {name.lower() for name in (*reserved, *(field.name() for field in ours))}
    taken = claimed | {field.name().lower()[:width] for field in theirs}
    fields = QgsFields()
    for field in map(QgsField, theirs):
        if field.name().lower()[:width] in claimed:
            numbered = (f"{field.name()[: SHAPEFILE_NAME - 1 - len(str(k))]}_{k}" for k in range(1, len(taken) + 2))
            field.setName(next(name for name in numbered if name.lower() not in taken))
            taken.add(field.name().lower())
        fields.append(field)
    for field in ours:
        fields.append(field)
    return fields
