"""Euclidean (orthogonal) regression: the one line fit that every other part uses."""

from .moments import Moments

__all__ = ["Moments"]
