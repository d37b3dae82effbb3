"""Dates and times that are stored as text."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime

import numpy as np

from ...core.base.arrays import Floats
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ..framework import tr

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
TIME = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (?:(\d{{1,4}}|{MONTH})(?:st|nd|rd|th)?([-/.\s]+|:(?<=\d{{4}}:))  # cameras write 2024:05:31
       (\d\d?|{MONTH})(?:st|nd|rd|th)?[-/.,:\s]+(\d{{1,4}}),?(?:[t\s_]+|$))?
    (?:(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?
       \s*(?:([a-z]{{1,3}}dt|[cew]est|bst|mesz)|z|utc|[a-z]{{2,3}}t|mez)?  # a zone: summer time, or another
       \s*(?:([-+])(\d\d):?(\d\d)?)?)?""",
    re.VERBOSE,
)
MINUTE, HOUR, DAY = 60, 3600, 86400  # seconds
UNREADABLE = 0.1  # the share of a column of times that may be something else, such as a line that was cut off
CENTURY_PIVOT = 70  # a year of two digits below this is in the 2000s
BLOCK = 50_000  # texts between two checks for cancellation


def as_times(texts: list[str], progress: Progress) -> Floats | None:
    """Seconds from any fixed moment, or None unless nearly all the texts are dates or times. The others are NaN."""
    if not texts or not any(TIME.fullmatch(texts[index].lower()) for index in (0, len(texts) // 2)):
        return None
    with suppress(ValueError, TypeError):
        first = datetime.fromisoformat(texts[0])
        return np.array([(datetime.fromisoformat(text) - first).total_seconds() for text in texts])
    dates: dict[tuple[str, ...], int] = {}
    date_of_text, seconds = [], []
    for index, text in enumerate(texts):
        match = TIME.fullmatch(text.lower())
        date_of_text.append(dates.setdefault(match.group(1, 2, 3, 4), len(dates)) if match else 0)
        seconds.append(_seconds(*match.groups()[4:]) if match else np.nan)
        if index % BLOCK == 0:
            progress.check()
    if np.isnan(seconds).mean() > UNREADABLE:
        return None
    if not any(date[0] for date in dates):
        return past_midnight(np.array(seconds))
    readings = []
    for is_month_first in (False, True):
        with suppress(ValueError):
            days = np.array([_day(date, is_month_first) if date[0] else 0 for date in dates])
            readings.append(days[date_of_text] * DAY + np.array(seconds))
    if len(readings) == 2:
        _refuse_ambiguity(texts, *readings)
    return readings[0] if readings else None


def past_midnight(seconds: Floats) -> Floats:
    """Times of day. If they lie within half a day and run through midnight, the early ones are of the next day."""
    if np.nanmax(seconds) - np.nanmin(seconds) < DAY - HOUR:
        return seconds
    ascending = np.sort(seconds)
    (pause,) = np.nonzero(np.diff(ascending) > DAY / 2)
    return seconds + DAY * (seconds <= ascending[pause[0]]) if len(pause) else seconds


def as_clock_digits(numbers: Floats) -> Floats | None:
    """Seconds, if all the numbers read as HHMMSS or as YYYYMMDDHHMMSS. A count of seconds soon passes 59."""
    if not ((numbers >= 0) & (numbers % 100 < 60) & (numbers % 1e4 < 6000) & (numbers % 1e6 < 24e4)).all():
        return None
    seconds = numbers % 1e6 // 1e4 * HOUR + numbers % 1e4 // 100 * MINUTE + numbers % 100
    dates, date_of_number = np.unique(numbers // 1e6, return_inverse=True)
    if not dates.any():
        return past_midnight(seconds)
    with suppress(ValueError):
        days = np.array([datetime.strptime(f"{date:08.0f}", "%Y%m%d").toordinal() for date in dates])
        return days[date_of_number] * DAY + seconds
    return None


def _seconds(
    hour: str, minute: str, second: str, half: str, summer: str, sign: str, zone_hour: str, zone_minute: str
) -> float:
    if not hour:
        return 0
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    zone = (60 * int(zone_hour) + int(zone_minute or 0)) * (-1 if sign == "-" else 1) if sign else 60 * bool(summer)
    return 60 * (60 * hours + int(minute) - zone) + float((second or "0").replace(",", "."))


def _day(date: tuple[str, ...], is_month_first: bool) -> int:
    """Raises ValueError if there is no such date."""
    first, separator, second, third = date
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif len(third) not in (2, 4) or (len(third) == 2 and "." in separator and min(len(first), len(second)) < 2):
        raise ValueError  # a number such as 1.2.10
    elif first.isalpha() or (is_month_first and second.isdigit() and "." not in separator):  # dots put the day first
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    century = 0 if len(year) == 4 else 2000 if int(year) < CENTURY_PIVOT else 1900
    number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
    return datetime(century + int(year), number, int(day)).toordinal()


def _refuse_ambiguity(texts: list[str], day_first: Floats, month_first: Floats) -> None:
    order = np.argsort(day_first, kind="stable")
    swaps = np.flatnonzero(np.diff(month_first[order]) < 0)
    if len(swaps):
        message = tr(
            'The order of "{first}" and "{second}" depends on whether the day or the month comes first. '
            "Say which in the order expression, as in: to_datetime(\"time\", 'dd/MM/yyyy HH:mm:ss')"
        )
        raise InputError(message.format(first=texts[order[swaps[0]]], second=texts[order[swaps[0] + 1]]))
