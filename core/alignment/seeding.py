"""A first alignment: neighbouring segments of the polyline become one arc where one circle fits them."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, squared
from ..base.progress import Progress
from ..geometry.moments import Moments
from .alignment import Alignment, rows
from .cells import Cells
from .limits import Limits
from .prices import MAX_TURN_PER_POINT
from .rivals import winners

MAX_ROUNDS = 30  # each merges about half of what can be merged
ALLOWANCE = 1.0  # in penalties: the chi-square that a merge may cost
BENT = 0.5  # in penalties: what a circle must save over a straight
RADIUS_SLACK = 1.1  # a radius this far beyond a limit may yet be fitted at the limit
WIDEST = np.radians(200)  # leaves an arc room to grow
SHARPEST = np.radians(110)  # no vertex that turns more lies inside an arc


def seed(cells: Cells, polyline: Alignment, may_go: Bools, limits: Limits, progress: Progress) -> Alignment:
    """Each arc spans two or more segments. It is smooth wherever its ends turn no more than its inner vertices."""
    legs, kink = polyline.elements, polyline.kink
    penalty = cells.penalty[polyline.lines.chain[polyline.line]]
    stays = legs.is_pinned | ~may_go | (np.abs(kink) > SHARPEST)
    stays[polyline.first] = True
    turned, walked = np.cumsum(kink), np.append(0, np.cumsum(polyline.length))

    def sweep_of(first: Ints, last: Ints) -> Floats:
        length = walked[last + 1] - walked[first]
        between_middles = length - (polyline.length[first] + polyline.length[last]) / 2
        return np.where(last > first, (turned[last] - turned[first]) * length / np.maximum(between_middles, TINY), 0)

    # Both are kept by the first leg of a piece: its own misfit, and that of it and the piece before it together.
    misfit, joint_misfit = _misfits(cells, legs.station, polyline.end_station)[0], np.zeros(len(kink))
    bounds, is_stale = np.arange(len(kink) + 1), np.ones(len(kink), bool)
    for _ in range(MAX_ROUNDS):
        progress.check()
        cut = np.flatnonzero(~stays[bounds[:-1]])
        stale = cut[is_stale[bounds[cut]] | is_stale[bounds[cut - 1]]]
        first, last = bounds[stale - 1], bounds[stale + 1] - 1
        straight, circle, curvature = _misfits(cells, legs.station[first], polyline.end_station[last])
        points = cells.points_between(legs.station[first], polyline.end_station[last])
        widest = np.minimum(WIDEST, MAX_TURN_PER_POINT * (points + 1))
        is_possible = limits.allow(curvature, RADIUS_SLACK) & (np.abs(sweep_of(first, last)) < widest)
        joint_misfit[bounds[stale]] = np.where(is_possible, circle, straight)
        left, right = bounds[cut - 1], bounds[cut]
        gain = ALLOWANCE - (joint_misfit[right] - misfit[left] - misfit[right]) / penalty[right]
        cut, gain = cut[gain > 0], gain[gain > 0]
        if not len(cut):
            break
        # A handicap on every second cut: along a smooth trend there would be a single winner in each round.
        cut = cut[
            winners(
                np.column_stack([cut - 1, cut]).ravel(), 2 * np.arange(len(cut) + 1), gain + 0.05 * (cut & 1), passes=1
            )
        ]
        misfit[bounds[cut - 1]] = joint_misfit[bounds[cut]]
        is_stale[:] = False
        is_stale[bounds[cut - 1]] = True
        bounds = np.delete(bounds, cut)

    first, last = bounds[:-1], bounds[1:] - 1
    straight = _misfits(cells, legs.station[first], polyline.end_station[last])[0]
    is_arc = straight - misfit[first] > BENT * penalty[first]
    pieces = rows(legs, first)._replace(sweep=sweep_of(first, last) * is_arc, is_arc=is_arc)
    seeded = Alignment(pieces, np.searchsorted(first, polyline.offsets), polyline.lines)
    return seeded.with_elements(is_smooth=_looks_smooth(seeded, np.abs(pieces.sweep) / (last - first + 1)))


def _looks_smooth(seeded: Alignment, turn_per_leg: Floats) -> Bools:
    return seeded.is_joint & (np.abs(seeded.kink) < turn_per_leg + turn_per_leg[seeded.previous])


def _misfits(cells: Cells, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """The chi-square of the best straight and of the best circle through each stretch, and that circle's curvature.

    This is Taubin's fit, which is close to the geometric one and passes smoothly into a straight.
    """
    first, sizes = cells.between(low, high)
    index, offsets = runs.ranges(first, sizes), runs.offsets_of(sizes)
    points, weights = cells.centre[index], cells.weight[index]
    moments = Moments.of_runs(points, offsets, weights)
    centred = points - runs.spread(moments.centre, offsets)
    lift = squared(centred) + cells.spread[index]
    mean_lift = runs.sums(lift * weights, offsets) / (moments.weight + TINY) + TINY
    lift -= runs.spread(mean_lift, offsets)
    weighted = lift * weights
    bend = runs.sums(weighted * lift, offsets) / (4 * mean_lift)
    coupling = runs.sums(weighted * centred, offsets) * moments.direction.conj() / (2 * np.sqrt(mean_lift))

    # The least eigenvalue of the scatter of (lift, along, across), with `along` eliminated.
    along, across = moments.along + TINY, moments.across
    slope = coupling.real / along
    bend -= slope * coupling.real
    stretch = 1 + slope * slope
    bend, twist = bend / stretch, coupling.imag / np.sqrt(stretch)
    gap = np.hypot(bend - across, 2 * twist) + TINY
    lift_share = np.maximum(1 - (bend - across) / gap, 0) / (2 * stretch)
    return across, np.maximum(bend + across - gap, 0) / 2, np.sqrt(lift_share / mean_lift)
