"""Heights and measures for refitted paths, with the vertices that they need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points, as_points, as_xy, turn_angle
from ..base.chains import Chains
from ..base.options import FitOptions
from ..base.progress import Progress
from ..base.results import Verdicts
from ..geometry.elements import Elements
from ..geometry.fitted import FittedLines
from ..geometry.paths import ends_of
from ..pipeline.profiles import agreed, fit_profile, known_heights
from ..pipeline.tables import tabulate
from ..polyline.model import Model
from .metric import Jacobians, Metric
from .reassembly import Paths

DECIMALS = 6  # to which neighbours must agree on a value for it to be one


def drape_paths(
    paths: Paths,
    given: Chains,
    values: Floats,
    units: Sequence[float | None],
    jacobians: Jacobians | None,
    options: FitOptions,
    progress: Progress,
) -> tuple[Paths, Floats]:
    """The paths with more vertices, and their (v, k) values from the (n, k) of the `given` paths.

    `units` are as in `fit_profile`. Paths that share an edge share its new vertices, and their values too if they
    had the same ones. Where no vertex was dropped, the known values stay as they were.
    """
    carried, given = paths.carried(values), given.take(paths.source)
    values = np.column_stack([known_heights(own, unit) if unit else own for own, unit in zip(values.T, units)])
    is_missing, values = np.isnan(paths.carried(values)), values[given.source]
    sweep = 2 * turn_angle(as_points(paths.xy), as_points(paths.middles), np.roll(as_points(paths.xy), -1))
    lines = Elements.of(paths.xy, paths.offsets, np.nan_to_num(sweep))
    advance = np.diff(paths.place, append=0) % runs.spread(given.sizes - 1, paths.offsets)
    is_merged = ((advance >= 1.5) | (advance == 0) & (runs.spread(given.sizes, paths.offsets) > 2)) & ~lines.is_last
    varying = [k for k, own in enumerate(values.T) if len(np.unique(own)) > 1]
    if not varying or not (is_merged.any() or is_missing[:, varying].any()):
        return paths, carried
    fitted = _measured(paths, lines, given, jacobians)
    first, last = ends_of(lines.offsets)[lines.start[lines.is_first] == lines.start[lines.is_last]].T
    is_refitted = is_merged | np.roll(is_merged, 1)
    is_refitted[first] = is_refitted[last] = is_refitted[first] | is_refitted[last]

    # Each edge follows the first one with its ends and its values, in its own direction.
    is_reversed = lines.start > lines.end
    low, high = as_xy(np.minimum(lines.start, lines.end)), as_xy(np.maximum(lines.start, lines.end))
    shape = np.column_stack([low, high, np.round(np.where(is_reversed, -lines.sweep, lines.sweep), DECIMALS)])
    twin, edge = _first_alike(shape), np.arange(len(shape))
    profiles = {}
    knots: list[Floats] = []
    for k in varying:
        profile = fit_profile(fitted, values[:, k], options, progress, unit=units[k])
        is_new = is_refitted | is_missing[:, k]
        level = np.nan_to_num(np.round(carried[:, k], DECIMALS))
        pair = np.c_[level, np.roll(level, -1)]
        leader = _first_alike(np.c_[twin, np.where(is_reversed[:, None], pair[:, ::-1], pair)])
        at_vertex = np.where(is_new, profile.value[profile.place % 1 == 0], carried[:, k])
        at_vertex = np.where(np.isnan(at_vertex), carried[:, k], at_vertex)
        profile.value[profile.place % 1 == 0] = agreed(at_vertex, _first_alike(np.c_[paths.xy, level]), ~is_new)
        element: Ints = profile.place.astype(np.intp)
        is_knot = (profile.place > element) & (leader == edge)[element] & is_merged[element]
        is_kept = is_knot | (profile.place == element)
        profiles[k] = leader, profile.place[is_kept], profile.value[is_kept]
        knots.append(_along(twin, element[is_knot], profile.place[is_knot] % 1, is_reversed))

    known = np.union1d(edge, np.concatenate(knots))
    bounds = np.searchsorted(known, np.arange(len(edge) + 1))
    index, offsets = runs.members(bounds, twin, is_reversed != is_reversed[twin])
    element, is_turned = runs.run_of_member(offsets), runs.spread(is_reversed != is_reversed[twin], offsets)
    # Against its twin's direction, an edge's parts come in reverse, and each starts where the twin's ends.
    start, stop = (np.append(known, len(edge))[index + own] - twin[element] for own in (is_turned, ~is_turned))
    is_old, share = np.diff(element, prepend=-1) > 0, np.where(is_turned, 1 - start, start)
    xy = np.where(is_old, lines.start[element], lines.position(twin[element], start))
    middles = lines.position(twin[element], (start + stop) / 2)
    middles = np.where(np.diff(offsets)[element] == 1, as_points(paths.middles)[element], middles)
    middles[~lines.is_curved[element]] = complex(np.nan, np.nan)

    draped = carried[element]
    for k, (leader, place, value) in profiles.items():
        draped[:, k] = np.interp(np.where(is_old, element, _along(leader, element, share, is_reversed)), place, value)
    return Paths(as_xy(xy), offsets[paths.offsets], paths.place[element], as_xy(middles), paths.source), draped


def _measured(paths: Paths, lines: Elements, given: Chains, jacobians: Jacobians | None) -> FittedLines:
    """The given vertices against the new paths, in metres."""
    origin = given.points[given.offsets[:-1]]
    metric = Metric.at(origin, jacobians)

    def on_ground(points: Points, offsets: Ints) -> Points:
        path = runs.run_of_member(offsets)
        return metric.take(path).to_ground(points - origin[path])

    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    is_ring = paths.place[first] == paths.place[last]
    path = runs.run_of_member(given.offsets)
    vertex = np.searchsorted(np.maximum.accumulate(paths.place), given.source, "right") - 1
    vertex = np.where((vertex < first[path]) & is_ring[path], last[path], vertex).clip(first[path], last[path] - 1)
    chains = replace(given, points=on_ground(given.points, given.offsets), is_ring=is_ring)
    unknown = np.full(len(paths.xy), np.nan)
    model = Model(lines.moved(on_ground(lines.start, lines.offsets)), np.zeros(len(unknown), np.intp), unknown)
    return tabulate(chains, model, vertex, Verdicts.exact(len(path)), np.zeros(len(given)))


def _first_alike(rows: Floats) -> Ints:
    _, first, kind = np.unique(rows + 0.0, axis=0, return_index=True, return_inverse=True)
    return first[kind.ravel()]


def _along(other: Ints, edge: Ints, share: Floats, is_reversed: Bools) -> Floats:
    """A share of an edge as a place on the `other` edge with the same ends."""
    return np.add(other[edge], np.where(is_reversed[edge] == is_reversed[other[edge]], share, 1 - share))
