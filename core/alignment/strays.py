"""Small blunders on a curve. The polyline's chords hide them from its review, and they would buy an element."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, unit
from ..polyline.model import Track

REACH = 4  # neighbours on each side
SUSPECT, STRAY = 3.0, 3.5  # standard deviations off the neighbours' chord, and off their parabola
SMOOTH = 15.0  # chi-square; neighbours that miss their own parabola by more go round a corner
FAINT = 1e-3  # of a point's weight


def discount_strays(track: Track, is_chosen: Bools) -> Track:
    """The track with next to no weight on the lone points of the chosen chains that stand off a smooth stretch."""
    points, weights = track.points, track.weights
    is_suspect = runs.spread(is_chosen, track.offsets) & ~track.held
    aside = ((points[1:-1] - points[:-2]) * unit(points[2:] - points[:-2]).conj()).imag
    is_suspect[1:-1] &= aside * aside * weights[1:-1] > SUSPECT**2
    is_suspect[runs.edges(track.offsets, REACH, REACH)] = False
    at = np.flatnonzero(is_suspect)

    around = at[:, None] + np.r_[-REACH:0, 1 : REACH + 1]
    chord = points[around[:, -1:]] - points[around[:, :1]]
    local, root = (points[around] - points[at, None]) * unit(chord).conj(), np.sqrt(weights[around])
    design = (local.real / (np.abs(chord) + TINY))[..., None] ** np.arange(3) * root[..., None]
    inverse, heights = np.linalg.pinv(design), (local.imag * root)[..., None]
    parabola = inverse @ heights
    misfit = ((heights - design @ parabola) ** 2).sum(axis=(1, 2))
    variance = 1 / weights[at] + (inverse[:, 0] ** 2).sum(axis=1)
    strays = at[(misfit < SMOOTH) & (parabola[:, 0, 0] ** 2 > STRAY**2 * variance)]
    weights = weights.copy()
    weights[strays] *= FAINT
    return replace(track, weights=weights)
