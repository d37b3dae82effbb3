"""Straight lines among points, and along lines and outlines."""
