"""The entry point: node, cut, fit each stretch once, and put back detail where the fit would do harm."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..base.options import FitOptions, Shape
from ..base.progress import SILENT, Progress
from ..geometry.paths import ring_areas
from ..tolerance.guide import LONG_EDGE
from ..tolerance.path import Sketch
from ..tolerance.restoring import make_faithful, mend
from .anchoring import Guide, Vertices, anchor
from .buildings import SHORTEST
from .coverage import Coverage
from .fitting import Findings, default_limits, fit_stretches
from .generalizing import generalize_borders, with_areas_kept
from .hinges import with_hinges, without_idle_hinges
from .metric import Jacobians
from .result import Refitted
from .roles import with_roles
from .rounding import ROUNDING_SHARE, rounded
from .squaring import square_sketch
from .straights import find_straights, kept_straight
from .topology import Topology, with_stubs_unturned
from .walls import Regularity

MAX_SQUARING = 30.0  # degrees; beyond this an angle is not nearly right


def refit_borders(
    xy: Floats,
    offsets: Ints,
    *,
    options: FitOptions | None = None,
    snap: float | None = None,
    squaring: float | None = None,
    least_area: float | None = None,
    buildings: Regularity | None = None,
    feature: Ints | None = None,
    is_ring: Bools | None = None,
    frozen: Bools | None = None,
    held: Bools | None = None,
    role: Ints | None = None,
    jacobians: Jacobians | None = None,
    progress: Progress = SILENT,
) -> Refitted:
    """Refit the paths `xy[offsets[k]:offsets[k + 1]]`, each of which has two distinct, finite vertices or more.

    `snap` is the distance within which a feature moves onto an earlier one, and `squaring` the degrees within which
    an angle is made right. Islands and holes below `least_area` are left out. With `buildings`, all paths become
    regular walls. Per path, `feature` numbers the rings and parts that belong together, `is_ring` says that
    it may start elsewhere (by default, if it is closed), and `frozen` that it must keep its shape. Per vertex, `held`
    keeps it. The coordinates are metres, unless `jacobians` gives the (n, 2, 2) matrices that turn a small step at
    each of (n, 2) places into metres east and north. `role` is each vertex's `Role`; a corner is held.
    """
    options = options or FitOptions()
    for name, size in ("snap distance", snap), ("least area", least_area):
        if size is not None and not 0 <= size < np.inf:
            raise InputError(f"The {name} must be zero or more, not {size:g}.")
    if squaring is not None and not 0 <= squaring <= MAX_SQUARING:
        raise InputError(f"The squaring angle must be from 0 to {MAX_SQUARING:g} degrees, not {squaring:g}.")
    coverage = Coverage.of(xy, np.asarray(offsets, np.intp), feature, is_ring, frozen, held, jacobians)
    coverage = coverage.noded(progress) if role is None else with_roles(coverage, role, progress)
    if snap:
        coverage = coverage.snapped(snap, progress)
    if least_area:
        coverage = coverage.without_rings_below(least_area)
    if buildings or squaring:
        coverage = replace(coverage, is_squared=True, is_built=bool(buildings))
    if buildings:
        coverage = coverage.without_slivers(progress).without_split_corners(progress)

    vertices, findings = fit_stretches(coverage, options, buildings, squaring, progress.part(0, 0.5))
    progress.reach(0.5)
    guide, sketch, fixed = _drawn(coverage, findings, vertices, options, progress.part(0.5, 1))
    if buildings:
        reach, step = SHORTEST * np.nan_to_num(findings.noise), np.pi / (2 + 2 * buildings.diagonals)
        sketch = square_sketch(guide, sketch, fixed, np.radians(MAX_SQUARING) / 2, step, reach, jacobians, progress)
    elif squaring:
        reach = np.full(len(findings.noise), np.inf)
        sketch = square_sketch(guide, sketch, fixed, np.radians(squaring), np.pi / 2, reach, jacobians, progress)
    return Refitted(coverage, findings, guide, _keep_faith(coverage, findings, guide, sketch, fixed, options, progress))


def _drawn(
    coverage: Coverage, findings: Findings, vertices: Vertices, options: FitOptions, progress: Progress
) -> tuple[Guide, Sketch, Bools]:
    """The fitted stretches and the others, generalized if need be; and the points of the guide that must stay."""
    network, tolerance = coverage.network, options.tolerance
    guide, sketch, fixed = _anchored(coverage, findings, vertices, options)
    straight = find_straights(network, findings.cell, findings.is_fitted & ~findings.is_walled)
    sketch = kept_straight(guide, sketch, network, straight, fixed)
    if not tolerance or options.arcs:
        return guide, sketch, fixed

    depth = ROUNDING_SHARE * tolerance * (options.shape == Shape.SMOOTH)
    path, area = replace(guide.path, tolerance=guide.path.tolerance - depth), coverage.smallest_area
    sketch = generalize_borders(path, sketch, fixed, findings.is_fitted, network.is_ring, area, progress)
    sketch = kept_straight(guide, sketch, network, straight, fixed)
    if depth:
        vertices = rounded(guide, sketch, fixed, network.is_ring, depth)
        guide, sketch, fixed = _anchored(coverage, findings, vertices, options)
    return guide, with_areas_kept(guide.path, sketch, network.is_ring & ~runs.maxima(fixed, guide.path.offsets)), fixed


def _anchored(
    coverage: Coverage, findings: Findings, vertices: Vertices, options: FitOptions
) -> tuple[Guide, Sketch, Bools]:
    """The tolerance binds every point."""
    network, tolerance = coverage.network, options.tolerance
    is_long = network.lengths > LONG_EDGE * (tolerance or np.inf)
    guide, sketch = anchor(network, vertices, is_long & ~coverage.is_frozen[network.owner])
    path = replace(guide.path, tolerance=np.full(len(guide.station), float(tolerance or np.inf)))
    return replace(guide, path=path), sketch, np.isin(guide.drawn.guide, coverage.firm) | coverage.is_frozen[path.owner]


def _keep_faith(
    coverage: Coverage,
    findings: Findings,
    guide: Guide,
    sketch: Sketch,
    fixed: Bools,
    options: FitOptions,
    progress: Progress,
) -> Sketch:
    if np.array_equal(sketch.vertices, guide.path.guide) and not sketch.elements.has_curves:
        return sketch
    outlines, is_limited = coverage.outlines, bool(options.tolerance)
    areas = np.where(outlines.is_ring, ring_areas(outlines.points, outlines.offsets), 0)
    topology = Topology(guide, coverage.network, areas, is_limited, progress)
    path, hinged = guide.path, sketch
    if not is_limited:
        hinged = with_hinges(path, sketch)
        path = replace(path, tolerance=default_limits(coverage.network, guide, hinged, findings, options))
    mended = make_faithful(path, with_stubs_unturned(guide, hinged, fixed), progress)
    return without_idle_hinges(path, sketch, hinged, mend(path, mended, topology.faults, progress))
