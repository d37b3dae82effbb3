"""Well-known binary from coordinate arrays: the quickest way to hand geometry to QGIS."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from qgis.core import QgsWkbTypes

from ...core.base import runs
from ...core.base.arrays import Floats, Ints

POINT, LINE_STRING, POLYGON, CIRCULAR_STRING, COMPOUND_CURVE = 1, 2, 3, 8, 9
# By dimension: the type of a part, and of a feature with several.
STRAIGHT_TYPES = {1: (LINE_STRING, 5), 2: (POLYGON, 6)}
CURVED_TYPES = {1: (COMPOUND_CURVE, 11), 2: (10, 12)}
RING_START = struct.calcsize("<BI")  # a polygon's ring is a line string without its byte order and type

_header = struct.Struct("<BII").pack  # byte order, type and count


@dataclass(frozen=True)
class Ordinates:
    """Which of Z and M follow x and y in each row of a coordinate array."""

    has_z: bool = False
    has_m: bool = False

    @classmethod
    def stacked(cls, count: int, z: Floats | None, m: Floats | None) -> tuple[Ordinates, Floats]:
        """Which of them there are, and their (count, 0 to 2) values."""
        present = [values for values in (z, m) if values is not None]
        return cls(z is not None, m is not None), np.column_stack([np.empty((count, 0)), *present])

    def code(self, flat_type: int) -> int:
        return flat_type + 1000 * self.has_z + 2000 * self.has_m

    def layer_type(self, flat_type: int) -> QgsWkbTypes.Type:
        return QgsWkbTypes.Type(self.code(flat_type))


def points(coordinates: Floats, ordinates: Ordinates) -> Iterator[bytes]:
    header = struct.pack("<BI", 1, ordinates.code(POINT))
    data, width = np.asarray(coordinates, "<f8").tobytes(), 8 * coordinates.shape[1]
    return (header + data[start : start + width] for start in range(0, len(data), width))


def features(
    coordinates: Floats,
    offsets: Ints,
    ordinates: Ordinates,
    *,
    middles: Floats | None = None,
    paths: Ints | None = None,
    dimension: Ints | None = None,
    ring: Ints | None = None,
    is_multi: bool = False,
) -> tuple[QgsWkbTypes.Type, Iterator[bytes | None]]:
    """A layer's type, and the geometry of each feature, from paths: the runs of `coordinates`.

    With `middles`, the x and y of the middle of the arc that leaves each vertex or NaN, the types are curved.
    `paths` are the offsets of the features among the paths, and `dimension` and `ring` are as in `Shapes`.
    By default, each path is a line and a feature.
    """
    if middles is None:
        types, strings = STRAIGHT_TYPES, _line_strings(coordinates, offsets, ordinates)
    else:
        middles = np.column_stack([middles, (coordinates[:, 2:] + np.roll(coordinates[:, 2:], -1, axis=0)) / 2])
        types, strings = CURVED_TYPES, _compound_curves(coordinates, middles, offsets, ordinates)
    if paths is None or (dimension is None and not is_multi):
        return ordinates.layer_type(types[1][0]), strings
    dimensions = [1] * len(offsets) if dimension is None else dimension.tolist()
    rings, bounds = [] if ring is None else ring.tolist(), paths.tolist()

    def feature(first: int, stop: int) -> bytes | None:
        if first == stop:
            return None
        parts, (single, multi) = list(islice(strings, stop - first)), types[dimensions[first]]
        if dimensions[first] == 2:
            members = [part[RING_START:] for part in parts] if single == POLYGON else parts
            starts = [0, *(k for k in range(1, stop - first) if not rings[first + k]), stop - first]
            parts = [_nested(single, members[a:b], ordinates) for a, b in zip(starts, starts[1:])]
        return _nested(multi, parts, ordinates) if is_multi else parts[0]

    kind = ordinates.layer_type(types[dimensions[0]][is_multi]) if len(set(dimensions)) == 1 else QgsWkbTypes.Type(0)
    return kind, map(feature, bounds, bounds[1:])


def _line_strings(coordinates: Floats, offsets: Ints, ordinates: Ordinates) -> Iterator[bytes]:
    data, width = np.asarray(coordinates, "<f8").tobytes(), 8 * coordinates.shape[1]
    code, bounds = ordinates.code(LINE_STRING), offsets.tolist()
    return (_header(1, code, b - a) + data[a * width : b * width] for a, b in zip(bounds, bounds[1:]))


def _compound_curves(coordinates: Floats, middles: Floats, offsets: Ints, ordinates: Ordinates) -> Iterator[bytes]:
    is_arc = ~np.isnan(middles[:, 0])
    is_arc[offsets[1:] - 1] = False
    is_row = np.column_stack([np.ones_like(is_arc), is_arc])
    data = np.asarray(np.stack([coordinates, middles], axis=1)[is_row], "<f8").tobytes()
    row, width = runs.offsets_of(1 + is_arc), 8 * coordinates.shape[1]

    # A member of the curve is one arc, or a run of straights.
    is_bound = is_arc | np.roll(is_arc, 1)
    is_bound[offsets[:-1]] = is_bound[offsets[1:] - 1] = True
    bounds = np.flatnonzero(is_bound)
    is_member = ~np.isin(bounds[:-1], offsets[1:] - 1)
    starts, ends = bounds[:-1][is_member], bounds[1:][is_member]
    codes = np.where(is_arc[starts], ordinates.code(CIRCULAR_STRING), ordinates.code(LINE_STRING))
    members = (
        _header(1, code, stop - first) + data[first * width : stop * width]
        for code, first, stop in zip(codes.tolist(), row[starts].tolist(), (row[ends] + 1).tolist())
    )
    for count in np.diff(np.searchsorted(starts, offsets)).tolist():
        yield _nested(COMPOUND_CURVE, list(islice(members, count)), ordinates)


def _nested(flat_type: int, members: Sequence[bytes], ordinates: Ordinates) -> bytes:
    """A geometry made of whole geometries: a CurvePolygon of its rings, a MultiCurve or a MultiSurface."""
    return _header(1, ordinates.code(flat_type), len(members)) + b"".join(members)
