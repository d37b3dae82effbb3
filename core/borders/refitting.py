"""The entry point: node, cut, fit each stretch once, and put back detail where the fit would do harm."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..base.inputs import checked_points
from ..base.options import FitOptions
from ..base.progress import SILENT, Progress
from ..pipeline.engine import fit_models
from ..tolerance.path import Sketch, ring_areas
from ..tolerance.restoring import make_faithful, mend
from . import noding, snapping
from .anchoring import Guide, Vertices, anchor, fitted_vertices
from .cutting import Network, cut
from .hinges import with_hinges, without_idle_hinges
from .judging import judge_noise
from .metric import Jacobians, Metric, planes_of
from .outlines import Outlines
from .result import Findings, Refitted
from .sampling import Samples, sample
from .specks import find_specks, with_specks_carried
from .squaring import square_sketch
from .staircases import Stairs, find_staircases
from .topology import Topology

MAX_SQUARING = 30.0  # degrees; beyond this an angle is not nearly right
STAIR_NOISE = 0.3  # cells: a border runs anywhere between the centres of the cells on its two sides
STAIR_TOLERANCE = 1.25  # cells: a traced corner is within 0.71 of the true line, so farther off is lost detail


def refit_borders(
    xy: Floats,
    offsets: Ints,
    *,
    options: FitOptions | None = None,
    snap: float | None = None,
    squaring: float | None = None,
    feature: Ints | None = None,
    is_ring: Bools | None = None,
    frozen: Bools | None = None,
    held: Bools | None = None,
    jacobians: Jacobians | None = None,
    progress: Progress = SILENT,
) -> Refitted:
    """Refit the paths `xy[offsets[k]:offsets[k + 1]]`, each of which has two distinct, finite vertices or more.

    `snap` is the distance within which a feature moves onto an earlier one, and `squaring` the degrees within which
    an angle is made right. Per path, `feature` numbers the rings and parts that belong together, `is_ring` says that
    it may start elsewhere (by default, if it is closed), and `frozen` that it must keep its shape. Per vertex, `held`
    keeps it. The coordinates are metres, unless `jacobians` gives the (n, 2, 2) matrices that turn a small step at
    each of (n, 2) places into metres east and north.
    """
    options = options or FitOptions()
    (points, is_usable), offsets = checked_points(xy), np.asarray(offsets, np.intp)
    if not is_usable.all():
        raise InputError(f"Vertex {is_usable.argmin()} has no usable coordinates.")
    frozen = np.zeros(len(offsets) - 1, bool) if frozen is None else frozen
    outlines = _checked_outlines(points, offsets, is_ring, snap, squaring)
    unsnapped = np.zeros(len(outlines), bool)
    outlines = noding.node(outlines, jacobians, progress.part(0, 0.1))
    if snap:
        feature = np.arange(len(outlines)) if feature is None else feature
        outlines, unsnapped = snapping.snap(outlines, snap, feature, frozen, jacobians, progress)
        outlines = noding.node(outlines, jacobians, progress)
    network = cut(outlines)
    progress.reach(0.15)

    plane, zone = planes_of(network.points, network.offsets, jacobians)
    is_frozen = np.isin(np.arange(len(network)), network.chain[runs.spread(frozen, network.piece_offsets)])
    stairs = find_staircases(network, plane, is_frozen | (options.noise == 0))
    is_speck = find_specks(network, plane, stairs)
    is_held = np.zeros(len(network.points), bool) if held is None else np.isin(network.points, points[held])
    noise = _noise(network, plane, stairs, is_frozen, options)
    is_kept = is_frozen | ((noise == 0) & (not options.tolerance and not options.arcs))
    samples = sample(network, plane, zone, stairs, noise, is_kept, is_held)
    vertices, findings = _fit(
        network, plane, samples, stairs, np.flatnonzero(~is_kept & ~is_speck), options, progress.part(0.2, 0.8)
    )

    guide, sketch = anchor(network, plane, vertices)
    guide = _with_tolerance(guide, samples, findings, options)
    sketch = with_specks_carried(guide.path, sketch, is_speck, samples.pinned)
    if squaring:
        fixed = np.isin(guide.drawn.guide, network.points[is_held]) | is_frozen[guide.path.chain]
        sketch = square_sketch(guide, sketch, fixed, np.radians(squaring), jacobians, progress)
    sketch = _keep_faith(outlines, network, guide, sketch, options, progress.part(0.8, 1))
    return Refitted(outlines, network, samples, findings, guide, sketch, unsnapped, jacobians)


def _checked_outlines(
    points: np.ndarray, offsets: Ints, is_ring: Bools | None, snap: float | None, squaring: float | None
) -> Outlines:
    if snap is not None and not 0 <= snap < np.inf:
        raise InputError(f"The snap distance must be zero or more, not {snap:g}.")
    if squaring is not None and not 0 <= squaring <= MAX_SQUARING:
        raise InputError(f"The squaring angle must be from 0 to {MAX_SQUARING:g} degrees, not {squaring:g}.")
    outlines = Outlines(points, np.arange(len(points), dtype=float), offsets, np.zeros(len(offsets) - 1, bool))
    outlines = outlines.without_repeats()
    if not len(outlines) or runs.sizes_of(outlines.offsets).min() < 2:
        raise InputError("There must be a path, and every path must have two distinct vertices.")
    is_closed = points[offsets[:-1]] == points[offsets[1:] - 1]
    return replace(outlines, is_ring=is_closed if is_ring is None else is_closed & is_ring)


def _noise(network: Network, plane: Metric, stairs: Stairs, is_frozen: Bools, options: FitOptions) -> Floats:
    """For each chain, as in `Chains.noise`."""
    if options.noise is not None:
        return np.full(len(network), float(options.noise))
    points = plane.take(runs.run_of_member(network.offsets)).to_ground(network.points)
    return judge_noise(network, points, ~is_frozen & (stairs.cell == 0)) + STAIR_NOISE * stairs.cell


def _fit(
    network: Network,
    plane: Metric,
    samples: Samples,
    stairs: Stairs,
    fitted: Ints,
    options: FitOptions,
    progress: Progress,
) -> tuple[Vertices, Findings]:
    """The engine's vertices, without those of the chains that it finds nothing to change in."""
    chains = samples.chains
    findings = Findings(np.zeros(len(chains)), np.ones(len(chains)), stairs.cell, np.zeros(len(chains.points), bool))
    if not len(fitted):
        return Vertices.none(), findings
    if options.tolerance and stairs.cell.any():  # the corners are up to half a cell beyond the samples
        margin = min(float(stairs.cell.max()), options.tolerance) / 2
        options = replace(options, tolerance=options.tolerance - margin)
    fit, is_outlier = fit_models(chains.take(fitted), options, progress)
    findings.noise[fitted], findings.redundancy[fitted] = fit.noise, fit.track.redundancy
    findings.is_outlier[chains.members(fitted)] = is_outlier
    findings.is_outlier[runs.spread(stairs.cell > 0, chains.offsets)] = False

    vertices, model = fitted_vertices(network, plane, samples, fitted, fit), fit.model
    ends = np.column_stack([chains.offsets[fitted], chains.offsets[fitted + 1] - 1])
    has_moved = model.vertices[np.column_stack([model.offsets[:-1], model.offsets[1:] - 1])] != chains.points[ends]
    is_refitted = (fit.noise > 0) | runs.maxima(model.elements.is_curved, model.offsets) | bool(options.tolerance)
    is_refitted |= has_moved.any(axis=1) & ~chains.is_ring[fitted]
    return vertices.where(is_refitted[model.chain]), findings


def _with_tolerance(guide: Guide, samples: Samples, findings: Findings, options: FitOptions) -> Guide:
    """The tolerance binds the network's own points but for the outliers; and a staircase is always followed closely."""
    of_chain = np.minimum(
        np.where(findings.cell > 0, STAIR_TOLERANCE * findings.cell, np.inf), options.tolerance or np.inf
    )
    tolerance = np.where(guide.station == np.floor(guide.station), of_chain[guide.path.chain], np.inf)
    outliers = np.flatnonzero(findings.is_outlier)
    tolerance[guide.index_at(runs.run_at(outliers, samples.chains.offsets), samples.station[outliers])] = np.inf
    return replace(guide, path=replace(guide.path, tolerance=tolerance))


def _keep_faith(
    outlines: Outlines, network: Network, guide: Guide, sketch: Sketch, options: FitOptions, progress: Progress
) -> Sketch:
    areas = np.where(outlines.is_ring, ring_areas(outlines.points, outlines.offsets), 0)
    topology = Topology(guide.drawn, network, areas, lambda sketch: guide.stroke(sketch)[0], progress)
    hinged = sketch if options.tolerance else with_hinges(guide.path, sketch)
    mended = make_faithful(guide.path, hinged, hinged.elements.segment_starts, progress)
    return without_idle_hinges(guide.path, sketch, hinged, mend(guide.path, mended, topology.faults, progress))
