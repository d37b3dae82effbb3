"""The engine: a continuous line through each chain of ordered points."""
