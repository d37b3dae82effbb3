"""Handing each point to the walk that passes it, at its place along that walk."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Floats, Ints, Points, squared, unit
from ..base.chains import FREE, Chains
from ..base.options import FitOptions
from ..base.parallel import map_threads, slices_of
from ..base.progress import Progress
from ..base.results import Reason
from ..geometry.graphs import components
from ..geometry.neighbours import QUERY_BLOCK, Index, totals
from ..model.evidence import shows_noise
from ..ordered import open_and_close, without_duplicates
from .graph import Network

CANDIDATES = 3  # edges near a point that are tried
REACH = 4.5  # in widths; a point farther from every walk is clutter
CORNER_REACH = 3.0  # in spacings; a walk cuts the tip off a sharp corner, by this much at 20 degrees
SPARSE = 3.0  # in widths; the spacing from which a walk runs through single points
FEWEST = 2  # points
NOISY_SHARE, CLUTTERED = 0.2, 0.01  # of a group's points


class Placement(NamedTuple):
    """One entry per point; where its group has no walk, the distance is infinite."""

    entry: Ints  # of the path, at the start of the nearest edge
    station: Floats  # along the walk, running on past its ends and round the outside of its bends
    distance: Floats


def chains_along(
    network: Network, width: Floats, groups: Chains, options: FitOptions, reason: Ints, progress: Progress
) -> tuple[Chains, Ints, Ints]:
    """As `trace_chains`, along the walks of the network."""
    if not len(network):
        return groups.take(np.zeros(0, np.intp)), np.zeros(0, np.intp), np.arange(len(groups.points))
    group = runs.run_of_member(groups.offsets)
    points = groups.points / width[group]
    placed = place_points(network, points, group, progress)
    walk = network.walk[placed.entry]
    order = np.argsort((np.cumsum(network.lengths + 1) - network.lengths)[walk] + placed.station, kind="stable")
    is_member = placed.distance < _reach(network)[placed.entry]
    is_member |= groups.held & np.isfinite(placed.distance)
    is_clutter = np.isfinite(placed.distance) & ~is_member
    reason[groups.source[is_clutter]] = Reason.CLUTTER
    member = order[is_member[order]]
    walk = walk[member]

    node = network.path[network.ends]
    offsets = runs.offsets_of(np.bincount(walk, minlength=len(network)))
    # A link between two junctions with too few points for a line of its own makes them one.
    is_void = (runs.sizes_of(offsets) < FEWEST) & (network.degree > 2).all(axis=1)
    merged = components(node[is_void, 0], node[is_void, 1], len(network.nodes.place))
    junctions = np.where(network.degree > 2, merged[node], FREE)
    chain_group = network.nodes.group[node[:, 0]]
    # Sorted along the walk, points that lie denser than their scatter would hide it from their neighbours.
    scatter = runs.quantiles(placed.distance[member], offsets) / 0.675
    chains = replace(
        groups.with_points(member, offsets).like(chain_group),
        is_ring=network.is_ring,
        junctions=junctions,
        noise=np.where(runs.sizes_of(offsets) * scatter > network.lengths, scatter * width[chain_group], np.nan),
        is_traced=np.ones(len(network), bool),
        is_cluttered=(np.bincount(group, is_clutter - CLUTTERED) > 2)[chain_group],
    )
    chains = without_duplicates(chains, reason)
    usable = np.argsort(chain_group, kind="stable")
    usable = usable[(chains.sizes >= 2)[usable] & ~is_void[usable]]
    chains, parent = open_and_close(chains.take(usable), options)
    chain_group = chain_group[usable][parent]
    chains = replace(chains, noise=_borrowed_noise(chains, chain_group, width))
    return chains, chain_group, order[np.argsort(group[order], kind="stable")]


def _borrowed_noise(chains: Chains, group: Ints, width: Floats) -> Floats:
    """A chain too short to show its noise has that of its group, if the others show any. NaN has it estimated."""
    shows = shows_noise(chains.points, chains.offsets) | (chains.noise > 0)
    is_noisy = np.bincount(group, chains.sizes * (shows - NOISY_SHARE), len(width)) > 0
    return np.where(is_noisy[group] & ~shows, width[group], chains.noise)


def _reach(network: Network) -> Floats:
    """How far from the edge that leaves each entry a point may lie."""
    place, width = network.places, network.nodes.width[network.path]
    back, ahead = network.paths.shifted(np.c_[[-4, 5]])
    way = network.station[ahead] - network.station[back]
    spacing = way / (ahead - back)
    is_tip = (np.abs(place[ahead] - place[back]) < 0.9 * way) & (spacing > SPARSE * width)
    is_tip &= ahead - back == 9  # a bend at a loose end is likelier a stray point than a corner
    return np.maximum(REACH * width, np.where(is_tip, CORNER_REACH * spacing, 0))


def place_points(network: Network, points: Points, group: Ints, progress: Progress) -> Placement:
    place, steps = network.places, network.steps
    edge = place[steps + 1] - place[steps]
    length, direction = np.abs(edge), unit(edge)
    tangent = unit(totals(np.r_[steps, steps + 1], np.tile(direction, 2), len(place)))
    start = place[steps]
    index = Index(start + edge / 2, network.paths.group[steps])

    def placed(block: slice) -> tuple[Ints, Floats, Floats]:
        reach, tried = index.nearest(points[block], group[block], CANDIDATES)
        seen = (points[block, None] - start[tried]) * direction[tried].conj()
        along = np.clip(seen.real, 0, length[tried])
        miss = np.where(np.isfinite(reach), squared(seen - along), np.inf)
        best = np.arange(len(miss)), miss.argmin(axis=1)
        tried, along, is_past = tried[best], along[best], seen.real[best] != along[best]
        corner = steps[tried] + (along > 0)
        beyond = ((points[block] - place[corner]) * tangent[corner].conj()).real
        # Points off a corner share its station; a trace of their position along the bend orders them.
        return steps[tried], network.station[steps[tried]] + along + is_past * beyond * 1e-3, np.sqrt(miss[best])

    return Placement(*map(np.concatenate, zip(*map_threads(placed, slices_of(len(points), QUERY_BLOCK), progress))))
