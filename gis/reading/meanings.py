"""What the expression parameters say about each row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsField

from ...core.base.arrays import Bools, Floats, Ints
from ...core.base.errors import InputError
from ...core.base.options import Ordering
from ...core.base.progress import Progress
from ..framework import Log, tr
from . import receivers
from .formulas import Formula, compile_formula, field_index
from .ordering import distinct, sort_keys
from .rows import Rows, numbers_of, read_rows
from .source import Source
from .spec import ReadSpec
from .values import NotANumberError, Values, as_conditions

GROUP, ORDER, TRACK, ACCURACY, HOLD = (f"{own}_EXPRESSION" for own in ("GROUP", "ORDER", "TRACK", "ACCURACY", "HOLD"))
READ_SHARE = 0.85  # of the reading stage; sorting takes the rest


@dataclass(frozen=True)
class Names:
    values: Values
    field: QgsField | None  # the one that they come from, unless an expression made them


@dataclass(frozen=True)
class Meanings:
    """One entry per row."""

    group: Ints | None
    names: Names | None  # of the groups
    track: Ints | None
    order: np.ndarray | None
    has_order: Bools
    accuracy: Floats | None
    held: Bools | None
    time: Floats | None
    ordering: Ordering | None
    values: dict[str, Values]  # of every expression, by its parameter's name


def read_meanings(source: Source, spec: ReadSpec, log: Log, progress: Progress) -> tuple[Rows, Meanings]:
    formulas = _formulas(source, spec)
    path_fields = [Formula(name, source.fields.lookupField(name)) for name in source.path_fields]
    rows = read_rows(source, log, progress.part(0, READ_SHARE), [*formulas.values(), *path_fields])
    values, path_values = dict(zip(formulas, rows.values)), rows.values[len(formulas) :]

    group = names = track = order = accuracy = held = time = None
    has_order, is_points = np.ones(len(rows.ids), bool), not rows.shapes.dimension.any()
    if GROUP in values:
        _warn_of(
            log, np.asarray(values[GROUP].mask), tr("Rows with a NULL group, which form a group of their own: {}.")
        )
        group = distinct(values[GROUP], progress)
        names = _names(source, formulas[GROUP], values[GROUP])
    if TRACK in values:
        _warn_of(log, np.asarray(values[TRACK].mask), tr("Rows with a NULL track, which form a pass of their own: {}."))
        track = distinct(values[TRACK], progress)
    elif spec.lines_are_passes and not is_points:
        track = np.arange(len(rows.ids))
    if ORDER in values:
        order = sort_keys(values[ORDER], progress)
        has_order = ~values[ORDER].mask & (order == order)
        _warn_of(log, ~has_order, tr("Rows with a NULL order, which have no place on a line and stay unused: {}."))
    if ACCURACY in values:
        accuracy = _accuracies(log, values[ACCURACY], rows.ids)
    elif receivers.ACCURACY in values and is_points:
        accuracy = receivers.as_weights(values[receivers.ACCURACY])
        if accuracy is not None:
            log.log(tr("The field {} weights the points.").format(formulas[receivers.ACCURACY].parameter))
    if receivers.TIME in values and is_points:
        time = receivers.as_seconds(values[receivers.TIME], progress)
        if time is not None and order is not None and not _agrees(time, order, has_order, track, group):
            time = None
        if time is not None:
            log.log(tr("The field {} gives the times.").format(formulas[receivers.TIME].parameter))
    if HOLD in values:
        held = _held(log, values[HOLD], rows.ids)

    is_walked = order is not None
    if path_values and track is None and spec.makes_groups:
        path = _gpx_paths(path_values)
        if spec.ordering == Ordering.BY_POSITION:
            track = path
        else:
            is_walked = True
            if group is None:
                group, names = path, _names(source, path_fields[0], path_values[0])
    ordering = Ordering.WALKED if is_walked and spec.ordering != Ordering.AS_STORED else None
    if source.layer.is_reordered and order is None and time is None and spec.lines_are_passes and is_points:
        log.warn(
            tr("The index of a FlatGeobuf has replaced the order of its points. If a field holds it, order by that.")
        )
        ordering = spec.ordering or Ordering.BY_POSITION
    return rows, Meanings(group, names, track, order, has_order, accuracy, held, time, ordering, values)


def _formulas(source: Source, spec: ReadSpec) -> dict[str, Formula]:
    formulas = {}
    for parameter, text in spec.expressions.items():
        text = text or next((own for own in parameter.fallback if field_index(source.fields, own) is not None), None)
        if text:
            formulas[parameter.name] = compile_formula(parameter.name, text, source.layer)
    if spec.lines_are_passes:  # the tools that take passes take logs
        formulas.update(receivers.receiver_fields(source.fields))
    return formulas


def _gpx_paths(columns: list[Values]) -> Ints:
    """A number for each track segment. Some loggers start a new one at every fix, which then means nothing."""
    path = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        finer = np.cumsum((np.diff(column.data, prepend=-1) != 0) | (np.diff(path, prepend=0) != 0))
        path = finer if 2 * finer[-1] <= len(finer) else path
    return path


def _agrees(time: Floats, order: np.ndarray, has_order: Bools, *groups: Ints | None) -> bool:
    """Whether time runs forward in the given order, which is always obeyed."""
    is_known = has_order & np.isfinite(time)
    order, time, keys = order[is_known], time[is_known], [own[is_known] for own in groups if own is not None]
    return np.array_equal(order[np.lexsort([order, *keys])], order[np.lexsort([order, time, *keys])])


def _warn_of(log: Log, is_affected: Bools, message: str) -> None:
    if is_affected.any():
        log.warn(message.format(np.count_nonzero(is_affected)))


def _names(source: Source, formula: Formula, values: Values) -> Names:
    return Names(values, None if formula.field is None else source.fields[formula.field])


def _held(log: Log, values: Values, ids: Ints) -> Bools:
    try:
        held = as_conditions(values)
    except NotANumberError as error:
        message = tr(
            "In row {row}, {name} is '{text}', which is neither true nor false. Compare it, as in code = 'MON'."
        )
        raise InputError(message.format(row=ids[error.row], name=HOLD, text=error.text)) from None
    if held.any():
        log.log(tr("Rows that are held: {}.").format(np.count_nonzero(held)))
    else:
        log.warn(tr("HOLD_EXPRESSION matches no point, so none is held."))
    return held


def _accuracies(log: Log, values: Values, ids: Ints) -> Floats:
    (accuracy,) = numbers_of([values], ACCURACY, ids)
    is_known = (accuracy > 0) & (accuracy < np.inf)
    if len(ids) and not is_known.any():
        raise InputError(tr("ACCURACY_EXPRESSION is positive for no point. Correct it, or leave it blank."))
    _warn_of(log, ~is_known, tr("Rows without a positive accuracy, which count as of median accuracy: {}."))
    return accuracy if is_known.all() else np.where(is_known, accuracy, np.median(accuracy[is_known]))
