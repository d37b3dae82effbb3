"""The points that the engine fits for each stretch of a network, and what it is told about them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.chains import FREE, Chains
from ..base.options import Role
from ..geometry.paths import ends_of
from ..model.priors import PRIORS
from .coverage import Coverage
from .cutting import Network
from .staircases import CORNER_ACCURACY, Stairs, stair_samples


@dataclass(frozen=True)
class Samples:
    chains: Chains  # each in its plane
    station: Floats  # (n,) as in `Network.edge_at`
    pinned: Ints  # the junctions that must not move


def sample(coverage: Coverage, stairs: Stairs, noise: Floats, frozen: Bools, walled: Bools) -> Samples:
    """The arrays are per chain. `walled` chains are fitted apart from the others."""
    network = coverage.network
    offsets, owner, ends = network.offsets, network.owner, ends_of(network.offsets)
    is_stair = (stairs.cell > 0)[owner]
    # Where a staircase was clipped, the clipping line's vertices are exact.
    is_clipped = is_stair & ~walled[owner] & (network.edges != 0) & ~stairs.on_grid
    held = np.isin(network.points, coverage.pins) | is_clipped | np.roll(is_clipped, 1)
    pinned = _pinned_junctions(network.junctions, 2 * network.zone + walled, held[ends] | frozen[:, None])
    held[ends[np.isin(network.junctions, pinned)]] = True
    may_go = _is_spike(network) & ~is_stair & (noise != 0)[owner] & ~np.isin(network.points, coverage.trusted)
    role = np.where(held, Role.HOLD, np.where(may_go, Role.NONE, Role.KEEP)).astype(np.int8)
    is_node = ~is_stair | held
    is_node[ends[~network.is_ring]], is_node[ends[network.is_ring, 1]] = True, False
    nodes = np.flatnonzero(is_node)

    chain, station = stair_samples(network, stairs)
    # With only its two ends, a noisy chain would count as exact and pin its junctions.
    bare = np.flatnonzero((network.edge_counts == 1) & (noise > 0) & (stairs.cell == 0))
    chain, station = np.r_[owner[nodes], chain, bare], np.r_[nodes - offsets[owner[nodes]], station, 0 * bare + 0.5]
    order, between = np.argsort(offsets[chain] + station, kind="stable"), (0, len(chain) - len(nodes))
    chain, station = chain[order], station[order]

    in_plane = network.junctions * (network.zone.max() + 1) + network.zone[:, None]
    junctions = np.unique(in_plane, return_inverse=True)[1].reshape(-1, 2)
    is_free = (np.bincount(junctions.ravel())[junctions] == 1) | network.is_ring[:, None]
    chains = replace(
        Chains.of(network.at(network.ground, chain, station), np.searchsorted(chain, np.arange(len(offsets)))),
        accuracy=np.pad(np.where(is_stair[nodes], CORNER_ACCURACY, 1), between, constant_values=1)[order],
        role=np.pad(role[nodes], between, constant_values=Role.KEEP)[order],
        noise=noise,
        is_ring=network.is_ring,
        junctions=np.where(is_free, FREE, junctions),
    )
    return Samples(chains, station, pinned)


def _is_spike(network: Network) -> Bools:
    """Somebody drew each vertex, so one may be an outlier only if the line darts out to it and straight back."""
    turns, angle, step = network.turns, network.turns.angle, network.spacing[network.owner]
    is_lone = (angle * turns.previous(angle) < 0) & (angle * turns.next(angle) < 0)
    return is_lone & (np.abs(angle) > np.pi / 2) & (np.abs(turns.arriving + turns.leaving) < 2 * PRIORS.leap * step)


def _pinned_junctions(junctions: Ints, zone: Ints, is_held: Bools) -> Ints:
    """Those at a held end, or whose chains lie in different planes."""
    any_zone = np.zeros(junctions.max() + 1, np.intp)
    any_zone[junctions] = zone[:, None]
    return np.unique(junctions[is_held | (any_zone[junctions] != zone[:, None])])
