"""Clutter that has got into the forest: strings that pass for a sparse line, and hooks on the ends of real ones."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, unit
from ..geometry.moments import Moments
from ..geometry.paths import moving_mean
from ..model.priors import PRIORS
from .graph import Network

CLUTTERED = 0.02  # share of a group's weight that is on no line; with less, a sparse line is just that
SPARSE = 1.3, 2.5  # times the usual way from point to point, between which an edge becomes wholly sparse
ROUGH = 4.0, 0.12  # an edge is astray beyond both: in widths, and as a share of its length
ASTRAY = 3.0  # edges in line that make up for a sparse one that is astray
TRAIL = 6  # nodes that show a course: as many are doubted at a loose end, and a sparse dead end needs them in line
GAP = 3.0  # each further spacing makes a gap e³ times rarer, as two points in a row have then gone astray
CORNER = 0.005  # the chance for each radian that a line turns off just before its last node
BAND = 10.0  # in spacings; the breadth over which the strays of a line are spread


def shed_clutter(network: Network, is_bridged: bool) -> Network:
    """Remove the walks, and the parts of walks, that are far sparser than the group's lines and wander more.

    Until its gaps are bridged, a short walk that is not sparse may be what the forest has left of a street.
    """
    if not len(network):
        return network
    paths, offsets, weight = network.paths, network.offsets, network.nodes.weight[network.path]
    weight[network.ends[network.degree > 2]] = 0  # a junction's points are those of other lines
    entry, back, ahead = np.arange(len(weight)), paths.shifted(-1), paths.shifted(1)
    is_edge, heading = ahead > entry, unit(paths.place[ahead] - paths.place)
    spacing = paths.steps / np.clip(np.sqrt(weight * weight[ahead]), 1, 2)
    usual = _usual(network, spacing, weight * is_edge)[paths.group]
    sparse = np.interp(spacing / usual, SPARSE, (0, 1))
    beside = np.array([np.where(back < entry, back, ahead), np.where(is_edge[ahead], ahead, back)])
    slack = np.maximum(ROUGH[0] * network.nodes.width[network.path], ROUGH[1] * paths.steps)
    astray = np.clip(np.abs(heading[beside] - heading) * paths.steps / slack - 1, 0, 1).mean(axis=0)
    merit = is_edge - ASTRAY * sparse * astray

    # The forest links lines by strings of clutter, so only the stretches that are sparse, or of few points, are judged.
    is_weak = 2 * moving_mean(sparse, offsets, 2) > moving_mean(is_edge * 1.0, offsets, 2)
    stretches = np.union1d(runs.offsets_of_labels(is_weak), offsets)
    is_doubted = runs.maxima(is_weak, offsets)[network.walk] | is_bridged
    is_weak |= runs.spread(runs.sums(weight, stretches) <= TRAIL, stretches) & np.isfinite(usual) & is_doubted
    stretches = np.union1d(runs.offsets_of_labels(is_weak), offsets)
    dangles = runs.maxima(np.isin(entry, network.ends[network.degree == 1]), stretches)
    is_fluke = is_weak & runs.spread(runs.sums(merit, stretches) < TRAIL * dangles, stretches)
    keep = ~is_fluke & (moving_mean(merit, offsets, 2) > -0.5)
    return network.rewired(keep | (np.bincount(paths.group, keep) == 0)[paths.group])


def _usual(network: Network, spacing: Floats, say: Floats) -> Floats:
    """For each group, the spacing where most of its points are; infinite if it has no clutter."""
    group, share = network.paths.group, _clutter(network)
    logs, total = (np.bincount(group, own, len(share)) for own in (say * np.log(spacing + TINY), say))
    return np.where(share > CLUTTERED, np.exp(logs / np.maximum(total, 1)), np.inf)


def trim_ends(network: Network) -> Network:
    """Each loose end cut back to where its nodes are likeliest: as the next of their line, rather than as clutter."""
    walk, side = np.nonzero((network.degree == 1) & (runs.sizes_of(network.offsets) > TRAIL + 2)[:, None])
    if not len(walk):
        return network
    # (ends, TRAIL) each doubted node is foretold by the nodes behind it. Lengths are in their spacings.
    trail = network.inward(np.arange(2 * TRAIL))[walk, side]
    spacing = np.abs(np.diff(network.places[trail[:, 2:]])).mean(axis=1, keepdims=True) + TINY
    own, shaft = network.nodes.take(network.path[trail[:, :TRAIL]]), trail[:, np.c_[1 : TRAIL + 1] + np.arange(TRAIL)]
    behind = (network.places[shaft] - own.place[..., None]) / spacing[..., None]
    course = Moments.of_runs(behind.ravel(), np.arange(0, behind.size + 1, TRAIL))
    centre, direction, bend = (each.reshape(-1, TRAIL) for each in (course.centre, course.direction, course.across))
    step, is_ahead = np.abs(behind[..., 0]) + TINY, (behind[..., 0] * (centre - behind[..., 0]).conj()).real > 0
    variance = (own.width / spacing) ** 2 + 2 * bend / TRAIL + (PRIORS.flattest_corner * step) ** 2
    in_line = np.exp(-((centre * direction.conj()).imag ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    merit = np.log((is_ahead * in_line + CORNER / step) * BAND / _clutter(network)[own.group])
    share = own.weight / network.nodes.weight[network.path[shaft]].mean(axis=2)
    merit += 2 * np.log(share) + (own.weight - 1) * np.minimum(share, 1) ** 2  # clutter comes singly, or as a fringe
    merit -= GAP * np.maximum(step - 1, 0)
    count = np.cumsum(np.insert(merit, 0, 0, axis=1), axis=1).argmin(axis=1)
    keep = np.ones(len(network.path), bool)
    keep[(trail - side[:, None])[np.arange(2 * TRAIL) < count[:, None]]] = False
    return network.rewired(keep)


def _clutter(network: Network) -> Floats:
    """The share of each group's points that are on no line. It is never quite zero."""
    nodes = network.nodes
    is_unused = np.bincount(network.path, minlength=len(nodes.place)) == 0
    unused, total = (np.bincount(nodes.group, own) for own in (nodes.weight * is_unused, nodes.weight))
    return (unused + 0.5) / (total + 1 / CLUTTERED)
