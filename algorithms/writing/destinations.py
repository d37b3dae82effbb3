"""Where outputs go, and what their fields may be called there."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsField, QgsFields, QgsProcessing, QgsProperty

from ..framework.kinds import Parameter

if TYPE_CHECKING:
    from ..framework.job import Job

DATABASE = re.compile(r"""ogr:dbname='(.*?)' .*?table="(.*?)".*""")
SHAPEFILE_NAME = 10  # characters
RESERVED = {".gpkg": ("fid", "geom"), ".sqlite": ("ogc_fid", "geometry")}  # for the key and the geometry


@dataclass(frozen=True)
class Destination:
    address: str

    @classmethod
    def of(cls, job: Job, output: Parameter) -> Destination:
        """Unlike QGIS's own lookup, this neither makes up a temporary file nor schedules a layer for loading."""
        value = job.values.get(output.name)
        value = getattr(value, "sink", value)
        if isinstance(value, QgsProperty):
            value = value.valueAsString(job.context.expressionContext())[0]
        return cls("memory:" if not value or value == QgsProcessing.TEMPORARY_OUTPUT else str(value))

    @property
    def file(self) -> Path | None:
        database = DATABASE.fullmatch(self.address)
        if database:
            return Path(database[1]).resolve()
        return None if re.match(r"\w\w+:", self.address) else Path(self.address.partition("|")[0]).resolve()

    @property
    def suffix(self) -> str:
        return self.file.suffix.lower() if self.file else ""


def joined_fields(
    theirs: Sequence[QgsField], ours: Sequence[QgsField], destination: Destination, keeps_key: bool
) -> QgsFields:
    """The input's fields, then ours. Ours keep their names; one of the input's that clashes gets a number."""
    width = SHAPEFILE_NAME if destination.suffix == ".shp" else None
    reserved = RESERVED.get(destination.suffix, ())[keeps_key:]
    claimed = {name.lower() for name in (*reserved, *(field.name() for field in ours))}
    taken = claimed | {field.name().lower()[:width] for field in theirs}
    fields = QgsFields()
    for field in map(QgsField, theirs):
        if field.name().lower()[:width] in claimed:
            numbered = (f"{field.name()[: SHAPEFILE_NAME - 1 - len(str(k))]}_{k}" for k in range(1, len(taken) + 2))
            field.setName(next(name for name in numbered if name.lower() not in taken))
            taken.add(field.name().lower())
        fields.append(field)
    for field in ours:
        fields.append(field)
    return fields
