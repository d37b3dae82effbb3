"""Clutter that has got into the forest: strings that pass for a sparse line, and hooks on the ends of real ones."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, unit
from ..geometry.moments import Moments
from ..geometry.paths import moving_mean
from .graph import Network

CLUTTERED = 0.02  # share of a group's weight that is on no line; with less, a sparse line is just that
SPARSE = 1.3, 2.5  # times the usual way from point to point, between which an edge becomes wholly sparse
ROUGH = 4.0, 0.12  # an edge is astray beyond both: in widths, and as a share of its length
ASTRAY = 3.0  # edges in line that make up for a sparse one that is astray
GAP = 1.3  # times the mean edge of a walk; a longer one takes an edge in line for each such length more
SPARSE_SHARE, PROOF = 0.3, 6.0  # of its edges make a walk sparse; with a loose end, it then needs so many in line
HOOK, SHAFT = 6, 6  # nodes that a hook may have, and nodes behind it that show the line's course
LIGHT = 0.25  # of the shaft's weight
OFF_COURSE = 2.5  # in widths


def shed_clutter(network: Network) -> Network:
    """Remove the walks, and the parts of walks, that are far sparser than the group's lines and wander more."""
    if not len(network):
        return network
    paths, offsets, weight = network.paths, network.offsets, network.nodes.weight[network.path]
    weight[network.ends[network.degree > 2]] = 0  # a junction's points are those of other lines
    entry, back, ahead = np.arange(len(weight)), paths.shifted(-1), paths.shifted(1)
    is_edge, heading = ahead > entry, unit(paths.place[ahead] - paths.place)
    spacing = paths.steps / np.clip(np.sqrt(weight * weight[ahead]), 1, 2)
    sparse = np.interp(spacing / _usual(network, spacing, weight * is_edge)[paths.group], SPARSE, (0, 1))
    beside = np.array([np.where(back < entry, back, ahead), np.where(is_edge[ahead], ahead, back)])
    slack = np.maximum(ROUGH[0] * network.nodes.width[network.path], ROUGH[1] * paths.steps)
    astray = np.clip(np.abs(heading[beside] - heading) * paths.steps / slack - 1, 0, 1).mean(axis=0)
    merit = is_edge - ASTRAY * sparse * astray

    edges, is_loose = runs.sizes_of(offsets) - 1, network.degree == 1
    is_fluke = (runs.sums(sparse, offsets) > SPARSE_SHARE * edges) & (is_loose.any(axis=1) | (edges > 2))
    is_fluke &= runs.sums(merit, offsets) < PROOF * is_loose.any(axis=1)
    # A loose end lies where the merit of the whole walk is greatest. Beyond a gap, a point may be in line by chance.
    gap = np.maximum(paths.steps / (network.mean_spacing[network.walk] + TINY) - GAP, 0)
    further = np.clip(weight - 1, 0, 1)  # a node's second point counts like an edge
    so_far = runs.sums_before(merit - sparse * gap + further, offsets)
    best = [runs.argmaxima(own, offsets) for own in (-so_far, so_far + further)]
    first, last = np.where(is_loose.T, best, network.ends.T)
    keep = (entry >= first[network.walk]) & (entry < last[network.walk]) & ~is_fluke[network.walk]
    keep &= moving_mean(merit, offsets, 2) > -0.5
    return network.rewired(keep | (np.bincount(paths.group, keep) == 0)[paths.group])


def _usual(network: Network, spacing: Floats, say: Floats) -> Floats:
    """For each group, the spacing where most of its points are; infinite if it has no clutter."""
    nodes, group = network.nodes, network.paths.group
    logs, total = (np.bincount(group, own, nodes.group.max() + 1) for own in (say * np.log(spacing + TINY), say))
    is_unused = np.bincount(network.path, minlength=len(nodes.place)) == 0
    has_clutter = np.bincount(nodes.group, nodes.weight * (is_unused - CLUTTERED)) > 0
    return np.where(has_clutter, np.exp(logs / np.maximum(total, 1)), np.inf)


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
