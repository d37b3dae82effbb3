"""The state that passes between the stages of the engine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.arrays import Bools, Floats, Ints, Points
from ..geometry.elements import Elements

VERTEX_PRICE = 16.0  # chi-square; chance bends a straight by more about once in 10,000 shots
TRACK_POINTS = ("points", "weights", "held", "index")


@dataclass(frozen=True)
class Track:
    """The good points of many chains, in order, weighted so that a squared offset is a chi-square."""

    points: Points  # (n,)
    offsets: Ints  # (chains + 1,)
    weights: Floats  # (n,) one over the variance
    held: Bools  # (n,)
    index: Ints  # (n,) the point of the chains that each stands for; the first, where it is a mean of several
    is_ring: Bools  # (chains,) its points start at a vertex, and both its ends share a junction of their own
    junctions: Ints  # (chains, 2) as in `Chains`
    redundancy: Floats  # (chains,) how many of its points tell as much as one with an independent error would

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def reordered(self, order: Ints) -> Track:
        """With its points in another order, or only some of them."""
        return replace(self, **{name: getattr(self, name)[order] for name in TRACK_POINTS})

    @cached_property
    def reach(self) -> Floats:
        """(n,) how far a corner between each point and the one before may lie from their middle."""
        step = np.zeros(len(self.points) + 2)
        np.abs(self.points[1:] - self.points[:-1], out=step[2:-1])
        step[self.offsets + 1] = 0
        return 0.75 * np.maximum(np.maximum(step[:-2], step[2:]), step[1:-1]) + self.weights**-0.5


@dataclass(frozen=True)
class Model:
    """One line per chain of a track, and the points that belong to each of its elements."""

    elements: Elements
    first_point: Ints  # (v,) of the element that leaves each vertex; a held point comes first in its element
    radius_se: Floats  # (v,) NaN on a straight

    @classmethod
    def straight(cls, vertices: Points, offsets: Ints, first_point: Ints) -> Model:
        return cls(Elements.of(vertices, offsets), first_point, np.full(len(vertices), np.nan))

    def moved(self, vertices: Points) -> Model:
        return replace(self, elements=self.elements.moved(vertices))

    def picked(self, index: Ints | slice, offsets: Ints) -> Model:
        """Lines made of the vertices that `index` picks."""
        return Model(self.elements.picked(index, offsets), self.first_point[index], self.radius_se[index])

    @cached_property
    def point_offsets(self) -> Ints:
        """(v + 1,) the run of points that each vertex leads."""
        return np.append(self.first_point, self.first_point[-1:])

    @property
    def vertices(self) -> Points:
        return self.elements.start

    @property
    def offsets(self) -> Ints:
        return self.elements.offsets

    @property
    def chain(self) -> Ints:
        return self.elements.line

    @property
    def is_last(self) -> Bools:
        return self.elements.is_last

    @property
    def is_first(self) -> Bools:
        return self.elements.is_first

    def is_held(self, track: Track) -> Bools:
        """(v,) the vertices at held points."""
        nearest = np.minimum(self.first_point, track.offsets[self.chain + 1] - 1)
        return track.held[nearest] & (self.vertices == track.points[nearest])
