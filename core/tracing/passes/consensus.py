"""The merged lines as chains for the engine, and the place of each fix along them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import Bools, Floats, Ints, segment_distance
from ...base.chains import FREE, Chains
from ...base.options import FitOptions, Role
from ...base.results import NONE
from ...geometry.neighbours import Index
from ...geometry.paths import Paths, moving_mean
from ...ordered import open_and_close, without_duplicates
from ...ordered.times import WORST_ERROR
from .matching import ALONG, BESIDE, MEMORY, SHORTEST, Matches, tally
from .sampling import Samples

SURE = 0.2  # the least weight of a sample that a fix vouches for
MIXED = 5  # points of a line for each mean among them, below which the means hide the noise of its fixes


class Merged(NamedTuple):
    """The mean of several passes goes through no fix, so the source of most of the chains' points is NONE."""

    chains: Chains
    group: Ints  # (chains,)
    n_passes: Ints  # (chains,)
    scatter: Floats  # (chains,) of the fixes about the line
    fixes: Chains  # those of the merged groups that are not themselves in a chain
    host: Ints  # (fixes,) the nearest of the chains' points
    is_astray: Bools  # (fixes,)

    @classmethod
    def of(cls, chains: Chains, group: Ints, n_passes: Ints) -> Merged:
        """Chains that are made of their own fixes."""
        none = group[:0]
        return cls(chains, group, n_passes, np.full(len(group), np.nan), chains.take(none), none, none > 0)

    def joined(self, other: Merged) -> Merged:
        """These lines, and then the others, whose junctions stay their own."""
        junctions, taken = other.chains.junctions, self.chains.junctions.max(initial=FREE) + 1
        chains = replace(other.chains, junctions=np.where(junctions == FREE, FREE, junctions + taken))
        return Merged(
            self.chains.joined(chains),
            np.append(self.group, other.group),
            np.append(self.n_passes, other.n_passes),
            np.append(self.scatter, other.scatter),
            self.fixes.joined(other.fixes),
            np.append(self.host, other.host + len(self.chains.points)),
            np.append(self.is_astray, other.is_astray),
        )


def chains_of(
    shape: Chains, lines: Paths, found: Matches, samples: Samples, passes: Chains, is_named: Bools, options: FitOptions
) -> Merged | None:
    """`shape` is `lines` in metres, with their junctions, and with the scatter of the fixes as their noise."""
    group, visits = lines.group[lines.offsets[:-1]], found.visits
    span = runs.maxima(found.node, visits) - runs.minima(found.node, visits) + 1
    count = tally(lines, found, runs.spread(np.minimum(span / runs.sizes_of(visits), 1), visits))
    n_passes = np.maximum(np.rint(runs.quantiles(count, lines.offsets)), 1).astype(np.intp)
    # A log has gone over its own ground where fixes, not just long chords, lie side by side for some way.
    is_doubled = tally(lines, found, 1.0 * (samples.weight[found.sample] > SURE)) > 1.5
    is_doubled = moving_mean(is_doubled, lines.offsets, MEMORY // 2) > BESIDE
    step = np.abs(runs.steps(shape.points, shape.offsets))
    doubled, whole = (np.bincount(lines.group, own, len(is_named)) for own in (step * is_doubled, step))
    is_merged = doubled > np.minimum(WORST_ERROR / 2, whole / 4)  # less may be a burst of poor fixes
    station, is_followed, fix_group = _stations(shape, lines, found, samples, passes)
    # Round a small figure, a few doubled metres can outvote all the rest.
    is_merged &= np.bincount(fix_group, is_followed - BESIDE, len(is_named)) > 0
    is_merged |= is_named

    node = np.rint(station).astype(np.intp)
    # Where one pass has a line to itself, its own fixes say more than their samples.
    is_lone = (n_passes == 1)[lines.path] & (moving_mean(count, lines.offsets, 2) < 1.25)
    is_lone &= moving_mean(count, lines.offsets, MEMORY // 2) > 1 / MEMORY  # or they have gone to another line close by
    is_member = ((is_followed & is_lone[node]) | passes.held) & (lines.group[node] == fix_group)
    is_kept, meets = ~is_lone, shape.junctions != FREE
    is_kept[lines.shifted(np.c_[-SHORTEST : SHORTEST + 1], node[passes.held])] = False
    is_kept[lines.ends[meets]], is_kept[lines.ends[shape.is_ring, 1]] = True, False
    is_loop = shape.is_ring | (meets[:, 0] & (shape.junctions[:, 0] == shape.junctions[:, 1]))
    left = np.bincount(lines.path[node[is_member]], minlength=len(group)) + runs.sums(is_kept, lines.offsets, int)
    is_bare = left < 2 + 2 * is_loop
    nodes = np.flatnonzero(is_kept | is_bare[lines.path])
    members = np.flatnonzero(is_member & ~is_bare[lines.path[node]])
    sizes = np.bincount(lines.path[np.r_[nodes, node[members]]], minlength=len(group) + len(passes))
    first, last = lines.ends[lines.path[node[members]]].T
    order = np.argsort(np.r_[nodes, np.clip(station[members], first + 1e-6, last - 1e-6)], kind="stable")
    # Fixes show their own noise if they are many and not mixed with smooth means, and need none if they are far apart.
    size, n_means = sizes[: len(group)], np.bincount(lines.path[nodes], minlength=len(group))
    is_many, is_sparse = size > np.maximum(2 * MEMORY, MIXED * n_means), (size < shape.sizes / 2) & (size > 2 * n_means)
    is_own = (n_passes == 1) & (is_many | is_sparse)
    means = replace(shape, noise=np.where(is_own, np.nan, shape.noise / np.sqrt(n_passes)), is_traced=n_passes > 1)
    every = means.joined(passes).with_points(np.r_[nodes, len(lines.place) + members][order], runs.offsets_of(sizes))
    every = without_duplicates(every, np.zeros(passes.source.max() + 2, np.int8))
    usable = np.flatnonzero(is_merged[group] & (every.sizes[: len(group)] >= 2))
    if not len(usable):
        return None
    chains, parent = open_and_close(every.take(usable), replace(options, max_gap=None))
    usable, owner = usable[parent], np.full(len(group), NONE)
    owner[usable] = np.arange(len(usable))

    is_left = (owner[lines.path[node]] != NONE) & (lines.group[node] == fix_group)
    is_left &= ~np.isin(passes.source, np.append(chains.source, NONE))
    fixes, node = passes.keeping(is_left), node[is_left]
    host = Index(chains.points, runs.run_of_member(chains.offsets)).nearest(fixes.points, owner[lines.path[node]], 1)[1]
    back, ahead = shape.points[lines.shifted(np.c_[[-1, 1]], node)]
    distance = np.abs(((fixes.points - shape.points[node]) * lines.tangent[node].conj()).imag)
    distance = np.where(is_followed[is_left], distance, segment_distance(fixes.points, back, ahead))
    limit = np.maximum((ALONG - 1) * shape.noise[lines.path[node]], np.abs(ahead - back) / 2)
    is_astray = (distance > limit) & (fixes.role == Role.NONE)
    return Merged(chains, group[usable], n_passes[usable], shape.noise[usable], fixes, host[:, 0], is_astray)


def _stations(
    shape: Chains, lines: Paths, found: Matches, samples: Samples, passes: Chains
) -> tuple[Floats, Bools, Ints]:
    """Each fix's place among the nodes, whether its pass follows that line there, and its group.

    A fix is found through its own pass if it can be, as the nearest line may be the other carriageway.
    """
    fix, matched = np.arange(len(passes.points)), np.append(samples.fix[found.sample], np.inf)
    group = runs.spread(samples.paths.group[samples.paths.offsets[:-1]], passes.offsets)
    after = np.searchsorted(matched, fix)
    is_followed = (matched[after] == fix) | ~np.isin(after, found.visits)
    first, last = lines.ends[lines.path[found.node]].T
    station = np.interp(fix, matched, np.append(np.clip(found.node + found.along, first, last), 0), left=0)
    lost = np.flatnonzero(~is_followed)
    station[lost] = Index(shape.points, lines.group).nearest(passes.points[lost], group[lost], 1)[1][:, 0]
    return station, is_followed, group
