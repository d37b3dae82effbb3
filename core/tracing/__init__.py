"""Chains from points whose order is unknown: shuffled shots, many passes, whole networks."""

from .decision import has_passes, needs_tracing
from .tours import tour_single_files
from .tracer import trace_chains

__all__ = ["has_passes", "needs_tracing", "tour_single_files", "trace_chains"]
