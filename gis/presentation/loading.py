"""Names and styles an output when QGIS loads it into the project."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import qgis.utils
from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer

from ..framework import Job, catalogue
from ..framework.kinds import Parameter
from .fields import HEADINGS, present_fields
from .styles import apply_style

STACKING = ("POINTS", "OUTPUT", "OUTLIERS", "SEGMENTS", "CURVES")  # from the bottom of the map up


class Styler(QgsProcessingLayerPostProcessorInterface):
    """`fields` are those that the tool has made, and `source` is the id of its input layer."""

    def __init__(
        self, algorithm: str, output: str, results: dict[str, Any], fields: Collection[str], source: str
    ) -> None:
        super().__init__()
        self.algorithm, self.output, self.results, self.fields, self.source = algorithm, output, results, fields, source
        _stylers[:] = [*(kept for kept in _stylers if not sip.isdeleted(kept)), self]

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        apply_style(layer, self.algorithm, self.output, self.results.get(catalogue.ESTIMATED_NOISE.name))
        if isinstance(layer, QgsVectorLayer):
            present_fields(layer, self.fields)
        layer.triggerRepaint()
        source = self.source
        QTimer.singleShot(0, lambda: _activate(source))  # after QGIS has made the last result the active layer


# A styler does nothing once Python has dropped it, so each is kept until QGIS deletes it with its context.
_stylers: list[Styler] = []


def style_output(job: Job, output: Parameter, fields: Collection[str] = ()) -> None:
    destination, source = job.results[output.name], job.layers[catalogue.INPUT.name]
    if not job.call.context.willLoadLayerOnCompletion(destination):
        return
    details = job.call.context.layerToLoadOnCompletionDetails(destination)
    if details.name in ("", output.label):  # and not a name of the user's, or of a model's
        details.name = f"{source.title} ({output.label.lower()})"
    if job.destination(output).suffix != ".dxf":  # the styles need fields, which it lacks
        details.setPostProcessor(Styler(job.call.algorithm.name(), output.name, job.results, fields, source.id))
        details.layerSortKey = (*STACKING, output.name).index(output.name)  # honoured from QGIS 3.32


def style_model_outputs(context: QgsProcessingContext, results: dict[str, Any]) -> None:
    """Those that one of QGIS's own tools has written last: in the example models, points that are singled out."""
    for destination in results.values():
        if isinstance(destination, str) and context.willLoadLayerOnCompletion(destination):
            details = context.layerToLoadOnCompletionDetails(destination)
            if details.postProcessor() is None:
                details.setPostProcessor(Styler("", "OUTLIERS", {}, [*HEADINGS, "status", "reason"], ""))


def _activate(layer_id: str) -> None:
    """A dialog offers the active layer as its input. Were that the result, a second try would fit the first."""
    layer = QgsProject.instance().mapLayer(layer_id)
    if layer is not None and qgis.utils.iface is not None:
        qgis.utils.iface.setActiveLayer(layer)
