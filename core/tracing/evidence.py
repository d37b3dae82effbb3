"""How much likelier each node is as the next point of its path than as clutter."""

from __future__ import annotations

import numpy as np

from .. import runs
from ..arrays import TINY, Floats, Ints, Points, unit
from .nodes import Nodes

CONTRAST = 4.0  # the density of a line over its background at which a node counts neither way
MOST_EVIDENCE = 2.5  # of one node, as the log of a likelihood ratio
HALO = 3.0  # in widths; beyond it, the stray points of a heavy line thin out with the cube of the distance
MAJORITY = 2.5  # a line this many times heavier than its neighbour may be the source of it
STRAIGHT = 0.25  # a path that wanders by this share of its spacing is half taken for a line; clutter wanders by 0.5
EMPTY = 1.0  # the nodes of clutter supposed in a neighbourhood where none is seen
BLOCK = 20_000  # nodes whose neighbourhoods fit the cache together


def weigh_evidence(nodes: Nodes, parent: Ints, path: Ints, tip: Ints, distance: Floats, near: Ints) -> Floats:
    """The log likelihood ratio of each node. `path` lists the nodes from the root down, for one `tip` after another."""
    count, place = len(path), nodes.place
    itself = np.arange(count)
    offsets = runs.offsets_of_labels(tip[path])
    before = np.where(parent < count, parent, itself)
    after = itself.copy()
    after[path[:-1]] = np.where(tip[path[1:]] == tip[path[:-1]], path[1:], path[:-1])
    # An end is judged by the bend at its neighbour.
    middle = np.where(after == itself, before, np.where(before == itself, after, itself))
    start = place[before[before[middle]]]
    heading = unit(place[after[after[middle]]] - start)
    bend = np.abs(((place[middle] - start) * heading.conj()).imag)
    step = np.abs(place - place[np.where(before == itself, after, before)])

    spacing, wander = np.empty(count), np.empty(count)
    window = path[_windows(offsets)]
    spacing[path] = np.sort(step[window], axis=1)[:, 2:5].mean(axis=1)
    wander[path] = np.sort(bend[window], axis=1)[:, 2:5].mean(axis=1)
    spacing = np.maximum(spacing, nodes.width)
    is_long = np.empty(count, bool)
    is_long[path] = runs.spread(runs.sizes_of(offsets), offsets) >= window.shape[1]
    as_clutter = 1 - is_long / (1 + (wander / (STRAIGHT * spacing)) ** 4)

    blocks = (slice(first, first + BLOCK) for first in range(0, count, BLOCK))
    background = np.concatenate([_background(nodes, b, tip, heading, as_clutter, distance[b], near[b]) for b in blocks])
    breadth = 3 * np.hypot(nodes.width, wander)
    surprise = np.maximum(step / spacing - 1.5, 0)
    return np.minimum(np.log(nodes.weight / (spacing * breadth * background * CONTRAST)) - surprise, MOST_EVIDENCE)


def _windows(offsets: Ints) -> Ints:
    """(members, 7) the members around each, shifted inward at the ends of its run."""
    first, last = runs.spread(offsets[:-1], offsets), runs.spread(offsets[1:] - 1, offsets)
    start = np.maximum(np.minimum(np.arange(len(first)) - 3, last - 6), first)
    return start[:, None] + np.arange(7) % (last - start + 1)[:, None]


def _background(
    nodes: Nodes, block: slice, tip: Ints, heading: Points, as_clutter: Floats, distance: Floats, near: Ints
) -> Floats:
    """The density that the clutter around a node, and the strays of heavier lines, would give it."""
    weight, width, other = nodes.weight[block, None], nodes.width[block, None], nodes.weight[near]
    is_real = np.isfinite(distance)
    across = np.abs(((nodes.place[near] - nodes.place[block, None]) * heading[block, None].conj()).imag)
    is_aside = is_real & (across > 2 * width)
    clutter = np.minimum(other, weight) * as_clutter[near] * np.where(tip[near] == tip[block, None], 0.5, 1)
    halo = np.minimum(HALO * nodes.width[near] / (distance + TINY), 1)
    strays = np.maximum(other - MAJORITY * weight, 0) * halo * halo * halo
    radius = np.where(is_real, distance, width).max(axis=1) * near.shape[1] / np.maximum(is_real.sum(axis=1), 1)
    return (((clutter + strays) * is_aside).sum(axis=1) + EMPTY * np.minimum(weight[:, 0], 1)) / (np.pi * radius**2)
