"""Why a point is an outlier, as far as its place among the other points tells."""

from __future__ import annotations

import numpy as np

from ....core.base import runs
from ....core.base.arrays import Floats, Ints
from ....core.base.results import NONE, Status
from ....core.geometry.fitted import FittedLines
from ...framework import tr

CLOSE = 2  # times the noise; a point this near its line was rejected for its place along it


def multiples_of_noise(fitted: FittedLines, outliers: Ints) -> Floats:
    """NaN for a point without a line, or beside a line without noise."""
    noise = np.append(fitted.lines.noise, np.nan)[fitted.points.line[outliers]]
    return np.abs(fitted.points.offset[outliers]) / np.where(noise > 0, noise, np.nan)


def reasons(fitted: FittedLines, outliers: Ints, layer_xy: Floats, walked: bool) -> list[str]:
    """A phrase for each of `outliers`. `walked` says that the fit made use of the points' order."""
    points = fitted.points
    counted = np.flatnonzero(points.supports_line | (points.status == Status.OUTLIER))
    line, rejected = points.line[counted], points.status[counted] == Status.OUTLIER
    offsets = runs.offsets_of_labels(2 * line + rejected)  # runs of one line's outliers, or of its good points
    run = np.searchsorted(offsets, np.searchsorted(counted, outliers), "right") - 1
    line_of_run = np.concatenate([[NONE], line[offsets[:-1]], [NONE]])
    sizes = runs.sizes_of(offsets)

    def reason(point: int, run: int, multiple: float) -> str:
        before, own, after = line_of_run[run : run + 3]
        if not layer_xy[point].any():
            return tr("A fix at (0, 0)")
        if own == NONE:
            return tr("Clutter, near no line")
        if multiple < CLOSE:
            return tr("Out of place along the line")
        if not walked or fitted.traced[own]:
            return tr("Clutter beside the line")
        if before != own:
            one, many = tr("Bad first fix"), tr("One of {count} bad first fixes")
        elif after != own:
            one, many = tr("Bad last fix"), tr("One of {count} bad last fixes")
        else:
            one, many = tr("Single blunder"), tr("One of a burst of {count}")
        return one if sizes[run] == 1 else many.format(count=sizes[run])

    return list(map(reason, outliers, run, multiples_of_noise(fitted, outliers)))
