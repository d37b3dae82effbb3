"""A detected line, how far it runs, and what becomes of it once all are found."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace
from typing import Any, SupportsFloat

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import Floats, Ints, Points, as_xy, unit, weighted_sums
from ..base.progress import Progress
from ..geometry.moments import Moments
from .options import DetectOptions

LEAST_SIGNIFICANCE = 2.0  # one false line in a hundred inputs of pure noise


@dataclass(frozen=True)
class Axis:
    """A stretch of line, from `low` to `high` along the unit `direction` from `origin`."""

    origin: complex
    direction: complex
    low: float
    high: float

    @classmethod
    def between(cls, start: complex, end: complex) -> Axis:
        half = abs(end - start) / 2
        return cls(complex(start + end) / 2, complex(end - start) / (2 * half) if half else 1, -half, half)

    @property
    def length(self) -> float:
        return self.high - self.low

    @property
    def ends(self) -> Points:
        return self.origin + self.direction * np.array([self.low, self.high])

    def local(self, points: Points) -> Points:
        """Points as along + i leftward."""
        return (points - self.origin) * self.direction.conjugate()

    def spanning(self, low: SupportsFloat, high: SupportsFloat) -> Axis:
        return Axis(self.origin, self.direction, float(low), float(high))

    def onto(self, fit: Moments) -> Axis:
        """The same stretch of the regression line of one set of points."""
        origin, direction = complex(fit.centre), cmath.rect(1, cmath.phase(complex(fit.square)) / 2)
        if (direction * self.direction.conjugate()).real < 0:
            direction = -direction
        shift, turn = ((point * direction.conjugate()).real for point in (self.origin - origin, self.direction))
        return Axis(origin, direction, shift + turn * self.low, shift + turn * self.high)


@dataclass(frozen=True)
class Stroke:
    axis: Axis
    fit: Moments  # of its evidence, as scalars
    width: float  # its evidence lies within half of this from the axis
    signif: float
    max_gap: float  # the longest gap that would not end it


def fit_of(points: Points, weights: Floats | None = None) -> Moments:
    """The moments of one set of points, as scalars: far quicker than a run by itself."""
    weights = np.ones(len(points)) if weights is None else weights
    weight: Any = weights.sum()
    centre: Any = weighted_sums(weights, points) / weight
    centred = points - centre
    weighted = weights * centred
    return Moments(weight, centre, weighted_sums(weighted, centred.conj()).real, weighted_sums(weighted, centred))


def fits_of(strokes: list[Stroke]) -> Moments:
    return Moments(*(np.array([stroke.fit[field] for stroke in strokes]) for field in range(len(Moments._fields))))


def best_run(gains: Floats, low: int, high: int, drop: float) -> tuple[int, int]:
    """The slice with the highest total gain around the best part of `gains[low:high]`.

    It crosses no stretch that loses more than `drop`: that is a real gap.
    """
    totals = np.concatenate([[0], np.cumsum(gains)])
    window = max((high - low) // 4, 1)
    anchor = low + int(np.argmax(totals[low + window : high + 1] - totals[low : high + 1 - window])) + window // 2
    return anchor - _best_advance(-totals[anchor::-1], drop), anchor + _best_advance(totals[anchor:], drop)


def _best_advance(totals: Floats, drop: float) -> int:
    is_lost = np.maximum.accumulate(totals) - totals > drop
    return int(totals[: int(is_lost.argmax()) or None].argmax())


def polynomial_equations(x: Floats, y: Floats, degree: int) -> tuple[Floats, Floats]:
    """The normal equations for the coefficients, lowest first, with `x` from -1 to 1."""
    powers = np.ones((2 * degree + 1, len(x)))
    for row in range(1, len(powers)):
        np.multiply(powers[row - 1], x, out=powers[row])
    order = np.arange(degree + 1)
    return powers.sum(axis=1)[order[:, None] + order] + 1e-9 * np.eye(degree + 1), weighted_sums(powers[order], y)


def is_bent(local: Points, flattest: float) -> bool:
    """Whether a cubic explains most of the offsets, more than chance would, and more than `flattest` of the length."""
    if len(local) < 8:
        return False
    length, squares = float(np.ptp(local.real)), float(weighted_sums(local.imag, local.imag))
    least = len(local) * (flattest * length) ** 2
    if squares <= least:
        return False
    normal, right = polynomial_equations((local.real - local.real.min()) * (2 / length) - 1, local.imag, 3)
    explained = np.linalg.solve(np.linalg.cholesky(normal), right) ** 2
    bend, rest = float(explained[2:].sum()), squares - float(explained.sum())
    return bend > max(rest * max(0.7, 30 / (len(local) - 4)), least)


def near_pairs(points: Points, reaches: Floats, ends: Points) -> tuple[Ints, Ints]:
    """Pairs of a point and a segment (k, 2), among them all that are within the point's reach of each other."""
    lengths = np.abs(ends[:, 1] - ends[:, 0])
    step = max(float(lengths.mean()) / 8, float(np.median(reaches)))
    counts = (lengths / step).astype(np.intp) + 2
    owner = np.repeat(np.arange(len(ends)), counts)
    shares = runs.ranges(np.zeros_like(counts), counts) / (counts - 1)[owner]
    marks = ends[owner, 0] + shares * (ends[owner, 1] - ends[owner, 0])
    found = cKDTree(as_xy(marks)).query_ball_point(as_xy(points), reaches + step / 2)
    point = np.repeat(np.arange(len(points)), [len(near) for near in found])
    return np.divmod(np.unique(point * len(ends) + owner[np.concatenate(found).astype(np.intp)]), len(ends))


def join(strokes: list[Stroke], progress: Progress) -> list[Stroke]:
    """Make one stroke of those that overlap or continue each other on one line, closest first."""
    if len(strokes) < 2:
        return strokes
    ends = np.array([stroke.axis.ends for stroke in strokes])
    widths, gaps = np.array([(stroke.width, stroke.max_gap) for stroke in strokes]).T
    tip, other = near_pairs(ends.ravel(), np.repeat(gaps + widths, 2), ends)
    one = tip // 2
    lengths, directions = np.abs(ends[:, 1] - ends[:, 0]), unit(ends[:, 1] - ends[:, 0])
    # The shorter of two strokes on one line has both ends near the longer one's axis.
    longer, shorter = np.where(lengths[one] > lengths[other], [one, other], [other, one])
    local = (ends[shorter] - ends[longer, :1]) * directions[longer, None].conj()
    gap = np.maximum(local.real.min(axis=1) - lengths[longer], -local.real.max(axis=1))
    slack = (widths[one] + widths[other]) * (2 + np.maximum(gap, 0) / lengths[longer])
    pairs = np.flatnonzero((one != other) & (np.abs(local.imag).max(axis=1) <= slack))
    pairs = pairs[np.argsort(gap[pairs], kind="stable")]
    joined, parent = dict(enumerate(strokes)), list(range(len(strokes)))
    for first, second in zip(one[pairs].tolist(), other[pairs].tolist()):
        progress.check()
        while first != parent[first]:
            first = parent[first]
        while second != parent[second]:
            second = parent[second]
        if first != second and (both := _as_one(joined[first], joined[second])):
            first, second = sorted((first, second))
            joined[first], parent[second] = both, first
            del joined[second]
    return list(joined.values())


def _as_one(first: Stroke, second: Stroke) -> Stroke | None:
    main = max(first, second, key=lambda stroke: stroke.axis.length)
    fit = first.fit.pooled(second.fit)
    axis = main.axis.onto(fit)
    a, b, c, d = local = [
        (own.origin + own.direction * end - axis.origin) / axis.direction
        for own in (first.axis, second.axis)
        for end in (own.low, own.high)
    ]
    lows, highs = zip(sorted((a.real, b.real)), sorted((c.real, d.real)))
    gap = max(lows) - min(highs)
    max_gap = math.sqrt(first.max_gap * second.max_gap)
    width = max(first.width, second.width)
    if gap > max_gap or max(abs(end.imag) for end in (*local, (a + b - c - d) / 2)) > width / 2:
        return None
    axis = axis.spanning(min(lows), max(highs))
    least, most = sorted((first.signif, second.signif))
    # Evidence adds up, but for the part that both have seen.
    unshared = 1 - min(max(-gap, 0) / min(first.axis.length, second.axis.length), 1)
    return replace(main, axis=axis, fit=fit, signif=most + least * unshared)


def oriented(ends: Points) -> Points:
    """Segments (k, 2), turned where needed so that their azimuths are from 0 up to 180."""
    step = ends[:, 1] - ends[:, 0]
    is_backward = np.where(np.abs(step.real) > 1e-9 * np.abs(step), step.real, step.imag) < 0
    return np.where(is_backward[:, None], ends[:, ::-1], ends)


def wanted(ends: Points, signif: Floats, options: DetectOptions) -> Ints:
    """The segments (k, 2) that the options allow, most significant first."""
    step = ends[:, 1] - ends[:, 0]
    allowed = np.flatnonzero(options.allows(step) & (np.abs(step) >= (options.min_length or 0)))
    return allowed[np.argsort(-signif[allowed], kind="stable")][: options.max_lines]
