"""Chains from points whose order is unknown: shuffled shots, many passes, whole networks."""

from .decision import needs_tracing
from .passes.consensus import Merged
from .passes.merging import merge_passes
from .tracer import trace_chains

__all__ = ["Merged", "merge_passes", "needs_tracing", "trace_chains"]
