"""What lines need to be right as drawn in a CRS that bends or tears them."""

from __future__ import annotations

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints, as_points, unit
from ...core.geometry.elements import Elements
from .frame import Frame
from .ground import wrapped

PROBES = (0.25, 0.5, 0.75)  # shares of a segment; the middle alone misses the S-curve across the equator
ROUNDS = 5
MAX_PIECES = 64  # in one round, so that pieces gather where the bend is
MAX_VERTICES = 50_000  # for one segment; more is asked only where the CRS cannot draw it at all
SPARE = 1.2  # more pieces than a parabola needs, which mostly saves a round


def densify(
    lines: Elements, group: Ints, frame: Frame, tolerance: float, is_kept: Bools | None = None
) -> tuple[Elements, Floats]:
    """Add vertices to straights until, drawn in the layer's CRS, they stray at most `tolerance` metres.

    `group` has an entry for each line, and `is_kept` marks the vertices whose segment is to stay whole. Also
    returns each vertex's place: the index of an old vertex plus a share of its segment.
    """
    vertices, offsets = lines.vertices, lines.offsets
    place = np.arange(len(vertices), dtype=float)
    is_open = runs.spread((frame.bends | frame.wraps)[group], offsets)
    is_open[offsets[1:] - 1] = False
    if is_kept is not None:
        is_open &= ~is_kept
    for _ in range(ROUNDS):
        starts = np.flatnonzero(is_open)
        if not len(starts):
            break
        stray = _straying(vertices[starts], vertices[starts + 1], runs.spread(group, offsets)[starts], frame)
        pieces = np.ones(len(vertices), np.intp)
        pieces[starts] = np.where(stray > tolerance, np.ceil(SPARE * np.sqrt(stray / tolerance)).clip(2, MAX_PIECES), 1)
        original = place.astype(np.intp)
        pieces[np.bincount(original, pieces)[original] > MAX_VERTICES] = 1
        bounds = runs.offsets_of(pieces)
        segment = runs.run_of_member(bounds)
        within = segment + (np.arange(len(segment)) - bounds[segment]) / pieces[segment]
        vertices, place = values_at(vertices, within), values_at(place, within)
        offsets, is_open = bounds[offsets], (pieces > 1)[segment]
    return Elements.of(vertices, offsets), place


def values_at(values: Floats, place: Floats) -> Floats:
    """Rows of `values`, interpolated at fractional indices. A whole index gives its row exactly."""
    index = place.astype(np.intp)
    result = values[index]
    between = np.flatnonzero(place > index)
    step = values[index[between] + 1] - result[between]
    result[between] += (step.T * (place - index)[between]).T
    return result


def cut_at_seam(coordinates: Floats, offsets: Ints, group: Ints, frame: Frame) -> tuple[Floats, Ints, Ints]:
    """Split lines, in the layer's CRS, where they cross the edge of the map.

    Returns the coordinates, the offsets of the parts in them, and the offsets of the lines in the parts.
    """
    period = frame.ground.period if frame.wraps.any() else 0  # which takes PROJ a while to find
    may_cross = runs.spread(frame.wraps[group], offsets)
    may_cross[offsets[1:] - 1] = False
    before = np.flatnonzero(may_cross[:-1] & (np.abs(np.diff(coordinates[:, 0])) > period / 2))
    if not len(before):
        return coordinates, offsets, np.arange(len(offsets))
    start, step = coordinates[before], coordinates[before + 1] - coordinates[before]
    is_eastward = step[:, 0] < 0
    step[:, 0] = wrapped(step[:, 0], period)
    edge = np.where(is_eastward, frame.seam, frame.seam - period)
    share = np.divide(edge - start[:, 0], step[:, 0], out=np.zeros(len(edge)), where=step[:, 0] != 0)
    ends = np.repeat(start + step * share[:, None], 2, axis=0)
    ends[::2, 0], ends[1::2, 0] = edge, 2 * frame.seam - period - edge
    lines = offsets + 2 * np.searchsorted(before, offsets)
    parts = np.sort(np.concatenate([lines, before + 2 + 2 * np.arange(len(before))]))
    return np.insert(coordinates, np.repeat(before + 1, 2), ends, axis=0), parts, np.searchsorted(parts, lines)


def _straying(start: Floats, end: Floats, group: Ints, frame: Frame) -> Floats:
    first = frame.to_layer(start, group)
    step = frame.to_layer(end, group) - first
    if frame.ground.period:
        step[:, 0] = np.where(frame.wraps[group], wrapped(step[:, 0], frame.ground.period), step[:, 0])
    chord = as_points(end - start)
    stray = np.zeros(len(start))
    for share in PROBES:
        drawn = first + share * step
        if np.any(frame.wraps):
            drawn[:, 0] -= np.where(frame.wraps[group] & (drawn[:, 0] > frame.seam), frame.ground.period, 0)
        local = as_points(frame.to_metres(drawn, group) - start) * unit(chord).conj()
        stray = np.fmax(stray, np.abs(local - local.real.clip(0, np.abs(chord))))
    return stray
