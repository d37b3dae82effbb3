"""One group's points as a mixture of a line, uniform clutter and round blobs, fitted by EM.

Densities are points per square metre, so the components' counts add up to the number of points.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gamma

from ..base.arrays import TINY, Bools, Floats, Points, squared, weighted_sums
from .batch import Batch, Lines

# Along the line, the density falls as exp(-|t|^shape): from a Gaussian to nearly flat with sharp ends.
SHAPES = np.geomspace(12, 2, 30)
KURTOSES = gamma(5 / SHAPES) * gamma(1 / SHAPES) / gamma(3 / SHAPES) ** 2
NEGLIGIBLE = -60.0  # exponents are clipped here, because exp is slow where it underflows
SETTLED = 0.01  # a step that gains less log likelihood than this ends the fit
LEAST_ELONGATION = 2  # a rounder component is a blob
SEARCH_COST = 5  # log likelihood; with the terms in `Ridges.cost`, what chance gives the best line in noise


class Ridges(NamedTuple):
    """Rival line components, each (k,)."""

    total: Floats  # of the points on it
    centre: Points
    direction: Points
    width: Floats  # standard deviation across, of a point of weight one
    spread: Floats  # standard deviation along
    shape: Floats

    @classmethod
    def of(cls, group: Batch, shares: Floats, least_width: float) -> Ridges:
        """The likeliest component for each row of `shares`, the part of each point that is on it."""
        total = shares.sum(axis=1) + TINY
        lines = group.fit(shares)
        local = lines.local(group.points)
        middle = np.sum(shares * local.real, axis=1) / total
        along = (local.real - middle[:, None]) ** 2
        across = np.sum(shares * group.weights * local.imag**2, axis=1) / np.maximum(total - group.unknowns, 0.5)
        width = np.maximum(np.sqrt(across), least_width)
        variance = np.maximum(np.sum(shares * along, axis=1) / total, width**2)
        kurtosis = np.sum(shares * along**2, axis=1) / total / variance**2
        centre = lines.origin + middle * lines.direction
        return cls(total, centre, lines.direction, width, np.sqrt(variance), np.interp(kurtosis, KURTOSES, SHAPES))

    @property
    def lines(self) -> Lines:
        return Lines(self.centre, self.direction)

    @property
    def is_elongated(self) -> Bools:
        return self.spread >= LEAST_ELONGATION * self.width

    def take(self, rows: Any) -> Ridges:
        return Ridges(*(values[rows] for values in self))

    def densities(self, group: Batch) -> Floats:
        """(k, n)"""
        local = self.lines.local(group.points)
        reach = self.spread * np.sqrt(gamma(1 / self.shape) / gamma(3 / self.shape))
        peak = self.total / (2 * reach * gamma(1 + 1 / self.shape) * np.sqrt(2 * np.pi) * self.width)
        exponent = local.imag**2 * group.weights * (-0.5 / self.width**2)[:, None]
        exponent -= np.minimum(np.abs(local.real) / reach[:, None], 10) ** self.shape[:, None]
        return peak[:, None] * np.sqrt(group.weights) * np.exp(np.maximum(exponent, NEGLIGIBLE))

    def cost(self, area: float) -> Floats:
        """The log of the number of such lines that could be told apart: a thin one has many rivals."""
        return np.log(1 + area / self.width**2) + 1.5 * np.log(1 + self.total) + SEARCH_COST


class Blobs(NamedTuple):
    """Round Gaussian components, each (b,)."""

    total: Floats
    centre: Points
    variance: Floats  # along one axis

    @classmethod
    def of(cls, points: Points, shares: Floats, least_width: float) -> Blobs:
        total = shares.sum(axis=1) + TINY
        centre = weighted_sums(shares, points) / total
        variance = np.sum(shares * squared(points - centre[:, None]), axis=1) / (2 * np.maximum(total - 1, 0.5))
        return cls(total, centre, np.maximum(variance, least_width**2))

    def take(self, rows: Any) -> Blobs:
        return Blobs(*(values[rows] for values in self))

    def joined(self, other: Blobs) -> Blobs:
        return Blobs._make(map(np.concatenate, zip(self, other)))

    def densities(self, points: Points) -> Floats:
        """(b, n)"""
        exponent = squared(points - self.centre[:, None]) * (-0.5 / self.variance)[:, None]
        return (self.total / (2 * np.pi * self.variance))[:, None] * np.exp(np.maximum(exponent, NEGLIGIBLE))

    def cost(self, area: float) -> Floats:
        return np.log(1 + area / self.variance) + 2 * np.log(1 + self.total) + 2


NO_RIDGE = Ridges(*np.ones((6, 0)))
NO_BLOBS = Blobs(*np.ones((3, 0)))


@dataclass(frozen=True)
class Mixture:
    group: Batch
    area: float  # that the clutter covers
    least_width: float
    clutter: float  # its number of points
    blobs: Blobs = NO_BLOBS
    ridge: Ridges = NO_RIDGE  # one, or none

    @cached_property
    def densities(self) -> tuple[Floats, Floats, Floats]:
        """At each point: of the ridge (0 or 1, n), of each blob (b, n), and in all (n,)."""
        absent = np.empty((0, self.group.size))
        ridge = self.ridge.densities(self.group) if len(self.ridge.total) else absent
        blobs = self.blobs.densities(self.group.points[0]) if len(self.blobs.total) else absent
        return ridge, blobs, ridge.sum(axis=0) + blobs.sum(axis=0) + self.clutter / self.area

    def score(self) -> float:
        """The log likelihood, less the cost of the components."""
        total = self.clutter + self.blobs.total.sum() + self.ridge.total.sum()
        likelihood = np.log(self.densities[2] * (self.group.size / total)).sum()
        return float(likelihood - self.blobs.cost(self.area).sum() - self.ridge.cost(self.area).sum())

    def refined(self, steps: int, settled: float = SETTLED) -> Mixture:
        mixture, before = self, np.inf
        for _ in range(steps):
            self.group.progress.check()
            ridge, blobs, density = mixture.densities
            likelihood = np.log(density).sum()
            if abs(likelihood - before) < settled:
                break
            before, share = likelihood, 1 / density
            mixture = replace(
                mixture,
                clutter=max(mixture.clutter / self.area * share.sum(), 0.5),
                blobs=Blobs.of(self.group.points[0], blobs * share, self.least_width) if len(blobs) else NO_BLOBS,
                ridge=Ridges.of(self.group, ridge * share, self.least_width) if len(ridge) else NO_RIDGE,
            )
        return mixture

    def scaled(self, factor: float) -> Mixture:
        """With every component's count multiplied, to make room for another or to suit more points."""
        return replace(
            self,
            clutter=self.clutter * factor,
            blobs=self.blobs._replace(total=self.blobs.total * factor),
            ridge=self.ridge._replace(total=self.ridge.total * factor),
        )
