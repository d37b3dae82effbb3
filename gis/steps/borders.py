"""Reading and writing for the tools that refit lines and polygons."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.borders import Refitted
from ..frames import Frame
from ..framework import Job, catalogue, tr
from ..presentation import write_report
from ..reading import borders as reading
from ..reading.borders import Borders
from ..reading.points import PointSet
from ..reading.source import open_source
from ..writing import tables
from ..writing.borders import feature_layer, segment_layer
from .read import read_spec
from .write import write_layers


def read_borders(job: Job) -> Borders:
    return reading.read_borders(
        open_source(job.value(catalogue.INPUT), read_spec(job), job, job.reading), job, job.reading
    )


def write_borders(job: Job, borders: Borders, refitted: Refitted) -> None:
    """Write OUTPUT and whichever of SEGMENTS and REPORT are wanted, and return the counts."""
    _summarize(job, borders, refitted)
    has_arcs = borders.keeps_circles and refitted.sketch.elements.has_curves
    keeps_arcs = has_arcs and job.destination(catalogue.OUTPUT).holds_curves
    paths = refitted.paths(stroked=not keeps_arcs)
    job.log(tr("Vertices before: {}, after: {}.").format(len(borders.xy), len(paths.xy)))
    layers = {catalogue.OUTPUT: feature_layer(borders, paths, keeps_arcs)}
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
        write_report(job, report, replace(fitted, geometry=geometry, lines=lines), points, ())


def _summarize(job: Job, borders: Borders, refitted: Refitted) -> None:
    findings, sizes = refitted.findings, refitted.samples.chains.sizes
    is_noisy, is_stair = findings.noise > 0, findings.cell > 0
    noise = float(np.median(np.repeat(findings.noise, sizes * is_noisy))) if is_noisy.any() else 0.0
    outliers = int(findings.is_outlier.sum())
    empty = len(borders.rows.ids) - len(np.unique(borders.rows.shapes.row))
    job.count(catalogue.LINE_COUNT, len(sizes))
    job.count(catalogue.OUTLIER_COUNT, outliers)
    job.count(catalogue.SKIPPED_COUNT, empty + int(borders.is_invalid.sum()))
    job.count(catalogue.ESTIMATED_NOISE, noise)

    message = tr("Stretches between junctions: {}, of which raster staircases: {}, otherwise noisy: {}. Outliers: {}.")
    job.log(message.format(len(sizes), is_stair.sum(), np.count_nonzero(is_noisy & ~is_stair), outliers))
    if is_stair.any():
        job.log(tr("Cell size of the staircases: {:.3g} m.").format(np.median(findings.cell[is_stair])))
    if (is_noisy & ~is_stair).any():
        given = job.value(catalogue.NOISE) is not None
        job.log((tr("Noise, as given: {:.3g} m.") if given else tr("Estimated noise: {:.3g} m.")).format(noise))
    if not is_noisy.any() and not job.value(catalogue.TOLERANCE):
        job.log(tr("The geometry shows no noise, so none is removed. To generalize it, give a tolerance."))
    if empty:
        job.warn(tr("Features without geometry, which are copied: {}.").format(empty))
    if refitted.unsnapped.any():
        ids = borders.rows.ids[np.unique(borders.row[refitted.unsnapped])]
        message = tr("Features that snapping would have ruined, and that stay where they are: {}, such as {}.")
        job.warn(message.format(len(ids), ", ".join(map(str, ids[:20].tolist()))))
