"""Which chains are rings."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, segment_distance
from ..base.chains import Chains
from ..base.options import Closing, FitOptions, Role
from ..base.results import Reason
from ..model.evidence import shows_noise
from ..model.priors import PRIORS
from ..model.turns import Turns

CLOSE = 2.5  # in ordinary steps; the ends of a noisy ring are no farther apart
SAME_SHOT = 0.02  # of an ordinary step; in a survey of corners, the first was shot again
WIDE_OPENING = 0.5  # of the ring's width
ONE_STEP, NARROWING = 1.25, 0.8  # an opening of about one step may be this share of it; that of a U is all of it
ENDS = 3  # points at each end, any of which may be a blunder
ROUND = 8  # evenly spaced points; fewer may be the corners of a figure that is open on one side
LONGEST_OVERLAP = 0.25  # of the points


def close_rings(chains: Chains, options: FitOptions, reason: Ints) -> Chains:
    """Flag the rings. A last point that repeats the first is marked in `reason`, and points past it are folded in.

    Those of a filtered log are marked instead, since their other slow error would make a zigzag.
    """
    if options.closing == Closing.NEVER or not len(chains):
        return chains
    first, last = chains.offsets[:-1], chains.offsets[1:] - 1
    repeats = (chains.points[first] == chains.points[last]) & (chains.sizes >= 4)
    is_ring = repeats | ((options.closing == Closing.ALWAYS) & (chains.sizes >= 3))
    order, is_spare = np.arange(len(chains.points)), np.zeros(len(chains.points), bool)

    # Cheap first: a ring's ends are nearer to each other than both are to its middle.
    start, middle, end = chains.points[np.array([first, (first + last) // 2, last])]
    extent = np.minimum(np.abs(middle - start), np.abs(middle - end))
    hopeful = np.flatnonzero(~repeats & (chains.sizes >= 4) & (np.abs(end - start) < 1.5 * extent))
    if len(hopeful):
        members = runs.ranges(first[hopeful], chains.sizes[hopeful])
        closes, inner_order, tail = ends_meet(chains.take(hopeful), options)
        is_ring[hopeful] |= closes
        order[members] = members[inner_order]
        is_spare[members[tail]] = True
        is_spare &= runs.spread(_drift(chains) > 0, chains.offsets) & (chains.role == Role.NONE)
    if not is_ring.any():
        return chains

    role = chains.role.copy()
    role[first[repeats]] = np.maximum(role[first], role[last])[repeats]
    is_spare[last[repeats]] = True
    reason[chains.source[is_spare]] = Reason.DUPLICATE
    return replace(chains, is_ring=is_ring, role=role).with_points(order, chains.offsets).keeping(~is_spare[order])


def ends_meet(chains: Chains, options: FitOptions) -> tuple[Bools, Ints, Ints]:
    """Whether each chain's ends meet around some area; an order of the points that undoes any overlap; and its tail."""
    points, offsets = chains.points, chains.offsets
    first, last = offsets[:-1], offsets[1:] - 1
    following = points[runs.following(offsets)]
    step = runs.quantiles(np.abs(following - points), offsets, 0.85)
    extent = runs.maxima(np.abs(points - runs.spread(points[first], offsets)), offsets)
    # A path that comes back the way it went, or along the other side of the road, is no ring.
    width = _width(points, offsets)
    misclosure = np.abs(points[first] - points[last])
    is_shot_again = (misclosure < PRIORS.worst_survey) & (width > PRIORS.outlier * PRIORS.worst_survey)
    is_shot_again &= width > PRIORS.sharpest_curve / 8 * step  # a chord of a curve strays less
    is_wide = (width > np.minimum(step, extent / 10)) | is_shot_again

    # Walked past the start: the first point lies on the tail, and the last on the head.
    span = np.maximum((LONGEST_OVERLAP * chains.sizes).astype(np.intp), 1)
    passed, to_tail = _nearest(points, last + 1 - span, span, points[first])
    reached, to_head = _nearest(points, first, span, points[last])
    is_noisy = np.full(len(chains), bool(options.noise))
    inward = np.arange(ENDS)[:, None] * (chains.sizes >= 8 * ENDS)
    gap = np.abs(points[first + inward][:, None] - points[last - inward]).min(axis=(0, 1))
    near = np.flatnonzero(is_wide & (np.minimum(gap, to_tail) <= CLOSE * step))
    if options.noise is None and len(near):
        asked = chains.take(near)
        is_noisy[near] = shows_noise(asked.points, asked.offsets)
    is_dense = is_noisy | (chains.sizes >= ROUND) & (_evenness(np.abs(following - points), offsets) < 1.5)
    # Shots along the sides of a figure, however few, show that it was walked round.
    turns = Turns(points, offsets)
    is_dense |= turns.count(turns.is_inner & ~turns.is_straight & (np.abs(turns.angle) < PRIORS.flattest_corner)) > 1
    opening = np.maximum(WIDE_OPENING * width, np.minimum(ONE_STEP * step, NARROWING * width))
    reach = np.where(is_dense, np.minimum(CLOSE * step, opening), SAME_SHOT * step)
    drift = np.minimum(_drift(chains), width / 4)
    reach = np.minimum(np.maximum(reach, drift), options.max_gap or np.inf)
    closes = is_wide & (np.where(is_noisy, gap, misclosure) <= reach)

    # Shots that show no error have walked past the start only if they keep to the very same path.
    is_on_path = np.minimum(to_tail, to_head) < PRIORS.worst_survey
    midway = _nearest(points, first, span, points[(passed + last) // 2])[1]
    play = np.maximum(reach / 2 * (is_noisy | is_on_path & is_dense), drift)
    overlaps = np.max([to_tail, to_head, midway], axis=0) <= play
    overlaps &= is_wide & (passed < last) & (reached > first)
    overlaps &= ((points[last] - points[passed]) * (points[reached] - points[first]).conj()).real > 0
    place = np.arange(len(points), dtype=float)
    count = (last + 1 - passed)[overlaps]
    tail = runs.ranges(passed[overlaps], count)
    head, size = np.repeat(first[overlaps], count), np.repeat((reached + 2 - first)[overlaps], count)
    place[tail] = _place_along(
        points, head, size, points[tail], np.repeat(passed[overlaps], count), tail, np.repeat(count, count)
    )
    return closes | overlaps, np.argsort(place, kind="stable"), tail


def _drift(chains: Chains) -> Floats:
    """The most that a receiver's error has changed by when it comes round, if its filter hides that from its steps."""
    return 2 * PRIORS.outlier * chains.bias * (chains.noise > 0)


def _width(points: Points, offsets: Ints) -> Floats:
    """How far apart the way out and the way back are, at a few places; unlike area, it suits a figure of eight."""
    first, size = offsets[:-1], runs.sizes_of(offsets)
    widths = [_nearest(points, first + size // 2, size - size // 2, points[first + size * k // 6])[1] for k in (1, 2)]
    return np.maximum(*widths)


def _evenness(steps: Floats, offsets: Ints) -> Floats:
    """The longest step of each run, the closing one included, over the median."""
    return runs.maxima(steps, offsets) / runs.quantiles(steps, offsets)


def _nearest(points: Points, starts: Ints, sizes: Ints, targets: Points) -> tuple[Ints, Floats]:
    """In each range of points, the one nearest to its target, and how near the path comes there."""
    at, offsets = runs.ranges(starts, sizes), runs.offsets_of(sizes)
    best = at[runs.argmaxima(-np.abs(points[at] - runs.spread(targets, offsets)), offsets)]
    sides = points[np.clip([best - 1, best + 1], starts, starts + sizes - 1)]
    return best, segment_distance(targets, sides, points[best]).min(axis=0)


def _place_along(
    points: Points, head: Ints, size: Ints, targets: Points, passed: Ints, tail: Ints, count: Ints
) -> Floats:
    """Each target's place among the points of its head, as a fractional index."""
    guess = head + (tail - passed) * size // count
    low, high = np.maximum(guess - 32, head), np.minimum(guess + 32, head + size)
    nearest, _ = _nearest(points, low, high - low, targets)
    heading = points[nearest + 1] - points[np.maximum(nearest - 1, head)]
    ahead = ((targets - points[nearest]) * heading.conj()).real / (np.abs(heading) ** 2 + 1e-30)
    return nearest + np.clip(ahead, -0.49, 0.49)
