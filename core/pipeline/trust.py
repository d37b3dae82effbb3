"""What is believed of each point between two fits: its noise, and whether the next fit may use it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..base.chains import FREE, Chains
from ..base.options import Role
from ..base.results import Account
from ..model.curve import Shots
from ..model.drawn import is_noise_free, is_rounded, is_simplified
from ..model.noise import is_lone, is_outlier, rough_noise
from ..model.priors import PRIORS
from ..model.scribbles import is_scribble, lasting_noise
from ..model.spells import spell_factor
from ..model.suspects import Suspects
from ..model.turns import Turns
from ..model.walk import blunder_rate
from ..polyline.condense import condensed_track
from ..polyline.detours import detours
from ..polyline.locate import locate_points, vertex_of_points
from ..polyline.model import Track
from .competition import Outcome

FEWEST = 3  # points that can show noise
CHANGED = 1.5  # a variance that changes by this factor calls for another fit


class Trust:
    """The arrays follow the points' sources, so that the chains may be turned and picked from meanwhile."""

    def __init__(self, chains: Chains) -> None:
        offsets, by_source = chains.offsets, np.empty_like(chains.source)
        by_source[chains.source] = np.arange(len(by_source))

        def per_point(noise: Floats) -> Floats:
            return runs.spread(noise, offsets) * chains.accuracy

        # A noise that the caller gave is that of a point of middling accuracy.
        given = np.fmax(chains.noise, 0)
        if given.any():
            given = given / runs.quantiles(chains.accuracy, offsets)
        turns = Turns(chains.points, offsets, chains.is_ring)
        has_noise = (chains.noise > 0) | (chains.bias > 0)
        is_rough = has_noise | np.isnan(chains.noise) & ~is_noise_free(turns)
        self.may_be_noisy = has_noise | is_rough & ~is_simplified(turns)

        def roughness(turns: Turns, accuracy: Floats) -> Floats:
            return np.where(is_rough, rough_noise(turns, accuracy), PRIORS.finest)

        rough = roughness(turns, chains.accuracy)
        may_go = (chains.role == Role.NONE) & runs.spread(chains.noise != 0, offsets)
        factor = spell_factor(turns, per_point(np.where(self.may_be_noisy, np.maximum(rough, given), np.inf)), may_go)
        if factor is not None:
            chains = replace(chains, accuracy=chains.accuracy * factor)
            rough = roughness(turns, chains.accuracy)
        self.suspects = suspects = Suspects(turns, per_point(np.maximum(rough, given)), may_go, chains.is_cluttered)
        kept = chains.keeping(~suspects.is_suspect)
        if kept is not chains:
            rough = roughness(Turns(kept.points, kept.offsets, kept.is_ring), kept.accuracy)
        self.has_enough = kept.sizes >= FEWEST + chains.is_ring

        self.is_kept, self.is_near = ~suspects.is_suspect[by_source], ~suspects.is_suspect[by_source]
        self.survey_chance = runs.spread(suspects.survey_chance, offsets)[by_source]
        # Only redundant points can be traced to a network.
        is_noisy = (chains.noise > 0) | is_rounded(turns) | chains.is_traced & (chains.junctions != FREE).any(axis=1)
        self.is_noisy = runs.spread(is_noisy, offsets)[by_source]
        self.is_burst = suspects.is_burst[by_source]
        self.noise = per_point(np.where(given > 0, given, rough))[by_source]
        is_dense = is_scribble(chains.points, offsets, per_point(rough * ((chains.noise != 0) & ~chains.is_traced)))
        if is_dense.any():
            own = chains.take(np.flatnonzero(is_dense))
            at = by_source[own.source]
            lasting, is_off = lasting_noise(own.points, own.offsets, per_point(rough)[at])
            self.noise[own.source] = np.maximum(lasting, per_point(given)[at])
            self.is_kept[own.source[is_off & (own.role == Role.NONE)]] = False
        self.scatter = per_point(rough * (given > 0))[by_source]  # so that too small a given noise loses no points
        self.by_source = by_source
        self.account = np.zeros(len(by_source), np.int8)

    def corners(self, source: Ints, is_asked: Bools) -> Bools:
        """The asked points that an exact line would keep."""
        if not is_asked.any():
            return is_asked
        place, is_chosen = self.by_source[source], np.zeros(len(self.by_source), bool)
        is_chosen[place] = is_asked
        return is_asked & ~self.suspects.needles(is_chosen)[place]

    def track(self, chains: Chains) -> tuple[Track, Shots, Ints]:
        """The kept points, and for each point of the chains the one of those that stands for it."""
        keep = self.is_kept[chains.source]
        track = condensed_track(chains, self.noise[chains.source], keep)
        starts = np.append(track.index, len(keep))
        starts[track.offsets] = chains.offsets
        is_last = np.zeros(len(track.index), bool)
        is_last[track.offsets[1:] - 1] = True
        is_given, bias = (runs.spread(own, track.offsets) for own in (chains.noise >= 0, chains.bias))
        shots = Shots(track.points, 1 / track.weights, chains.role[track.index], is_last, is_given, bias)
        return track, shots, runs.run_of_member(starts)

    def judge(self, chains: Chains, outcome: Outcome, owner: Ints) -> Bools:
        """Update the noise and the verdicts against a line, and return the chains whose line that may change."""
        source, offsets, was_kept = chains.source, chains.offsets, self.is_kept[chains.source]
        growth = np.where(runs.spread(np.isnan(chains.noise), offsets), outcome.factor[owner], 1)
        self.noise[source] = noise = np.maximum(self.noise[source] * np.sqrt(growth), PRIORS.finest)
        variance, may_go = np.maximum(noise, self.scatter[source]) ** 2, chains.role == Role.NONE
        total = variance + outcome.doubt[owner]
        vertex = vertex_of_points(outcome.track, outcome.model, offsets)
        left = locate_points(chains.points, vertex, outcome.model.elements, 2 * noise, chains.is_ring).left
        is_off = is_outlier(left, total) & may_go
        is_off[was_kept] = is_lone(is_off[was_kept], runs.offsets_after(was_kept, offsets))
        self.account[source] = account = outcome.account[owner]
        # A stretch that merely joins its shots says nothing against a suspect, which may be one more of its corners.
        keep = ~is_off & was_kept | self.corners(source, ~was_kept & (outcome.freedom[owner] == 0))
        back = np.flatnonzero(~is_off & ~keep)
        keep[back] = _fits_in(chains.points[back], variance[back], back, owner[back], outcome.track)
        self.is_near[source] = is_near = keep | ~is_outlier(left, variance)
        # One point more or less moves nothing, unless it is well off the line.
        is_telling = (keep != was_kept) & is_outlier(left, np.where(keep, 2 * variance, 4 * total))

        rate = blunder_rate(~is_near, offsets, chains.is_cluttered)
        at, is_blunder = detours(chains.points, noise, outcome.track, outcome.polyline, rate)
        keep[at] = ~(is_blunder & may_go[at])
        is_telling[at] = keep[at] != was_kept[at]
        keep |= was_kept & runs.spread(runs.sums(keep, offsets, np.intp) < FEWEST + chains.is_ring, offsets)
        self.is_kept[source] = keep
        # A curve has learnt the level of its noise already, though not how that varies.
        change = np.log(growth)
        change -= runs.spread(runs.sums(change, offsets) / chains.sizes, offsets) * (account == Account.CURVE)
        has_changed = runs.sums(change * change, offsets) > np.log(CHANGED) ** 2 * chains.sizes
        return has_changed | runs.maxima(is_telling, offsets)


def _fits_in(points: Points, variance: Floats, index: Ints, owner: Ints, track: Track) -> Bools:
    """A point that is near the line, but out of its place along it, would only mislead the next fit."""
    first, last = runs.bounds_at(owner, track.offsets)
    start, end = track.points[owner], track.points[np.minimum(owner + 1, last)]
    apart = np.maximum(np.abs(points - (start + end) / 2) - np.abs(end - start) / 2, 0)
    return ~is_outlier(apart, variance) | (index < track.index[first]) | (index > track.index[last])
