"""Which stretches of a layer are noisy. Those with vertices alike apart were digitized alike, and are judged together.

Evidence is the log of how much likelier a stretch is if it is noisy than if it is clean.
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import softmax

from ..base import runs
from ..base.arrays import Bools, Floats, Points
from ..model.evidence import noise_evidence
from ..model.noise import rough_noise
from ..model.priors import PRIORS
from ..model.turns import Turns
from .cutting import Network

# The share of turns that undo the one before: 0.73 under white noise, and 0.1 to 0.56 on drawn roads and borders.
NOISY_SWERVES, CLEAN_SWERVES = 0.7, 0.53
SQUARE, SQUARE_EVIDENCE = np.radians(2), -2.0  # a turn so near to a right angle is seldom noise
TRUST = 0.1  # in the model's cost, which takes a rugged true shape for noise; at face value it would be a half
HOPELESS, WIDEST = -8.0, 4  # the model is not asked at such evidence, or at so many times its worst noise
SHARES = np.array([0.001, 0.5, 0.995])[:, None]  # of noisy stretches in a clean, a mixed and a noisy layer
LAYERS = np.array([0.7, 0.1, 0.2])[:, None]  # how common those three are
SURE = 0.8  # harming a clean stretch is four times as bad as leaving a noisy one
SHORT = 30  # vertices; with fewer, a stretch takes the noise of the others


def judge_noise(network: Network, points: Points, is_asked: Bools) -> Floats:
    """For each chain, as in `Chains.noise`. `points` are the network's, in metres."""
    noise, asked = np.zeros(len(network)), np.flatnonzero(is_asked)
    if not len(asked):
        return noise
    index, offsets = runs.members(network.offsets, asked, np.zeros(len(asked), bool))
    turns, sizes = Turns(points[index], offsets), runs.sizes_of(offsets)
    spacing = runs.quantiles(np.where(turns.step > 0, turns.step, np.nan), offsets)
    octave = np.rint(np.log2(np.fmax(spacing, PRIORS.finest) / PRIORS.finest)).astype(np.intp)

    rough = rough_noise(turns)
    as_noisy = _evidence(turns, rough) + np.log(SHARES)
    either = np.logaddexp(as_noisy, np.log(1 - SHARES))
    pooled = convolve1d(np.array([np.bincount(octave, row) for row in either]), np.ones(3), mode="constant")
    is_noisy = (softmax(pooled + np.log(LAYERS), axis=0)[:, octave] * np.exp(as_noisy - either)).sum(axis=0) > SURE
    # Each takes the noise of those in its octave that have a turn to measure it by, or else has its own estimated.
    weight = is_noisy * (sizes - 2)
    total, count = (convolve1d(np.bincount(octave, weight * own), np.ones(3), mode="constant") for own in (rough**2, 1))
    is_told = (sizes < SHORT) & (count[octave] > 2 * weight)
    noise[asked] = np.where(is_noisy, np.where(is_told, np.sqrt(total / np.maximum(count, 1))[octave], np.nan), 0)
    return noise


def _evidence(turns: Turns, rough: Floats) -> Floats:
    is_turn = turns.is_inner & ~turns.is_straight
    is_pair, swerves = is_turn & turns.next(is_turn), turns.angle * turns.next(turns.angle) < 0
    odds = np.where(swerves, NOISY_SWERVES / CLEAN_SWERVES, (1 - NOISY_SWERVES) / (1 - CLEAN_SWERVES))
    evidence = np.log(odds) * is_pair + SQUARE_EVIDENCE * (np.abs(np.abs(turns.angle) - np.pi / 2) < SQUARE)
    evidence = np.where(rough < WIDEST * PRIORS.worst_noise, runs.sums(evidence, turns.offsets), HOPELESS)
    asked = np.flatnonzero(evidence > HOPELESS)
    index, offsets = runs.members(turns.offsets, asked, np.zeros(len(asked), bool))
    evidence[asked] += TRUST * noise_evidence(turns.points[index], offsets)
    return evidence
