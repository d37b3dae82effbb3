"""Finding the coordinate columns of a table from its header."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsFields,
    QgsMemoryProviderUtils,
    QgsVectorLayer,
)

from ...core.base.errors import InputError
from ..framework import Log, tr
from ..framework.layers import VectorSnapshot
from .formulas import field_index, unknown_field
from .spec import TableSpec

# Pairs of names for x and y, the likelier first.
GRID_NAMES = (
    ("easting eastings east e ost rechtswert este", "northing northings north n nord hochwert norte"),
    ("x", "y"),
)
DEGREE_NAMES = (("longitude lon long lng longitud", "latitude lat latitud"),)
HEIGHT_NAMES = "z elevation elev ele height altitude alt h"
# What may surround a name, as in POINT_X, "Easting (m)", xcoord or decimalLatitude.
FILLER = re.compile(r"coord(inate)?s?|point|pos(ition)?|utm|grid|gps|wgs|decimal|deg(rees)?|dd|m|met(re|er)s|ft|feet")
UNNAMED = re.compile(r"field_?\d+", re.IGNORECASE)  # GDAL's name for a column without a header
TITLE_ROWS = 30  # how far down a header is looked for
LINE_BYTES = 65536


@dataclass(frozen=True)
class Coordinates:
    """Indices of fields. Without x and y, the geometry holds the place."""

    x: int | None = None
    y: int | None = None
    z: int | None = None
    are_degrees: bool = False


def find_coordinates(
    spec: TableSpec,
    fields: QgsFields,
    name: str,
    crs: QgsCoordinateReferenceSystem,
    is_table: bool,
    is_gpx: bool,
    log: Log,
) -> Coordinates:
    x, y, z = (_named(own, f"{axis}_FIELD", fields, name) for axis, own in zip("XYZ", (spec.x, spec.y, spec.z)))
    words = [_word(header) for header in fields.names()]
    if is_table or x is not None or y is not None:
        wants_grid = crs.isValid() and not crs.isGeographic()
        found = _pair(words, GRID_NAMES + DEGREE_NAMES if wants_grid else DEGREE_NAMES + GRID_NAMES)
        x, y = found[0] if x is None else x, found[1] if y is None else y
        if (x is None) != (y is None) or (x is not None and x == y):
            raise InputError(tr("Name two different columns for X and Y (X_FIELD and Y_FIELD), or neither."))
    if z is None and (x is not None or is_gpx):
        z = next((index for index in _matches(words, HEIGHT_NAMES) if index not in (x, y)), None)
    if x is None or y is None:
        return Coordinates(z=z)
    used = ", ".join(f'{axis} = "{fields[index].name()}"' for axis, index in zip("XYZ", (x, y, z)) if index is not None)
    log.log(tr("Coordinates are read from columns: {columns}.").format(columns=used))
    return Coordinates(x, y, z, _pair([words[x], words[y]], DEGREE_NAMES) == (0, 1))


def no_coordinates(name: str, table: VectorSnapshot, takes_tables: bool) -> InputError:
    headers = table.fields.names()
    if not takes_tables or not headers:
        message = tr("{name} is a table without geometry.")
    elif any("\ufffd" in header for header in headers):
        message = tr("The header of {name} is not readable as UTF-8. Save the file as UTF-8.")
    elif all(UNNAMED.fullmatch(header) for header in headers):
        message = tr(
            "{name} has no header row that names its columns. Add one, such as x,y, or name the X and Y columns "
            "in the advanced parameters (X_FIELD and Y_FIELD). Its columns are: {columns}."
        )
    else:
        message = tr(
            "{name} has no geometry, and no columns such as x and y, easting and northing, or lon and lat. Name the "
            "X and Y columns in the advanced parameters (X_FIELD and Y_FIELD). Its columns are: {columns}."
        )
    first = next(table.features(), None)
    columns = [f"{header} ({str(first[k])[:20]})" if first else header for k, header in enumerate(headers)]
    return InputError(message.format(name=name, columns=", ".join(columns)))


def below_title(table: VectorSnapshot) -> QgsVectorLayer | None:
    """The table from its real header down, if that is not its first row."""
    if table.provider != "ogr" or _is_header(table.fields.names()):
        return None
    if table.driver == "CSV":
        return _csv_below_title(table.path) if Path(table.path).is_file() else None
    rows = table.features()
    for row in islice(rows, TITLE_ROWS):
        headers = [cell if isinstance(cell, str) else "" for cell in row.attributes()]
        if _is_header(headers):
            fields = QgsFields()
            for header, old in zip(headers, table.fields):
                field = QgsField(old)
                field.setName(header if header and fields.lookupField(header) < 0 else old.name())
                fields.append(field)
            copy = QgsMemoryProviderUtils.createMemoryLayer(table.name, fields)
            copy.dataProvider().addFeatures(list(rows))
            return copy
    return None


def _csv_below_title(path: str) -> QgsVectorLayer | None:
    # GDAL counts the columns and chooses the separator on the first line, so it must start at the header.
    with Path(path).open("rb") as file:
        for _ in range(TITLE_ROWS):
            start, line = file.tell(), file.readline(LINE_BYTES)
            if start and _is_header(re.split("[,;\t|]", line.decode(errors="replace"))):
                table = QgsVectorLayer(f"/vsisubfile/{start},{path}", Path(path).stem, "ogr")
                return table if table.isValid() else None
    return None


def _named(header: str | None, parameter: str, fields: QgsFields, name: str) -> int | None:
    if header is None:
        return None
    index = field_index(fields, header)
    if index is None:
        raise unknown_field(parameter, header, fields, name)
    return index


def _word(header: str) -> str:
    """A header without its case, unit and filler words."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", "", header)
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?i:(?=coord))", " ", bare).lower()
    return " ".join(word for word in re.findall(r"[^\W\d_]+", spaced) if not FILLER.fullmatch(word))


def _matches(words: Sequence[str], names: str) -> list[int]:
    return [words.index(name) for name in names.split() if name in words]


def _pair(words: Sequence[str], pairs: Sequence[tuple[str, str]]) -> tuple[int | None, int | None]:
    for x_names, y_names in pairs:
        x, y = _matches(words, x_names), _matches(words, y_names)
        if x and y:
            return x[0], y[0]
    return None, None


def _is_header(cells: Sequence[str]) -> bool:
    return _pair([_word(cell) for cell in cells], DEGREE_NAMES + GRID_NAMES) != (None, None)
