"""The attributes of an output, one array per field."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qgis.core import Qgis, QgsField
from qgis.PyQt.QtCore import QMetaType, QVariant

from ...core.arrays import Ints

if Qgis.QGIS_VERSION_INT >= 33800:
    INTEGER, REAL, TEXT = QMetaType.Type.Int, QMetaType.Type.Double, QMetaType.Type.QString
else:
    INTEGER, REAL, TEXT = QVariant.Int, QVariant.Double, QVariant.String


@dataclass(frozen=True)
class Column:
    """NaN, infinity, None and masked values are written as NULL."""

    name: str
    values: NDArray[Any]
    template: QgsField | None = None  # the field's type, where it is not that of the array

    @classmethod
    def of_ids(cls, name: str, indices: Ints) -> Column:
        """Indices from 0 as ids from 1. A negative index is NULL."""
        return cls(name, np.ma.masked_array(indices + 1, indices < 0))

    def take(self, index: Ints) -> Column:
        return replace(self, values=self.values[index])

    def field(self) -> QgsField:
        if self.template is not None:
            field = QgsField(self.template)
            field.setName(self.name)
            return field
        return QgsField(
            self.name, {"f": REAL, "i": INTEGER, "u": INTEGER, "b": INTEGER}.get(self.values.dtype.kind, TEXT)
        )

    def cells(self, index: Ints | slice) -> list[Any]:
        """Some values as Python objects, the only kind that QGIS accepts."""
        values = self.values[index]
        return (np.ma.masked_invalid(values) if values.dtype.kind == "f" else values).tolist()
