"""DXF through QGIS's own exporter. GDAL's driver refuses fields, and turns arcs into short straights."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDxfExport,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QFile, QIODevice

STRAY = 0.001  # in the CRS's unit: how closely short straights follow an arc


class DxfSink:
    """Takes features as a sink does, and writes their geometry on `flushBuffer`.

    A DXF polyline has arcs or heights, not both. So a curve with heights is written twice: flat with its arcs, and in
    short straights on a second CAD layer.
    """

    def __init__(self, path: str, name: str, kind: Any, crs: QgsCoordinateReferenceSystem) -> None:
        self._path, self._crs, self._error = path, crs, ""
        is_twofold = QgsWkbTypes.hasZ(kind) and QgsWkbTypes.isCurvedType(kind)
        kinds = (
            {name: QgsWkbTypes.dropZ(kind), f"{name}_3D": QgsWkbTypes.linearType(kind)} if is_twofold else {name: kind}
        )
        self._layers = [QgsMemoryProviderUtils.createMemoryLayer(own, QgsFields(), kinds[own], crs) for own in kinds]

    def addFeatures(self, features: list[QgsFeature], flags: Any) -> bool:
        return all(self._add(feature, flags) for feature in features if feature.hasGeometry())

    def _add(self, feature: QgsFeature, flags: Any) -> bool:
        shapes = [feature.geometry().constGet().clone()]
        if len(self._layers) > 1:
            shapes.append(shapes[0].segmentize(STRAY, shapes[0].SegmentationToleranceType.MaximumDifference))
            shapes[0].dropZValue()
        copies = [QgsFeature() for _ in shapes]
        for copy, shape in zip(copies, shapes):
            copy.setGeometry(QgsGeometry(shape))
        return all(layer.dataProvider().addFeature(copy, flags) for layer, copy in zip(self._layers, copies))

    def flushBuffer(self) -> bool:
        export, file = QgsDxfExport(), QFile(self._path)
        export.addLayers([QgsDxfExport.DxfLayer(layer) for layer in self._layers])
        export.setDestinationCrs(self._crs)
        # An extent of its own, since QGIS finds none for one point or a level line.
        extent = self._layers[0].extent()
        extent.grow(1)
        export.setExtent(extent)
        is_written = (
            file.open(QIODevice.OpenModeFlag.WriteOnly)
            and export.writeToFile(file, "CP1252") == QgsDxfExport.ExportResult.Success
        )
        is_written = is_written and file.flush() and file.error() == QFile.FileError.NoError
        self._error = "" if is_written else file.errorString()
        file.close()
        return is_written

    def lastError(self) -> str:
        return self._error
