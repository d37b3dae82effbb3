"""The kinds of parameter. Each knows how to show itself in a dialog and how to read its value."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Optional, TypeVar

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExpression,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...core.base.errors import InputError
from .addresses import plain_value
from .layers import RasterSnapshot, VectorSnapshot
from .translation import tr

SourceType = QgsProcessing.SourceType
Self = TypeVar("Self", bound="Parameter")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Call:
    """What QGIS hands to an algorithm."""

    algorithm: QgsProcessingAlgorithm
    values: dict[str, Any]
    context: QgsProcessingContext

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.values, name, self.context)


@dataclass(frozen=True)
class Count:
    """A number that an algorithm returns."""

    name: str
    label: str


@dataclass(frozen=True)
class Parameter(Generic[Value]):
    """A new kind implements `create` and `read`."""

    name: str
    label: str
    help: str
    advanced: bool = False
    absent: ClassVar[Any] = None  # its value in an algorithm that does not have it

    def create(self) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def read(self, call: Call) -> Value:
        raise NotImplementedError

    def but(self: Self, **changes: Any) -> Self:
        """The same parameter with, say, another help text, for one algorithm."""
        return replace(self, **changes)

    def definition(self) -> QgsProcessingParameterDefinition:
        definition = self.create()
        definition.setHelp(self.help)
        if self.advanced:
            definition.setFlags(definition.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        return definition


@dataclass(frozen=True)
class Features(Parameter[VectorSnapshot]):
    types: tuple[Any, ...] = (SourceType.TypeVector,)
    optional: bool = False  # blank then reads as None

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSource(self.name, self.label, list(self.types), optional=self.optional)

    def read(self, call: Call) -> VectorSnapshot:
        given = call.values.get(self.name)
        plain = plain_value(given, call.context)
        if self.optional and not plain:
            return self.absent
        layer = call.algorithm.parameterAsVectorLayer({self.name: plain}, self.name, call.context)
        if layer is None or not layer.isValid():
            raise InputError(call.algorithm.invalidSourceError(call.values, self.name))
        snapshot = VectorSnapshot(layer, given, plain)
        is_handed_on = snapshot.provider == "memory" and call.context.temporaryLayerStore().mapLayer(layer.id())
        if is_handed_on and "crs=" not in snapshot.uri and snapshot.crs.authid() == "EPSG:4326":
            snapshot.crs = QgsCoordinateReferenceSystem()  # QGIS 3.22 gives WGS 84 to a step's result that has no CRS
        source = QgsProcessingFeatureSource(layer, call.context)
        snapshot.expression_context = call.algorithm.createExpressionContext(call.values, call.context, source)
        return snapshot


@dataclass(frozen=True)
class Number(Parameter[Optional[float]]):
    """Blank reads as None. Distances are numbers too, because QGIS's distance widget shows the layer's unit."""

    minimum: float = 0
    maximum: float = 1e9
    default: float | None = None
    whole: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        kinds = QgsProcessingParameterNumber.Type
        kind = kinds.Integer if self.whole else kinds.Double
        optional = self.default is None
        return QgsProcessingParameterNumber(
            self.name, self.label, kind, self.default, optional, self.minimum, self.maximum
        )

    def read(self, call: Call) -> float | None:
        text = call.text(self.name).strip()
        if not text:
            return self.default
        # QGIS lets an optional number through as 0 when it cannot parse it.
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not self.minimum <= number <= self.maximum:
            message = tr('{name} must be a number from {least:g} to {most:g}, with a decimal point, not "{text}".')
            raise InputError(message.format(name=self.name, least=self.minimum, most=self.maximum, text=text))
        return round(number) if self.whole else number


@dataclass(frozen=True)
class Choice(Parameter[int]):
    """Reads as the index of the option. Models store that index, so options are only ever appended."""

    options: tuple[str, ...] = ()
    absent = 0

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterEnum(self.name, self.label, list(self.options), defaultValue=0)

    def read(self, call: Call) -> int:
        return call.algorithm.parameterAsEnum(call.values, self.name, call.context)


@dataclass(frozen=True)
class Switch(Parameter[bool]):
    default: bool = False
    absent = False

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, self.default)

    def read(self, call: Call) -> bool:
        return call.algorithm.parameterAsBoolean(call.values, self.name, call.context)


@dataclass(frozen=True)
class Expression(Parameter[Optional[str]]):
    fallback: str = ""  # names of fields, of which the first that the input fills serves when this is blank

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterExpression(self.name, self.label, None, "INPUT", optional=True)

    def read(self, call: Call) -> str | None:
        # parameterAsExpression would silently drop one that has a syntax error.
        return call.text(self.name).strip() or None


@dataclass(frozen=True)
class Field(Parameter[Optional[str]]):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(self.name, self.label, None, "INPUT", optional=True)

    def read(self, call: Call) -> str | None:
        return call.text(self.name) or None


@dataclass(frozen=True)
class Text(Field):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(self.name, self.label, optional=True)


@dataclass(frozen=True)
class Crs(Parameter[Optional[QgsCoordinateReferenceSystem]]):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterCrs(self.name, self.label, optional=True)

    def read(self, call: Call) -> QgsCoordinateReferenceSystem | None:
        crs = call.algorithm.parameterAsCrs(call.values, self.name, call.context)
        if crs.isValid():
            return crs
        given = call.values.get(self.name)
        if given and isinstance(given, str):
            message = tr('{name} is "{text}", which is not a CRS that QGIS knows. Give a code such as EPSG:32633.')
            raise InputError(message.format(name=self.name, text=given))
        return None


@dataclass(frozen=True)
class Sink(Parameter[bool]):
    """An output layer. Reads as whether it is wanted."""

    type: Any = SourceType.TypeVectorLine
    optional: bool = False
    absent = False

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSink(
            self.name, self.label, self.type, optional=self.optional, createByDefault=not self.optional
        )

    def read(self, call: Call) -> bool:
        return not self.optional or bool(plain_value(call.values.get(self.name), call.context))


@dataclass(frozen=True)
class File(Parameter[Optional[str]]):
    """An optional output file. Reads as its path."""

    filter: str = tr("HTML files (*.html)")

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFileDestination(
            self.name, self.label, self.filter, optional=True, createByDefault=False
        )

    def read(self, call: Call) -> str | None:
        return call.algorithm.parameterAsFileOutput(call.values, self.name, call.context) or None


@dataclass(frozen=True)
class Raster(Parameter[RasterSnapshot]):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label)

    def read(self, call: Call) -> RasterSnapshot:
        layer = call.algorithm.parameterAsRasterLayer(call.values, self.name, call.context)
        if layer is None or not layer.isValid():
            raise InputError(tr("The input is not a raster that QGIS can open."))
        return RasterSnapshot(layer)


@dataclass(frozen=True)
class BandNumber(Parameter[int]):
    def create(self) -> QgsProcessingParameterDefinition:
        # QGIS 3.22 takes the default of a band only if it is optional.
        return QgsProcessingParameterBand(self.name, self.label, 1, "INPUT", optional=True)

    def read(self, call: Call) -> int:
        return call.algorithm.parameterAsInt(call.values, self.name, call.context)


@dataclass(frozen=True)
class RasterFile(Parameter[str]):
    """An output raster. Reads as its path."""

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterDestination(self.name, self.label)

    def read(self, call: Call) -> str:
        return call.algorithm.parameterAsOutputLayer(call.values, self.name, call.context)
