"""A detailed path, and a sketch of it with fewer vertices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..geometry.elements import Elements


@dataclass(frozen=True)
class Path(runs.Runs):
    """Chains in full detail. A ring repeats its first point, and chains that meet have the same end point."""

    guide: Points  # (n,) the line to follow, and to fall back on
    points: Points  # (n,) what must stay within the tolerance; each is within it of its place on the guide
    tolerance: Floats  # (n,)
    offsets: Ints  # (chains + 1,)
    junctions: Ints  # (chains, 2) ends with the same number share a vertex; a free end has a number of its own

    @cached_property
    def is_end(self) -> Bools:
        return self.is_last | np.roll(self.is_last, 1)


@dataclass(frozen=True)
class Sketch:
    """A line along each chain of a path. The segment that leaves a vertex stands for the path up to the next anchor.

    It is faithful when each segment is within the tolerance of those points, and each vertex of its anchor.
    """

    elements: Elements
    anchors: Ints  # (v,) rising indices into the path, which include both ends of every chain

    @classmethod
    def of(cls, path: Path, vertices: Points, anchors: Ints, sweep: Floats | None = None) -> Sketch:
        return cls(Elements.of(vertices, np.searchsorted(anchors, path.offsets), sweep), anchors)

    def moved(self, vertices: Points) -> Sketch:
        return Sketch(self.elements.moved(vertices), self.anchors)

    @property
    def vertices(self) -> Points:
        return self.elements.start

    @property
    def offsets(self) -> Ints:
        return self.elements.offsets

    def changed_since(self, old: Sketch) -> Bools:
        """The segments that an older sketch of the same path does not have."""
        former = np.searchsorted(old.anchors, self.anchors)
        is_new = (old.anchors[former] != self.anchors) | (old.vertices[former] != self.vertices)
        return is_new | np.roll(is_new, -1) | (old.elements.sweep[former] != self.elements.sweep)

    def spans(self, segments: Ints) -> tuple[Ints, Ints]:
        return spans(self.anchors[segments], self.anchors[segments + 1])


def spans(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """The indices from each `low` to its `high`, both included; and their runs."""
    return runs.ranges(low, high - low + 1), runs.offsets_of(high - low + 1)


def distances_to_segments(points: Points, offsets: Ints, start: Points, end: Points) -> Floats:
    """The distance from each run of points to its own straight segment, in half the time of `segment_distance`."""
    length = np.abs(end - start)
    local = (points - runs.spread(start, offsets)) * runs.spread(unit(end - start).conj(), offsets)
    beyond = np.maximum(np.maximum(-local.real, local.real - runs.spread(length, offsets)), 0)
    return np.sqrt(beyond * beyond + local.imag * local.imag)


def misplaced_areas(path: Path, low: Ints, high: Ints, start: Points, end: Points) -> Floats:
    """The area between the guide from each `low` to its `high` and a straight segment, on either side."""
    index, offsets = spans(low, high)
    local = (path.guide[index] - runs.spread(start, offsets)) * runs.spread(unit(end - start).conj(), offsets)
    ahead = np.roll(local, -1)
    ahead[offsets[1:] - 1] = np.abs(end - start)
    near, far = np.abs(local.imag), np.abs(ahead.imag)
    # Where the points double back, the strips overlap and cancel.
    height = near + far + 2 * np.minimum(local.imag * ahead.imag, 0) / (near + far + TINY)
    return np.abs(runs.sums(height * (ahead.real - local.real), offsets) + (near * local.real)[offsets[:-1]]) / 2
