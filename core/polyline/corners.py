"""Where the corners of a polyline lie among its shots, and what that tells of the survey."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, segment_distance
from ..model.noise import is_outlier
from ..model.priors import PRIORS
from .model import Model, Track

SLIDES = np.array([0, -1, 1, -2, 2, -3, 3])[:, None]
LONG_LOG = 3.0  # the odds of a log against a hand survey grow as this power of its shots
SUPPORT = 3  # shots that show a leg to be straight


class Gaps(NamedTuple):
    """Where each vertex lies among the points."""

    behind: Ints
    head: Ints  # the point after it
    standoff: Floats  # the cost of its standing off them
    is_shot: Bools  # it lies on a shot of a hand survey
    is_missed: Bools  # it lies well off those


def gaps_of(track: Track, model: Model) -> Gaps:
    points, vertices, count = track.points, model.vertices, runs.sizes_of(model.point_offsets)
    start, end, earlier = track.offsets[model.chain], track.offsets[model.chain + 1], earlier_segments(model)
    head = np.minimum(model.first_point, end - 1)
    # The joint fit may have slid it past a few of them.
    near = np.where(head > start, np.minimum(np.maximum(head + SLIDES, start + 1), end - 1), head)
    nearest = segment_distance(vertices, points[near - 1], points[near]).argmin(axis=0)
    first, head = head, np.where(model.is_last, head, near[nearest, np.arange(len(head))])
    behind, play = np.where(head > start, head - 1, end - 1), 2 * track.weights[head] ** -0.5
    # It stands off only as far as both its legs are known to be straight. A right angle is as good as one more shot.
    legs = np.array([np.arange(len(head)), earlier])
    known = np.abs(points[first + np.maximum(count - 1, 0)] - points[first])[legs].min(axis=0)
    is_square = np.abs(np.abs(model.elements.kink) - np.pi / 2) * known < 2 * play
    known *= count[legs].min(axis=0) + is_square >= SUPPORT
    cost = (segment_distance(vertices, points[behind], points[head]) / (known + play)) ** 2
    # Nor does a walker who keeps a pace take a much longer step round it.
    pace = (model.elements.length + model.elements.length[earlier]) / np.maximum(count + count[earlier], 1)
    pace = np.maximum(pace, np.abs(points[head] - points[behind]))
    apart = np.abs(vertices - points[np.array([behind, head])])
    cost += (np.maximum((apart.sum(axis=0) - play) / (pace + PRIORS.finest) - 1, 0) / PRIORS.paced_steps) ** 2
    is_inner, noise = inner_vertices(track, model), play / 2
    is_precise = is_inner & (noise < np.minimum(PRIORS.flattest_corner * pace, PRIORS.worst_survey))
    # A flat corner may lie far along its legs.
    noise = noise / np.maximum(np.abs(np.sin(model.elements.kink)), noise / (pace + noise))
    is_precise &= 2 * PRIORS.outlier * noise < pace
    miss, is_free = apart.min(axis=0), count[legs].min(axis=0) > 1  # a leg of one shot has its vertex there anyway
    odds = runs.sums(_odds_of_hand(miss, noise, pace) * (is_precise & is_free), model.offsets)
    is_sure = odds > LONG_LOG * np.log(np.maximum(runs.sizes_of(track.offsets) * PRIORS.corner_rate, 1))
    is_shot = is_precise & (odds > 0)[model.chain] & ~is_outlier(miss, 2 * noise * noise)
    is_missed = is_precise & is_sure[model.chain] & is_outlier(miss / 2, 2 * noise * noise)
    return Gaps(behind, head, cost * is_inner, is_shot, is_missed)


def _odds_of_hand(miss: Floats, noise: Floats, pace: Floats) -> Floats:
    """The log odds of each corner's nearest shot: a hand survey has one on most corners, and a log only by chance."""
    on_shot = pace / (np.sqrt(4 * np.pi) * noise) * np.exp(-np.square(np.minimum(miss / (2 * noise), 10)))
    return np.log(1 + PRIORS.shot_corners * (on_shot - 1))


def chamfered(track: Track, model: Model, gaps: Gaps) -> Model:
    """A surveyor who shoots the corners would have shot this one too, so the line goes straight from leg to leg."""
    is_whole = np.abs(track.index[gaps.head] - track.index[gaps.behind]) != 2  # or the shot that is left out may be it
    at = np.flatnonzero(gaps.is_missed & is_whole & (gaps.head == model.first_point))
    if not len(at):
        return model
    legs, shots = np.array([earlier_segments(model)[at], at]), track.points[np.array([gaps.behind[at], gaps.head[at]])]
    heading = model.elements.start_heading[legs]
    before, after = model.vertices[at] + heading * ((shots - model.vertices[at]) * heading.conj()).real
    vertices, opens = model.vertices.copy(), model.is_first[at]
    vertices[at], vertices[legs[0, opens] + 1] = after, after[opens]
    place = legs[0] + 1  # before a ring's last vertex, where the corner is its first
    return Model.straight(
        np.insert(vertices, place, before),
        model.offsets + runs.offsets_of(np.bincount(model.chain[at], minlength=len(track))),
        np.insert(model.first_point, place, model.first_point[place]),
    )


def shot_corners(track: Track, model: Model, gaps: Gaps) -> Floats:
    """(n,) on a hand survey, 1 for each vertex on a shot between legs that more shots confirm."""
    count = runs.sizes_of(model.point_offsets)
    return np.bincount(gaps.head, gaps.is_shot & (count + count[earlier_segments(model)] > SUPPORT), len(track.points))


def inner_vertices(track: Track, model: Model) -> Bools:
    return ~model.is_last & (~model.is_first | track.is_ring[model.chain])


def earlier_segments(model: Model) -> Ints:
    """(v,) the segment before each, round to the last of its line."""
    earlier = np.arange(len(model.vertices)) - 1
    earlier[model.offsets[:-1]] = model.offsets[1:] - 2
    return earlier
