"""The heights of passes that share a line differ by slow errors of many metres, which would show as a sawtooth."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Floats, Ints, Points
from ...base.results import Status
from ...geometry.fitted import FittedLines
from ...model.priors import PRIORS
from .samples import SAME_STATION

LASTING = 300.0  # metres of way: a receiver's error in height lasts for minutes


def levelled(fitted: FittedLines, heights: Floats, track: Ints | None) -> Floats:
    """With each pass's offset from the mean of the passes taken off. A track's points come in their order."""
    points, n_passes = fitted.points, fitted.lines.n_passes
    if n_passes is None or n_passes.max() < 2:
        return heights
    at = np.flatnonzero((points.status == Status.USED) & np.isfinite(heights) & (n_passes[points.line] > 1))
    track = 0 * at if track is None else np.asarray(track)[at]
    order = np.lexsort([track, points.line[at]])
    at, heights = at[order], heights.copy()
    line, chainage = points.line[at], points.chainage[at]
    tracks = runs.offsets_of_labels(runs.keys(line, 1.0 * track[order]))
    # A pass ends with its track, and where it leaves the line or comes round to its start.
    step = np.abs(np.diff(chainage, prepend=0))
    step[tracks[:-1]] = np.inf
    is_first = step > np.minimum(LASTING, fitted.lines.length[line] / 2)
    step[is_first] = 0
    weight = step + np.roll(step, -1) + SAME_STATION  # so that a pass counts the same however fast it was logged
    by_line, by_pass = runs.keys(line, chainage), runs.keys(np.cumsum(is_first), np.cumsum(step))
    # A track's own datum goes first, so the line keeps its level where a pass is missing.
    for own, every in [(runs.run_of_member(tracks) + 0j, line + 0j)] * 2 + [(by_pass, by_line)] * 2:
        rest = heights[at] - _mean_nearby(by_line, heights[at], weight)
        most = runs.spread(PRIORS.outlier * runs.quantiles(rest, tracks), tracks)  # or a blunder would tilt its pass
        rest = rest.clip(-most, most)
        heights[at] -= _mean_nearby(own, rest, weight) - _mean_nearby(every, rest, weight)
    return heights


def _mean_nearby(keys: Points, values: Floats, weight: Floats) -> Floats:
    order = np.argsort(keys)
    bounds = np.searchsorted(keys[order], keys + 1j * LASTING * np.c_[[-1, 1]])
    total, say = (np.diff(np.append(0, np.cumsum(own[order]))[bounds], axis=0)[0] for own in (values * weight, weight))
    return total / say
