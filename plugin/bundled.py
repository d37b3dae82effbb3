"""The example models in `models/`, as algorithms of the toolbox. Edit them in the model designer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback, QgsProcessingModelAlgorithm

from ..core.base.errors import InputError
from ..gis.framework import tr
from ..gis.framework.addresses import check_destinations
from ..gis.framework.manual import manual_url
from ..gis.framework.opening import with_text_files

MODELS = Path(__file__).with_name("models")


class BundledModel(QgsProcessingModelAlgorithm):
    """Its id is the name of its file. A plain model's id is its title, which is awkward on a command line."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.fromFile(str(path))
        for output in self.destinationParameterDefinitions():
            # By its label, because QGIS 3.22 puts the step's id in front of an output's name.
            output.setHelp(self.helpContent().get(output.description().lower(), ""))
            output.setCreateByDefault(True)  # a step's optional output is the very purpose of its model

    def name(self) -> str:
        return self.path.stem

    def group(self) -> str:
        return tr("Example models")

    def groupId(self) -> str:
        return "models"

    def tags(self) -> list[str]:
        steps = {child.algorithmId().partition(":")[2] for child in self.childAlgorithms().values()}
        return [*tr("example,model,survey,road").split(","), *sorted(steps)]

    def shortHelpString(self) -> str:
        advice = tr("To adapt this model, open its file in the model designer and save it as your own: {path}")
        return f"{self.helpContent()['ALG_DESC']}\n{advice.format(path=self.path)}"

    def helpUrl(self) -> str:
        return manual_url("algorithms", self.displayName())

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        return super().checkParameterValues(with_text_files(self, parameters, context), context)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        parameters = with_text_files(self, parameters, context)
        try:
            check_destinations(self, parameters, context)  # a later step does not know which file the first one read
        except InputError as error:
            raise QgsProcessingException(str(error)) from None
        results = super().processAlgorithm(parameters, context, feedback)
        from ..gis.presentation.loading import style_model_outputs  # only now, since it needs numpy

        style_model_outputs(context, results)
        return results

    def createInstance(self) -> BundledModel:
        return BundledModel(self.path)
