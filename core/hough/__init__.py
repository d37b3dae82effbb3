"""The fast (dyadic) Hough transform, and the lines that its peaks propose."""

from .accumulator import Accumulator, hough_accumulator, middle_pixel
from .peaks import Proposals, propose_lines, strongest_lines
from .transform import HoughSpace, check_size, fast_hough

__all__ = [
    "Accumulator",
    "HoughSpace",
    "Proposals",
    "check_size",
    "fast_hough",
    "hough_accumulator",
    "middle_pixel",
    "propose_lines",
    "strongest_lines",
]
