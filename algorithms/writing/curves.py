"""True curves: which destinations hold them, and their well-known binary."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Floats, Ints
from .wkb import LINE_STRING, Ordinates

CIRCULAR_STRING, COMPOUND_CURVE, CURVE_POLYGON, MULTI_CURVE, MULTI_SURFACE = 8, 9, 10, 11, 12

# QGIS writes arcs to these and reads them back. Any other format would stroke them coarsely, or drop them.
CURVED_PROVIDERS = {"memory", "postgis", "postgres", "oracle", "mssql"}
CURVED_SUFFIXES = {".gpkg", ".gml", ".fgb", ".gdb"}

_header = struct.Struct("<BII").pack  # byte order, type and count


def can_hold_curves(destination: str) -> bool:
    """`destination` is a path or a provider's address, as `parameterAsOutputLayer` gives it."""
    if not destination or destination.partition(":")[0] in CURVED_PROVIDERS:
        return True
    database = re.match(r"ogr:dbname='(.*?)'(?: |$)", destination)
    return Path(database[1] if database else destination.partition("|")[0]).suffix.lower() in CURVED_SUFFIXES


def compound_curves(coordinates: Floats, middles: Floats, offsets: Ints, ordinates: Ordinates) -> Iterator[bytes]:
    """One CompoundCurve for each run of two or more vertices.

    `middles` has a row for each vertex: the middle of the arc that leaves it, or NaN in x on a straight.
    """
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
        yield nested(COMPOUND_CURVE, list(islice(members, count)), ordinates)


def nested(flat_type: int, members: Sequence[bytes], ordinates: Ordinates) -> bytes:
    """A geometry made of whole geometries: a CurvePolygon of its rings, a MultiCurve or a MultiSurface."""
    return _header(1, ordinates.code(flat_type), len(members)) + b"".join(members)
