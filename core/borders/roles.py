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
from .coverage import Coverage
from .outlines import Outlines
from .sampling import Samples


def with_roles(coverage: Coverage, role: Ints, progress: Progress) -> Coverage:
    """The coverage noded, with the role of each given vertex obeyed."""
    points = coverage.given.points
    role = checked_roles(role, len(points))
    if (role > Role.DROP).any():
        raise InputError("Refitting keeps each feature whole, so the roles break and join do not apply.")
    pins = np.append(coverage.pins, points[(role == Role.CORNER) | (role == Role.HOLD)])
    coverage = replace(coverage, pins=pins, trusted=points[role == Role.KEEP]).noded(progress)
    return replace(coverage, outlines=_without(coverage.outlines, points[role == Role.DROP], coverage.firm))


def _without(outlines: Outlines, dropped: Points, firm: Points) -> Outlines:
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
    for edge in np.flatnonzero(is_new).tolist():
        a, b = start[edge], end[edge]
        if (_parts(a, b, start, end) & _parts(start, end, a, b)).any():
            _refuse(dropped[[np.abs(dropped - (a + b) / 2).argmin()]], "the line would then cross another")
    return result


def with_trusted(samples: Samples, coverage: Coverage) -> Samples:
    network, kept = coverage.network, coverage.trusted
    if not len(kept):
        return samples
    chains = samples.chains
    is_kept = np.isin(network.position(runs.run_of_member(chains.offsets), samples.station), kept)
    return replace(samples, chains=replace(chains, role=np.maximum(chains.role, is_kept * np.int8(Role.KEEP))))


def _parts(a: Points, b: Points, c: Points, d: Points) -> np.ndarray:
    """Whether c and d lie strictly on either side of the line through a and b."""
    sides = [(b - a).real * (own - a).imag - (b - a).imag * (own - a).real for own in (c, d)]
    return sides[0] * sides[1] < 0


def _refuse(vertices: Points, cause: str) -> None:
    if len(vertices):
        raise InputError(f"The vertex at {vertices[0].real:.10g}, {vertices[0].imag:.10g} cannot be dropped: {cause}.")
