"""The object that QGIS starts and stops."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import qgis.utils
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

PACKAGE = __name__.partition(".")[0]
TRANSLATIONS = Path(__file__).with_name("i18n")


class LinewrightPlugin:
    def __init__(self, iface: Any = None) -> None:
        self.iface = iface
        self.menu: Any = None
        self.provider: QgsProcessingProvider | None = None
        self.translator = QTranslator()

    def initProcessing(self) -> None:
        if self.provider is not None:
            return
        if self.translator.load(QLocale(QgsApplication.locale()), "linewright", "_", str(TRANSLATIONS)):
            QCoreApplication.installTranslator(self.translator)
        # Imported only now, because the algorithms translate their titles and help as they are imported.
        from .provider import LinewrightProvider

        self.provider = LinewrightProvider()
        QgsApplication.processingRegistry().addProvider(self.provider)
        self.provider.add_models()
        self.provider.algorithmsLoaded.emit()

    def initGui(self) -> None:
        self.initProcessing()
        if self.iface is not None:
            from .menu import Menu

            self.menu = Menu(self.iface)

    def unload(self) -> None:
        if self.menu is not None:
            self.menu.remove()
            self.menu = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            QCoreApplication.removeTranslator(self.translator)
            self.provider = None
        if qgis.utils.plugins.get(PACKAGE) is self:
            # QGIS forgets only the modules that it saw in an import statement. After a reload or an upgrade,
            # the others would be stale.
            for name in [name for name in sys.modules if name.startswith(f"{PACKAGE}.")]:
                del sys.modules[name]
