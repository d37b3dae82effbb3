"""Refitting existing lines and polygons, so that what they share stays shared."""

from .refitting import refit_borders
from .result import Refitted

__all__ = ["Refitted", "refit_borders"]
