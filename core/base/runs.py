"""Many runs of values in one flat array: run k is `values[offsets[k]:offsets[k + 1]]`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints, Points

LARGEST_SINGLE = np.finfo(np.float32).max


class Runs:
    """What follows from the `offsets` of a dataclass."""

    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def owner(self) -> Ints:
        """The run of each member."""
        return run_of_member(self.offsets)

    @cached_property
    def is_last(self) -> Bools:
        is_last = np.zeros(self.offsets[-1], bool)
        is_last[self.offsets[1:][sizes_of(self.offsets) > 0] - 1] = True
        return is_last

    @cached_property
    def steps(self) -> Ints:
        """The members that another follows."""
        return np.flatnonzero(~self.is_last)


def offsets_of(sizes: Ints) -> Ints:
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def sizes_of(offsets: Ints) -> Ints:
    return offsets[1:] - offsets[:-1]


def offsets_at(is_first: Bools) -> Ints:
    """The runs that start wherever `is_first` is set."""
    return np.append(np.flatnonzero(is_first), len(is_first))


def offsets_of_labels(labels: np.ndarray) -> Ints:
    """The runs of equal neighbouring labels."""
    is_first = np.ones(len(labels), bool)
    is_first[1:] = labels[1:] != labels[:-1]
    return offsets_at(is_first)


def offsets_after(keep: Bools, offsets: Ints) -> Ints:
    """The offsets of the same runs in `values[keep]`."""
    return offsets_of(sums(keep, offsets, np.intp))


def spread(per_run: np.ndarray, offsets: Ints) -> np.ndarray:
    """Each run's value, once for each of its members."""
    return np.asarray(per_run).repeat(offsets[1:] - offsets[:-1], 0)


def run_of_member(offsets: Ints) -> Ints:
    return spread(np.arange(len(offsets) - 1), offsets)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The indices `start, start + 1, ...` of each run, one run after the other."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)


def subdivided(offsets: Ints, size: int | Ints) -> tuple[Ints, Ints]:
    """Each run cut evenly into blocks of about `size`: the blocks' offsets, and the runs' offsets into the blocks."""
    sizes = sizes_of(offsets)
    counts = np.maximum((sizes + size // 2) // size, 1)
    first_block = offsets_of(counts)
    place = np.arange(first_block[-1]) - first_block[:-1].repeat(counts)
    starts = offsets[:-1].repeat(counts) + place * sizes.repeat(counts) // counts.repeat(counts)
    return np.concatenate([starts, offsets[-1:]]), first_block


def edges(offsets: Ints, head: int, tail: int) -> Ints:
    """The indices of the first `head` and the last `tail` members of each run."""
    sizes = sizes_of(offsets)
    heads, tails = np.minimum(sizes, head), np.minimum(sizes, tail)
    return ranges(np.concatenate([offsets[:-1], offsets[1:] - tails]), np.concatenate([heads, tails]))


def run_at(index: Ints, offsets: Ints) -> Ints:
    """The run that holds each of a few members."""
    return np.searchsorted(offsets, index, "right") - 1


def bounds_at(index: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """The first and the last member of the run that holds each of a few members."""
    run = run_at(index, offsets)
    return offsets[run], offsets[run + 1] - 1


def windows(index: Ints, offsets: Ints, size: int) -> Ints:
    """(members, size) the members around each, shifted inward at the ends of its run. A shorter run repeats."""
    first, last = bounds_at(index, offsets)
    start = np.maximum(np.minimum(index - size // 2, last + 1 - size), first)
    return start[:, None] + np.arange(size) % (last - start + 1)[:, None]


def reduce(operation: np.ufunc, values: np.ndarray, offsets: Ints, empty: float, dtype: Any = None) -> np.ndarray:
    """`operation.reduce` over each run, with `empty` for the runs that have no members."""
    filled = offsets[1:] > offsets[:-1]
    if np.count_nonzero(filled) == len(filled):
        return operation.reduceat(values, offsets[:-1], dtype=dtype)
    reduced = operation.reduceat(values, offsets[:-1][filled], dtype=dtype)
    result = np.full((len(filled), *values.shape[1:]), empty, reduced.dtype)
    result[filled] = reduced
    return result


def sums(values: np.ndarray, offsets: Ints, dtype: Any = None) -> np.ndarray:
    return reduce(np.add, values, offsets, 0, dtype)


def maxima(values: np.ndarray, offsets: Ints, empty: float = 0) -> np.ndarray:
    return reduce(np.maximum, values, offsets, empty)


def minima(values: np.ndarray, offsets: Ints, empty: float = 0) -> np.ndarray:
    return reduce(np.minimum, values, offsets, empty)


def argmaxima(values: np.ndarray, offsets: Ints) -> Ints:
    """The flat index of each run's first largest value. No run may be empty."""
    hits = np.flatnonzero(values == spread(maxima(values, offsets), offsets))
    return hits[np.searchsorted(hits, offsets[:-1])]


def steps(values: np.ndarray, offsets: Ints) -> np.ndarray:
    """From each member to the next of its run; zero from the last."""
    step = np.append(values[1:] - values[:-1], 0)
    step[offsets[1:] - 1] = 0
    return step


def sums_before(values: np.ndarray, offsets: Ints) -> np.ndarray:
    """For each member, the sum of the earlier members of its run."""
    total = np.concatenate([[0], np.cumsum(values)])
    return total[:-1] - spread(total[offsets[:-1]], offsets)


def quantiles(values: Floats, offsets: Ints, share: float | Floats = 0.5) -> Floats:
    """A quantile of each run's non-negative values, to single precision.

    NaNs are left out, and a run with nothing else gives NaN. A column of shares gives a row for each.
    """
    # Non-negative floats sort like their bit patterns, so one integer sort orders all the runs.
    single = np.minimum(np.abs(values), LARGEST_SINGLE).astype(np.float32)
    keys = spread(np.arange(len(offsets) - 1, dtype=np.int64) << 32, offsets)
    keys |= single.view(np.int32)
    keys.sort()
    ordered = np.append(keys.astype(np.int32).view(np.float32), np.float32(np.nan))
    counts = sums(single == single, offsets, np.intp)
    rank = share * np.maximum(counts - 1, 0)
    whole = rank.astype(np.intp)
    part, at = rank - whole, np.where(counts > 0, offsets[:-1], -1) + whole
    return ordered[at] * (1 - part) + ordered[at + (part > 0)] * part


def members(offsets: Ints, chosen: Ints, backwards: Bools) -> tuple[Ints, Ints]:
    """The indices of the chosen runs' members, some runs in reverse, and the offsets of the runs among those."""
    sizes = sizes_of(offsets)[chosen]
    packed = offsets_of(sizes)
    base = np.where(backwards, offsets[chosen + 1] - 1 + packed[:-1], offsets[chosen] - packed[:-1])
    return np.repeat(base, sizes) + np.arange(packed[-1]) * np.repeat(np.where(backwards, -1, 1), sizes), packed


def rotated(offsets: Ints, starts: Ints) -> Ints:
    """The order in which each run begins at its entry of `starts` and wraps around."""
    begins = np.column_stack([starts, offsets[:-1]]).ravel()
    return ranges(begins, np.column_stack([offsets[1:] - starts, starts - offsets[:-1]]).ravel())


def following(offsets: Ints) -> Ints:
    """The next member of each, round to the first of its run. No run is empty."""
    return rotated(offsets, offsets[:-1] + 1)


def preceding(offsets: Ints) -> Ints:
    """The member before each, round to the last of its run. No run is empty."""
    return rotated(offsets, offsets[1:] - 1)


def keys(run: Ints, value: Floats) -> Points:
    """Numbers that sort by run and then by value, as numpy sorts complex numbers."""
    return run + 1j * value
