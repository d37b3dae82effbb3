"""Tying the engine's lines to the stretches that they were fitted to, so that detail can be put back."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..geometry.paths import ends_of
from ..polyline.fit import Fit
from ..tolerance.crossings import Strokes
from ..tolerance.path import Path, Sketch
from .cutting import Network
from .metric import Metric
from .sampling import Samples

APART = 1e-3  # the share of the way between two samples that keeps a vertex's station clear of theirs
STROKE = 0.001  # metres: how closely short straights follow an arc


@dataclass(frozen=True)
class Guide:
    """The network's points, and one more wherever a fitted vertex stands. A ring starts at such a point."""

    path: Path  # each chain in its plane
    drawn: Path  # in the layer's coordinates
    station: Floats  # (n,) as in `Network.edge_at`
    radius_se: Floats  # (n,) of a fitted arc that starts there
    plane: Metric  # (chains,)

    def to_layer(self, points: Points, anchors: Ints) -> Points:
        """Points of the planes, each near its anchor. One that is on its anchor gets the layer's own coordinates."""
        steps = points - self.path.guide[anchors]
        return self.drawn.guide[anchors] + self.plane.take(self.path.owner[anchors]).to_layer(steps)

    def nodes_of(self, sketch: Sketch) -> tuple[Points, Ints]:
        """The vertices in the layer's coordinates, each junction once; and each vertex among those."""
        names, offsets = np.arange(len(sketch.anchors)), sketch.offsets
        names[ends_of(offsets)] = len(names) + self.path.junctions
        _, first, node = np.unique(names, return_index=True, return_inverse=True)
        return self.to_layer(sketch.vertices, sketch.anchors)[first], node

    def with_nodes(self, sketch: Sketch, was: Points, now: Points) -> Sketch:
        """With each vertex moved as from `was` to `now` in the layer's coordinates."""
        at = sketch.anchors
        moved = self.path.guide[at] + self.plane.take(self.path.owner[at]).to_ground(now - self.drawn.guide[at])
        return sketch.moved(np.where(now != was, moved, sketch.vertices))

    def stroke(self, sketch: Sketch) -> tuple[Strokes, Floats]:
        """The sketch in the layer's coordinates and in straights; and the station of each of those points."""
        lines, places = sketch.elements.stroked(STROKE)
        vertex = places.astype(np.intp)
        points = self.to_layer(lines.start, sketch.anchors[vertex])
        station = np.interp(places, np.arange(len(sketch.anchors)), self.station[sketch.anchors])
        return Strokes(points, lines.offsets, vertex), station

    def index_at(self, chain: Ints, station: Floats) -> Ints:
        """The last point at or before each station. Stations on a ring may be a lap behind."""
        first, last = self.station[self.path.offsets[chain]], self.station[self.path.offsets[chain + 1] - 1]
        station = np.where(station < first, station + np.rint(last - first), station)
        return np.searchsorted(runs.keys(self.path.owner, self.station), runs.keys(chain, station), "right") - 1


@dataclass(frozen=True)
class Vertices:
    """Vertices in the planes, chain after chain."""

    chain: Ints
    station: Floats
    points: Points
    sweep: Floats
    radius_se: Floats

    @classmethod
    def none(cls) -> Vertices:
        return cls.of_straights(np.zeros(0, np.intp), np.zeros(0), np.zeros(0, complex))

    @classmethod
    def of_straights(cls, chain: Ints, station: Floats, points: Points) -> Vertices:
        return cls(chain, station, points, np.zeros(len(chain)), np.full(len(chain), np.nan))

    def joined(self, other: Vertices) -> Vertices:
        both = Vertices(*map(np.append, vars(self).values(), vars(other).values()))
        return both.where(np.argsort(both.chain, kind="stable"))

    def where(self, chosen: Bools | Ints) -> Vertices:
        return Vertices(*(values[chosen] for values in vars(self).values()))


def fitted_vertices(network: Network, samples: Samples, fitted: Ints, fit: Fit) -> Vertices:
    """The engine's vertices for the chains `fitted`, each with the station nearest to it between its two samples."""
    track, model = fit.track, fit.model
    count, is_ring = network.edge_counts[fitted], network.is_ring[fitted]
    station = samples.station[samples.chains.members(fitted)][track.index]
    is_lapped = station < runs.spread(station[track.offsets[:-1]], track.offsets)
    station = station + is_lapped * runs.spread(count, track.offsets)
    first, last = station[track.offsets[:-1]], station[track.offsets[1:] - 1]
    end = np.where(is_ring, last + APART * (first + count - last), count)
    start = np.where(is_ring, end - count, 0)

    line, leader = model.chain, model.first_point
    low = np.where(leader > track.offsets[line], station[leader - 1], start[line])
    high = np.where(leader < track.offsets[line + 1], station.take(leader, mode="clip"), end[line])
    # An open chain's end stations are taken.
    margin = np.where(is_ring, 0, APART)[line]
    high = np.where(leader == track.offsets[line], np.maximum(high, margin), high)
    low = np.where(leader == track.offsets[line + 1], np.minimum(low, end[line] - margin), low)
    # Vertices with no sample between them share the way.
    groups = runs.offsets_of_labels(leader + line)
    width = (high - low) / runs.spread(runs.sizes_of(groups), groups)
    low = low + width * (np.arange(len(line)) - runs.spread(groups[:-1], groups))
    chain = fitted[line]
    nearest = network.nearest_station(chain, model.vertices, low, low + width)
    nearest = np.clip(nearest, low + APART * width, low + (1 - APART) * width)
    is_sample = (model.vertices == track.points.take(leader, mode="clip")) & np.append(np.diff(leader) > 0, False)
    nearest = np.where(is_sample, high, nearest)
    nearest[model.offsets[:-1][~is_ring]] = 0
    nearest[model.is_last] = nearest[model.is_first] + count
    return Vertices(chain, nearest, model.vertices, model.elements.sweep, model.radius_se)


def anchor(network: Network, vertices: Vertices, spare: Bools) -> tuple[Guide, Sketch]:
    """The guide, with no tolerance yet, and the sketch. A chain that is not among the vertices is kept as it is.

    The edge that leaves each `spare` point of the network gains a point in its middle.
    """
    count, chains = network.edge_counts, np.arange(len(network))
    bounds = np.searchsorted(vertices.chain, np.arange(len(network) + 1))
    is_kept = runs.sizes_of(bounds) == 0
    first = np.zeros(len(network))
    first[~is_kept] = vertices.station[bounds[:-1][~is_kept]]
    sizes = count + (first == np.ceil(first))
    between = np.flatnonzero(vertices.station != np.floor(vertices.station))
    halved = runs.run_at(np.flatnonzero(spare), network.offsets)
    middle = np.flatnonzero(spare) - network.offsets[halved] + 0.5
    middle += count[halved] * np.ceil((first[halved] - middle) / count[halved])
    own = runs.ranges(np.ceil(first).astype(np.intp), sizes)
    chain = np.concatenate([vertices.chain[between], np.repeat(chains, sizes), halved])
    station = np.concatenate([vertices.station[between], own, middle])
    bases = 4 * network.offsets
    keys, order = np.unique(bases[chain] + station, return_index=True)
    chain, station = chain[order], station[order]

    offsets = np.searchsorted(chain, np.arange(len(network) + 1))
    points, ground = (network.at(own, chain, station) for own in (network.points, network.ground))
    first, last = ends_of(offsets)[network.is_ring].T
    points[last], ground[last] = points[first], ground[first]
    drawn = Path(points, points, np.broadcast_to(np.inf, len(points)), offsets, network.junctions)
    path = replace(drawn, guide=ground, points=ground)
    guide = Guide(path, drawn, station, np.full(len(points), np.nan), network.plane)

    at = np.searchsorted(keys, bases[vertices.chain] + vertices.station)
    is_anchor, placed, sweep = is_kept[chain] & (station % 1 == 0), ground.copy(), np.zeros(len(points))
    is_anchor[at], placed[at], sweep[at] = True, vertices.points, vertices.sweep
    guide.radius_se[at] = vertices.radius_se
    return guide, Sketch.of(guide.path, placed[is_anchor], np.flatnonzero(is_anchor), sweep[is_anchor])
