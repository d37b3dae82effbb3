"""A curve drawn with as few straight chords as hold it to a fraction of what the shots leave in doubt."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Points, unit
from .banded import shifted
from .curve import Curve
from .priors import PRIORS

SAGITTA = 0.15  # of the noise; chords then add about 1% to the error
QUARTERS = np.array([0.25, 0.5, 0.75])[:, None]
ROUNDS = 4


def stroke(curve: Curve, variance: Floats, is_vertex: Bools, is_last: Bools) -> tuple[Points, Floats]:
    """The vertices, and the place of each: the index of a shot, plus a share of the step after it.

    `is_vertex` marks the shots that must have one, and includes both ends of each stretch. `is_last` marks its end.
    """
    step = np.where(is_last, 1, curve.step)
    station = np.append(0, np.cumsum(step))
    sagitta = SAGITTA * np.sqrt(variance + curve.spread)
    # Across a gap, a curve bows only as far as the steps beside it could vouch for.
    beside = np.maximum(shifted(step * ~is_last, -1), shifted(step * ~is_last, 1))
    bow = np.minimum(1, PRIORS.leap * beside / step)
    # A chord of length l strays k l^2 / 8 from a curve of curvature k.
    backward = unit(shifted(curve.points, 1) - curve.points).conj()
    curvature = (np.abs((curve.bend * backward).imag) + np.abs((shifted(curve.bend, 1) * backward).imag)) / 2 * bow
    need = np.append(0, np.cumsum(step * np.sqrt(curvature / (8 * sagitta)) * ~is_last + 1e-6))
    fixed = np.flatnonzero(is_vertex)
    span = np.diff(need[fixed], append=need[fixed[-1]])
    count = np.maximum(np.rint(span), 1).astype(np.intp)
    part = runs.ranges(np.zeros_like(count), count)
    place = np.interp(np.repeat(need[fixed], count) + part * np.repeat(span / count, count), need, np.arange(len(need)))
    place[part == 0], is_fixed = fixed, part == 0

    def position(place: Floats) -> Points:
        shot = place.astype(np.intp)
        after, share = np.minimum(shot + 1, len(step) - 1), place - shot
        bulge = bow[shot] * ((2 - share) * curve.bend[shot] + (1 + share) * curve.bend[after])
        chord = curve.points[after] - curve.points[shot]
        return curve.points[shot] + share * (chord - (1 - share) * step[shot] ** 2 / 6 * bulge)

    index = np.arange(len(station))
    for done in range(ROUNDS + 1):
        vertices, along = position(place), np.interp(place, index, station)
        shot = place.astype(np.intp)
        length = (shifted(along, 1) - along) * ~is_last[shot]
        inner = np.interp(along + QUARTERS * length, station, index)
        normal = 1j * unit(shifted(vertices, 1) - vertices)
        strays = ((position(inner) - vertices) * normal.conj()).real * (length > 0)
        poor = np.flatnonzero(np.abs(strays).max(axis=0) > 2 * sagitta[shot])
        if done == ROUNDS or not len(poor):
            break
        place = np.insert(place, poor + 1, inner[np.abs(strays[:, poor]).argmax(axis=0), poor])
        is_fixed = np.insert(is_fixed, poor + 1, False)

    # Chords would all cut inside a bend. Each vertex moves out by their mean offset, by Milne's rule.
    area = (2 * strays[0] - strays[1] + 2 * strays[2]) / 3 * length * normal
    return vertices + ~is_fixed * (area + shifted(area, -1)) / (length + shifted(length, -1) + TINY), place
