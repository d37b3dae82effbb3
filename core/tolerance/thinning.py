"""Fewer and better vertices for a faithful sketch, by local moves that each keep it faithful."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.parallel import blocks_of, map_threads
from ..base.progress import Progress
from .path import Path, Sketch
from .placement import Placement, Windows, place

# The anchors that a move tries, as shares of a segment's points.
SLIDES = np.array([-0.25, -0.08, -0.02, 0, 0.02, 0.08, 0.25])[:, None]
PUSHES = np.array([0, 0.1, 0.25, 0.45, 0.7])[:, None]
MERGES = np.linspace(-0.25, 1.25, 7)[:, None]
SETTLED = 0.05  # of the tolerance: a vertex that moves less does not stir its neighbours
BATCH = 30_000  # points that one thread handles at a time, which fit in the cache


def thin(path: Path, sketch: Sketch, fixed: Bools, is_ring: Bools, progress: Progress) -> Sketch:
    """The sketch, generalized. Vertices anchored where `fixed` is set stay put, as do the ends of open chains."""
    work = _Thinning(path, sketch, fixed, is_ring, progress.quiet())
    # Pushing every vertex one way gathers the slack of many segments in one place, where a pair can then merge.
    forward, back = partial(work.push, 1), partial(work.push, -1)
    steps: list[Callable[[], None]] = [work.merge, forward, work.merge, back, work.merge, work.settle]
    for done, step in enumerate(steps, 1):
        step()
        progress.reach(done / len(steps))
    return Sketch.of(path, work.vertices, work.anchors)


class _Thinning:
    """The vertices, and for each whether it is worth trying to move it, or to merge it with the next."""

    def __init__(self, path: Path, sketch: Sketch, fixed: Bools, is_ring: Bools, progress: Progress) -> None:
        self.path, self.progress = path, progress
        self.vertices, self.anchors = sketch.vertices.copy(), sketch.anchors.copy()
        self.is_free = ~(fixed | path.is_first | path.is_last)
        self.loose_rings = np.flatnonzero(is_ring & ~fixed[path.offsets[:-1]])
        self.is_closed = path.junctions[:, 0] == path.junctions[:, 1]
        self.may_move = np.ones(len(self.anchors), bool)
        self.may_merge = self.may_move.copy()

    def push(self, direction: int) -> None:
        """Move each vertex as far along the path as the tolerance allows."""
        self.may_move[:] = True
        self._sweep(direction * PUSHES[::direction], direction)

    def settle(self) -> None:
        """Move the vertices to where they fit best."""
        self.may_move[:] = True
        for _ in range(3):  # a fourth sweep gains under 1%
            self._sweep(SLIDES)
            self._move_seams()

    def merge(self) -> None:
        """Replace two neighbouring vertices by one, for as long as any pair allows it."""
        while len(chosen := self._pairs()):
            self.may_merge[chosen] = False
            here, after = self.anchors[chosen], self.anchors[chosen + 1]
            merged = self._replace(chosen, chosen + 1, here + np.rint(MERGES * (after - here)).astype(np.intp))
            self.vertices, self.anchors, self.may_move, self.may_merge = (
                np.delete(values, merged + 1) for values in (self.vertices, self.anchors, self.may_move, self.may_merge)
            )

    def _sweep(self, shares: np.ndarray, push: int = 0) -> None:
        """Move each vertex once, while its neighbours stand still."""
        for parity in 0, 1:
            chosen = 2 * np.flatnonzero((self.may_move & self.is_free[self.anchors])[parity::2]) + parity
            self.may_move[chosen] = False
            before, here, after = (self.anchors[chosen + step] for step in (-1, 0, 1))
            slides = np.sign(shares) * np.ceil(np.abs(shares) * np.where(shares < 0, here - before, after - here))
            self._replace(chosen, chosen, here + slides.astype(np.intp), push)

    def _pairs(self) -> Ints:
        """The first vertices of untried pairs that are far enough apart to be merged at the same time."""
        pending = np.flatnonzero(self.may_merge[:-1])
        pending = pending[self.is_free[self.anchors[pending]] & self.is_free[self.anchors[pending + 1]]]
        chain = self.path.chain[self.anchors[pending]]
        first, stop = (np.searchsorted(self.anchors, self.path.offsets[chain + step]) for step in (0, 1))
        pending = pending[~self.is_closed[chain] | (stop - first > 4)]  # a ring stays a triangle at least
        clusters = runs.offsets_at(np.diff(pending, prepend=-3) > 2)
        return pending[(pending - runs.spread(pending[clusters[:-1]], clusters)) % 3 == 0]

    def _replace(self, first: Ints, last: Ints, anchors: Ints, push: int = 0) -> Ints:
        """Put the best vertex at one of `anchors` in the place of those from `first` to `last`; say where it worked."""
        if not len(first):
            return first
        low, high = self.anchors[first - 1], self.anchors[last + 1]
        start, end = self.vertices[first - 1], self.vertices[last + 1]
        cuts, sizes = np.clip(anchors, low + 1, high - 1) - low, high - low + 1

        def work(batch: slice) -> Placement:
            self.progress.check()
            index, offsets = runs.ranges(low[batch], sizes[batch]), runs.offsets_of(sizes[batch])
            windows = Windows(start[batch], end[batch], index, offsets, cuts[:, batch] + offsets[:-1])
            return place(self.path, windows, push)

        batches = map_threads(work, blocks_of(runs.offsets_of(sizes), BATCH))
        vertex, anchor, worked = map(np.concatenate, zip(*batches))
        first, last, vertex, anchor = first[worked], last[worked], vertex[worked], anchor[worked]
        stirs = (last > first) | (np.abs(vertex - self.vertices[first]) > SETTLED * self.path.tolerance[anchor])
        self.vertices[first], self.anchors[first] = vertex, anchor
        self.may_move[first[stirs] - 1] = self.may_move[last[stirs] + 1] = True
        for near in first - 2, first - 1, first, last + 1:
            self.may_merge[near[stirs]] = True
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
        index, bounds = sketch.spans(halves, halves + 1)
        windows = Windows(self.vertices[last - 1], self.vertices[first + 1], index, bounds[::2], bounds[None, 1::2])
        vertex, _, worked = place(self.path, windows)
        self.vertices[first[worked]] = self.vertices[last[worked]] = vertex[worked]
