"""Array types, and points in the plane as complex numbers.

Public functions take and return (n, 2) arrays. Inside, x + iy is both shorter and faster: a product
rotates, `abs` measures, and `along * conj(direction)` gives the along-track and leftward parts at once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray  # noqa: TID251

    Floats = NDArray[np.floating[Any]]
    Ints = NDArray[np.integer[Any]]
    Bools = NDArray[np.bool_]
    Points = NDArray[np.complexfloating[Any, Any]]
else:  # numpy 1.20 cannot subscript its types
    Floats = Ints = Bools = Points = np.ndarray

TINY = 1e-150  # guards a divisor, and still has a square


def as_points(xy: Floats) -> Points:
    """(n, 2) coordinates as (n,) complex numbers, without a copy where the layout allows."""
    return np.ascontiguousarray(xy, np.float64).view(np.complex128)[..., 0]


def as_xy(points: Points) -> Floats:
    """The inverse of `as_points`."""
    return np.ascontiguousarray(points, np.complex128)[..., None].view(np.float64)


def rolled(values: np.ndarray, by: int) -> np.ndarray:
    """`np.roll` along the last axis, in a fifth of its time on short arrays."""
    return np.concatenate((values[..., -by:], values[..., :-by]), -1)


def squared(vectors: Points) -> Floats:
    return vectors.real * vectors.real + vectors.imag * vectors.imag


def weighted_sums(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`weights @ values` for a vector of values, without BLAS, whose threads stall for seconds on a busy machine."""
    return np.einsum("...i,...i", weights, values)


def unit(vectors: Points) -> Points:
    """Vectors scaled to length one; a zero vector points east."""
    length = np.abs(vectors)
    is_zero = length <= TINY**2  # or so short that its inverse may overflow
    return (vectors + is_zero) * (1 / (length + is_zero))


def nearest_share(offset: Points, chord: Points) -> Floats:
    """How far along each chord, from 0 to 1, it comes nearest to the place at `offset` from its start."""
    return np.minimum(np.maximum((offset * chord.conj()).real / (squared(chord) + TINY), 0), 1)


def segment_distance(points: Points, start: Points, end: Points) -> Floats:
    """Distance from each point to its own straight segment."""
    chord, offset = end - start, points - start
    return np.abs(offset - chord * nearest_share(offset, chord))


def turn_angle(before: Points, at: Points, after: Points) -> Floats:
    """Radians that a path through three points turns to the left."""
    return np.angle((after - at) * (at - before).conj())


def azimuth(directions: Points) -> Floats:
    """Degrees clockwise from the y axis, from 0 up to 360."""
    # The second remainder catches a tiny negative angle, which the first rounds up to 360.
    return np.degrees(np.arctan2(directions.real, directions.imag)) % 360 % 360


def cross(first: Points, second: Points) -> Floats:
    """Positive where `second` points to the left of `first`."""
    return first.real * second.imag - first.imag * second.real
