"""The points that a fit starts from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core import runs
from ...core.arrays import Bools, Floats, Ints
from ...core.errors import InputError
from ...core.options import Ordering
from ..frames import Frame
from ..framework import catalogue, tr
from ..writing.columns import Column
from .rows import Rows, read_rows

if TYPE_CHECKING:
    from ..framework.job import Job


@dataclass(frozen=True)
class PointSet:
    """Every array has one entry per point. `PointSet(frame)` serves for points that come from no layer."""

    frame: Frame
    z: Floats | None = None
    m: Floats | None = None
    group: Ints | None = None  # 0, 1, 2 ... in ascending order
    track: Ints | None = None
    accuracy: Floats | None = None
    held: Bools | None = None
    ordering: Ordering | None = None  # where the input settles it
    group_names: Column | None = None  # one value for each group
    rows: Rows | None = None  # what was read
    vertex: Ints | None = None  # each point's index in `rows.shapes`
    skipped: int = 0  # rows without geometry

    @property
    def xy(self) -> Floats:
        """(n, 2) metres."""
        return self.frame.metres


def read_points(job: Job) -> PointSet:
    wanted = ("GROUP", "ORDER", "TRACK", "ACCURACY", "HOLD")
    formulas = {name: text for name in wanted if (text := job.value(getattr(catalogue, f"{name}_EXPRESSION")))}
    rows = read_rows(job.source, job.reading, list(formulas.values()))
    shapes = rows.shapes
    if not len(shapes.xy):
        raise InputError(tr("The input has no points."))
    values = {name: column[shapes.row_of_vertex] for name, column in zip(formulas, rows.values)}
    keys = [values[name] for name in ("ORDER", "TRACK", "GROUP") if name in values]
    vertex = np.lexsort(keys) if keys else np.arange(len(shapes.xy))
    values = {name: column[vertex] for name, column in values.items()}
    group = names = None
    if "GROUP" in values:
        distinct, group = np.unique(values["GROUP"], return_inverse=True)
        names = Column(formulas["GROUP"].strip('"'), distinct)
    return PointSet(
        Frame(shapes.xy[vertex], job.source.crs, None if group is None else runs.offsets_of_labels(group)),
        None if shapes.z is None else shapes.z[vertex],
        None if shapes.m is None else shapes.m[vertex],
        group,
        np.unique(values["TRACK"], return_inverse=True)[1] if "TRACK" in values else None,
        values["ACCURACY"].astype(float) if "ACCURACY" in values else None,
        values["HOLD"].astype(bool) if "HOLD" in values else None,
        Ordering.AS_STORED if "ORDER" in values else None,
        names,
        rows,
        vertex,
    )
