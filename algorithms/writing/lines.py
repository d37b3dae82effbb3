"""Lines in metres as geometries in the layer's CRS."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints
from ...core.geometry.elements import Elements
from ..frames import Frame
from ..frames.drawing import cut_at_seam, densify, values_at
from . import curves, wkb


@dataclass(frozen=True)
class Drawing:
    frame: Frame
    lines: Elements
    group: Ints  # (lines,)
    values: Floats  # (v, 0 to 2) the Z and M of each vertex
    ordinates: wkb.Ordinates
    is_kept: Bools  # (v,) the segment from here joins two input points, and is drawn as they would be joined
    tolerance: float  # metres by which short straights may stray from a curve

    def of_segments(self) -> Drawing:
        """Each segment as a line of its own."""
        starts = self.lines.segment_starts
        ends = np.column_stack([starts, starts + 1]).ravel()
        lines = self.lines.apart()
        group = runs.spread(self.group, self.lines.offsets)[starts]
        return replace(self, lines=lines, group=group, values=self.values[ends], is_kept=self.is_kept[ends])

    def geometries(self, destination: str) -> tuple[Any, Iterable[bytes]]:
        """The layer's type, and the WKB of each line."""
        lines, values, is_kept, ordinates = self.lines, self.values, self.is_kept, self.ordinates
        if lines.has_curves:
            if self.frame.keeps_circles and curves.can_hold_curves(destination):
                return ordinates.layer_type(curves.COMPOUND_CURVE), self._curves()
            lines, place = lines.stroked(self.tolerance)
            values, is_kept = values_at(values, place), is_kept[place.astype(np.intp)]
        lines, place = densify(lines, self.group, self.frame, self.tolerance, is_kept)
        coordinates = self._coordinates(lines.vertices, values_at(values, place), lines.offsets)
        coordinates, offsets, parts = cut_at_seam(coordinates, lines.offsets, self.group, self.frame)
        strings = wkb.line_strings(coordinates, offsets, ordinates)
        if len(offsets) == len(parts):
            return ordinates.layer_type(wkb.LINE_STRING), strings
        kind, counts = wkb.MULTI_LINE_STRING, runs.sizes_of(parts).tolist()
        return ordinates.layer_type(kind), (curves.nested(kind, list(islice(strings, n)), ordinates) for n in counts)

    def _curves(self) -> Iterator[bytes]:
        lines, values = self.lines, self.values
        middles = self._coordinates(lines.middles, (values + np.roll(values, -1, axis=0)) / 2, lines.offsets)
        coordinates = self._coordinates(lines.vertices, values, lines.offsets)
        return curves.compound_curves(coordinates, middles, lines.offsets, self.ordinates)

    def _coordinates(self, metres: Floats, values: Floats, offsets: Ints) -> Floats:
        return np.column_stack([self.frame.to_layer(metres, runs.spread(self.group, offsets)), values])
