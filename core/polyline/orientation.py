"""Which way a chain is fitted, and where a ring starts, so that the way it was walked changes nothing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, squared, turn_angle
from ..base.chains import Chains
from ..base.progress import Progress
from .breaks import find_pieces
from .pieces import Pricing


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


def starting_at_corners(chains: Chains, rings: Pricing, progress: Progress) -> Chains:
    """Each ring begins at a held point, or else at its clearest corner, since a ring's first cut cannot move."""
    track, pieces = rings.track, find_pieces(rings, None, progress)
    head, tail, sizes = pieces.offsets[:-1], pieces.offsets[1:] - 1, runs.sizes_of(pieces.offsets)
    offsets = np.searchsorted(head, track.offsets)
    heading, earlier = pieces.moments.heading(track.points[tail] - track.points[head]), runs.preceding(offsets)
    clarity = np.where(track.held[head], np.inf, np.abs(heading - heading[earlier]) * np.minimum(sizes, sizes[earlier]))
    starts, skipped = chains.offsets[:-1].copy(), np.cumsum(chains.sizes * ~chains.is_ring)
    starts[chains.is_ring] = track.index[head[runs.argmaxima(clarity, offsets)]] + skipped[chains.is_ring]
    return chains.with_points(runs.rotated(chains.offsets, starts), chains.offsets)
