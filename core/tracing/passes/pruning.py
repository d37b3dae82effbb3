"""Outvoting what a few passes have drawn beside the lines of many: strays, spikes, cut corners and overshot ends."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints
from ...base.progress import Progress
from ...geometry.neighbours import Index, least_of_each
from ...ordered.courses import FEW
from ..graph import Network
from ..tidying import EXCURSION, but_last
from .matching import ALIGNED, BESIDE, SIGHT

MAJORITY = 2.5  # so many passes outvote one
ONWARD = 1.5  # times as many end their line, as passes also end for good reasons
DETOUR = 1.5  # a way that is no longer than so many times another, and a little more, makes it needless


class Support(NamedTuple):
    """Of each node."""

    fixes: Floats
    leaps: Floats  # its samples that lie on steps far longer than those of their pass, less the others


def without_short_cuts(network: Network, support: Support, progress: Progress) -> Network:
    """Without the chords that one pass draws where it has lost its signal, if it may have gone round by other lines."""
    fixes, leaps = (runs.sums(own[network.path], network.offsets) for own in support)
    is_lone = runs.quantiles(network.nodes.weight[network.path], network.offsets) < ONWARD
    is_blind = is_lone & (network.degree.min(axis=1) > 2) & (leaps > 0) & (fixes < FEW / 2)
    if not is_blind.any():
        return network
    order, keep = np.lexsort([network.lengths, is_blind]), np.empty(len(network), bool)
    detour = 2 * DETOUR * is_blind
    keep[order] = is_needed(network.path[network.ends][order], network.lengths[order], detour[order], progress)
    return network.rewired(keep[network.walk])


def pruned(network: Network, reach: Floats, support: Support, progress: Progress) -> Network:
    """Without the weak stretches that lead nowhere, or where other ways lead too. `reach` is that of a stray pass."""
    while len(network):
        parts, walk, passes, is_weak, is_beside = _stretches(network, np.clip(reach, SIGHT, 6 * SIGHT))
        order, keep = np.lexsort([parts.lengths, -passes, is_weak]), np.empty(len(parts), bool)
        # Strays beside a busy line would each be the only short way to the next, so they yield to a longer one.
        detour = DETOUR * is_weak * (1 + is_beside)
        keep[order] = is_needed(parts.path[parts.ends][order], parts.lengths[order], detour[order], progress)
        is_stub, forks = is_weak & (parts.degree.min(axis=1) == 1), parts.degree.max(axis=1) > 2
        keep &= ~(is_stub & ~forks) & ~but_last(parts, is_stub & forks, parts.lengths * passes)
        usual = runs.quantiles(network.nodes.weight[network.path], network.offsets)
        keep &= ~(_is_wild(network, usual, reach, support)[walk] & (passes < MAJORITY * usual[walk]))
        if keep.all():
            break
        network = parts.rewired(keep[parts.walk])
    return network


def _stretches(network: Network, reach: Floats) -> tuple[Network, Ints, Floats, Bools, Bools]:
    """The walks, cut where they come within reach of far busier ones; each part's walk and passes.

    And whether each part is weak, and whether it runs beside a far busier one.
    """
    walk, offsets = network.walk, network.offsets
    weight, group = network.nodes.weight[network.path], network.paths.group
    passes, is_through = runs.quantiles(weight, offsets), network.degree.min(axis=1) > 2
    longest = network.most_at_ends(network.lengths * (passes > ONWARD))
    # Of two lone passes side by side, either may be the stray. Long ones are rows, or roads.
    may_tie = is_through & (passes < 2) & (network.lengths < np.maximum(20 * SIGHT, longest))
    is_busy, is_light, local = weight >= MAJORITY, MAJORITY * weight <= weight.max(), network.places / reach[group]

    def pairs(own: Ints, other: Ints) -> Ints:
        row, column = Index(local[other], group[other]).pairs_with(local[own], group[own], 1.5)
        return np.array([own[row], other[column]])

    sides = (may_tie[walk], is_through[walk] | is_busy), (is_light & ~may_tie[walk], is_busy)
    own, other = np.hstack([pairs(*map(np.flatnonzero, both)) for both in sides])
    odds, apart = weight[other] / weight[own] / MAJORITY, np.abs(network.places[own] - network.places[other])
    heading = network.paths.tangent
    is_aligned = np.abs((heading[own] * heading[other].conj()).real) > ALIGNED
    is_near = np.where(walk[own] == walk[other], odds >= ONWARD, (odds >= 1) | may_tie[walk[own]] & is_aligned)
    # The errors of receivers have heavy tails: the more passes, the farther off the worst of them.
    is_near &= apart < np.maximum(SIGHT, reach[group[own]] * np.minimum(odds, 1 + np.log10(odds) / 2))
    is_weak = np.bincount(own, is_near, len(walk)) > 0
    # What is short beside the busy lines that it meets is a mere excursion.
    is_minor = 2 * passes < network.most_at_ends(passes)
    least = np.maximum(SIGHT * (1 + is_through), is_minor * reach[group[offsets[:-1]]] / 2)
    on_long = network.most_at_ends(passes * (network.lengths > 8 * SIGHT))
    is_shared = passes > ONWARD * on_long  # most went there and back
    is_short = network.lengths < np.clip(EXCURSION * longest * ~is_shared, least, 8 * SIGHT)
    is_short &= is_minor | ~_may_be_arc(network, passes)
    is_mostly = runs.sums(is_weak, offsets, np.intp) > BESIDE * runs.sizes_of(offsets)
    is_weak |= is_mostly[walk] & (weight < MAJORITY * passes[walk])  # a stray may return from the end of a busy line
    is_weak |= (is_short & (network.degree.max(axis=1) > 2))[walk]

    stretches = runs.offsets_of_labels(2 * walk[network.steps] + is_weak[network.steps])
    start, sizes = network.steps[stretches[:-1]], runs.sizes_of(stretches) + 1
    parts = Network(network.nodes, network.path[runs.ranges(start, sizes)], runs.offsets_of(sizes))
    is_beside = np.bincount(own, is_near & is_aligned & (odds >= 1), len(walk)) > 0
    is_beside = runs.sums(is_beside[network.steps], stretches, np.intp) > BESIDE * (sizes - 1)
    return parts, walk[start], runs.quantiles(weight[network.steps], stretches), is_weak[start], is_beside


def _may_be_arc(network: Network, passes: Floats) -> Bools:
    """Of a small roundabout: several passes take it, and it is the only walk between two junctions."""
    first, second = np.sort(network.path[network.ends], axis=1).T
    _, pair, count = np.unique(first + 1j * second, return_inverse=True, return_counts=True)
    is_only = (count[pair] == 1) & (first != second) & (network.degree.min(axis=1) > 2)
    return is_only & (passes > MAJORITY) & (network.lengths > SIGHT)


def _is_wild(parts: Network, passes: Floats, reach: Floats, support: Support) -> Bools:
    """A few fixes of a few passes that leap along, or huddle apart: spikes, and receivers without a lock."""
    fixes, leaps = (runs.sums(own[parts.path], parts.offsets) for own in support)
    group = parts.nodes.group[parts.path[parts.offsets[:-1]]]
    is_apart = (parts.degree.max(axis=1) == 1) & (parts.lengths < 2 * reach[group])
    is_minor = MAJORITY * passes <= passes[least_of_each(group, -passes)][np.unique(group, return_inverse=True)[1]]
    # A fast way from one line to another is a clear road, unless it makes a detour from busier ones.
    is_detour = parts.lengths > DETOUR * np.abs(np.diff(parts.places[parts.ends]))[:, 0]
    is_astray = (parts.degree.min(axis=1) == 1) | is_detour & (MAJORITY * passes <= parts.most_at_ends(passes))
    is_minor |= (parts.degree.max(axis=1) > 2) & (parts.lengths < reach[group])  # or it is a short branch
    return is_minor & (fixes < FEW * passes) & ((leaps > 0) & is_astray | is_apart)


def is_needed(edges: Ints, length: Floats, detour: Floats, progress: Progress) -> Bools:
    """The greedy spanner: an edge goes if those before it offer a way about `detour` times as long. 0 keeps it."""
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
    for (start, end), step, times in zip(edges.tolist(), length.tolist(), detour.tolist()):
        keep.append(not (times and connects(start, end, times * step + 4 * SIGHT)))
        if keep[-1]:
            ways[start].append((end, step))
            ways[end].append((start, step))
    return np.array(keep, bool)
