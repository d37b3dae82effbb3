"""The best place for one vertex between two fixed ones: least squares, within the tolerance of every point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, cross, squared, unit
from ..geometry.moments import rod_moments
from .path import Path, distances_to_segments

SAFETY = 1e-6  # a line aims this share inside the tolerance, so that rounding leaves it there
REACH = 0.2  # a vertex slides along the path by at most this share of its shorter segment


class Windows(NamedTuple):
    """Stretches of a path, each to be drawn as two segments."""

    start: Points  # (w,)
    end: Points  # (w,)
    members: Ints  # indices into the path
    offsets: Ints  # (w + 1,) into the members
    cuts: Ints  # (choices, w) rising places among the members, any of which may become the middle vertex's anchor


class Placement(NamedTuple):
    vertex: Points
    anchor: Ints
    is_faithful: Bools  # false where no vertex was found that keeps the tolerance


class Fan(NamedTuple):
    """For each cut, the lines from a window's fixed end through the points on that side of the cut."""

    pivot: Points  # (w,)
    zero: Points  # (w,) the direction from which angles count
    least: Floats  # (choices, w) the angles that keep the tolerance lie between these two
    most: Floats
    power: Floats  # as in `Moments`, but about the pivot, and turned so that `zero` points east
    square: Points

    def best_direction(self) -> Points:
        """That of the regression line through the pivot, or the nearest that keeps the tolerance."""
        angle = np.minimum(np.maximum(np.angle(self.square) / 2, self.least), self.most)
        return self.zero * (np.cos(angle) + 1j * np.sin(angle))

    def cost(self, vertex: Points) -> Floats:
        """The integral of the squared offset along the guide; infinite if the line misses a point."""
        direction = (vertex - self.pivot) * self.zero.conj()
        angle = np.angle(direction)
        cost = (self.power - (self.square * direction.conj() ** 2).real / (squared(direction) + TINY)) / 2
        return np.where((self.least - SAFETY**2 <= angle) & (angle <= self.most + SAFETY**2), cost, np.inf)


def place(path: Path, windows: Windows, push: int = 0) -> Placement:
    """The middle vertex of each window that fits best or, with a `push` of 1 or -1, lies farthest that way."""
    start, end, index, offsets, cuts = windows
    guide, points, tolerance = path.guide[index], path.points[index], path.tolerance[index]
    fans = fans_of(windows, guide, points, tolerance * (1 - SAFETY))
    vertex = _meeting_point(fans, guide[cuts], points[cuts], tolerance[cuts] * (1 - SAFETY))
    # A spike that stands off the guide adds about this to the integral.
    cost = fans[0].cost(vertex) + fans[1].cost(vertex) + np.abs(vertex - guide[cuts]) ** 3
    cost[~(np.abs(vertex - points[cuts]) <= tolerance[cuts])] = np.inf
    best = (np.where(cost < np.inf, -push * cuts, np.inf) if push else cost).argmin(axis=0), np.arange(len(start))
    vertex, cut, cost = vertex[best], cuts[best], cost[best]
    # The fans know only directions, so they miss a point that lies beyond a segment's end.
    halves = np.append(np.column_stack([offsets[:-1], cut]), offsets[-1])
    ends = np.column_stack([start, vertex, end])
    strays: Bools = distances_to_segments(points, halves, ends[:, :2].ravel(), ends[:, 1:].ravel()) > tolerance
    return Placement(vertex, index[cut], (cost < np.inf) & ~np.logical_or.reduceat(strays, offsets[:-1]))


def fans_of(windows: Windows, guide: Points, points: Points, tolerance: Floats) -> tuple[Fan, Fan]:
    """The fans from the start and from the end. Sums are taken between the cuts, then accumulated."""
    start, end, _, offsets, cuts = windows
    blocks = np.append(np.vstack([offsets[:-1], cuts]).T, offsets[-1])

    def per_block(operation: np.ufunc, values: np.ndarray, empty: float) -> np.ndarray:
        return runs.reduce(operation, values, blocks, empty).reshape(len(start), -1).T

    # Each edge of the guide counts as a uniform rod, so that the area is kept however the points are spaced.
    step = runs.steps(guide, offsets)
    length = np.abs(step)
    middle = guide - runs.spread(start, offsets) + step / 2
    weight = per_block(np.add, length, 0)
    first = per_block(np.add, length * middle, 0)
    power, square = (per_block(np.add, length * own, 0) for own in rod_moments(middle, step))

    fans = []
    for pivot, order in (start, slice(None)), (end, slice(None, None, -1)):
        zero, shift = unit(guide[cuts[len(cuts) // 2]] - pivot), pivot - start
        local = (points - runs.spread(pivot, offsets)) * runs.spread(zero.conj(), offsets)
        angle, sine = np.angle(local), tolerance / (np.abs(local) + TINY)
        slack = np.arcsin(sine, out=np.full(len(sine), 2 * np.pi), where=sine < 1)
        parts = (
            (np.maximum, per_block(np.maximum, angle - slack, -np.pi)),
            (np.minimum, per_block(np.minimum, angle + slack, np.pi)),
            (np.add, power - 2 * (first * shift.conj()).real + weight * squared(shift)),
            (np.add, (square - (2 * first - weight * shift) * shift) * zero.conj() ** 2),
        )
        fans.append(Fan(pivot, zero, *(_running(operation, part[order][:-1])[order] for operation, part in parts)))
    return fans[0], fans[1]


def _running(operation: np.ufunc, rows: np.ndarray) -> np.ndarray:
    """`operation.accumulate`, which numpy does slowly over a few long rows."""
    rows = rows.copy()
    for previous, row in zip(rows, rows[1:]):
        operation(previous, row, out=row)
    return rows


def _meeting_point(fans: tuple[Fan, Fan], guide: Points, points: Points, tolerance: Floats) -> Points:
    """Where the two best lines meet or, if that is far from the cut, as near to there as the tolerance allows."""
    start, end = fans[0].pivot, fans[1].pivot
    out, back = fans[0].best_direction(), fans[1].best_direction()
    from_start, from_end = ((guide - start) * out.conj()).real, ((guide - end) * back.conj()).real
    foot, other_foot = start + out * from_start, end + back * from_end
    between = (foot + other_foot) / 2
    slide = foot + out * (cross(other_foot - foot, back) / (cross(out, back) + SAFETY**2)) - between
    room = np.sqrt(np.maximum(tolerance**2 - squared(between - points), 0))
    room = np.minimum(room, REACH * np.abs(np.minimum(from_start, from_end)))
    return between + slide * np.minimum(room / (np.abs(slide) + TINY), 1)
