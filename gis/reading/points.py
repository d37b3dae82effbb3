"""The points that a fit starts from."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints
from ...core.base.errors import InputError
from ...core.base.options import Ordering
from ...core.base.progress import Progress
from ..frames import MAX_DISTORTION, Frame
from ..framework import Log, catalogue, tr
from .meanings import Meanings, Names, read_meanings
from .ordering import sorted_order
from .receivers import believed
from .roles import roles_of_vertices
from .rows import Rows
from .source import Source
from .spec import ReadSpec
from .values import Values


@dataclass(frozen=True)
class PointSet:
    """The usable points; every array has an entry for each. `PointSet(frame)` serves where no layer was read."""

    frame: Frame
    z: Floats | None = None
    m: Floats | None = None
    group: Ints | None = None  # 0, 1, 2 ... in ascending order
    track: Ints | None = None
    accuracy: Floats | None = None
    held: Bools | None = None
    ordering: Ordering | None = None  # where the input settles it
    group_names: Names | None = None  # one value for each group
    rows: Rows | None = None  # all that was read
    vertex: Ints | None = None  # each point's index in `rows.shapes`
    taken: Ints | None = None  # the running number of each among the points of all groups
    skipped: int = 0  # rows without geometry, and points that are not usable
    time: Floats | None = None  # seconds
    row_values: dict[str, Values] = field(default_factory=dict)  # of every expression, by its parameter's name
    role: Ints | None = None

    @property
    def xy(self) -> Floats:
        """(n, 2) metres."""
        return self.frame.metres

    def values_of(self, expression: str) -> Values | None:
        """Each point's value of the parameter of that name, or None if that is blank."""
        if self.rows is None or expression not in self.row_values:
            return None
        return self.row_values[expression][self.rows.shapes.row_of_vertex[self.vertex]]

    def path_offsets(self) -> Ints | None:
        """Where the lines and rings start among the points; None for a layer of points."""
        if self.rows is None or not self.rows.shapes.dimension.any():
            return None
        return runs.offsets_of_labels(runs.run_of_member(self.rows.shapes.offsets)[self.vertex])


def read_points(source: Source, spec: ReadSpec, log: Log, progress: Progress) -> PointSet:
    """The vertices in metres, sorted by group, track and order."""
    rows, meanings = read_meanings(source, spec, log, progress)
    shapes, row = rows.shapes, rows.shapes.row_of_vertex
    is_placed = np.isfinite(shapes.xy[:, 0]) & np.isfinite(shapes.xy[:, 1])
    empty_rows = len(rows.ids) - (len(runs.offsets_of_labels(row)) - 1)
    unplaced = empty_rows + int(np.count_nonzero(~is_placed))
    if not is_placed.any():
        raise InputError(_why_empty(source, len(rows.ids)))
    if unplaced:
        log.warn(tr("Rows or points without coordinates, which are skipped: {count}.").format(count=unplaced))

    vertex = np.flatnonzero(is_placed & meanings.has_order[row])
    if not len(vertex):
        raise InputError(tr("ORDER_EXPRESSION is NULL for every point. Correct it, or leave it blank."))
    keys = [_pick(key, row[vertex]) for key in (meanings.group, meanings.track, meanings.order) if key is not None]
    order = sorted_order(keys)
    points = _gather(rows, meanings, vertex if order is None else vertex[order])
    points = _on_earth(log, points, rows, meanings)
    if spec.makes_groups:
        points = _in_regions(points, rows, meanings)
    worst = points.frame.distortion.max()
    if worst > MAX_DISTORTION:
        log.warn(
            tr(
                "The points spread too widely for one flat map. Lengths are right, but noise, offsets and distance "
                "parameters may be off by {share:.0%} or more. Group the points by region to avoid that."
            ).format(share=min(worst, 1))
        )
    if meanings.clock and points.vertex is not None:
        time = _pick(meanings.clock.seconds, _pick(row, points.vertex))
        points = replace(points, time=believed(meanings.clock, time, points.xy, log))
    if (roles := meanings.values.get(catalogue.ROLE_EXPRESSION.name)) is not None:
        points = replace(points, role=roles_of_vertices(roles, rows, log)[points.vertex])
    skipped = empty_rows + len(shapes.xy) - len(points.xy)
    return replace(points, taken=_running_numbers(points, rows, meanings), skipped=skipped, row_values=meanings.values)


def _running_numbers(points: PointSet, rows: Rows, meanings: Meanings) -> Ints | None:
    if points.vertex is None or meanings.group is None:
        return None
    key = points.vertex
    if meanings.order is not None:
        key = _pick(meanings.order, _pick(rows.shapes.row_of_vertex, points.vertex))
    order = sorted_order([key])
    if order is None:
        return None
    taken = np.empty_like(order)
    taken[order] = np.arange(len(order))
    return taken


def _why_empty(source: Source, row_count: int) -> str:
    if row_count:
        message = tr("{name} has no usable point: none of its {count} rows has coordinates.")
    elif source.layer.is_whole:
        message = tr("{name} has no features.")
    else:
        message = tr("No feature of {name} is selected, or passes the filter.")
    return message.format(name=source.name, count=row_count)


def _pick(values: np.ndarray, index: Ints) -> np.ndarray:
    """`values[index]`, without a copy where that is all of them in order."""
    is_all = len(index) == len(values) and index[0] == 0 and (index[1:] > index[:-1]).all()
    return values if is_all else values.take(index, axis=0)


def _gather(rows: Rows, meanings: Meanings, vertex: Ints, region: Ints | None = None) -> PointSet:
    """The given vertices, which are sorted by group and then by region. Each region becomes a group."""
    shapes = rows.shapes
    row = _pick(shapes.row_of_vertex, vertex)
    z, m = (None if values is None else _pick(values, vertex) for values in (shapes.z, shapes.m))
    group, track, accuracy, held = (
        None if values is None else _pick(values, row)
        for values in (meanings.group, meanings.track, meanings.accuracy, meanings.held)
    )
    offsets = names = None
    for labels in (group, region):
        if labels is not None:
            own = runs.offsets_of_labels(labels)
            offsets = own if offsets is None else np.union1d(offsets, own)
    if offsets is not None:
        names = replace(meanings.names, values=meanings.names.values[row[offsets[:-1]]]) if meanings.names else None
        group = runs.run_of_member(offsets)
    frame = Frame(_pick(shapes.xy, vertex), rows.source.crs, offsets)
    return PointSet(frame, z, m, group, track, accuracy, held, meanings.ordering, names, rows, vertex)


def _on_earth(log: Log, points: PointSet, rows: Rows, meanings: Meanings) -> PointSet:
    is_off = points.frame.check_on_earth()
    if points.vertex is None or not is_off.any():
        return points
    message = tr("Points that are no place on earth, such as ({:.10g}, {:.10g}), are skipped: {}.")
    log.warn(message.format(*points.frame.original[is_off.argmax()], np.count_nonzero(is_off)))
    return _gather(rows, meanings, points.vertex[~is_off])


def _in_regions(points: PointSet, rows: Rows, meanings: Meanings) -> PointSet:
    """Split a group that lies on several continents, since no one plane holds it."""
    if points.vertex is None or points.frame.distortion.max() <= MAX_DISTORTION:
        return points
    region = points.frame.regions()
    order = np.lexsort([region] if points.group is None else [region, points.group])
    return _gather(rows, meanings, points.vertex[order], region[order])
