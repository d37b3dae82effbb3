"""Oblique Mercator projections, for groups over which the scale of their CRS varies too much."""

from __future__ import annotations

import numpy as np

from ...core.base import runs
from ...core.base.arrays import TINY, Floats, Ints
from .ground import Ground, transformed

MAX_REACH = np.radians(85)  # along the strip from its centre; PROJ may tear it at 90 degrees
STEEPEST = 89.99  # degrees; PROJ takes no centre at a pole, and no strip due east


class Strips:
    """One for each run of longitudes and latitudes: along the great circle that fits best, north up at its centre."""

    def __init__(self, angles: Floats, offsets: Ints, ground: Ground) -> None:
        longitude, latitude = angles.T
        vectors = np.column_stack([np.cos(longitude), np.sin(longitude), np.tan(latitude)]) * np.cos(latitude)[:, None]
        across = np.linalg.eigh(runs.sums(vectors[:, :, None] * vectors[:, None, :], offsets))[1][:, :, 0]
        along = np.cross(across, runs.sums(vectors, offsets))
        along /= np.linalg.norm(along, axis=1, keepdims=True) + TINY
        centre = np.cross(along, across)
        ahead, aside = (np.sum(vectors * runs.spread(axis, offsets), axis=1) for axis in (centre, across))
        stretch = (1 - runs.maxima(aside**2, offsets).clip(0, 1) + TINY) ** -0.25  # shared between middle and edge
        # The largest relative error of scale; infinite if the strip would tear.
        self.distortion = np.where(runs.minima(ahead, offsets) > np.cos(MAX_REACH), stretch - 1, np.inf)
        tilts = np.degrees([np.arcsin(centre[:, 2].clip(-1, 1)), np.arctan(across[:, 2] / (along[:, 2] + TINY))])
        meridians = np.degrees(np.arctan2(centre[:, 1], centre[:, 0]))
        self._operations = [
            ground.oblique_mercator(f"+lat_0={lat} +alpha={alpha} +lonc={lon} +k={scale}") if scale > 0 else ()
            for lat, alpha, lon, scale in zip(*tilts.clip(-STEEPEST, STEEPEST), meridians, 1 / (1 + self.distortion))
        ]

    def to_metres(self, angles: Floats, strip: Ints) -> Floats:
        return self._each(np.degrees(angles), strip, 0)

    def to_angles(self, metres: Floats, strip: Ints) -> Floats:
        return np.radians(self._each(metres, strip, 1))

    def _each(self, xy: Floats, strip: Ints, direction: int) -> Floats:
        result, order = np.empty(xy.shape), np.argsort(strip, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(strip[order])) + 1) if len(xy) else []:
            result[members] = transformed(self._operations[strip[members[0]]][direction], xy[members])
        return result
