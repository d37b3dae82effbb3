"""Well-known binary from coordinate arrays: the quickest way to hand geometry to QGIS."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.base.arrays import Floats, Ints

POINT, LINE_STRING, MULTI_LINE_STRING = 1, 2, 5


@dataclass(frozen=True)
class Ordinates:
    """Which of Z and M follow x and y in each row of a coordinate array."""

    has_z: bool = False
    has_m: bool = False

    def code(self, flat_type: int) -> int:
        return flat_type + 1000 * self.has_z + 2000 * self.has_m

    def layer_type(self, flat_type: int) -> QgsWkbTypes.Type:
        return QgsWkbTypes.Type(self.code(flat_type))


def points(coordinates: Floats, ordinates: Ordinates) -> Iterator[bytes]:
    header = struct.pack("<BI", 1, ordinates.code(POINT))
    data, width = np.asarray(coordinates, "<f8").tobytes(), 8 * coordinates.shape[1]
    return (header + data[start : start + width] for start in range(0, len(data), width))


def line_strings(coordinates: Floats, offsets: Ints, ordinates: Ordinates) -> Iterator[bytes]:
    header, code = struct.Struct("<BII").pack, ordinates.code(LINE_STRING)
    data, width = np.asarray(coordinates, "<f8").tobytes(), 8 * coordinates.shape[1]
    bounds = offsets.tolist()
    return (header(1, code, end - start) + data[start * width : end * width] for start, end in zip(bounds, bounds[1:]))
