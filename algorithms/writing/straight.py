"""The outputs of the best-fit line and the detectors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .columns import Column

if TYPE_CHECKING:
    from ...core.straight import StraightLines
    from ..framework.job import Job
    from ..reading.points import PointSet


def straight_columns(found: StraightLines) -> list[Column]:
    return [Column(name, getattr(found, name)) for name in ("azimuth", "azimuth_se", "signif")]


def write_straight_lines(job: Job, found: StraightLines, points: PointSet) -> None:
    """Write OUTPUT and whichever of POINTS and REPORT are wanted, and return the counts."""
    job.write_fit(found.as_polylines(), points, straight_columns(found), straight=True)
