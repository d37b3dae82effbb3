"""The run of a tool that refits lines or polygons."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.base.arrays import Floats, Ints, as_points
from ...core.base.chains import Chains
from ...core.base.errors import InputError
from ...core.borders import Refitted, Regularity, refit_borders
from ...core.borders.draping import drape_paths
from ...core.borders.reassembly import Paths
from ..frames import Frame
from ..frames.ground import Ground
from ..framework import Job, catalogue, tr
from ..framework.refit_parameters import CHANGES, LOCKS, MIN_AREA, ROLE_EXPRESSION, SNAP_DISTANCE
from ..presentation import write_report
from ..reading.borders import Borders, locked, read_borders
from ..reading.formulas import compile_formula
from ..reading.points import PointSet
from ..reading.source import open_source
from ..writing import tables, wkb
from ..writing.borders import change_layer, feature_layer, segment_layer
from ..writing.features import OutputLayer
from .drape import height_unit
from .fit import fit_options
from .read import read_spec
from .summary import summarize_noise
from .write import write_layers


def refit_layer(job: Job, squaring: float | None = None, buildings: Regularity | None = None) -> None:
    borders = read_input_borders(job)
    if buildings and (borders.rows.shapes.dimension < 2).any():
        message = tr("{name} has lines. For those, use Refit lines and borders.")
        raise InputError(message.format(name=borders.rows.source.name))
    refitted = refit(job, borders, squaring, buildings)
    _summarize(job, borders, refitted)
    _write(job, borders, refitted)


def read_input_borders(job: Job) -> Borders:
    source = open_source(job.value(catalogue.INPUT), read_spec(job), job, job.reading)
    reach = (job.value(catalogue.TOLERANCE) or 0) + (job.value(SNAP_DISTANCE) or 0)
    text, locks = job.value(ROLE_EXPRESSION), job.value(LOCKS)
    roles = compile_formula(ROLE_EXPRESSION.name, text, source.layer) if text else None
    borders = read_borders(source, reach, job, job.reading, roles)
    return locked(borders, locks, job.call.context.transformContext(), job) if locks else borders


def refit(job: Job, borders: Borders, squaring: float | None = None, buildings: Regularity | None = None) -> Refitted:
    return refit_borders(
        borders.xy,
        borders.offsets,
        options=fit_options(job),
        snap=job.value(SNAP_DISTANCE),
        squaring=squaring,
        least_area=job.value(MIN_AREA),
        buildings=buildings,
        feature=borders.feature,
        is_ring=borders.is_ring,
        frozen=borders.frozen,
        held=borders.held,
        role=borders.role,
        jacobians=borders.jacobians,
        progress=job.fitting,
    )


def _write(job: Job, borders: Borders, refitted: Refitted) -> None:
    """OUTPUT and whichever of the others are wanted."""
    has_arcs = borders.keeps_circles and refitted.sketch.elements.has_curves
    keeps_arcs = has_arcs and job.destination(catalogue.OUTPUT).holds_curves
    paths, values = _draped(job, borders, refitted.paths(stroked=not keeps_arcs).first(len(borders.path)))
    job.log(tr("Vertices before: {}, after: {}.").format(len(borders.vertex), len(paths.xy)))
    layers = {catalogue.OUTPUT: feature_layer(borders, paths, values, keeps_arcs)}
    changes = change_layer(borders, refitted.changes(), paths)
    _log_worst(job, changes)
    if job.value(CHANGES):
        layers[CHANGES] = changes
    wants_segments, report = job.value(catalogue.SEGMENTS), job.value(catalogue.REPORT)
    if wants_segments or report:
        fitted = refitted.measure()
        points = PointSet(Frame(refitted.sample_xy, borders.rows.source.crs, as_drawn=True))
    if wants_segments:
        keeps_arcs = has_arcs and job.destination(catalogue.SEGMENTS).holds_curves
        columns = tables.segment_columns(fitted, points)
        layers[catalogue.SEGMENTS] = segment_layer(borders, refitted, fitted, keeps_arcs, columns)
    write_layers(job, layers)
    if report:
        geometry = replace(fitted.geometry, vertices=points.frame.to_metres(fitted.geometry.vertices))
        lines = replace(fitted.lines, group=np.zeros(len(geometry), np.intp))
        write_report(job, replace(fitted, geometry=geometry, lines=lines), points, ())


def _draped(job: Job, borders: Borders, paths: Paths) -> tuple[Paths, Floats]:
    """Refitted paths with the vertices that their Z and M need too, and those values."""
    shapes = borders.rows.shapes
    ordinates, values = wkb.Ordinates.stacked(len(shapes.xy), shapes.z, shapes.m)
    if not values.size:
        return paths, np.empty((len(paths.xy), 0))
    units = [height_unit(job, Ground(borders.rows.source.crs)), None] if ordinates.has_z else [None]  # M has none
    given, options = Chains.of(as_points(borders.xy), borders.offsets), fit_options(job)
    return drape_paths(paths, given, values[borders.vertex], units, borders.jacobians, options, job.progress.quiet())


def _log_worst(job: Job, changes: OutputLayer) -> None:
    ids, move, _, share, _, count, left_out = (column.values for column in changes.columns)
    if np.nan_to_num(move).any():
        job.log(tr("Largest move: {:.4g} m, in feature {}.").format(np.nanmax(move), ids[np.nanargmax(move)]))
    share = np.nan_to_num(share) * (count > 0)
    if share.any():
        worst = np.abs(share).argmax()
        job.log(tr("Largest change of area: {:+.3g}%, in feature {}.").format(share[worst], ids[worst]))
    if left_out.any():
        job.log(tr("Islands and holes below the least area, which are left out: {}.").format(left_out.sum()))
    if not count.all():
        message = tr("Features below the least area, which are left out: {}, such as {}.")
        job.warn(message.format(np.count_nonzero(count == 0), _some(ids[count == 0])))


def _some(ids: Ints) -> str:
    return ", ".join(map(str, ids[:20].tolist()))


def _summarize(job: Job, borders: Borders, refitted: Refitted) -> None:
    findings, sizes = refitted.findings, refitted.findings.samples.chains.sizes
    is_noisy, is_stair = findings.noise > 0, findings.cell > 0
    outliers, count = int(findings.is_outlier.sum()), int(np.count_nonzero(refitted.users[0] < len(borders.path)))
    empty = len(borders.rows.ids) - len(np.unique(borders.rows.shapes.row))
    job.count(catalogue.LINE_COUNT, count)
    job.count(catalogue.OUTLIER_COUNT, outliers)
    job.count(catalogue.SKIPPED_COUNT, empty + int(borders.is_invalid.sum()))

    message = tr("Stretches between junctions: {}, of which raster staircases: {}, otherwise noisy: {}. Outliers: {}.")
    job.log(message.format(count, is_stair.sum(), np.count_nonzero(is_noisy & ~is_stair), outliers))
    if is_stair.any():
        job.log(tr("Cell size of the staircases: {:.3g} m.").format(np.median(findings.cell[is_stair])))
    summarize_noise(job, findings.noise[is_noisy], sizes[is_noisy], is_logged=bool((is_noisy & ~is_stair).any()))
    if not is_noisy.any() and not job.value(catalogue.TOLERANCE):
        job.log(tr("The geometry shows no noise, so none is removed. To generalize it, give a tolerance."))
    if len(borders.ids) > len(borders.rows.ids):
        job.log(tr("Borders that are shared with features outside the selection stay fixed."))
    if empty:
        job.warn(tr("Features without geometry, which are copied: {}.").format(empty))
    if refitted.coverage.unsnapped.any():
        ids = borders.ids[np.unique(borders.feature[refitted.coverage.unsnapped])]
        message = tr("Features that snapping would have ruined, and that stay where they are: {}, such as {}.")
        job.warn(message.format(len(ids), _some(ids)))
