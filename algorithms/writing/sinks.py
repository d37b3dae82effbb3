"""Features into output layers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFeatureSink, QgsFields, QgsGeometry

from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import tr
from ..framework.kinds import Sink
from ..presentation import style_output
from ..reading.source import Source
from .columns import Column
from .destinations import RESERVED, Destination, joined_fields

if TYPE_CHECKING:
    from ..framework.job import Job

BLOCK = 2000  # features between two reports of progress


def write_layer(
    job: Job,
    output: Sink,
    layer_type: Any,
    crs: QgsCoordinateReferenceSystem,
    geometries: Iterable[bytes | None] | None,
    columns: Sequence[Column],
    progress: Progress,
    copied_ids: Ints | None = None,
) -> None:
    """Write one feature for each WKB geometry, with a value from each column.

    With `copied_ids`, each starts as a copy of that input feature, and `geometries` may be None to keep its
    own. The ids are in reading order, and may repeat or leave features out.
    """
    destination = Destination.of(job, output)
    theirs = [column.field() for column in columns if column.template is not None]
    ours = [column.field() for column in columns[len(theirs) :]]
    if copied_ids is None:
        count, keeps_key = len(columns[0].values), False
    else:
        count, keeps_key = len(copied_ids), _keeps_key(job.source, destination, copied_ids)
        theirs = [*job.source.fields, *theirs]
    fields = joined_fields(theirs, ours, destination, keeps_key)
    sink, address = job.algorithm.parameterAsSink(job.values, output.name, job.context, fields, layer_type, crs)
    if sink is None:
        raise InputError(job.algorithm.invalidSinkError(job.values, output.name))

    rows = _rows(columns, count, progress)
    features = _new(fields, rows) if copied_ids is None else _copies(job.source, copied_ids, fields, rows, progress)
    geometry, add, fast = QgsGeometry(), sink.addFeature, QgsFeatureSink.Flag.FastInsert
    is_written = True
    for feature, wkb in zip(features, repeat(None) if geometries is None else geometries):
        if wkb:
            geometry.fromWkb(wkb)
            feature.setGeometry(geometry)
        elif geometries is not None:
            feature.clearGeometry()
        if not add(feature, fast):
            is_written = False
            break
    reason = "" if is_written and sink.flushBuffer() else sink.lastError() or tr("no reason was given")
    # A file is committed when its sink goes away, and only GDAL hears if that fails, as on a full disk.
    gdal.ErrorReset()
    del sink, add
    if reason or gdal.GetLastErrorType() >= gdal.CE_Failure:
        message = tr("{output} could not be written to {address}: {reason}")
        raise InputError(message.format(output=output.name, address=address, reason=reason or gdal.GetLastErrorMsg()))
    job.results[output.name] = address
    style_output(job, output, address)


def _keeps_key(source: Source, destination: Destination, ids: Ints) -> bool:
    """Whether the input's own key is named like the destination's, and stays unique."""
    keys = (
        [source.fields[index].name().lower() for index in source.layer.primaryKeyAttributes()] if source.layer else []
    )
    return keys == list(RESERVED.get(destination.suffix, ())[:1]) and not (ids[1:] == ids[:-1]).any()


def _rows(columns: Sequence[Column], count: int, progress: Progress) -> Iterator[tuple[Any, ...]]:
    for start in range(0, count, BLOCK):
        progress.reach(start / count)
        cells = [column.cells(slice(start, start + BLOCK)) for column in columns]
        yield from zip(*cells) if cells else repeat((), min(BLOCK, count - start))


# These two refill one feature, which is faster than making a new one each time.


def _new(fields: QgsFields, rows: Iterable[tuple[Any, ...]]) -> Iterator[QgsFeature]:
    feature = QgsFeature(fields)
    for row in rows:
        feature.setAttributes(list(row))
        yield feature


def _copies(
    source: Source, ids: Ints, fields: QgsFields, rows: Iterable[tuple[Any, ...]], progress: Progress
) -> Iterator[QgsFeature]:
    feature, next_feature = QgsFeature(), source.features().nextFeature
    first, total, current = len(source.fields), len(fields), None
    set_attribute = feature.setAttribute
    for wanted, row in zip(map(int, ids), rows):
        while current != wanted:
            if current is not None and current % BLOCK == 0:
                progress.check()
            if not next_feature(feature):
                message = tr("{name} changed, or changed its order, during the run. Save it to a file and run on that.")
                raise InputError(message.format(name=source.name))
            current = feature.id()
            feature.resizeAttributes(total)
        for index, cell in enumerate(row, first):
            set_attribute(index, cell)
        yield feature
