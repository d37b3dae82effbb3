"""Chains from points whose order is unknown: shuffled shots, many passes, whole networks."""

from .decision import needs_tracing
from .passes.consensus import Merged
from .passes.merging import merge_passes
from .passes.scatter import Known
from .tracer import trace_chains

__all__ = ["Known", "Merged", "merge_passes", "needs_tracing", "trace_chains"]
