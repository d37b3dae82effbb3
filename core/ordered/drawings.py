"""Lines that were drawn as a network are streets side by side, not passes of one."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.chains import Chains

FEW = 6  # vertices; logs have more, and rounded ones meet exactly by chance
LINES_PER_JUNCTION = 4  # at most; street maps have about one


def is_noded(tracks: Chains, group: Ints) -> Bools:
    """For each of the groups, whether most of its tracks are short, and many end exactly on junctions."""
    count = np.bincount(group)
    is_short = (2 * np.bincount(group, tracks.sizes < FEW) > count) & (count > 1)
    if not is_short.any():
        return is_short
    own = runs.spread(group, tracks.offsets)
    is_end = np.zeros(len(own), bool)
    is_end[runs.edges(tracks.offsets, 1, 1)] = True
    at = np.flatnonzero(np.isin(tracks.points, tracks.points[is_end]))
    place = np.unique(tracks.points[at], return_inverse=True)[1]
    _, first, node = np.unique(runs.keys(own[at], 1.0 * place), return_index=True, return_inverse=True)
    is_junction = (np.bincount(node, 2 - is_end[at]) > 2) & (np.bincount(node, is_end[at]) > 0)
    junctions = np.bincount(own[at[first]], is_junction) - 2  # the passes of one path may share both ends
    return is_short & (LINES_PER_JUNCTION * junctions > count)
