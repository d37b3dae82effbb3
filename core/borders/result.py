"""What refitting returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, as_points, as_xy, azimuth
from ..base.results import Reason, Verdicts
from ..geometry.fitted import FittedLines
from ..pipeline.tables import tabulate
from ..polyline.model import Model
from ..tolerance.path import Sketch
from .anchoring import Guide
from .changes import Changes, measure_changes
from .coverage import Coverage
from .fitting import Findings
from .metric import Metric
from .reassembly import Paths, reassemble


@dataclass(frozen=True)
class Refitted:
    """Use `paths` for the caller's lines and rings, and `stretches` or `measure` for each shared stretch once."""

    coverage: Coverage
    findings: Findings
    guide: Guide
    sketch: Sketch

    def paths(self, *, stroked: bool = False) -> Paths:
        """The caller's paths, refitted; if `stroked`, with short straights in the place of arcs."""
        if stroked:
            strokes, station = self.guide.stroke(self.sketch)
            middles = np.full(len(station), complex(np.nan, np.nan))
            return reassemble(self.coverage, strokes.points, strokes.offsets, station, middles)
        station = self.guide.station[self.sketch.anchors]
        return reassemble(self.coverage, self.vertices, self.sketch.offsets, station, self.middles)

    def changes(self) -> Changes:
        return measure_changes(self.coverage, self.guide, self.sketch, self.paths(stroked=True))

    @cached_property
    def vertices(self) -> Points:
        """Of the stretches, in the caller's coordinates."""
        return self.guide.to_layer(self.sketch.vertices, self.sketch.anchors)

    @cached_property
    def middles(self) -> Points:
        """Of the arc that leaves each vertex; NaN on a straight."""
        return self.guide.to_layer(as_points(self.sketch.elements.middles), self.sketch.anchors)

    @cached_property
    def users(self) -> Ints:
        """(2, stretches) the first and the last path that follow each stretch."""
        network, kept = self.coverage.network, self.coverage.kept
        return np.array([network.least(kept), -network.least(-kept)], np.intp)

    @property
    def sample_xy(self) -> Floats:
        """The points that were fitted, in the caller's coordinates: vertices, or the middles of a staircase's edges."""
        network, samples = self.coverage.network, self.findings.samples
        return as_xy(network.at(network.points, runs.run_of_member(samples.chains.offsets), samples.station))

    def measure(self) -> FittedLines:
        """The stretches in the caller's coordinates, with their figures in metres. Its points are `sample_xy`."""
        chains, sketch, findings = self.findings.samples.chains, self.sketch, self.findings
        radius_se = np.where(sketch.elements.is_curved, self.guide.radius_se[sketch.anchors], np.nan)
        model = Model(sketch.elements, sketch.anchors, radius_se)
        index = self.guide.index_at(runs.run_of_member(chains.offsets), self.findings.samples.station)
        vertex = np.searchsorted(sketch.anchors, index - self.guide.path.is_last[index], "right") - 1
        verdicts = Verdicts(np.where(chains.held, Reason.HELD, findings.is_outlier * Reason.OFF_LINE), findings.account)
        fitted = tabulate(chains, model, vertex, verdicts, findings.noise, findings.redundancy)
        fitted = replace(fitted, geometry=fitted.geometry.moved(self.vertices))
        return fitted if self.coverage.jacobians is None else self._on_the_ground(fitted)

    def _on_the_ground(self, fitted: FittedLines) -> FittedLines:
        """With lengths and directions by each segment's own scale, which on a long stretch is not its plane's."""
        at = fitted.geometry.segment_starts
        start, end = self.vertices[at], self.vertices[at + 1]
        chord = Metric.at((start + end) / 2, self.coverage.jacobians).to_ground(end - start)
        scale = np.abs(chord) / (np.abs(self.sketch.vertices[at + 1] - self.sketch.vertices[at]) + TINY)
        return fitted.scaled(scale, azimuth(chord))
