"""Which stretches of a layer are noisy. They were digitized alike, so together they tell more than each alone."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import convolve

from ..base import runs
from ..base.arrays import Bools, Floats, Points, segment_distance
from ..base.chains import Chains
from ..model.evidence import shows_noise
from ..model.noise import rough_noise
from ..model.turns import Turns
from .cutting import Network

TELLING = 12  # vertices; a shorter stretch has no say about others
SHORT = 30  # vertices; with fewer, a stretch may fail to show its noise
LONE_SHARE = 0.3  # of the vertices on stretches like it; a noisy one among fewer is a rugged piece of true shape
LARGEST_WIGGLE = 250.0  # metres; no digitizing is this bad, but a generalized coast looks just like such noise
SPARSER = 2.0  # a stretch with vertices this much farther apart than on noisy ones was not digitized like them


def judge_noise(network: Network, points: Points, is_asked: Bools) -> Floats:
    """For each chain, as in `Chains.noise`. `points` are the network's, in metres."""
    offsets, sizes = network.offsets, runs.sizes_of(network.offsets)
    steps = np.abs(np.diff(points, append=0))
    steps[offsets[1:] - 1] = np.nan
    wiggles = segment_distance(points, np.roll(points, 1), np.roll(points, -1))
    wiggles[offsets[:-1]] = wiggles[offsets[1:] - 1] = np.nan
    spacing, wiggle = runs.quantiles(steps, offsets), np.nan_to_num(runs.quantiles(wiggles, offsets))

    is_noisy = is_asked & shows_noise(points, offsets) & (wiggle < LARGEST_WIGGLE)
    say = sizes * (is_asked & ((sizes >= TELLING) | is_noisy))
    is_noisy &= _among_alike(say * is_noisy, spacing, wiggle) >= LONE_SHARE * _among_alike(say, spacing, wiggle)
    noise = np.where(is_noisy, np.nan, 0)
    if not is_noisy.any():
        return noise

    is_alike = is_asked & (spacing <= SPARSER * np.median(np.repeat(spacing, sizes * is_noisy)))
    is_joined = (np.bincount(network.junctions.ravel())[network.junctions] > 1).any(axis=1) & ~network.is_ring
    is_lone = _among_alike(say * is_noisy, spacing, wiggle) > (1 - LONE_SHARE) * _among_alike(say, spacing, wiggle)
    follows = is_alike & is_joined & ((sizes < SHORT) | is_lone) & ~is_noisy
    if follows.any() and 2 * sizes[is_noisy].sum() > sizes[is_alike | is_noisy].sum():
        noisy = Chains.of(points, offsets).take(np.flatnonzero(is_noisy))
        noise[follows] = np.median(np.repeat(rough_noise(Turns(noisy.points, noisy.offsets)), noisy.sizes))
    return noise


def _among_alike(values: np.ndarray, spacing: Floats, wiggle: Floats) -> Floats:
    """For each chain, the sum over those with a spacing and a wiggle within an octave or so of its own."""
    octaves = np.log2(np.clip([spacing, wiggle], 2.0**-20, 2.0**20)).round().astype(np.intp) + 20
    table = np.zeros((41, 41))
    np.add.at(table, tuple(octaves), values)
    return convolve(table, np.ones((3, 3)), mode="constant")[tuple(octaves)]
