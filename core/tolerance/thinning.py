"""Fewer and better vertices for a faithful sketch, by local moves that each keep it faithful."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.parallel import blocks_of, map_threads
from ..base.progress import Progress
from .junctions import move_junctions
from .path import Path, Sketch, distances_to_segments, misplaced_areas, spans
from .placement import Placement, Windows, place

# The anchors that a move tries, as shares of a segment's points.
SLIDES = np.array([-0.25, -0.08, -0.02, 0, 0.02, 0.08, 0.25])[:, None]
PUSHES = np.array([0, 0.1, 0.25, 0.45, 0.7])[:, None]
MERGES = np.linspace(-0.25, 1.25, 7)[:, None]
CHEAP = 0.3  # of the price: what the first merges may cost, and a push, which saves no vertex yet
BATCH = 30_000  # points that one thread handles at a time, which fit in the cache


def thin(
    path: Path, sketch: Sketch, fixed: Bools, is_ring: Bools, progress: Progress, price: Floats | None = None
) -> Sketch:
    """The sketch, generalized. Vertices anchored where `fixed` is set stay put, as do the ends of open chains.

    With a `price` for each chain, a vertex stays if it keeps more than that area on the right side of the line.
    """
    work = _Thinning(path, sketch, fixed, is_ring, price, progress.quiet())
    # Pushing every vertex one way gathers the slack of many segments in one place, where a pair can then merge.
    forward, back = partial(work.push, 1), partial(work.push, -1)
    steps: list[Callable[[], None]] = [work.merge, work.drop, forward, work.merge, work.drop, back, work.merge]
    if price is not None:
        junctions = partial(work.move_junctions, fixed, price)
        steps = [partial(work.merge, CHEAP), partial(work.settle, 1), *steps, junctions, work.drop, work.merge]
    steps.append(work.settle)
    for done, step in enumerate(steps, 1):
        step()
        progress.reach(done / len(steps))
    return Sketch.of(path, work.vertices, work.anchors)


class _Thinning:
    """The vertices, and for each whether it is worth trying to merge it with the next."""

    def __init__(
        self, path: Path, sketch: Sketch, fixed: Bools, is_ring: Bools, price: Floats | None, progress: Progress
    ) -> None:
        self.path, self.price, self.progress = path, price, progress
        self.vertices, self.anchors = sketch.vertices.copy(), sketch.anchors.copy()
        self.is_free = ~(fixed | path.is_end)
        self.loose_rings = np.flatnonzero(is_ring & ~fixed[path.offsets[:-1]])
        self.is_closed = path.junctions[:, 0] == path.junctions[:, 1]
        self.may_merge = np.ones(len(self.anchors), bool)

    def push(self, direction: int) -> None:
        """Move each vertex as far along the path as the tolerance allows."""
        self._sweep(direction * PUSHES[::direction], direction)

    def settle(self, sweeps: int = 3) -> None:
        """Move the vertices to where they fit best. A fourth sweep gains under 1%."""
        for _ in range(sweeps):
            self._sweep(SLIDES)
            self._move_seams()

    def merge(self, share: float = 1) -> None:
        """Replace two neighbouring vertices by one, for as long as any pair allows it at a share of the price."""
        self.may_merge |= self.price is not None
        while len(chosen := self._pairs()):
            self.may_merge[chosen] = False
            here, after = self.anchors[chosen], self.anchors[chosen + 1]
            anchors = here + np.rint(MERGES * (after - here)).astype(np.intp)
            self._delete(self._replace(chosen, chosen + 1, anchors, 0, share) + 1)

    def drop(self) -> None:
        """Leave out each vertex that its neighbours can do without, such as the last one between two junctions."""
        pending = self.is_free[self.anchors] & ~self.is_closed[self.path.owner[self.anchors]]
        while len(chosen := _apart(np.flatnonzero(pending), 2)):
            pending[chosen] = False
            low, high = self.anchors[chosen - 1], self.anchors[chosen + 1]
            index, offsets = spans(low, high)
            ends = self.vertices[chosen - 1], self.vertices[chosen + 1]
            strays = distances_to_segments(self.path.points[index], offsets, *ends) > self.path.tolerance[index]
            is_spare = ~runs.maxima(strays, offsets)
            if self.price is not None:
                loss = misplaced_areas(self.path, low, high, *ends) - self._misplaced_around(chosen, chosen)
                is_spare &= loss <= self.price[self.path.owner[low]]
            self._delete(chosen[is_spare])
            pending = np.delete(pending, chosen[is_spare])

    def move_junctions(self, fixed: Bools, price: Floats) -> None:
        self.vertices = move_junctions(self.path, Sketch.of(self.path, self.vertices, self.anchors), fixed, price)

    def _delete(self, vertices: Ints) -> None:
        columns = self.vertices, self.anchors, self.may_merge
        self.vertices, self.anchors, self.may_merge = (np.delete(values, vertices) for values in columns)

    def _misplaced_around(self, first: Ints, last: Ints) -> Floats:
        """By the segments that the vertices from each `first` to its `last` are on."""
        (at, offsets), anchors, vertices = spans(first - 1, last), self.anchors, self.vertices
        areas = misplaced_areas(self.path, anchors[at], anchors[at + 1], vertices[at], vertices[at + 1])
        return runs.sums(areas, offsets)

    def _sweep(self, shares: np.ndarray, push: int = 0) -> None:
        """Move each vertex once, while its neighbours stand still."""
        for parity in 0, 1:
            chosen = 2 * np.flatnonzero(self.is_free[self.anchors[parity::2]]) + parity
            before, here, after = (self.anchors[chosen + step] for step in (-1, 0, 1))
            slides = np.sign(shares) * np.ceil(np.abs(shares) * np.where(shares < 0, here - before, after - here))
            self._replace(chosen, chosen, here + slides.astype(np.intp), push, CHEAP * abs(push))

    def _pairs(self) -> Ints:
        """The first vertices of untried pairs that are far enough apart to be merged at the same time."""
        pending = np.flatnonzero(self.may_merge[:-1])
        pending = pending[self.is_free[self.anchors[pending]] & self.is_free[self.anchors[pending + 1]]]
        chain = self.path.owner[self.anchors[pending]]
        first, stop = (np.searchsorted(self.anchors, self.path.offsets[chain + step]) for step in (0, 1))
        pending = pending[~self.is_closed[chain] | (stop - first > 4)]  # a ring stays a triangle at least
        return _apart(pending, 3)

    def _replace(self, first: Ints, last: Ints, anchors: Ints, push: int, share: float) -> Ints:
        """Put the best vertex at one of `anchors` in the place of those from `first` to `last`; say where it worked.

        Unless `share` is 0, the area that this misplaces must be within that share of the price.
        """
        if not len(first):
            return first
        low, high = self.anchors[first - 1], self.anchors[last + 1]
        start, end = self.vertices[first - 1], self.vertices[last + 1]
        cuts, sizes = np.clip(anchors, low + 1, high - 1) - low, high - low + 1

        def work(batch: slice) -> Placement:
            self.progress.check()
            index, offsets = spans(low[batch], high[batch])
            windows = Windows(start[batch], end[batch], index, offsets, cuts[:, batch] + offsets[:-1])
            return place(self.path, windows, push)

        batches = map_threads(work, blocks_of(runs.offsets_of(sizes), BATCH))
        vertex, anchor, worked = map(np.concatenate, zip(*batches))
        if self.price is not None and share:
            loss = misplaced_areas(self.path, low, anchor, start, vertex)
            loss += misplaced_areas(self.path, anchor, high, vertex, end)
            worked &= loss - self._misplaced_around(first, last) <= share * self.price[self.path.owner[low]]
        first, last, vertex, anchor = first[worked], last[worked], vertex[worked], anchor[worked]
        self.vertices[first], self.anchors[first] = vertex, anchor
        for near in first - 2, first - 1, first, last + 1:
            self.may_merge[near] = True
        return first

    def _move_seams(self) -> None:
        """Move the vertex at which each ring starts and ends."""
        sketch = Sketch.of(self.path, self.vertices, self.anchors)
        offsets = sketch.offsets
        rings = self.loose_rings[runs.sizes_of(offsets)[self.loose_rings] > 3]
        if not len(rings):
            return
        first, last = offsets[rings], offsets[rings + 1] - 1
        halves = np.column_stack([last - 1, first]).ravel()
        index, bounds = sketch.spans(halves)
        windows = Windows(self.vertices[last - 1], self.vertices[first + 1], index, bounds[::2], bounds[None, 1::2])
        vertex, _, worked = place(self.path, windows)
        self.vertices[first[worked]] = self.vertices[last[worked]] = vertex[worked]


def _apart(vertices: Ints, least: int) -> Ints:
    """Many of the rising vertices, at least so far from each other."""
    clusters = runs.offsets_at(np.diff(vertices, prepend=-least) >= least)
    return vertices[(vertices - runs.spread(vertices[clusters[:-1]], clusters)) % least == 0]
