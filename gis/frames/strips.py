"""Oblique Mercator projections, for groups over which the scale of their CRS varies too much."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Floats, Ints, Points, as_points, as_xy, unit

MAX_REACH = np.radians(170)  # along the strip from its centre; it tears at 180 degrees
POLE = 1 - 1e-12  # keeps a wild fix at the strip's own pole finite
LATITUDE_ROUNDS = 7  # each gains over two digits


@dataclass(frozen=True)
class Strips:
    """Each follows the great circle that fits its group best, on the conformal sphere, with north up at its centre."""

    axes: Floats  # (strips, 3, 3) unit vectors: to the centre, along the strip, and across it
    factor: Points  # (strips,) scales radians to metres, and turns north up
    distortion: Floats  # (strips,) the largest relative error of scale; infinite if the strip would tear
    eccentricity: float

    @classmethod
    def through(cls, angles: Floats, offsets: Ints, radius: float, eccentricity: float) -> Strips:
        """One strip for each run of longitudes and latitudes."""
        vectors = _to_sphere(angles, eccentricity)
        across = np.linalg.eigh(runs.sums(vectors[:, :, None] * vectors[:, None, :], offsets))[1][:, :, 0]
        along = np.cross(across, runs.sums(vectors, offsets))
        along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-12)
        axes = np.stack([np.cross(along, across), along, across], axis=1)
        places = _mercator(vectors, runs.spread(axes, offsets))
        stretch = np.sqrt(np.cosh(runs.maxima(np.abs(places.imag), offsets)))  # shared between middle and edge
        # The conformal sphere's own scale varies by half the squared eccentricity, from equator to pole.
        sphere = eccentricity**2 / 4
        factor = 1j * unit(along[:, 2] + 1j * across[:, 2]).conj() * radius * (1 - sphere) / stretch
        is_whole = (runs.maxima(np.abs(places.real), offsets) < MAX_REACH) & along.any(axis=1)
        return cls(axes, factor, np.where(is_whole, stretch - 1 + sphere, np.inf), eccentricity)

    def to_metres(self, angles: Floats, strip: Ints) -> Floats:
        return as_xy(_mercator(_to_sphere(angles, self.eccentricity), self.axes[strip]) * self.factor[strip])

    def to_angles(self, metres: Floats, strip: Ints) -> Floats:
        along, across = as_xy(as_points(metres) / self.factor[strip]).T
        local = np.column_stack([np.cos(along), np.sin(along), np.sinh(across)])
        x, y, z = np.einsum("nij,ni->jn", self.axes[strip], local)
        conformal = np.arctan2(z, np.hypot(x, y))
        isometric, latitude = np.arcsinh(np.tan(conformal)), conformal
        for _ in range(LATITUDE_ROUNDS):
            latitude = np.arctan(np.sinh(isometric + _flattening_term(latitude, self.eccentricity)))
        return np.column_stack([np.arctan2(y, x), latitude])


def _flattening_term(latitude: Floats, eccentricity: float) -> Floats:
    return eccentricity * np.arctanh(eccentricity * np.sin(latitude))


def _to_sphere(angles: Floats, eccentricity: float) -> Floats:
    longitude, latitude = angles.T
    isometric = np.arcsinh(np.tan(np.clip(latitude, -np.pi / 2, np.pi / 2))) - _flattening_term(latitude, eccentricity)
    return np.column_stack([np.cos(longitude), np.sin(longitude), np.sinh(isometric)]) / np.cosh(isometric)[:, None]


def _mercator(vectors: Floats, axes: Floats) -> Points:
    centre, along, across = np.einsum("nij,nj->in", axes, vectors)
    return np.arctan2(along, centre) + 1j * np.arctanh(np.clip(across, -POLE, POLE))
