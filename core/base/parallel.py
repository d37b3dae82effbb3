"""Independent blocks of numpy work, on threads."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import scipy

from .arrays import Ints
from .progress import SILENT, Progress

Job = TypeVar("Job")
Result = TypeVar("Result")

THREADED_FROM = 5_000  # fewer queries do not repay the start of a thread
WORKERS = "n_jobs" if scipy.__version__.startswith("1.5.") else "workers"
MAX_THREADS = 4  # beyond this, the interpreter lock between numpy calls eats the gain
AHEAD = 2  # items; with one, the thread would wait to be woken after each


def thread_count() -> int:
    return min(os.cpu_count() or 1, MAX_THREADS)


def workers_for(queries: int) -> dict[str, int]:
    """The keyword argument that gives a search of a k-d tree its threads."""
    return {WORKERS: thread_count() if queries > THREADED_FROM else 1}


def map_threads(work: Callable[[Job], Result], jobs: Sequence[Job], progress: Progress = SILENT) -> list[Result]:
    """`work` on each job, in order. Progress is reported from the calling thread."""
    if len(jobs) <= 1:
        return [work(job) for job in jobs]
    results = []
    pool = ThreadPoolExecutor(thread_count())
    try:
        for result in pool.map(work, jobs):
            results.append(result)
            progress.reach(len(results) / len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def made_ahead(items: Generator[Result, None, None]) -> Iterator[Result]:
    """The items, none of which is None. One thread makes them up to `AHEAD` before the caller's, and also ends them."""
    with ThreadPoolExecutor(1) as pool:
        coming = [pool.submit(next, items, None) for _ in range(AHEAD)]
        try:
            while (item := coming.pop(0).result()) is not None:
                coming.append(pool.submit(next, items, None))
                yield item
        finally:
            pool.submit(items.close)


def slices_of(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def blocks_of(offsets: Ints, size: int) -> list[slice]:
    """Slices of whole runs with about `size` members each. They do not depend on the number of threads."""
    count = max(round(int(offsets[-1]) / size), 1)
    if count == 1 and len(offsets) > 1:
        return [slice(0, len(offsets) - 1)]
    inner = np.searchsorted(offsets, np.arange(1, count) * (offsets[-1] / count))
    cuts = np.unique(np.concatenate([[0], inner, [len(offsets) - 1]])).tolist()
    return [slice(start, stop) for start, stop in zip(cuts, cuts[1:])]
