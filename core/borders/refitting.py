"""The entry point: node, cut, fit each stretch once, and put back detail where the fit would do harm."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points
from ..base.errors import InputError
from ..base.inputs import checked_points
from ..base.options import FitOptions
from ..base.progress import SILENT, Progress
from ..pipeline.engine import fit_models
from ..tolerance.generalizing import networks
from ..tolerance.guide import LONG_EDGE
from ..tolerance.path import Sketch, ring_areas
from ..tolerance.restoring import make_faithful, mend
from . import noding, snapping
from .anchoring import Guide, Vertices, anchor, fitted_vertices
from .buildings import SHORTEST, Regularity, fit_buildings
from .cutting import Network, cut
from .generalizing import generalize_borders
from .hinges import with_hinges, without_idle_hinges
from .islands import removable
from .judging import judge_noise
from .metric import Jacobians, Metric, areas_of, planes_of
from .outlines import Outlines
from .result import Findings, Refitted
from .sampling import Samples, sample
from .specks import find_specks, with_specks_carried
from .squaring import square_sketch
from .staircases import STAIR_NOISE, STAIR_TOLERANCE, Stairs, find_staircases
from .topology import Topology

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
    jacobians: Jacobians | None = None,
    progress: Progress = SILENT,
) -> Refitted:
    """Refit the paths `xy[offsets[k]:offsets[k + 1]]`, each of which has two distinct, finite vertices or more.

    `snap` is the distance within which a feature moves onto an earlier one, and `squaring` the degrees within which
    an angle is made right. Islands and holes below `least_area` are left out. With `buildings`, all paths become
    regular walls. Per path, `feature` numbers the rings and parts that belong together, `is_ring` says that
    it may start elsewhere (by default, if it is closed), and `frozen` that it must keep its shape. Per vertex, `held`
    keeps it. The coordinates are metres, unless `jacobians` gives the (n, 2, 2) matrices that turn a small step at
    each of (n, 2) places into metres east and north.
    """
    options = options or FitOptions()
    given = _checked_outlines(xy, np.asarray(offsets, np.intp), is_ring, snap, squaring, least_area)
    feature = np.arange(len(given)) if feature is None else feature
    frozen = np.zeros(len(given), bool) if frozen is None else frozen
    pins = given.points[:0] if held is None else given.points[held]
    firm = np.append(pins, given.points[frozen[given.path]])
    outlines, unsnapped = noding.node(given.without_repeats(), firm, jacobians, progress), np.zeros(len(given), bool)
    if snap:
        outlines, unsnapped = snapping.snap(outlines, snap, feature, frozen, pins, jacobians, progress)
        outlines = noding.node(outlines, firm, jacobians, progress)
    area, kept = areas_of(outlines.points, outlines.offsets, jacobians) * outlines.is_ring, np.arange(len(given))
    if least_area:
        kept = kept[~removable(outlines, outlines.is_ring & ~frozen & (area < least_area))]
        if frozen[kept].all():
            raise InputError(f"Nothing is as large as the least area of {least_area:g} square metres.")
        outlines, area, feature, frozen = outlines.take(kept), area[kept], feature[kept], frozen[kept]
    network = cut(outlines, pins if buildings or squaring else pins[:0])
    if buildings:
        outlines = _without_corner_steps(outlines, network, firm, feature, jacobians, progress)
        network = cut(outlines, pins)
    progress.reach(0.15)

    block = networks(network.junctions, np.array([network.chain, runs.spread(feature, network.piece_offsets)]))
    plane, zone = planes_of(network.points, network.offsets, jacobians, block if buildings else None)
    is_frozen, is_held = network.least(~frozen) == 0, np.isin(network.points, pins)
    stairs = find_staircases(network, plane, is_frozen | (options.noise == 0))
    noise = _noise(network, plane, stairs, is_frozen, options)
    is_walled = ~is_frozen & (
        bool(buildings) | (bool(squaring and not options.arcs) & (noise != 0) & (network.least(~outlines.is_ring) == 0))
    )
    is_kept = is_frozen | ((noise == 0) & ~is_walled & (not options.arcs))
    is_speck = find_specks(network, plane, stairs) & ~is_walled
    samples = sample(network, plane, zone, stairs, noise, is_kept, is_held, is_walled)
    fitting = progress.part(0.2, 0.6)
    vertices, findings = _fit(network, plane, samples, stairs, ~is_kept & ~is_speck & ~is_walled, options, fitting)
    if is_walled.any():
        regularity = buildings or Regularity(False, False, np.radians(squaring or 0))
        walls, findings.noise[is_walled] = fit_buildings(
            network,
            plane,
            np.flatnonzero(is_walled),
            block,
            stairs.cell,
            options.noise,
            samples.pinned,
            regularity,
            fitting,
        )
        vertices = vertices.joined(walls)

    is_long = np.abs(plane.take(network.owner).to_ground(network.edges)) > LONG_EDGE * (options.tolerance or np.inf)
    guide, sketch = anchor(network, plane, vertices, is_long & ~is_frozen[network.owner])
    guide = _with_tolerance(guide, stairs.cell * ~is_walled, options)
    sketch = with_specks_carried(guide.path, sketch, is_speck, samples.pinned)
    fixed = np.isin(guide.drawn.guide, pins) | is_frozen[guide.path.chain]
    if options.tolerance and not options.arcs:
        smallest = network.least(np.where(outlines.is_ring, np.bincount(feature, area)[feature], np.inf))
        sketch = generalize_borders(
            guide.path, sketch, fixed, noise != 0, network.is_ring, smallest, progress.part(0.6, 0.8)
        )
    if buildings:
        reach, step = SHORTEST * findings.noise, np.pi / (2 + 2 * buildings.diagonals)
        sketch = square_sketch(guide, sketch, fixed, np.radians(MAX_SQUARING) / 2, step, reach, jacobians, progress)
    elif squaring:
        reach = np.full(len(network), np.inf)
        sketch = square_sketch(guide, sketch, fixed, np.radians(squaring), np.pi / 2, reach, jacobians, progress)
    sketch = _keep_faith(outlines, network, guide, sketch, options, progress.part(0.8, 1))
    return Refitted(given, kept, outlines, network, samples, findings, guide, sketch, unsnapped, jacobians)


def _checked_outlines(
    xy: Floats, offsets: Ints, is_ring: Bools | None, snap: float | None, squaring: float | None, area: float | None
) -> Outlines:
    points, is_usable = checked_points(xy)
    if not is_usable.all():
        raise InputError(f"Vertex {is_usable.argmin()} has no usable coordinates.")
    for name, size in ("snap distance", snap), ("least area", area):
        if size is not None and not 0 <= size < np.inf:
            raise InputError(f"The {name} must be zero or more, not {size:g}.")
    if squaring is not None and not 0 <= squaring <= MAX_SQUARING:
        raise InputError(f"The squaring angle must be from 0 to {MAX_SQUARING:g} degrees, not {squaring:g}.")
    outlines = Outlines(points, np.arange(len(points), dtype=float), offsets, np.zeros(len(offsets) - 1, bool))
    if not len(outlines) or runs.sizes_of(outlines.without_repeats().offsets).min() < 2:
        raise InputError("There must be a path, and every path must have two distinct vertices.")
    is_closed = points[offsets[:-1]] == points[offsets[1:] - 1]
    return replace(outlines, is_ring=is_closed if is_ring is None else is_closed & is_ring)


def _without_corner_steps(
    outlines: Outlines, network: Network, firm: Points, feature: Ints, jacobians: Jacobians | None, progress: Progress
) -> Outlines:
    """Where four buildings meet, a raster has two junctions a cell or two apart."""
    plane = Metric.at(network.points[network.offsets[:-1]], jacobians)
    cell = find_staircases(network, plane, runs.maxima(np.isin(network.points, firm), network.offsets)).cell
    length = runs.sums(np.abs(plane.take(network.owner).to_ground(network.edges)), network.offsets)
    return snapping.contracted(outlines, network, length < 2 * STAIR_TOLERANCE * cell, feature, progress)


def _noise(network: Network, plane: Metric, stairs: Stairs, is_frozen: Bools, options: FitOptions) -> Floats:
    """For each chain, as in `Chains.noise`."""
    if options.noise is not None:
        return np.full(len(network), float(options.noise))
    points = plane.take(network.owner).to_ground(network.points)
    return judge_noise(network, points, ~is_frozen & (stairs.cell == 0)) + STAIR_NOISE * stairs.cell


def _fit(
    network: Network,
    plane: Metric,
    samples: Samples,
    stairs: Stairs,
    is_fitted: Bools,
    options: FitOptions,
    progress: Progress,
) -> tuple[Vertices, Findings]:
    """The engine's vertices, without those of the chains that it finds nothing to change in."""
    chains, fitted = samples.chains, np.flatnonzero(is_fitted)
    findings = Findings(
        np.full(len(chains), np.nan),
        np.ones(len(chains)),
        stairs.cell,
        np.zeros(len(chains.points), bool),
        np.zeros(len(chains.points), np.int8),
    )
    if not len(fitted):
        return Vertices.none(), findings
    options = options if options.arcs else replace(options, tolerance=None)
    fit, verdicts = fit_models(chains.take(fitted), options, progress)
    findings.noise[fitted], findings.redundancy[fitted] = fit.noise, fit.track.redundancy
    findings.is_outlier[chains.members(fitted)] = verdicts.is_outlier
    findings.account[chains.members(fitted)] = verdicts.account
    findings.is_outlier[runs.spread(stairs.cell > 0, chains.offsets)] = False

    vertices, model = fitted_vertices(network, plane, samples, fitted, fit), fit.model
    ends = np.column_stack([chains.offsets[fitted], chains.offsets[fitted + 1] - 1])
    has_moved = model.vertices[np.column_stack([model.offsets[:-1], model.offsets[1:] - 1])] != chains.points[ends]
    is_refitted = (
        (runs.maxima(findings.account, chains.offsets)[fitted] > 0)
        | runs.maxima(model.elements.is_curved, model.offsets)
        | bool(options.tolerance)
    )
    is_refitted |= has_moved.any(axis=1) & ~chains.is_ring[fitted]
    return vertices.where(is_refitted[model.chain]), findings


def _with_tolerance(guide: Guide, cell: Floats, options: FitOptions) -> Guide:
    """The tolerance binds every point. Without one, the corners of a staircase are followed closely."""
    cell = cell[guide.path.chain]
    tolerance = np.where((cell > 0) & (guide.station % 1 == 0), STAIR_TOLERANCE * cell, np.inf)
    if options.tolerance:
        tolerance[:] = options.tolerance
    return replace(guide, path=replace(guide.path, tolerance=tolerance))


def _keep_faith(
    outlines: Outlines, network: Network, guide: Guide, sketch: Sketch, options: FitOptions, progress: Progress
) -> Sketch:
    areas = np.where(outlines.is_ring, ring_areas(outlines.points, outlines.offsets), 0)
    topology = Topology(guide.drawn, network, areas, lambda sketch: guide.stroke(sketch)[0], progress)
    hinged = sketch if options.tolerance else with_hinges(guide.path, sketch)
    mended = make_faithful(guide.path, hinged, hinged.elements.segment_starts, progress)
    return without_idle_hinges(guide.path, sketch, hinged, mend(guide.path, mended, topology.faults, progress))
