"""Lines that run side by side, which a tree ties together where nothing is."""

from __future__ import annotations

import numpy as np

from ..base.arrays import TINY, Bools, Ints, unit
from ..geometry.neighbours import Index
from .extension import TRAIL
from .graph import Network

# In spacings; a longer edge at a junction or across a U-turn must prove itself as a bridge.
RUNG, BARE_TURN, ROUND_TURN = 1.6, 1.5, 2.0
BESIDE = 5.0  # in spacings


def cut_rungs(network: Network) -> Network:
    """Remove the long edges that lead sideways onto a line, or back alongside one."""
    entry, walk = network.steps, network.walk[network.steps]
    place, (first, last) = network.places, network.ends[walk].T
    length = np.abs(place[entry + 1] - place[entry])
    back, ahead = np.maximum(entry - 4, first), np.minimum(entry + 5, last)
    others = ahead - back - 1
    spacing = (network.station[ahead] - network.station[back] - length) / np.maximum(others, 1)
    at_junction = ((entry == first) & (network.degree[walk, 0] > 2)) | (
        (entry + 1 == last) & (network.degree[walk, 1] > 2)
    )
    turns_back = (unit(place[entry] - place[back]) * unit(place[ahead] - place[entry + 1]).conj()).real < -0.9
    turns_back &= (back < entry) & (ahead > entry + 1)
    keep = np.ones(len(place), bool)
    # A real U-turn has a node in its bend.
    into, out = (
        place[entry] - place[np.maximum(entry - 1, first)],
        place[np.minimum(entry + 2, last)] - place[entry + 1],
    )
    is_bare = (unit(into) * unit(out).conj()).real < -0.75
    limit = np.where(at_junction, RUNG, np.where(turns_back, np.where(is_bare, BARE_TURN, ROUND_TURN), np.inf))
    keep[entry] = (length / (spacing + TINY) <= limit) | (others == 0)
    return network.rewired(keep)


def end_side_by_side(network: Network, walk: Ints, side: Ints) -> Bools:
    """The loose ends of parallel lines that stop together, as carriageways do at the edge of a survey."""
    trail = network.places[network.inward(np.arange(2 * TRAIL))[walk, side]]
    centre, spacing = trail[:, 1:TRAIL].mean(axis=1), network.end_spacing[walk, side, None]
    heading = unit(centre - trail[:, TRAIL:].mean(axis=1))
    group = network.nodes.group[network.path[network.ends[walk, side]]]
    distance, near = Index(centre, group).nearest(centre, group, 3)
    seen = (centre[near] - centre[:, None]) * heading[:, None].conj()
    is_parallel = ((heading[near] * heading[:, None].conj()).real > 0.95) & np.isfinite(distance)
    is_beside = (np.abs(seen.imag) > 1.2 * spacing) & (distance < BESIDE * spacing)
    # Two streets may also end together at a third.
    ahead = trail[:, :1] + heading[:, None] * spacing * np.array([2, 3.5])
    is_clear = (network.index.nearest(ahead.ravel(), group.repeat(2), 1)[0].reshape(-1, 2) > 1.2 * spacing).all(axis=1)
    return (is_parallel & is_beside).any(axis=1) & is_clear
