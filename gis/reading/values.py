"""Attribute values as arrays, and what they mean as numbers and conditions."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, QTime, QVariant

from ...core.base.arrays import Bools, Floats

# Booleans, integers, floats, times (datetime64) or Python objects. NULL, NaN and blank text are masked.
Values = np.ma.MaskedArray

# What stands between thousands, or a closing degree sign or m for metres.
SPACED = re.compile(r"(?<=\d)(?:[\s'\u2019](?=\d{3})|\s*[mM]\s*$)|[\s\u00b0]+$")
# Degrees, perhaps with minutes and seconds, and with a sign or a hemisphere before or after them.
ANGLE = re.compile(
    r"""\s*([-+nsew]?)\s*(\d{1,3}(?:[.,]\d+)?)
    (?:(?:\s*deg|d|[^\w.,])[^\w.,]*([0-5]?\d(?:[.,]\d+)?) (?:[^\w.,]+([0-5]?\d(?:[.,]\d+)?))? )?
    [^\w.,-]*([nsew]?)\s*""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
QUADRANTS = {"": (0, 1), "NE": (0, 1), "SE": (180, -1), "SW": (180, 1), "NW": (360, -1)}  # from where, and which way
# A number can only have a decimal point, or only a decimal comma, if its digits are grouped by the other mark.
COMMAS_GROUP = re.compile(r"\d,\d{3}[,.]\d|\d\.\d{1,2}$|\d\.\d{4}")
POINTS_GROUP = re.compile(r"\d\.\d{3}[,.]\d")
GROUPED = {mark: re.compile(rf"(?<=\d)[{mark}](?=\d{{3}}(?!\d)|\d\d[{mark}]\d{{3}})") for mark in ",."}
DIGIT = re.compile(r"\d")
TRUTHS = {"true": "1", "t": "1", "yes": "1", "false": "0", "f": "0", "no": "0"}  # as QGIS reads a text file


class NotANumberError(ValueError):
    def __init__(self, row: int, text: str) -> None:
        super().__init__(text)
        self.row, self.text = row, text


def as_values(cells: list[Any]) -> Values:
    """From the Python objects that QGIS gives."""
    types = set(map(type, cells))
    is_null = np.zeros(len(cells), bool)
    if types & {QVariant, type(None), QDate, QDateTime, QTime}:
        is_null[:] = [cell is None or (hasattr(cell, "isNull") and cell.isNull()) for cell in cells]
        types -= {QVariant, type(None)}
    if types <= {bool, int, float}:
        kind = float if float in types else np.int64 if int in types else bool
        filled = [0 if null else cell for cell, null in zip(cells, is_null.tolist())] if is_null.any() else cells
        return with_blanks_masked(np.ma.masked_array(np.array(filled, kind), is_null))
    objects = np.empty(len(cells), object)
    objects[:] = cells
    objects[is_null] = ""
    return with_blanks_masked(np.ma.masked_array(objects, is_null))


def with_blanks_masked(values: Values) -> Values:
    is_null = np.ma.getmaskarray(values)
    if values.dtype.kind == "f":
        is_null = is_null | np.isnan(values.data)
    elif values.dtype.kind == "O":
        cells = values.data.tolist()
        is_text = set(map(type, cells)) == {str}
        if not is_text or not all(map(str.strip, cells)):
            is_null = is_null | np.array([type(cell) is str and not cell.strip() for cell in cells], bool)
    return np.ma.masked_array(values.data, is_null)


def as_numbers(*columns: Values, angles: bool = False) -> list[Floats]:
    """NaN for NULL and for text without a digit, such as "n/a", or "#DIV/0!". The columns share a decimal mark."""
    with suppress(ValueError, TypeError):
        return [np.where(column.mask, np.nan, column.data).astype(float) for column in columns]
    wholes = ["\n".join(as_texts(np.where(column.mask, "nan", column.data.astype(object)))) for column in columns]
    if not any("." in whole for whole in wholes):  # then a comma is the decimal mark, and a bulk conversion may do
        with suppress(ValueError):
            return [np.array(whole.replace(",", ".").split("\n"), float).reshape(len(columns[0])) for whole in wholes]
    texts = [
        [SPACED.sub("", str(cell)).replace("\u2212", "-") for cell in np.ma.filled(column.astype(object), "").tolist()]
        for column in columns
    ]
    grouping = _grouping_mark([text for column in texts for text in column])
    return [
        np.array([_number(row, text, grouping, angles) for row, text in enumerate(column)], float) for column in texts
    ]


def as_conditions(values: Values) -> Bools:
    """As in a QGIS expression: true is any number but 0, NULL is false, and other text is an error."""
    if values.dtype.kind != "O":
        return (values.data != 0) & ~values.mask
    truths = np.zeros(len(values), bool)
    for row in np.flatnonzero(~values.mask).tolist():
        text = str(values.data[row]).strip()
        try:
            truths[row] = float(TRUTHS.get(text.lower(), text).replace(",", ".")) != 0
        except ValueError:
            raise NotANumberError(row, text) from None
    return truths


def as_bearing(text: str) -> float | None:
    """The azimuth of degrees, or of a quadrant such as S 54 30 E; None if the text is neither."""
    angle = ANGLE.fullmatch(text)
    quadrant = (angle[1] + angle[5]).upper() if angle else ""
    if not angle or quadrant not in QUADRANTS or _degrees(angle) > (90 if quadrant else 360):
        return None
    start, sense = QUADRANTS[quadrant]
    return (start + sense * _degrees(angle)) % 360


def as_text(cell: Any) -> str:
    if isinstance(cell, (QDateTime, QDate, QTime)):
        return cell.toString({QDate: "yyyy-MM-dd", QTime: "HH:mm:ss.zzz"}.get(type(cell), "yyyy-MM-dd HH:mm:ss.zzz"))
    return cell.asWkt() if hasattr(cell, "asWkt") else str(cell)


def as_texts(cells: np.ndarray) -> list[str]:
    texts = cells.tolist()
    return texts if set(map(type, texts)) == {str} else list(map(as_text, texts))


def _grouping_mark(texts: Sequence[str]) -> str | None:
    """The mark between thousands, if some number proves that there is one."""
    if any(map(POINTS_GROUP.search, texts)):
        return "."
    return "," if any(map(COMMAS_GROUP.search, texts)) else None


def _degrees(angle: re.Match[str]) -> float:
    return sum(float(part.replace(",", ".")) / 60**place for place, part in enumerate(angle.groups("0")[1:4]))


def _number(row: int, text: str, grouping: str | None, angles: bool) -> float:
    try:
        return float((GROUPED[grouping].sub("", text) if grouping else text).replace(",", "."))
    except ValueError:
        if angles and (angle := ANGLE.fullmatch(text)):
            return -_degrees(angle) if set((angle[1] + angle[5]).lower()) & set("-sw") else _degrees(angle)
        if DIGIT.search(text) and text != "#DIV/0!":
            raise NotANumberError(row, text) from None
        return math.nan
