"""Finding the coordinate columns of a table from its header."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ...core.base.errors import InputError
from ..framework import Log, tr
from ..framework.layers import VectorSnapshot
from .formulas import field_index, unknown_field
from .spec import TableSpec
from .values import Values, as_values

# Pairs of names for x and y, the likelier first.
GRID_NAMES = (
    ("easting eastings east e ost rechtswert este", "northing northings north n nord hochwert norte"),
    ("x", "y"),
)
DEGREE_NAMES = (("longitude lon long lng longitud längengrad laengengrad", "latitude lat latitud breitengrad"),)
HEIGHT_NAMES = (
    "elevation elev ele orthoheight orthometricheight height altitude alt höhe hoehe cota altitud h "
    "ellipsoidalheight ellipsoidheight"
)
SAMPLE_ROWS = 1000  # those that show what a column holds
# What may surround a name, as in POINT_X, "Easting (m)", xcoord or decimalLatitude.
FILLER = re.compile(r"coord(inate)?s?|point|pos(ition)?|utm|grid|gps|wgs|decimal|deg(rees)?|dd|m|met(re|er)s|ft|feet")
UNNAMED = re.compile(r"field_?\d+", re.IGNORECASE)  # GDAL's name for a column without a header
# The columns that hold E or W, and N or S.
HEMISPHERES = (
    re.compile(r"(^|[\W_])(e\W?w|east\W?west)\W*$|lon\w*\W*(ref|dir|hem)", re.IGNORECASE),
    re.compile(r"(^|[\W_])(n\W?s|north\W?south)\W*$|lat\w*\W*(ref|dir|hem)", re.IGNORECASE),
)
LETTERS = {"P": "point", "N": "northing", "E": "easting", "X": "x", "Y": "y", "Z": "z", "D": "description"}


@dataclass(frozen=True)
class Coordinates:
    """Indices of fields. Without x and y, the geometry holds the place."""

    x: int | None = None
    y: int | None = None
    z: int | None = None
    east_west: int | None = None
    north_south: int | None = None
    are_degrees: bool = False


def find_coordinates(spec: TableSpec, layer: VectorSnapshot, wants_grid: bool, log: Log) -> Coordinates:
    names = layer.fields.names()
    x, y, z = (_named(own, f"{axis}_FIELD", layer) for axis, own in zip("XYZ", (spec.x, spec.y, spec.z)))
    words = [_word(header) for header in names]
    if layer.is_table or x is not None or y is not None:
        found = _pair(words, GRID_NAMES + DEGREE_NAMES if wants_grid else DEGREE_NAMES + GRID_NAMES)
        x, y = found[0] if x is None else x, found[1] if y is None else y
        if (x is None) != (y is None) or (x is not None and x == y):
            raise InputError(tr("Name two different columns for X and Y (X_FIELD and Y_FIELD), or neither."))
    if z is None and (x is not None or layer.driver == "GPX"):
        # Beside an x that is no coordinate, z may be an accelerometer's.
        heights = f"{HEIGHT_NAMES} z" if "x" in words and words.index("x") not in (x, y) else f"z {HEIGHT_NAMES}"
        z = first_filled(layer, [index for index in _matches(words, heights) if index not in (x, y)])
    if x is None or y is None:
        return Coordinates(z=z)
    others = [index for index in range(len(names)) if index not in (x, y)]
    east_west, north_south = (next((k for k in others if own.search(names[k])), None) for own in HEMISPHERES)
    columns = {"X": x, "Y": y, "Z": z, "E/W": east_west, "N/S": north_south}
    used = ", ".join(f'{axis} = "{names[index]}"' for axis, index in columns.items() if index is not None)
    log.log(tr("Coordinates are read from columns: {columns}.").format(columns=used))
    return Coordinates(x, y, z, east_west, north_south, _pair([words[x], words[y]], DEGREE_NAMES) == (0, 1))


def is_header(cells: Sequence[str], spec: TableSpec) -> bool:
    if spec.x:
        return spec.x.strip().lower() in (cell.strip().lower() for cell in cells)
    return _pair([_word(cell) for cell in cells], DEGREE_NAMES + GRID_NAMES) != (None, None)


def header_of(letters: str) -> list[str]:
    """The names of the columns that COLUMNS spells."""
    letters = re.sub(r"[\s,]", "", letters.upper())
    names = [LETTERS.get(letter, f"field_{place}") for place, letter in enumerate(letters, 1)]
    if set(letters) - {*LETTERS, "-"} or len(set(names)) < len(names) or not is_header(names, TableSpec()):
        message = tr('COLUMNS is "{}". It needs N and E, or X and Y, and may have P, Z, D and -, as in PNEZD.')
        raise InputError(message.format(letters))
    return names


def no_coordinates(table: VectorSnapshot, takes_tables: bool) -> InputError:
    headers = table.fields.names()
    if not takes_tables or not headers:
        message = tr("{name} is a table without geometry.")
    elif any("\ufffd" in header for header in headers):
        message = tr("The header of {name} is not readable as UTF-8. Save the file as UTF-8.")
    elif all(UNNAMED.fullmatch(header) for header in headers):
        message = tr(
            "{name} has no header row that names its columns. Spell their order in the advanced "
            "parameter COLUMNS, such as PNEZD or XYZ. Its columns are: {columns}."
        )
    else:
        message = tr(
            "{name} has no geometry, and no columns such as x and y, easting and northing, or lon and lat. Name the "
            "X and Y columns in the advanced parameters (X_FIELD and Y_FIELD), or spell their order in COLUMNS if "
            "there is no header. Its columns are: {columns}."
        )
    first = next(table.features(), None)
    columns = [f"{header} ({str(first[k])[:20]})" if first else header for k, header in enumerate(headers)]
    return InputError(message.format(name=table.name, columns=", ".join(columns)))


def _named(header: str | None, parameter: str, layer: VectorSnapshot) -> int | None:
    if header is None:
        return None
    index = field_index(layer.fields, header)
    if index is None:
        raise unknown_field(parameter, header, layer.fields, layer.name)
    return index


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])|(?<=GPS)|(?i:(?=coord))", " ", header).lower())


def _word(header: str) -> str:
    """A header without its case, spaces, unit and filler words."""
    bare = re.sub(r"\(.*?\)|\[.*?\]|\b(?i:n/s|e/w)\b", "", header)
    return "".join(word for word in words_of(bare) if not FILLER.fullmatch(word))


def find_fields(headers: Sequence[str], names: str) -> list[int]:
    """The columns with these names, in their order."""
    return _matches(list(map(_word, headers)), names)


def first_values(layer: VectorSnapshot, index: int) -> Values:
    return as_values([row[index] for row in islice(layer.features(), SAMPLE_ROWS)])


def first_filled(layer: VectorSnapshot, indices: Sequence[int]) -> int | None:
    """Field software exports every column that it knows, used or not."""
    filled = (index for index in indices if len(indices) > 1 and first_values(layer, index).count())
    return next(chain(filled, indices), None)


def _matches(words: Sequence[str], names: str) -> list[int]:
    return [words.index(name) for name in names.split() if name in words]


def _pair(words: Sequence[str], pairs: Sequence[tuple[str, str]]) -> tuple[int | None, int | None]:
    for x_names, y_names in pairs:
        x, y = _matches(words, x_names), _matches(words, y_names)
        if x and y:
            return x[0], y[0]
    return None, None
