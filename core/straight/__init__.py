"""One straight line for each group of points, however dirty they are."""

from .fit import Method, fit_straight_lines
from .groups import HeldOutOfLineError
from .result import StraightLines

__all__ = ["HeldOutOfLineError", "Method", "StraightLines", "fit_straight_lines"]
