"""Borders to a tolerance. A vertex of a polygon is also worth keeping for the area that it puts on the right side."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats
from ..base.progress import Progress
from ..geometry.paths import ring_areas
from ..tolerance.guide import chain_tolerances
from ..tolerance.path import Path, Sketch, misplaced_areas
from ..tolerance.placement import SAFETY
from ..tolerance.restoring import make_faithful
from ..tolerance.thinning import thin

PRICE = 2.5  # times the misplaced area per vertex: 1% more vertices must save this many percent of that area
FINER = 0.25  # of the tolerance: the detail among which a polygon's vertices are chosen
OWN_SHARE = 0.05  # of a feature's area: a higher price would turn a lone square into a triangle


def generalize_borders(
    path: Path, sketch: Sketch, fixed: Bools, is_fitted: Bools, is_ring: Bools, area: Floats, progress: Progress
) -> Sketch:
    """`area` is, for each chain, that of the smallest feature that it bounds; infinite on a line."""

    def within(start: Bools, tolerance: Floats) -> Sketch:
        own = Sketch.of(path, sketch.vertices[start[sketch.anchors]], sketch.anchors[start[sketch.anchors]])
        return make_faithful(replace(path, tolerance=tolerance[path.owner]), own, progress)

    tolerance, is_end = path.tolerance[path.offsets[:-1]], fixed | path.is_end
    on_rings, is_line = chain_tolerances(path.guide, path.offsets, tolerance[0]), np.isinf(area)
    price = None
    if not is_line.all():
        price = np.where(is_line, np.inf, PRICE * _typical_misplacement(path, within(is_end, tolerance), is_ring))
        price = np.where(is_ring, np.minimum(price, OWN_SHARE * area), price)
    # A fitted line only loses vertices. Any other is first drawn anew from its ends.
    first = np.minimum(on_rings, np.where(is_line, 1, FINER) * tolerance)
    start = within(is_end | is_fitted[path.owner], np.where(is_fitted & ~is_line, tolerance, first))
    limit = np.where(is_line, on_rings, tolerance)[path.owner]
    return thin(replace(path, tolerance=limit), start, fixed, is_ring, progress, price)


def _typical_misplacement(path: Path, sketch: Sketch, is_ring: Bools) -> float:
    """The misplaced area per vertex, where something is left out. The least ring is written with four vertices."""
    at, anchors, vertices = sketch.elements.segment_starts, sketch.anchors, sketch.vertices
    areas = misplaced_areas(path, anchors[at], anchors[at + 1], vertices[at], vertices[at + 1])
    count = np.count_nonzero(areas > SAFETY * path.tolerance[0] ** 2)
    count += np.maximum(4 - (runs.sizes_of(sketch.offsets)[is_ring] - 1), 0).sum()
    return float(areas.sum() / count) if count else np.inf


def with_areas_kept(path: Path, sketch: Sketch, is_free: Bools) -> Sketch:
    """With each free ring that is no larger than the tolerance scaled to its old area, which few vertices miss."""
    offsets, vertices, area = sketch.offsets, sketch.vertices, ring_areas(path.guide, path.offsets)
    centre = runs.sums(vertices * ~sketch.elements.is_last, offsets) / (runs.sizes_of(offsets) - 1)
    growth = np.sqrt(np.clip(area / (ring_areas(vertices, offsets) + TINY), 0.5, 2)) - 1
    growth *= is_free & (np.abs(area) < path.tolerance[0] ** 2)
    return sketch.moved(vertices + (vertices - runs.spread(centre, offsets)) * runs.spread(growth, offsets))
