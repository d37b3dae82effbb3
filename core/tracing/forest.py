"""The spanning forest of the nodes, pruned to the branches that are likelier lines than clutter."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csgraph

from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..base.parallel import map_threads, slices_of
from ..base.progress import Progress
from ..geometry.graphs import breadth_first, components, matrix
from ..geometry.neighbours import Index, least_of_each
from .evidence import BLOCK, weigh_evidence
from .graph import Network
from .nodes import Nodes

NEIGHBOURS = 12
LUCK = 4.0  # added to each weight, as one point more or less is mere chance
ACROSS = 0.7  # how much longer an edge counts that runs across the grain; from 1, it would jump the mouth of a bay
LINE_COST = 9.0  # the evidence that a line needs
BRANCH_COST = 4.5  # and a branch off another line
CHANCES = 5.0  # the log of the number of clutter nodes up to which those costs suffice
FEW_NODES = 24  # too few to tell clutter by: without a better line, their longest path is one


def grow_forest(nodes: Nodes, index: Index, progress: Progress) -> Network:
    count = len(nodes.place)
    if not count:
        return Network(nodes, np.zeros(0, np.intp), np.zeros(1, np.intp))
    distance, near = index.nearest(nodes.place, nodes.group, NEIGHBOURS + 1, progress)
    distance, near = distance[:, 1:], near[:, 1:]
    grain = _grain(nodes, distance, near, progress.part(0.3, 0.5))
    order, parent = _rooted(*_spanning_edges(nodes, grain, distance, near, progress.part(0.5, 1)), nodes.weight)
    progress.check()
    tip = _heaviest_tips(order, parent, nodes.weight)
    path = order[np.argsort(tip[order], kind="stable")]
    progress.check()
    evidence = weigh_evidence(nodes, parent, path, tip, distance, near)
    progress.check()
    # The more clutter, the more chances it has to look like a line.
    chances = np.log1p(np.bincount(nodes.group, evidence < 0))
    is_linked = _prune(order, parent, evidence / np.maximum(chances / CHANCES, 1)[nodes.group])
    is_bare = np.bincount(nodes.group, is_linked) == 0
    is_small = np.bincount(nodes.group) <= FEW_NODES
    on_trunk = np.isin(tip, tip[parent == count]) & (parent < count)
    linked = np.flatnonzero(is_linked | (on_trunk & (is_bare & is_small)[nodes.group]))
    return Network.of_edges(nodes, linked, parent[linked])


def _spanning_edges(nodes: Nodes, grain: Points, distance: Floats, near: Ints, progress: Progress) -> tuple[Ints, Ints]:
    # Weight shortens an edge, so that the forest follows the ridges of the density.
    lightness, farthest = (nodes.weight + LUCK) ** -0.5, distance[:, -1].copy()

    def edges(block: slice) -> tuple[Ints, Ints, Floats]:
        own, others, lengths = np.arange(block.start, block.stop), near[block], distance[block]
        # Most pairs are listed from both sides; one is enough.
        is_listed = np.isfinite(lengths) & ((others > own[:, None]) | (lengths >= farthest[others]))
        node, other, length = own.repeat(is_listed.sum(axis=1)), others[is_listed], lengths[is_listed] + TINY
        along = (nodes.place[node] - nodes.place[other]).conj() / length
        shared = (grain[node] + grain[other]) / 2
        across = (np.abs(shared) - (shared * along * along).real) / 2
        return node, other, length * np.maximum(lightness[node], lightness[other]) * (1 + ACROSS * across)

    node, other, cost = map(np.concatenate, zip(*map_threads(edges, slices_of(len(grain), BLOCK), progress)))
    graph = matrix(node, other, len(grain), cost)
    progress.check()
    tree = csgraph.minimum_spanning_tree(graph, overwrite=True).tocoo()
    return tree.row, tree.col


def _grain(nodes: Nodes, distance: Floats, near: Ints, progress: Progress) -> Points:
    """The prevailing direction around each node, as its square; of length near 1 on a line and near 0 in clutter."""
    say = np.empty(near.shape, np.float32)

    def own_grain(block: slice) -> Points:
        ratio = nodes.weight[near[block]] / nodes.weight[block, None]
        shares = np.minimum(ratio, 1 / ratio) / (distance[block] + nodes.width[block, None])
        say[block] = shares = shares / (shares.sum(axis=1, keepdims=True) + TINY)
        step = nodes.place[near[block]] - nodes.place[block, None]
        return (step * step * (shares / (distance[block] ** 2 + TINY))).sum(axis=1)

    blocks = slices_of(len(near), BLOCK)
    own = np.concatenate(map_threads(own_grain, blocks, progress))
    grain = np.concatenate(map_threads(lambda block: (say[block] * own[near[block]]).sum(axis=1), blocks))
    return np.asarray(grain * np.abs(grain) / (np.abs(grain) ** 2 + 0.2**2), complex)


def _rooted(first: Ints, second: Ints, weight: Floats) -> tuple[Ints, Ints]:
    """Each tree hung from one end of its heaviest path."""
    count = len(weight)
    tree = components(first, second, count)
    graph = matrix(first, second, count, weight[first] + weight[second])
    depth = csgraph.dijkstra(graph, directed=False, indices=least_of_each(tree, -weight), min_only=True)
    return breadth_first(first, second, count, least_of_each(tree, -depth))


def _upward(order: Ints, parent: Ints) -> tuple[Ints, list[int]]:
    """Nodes renumbered with children before parents: each node's number, and the parent of each number."""
    number = np.full(len(order) + 1, len(order))
    number[order] = np.arange(len(order))[::-1]
    return number[:-1], number[parent[order[::-1]]].tolist()


def _heaviest_tips(order: Ints, parent: Ints, weight: Floats) -> Ints:
    """For each node, a label of the leaf to which its heaviest way down leads. Equal labels form a path."""
    number, parents = _upward(order, parent)
    tip, below = list(range(len(order) + 1)), [0.0] * (len(order) + 1)
    for node, (above, own) in enumerate(zip(parents, weight[order[::-1]].tolist())):
        if below[node] + own > below[above]:
            below[above], tip[above] = below[node] + own, tip[node]
    return np.array(tip)[number]


def _prune(order: Ints, parent: Ints, evidence: Floats) -> Bools:
    """Which nodes keep the edge to their parent, in the forest of most evidence less the costs."""
    number, parents = _upward(order, parent)
    count = len(order)
    gain = [*evidence[order[::-1]].tolist(), 0.0]  # of keeping a node, with the best of what hangs from it
    best, heir = [0.0] * (count + 1), [-1] * (count + 1)
    for node, above in enumerate(parents):
        gain[node] = offer = gain[node] + best[node]
        if offer > LINE_COST:  # it would stand as a line of its own, so joining saves no more than that
            offer = LINE_COST
        if offer > best[above]:
            offer, best[above], heir[above] = best[above], offer, node
        if offer > BRANCH_COST:
            gain[above] += offer - BRANCH_COST
    is_kept, is_linked = [False] * (count + 1), [False] * count
    for node in range(count - 1, -1, -1):
        above = parents[node]
        if is_kept[above] and (heir[above] == node or gain[node] > BRANCH_COST):
            is_kept[node] = is_linked[node] = True
        elif gain[node] > LINE_COST:
            is_kept[node] = True
    return np.array(is_linked)[number]
