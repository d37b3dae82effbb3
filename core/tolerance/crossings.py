"""Segments of a sketch that meet where the path that they stand for does not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, cross
from ..base.progress import Progress
from ..geometry.boxes import boxes_of, overlapping
from .path import Path, Sketch

ROUNDING = 64 * np.finfo(float).eps  # of the coordinates: nearer than this, other software may see a contact
TANGLE = 8  # crossings of one segment's own path, beyond which another one is not seen


@dataclass(frozen=True)
class Strokes(runs.Runs):
    """A sketch as it is drawn, in straights only."""

    points: Points
    offsets: Ints  # (chains + 1,)
    vertex: Ints  # for each point, the sketch's vertex at or before it


def groups_outside_tangles(path: Path, sketch: Sketch, group: Ints, progress: Progress) -> Ints:
    """Its chain's group for each point of the path, or -1 where the path crosses itself all over, as on laps.

    Such crossings grow with the square of the points, so they are counted on ever larger samples of what is left.
    """
    group, segments = group[path.owner], sketch.elements.segment_starts
    met = contacts(sketch.vertices[segments], sketch.vertices[segments + 1], group[sketch.anchors[segments]], progress)
    if all(count <= len(segments) for count in accumulate(len(first) for first, _ in met)):
        return group
    owner = runs.run_of_member(np.append(sketch.anchors, len(group)))
    for stride in 4 ** np.arange(int(np.log2(len(group))) // 2, 0, -1):
        edge = np.flatnonzero(~path.is_last & (group >= 0))
        is_sampled = np.arange(len(edge)) % stride == 0
        crossed = joined(contacts(path.guide[edge], path.guide[edge + 1], group[edge], progress, is_sampled))[0]
        group[np.bincount(owner[edge[crossed]], minlength=len(sketch.anchors))[owner] > TANGLE] = -1
    return group


def new_crossings(
    path: Path, sketch: Sketch, strokes: Strokes, changed: Bools, group: Ints, progress: Progress
) -> Ints:
    """(2, k) segments that newly meet another of their group, where one of the two has changed.

    `group` is per point of the path, and -1 where crossings do not matter.
    """
    chain, group = path.owner[sketch.anchors], group[sketch.anchors]
    segments = np.flatnonzero(~sketch.elements.is_last & (group >= 0))
    steps = strokes.steps[group[strokes.vertex[strokes.steps]] >= 0]
    start, end, drawn = strokes.points[steps], strokes.points[steps + 1], strokes.vertex[steps]
    first, second = drawn[joined(contacts(start, end, group[drawn], progress, changed[drawn]))]
    if not len(first):
        return np.array([first, second])

    # A crossing that the guide has as well may have slid onto a neighbouring segment.
    def around(segment: Ints) -> Ints:
        near = segment + np.array([[-1], [0], [1]])
        return np.where(chain[near] == chain[segment], np.maximum(near, 0), segment)

    owners = np.intersect1d(around(np.concatenate([first, second])), segments)
    sizes = sketch.anchors[owners + 1] - sketch.anchors[owners]
    edge, owner = runs.ranges(sketch.anchors[owners], sizes), np.repeat(owners, sizes)
    old = [np.zeros(0, np.intp)]
    for a, b in contacts(path.guide[edge], path.guide[edge + 1], group[owner], progress):
        a, b = owner[a], owner[b]
        old.append(np.unique(np.concatenate([a * len(chain) + b, b * len(chain) + a])[np.tile(a != b, 2)]))
    keys = around(first)[:, None] * len(chain) + around(second)
    is_new = ~np.isin(keys, np.concatenate(old)).any(axis=(0, 1))
    return np.array([first, second])[:, is_new]


def contacts(
    start: Points, end: Points, group: Ints, progress: Progress, among: Bools | None = None
) -> Iterator[tuple[Ints, Ints]]:
    """Batches of pairs of segments that have more in common than an end. With `among`, one of each pair is of those."""
    rounding = ROUNDING * np.maximum(np.abs(start), np.abs(end))
    boxes = boxes_of(start, end, rounding)
    if group.any():  # set the groups side by side
        boxes[::2] += group * (2 * np.ptp(boxes[::2]))
    chosen = None if among is None or 2 * among.sum() > len(among) else np.flatnonzero(among)
    for first, second in overlapping(boxes, None if chosen is None else boxes[:, chosen]):
        progress.check()
        second = second if chosen is None else chosen[second]
        meet = (first != second) & _meet(start[first], end[first], start[second], end[second], rounding[first])
        yield first[meet], second[meet]


def _meet(a: Points, b: Points, c: Points, d: Points, rounding: Floats) -> Bools:
    """Whether segments ab and cd, whose boxes overlap, cross, touch or run along each other."""
    along, other = b - a, d - c
    margin, other_margin = rounding * np.abs(along), rounding * np.abs(other)
    c_side, d_side = _side(cross(along, c - a), margin), _side(cross(along, d - a), margin)
    a_side, b_side = _side(cross(other, a - c), other_margin), _side(cross(other, b - c), other_margin)
    same_way, opposite_ways = (a == c) | (b == d), (a == d) | (b == c)
    heading = (along * other.conj()).real
    is_aligned = ((c_side | d_side) == 0) | ((a_side | b_side) == 0)
    folds = is_aligned & ((same_way & (heading > 0)) | (opposite_ways & (heading < 0)))
    straddles = (c_side * d_side <= 0) & (a_side * b_side <= 0) & (a != b) & (c != d)
    return np.where(same_way | opposite_ways, folds, straddles)


def _side(area: Floats, margin: Floats) -> Ints:
    return (area > margin).view(np.int8) - (area < -margin).view(np.int8)


def joined(batches: Iterator[tuple[Ints, Ints]]) -> Ints:
    return np.concatenate([np.zeros((2, 0), np.intp), *map(np.array, batches)], axis=1)
