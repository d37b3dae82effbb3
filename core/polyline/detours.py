"""Blunders that have bought vertices: short segments between plain legs, on a way too long for the pace."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Ints
from ..base.chains import Chains
from ..model.priors import PRIORS
from .account import PLAIN_LEG, SUPPORT
from .model import Model, Track

STRAIN = 2.0  # standard deviations of the way's length; at 1, real chamfers of buildings begin to go


def detours(chains: Chains, track: Track, model: Model, is_asked: Bools) -> Ints:
    """Their points in the track, with one of each leg, on the chains that are asked about."""
    offsets, count = model.point_offsets, runs.sizes_of(model.point_offsets)
    least = np.where(model.is_first | np.roll(model.is_last, -1), SUPPORT, PLAIN_LEG)
    legs = np.flatnonzero((count >= least) & is_asked[model.chain])
    pairs = np.array([legs[:-1], legs[1:]])
    first, end = offsets[pairs[0] + 1] - 1, offsets[pairs[1]] + 1
    is_short = (
        (pairs[1] > pairs[0] + 1) & (end - first <= 2 * PLAIN_LEG) & (model.chain[pairs[0]] == model.chain[pairs[1]])
    )
    pairs, first, size = pairs[:, is_short], first[is_short], (end - first)[is_short]

    at = runs.ranges(first, size + 1)
    step = np.abs(track.points[at] - track.points[at - 1])
    way = runs.sums(step, runs.offsets_of(size + 1))
    # Steps are counted among all the points, since those that are left out took their time too.
    along_legs = track.index[offsets[pairs + 1] - 1] - track.index[offsets[pairs]] + 1
    pace = model.elements.length[pairs].sum(axis=0) / along_legs.sum(axis=0)
    steps = track.index[first + size] - track.index[first - 1]
    is_detour = way > pace * (steps + STRAIN * PRIORS.paced_steps * np.sqrt(steps))
    is_detour &= size <= PLAIN_LEG + 2
    # Tracing takes the short way through strays inside a corner, though a shot lies where the legs meet.
    (one, other), (heading, onward) = model.vertices[pairs], model.elements.start_heading[pairs]
    meeting = one + heading * ((other - one) * onward.conj()).imag / ((heading * onward.conj()).imag + TINY)
    apart = np.abs(chains.points[runs.ranges(track.index[first - 1], steps)] - np.repeat(meeting, steps))
    is_detour |= chains.is_cluttered[model.chain[pairs[0]]] & (runs.minima(apart, runs.offsets_of(steps)) < pace)
    # A longer stretch may hold a true leg too, so only the ends of its leaps go.
    leaps = at[step > np.repeat(pace, size + 1) * (track.index[at] - track.index[at - 1] + PRIORS.leap - 1)]
    return np.concatenate([runs.ranges(first[is_detour], size[is_detour]), leaps - 1, leaps])
