"""Removing the noise of each stretch that has any: by the engine, or as the walls of a building."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.options import FitOptions, Shape
from ..base.progress import Progress
from ..model.drawn import has_pace
from ..model.priors import PRIORS
from ..pipeline.engine import fit_models
from ..tolerance.path import Sketch
from ..tolerance.restoring import misses
from .anchoring import Guide, Vertices, fitted_vertices
from .buildings import fit_buildings
from .coverage import Coverage
from .cutting import Network
from .judging import judge_noise
from .sampling import Samples, sample
from .staircases import STAIR_NOISE, STAIR_TOLERANCE, Stairs
from .walls import Regularity


@dataclass(frozen=True)
class Findings:
    """What the fit found out about the stretches. All is per chain but for the last two, which are per sample."""

    samples: Samples
    cell: Floats  # metres; 0 where the stretch is no staircase
    is_fitted: Bools  # it was taken to be noisy
    is_walled: Bools
    noise: Floats  # metres; NaN where the points cannot tell
    redundancy: Floats  # as in `Track`
    is_outlier: Bools
    account: Ints  # an `Account`


def fit_stretches(
    coverage: Coverage, options: FitOptions, buildings: Regularity | None, squaring: float | None, progress: Progress
) -> tuple[Vertices, Findings]:
    """The vertices of the stretches that change. With `buildings` all become walls, and with `squaring` noisy rings."""
    network, is_frozen = coverage.network, coverage.is_frozen
    stairs = coverage.stairs if options.noise != 0 else Stairs.none(network)
    noise = np.full(len(network), np.nan if buildings else 0.0)
    if options.noise is not None:
        noise[:] = options.noise
    elif not buildings:
        noise = judge_noise(network, stairs.cell == 0) + STAIR_NOISE * stairs.cell
    is_fitted, is_walled = (noise != 0) & ~is_frozen, ~is_frozen & bool(buildings)
    if squaring and not options.arcs:
        is_walled |= is_fitted & np.isfinite(coverage.smallest_area)
    is_reshaped = options.arcs or (options.shape == Shape.SMOOTH and not options.tolerance)
    is_kept = is_frozen | ~(is_fitted | is_walled | is_reshaped)
    samples = sample(coverage, stairs, noise, is_kept, is_walled)

    unknown, blank = np.full(len(network), np.nan), np.zeros(len(samples.station), np.int8)
    cell, redundancy = stairs.cell * ~is_frozen, np.ones(len(network))
    findings = Findings(samples, cell, is_fitted, is_walled, unknown, redundancy, blank > 0, blank)
    vertices = _by_engine(network, findings, np.flatnonzero(~is_kept & ~is_walled), options, progress)
    if is_walled.any():
        regularity, chosen = buildings or Regularity(False, False, np.radians(squaring or 0)), np.flatnonzero(is_walled)
        walls, findings.noise[chosen] = fit_buildings(
            network, chosen, stairs.cell, options.noise, samples.pinned, regularity, progress
        )
        vertices = vertices.joined(walls)
    return vertices, findings


def _by_engine(network: Network, findings: Findings, chosen: Ints, options: FitOptions, progress: Progress) -> Vertices:
    """Fills in the findings. Chains in which the engine finds nothing to change get no vertices."""
    if not len(chosen):
        return Vertices.none()
    chains, options = findings.samples.chains, options if options.arcs else replace(options, tolerance=None)
    fit, verdicts = fit_models(chains.take(chosen), options, progress)
    findings.noise[chosen], findings.redundancy[chosen] = fit.noise, fit.track.redundancy
    own = chains.members(chosen)
    findings.is_outlier[own], findings.account[own] = verdicts.is_outlier, verdicts.account

    model = fit.model
    is_refitted = (runs.maxima(findings.account, chains.offsets)[chosen] > 0) | bool(options.tolerance)
    is_refitted |= runs.maxima(model.elements.is_curved, model.offsets)
    return fitted_vertices(network, findings.samples, chosen, fit).where(is_refitted[model.chain])


def default_limits(network: Network, guide: Guide, sketch: Sketch, findings: Findings, options: FitOptions) -> Floats:
    """How far each point of the guide may be from the result, where there is no tolerance.

    The corners of a staircase are followed closely. The end of any other stretch moves only as its noise explains,
    although the lines that meet there may fit as well a long way off. A drawn edge neither bows far nor grows a corner.
    Putting back detail for those may cost no other point more than that.
    """
    path, noise = guide.path, np.where(findings.noise > 0, findings.noise, np.inf)
    limit = np.where(findings.cell > 0, STAIR_TOLERANCE * findings.cell, PRIORS.outlier * noise)[path.owner]
    is_stair, is_vertex = (findings.cell > 0)[path.owner], guide.station % 1 == 0
    is_bound = path.is_end & ~network.is_ring[path.owner] | is_stair & is_vertex
    if not options.arcs and options.shape != Shape.SMOOTH:
        is_bound |= _is_drawn(network, noise)[network.edge_at(path.owner, guide.station)] & ~is_stair & ~is_vertex
    return np.where(findings.is_walled[path.owner], np.inf, limit + misses(path, sketch) * ~is_bound)


def _is_drawn(network: Network, noise: Floats) -> Bools:
    """The edges that are neither steps of a pace nor the sides of a spike, which shrink if one of their ends goes."""
    turns, longest_step = network.turns, PRIORS.leap * network.spacing * has_pace(network.lengths, network.offsets)
    longest_step = np.minimum(longest_step, noise / PRIORS.flattest_corner**2)  # such noise is mere rounding
    return turns.span > np.maximum(longest_step[network.owner], turns.step / 2)
