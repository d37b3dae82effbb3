"""The checks that every public function makes on the caller's arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Ints, Points, as_points
from .errors import InputError
from .options import Role

FARTHEST = 1e12  # metres; a coordinate beyond it is a no-data value
NEAREST = 1e-20  # metres; less counts as zero, since its square could vanish


def checked_points(xy: ArrayLike) -> tuple[Points, Bools]:
    """(n, 2) coordinates as points, and which of them are usable."""
    coordinates = np.asarray(xy, float)
    if coordinates.ndim != 2 or coordinates.shape[1] != 2:
        raise InputError(f"The coordinates must have the shape (n, 2), not {coordinates.shape}.")
    size = np.abs(coordinates)
    if size.min(initial=1) < NEAREST:
        coordinates = np.where(size < NEAREST, 0, coordinates)
    return as_points(coordinates), (size[:, 0] < FARTHEST) & (size[:, 1] < FARTHEST)


def per_point(name: str, values: ArrayLike, kind: Any, size: int) -> np.ndarray:
    array = np.asarray(values, kind)
    if array.shape != (size,):
        raise InputError(f"`{name}` must have one entry for each of the {size} points, not the shape {array.shape}.")
    return array


def checked_roles(role: ArrayLike | None, size: int) -> Ints:
    values = np.zeros(size, np.int8) if role is None else per_point("role", role, np.int8, size)
    if role is not None and not np.isin(values, list(Role)).all():
        raise InputError("Each entry of `role` must be a `Role`.")
    return values


def checked_accuracy(accuracy: ArrayLike, size: int) -> np.ndarray:
    values = per_point("accuracy", accuracy, float, size)
    is_bad = ~(np.isfinite(values) & (values > 0))
    if is_bad.any():
        raise InputError(f"An accuracy must be a positive distance, not {values[is_bad][0]:g}.")
    return values
