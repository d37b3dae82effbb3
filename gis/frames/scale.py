"""How large a layer's units are on the ground, from place to place."""

from __future__ import annotations

import numpy as np

from ...core.base.arrays import Floats, as_points
from ...core.borders.metric import Jacobians
from .charts import MAX_DISTORTION
from .ground import Ground

SAMPLES = 500  # vertices at which a projection is checked for being true to scale
CELL_METRES = 5000  # within this, no projection's scale changes enough to matter
NEAREST_POLE = 89.9  # degrees; at the pole itself a degree of longitude has no length


def scale_of(xy: Floats, ground: Ground) -> tuple[Jacobians | None, bool]:
    """The core's `jacobians` for these coordinates, and whether the CRS draws a circle as a circle."""
    if ground.is_geographic:
        limit = np.array([np.inf, np.radians(NEAREST_POLE) / ground.unit])
        return lambda places: _matrices(np.clip(places, -limit, limit), ground), False
    if ground.is_on_earth:
        sampled = _matrices(xy[:: len(xy) // SAMPLES + 1], ground)
        sampled = sampled[np.isfinite(sampled).all(axis=(1, 2))]
        if (np.abs(np.linalg.svd(sampled, compute_uv=False) / ground.unit - 1) > MAX_DISTORTION).any():
            return lambda places: _by_cell(places, ground, sampled[0]), False
    if ground.unit == 1 and ground.compass is None:
        return None, True
    return lambda places: np.broadcast_to(ground.north_up(np.eye(2)).T * ground.unit, (len(places), 2, 2)), True


def _matrices(xy: Floats, ground: Ground) -> Floats:
    across, shear, along = ground.scales(xy)
    steps = np.column_stack([across, shear, np.zeros(len(xy)), along]).reshape(-1, 2, 2)
    return ground.north_up(steps).transpose(0, 2, 1)


def _by_cell(xy: Floats, ground: Ground, beyond_edge: Floats) -> Floats:
    """Projecting every vertex would take longer than fitting them."""
    cells = as_points(np.floor(xy * (ground.unit / CELL_METRES)))
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    matrices = _matrices(xy[first], ground)
    matrices[~np.isfinite(matrices).all(axis=(1, 2))] = beyond_edge
    return matrices[cell]
