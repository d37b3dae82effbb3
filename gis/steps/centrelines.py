"""What the centreline tools share."""

from __future__ import annotations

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
    shapes, crs = outlines.read_outlines(source, job, job.reading)
    frame = Frame(shapes.xy, crs, as_drawn=True)
    frame.check_on_earth()
    return shapes, frame


def write_centrelines(job: Job, found: Centrelines, frame: Frame) -> None:
    write_fit(job, found.fitted, PointSet(frame), [Column("width_m", found.width)])
