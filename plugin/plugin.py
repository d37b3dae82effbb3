"""The object that QGIS starts and stops."""

from __future__ import annotations

from qgis.core import QgsApplication

from .provider import LinewrightProvider


class LinewrightPlugin:
    def __init__(self) -> None:
        self.provider: LinewrightProvider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = LinewrightProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
