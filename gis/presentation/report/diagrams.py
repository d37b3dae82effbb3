"""The curvature diagram and the long section of each alignment."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....core.base.arrays import Floats
from ....core.geometry.elements import Kind
from ...framework import tr
from ...writing.plans import Plan
from .axes import HEIGHT, Axes
from .markup import WIDTH, Element, crosses, dots, figure, first_of, polyline, tag

MOST_LINES = 10
MOST_LABELS = 25
MARGIN = 0.15  # of an axis's range
LEAST_RISE = 0.1  # a level road needs an axis too


def draw_curvatures(plan: Plan) -> list[Element]:
    lines = plan.fitted.geometry
    return _first_few(np.unique(lines.line[lines.is_curved]).tolist(), plan, _curvature)


def draw_long_sections(plan: Plan) -> list[Element]:
    return _first_few(np.unique(plan.vertical.line).tolist(), plan, _profile)


def _first_few(lines: list[int], plan: Plan, draw: Callable[[Plan, int], Element]) -> list[Element]:
    note = first_of(MOST_LINES, len(lines))
    return [*([tag("p", note)] if len(lines) > MOST_LINES else []), *(draw(plan, line) for line in lines[:MOST_LINES])]


def _axes(plan: Plan, line: int, values: Floats, least: float, title: str) -> tuple[Axes, list[Element]]:
    ends = plan.stationing.at(np.array([0, plan.fitted.lines.length[line]]))
    margin = max(MARGIN * float(np.ptp(values)), least)
    axes = Axes(np.array([ends[0], values.min() - margin]), np.array([ends[1], values.max() + margin]))
    return axes, axes.drawn(tr("Station ({})").format(plan.stationing.symbol), title)


def _curvature(plan: Plan, line: int) -> Element:
    lines, segments, stationing = plan.fitted.geometry, plan.fitted.segments, plan.stationing
    rows = np.arange(*np.searchsorted(segments.line, [line, line + 1]))
    at = lines.segment_starts[rows]
    station = stationing.at(segments.chainage[rows, None] + segments.length[rows, None] * np.array([0, 1]))
    curvature = 0.0 - 1000 * stationing.unit * np.column_stack([lines.start_curvature[at], lines.end_curvature[at]])
    title = tr("1000 / radius ({}), right is positive").format(stationing.symbol)
    axes, parts = _axes(plan, line, np.append(curvature, 0), 0, title)
    parts.append(polyline(axes.pixels(station.ravel(), curvature.ravel())))
    arcs = np.flatnonzero(lines.kind[at] == Kind.ARC)
    if len(arcs) <= MOST_LABELS:
        for (x, y), value in zip(axes.pixels(station[arcs].mean(axis=1), curvature[arcs, 0]), curvature[arcs, 0]):
            parts.append(tag("text", f"R {1000 / abs(value):.1f}", "number", x=x, y=y + (-6 if value > 0 else 15)))
    caption = tr("Line {}. A straight lies on zero, an arc is level, and a clothoid slopes.")
    return figure(parts, HEIGHT, caption.format(line + 1))


def _profile(plan: Plan, line: int) -> Element:
    vertical, table, stationing = plan.vertical, plan.fitted.points, plan.stationing
    own = np.flatnonzero(vertical.line == line)
    chainage = np.linspace(vertical.chainage[own[0]], vertical.chainage[own[-1]], WIDTH // 2)
    height = plan.elevation(vertical.height_at(np.full(len(chainage), line), chainage))
    axes, parts = _axes(
        plan, line, np.append(height, plan.elevation(vertical.height[own])), LEAST_RISE, tr("Elevation")
    )
    z, heights = np.asarray(plan.points.z), plan.fitted.heights
    is_rejected = vertical.is_outlier | (heights is not None and heights.is_blunder)
    shots = np.flatnonzero((table.line == line) & table.supports_line & np.isfinite(z))
    pixels, is_outlier = axes.pixels(stationing.at(table.chainage[shots]), z[shots]), is_rejected[shots]
    corners = axes.pixels(stationing.at(vertical.chainage[own]), plan.elevation(vertical.height[own]))
    parts += [dots(pixels[~is_outlier], "point"), crosses(pixels[is_outlier], "outlier")]
    parts += [
        polyline(axes.pixels(stationing.at(chainage), height)),
        dots(corners, "vertex"),
        dots(corners, "vertex hole"),
    ]
    caption = tr("Line {}. The rings are the PVIs. The noise of the heights is {:.3g} m.")
    return figure(parts, HEIGHT, caption.format(line + 1, vertical.noise[own[0]]))
