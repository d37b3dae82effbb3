"""Removing the noise of each stretch that has any: by the engine, or as the walls of a building."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints
from ..base.options import FitOptions, Shape
from ..base.progress import Progress
from ..model.priors import PRIORS
from ..model.turns import Turns
from ..pipeline.engine import fit_models
from .anchoring import Guide, Vertices, fitted_vertices
from .buildings import Regularity, fit_buildings
from .coverage import Coverage
from .cutting import Network
from .judging import judge_noise
from .metric import Metric, planes_of
from .roles import with_trusted
from .sampling import Samples, sample
from .specks import find_specks
from .staircases import STAIR_NOISE, STAIR_TOLERANCE, find_staircases


@dataclass(frozen=True)
class Findings:
    """What the fit found out about the stretches. All is per chain but for the last two, which are per sample."""

    samples: Samples
    plane: Metric
    cell: Floats  # metres; 0 where the stretch is no staircase
    is_fitted: Bools  # it was taken to be noisy
    is_walled: Bools
    is_speck: Bools
    noise: Floats  # metres; NaN where the points cannot tell
    redundancy: Floats  # as in `Track`
    is_outlier: Bools
    account: Ints  # an `Account`


def fit_stretches(
    coverage: Coverage, options: FitOptions, buildings: Regularity | None, squaring: float | None, progress: Progress
) -> tuple[Vertices, Findings]:
    """The vertices of the stretches that change. With `buildings` all become walls, and with `squaring` noisy rings."""
    network, is_frozen = coverage.network, coverage.is_frozen
    plane, zone = planes_of(network.points, network.offsets, coverage.jacobians, coverage.block if buildings else None)
    # The frozen stretches are evidence too, since a small selection may not show its noise alone.
    stairs = find_staircases(network, plane, np.full(len(network), options.noise == 0))
    noise = np.full(len(network), np.nan if buildings else 0.0)
    if options.noise is not None:
        noise[:] = options.noise
    elif not buildings:
        points = plane.take(network.owner).to_ground(network.points)
        noise = judge_noise(network, points, stairs.cell == 0) + STAIR_NOISE * stairs.cell
    is_fitted, is_walled = (noise != 0) & ~is_frozen, ~is_frozen & bool(buildings)
    if squaring and not options.arcs:
        is_walled |= is_fitted & np.isfinite(coverage.smallest_area)
    is_reshaped = options.arcs or (options.shape == Shape.SMOOTH and not options.tolerance)
    is_kept = is_frozen | ~(is_fitted | is_walled | is_reshaped)
    is_speck = find_specks(network, plane, stairs) & ~is_walled & ~is_frozen
    samples = sample(network, plane, zone, stairs, noise, is_kept, np.isin(network.points, coverage.pins), is_walled)
    samples = with_trusted(samples, coverage)

    unknown, blank = np.full(len(network), np.nan), np.zeros(len(samples.station), np.int8)
    findings = Findings(
        samples,
        plane,
        stairs.cell * ~is_frozen,
        is_fitted,
        is_walled,
        is_speck,
        unknown,
        np.ones(len(network)),
        blank > 0,
        blank,
    )
    vertices = _by_engine(network, findings, np.flatnonzero(~is_kept & ~is_speck & ~is_walled), options, progress)
    if is_walled.any():
        regularity, chosen = buildings or Regularity(False, False, np.radians(squaring or 0)), np.flatnonzero(is_walled)
        walls, findings.noise[chosen] = fit_buildings(
            network, plane, chosen, coverage.block, stairs.cell, options.noise, samples.pinned, regularity, progress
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
    findings.is_outlier[chains.members(chosen)] = verdicts.is_outlier
    findings.is_outlier[runs.spread(findings.cell > 0, chains.offsets)] = False
    findings.account[chains.members(chosen)] = verdicts.account

    model, ends = fit.model, np.column_stack([chains.offsets[chosen], chains.offsets[chosen + 1] - 1])
    has_moved = model.vertices[np.column_stack([model.offsets[:-1], model.offsets[1:] - 1])] != chains.points[ends]
    is_refitted = (runs.maxima(findings.account, chains.offsets)[chosen] > 0) | bool(options.tolerance)
    is_refitted |= (
        runs.maxima(model.elements.is_curved, model.offsets) | has_moved.any(axis=1) & ~chains.is_ring[chosen]
    )
    return fitted_vertices(network, findings.plane, findings.samples, chosen, fit).where(is_refitted[model.chain])


def default_limits(guide: Guide, findings: Findings) -> Floats:
    """How far each point of the guide may be from the result, where there is no tolerance.

    The corners of a staircase are followed closely. So is a vertex that the engine rejects, since somebody drew it,
    unless it is a lone spike between two close neighbours on a noisy stretch.
    """
    chains, is_outlier, cell = findings.samples.chains, findings.is_outlier, findings.cell * ~findings.is_walled
    limit = np.where(
        (cell > 0)[guide.path.chain] & (guide.station % 1 == 0), STAIR_TOLERANCE * cell[guide.path.chain], np.inf
    )
    if is_outlier.any():
        turns, chain = Turns(chains.points, chains.offsets, chains.is_ring), runs.run_of_member(chains.offsets)
        gap, step = np.abs(turns.arriving + turns.leaving), runs.quantiles(turns.step, chains.offsets)[chain]
        is_spike = ~turns.previous(is_outlier) & ~turns.next(is_outlier) & (gap < 2 * PRIORS.leap * step)
        at = np.flatnonzero(is_outlier & ~(is_spike & findings.is_fitted[chain]))
        limit[guide.index_at(chain[at], findings.samples.station[at])] = PRIORS.outlier * np.nan_to_num(
            findings.noise[chain[at]]
        )
    return limit
