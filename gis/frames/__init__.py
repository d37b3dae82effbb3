"""Between a layer's coordinates and metres on the ground."""

from .charts import MAX_DISTORTION
from .frame import Frame

__all__ = ["MAX_DISTORTION", "Frame"]
