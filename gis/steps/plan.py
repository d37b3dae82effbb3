"""What a fit becomes on an engineer's plan: constraints in, and tables and LandXML out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from ... import core
from ...core.base.errors import InputError
from ...core.base.options import Fixed
from ...core.geometry.fitted import FittedLines
from ...core.pipeline.profiles import known_heights
from ..frames import Frame
from ..framework import Job, catalogue, tr
from ..framework.kinds import Expression, Sink
from ..reading.points import PointSet
from ..reading.values import as_bearing
from ..writing import notation
from ..writing.features import OutputLayer
from ..writing.landxml import as_landxml
from ..writing.lines import Drawing
from ..writing.plans import Plan


def unit_of(frame: Frame) -> float:
    """Metres in the unit of a plan: the CRS's own, unless that is an angle."""
    return 1.0 if frame.ground.is_geographic else frame.ground.unit


def fixed_elements(points: PointSet) -> tuple[Fixed, ...]:
    radii = _marks(points, catalogue.RADIUS_EXPRESSION, _as_radius, tr("a number above zero"))
    bearings = _marks(
        points, catalogue.BEARING_EXPRESSION, as_bearing, tr("a bearing such as 125.5, 125 30 00 or S 54 30 E")
    )
    return (
        *(Fixed(x, y, radius=radius * unit_of(points.frame)) for x, y, radius in radii),
        *(Fixed(x, y, bearing=bearing) for x, y, bearing in bearings),
    )


def _marks(
    points: PointSet, parameter: Expression, read: Callable[[str], float | None], wanted: str
) -> Iterator[tuple[float, float, float]]:
    """The x, y and number of each point for which the parameter gives one."""
    values = points.values_of(parameter.name)
    if values is not None:
        for (x, y), cell in zip(points.xy[~np.ma.getmaskarray(values)].tolist(), values.compressed().tolist()):
            if (number := read(str(cell))) is None:
                raise InputError(tr('{} gives "{}", which is not {}.').format(parameter.name, cell, wanted))
            yield x, y, number


def _as_radius(text: str) -> float | None:
    try:
        return float(text) if 0 < float(text) < math.inf else None
    except ValueError:
        return None


def plan_of(job: Job, fitted: FittedLines, points: PointSet) -> Plan | None:
    """None unless the run asks for an alignment or for something that shows one."""
    if catalogue.CURVES.name not in job.parameters:
        return None
    wants_profile = job.value(catalogue.PVIS) or job.value(catalogue.LANDXML)
    wants_curves = any(map(job.value, (catalogue.ARCS, catalogue.SPIRALS, catalogue.CURVES)))
    has_stations = job.value(catalogue.START_STATION) is not None
    if not (wants_profile or wants_curves or has_stations or fitted.geometry.has_curves):
        return None
    unit = unit_of(points.frame)
    usual = notation.KILOMETRES if unit == 1 else notation.HUNDREDS
    digits = (usual, notation.KILOMETRES, notation.HUNDREDS)[job.value(catalogue.STATION_FORMAT)]
    heights = np.full(len(points.xy), np.nan)
    if fitted.heights and points.z is not None and (wants_profile or job.value(catalogue.REPORT)):
        heights = np.where(
            fitted.heights.is_blunder, np.nan, known_heights(points.z, fitted.heights.unit) * fitted.heights.unit
        )
    vertical = core.fit_vertical_alignment(fitted, heights, progress=job.writing.quiet())
    if vertical.is_outlier.any():
        job.log(
            tr("Further heights that are outliers to the vertical alignment: {}.").format(vertical.is_outlier.sum())
        )
    return Plan(fitted, points, notation.Stationing(unit, job.value(catalogue.START_STATION) or 0.0, digits), vertical)


def write_plan(job: Job, plan: Plan, drawing: Drawing) -> dict[Sink, OutputLayer]:
    """Write LANDXML, and return the layers of CURVES and PVIS; each if it is wanted."""
    layers = {}
    if job.value(catalogue.CURVES):
        layers[catalogue.CURVES] = plan.curve_layer(drawing, job.destination(catalogue.CURVES))
        if not plan.fitted.geometry.has_curves:
            message = tr(
                "The curve table is empty: no line has an arc. Arcs need ARCS or SPIRALS. "
                "A line that arcs would fit badly keeps its shape, unless you give NOISE or TOLERANCE."
            )
            job.warn(message)
    if job.value(catalogue.PVIS):
        layers[catalogue.PVIS] = plan.pvi_layer()
        if not len(plan.vertical.line):
            job.warn(tr("The table of PVIs is empty: no line has four points with a height."))
    if job.value(catalogue.LANDXML):
        job.write(catalogue.LANDXML, as_landxml(plan, job.layers["INPUT"].name))
    return layers
