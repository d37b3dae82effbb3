"""A track cut into pieces, each with a free regression line, and what a cut between two of them costs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, squared
from ..base.chains import FREE
from ..geometry.moments import Moments
from ..model.noise import CLEAR_STEP
from .model import VERTEX_PRICE, Track

ARM = 4  # points on each side that show a reversal
REVERSAL = np.cos(np.radians(150))
CLEAR_ARM = 5.0  # in noise
# A chance bend in the last few points would drag a junction along the lines that pass through it.
NEAR_JUNCTION, NEAR_JUNCTION_PRICE = 10, 8.0  # points, and chi-square
ROUNDING = 1e-14  # share of a sum of squares that arithmetic may have lost


@dataclass(frozen=True)
class Pieces:
    offsets: Ints  # (pieces + 1,) into the track; no piece spans two chains
    moments: Moments

    @classmethod
    def of(cls, track: Track, offsets: Ints) -> Pieces:
        return cls(offsets, Moments.of_runs(track.points, offsets, track.weights))

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass(frozen=True)
class Pricing:
    """The rules for cutting one track. A cut is known by the index of the point after it."""

    track: Track
    may_reverse: Bools  # (chains,)
    corners: Ints  # points at which the caller wants a vertex

    @cached_property
    def chain(self) -> Ints:
        """(n,) the chain of each point."""
        return runs.run_of_member(self.track.offsets)

    @cached_property
    def is_reversal(self) -> Bools:
        """(n,) where the path turns back on itself, which no distance from a line would reveal."""
        track, points = self.track, self.track.points
        stride = points[ARM:] - points[:-ARM]
        at = np.flatnonzero((stride[ARM:] * stride[:-ARM].conj()).real < 0) + ARM
        first, last = runs.bounds_at(at, track.offsets)
        at = at[(at - ARM >= first) & (at + ARM <= last) & self.may_reverse[self.chain[at]]]
        into, out = stride[at - ARM], stride[at]
        # Both halves of each arm must agree, so that a jump along the line is no reversal.
        halves = np.diff(points[at + np.arange(-ARM, ARM + 1, ARM // 2)[:, None]], axis=0)
        confirmed = ((halves * np.array([into, into, out, out]).conj()).real > 0).all(axis=0)
        shorter = np.minimum(squared(into), squared(out)) * track.weights[at]
        is_clear = shorter > CLEAR_ARM**2
        at = at[confirmed & is_clear & ((out * into.conj()).real < REVERSAL * np.abs(out * into))]
        is_reversal = np.zeros(len(points), bool)
        is_reversal[self.corners] = True
        if len(at):
            turns = runs.offsets_at(np.r_[True, np.diff(at) > 2])
            outward = runs.spread(runs.sums(stride[at - ARM] - stride[at], turns), turns)
            advance = ((points[at] - runs.spread(points[at[turns[:-1]]], turns)) * outward.conj()).real
            is_reversal[at[runs.argmaxima(advance, turns)]] = True
        return is_reversal

    @cached_property
    def is_fixed(self) -> Bools:
        """(n + 1,) the cuts that are always made."""
        is_fixed = np.append(self.is_reversal | self.track.held, True)
        is_fixed[self.track.offsets] = True
        return is_fixed

    @cached_property
    def meets(self) -> Bools | None:
        """(2, chains) the ends at junctions, if there are any."""
        meets = self.track.junctions.T != FREE
        return meets if meets.any() else None

    def price(self, start: Ints, cut: Ints, end: Ints) -> Floats:
        """The chi-square that a cut must save between the points from `start` up to `end`."""
        chain = self.chain[start]
        # Longer stretches offer chance more places for a corner, and so do precise shots.
        price = VERTEX_PRICE * self.track.redundancy[chain] + 2 * np.log1p((end - start) / 200)
        price += np.log(np.maximum((self.track.reach[cut] / CLEAR_STEP) ** 2 * self.track.weights[cut], 1))
        if self.meets is not None:
            to_ends = np.array([cut - self.track.offsets[chain], self.track.offsets[chain + 1] - cut])
            price += NEAR_JUNCTION_PRICE * ((to_ends <= NEAR_JUNCTION) & self.meets[:, chain]).any(axis=0)
        return price

    def step_between(self, left: Moments, right: Moments, cut: Ints) -> Floats:
        """How far the lines on both sides of a cut fail to meet there, in standard errors, leftward positive."""
        points = self.track.points
        half = (points[cut] - points[cut - 1]) / 2
        middle = points[cut] - half
        out_of, into = left.direction.conj(), right.direction.conj()
        on_left, on_right = (middle - left.centre) * out_of, (middle - right.centre) * into
        between = out_of * into.conj()
        is_acute = between.real * on_left.real * on_right.real > 0
        apart = on_left.imag - np.copysign(1, between.real) * on_right.imag
        # The points on both sides of a sharp corner can be close together, and yet far from its tip.
        room = np.where(is_acute, 2 * self.track.reach[cut], np.abs(half) + self.track.weights[cut] ** -0.5)
        beyond = np.maximum(np.abs(apart) - np.abs(between.imag) * room, 0)
        variance = position_variance(left, on_left.real) + position_variance(right, on_right.real)
        return np.copysign(beyond / np.sqrt(variance), apart * on_left.real)

    def joint_cost(self, left: Moments, right: Moments, cut: Ints, price: Floats) -> Floats:
        """What joining two free lines adds: they bend to meet, or take a second vertex, whichever is cheaper."""
        return np.minimum(self.step_between(left, right, cut) ** 2, price)


def position_variance(line: Moments, along: Floats) -> Floats:
    """The variance of a fitted line's sideways position, at a distance from its centre."""
    return 1 / (line.weight + TINY) + along * along / (np.abs(line.square) + 1e-100)
