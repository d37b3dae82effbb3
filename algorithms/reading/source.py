"""The features that a run reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingFeatureSource,
)

from ...core.errors import InputError
from ..framework import catalogue

if TYPE_CHECKING:
    from ..framework.job import Job


@dataclass(frozen=True)
class Source:
    name: str
    provider: QgsProcessingFeatureSource
    crs: QgsCoordinateReferenceSystem
    expression_context: QgsExpressionContext

    @property
    def fields(self) -> QgsFields:
        return self.provider.fields()

    @property
    def wkb_type(self) -> int:
        return self.provider.wkbType()

    def features(self, request: QgsFeatureRequest | None = None) -> QgsFeatureIterator:
        """Invalid geometry is let through: a track that crosses itself is good input."""
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        return self.provider.getFeatures(request or QgsFeatureRequest(), unchecked)


def open_source(job: Job) -> Source:
    provider = job.value(catalogue.INPUT)
    if provider is None:
        raise InputError(job.algorithm.invalidSourceError(job.values, catalogue.INPUT.name))
    context = job.algorithm.createExpressionContext(job.values, job.context, provider)
    return Source(provider.sourceName(), provider, job.value(catalogue.CRS) or provider.sourceCrs(), context)
