"""Which way a chain is fitted, and where a ring starts, so that the way it was walked changes nothing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, segment_distance, squared, turn_angle
from ..base.chains import Chains
from .model import Model, Track


def runs_backwards(chains: Chains) -> Bools:
    """A direction for each chain that depends on its shape alone, so that reversing the input changes nothing."""
    points, offsets = chains.points, chains.offsets
    centre = runs.sums(points, offsets) / chains.sizes
    backwards = squared(points[offsets[:-1]] - centre) > squared(points[offsets[1:] - 1] - centre)
    if chains.is_ring.any():
        centred = points - runs.spread(centre, offsets)
        area = runs.sums((centred.conj() * centred[runs.following(offsets)]).imag, offsets)
        backwards = np.where(chains.is_ring, area < 0, backwards)
    return backwards


def in_canonical_order(chains: Chains, backwards: Bools) -> Chains:
    """Rings also start where their shape says: in their straightest stretch, clear of corners and blunders."""
    order, offsets = runs.members(chains.offsets, np.arange(len(chains)), backwards)
    if chains.is_ring.any():
        points = chains.points[order]
        ahead, behind = runs.following(offsets), runs.preceding(offsets)
        turning = np.abs(turn_angle(points[behind], points, points[ahead]))
        for _ in range(2):
            turning = turning + turning[ahead] + turning[behind]
        order = order[runs.rotated(offsets, np.where(chains.is_ring, runs.argmaxima(-turning, offsets), offsets[:-1]))]
    junctions = np.where(backwards[:, None], chains.junctions[:, ::-1], chains.junctions)
    return replace(chains.with_points(order, offsets), junctions=junctions)


def starting_at_corners(chains: Chains, track: Track, model: Model) -> Chains:
    """Each ring begins at a held point, or else at its clearest corner, since a ring's first cut cannot move."""
    if not chains.is_ring.any():
        return chains
    sizes = runs.sizes_of(model.point_offsets)
    turn = np.abs(np.sin(turn_angle(np.roll(model.vertices, 1), model.vertices, np.roll(model.vertices, -1)) / 2))
    clarity = np.where(model.is_held(track), np.inf, turn * np.minimum(sizes, np.roll(sizes, 1)))
    clarity[model.is_last] = -1
    vertex = runs.argmaxima(clarity, model.offsets)
    corner = track.index[model.first_point[vertex]]
    # The point before it may have been doubted, and belong to the leg after it.
    around = model.vertices[vertex + np.arange(-1, 2)[:, None]]
    to_before, to_after = segment_distance(chains.points[corner - 1], around[:2], around[1:])
    corner -= (to_after < to_before) & ~model.is_first[vertex] & ~chains.held[corner]
    order = runs.rotated(chains.offsets, np.where(chains.is_ring, corner, chains.offsets[:-1]))
    return chains.with_points(order, chains.offsets)
