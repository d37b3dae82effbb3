"""Connected parts of a graph, and walks along links."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from ..base import runs
from ..base.arrays import Floats, Ints
from ..base.results import NONE


def matrix(first: Ints, second: Ints, count: int, values: Floats | None = None) -> csr_matrix:
    return csr_matrix((np.ones(len(first)) if values is None else values, (first, second)), (count, count))


def components(first: Ints, second: Ints, count: int) -> Ints:
    """A label for each of `count` nodes, the same for those that the edges connect."""
    return csgraph.connected_components(matrix(first, second, count), directed=False)[1].astype(np.intp)


def breadth_first(first: Ints, second: Ints, count: int, roots: Ints) -> tuple[Ints, Ints]:
    """The nodes in order of their steps from the roots, and each node's parent; `count` for a root."""
    graph = matrix(np.r_[first, np.full(len(roots), count)], np.r_[second, roots], count + 1)
    order, parent = csgraph.breadth_first_order(graph, count, directed=False)
    return order[1:], parent[:-1]


def walks(successor: Ints) -> tuple[Ints, Ints]:
    """The items in order along their paths and cycles, and the offsets of those. A path's last successor is NONE."""
    count, linked = len(successor), np.flatnonzero(successor != NONE)
    if not count:
        return linked, np.zeros(1, np.intp)
    walk = components(linked, successor[linked], count)
    is_first = np.bincount(successor[linked], minlength=count) == 0
    first = np.empty(walk.max() + 1, np.intp)
    first[walk[::-1]] = np.arange(count)[::-1]
    first[walk[is_first]] = np.flatnonzero(is_first)
    # With each walk leading on to the next, one search passes through them all.
    is_last = (successor == NONE) | (successor == first[walk])
    onward = np.where(is_last, np.roll(first, -1)[walk], successor)
    links = csr_matrix((np.ones(count), onward, np.arange(count + 1)), (count, count))
    return csgraph.breadth_first_order(links, first[0], return_predecessors=False), runs.offsets_of(np.bincount(walk))


def networks(junctions: Ints, ties: Ints | None = None) -> Ints:
    """A number for each chain, the same for all that are joined, or that have the same label in the (2, k) `ties`."""
    chain, label = np.arange(junctions.size) // 2, np.unique(junctions.ravel(), return_inverse=True)[1]
    if ties is not None:
        chain, label = np.append(chain, ties[0]), np.append(label, junctions.size + ties[1])
    return components(chain, len(junctions) + label, len(junctions) + int(label.max()) + 1)[: len(junctions)]
