"""Centrelines of roads and rivers, from a raster mask, from polygons, or from the lines of their two edges.

Each input becomes an outline with the road on its left (`masks`, `sides`), which is sampled (`outline`, `sampling`,
`medians`). The Delaunay chords across the road give its middle and its width (`chords`). They form arms (`arms`), whose
ends are bridged (`gaps`), brought to junctions or run on to the outline (`nodes`). The engine fits the lines
(`tracing`), which are cut wherever they still cross (`noding`).
"""

from .masks import choose_pixels, mask_centrelines
from .sides import edge_centrelines
from .tracing import Centrelines, polygon_centrelines

__all__ = ["Centrelines", "choose_pixels", "edge_centrelines", "mask_centrelines", "polygon_centrelines"]
