"""The track that the engine works on: good points, and means of several where they are denser than the noise."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, squared
from ..base.chains import Chains
from ..base.options import Role
from .model import Track

CLEAR_SPACING = 3.0  # neighbours should be this many of their own standard deviations apart
CLEAR_TRAVEL = 6.0  # in noise; a point has moved on once it is this far away
LAGS = (4, 16, 64, 256, 1024)
FEWEST_MEANS = 3  # a chain is never condensed to fewer points


def plain_track(chains: Chains, noise: Floats, keep: Bools) -> Track:
    """The points to keep, one by one. `noise` is in metres, per point."""
    index = np.flatnonzero(keep)
    offsets = np.searchsorted(index, chains.offsets)
    weights = 1 / noise[index] ** 2
    alone = np.ones(len(chains))
    return Track(
        chains.points[index], offsets, weights, chains.held[index], index, chains.is_ring, chains.junctions, alone
    )


def condensed_track(chains: Chains, noise: Floats, keep: Bools) -> Track:
    """As `plain_track`, with dense points averaged until the steps between them show the direction of travel."""
    track = plain_track(chains, noise, keep)
    share = _share_of_a_mean(track, noise[track.index])
    if share is None:
        return track
    place = np.floor(runs.sums_before(share, track.offsets) + 1e-6)
    is_vertex = chains.role[track.index] >= Role.CORNER
    is_first = np.r_[True, (place[1:] != place[:-1]) | is_vertex[1:] | is_vertex[:-1]]
    is_first[track.offsets[:-1]] = True
    means = runs.offsets_at(is_first)
    first = means[:-1]
    weights = runs.sums(track.weights, means)
    origin = track.points[first]
    points = origin + runs.sums((track.points - runs.spread(origin, means)) * track.weights, means) / weights
    offsets = np.searchsorted(first, track.offsets)
    return replace(track.reordered(first), points=points, offsets=offsets, weights=weights)


def _share_of_a_mean(track: Track, noise: Floats) -> Floats | None:
    """For each point, one over the number of points to average there; None if that is one everywhere."""
    points, lag = track.points, LAGS[0]
    travel = np.zeros(len(points) + lag)
    travel[lag:-lag] = squared(points[lag:] - points[:-lag])
    is_slow = np.maximum(travel[:-lag], travel[lag:]) < (CLEAR_TRAVEL * noise) ** 2
    is_slow[runs.edges(track.offsets, lag, lag)] = True
    at = np.flatnonzero(is_slow)
    share = np.ones(len(points))
    for lag in LAGS:
        first, last = runs.bounds_at(at, track.offsets)
        back, ahead = np.maximum(at - lag, first), np.minimum(at + lag, last)
        moved = np.maximum(np.abs(points[at] - points[back]), np.abs(points[ahead] - points[at])) / noise[at]
        speed = moved / np.maximum(np.maximum(at - back, ahead - at), 1)
        is_slow = moved < CLEAR_TRAVEL
        if lag > LAGS[0]:
            # A mean of m points has 1 / sqrt(m) of the noise, and m times the spacing.
            wanted = (speed / CLEAR_SPACING + TINY) ** (2 / 3)
            share[at] = np.minimum(np.maximum(wanted, FEWEST_MEANS / (last - first + 1)), 1)
        at = at[is_slow]
        if not len(at):
            break
    return share if share.min(initial=1) < 1 else None
