"""Where a sketch of a network of borders is not arranged as the borders are.

Without new crossings, with the same order of lines around each junction, with each ring the same way round and
with each island on its own side, the sketch has the same neighbours, gaps and overlaps as the borders.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..base.parallel import blocks_of
from ..base.progress import Progress
from ..geometry.boxes import boxes_of, overlapping
from ..tolerance.crossings import Strokes, contacts, joined, new_crossings
from ..tolerance.generalizing import networks
from ..tolerance.path import Path, Sketch, cross
from .cutting import Network

AREA_FACTOR = 1.25  # a ring keeps its area to within this factor
BATCH = 500_000  # edges tested against islands at a time


@dataclass(frozen=True)
class Topology:
    path: Path  # in the layer's coordinates
    network: Network
    areas: Floats  # (outlines,) zero for a line
    draw: Callable[[Sketch], Strokes]
    keeps_overlaps: bool
    progress: Progress

    def faults(self, sketch: Sketch, changed: Bools) -> Ints:
        """As a `FaultFinder`."""
        strokes = self.draw(sketch)
        steps = strokes.steps
        collapsed = strokes.vertex[steps[strokes.points[steps] == strokes.points[steps + 1]]]
        alone = np.concatenate(
            [collapsed, self._distorted_rings(sketch, strokes), self._jumped_islands(sketch, strokes)]
        )
        crossed = new_crossings(self.path, sketch, strokes, changed, np.zeros_like(self.path.chain), self.progress)
        found = np.hstack([np.array([alone, alone]), crossed, self._lost_overlaps(sketch, strokes)])
        return np.hstack([found, self._twisted_junctions(strokes, found)])

    def _lost_overlaps(self, sketch: Sketch, strokes: Strokes) -> Ints:
        """For two borders that no longer cross, the segments that stand for one of their crossings."""
        edges, count = self._overlaps, len(self.network)
        pairs, first = np.unique(self.path.chain[edges[0]] * count + self.path.chain[edges[1]], return_index=True)
        chain = sketch.elements.line[strokes.vertex]
        steps = strokes.steps[np.isin(chain[strokes.steps], self.path.chain[edges])]
        still = chain[self._crossings(strokes.points, steps)]
        return (
            np.searchsorted(sketch.anchors, edges[:, first[~np.isin(pairs, still[0] * count + still[1])]], "right") - 1
        )

    @cached_property
    def _overlaps(self) -> Ints:
        """(2, k) edges of different rings that cross."""
        is_asked = self.keeps_overlaps & (self.network.least(self.areas == 0) == 0)
        edges = self._crossings(self.path.guide, np.flatnonzero(is_asked[self.path.chain] & ~self.path.is_last))
        return edges[:, self.path.chain[edges[0]] != self.path.chain[edges[1]]]

    def _crossings(self, points: Points, steps: Ints) -> Ints:
        return np.sort(steps[joined(contacts(points[steps], points[steps + 1], 0 * steps, self.progress))], axis=0)

    def _twisted_junctions(self, strokes: Strokes, known: Ints) -> Ints:
        """Pairs of segments that have changed places around a junction, where no `known` fault explains that."""
        segment = strokes.vertex[np.column_stack([strokes.offsets[:-1], strokes.offsets[1:] - 2])].ravel()
        following, junction = self._next_around(strokes.points, strokes.offsets), self.path.junctions.ravel()
        is_explained = np.isin(junction, junction[np.isin(segment, known)])
        return np.array([segment, segment[following]])[:, (following != self._first_next_around) & ~is_explained]

    @cached_property
    def _first_next_around(self) -> Ints:
        return self._next_around(self.path.guide, self.path.offsets)

    def _next_around(self, points: Points, offsets: Ints) -> Ints:
        """For each chain end, the next one anticlockwise at its junction."""
        first, last = offsets[:-1], offsets[1:] - 1
        heading = np.angle(np.column_stack([points[first + 1] - points[first], points[last - 1] - points[last]]))
        junction = self.path.junctions.ravel()
        order = np.lexsort((heading.ravel(), junction))
        following = order[runs.following(runs.offsets_of_labels(junction[order]))]
        return following[np.argsort(order)]

    def _distorted_rings(self, sketch: Sketch, strokes: Strokes) -> Ints:
        """Of each ring whose area has changed too much, the segments that did most to change it."""
        network, gain = self.network, self._gains(sketch, strokes)
        sign = np.where(network.is_reversed, -1, 1)
        change = runs.sums(sign * runs.sums(gain, sketch.offsets)[network.chain], network.piece_offsets)
        factor = 1 + np.divide(change, self.areas, out=np.zeros(len(change)), where=self.areas != 0)
        piece = np.flatnonzero(runs.spread((factor < 1 / AREA_FACTOR) | (factor > AREA_FACTOR), network.piece_offsets))
        sizes = runs.sizes_of(sketch.offsets)[network.chain[piece]] - 1
        segment, piece = runs.ranges(sketch.offsets[network.chain[piece]], sizes), np.repeat(piece, sizes)
        ring = runs.run_at(piece, network.piece_offsets)
        blame, rings = gain[segment] * sign[piece] * np.sign(change[ring]), runs.offsets_of_labels(ring)
        return segment[2 * blame >= runs.spread(runs.maxima(blame, rings), rings)]

    def _gains(self, sketch: Sketch, strokes: Strokes) -> Floats:
        """For each vertex, the area that its segment has added on its left."""
        path, first = self.path, np.searchsorted(strokes.vertex, np.arange(len(sketch.anchors)))
        origin = path.guide[path.offsets[:-1]]
        old = path.guide - runs.spread(origin, path.offsets)
        new = strokes.points - runs.spread(origin, strokes.offsets)
        gain = np.add.reduceat(cross(new, np.roll(new, -1)), first) - np.diff(
            cross(old[sketch.anchors], new[first]), append=0
        )
        return (gain - np.add.reduceat(cross(old, np.roll(old, -1)), sketch.anchors)) * ~sketch.elements.is_last / 2

    @cached_property
    def _islands(self) -> tuple[Ints, Ints]:
        """The connected part of the network that each chain is in, and a chain of each part."""
        part = networks(self.path.junctions)
        return part, np.unique(part, return_index=True)[1]

    def _jumped_islands(self, sketch: Sketch, strokes: Strokes) -> Ints:
        """A part has changed sides if a chain swept over its first point, or that point moved across, but not both."""
        path, (part, leader) = self.path, self._islands
        if len(leader) == 1:
            return leader[:0]
        segments = sketch.elements.segment_starts
        was, now = path.guide[path.offsets[leader]], strokes.points[strokes.offsets[leader]]
        # Each segment's sliver: out along its guide, and back along its strokes.
        first = np.searchsorted(strokes.vertex, segments)
        counts = np.searchsorted(strokes.vertex, segments + 1) - first + 1
        guide_boxes = _boxes_of_runs(path.guide, sketch.anchors[segments], sketch.anchors[segments + 1])
        own_boxes = _boxes_of_runs(strokes.points, first, first + counts - 1)
        boxes = np.vstack([np.minimum(guide_boxes, own_boxes)[:2], np.maximum(guide_boxes, own_boxes)[2:]])

        found = [np.zeros((3, 0), np.intp)]
        for slivers, islands in overlapping(boxes, boxes_of(was, now)):
            foreign = part[path.chain[sketch.anchors[segments[slivers]]]] != islands
            slivers, islands = slivers[foreign], islands[foreign]
            sizes = sketch.anchors[segments[slivers] + 1] - sketch.anchors[segments[slivers]]
            for batch in blocks_of(runs.offsets_of(sizes), BATCH):
                self.progress.check()
                sliver, island = slivers[batch], islands[batch]
                index, spans = sketch.spans(segments[sliver], segments[sliver] + 1)
                old, new = path.guide[index], strokes.points[runs.ranges(first[sliver], counts[sliver])]
                bounds = runs.offsets_of(counts[sliver])
                is_swept = _rays_cross(was[island], old, spans) ^ _rays_cross(was[island], new, bounds)
                for old_end, new_end in (spans[:-1], bounds[:-1]), (spans[1:] - 1, bounds[1:] - 1):
                    is_swept ^= _ray_crosses(old[old_end] - was[island], new[new_end] - was[island])
                has_crossed = _moves_cross(was[island], now[island], new, bounds)
                found.append(np.array([segments[sliver], island, has_crossed])[:, is_swept ^ has_crossed])
        segment, island, has_crossed = np.concatenate(found, axis=1)
        keys = path.chain[sketch.anchors[segment]] * len(leader) + island
        _, pair, times = np.unique(keys, return_inverse=True, return_counts=True)
        jumped = times[pair] % 2 == 1
        return np.concatenate([segment[jumped], sketch.offsets[leader[island[jumped & (has_crossed > 0)]]]])


def _boxes_of_runs(points: Points, first: Ints, last: Ints) -> Floats:
    """(4, runs) around the points from each `first` to its `last`, where each run reaches up to the next."""
    low = np.minimum.reduceat(points.real, first) + 1j * np.minimum.reduceat(points.imag, first)
    high = np.maximum.reduceat(points.real, first) + 1j * np.maximum.reduceat(points.imag, first)
    return np.vstack([boxes_of(low, points[last])[:2], boxes_of(high, points[last])[2:]])


def _ray_crosses(start: Points, end: Points) -> Bools:
    """Whether each edge crosses the ray that runs east from the origin."""
    return ((start.imag > 0) != (end.imag > 0)) & (cross(start, end) * (end.imag - start.imag) > 0)


def _rays_cross(origin: Points, points: Points, offsets: Ints) -> Bools:
    """Whether each line crosses the ray that runs east from its origin an odd number of times."""
    local = points - runs.spread(origin, offsets)
    return _is_odd(_ray_crosses(local, np.roll(local, -1)), offsets)


def _moves_cross(was: Points, now: Points, points: Points, offsets: Ints) -> Bools:
    """Whether each line crosses the step from `was` to `now` an odd number of times."""
    start, move = points - runs.spread(was, offsets), runs.spread(now - was, offsets)
    end = np.roll(start, -1)
    straddles = (cross(move, start) > 0) != (cross(move, end) > 0)
    return _is_odd(straddles & ((cross(start, end) > 0) != (cross(start - move, end - move) > 0)), offsets)


def _is_odd(per_edge: Bools, offsets: Ints) -> Bools:
    per_edge[offsets[1:] - 1] = False
    return runs.reduce(np.logical_xor, per_edge, offsets, False)
