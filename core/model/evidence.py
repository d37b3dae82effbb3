"""Whether shots show noise at all: the cheap entry to the model, for the stages that must know before any fit."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..base.progress import SILENT
from .curve import Shots, fit_curves
from .drawn import exact_cost, is_noise_free, saving_over_exact, survey_chance
from .noise import is_measured, noise_price, rough_noise
from .turns import Turns

SAMPLE = 120  # shots in a row, from the middle of each run


def shows_noise(points: Points, offsets: Ints) -> Bools:
    """For each run of ordered points, whether it has redundant points with noise on them."""
    return noise_evidence(points, offsets) > noise_price(np.minimum(runs.sizes_of(offsets), SAMPLE), 0.0)


def noise_evidence(points: Points, offsets: Ints) -> Floats:
    """For each run, the cost that a noisy curve saves over exact shots. It is negative where they are exact."""
    evidence, sizes = np.zeros(len(offsets) - 1), runs.sizes_of(offsets)
    asked = np.flatnonzero(sizes > 3)
    if not len(asked):
        return evidence
    count = np.minimum(sizes[asked], SAMPLE)
    points, offsets = points[runs.ranges(offsets[asked] + (sizes[asked] - count) // 2, count)], runs.offsets_of(count)
    turns, none = Turns(points, offsets), np.zeros(len(points), bool)
    noise, is_last = rough_noise(turns), runs.following(offsets) < np.arange(len(points))
    shots = Shots(points, runs.spread(noise * noise, offsets), none, is_last, none, none)
    curve = fit_curves(shots, offsets, np.abs(turns.angle) / 2, SILENT)  # noise overstates the turns
    saving = exact_cost(turns, 0.0) - curve.cost
    noise = noise * np.sqrt(runs.sums(curve.factor, offsets) / count)
    saving = (
        saving_over_exact(saving, curve.freedom, offsets, survey_chance(turns.step, offsets))
        + np.minimum(runs.sums(saving, offsets), 0) / count
    )
    saving -= noise_price(count, noise) - noise_price(count, 0.0)
    is_real = is_measured(curve.freedom, offsets) & ~is_noise_free(turns)
    evidence[asked] = np.where(is_real, saving, np.minimum(saving, 0))
    return evidence
