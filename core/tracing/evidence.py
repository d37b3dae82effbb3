"""How much likelier each node is as the next point of its path than as clutter."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, unit
from ..base.parallel import map_threads, slices_of
from .nodes import RADIUS, Nodes

CONTRAST = 3.0  # the density of a line over its background at which a node counts neither way
MOST_EVIDENCE = 2.5  # of one node, as the log of a likelihood ratio
MAJORITY = 2.5  # a line this many times heavier than its neighbour may be the source of it
STRAIGHT = 0.25  # a path that wanders by this share of its spacing is half taken for a line; clutter wanders by 0.5
CAP = 0.7  # of the most evidence, which a node on a path that wanders like clutter cannot have
HEAVY = 0.3  # by which a node's evidence grows for each e-fold of its points
ROUGH = 0.7  # the evidence that a node loses where its path wanders by more than the noise
# A single file of points has strayed from a line that is so many times denser, and within so many widths.
STRAY_DENSITY, STRAY_MAJORITY, STRAY_REACH = 0.4, 5.0, 14.0
BLOCK = 20_000  # nodes whose neighbourhoods fit the cache together


def weigh_evidence(nodes: Nodes, parent: Ints, path: Ints, tip: Ints, distance: Floats, near: Ints) -> Floats:
    """The log likelihood ratio of each node. `path` lists the nodes from the root down, for one `tip` after another."""
    count, place = len(path), nodes.place
    itself = np.arange(count)
    offsets = runs.offsets_of_labels(tip[path])
    before = np.where(parent < count, parent, itself)
    step = np.abs(place - place[before])
    after = itself.copy()
    after[path[:-1]] = np.where(tip[path[1:]] == tip[path[:-1]], path[1:], path[:-1])
    step = np.where(before == itself, step[after], step)
    before = np.where(tip[before] == tip, before, itself)
    # An end is judged by the bend at its neighbour.
    middle = np.where(after == itself, before, np.where(before == itself, after, itself))
    start = place[before[before[middle]]]
    heading = unit(place[after[after[middle]]] - start)
    bend = np.abs(((place[middle] - start) * heading.conj()).imag)

    spacing, wander = np.empty(count), np.empty(count)
    window = path[runs.windows(itself, offsets, 7)]
    spacing[path] = np.sort(step[window], axis=1)[:, 2:5].mean(axis=1)
    wander[path] = np.sort(bend[window], axis=1)[:, 2:5].mean(axis=1)
    spacing = np.maximum(spacing, nodes.width)
    line_density, size = np.empty(count), np.empty(count)
    line_density[path] = nodes.weight[window].mean(axis=1) / spacing[path]
    size[path] = runs.spread(runs.sizes_of(offsets), offsets)
    wander = np.where(size >= 5, wander, np.maximum(wander, 0.3 * spacing))
    as_clutter = 1 - 1 / (1 + (wander / (STRAIGHT * spacing)) ** 4)

    def background_of(block: slice) -> Floats:
        return _background(nodes, block, tip, heading, as_clutter, distance[block], near[block])

    background = np.concatenate(map_threads(background_of, slices_of(count, BLOCK)))
    breadth = 3 * np.hypot(nodes.width, wander)
    surprise = np.maximum(step / spacing - 1.5, 0)
    evidence = np.log(nodes.weight / (spacing * breadth * background * CONTRAST)) - surprise
    roughness = wander**2 / (wander**2 + (2 * nodes.width) ** 2)
    evidence = np.minimum(evidence - ROUGH * roughness, MOST_EVIDENCE * (1 - CAP * as_clutter))
    evidence *= 1 + HEAVY * np.log(nodes.weight)
    # Thin clutter comes singly, so the further points of a node speak for a line, however its path wanders.
    by_chance = CONTRAST * background * np.pi * (RADIUS * nodes.width) ** 2
    evidence += np.log(nodes.weight) * np.clip(-np.log(by_chance), 0, MOST_EVIDENCE)
    light = np.flatnonzero((line_density * nodes.width < STRAY_DENSITY) & (evidence > -1) & (size > 1))
    heavy = near[light]
    is_source = line_density[heavy] * (1 - as_clutter[heavy]) > STRAY_MAJORITY * line_density[light, None]
    light, heavy = light[is_source.any(axis=1)], np.where(is_source, heavy, light[:, None])[is_source.any(axis=1)]
    seen = (place[light, None] - place[heavy]) * heading[heavy].conj()
    is_beside = np.abs(seen.imag) > np.maximum(2 * nodes.width[heavy], np.abs(seen.real))
    is_beside &= np.abs(seen.imag) < STRAY_REACH * nodes.width[heavy]
    is_beside &= np.abs((heading[heavy] * heading[light, None].conj()).real) > 0.8
    evidence[light[is_beside.any(axis=1)]] = -1
    return evidence


def _background(
    nodes: Nodes, block: slice, tip: Ints, heading: Points, as_clutter: Floats, distance: Floats, near: Ints
) -> Floats:
    """The density that the clutter around a node, and the strays of heavier lines, would give it; never zero."""
    weight, width, other = nodes.weight[block, None], nodes.width[block, None], nodes.weight[near]
    is_real = np.isfinite(distance)
    across = np.abs(((nodes.place[near] - nodes.place[block, None]) * heading[block, None].conj()).imag)
    is_aside = is_real & (across > 2 * width)
    clutter = np.minimum(other, weight) * as_clutter[near] * np.where(tip[near] == tip[block, None], 0.5, 1)
    # Beyond two widths, the stray points of a heavy line thin out with the cube of the distance.
    halo = np.minimum(2 * nodes.width[near] / (distance + TINY), 1)
    fringe = np.maximum(other - MAJORITY * weight, 0) * halo * halo * halo
    radius = np.where(is_real, distance, width).max(axis=1) * near.shape[1] / np.maximum(is_real.sum(axis=1), 1)
    return (((clutter + fringe) * is_aside).sum(axis=1) + 1) / (np.pi * radius**2)
