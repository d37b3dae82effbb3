"""Drift: errors that stay alike over many points, as a GPS receiver's do, and so mimic bends.

A line and its corners absorb the slowest part of a drift, so it is read from the waves that are left in each
segment's residuals. A curve of the road leaves an arch there; only drift leaves S and W shapes as well.
"""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints

FEWEST = 5  # points in a segment that can show a wave
CLIP = 8.0  # times the chain's level; one segment cannot prove drift
CLEAR = 4.0  # standard errors
LEAST = 1.7  # wave power, over that of independent errors, that curves do not reach
ARCH_TO_CORNER, WAVE_TO_CORNER = 2.5, 6.0  # drift grows towards the longer wavelength of a corner
LAG, LEAST_GROWTH = 3, 1.18  # the second differences of a random walk grow threefold over this lag
STRONG = 8.0  # drift that is plain to see is at least this, though the first fit has absorbed most of it
FAINT = 2.5  # the most drift where neighbouring errors are independent
MARKOV = 1.5  # errors that each take after the one before have a drift of about this times wander^4
PER_WAVE = 12  # points
WORTHWHILE = 1.5  # a smaller rise is not worth another fit


def measure_drift(residuals: Floats, segments: Ints, first_segment: Ints, drift: Floats, wander: Floats) -> Floats:
    """Each chain's drift, as in `Pricing`; never less than the `drift` that the fit was made with.

    `residuals` are in units of the noise between neighbours, and zero for outliers. `segments` are their runs,
    and `first_segment` each chain's run of those.
    """
    sizes = runs.sizes_of(segments)
    size = np.maximum(sizes, FEWEST).astype(float)
    place = np.arange(len(residuals)) - runs.spread((segments[:-1] + segments[1:] - 1) / 2, segments)
    term, sums = residuals, [runs.sums(residuals, segments)]
    for _ in range(4):
        term = term * place
        sums.append(runs.sums(term, segments))

    # Gram's polynomials of degree two to four, which are orthogonal on evenly spaced points.
    square = size * size
    norm = size * (square - 1) * (square - 4) / 180
    arch = (sums[2] - (square - 1) / 12 * sums[0]) ** 2 / norm
    norm *= 9 * (square - 9) / 140
    s_wave = (sums[3] - (3 * square - 7) / 20 * sums[1]) ** 2 / norm
    norm *= 4 * (square - 16) / 63
    w_wave = (sums[4] - (3 * square - 13) / 14 * sums[2] + 3 * (square - 1) * (square - 9) / 560 * sums[0]) ** 2 / norm

    counts = sizes >= FEWEST
    count = np.maximum(runs.sums(counts, first_segment, np.intp), 1)
    ceiling = runs.spread(CLIP * drift, first_segment)

    def level(power: Floats) -> Floats:
        return runs.sums(np.minimum(power, ceiling) * counts, first_segment) / count

    wave = (level(s_wave) + level(w_wave)) / 2
    is_clear = (drift > 1) | (wave > np.maximum(LEAST, 1 + CLEAR / np.sqrt(count)))
    offsets = segments[first_segment]
    growth = _growth(residuals, offsets)
    chance = 1 + 6 / np.sqrt(runs.sizes_of(offsets))
    is_clear |= growth > np.maximum(LEAST_GROWTH, chance)
    from_waves = 1 + np.minimum(ARCH_TO_CORNER * (level(arch) - 1), WAVE_TO_CORNER * (wave - 1))
    found = np.maximum(from_waves, MARKOV * wander**4)
    found = np.maximum(found, np.where(growth > chance + 0.3, STRONG, 1))
    # Curves that a dearer fit cuts short leave waves too, which would raise the price without end.
    found = np.minimum(found, FAINT * np.clip(growth, 1, 100) ** 5)
    # A short chain cannot tell a strong drift from its own bends, and would give them all up.
    found = np.minimum(found, (runs.sizes_of(offsets) / PER_WAVE) ** 2)
    return np.where(is_clear & (found > WORTHWHILE * drift), found, drift)


def _growth(residuals: Floats, offsets: Ints) -> Floats:
    """Second differences over three points against those over one, in power: one for independent errors."""
    powers = []
    for lag in (1, LAG):
        bulge = np.zeros(len(residuals))
        bulge[lag:-lag] = 2 * residuals[lag:-lag] - residuals[: -2 * lag] - residuals[2 * lag :]
        bulge[runs.edges(offsets, LAG, LAG)] = 0
        powers.append(runs.sums(bulge * bulge, offsets))
    return powers[1] / (powers[0] + TINY)
