"""The kinds of parameter. Each knows how to show itself in a dialog and how to read its value."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from qgis.core import (
    QgsProcessing,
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
)

from ...core.base.errors import InputError
from .translation import tr

if TYPE_CHECKING:
    from .job import Job

SourceType = QgsProcessing.SourceType
Self = TypeVar("Self", bound="Parameter")


@dataclass(frozen=True)
class Count:
    """A number that an algorithm returns."""

    name: str
    label: str


@dataclass(frozen=True)
class Parameter:
    """A new kind implements `create` and `read`."""

    name: str
    label: str
    help: str
    advanced: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def read(self, job: Job) -> Any:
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
class Features(Parameter):
    types: tuple[Any, ...] = (SourceType.TypeVector,)

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSource(self.name, self.label, list(self.types))

    def read(self, job: Job) -> Any:
        return job.algorithm.parameterAsSource(job.values, self.name, job.context)


@dataclass(frozen=True)
class Number(Parameter):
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

    def read(self, job: Job) -> float | None:
        text = job.algorithm.parameterAsString(job.values, self.name, job.context).strip()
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
class Choice(Parameter):
    """Reads as the index of the option. Models store that index, so options are only ever appended."""

    options: tuple[str, ...] = ()

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterEnum(self.name, self.label, list(self.options), defaultValue=0)

    def read(self, job: Job) -> int:
        return job.algorithm.parameterAsEnum(job.values, self.name, job.context)


@dataclass(frozen=True)
class Switch(Parameter):
    default: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, self.default)

    def read(self, job: Job) -> bool:
        return job.algorithm.parameterAsBoolean(job.values, self.name, job.context)


@dataclass(frozen=True)
class Expression(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterExpression(self.name, self.label, None, "INPUT", optional=True)

    def read(self, job: Job) -> str | None:
        # parameterAsExpression would silently drop one that has a syntax error.
        return job.algorithm.parameterAsString(job.values, self.name, job.context).strip() or None


@dataclass(frozen=True)
class Field(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(self.name, self.label, None, "INPUT", optional=True)

    def read(self, job: Job) -> str | None:
        return job.algorithm.parameterAsString(job.values, self.name, job.context) or None


@dataclass(frozen=True)
class Crs(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterCrs(self.name, self.label, optional=True)

    def read(self, job: Job) -> Any:
        crs = job.algorithm.parameterAsCrs(job.values, self.name, job.context)
        if crs.isValid():
            return crs
        given = job.values.get(self.name)
        if given and isinstance(given, str):
            message = tr('{name} is "{text}", which is not a CRS that QGIS knows. Give a code such as EPSG:32633.')
            raise InputError(message.format(name=self.name, text=given))
        return None


@dataclass(frozen=True)
class Sink(Parameter):
    """An output layer. Reads as whether it is wanted."""

    type: Any = SourceType.TypeVectorLine
    optional: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSink(
            self.name, self.label, self.type, optional=self.optional, createByDefault=not self.optional
        )

    def read(self, job: Job) -> bool:
        return not self.optional or bool(job.values.get(self.name))


@dataclass(frozen=True)
class Page(Parameter):
    """An optional HTML file. Reads as its path."""

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFileDestination(
            self.name, self.label, tr("HTML files (*.html)"), optional=True, createByDefault=False
        )

    def read(self, job: Job) -> str | None:
        return job.algorithm.parameterAsFileOutput(job.values, self.name, job.context) or None
