"""The base class of every algorithm."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ...core.base.errors import Cancelled, InputError
from .addresses import check_destinations
from .dependencies import how_to_install
from .job import Job
from .kinds import Call, Count, Features, Parameter, Raster
from .manual import manual_url
from .opening import with_read_only_packages, with_text_files
from .translation import tr

ICONS = Path(__file__).parents[2] / "icons"


def icon_path(name: str) -> str:
    return str(ICONS / f"{name}.svg")


class Section(Enum):
    """The groups of the toolbox."""

    FIT = tr("Fit lines")
    DETECT = tr("Detect lines")
    STAGES = tr("Stages for models")


class Algorithm(QgsProcessingAlgorithm):
    """A subclass sets the attributes below and implements `execute`. Its id is the name of its file."""

    title: ClassVar[str]
    section: ClassVar[Section]
    keywords: ClassVar[str]  # separated by commas
    summary: ClassVar[str]  # one sentence, for the toolbox's tooltip
    help: ClassVar[str]  # each line becomes a paragraph
    parameters: ClassVar[tuple[Parameter, ...]]
    counts: ClassVar[tuple[Count, ...]] = ()

    def execute(self, job: Job) -> None:
        """Read, call the core and write. Modules that need numpy are imported in here."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def displayName(self) -> str:
        return self.title

    def group(self) -> str:
        return self.section.value

    def groupId(self) -> str:
        return self.section.name.lower()

    def tags(self) -> list[str]:
        return [keyword.strip() for keyword in self.keywords.split(",")]

    def shortDescription(self) -> str:
        return self.summary

    def shortHelpString(self) -> str:
        return self.help

    def helpUrl(self) -> str:
        return manual_url("algorithms", self.title)

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path(self.name())

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.parameters:
            self.addParameter(parameter.definition())
        for count in self.counts:
            self.addOutput(QgsProcessingOutputNumber(count.name, count.label))

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        is_valid, message = super().checkParameterValues(self._opened(parameters, context), context)
        given = parameters.get("INPUT")
        if not is_valid and isinstance(given, str) and given in message and Path(given).is_file():
            # QGIS would say that the file was not found.
            message = tr("QGIS cannot read {name} as this tool's input. It may be empty, cut short or of another kind.")
            return False, message.format(name=Path(given).name)
        return is_valid, message

    def validateInputCrs(self, parameters: dict[str, Any], context: QgsProcessingContext) -> bool:
        return super().validateInputCrs(with_read_only_packages(self, parameters, context), context)

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        """All that touches the project's layers, since only this runs on their thread."""
        parameters = self._opened(parameters, context)
        call, self._refusal = Call(self, parameters, context), ""
        try:
            check_destinations(self, parameters, context)
            self._layers: dict[str, Any] = {
                own.name: own.read(call) for own in self.parameters if isinstance(own, (Features, Raster))
            }
        except InputError as error:
            self._refusal = str(error)  # raised from here, it would reach the log but not the caller
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        if self._refusal:
            raise QgsProcessingException(self._refusal)
        # The snapshots keep their files open, so they go with the job.
        call, layers, self._layers = Call(self, parameters, context), self._layers, {}
        try:
            job = Job(call, self.parameters, layers, feedback or QgsProcessingFeedback())
            self.execute(job)
            job.progress.reach(1)
            return job.results
        except InputError as error:
            message = str(error)
        except Cancelled:
            message = tr("The run was cancelled, so its outputs are incomplete.")
        except MemoryError:
            message = tr("There is not enough memory for this input. Run it in parts, such as one selection at a time.")
        except ModuleNotFoundError as error:
            message = how_to_install(error)
        finally:
            layers.clear()
        # Raised out here, so that no traceback keeps the failed run's arrays and open files alive.
        raise QgsProcessingException(message)

    def _opened(self, parameters: dict[str, Any], context: QgsProcessingContext) -> dict[str, Any]:
        return with_text_files(self, with_read_only_packages(self, parameters, context), context)


class InPlaceAlgorithm(Algorithm):
    """Its output has the input's features and fields, so it can replace them."""

    def flags(self) -> Any:
        return super().flags() | QgsProcessingAlgorithm.Flag.FlagSupportsInPlaceEdits

    def supportInPlaceEdit(self, layer: QgsMapLayer | None) -> bool:
        kinds = [int(kind) for kind in self.parameterDefinition("INPUT").dataTypes()]
        return isinstance(layer, QgsVectorLayer) and int(layer.geometryType()) in kinds
