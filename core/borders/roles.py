"""A person's rulings on vertices. One on a shared border binds every feature that has the vertex."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Ints, Points
from ..base.errors import InputError
from ..base.inputs import checked_roles
from ..base.options import Role
from ..base.progress import Progress
from ..tolerance.crossings import contacts, joined
from .coverage import Coverage
from .outlines import Outlines


def with_roles(coverage: Coverage, role: Ints, progress: Progress) -> Coverage:
    """The coverage noded, with the role of each given vertex obeyed."""
    points = coverage.given.points
    role = checked_roles(role, len(points))
    if (role > Role.DROP).any():
        raise InputError("Refitting keeps each feature whole, so the roles break and join do not apply.")
    pins = np.append(coverage.pins, points[(role == Role.CORNER) | (role == Role.HOLD)])
    coverage = replace(coverage, pins=pins, trusted=points[role == Role.KEEP]).noded(progress)
    return replace(coverage, outlines=_without(coverage.outlines, points[role == Role.DROP], coverage.firm, progress))


def _without(outlines: Outlines, dropped: Points, firm: Points, progress: Progress) -> Outlines:
    """The noded outlines, with the neighbours of each dropped vertex joined."""
    if not len(dropped):
        return outlines
    graph, points, offsets = outlines.graph, outlines.points, outlines.offsets
    first, last = offsets[:-1], offsets[1:] - 1
    is_dropped = np.isin(points, dropped)
    is_needed = (np.bincount(graph.edges.ravel())[graph.node] != 2) | np.isin(points, firm)
    is_needed[np.r_[first[~outlines.is_ring], last[~outlines.is_ring]]] = True
    left = runs.sums(~is_dropped, offsets, np.intp) - ~is_dropped[last]
    is_needed |= runs.spread((points[first] == points[last]) & (left < 3), offsets)
    _refuse(points[is_dropped & is_needed], "it is a junction, an end or fixed, or its ring needs it")

    # A ring that loses its first vertex starts, and ends, at the next one that stays.
    stays, moves = np.flatnonzero(~is_dropped), is_dropped[first]
    points, keep = points.copy(), ~is_dropped
    points[first[moves]] = points[last[moves]] = points[stays[np.searchsorted(stays, first[moves])]]
    keep[last] = True
    result = replace(outlines, points=points).keeping(keep)
    start, end = result.points[result.steps], result.points[result.steps + 1]
    is_new = (np.diff(np.flatnonzero(keep))[result.steps] > 1) | is_dropped[keep][result.steps + 1]
    pairs = joined(contacts(start, end, 0 * result.steps, progress, is_new))
    pairs = pairs[:, np.ptp(result.graph.edge[pairs], axis=0) > 0]  # neighbours share their new edge
    for middle in (start + end)[pairs[is_new[pairs]]] / 2:
        _refuse(dropped[[np.abs(dropped - middle).argmin()]], "the line would then cross another")
    return result


def _refuse(vertices: Points, cause: str) -> None:
    if len(vertices):
        raise InputError(f"The vertex at {vertices[0].real:.10g}, {vertices[0].imag:.10g} cannot be dropped: {cause}.")
