"""An output layer as arrays, and those as the features that a sink takes."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, repeat, takewhile
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFields, QgsGeometry

from ...core.base.arrays import Ints
from ...core.base.errors import InputError
from ...core.base.parallel import one_ahead, slices_of
from ..framework import tr
from ..reading.rows import Rows
from .columns import Column

BLOCK = 1000  # features that a sink takes at once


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

    def blocks(self, fields: QgsFields) -> Iterator[list[QgsFeature]]:
        """Each block, perhaps empty, is good until the next is asked for. That one is being made meanwhile."""
        blocks = self._filled(fields)
        is_free = not self.copied or self.copied[0].source.layer.is_plain
        return one_ahead(blocks) if is_free and len(self) > BLOCK else blocks

    def _filled(self, fields: QgsFields) -> Generator[list[QgsFeature], None, None]:
        geometries, geometry, start = iter(self.geometries or ()), QgsGeometry(), 0
        for block in _copies(*self.copied) if self.copied else _blanks(len(self), fields):
            cells = [column.cells(slice(start, start + len(block))) for column in self.columns]
            if not self.copied:
                list(map(QgsFeature.setAttributes, block, map(list, zip(*cells))))
            elif cells:
                list(map(QgsFeature.resizeAttributes, block, repeat(len(fields))))
                for index, column in enumerate(cells, len(fields) - len(cells)):
                    list(map(QgsFeature.setAttribute, block, repeat(index), column))
            for feature, wkb in zip(block, geometries):
                if wkb:
                    geometry.fromWkb(wkb)
                    feature.setGeometry(geometry)
                else:
                    feature.clearGeometry()
            start += len(block)
            yield block


def _blanks(count: int, fields: QgsFields) -> Iterator[list[QgsFeature]]:
    """Refilling features is faster than making new ones. Two sets take turns, as the sink may be busy with one."""
    parts = slices_of(count, BLOCK)
    sets = cycle([QgsFeature(fields) for _ in range(part.start, part.stop)] for part in parts[:2])
    return (features[: part.stop - part.start] for part, features in zip(parts, sets))


def _copies(rows: Rows, chosen: Ints) -> Iterator[list[QgsFeature]]:
    """Reads the input again, since only QGIS knows every type of field."""
    next_feature = rows.source.layer.features().nextFeature
    for part, blanks in zip(slices_of(len(rows.ids), BLOCK), _blanks(len(rows.ids), QgsFields())):
        features = list(takewhile(next_feature, blanks))
        if list(map(QgsFeature.id, features)) != rows.ids[part].tolist():
            message = tr("{name} changed, or changed its order, during the run. Save it to a file and run on that.")
            raise InputError(message.format(name=rows.source.name))
        own = chosen[slice(*np.searchsorted(chosen, [part.start, part.stop]))] - part.start
        if (own[1:] > own[:-1]).all():
            yield features if len(own) == len(features) else [features[row] for row in own.tolist()]
        else:
            for some in slices_of(len(own), BLOCK):
                yield [QgsFeature(features[row]) for row in own[some].tolist()]
