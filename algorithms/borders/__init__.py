"""Between layers of lines or polygons and the core's refitting."""

from .reading import read_borders
from .writing import write_borders

__all__ = ["read_borders", "write_borders"]
