"""From points in no order to chains: nodes, a pruned forest, bridges, junctions, and each point's place."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Ints
from ..base.chains import Chains
from ..base.options import FitOptions
from ..base.progress import Progress
from ..geometry.neighbours import Index, distinct
from .assignment import chains_along
from .bridges import bridge, extend, join_touching_corners
from .clutter import shed_clutter, trim_ends
from .forest import grow_forest
from .junctions import centre_junctions
from .nodes import Nodes, condense
from .tidying import tidy
from .width import estimate_width

FARTHEST = 1e15  # in widths; beyond it a coordinate cannot resolve one


def trace_chains(groups: Chains, options: FitOptions, reason: Ints, progress: Progress) -> tuple[Chains, Ints, Ints]:
    """Chains from the positions of each group's points; each chain's group; and all points' order along the chains.

    Clutter and duplicates are on no chain, and are marked in `reason`, by their source.
    """
    points, group = groups.points, runs.run_of_member(groups.offsets)
    kept = distinct(points, group)
    points, group = points[kept], group[kept]
    if options.noise:  # the width of a group's lines is its unit of length
        width = np.full(len(groups), options.noise)
    else:
        width = estimate_width(points, runs.offsets_of(np.bincount(group, minlength=len(groups))), progress)[0]
    progress.check()
    near = np.flatnonzero(np.abs(points) < FARTHEST * width[group])
    ones = np.ones(len(near))
    nodes = condense(Nodes(points[near] / width[group[near]], ones, ones, group[near]), progress)
    progress.reach(0.2)
    index = Index(nodes.place, nodes.group)
    network = grow_forest(nodes, index, progress.part(0.2, 0.7))
    max_gap = options.max_gap / width if options.max_gap else None
    network = bridge(extend(trim_ends(shed_clutter(network, is_bridged=False)), index), max_gap)
    progress.check()
    network = shed_clutter(tidy(join_touching_corners(network)), is_bridged=True)
    network = trim_ends(centre_junctions(tidy(bridge(network, max_gap))))
    return chains_along(network, width, groups, options, reason, progress.part(0.8, 1))
