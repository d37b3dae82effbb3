"""Rasters that are read a window at a time."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from .arrays import Floats
from .errors import InputError

MAX_PIXELS = 10**10


class Image(Protocol):
    """An array, or anything else that gives a window for two slices. NaN is no data."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, window: tuple[slice, slice], /) -> Any: ...


def checked_shape(image: Image) -> tuple[int, int]:
    if len(image.shape) != 2:
        raise InputError(f"The image must have rows and columns only, not the shape {image.shape}.")
    height, width = image.shape
    if height * width > MAX_PIXELS:
        raise InputError(f"A raster of {width:,} x {height:,} pixels is over the limit of {MAX_PIXELS:,}. Clip it.")
    return height, width


def read_window(image: Image, window: tuple[slice, slice]) -> Floats:
    return np.ma.filled(np.ma.asarray(image[window]) * np.float32(1), np.nan)
