"""Tables as people save them, made plain: a header in the first row, and no padding."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from qgis.core import QgsField, QgsFields, QgsMemoryProviderUtils, QgsProcessingUtils, QgsVectorLayer

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import tr
from ..framework.layers import VectorSnapshot
from .headers import find_fields, header_of, is_header
from .limits import damaged
from .spec import TableSpec
from .values import ANGLE, DIGIT

TITLE_ROWS = 30  # how far down a header is looked for
SAMPLE = 1 << 20  # characters in which padding is looked for
BLOCK = 100_000  # rows between two checks for cancellation
WORKBOOKS = ("XLSX", "XLS", "ODS")
SEPARATORS = "\t;,| "
# GDAL keeps the spaces around a cell, and may take the mark of inches or seconds for the start of a quotation.
UNTIDY = re.compile(r'[,;\t\n] | [,;\t\r\n]|\d"|\0')
NUMBER = re.compile(r"[-+\u2212]?[\d.,'\u00a0\u202f]*\d\.?([eE][-+]?\d+)?")


def plain_sheet(sheet: VectorSnapshot, spec: TableSpec) -> VectorSnapshot | None:
    """A sheet from its header down, or None if it has no header."""
    names, rows = sheet.fields.names(), sheet.features()
    if spec.letters:
        names = header_of(spec.letters)
    elif not is_header(names, spec):
        texts = ([cell if isinstance(cell, str) else "" for cell in row] for row in islice(rows, TITLE_ROWS))
        names = next((cells for cells in texts if is_header(cells, spec)), None)
    elif sheet.driver not in WORKBOOKS or all(list(row) == _trimmed(row) for row in chain([names], sheet.features())):
        return sheet
    if names is None:
        return None
    fields = QgsFields()
    for field, name in zip(map(QgsField, sheet.fields), [*map(str.strip, names), *[""] * len(sheet.fields)]):
        field.setName(name if name and fields.lookupField(name) < 0 else f"field_{len(fields) + 1}")
        fields.append(field)
    copy = QgsMemoryProviderUtils.createMemoryLayer(sheet.name, fields)
    for row in rows:
        row.setAttributes(_trimmed(row))
        copy.dataProvider().addFeature(row)
    return VectorSnapshot(copy)


def _trimmed(cells: Iterable[object]) -> list[object]:
    return [cell.strip() if isinstance(cell, str) else cell for cell in cells]


def plain_text(table: VectorSnapshot, spec: TableSpec, progress: Progress) -> VectorSnapshot:
    """The table itself, or a tidy copy. QGIS's delimited-text provider would drop each row with an inch mark."""
    with Path(table.path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        sample = file.read(SAMPLE)
        lines = sample.split("\n")[: 2 * TITLE_ROWS]
        layout = None if spec.letters else _with_header(lines, spec)
        is_tidy = not UNTIDY.search(sample) and not sample.count('"') % 2
        if layout and find_fields(layout[2][-1:], spec.open_ended):
            is_tidy &= all(line.count(layout[0]) < len(layout[2]) for line in sample.split("\n"))
        if is_tidy and layout and layout[0] != " " and layout[1:] == (1, table.fields.names()):
            return table
        is_xyz = table.path.lower().endswith(".xyz") and len(re.findall(r"[^\s,;]+", lines[0])) == len("XYZ")
        if not layout and (spec.letters or (is_xyz and not spec.x)):
            layout = _without_header(lines, header_of(spec.letters or "XYZ"), table.name, spec)
        if not layout:
            return table
        separator, skipped, names = layout
        is_open = separator == " " or bool(find_fields(names[-1:], spec.open_ended))
        file.seek(0)
        copy = QgsProcessingUtils.generateTempFilename("table.csv")
        with Path(copy).open("w", encoding="utf-8", errors="surrogateescape", newline="") as target:
            csv.writer(target, quoting=csv.QUOTE_ALL).writerow(name.replace(";", " ") for name in names)
            rows = _rows(islice(file, skipped, None), separator, len(names), is_open)
            try:
                while block := list(islice(rows, BLOCK)):
                    progress.check()
                    csv.writer(target).writerows(block)
            except csv.Error as error:
                raise damaged(error) from None
    layer = QgsVectorLayer(copy, table.name, "ogr")
    layer.setProviderEncoding(table.encoding)
    return VectorSnapshot(layer)


def _rows(lines: Iterable[str], separator: str, width: int = 0, is_open: bool = False) -> Iterator[list[str]]:
    """If it `is_open`, the last of `width` cells takes all that follows, as a description with spaces does."""
    lines = (line.replace("\0", "") for line in lines)
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        if cells and cells[-1].endswith("\n") and cells[-1].count(separator) > width:
            raise csv.Error(tr("a quotation mark is never closed, before {}").format(cells[-1][:40]))
        if is_open and width < len(cells):
            cells[width - 1 :] = [" ".join(cells[width - 1 :])]
        yield list(map(str.strip, cells))


def _with_header(lines: list[str], spec: TableSpec) -> tuple[str, int, list[str]] | None:
    """The separator, the number of lines above the data, and the names of the columns."""
    for separators in (SEPARATORS[:-1], " "):  # a title may have x and y among its words
        for number, line in enumerate(lines[:TITLE_ROWS], 1):
            for separator in sorted(separators, key=line.count, reverse=True):
                names = next(_rows([line.lstrip("#/")[:BLOCK]], separator))
                if len(names) > 1 and is_header(names, spec):
                    return separator, number, names
    return None


def _without_header(lines: list[str], names: list[str], name: str, spec: TableSpec) -> tuple[str, int, list[str]]:
    """The separator is the one under which most lines have numbers for their coordinates."""
    axes = [place for place, own in enumerate(names) if own in ("x", "y", "easting", "northing")]

    tables = {own: [next(_rows([line[:BLOCK]], own)) for line in lines] for own in SEPARATORS}

    def places(separator: str) -> list[list[str]]:
        rows = (row for row in tables[separator] if len(row) > axes[-1])
        return [row for row in rows if all(NUMBER.fullmatch(row[axis]) or ANGLE.fullmatch(row[axis]) for axis in axes)]

    separator = max(SEPARATORS, key=lambda own: len(places(own)))
    rows, good = tables[separator], places(separator)
    if not good:
        message = tr("No line of {name} has numbers where COLUMNS puts the coordinates. It starts: {line}")
        raise InputError(message.format(name=name, line=ascii(lines[0][:80])))
    first = rows.index(good[0])
    while first and len(rows[first - 1]) == len(good[0]) and all(DIGIT.search(rows[first - 1][own]) for own in axes):
        first -= 1  # a mistyped point is no title
    # Cells after the description that every row fills are columns.
    is_open = separator == " " or (spec.open_ended and not all(any(row[len(names) :]) for row in good))
    width = len(names) if is_open and names[-1] == "description" else max(map(len, good))
    return separator, first, names + [f"field_{place + 1}" for place in range(len(names), width)]
