"""The Linewright branch of the Processing toolbox."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .. import algorithms
from ..gis.framework import Algorithm, icon_path
from .bundled import MODELS, BundledModel


def algorithm_classes() -> Iterator[type[Algorithm]]:
    """Each file in `algorithms/` defines one algorithm."""
    for entry in pkgutil.iter_modules(algorithms.__path__):
        module = import_module(f"{algorithms.__name__}.{entry.name}")
        for member in vars(module).values():
            if isinstance(member, type) and issubclass(member, Algorithm) and member.__module__ == module.__name__:
                yield member


class LinewrightProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "linewright"

    def name(self) -> str:
        return "Linewright"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path(self.id())

    def loadAlgorithms(self) -> None:
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
        if QgsApplication.processingRegistry().providerById(self.id()):
            self.add_models()

    def add_models(self) -> None:
        """A model looks its steps up in the registry, which takes this provider in only after its first load."""
        for path in sorted(MODELS.glob("*.model3")):
            self.addAlgorithm(BundledModel(path))
