"""The course of a log: its fixes without their jitter and spikes, so that each step shows the direction of travel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..base.chains import Chains
from ..base.options import Role
from ..geometry.neighbours import Index
from ..geometry.paths import Paths, offsets_of_groups
from ..model.priors import PRIORS
from ..model.scribbles import lasting_noise
from .times import POOR_RECEIVER

JITTERS = 5.0  # a step of so many times the noise shows the direction of travel
SHARES = np.c_[[0.5, 0.75]]
SIGNIFICANT = 2.5  # standard deviations
WINDOW = 7  # fixes
FEW = 15  # fixes of a pass, as many as a receiver takes to close in on its place
HASTE = 1.5  # in median steps: the longest of an even pace


class Courses(NamedTuple):
    """The passes without their jitter."""

    paths: Paths
    fix: Floats  # of each place, as a fractional index of the fixes
    accuracy: Floats  # of each place, relative to the usual
    jitter: Floats  # of each pass, in metres
    is_paced: Bools  # of each pass; or else it is drawn or simplified, and a long edge says that the way is straight


def courses_of(passes: Chains, group: Ints) -> Courses:
    """Fixes closer together than their noise are pooled, pair by pair, and single spikes are passed over."""
    paths = Paths(passes.points, passes.offsets, runs.spread(group, passes.offsets))
    across = _bends(paths, 1)
    jitter, wide = runs.quantiles(across, passes.offsets, SHARES) / (np.sqrt(6) * ndtri((1 + SHARES) / 2))
    wide = np.minimum(wide, PRIORS.worst_noise)  # multipath has heavy tails
    is_scribble = JITTERS * wide > 2 * runs.quantiles(paths.steps, paths.offsets)
    # Noise turns left and right in turn, far more often than a way does by chance. Few or wide turns are a zigzag.
    swings = runs.sums(-np.sign(across * across[paths.shifted(-1)]), passes.offsets)
    alternates = swings > SIGNIFICANT * np.sqrt(passes.sizes)
    is_credible = (jitter < PRIORS.worst_noise) & (passes.sizes > 3 * WINDOW)
    jitter = np.where(is_scribble, wide, jitter * alternates) * is_credible
    # Where the error lasts from fix to fix, single steps understate it, at most as those of a random walk do.
    twice, once = (runs.quantiles(own, passes.offsets) + TINY for own in (_bends(paths, 2), across))
    reach = JITTERS * jitter * np.clip(twice / once, 1, np.sqrt(2))
    is_kept = passes.role != Role.NONE
    is_sound = ~_is_wild(paths, jitter[paths.path]) & ~_has_leapt(paths, is_kept) | is_kept
    sound = np.flatnonzero(is_sound)
    place, fix, offsets = paths.place[sound], sound.astype(float), runs.offsets_after(is_sound, paths.offsets)
    accuracy = passes.accuracy * np.hypot(POOR_RECEIVER, jitter)[paths.path]
    accuracy = (accuracy / runs.quantiles(accuracy, offsets_of_groups(paths.group))[paths.group])[sound]
    unrest = _unrest(place, offsets, jitter * is_scribble)
    count, weight, idle, parity = np.ones(len(fix)), unrest**-2, 0, 0
    while idle < 2:
        path, step = runs.run_of_member(offsets), np.abs(runs.steps(place, offsets))[:-1]
        goes = np.zeros(len(place), bool)
        goes[1:-1] = step[:-1] + step[1:] > 2 * np.abs(place[2:] - place[:-2])
        goes[1:-1] &= 2 * count[1:-1] <= np.maximum(count[:-2], count[2:]) + 1
        outer = np.pad(step, 1)
        goes[1:-1] &= step[:-1] + step[1:] > 1.5 * (outer[:-3] + outer[3:])  # or it is the tip of a hairpin
        goes &= (jitter[path] > 0) & ~is_kept[fix.astype(np.intp)]
        goes[offsets[:-1]] = goes[offsets[1:] - 1] = False
        goes[1:] &= ~goes[:-1]
        is_left = (np.arange(len(place)) - offsets[path]) % 2 == parity
        is_close = step <= reach[path[1:]] * np.maximum(unrest[1:], unrest[:-1])
        is_close &= (path[1:] == path[:-1]) & ~goes[1:] & ~goes[:-1]
        left = np.flatnonzero(is_left[:-1] & is_close & (runs.sizes_of(offsets) > 2)[path[1:]])
        goes[left + 1] = True
        count[left] += count[left + 1]
        weight[left] += weight[left + 1]
        for column in (place, fix, accuracy, unrest):
            column[left] += (column[left + 1] - column[left]) * weight[left + 1] / weight[left]
        place, fix, accuracy = place[~goes], fix[~goes], accuracy[~goes]
        unrest, count, weight = unrest[~goes], count[~goes], weight[~goes]
        offsets, idle, parity = runs.offsets_after(~goes, offsets), 0 if goes.any() else idle + 1, 1 - parity
    # Pooling draws an end inward, by half the way that its fixes span.
    end, inner = np.r_[offsets[:-1], offsets[1:] - 1], np.r_[offsets[:-1] + 1, offsets[1:] - 2]
    place[end] += (place[end] - place[inner]) * (np.minimum(count[end], count[inner]) - 1) / (count[end] + count[inner])
    fix[end] = np.r_[passes.offsets[:-1], passes.offsets[1:] - 1]
    paths = Paths(place, offsets, runs.spread(group, offsets))
    usual, long = runs.quantiles(np.where(paths.steps > 0, paths.steps, np.nan), offsets, np.c_[[0.5, 0.9]])
    return Courses(paths, fix, accuracy, jitter, long < PRIORS.leap * usual)


def _bends(paths: Paths, lag: int) -> Floats:
    """The second differences across the way. Those of white noise are √6 times as large as it is."""
    bend = paths.place[paths.shifted(-lag)] + paths.place[paths.shifted(lag)] - 2 * paths.place
    return (bend * unit(paths.place[paths.shifted(2 * lag)] - paths.place[paths.shifted(-2 * lag)]).conj()).imag


def _unrest(place: Points, offsets: Ints, jitter: Floats) -> Floats:
    """The error of each fix over that of its pass. Where fixes scribble, it grows for seconds at a time."""
    unrest, is_asked = np.ones(len(place)), runs.spread(jitter > 0, offsets)
    if is_asked.any():
        own = runs.offsets_of(runs.sizes_of(offsets)[jitter > 0])
        noise = lasting_noise(place[is_asked], own, runs.spread(jitter[jitter > 0], own))[0]
        unrest[is_asked] = np.maximum(noise / runs.spread(runs.quantiles(noise, own), own), 1)
    return unrest


def _is_wild(paths: Paths, jitter: Floats) -> Bools:
    """Hampel's filter: the fixes of noisy passes that lie far from the median around them."""
    at = np.flatnonzero((jitter > 0) & (runs.sizes_of(paths.offsets)[paths.path] > WINDOW))
    around = runs.windows(at, paths.offsets, WINDOW)
    x, y, step = (np.sort(own[around])[:, WINDOW // 2] for own in (paths.place.real, paths.place.imag, paths.steps))
    is_wild = np.zeros(len(jitter), bool)
    is_wild[at] = np.abs(paths.place[at] - x - 1j * y) > JITTERS * jitter[at] + WINDOW / 2 * step
    return is_wild


def _has_leapt(paths: Paths, is_kept: Bools) -> Bools:
    """The runs of a few fixes that leap away from all others, to an end of their pass or on a detour."""
    usual, sizes = runs.quantiles(paths.steps, paths.offsets)[paths.path], runs.sizes_of(paths.offsets)
    few = np.minimum(FEW, sizes / 2 - 2)[paths.path]
    pieces = np.union1d(paths.offsets, 1 + np.flatnonzero(paths.steps > HASTE * usual))
    at = np.flatnonzero(runs.spread(runs.sizes_of(pieces), pieces) < few)
    if not len(at):
        return np.zeros(len(usual), bool)
    # Where other passes go too, it is a hairpin, or a fast road.
    distance, near = Index(paths.place, paths.group).nearest(paths.place[at], paths.group[at], FEW)
    is_other = (np.abs(near - at[:, None]) >= WINDOW) | (paths.path[near] != paths.path[at, None])
    at = at[~(is_other & (distance < usual[at, None])).any(axis=1)]
    spells = runs.offsets_of_labels(at - np.arange(len(at)) + paths.path[at])
    first, last, count = at[spells[:-1]], at[spells[1:] - 1], runs.sizes_of(spells)
    before, after = paths.shifted(-1, first), paths.shifted(1, last)
    way = runs.sums(paths.steps[at], spells) + paths.steps[before] * (before < first)
    is_end, chord = (before == first) | (after == last), np.abs(paths.place[after] - paths.place[before])
    goes = (way > 2 * np.where(is_end, HASTE * usual[first] * count, chord)) & (count < few[first])
    # In a town, the usual step is that of a crawl, so one step must also be far longer than all but a few.
    top = runs.quantiles(paths.steps, paths.offsets, 1 - np.minimum(WINDOW / sizes, 1 / 3))[paths.path[first]]
    longest = np.maximum(runs.maxima(paths.steps[at], spells), paths.steps[before])
    is_steady = (count > 2) & (longest * count < HASTE * chord)  # it has only sped up
    goes &= (longest > 2 * top) & ~is_steady & ~runs.maxima(is_kept[at], spells)
    return np.isin(np.arange(len(usual)), at[runs.spread(goes, spells)])
