"""A first layout, from the runs of samples whose curvature is level."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints
from ..base.progress import Progress
from ..model.noise import is_outlier
from .layout import ARC_PRICE, CORNER, NO_JOINT, RAMP, TANGENT, Layout, Rules
from .samples import Parabolas, Samples, cell_starts

MERGE_PRICE = 12.0  # chi-square
PLAIN = 3.0  # merges that cost less are equally good, so that many can be made in one round
STRADDLING = 2  # so many curvatures are mixtures of those on the two sides of a joint
CELLS = 8  # per level
REACH = 3  # samples on each side that tell where one belongs
IGNORED = 1e-6  # of its weight, on a sample that may be a blunder


def seed(samples: Samples, rules: Rules, progress: Progress) -> tuple[Layout, Bools, Floats]:
    """The layout; and how the samples can be averaged for the search, as `Samples.averaged` takes it.

    Stretches of fewer than three samples get no levels.
    """
    is_stray = _lone_strays(samples) & rules.has_outliers[samples.stretch]
    samples = replace(samples, weight=samples.weight * np.where(is_stray, IGNORED, 1))
    first, count = _level_runs(samples, progress)
    fits, stretch = Parabolas.over(samples, first - 1, count + 2), samples.stretch[first]
    is_arc = fits.bend > ARC_PRICE
    curvature = fits.curvature * is_arc

    is_inner = (np.diff(stretch, prepend=-1) == 0) & (np.diff(stretch, append=-1) == 0)
    is_between = is_inner & ((curvature - np.roll(curvature, 1)) * (np.roll(curvature, -1) - curvature) > 0)
    is_transition = rules.spirals & is_arc & (count < np.maximum(np.roll(count, 1), np.roll(count, -1)))
    kept = np.flatnonzero(~(is_between & (is_transition | (count <= STRADDLING))))
    before, is_joint = np.roll(kept, 1), np.diff(stretch[kept], prepend=-1) == 0

    # A joint lies where the slopes agree. A clothoid of length w there shifts the curve by its jump times w^2 / 24.
    low, high = samples.station[(first + count - 1)[before]], samples.station[first[kept]]
    middle, jump = (low + high) / 2, fits.curvature[kept] - fits.curvature[before] + TINY
    is_corner = is_joint & ~is_arc[kept] & ~is_arc[before]
    turn = fits.at(kept, middle)[1] - fits.at(before, middle)[1]
    station = np.where(is_corner, middle, np.minimum(np.maximum(middle - turn / jump, low), high))
    shift = fits.at(kept, station)[0] - fits.at(before, station)[0]
    width = np.minimum(np.sqrt(np.maximum(24 * shift / jump, 0)), 2 * (high - low))
    is_ramp = rules.spirals & is_joint & ~is_corner & (width > rules.spacing[stretch[kept]])
    layout = Layout(
        stretch[kept],
        np.select([is_corner, is_ramp, is_joint], [CORNER, RAMP, TANGENT], NO_JOINT),
        np.where(is_joint, station, rules.bounds[stretch[kept], 0]),
        width * is_ramp,
        turn * is_corner,
        curvature[kept],
        is_arc[kept],
        np.zeros(len(kept), bool),
    )

    inner = runs.ranges(first, count)
    is_first, bending = np.ones(len(samples.station), bool), np.zeros(len(samples.station))
    is_first[inner], bending[inner] = cell_starts(count, CELLS), np.repeat(curvature, count)
    return layout, is_first | is_stray | np.roll(is_stray, 1), bending


def _lone_strays(samples: Samples) -> Bools:
    """Samples that are outliers to a parabola which their neighbours agree on."""
    is_stray, size = np.zeros(len(samples.station), bool), 2 * REACH + 1
    at = np.flatnonzero(runs.sizes_of(samples.offsets)[samples.stretch] >= size)
    index, sizes = runs.windows(at, samples.offsets, size), np.full(len(at), size)
    others = Parabolas.of(samples, index[index != at[:, None]], sizes - 1).misfit
    gain = Parabolas.of(samples, index.ravel(), sizes).misfit - others
    is_stray[at] = is_outlier(np.sqrt(np.abs(gain)), 1) & ~is_outlier(np.sqrt(others), 1) & (others < gain / 2)
    return is_stray


def _level_runs(samples: Samples, progress: Progress) -> tuple[Ints, Ints]:
    """The first sample and the size of each run, by merging neighbours, cheapest first.

    A curvature takes three samples, so each run's parabola also goes through the samples before and after it.
    """
    is_inner = np.ones(len(samples.station), bool)
    is_inner[runs.edges(samples.offsets, 1, 1)] = False
    first = np.flatnonzero(is_inner)
    count, misfit = np.ones(len(first), np.intp), np.zeros(len(first))
    joined, is_stale = np.zeros(len(first)), np.ones(len(first), bool)
    while len(first):
        progress.check()
        has_next = np.append(first[:-1] + count[:-1] == first[1:], False)
        at = np.flatnonzero(is_stale & has_next)
        joined[at] = Parabolas.over(samples, first[at] - 1, count[at] + count[at + 1] + 2).misfit
        cost = np.where(has_next, joined - misfit - np.roll(misfit, -1), np.inf)
        # Of equally good merges every other one is made, counted within the stretch, so that no line sways another.
        is_odd = (np.arange(len(first)) - np.searchsorted(first, samples.offsets)[samples.stretch[first]]) % 2
        rank = np.maximum(cost, np.nextafter(PLAIN, PLAIN + is_odd))
        merges = (cost < MERGE_PRICE) & (rank < np.roll(rank, 1)) & (rank <= np.roll(rank, -1))
        if not merges.any():
            break
        count, misfit = count + merges * np.roll(count, -1), np.where(merges, joined, misfit)
        is_stale, stays = merges | np.roll(merges, -1), ~np.roll(merges, 1)
        first, count, misfit, joined, is_stale = (column[stays] for column in (first, count, misfit, joined, is_stale))
    return first, count
