"""Each group's points as a mixture of uniform clutter and ridges, fitted by EM. A round ridge is a blob.

Densities are points per square metre, so the components' counts add up to the number of points.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gamma

from ..base.arrays import TINY, Bools, Floats, Points, unit, weighted_sums
from .batch import Batch, Lines

# Along a ridge, the density falls as exp(-|t|^shape): from nearly flat with sharp ends to a Gaussian.
SHAPES = np.geomspace(12, 2)
KURTOSES = gamma(5 / SHAPES) * gamma(1 / SHAPES) / gamma(3 / SHAPES) ** 2
NEGLIGIBLE = 60  # exponents are clipped here, because exp is slow where it underflows
SEARCH_COST = 5  # nats; with the terms in `Mixture.cost`, what chance gives the best ridge in noise


class Ridges(NamedTuple):
    """Each field is (groups, k)."""

    total: Floats  # of the points on it
    centre: Points
    direction: Points
    width: Floats  # standard deviation across, of a point of weight one
    spread: Floats  # standard deviation along
    shape: Floats
    obeys: Bools  # it keeps to its group's held point and azimuth, and may be its line; the others stay round

    @property
    def elongation(self) -> Floats:
        return self.spread / self.width

    def take(self, index: Any) -> Ridges:
        return Ridges._make(values[index] for values in self)

    def local(self, points: Points) -> Points:
        """(groups, k, n) as `Lines.local`."""
        return Lines(self.centre, self.direction).local(points[:, None])

    def densities(self, batch: Batch, along: Floats, across: Floats) -> Floats:
        """(groups, k, n) at points with those squared distances. `across` includes their weights."""
        reach = self.spread * np.sqrt(gamma(1 / self.shape) / gamma(3 / self.shape))
        peak = self.total / (2 * reach * gamma(1 + 1 / self.shape) * np.sqrt(2 * np.pi) * self.width)
        # Single precision makes the power and the exponential several times faster.
        out = np.clip(along / (reach**2)[..., None], 1 / NEGLIGIBLE**2, NEGLIGIBLE).astype(np.float32)
        exponent = across / (2 * self.width**2)[..., None] + out ** (self.shape / 2).astype(np.float32)[..., None]
        falloff = np.exp(-np.minimum(exponent, NEGLIGIBLE).astype(np.float32))
        return falloff * np.sqrt(batch.weights)[:, None] * peak[..., None]


@dataclass(frozen=True)
class Mixture:
    batch: Batch
    area: Floats  # (groups,) that the clutter covers
    least_width: Floats
    ridges: Ridges
    on_ridges: Floats  # (groups, k, n) densities

    @classmethod
    def of_clutter(cls, batch: Batch, area: Floats, least_width: Floats) -> Mixture:
        none = Ridges._make(np.empty((len(batch), 0), bool) for _ in Ridges._fields)
        return cls(batch, area, least_width, none, np.empty((len(batch), 0, batch.points.shape[1])))

    def take(self, rows: Any) -> Mixture:
        parts = self.area[rows], self.least_width[rows], self.ridges.take(rows), self.on_ridges[rows]
        return Mixture(self.batch.take(rows), *parts)

    @property
    def density(self) -> Floats:
        """(groups, n) of all components together."""
        clutter = np.maximum(self.batch.sizes - self.ridges.total.sum(axis=1), 0.5)
        return self.on_ridges.sum(axis=1) + (clutter / self.area)[:, None]

    @property
    def shares(self) -> Floats:
        """(groups, k, n) the chance that each point belongs to each ridge."""
        return self.on_ridges / self.density[:, None]

    @property
    def cost(self) -> Floats:
        """(groups, k) the log of the number of such ridges that could be told apart: a thin one has many rivals."""
        return np.log1p(self.area[:, None] / self.ridges.width**2) + 1.5 * np.log1p(self.ridges.total) + SEARCH_COST

    @property
    def score(self) -> Floats:
        """(groups,) the log likelihood, less the cost of the ridges."""
        return weighted_sums(np.log(self.density), self.batch.is_point) - self.cost.sum(axis=1)

    def with_ridges(self, shares: Floats, obeys: Bools) -> Mixture:
        """With the likeliest ridges for `shares` in place of its own: the maximization step."""
        batch = self.batch
        batch.progress.check()
        total, weights = shares.sum(axis=2) + TINY, shares * batch.weights[:, None]
        points = batch.points[:, None]
        origin = weighted_sums(weights, points) / (weights.sum(axis=2) + TINY) * ~(obeys & batch.pivoted)
        steps = points - origin[..., None]
        direction = np.sqrt(unit(weighted_sums(weights, steps * steps)))
        if batch.direction is not None:
            direction = np.where(obeys, batch.direction[:, None], direction)
        local = steps * direction.conj()[..., None]
        middle = weighted_sums(shares, local.real) / total
        along, across = (local.real - middle[..., None]) ** 2, local.imag**2 * batch.weights[:, None]
        width = np.sqrt(weighted_sums(shares, across) / np.maximum(total - batch.unknowns, 0.5))
        width = np.maximum(width, self.least_width[:, None])
        variance = np.maximum(weighted_sums(shares, along) / total, self.least_width[:, None] ** 2)
        blob = np.sqrt((variance + width**2) / 2)
        shape = np.interp(weighted_sums(shares, along**2) / total / variance / variance, KURTOSES, SHAPES)
        ridges = Ridges(
            total,
            origin + middle * direction,
            direction,
            np.where(obeys, width, blob),
            np.where(obeys, np.sqrt(variance), blob),
            shape,
            obeys,
        )
        return replace(self, ridges=ridges, on_ridges=ridges.densities(batch, along, across))

    def refined(self, steps: int, settled: float) -> Mixture:
        """After steps of EM. A group stops once a step gains it less than `settled` nats."""
        mixture, before = self, np.full(len(self.batch), np.inf)
        for step in range(steps):
            score = mixture.score
            is_moving = np.abs(score - before) > settled
            if not is_moving.all():
                if is_moving.any():
                    mixture.put(is_moving, mixture.take(is_moving).refined(steps - step, settled))
                break
            mixture, before = mixture.with_ridges(mixture.shares, mixture.ridges.obeys), score
        return mixture

    def put(self, rows: Any, other: Mixture) -> None:
        for mine, theirs in zip((*self.ridges, self.on_ridges), (*other.ridges, other.on_ridges)):
            mine[rows] = theirs

    def spread_over(self, batch: Batch) -> Mixture:
        """The same mixture at all the points, of which its own were a sample."""
        ridges = self.ridges._replace(total=self.ridges.total * (batch.sizes / self.batch.sizes)[:, None])
        local = ridges.local(batch.points)
        on_ridges = ridges.densities(batch, local.real**2, local.imag**2 * batch.weights[:, None])
        return replace(self, batch=batch, ridges=ridges, on_ridges=on_ridges)
