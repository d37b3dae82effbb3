"""The times and accuracies that a receiver has logged with its fixes, found by the names of their fields."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from qgis.core import QgsFields
from qgis.PyQt.QtCore import QDateTime, QTime

from ...core.base import runs
from ...core.base.arrays import Floats
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.ordered.times import FASTEST, LOGGED
from ..framework import Log, tr
from .formulas import Formula
from .headers import find_fields, words_of
from .times import DAY, HOUR, MINUTE, as_clock_digits, as_times, past_midnight
from .values import NotANumberError, Values, as_numbers, as_texts

FRACTIONS = {1e-3: "ms msec millis milliseconds", 1e-6: "us µs micros microseconds", 1e-9: "ns nanos nanoseconds"}
UNITS = {  # in seconds
    word: unit
    for unit, words in {**FRACTIONS, 1: "s sec seconds", MINUTE: "min minutes", HOUR: "h hours"}.items()
    for word in words.split()
}
TIME_NAMES = (
    "time timestamp timestamputc datetime timeutc utctime utc isotime localtime timelocal unixtime elapsedtime zeit "
    "zeitstempel hora seconds times t"
)
TIME = " ".join(name + unit for name in TIME_NAMES.split() for unit in ["", *" ".join(FRACTIONS.values()).split()])
ACCURACY = "accuracy horizontalaccuracy hacc haccuracy acc ehpe eph hdop"
EARLIEST, LATEST = 1e9, 1e11  # seconds since 1970, from 2001 on; a larger number counts thousandths, or less
DAY_STEP = 1.25 * MINUTE / DAY  # a smaller step is of a spreadsheet's days: no receiver logs 1,000 times a second
SHORTEST_SPREAD = 2.0  # seconds; the core copes with several fixes in each second
STEADY = 2 / 3  # of the usual fixes in a minute; real logs with emptier minutes lost legs when spread
SOUND = 340.0  # metres a second, which no airliner reaches
PROBES = 1000  # steps that show how a clock runs
SPAN = 4.0  # a receiver's own accuracy is believed up to so many times better than its median, and its square worse


class Clock(NamedTuple):
    name: str  # of its field
    seconds: Floats  # of each row, from the earliest; NaN where it has none
    lacks_unit: bool  # plain numbers, which are taken as seconds


def receiver_fields(fields: QgsFields) -> dict[str, Formula]:
    """By TIME and ACCURACY, where there is such a field."""
    found = {names: find_fields(fields.names(), names) for names in (TIME, ACCURACY)}
    return {names: Formula(fields[own[0]].name(), own[0]) for names, own in found.items() if own}


def read_clock(name: str, values: Values, progress: Progress) -> Clock | None:
    """None if the values tell no time."""
    cells, seconds, lacks_unit = values.compressed(), np.full(len(values), np.nan), False
    if not len(cells):
        return None
    if cells.dtype.kind == "M":
        found = (cells - cells[0]) / np.timedelta64(1, "s")
    elif isinstance(cells[0], QDateTime):
        found = (np.array(list(map(QDateTime.toMSecsSinceEpoch, cells))) - cells[0].toMSecsSinceEpoch()) / 1000
    elif isinstance(cells[0], QTime):
        found = past_midnight(np.array(list(map(QTime.msecsSinceStartOfDay, cells))) / 1000)
    else:
        found = None
        with suppress(InputError):  # dates that can be read both ways
            found = as_times(list(map(str.strip, as_texts(cells))), progress) if cells.dtype.kind == "O" else None
        if found is None:
            found = _numbers(values)[~np.ma.getmaskarray(values)]
            if (is_known := np.isfinite(found)).any():
                found[is_known], lacks_unit = _in_seconds(found[is_known], name)
    seconds[~np.ma.getmaskarray(values)] = found
    known = seconds[np.isfinite(seconds)]
    return Clock(name, seconds - known.min(), lacks_unit) if len(known) and np.ptp(known) else None


def believed(clock: Clock, time: Floats, xy: Floats, log: Log) -> Floats | None:
    """The times of points in metres, with ties spread; or None where they would do more harm than good."""
    at = np.arange(0, len(time) - 1, len(time) // PROBES + 1)
    lapse = np.abs(time[at + 1] - time[at])
    is_tied = np.count_nonzero(lapse == 0) > np.count_nonzero(lapse > 0)
    if is_tied and (tick := _tick(time)) > SHORTEST_SPREAD:
        if (spread := _spread(time, tick)) is None:
            log.log(tr("The field {} is not used, as its times are too coarse for these points.").format(clock.name))
            return None
        time = spread
    elif len(at := at[lapse > 0]):
        lapse = lapse[lapse > 0]
        usual, high = np.quantile(np.hypot(*(xy[at + 1] - xy[at]).T) / lapse, [0.5, 0.9])
        # Milliseconds that are taken for seconds make a logger of any speed a slow one, with long pauses.
        if usual > SOUND or (clock.lacks_unit and high < FASTEST / 1000 and np.median(lapse) > LOGGED):
            message = tr(
                "The field {} is not used, as its times would mean a speed of {:.2g} m/s. If they are not seconds, "
                "put their unit in its name, as in time (ms)."
            )
            log.warn(message.format(clock.name, usual))
            return None
    log.log(tr("The field {} gives the times.").format(clock.name))
    return time


def _in_seconds(numbers: Floats, name: str) -> tuple[Floats, bool]:
    """And whether it is only a guess that they were seconds."""
    unit = next((UNITS[word] for word in words_of(name) if word in UNITS), None)
    if unit is None and _tick(numbers[:PROBES]) < DAY_STEP:
        return np.round((numbers - numbers[0]) * DAY, 3), False
    if unit is None and as_clock_digits(numbers[:PROBES]) is not None:
        seconds = as_clock_digits(numbers)
        if seconds is not None:
            return seconds, False
    seconds = numbers * (unit or 1)
    while np.abs(seconds).max() > LATEST:
        seconds = seconds / 1000
    return seconds, unit is None and bool(seconds.max() < EARLIEST)


def _tick(time: Floats) -> float:
    """The usual step of a clock, when it moves."""
    lapse = np.abs(np.diff(time))
    return np.median(lapse[lapse > 0]) if (lapse > 0).any() else np.inf


def _spread(time: Floats, tick: float) -> Floats | None:
    """Fixes that share a time share its tick evenly. None unless the logger was steady: a gap would pass for a leap."""
    offsets = runs.offsets_of_labels(time)
    sizes, lapse = runs.sizes_of(offsets), np.diff(time[offsets[:-1]])
    sense = -1 if np.count_nonzero(lapse < 0) > np.count_nonzero(lapse > 0) else 1
    goes_on = np.abs(sense * lapse - tick) < tick / 2
    has_before = np.r_[False, goes_on]
    is_inner = has_before & np.r_[goes_on, False]
    if tick >= 2 * MINUTE or not is_inner.any() or sizes[is_inner].min() < STEADY * np.median(sizes[is_inner]):
        return None
    # The first tick of a stretch is used only towards its end, and the last only from its start.
    full = np.where(is_inner, sizes, np.maximum(sizes, np.median(sizes[is_inner])))
    place = runs.ranges(0 * sizes, sizes) + runs.spread((full - sizes) * ~has_before, offsets)
    return time + sense * tick * place / runs.spread(full, offsets)


def as_weights(values: Values) -> Floats | None:
    """Each fix's error, up to a common factor; or None if the values do not tell the fixes apart."""
    accuracy = _numbers(values)
    is_known = (accuracy > 0) & (accuracy < np.inf)
    if not is_known.any() or not np.ptp(accuracy[is_known]):
        return None
    usual = np.median(accuracy[is_known])
    return np.where(is_known, accuracy.clip(usual / SPAN, usual * SPAN**2), usual)


def _numbers(values: Values) -> Floats:
    """Nobody has asked for these fields, so one that holds something else is no error."""
    try:
        return as_numbers(values)[0]
    except NotANumberError:
        return np.full(len(values), np.nan)
