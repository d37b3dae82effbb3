"""Logs whose errors are about as wide as their steps. Such errors come in spells, which a fit would take for shape."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..geometry.paths import moving_mean
from .evidence import noise_evidence
from .noise import BLOCK, is_outlier, rough_noise
from .priors import PRIORS
from .turns import Turns

BLUR = 4.0  # in noise: a way so short shows no shape of its own
ROUNDS = 3  # of reweighting
FEWEST_MEANS = 16


def is_scribble(points: Points, offsets: Ints, noise: Floats) -> Bools:
    """For each chain, whether its shots are noisy, and mostly make less headway than half a blur."""
    blocks, first_block = runs.subdivided(offsets, BLOCK)
    is_slow = np.abs(points[blocks[1:] - 1] - points[blocks[:-1]]) < BLUR / 2 * runs.sums(noise, blocks)
    is_found = 2 * runs.sums(is_slow, first_block, np.intp) > np.maximum(runs.sizes_of(first_block), 2)
    if is_found.any():  # a winding drawing makes little headway too
        members, chosen = runs.spread(is_found, offsets), runs.offsets_of(runs.sizes_of(offsets)[is_found])
        is_found[is_found] = noise_evidence(points[members], chosen) > 0
    return is_found


def lasting_noise(points: Points, offsets: Ints, noise: Floats) -> tuple[Floats, Bools]:
    """The noise that each shot brings to a mean of several, and the shots that are far from that mean.

    `noise` is what shows from shot to shot. It grows in spells of wide scatter, and as far as means scatter more.
    """
    at, sizes = np.arange(len(points)), runs.sizes_of(offsets)
    way = np.abs(points[np.clip(at + np.c_[[BLOCK, -BLOCK]], *runs.bounds_at(at, offsets))] - points).max(axis=0)
    usual_noise, usual_way = (runs.spread(runs.quantiles(own, offsets), offsets) for own in (noise, way))
    # A spell of errors lengthens the way too, so only a far greater speed is believed.
    blurred = BLUR * BLOCK * usual_noise / np.maximum(np.maximum(usual_way, way / PRIORS.leap), usual_noise)  # shots
    reach = np.clip(blurred, 1, runs.spread(2 * sizes / FEWEST_MEANS, offsets)).astype(np.intp)
    is_dense, local, weight = blurred > 2, points - runs.spread(points[offsets[:-1]], offsets), noise**-2
    for _ in range(ROUNDS):
        mean = moving_mean(local * weight, offsets, reach) / moving_mean(weight, offsets, reach)
        miss = np.abs(local - mean) / noise
        miss *= is_dense / runs.spread(runs.quantiles(miss, offsets) + TINY, offsets)
        # Chance seldom takes five shots twice as far as usual.
        spell = np.maximum(moving_mean(np.minimum(miss / 2, PRIORS.outlier / 2) ** 2, offsets, 2), 1) ** 0.5
        is_off = is_outlier(miss, 1)
        weight = (noise * np.where(is_off, miss, spell)) ** -2
    count = np.clip(runs.quantiles(blurred, offsets), 1, sizes / FEWEST_MEANS).astype(np.intp)
    blocks, first_block = runs.subdivided(offsets, count)
    total = runs.sums(weight, blocks)
    lasting = rough_noise(Turns(runs.sums(local * weight, blocks) / total, first_block), total**-0.5)
    return noise * spell * np.maximum(runs.spread(lasting, offsets) * is_dense, 1), is_off
