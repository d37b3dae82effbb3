"""Rasters that are read a window at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from .arrays import Floats, Points, as_points, as_xy
from .errors import InputError

MAX_PIXELS = 10**10


class Image(Protocol):
    """An array, or anything else that gives a window for two slices. NaN is no data."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, window: tuple[slice, slice], /) -> Any: ...


class Ground:
    """From pixels to metres. `to_metres` takes (n, 2) columns and rows, with pixel centres at whole numbers."""

    def __init__(self, image: Image, to_metres: Callable[[Floats], Floats]) -> None:
        self._to_metres = to_metres
        self.cell_area = float(self.area(np.array([complex(*checked_shape(image)[::-1]) / 2]))[0])
        if not abs(self.cell_area) > 0:
            raise InputError("The raster's pixels have no size on the ground. Check its georeferencing.")

    def __call__(self, pixels: Points) -> Points:
        """Places as column + i row, in an array of any shape, as x + iy."""
        return as_points(self._to_metres(as_xy(pixels.ravel()))).reshape(pixels.shape) if pixels.size else pixels

    def sides(self, pixels: Points) -> Points:
        """(2, pixels) the steps on the ground to the next column and to the next row."""
        ends = self(pixels + np.array([[[0.5], [0.5j]], [[-0.5], [-0.5j]]]))
        return ends[0] - ends[1]

    def area(self, pixels: Points) -> Floats:
        """Negative where the ground mirrors the image, as it does with north up."""
        column, row = self.sides(pixels)
        return (column.conj() * row).imag


def checked_shape(image: Image) -> tuple[int, int]:
    if len(image.shape) != 2:
        raise InputError(f"The image must have rows and columns only, not the shape {image.shape}.")
    height, width = image.shape
    if height * width > MAX_PIXELS:
        raise InputError(f"A raster of {width:,} x {height:,} pixels is over the limit of {MAX_PIXELS:,}. Clip it.")
    return height, width


def read_window(image: Image, window: tuple[slice, slice]) -> Floats:
    return np.ma.filled(np.asanyarray(image[window]) * np.float32(1), np.nan)
