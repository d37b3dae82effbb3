"""From laid lines to a network. Lines meet only where a pass goes from one to the other, so a bridge is no junction."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Floats, Ints
from ...base.progress import Progress
from ...base.results import NONE
from ...geometry.paths import Paths, ring_areas
from ..bridges import bridge
from ..graph import Network
from ..junctions import SHORT, centre_junctions, merge_junctions
from ..nodes import Nodes
from .forks import tapered
from .matching import ALIGNED, SHORTEST, SIGHT, STEP
from .pruning import DETOUR, MAJORITY, ONWARD, Support, is_needed, pruned, without_short_cuts
from .sampling import Samples

SLENDER = 50.0  # a ring's length over its breadth


def link(lines: Paths, passes: Floats, node: Ints, samples: Samples, farthest: Floats, progress: Progress) -> Network:
    """The weight of each node is its number of passes. `farthest` is how far each group's passes can stray."""
    nodes = Nodes(lines.place, passes, np.full(len(passes), 1 / STEP), lines.group)
    if not len(passes):
        return Network(nodes, lines.group, lines.offsets)
    at = np.flatnonzero(node != NONE)
    start, end = node[at[:-1]], node[at[1:]]
    leaves = (lines.path[start] != lines.path[end]) | (np.abs(end - start) > 2 * (np.diff(at) + SIGHT))
    leaves &= (np.diff(samples.paths.path[at]) == 0) & (np.diff(at) < 3 * SIGHT)
    ends, count = np.unique(np.sort(np.column_stack([start, end])[leaves], axis=1), axis=0, return_counts=True)
    # A few of many passes that slip from a line to one beside it have only drifted.
    is_beside = np.abs((lines.tangent[ends[:, 0]] * lines.tangent[ends[:, 1]].conj()).real) > ALIGNED
    is_slip = is_beside & (MAJORITY * count < passes[ends].min(axis=1)) & ~np.isin(ends, lines.ends).any(axis=1)
    ends, count = ends[~is_slip], count[~is_slip]
    length = np.abs(np.diff(lines.place[ends]))[:, 0]
    order = np.lexsort([length, -count, -np.isin(ends, lines.ends).sum(axis=1)])
    # Between the places at which passes change lines, a line is one edge.
    stop, station = np.union1d(ends, lines.ends), runs.sums_before(lines.steps, lines.offsets)
    stretches = np.column_stack([stop[:-1], stop[1:]])[np.diff(lines.path[stop]) == 0]
    edges, length = np.r_[stretches, ends[order]], np.r_[np.diff(station[stretches])[:, 0], length[order]]
    is_link = np.arange(len(edges)) >= len(stretches)
    is_link &= is_needed(edges, length, DETOUR * is_link, progress)
    edges = np.r_[np.column_stack([np.arange(len(passes)), lines.shifted(1)]), edges[is_link]]
    is_fix = np.diff(np.floor(samples.fix), prepend=-1) > 0
    counts = is_fix, np.sign(samples.haste - 2)
    support = Support(*(np.bincount(node[at], own[at], len(nodes.place)) for own in counts))
    network = without_short_cuts(Network.of_edges(nodes, *edges.T), support, progress)
    network = pruned(network, farthest, support, progress)
    # A loose end joins what lies just ahead or behind: one track has ended there, and another begun or gone by.
    network = pruned(merge_junctions(bridge(network, None, SHORTEST)), farthest, support, progress)
    return tapered(centre_junctions(_unfolded(_parted(network), farthest), SHORT))


def _unfolded(network: Network, farthest: Floats) -> Network:
    """A short spur that most passes take, there and back, is a hairpin of their line."""
    node, degree = network.path[network.ends], network.degree
    passes = runs.quantiles(network.nodes.weight[network.path], network.offsets)
    is_spur = (degree.sum(axis=1) == 1 + 3) & (degree.min(axis=1) == 1)
    is_spur &= network.lengths < farthest[network.nodes.group[node[:, 0]]]
    is_spur &= (passes > ONWARD * network.most_at_ends(passes * ~is_spur)) & (network.most_at_ends(~is_spur) > 0)
    if not is_spur.any():
        return network
    # The way back gets nodes of its own, and one of the two arms goes on from there.
    path, count = network.path.copy(), len(network.nodes.place)
    is_copied = is_spur[network.walk] & ~np.isin(path, node[degree == 1])
    back = np.where(is_copied, count + np.cumsum(is_copied) - 1, path)
    forks, arms = network.ends[is_spur][degree[is_spur] > 1], network.ends[~is_spur].ravel()
    _, arm, fork = np.intersect1d(path[arms], path[forks], return_indices=True)
    path[arms[arm]] = back[forks[fork]]
    nodes = network.nodes.take(np.r_[np.arange(count), network.path[is_copied]])
    edges = network.steps + np.c_[[0, 1]]
    return Network.of_edges(nodes, *np.c_[path[edges], back[edges[:, is_spur[network.walk[network.steps]]]]])


def _parted(network: Network) -> Network:
    """A ring as thin as a road is its two carriageways, and the passes have turned round at their ends."""
    walk, breadth = network.walk, 2 * np.abs(ring_areas(network.places, network.offsets)) / network.lengths
    passes = runs.quantiles(network.nodes.weight[network.path], network.offsets)
    is_thin = network.is_ring & (breadth < 2 * SIGHT) & (network.lengths > SLENDER * breadth)
    first, size = network.offsets[walk], runs.sizes_of(network.offsets)[walk]
    entry, span = np.arange(len(walk)) - first, (breadth / 2 + SHORTEST).astype(np.intp)[walk]
    back, ahead = (network.paths.tangent[first + (entry + by) % size] for by in (-span, span))
    turns_round = (is_thin & (passes >= 2))[walk] & ((back * ahead.conj()).real <= -0.5)
    # What lies between two places that turn round is a part of the same turn.
    reach = np.arange(2 * int(SIGHT))[:, None]
    behind, onward = (turns_round[first + (entry + by) % size].any(axis=0) for by in (-reach, reach))
    return network.rewired(~(behind & onward))
