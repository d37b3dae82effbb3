"""Attribute values as keys that sort the way a person expects."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, QTime

from ...core.base import runs
from ...core.base.arrays import Ints
from ...core.base.progress import Progress
from .times import as_times, past_midnight
from .values import DIGIT, NotANumberError, Values, as_numbers, as_texts

DIGITS = re.compile(r"0*(\d+)")
BLOCK = 100_000  # texts between two checks for cancellation


def sort_keys(values: Values, progress: Progress) -> np.ndarray:
    """Numbers in the order of the values. Those of NULL mean nothing."""
    if values.dtype.kind != "O":
        return values.data.view(np.int64) if values.dtype.kind == "M" else values.data
    present = _object_keys(values.compressed(), progress)
    keys = np.zeros(len(values), present.dtype)
    keys[~values.mask] = present
    return keys


def distinct(values: Values, progress: Progress) -> Ints:
    """A code for each distinct value, ascending in natural order with NULL last."""
    keys = values.data
    if keys.dtype.kind == "O":
        keys = _natural_ranks(as_texts(keys), progress, tell_apart=True)
    offsets = runs.offsets_of_labels(keys)  # equal values mostly lie together, which leaves few to sort
    found, code = np.unique(keys[offsets[:-1]], return_inverse=True)
    return np.where(values.mask, len(found), runs.spread(code, offsets))


def sorted_order(keys: list[np.ndarray]) -> Ints | None:
    """The stable order by the first key, then the second, and so on; None if they are in that order already."""
    is_tied: Any = True
    for key in keys:
        if np.any(is_tied & (key[1:] < key[:-1])):
            return np.lexsort([_narrowed(key) for key in reversed(keys)])
        is_tied = is_tied & (key[1:] == key[:-1])
    return None


def _narrowed(key: np.ndarray) -> np.ndarray:
    """numpy sorts 16-bit integers by radix, which is several times faster."""
    return key.astype(np.uint16) if key.dtype.kind == "i" and key.min() >= 0 and key.max() < 1 << 16 else key


def _object_keys(cells: np.ndarray, progress: Progress) -> np.ndarray:
    types = set(map(type, cells))
    if types == {QTime}:
        return past_midnight(np.array(list(map(QTime.msecsSinceStartOfDay, cells))) / 1000)
    for kind, count in ((QDateTime, QDateTime.toMSecsSinceEpoch), (QDate, QDate.toJulianDay)):
        if types == {kind}:
            return np.array(list(map(count, cells)))
    texts = list(map(str.strip, as_texts(cells)))
    with suppress(ValueError, OverflowError):
        return np.array(list(map(int, texts)), np.int64)  # exact, where floats would round nanoseconds
    times = as_times(texts, progress)
    if times is not None:
        return times
    if texts and DIGIT.search(texts[0]):
        with suppress(NotANumberError):
            column = np.ma.masked_array(np.array(texts, object), np.zeros(len(texts), bool))
            as_numbers(column[:1])  # names such as P1 fail here, and quickly
            return as_numbers(column)[0]  # text without a digit is NaN, which the caller treats as NULL
    return _natural_ranks(texts, progress, tell_apart=False)


def _natural_ranks(texts: list[str], progress: Progress, tell_apart: bool) -> Ints:
    """P2 comes before p10. With `tell_apart`, different texts never tie."""
    names = list(dict.fromkeys(texts))
    keys = []
    for start in range(0, len(names), BLOCK):
        progress.check()
        keys += [DIGITS.sub(_with_length, name.casefold()) for name in names[start : start + BLOCK]]
    if tell_apart:
        keys = [f"{key}\0{name}" for key, name in zip(keys, names)]
    rank_of_key = {key: rank for rank, key in enumerate(sorted(keys))}
    rank_of_name = dict(zip(names, map(rank_of_key.__getitem__, keys)))
    return np.fromiter(map(rank_of_name.__getitem__, texts), np.intp, len(texts))


def _with_length(number: re.Match[str]) -> str:
    """Digits behind their count sort as text the way that they do as a number."""
    return f"0{chr(len(number[1]))}{number[1]}"
