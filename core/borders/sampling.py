"""The points that the engine fits for each stretch of a network, and what it is told about them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import FREE, Chains
from ..base.options import Role
from ..model.priors import PRIORS
from . import staircases
from .cutting import Network
from .metric import Metric
from .staircases import Stairs


@dataclass(frozen=True)
class Samples:
    chains: Chains  # each in its plane
    station: Floats  # (n,) as in `Network.position`
    pinned: Ints  # the junctions that must not move


def sample(
    network: Network,
    plane: Metric,
    zone: Ints,
    stairs: Stairs,
    noise: Floats,
    frozen: Bools,
    held: Bools,
    walled: Bools,
) -> Samples:
    """`held` is per point of the network, and the rest per chain. `walled` chains are fitted apart from the others."""
    offsets, owner = network.offsets, network.owner
    station = np.arange(len(owner)) - offsets[owner]
    is_first, is_last = station == 0, station == network.edge_counts[owner]
    is_stair = (stairs.cell > 0)[owner]
    # Where a staircase was clipped, the clipping line's vertices are exact.
    is_clipped = is_stair & ~walled[owner] & ~is_last & ~stairs.on_grid
    held = held | is_clipped | np.roll(is_clipped, 1)
    pinned = _pinned_junctions(network, 2 * zone + walled, frozen, held)
    held[np.column_stack([offsets[:-1], offsets[1:] - 1])[np.isin(network.junctions, pinned)]] = True
    is_ring = network.is_ring[owner]
    nodes = np.flatnonzero((~is_stair | held | ((is_first | is_last) & ~is_ring)) & ~(is_last & is_ring))

    chain, stations = staircases.stair_samples(network, stairs, plane)
    # With only its two ends, a noisy chain would count as exact and pin its junctions.
    bare = np.flatnonzero((network.edge_counts == 1) & (noise > 0) & (stairs.cell == 0))
    chain, stations = np.append(chain, bare), np.append(stations, np.full(len(bare), 0.5))
    accuracy = np.concatenate([np.where(is_stair[nodes], staircases.CORNER_ACCURACY, 1), np.ones(len(chain))])
    held = np.concatenate([held[nodes], np.zeros(len(chain), bool)])
    chain, stations = np.concatenate([owner[nodes], chain]), np.concatenate([station[nodes], stations])
    order = np.argsort(offsets[chain] + stations, kind="stable")
    chain, stations = chain[order], stations[order]

    points = plane.take(chain).to_ground(network.position(chain, stations))
    junctions = np.unique(network.junctions * (zone.max() + 1) + zone[:, None], return_inverse=True)[1].reshape(-1, 2)
    is_free = (np.bincount(junctions.ravel())[junctions] == 1) | network.is_ring[:, None]
    chains = replace(
        Chains.of(points, np.searchsorted(chain, np.arange(len(offsets)))).holding(held[order]),
        accuracy=accuracy[order],
        noise=noise,
        is_ring=network.is_ring,
        junctions=np.where(is_free, FREE, junctions),
    )
    return Samples(_with_far_ends_kept(chains), stations, pinned)


def _with_far_ends_kept(chains: Chains) -> Chains:
    """A long first or last edge was drawn. Were its end fitted as an outlier, putting it back would bend the line."""
    steps, role = np.abs(runs.steps(chains.points, chains.offsets)), chains.role.copy()
    first, last = chains.offsets[:-1], chains.offsets[1:] - 1
    is_far = (
        steps[np.array([first, last - 1])] >= 2 * PRIORS.leap * runs.quantiles(steps, chains.offsets)
    ) & ~chains.is_ring
    ends = np.array([first, last])[is_far]
    role[ends] = np.maximum(role[ends], Role.KEEP)
    return replace(chains, role=role)


def _pinned_junctions(network: Network, zone: Ints, frozen: Bools, held: Bools) -> Ints:
    """Those that are held, that a frozen chain ends in, or whose chains lie in different planes."""
    junctions, offsets = network.junctions, network.offsets
    is_held = held[np.column_stack([offsets[:-1], offsets[1:] - 1])]
    any_zone = np.zeros(junctions.max() + 1, np.intp)
    any_zone[junctions] = zone[:, None]
    return np.unique(junctions[is_held | frozen[:, None] | (any_zone[junctions] != zone[:, None])])
