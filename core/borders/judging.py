"""Which stretches of a layer are noisy. Those with vertices alike apart were digitized alike, and are judged together.

Evidence is the log of how much likelier a stretch is if it is noisy than if it is clean.
"""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..model.drawn import right_angles
from ..model.evidence import noise_evidence
from ..model.noise import is_outlier, rough_noise
from ..model.priors import PRIORS
from ..model.turns import Turns
from ..polyline import drift
from .cutting import Network

# The share of turns that undo the one before: 0.73 under white noise, and 0.1 to 0.56 on drawn roads and borders.
NOISY_SWERVES, CLEAN_SWERVES = 0.7, 0.53
SCRIBBLED, DRAWN_BACK = 0.4, 0.1  # the share of turns above 120 degrees in such a log, and at most in a drawing
TRUST = 0.1  # in the model's cost, which takes a rugged true shape for noise; at face value it would be a half
HOPELESS, WIDEST = -8.0, 4  # the model is not asked at such evidence, or at so many times its worst noise
SHARES = np.array([0.001, 0.5, 0.995])[:, None]  # of noisy stretches in a clean, a mixed and a noisy layer
LAYERS = np.array([0.7, 0.1, 0.2])[:, None]  # how common those three are
SURE = 0.8  # harming a clean stretch is four times as bad as leaving a noisy one
SAMPLE = 20_000  # vertices
DOUBT = 1e-4, 0.99  # chances of noise, beyond which the model hardly ever turns the verdict


def judge_noise(network: Network, is_asked: Bools) -> Floats:
    """For each chain, as in `Chains.noise`."""
    if not is_asked.any():
        return np.zeros(len(network))
    turns, sizes = network.turns, runs.sizes_of(network.offsets)
    octave = np.rint(np.log2(np.fmax(network.spacing, PRIORS.finest) / PRIORS.finest)).astype(np.intp)

    rough = rough_noise(turns)
    is_square = right_angles(turns) - 1 > PRIORS.square_corners * turns.count(turns.is_inner)  # chance makes one
    may_be_noisy = is_asked & (rough < WIDEST * PRIORS.worst_noise) & ~is_square
    evidence = np.where(may_be_noisy, _turn_evidence(turns), HOPELESS)
    # The model is slow, so it judges a sample, and then only the stretches that this leaves in doubt.
    is_sampled = is_asked & ((np.cumsum(is_asked) - 1) % (sizes[is_asked].sum() // SAMPLE + 1) == 0)
    evidence += _model_evidence(turns, is_sampled & (evidence > HOPELESS))
    chance = _chance_of_noise(evidence, octave, is_sampled)
    evidence += _model_evidence(turns, ~is_sampled & (evidence > HOPELESS) & (chance > DOUBT[0]) & (chance < DOUBT[1]))
    is_noisy = is_asked & (_chance_of_noise(evidence, octave, is_asked) > SURE)

    # A short stretch tells its noise badly, so it takes that of its octave. A long one has its own, which may drift.
    weight = is_noisy * (sizes - 2.0)
    is_told = (sizes < drift.FEWEST) & (_pooled(weight, octave) > 2 * weight)

    def mean(values: Floats, weight: Floats) -> Floats:
        return _pooled(weight * values, octave) / np.maximum(_pooled(weight, octave), 1)

    # One that is all corners is far rougher than its noise.
    is_plain = ~is_outlier(rough, np.exp(mean(np.log(rough**2), weight)))
    return np.where(is_noisy, np.where(is_told, np.sqrt(mean(rough**2, weight * is_plain)), np.nan), 0)


def _pooled(values: Floats, octave: Ints) -> Floats:
    """For each stretch, the sum over its own octave and the two beside it."""
    sums = np.pad(np.bincount(octave, values), 1)
    return sums[octave] + sums[octave + 1] + sums[octave + 2]


def _chance_of_noise(evidence: Floats, octave: Ints, counts: Bools) -> Floats:
    """The stretches that count tell which kind of layer this is."""
    as_noisy = evidence + np.log(SHARES)
    either = np.logaddexp(as_noisy, np.log(1 - SHARES))
    layers = softmax([_pooled(row * counts, octave) for row in either] + np.log(LAYERS), axis=0)
    return (layers * np.exp(as_noisy - either)).sum(axis=0)


def _turn_evidence(turns: Turns) -> Floats:
    is_turn = turns.is_inner & ~turns.is_straight
    is_pair, swerves = is_turn & turns.next(is_turn), turns.angle * turns.next(turns.angle) < 0
    odds = np.where(swerves, np.log(NOISY_SWERVES / CLEAN_SWERVES), np.log((1 - NOISY_SWERVES) / (1 - CLEAN_SWERVES)))
    # A dense log turns either way at random, but keeps doubling back, in short steps and more often than switchbacks.
    is_back = (np.abs(turns.angle) > 2 * np.pi / 3) & (turns.step < PRIORS.worst_noise)
    scribbled = np.where(is_back, np.log(SCRIBBLED / DRAWN_BACK), np.log((1 - SCRIBBLED) / (1 - DRAWN_BACK)))
    as_swerves, as_scribble = (runs.sums(own, turns.offsets) for own in (odds * is_pair, scribbled * is_turn))
    is_scribble = (as_scribble > np.maximum(as_swerves, 0)) & (turns.count(is_turn) > drift.FEWEST)
    return np.where(is_scribble, as_scribble, as_swerves)


def _model_evidence(turns: Turns, is_asked: Bools) -> Floats:
    evidence, offsets = np.zeros(len(is_asked)), runs.offsets_of(runs.sizes_of(turns.offsets)[is_asked])
    evidence[is_asked] = TRUST * noise_evidence(turns.points[runs.spread(is_asked, turns.offsets)], offsets)
    return evidence
