"""Straight bright lines, dark lines and edges in a raster."""
