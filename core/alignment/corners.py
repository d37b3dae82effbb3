"""Corners that stay where the polyline has them, because a short element beside them would be free to swing."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, turn_angle
from ..polyline.breaks import FEWEST
from ..polyline.details import CHANCE, GENTLE, PRECISE
from ..polyline.model import Model, Track


def shot_corners(track: Track, model: Model) -> Bools:
    """The vertices that lie on a point at which the survey turns too sharply for a curve.

    That point counts for only one of the elements that meet there.
    """
    first, stop = track.offsets[model.chain], track.offsets[model.chain + 1]
    around = first + (model.first_point - first + np.arange(-2, 2)[:, None]) % (stop - first)
    points = track.points[around]
    is_before = np.abs(points[1] - model.vertices) < np.abs(points[2] - model.vertices)
    before, shot, after = np.where(is_before, points[:3], points[1:])
    noise = (runs.sums(track.weights, track.offsets) / runs.sizes_of(track.offsets))[model.chain] ** -0.5
    is_precise = np.minimum(np.abs(shot - before), np.abs(after - shot)) > PRECISE * noise
    is_joint = track.is_ring[model.chain] | ~(model.is_first | model.is_last)
    is_sharp = np.abs(turn_angle(before, shot, after)) > GENTLE
    return is_joint & is_precise & is_sharp & (np.abs(shot - model.vertices) < CHANCE * noise)


def corners_of_stubs(model: Model) -> Bools:
    """The inner vertices at the ends of segments that have no point to spare."""
    is_stub = runs.sizes_of(model.point_offsets) <= FEWEST
    return (is_stub | np.roll(is_stub, 1)) & ~(model.is_first | model.is_last)
