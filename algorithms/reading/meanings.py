"""What the expression parameters say about each row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.base.arrays import Bools, Floats, Ints
from ...core.base.errors import InputError
from ...core.base.options import Ordering
from ..framework import tr
from ..framework.catalogue import (
    ACCURACY_EXPRESSION,
    GROUP_EXPRESSION,
    HOLD_EXPRESSION,
    ORDER_EXPRESSION,
    ORDERING,
    TRACK_EXPRESSION,
)
from ..writing.columns import Column
from .formulas import Formula, compile_formula
from .ordering import distinct, sort_keys
from .rows import Rows, numbers_of, read_rows
from .values import Values, as_conditions

if TYPE_CHECKING:
    from ..framework.job import Job

EXPRESSIONS = (GROUP_EXPRESSION, ORDER_EXPRESSION, TRACK_EXPRESSION, ACCURACY_EXPRESSION, HOLD_EXPRESSION)
READ_SHARE = 0.85  # of the reading stage; sorting takes the rest


@dataclass(frozen=True)
class Meanings:
    """One entry per row."""

    group: Ints | None
    names: Column | None  # of the groups
    track: Ints | None
    order: np.ndarray | None
    has_order: Bools
    accuracy: Floats | None
    held: Bools | None
    ordering: Ordering | None


def read_meanings(job: Job) -> tuple[Rows, Meanings]:
    source = job.source
    formulas = {p: compile_formula(p.name, job.value(p), source) for p in EXPRESSIONS if job.value(p)}
    path_fields = [Formula(name, source.fields.lookupField(name)) for name in source.path_fields]
    rows = read_rows(source, job.reading.part(0, READ_SHARE), [*formulas.values(), *path_fields])
    values, path_values = dict(zip(formulas, rows.values)), rows.values[len(formulas) :]

    group = names = track = order = accuracy = held = None
    has_order = np.ones(len(rows.ids), bool)
    if GROUP_EXPRESSION in values:
        group = _codes(
            job, values[GROUP_EXPRESSION], tr("Rows with a NULL group, which form a group of their own: {}.")
        )
        names = _names(job, formulas[GROUP_EXPRESSION], values[GROUP_EXPRESSION])
    if TRACK_EXPRESSION in values:
        track = _codes(job, values[TRACK_EXPRESSION], tr("Rows with a NULL track, which form a pass of their own: {}."))
    elif job.declares(TRACK_EXPRESSION) and rows.shapes.dimension.any():
        track = np.arange(len(rows.ids))
    if ORDER_EXPRESSION in values:
        order = sort_keys(values[ORDER_EXPRESSION], job.reading)
        has_order = ~values[ORDER_EXPRESSION].mask & (order == order)
        _report(job, ~has_order, tr("Rows with a NULL order, which have no place on a line and stay unused: {}."))
    if ACCURACY_EXPRESSION in values:
        accuracy = _accuracies(job, values[ACCURACY_EXPRESSION], rows.ids)
    if HOLD_EXPRESSION in values:
        held = as_conditions(values[HOLD_EXPRESSION])
        job.log(tr("Rows that are held: {}.").format(np.count_nonzero(held)))

    is_walked = order is not None
    if path_values and track is None and job.declares(GROUP_EXPRESSION):
        path = np.cumsum(np.any([np.diff(column.data, prepend=-1) != 0 for column in path_values], axis=0))
        if job.value(ORDERING) == Ordering.BY_POSITION:
            track = path
        else:
            is_walked = True
            if group is None:
                group, names = path, _names(job, path_fields[0], path_values[0])
    # Passes are merged by position; their own order still guides that.
    ordering = Ordering.AS_STORED if is_walked and (track is None or not track.any()) else None
    return rows, Meanings(group, names, track, order, has_order, accuracy, held, ordering)


def _report(job: Job, is_affected: Bools, message: str) -> None:
    if is_affected.any():
        job.warn(message.format(np.count_nonzero(is_affected)))


def _codes(job: Job, values: Values, null_message: str) -> Ints:
    _report(job, np.ma.getmaskarray(values), null_message)
    return distinct(values, job.reading)


def _names(job: Job, formula: Formula, values: Values) -> Column:
    if formula.field is None:
        return Column.of_any("group", values)
    field = job.source.fields[formula.field]
    return Column(field.name(), values, field)


def _accuracies(job: Job, values: Values, ids: Ints) -> Floats:
    (accuracy,) = numbers_of([values], ACCURACY_EXPRESSION.name, ids)
    is_known = (accuracy > 0) & (accuracy < np.inf)
    if len(ids) and not is_known.any():
        raise InputError(tr("ACCURACY_EXPRESSION is positive for no point. Correct it, or leave it blank."))
    _report(job, ~is_known, tr("Rows without a positive accuracy, which count as of median accuracy: {}."))
    return accuracy if is_known.all() else np.where(is_known, accuracy, np.median(accuracy[is_known]))
