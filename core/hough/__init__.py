"""The fast (dyadic) Hough transform: of a whole image, and of strips and tiles to propose short lines."""

from .accumulator import Accumulator, hough_accumulator, middle_pixel
from .transform import HoughSpace, check_size, fast_hough

__all__ = ["Accumulator", "HoughSpace", "check_size", "fast_hough", "hough_accumulator", "middle_pixel"]
