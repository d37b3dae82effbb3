"""The vertices of any geometries, as flat arrays."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ...core.base import runs
from ...core.base.arrays import Floats, Ints

POINT, LINE, POLYGON, MULTIPOINT, COLLECTION = 1, 2, 3, 4, 7  # WKB types; those above are curves and surfaces
HEADER = struct.Struct("<BI")  # byte order and type
COUNT = struct.Struct("<I")
Z_FLAG = 0x80000000  # marks the older 2.5D types


@dataclass(frozen=True)
class Shapes:
    """A path is a point, a line or a ring. A ring repeats its first vertex, and curves are stroked."""

    xy: Floats  # (n, 2) in the layer's CRS
    z: Floats | None  # (n,) NaN where a vertex has none
    m: Floats | None
    offsets: Ints  # (paths + 1,)
    row: Ints  # (paths,) the feature of each path, counted in reading order
    ring: Ints  # (paths,) 0 starts a part of the feature; 1, 2 ... are the holes of a polygon
    dimension: Ints  # (paths,) 0 for a point, 1 for a line, 2 for a ring

    @property
    def row_of_vertex(self) -> Ints:
        return self.row if len(self.row) == len(self.xy) else runs.spread(self.row, self.offsets)

    @classmethod
    def of_points(cls, xy: Floats, z: Floats | None, m: Floats | None, row: Ints) -> Shapes:
        zeros = np.zeros(len(xy), np.int8)
        return cls(xy, z, m, np.arange(len(xy) + 1), row, zeros, zeros)

    @classmethod
    def joined(cls, blocks: Sequence[Shapes]) -> Shapes:
        if len(blocks) == 1:
            return blocks[0]

        def ordinate(parts: list[Floats | None]) -> Floats | None:
            if all(part is None for part in parts):
                return None
            return np.concatenate([np.full(len(b.xy), np.nan) if p is None else p for p, b in zip(parts, blocks)])

        return cls(
            np.concatenate([block.xy for block in blocks]),
            ordinate([block.z for block in blocks]),
            ordinate([block.m for block in blocks]),
            runs.offsets_of(np.concatenate([runs.sizes_of(block.offsets) for block in blocks])),
            np.concatenate([block.row for block in blocks]),
            np.concatenate([block.ring for block in blocks]),
            np.concatenate([block.dimension for block in blocks]),
        )


def shapes_of(geometries: Sequence[bytes], first_row: int = 0) -> Shapes:
    """Parse one WKB geometry per row. A row without one has empty bytes."""
    shapes = _plain_points(geometries, first_row)
    if shapes is None:
        walk = _Walk()
        for row, wkb in enumerate(geometries, first_row):
            if wkb:
                walk.add(row, wkb)
        shapes = walk.shapes()
    return shapes


def _plain_points(geometries: Sequence[bytes], first_row: int) -> Shapes | None:
    """The usual case, without a loop: all are points of one type, and so of one length."""
    first = next(filter(None, geometries), None)
    if first is None:
        return None
    is_little_endian, code = HEADER.unpack_from(first)
    flat, has_z, has_m = _split(code)
    data = b"".join(geometries)
    if not is_little_endian or flat != POINT or len(data) % len(first):
        return None
    records = np.frombuffer(data, [("order", "u1"), ("code", "<u4"), ("numbers", "<f8", 2 + has_z + has_m)])
    if (records["code"] != code).any():
        return None
    row = np.arange(len(records)) if len(records) == len(geometries) else np.flatnonzero(list(map(len, geometries)))
    numbers = records["numbers"]
    z, m = numbers[:, 2].copy() if has_z else None, numbers[:, -1].copy() if has_m else None
    return Shapes.of_points(numbers[:, :2].copy(), z, m, first_row + row)


def _split(code: int) -> tuple[int, bool, bool]:
    """A WKB type as its flat type, and whether it has Z and M."""
    extra, flat = divmod(code & ~Z_FLAG, 1000)
    return flat, bool(extra & 1 or code & Z_FLAG), extra > 1


class _Walk:
    """Collects the coordinates of geometries, path by path."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._paths: list[tuple[int, ...]] = []

    def add(self, row: int, wkb: bytes) -> None:
        self._geometry(row, wkb, 0)

    def shapes(self) -> Shapes:
        sizes, row, ring, dimension, has_z, has_m = np.array(self._paths, np.intp).reshape(-1, 6).T
        offsets = runs.offsets_of(sizes)
        numbers = np.frombuffer(b"".join(self._chunks), "<f8")
        bounds = runs.offsets_of(runs.spread(2 + has_z + has_m, offsets))

        def ordinate(present: Ints, index: Ints) -> Floats | None:
            if not present.any():
                return None
            return np.where(runs.spread(present, offsets), numbers.take(index, mode="clip"), np.nan)

        xy = np.column_stack([numbers[bounds[:-1]], numbers[bounds[:-1] + 1]])
        z, m = ordinate(has_z, bounds[:-1] + 2), ordinate(has_m, bounds[1:] - 1)
        return Shapes(xy, z, m, offsets, row, ring, dimension)

    def _geometry(self, row: int, wkb: bytes, start: int) -> int:
        """Take in the geometry at `start`, and return where it ends."""
        is_little_endian, code = HEADER.unpack_from(wkb, start)
        flat, has_z, has_m = _split(code)
        if flat > COLLECTION or not is_little_endian:
            geometry = QgsGeometry()
            geometry.fromWkb(wkb[start:])
            end = start + geometry.constGet().wkbSize()
            # convertToStraightSegment would leave a curve type that has no arc as it is.
            self.add(row, bytes(geometry.constGet().segmentize().asWkb()))
            return end
        at, count = start + HEADER.size, 1
        if flat >= POLYGON:
            (count,), at = COUNT.unpack_from(wkb, at), at + COUNT.size
        for member in range(count):
            if flat >= MULTIPOINT:
                at = self._geometry(row, wkb, at)
                continue
            size = 1
            if flat != POINT:
                (size,), at = COUNT.unpack_from(wkb, at), at + COUNT.size
            end = at + 8 * size * (2 + has_z + has_m)
            if size:
                self._chunks.append(wkb[at:end])
                self._paths.append((size, row, member, flat - POINT, has_z, has_m))
            at = end
        return at
