"""The caller's paths made ready to fit: checked, noded, snapped, rid of small rings and cut at their junctions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, segment_distance
from ..base.errors import InputError
from ..base.inputs import checked_points
from ..base.progress import Progress
from ..geometry.paths import ends_of
from . import noding, snapping
from .cutting import Network, cut
from .islands import removable
from .metric import Jacobians, areas_of
from .outlines import Outlines
from .staircases import STAIR_TOLERANCE, Stairs, find_staircases

SLIVER = 3  # cells: the blur of two masks leaves no wider gap, and an alley is wider


@dataclass(frozen=True)
class Coverage:
    given: Outlines
    feature: Ints  # (given paths,)
    frozen: Bools  # (given paths,) it must keep its shape
    pins: Points  # the vertices that are held
    jacobians: Jacobians | None
    kept: Ints  # the given paths that are not left out
    outlines: Outlines  # those, as they are by now
    unsnapped: Bools  # (given paths,) snapping would have ruined it
    trusted: Points  # the vertices that are never outliers
    is_squared: bool = False  # stretches then end at the pins too
    is_built: bool = False  # the paths are buildings

    @classmethod
    def of(
        cls,
        xy: Floats,
        offsets: Ints,
        feature: Ints | None,
        is_ring: Bools | None,
        frozen: Bools | None,
        held: Bools | None,
        jacobians: Jacobians | None,
    ) -> Coverage:
        points, is_usable = checked_points(xy)
        if not is_usable.all():
            raise InputError(f"Vertex {is_usable.argmin()} has no usable coordinates.")
        paths, none = np.arange(len(offsets) - 1), np.zeros(len(offsets) - 1, bool)
        given = Outlines(points, np.arange(len(points), dtype=float), offsets, none)
        if not len(given) or runs.sizes_of(given.without_repeats().offsets).min() < 2:
            raise InputError("There must be a path, and every path must have two distinct vertices.")
        is_closed = points[offsets[:-1]] == points[offsets[1:] - 1]
        given = replace(given, is_ring=is_closed if is_ring is None else is_closed & is_ring)
        feature, frozen = paths if feature is None else feature, none if frozen is None else frozen
        pins = points[:0] if held is None else points[held]
        return cls(given, feature, frozen, pins, jacobians, paths, given.without_repeats(), none, pins[:0])

    def noded(self, progress: Progress) -> Coverage:
        return replace(self, outlines=noding.node(self.outlines, self.firm, self.jacobians, progress))

    def snapped(self, distance: float, progress: Progress) -> Coverage:
        outlines, unsnapped = snapping.snap(
            self.outlines, distance, self.feature, self.frozen, self.pins, self.jacobians, progress
        )
        return replace(self, outlines=outlines, unsnapped=unsnapped).noded(progress)

    def without_rings_below(self, area: float) -> Coverage:
        is_firm = runs.maxima(np.isin(self.outlines.points, self.firm), self.outlines.offsets)
        kept = np.flatnonzero(~removable(self.outlines, ~is_firm & (self._areas < area)))
        if self.frozen[kept].all():
            raise InputError(f"Nothing is as large as the least area of {area:g} square metres.")
        return replace(self, kept=kept, outlines=self.outlines.take(kept))

    def without_slivers(self, progress: Progress) -> Coverage:
        """Masks of neighbours touch here and there along their party wall, and leave thin gaps and overlaps between."""
        network = self.network
        chords = network.ground[ends_of(network.offsets)][network.owner].T
        is_thin = runs.maxima(segment_distance(network.ground, *chords), network.offsets) < SLIVER * self._cell
        ends = network.points[ends_of(network.offsets)]
        pair = np.unique(np.sort(network.junctions, axis=1), axis=0, return_inverse=True)[1].ravel()
        is_thin &= (np.bincount(pair, is_thin)[pair] > 1) & (ends[:, 0] != ends[:, 1])
        return self._straightened(is_thin, ends, progress)

    def without_split_corners(self, progress: Progress) -> Coverage:
        """Where four buildings meet, a raster has two junctions a cell or two apart."""
        network = self.network
        is_short = runs.sums(network.lengths, network.offsets) < 2 * STAIR_TOLERANCE * self._cell
        uses = np.bincount(network.junctions[is_short].ravel(), minlength=network.junctions.max() + 1)
        middle = self.outlines.graph.nodes[network.junctions].mean(axis=1)
        is_lone = (uses[network.junctions] == 1).all(axis=1)
        return self._straightened(is_short & is_lone, np.outer(middle, [1, 1]), progress)

    def _straightened(self, chosen: Bools, ends: Points, progress: Progress) -> Coverage:
        if not chosen.any():
            return self
        outlines = snapping.straightened(self.outlines, self.network, chosen, ends, self.feature[self.kept], progress)
        return replace(self, outlines=outlines)

    @property
    def _cell(self) -> Floats:
        """(chains,) of each staircase that may move."""
        return self.stairs.cell * ~runs.maxima(np.isin(self.network.points, self.firm), self.network.offsets)

    @cached_property
    def stairs(self) -> Stairs:
        """The frozen stretches are evidence too, since a small selection may not show its grid alone."""
        return find_staircases(self.network)

    @cached_property
    def firm(self) -> Points:
        """The vertices that must not move."""
        return np.append(self.pins, self.given.points[self.frozen[self.given.owner]])

    @cached_property
    def network(self) -> Network:
        cuts = self.pins if self.is_squared else self.pins[:0]
        return cut(self.outlines, cuts, self.feature[self.kept], self.jacobians, self.is_built)

    @cached_property
    def is_frozen(self) -> Bools:
        """(chains,)"""
        return self.network.least(~self.frozen[self.kept]) == 0

    @cached_property
    def smallest_area(self) -> Floats:
        """(chains,) of the features that each bounds, in square metres; infinite on a line."""
        feature = self.feature[self.kept]
        return self.network.least(np.bincount(feature, self._areas)[feature])

    @cached_property
    def _areas(self) -> Floats:
        outlines = self.outlines
        return np.where(outlines.is_ring, areas_of(outlines.points, outlines.offsets, self.jacobians), np.inf)
