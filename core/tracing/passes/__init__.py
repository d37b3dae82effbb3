"""Passes over the same roads, each in its own order, merged into the lines that they have in common."""
