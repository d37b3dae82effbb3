"""An input layer as a run sees it. The window's thread owns the layer, and the user may remove it at any time."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerSelectedFeatureSource,
    QgsWkbTypes,
)

from .addresses import parts_of


class Snapshot:
    def __init__(self, layer: QgsMapLayer) -> None:
        self.provider = layer.providerType()
        self.uri = layer.source()
        self.crs = layer.crs()
        self.parts = parts_of(layer)
        self.path: str = self.parts.get("path", "")
        self.name: str = Path(self.path).name or layer.name()
        self.id = layer.id()
        self.title: str = Path(self.name).stem if layer.name() in ("", self.name) else layer.name()


class RasterSnapshot(Snapshot):
    def __init__(self, layer: QgsRasterLayer) -> None:
        super().__init__(layer)
        provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
        self.extent = layer.extent()
        # For each band, what the layer's properties say about nodata.
        self.blanks = [[(own.min(), own.max()) for own in provider.userNoDataValues(band)] for band in bands]
        self.uses_nodata = [provider.useSourceNoDataValue(band) for band in bands]


class VectorSnapshot(Snapshot):
    """The features that `choice` picks, with unsaved edits and joins."""

    def __init__(self, layer: QgsVectorLayer, choice: Any = None, given_as: object = None) -> None:
        super().__init__(layer)
        self.is_path = given_as == self.path  # a file was given, and no layer of it
        if not isinstance(choice, QgsProcessingFeatureSourceDefinition):
            choice = QgsProcessingFeatureSourceDefinition()
        is_selection = choice.selectedFeaturesOnly
        self._features = (QgsVectorLayerSelectedFeatureSource if is_selection else QgsVectorLayerFeatureSource)(layer)
        self._limit, self._filter = choice.featureLimit, getattr(choice, "filterExpression", "")  # since QGIS 3.32
        self.is_whole = not (is_selection or self._limit >= 0 or self._filter)
        self._all = None if self.is_whole else QgsVectorLayerFeatureSource(layer)
        self.fields, self.wkb_type = layer.fields(), layer.wkbType()
        self.keys = [self.fields[index].name().lower() for index in layer.primaryKeyAttributes()]
        self.driver, self.encoding = layer.storageType(), layer.dataProvider().encoding()
        is_view = self.driver == "GPKG" and not self.keys  # each reader numbers its rows in a way of its own
        self.is_as_stored = self.is_whole and not (layer.isEditable() or layer.subsetString() or is_view)
        self.has_own_fields_only = len(self.fields) == len(layer.dataProvider().fields())
        # Its rows are the provider's own, and any thread can read them without waiting for the window's.
        self.is_plain = self.is_as_stored and self.has_own_fields_only and self.provider in ("ogr", "memory")
        self.is_table = self.wkb_type == QgsWkbTypes.Type.NoGeometry
        indexed = QgsFeatureSource.SpatialIndexPresence.SpatialIndexPresent
        self.is_reordered = self.driver == "FlatGeobuf" and layer.hasSpatialIndex() == indexed  # along a Hilbert curve
        count = layer.selectedFeatureCount() if is_selection else layer.featureCount()
        self.count = min(count, self._limit) if self._limit >= 0 else count  # at most; negative if unknown
        self.expression_context = layer.createExpressionContext()
        self._box: QgsRectangle | None = None

    def narrow_to(self, box: QgsRectangle) -> None:
        """From the whole layer to the features that touch a box."""
        self._box, self._all, self.is_whole, self.is_as_stored, self.count = box, self._features, False, False, -1

    def features(self, request: QgsFeatureRequest | None = None) -> QgsFeatureIterator:
        """Invalid geometry is let through: a track that crosses itself is good input."""
        request = QgsFeatureRequest(request or QgsFeatureRequest()).setLimit(self._limit)
        if self._box is not None:
            request.setFilterRect(self._box).addOrderBy("$id")  # a spatial index would give an order of its own
        if self._filter and not request.filterFids():
            request.setFilterExpression(self._filter).setExpressionContext(self.expression_context)
        return self._features.getFeatures(request)

    def all_within(self, box: QgsRectangle) -> Iterable[QgsFeature]:
        """Where only some of the layer's features are picked, the geometry of any in a box."""
        request = QgsFeatureRequest().setFilterRect(box).setNoAttributes()
        return () if self._all is None else self._all.getFeatures(request)
