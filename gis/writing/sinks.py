"""Features into output layers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFeatureSink, QgsField, QgsFields, QgsGeometry

from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import Job, tr
from ..framework.kinds import Sink
from ..reading.source import Source
from .columns import Column
from .dxf import DxfSink

BLOCK = 1000  # features that a sink takes at once
SHAPEFILE_NAME = 10  # characters
RESERVED = {".gpkg": ("fid", "geom"), ".sqlite": ("ogc_fid", "geometry")}  # for the key and the geometry


@dataclass(frozen=True)
class OutputLayer:
    """One feature for each WKB geometry, with a value from each column."""

    type: Any
    geometries: Iterable[bytes | None] | None  # None keeps those of the copied features
    crs: QgsCoordinateReferenceSystem
    columns: Sequence[Column]
    # The input features that they start as copies of. The ids are in reading order, and may repeat or leave some out.
    copied: tuple[Source, Ints] | None = None

    def __len__(self) -> int:
        return len(self.copied[1] if self.copied else self.columns[0].values)


def write_layer(job: Job, output: Sink, layer: OutputLayer, progress: Progress) -> str:
    """Returns the address that was written."""
    call = job.call
    fields = _fields(layer, job.destination(output).suffix)
    if job.destination(output).suffix == ".dxf":
        address = call.algorithm.parameterAsOutputLayer(call.values, output.name, call.context)
        sink: Any = DxfSink(address, output.name, layer.type, layer.crs)
        job.log(tr("{} is a DXF file, which holds the geometry but no fields.").format(output.name))
    else:
        sink, address = call.algorithm.parameterAsSink(
            call.values, output.name, call.context, fields, layer.type, layer.crs
        )
    if sink is None:
        raise InputError(call.algorithm.invalidSinkError(call.values, output.name))
    if not layer.crs.isValid() and (in_memory := call.context.temporaryLayerStore().mapLayer(address)) is not None:
        in_memory.setCrs(layer.crs)  # QGIS 3.22 has given it WGS 84, in which a model's next step would read it

    is_written = all(map(sink.addFeatures, _blocks(layer, fields, progress), repeat(QgsFeatureSink.Flag.FastInsert)))
    reason = "" if is_written and sink.flushBuffer() else sink.lastError() or tr("no reason was given")
    # A file is committed when its sink goes away, and only GDAL hears if that fails, as on a full disk.
    gdal.ErrorReset()
    del sink
    if reason or gdal.GetLastErrorType() >= gdal.CE_Failure:
        message = tr("{output} could not be written to {address}: {reason}")
        raise InputError(message.format(output=output.name, address=address, reason=reason or gdal.GetLastErrorMsg()))
    return address


def _fields(layer: OutputLayer, suffix: str) -> QgsFields:
    """The input's fields, then ours. Ours keep their names; one of the input's that clashes gets a number."""
    theirs = [column.field() for column in layer.columns if column.template is not None]
    ours = [column.field() for column in layer.columns[len(theirs) :]]
    width, reserved = SHAPEFILE_NAME if suffix == ".shp" else None, list(RESERVED.get(suffix, ()))
    if layer.copied:
        source, ids = layer.copied
        theirs = [*source.fields, *theirs]
        if source.layer.keys == reserved[:1] and not (ids[1:] == ids[:-1]).any():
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


def _blocks(layer: OutputLayer, fields: QgsFields, progress: Progress) -> Iterator[list[QgsFeature]]:
    """Refills the same features for each block, which is faster than making new ones."""
    count, geometry = len(layer), QgsGeometry()
    features = [QgsFeature(fields) for _ in range(min(count, BLOCK))]
    geometries = None if layer.geometries is None else iter(layer.geometries)
    blocks = _copies(*layer.copied, features, len(fields), progress) if layer.copied else repeat(features)
    for start, block in zip(range(0, count, BLOCK), blocks):
        progress.reach(start / count)
        cells = [column.cells(slice(start, start + BLOCK)) for column in layer.columns]
        if layer.copied:
            for index, column in enumerate(cells, len(fields) - len(cells)):
                list(map(QgsFeature.setAttribute, block, repeat(index), column))
        else:
            list(map(QgsFeature.setAttributes, block, map(list, zip(*cells))))
        for feature, wkb in zip(block, geometries or ()):
            if wkb:
                geometry.fromWkb(wkb)
                feature.setGeometry(geometry)
            else:
                feature.clearGeometry()
        yield block[: count - start]


def _copies(
    source: Source, ids: Ints, features: list[QgsFeature], field_count: int, progress: Progress
) -> Iterator[list[QgsFeature]]:
    """Reads the input's features with these ids into `features`, a block at a time."""
    changed = tr("{name} changed, or changed its order, during the run. Save it to a file and run on that.")
    next_feature, current = source.layer.features().nextFeature, None
    for start in range(0, len(ids), BLOCK):
        for place, wanted in enumerate(ids[start : start + BLOCK].tolist()):
            if current == wanted:
                features[place] = QgsFeature(features[place - 1])
            feature = features[place]
            while current != wanted:
                if current is not None and current % BLOCK == 0:
                    progress.check()
                if not next_feature(feature):
                    raise InputError(changed.format(name=source.name))
                current = feature.id()
            feature.resizeAttributes(field_count)
        yield features
