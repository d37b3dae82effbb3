"""Straight lines among points, and along lines and outlines."""

from .detect import detect_lines

__all__ = ["detect_lines"]
