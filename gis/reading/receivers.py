"""The times and accuracies that a receiver has logged with its fixes, found by the names of their fields."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from qgis.core import QgsFields
from qgis.PyQt.QtCore import QDateTime, QTime

from ...core.base.arrays import Floats
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from .formulas import Formula
from .headers import find_field
from .times import as_times
from .values import NotANumberError, Values, as_numbers, as_texts

TIME = "time timestamp timestamputc datetime timeutc utctime utc isotime zeit zeitstempel hora seconds times t"
ACCURACY = "accuracy horizontalaccuracy hacc haccuracy acc ehpe eph hdop"
LATEST = 1e11  # seconds since 1970; a larger number counts thousandths, or less
SPAN = 4.0  # a receiver's own accuracy is believed up to so many times better than its median


def receiver_fields(fields: QgsFields) -> dict[str, Formula]:
    """By TIME and ACCURACY, where there is such a field."""
    found = {names: find_field(fields, names) for names in (TIME, ACCURACY)}
    return {names: Formula(fields[index].name(), index) for names, index in found.items() if index is not None}


def as_seconds(values: Values, progress: Progress) -> Floats | None:
    """Seconds from the earliest time, NaN where there is none; or None if the values tell no time."""
    cells, seconds = values.compressed(), np.full(len(values), np.nan)
    if not len(cells):
        return None
    if cells.dtype.kind == "M":
        found = (cells - cells[0]) / np.timedelta64(1, "s")
    elif isinstance(cells[0], (QDateTime, QTime)):
        count = QTime.msecsSinceStartOfDay if isinstance(cells[0], QTime) else QDateTime.toMSecsSinceEpoch
        found = (np.array(list(map(count, cells))) - count(cells[0])) / 1000
    else:
        found = None
        with suppress(InputError):  # dates that can be read both ways
            found = as_times(list(map(str.strip, as_texts(cells))), progress) if cells.dtype.kind == "O" else None
        if found is None:
            found = _numbers(values)[~np.ma.getmaskarray(values)]
            while np.abs(found[np.isfinite(found)]).max(initial=0) > LATEST:
                found = found / 1000
    seconds[~np.ma.getmaskarray(values)] = found
    known = seconds[np.isfinite(seconds)]
    return seconds - known.min() if len(known) and np.ptp(known) else None


def as_weights(values: Values) -> Floats | None:
    """Each fix's error, up to a common factor; or None if the values do not tell the fixes apart."""
    accuracy = _numbers(values)
    is_known = (accuracy > 0) & (accuracy < np.inf)
    if not is_known.any() or not np.ptp(accuracy[is_known]):
        return None
    usual = np.median(accuracy[is_known])
    return np.where(is_known, np.maximum(accuracy, usual / SPAN), usual)


def _numbers(values: Values) -> Floats:
    """Nobody has asked for these fields, so one that holds something else is no error."""
    try:
        return as_numbers(values)[0]
    except NotANumberError:
        return np.full(len(values), np.nan)
