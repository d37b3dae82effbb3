"""The vertical alignment: grades and parabolic curves over chainage.

Flattened, a profile is a plan whose arcs are parabolas, so it is fitted as one.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.chains import FREE
from ..base.inputs import per_point
from ..base.progress import SILENT, Progress
from ..geometry.fitted import FittedLines
from ..polyline.model import Model, Track
from .development import Development
from .estimation import FEWEST, Noise, estimate, first_noise
from .layout import Rules

FLATTENING = 0.05  # of the heights; an arc then keeps within 0.01 mm of a parabola between grades of 5%
LEAST_NOISE = 0.0003  # metres; that of rounding to a millimetre
HIGHEST = 1e7  # a greater height is a marker for no data


@dataclass(frozen=True)
class VerticalAlignment:
    """One entry per point of vertical intersection (PVI), the ends too, line after line.

    Lengths and heights are metres. A line with fewer than four heights has no entries.
    """

    line: Ints
    chainage: Floats
    height: Floats
    length: Floats  # of the parabola that is centred on it; 0 at an end or a break of grade
    noise: Floats  # of its line's heights
    is_outlier: Bools  # (points,) its height was rejected

    @property
    def grades(self) -> tuple[Floats, Floats]:
        """The rise per metre before and after each; NaN at an end."""
        run = np.where(np.diff(self.line, append=-1) == 0, np.diff(self.chainage, append=0), np.nan)
        after = np.diff(self.height, append=0) / run
        return np.roll(after, 1), after

    def height_at(self, line: Ints, chainage: Floats) -> Floats:
        """On lines that have a profile."""
        low, high = np.searchsorted(self.line, line), np.searchsorted(self.line, line, "right")
        at = np.clip(np.searchsorted(runs.keys(self.line, self.chainage), runs.keys(line, chainage)) - 1, low, high - 2)
        before, after = self.grades
        rate = np.nan_to_num((after - before) / np.where(self.length > 0, 2 * self.length, np.nan))
        both = np.array([at, at + 1])
        within = np.maximum(self.length[both] / 2 - np.abs(chainage - self.chainage[both]), 0)
        return self.height[at] + after[at] * (chainage - self.chainage[at]) + (rate[both] * within**2).sum(axis=0)


def fit_vertical_alignment(
    fitted: FittedLines, heights: ArrayLike, *, progress: Progress = SILENT
) -> VerticalAlignment:
    """Fit grades and parabolic curves to the heights of the points of fitted lines.

    `heights` has one entry per input point, in metres, and NaN where there is none.
    """
    table = fitted.points
    z = per_point("heights", heights, float, len(table.line))
    used = np.flatnonzero(table.supports_line & (np.abs(z) < HIGHEST))
    used = used[np.unique(runs.keys(table.line[used], table.chainage[used]), return_index=True)[1]]
    used = used[np.bincount(table.line[used])[table.line[used]] >= FEWEST]
    is_outlier = np.zeros(len(z), bool)
    if not len(used):
        return VerticalAlignment(used, z[used], z[used], z[used], z[used], is_outlier)

    offsets = runs.offsets_of_labels(table.line[used])
    count, level = len(offsets) - 1, z[used[offsets[:-1]]]
    along, none = table.chainage[used], np.zeros(len(used), bool)
    points = along + 1j * FLATTENING * (z[used] - runs.spread(level, offsets))
    track = Track(points, offsets, 1.0 + none, none, used, none[:count], np.full((count, 2), FREE), np.ones(count))
    first_point = np.arange(len(used))
    first_point[offsets[1:] - 1] += 1
    development = Development.of(track, Model.straight(along + 0j, offsets, first_point), track.weights, 0 * used)
    stretches = development.stretches(none)
    samples = development.samples(stretches, none)
    least = np.full(count, LEAST_NOISE * FLATTENING)
    noise = Noise(np.fmax(first_noise(development)[1], least), least, least + np.inf, ~none[:count])
    rules = Rules(False, development.bounds(stretches), development.spacing, noise.has_outliers)
    found = estimate(development, stretches, samples, rules, noise, lambda draft: draft, progress)
    is_outlier[used] = found.weight == 0

    knots, lines = found.fit.draft.knots, found.fit.draft.lines
    length, tangent = (lines.end - lines.start).real, lines.start_heading
    places = np.column_stack([lines.start, lines.start + tangent / tangent.real * length / 2]).ravel()
    is_kept = np.column_stack([knots.continuity == 0, knots.is_curved]).ravel()
    chain, places = np.repeat(knots.chain, 2)[is_kept], places[is_kept]
    return VerticalAlignment(
        table.line[used[offsets[:-1]]][chain],
        places.real,
        places.imag / FLATTENING + level[chain],
        np.column_stack([0 * length, length]).ravel()[is_kept],
        found.noise[chain] / FLATTENING,
        is_outlier,
    )
