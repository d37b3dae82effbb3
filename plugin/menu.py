"""The plugin's entries in the Vector menu and toolbar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..gis.framework import icon_path, tr
from ..gis.framework.dependencies import how_to_install
from ..gis.framework.manual import open_manual
from .examples import load_examples

if TYPE_CHECKING:
    from .panel import Panel

TITLE = "&Linewright"


class Menu:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.panel: Panel | None = None
        self.actions = [
            QAction(QIcon(icon_path("linewright")), tr("Fit and Correct…"), iface.mainWindow()),
            QAction(tr("Load Example Data"), iface.mainWindow()),
            QAction(tr("Tutorial"), iface.mainWindow()),
        ]
        for action, slot in zip(self.actions, (self.open_panel, self.load_examples, self.open_tutorial)):
            action.triggered.connect(slot)
            iface.addPluginToVectorMenu(TITLE, action)
        iface.addVectorToolBarIcon(self.actions[0])

    def open_panel(self) -> None:
        if self.panel is None:
            try:
                from .panel import Panel  # only now, since it needs numpy and scipy
            except ModuleNotFoundError as error:
                self.iface.messageBar().pushCritical("Linewright", how_to_install(error))
                return
            self.panel = Panel(self.iface.mapCanvas(), self.iface.mainWindow())
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.panel.setUserVisible(True)
        if self.panel.store is None:
            self.panel.controls.layer.setLayer(self.iface.activeLayer())

    def load_examples(self) -> None:
        first, canvas = load_examples()[0], self.iface.mapCanvas()
        self.iface.setActiveLayer(first)
        canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(first, first.extent()).scaled(1.1))
        canvas.refresh()

    def open_tutorial(self) -> None:
        open_manual("tutorial")

    def remove(self) -> None:
        self.iface.removeVectorToolBarIcon(self.actions[0])
        for action in self.actions:
            self.iface.removePluginVectorMenu(TITLE, action)
            sip.delete(action)
        if self.panel is not None:
            self.iface.removeDockWidget(self.panel)
            self.panel.dismantle()
        self.actions, self.panel = [], None
