"""Puts the page together."""

from __future__ import annotations

import configparser
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ....core.base.results import Status
from ....core.geometry.fitted import FittedLines
from ...framework import Job, catalogue, tr
from ...framework.kinds import Choice, Parameter
from ...framework.layers import RasterSnapshot
from ...reading.points import PointSet
from ...writing.columns import Column
from ...writing.plans import Plan
from .diagrams import draw_curvatures, draw_long_sections
from .listings import Listings, cell_text
from .markup import Element, tag
from .overview import draw_map
from .profile import draw_profile
from .residuals import draw_residuals, rms_of, used_offsets

STYLE_SHEET = Path(__file__).with_name("page.css")
METADATA = Path(__file__).parents[3] / "metadata.txt"
MOST_NOTES = 50


def write_report(
    job: Job, fitted: FittedLines, points: PointSet, line_columns: Sequence[Column], plan: Plan | None = None
) -> None:
    layer = job.layers["INPUT"]
    raster = layer if isinstance(layer, RasterSnapshot) else None
    title = f"{job.call.algorithm.displayName()}: {layer.name}"
    noise = job.results.get(catalogue.ESTIMATED_NOISE.name)
    listings = Listings(fitted, points, _decimals(noise))
    has_segments = catalogue.SEGMENTS.name in job.parameters
    body = [tag("h1", title), _summary(fitted, noise, listings.decimals)]
    body += _titled(tr("Map"), draw_map(fitted, points, raster))
    job.progress.check()
    if plan:
        body += _titled(tr("Curvature"), draw_curvatures(plan)) + listings.curves(plan)
    body += _titled(tr("Profile"), draw_profile(fitted))
    if plan:
        body += _titled(tr("Vertical alignment"), draw_long_sections(plan)) + listings.pvis(plan)
    body += _titled(tr("Residuals"), draw_residuals(fitted))
    job.progress.check()
    body += _titled(tr("Settings and units"), _settings(job, points.frame.crs))
    body += _titled(tr("Log"), [tag("p", note, "note") for note in job.notes[:MOST_NOTES]])
    body += listings.lines(line_columns)
    body += listings.segments() if has_segments else []
    body += listings.outliers(job.value(catalogue.ORDER_EXPRESSION) or "")
    head = [
        Element('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        tag("style", Element(STYLE_SHEET.read_text("utf-8"))),
    ]
    page = tag("html", [tag("head", head), tag("body", [*body, _footer()])])
    job.write(catalogue.REPORT, f"<!DOCTYPE html>\n{page}".encode(errors="replace"))


def _decimals(noise: float | None) -> int:
    """Two digits of the noise, but from centimetres to tenths of a millimetre."""
    return min(max(1 - math.floor(math.log10(noise)), 2), 4) if noise and math.isfinite(noise) else 3


def _titled(title: str, parts: list[Element]) -> list[Element]:
    return [tag("h2", title), *parts] if parts else []


def _summary(fitted: FittedLines, noise: float | None, decimals: int) -> Element:
    counts, offsets = np.bincount(fitted.points.status, minlength=len(Status)), used_offsets(fitted)
    figures = [(tr("Lines"), f"{len(fitted.geometry):,}"), (tr("Length"), f"{fitted.lines.length.sum():,.2f} m")]
    if counts.any():
        figures += [(tr("Points used"), f"{counts[Status.USED]:,}"), (tr("Outliers"), f"{counts[Status.OUTLIER]:,}")]
    rarer = {Status.HELD: tr("Held"), Status.DUPLICATE: tr("Duplicates"), Status.UNUSED: tr("On no line")}
    figures += [(name, f"{counts[status]:,}") for status, name in rarer.items() if counts[status]]
    if len(offsets):
        figures.append((tr("RMS offset"), f"{rms_of(offsets):.{decimals}f} m"))
    if noise is not None and math.isfinite(noise):
        figures.append((tr("Noise"), f"{noise:.{decimals}f} m"))
    return tag("dl", [tag("div", [tag("dt", name), tag("dd", value)]) for name, value in figures])


def _settings(job: Job, crs: QgsCoordinateReferenceSystem) -> list[Element]:
    values = {
        parameter.label: _setting(job, parameter)
        for parameter in job.parameters.values()
        if parameter.name != "INPUT" and not parameter.definition().isDestination()
    }
    given = [(tr("CRS"), crs.userFriendlyIdentifier() if crs.isValid() else tr("None"))]
    given += [(label, text) for label, text in values.items() if text]
    if blank := [label for label, text in values.items() if not text]:
        given.append((tr("Left blank"), "; ".join(blank)))
    rows = [tag("tr", [tag("th", label, "text"), tag("td", text, "text")]) for label, text in given]
    terms = tr(
        "Distances are metres in every CRS: grid metres in a survey grid such as UTM, and metres on the ellipsoid in "
        "degrees or Web Mercator. A layer without a CRS is taken as metres. Azimuths are degrees clockwise from grid "
        "north, which in degrees and Web Mercator is true north. "
        "Chainage runs from a line's start. Offsets and deflections are positive to the right. "
        "The noise is the standard deviation of a point's error along one axis, and ± is one standard error."
    )
    return [tag("table", rows, "settings"), tag("p", terms)]


def _setting(job: Job, parameter: Parameter) -> str:
    value = job.value(parameter)
    if isinstance(parameter, Choice):
        return parameter.options[value]
    if isinstance(value, bool):
        return tr("Yes") if value else tr("No")
    if isinstance(value, QgsCoordinateReferenceSystem):
        return value.userFriendlyIdentifier()
    return f"{value:.10g}" if isinstance(value, float) else cell_text(value)


def _footer() -> Element:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(METADATA, "utf-8")
    return tag("footer", f"Linewright {metadata['general']['version']}, QGIS {Qgis.version()}")
