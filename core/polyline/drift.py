"""The account of shots as a polyline under drift: each error inherits a share of the one before, as a receiver's do.

A curve has no such account. One pass cannot tell drift from its gentle bends, and keeping those is the smaller harm.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from ..base.progress import Progress
from ..model.priors import PRIORS
from .account import Polyline, fit_polyline, shot_cost, vertex_cost
from .fit import Fit
from .model import Track
from .pieces import Pricing

GAINS = (8.0, 64.0, 512.0)  # how much more readily than its roughness suggests drift mimics a corner
LAG, GROWTH = 3, 1.2  # shots, and the rise in mean square change over them: 1.1 on curves, 2 at a memory of 0.6
FEWEST = 60  # shots; fewer cannot tell drift from their own bends
LONGEST_MEMORY = 0.95  # share of an error that the next inherits; a longer memory is not seen to fade within a leg


def fit_drifting(pricing: Pricing, cuts: Ints, progress: Progress) -> tuple[Fit, Floats, Floats]:
    """The cheapest of ever plainer polylines for each chain, with its cost and the factor on its points' variances."""
    track, offsets = pricing.track, pricing.track.offsets
    sizes, numbers = runs.sizes_of(offsets), np.arange(len(track))
    fits, least, factor = [], np.full(len(track), np.inf), np.ones(len(track))
    for gain in GAINS:
        fit = fit_polyline(replace(pricing, track=replace(track, weights=track.weights / gain)), cuts, progress)
        cuts, error = fit.cuts, fit.left * np.sqrt(track.weights)
        before = np.roll(error, 1)
        before[offsets[:-1]] = 0
        memory = runs.sums(error * before, offsets) / (runs.sums(before * before, offsets) + TINY)
        memory = memory.clip(0, LONGEST_MEMORY)
        squares = (error - runs.spread(memory, offsets) * before) ** 2
        fresh = runs.sums(squares, offsets) / sizes + PRIORS.finest
        whole, redundancy = fresh / (1 - memory**2), (1 + memory) / (1 - memory)
        noise = np.sqrt(whole * runs.sums(1 / track.weights, offsets) / sizes)

        cost = shot_cost(track, track.weights / runs.spread(fresh, offsets), squares / runs.spread(fresh, offsets))
        cost += vertex_cost(track, fit, track.weights / runs.spread(whole * redundancy, offsets))
        cost = runs.sums(cost, offsets) + np.log(sizes) + (noise / PRIORS.worst_drift) ** 4
        is_better = cost < least
        least[is_better], factor[is_better] = cost[is_better], whole[is_better]
        drifting = replace(track, weights=track.weights / runs.spread(whole, offsets), redundancy=redundancy)
        fits.append(Fit(numbers, drifting, fit.model, noise).take(np.flatnonzero(is_better)))
    return Fit.gathered(fits), least, factor


def may_drift(track: Track, fit: Polyline) -> Bools:
    """For each chain, whether its residuals are small, and differ more over a few shots than from one to the next."""
    errors, offsets, growth = fit.left * np.sqrt(track.weights), track.offsets, []
    for lag in 1, LAG:
        change = np.zeros(len(errors))
        change[lag:] = errors[lag:] - errors[:-lag]
        change[runs.edges(offsets, LAG, 0)] = 0
        growth.append(runs.sums(change * change, offsets))
    sizes = runs.sizes_of(offsets)
    is_small = runs.sums(track.weights, offsets) * PRIORS.worst_drift**2 > sizes
    return is_small & (growth[1] > (GROWTH + PRIORS.outlier / np.sqrt(sizes)) * growth[0]) & (sizes > FEWEST)
