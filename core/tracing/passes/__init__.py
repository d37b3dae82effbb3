"""Passes over the same roads, each in its own order, merged into the lines that they have in common."""

from .merging import Merged, merge_passes

__all__ = ["Merged", "merge_passes"]
