"""Styles an output when QGIS loads it into the project."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt import sip

from ..framework import Job, catalogue
from ..framework.kinds import Parameter
from .styles import apply_style

STACKING = ("POINTS", "OUTPUT", "OUTLIERS", "SEGMENTS", "CURVES")  # from the bottom of the map up


class Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, algorithm: str, output: str, results: dict[str, Any]) -> None:
        super().__init__()
        self.algorithm, self.output, self.results = algorithm, output, results

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        apply_style(layer, self.algorithm, self.output, self.results.get(catalogue.ESTIMATED_NOISE.name))
        layer.triggerRepaint()


# A styler does nothing once Python has dropped it, so each is kept until QGIS deletes it with its context.
_stylers: list[Styler] = []


def style_output(job: Job, output: Parameter) -> None:
    destination = job.results[output.name]
    # The styles need fields, which a DXF file lacks.
    if not job.call.context.willLoadLayerOnCompletion(destination) or job.destination(output).suffix == ".dxf":
        return
    styler = Styler(job.call.algorithm.name(), output.name, job.results)
    _stylers[:] = [*(kept for kept in _stylers if not sip.isdeleted(kept)), styler]
    details = job.call.context.layerToLoadOnCompletionDetails(destination)
    details.setPostProcessor(styler)
    details.layerSortKey = (*STACKING, output.name).index(output.name)  # honoured from QGIS 3.32
