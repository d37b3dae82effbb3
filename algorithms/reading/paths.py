"""The vertices of a layer, path by path."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.base import runs
from ...core.base.arrays import Ints
from .points import PointSet

if TYPE_CHECKING:
    from ..framework.job import Job


def read_paths(job: Job) -> tuple[PointSet, Ints | None]:
    """The points of INPUT, and the offsets of its lines and rings among them; None for a layer of points."""
    points = job.read_points()
    if points.rows is None or not points.rows.shapes.dimension.any():
        return points, None
    return points, runs.offsets_of_labels(runs.run_of_member(points.rows.shapes.offsets)[points.vertex])
