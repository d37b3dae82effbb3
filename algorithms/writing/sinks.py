"""Features into output layers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsFeatureSink, QgsFields, QgsGeometry

from ...core.arrays import Ints
from ...core.progress import Progress
from ..framework.kinds import Sink
from .columns import Column

if TYPE_CHECKING:
    from ..framework.job import Job


def write_layer(
    job: Job,
    output: Sink,
    layer_type: Any,
    crs: QgsCoordinateReferenceSystem,
    geometries: Iterable[bytes | None],
    columns: Sequence[Column],
    progress: Progress,
    copied_ids: Ints | None = None,
) -> None:
    """Write one feature for each WKB geometry."""
    fields = QgsFields() if copied_ids is None else QgsFields(job.source.fields)
    for column in columns:
        fields.append(column.field())
    sink, job.results[output.name] = job.algorithm.parameterAsSink(
        job.values, output.name, job.context, fields, layer_type, crs, QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
    )
    cells = [column.cells(slice(None)) for column in columns]
    copied = {} if copied_ids is None else {f.id(): f.attributes() for f in job.source.features()}
    for row, wkb in enumerate(geometries):
        feature, geometry = QgsFeature(), QgsGeometry()
        if wkb:
            geometry.fromWkb(wkb)
        feature.setGeometry(geometry)
        feature.setAttributes(([] if copied_ids is None else copied[copied_ids[row]]) + [c[row] for c in cells])
        sink.addFeature(feature)
    progress.reach(1)
