"""The engine's stage for alignments: straights and circular arcs, tangent where the road is smooth."""

from .fitting import fit_arcs

__all__ = ["fit_arcs"]
