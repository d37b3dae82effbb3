"""The engine's stage for a tolerance."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Bools, Ints
from ..base.options import FitOptions
from ..base.progress import Progress
from ..geometry.graphs import networks
from ..geometry.paths import ends_of
from ..polyline.model import Model, Track
from .crossings import Strokes, groups_outside_tangles, new_crossings
from .guide import path_of, start_rings_at_corners
from .path import Sketch
from .restoring import douglas_peucker, mend
from .thinning import thin


def generalize(track: Track, model: Model, options: FitOptions, progress: Progress) -> tuple[Track, Model]:
    """The straight model with as few vertices as keep every point of the track within the tolerance.

    Held points, junctions and free ends stay where they are. Lines that are joined do not newly cross.
    """
    if options.tolerance is None or not len(track):
        return track, model
    track, model = start_rings_at_corners(track, model)
    path, place_of_point = path_of(track, model, options.tolerance)
    fixed = np.zeros(len(path.guide), bool)
    fixed[place_of_point[track.held]] = True
    # The ends of an open line stay anyway, and a corner that is named there is that same vertex.
    fixed[place_of_point[ends_of(track.offsets)[~track.is_ring]]] = False

    sketch = thin(path, douglas_peucker(path, fixed, progress), fixed, track.is_ring, progress)
    group = groups_outside_tangles(path, sketch, networks(path.junctions), progress)

    def crossings(sketch: Sketch, changed: Bools) -> Ints:
        strokes = Strokes(sketch.vertices, sketch.offsets, np.arange(len(sketch.anchors)))
        return new_crossings(path, sketch, strokes, changed, group, progress)

    sketch = mend(path, sketch, crossings, progress)
    first_point = np.searchsorted(place_of_point, sketch.anchors + sketch.elements.is_last)
    return track, Model.straight(sketch.vertices, sketch.offsets, first_point)
