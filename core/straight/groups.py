"""From the caller's points to batches: duplicates counted once, and held points turned into constraints."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Ints, Points, as_xy, unit
from ..base.errors import InputError
from ..base.parallel import slices_of
from .batch import Lines

BATCH_POINTS = 40_000  # keeps a batch's arrays in the cache
HELD_TOLERANCE = 0.0015  # metres that rounding to the millimetre can put a held point out of line
LEAST_ON_GRID = 30  # distinct points, below which repeats are never put down to rounding
MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64)  # odd, with well-mixed bits


def scrambled(points: Points, group: Ints, count: int) -> Ints:
    """An order by group, and then by a hash of the position: as good as random, whatever the stored order."""
    key = np.zeros(len(points), np.uint64)
    for bits in as_xy(points + 0).view(np.uint64).T:  # adding zero turns -0.0 into 0.0
        key ^= bits
        for mixer in MIXERS:
            key ^= key >> np.uint64(31)
            key *= mixer
    group_bits = count.bit_length()
    return np.argsort(key >> np.uint64(group_bits) | group.astype(np.uint64) << np.uint64(64 - group_bits))


def repeats(points: Points, group: Ints) -> Ints:
    """The runs of scrambled points that count as one. Repeats that come from coarse rounding all count."""
    is_first = np.ones(len(points), bool)
    is_first[1:] = (points[1:] != points[:-1]) | (group[1:] != group[:-1])
    if not is_first.all():
        offsets = runs.offsets_of_labels(group)
        distinct = runs.sums(is_first, offsets, np.intp)
        repeated = runs.sums(is_first & ~np.append(is_first[1:], True), offsets, np.intp)
        for crowded in np.flatnonzero((distinct >= LEAST_ON_GRID) & (4 * repeated >= distinct)):
            members = np.s_[offsets[crowded] : offsets[crowded + 1]]
            if 2 * max(len(np.unique(axis)) for axis in as_xy(points[members]).T) < distinct[crowded]:
                is_first[members] = True
    return runs.offsets_at(is_first)


def constraints_of(held: Points, offsets: Ints, azimuth: float | None, index: Ints) -> Lines:
    """Each group's pivot and direction, NaN where free. `index` numbers the held points for a message."""
    count = len(offsets) - 1
    pivot = np.full(count, np.nan, complex)
    fixed = np.nan if azimuth is None else complex(np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth)))
    direction = np.full(count, fixed, complex)
    if not len(held):
        return Lines(pivot, direction)
    groups = np.flatnonzero(runs.sizes_of(offsets))
    offsets = np.append(offsets[groups], len(held))

    def farthest(start: Points) -> Points:
        return held[runs.argmaxima(np.abs(held - runs.spread(start, offsets)), offsets)]

    pivot[groups] = first = farthest(held[offsets[:-1]])
    span = farthest(first) - first
    heading = unit(span) if azimuth is None else direction[groups]
    misses = np.abs(((held - runs.spread(first, offsets)) * runs.spread(heading, offsets).conj()).imag)
    if misses.max() > HELD_TOLERANCE:
        line = "the line through the outer two" if azimuth is None else f"a line at azimuth {azimuth:g} through another"
        way_out = "Hold at most two points of a group" if azimuth is None else "Hold one point, or give no azimuth"
        raise HeldOutOfLineError(
            f"The held points are not in line: one is {misses.max():.3f} m off {line}. {way_out}.",
            int(index[misses.argmax()]),
        )
    is_fixed = np.abs(span) > HELD_TOLERANCE
    direction[groups[is_fixed]] = heading[is_fixed]
    return Lines(pivot, direction)


class HeldOutOfLineError(InputError):
    """No straight line passes through all the held points of a group."""

    def __init__(self, message: str, point: int) -> None:
        super().__init__(message)
        self.point = point  # the index of the one farthest off


def batches_of(sizes: Ints, constraints: Lines, may_pad: bool) -> list[Ints]:
    """The groups that have points, in sets with one kind of constraint and one size, or sizes in one octave."""
    groups = np.flatnonzero(sizes)
    size_class = np.frexp(sizes - 1)[1] if may_pad else sizes
    kind = (2 * (2 * size_class + np.isnan(constraints.origin)) + np.isnan(constraints.direction))[groups]
    order = np.lexsort((sizes[groups], kind))
    batches: list[Ints] = []
    for alike in np.split(groups[order], runs.offsets_of_labels(kind[order])[1:-1]) if len(groups) else []:
        batches += [alike[some] for some in slices_of(len(alike), max(BATCH_POINTS // int(sizes[alike[-1]]), 1))]
    return batches
