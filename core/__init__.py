"""Line estimation on plain arrays, with numpy and scipy only.

The names load on first use, so that QGIS starts quickly and the plugin loads without scipy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .base.errors import Cancelled, InputError
from .base.options import Closing, FitOptions, Fixed, Ordering, Role, Shape
from .base.progress import Progress

if TYPE_CHECKING:
    from .alignment.vertical import fit_vertical_alignment
    from .base.results import Reason, Status
    from .borders import Regularity, refit_borders
    from .centrelines import edge_centrelines, mask_centrelines, polygon_centrelines
    from .detection import DetectOptions, Features, detect_lines, detect_raster_lines
    from .geometry.curves import Curves
    from .geometry.elements import Kind
    from .hough import fast_hough
    from .pipeline.coded import codes_to_lines
    from .pipeline.points import average_tracks, order_points, points_to_lines
    from .pipeline.profiles import fit_profile
    from .straight import Method, fit_straight_lines

_HOMES = {
    "Curves": "geometry.curves",
    "DetectOptions": "detection",
    "Features": "detection",
    "Kind": "geometry.elements",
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
    "fit_vertical_alignment": "alignment.vertical",
    "mask_centrelines": "centrelines",
    "order_points": "pipeline.points",
    "points_to_lines": "pipeline.points",
    "polygon_centrelines": "centrelines",
    "refit_borders": "borders",
}

__all__ = [
    "Cancelled",
    "Closing",
    "Curves",
    "DetectOptions",
    "Features",
    "FitOptions",
    "Fixed",
    "InputError",
    "Kind",
    "Method",
    "Ordering",
    "Progress",
    "Reason",
    "Regularity",
    "Role",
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
    "fit_vertical_alignment",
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
