"""The axes that the report's plots share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....core.base.arrays import Floats, Ints
from .markup import WIDTH, Element, round_below, tag

HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 280, 72, 20, 18, 44  # pixels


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
