"""Fits that are worse than the points themselves, because there were too few of them to tell noise from shape."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, segment_distance
from ..base.chains import FREE, Chains
from ..noise.evidence import INSTRUMENT_NOISE
from .fit import Fit

SHORT, TINY_CHAIN = 30, 12  # points
MISS = 20.0  # in noise
BARE = 2.2  # points per segment; two leave nothing to average


def is_unsound(chains: Chains, fit: Fit, is_outlier: Bools) -> Bools:
    """For each chain, whether it had better keep its shape. `is_outlier` follows the chains' points."""
    track, model = fit.track, fit.model
    segments = runs.sizes_of(model.offsets) - 1
    start, end = chains.junctions.T
    # A loop that is small beside the noise would be flattened to a stroke.
    unsound = (chains.is_ring | ((start == end) & (start != FREE))) & (segments < 3)
    # Among a handful of shots, corners can pass for noise.
    unsound |= (chains.sizes < TINY_CHAIN) & np.isnan(chains.noise) & (fit.noise > INSTRUMENT_NOISE)

    # On a sparsely shot curve, legs through pairs of points meet well outside it.
    is_bare = (chains.sizes <= BARE * segments) & ~runs.maxima(is_outlier, chains.offsets)
    if is_bare.any():
        beside = track.points[np.clip([model.first_point - 1, model.first_point], 0, len(track.points) - 1)]
        is_invented = np.abs(model.vertices - beside).min(axis=0) > MISS * fit.noise[model.chain]
        unsound |= is_bare & (2 * runs.sums(is_invented, model.offsets, np.intp) > segments)

    # A side with no shot between its corners cannot be a segment.
    short = np.flatnonzero(chains.sizes < SHORT)
    if len(short):
        part = fit.take(short)
        vertex, vertices = runs.run_of_member(part.model.point_offsets), part.model.vertices
        miss = segment_distance(part.track.points, vertices[vertex], vertices[vertex + 1]) * np.sqrt(part.track.weights)
        unsound[short] |= runs.maxima(miss, part.track.offsets) > MISS
    return unsound
