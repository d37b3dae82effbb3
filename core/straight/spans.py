"""From infinite lines to segments that span their inliers, with the figures of each line and point."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints, Points, as_xy
from ..base.results import NONE, LineTable, PointTable, Status
from .batch import Estimate
from .result import StraightLines

NO_LENGTH = 1e-6  # of the group's extent


def describe(
    points: Points,
    order: Ints,
    offsets: Ints,
    status: Ints,
    fitted: Estimate,
    has_line: Bools,
    names: Ints,
    follows_order: bool,
) -> StraightLines:
    """`order` lists the usable points group after group, in the runs that `offsets` gives."""
    is_lined = runs.spread(has_line, offsets)
    status[order[~is_lined]] = Status.UNUSED
    order, offsets = order[is_lined], runs.offsets_of(runs.sizes_of(offsets)[has_line])
    origin, direction = fitted.origin[has_line], fitted.direction[has_line]
    noise, angle_error, signif = fitted.noise[has_line], fitted.angle_error[has_line], fitted.signif[has_line]
    local = (points[order] - runs.spread(origin, offsets)) * runs.spread(direction.conj(), offsets)
    supports = np.isin(status[order], [Status.USED, Status.HELD])
    count = runs.sums(supports, offsets, np.intp)
    if follows_order:  # the chainage is to rise with the index; the root lets the way out outweigh a way back
        rank = np.sqrt(order - runs.spread(runs.minima(order, offsets), offsets))
        index = (rank - runs.spread(runs.sums(rank * supports, offsets) / count, offsets)) * supports
        sign = np.where(runs.sums(index * local.real, offsets) < 0, -1, 1)
        direction, local = direction * sign, local * runs.spread(sign, offsets)
    start = runs.minima(np.where(supports, local.real, np.inf), offsets)
    end = runs.maxima(np.where(supports, local.real, -np.inf), offsets)
    distance = np.abs(local.imag) * supports
    # A fixed azimuth can run square to the points. The line is then as long as they are wide.
    width = runs.maxima(distance, offsets)
    padding = width * (end - start <= NO_LENGTH * width)
    start, end = start - padding, end + padding

    lines = LineTable(
        group=names[has_line],
        n_points=count,
        n_outliers=runs.sums(status[order] == Status.OUTLIER, offsets, np.intp),
        length=end - start,
        rms=np.sqrt(runs.sums(distance**2, offsets) / count),
        max_offset=width,
        noise=noise,
    )
    line, (chainage, offset) = np.full(len(points), NONE), np.full((2, len(points)), np.nan)
    line[order] = runs.run_of_member(offsets)
    chainage[order], offset[order] = local.real - runs.spread(start, offsets), -local.imag
    ends = as_xy(origin[:, None] + direction[:, None] * np.column_stack([start, end]))
    return StraightLines(ends, lines, np.degrees(angle_error), signif, PointTable(status, line, line, chainage, offset))
