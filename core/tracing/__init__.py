"""Chains from points whose order is unknown: shuffled shots, many passes, whole networks."""

from .decision import needs_tracing
from .tracer import trace_chains

__all__ = ["needs_tracing", "trace_chains"]
