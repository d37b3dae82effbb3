"""Reading a source block by block: through QGIS, or several times faster from the file itself."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import chain, takewhile
from operator import itemgetter
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsFeature, QgsFeatureRequest, QgsFields, QgsGeometry
from qgis.PyQt.QtCore import QByteArray

from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ..framework import tr
from ..framework.catalogue import GROUP_EXPRESSION
from .formulas import Formula
from .limits import damaged
from .source import Source
from .values import Values, as_values, with_blanks_masked

MIN_BULK_ROWS = 1000  # below this, opening the file again costs more than it saves
MIN_BULK_GDAL = 3_08_00_00  # the Arrow streams of earlier versions have faults
BULK_DRIVERS = {"GPKG", "ESRI Shapefile", "FlatGeobuf", "CSV", "GPX"}
OPEN_OPTIONS = {"ESRI Shapefile": ["ENCODING="]}  # its text as stored, which is how QGIS reads it
# The streams of other drivers drop the zone of each time, unless they can give it as text.
ZONED_DRIVERS, MIN_TEXT_TIMES_GDAL = {"GPKG", "FlatGeobuf"}, 3_11_00_00
BULK_TYPES = {ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString, ogr.OFTDateTime}
BLOCK_SECONDS = 0.02  # a quicker block makes the next one larger; one feature or expression can be slow
BLOCK_GROWTH, MAX_BLOCK = 8, 1000  # a factor, and features
FID = "OGC_FID"  # the stream's name for ids that have no column


@dataclass(frozen=True)
class Block:
    ids: Ints
    geometries: list[bytes]  # WKB, or empty for a row without geometry
    cells: list[Any]  # for each formula, a list of Python objects or an array of values


def feature_blocks(source: Source, formulas: Sequence[Formula], with_geometry: bool) -> Iterator[Block]:
    """Sees selections, filters, unsaved edits and joins."""
    request, size, count = QgsFeatureRequest(), 1, 0
    request.setSubsetOfAttributes([index for formula in formulas for index in formula.reads(source.fields)])
    next_feature = source.layer.features(request).nextFeature
    features: list[QgsFeature] = []  # refilled for each block, which is faster than making new ones
    gdal.ErrorReset()
    while True:
        started = time.monotonic()
        features += [QgsFeature() for _ in range(size - len(features))]
        block = list(takewhile(next_feature, features[:size]))
        if not block:
            break
        ids = np.array(list(map(QgsFeature.id, block)), np.int64)
        shapes = map(QgsGeometry.asWkb, map(QgsFeature.geometry, block if with_geometry else ()))
        geometries = list(map(QByteArray.data, shapes))
        yield Block(ids, geometries, [_evaluated(formula, block, source) for formula in formulas])
        count += len(block)
        if len(block) < size:
            break
        is_slow = time.monotonic() - started > BLOCK_SECONDS
        size = max(size // 2, 1) if is_slow else min(size * BLOCK_GROWTH, MAX_BLOCK)
    # QGIS takes a file that is cut short for one that has ended. A shapefile's count includes its deleted rows.
    has_failed = source.layer.driver in ("ESRI Shapefile", "FlatGeobuf") and gdal.GetLastErrorType() >= gdal.CE_Failure
    if has_failed or (source.layer.driver == "FlatGeobuf" and source.layer.is_as_stored and count < source.layer.count):
        reason = gdal.GetLastErrorMsg() or tr("it ends after {} rows").format(count)
        raise damaged(reason)


def file_blocks(source: Source, formulas: Sequence[Formula], with_geometry: bool) -> Iterator[Block] | None:
    """The same blocks from GDAL's Arrow stream, or None where the file alone might give other rows or values."""
    if not _is_untouched_file(source, formulas):
        return None
    address = source.layer.parts
    try:
        import_module("osgeo.gdal_array")  # fails where GDAL was built for another numpy
        dataset = gdal.OpenEx(address["path"], gdal.OF_VECTOR, open_options=OPEN_OPTIONS.get(source.layer.driver, []))
    except (ImportError, RuntimeError):
        return None
    table = dataset and dataset.GetLayer(address.get("layerName", address.get("layerId", 0)))
    if not table or (dataset.GetLayerCount() > 1 and len(address) == 1):
        return None
    names = [source.fields[formula.field].name() for formula in formulas]
    schema = table.schema
    readable = {field.GetName() for field in schema if _is_read_alike(field, source)} | {table.GetFIDColumn()}
    # The stream's times sort rightly, but have lost the time zone that a group's name should keep.
    group_names = {name for name, formula in zip(names, formulas) if formula.parameter == GROUP_EXPRESSION.name}
    readable -= {field.GetName() for field in schema if field.GetType() == ogr.OFTDateTime} & group_names
    # GDAL takes no name back that is not UTF-8.
    if not readable.issuperset(names) or not all(field.GetName().isprintable() for field in schema):
        return None
    table.SetIgnoredFields([field.GetName() for field in schema if field.GetName() not in names])
    return _stream(dataset, table, names, with_geometry)


def joined(blocks: list[Any]) -> Values:
    """One formula's cells, from all blocks."""
    if not blocks or isinstance(blocks[0], list):
        return as_values(list(chain.from_iterable(blocks)))
    return with_blanks_masked(np.ma.concatenate(blocks))


def _evaluated(formula: Formula, features: list[QgsFeature], source: Source) -> list[Any]:
    expression, context = formula.expression, source.layer.expression_context
    if expression is None:
        return list(map(itemgetter(formula.field), features))
    cells = []
    for feature in features:
        context.setFeature(feature)
        cells.append(expression.evaluate(context))
        if expression.hasEvalError():
            message, reason = tr("{parameter} fails on feature {id}: {reason}"), expression.evalErrorString()
            raise InputError(message.format(parameter=formula.parameter, id=feature.id(), reason=reason))
    return cells


def _is_untouched_file(source: Source, formulas: Sequence[Formula]) -> bool:
    layer = source.layer
    return (
        layer.is_as_stored
        and int(gdal.VersionInfo()) >= MIN_BULK_GDAL
        and layer.provider == "ogr"
        and layer.driver in BULK_DRIVERS
        and (layer.driver != "FlatGeobuf" or layer.is_reordered)  # without an index, a NULL geometry breaks the stream
        and set(layer.parts) <= {"path", "layerName", "layerId"}
        and (layer.count >= MIN_BULK_ROWS or (layer.is_path and layer.driver == "GPKG"))  # QGIS would reopen it too
        and all(formula.field is not None for formula in formulas)
        and all(source.fields.fieldOrigin(f.field) == QgsFields.FieldOrigin.OriginProvider for f in formulas)
    )


def _is_read_alike(field: ogr.FieldDefn, source: Source) -> bool:
    if field.GetType() == ogr.OFTString and source.layer.encoding.upper() != "UTF-8":
        return False
    if field.GetType() == ogr.OFTDateTime and source.layer.driver not in ZONED_DRIVERS:
        return int(gdal.VersionInfo()) >= MIN_TEXT_TIMES_GDAL
    is_plain = field.GetSubType() in (ogr.OFSTNone, ogr.OFSTBoolean, ogr.OFSTInt16) and not field.GetDomainName()
    return is_plain and field.GetType() in BULK_TYPES


def _stream(dataset: gdal.Dataset, table: ogr.Layer, names: list[str], with_geometry: bool) -> Iterator[Block]:
    times = "TIMEZONE=UTC" if dataset.GetDriver().ShortName in ZONED_DRIVERS else "DATETIME_AS_STRING=YES"
    try:
        with table.GetArrowStreamAsNumPy([times]) as stream:
            for batch in stream:
                geometries = []
                if with_geometry:
                    geometries = _bytes(batch[table.GetGeometryColumn() or "wkb_geometry"])
                ids = np.array(batch[table.GetFIDColumn() or FID])
                yield Block(ids, geometries, [_cells(batch[name]) for name in names])
    except RuntimeError as error:
        raise damaged(error) from None


def _bytes(column: Any) -> list[bytes]:
    cells = np.ma.getdata(column).tolist()
    if np.ma.is_masked(column) or not all(cells):
        return [b"" if null or not cell else cell for cell, null in zip(cells, np.ma.getmaskarray(column).tolist())]
    return cells


def _cells(column: Any) -> Values:
    data = np.ma.getdata(column)
    if data.dtype.kind in "SO":
        data = np.array([cell.decode("utf-8", "replace") for cell in _bytes(column)], object)
    return np.ma.masked_array(data, np.ma.getmaskarray(column), copy=True)
