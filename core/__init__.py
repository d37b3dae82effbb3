"""Line estimation on plain arrays, with numpy and scipy only.

The names load on first use, so that QGIS starts quickly and the plugin loads without scipy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .base.errors import Cancelled, InputError
from .base.options import Closing, FitOptions, Ordering, Shape
from .base.progress import Progress

if TYPE_CHECKING:
    from .base.results import Reason, Status
    from .borders import Regularity, refit_borders
    from .centrelines import edge_centrelines, mask_centrelines, polygon_centrelines
    from .detection import DetectOptions, Features, detect_lines, detect_raster_lines
    from .hough import fast_hough
    from .pipeline.coded import codes_to_lines
    from .pipeline.points import average_tracks, order_points, points_to_lines
    from .pipeline.profiles import fit_profile
    from .straight import Method, fit_straight_lines

_HOMES = {
    "DetectOptions": "detection",
    "Features": "detection",
    "Method": "straight",
    "Reason": "base.results",
    "Regularity": "borders",
    "Status": "base.results",
    "codes_to_lines": "pipeline.coded",
    "average_tracks": "pipeline.points",
    "detect_lines": "detection",
    "detect_raster_lines": "detection",
    "edge_centrelines": "centrelines",
    "fast_hough": "hough",
    "fit_profile": "pipeline.profiles",
    "fit_straight_lines": "straight",
    "mask_centrelines": "centrelines",
    "order_points": "pipeline.points",
    "points_to_lines": "pipeline.points",
    "polygon_centrelines": "centrelines",
    "refit_borders": "borders",
}

__all__ = [
    "Cancelled",
    "Closing",
    "DetectOptions",
    "Features",
    "FitOptions",
    "InputError",
    "Method",
    "Ordering",
    "Progress",
    "Reason",
    "Regularity",
    "Shape",
    "Status",
    "average_tracks",
    "codes_to_lines",
    "detect_lines",
    "detect_raster_lines",
    "edge_centrelines",
    "fast_hough",
    "fit_profile",
    "fit_straight_lines",
    "mask_centrelines",
    "order_points",
    "points_to_lines",
    "polygon_centrelines",
    "refit_borders",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
