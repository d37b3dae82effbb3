"""Refitting existing lines and polygons, so that what they share stays shared."""

from .refitting import refit_borders
from .result import Refitted
from .walls import Regularity

__all__ = ["Refitted", "Regularity", "refit_borders"]
