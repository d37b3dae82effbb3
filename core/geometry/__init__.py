"""Plane geometry: the elements of a line, Euclidean regression, and searches among boxes."""
