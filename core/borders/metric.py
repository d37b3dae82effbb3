"""Steps in a layer's coordinates as metres on the ground.

Topology belongs to the layer's own plane, where its edges are straight. Distances belong to the ground.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, as_xy, cross, squared
from ..geometry.neighbours import totals
from ..geometry.paths import ring_areas

# The (n, 2, 2) matrices that turn a small step at each of (n, 2) places into metres east and north.
Jacobians = Callable[[Floats], Floats]

ZONE = 0.01  # chains whose scales agree to this share are fitted in one plane


class Metric(NamedTuple):
    """Linear maps of the plane: a step z becomes `direct * z + mirrored * conj(z)`."""

    direct: Points
    mirrored: Points

    @classmethod
    def at(cls, points: Points, jacobians: Jacobians | None) -> Metric:
        if jacobians is None:
            return cls(np.ones(len(points), complex), np.zeros(len(points), complex))
        (a, b), (c, d) = jacobians(as_xy(points)).transpose(1, 2, 0)
        return cls((a + d + 1j * (c - b)) / 2, (a - d + 1j * (c + b)) / 2)

    def take(self, index: Any) -> Metric:
        return Metric(self.direct[index], self.mirrored[index])

    def to_ground(self, steps: Points) -> Points:
        return self.direct * steps + self.mirrored * steps.conj()

    def to_layer(self, steps: Points) -> Points:
        return (self.direct.conj() * steps - self.mirrored * steps.conj()) / self.area_scale

    @property
    def area_scale(self) -> Floats:
        return squared(self.direct) - squared(self.mirrored)

    @property
    def least_scale(self) -> Floats:
        return np.abs(np.abs(self.direct) - np.abs(self.mirrored))

    @property
    def most_scale(self) -> Floats:
        return np.abs(self.direct) + np.abs(self.mirrored)


def stiffness(node: Ints, heading: Points, weight: Floats | int, sliding: float, count: int) -> Metric:
    """For each node, the map from a step to the force with which its lines resist that. `to_layer` is the inverse.

    Moving along a line costs the share `sliding` of moving across it.
    """
    direct = np.bincount(node, np.broadcast_to(weight * (1 + sliding), len(node)), count)
    return Metric(direct + (direct == 0) + 0j, totals(node, weight * (sliding - 1) * heading * heading, count))


def nearest_to_lines(
    node: Ints, heading: Points, through: Points, weight: Floats | int, sliding: float, count: int
) -> Points:
    """For each node, the step that brings it nearest to its lines, each of which passes `through` a step from it."""
    force = totals(node, 2j * weight * heading * cross(heading, through), count)
    return stiffness(node, heading, weight, sliding, count).to_layer(force)


def areas_of(points: Points, offsets: Ints, jacobians: Jacobians | None) -> Floats:
    """The square metres inside each ring, by the scale at its middle."""
    middle: Points = runs.sums(points, offsets) / runs.sizes_of(offsets).astype(complex)
    return np.abs(ring_areas(points, offsets) * Metric.at(middle, jacobians).area_scale)


def planes_of(points: Points, offsets: Ints, jacobians: Jacobians | None, zone: Ints | None) -> tuple[Metric, Ints]:
    """For each chain, the map to the plane that it is fitted in; and that plane's number, unless `zone` gives it.

    No distance along a chain is much shorter in its plane than on the ground, so a tolerance that is kept in the
    plane is kept on the ground.
    """
    if jacobians is None:
        return Metric.at(points[offsets[:-1]], None), np.zeros(len(offsets) - 1, np.intp)
    local = Metric.at(points, jacobians)
    widest = local.take(runs.argmaxima(np.abs(local.area_scale), offsets))
    size = widest.most_scale
    shape = np.column_stack([np.log(size), np.log(widest.least_scale), as_xy(widest.direct / size)])
    cells = np.floor((shape - shape.min(axis=0)) / ZONE) if zone is None else zone
    _, first, zone = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    zone = zone.ravel()
    plane = widest.take(first[zone])
    at_points = plane.take(runs.run_of_member(offsets))
    east, north = (local.to_ground(at_points.to_layer(np.array(step))) for step in (1 + 0j, 1j))
    excess = np.zeros(len(first))
    np.maximum.at(excess, zone, runs.maxima((np.abs(east - 1j * north) + np.abs(east + 1j * north)) / 2, offsets))
    return Metric(plane.direct * excess[zone], plane.mirrored * excess[zone]), zone
