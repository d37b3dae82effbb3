"""The fast (dyadic) Hough transform, and the lines that its peaks propose."""

from .peaks import Proposals, propose_lines, strongest_lines
from .transform import HoughSpace, fast_hough

__all__ = ["HoughSpace", "Proposals", "fast_hough", "propose_lines", "strongest_lines"]
