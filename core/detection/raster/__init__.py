"""Straight bright lines, dark lines and edges in a raster."""

from .detect import RasterLines, detect_raster_lines

__all__ = ["RasterLines", "detect_raster_lines"]
