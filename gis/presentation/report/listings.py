"""The tables of lines, segments and outliers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import NULL, QgsExpression, QgsFeatureRequest
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ....core.base.arrays import Floats, Ints
from ....core.base.results import Status
from ....core.geometry.fitted import FittedLines
from ...framework import tr
from ...reading.points import PointSet
from ...reading.source import Source
from ...writing import tables
from ...writing.columns import Column
from ...writing.plans import Plan
from ..fields import CURVE_PLACES, CURVE_SIZES, CURVE_STATIONS, DEGREE_DECIMALS, HEADINGS, PLAN_DECIMALS, PVI_FIGURES
from ..reasons import PHRASES
from .markup import Element, first_of, tag

MOST_ROWS = 500  # of one table; the output layers hold the rest
LONGEST_TEXT = 200  # characters of one cell


@dataclass(frozen=True)
class Cells:
    heading: str
    texts: list[str]
    is_number: bool


@dataclass(frozen=True)
class Listings:
    fitted: FittedLines
    points: PointSet
    decimals: int  # of lengths

    def lines(self, extra: Sequence[Column]) -> list[Element]:
        columns = [*tables.line_columns(self.fitted, self.points), *extra]
        rows = np.arange(min(len(self.fitted.geometry), MOST_ROWS))
        cells = [self._field(column, rows) for column in columns]
        return _section(tr("Lines"), cells, len(self.fitted.geometry))

    def segments(self) -> list[Element]:
        geometry, line = self.fitted.geometry, self.fitted.segments.line
        rows = np.arange(min(len(line), MOST_ROWS))
        starts = geometry.segment_starts[rows]
        cells = [self._field(column, rows) for column in tables.segment_columns(self.fitted, self.points)]
        if np.isnan(self.fitted.segments.spiral_a).all():
            cells = [own for own in cells if own.heading != HEADINGS["radius_end"][0]]
        xy = self.points.frame.to_layer(geometry.vertices[starts], self.fitted.lines.group[line[rows]])
        cells += self._coordinates(xy, tr("Start X"), tr("Start Y"))
        return _section(tr("Segments"), cells, len(line))

    def curves(self, plan: Plan) -> list[Element]:
        parts = {tr("Curves: stations ({})"): CURVE_STATIONS, tr("Curves: sizes ({})"): CURVE_SIZES}
        parts[tr("Curves: bearings and coordinates")] = CURVE_PLACES
        columns, symbol = plan.curve_columns(), plan.stationing.symbol
        sections = (
            self._of_plan(title.format(symbol), columns, {"curve_id": tr("Curve"), **own})
            for title, own in parts.items()
        )
        return [part for section in sections for part in section]

    def pvis(self, plan: Plan) -> list[Element]:
        return self._of_plan(tr("Vertical curves ({})").format(plan.stationing.symbol), plan.pvi_columns(), PVI_FIGURES)

    def _of_plan(self, title: str, columns: Sequence[Column], headings: dict[str, str]) -> list[Element]:
        named, total = {column.name: column for column in columns}, len(columns[0].values)
        rows, in_degrees = np.arange(min(total, MOST_ROWS)), self.points.frame.crs.isGeographic()
        cells = [
            self._field(column, rows) for column in columns if column.template is not None or column.name == "line_id"
        ]
        for name, heading in headings.items():
            decimals = DEGREE_DECIMALS if in_degrees and name.endswith(("_x", "_y")) else PLAN_DECIMALS
            cells.append(_cells(heading, named[name].cells(rows), decimals))
        return _section(title, cells, total) if total else []

    def outliers(self, order: str) -> list[Element]:
        table, rows, vertex = self.fitted.points, self.points.rows, self.points.vertex
        if rows is None or vertex is None:
            return []
        every = np.flatnonzero(table.status == Status.OUTLIER)
        shown = np.sort(every[np.argsort(-np.abs(table.offset[every]), kind="stable")[:MOST_ROWS]])
        noise = np.append(self.fitted.lines.noise, np.nan)[table.line[shown]]
        place = [column for column in tables.point_columns(self.fitted) if column.name in HEADINGS]
        ids = rows.ids[rows.shapes.row_of_vertex[vertex[shown]]].tolist()
        cells = [
            _cells(tr("Feature id"), ids, 0),
            *_names(rows.source, order, ids),
            *self._coordinates(rows.shapes.xy[vertex[shown]], tr("X"), tr("Y")),
            *(self._field(column, shown) for column in place),
            _cells(
                tr("Times the noise"), (np.abs(table.offset[shown]) / np.where(noise > 0, noise, np.nan)).tolist(), 1
            ),
            _cells(tr("Reason"), [PHRASES[reason] for reason in table.reason[shown]], 0),
        ]
        return _section(tr("Outliers"), cells, len(every), tr("The {:,} farthest of {:,}.").format)

    def _field(self, column: Column, rows: Ints) -> Cells:
        if column.template is not None or column.name not in HEADINGS:  # the user's own field
            return Cells(column.name, [cell_text(value) for value in column.cells(rows)], is_number=False)
        heading, decimals = HEADINGS[column.name]
        if column.name == "azimuth":
            column = Column(column.name, column.values.round(decimals or 0) % 360)
        return _cells(heading, column.cells(rows), self.decimals if decimals is None else decimals)

    def _coordinates(self, xy: Floats, *headings: str) -> list[Cells]:
        decimals = DEGREE_DECIMALS if self.points.frame.crs.isGeographic() else self.decimals
        return [_cells(heading, values, decimals) for heading, values in zip(headings, xy.T.tolist())]


def _names(source: Source, order: str, ids: list[int]) -> list[Cells]:
    """What the user knows features by: the fields that order them, or else the first text or time that differs."""
    fields = source.fields
    request = QgsFeatureRequest().setFilterFids(ids)
    found = {feature.id(): feature.attributes() for feature in source.layer.features(request)}
    columns = [
        Cells(field.name(), [cell_text(found[key][index]) for key in ids], field.isNumeric())
        for index, field in enumerate(fields)
    ]
    ordering = {order, *QgsExpression(order).referencedColumns()}
    telling = [own for own in columns if not own.is_number and any(own.texts) and len(set(own.texts)) == len(found)]
    return [own for own in columns if own.heading in ordering] or telling[:1]


def cell_text(value: Any) -> str:
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate)
    text = "" if value is None or value == NULL else str(value)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"


def _cells(heading: str, values: list[Any], decimals: int) -> Cells:
    def text(value: Any) -> str:
        if not isinstance(value, float):
            return cell_text(value)
        return f"{round(value, decimals) + 0.0:.{decimals}f}" if np.isfinite(value) else ""

    return Cells(heading, [text(value) for value in values], not any(isinstance(value, str) for value in values))


def _section(
    title: str, columns: list[Cells], total: int, cut_short: Callable[[int, int], str] = first_of
) -> list[Element]:
    if not total:
        return [tag("h2", title), tag("p", tr("None."))]
    columns = [column for column in columns if any(column.texts)]
    kinds = ["" if column.is_number else "text" for column in columns]
    head = tag("tr", [tag("th", column.heading, kind) for column, kind in zip(columns, kinds)])
    body = [
        tag("tr", [tag("td", text, kind) for text, kind in zip(row, kinds)])
        for row in zip(*(column.texts for column in columns))
    ]
    note = [tag("p", cut_short(len(body), total))] if len(body) < total else []
    return [tag("h2", title), *note, tag("div", [tag("table", [tag("thead", [head]), tag("tbody", body)])], "wide")]
