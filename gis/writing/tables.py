"""The fields of lines, segments and points. Their names fit a shapefile's ten characters."""

from __future__ import annotations

import numpy as np

from ...core.base.arrays import Ints
from ...core.base.results import NONE, Reason, Status
from ...core.geometry.elements import Kind
from ...core.geometry.fitted import FittedLines
from ..reading.points import PointSet
from .columns import Column

STATUS_NAMES = np.array([status.name.lower() for status in Status], object)
# A point that shapes its line needs no reason.
REASON_NAMES = np.array([None if one in (Reason.USED, Reason.HELD) else one.name.lower() for one in Reason], object)
KIND_NAMES = np.array([kind.name.lower() for kind in Kind], object)


def line_columns(fitted: FittedLines, points: PointSet) -> list[Column]:
    lines, heights = fitted.lines, fitted.heights
    return [
        *group_column(points, lines.group),
        Column.of_ids("line_id", np.arange(len(lines.group))),
        Column("n_points", lines.n_points),
        Column("n_outliers", lines.n_outliers),
        Column("length_m", lines.length),
        Column("rms_m", lines.rms),
        Column("max_off_m", lines.max_offset),
        Column("noise_m", lines.noise),
        *([Column("rms_z_m", heights.rms), Column("noise_z_m", heights.noise)] if heights else []),
        *([] if lines.n_passes is None else [Column("n_passes", np.ma.masked_equal(lines.n_passes, 0))]),
    ]


def segment_columns(fitted: FittedLines, points: PointSet) -> list[Column]:
    segments = fitted.segments
    return [
        *group_column(points, fitted.lines.group[segments.line]),
        Column.of_ids("line_id", segments.line),
        Column.of_ids("segment_id", places_in_line(segments.line)),
        Column("kind", KIND_NAMES[segments.kind]),
        Column("azimuth", segments.azimuth),
        Column("azimuth_se", segments.azimuth_se),
        Column("radius_m", segments.radius),
        Column("radius_se", segments.radius_se),
        Column("length_m", segments.length),
        Column("chainage_m", segments.chainage),
        Column("deflection", segments.deflection),
        Column("rms_m", segments.rms),
        Column("n_points", segments.n_points),
        Column("radius_end", segments.radius_end),
        Column("spiral_a", segments.spiral_a),
    ]


def point_columns(fitted: FittedLines) -> list[Column]:
    points = fitted.points
    return [
        Column.of_ids("line_id", points.line),
        Column.of_ids("segment_id", np.append(places_in_line(fitted.segments.line), NONE)[points.segment]),
        Column("status", STATUS_NAMES[points.status], absent=STATUS_NAMES[Status.UNUSED]),
        Column("chainage_m", points.chainage),
        Column("offset_m", points.offset),
        Column("reason", REASON_NAMES[points.reason], absent=REASON_NAMES[Reason.NO_COORDINATES]),
        *([Column("dz_m", fitted.heights.residual)] if fitted.heights else []),
    ]


def places_in_line(line_of_segment: Ints) -> Ints:
    return np.arange(len(line_of_segment)) - np.searchsorted(line_of_segment, line_of_segment)


def group_column(points: PointSet, group: Ints) -> list[Column]:
    names = points.group_names
    if names is None:
        return []
    own = Column(names.field.name(), names.values, names.field) if names.field else Column.of_any("group", names.values)
    return [own.take(group)]
