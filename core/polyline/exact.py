"""Chains without noise keep their shape: only points exactly on a straight are left out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, segment_distance
from ..base.chains import Chains
from ..base.options import Role
from ..model.noise import rough_noise
from ..model.turns import Turns, rounding
from .condense import plain_track
from .fit import Fit
from .model import Model

PRECISION = 1e-6  # of the spacing; the nominal noise of exact points, for the stages that weigh them
MOST = 0.05  # metres; more would let arcs round off real corners
SMOOTH = 0.01  # of the spacing; roughness up to this is noise on a sparsely shot curve


def keep_shapes(chains: Chains, numbers: Ints, for_arcs: bool) -> Fit:
    """`numbers` names the chains for the caller."""
    floor = rounding(chains.points, chains.offsets)
    is_vertex = _corners(chains, runs.spread(floor, chains.offsets))
    if chains.is_ring.any():
        order = runs.rotated(chains.offsets, runs.argmaxima(is_vertex, chains.offsets))
        chains, is_vertex = chains.with_points(order, chains.offsets), is_vertex[order]
    is_vertex[chains.offsets[:-1]] = True

    model = _through(chains, is_vertex)
    # Turns too slight to see one by one can still add up to a curve.
    start, end = (runs.spread(ends, model.point_offsets) for ends in (model.vertices, np.roll(model.vertices, -1)))
    strays = segment_distance(chains.points, start, end) > runs.spread(4 * floor, chains.offsets)
    if strays.any():
        model = _through(chains, is_vertex | runs.spread(runs.maxima(strays, model.point_offsets), model.point_offsets))

    track = plain_track(chains, _nominal_noise(chains, floor, for_arcs), np.ones(len(is_vertex), bool))
    return Fit(numbers, replace(track, index=chains.source), model, np.full(len(chains), np.nan))


def _corners(chains: Chains, floor: Floats) -> Bools:
    first, last = chains.offsets[:-1], chains.offsets[1:] - 1
    before, after = np.roll(chains.points, 1), np.roll(chains.points, -1)
    before[first], after[last] = chains.points[last], chains.points[first]
    is_corner = (segment_distance(chains.points, before, after) > floor) | (chains.role >= Role.CORNER)
    is_corner[first[~chains.is_ring]] = is_corner[last[~chains.is_ring]] = True
    return is_corner


def _through(chains: Chains, is_vertex: Bools) -> Model:
    """The model with a vertex at each marked point. The end of an open chain must be marked."""
    first, end = chains.offsets[:-1], chains.offsets[1:]
    leads = is_vertex.copy()
    leads[end[~chains.is_ring & (chains.sizes > 1)] - 1] = False
    at = np.flatnonzero(leads)
    slots = np.searchsorted(at, chains.offsets)
    vertices = chains.points[np.insert(at, slots[1:], np.where(chains.is_ring, first, end - 1))]
    return Model.straight(vertices, slots + np.arange(len(slots)), np.insert(at, slots[1:], end))


def _nominal_noise(chains: Chains, floor: Floats, for_arcs: bool) -> Floats:
    steps = np.abs(np.diff(chains.points, prepend=0))
    steps[chains.offsets[:-1]] = 0
    spacing = runs.sums(steps, chains.offsets) / np.maximum(chains.sizes - 1, 1)
    noise = np.maximum(10 * floor, PRECISION * spacing)
    if for_arcs:
        rough = rough_noise(Turns(chains.points, chains.offsets))
        noise = np.where(rough < SMOOTH * spacing, np.maximum(np.minimum(rough, MOST), noise), noise)
    return runs.spread(np.fmax(noise, chains.noise), chains.offsets)
