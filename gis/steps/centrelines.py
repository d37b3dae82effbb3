"""What the centreline tools share."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.base.results import PointTable
from ...core.centrelines import Centrelines
from ..frames import Frame
from ..framework import Job, catalogue
from ..reading import outlines
from ..reading.points import PointSet
from ..reading.shapes import Shapes
from ..reading.source import open_source
from ..writing.columns import Column
from .read import read_spec
from .write import write_fit


def read_outlines(job: Job) -> tuple[Shapes, Frame]:
    source = open_source(job.value(catalogue.INPUT), read_spec(job), job, job.reading)
    shapes = outlines.read_outlines(source, job, job.reading)
    frame = Frame(shapes.xy, source.crs, as_drawn=True)
    frame.off_earth()
    return shapes, frame


def write_centrelines(job: Job, found: Centrelines, frame: Frame) -> None:
    """All lines lie in the frame's one plane. Their points are no input, and are not reported."""
    lines = replace(found.fitted.lines, group=np.zeros(len(found.width), np.intp))
    points = PointTable(*(column[:0] for column in vars(found.fitted.points).values()))
    write_fit(job, replace(found.fitted, lines=lines, points=points), PointSet(frame), [Column("width_m", found.width)])
