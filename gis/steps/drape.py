"""Z and M for fitted lines."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints
from ...core.base.options import FitOptions
from ...core.base.results import Profile
from ...core.geometry.fitted import FittedLines
from ...core.pipeline.profiles import fit_profile, known_heights
from ..frames.ground import UNITS, Ground
from ..framework import Job, catalogue, tr
from ..reading.points import PointSet
from ..writing import wkb
from ..writing.lines import NO_DATA, Drawing

MIN_STRAY = 0.001  # metres: how closely short straights follow a curve
STRAY_PER_ERROR = 0.02  # or this share of the typical residual, if that is more


def drape(
    job: Job, fitted: FittedLines, points: PointSet, options: FitOptions, point: Ints | slice = slice(None)
) -> tuple[FittedLines, Drawing]:
    """The fit with its heights, and its lines with the vertices that plan, Z and M need together.

    `point` is the point of each row of the fit's point table.
    """
    unit = height_unit(job, points.frame.ground)
    heights = None if points.z is None else known_heights(points.z, unit)[point]
    z = _profile(job, "Z", fitted, heights, options, unit, None if points.track is None else points.track[point])
    m = _profile(job, "M", fitted, None if points.m is None else points.m[point], options, None)

    place = np.arange(len(fitted.geometry.vertices), dtype=float)
    for profile in filter(None, (z, m)):
        place = np.union1d(place, profile.place) if len(profile.place) > len(fitted.geometry.vertices) else place
    ordinates, values = wkb.Ordinates.stacked(
        len(place), *(None if own is None else np.interp(place, own.place, own.value) for own in (z, m))
    )
    error = np.nan_to_num(fitted.lines.rms)
    tolerance = max(MIN_STRAY, STRAY_PER_ERROR * float(np.median(error))) if len(error) else MIN_STRAY
    lines, joins = fitted.geometry.split(place), _joins_points(fitted, points)[place.astype(np.intp)]
    drawing = Drawing(points.frame, lines, fitted.lines.group, values, ordinates, joins, tolerance, place % 1 == 0)
    return replace(fitted, heights=z), drawing


def height_unit(job: Job, ground: Ground) -> float:
    """In metres."""
    return [ground.height_unit, *UNITS.values()][job.value(catalogue.Z_UNIT)]


def _profile(
    job: Job,
    name: str,
    fitted: FittedLines,
    values: Floats | None,
    options: FitOptions,
    unit: float | None,
    track: Ints | None = None,
) -> Profile | None:
    if values is None or not np.isfinite(values[fitted.points.supports_line]).any():
        return None
    profile = fit_profile(fitted, values, options, job.progress.quiet(), unit=unit, track=track)
    missing = np.count_nonzero(~np.isfinite(values) & fitted.points.supports_line)
    if missing:
        job.log(tr("Points without a value for {}, which is taken from their neighbours: {}.").format(name, missing))
    if profile.is_blunder.any():
        job.log(
            tr("Points whose {} is a blunder, but whose position is used: {}.").format(name, profile.is_blunder.sum())
        )
    if np.isnan(profile.value).any():
        message = tr("Some lines have no point with a value for {}. They get NaN, or {:g} in a format without it.")
        job.warn(message.format(name, NO_DATA))
    return profile


def _joins_points(fitted: FittedLines, points: PointSet) -> Bools:
    """For each vertex: its segment runs from one input point to the next, with none in between."""
    lines, frame = fitted.geometry, points.frame
    joins = np.zeros(len(lines.vertices), bool)
    if points.rows is not None and frame.bends.any():
        is_point = frame.find(lines.vertices, runs.spread(fitted.lines.group, lines.offsets)) >= 0
        starts = lines.segment_starts
        joins[starts] = is_point[starts] & is_point[starts + 1] & (fitted.segments.n_points <= 2)
    return joins
