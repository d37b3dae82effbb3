"""The merged lines as chains for the engine, and the place of each fix along them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints
from ...base.chains import FREE, Chains
from ...base.options import FitOptions, Role
from ...base.results import NONE
from ...geometry.paths import Paths, moving_mean
from ...ordered import open_and_close
from ..search import Index, least_of_each, totals
from .laying import BESIDE
from .matching import ALONG, MEMORY, SHORTEST, Matches, tally
from .sampling import Samples


class Merged(NamedTuple):
    """The mean of several passes goes through no fix, so the source of most of the chains' points is NONE."""

    chains: Chains
    group: Ints  # (chains,)
    n_passes: Ints  # (chains,)
    scatter: Floats  # (chains,) of the fixes about the line
    fixes: Chains  # those of the merged groups that are not themselves in a chain
    host: Ints  # (fixes,) the nearest of the chains' points
    is_astray: Bools  # (fixes,)


def chains_of(
    shape: Chains,
    lines: Paths,
    found: Matches,
    samples: Samples,
    passes: Chains,
    scatter: Floats,
    is_named: Bools,
    options: FitOptions,
) -> Merged | None:
    """`shape` is `lines` in metres, with their junctions. A line of one pass is made of that pass's own fixes."""
    group, count, paths = lines.group[lines.offsets[:-1]], tally(lines, found), samples.paths
    n_passes = np.maximum(np.rint(runs.quantiles(count, lines.offsets)), 1).astype(np.intp)
    # A log has gone over its own ground where fixes, not just long chords, lie side by side for some way.
    is_doubled = (
        moving_mean(tally(lines, found, 1.0 * (samples.weight[found.sample] > 0.2)) > 1.5, lines.offsets, MEMORY // 2)
        > BESIDE
    )
    is_merged = is_named | (np.bincount(lines.group, is_doubled, len(is_named)) > 0)
    end, meets = lines.ends, shape.junctions != FREE
    label, place = np.unique(shape.junctions[meets], return_inverse=True)[1], shape.points.copy()
    place[end[meets]] = (totals(label, place[end[meets]], 0) / np.bincount(label))[label]

    # Each fix is found through its own pass, as the nearest line may be the other carriageway.
    own = np.rint(np.interp(np.arange(len(passes.points)), samples.fix, np.arange(len(samples.fix)))).astype(np.intp)
    node, fix_group = np.full(len(samples.fix), NONE), paths.group[own]
    node[found.sample] = found.node
    node, lost = node[own], np.flatnonzero(node[own] == NONE)
    node[lost] = Index(place, lines.group).nearest(passes.points[lost], fix_group[lost], 1)[1][:, 0]
    seen = (passes.points - place[node]) * lines.tangent[node].conj()
    step = (np.abs(place[lines.shifted(1)] - place) + np.abs(place[lines.shifted(-1)] - place))[node]
    is_astray = np.abs(seen - np.clip(seen.real, -step, step)) > np.maximum((ALONG - 1) * scatter[fix_group], step / 2)
    is_astray &= passes.role == Role.NONE
    station = node + np.clip(seen.real / (step + 1e-9), -0.49, 0.49)

    is_member, is_kept = passes.held.copy(), np.ones(len(place), bool)
    is_kept[np.array([lines.shifted(by)[node[is_member]] for by in range(-SHORTEST, SHORTEST + 1)])] = False
    alone, low, high, first, last = _lone_visits(lines, found, samples, n_passes)
    at = runs.ranges(first, last + 1 - first)
    share = (at - np.repeat(first, last + 1 - first)) / np.repeat(np.maximum(last - first, 1), last + 1 - first)
    is_member[at], station[at] = (
        True,
        np.repeat(low, last + 1 - first) + share * np.repeat(high - low, last + 1 - first),
    )
    node[at] = np.repeat(low, last + 1 - first)
    is_kept[np.isin(lines.path, alone)] = False
    is_kept[end[meets]], is_kept[end[shape.is_ring, 1]] = True, False

    is_member &= lines.group[node] == fix_group
    nodes, members = np.flatnonzero(is_kept), np.flatnonzero(is_member)
    line = lines.path[np.r_[nodes, node[members]]]
    rank = np.r_[nodes + np.isin(nodes, end[:, 1]) * 0.5 - np.isin(nodes, end[:, 0]) * 0.5, station[members]]
    order = np.lexsort([rank, line])
    noise = scatter[group] / np.sqrt(n_passes)
    noise[alone] = np.nan
    means = replace(shape, points=place, source=np.full(len(place), NONE), noise=noise, is_traced=~np.isnan(noise))
    means = replace(means, ordinates=np.full((len(place), passes.ordinates.shape[1]), np.nan))
    every = means.joined(passes).with_points(
        np.r_[nodes, len(place) + members][order],
        runs.offsets_of(np.bincount(line, minlength=len(group) + len(passes))),
    )
    usable = np.flatnonzero(is_merged[group] & (every.sizes[: len(group)] >= 2))
    if not len(usable):
        return None
    usable = usable[np.argsort(group[usable], kind="stable")]
    chains, parent = open_and_close(every.take(usable), replace(options, max_gap=None))
    usable = usable[parent]

    is_left = np.isin(fix_group, group[usable]) & ~np.isin(passes.source, np.append(chains.source, NONE))
    owner = np.full(len(group), NONE)
    owner[usable] = np.arange(len(usable))
    chain, left = owner[lines.path[node[is_left]]], passes.points[is_left]
    host = Index(chains.points, runs.run_of_member(chains.offsets)).nearest(left, chain, 1)[1][:, 0]
    host[chain == NONE] = NONE
    return Merged(
        chains,
        group[usable],
        n_passes[usable],
        scatter[group[usable]],
        passes.keeping(is_left),
        host,
        is_astray[is_left],
    )


def _lone_visits(lines: Paths, found: Matches, samples: Samples, n_passes: Ints) -> tuple[Ints, ...]:
    """The lines that one pass has to itself; its first and last node on each, and its first and last fix."""
    line, path = lines.path[found.node], samples.paths.path[found.sample]
    visits = runs.offsets_of_labels(line * len(samples.paths.offsets) + path)
    start, end = visits[:-1], visits[1:] - 1
    best = least_of_each(line[start], 1.0 * (start - end))
    start, end = start[best], end[best]
    first, last = np.ceil(samples.fix[found.sample[start]]), np.floor(samples.fix[found.sample[end]])
    size = runs.sizes_of(lines.offsets)[line[start]]
    is_lone = (
        (n_passes[line[start]] == 1) & (np.abs(found.node[end] - found.node[start]) > BESIDE * size) & (last > first)
    )
    return tuple(own[is_lone].astype(np.intp) for own in (line[start], found.node[start], found.node[end], first, last))
