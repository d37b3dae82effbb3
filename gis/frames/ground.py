"""Where a CRS's coordinates lie on the earth, and how large their units are there."""

from __future__ import annotations

from contextlib import nullcontext
from functools import cached_property

import numpy as np
from osgeo import gdal, osr
from qgis.core import QgsCoordinateReferenceSystem

from ...core.base.arrays import Bools, Floats, as_points, unit
from ...core.base.errors import InputError
from ..framework import tr

BLOCK = 50_000  # GDAL returns a Python tuple for each point
FARTHEST = 1e10  # in any CRS's units; PROJ can spin for hours on a coordinate far beyond it
COMPASS = {osr.OAO_East: (1, 0), osr.OAO_North: (0, 1), osr.OAO_West: (-1, 0), osr.OAO_South: (0, -1)}
UNITS = {"metre": 1.0, "foot": 0.3048, "US survey foot": 1200 / 3937}  # in metres, as parameters list them


class Ground:
    """Longitudes and latitudes are radians on the CRS's own ellipsoid, so no datum is ever shifted."""

    def __init__(self, crs: QgsCoordinateReferenceSystem) -> None:
        self._reference = osr.SpatialReference()
        if crs.isValid():
            self._reference.ImportFromWkt(crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED))
        self._reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        if crs.isValid() and self._reference.IsGeocentric():
            message = tr("{} is geocentric, so its X and Y are not a map. Run Reproject layer first.")
            raise InputError(message.format(crs.userFriendlyIdentifier()))
        self.is_geographic = crs.isValid() and bool(self._reference.IsGeographic())
        is_projected = crs.isValid() and bool(self._reference.IsProjected())
        self.is_on_earth = self.is_geographic or (is_projected and self._has_inverse())
        self.compass = self._compass() if is_projected else None
        # In radians or metres.
        self.unit: float = self._reference.GetAngularUnits() if self.is_geographic else self._reference.GetLinearUnits()
        if self.is_on_earth:
            self.radius: float = self._reference.GetSemiMajor()
            self.eccentricity = float(np.sqrt(1 - (self._reference.GetSemiMinor() / self.radius) ** 2))

    @property
    def height_unit(self) -> float:
        """In metres: that of the CRS's vertical part, or else that of its plan unless that is in degrees."""
        if self._reference.IsCompound():
            return self._reference.GetTargetLinearUnits("VERT_CS")
        return 1 if self.is_geographic else self.unit

    def to_angles(self, xy: Floats) -> Floats:
        """(n, 2) longitudes and latitudes; NaN where the coordinates are no place on earth."""
        angles = xy * self.unit if self.is_geographic else transformed(self._to_base, xy) * self._base_unit
        angles[~is_place(angles)] = np.nan
        return angles

    def from_angles(self, angles: Floats) -> Floats:
        if self.is_geographic:
            return angles / self.unit
        return transformed(self._from_base, angles / self._base_unit)

    def north_up(self, steps: Floats) -> Floats:
        """(..., 2) steps along x and y as steps east and north."""
        return steps if self.compass is None else steps @ self.compass

    def scales(self, xy: Floats) -> Floats:
        """(3, n) a, b and c, such that a small step (dx, dy) is a dx metres across grid north and b dx + c dy along."""
        angles = self.to_angles(xy)
        flat = 1 - (self.eccentricity * np.sin(angles[:, 1])) ** 2
        east = self.radius / np.sqrt(flat) * np.cos(angles[:, 1])  # metres per radian
        north = self.radius * (1 - self.eccentricity**2) / flat**1.5
        if self.is_geographic:
            return np.array([east, 0 * east, north]) * self.unit
        turns = (wrapped(self.to_angles(xy + metre) - angles, 2 * np.pi) for metre in np.eye(2) / self.unit)
        along_x, along_y = (as_points(turn * np.column_stack([east, north]) * self.unit) for turn in turns)
        relative = along_x * unit(along_y).conj()
        return np.array([np.abs(relative.imag), relative.real, np.abs(along_y)])

    @cached_property
    def period(self) -> float:
        """The change in x that goes once round the earth, if that is the same at all latitudes; otherwise 0."""
        if not self.is_on_earth:
            return 0
        if self.is_geographic:
            return round(2 * np.pi / self.unit, 6)
        longitude, latitude = np.meshgrid([-2.0, -1.9, 0.5, 0.6, 2.5, 2.6], [0.1, 1.0])
        x = self.from_angles(np.column_stack([longitude.ravel(), latitude.ravel()]))[:, 0]
        periods = (x[1::2] - x[::2]) * (2 * np.pi / 0.1)
        period = float(np.median(periods))
        return abs(period) if np.count_nonzero(np.abs(periods - period) < 1e-9 * abs(period)) >= 4 else 0

    def oblique_mercator(self, parameters: str) -> tuple[osr.CoordinateTransformation, osr.CoordinateTransformation]:
        """From degrees to that projection of this ellipsoid, and back."""
        degrees, plane = osr.SpatialReference(), osr.SpatialReference()
        for reference, projection in ((degrees, "longlat"), (plane, f"omerc {parameters}")):
            reference.ImportFromProj4(f"+proj={projection} +a={self.radius} +b={self._reference.GetSemiMinor()}")
        return osr.CoordinateTransformation(degrees, plane), osr.CoordinateTransformation(plane, degrees)

    def _compass(self) -> Floats | None:
        """Where x and y are not east and north, as in Krovak's grid, the matrix that turns rows of them into that."""
        axes = self._reference.GetDataAxisToSRSAxisMapping()[:2]
        matrix = np.array(
            [COMPASS.get(self._reference.GetAxisOrientation("PROJCS", axis - 1), (0, 0)) for axis in axes]
        )
        return matrix.astype(float) if np.linalg.det(matrix) and np.trace(matrix) < 2 else None

    def _has_inverse(self) -> bool:
        """A grid that PROJ cannot undo is taken at face value."""
        try:
            self._to_base.TransformPoints([(0.0, 0.0)])
        except (RuntimeError, TypeError, AttributeError):  # GDAL raises, or returns a hollow object
            return False
        return True

    @cached_property
    def _base(self) -> osr.SpatialReference:
        base = self._reference.CloneGeogCS()
        base.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        return base

    @cached_property
    def _base_unit(self) -> float:
        return self._base.GetAngularUnits()

    @cached_property
    def _to_base(self) -> osr.CoordinateTransformation:
        return osr.CoordinateTransformation(self._reference, self._base)

    @cached_property
    def _from_base(self) -> osr.CoordinateTransformation:
        return osr.CoordinateTransformation(self._base, self._reference)


def transformed(operation: osr.CoordinateTransformation, xy: Floats) -> Floats:
    result = np.full(xy.shape, np.nan)
    finite = np.flatnonzero((np.abs(xy) < FARTHEST).all(axis=1))
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        # Where another plugin has turned exceptions on, one point outside the projection would fail them all.
        with getattr(osr, "ExceptionMgr", nullcontext)(False):  # since GDAL 3.7
            for start in range(0, len(finite), BLOCK):
                block = finite[start : start + BLOCK]
                result[block] = np.array(operation.TransformPoints(xy[block].tolist()))[:, :2]
    finally:
        gdal.PopErrorHandler()
    result[np.isinf(result)] = np.nan
    return result


def wrapped(values: Floats, period: float) -> Floats:
    """The values, moved by whole periods to within half a period of zero."""
    return values - period * np.round(values / period)


def is_place(angles: Floats) -> Bools:
    """Longitudes may run from 0 to 360 degrees, or on past the antimeridian."""
    return (np.abs(angles[:, 0]) <= 3 * np.pi) & (np.abs(angles[:, 1]) <= np.pi / 2 + 1e-9)
