"""Many runs of values in one flat array: run k is `values[offsets[k]:offsets[k + 1]]`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Floats, Ints


def offsets_of(sizes: Ints) -> Ints:
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def sizes_of(offsets: Ints) -> Ints:
    return offsets[1:] - offsets[:-1]


def offsets_at(is_first: Bools) -> Ints:
    """The runs that start wherever `is_first` is set."""
    return np.append(np.flatnonzero(is_first), len(is_first))


def offsets_of_labels(labels: NDArray[Any]) -> Ints:
    """The runs of equal neighbouring labels."""
    is_first = np.ones(len(labels), bool)
    is_first[1:] = labels[1:] != labels[:-1]
    return offsets_at(is_first)


def offsets_after(keep: Bools, offsets: Ints) -> Ints:
    """The offsets of the same runs in `values[keep]`."""
    return offsets_of(sums(keep, offsets, np.intp))


def spread(per_run: NDArray[Any], offsets: Ints) -> NDArray[Any]:
    """Each run's value, once for each of its members."""
    return np.repeat(per_run, sizes_of(offsets), axis=0)


def run_of_member(offsets: Ints) -> Ints:
    return spread(np.arange(len(offsets) - 1), offsets)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The indices `start, start + 1, ...` of each run, one run after the other."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)


def reduce(operation: np.ufunc, values: NDArray[Any], offsets: Ints, empty: float, dtype: Any = None) -> NDArray[Any]:
    """`operation.reduce` over each run, with `empty` for the runs that have no members."""
    filled = offsets[1:] > offsets[:-1]
    if filled.all():
        return operation.reduceat(values, offsets[:-1], dtype=dtype)
    reduced = operation.reduceat(values, offsets[:-1][filled], dtype=dtype)
    result = np.full((len(filled), *values.shape[1:]), empty, reduced.dtype)
    result[filled] = reduced
    return result


def sums(values: NDArray[Any], offsets: Ints, dtype: Any = None) -> NDArray[Any]:
    return reduce(np.add, values, offsets, 0, dtype)


def maxima(values: NDArray[Any], offsets: Ints, empty: float = 0) -> NDArray[Any]:
    return reduce(np.maximum, values, offsets, empty)


def minima(values: NDArray[Any], offsets: Ints, empty: float = 0) -> NDArray[Any]:
    return reduce(np.minimum, values, offsets, empty)


def argmaxima(values: NDArray[Any], offsets: Ints) -> Ints:
    """The flat index of each run's first largest value. No run may be empty."""
    hits = np.flatnonzero(values == spread(maxima(values, offsets), offsets))
    return hits[np.searchsorted(hits, offsets[:-1])]


def sums_before(values: NDArray[Any], offsets: Ints) -> NDArray[Any]:
    """For each member, the sum of the earlier members of its run."""
    total = np.concatenate([[0], np.cumsum(values)])
    return total[:-1] - spread(total[offsets[:-1]], offsets)


def quantiles(values: Floats, offsets: Ints, share: float | Floats = 0.5) -> Floats:
    """A quantile of each run's non-negative values, to single precision.

    NaNs are left out, and a run with nothing else gives NaN. A column of shares gives a row for each.
    """
    # Non-negative floats sort like their bit patterns, so one integer sort orders all the runs.
    single = np.abs(values, dtype=np.float32)
    keys = spread(np.arange(len(offsets) - 1, dtype=np.int64) << 32, offsets)
    keys |= single.view(np.int32)
    keys.sort()
    ordered = np.append(keys.astype(np.int32).view(np.float32), np.float32(np.nan))
    counts = sums(single == single, offsets, np.intp)
    rank = share * (counts - 1)
    first = np.where(counts > 0, offsets[:-1], -1)
    rank = np.maximum(rank, 0)
    below, above = ordered[first + np.floor(rank).astype(np.intp)], ordered[first + np.ceil(rank).astype(np.intp)]
    return below * (1 - rank % 1) + above * (rank % 1)
