"""The order of the stages, from points to lines and their tables."""
