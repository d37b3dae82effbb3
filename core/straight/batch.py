"""Groups of like size as the rows of a matrix, so that every estimator fits them all at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from ..base.parallel import slices_of
from ..base.progress import Progress
from ..geometry.moments import Moments

PRECISION = 3e-8  # of a line's spread: a scatter below it is lost in the rounding of its moments
SAMPLE = 1024  # points on which the rounding and the shape of a group are judged
CACHED = 50_000  # distances that are measured and sorted while they are in the cache
STEP_PER_TIE = 2e-4  # of the extent; a coarse rounding step is believed only where many coordinates tie
NOISE_PER_STEP = 0.4  # so that a point one rounding step off the line is never an outlier


def at_rank(ordered: np.ndarray, rank: Ints) -> np.ndarray:
    """From (..., groups, n) values, one for each group."""
    return ordered[..., np.arange(len(rank)), rank]


class Lines(NamedTuple):
    """Infinite lines: one for each group, or (groups, k)."""

    origin: Points
    direction: Points

    def local(self, points: Points) -> Points:
        """(..., n) each point's distance along its line, plus i times that to the left of it."""
        return (points - self.origin[..., None]) * self.direction.conj()[..., None]

    def take(self, rows: Any) -> Lines:
        return Lines(self.origin[rows], self.direction[rows])


class Estimate(NamedTuple):
    origin: Points  # (groups,)
    direction: Points
    inlier: Bools  # (groups, n)
    noise: Floats  # of a point of weight one
    angle_error: Floats  # radians
    signif: Floats

    @property
    def lines(self) -> Lines:
        return Lines(self.origin, self.direction)

    def take(self, rows: Any) -> Estimate:
        return Estimate._make(values[rows] for values in self)

    def put(self, rows: Any, other: Estimate) -> None:
        for mine, theirs in zip(self, other):
            mine[rows] = theirs

    def moved_to(self, lines: Lines) -> Estimate:
        """A less efficient estimator's lines. Their departure from these adds to their standard error."""
        turn = np.angle((lines.direction * self.direction.conj()) ** 2) / 2
        return self._replace(
            origin=lines.origin, direction=lines.direction, angle_error=np.hypot(self.angle_error, turn)
        )


@dataclass(frozen=True)
class Batch:
    """Each row's points are in a scrambled order, so that its first few are a fair sample.

    A short row is padded with copies of its first point, which have no weight.
    """

    points: Points  # (groups, n) from an origin near each group
    weights: Floats  # (groups, n) one over the variance, about one for a typical point
    pivoted: bool  # each line must pass through zero
    direction: Points | None  # (groups,) each line must have this direction
    progress: Progress

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def is_point(self) -> Bools:
        return self.weights > 0

    @cached_property
    def sizes(self) -> Ints:
        return self.is_point.sum(axis=1)

    @property
    def unknowns(self) -> int:
        return (not self.pivoted) + (self.direction is None)

    @cached_property
    def least_noise(self) -> Floats:
        """(groups,) the noise that rounding implies. Rounded points can line up exactly by chance."""
        sample = self.first(SAMPLE)
        axes = np.stack([sample.points.real, sample.points.imag])
        ordered = np.sort(np.where(sample.is_point, axes, np.nan))
        gaps = np.diff(ordered)
        quartile = sample.sizes // 4
        extent = 2 * np.max(at_rank(ordered, sample.sizes - 1 - quartile) - at_rank(ordered, quartile), axis=0)
        step = gaps.min(axis=(0, 2), where=gaps > 0, initial=np.inf)
        return NOISE_PER_STEP * np.minimum(step, STEP_PER_TIE * (gaps == 0).sum(axis=(0, 2)) * extent)

    def take(self, rows: Any) -> Batch:
        direction = None if self.direction is None else self.direction[rows]
        return replace(self, points=self.points[rows], weights=self.weights[rows], direction=direction)

    def first(self, count: int) -> Batch:
        """A fair sample of each row."""
        count = min(count, int(self.sizes.max()))
        if count == self.points.shape[1]:
            return self
        return replace(self, points=self.points[:, :count], weights=self.weights[:, :count])

    def median(self, values: Floats, skipped: int = 0) -> Floats:
        """Of a value for each point, without the `skipped` smallest."""
        ordered = np.sort(np.where(self.is_point, values, np.inf))
        return (at_rank(ordered, (self.sizes + skipped - 1) // 2) + at_rank(ordered, (self.sizes + skipped) // 2)) / 2

    def trial_lines(self, count: int) -> tuple[Lines, Floats]:
        """(groups, count) lines through the points themselves, and (groups, count, n) their sorted distances."""
        lag, one = np.divmod(np.arange(count), self.sizes[:, None])
        lag = lag % np.maximum(self.sizes[:, None] - 1, 1) + 1
        origin, other = (np.take_along_axis(self.points, at % self.sizes[:, None], 1) for at in (one, one + lag))
        origin = origin * (not self.pivoted)
        direction = unit(other - origin) if self.direction is None else np.tile(self.direction[:, None], count)
        normals = np.stack([-direction.imag, direction.real, -(origin * direction.conj()).imag], axis=2)
        places = np.stack([self.points.real, self.points.imag, np.ones(self.points.shape)], axis=1)
        places *= np.sqrt(self.weights)[:, None]
        padding = np.where(self.is_point, 0, np.inf).astype(np.float32)[:, None]
        distances = np.empty((*origin.shape, places.shape[2]), np.float32)
        for rows in slices_of(len(self), CACHED // distances[0].size + 1):
            np.add(np.abs(normals[rows] @ places[rows], dtype=np.float32), padding[rows], out=distances[rows]).sort()
        return Lines(origin, direction), distances

    def residuals(self, lines: Lines) -> Floats:
        """Offsets to the left, scaled so that all have the same variance."""
        return lines.local(self.points).imag * np.sqrt(self.weights)

    def moments(self, shares: Floats | Bools | float = 1) -> Moments:
        """Of each row, where `shares` is the part that each point takes."""
        offsets = self.points.shape[1] * np.arange(len(self) + 1)
        return Moments.of_runs(self.points.ravel(), offsets, (self.weights * shares).ravel())

    def anchored(self, moments: Moments) -> Moments:
        """The moments about the point that the best line passes through."""
        if not self.pivoted:
            return moments
        weight, centre, power, square = moments
        return Moments(weight, 0 * centre, power + weight * np.abs(centre) ** 2, square + weight * centre**2)

    def radius(self, inlier: Bools) -> Floats:
        """The root mean square distance of those points from their centre."""
        return np.sqrt(self.moments(inlier).power / np.maximum(inlier.sum(axis=1), 1))

    def best_lines(self, moments: Moments) -> Lines:
        """Euclidean regression, as far as the held points and the fixed direction leave it free."""
        anchored = self.anchored(moments)
        return Lines(anchored.centre, anchored.direction if self.direction is None else self.direction.copy())

    def fit(self, shares: Floats | Bools | float = 1) -> Lines:
        return self.best_lines(self.moments(shares))

    def estimate(self, inlier: Bools) -> Estimate:
        """The Euclidean regression of the inliers, with its uncertainty."""
        moments, count = self.moments(inlier), inlier.sum(axis=1)
        lines = self.best_lines(moments)
        freedom = np.where(count > self.unknowns, count - self.unknowns, np.nan)
        noise = np.sqrt(np.sum(self.residuals(lines) ** 2 * inlier, axis=1) / freedom)
        angle_error = self.anchored(moments).angle_error(count + self.pivoted)
        if self.direction is not None:
            angle_error[:] = np.nan
        if self.pivoted:
            moments = moments.pooled(Moments(np.ones(len(self)), *np.zeros((3, len(self)))))  # type: ignore[arg-type]
        # The inliers were picked for lining up, which a round cloud allows in this many ways.
        choices = gammaln(self.sizes + 1) - gammaln(count + 1) - gammaln(self.sizes - count + 1)
        signif = np.maximum(moments.significance(count + self.pivoted) - choices / np.log(10), 0)
        # No direction is more uncertain than a random one.
        angle_error = np.minimum(np.where(np.abs(moments.square) > TINY, angle_error, angle_error + np.pi), np.pi / 2)
        return Estimate(lines.origin, lines.direction, inlier, noise, angle_error, signif)
