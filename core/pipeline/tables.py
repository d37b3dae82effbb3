"""The figures that describe fitted lines: per point, per segment and per line."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Floats, Ints, Points, azimuth
from ..base.chains import Chains
from ..base.parallel import map_threads, slices_of
from ..base.results import Account, LineTable, PointTable, SegmentTable, Status, Verdicts
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines
from ..polyline.locate import locate_points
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
    length, chainage = geometry.length, geometry.chainage
    points, sums = _measured(chains, geometry, vertex, verdicts, 2 * np.fmax(noise, 0))
    power, total, first_moment, second_moment, weighted_power, *by_account = sums
    count = sum(by_account)
    n_points = runs.sums(count, model.offsets)
    lines = LineTable(
        group=np.arange(len(chains)),
        n_points=n_points.astype(np.intp),
        n_outliers=chains.sizes - n_points.astype(np.intp),
        length=runs.sums(length, model.offsets),
        rms=np.sqrt(runs.sums(power, model.offsets) / np.maximum(n_points, 1)),
        max_offset=runs.maxima(np.abs(points.offset) * (points.status != Status.OUTLIER), chains.offsets),
        noise=noise,
    )

    # The chain's noise, known from all its points, gives a short segment a surer error than its own few would.
    lever = second_moment - first_moment**2 / (total + TINY)
    freedom = np.maximum(n_points - 2 * runs.sizes_of(model.offsets) + 2, 1)
    variance = runs.sums(weighted_power, model.offsets) / freedom * redundancy
    is_told = (count >= 2) & (lever > 0) & ~geometry.is_curved & (noise > 0)[model.chain]
    # A chord of a curve has no direction of its own to be wrong about.
    is_told &= 2 * by_account[Account.POLYLINE] > count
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
    accounts = np.column_stack([runs.sums(own, model.offsets) for own in by_account]).astype(np.intp)
    return FittedLines(geometry, lines, segments, points, chains.is_traced, accounts=accounts)


def measure_against(fitted: FittedLines, points: Points, segment: Ints) -> tuple[Ints, Floats, Floats]:
    """The segment, chainage and offset of further points, each of which is known to be near `segment`."""
    geometry = fitted.geometry
    is_ring = geometry.start[geometry.is_first] == geometry.start[geometry.is_last]
    line = fitted.segments.line[segment]
    vertex, along, left = locate_points(
        points, segment + line, geometry, 2 * np.nan_to_num(fitted.lines.noise)[line], is_ring
    )
    return vertex - line, fitted.segments.chainage[vertex - line] + along, -left


def _measured(
    chains: Chains, lines: Elements, vertex: Ints, verdicts: Verdicts, near: Floats
) -> tuple[PointTable, Floats]:
    """The points, and the sums that `tabulate` names, for each segment over the points that are no outliers."""
    line, chainage = runs.run_of_member(chains.offsets), lines.chainage
    points = PointTable(verdicts.reason, line, np.empty_like(line), *np.empty((2, len(line))))
    is_used = points.status != Status.OUTLIER

    def measure(block: slice) -> tuple[slice, Floats]:
        own, along, left = locate_points(chains.points[block], vertex[block], lines, near[line[block]], chains.is_ring)
        points.segment[block] = own - line[block]
        points.chainage[block], points.offset[block] = chainage[own] + along, -left
        counts, squares = is_used[block], left * left
        weight = counts / chains.accuracy[block] ** 2
        terms = [counts * squares, weight, weight * along, weight * along * along, weight * squares]
        terms += [counts & (verdicts.account[block] == account.value) for account in Account]
        part = slice(own.min(), own.max() + 1)
        own -= part.start
        return part, np.array([np.bincount(own, term) for term in terms])

    parts = map_threads(measure, slices_of(len(line), BLOCK))
    total = np.zeros((len(parts[0][1]), len(chainage)))
    for part, sums in parts:
        total[:, part] += sums
    return points, total
