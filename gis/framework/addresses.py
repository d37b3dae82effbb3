"""Where a run's inputs and outputs are stored, and the guard that keeps them apart."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ...core.base.errors import InputError
from .translation import tr

PROVIDER = re.compile(r"(\w{3,}):(?://)?(.*)")  # as QGIS tells "ogr:..." from a path
SERVERS = {"postgres", "postgis", "oracle", "mssql", "hana"}
CONTAINERS = {".gpkg", ".sqlite", ".db", ".gdb"}  # one of their tables can be replaced alone
# Writing one file of such a set replaces the others.
FILE_SETS = (
    (".shp", ".shx", ".dbf", ".prj", ".cpg"),
    (".tab", ".dat", ".map", ".id"),
    (".mif", ".mid"),
    (".gml", ".xsd"),
)


@dataclass(frozen=True)
class Address:
    """A file, a table in a file, or a table on a server. `Address()` is memory."""

    file: Path | None = None
    table: str = ""
    server: str = ""

    @classmethod
    def on_server(cls, uri: QgsDataSourceUri) -> Address:
        server = " ".join([uri.service(), uri.host(), uri.database()])
        return cls(None, f"{uri.schema() or 'public'}.{uri.table()}", server)

    @property
    def suffix(self) -> str:
        return self.file.suffix.lower() if self.file else ""

    @property
    def holds_curves(self) -> bool:
        """QGIS writes arcs to it and reads them back. Any other format would stroke them coarsely, or drop them."""
        return self.suffix in ("", ".gpkg", ".gml", ".fgb", ".gdb", ".dxf")

    @property
    def holds_nan(self) -> bool:
        """It can leave a Z or M unknown. Any other format would write 0, or drop the geometry."""
        return self.suffix in ("", ".gpkg", ".sqlite", ".fgb")

    def overwrites(self, other: Address) -> bool:
        if not self.file or not other.file:
            return bool(self.server) and self == other
        if self.suffix in CONTAINERS and self.table and other.table and self.table.lower() != other.table.lower():
            return False
        suffixes = next((files for files in FILE_SETS if self.suffix in files), ())
        written = [self.file, *(self.file.with_suffix(suffix) for suffix in suffixes)]
        return any(_is_same(file, other.file) for file in written)


def plain_value(value: Any, context: QgsProcessingContext) -> Any:
    """A layer or a text, out of the definitions that dialogs and models wrap it in."""
    if not isinstance(value, QgsMapLayer):
        value = getattr(value, "sink", getattr(value, "source", value))
    return value.valueAsString(context.expressionContext())[0] if isinstance(value, QgsProperty) else value


def layer_of(value: Any, context: QgsProcessingContext) -> QgsMapLayer | None:
    value = plain_value(value, context)
    return value if isinstance(value, QgsMapLayer) else QgsProcessingUtils.mapLayerFromString(str(value), context)


def parts_of(layer: QgsMapLayer | None) -> dict[str, Any]:
    """The parts of a layer's data source that are set, such as its path and layerName."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()) if layer else {}
    parts["path"] = (parts.get("path") or "").removeprefix("CSV:")
    return {key: value for key, value in parts.items() if value}


def destination_of(output: Any, values: dict[str, Any], context: QgsProcessingContext) -> Address:
    """Where QGIS will write an output. Unlike its own lookup, this makes no file and schedules no layer."""
    text = str(plain_value(values.get(output.name()), context) or QgsProcessing.TEMPORARY_OUTPUT)
    if text == QgsProcessing.TEMPORARY_OUTPUT:
        return Address()
    if match := PROVIDER.fullmatch(text):
        uri = QgsDataSourceUri(match[2])
        if match[1] in SERVERS:
            return Address.on_server(uri)
        file = uri.database() or match[2].partition("|")[0]
        return Address() if match[1] == "memory" else Address(Path(file).resolve(), uri.table())
    suffix = Path(text).suffix
    if output.type() == "sink" and not (suffix and QgsVectorFileWriter.driverForExtension(suffix)):
        text += ".gpkg"
    elif output.type() == "rasterDestination" and not suffix:
        text += f".{output.defaultFileExtension()}"
    return Address(Path(text).resolve())


def check_destinations(
    algorithm: QgsProcessingAlgorithm, values: dict[str, Any], context: QgsProcessingContext
) -> None:
    """Refuse, before any work, an output that would replace part of an input, or another output."""
    outputs = {own.name(): destination_of(own, values, context) for own in algorithm.destinationParameterDefinitions()}
    if not any(own.file or own.server for own in outputs.values()):
        return
    inputs = [own.name() for own in algorithm.parameterDefinitions() if own.type() in ("source", "vector", "raster")]
    taken = [(name, address) for name in inputs for address in _stored_in(layer_of(values.get(name), context))]
    for output, destination in outputs.items():
        for name, address in taken:
            if destination.overwrites(address):
                message = tr("{output} would overwrite {other}, in {file}. Choose another file or layer name.")
                raise InputError(message.format(output=output, other=name, file=address.file or address.table))
        taken.append((output, destination))


def not_written(output: str, address: str, reason: object) -> InputError:
    return InputError(tr("{} could not be written to {}: {}").format(output, address, reason))


def _stored_in(layer: QgsMapLayer | None) -> list[Address]:
    """All that a layer is read from: also a shapefile's other files, a folder's, and those behind a virtual one."""
    if layer is None:
        return []
    if layer.providerType() in SERVERS:
        return [Address.on_server(QgsDataSourceUri(layer.source()))]
    parts = parts_of(layer)
    if "path" not in parts:
        return []
    files = [parts["path"]]
    kind = {"ogr": gdal.OF_VECTOR, "gdal": gdal.OF_RASTER}.get(layer.providerType())  # or x,y,z is read as a grid
    if kind and Path(parts["path"]).exists():
        with suppress(RuntimeError, AttributeError):  # GDAL raises or returns None, as its first user has chosen
            files += gdal.OpenEx(parts["path"], kind).GetFileList() or []
    own = Address(Path(files[0]).resolve(), parts.get("layerName", ""))
    return [own, *(Address(file) for file in {Path(name).resolve() for name in files} - {own.file})]


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.parent / first.stem == second.parent / second.stem and first.suffix.lower() == second.suffix.lower()
