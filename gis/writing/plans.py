"""The curve table and the table of vertical curves, in the CRS's own unit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Floats, Ints, Points, as_xy, azimuth
from ...core.geometry.curves import Curves
from ...core.geometry.fitted import FittedLines
from ..framework.addresses import Address
from ..reading.points import PointSet
from . import notation, wkb
from .columns import Column
from .features import OutputLayer
from .lines import Drawing
from .notation import Stationing
from .tables import group_column, places_in_line

if TYPE_CHECKING:
    from ...core.alignment.vertical import VerticalAlignment


@dataclass(frozen=True)
class Plan:
    """What goes on a plan and its long section."""

    fitted: FittedLines  # with true lengths and azimuths
    points: PointSet
    stationing: Stationing
    vertical: VerticalAlignment

    @cached_property
    def curves(self) -> Curves:
        return Curves.of(self.fitted.geometry)

    def elevation(self, metres: Floats) -> Floats:
        """In the unit of the input's heights."""
        return metres / (self.fitted.heights.unit if self.fitted.heights else 1)

    def curve_columns(self) -> list[Column]:
        curves, lines, segments, unit = self.curves, self.fitted.geometry, self.fitted.segments, self.stationing.unit
        line = lines.line[curves.first]
        first, last = curves.first - line, curves.last - line - 1  # rows of the segment table
        start = segments.chainage[first]
        length = segments.chainage[last] + segments.length[last] - start
        entering, circular, leaving = parts = curves.lengths * (length / curves.lengths.sum(axis=0))
        chord = lines.start[curves.last] - lines.start[curves.first]
        north = segments.azimuth[first] - azimuth((lines.end - lines.start)[curves.first])  # of the plane of the fit
        directions = {
            "in": lines.start_heading[curves.first],
            "out": lines.end_heading[curves.last - 1],
            "chord": chord,
        }
        azimuths = {name: azimuth(direction) + north for name, direction in directions.items()}
        stations = {
            "pi": start + curves.tangents[0],
            "pc": np.where(entering > 0, np.nan, start),
            "pt": np.where(leaving > 0, np.nan, start + length),
            "ts": np.where(entering > 0, start, np.nan),
            "sc": np.where(entering > 0, start + entering, np.nan),
            "cs": np.where(leaving > 0, start + length - leaving, np.nan),
            "st": np.where(leaving > 0, start + length, np.nan),
        }
        spiral_in, _, spiral_out = np.where(parts > 0, parts / unit, np.nan)
        return [
            *self._names(line, "curve_id"),
            *(Column(f"{name}_sta", self.stationing.texts(chainage)) for name, chainage in stations.items()),
            Column("turn", np.where(curves.delta > 0, "left", "right").astype(object)),
            Column("delta", notation.angles(np.degrees(curves.delta))),
            Column("radius", curves.radius / unit),
            Column("radius_err", segments.radius_se[np.minimum(curves.arc - line, last)] / unit),
            Column("length", length / unit),
            Column("arc_length", circular / unit),
            Column("spiral_in", spiral_in),
            Column("spiral_out", spiral_out),
            Column("tangent", curves.tangents[0] / unit),
            Column("tangent_2", curves.tangents[1] / unit),
            Column("chord", np.abs(chord) / unit),
            *(Column(f"az_{name}", notation.azimuths(degrees)) for name, degrees in azimuths.items()),
            *(Column(f"brg_{name}", notation.bearings(degrees)) for name, degrees in azimuths.items()),
            *self._coordinates("pi", curves.intersection, line),
            *self._coordinates("start", lines.start[curves.first], line),
            *self._coordinates("end", lines.start[curves.last], line),
            *self._coordinates("centre", curves.centre, line),
            Column("radius_m", curves.radius),
            Column("length_m", length),
            Column("chainage_m", start),
            Column("deflection", -np.degrees(curves.delta)),
        ]

    def curve_layer(self, drawing: Drawing, destination: Address) -> OutputLayer:
        return drawing.of_parts(self.curves.first, self.curves.last).layer(self.curve_columns(), destination)

    def pvi_columns(self) -> list[Column]:
        vertical, unit = self.vertical, self.stationing.unit
        before, after = (100 * grade for grade in vertical.grades)
        length = np.where(vertical.length > 0, vertical.length, np.nan)
        kind = np.select([np.isnan(after - before), np.isnan(length), after < before], ["end", "break", "crest"], "sag")
        return [
            *self._names(vertical.line, "pvi_id"),
            Column("kind", kind.astype(object)),
            Column("pvi_sta", self.stationing.texts(vertical.chainage)),
            Column("elevation", self.elevation(vertical.height)),
            Column("grade_in", before),
            Column("grade_out", after),
            Column("length", length / unit),
            Column("k", length / unit / np.where(after != before, np.abs(after - before), np.nan)),
            Column("bvc_sta", self.stationing.texts(vertical.chainage - length / 2)),
            Column("evc_sta", self.stationing.texts(vertical.chainage + length / 2)),
            Column("chainage_m", vertical.chainage),
        ]

    def pvi_layer(self) -> OutputLayer:
        vertical, lines, segments = self.vertical, self.fitted.geometry, self.fitted.segments
        places = runs.keys(vertical.line, vertical.chainage.clip(0))
        row = np.searchsorted(runs.keys(segments.line, segments.chainage), places, "right") - 1
        share = (vertical.chainage - segments.chainage[row]) / np.where(
            segments.length[row] > 0, segments.length[row], 1
        )
        xy = self._in_layer(lines.position(lines.segment_starts[row], share), vertical.line)
        ordinates = wkb.Ordinates(has_z=True)
        geometries = wkb.points(np.column_stack([xy, self.elevation(vertical.height)]), ordinates)
        return OutputLayer(ordinates.layer_type(wkb.POINT), geometries, self.points.frame.crs, self.pvi_columns())

    def point_columns(self) -> list[Column]:
        table = self.fitted.points
        return [
            Column("station", self.stationing.texts(table.chainage)),
            Column("offset", table.offset / self.stationing.unit),
        ]

    def _names(self, line: Ints, own: str) -> list[Column]:
        group = group_column(self.points, self.fitted.lines.group[line])
        return [*group, Column.of_ids("line_id", line), Column.of_ids(own, places_in_line(line))]

    def _in_layer(self, places: Points, line: Ints) -> Floats:
        xy, is_known = np.full((len(line), 2), np.nan), np.isfinite(places)
        xy[is_known] = self.points.frame.to_layer(as_xy(places[is_known]), self.fitted.lines.group[line[is_known]])
        return xy

    def _coordinates(self, name: str, places: Points, line: Ints) -> list[Column]:
        return [Column(f"{name}_{axis}", values) for axis, values in zip("xy", self._in_layer(places, line).T)]
