"""The map of points and lines, in the layer's CRS."""

from __future__ import annotations

import base64
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsMapRendererCustomPainterJob, QgsMapSettings, QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import QBuffer, QSize
from qgis.PyQt.QtGui import QImage, QPainter

from ....core.base import runs
from ....core.base.arrays import TINY, Bools, Floats, Ints
from ....core.base.results import Status
from ....core.geometry.elements import Elements
from ....core.geometry.fitted import FittedLines
from ...frames.drawing import densify
from ...frames.ground import wrapped
from ...framework import tr
from ...framework.layers import RasterSnapshot
from ...reading.points import PointSet
from .markup import WIDTH, Element, crosses, dots, figure, round_below, tag, thinned

LOWEST, HIGHEST, MARGIN = 240, 720, 36  # pixels
MOST_STROKES = 12_000
MOST_NUMBERED_LINES = 30
MOST_MARKED_VERTICES = 200
NEARBY = 0.25  # of the lines' extent; a point farther out would shrink the map to nothing


@dataclass(frozen=True)
class View:
    centre: Floats
    scale: Floats  # pixels for one unit of x and of y
    height: float

    @classmethod
    def around(cls, xy: Floats, is_geographic: bool) -> View:
        centre = (xy.min(0) + xy.max(0)) / 2
        stretch = np.array([max(np.cos(np.radians(centre[1])), 0.01) if is_geographic else 1, 1])
        width, height = np.maximum(np.ptp(xy, axis=0) * stretch, np.sqrt(TINY))
        zoom = min((WIDTH - 2 * MARGIN) / width, (HIGHEST - 2 * MARGIN) / height)
        return cls(centre, zoom * stretch * [1, -1], round(max(height * zoom + 2 * MARGIN, LOWEST)))

    def pixels(self, xy: Floats) -> Floats:
        return (xy - self.centre) * self.scale + [WIDTH / 2, self.height / 2]

    def shows(self, pixels: Floats) -> Bools:
        return ((pixels >= 0) & (pixels <= [WIDTH, self.height])).all(1)


def draw_map(fitted: FittedLines, points: PointSet, raster: RasterSnapshot | None) -> list[Element]:
    frame, status, group = points.frame, fitted.points.status, fitted.lines.group
    unseen = float(fitted.lines.length.max(initial=TINY)) / (10 * WIDTH)  # metres
    lines = fitted.geometry.stroked(unseen)[0]
    lines = densify(lines, group, frame, unseen)[0]
    vertices, corners = (
        frame.to_layer(own.vertices, runs.spread(group, own.offsets)) for own in (lines, fitted.geometry)
    )
    xy = frame.original[: len(status)]  # a raster's frame has corners, but no points
    if frame.wraps.any() and len(vertices):  # keep both sides of the antimeridian together
        vertices, corners, xy = (_beside(vertices[0, 0], own, frame.ground.period) for own in (vertices, corners, xy))
    wanted = _corners(raster.extent) if raster else _with_nearby(vertices, xy)
    if not len(wanted):
        return []
    view = View.around(wanted, frame.crs.isGeographic())
    pixels = view.pixels(xy)
    shown = view.shows(pixels)
    drawn = lines.moved(view.pixels(vertices))
    parts = [
        *([_backdrop(raster, view)] if raster else []),
        dots(pixels[shown & (status != Status.OUTLIER)], "point"),
        crosses(pixels[shown & (status == Status.OUTLIER)], "outlier"),
        _strokes(drawn, "line on-raster" if raster else "line"),
    ]
    if len(corners) <= MOST_MARKED_VERTICES and not raster:
        parts += [dots(view.pixels(corners), kind) for kind in ("vertex", "vertex hole")]
    parts.append(dots(pixels[shown & (status == Status.HELD)], "held"))
    if len(lines):
        step = frame.to_metres(vertices[0] + [[0, 0], [1 / view.scale[0], 0]], group[0])
        parts += [*_numbers(drawn), *_scale_bar(float(np.linalg.norm(step[1] - step[0])), view)]
    return [figure(parts, view.height, _caption(status, shown))]


def _corners(extent: QgsRectangle) -> Floats:
    return np.array([[extent.xMinimum(), extent.yMinimum()], [extent.xMaximum(), extent.yMaximum()]])


def _beside(x: float, xy: Floats, period: float) -> Floats:
    return np.column_stack([x + wrapped(xy[:, 0] - x, period), xy[:, 1]])


def _with_nearby(vertices: Floats, xy: Floats) -> Floats:
    if not len(vertices):
        return xy[np.isfinite(xy).all(1)]
    reach = NEARBY * np.ptp(vertices, axis=0).max()
    return np.concatenate([vertices, xy[((xy > vertices.min(0) - reach) & (xy < vertices.max(0) + reach)).all(1)]])


def _strokes(lines: Elements, kind: str) -> Element:
    """Vertices that share a cell with the one before are dropped, then strokes that repeat another."""
    starts = lines.segment_starts
    cells = np.floor(2 * lines.vertices)
    keep = np.ones(len(cells), bool)
    keep[starts + 1] = (cells[starts + 1] != cells[starts]).any(1)
    keep[lines.offsets[1:] - 1] = True
    lines = lines.picked(keep, runs.offsets_after(keep, lines.offsets))
    starts = lines.segment_starts
    strokes = np.column_stack([lines.vertices[starts], lines.vertices[starts + 1]])
    strokes = strokes[thinned(strokes, 0.5, MOST_STROKES)]
    joined = np.append(False, (strokes[1:, :2] == strokes[:-1, 2:]).all(1))
    steps = (
        ("" if join else f"M{x:.1f} {y:.1f}") + f"L{to_x:.1f} {to_y:.1f}"
        for join, (x, y, to_x, to_y) in zip(joined.tolist(), strokes.tolist())
    )
    return tag("path", kind=kind, d="".join(steps))


def _numbers(lines: Elements) -> list[Element]:
    """Each line's id, a little way from its start: lines that meet at a junction part there."""
    if len(lines) > MOST_NUMBERED_LINES:
        return []
    starts = [lines[line][0] + 0.2 * (lines[line][1] - lines[line][0]) for line in range(len(lines))]
    return [tag("text", str(line + 1), "number", x=x, y=y - 9) for line, (x, y) in enumerate(starts)]


def _scale_bar(metres_per_pixel: float, view: View) -> list[Element]:
    if not 0 < metres_per_pixel < np.inf:
        return []
    metres = round_below(metres_per_pixel * WIDTH / 6)
    length, y = metres / metres_per_pixel, view.height - 10.0
    return [
        tag("path", kind="bar", d=f"M12 {y - 5}v5h{length:.1f}v-5"),
        tag("text", f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m", "scale", x=18 + length, y=y),
    ]


def _backdrop(raster: RasterSnapshot, view: View) -> Element:
    copy = QgsRasterLayer(raster.uri, "", raster.provider)
    size = QSize(*np.maximum(np.abs(np.ptp(_corners(copy.extent()), axis=0) * view.scale), 1).astype(int).tolist())
    settings = QgsMapSettings()
    settings.setLayers([copy])
    settings.setExtent(copy.extent())
    width, height = size.width(), size.height()
    size.setWidth(max(round(height * copy.extent().width() / copy.extent().height()), 1))
    settings.setOutputSize(size)
    image, buffer = QImage(size, QImage.Format.Format_RGB32), QBuffer()
    painter = QPainter(image)
    QgsMapRendererCustomPainterJob(settings, painter).renderSynchronously()
    painter.end()
    image.save(buffer, "JPEG")
    data = f"data:image/jpeg;base64,{base64.b64encode(bytes(buffer.data())).decode()}"
    place = {"x": (WIDTH - width) / 2, "y": (view.height - height) / 2, "width": width, "height": height}
    return tag("image", kind="backdrop", href=data, preserveAspectRatio="none", **place)


def _caption(status: Ints, shown: Bools) -> str:
    sentences = [tr("The lines in the layer's CRS, with y up. A number is a line's id, near its start.")]
    if len(status):
        sentences.append(tr("Grey dots are points, thinned where they crowd. Red crosses are outliers."))
    if (status == Status.HELD).any():
        sentences.append(tr("Black squares are held points."))
    if not shown.all():
        sentences.append(tr("Points beyond the edge: {count:,}.").format(count=np.count_nonzero(~shown)))
    return " ".join(sentences)
