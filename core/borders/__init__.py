"""Refitting existing lines and polygons, so that what they share stays shared."""

from .buildings import Regularity
from .refitting import refit_borders
from .result import Refitted

__all__ = ["Refitted", "Regularity", "refit_borders"]
