"""Between a layer's coordinates and metres on the ground."""

from .frame import Frame

__all__ = ["Frame"]
