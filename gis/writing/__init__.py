"""From arrays to output layers."""
