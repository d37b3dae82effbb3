"""Where two ways part at a shallow angle, the first to be laid takes in the passes of both for some way."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Ints, cross, unit
from ..graph import Network
from .matching import ALIGNED, MEMORY

FLATTEST = 0.02  # radians; ways that part more slowly are side by side


def tapered(network: Network) -> Network:
    """The other would join it by a rung. So the fork moves back along its trunk, to where that branch points."""
    end: Ints = np.flatnonzero(network.degree.ravel() == 3)
    end = end[np.argsort(network.path[network.ends].ravel()[end], kind="stable")].reshape(-1, 3)
    if not len(end):
        return network
    rank = np.arange(3 * MEMORY)
    entries = network.inward(rank).reshape(-1, len(rank))[end]
    place = network.places[entries]
    heading = unit(place[..., MEMORY] - place[..., 1])
    fork, branch = np.arange(len(end)), np.abs(cross(heading, place[..., 1] - place[..., 0])).argmax(axis=1)
    cosine = (heading * heading[fork, branch, None].conj()).real
    trunk = cosine.argmin(axis=1)
    miss = np.abs(cross(heading[fork, branch, None], place[fork, trunk] - place[fork, branch, 1:2]))
    # The trunk may have a fork at its other end too.
    miss[2 * rank >= runs.sizes_of(network.offsets)[end[fork, trunk] // 2, None] - 1] = np.inf
    back = (miss + FLATTEST * rank).argmin(axis=1)
    moves = (np.abs(cosine) > ALIGNED).all(axis=1) & ((cosine > 0).sum(axis=1) == 2) & (back > 0)
    path = network.path.copy()
    path[entries[fork, branch, 0][moves]] = network.path[entries[fork, trunk, back][moves]]
    return Network.of_edges(network.nodes, path[network.steps], path[network.steps + 1])
