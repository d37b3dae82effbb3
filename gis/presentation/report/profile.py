"""The heights of the lines and their points, along the chainage."""

from __future__ import annotations

import numpy as np

from ....core.base import runs
from ....core.geometry.fitted import FittedLines
from ...framework import tr
from .axes import HEIGHT, Axes
from .markup import MOST_MARKS, Element, crosses, dots, figure, first_of, tag
from .residuals import LEAST_REACH, MOST_MARKED_LINES

MARGIN = 0.1  # of the range of the heights, above and below them


def draw_profile(fitted: FittedLines) -> list[Element]:
    """The lines that have heights, laid end to end: as many as can be told apart."""
    heights, points, plan = fitted.heights, fitted.points, fitted.geometry
    if heights is None:
        return []
    every = np.flatnonzero(np.isfinite(heights.rms) & (fitted.lines.length > 0))
    shown = every[:MOST_MARKED_LINES]
    if not len(shown):
        return []
    ends = np.cumsum(fitted.lines.length[shown])
    start = np.full(len(plan) + 1, np.nan)  # the last entry serves points on no line
    start[shown] = ends - fitted.lines.length[shown]

    of_vertex = np.repeat(fitted.lines.length, runs.sizes_of(plan.offsets))
    of_vertex[plan.segment_starts] = fitted.segments.chainage
    station = np.interp(heights.place, np.arange(len(of_vertex)), of_vertex + start[plan.line])
    is_shown = np.isfinite(station)
    station, height = station[is_shown], heights.value[is_shown] * heights.unit
    line = plan.line[heights.place[is_shown].astype(np.intp)]
    of_point = start[points.line] + points.chainage
    # Just inside its own line, since the next one starts where that ends.
    inside = np.clip(
        of_point, *(start[points.line] + own * fitted.lines.length[points.line] for own in (1e-9, 1 - 1e-9))
    )
    measured = np.interp(inside, station, height) + heights.residual
    is_used = np.isfinite(measured) & points.supports_line & ~heights.is_blunder

    low, high = (reach(np.r_[height, measured[is_used]]) for reach in (np.min, np.max))
    margin = max(MARGIN * (high - low), LEAST_REACH)
    axes = Axes(np.array([0, low - margin]), np.array([ends[-1], high + margin]))
    knots, pixels = axes.pixels(station, height), axes.pixels(of_point, measured)
    is_first = np.diff(line, prepend=-1) != 0
    drawn = is_first | np.roll(is_first, -1) | (np.arange(len(line)) % (len(line) // MOST_MARKS + 1) == 0)
    path = "".join(f"{'LM'[first]}{x:.1f} {y:.1f}" for first, (x, y) in zip(is_first[drawn].tolist(), knots[drawn]))
    parts = [
        *axes.drawn(tr("Chainage (m)"), tr("Height (m)")),
        axes.uprights(ends[:-1], "divide"),
        dots(pixels[is_used], "point"),
        tag("path", kind="line", d=path),
        crosses(pixels[np.isfinite(measured) & heights.is_blunder], "outlier"),
    ]
    sentences = [tr("The heights of the points and of their line. A cross is a rejected height.")]
    if len(plan) > 1:
        is_wide = fitted.lines.length[shown] > ends[-1] / (2 * MOST_MARKED_LINES)
        parts += axes.numbers((start[shown] + ends)[is_wide] / 2, shown[is_wide])
        sentences.append(tr("The lines are laid end to end, in the order of their ids."))
    if len(shown) < len(every):
        sentences.append(first_of(len(shown), len(every)))
    return [figure(parts, HEIGHT, " ".join(sentences))]
