"""A user of the real panel on a real map canvas. Each step waits for the panel, never for a time."""

import numpy as np
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProject,
)
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow, QMenu, QToolBar
from qgis_helpers import UTM

from linewright.plugin.menu import Menu

LEFT, NO_BUTTON, NO_KEY = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
ORIGIN = np.array([500_000, 5_000_000])
SPIKE = 20


def road(north=0, seed=0):
    """Sixty shots, 5 m apart, with a corner in the middle and one blunder."""
    x = 5.0 * np.arange(60)
    xy = np.column_stack([x, north + np.maximum(x - 150, 0) / 10]) + np.random.default_rng(seed).normal(0, 0.2, (60, 2))
    xy[SPIKE, 1] += 15
    return xy + ORIGIN


class Desktop(QMainWindow):
    """A window with the few parts of QGIS's that the plugin uses. pytest-qgis offers no menus or docks."""

    def __init__(self):
        super().__init__()
        self.canvas, self.vector_menu, self.bar, self.active = QgsMapCanvas(self), QMenu(self), QToolBar(self), None
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(UTM))
        self.canvas.setFixedSize(800, 600)
        self.setCentralWidget(self.canvas)
        self.addVectorToolBarIcon, self.removeVectorToolBarIcon = self.bar.addAction, self.bar.removeAction
        self.show()

    def addPluginToVectorMenu(self, title, action):
        self.vector_menu.addAction(action)

    def removePluginVectorMenu(self, title, action):
        self.vector_menu.removeAction(action)

    def mainWindow(self):
        return self

    def mapCanvas(self):
        return self.canvas

    def activeLayer(self):
        return self.active

    def setActiveLayer(self, layer):
        self.active = layer


class User:
    def __init__(self):
        self.desktop = Desktop()
        self.menu, self.canvas = Menu(self.desktop), self.desktop.canvas

    def open(self, layer):
        self.desktop.active = QgsProject.instance().addMapLayer(layer)
        self.canvas.setExtent(self.canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()).scaled(1.2))
        QTest.mouseClick(self.desktop.bar.widgetForAction(self.desktop.bar.actions()[0]), LEFT)
        self.panel, self.controls = self.menu.panel, self.menu.panel.controls
        return self.wait()

    def wait(self):
        QgsApplication.processEvents()
        while (self.menu.panel and self.menu.panel.is_busy) or QgsApplication.taskManager().countActiveTasks():
            QTest.qWait(1)
        return self.menu.panel and self.menu.panel.overlay.picture

    def press(self, button):
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        return self.wait()

    def pixel(self, xy):
        place = self.canvas.getCoordinateTransform().transform(self.panel.overlay.on_map(xy))
        return QPoint(round(place.x()), round(place.y()))

    def give(self, role, xy):
        if self.panel.role != role:
            self.press(self.controls.roles[role])
        QTest.mouseClick(self.canvas.viewport(), LEFT, pos=self.pixel(xy))
        return self.wait()

    def bands(self):
        return [item for item in self.canvas.scene().items() if isinstance(item, QgsRubberBand)]

    def apply(self):
        before = set(QgsProject.instance().mapLayers())
        self.press(self.controls.apply)
        (made,) = set(QgsProject.instance().mapLayers()) - before
        return QgsProject.instance().mapLayer(made)


def hover(widget, place):
    QgsApplication.sendEvent(widget, QMouseEvent(QEvent.Type.MouseMove, QPointF(place), NO_BUTTON, NO_BUTTON, NO_KEY))


def vertices(geometry):
    return np.array([[point.x(), point.y()] for point in geometry.vertices()])
