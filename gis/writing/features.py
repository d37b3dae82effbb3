"""An output layer as arrays, and those as the features that a sink takes."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, repeat, takewhile
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFields, QgsGeometry

from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.base.parallel import AHEAD, made_ahead, slices_of
from ..framework import tr
from ..reading.blocks import Block, file_blocks
from ..reading.formulas import Formula
from ..reading.rows import Rows
from .columns import Column

BLOCK = 1000  # features that a sink takes at once
Blocks = Generator[list[QgsFeature], None, None]
Start = tuple[list[list[Any]], list[bytes]]  # of a block of features: the cells of the input's fields, and its WKB


@dataclass(frozen=True)
class OutputLayer:
    """One feature for each WKB geometry, with a value from each column."""

    type: Any
    geometries: Iterable[bytes | None] | None  # None keeps those of the copied features
    crs: QgsCoordinateReferenceSystem
    columns: Sequence[Column]
    # The input, and the row of it that each feature starts as a copy of. These ascend, and may repeat or skip some.
    copied: tuple[Rows, Ints] | None = None

    def __len__(self) -> int:
        return len(self.copied[1] if self.copied else self.columns[0].values)

    def blocks(self, fields: QgsFields, is_for_memory: bool) -> Iterator[list[QgsFeature]]:
        """Each block, perhaps empty, is good until the next is asked for. The next ones are being made meanwhile."""
        if not self.copied:
            blocks = self._built(fields, repeat(([], []), len(slices_of(len(self), BLOCK))))
        # Only a memory layer takes features faster than QGIS reads them. A file might lock the input, too.
        elif is_for_memory and (stored := _stored_blocks(self.copied[0])):
            blocks = self._built(fields, _chosen_of(stored, *self.copied))
        else:
            blocks = self._extended(fields, _copies(*self.copied))
        is_free = not self.copied or self.copied[0].source.layer.is_plain
        return made_ahead(blocks) if is_free and len(self) > BLOCK else blocks

    def _built(self, fields: QgsFields, starts: Iterable[Start]) -> Blocks:
        geometries, done = iter(self.geometries or ()), 0
        for (theirs, stored), blanks in zip(starts, _blanks(len(self), fields)):
            block = blanks[: len(stored) if self.copied else len(self) - done]
            ours = [column.cells(slice(done, done + len(block))) for column in self.columns]
            list(map(QgsFeature.setAttributes, block, map(list, zip(*theirs, *ours))))
            _place(block, stored if self.geometries is None else list(islice(geometries, len(block))))
            done += len(block)
            yield block

    def _extended(self, fields: QgsFields, copies: Iterable[list[QgsFeature]]) -> Blocks:
        geometries, done = iter(self.geometries or ()), 0
        for block in copies:
            if self.columns:
                list(map(QgsFeature.resizeAttributes, block, repeat(len(fields))))
            for index, column in enumerate(self.columns, len(fields) - len(self.columns)):
                list(map(QgsFeature.setAttribute, block, repeat(index), column.cells(slice(done, done + len(block)))))
            _place(block, list(islice(geometries, len(block))))
            done += len(block)
            yield block


def _place(features: list[QgsFeature], geometries: Sequence[bytes | None]) -> None:
    geometry = QgsGeometry()
    for feature, wkb in zip(features, geometries):
        if wkb:
            geometry.fromWkb(wkb)
            feature.setGeometry(geometry)
        else:
            feature.clearGeometry()


def _blanks(count: int, fields: QgsFields) -> Iterator[list[QgsFeature]]:
    """Refilling features is faster than making new ones. Sets take turns, as the sink may be busy with one."""
    return cycle([QgsFeature(fields) for _ in range(min(count, BLOCK))] for _ in range(AHEAD + 1))


def _copies(rows: Rows, chosen: Ints) -> Iterator[list[QgsFeature]]:
    """Reads the input again through QGIS, which alone knows every source and every type of field."""
    next_feature = rows.source.layer.features().nextFeature
    for part, blanks in zip(slices_of(len(rows.ids), BLOCK), _blanks(len(rows.ids), QgsFields())):
        features = list(takewhile(next_feature, blanks[: part.stop - part.start]))
        if list(map(QgsFeature.id, features)) != rows.ids[part].tolist():
            raise _changed(rows)
        own = _chosen_in(part, chosen)
        if (own[1:] > own[:-1]).all():
            yield features if len(own) == len(features) else [features[row] for row in own.tolist()]
        else:
            for some in slices_of(len(own), BLOCK):
                yield [QgsFeature(features[row]) for row in own[some].tolist()]


def _stored_blocks(rows: Rows) -> Iterator[Block] | None:
    """All of a GeoPackage in bulk, where that gives just what QGIS would: no times, and no empty points."""
    source = rows.source
    is_alike = source.layer.driver == "GPKG" and not any(field.isDateOrTime() for field in source.fields)
    if not is_alike or np.isnan(rows.shapes.xy).any():
        return None
    return file_blocks(source, [Formula(name, index) for index, name in enumerate(source.fields.names())], True)


def _chosen_of(stored: Iterable[Block], rows: Rows, chosen: Ints) -> Iterator[Start]:
    part = slice(0, 0)
    for block in stored:
        part = slice(part.stop, part.stop + len(block.ids))
        if not np.array_equal(block.ids, rows.ids[part]):
            raise _changed(rows)
        own = _chosen_in(part, chosen)
        columns = [cells[own].tolist() for cells in block.cells]
        geometries = list(map(block.geometries.__getitem__, own.tolist()))
        for some in slices_of(len(own), BLOCK):
            yield [cells[some] for cells in columns], geometries[some]
    if part.stop != len(rows.ids):
        raise _changed(rows)


def _chosen_in(part: slice, chosen: Ints) -> Ints:
    return chosen[slice(*np.searchsorted(chosen, [part.start, part.stop]))] - part.start


def _changed(rows: Rows) -> InputError:
    message = tr("{name} changed, or changed its order, during the run. Save it to a file and run on that.")
    return InputError(message.format(name=rows.source.name))
