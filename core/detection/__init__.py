"""Straight lines among points, along outlines and in rasters.

Both detectors take the same steps. The fast Hough transform of strips proposes seeds at several scales
(`seeds`). Each seed is followed through the original data to a stroke, which claims its evidence if it is
significant, and strokes that continue each other are joined (`strokes`).
"""

from .options import DetectOptions, Features
from .raster.detect import RasterLines, detect_raster_lines
from .vector.detect import detect_lines

__all__ = ["DetectOptions", "Features", "RasterLines", "detect_lines", "detect_raster_lines"]
