"""Clutter that has got into the forest: strings that pass for a sparse line, and hooks on the ends of real ones."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, unit
from ..geometry.moments import Moments
from .graph import Network

SPARSE = 2.5  # times the usual edge of the group's lines
ROUGH = 2.0, 0.06  # a node is astray beyond both: in widths, and as a share of its edges
CLUTTERED = 0.02  # share of a group's weight that is on no line; with less, a sparse line is just that
LONGEST = 30  # nodes
PROOF = 6  # more edges in line than astray, which a dead end needs
FLUKE, FLUKE_SPACING = 8, 1.6  # points, and times the usual edge
FLUKE_DENSITY = 0.6  # of the points to the metre on the group's lines
HOOK, SHAFT = 6, 6  # nodes that a hook may have, and nodes behind it that show the line's course
LIGHT = 0.25  # of the shaft's weight
OFF_COURSE = 2.5  # in widths


def shed_clutter(network: Network) -> Network:
    """Remove the stretches that are far sparser than the group's lines, and wander far more."""
    if not len(network):
        return network
    nodes, place, entry = network.nodes, network.places, network.steps
    group, length = nodes.group[network.path[entry]], np.abs(place[entry + 1] - place[entry])
    weight = nodes.weight[network.path]
    usual = _usual_edge(network)

    # Two clutter points can be close by chance, so an edge between sparse ones is sparse too.
    is_sparse = np.zeros(len(place) + 1, bool)
    is_sparse[entry] = length > SPARSE * usual[group]
    is_sparse[entry] &= np.minimum(weight[entry], weight[entry + 1]) < 2.5
    is_long = is_sparse.copy()
    for _ in range(2):
        is_sparse[entry] |= (is_sparse[entry - 1] | is_sparse[entry + 1]) & (weight[entry] + weight[entry + 1] < 3.5)
    sparse = np.flatnonzero(is_sparse)
    if not len(sparse):
        return network

    # The far end of each edge against the line of the edge before it, or the reverse at the start of a walk.
    first, last = network.ends[network.walk[sparse]].T
    is_start = sparse == first
    far, near = sparse + ~is_start, sparse + is_start
    behind = np.where(is_start, np.minimum(near + 1, last), near - 1)
    step = place[far] - place[near]
    stray = np.abs((step * unit(place[near] - place[behind]).conj()).imag) / 2
    is_astray = stray > np.maximum(ROUGH[0] * nodes.width[network.path[near]], ROUGH[1] * np.abs(step))
    stretches = runs.offsets_at(np.diff(sparse, prepend=-2) > 1)
    sizes = runs.sizes_of(stretches)
    is_tip = np.column_stack([is_start, sparse == last - 1]) & (network.degree[network.walk[sparse]] == 1)
    dangles, long_edges = runs.maxima(is_tip.any(axis=1), stretches), runs.sums(is_long[sparse], stretches, np.intp)
    astray = runs.sums(is_astray, stretches, np.intp)
    is_clutter = (2 * astray >= sizes) & (sizes <= LONGEST) & (dangles | (long_edges > 2))
    is_clutter |= dangles & (long_edges > 1) & (sizes - 2 * astray < PROOF)
    keep = np.ones(len(place), bool)
    keep[sparse] = ~runs.spread(is_clutter, stretches)
    return network.rewired(keep)


def drop_flukes(network: Network) -> Network:
    """Remove the walks of a few single points that are sparse or stand alone: amid clutter, chance makes such."""
    if not len(network):
        return network
    size, group = runs.sizes_of(network.offsets), network.nodes.group[network.path[network.ends[:, 0]]]
    weight = network.nodes.weight[network.path]
    weight[network.ends[network.degree > 1]] = 0
    usual, is_alone = _usual_edge(network)[group], (network.degree == 1).all(axis=1)
    is_sparse = (network.mean_spacing > FLUKE_SPACING * usual) | (is_alone & np.isfinite(usual))
    own = runs.sums(weight, network.offsets)
    density = np.bincount(group, own) / (np.bincount(group, network.lengths) + TINY)
    is_thin = own < FLUKE_DENSITY * density[group] * network.lengths
    is_sparse |= np.isfinite(usual) & is_thin & (network.degree == 1).any(axis=1)
    is_fluke = is_sparse & (own <= FLUKE) & ((size > 2) | is_alone)
    return network.rewired(~(is_fluke & (np.bincount(group, ~is_fluke) > 0)[group])[network.walk])


def _usual_edge(network: Network) -> Floats:
    """For each group, the length of an edge where most of its points are; infinite if it has no clutter."""
    nodes, entry = network.nodes, network.steps
    group, weight = nodes.group[network.path[entry]], nodes.weight[network.path[entry + 1]]
    logs = np.log1p(np.abs(network.places[entry + 1] - network.places[entry]))
    count = nodes.group.max() + 1
    usual = np.expm1(np.bincount(group, weight * logs, count) / np.maximum(np.bincount(group, weight, count), 1))
    is_unused = np.bincount(network.path, minlength=len(nodes.place)) == 0
    return np.where(np.bincount(nodes.group, nodes.weight * (is_unused - CLUTTERED)) > 0, usual, np.inf)


def trim_hooks(network: Network) -> Network:
    """Remove the few light nodes by which a loose end strays from its course, and so misses what lies ahead."""
    walk, side = np.nonzero((network.degree == 1) & (runs.sizes_of(network.offsets) > HOOK + 2)[:, None])
    if not len(walk):
        return network
    trail = network.inward(np.arange(HOOK + SHAFT))[walk, side]
    weight, row = network.nodes.weight[network.path[trail]], np.arange(len(walk))[:, None]
    usual = weight[:, HOOK // 2 :].mean(axis=1, keepdims=True)
    is_light = weight[:, :HOOK] < np.maximum(LIGHT * usual, np.minimum(usual - 0.5, 1.5))
    count = np.minimum.accumulate(is_light, axis=1).sum(axis=1, keepdims=True)
    shaft = trail[row, count + np.arange(SHAFT)]
    course = Moments.of_runs(network.places[shaft].ravel(), np.arange(0, shaft.size + 1, SHAFT))
    aside = np.abs(((network.places[trail] - course.centre[:, None]) * course.direction.conj()[:, None]).imag)
    is_off = (aside > OFF_COURSE * network.nodes.width[network.path[shaft[:, :1]]]) & (np.arange(HOOK + SHAFT) < count)
    last_steps = np.diff(network.places[trail[:, :3]])
    is_off[:, 0] |= (last_steps[:, 0] * last_steps[:, 1].conj()).real < 0
    goes = np.maximum.accumulate(is_off[:, ::-1], axis=1)[:, ::-1]
    keep = np.ones(len(network.path), bool)
    keep[(trail - side[:, None])[goes]] = False
    return network.rewired(keep)
