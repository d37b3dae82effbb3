"""Chains: runs of points in walking order, each of which becomes one line."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from . import runs
from .arrays import Bools, Floats, Ints, Points
from .options import Role

FREE = -1  # in `Chains.junctions`, an end that meets no other chain
PER_CHAIN = ("is_ring", "junctions", "noise", "bias", "is_traced", "is_cluttered")


@dataclass(frozen=True)
class Chains:
    """Stored order, tracing by position and cutting borders at their junctions all end in this form."""

    points: Points  # (n,) metres
    offsets: Ints  # (chains + 1,)
    source: Ints  # (n,) each point's index in the caller's input, which leads to its height and measure
    accuracy: Floats  # (n,) each point's standard deviation, up to a common factor
    role: Ints  # (n,) a `Role`
    is_ring: Bools  # (chains,) the last point is followed by the first, which is not repeated
    junctions: Ints  # (chains, 2) ends with the same number share one fitted vertex; FREE on a ring
    noise: Floats  # (chains,) metres, where the maker knows it: 0 keeps the shape, NaN has it estimated
    bias: Floats  # (chains,) metres: an error too slow to show, beside which finer chords gain nothing
    is_traced: Bools  # (chains,) the order comes from the positions, so the points never double back
    is_cluttered: Bools  # (chains,) clutter around it has been set aside, so some will be left

    @classmethod
    def of(cls, points: Points, offsets: Ints) -> Chains:
        """Open chains of equally good points. Set the rest with `dataclasses.replace`."""
        size, count = len(points), len(offsets) - 1
        return cls(
            points,
            offsets,
            np.arange(size),
            np.broadcast_to(1.0, size),
            np.zeros(size, np.int8),
            np.zeros(count, bool),
            np.full((count, 2), FREE),
            np.full(count, np.nan),
            np.zeros(count),
            np.zeros(count, bool),
            np.zeros(count, bool),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Ints:
        return runs.sizes_of(self.offsets)

    @property
    def held(self) -> Bools:
        return self.role == Role.HOLD

    def holding(self, held: Bools) -> Chains:
        """With these points held too."""
        return replace(self, role=np.where(held, np.int8(Role.HOLD), self.role))

    def with_points(self, index: Ints | Bools | slice, offsets: Ints) -> Chains:
        """The same chains, made of the points that `index` picks."""
        return replace(
            self,
            points=self.points[index],
            offsets=offsets,
            source=self.source[index],
            accuracy=self.accuracy[index],
            role=self.role[index],
        )

    def joined(self, other: Chains) -> Chains:
        """These chains, and then the others."""
        columns = {name: np.concatenate([values, getattr(other, name)]) for name, values in vars(self).items()}
        return replace(Chains(**columns), offsets=runs.offsets_of(np.r_[self.sizes, other.sizes]))

    def keeping(self, keep: Bools) -> Chains:
        """The same chains without the points for which `keep` is false."""
        return self if keep.all() else self.with_points(np.flatnonzero(keep), runs.offsets_after(keep, self.offsets))

    def members(self, chosen: Ints | slice) -> Ints | slice:
        """The indices of the points of the chosen chains."""
        if isinstance(chosen, slice):
            return slice(int(self.offsets[chosen.start]), int(self.offsets[chosen.stop]))
        return runs.ranges(self.offsets[chosen], self.sizes[chosen])

    def take(self, chosen: Ints | slice) -> Chains:
        """The chosen chains, in the order given."""
        return self.with_points(self.members(chosen), runs.offsets_of(self.sizes[chosen])).like(chosen)

    def cut(self, offsets: Ints) -> tuple[Chains, Ints]:
        """The same points in shorter chains, each like the one that it came from; and that one."""
        parent = runs.run_at(offsets[:-1], self.offsets)
        return replace(self, offsets=offsets).like(parent), parent

    def like(self, chosen: Ints | slice) -> Chains:
        """With what is known of each chain taken from the chosen ones."""
        return replace(self, **{name: getattr(self, name)[chosen] for name in PER_CHAIN})


def numbered_ends(junctions: Ints) -> Ints:
    """The junctions, with a number of its own for each free end."""
    return np.where(junctions == FREE, -1 - np.arange(junctions.size).reshape(-1, 2), junctions)
