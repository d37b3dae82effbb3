"""What the expression parameters say about each row."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
from qgis.core import QgsField

from ...core.base import runs
from ...core.base.arrays import Bools, Floats, Ints, as_points
from ...core.base.errors import InputError
from ...core.base.options import Ordering
from ...core.base.progress import Progress
from ..framework import Log, tr
from . import receivers
from .formulas import Formula, compile_formula, field_index
from .headers import find_fields, first_filled, first_values
from .numbering import NUMBER, as_numbered, number_field
from .ordering import distinct, sort_keys
from .rows import Rows, numbers_of, read_rows
from .shapes import Shapes
from .source import GPX_PATHS, Source
from .spec import ReadSpec
from .values import NotANumberError, Values, as_conditions, as_numbers

GROUP, ORDER, TRACK, ACCURACY, HOLD = (f"{own}_EXPRESSION" for own in ("GROUP", "ORDER", "TRACK", "ACCURACY", "HOLD"))
READ_SHARE = 0.85  # of the reading stage; sorting takes the rest
FEW_TRACKS = 10  # so many whole numbers may take turns as names of tracks; more that do are headings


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
    clock: receivers.Clock | None
    ordering: Ordering | None
    values: dict[str, Values]  # of every expression, by its parameter's name


def read_meanings(source: Source, spec: ReadSpec, log: Log, progress: Progress) -> tuple[Rows, Meanings]:
    formulas = _formulas(source, spec, log)
    # A tool that looks for its tracks by name also finds them in a layer that came from a GPX file.
    seeks_tracks = any(own.name == TRACK and own.fallback for own in spec.expressions)
    path_names = () if TRACK in formulas else chain(*GPX_PATHS.values()) if seeks_tracks else source.path_fields
    path_fields = [Formula(name, index) for name in path_names if (index := source.fields.lookupField(name)) >= 0]
    rows = read_rows(source, log, progress.part(0, READ_SHARE), [*formulas.values(), *path_fields])
    values, path_values = dict(zip(formulas, rows.values)), rows.values[len(formulas) :]
    is_placed = np.zeros(len(rows.ids), bool)
    is_placed[rows.shapes.row] = True
    if not is_placed.all():  # a row of units or a footer has no say in what a column holds
        values = {name: np.ma.masked_array(own.data, own.mask | ~is_placed) for name, own in values.items()}
    for name in sorted(values.keys() - {ORDER, NUMBER, receivers.TIME, receivers.ACCURACY}):
        _warn_of_lost_letters(log, name, values[name])

    group = names = track = order = accuracy = held = clock = None
    has_order, is_points = np.ones(len(rows.ids), bool), not rows.shapes.dimension.any()
    if GROUP in values:
        message = tr("Rows with a NULL group, which form a group of their own: {}.")
        _warn_of(log, values[GROUP].mask & is_placed, message)
        group = distinct(values[GROUP], progress)
        names = _names(source, formulas[GROUP], values[GROUP])
    if TRACK in values:
        _warn_of(log, values[TRACK].mask & is_placed, tr("Rows with a NULL track, which form a pass of their own: {}."))
        track = distinct(values[TRACK], progress)
    elif spec.lines_are_passes and not is_points:
        track = np.arange(len(rows.ids))
    if ORDER in values:
        order = sort_keys(values[ORDER], progress)
        has_order = ~values[ORDER].mask & (order == order)
        message = tr("Rows with a NULL order, which have no place on a line and stay unused: {}.")
        _warn_of(log, ~has_order & is_placed, message)
    if ACCURACY in values:
        accuracy = _accuracies(log, values[ACCURACY], rows.ids, is_placed)
    elif receivers.ACCURACY in values and is_points:
        accuracy = receivers.as_weights(values[receivers.ACCURACY])
        if accuracy is not None:
            log.log(tr("The field {} weights the points.").format(formulas[receivers.ACCURACY].parameter))
    if receivers.TIME in values and is_points:
        clock = receivers.read_clock(formulas[receivers.TIME].parameter, values[receivers.TIME], progress)
        if clock and order is not None and not _agrees(clock.seconds, order, has_order, track, group):
            clock = None
    if HOLD in values:
        held = _held(log, values[HOLD], rows.ids)

    is_walked = order is not None
    if NUMBER in values and is_points and not (clock or path_values):
        order = as_numbered(values[NUMBER], rows.shapes, [own for own in (group, track) if own is not None], progress)
        if order is not None:
            log.log(
                tr("The field {} gives the order, as the stored one leaps about.").format(formulas[NUMBER].parameter)
            )
    if path_values and track is None and spec.makes_groups:
        path = _gpx_paths(path_values, progress)
        if spec.ordering == Ordering.BY_POSITION:
            track = _without_pauses(path, distinct(path_values[0], progress), rows.shapes) if seeks_tracks else path
            log.log(tr("The tracks are told apart by {}.").format(", ".join(own.parameter for own in path_fields)))
        else:
            is_walked = True
            if group is None:
                group, names = path, _names(source, path_fields[0], path_values[0])
    ordering = Ordering.WALKED if is_walked and spec.ordering != Ordering.AS_STORED else None
    if source.layer.is_reordered and order is None and clock is None and spec.lines_are_passes and is_points:
        log.warn(
            tr("The index of a FlatGeobuf has replaced the order of its points. If a field holds it, order by that.")
        )
        ordering = spec.ordering or Ordering.BY_POSITION
    return rows, Meanings(group, names, track, order, has_order, accuracy, held, clock, ordering, values)


def _formulas(source: Source, spec: ReadSpec, log: Log) -> dict[str, Formula]:
    formulas = {}
    for parameter, text in spec.expressions.items():
        # Exact names first: "Trip (m)" beside "pass" is an odometer.
        exact = [own for name in parameter.fallback.split() if (own := field_index(source.fields, name)) is not None]
        found = [] if text else list(dict.fromkeys(exact + find_fields(source.fields.names(), parameter.fallback)))
        if parameter.name == TRACK:
            found = [index for index in found if not _are_headings(first_values(source.layer, index))]
        if text:
            formulas[parameter.name] = compile_formula(parameter.name, text, source.layer)
        elif (index := first_filled(source.layer, found)) is not None:
            formulas[parameter.name] = Formula(parameter.name, index)
            log.log(tr("The field {} serves as {}.").format(source.fields[index].name(), parameter.name))
    if spec.lines_are_passes:  # the tools that take passes take logs
        formulas.update(receivers.receiver_fields(source.fields))
        if ORDER not in formulas and spec.ordering == Ordering.AUTOMATIC:
            formulas.update(number_field(source))
    return formulas


def _are_headings(values: Values) -> bool:
    """Receivers call their course the track. Names of tracks are whole, and come in runs unless few or counted up."""
    try:
        (numbers,) = as_numbers(values)
    except NotANumberError:
        return False
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers) or np.abs(numbers).max() > 360:
        return False
    count, run_count = len(np.unique(numbers)), len(runs.offsets_of_labels(numbers)) - 1
    takes_turns = run_count > min(count, len(numbers) / 2)
    return count > FEW_TRACKS and takes_turns and bool((numbers % 1).any() or numbers.max() > min(count, 358))


def _gpx_paths(columns: list[Values], progress: Progress) -> Ints:
    """A number for each track segment. Some loggers start a new one at every fix, which then means nothing."""
    path: Ints = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        finer = distinct(np.ma.masked_array(path * len(path) + distinct(column, progress), False), progress)
        path = finer if 2 * (finer.max(initial=0) + 1) <= len(finer) else path
    return path


def _without_pauses(segment: Ints, track: Ints, shapes: Shapes) -> Ints:
    """A segment that lies elsewhere than the one before it in its track goes on with that one, and is no new pass."""
    count, of_point, points = segment.max(initial=0) + 1, segment[shapes.row_of_vertex], as_points(shapes.xy)

    def means(values: Floats) -> Floats:
        return np.bincount(of_point, values, count) / np.maximum(np.bincount(of_point, minlength=count), 1)

    centre = means(points.real) + 1j * means(points.imag)
    radius = np.sqrt(means(np.abs(points - centre[of_point]) ** 2))
    track_of_segment = np.zeros(count, np.intp)
    track_of_segment[segment] = track
    # In the sum of their radii, the centres of a ring's halves are 0.8 apart, and those of a straight's 1.7.
    is_new = (np.abs(np.diff(centre)) < (radius[1:] + radius[:-1]) / 2) | (np.diff(track_of_segment) != 0)
    return np.r_[0, np.cumsum(is_new)][segment]


def _warn_of_lost_letters(log: Log, name: str, values: Values) -> None:
    with suppress(TypeError):  # they are no texts
        if values.dtype.kind == "O" and "\ufffd" in "".join(values.data.tolist()):
            message = tr(
                "{} has letters that cannot be read, so values that differ only in those count as one. "
                "Save the file as UTF-8, or set the layer's encoding."
            )
            log.warn(message.format(name))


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


def _accuracies(log: Log, values: Values, ids: Ints, is_placed: Bools) -> Floats:
    (accuracy,) = numbers_of([values], ACCURACY, ids)
    is_known = (accuracy > 0) & (accuracy < np.inf)
    if is_placed.any() and not is_known.any():
        raise InputError(tr("ACCURACY_EXPRESSION is positive for no point. Correct it, or leave it blank."))
    is_missing = ~is_known & is_placed
    _warn_of(log, is_missing, tr("Rows without a positive accuracy, which count as of median accuracy: {}."))
    return accuracy if not is_missing.any() else np.where(is_known, accuracy, np.median(accuracy[is_known]))
