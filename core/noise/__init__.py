"""How noisy ordered points are, and whether they are noisy at all."""

from .evidence import is_smooth, shows_noise
from .roughness import Roughness, blended_accuracy, noise_floor

__all__ = ["Roughness", "blended_accuracy", "is_smooth", "noise_floor", "shows_noise"]
