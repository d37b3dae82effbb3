"""The fit on the map, and the map's clicks."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsGeometry, QgsPointXY, QgsProject, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from scipy.spatial import cKDTree

from ...core.base.arrays import Floats
from ...core.base.options import Role
from ...core.base.results import Status
from ...gis.presentation.styles import ARC, HELD, LINE, OUTLIER, SPIRAL
from .picture import Picture

Icon = QgsRubberBand.IconType
REACH = 12  # pixels from the pointer to a point that it means
CANDIDATES = 8  # nearest in the layer's CRS, which may be stretched against the screen
MOST_MARKS = 5000  # of one kind; more would hide the map and slow it down
ROLE_MARKS = {
    Role.KEEP: (Icon.ICON_CIRCLE, "#009e73"),
    Role.DROP: (Icon.ICON_BOX, OUTLIER),
    Role.CORNER: (Icon.ICON_DIAMOND, ARC),
    Role.HOLD: (Icon.ICON_BOX, HELD),
    Role.BREAK: (Icon.ICON_DIAMOND, SPIRAL),
    Role.JOIN: (Icon.ICON_CIRCLE, LINE),
}


class Overlay:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.canvas = canvas
        self.picture: Picture | None = None
        self.bands: dict[object, QgsRubberBand] = {}

    def show(self, picture: Picture | None) -> None:
        self.picture = picture
        while self.bands:
            sip.delete(self.bands.popitem()[1])
        if picture is None:
            return
        self._band("line", picture.lines, LINE, 2).setSecondaryStrokeColor(QColor("white"))
        self._marks(
            "outliers", picture.samples[picture.fitted.points.status == Status.OUTLIER], Icon.ICON_X, OUTLIER, 9
        )
        for role, (icon, colour) in ROLE_MARKS.items():
            self._marks(role, picture.xy[picture.role == role], icon, colour, 15)

    def highlight(self, sample: int | None) -> None:
        if self.picture:
            self._marks("focus", self.picture.samples[[] if sample is None else [sample]], Icon.ICON_CIRCLE, SPIRAL, 21)

    def on_map(self, xy: Floats) -> QgsPointXY:
        return self._transform().transform(QgsPointXY(*xy))

    def near(self, place: QgsPointXY, index: cKDTree) -> list[int]:
        """The indexed point under the pointer, and any others in the very same place."""
        with suppress(QgsCsException):
            own = self._transform(to_map=False).transform(place)
            found = np.atleast_1d(index.query([own.x(), own.y()], min(CANDIDATES, index.n))[1])
            apart = np.array([place.distance(self.on_map(xy)) for xy in index.data[found]])
            return sorted(found[apart <= min(apart.min(), REACH * self.canvas.mapUnitsPerPixel())].tolist())
        return []

    def _transform(self, to_map: bool = True) -> QgsCoordinateTransform:
        if self.picture is None:
            return QgsCoordinateTransform()
        own, shown = self.picture.crs, self.canvas.mapSettings().destinationCrs()
        source, target = (own, shown) if to_map else (shown, own)
        return QgsCoordinateTransform(source, target, QgsProject.instance())

    def _marks(self, key: object, xy: Floats, icon: QgsRubberBand.IconType, colour: str, size: int) -> None:
        if key in self.bands:
            sip.delete(self.bands.pop(key))
        if len(xy):
            places = [QgsPointXY(*own) for own in xy[:: len(xy) // MOST_MARKS + 1].tolist()]
            band = self._band(key, QgsGeometry.fromMultiPointXY(places), colour, 2)
            band.setIcon(icon)
            band.setIconSize(size)

    def _band(self, key: object, geometry: QgsGeometry, colour: str, width: int) -> QgsRubberBand:
        band = self.bands[key] = QgsRubberBand(self.canvas, QgsWkbTypes.GeometryType.LineGeometry)
        band.setStrokeColor(QColor(colour))
        band.setFillColor(QColor(Qt.GlobalColor.transparent))
        band.setWidth(width)
        if self.picture:
            band.setToGeometry(geometry, self.picture.crs)
        return band


class RoleTool(QgsMapTool):
    clicked = pyqtSignal(QgsPointXY)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.mapPoint())
