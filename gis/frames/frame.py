"""The plane, in metres, in which lines are fitted."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints, Points, as_points, as_xy, unit
from ...core.base.errors import InputError
from ..framework import tr
from .cells import occupied_cells
from .charts import MAX_DISTORTION, NO_STRIP, choose_charts, finite_members
from .ground import Ground, is_place, wrapped

MAX_COORDINATE = 1e30  # "no data" markers lie beyond, and squares of anything less stay finite
ROUND = 1e-6  # a chart this near to a similarity keeps circles
MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)  # large and odd


class Frame:
    """Metres for the coordinates `xy`, with a plane of its own for each group: each run of `offsets`.

    Points on either side of the antimeridian are neighbours, unless the coordinates are `as_drawn`.
    What is no place on earth becomes NaN.
    """

    def __init__(
        self, xy: Floats, crs: QgsCoordinateReferenceSystem, offsets: Ints | None = None, *, as_drawn: bool = False
    ) -> None:
        self.crs = crs
        self.original = xy
        self.ground = Ground(crs)
        self._offsets = np.array([0, len(xy)]) if offsets is None else offsets
        self._as_drawn = as_drawn
        places = self._places(xy)
        self._charts = charts = choose_charts(places, self._offsets, self.ground, as_drawn)
        self.is_grid = not charts.origin.any() and charts.strips is None  # lengths are those of the CRS's own plane
        self._is_metres = self.is_grid and self.ground.compass is None and self.ground.unit == 1
        self.metres = places if self._is_metres else self.to_metres(places, self._group_of_point)

    @property
    def distortion(self) -> Floats:
        """(groups,) the largest relative error of a distance. Above MAX_DISTORTION only on a continental scale."""
        return self._charts.distortion

    @property
    def bends(self) -> Bools:
        """(groups,) a straight line in metres is curved in the layer's CRS."""
        return self._charts.strip != NO_STRIP

    @property
    def wraps(self) -> Bools:
        """(groups,) a line may leave the map at one edge and come back at the other."""
        may_wrap = self.bends.any() and not self._as_drawn and self.ground.period != 0
        return np.isfinite(self._charts.cut) | (self.bends & may_wrap)

    @property
    def keeps_circles(self) -> bool:
        across, shear, along = self._charts.scale
        is_round = np.hypot(across - along, shear) <= ROUND * along
        return bool(is_round.all()) and not (self.ground.is_geographic or self.bends.any() or self.wraps.any())

    @cached_property
    def seam(self) -> float:
        """The x of the map's eastern edge: 180 degrees, or 360 where the layer's longitudes start at 0."""
        x, period = self._places(self.original)[:, 0], self.ground.period
        return period if np.nanmin(x) >= 0 and np.nanmax(x) > period / 2 else period / 2

    def check_on_earth(self) -> Bools:
        """Refuse a CRS in which most points are no place on earth. Otherwise, return those that are none."""
        is_off = np.isnan(self.metres[:, 0] + self.metres[:, 1])
        if is_off.mean() > 0.5:
            message = tr(
                "Coordinates such as ({:.10g}, {:.10g}) are no place on earth in the CRS {}. "
                "Check that X and Y are not swapped, and give the right CRS in the advanced parameters."
            )
            raise InputError(message.format(*self.original[is_off.argmax()], self.crs.userFriendlyIdentifier()))
        return is_off

    def to_metres(self, xy: Floats, group: Ints | int = 0) -> Floats:
        charts, x = self._charts, xy[:, 0]
        if np.isfinite(charts.cut).any():
            x = np.where(x < charts.cut[group], x + self.ground.period, x)
        across, shear, along = (scale[group] for scale in charts.scale)
        east, north = x - charts.origin[:, 0][group], xy[:, 1] - charts.origin[:, 1][group]
        metres = self.ground.north_up(np.column_stack([across * east, shear * east + along * north]))
        if charts.strips:
            bent, strip = self._in_strips(len(xy), group)
            metres[bent] = charts.strips.to_metres(self.ground.to_angles(xy[bent]), strip)
        return metres

    def to_layer(self, metres: Floats, group: Ints | int = 0) -> Floats:
        """The inverse of `to_metres`. A row of `self.metres` comes back exactly as it went in."""
        if self._is_metres:
            return np.array(metres, float)
        charts, period = self._charts, self.ground.period
        across, shear, along = (scale[group] for scale in charts.scale)
        flat = metres if self.ground.compass is None else metres @ self.ground.compass.T
        east = flat[:, 0] / across
        origin = np.broadcast_to(charts.origin[group], metres.shape)
        xy = origin + np.column_stack([east, (flat[:, 1] - shear * east) / along])
        if charts.strips:
            bent, strip = self._in_strips(len(xy), group)
            xy[bent] = self.ground.from_angles(charts.strips.to_angles(metres[bent], strip))
            if period:
                xy[bent, 0] = origin[bent, 0] + wrapped(xy[bent, 0] - origin[bent, 0], period)
        if np.isfinite(charts.cut).any():
            xy[(xy[:, 0] > self.seam) & np.isfinite(charts.cut[group]), 0] -= period
        source = self.find(metres, group)
        xy[source >= 0] = self.original[source[source >= 0]]
        return xy

    def find(self, metres: Floats, group: Ints | int = 0) -> Ints:
        """For each place, the index of a point of its group that lies exactly there, or -1."""
        known, order = self._index
        candidate = order[np.searchsorted(known[:-1], _hashes(metres, group))]
        return np.where(as_points(self.metres)[candidate] == as_points(metres), candidate, -1)

    def on_ground(self, metres: Floats, directions: Points, group: Ints | int = 0) -> Points:
        """What a step of one metre in each direction, at each place, really is: east plus i times grid north."""
        start = self.to_layer(metres, group)
        dx, dy = (self.to_layer(metres + as_xy(unit(directions)), group) - start).T
        if self.ground.period:
            dx = wrapped(dx, self.ground.period)
        across, shear, along = self.ground.scales(start)
        return as_points(self.ground.north_up(np.column_stack([across * dx, shear * dx + along * dy])))

    def regions(self) -> Ints:
        """For each point, a number that tells apart the far-flung parts of a group that no one plane can hold."""
        region = np.zeros(len(self.metres), np.intp)
        members, group = finite_members(self.metres, self._offsets, np.flatnonzero(self.distortion > MAX_DISTORTION))
        if len(members):
            xy = self.original[members]
            if self.ground.period:
                xy[xy[:, 0] < self._charts.cut[self.distortion > MAX_DISTORTION][group], 0] += self.ground.period
            region[members] = occupied_cells(xy, group, self.ground).parts()
        return region

    def _places(self, xy: Floats) -> Floats:
        if self.ground.is_geographic:
            is_usable = is_place(xy * self.ground.unit)
        elif xy.min(initial=0) > -MAX_COORDINATE and xy.max(initial=0) < MAX_COORDINATE:
            return xy
        else:
            is_usable = (np.abs(xy) < MAX_COORDINATE).all(axis=1)
        return xy if is_usable.all() else np.where(is_usable[:, None], xy, np.nan)

    def _in_strips(self, count: int, group: Ints | int) -> tuple[Ints, Ints]:
        strip = np.broadcast_to(self._charts.strip[group], count)
        bent = np.flatnonzero(strip != NO_STRIP)
        return bent, strip[bent]

    @property
    def _group_of_point(self) -> Ints | int:
        return runs.run_of_member(self._offsets) if len(self._offsets) > 2 else 0

    @cached_property
    def _index(self) -> tuple[np.ndarray, Ints]:
        hashes = _hashes(self.metres, self._group_of_point)
        order = np.argsort(hashes)
        return hashes[order], order


def _hashes(metres: Floats, group: Ints | int) -> np.ndarray:
    bits = np.add(metres, 0.0, order="C").view(np.uint64)  # adding zero turns -0 into 0
    bits ^= bits >> np.uint64(32)
    return bits[:, 0] * MIXERS[0] + bits[:, 1] * MIXERS[1] + np.atleast_1d(group).astype(np.uint64) * MIXERS[2]
