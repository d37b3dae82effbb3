"""Better places for the junctions of a sketch."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..geometry.paths import ends_of
from .path import Path, Sketch
from .placement import SAFETY, Windows, fans_of

# The places that a junction tries, as shares of how far it may go.
PLACES = np.append(0, np.outer([0.2, 0.5, 0.95], np.exp(1j * np.pi * np.arange(12) / 6)))[:, None]


def move_junctions(path: Path, sketch: Sketch, fixed: Bools, price: Floats) -> Points:
    """The vertices, with each junction where its segments fit best, or can do without the next vertex.

    A junction stays if it is `fixed` or any of its chains has no `price`.
    """
    vertices, anchors, offsets = sketch.vertices.copy(), sketch.anchors, sketch.offsets
    end, inward = ends_of(offsets).ravel(), np.tile([1, -1], len(price))
    _, first, junction = np.unique(path.junctions.ravel(), return_index=True, return_inverse=True)
    price, count = np.repeat(price, 2), np.repeat(runs.sizes_of(offsets), 2)
    is_bound = fixed[anchors[end]] | np.isinf(price) | (vertices[end] != vertices[end[first]][junction])
    pending = (np.bincount(junction, is_bound) == 0) & (np.bincount(junction) > 2)
    # Two junctions that share a segment take turns, in an order that has no long runs.
    far, rank = junction.reshape(-1, 2)[:, ::-1].ravel(), np.sin(np.arange(len(first)) ** 2.0)
    while pending.any():
        waits = np.bincount(junction, pending[far] & (count <= 3) & (rank[far] > rank[junction])) > 0
        chosen = np.flatnonzero((pending & ~waits)[junction])
        chosen = chosen[np.argsort(junction[chosen], kind="stable")]
        pending &= waits
        own, step, groups = end[chosen], inward[chosen], runs.offsets_of_labels(junction[chosen])
        tolerance = path.tolerance[anchors[own]]
        room = runs.minima(np.minimum(tolerance, np.abs(vertices[end[chosen ^ 1]] - vertices[own]) / 5), groups)
        places = vertices[own] + PLACES * runs.spread(room, groups)
        beyond = np.where((count[chosen] > 2) & ~fixed[anchors[own + step]], own + 2 * step, own + step)
        cost = np.minimum(
            _costs(path, vertices[own + step], anchors[own + step], anchors[own], places),
            _costs(path, vertices[beyond], anchors[beyond], anchors[own], places)
            - (beyond != own + step) * price[chosen] * tolerance,
        )
        cost[np.abs(places - path.points[anchors[own]]) > tolerance] = np.inf
        best = runs.sums(cost.T, groups).argmin(axis=1)
        vertices[own] = places[runs.spread(best, groups), np.arange(len(own))]
    return vertices


def _costs(path: Path, pivot: Points, first: Ints, last: Ints, places: Points) -> Floats:
    """Of a segment from each pivot to each of its places, which stands for the path from `first` to `last`."""
    sizes = np.abs(last - first) + 1
    offsets = runs.offsets_of(sizes)
    index = np.repeat(first, sizes) + runs.ranges(0 * sizes, sizes) * np.repeat(np.sign(last - first), sizes)
    windows = Windows(pivot, places[0], index, offsets, offsets[None, 1:] - 1)
    return fans_of(windows, path.guide[index], path.points[index], path.tolerance[index] * (1 - SAFETY))[0].cost(places)
