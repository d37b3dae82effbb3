"""One pass over a source: its geometry, and the values of some expressions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import QgsExpression

from ...core.arrays import Ints
from ...core.progress import Progress
from .shapes import Shapes, shapes_of
from .source import Source


@dataclass(frozen=True)
class Rows:
    ids: Ints  # (rows,) the features' ids, in reading order
    shapes: Shapes
    values: list[Any]  # one array for each formula


def read_rows(source: Source, progress: Progress, formulas: Sequence[str] = ()) -> Rows:
    ids, geometries = [], []
    expressions = [QgsExpression(formula) for formula in formulas]
    values: list[list[Any]] = [[] for _ in formulas]
    for feature in source.features():
        ids.append(feature.id())
        geometries.append(bytes(feature.geometry().asWkb()))
        source.expression_context.setFeature(feature)
        for expression, column in zip(expressions, values):
            column.append(expression.evaluate(source.expression_context))
    progress.reach(1)
    return Rows(np.array(ids, np.int64), shapes_of(geometries), [np.array(column) for column in values])
