"""What the tools that refit lines and polygons have in common."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingAlgorithm, QgsVectorLayer

from . import catalogue
from .algorithm import Algorithm
from .kinds import Features, Number, Sink, SourceType
from .translation import tr

SNAP_DISTANCE = Number(
    "SNAP_DISTANCE",
    tr("Snap distance (metres)"),
    tr(
        "Joins borders that were digitized twice, and lines that just miss each other: a feature moves onto an "
        "earlier one that is within this distance, in metres. A feature that this would ruin stays "
        "where it is. Blank: only what touches, to within a millimetre, is joined."
    ),
)
MIN_AREA = Number(
    "MIN_AREA",
    tr("Least area of islands and holes (square metres)"),
    tr(
        "Smaller islands and holes are left out, and so is a feature that has nothing else. One that shares a border "
        "with something larger stays, unless both go, as an enclave and its hole do. Blank: all stay."
    ),
    advanced=True,
    maximum=1e15,
)
LOCKS = Features(
    "LOCKS",
    tr("Points that lock vertices"),
    tr(
        "Points such as boundary monuments, in any CRS. The vertex nearest to each, if within a metre, stays exactly "
        "where it is. Blank: none."
    ),
    advanced=True,
    types=(SourceType.TypeVectorPoint,),
    optional=True,
)
ROLE_EXPRESSION = catalogue.ROLE_EXPRESSION.but(
    label=tr("Roles of vertices"),
    help=tr(
        "Your corrections, as a field or an expression that gives a feature a text such as '3:drop 7:hold'. Vertices "
        "count from 0. keep: never an outlier. drop: left out. hold or corner: it stays where it is. "
        "'hold' alone keeps the whole feature. Blank: none."
    ),
)
CRS = catalogue.CRS.but(help=tr("The CRS that the input's coordinates are in. Blank: the layer's own."))
CHANGES = Sink(
    "CHANGES",
    tr("Changes"),
    tr("A point for each feature, where it has moved most, with its attributes, that move and its change of area."),
    type=SourceType.TypeVectorPoint,
    optional=True,
)
SELECTION_HELP = tr(
    "With selected features only, the borders that they share with the others stay fixed. The tool can also edit a "
    "layer in place, as one step to undo."
)


class RefittingAlgorithm(Algorithm):
    """Its output has the input's features and fields, so it can replace them."""

    def flags(self) -> Any:
        return super().flags() | QgsProcessingAlgorithm.Flag.FlagSupportsInPlaceEdits

    def supportInPlaceEdit(self, layer: QgsMapLayer | None) -> bool:
        kinds = [int(kind) for kind in self.parameterDefinition(catalogue.INPUT.name).dataTypes()]
        return isinstance(layer, QgsVectorLayer) and int(layer.geometryType()) in kinds
