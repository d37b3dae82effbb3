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
from . import wkb
from .columns import Column
from .sinks import OutputLayer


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

    def layer(self, columns: Sequence[Column], holds_curves: bool) -> OutputLayer:
        lines, values, is_kept, frame = self.lines, self.values, self.is_kept, self.frame
        if lines.has_curves and frame.keeps_circles and holds_curves:
            coordinates = np.column_stack([self._in_layer(lines.vertices, lines.offsets), values])
            middles = self._in_layer(lines.middles, lines.offsets)
            found = wkb.features(coordinates, lines.offsets, self.ordinates, middles=middles)
            return OutputLayer(*found, frame.crs, columns)
        if lines.has_curves:
            lines, place = lines.stroked(self.tolerance)
            values, is_kept = values_at(values, place), is_kept[place.astype(np.intp)]
        lines, place = densify(lines, self.group, frame, self.tolerance, is_kept)
        coordinates = np.column_stack([self._in_layer(lines.vertices, lines.offsets), values_at(values, place)])
        coordinates, offsets, parts = cut_at_seam(coordinates, lines.offsets, self.group, frame)
        found = wkb.features(coordinates, offsets, self.ordinates, paths=parts, is_multi=len(offsets) > len(parts))
        return OutputLayer(*found, frame.crs, columns)

    def _in_layer(self, metres: Floats, offsets: Ints) -> Floats:
        return self.frame.to_layer(metres, runs.spread(self.group, offsets))
