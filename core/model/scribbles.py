"""Logs whose errors are about as wide as their steps. Such errors come in spells, which a fit would take for shape."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points
from ..geometry.paths import crosses_itself, moving_mean
from .evidence import noise_evidence
from .noise import BLOCK, is_outlier, rough_noise
from .priors import PRIORS
from .turns import Turns

BLUR = 4.0  # in noise: a way so short shows no shape of its own
ROUNDS = 3  # of reweighting
FEWEST_MEANS = 16
STRIDE, IN_LINE = 4, 0.65  # steps, and the share of their length that they advance in travel; noise gives 0.25


def is_scribble(points: Points, offsets: Ints, noise: Floats) -> Bools:
    """For each chain, whether its shots are noisy, and mostly make less headway than half a blur."""
    blocks, first_block = runs.subdivided(offsets, BLOCK)
    is_slow = np.abs(points[blocks[1:] - 1] - points[blocks[:-1]]) < BLUR / 2 * runs.sums(noise, blocks)
    is_found = 2 * runs.sums(is_slow, first_block, np.intp) > np.maximum(runs.sizes_of(first_block), 2)
    if is_found.any():  # a winding drawing makes little headway too, but does not keep crossing itself
        points, offsets = points[runs.spread(is_found, offsets)], runs.offsets_of(runs.sizes_of(offsets)[is_found])
        blocks, first_block = runs.subdivided(offsets, BLOCK // 2)
        is_short = runs.quantiles(np.abs(runs.steps(points, offsets)), blocks) < PRIORS.worst_noise  # unlike rows
        knots = runs.sums(crosses_itself(points, blocks) & is_short, first_block, np.intp)
        is_found[is_found] = (2 * knots > runs.sizes_of(first_block)) | (noise_evidence(points, offsets) > 0)
    return is_found


def lasting_noise(points: Points, offsets: Ints, noise: Floats) -> tuple[Floats, Bools]:
    """The noise that each shot brings to a mean of several, and the shots that are far from that mean.

    `noise` is what shows from shot to shot. It grows in spells of wide scatter, and as far as means scatter more.
    """
    sizes, step = runs.sizes_of(offsets), np.abs(runs.steps(points, offsets))
    at = np.arange(len(points))
    ahead = np.minimum(at + np.c_[[BLOCK, STRIDE]], runs.spread(offsets[1:] - 1, offsets))
    way, stride = np.abs(points[ahead] - points) / np.maximum(ahead - at, 1)
    usual_noise, headway = (runs.spread(runs.quantiles(own, offsets), offsets) for own in (noise, way))
    # A spell of errors lengthens the way too, so a greater speed is believed only where the steps line up.
    stride, step = (moving_mean(own, offsets, BLOCK // 2) for own in (stride, step))
    headway = np.maximum(headway, stride * (stride > IN_LINE * step))
    blurred = BLUR * usual_noise / np.maximum(headway, usual_noise / BLOCK)  # shots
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

    def growth(share: float) -> Floats:
        count = np.clip(share * runs.quantiles(blurred, offsets), 2, np.maximum(sizes / FEWEST_MEANS, 2))
        blocks, first_block = runs.subdivided(offsets, count.astype(np.intp))
        total = runs.sums(weight, blocks)
        return rough_noise(Turns(runs.sums(local * weight, blocks) / total, first_block), total**-0.5)

    # Tight bends show only in long means. Lasting errors show in short ones too, and grow no faster than their length.
    lasting = np.minimum(growth(1), growth(1 / 3) ** 3)
    return noise * spell * np.maximum(runs.spread(lasting, offsets) * is_dense, 1), is_off
