"""The engine: a continuous line through each chain of ordered points."""

from .engine import fit_polylines

__all__ = ["fit_polylines"]
