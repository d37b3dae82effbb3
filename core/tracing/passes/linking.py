"""From laid lines to a network. Lines meet only where a pass goes from one to the other, so a bridge is no junction."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints
from ...base.progress import Progress
from ...base.results import NONE
from ...geometry.graphs import components
from ...geometry.neighbours import evenly_chosen
from ...geometry.paths import Paths
from ..bridges import bridge
from ..graph import Network
from ..nodes import Nodes
from ..tidying import but_last
from .laying import BESIDE, MAJORITY
from .matching import ALIGNED, MEMORY, SHORTEST, SIGHT, STEP
from .sampling import Samples
from .scatter import PARALLEL

SLENDER = 50.0  # a ring's length over its breadth
EXCURSION = 0.05  # of the longest line that it meets
DRIFT = 1 / 3  # how far aside a stray pass gets, for each metre that it stays away
DETOUR = 1.5  # a way that is no longer than so many times another, and a little more, makes it needless


def link(lines: Paths, passes: Floats, node: Ints, samples: Samples, farthest: Floats, progress: Progress) -> Network:
    """The weight of each node is its number of passes. `farthest` is how far each group's passes can stray."""
    if not len(passes):
        return Network(Nodes(lines.place, passes, passes, lines.group), lines.group, lines.offsets)
    at = np.flatnonzero(node != NONE)
    start, end = node[at[:-1]], node[at[1:]]
    leaves = (lines.path[start] != lines.path[end]) | (np.abs(end - start) > 2 * (np.diff(at) + SIGHT))
    leaves &= (np.diff(samples.paths.path[at]) == 0) & (np.diff(at) < 3 * SIGHT)
    ends, at, paths = _meeting(lines, start[leaves], end[leaves]), at[:-1][leaves], samples.paths
    # A pass that goes straight on has not changed between two lines that do so too. It has only drifted.
    turn = paths.tangent[paths.shifted(-int(SIGHT), at)] * paths.tangent[paths.shifted(int(SIGHT), at)].conj()
    is_drift = (np.abs((lines.tangent[ends[:, 0]] / lines.tangent[ends[:, 1]]).real) > PARALLEL) & (turn.real > 0)
    is_drift &= ~np.isin(ends, lines.ends).any(axis=1) & (np.abs(np.diff(lines.place[ends]))[:, 0] > 1)
    ends, count = np.unique(np.sort(ends[~is_drift], axis=1), axis=0, return_counts=True)
    length = np.abs(np.diff(lines.place[ends]))[:, 0]
    order = np.lexsort([length, -count, -np.isin(ends, lines.ends).sum(axis=1)])
    edge = np.flatnonzero(lines.shifted(1) > np.arange(len(lines.place)))
    edges = np.r_[np.column_stack([edge, edge + 1]), ends[order]]
    length, is_link = np.r_[lines.steps[edge], length[order]], np.arange(len(edges)) >= len(edge)
    keep = _is_needed(edges, length, is_link, progress)
    # Lines that touch share a node.
    touch = edges[keep & is_link & (length < 1)]
    label = components(touch[:, 0], touch[:, 1], len(lines.place))
    nodes = Nodes(lines.place, passes, np.full(len(passes), 1 / STEP), lines.group).merged(label)
    network = _pruned(Network.of_edges(nodes, *label[edges[keep]].T), farthest, progress)
    # A loose end joins what lies just ahead of it: one track has ended there, and another begun or gone by.
    return _parted(_pruned(_trimmed(_contracted(bridge(network, None))), farthest, progress))


def _trimmed(network: Network) -> Network:
    """Without the tails by which a pass or two overshoot the end of the others."""
    walk, side = np.nonzero(network.degree == 1)
    trail = network.inward(np.arange(4 * int(SIGHT)))[walk, side]
    passes = network.nodes.weight[network.path[trail]]
    keep = np.ones(len(network.path), bool)
    keep[(trail - side[:, None])[np.minimum.accumulate(2 * MAJORITY * passes < passes[:, -1:], axis=1)]] = False
    return network.rewired(keep)


def _pruned(network: Network, farthest: Floats, progress: Progress) -> Network:
    before = None
    while len(network) and network is not before:
        before, network = network, network.rewired(_is_road(network, farthest, progress)[network.walk])
    return network


def _contracted(network: Network) -> Network:
    """Junctions within a few steps of each other are one."""
    is_short = ((network.degree.min(axis=1) > 2) & (network.lengths < SHORTEST))[network.walk[network.steps]]
    first, second = network.path[network.steps], network.path[network.steps + 1]
    label = components(first[is_short], second[is_short], len(network.nodes.place))
    return Network.of_edges(network.nodes.merged(label), label[first], label[second])


def _parted(network: Network) -> Network:
    """A ring as thin as a road is its two carriageways, and the passes have turned round at their ends."""
    place, walk = network.places - network.places[network.ends[network.walk, 0]], network.walk
    area = np.abs(runs.sums((place.conj() * np.roll(place, -1)).imag, network.offsets))
    breadth, passes = area / network.lengths, runs.quantiles(network.nodes.weight[network.path], network.offsets)
    is_thin = (network.degree == 2).all(axis=1) & (breadth < 2 * SIGHT) & (network.lengths > SLENDER * breadth)
    first, size = network.offsets[walk], runs.sizes_of(network.offsets)[walk]
    entry, span = np.arange(len(walk)) - first, (breadth / 2 + SHORTEST).astype(np.intp)[walk]
    back, ahead = (network.tangent[first + (entry + by) % size] for by in (-span, span))
    return network.rewired(~(is_thin & (passes >= 2))[walk] | ((back * ahead.conj()).real > -0.5))


def _meeting(lines: Paths, start: Ints, end: Ints) -> Ints:
    """(changes, 2) the nodes at which two lines come closest, near those at which a pass has changed between them."""
    pairs, back = np.unique(start * len(lines.place) + end, return_inverse=True)
    around = np.column_stack([lines.shifted(by) for by in range(-int(SIGHT), int(SIGHT) + 1)])
    first, second = (around[own] for own in np.divmod(pairs, len(lines.place)))
    # An end is joined rather than left as a stub, and to what lies ahead of it.
    outward = np.zeros(len(lines.place), complex)
    outward[lines.ends] = lines.outward(2)
    ours, theirs = outward[first][:, :, None], outward[second][:, None]
    gap = lines.place[second][:, None] - lines.place[first][:, :, None]
    cost = np.abs(gap - ours + theirs) - SIGHT / 2 * (np.abs(ours) + np.abs(theirs))
    cost -= 2 * (np.minimum((gap * ours.conj()).real, 0) + np.minimum((-gap * theirs.conj()).real, 0))
    left, right = np.divmod(cost.reshape(-1, around.shape[1] ** 2).argmin(axis=1), around.shape[1])
    return np.column_stack([first[back, left[back]], second[back, right[back]]])


def _is_road(network: Network, farthest: Floats, progress: Progress) -> Bools:
    """False for stubs, and for the walks of a few passes that have strayed from the others or cut a corner."""
    sizes, walk, weight = runs.sizes_of(network.offsets), network.walk, network.nodes.weight[network.path]
    weight[network.ends] = np.nan  # a junction has the passes of all its lines
    passes = np.fmax(runs.quantiles(weight, network.offsets), 1)
    is_through, is_alone = network.degree.min(axis=1) > 2, network.degree.max(axis=1) == 1
    probe, probes = evenly_chosen(network.offsets, np.minimum(sizes, 2 * MEMORY))
    row, other = network.index.pairs_with(network.places[probe], network.nodes.group[network.path[probe]], 4 * SIGHT)
    own, node = probe[row], network.path[network.ends]
    # A stray pass drifts off slowly, so the longer it stays away, the farther it may get. One against one, less far.
    apart, odds = np.abs(network.places[own] - network.places[other]), passes[walk[other]] / passes[walk[own]]
    reach = np.minimum(DRIFT * network.lengths[walk], farthest[network.nodes.group[network.path]])[own]
    is_near = np.abs((network.tangent[own] * network.tangent[other].conj()).real) > ALIGNED
    is_near |= (node[walk[own], :, None] == node[walk[other], None]).any(axis=(1, 2))
    is_near = (apart < SIGHT) | (is_near & (apart < reach * np.minimum(odds / MAJORITY, 1)))
    may_tie = is_through & (passes < 2) & (network.lengths < 20 * SIGHT)  # a longer one is a row, or a road
    is_near &= (walk[own] != walk[other]) & (odds >= np.where(may_tie, 1, MAJORITY)[walk[own]])
    is_weak = runs.sums(np.bincount(row, is_near, len(probe)) > 0, probes, np.intp) > BESIDE * runs.sizes_of(probes)
    # What is short beside the busy lines that it meets is a mere excursion, and so is a wild swerve of a pass or two.
    longest, most = np.zeros((2, len(network.nodes.place)))
    np.maximum.at(longest, node, network.lengths[:, None])
    np.maximum.at(most, node, passes[:, None])
    is_outvoted = most[node].max(axis=1) > MAJORITY * passes
    swerve = np.where(is_outvoted, np.minimum(farthest[network.nodes.group[node[:, 0]]], 4 * SIGHT), 0)
    excursion = EXCURSION * longest[node].max(axis=1) * (most[node].max(axis=1) > MAJORITY)
    excursion = np.clip(excursion, SIGHT * (1 + is_through), 8 * SIGHT)
    is_weak |= (network.lengths < np.maximum(swerve, excursion)) & ~is_alone
    is_stub = (is_weak & is_alone) | but_last(network, is_weak & ~is_through & ~is_alone, network.lengths * passes)
    order = np.lexsort([network.lengths, -passes, is_weak & is_through])
    keep = np.empty(len(network), bool)
    keep[order] = _is_needed(node[order], network.lengths[order], (is_weak & is_through)[order], progress)
    return keep & ~is_stub


def _is_needed(edges: Ints, length: Floats, is_doubted: Bools, progress: Progress) -> Bools:
    """The greedy spanner: a doubted edge stays only if those before it offer no way that is nearly as short."""
    ways: dict[int, list[tuple[int, float]]] = defaultdict(list)

    def connects(start: int, goal: int, limit: float) -> bool:
        progress.check()
        heap, seen = [(0.0, start)], set()
        while heap and heap[0][1] != goal:
            way, here = heappop(heap)
            if here not in seen:
                seen.add(here)
                for there, step in ways[here]:
                    if way + step <= limit and there not in seen:
                        heappush(heap, (way + step, there))
        return bool(heap)

    keep = []
    for (start, end), step, doubted in zip(edges.tolist(), length.tolist(), is_doubted.tolist()):
        keep.append(not (doubted and connects(start, end, DETOUR * step + 4 * SIGHT)))
        if keep[-1]:
            ways[start].append((end, step))
            ways[end].append((start, step))
    return np.array(keep, bool)
