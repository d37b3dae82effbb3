"""From a job's parameters to what the readers return."""

from __future__ import annotations

from ...core.base.options import Ordering
from ..framework import Job, catalogue, tr
from ..framework.kinds import Expression
from ..reading import points
from ..reading.raster import Band
from ..reading.source import open_source
from ..reading.spec import ReadSpec, TableSpec


def read_spec(job: Job) -> ReadSpec:
    """What a tool's parameters ask for. A tool that wants something else passes a changed copy to `read_points`."""
    x, y, z, letters = map(job.value, (catalogue.X_FIELD, catalogue.Y_FIELD, catalogue.Z_FIELD, catalogue.COLUMNS))
    return ReadSpec(
        expressions={own: job.value(own) for own in job.parameters.values() if isinstance(own, Expression)},
        crs=job.value(catalogue.CRS),
        table=TableSpec(x, y, z, letters) if catalogue.X_FIELD.name in job.parameters else None,
        makes_groups=catalogue.GROUP_EXPRESSION.name in job.parameters,
        lines_are_passes=catalogue.TRACK_EXPRESSION.name in job.parameters,
        ordering=Ordering(job.value(catalogue.ORDERING)),
    )


def read_points(job: Job, spec: ReadSpec | None = None) -> points.PointSet:
    spec = spec or read_spec(job)
    return points.read_points(open_source(job.value(catalogue.INPUT), spec, job, job.reading), spec, job, job.reading)


def read_band(job: Job, as_brightness: bool = True) -> Band:
    band = Band(job.value(catalogue.RASTER), job.value(catalogue.BAND), as_brightness)
    if not band.crs.isValid():
        job.log(tr("{name} has no CRS, so its coordinates are taken as metres.").format(name=band.name))
    return band
