"""The offsets of the points from their lines: along the chainage, and as a histogram."""

from __future__ import annotations

import numpy as np

from ....core.base.arrays import Floats
from ....core.base.results import Status
from ....core.geometry.fitted import FittedLines
from ...framework import tr
from .axes import HEIGHT, Axes
from .markup import Element, crosses, dots, figure, polyline

REACH = 6  # times the RMS offset; farther points are drawn on the edge
LEAST_REACH = 0.001  # metres; an exact fit needs an axis too
MOST_MARKED_LINES = 30
MOST_MARKED_CORNERS = 100
FEWEST_BINS, MOST_BINS = 11, 61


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
