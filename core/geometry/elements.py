"""The geometry of segments that may be circular arcs.

A segment is its two ends and its sweep, the radians that it turns to the left: zero on a straight, and
short of a full turn on an arc. Arguments are (n,) arrays that match entry by entry.
"""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Points, as_points, as_xy, squared, unit
from ..base.results import Polylines

MIN_STROKE_ANGLE = np.radians(0.05)  # bounds the vertices of a huge arc; it strays 1e-7 of the radius
MAX_STROKE_ANGLE = np.radians(10)  # keeps a tiny arc round


def lengths(start: Points, end: Points, sweep: Floats) -> Floats:
    chord = np.abs(end - start)
    return chord / np.sinc(sweep / (2 * np.pi)) if sweep.any() else chord


def curvatures(start: Points, end: Points, sweep: Floats) -> Floats:
    """One over the radius, positive to the left."""
    return 2 * np.sin(sweep / 2) / np.maximum(np.abs(end - start), TINY)


def position(start: Points, end: Points, sweep: Floats, share: Floats | float) -> Points:
    """The point at `share` of each segment's length."""
    reach = (end - start) * share
    if not sweep.any():
        return start + reach
    turns = sweep / (2 * np.pi)
    return start + reach * (np.sinc(turns * share) / np.sinc(turns)) * np.exp(0.5j * sweep * (share - 1))


def locate(points: Points, start: Points, end: Points, sweep: Floats) -> tuple[Floats, Floats]:
    """Each point's distance along its segment from the start, not clamped to it, and its offset to the left."""
    local = (points - start) * unit(end - start).conj()
    along, left = local.real, local.imag
    bent = np.flatnonzero(sweep)
    if len(bent):
        chord, half = np.abs(end[bent] - start[bent]), sweep[bent] / 2
        # Measure from the arc's middle, so that the angle wraps as far from both ends as it can.
        from_middle = local[bent] - chord / 2 * (1 - 1j * np.tan(half / 2))
        along[bent], left[bent] = locate_on_circle(from_middle, 2 * np.sin(half) / np.maximum(chord, TINY))
        along[bent] += chord / 2 / np.sinc(half / np.pi)
    return along, left


def locate_on_circle(points: Points, curvature: Floats) -> tuple[Floats, Floats]:
    """As `locate`, on circles that leave the origin eastward. It stays exact as the curvature goes to zero."""
    curvature = curvature + TINY
    ahead, inward = curvature * points.real, 1 - curvature * points.imag
    left = (2 * points.imag - curvature * squared(points)) / (1 + np.sqrt(ahead * ahead + inward * inward))
    return np.arctan2(ahead, inward) / curvature, left


def middles(polylines: Polylines) -> Floats:
    """(v, 2) the middle of the arc that leaves each vertex; NaN on a straight."""
    start = as_points(polylines.vertices)
    middle = as_xy(position(start, np.roll(start, -1), polylines.sweep, 0.5))
    return np.where(polylines.sweep[:, None] != 0, middle, np.nan)


def stroke(polylines: Polylines, tolerance: float) -> Polylines:
    """The same lines in straights only, which stray at most `tolerance` from the arcs. Every vertex is kept."""
    return stroke_with_places(polylines, tolerance)[0] if polylines.sweep.any() else polylines


def stroke_with_places(polylines: Polylines, tolerance: float) -> tuple[Polylines, Floats]:
    """As `stroke`, with each new vertex's place: the index of an old vertex plus a share of its segment."""
    start, sweep = as_points(polylines.vertices), polylines.sweep
    end = np.roll(start, -1)
    # A chord over the angle a strays r a^2 / 8 from its arc.
    step = np.sqrt(8 * tolerance * np.abs(curvatures(start, end, sweep)))
    pieces = np.maximum(np.ceil(np.abs(sweep) / np.clip(step, MIN_STROKE_ANGLE, MAX_STROKE_ANGLE)), 1)
    offsets = runs.offsets_of(pieces.astype(np.intp))
    segment = runs.run_of_member(offsets)
    share = (np.arange(len(segment)) - offsets[segment]) / pieces[segment]
    vertices = position(start[segment], end[segment], sweep[segment], share)
    return Polylines(as_xy(vertices), offsets[polylines.offsets], np.zeros(len(vertices))), segment + share
