"""Ordered points that should not shape the line, found before there is a line to measure them against."""

from .bursts import find_bursts
from .stops import find_idle
from .vote import find_suspects

__all__ = ["find_bursts", "find_idle", "find_suspects"]
