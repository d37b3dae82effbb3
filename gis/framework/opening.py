"""The input files that QGIS would open slowly, or not at all, if it were given their paths."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingUtils, QgsVectorLayer

from .addresses import plain_value

TEXT_SUFFIXES = {".txt", ".asc", ".xyz", ".pts", ".pnt", ".dat"}  # point files that QGIS does not open as tables


def with_text_files(algorithm: QgsProcessingAlgorithm, values: dict[str, Any], context: QgsProcessingContext) -> dict:
    """The same values, with a layer in place of a vector input that is a text file."""
    changed = dict(values)
    for name in _vector_inputs(algorithm):
        path = plain_value(values.get(name), context)
        if isinstance(path, str) and Path(path).suffix.lower() in TEXT_SUFFIXES and Path(path).is_file():
            changed[name] = QgsVectorLayer(f"CSV:{path}", Path(path).name, "ogr")
    return changed


def with_read_only_packages(
    algorithm: QgsProcessingAlgorithm, values: dict[str, Any], context: QgsProcessingContext
) -> dict:
    """The same values, with a read-only layer for a GeoPackage that QGIS would take twice as long to open for writing.

    The context keeps it under another spelling of its path, so that no later step of a model gets it to edit.
    """
    changed = dict(values)
    for name in _vector_inputs(algorithm):
        given = values.get(name)
        if not isinstance(given, str) or not given.lower().endswith(".gpkg"):
            continue
        path = Path(given).absolute()
        if QgsProcessingUtils.mapLayerFromString(given, context, False) or not path.is_file():
            continue
        uri = f"{path.parent}/./{path.name}"
        if not QgsProcessingUtils.mapLayerFromString(uri, context, False):
            options = QgsVectorLayer.LayerOptions(context.transformContext(), False)
            options.forceReadOnly = options.skipCrsValidation = True  # the former since QGIS 3.28
            layer = QgsVectorLayer(uri, path.stem, "ogr", options)
            if not layer.isValid():
                continue
            context.temporaryLayerStore().addMapLayer(layer)
        changed[name] = uri
    return changed


def _vector_inputs(algorithm: QgsProcessingAlgorithm) -> list[str]:
    return [own.name() for own in algorithm.parameterDefinitions() if own.type() == "source"]
