"""One straight line for each group of points, however dirty they are."""

from .result import StraightLines

__all__ = ["StraightLines"]
