"""The figures that describe fitted lines: per point, per segment and per line."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, azimuth
from ..base.chains import Chains
from ..base.parallel import map_threads, slices_of
from ..base.results import Account, LineTable, PointTable, SegmentTable, Verdicts
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines
from ..polyline.locate import Places, locate_points
from ..polyline.model import Model

BLOCK = 65_536  # points measured at a time


def tabulate(
    chains: Chains, model: Model, vertex: Ints, verdicts: Verdicts, noise: Floats, redundancy: Floats | float = 1.0
) -> FittedLines:
    """Measure the chains' points against the model. Line k is of group k.

    `vertex` leads each point's segment, or one close to it. `noise` and `redundancy` are per chain; the latter
    is as in `Track`. Of the model, `first_point` is not used.
    """
    geometry = model.elements
    near = runs.spread(2 * np.nan_to_num(noise), chains.offsets)
    parts = map_threads(lambda block: _locate(chains, geometry, vertex, near, block), slices_of(len(vertex), BLOCK))
    vertex, along, left = (np.concatenate(column) for column in zip(*parts))

    length, chainage = geometry.length, geometry.chainage
    line = runs.run_of_member(chains.offsets)
    points = PointTable(verdicts.reason, line, vertex - line, chainage[vertex] + along, -left)

    counts = (~verdicts.is_outlier).astype(float)
    squares = left * left * counts

    def per_segment(values: Floats) -> Floats:
        return np.bincount(vertex, values, len(length))

    count, power = per_segment(counts), per_segment(squares)
    n_points = runs.sums(count, model.offsets)
    lines = LineTable(
        group=np.arange(len(chains)),
        n_points=n_points.astype(np.intp),
        n_outliers=chains.sizes - n_points.astype(np.intp),
        length=runs.sums(length, model.offsets),
        rms=np.sqrt(runs.sums(power, model.offsets) / np.maximum(n_points, 1)),
        max_offset=np.sqrt(runs.maxima(squares, chains.offsets)),
        noise=noise,
    )

    # The chain's noise, known from all its points, gives a short segment a surer error than its own few would.
    weight = counts * chains.vote / chains.accuracy**2
    total, first_moment = per_segment(weight), per_segment(weight * along)
    lever = per_segment(weight * along * along) - first_moment**2 / (total + TINY)
    freedom = np.maximum(n_points - 2 * runs.sizes_of(model.offsets) + 2, 1)
    variance = runs.sums(weight * squares, chains.offsets) / freedom * redundancy
    is_told = (count >= 2) & (lever > 0) & ~geometry.is_curved & (noise > 0)[model.chain]
    # A chord of a curve has no direction of its own to be wrong about.
    is_told &= 2 * per_segment(counts * (verdicts.account == Account.POLYLINE)) > count
    angle_error = np.sqrt(variance[model.chain] / np.where(is_told, lever, np.nan))

    at = np.flatnonzero(~model.is_last)
    curvature = np.abs([geometry.start_curvature[at], geometry.end_curvature[at]])
    radius, radius_end = 1 / np.where(curvature > 0, curvature, np.nan)
    segments = SegmentTable(
        line=model.chain[at],
        kind=geometry.kind[at],
        chainage=chainage[at],
        length=length[at],
        azimuth=azimuth((geometry.end - geometry.start)[at]),
        azimuth_se=np.degrees(angle_error[at]),
        radius=radius,
        radius_se=model.radius_se[at],
        radius_end=radius_end,
        spiral_a=geometry.spiral_a[at],
        deflection=0.0 - np.degrees(np.where(geometry.is_curved, geometry.sweep, geometry.kink))[at],
        rms=np.sqrt(power / np.where(count > 0, count, np.nan))[at],
        n_points=count[at].astype(np.intp),
    )
    accounts = np.bincount(line * len(Account) + verdicts.account, counts, len(chains) * len(Account))
    return FittedLines(
        geometry, lines, segments, points, chains.is_traced, accounts=accounts.reshape(-1, len(Account)).astype(np.intp)
    )


def measure_against(fitted: FittedLines, points: Points, segment: Ints) -> tuple[Ints, Floats, Floats]:
    """The segment, chainage and offset of further points, each of which is known to be near `segment`."""
    geometry = fitted.geometry
    is_ring = geometry.start[geometry.is_first] == geometry.start[geometry.is_last]
    line = fitted.segments.line[segment]
    vertex, along, left = locate_points(
        points, segment + line, geometry, 2 * np.nan_to_num(fitted.lines.noise)[line], is_ring
    )
    return vertex - line, fitted.segments.chainage[vertex - line] + along, -left


def _locate(chains: Chains, lines: Elements, vertex: Ints, near: Floats, block: slice) -> Places:
    """Measure a block of points against only the lines that it touches."""
    low, high = lines.line[[vertex[block].min(), vertex[block].max()]]
    offsets = lines.offsets[low : high + 2]
    part = slice(offsets[0], offsets[-1])
    local = lines.picked(part, offsets - part.start)
    places = locate_points(chains.points[block], vertex[block] - part.start, local, near[block], chains.is_ring[low:])
    return places._replace(vertex=places.vertex + part.start)
