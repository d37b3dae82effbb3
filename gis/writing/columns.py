"""The attributes of an output, one array per field."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsField
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, QTime, QVariant

from ...core.base.arrays import Bools, Ints
from ..reading.values import Values, as_text

# Field types by their Python type. QGIS 3.38 changed the enumeration that they come from.
_NAMES = {
    bool: "Bool",
    int: "LongLong",
    float: "Double",
    str: "QString",
    QDate: "QDate",
    QTime: "QTime",
    QDateTime: "QDateTime",
}
if Qgis.QGIS_VERSION_INT >= 33800:
    FIELD_TYPES = {kind: getattr(QMetaType.Type, name) for kind, name in _NAMES.items()}
    SMALL_INTEGER = QMetaType.Type.Int
else:
    FIELD_TYPES = {kind: getattr(QVariant, name.removeprefix("Q")) for kind, name in _NAMES.items()}
    SMALL_INTEGER = QVariant.Int


@dataclass(frozen=True)
class Column:
    """NaN, infinity, None and masked values are written as NULL."""

    name: str
    values: np.ndarray
    template: QgsField | None = None  # the field, where the array's type does not tell
    absent: Any = None  # the value for a row that took no part in the fit

    @classmethod
    def of_ids(cls, name: str, indices: Ints) -> Column:
        """Indices from 0 as ids from 1. A negative index is NULL."""
        return cls(name, np.ma.masked_array(indices + 1, indices < 0))

    @classmethod
    def of_any(cls, name: str, values: Values) -> Column:
        """The results of an expression: of their own type where they share one that fields have, else as text."""
        kinds = set(map(type, values.compressed()[: None if values.dtype.kind == "O" else 1].tolist()))
        if len(kinds) == 1 and kinds <= set(FIELD_TYPES):
            return cls(name, values, QgsField(name, FIELD_TYPES[kinds.pop()]))
        return cls(name, np.ma.masked_array(np.array(list(map(as_text, values.data)), object), values.mask))

    def take(self, index: Ints) -> Column:
        return replace(self, values=self.values[index])

    def placed(self, index: Ints) -> Column:
        """As `take`, with `absent` wherever the index is negative."""
        values = np.ma.masked_array(self.values[index])
        values[index < 0] = np.ma.masked if self.absent is None else self.absent
        return replace(self, values=values)

    def field(self) -> QgsField:
        if self.template is not None:
            return QgsField(self.template)
        kind = self.values.dtype.kind
        return QgsField(self.name, SMALL_INTEGER if kind in "iub" else FIELD_TYPES[float if kind == "f" else str])

    def cells(self, index: Ints | slice) -> list[Any]:
        """Some values as Python objects, the only kind that QGIS accepts."""
        data, is_null = self._plain
        cells = data[index].tolist()
        for row in is_null[index].nonzero()[0].tolist():
            cells[row] = None
        return cells

    @cached_property
    def _plain(self) -> tuple[np.ndarray, Bools]:
        """The values and which are NULL, since a masked array is slow to slice."""
        data, is_null = np.ma.getdata(self.values), np.ma.getmaskarray(self.values)
        return data, is_null | ~np.isfinite(data) if data.dtype.kind == "f" else is_null
