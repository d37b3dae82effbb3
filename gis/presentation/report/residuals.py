"""The offsets of the points from their lines: along the chainage, and as a histogram."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....core.base.arrays import Floats, Ints
from ....core.base.results import Status
from ....core.geometry.fitted import FittedLines
from ...framework import tr
from .markup import WIDTH, Element, crosses, dots, figure, polyline, round_below, tag

HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 280, 72, 20, 18, 44  # pixels
REACH = 6  # times the RMS offset; farther points are drawn on the edge
LEAST_REACH = 0.001  # metres; an exact fit needs an axis too
MOST_MARKED_LINES = 30
MOST_MARKED_CORNERS = 100
FEWEST_BINS, MOST_BINS = 11, 61


@dataclass(frozen=True)
class Axes:
    low: Floats  # x and y
    high: Floats

    def pixels(self, x: Floats | float, y: Floats | float) -> Floats:
        share = (np.column_stack(np.broadcast_arrays(x, y)) - self.low) / (self.high - self.low)
        return share.clip(0, 1) * [WIDTH - LEFT - RIGHT, TOP + BOTTOM - HEIGHT] + [LEFT, HEIGHT - BOTTOM]

    def ticks(self, axis: int, about: int, least: float = 0) -> Floats:
        step = max(round_below((self.high[axis] - self.low[axis]) / about), least)
        return step * np.arange(np.ceil(self.low[axis] / step), np.floor(self.high[axis] / step) + 1) + 0.0

    def drawn(self, x_title: str, y_title: str, least_y_step: float = 0) -> list[Element]:
        across, up = self.ticks(0, 6), self.ticks(1, 4, least_y_step)
        columns, rows = self.pixels(across, 0)[:, 0], self.pixels(0, up)[:, 1]
        grid = [f"M{LEFT} {y:.1f}H{WIDTH - RIGHT}" for y in rows] + [f"M{x:.1f} {HEIGHT - BOTTOM}v5" for x in columns]
        return [
            tag("path", kind="grid", d="".join(grid)),
            *(tag("text", f"{value:,.9g}", x=x, y=HEIGHT - BOTTOM + 18) for value, x in zip(across, columns)),
            *(tag("text", f"{value:,.9g}", "tick", x=LEFT - 6, y=y + 4) for value, y in zip(up, rows)),
            tag("text", x_title, x=(WIDTH + LEFT) // 2, y=HEIGHT - 6),
            tag("text", y_title, transform=f"translate(14 {(HEIGHT + TOP - BOTTOM) // 2}) rotate(-90)"),
        ]

    def boxes(self, left: Floats, right: Floats, bottom: Floats | float, top: Floats, kind: str) -> Element:
        corners = np.column_stack([self.pixels(left, bottom), self.pixels(right, top)]).tolist()
        return tag("path", kind=kind, d="".join(f"M{a:.1f} {b:.1f}V{d:.1f}H{c:.1f}V{b:.1f}z" for a, b, c, d in corners))

    def uprights(self, x: Floats, kind: str) -> Element:
        return tag("path", kind=kind, d="".join(f"M{x:.1f} {TOP}V{HEIGHT - BOTTOM}" for x in self.pixels(x, 0)[:, 0]))

    def numbers(self, x: Floats, lines: Ints) -> list[Element]:
        """The ids of lines, above the plot."""
        return [tag("text", str(k + 1), "number", x=at, y=TOP - 5) for k, at in zip(lines, self.pixels(x, 0)[:, 0])]


def used_offsets(fitted: FittedLines) -> Floats:
    offsets = fitted.points.offset[fitted.points.supports_line]
    return offsets[np.isfinite(offsets)]


def rms_of(offsets: Floats) -> float:
    return float(np.sqrt(np.mean(offsets**2)))


def draw_residuals(fitted: FittedLines) -> list[Element]:
    offsets = used_offsets(fitted)
    if not len(offsets) or not fitted.lines.length.sum():
        return []
    return [_along_chainage(fitted, max(REACH * rms_of(offsets), LEAST_REACH)), _histogram(offsets)]


def _along_chainage(fitted: FittedLines, reach: float) -> Element:
    points, lines, segments = fitted.points, fitted.lines, fitted.segments
    ends = np.cumsum(lines.length)
    starts = ends - lines.length
    axes = Axes(np.array([0, -reach]), np.array([ends[-1], reach]))
    pixels = axes.pixels(starts[points.line] + points.chainage, points.offset)
    placed = np.isfinite(pixels).all(1)
    parts = axes.drawn(tr("Chainage (m)"), tr("Offset (m), right is positive"))
    sentences = [tr("Each point's offset from its line. Points beyond the scale are drawn on its edge.")]
    if len(ends) > 1:
        sentences.append(tr("The lines are laid end to end, in the order of their ids."))
    if len(ends) <= MOST_MARKED_LINES:
        band = 2 * np.nan_to_num(lines.noise)
        parts = [axes.boxes(starts, ends, -band, band, "band"), *parts, axes.uprights(starts[1:], "divide")]
        sentences.append(tr("The band is twice the noise, and holds about 95% of normal errors."))
        if 0 < len(segments.line) - len(ends) <= MOST_MARKED_CORNERS:
            parts.append(axes.uprights((starts[segments.line] + segments.chainage)[segments.chainage > 0], "corner"))
            sentences.append(tr("Dashes mark where segments meet."))
        if len(ends) > 1:
            parts += axes.numbers((starts + ends) / 2, np.arange(len(ends)))
    parts.append(dots(pixels[placed & points.supports_line], "point"))
    parts.append(crosses(pixels[placed & (points.status == Status.OUTLIER)], "outlier"))
    return figure(parts, HEIGHT, " ".join(sentences))


def _histogram(offsets: Floats) -> Element:
    rms = rms_of(offsets)
    reach = max(min(REACH * rms, 1.05 * np.abs(offsets).max()), 3 * rms, LEAST_REACH)
    bins = int(np.clip(np.sqrt(len(offsets)), FEWEST_BINS, MOST_BINS)) | 1  # odd, so that one is centred on zero
    counts, edges = np.histogram(offsets.clip(-reach, reach), bins, (-reach, reach))
    axes = Axes(np.array([-reach, 0]), np.array([reach, 1.15 * counts.max()]))
    parts = axes.drawn(tr("Offset (m), right is positive"), tr("Points"), least_y_step=1)
    parts.append(axes.boxes(edges[:-1], edges[1:], 0, counts.astype(float), "bars"))
    caption = tr("The offsets of the points used.")
    if rms > LEAST_REACH / REACH:
        x = np.linspace(-reach, reach, 121)
        expected = len(offsets) * (edges[1] - edges[0]) * np.exp(-0.5 * (x / rms) ** 2) / (rms * np.sqrt(2 * np.pi))
        parts.append(polyline(axes.pixels(x, expected)))
        caption += " " + tr("The curve is the normal distribution with the same RMS.")
    return figure(parts, HEIGHT, caption)
