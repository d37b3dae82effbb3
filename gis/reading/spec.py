"""What to read from a layer. This is all that a reader knows about its caller."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from qgis.core import QgsCoordinateReferenceSystem

from ...core.base.options import Ordering
from ..framework.kinds import Expression


@dataclass(frozen=True)
class TableSpec:
    """The columns that hold the coordinates. None: as the header says."""

    x: str | None = None
    y: str | None = None
    z: str | None = None
    letters: str | None = None  # name the columns in place of a header, as in PNEZD
    open_ended: str = ""  # names of a last column that takes the rest of its line, whatever the separator


@dataclass(frozen=True)
class ReadSpec:
    expressions: Mapping[Expression, str | None] = field(default_factory=dict)
    crs: QgsCoordinateReferenceSystem | None = None  # in place of the layer's own
    table: TableSpec | None = None  # None takes geometry only, and a file's layer as QGIS opens it
    makes_groups: bool = False  # the segments of a GPX file, and points on different continents, are groups
    lines_are_passes: bool = False  # each feature of a line layer is a track
    ordering: Ordering = Ordering.AUTOMATIC  # by position, the segments of a GPX file are tracks, not groups
