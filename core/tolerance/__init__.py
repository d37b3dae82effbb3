"""Generalizing: few, freely placed vertices that keep every point within a tolerance."""

from .generalizing import generalize

__all__ = ["generalize"]
