"""The parameters that name one band of a raster."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingParameterBand,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

from .kinds import Parameter
from .translation import tr

if TYPE_CHECKING:
    from .job import Job


@dataclass(frozen=True)
class Raster(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label)

    def read(self, job: Job) -> Any:
        return job.algorithm.parameterAsRasterLayer(job.values, self.name, job.context)


@dataclass(frozen=True)
class BandNumber(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        # QGIS 3.22 takes the default of a band only if it is optional.
        return QgsProcessingParameterBand(self.name, self.label, 1, "INPUT", optional=True)

    def read(self, job: Job) -> int:
        return job.algorithm.parameterAsInt(job.values, self.name, job.context)


@dataclass(frozen=True)
class RasterFile(Parameter):
    """An output raster. Reads as its path."""

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterDestination(self.name, self.label)

    def read(self, job: Job) -> str:
        return job.algorithm.parameterAsOutputLayer(job.values, self.name, job.context)


RASTER = Raster(
    "INPUT",
    tr("Input raster"),
    tr("A raster file, such as a GeoTIFF or a scan. Nodata, masked and transparent pixels are left out."),
)
BAND = BandNumber(
    "BAND",
    tr("Band"),
    tr("The band to read. A band with a colour table is read as the brightness of its colours."),
)
