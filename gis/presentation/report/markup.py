"""HTML and SVG from nested calls."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ....core.base.arrays import Floats, Ints
from ...framework import tr

WIDTH = 960  # of every figure, in pixels
MOST_MARKS = 5000  # of one kind in one figure


class Element(str):
    """Finished markup. Any other text is escaped on its way in."""


def tag(name: str, content: str | Iterable[Element] = (), kind: str = "", **attributes: object) -> Element:
    """An element that holds text or other elements. `kind` is its CSS class."""
    attributes.update({"class": kind} if kind else {})
    pairs = "".join(f' {key.replace("_", "-")}="{escape(_attribute(value))}"' for key, value in attributes.items())
    parts = [content] if isinstance(content, str) else content
    inner = "".join(part if isinstance(part, Element) else escape(part, quote=False) for part in parts)
    return Element(f"<{name}{pairs}>{inner}</{name}>")


def _attribute(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def figure(parts: Sequence[Element], height: float, caption: str) -> Element:
    picture = tag("svg", parts, viewBox=f"0 0 {WIDTH} {height:.0f}", role="img", aria_label=caption)
    # QGIS's viewer does not take a picture's height from its viewBox.
    frame = tag("div", [picture], "picture", style=f"padding-top: {100 * round(height) / WIDTH:.2f}%")
    return tag("figure", [frame, tag("figcaption", caption)])


def round_below(value: float) -> float:
    """The largest of 1, 2, 5, 10, 20 ... (and 0.5, 0.2 ...) that is not above a positive value."""
    power = 10.0 ** math.floor(math.log10(value))
    return power * max((step for step in (2, 5) if step * power <= value), default=1)


def thinned(pixels: Floats, cell: float, most: int = MOST_MARKS) -> Ints:
    """Which rows to draw: the first in each cell of a grid, which is coarsened until few enough are left."""
    shown = np.arange(len(pixels))
    while True:
        cells = np.floor(pixels[shown] / cell).astype(np.int64)
        shown = shown[
            np.sort(np.unique(cells @ (1 << 15) ** np.arange(cells.shape[1], dtype=np.int64), return_index=True)[1])
        ]
        if len(shown) <= most:
            return shown
        cell *= 1.5


def dots(pixels: Floats, kind: str) -> Element:
    """Round caps turn these tiny strokes into dots. QGIS's viewer would not draw one of no length."""
    return _marks(pixels[thinned(pixels, 1)], "M{:.1f} {:.1f}h.1", kind)


def crosses(pixels: Floats, kind: str) -> Element:
    return _marks(pixels[thinned(pixels, 2, MOST_MARKS // 5)] - 3, "M{:.1f} {:.1f}l6 6m0-6l-6 6", kind)


def polyline(pixels: Floats) -> Element:
    return tag(
        "path", kind="line", d="M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in pixels[thinned(pixels, 0.5)].tolist())
    )


def first_of(shown: int, total: int) -> str:
    return tr("The first {shown:,} of {total:,}.").format(shown=shown, total=total)


def _marks(pixels: Floats, template: str, kind: str) -> Element:
    return tag("path", kind=kind, d="".join(template.format(x, y) for x, y in pixels.tolist()))
