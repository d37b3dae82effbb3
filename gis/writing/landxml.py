"""Alignments and their profiles as LandXML 1.2.

By its schema, a point is its northing and then its easting, a direction runs anticlockwise from north, and a spiral's
radius is INF where it is straight.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QByteArray, QXmlStreamWriter

from ...core.base import runs
from ...core.base.arrays import azimuth
from ...core.base.errors import InputError
from ...core.geometry.curves import tangent_lengths
from ...core.geometry.elements import Elements, Kind
from ..frames import Frame
from ..framework import tr
from .plans import Plan

NAMESPACE = "http://www.landxml.org/schema/LandXML-1.2"
WRITTEN = {"date": "1970-01-01", "time": "00:00:00"}  # required; the true ones would make two runs differ
METRIC = {"areaUnit": "squareMeter", "volumeUnit": "cubicMeter", "temperatureUnit": "celsius", "pressureUnit": "HPA"}
IMPERIAL = {
    "areaUnit": "squareFoot",
    "volumeUnit": "cubicYard",
    "temperatureUnit": "fahrenheit",
    "pressureUnit": "inHG",
}
UNITS = {1.0: "meter", 0.3048: "foot", 1200 / 3937: "USSurveyFoot"}  # by their metres
NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def linear_unit(frame: Frame) -> str:
    """LandXML's name for the unit. It can only describe lines in a plane whose lengths are the true ones."""
    names = [name for metres, name in UNITS.items() if math.isclose(metres, frame.ground.unit, rel_tol=1e-8)]
    if not frame.is_grid or not names:
        message = tr(
            "LANDXML needs a survey grid in metres or feet, such as UTM, and {} is none. Run Reproject layer first."
        )
        raise InputError(message.format(frame.crs.userFriendlyIdentifier()))
    return names[0]


def as_landxml(plan: Plan, name: str) -> bytes:
    """`name` is for the lines that have no group."""
    frame, lines = plan.points.frame, plan.fitted.geometry
    unit = linear_unit(frame)
    lines = lines.moved(
        frame.ground.north_up(frame.to_layer(lines.vertices, runs.spread(plan.fitted.lines.group, lines.offsets)))
    )
    document = _Document()
    with document.element("LandXML", xmlns=NAMESPACE, version="1.2", **WRITTEN):
        with document.element("Units"):
            system, others = ("Metric", METRIC) if unit == "meter" else ("Imperial", IMPERIAL)
            others = {**others, "angularUnit": "decimal degrees", "directionUnit": "decimal degrees"}
            document.leaf(system, linearUnit=unit, elevationUnit="meter" if unit == "meter" else "feet", **others)
        if frame.crs.isValid():
            authority, _, code = frame.crs.authid().partition(":")
            wkt = frame.crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT1_GDAL)
            codes = {"epsgCode": code} if authority == "EPSG" else {}
            document.leaf("CoordinateSystem", name=frame.crs.description(), ogcWktCode=wkt, **codes)
        document.leaf("Application", name="Linewright")
        with document.element("Alignments", name=name):
            pieces = _pieces(lines, plan.stationing.start)
            for line, title in enumerate(_titles(plan, name)):
                length = float(lines.chainage[lines.offsets[line + 1] - 1])
                with document.element("Alignment", name=title, length=length, staStart=float(plan.stationing.start)):
                    with document.element("CoordGeom"):
                        for _ in range(lines.offsets[line + 1] - lines.offsets[line] - 1):
                            _write_piece(document, *next(pieces))
                    _write_profile(document, plan, line, title)
    return document.finished()


def _titles(plan: Plan, name: str) -> list[str]:
    """The schema wants each alignment's name to be unique."""
    group, names = plan.fitted.lines.group, plan.points.group_names
    titles = [
        name if own is None else str(own) for own in (names.values[group].tolist() if names else [None] * len(group))
    ]
    return titles if len(set(titles)) == len(titles) else [f"{title} {line}" for line, title in enumerate(titles, 1)]


def _pieces(lines: Elements, first_station: float) -> Iterator[tuple[str, dict[str, object], dict[str, complex]]]:
    """Each element's tag, attributes and points."""
    tangent = tangent_lengths(lines.end - lines.start, lines.start_heading, lines.sweep)[0]
    leaving, arriving = (-azimuth(heading) % 360 for heading in (lines.start_heading, lines.end_heading))
    kind, first, last = lines.kind, lines.start_curvature, lines.end_curvature
    for at in lines.segment_starts:
        start, end, heading = lines.start[at], lines.end[at], lines.start_heading[at]
        common = {"length": lines.length[at], "staStart": first_station + lines.chainage[at]}
        turning = {
            **common,
            "rot": "ccw" if lines.sweep[at] > 0 else "cw",
            "dirStart": leaving[at],
            "dirEnd": arriving[at],
        }
        radii = [1 / abs(curvature) if curvature else "INF" for curvature in (first[at], last[at])]
        if kind[at] == Kind.STRAIGHT:
            yield "Line", {**common, "dir": leaving[at]}, {"Start": start, "End": end}
        elif kind[at] == Kind.ARC:
            own = {
                "crvType": "arc",
                "radius": radii[0],
                "chord": abs(end - start),
                "delta": abs(np.degrees(lines.sweep[at])),
            }
            yield "Curve", {**turning, **own}, {"Start": start, "Center": start + 1j * heading / first[at], "End": end}
        else:
            own = {
                "spiType": "clothoid",
                "radiusStart": radii[0],
                "radiusEnd": radii[1],
                "constant": lines.spiral_a[at],
            }
            yield (
                "Spiral",
                {**turning, **own},
                {"Start": start, "PI": start + heading * np.nan_to_num(tangent[at], nan=1), "End": end},
            )


def _write_piece(document: _Document, name: str, attributes: dict[str, object], points: dict[str, complex]) -> None:
    with document.element(name, **attributes):
        for role, point in points.items():
            document.leaf(role, f"{point.imag:.6f} {point.real:.6f}")


def _write_profile(document: _Document, plan: Plan, line: int, title: str) -> None:
    vertical, stationing = plan.vertical, plan.stationing
    own = slice(*np.searchsorted(vertical.line, [line, line + 1]))
    if own.stop > own.start:
        with document.element("Profile", name=title), document.element("ProfAlign", name=title):
            for station, height, length in zip(
                stationing.at(vertical.chainage[own]), vertical.height[own], vertical.length[own]
            ):
                curve = {"length": length / stationing.unit} if length else {}
                document.leaf("ParaCurve" if curve else "PVI", f"{station:.6f} {height / stationing.unit:.6f}", **curve)


class _Document:
    def __init__(self) -> None:
        self._bytes = QByteArray()
        self._writer = QXmlStreamWriter(self._bytes)
        self._writer.setAutoFormatting(True)
        self._writer.writeStartDocument()

    @contextmanager
    def element(self, tag: str, /, **attributes: object) -> Iterator[None]:
        self._writer.writeStartElement(tag)
        for key, value in attributes.items():
            self._writer.writeAttribute(
                key, f"{value:.8f}" if isinstance(value, float) else NOT_XML.sub("", str(value))
            )
        yield
        self._writer.writeEndElement()

    def leaf(self, tag: str, text: str = "", /, **attributes: object) -> None:
        with self.element(tag, **attributes):
            if text:
                self._writer.writeCharacters(text)

    def finished(self) -> bytes:
        self._writer.writeEndDocument()
        return bytes(self._bytes)
