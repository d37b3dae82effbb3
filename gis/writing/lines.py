"""Lines in metres as geometries in the layer's CRS."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints
from ...core.geometry.elements import Elements
from ..frames import Frame
from ..frames.drawing import cut_at_seam, densify, values_at
from ..framework.addresses import Address
from . import wkb
from .columns import Column
from .features import OutputLayer

NO_DATA = -9999.0  # for an unknown Z or M, in a format without NaN


@dataclass(frozen=True)
class Drawing:
    frame: Frame
    lines: Elements
    group: Ints  # (lines,)
    values: Floats  # (v, 0 to 2) the Z and M of each vertex
    ordinates: wkb.Ordinates
    is_kept: Bools  # (v,) the segment from here joins two input points, and is drawn as they would be joined
    tolerance: float  # metres by which short straights may stray from a curve
    is_of_plan: Bools  # (v,) a segment starts or ends here; only Z or M needs the other vertices

    def of_segments(self) -> Drawing:
        """Each segment as a line of its own."""
        bounds = np.flatnonzero(self.is_of_plan)
        leads = ~self.lines.is_last[bounds[:-1]]
        return self._of_runs(bounds[:-1][leads], np.diff(bounds)[leads] + 1)

    def of_parts(self, first: Ints, last: Ints) -> Drawing:
        """A line from each `first` vertex of the plan to the `last`."""
        bounds = np.flatnonzero(self.is_of_plan)
        return self._of_runs(bounds[first], bounds[last] - bounds[first] + 1)

    def take(self, chosen: Ints) -> Drawing:
        return self._of_runs(self.lines.offsets[chosen], runs.sizes_of(self.lines.offsets)[chosen])

    def _of_runs(self, starts: Ints, sizes: Ints) -> Drawing:
        index = runs.ranges(starts, sizes)
        lines = self.lines.picked(index, runs.offsets_of(sizes))
        lines.sweep[lines.is_last] = lines.taper[lines.is_last] = 0
        columns = {name: getattr(self, name)[index] for name in ("values", "is_kept", "is_of_plan")}
        return replace(self, lines=lines, group=self.group[self.lines.line[starts]], **columns)

    def layer(self, columns: Sequence[Column], destination: Address, as_polygons: bool = False) -> OutputLayer:
        lines, values, is_kept, frame = self.lines, self.values, self.is_kept, self.frame
        values = values if destination.holds_nan else np.nan_to_num(values, nan=NO_DATA)
        parts: Ints = np.arange(len(lines) + 1)
        middles = None
        if lines.has_curves and frame.keeps_circles and destination.holds_curves:
            lines, place = lines.as_arcs()
            values, middles = values_at(values, place), self._in_layer(lines.middles, lines.offsets)
        else:
            if lines.has_curves:
                lines, place = lines.stroked(self.tolerance)
                values, is_kept = values_at(values, place), is_kept[place.astype(np.intp)]
            lines, place = densify(lines, self.group, frame, self.tolerance, is_kept)
            values = values_at(values, place)
        coordinates, offsets = np.column_stack([self._in_layer(lines.vertices, lines.offsets), values]), lines.offsets
        if not as_polygons:
            coordinates, offsets, parts = cut_at_seam(coordinates, offsets, self.group, frame)
        found = wkb.features(
            coordinates,
            offsets,
            self.ordinates,
            middles=middles,
            paths=parts,
            dimension=np.full(len(offsets), 2) if as_polygons else None,
            is_multi=len(offsets) > len(parts),
        )
        return OutputLayer(*found, frame.crs, columns)

    def _in_layer(self, metres: Floats, offsets: Ints) -> Floats:
        return self.frame.to_layer(metres, runs.spread(self.group, offsets))
