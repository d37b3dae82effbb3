"""Two lines that cross or fork at a slight angle pass for one wide line with a waist."""

from __future__ import annotations

import numpy as np

from ..base.arrays import TINY, Bools, Floats, Points

LEAST_GAIN = 7  # nats, from which the points are two lines: odds of about a thousand to one


def sides_of_waist(local: Points, is_used: Bools) -> Bools:
    """Which of the two lines each point is on, from its place (..., n) along and across the wide one."""

    def centred(values: Floats) -> Floats:
        return (values - regressed(values, 1.0 * is_used)) * is_used

    def regressed(values: Floats, on: Floats) -> Floats:
        return (values * on).sum(-1, keepdims=True) / ((on * on).sum(-1, keepdims=True) + TINY)

    # The squared offsets form a parabola, whose vertex is the waist.
    along, squares = centred(local.real), local.imag**2
    skew = regressed(along**2, along)
    bend = np.maximum(regressed(squares, centred(along**2) - skew * along), 0)
    return local.imag * (regressed(squares, along) + bend * (2 * along - skew)) > 0


def are_two_lines(counts: Floats, widths: Floats, whole_width: Floats | float) -> Bools:
    """Each point pays for the choice of two (2, ...) lines, and all but those that define one gain by its sharpness."""
    return np.sum((counts - 2) * np.log(whole_width / widths) - counts * np.log(2), axis=0) > LEAST_GAIN
