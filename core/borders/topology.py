"""Where a sketch of a network of borders is not arranged as the borders are.

Without new crossings, with the same order of lines around each junction, with each ring the same way round and
with each island on its own side, the sketch has the same neighbours, gaps and overlaps as the borders.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, cross
from ..base.parallel import blocks_of
from ..base.progress import Progress
from ..geometry.boxes import boxes_of, overlapping
from ..geometry.graphs import networks
from ..geometry.paths import ends_of
from ..tolerance.crossings import Strokes, contacts, joined, new_crossings
from ..tolerance.path import Path, Sketch
from .anchoring import Guide
from .cutting import Network, next_around

AREA_FACTOR = 1.25  # a ring keeps its area to within this factor
STUB = 0.1  # of its old length
BATCH = 500_000  # edges tested against islands at a time


def with_stubs_unturned(guide: Guide, sketch: Sketch, fixed: Bools) -> Sketch:
    """Where four borders meet, a raster has two junctions a cell apart, which the fit may take past each other.

    Such a pair keeps its fitted middle and its old direction, so that no detail has to come back around it.
    """
    (nodes, node), ends = guide.nodes_of(sketch), ends_of(sketch.offsets)
    ends = ends[(np.diff(ends)[:, 0] == 1) & ~fixed[sketch.anchors[ends]].any(axis=1)].T
    old, new = (np.diff(own, axis=0)[0] for own in (guide.drawn.guide[sketch.anchors[ends]], nodes[node[ends]]))
    is_turned = (new * old.conj()).real < 0
    moved, pairs = nodes.copy(), node[ends[:, is_turned]]
    moved[pairs] = nodes[pairs].mean(axis=0) + np.outer([-STUB, STUB], old[is_turned]) / 2
    return guide.with_nodes(sketch, nodes[node], moved[node])


@dataclass(frozen=True)
class Topology:
    guide: Guide
    network: Network
    areas: Floats  # (outlines,) zero for a line
    keeps_overlaps: bool
    progress: Progress

    @property
    def path(self) -> Path:
        return self.guide.drawn

    def faults(self, sketch: Sketch, changed: Bools) -> Ints:
        """As a `FaultFinder`."""
        strokes = self.guide.stroke(sketch)[0]
        steps = strokes.steps
        collapsed = strokes.vertex[steps[strokes.points[steps] == strokes.points[steps + 1]]]
        alone = np.append(collapsed, self._distorted_rings(sketch, strokes))
        crossed = new_crossings(self.path, sketch, strokes, changed, np.zeros_like(self.path.owner), self.progress)
        parted, jumped = self._lost_overlaps(sketch, strokes), self._jumped_islands(sketch, strokes)
        found = np.hstack([np.array([alone, alone]), crossed, parted, jumped])
        return np.hstack([found, self._twisted_junctions(strokes, found)])

    def _lost_overlaps(self, sketch: Sketch, strokes: Strokes) -> Ints:
        """For two borders that no longer cross, the segments that stand for one of their crossings."""
        edges, count = self._overlaps, len(self.network)
        pairs, first = np.unique(self.path.owner[edges[0]] * count + self.path.owner[edges[1]], return_index=True)
        chain = sketch.elements.line[strokes.vertex]
        steps = strokes.steps[np.isin(chain[strokes.steps], self.path.owner[edges])]
        still = chain[self._crossings(strokes.points, steps)]
        lost = first[~np.isin(pairs, still[0] * count + still[1])]
        return runs.run_at(edges[:, lost], sketch.anchors)

    @cached_property
    def _overlaps(self) -> Ints:
        """(2, k) edges of different rings that cross."""
        is_asked = self.keeps_overlaps & (self.network.least(self.areas == 0) == 0)
        edges = self._crossings(self.path.guide, np.flatnonzero(is_asked[self.path.owner] & ~self.path.is_last))
        return edges[:, self.path.owner[edges[0]] != self.path.owner[edges[1]]]

    def _crossings(self, points: Points, steps: Ints) -> Ints:
        return np.sort(steps[joined(contacts(points[steps], points[steps + 1], 0 * steps, self.progress))], axis=0)

    def _twisted_junctions(self, strokes: Strokes, known: Ints) -> Ints:
        """Pairs of segments that have changed places around a junction, where no `known` fault explains that."""
        segment = strokes.vertex[ends_of(strokes.offsets) - [0, 1]].ravel()
        following, junction = self._next_around(strokes.points, strokes.offsets), self.path.junctions.ravel()
        is_explained = np.isin(junction, junction[np.isin(segment, known)])
        has_changed = following != self._next_around(self.path.guide, self.path.offsets)
        return np.array([segment, segment[following]])[:, has_changed & ~is_explained]

    def _next_around(self, points: Points, offsets: Ints) -> Ints:
        """For each chain end, the next one anticlockwise at its junction."""
        ends = ends_of(offsets)
        return next_around(self.path.junctions.ravel(), (points[ends + np.array([1, -1])] - points[ends]).ravel())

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
        gain = np.add.reduceat(cross(new, np.roll(new, -1)), first)
        gain -= np.add.reduceat(cross(old, np.roll(old, -1)), sketch.anchors)
        return (gain - np.diff(cross(old[sketch.anchors], new[first]), append=0)) * ~sketch.elements.is_last / 2

    @cached_property
    def _islands(self) -> tuple[Ints, Ints]:
        """The connected part of the network that each chain is in, and a chain of each part."""
        part = networks(self.path.junctions)
        return part, np.unique(part, return_index=True)[1]

    def _jumped_islands(self, sketch: Sketch, strokes: Strokes) -> Ints:
        """(2, k) a segment, and the first of another part which is now on its chain's other side.

        Seen from that part's first point, the old chain and the new one then enclose it.
        """
        path, (part, leader) = self.path, self._islands
        segments, found = sketch.elements.segment_starts, [np.zeros((2, 0), np.intp)]
        if len(leader) == 1:
            return found[0]
        was, now = path.guide[path.offsets[leader]], strokes.points[strokes.offsets[leader]]
        first, chain = np.searchsorted(strokes.vertex, np.arange(len(sketch.anchors))), sketch.elements.line
        old, new = _boxes_between(path.guide, sketch.anchors), _boxes_between(strokes.points, first)
        boxes = np.vstack([np.minimum(old, new)[:2], np.maximum(old, new)[2:]])[:, segments]
        for at, island in overlapping(boxes, boxes_of(was, now)):
            pairs = np.array([segments[at], island])[:, part[chain[segments[at]]] != island]
            for batch in blocks_of(runs.offsets_of(np.diff(sketch.anchors)[pairs[0]]), BATCH):
                self.progress.check()
                segment, island = pairs[:, batch]
                is_odd, old_ends = _crosses_ray(path.guide, sketch.anchors, segment, was[island])
                is_now_odd, new_ends = _crosses_ray(strokes.points, first, segment, now[island])
                is_odd ^= is_now_odd ^ np.logical_xor(*_ray_crosses(old_ends, new_ends))
                found.append(pairs[:, batch][:, is_odd])
        segment, island = np.hstack(found)
        _, pair, times = np.unique(chain[segment] * len(leader) + island, return_inverse=True, return_counts=True)
        return np.array([segment, sketch.offsets[leader[island]]])[:, times[pair] % 2 == 1]


def _boxes_between(points: Points, bounds: Ints) -> Floats:
    """As `boxes_of`, around the points from each bound up to and including the next."""
    boxes = boxes_of(points, np.roll(points, -1))
    return np.vstack([np.minimum.reduceat(boxes[:2], bounds, axis=1), np.maximum.reduceat(boxes[2:], bounds, axis=1)])


def _crosses_ray(points: Points, bounds: Ints, run: Ints, origin: Points) -> tuple[Bools, Points]:
    """Whether each run of edges crosses the ray east from its origin an odd number of times; and its (2, k) ends."""
    sizes = bounds[run + 1] - bounds[run]
    edge, origins = runs.ranges(bounds[run], sizes), np.repeat(origin, sizes)
    count = runs.sums(_ray_crosses(points[edge] - origins, points[edge + 1] - origins), runs.offsets_of(sizes), np.intp)
    return count % 2 == 1, points[bounds[np.array([run, run + 1])]] - origin


def _ray_crosses(start: Points, end: Points) -> Bools:
    return ((start.imag > 0) != (end.imag > 0)) & (cross(start, end) * (end.imag - start.imag) > 0)
