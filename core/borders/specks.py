"""Loops around a few raster cells, which have no shape but that of their cells."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Ints
from ..tolerance.path import Path, Sketch
from .cutting import Network
from .metric import Metric
from .staircases import Stairs

LONGEST = 15  # cells around


def find_specks(network: Network, plane: Metric, stairs: Stairs) -> Bools:
    length = runs.sums(network.lengths(plane) * stairs.on_grid, network.offsets)
    return (network.junctions[:, 0] == network.junctions[:, 1]) & (length < LONGEST * stairs.cell)


def with_specks_carried(path: Path, sketch: Sketch, is_speck: Bools, pinned: Ints) -> Sketch:
    """A speck that hangs on a junction goes where the other lines have taken that, so that it does not tilt them."""
    offsets, chain = sketch.offsets, path.chain[sketch.anchors]
    place = np.full(path.junctions.max() + 1, np.nan, complex)
    place[path.junctions[~is_speck]] = sketch.vertices[np.column_stack([offsets[:-1], offsets[1:] - 1])[~is_speck]]
    place[pinned] = np.nan
    moved = place[path.junctions[chain, 0]] + (sketch.vertices - sketch.vertices[offsets[chain]])
    return sketch.moved(np.where(is_speck[chain] & ~np.isnan(moved), moved, sketch.vertices))
