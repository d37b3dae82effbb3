"""The plane, in metres, in which lines are fitted."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...core import runs
from ...core.arrays import Floats, Ints
from .ground import Ground, wrapped


class Frame:
    def __init__(
        self, xy: Floats, crs: QgsCoordinateReferenceSystem, offsets: Ints | None = None, *, as_drawn: bool = False
    ) -> None:
        self.crs, self.original, self.keeps_circles = crs, xy, True
        self._ground = ground = Ground(crs)
        offsets = np.array([0, len(xy)]) if offsets is None else offsets
        self._centres = np.zeros((len(offsets) - 1, 2))
        self._matrices = np.tile(np.eye(2) * ground.unit, (len(offsets) - 1, 1, 1))
        self._period = None
        if ground.is_on_earth:
            centres = xy[(offsets[:-1] + offsets[1:]) // 2]
            matrices = ground.jacobians(centres)
            if np.nanmax(np.abs(np.linalg.norm(matrices, axis=1) / ground.unit - 1)) > 0.01:
                self._centres, self._matrices, self.keeps_circles = centres, matrices, False
                self._period = None if as_drawn else ground.period
        self.metres = self.to_metres(xy, runs.run_of_member(offsets))

    def to_metres(self, xy: Floats, group: Ints | int = 0) -> Floats:
        steps = xy - self._centres[group]
        if self._period:
            steps[:, 0] = wrapped(steps[:, 0], self._period)
        return (self._matrices[group] @ steps[:, :, None])[:, :, 0]

    def to_layer(self, metres: Floats, group: Ints | int = 0) -> Floats:
        return (np.linalg.inv(self._matrices)[group] @ metres[:, :, None])[:, :, 0] + self._centres[group]
