"""What the detectors take from the Hough transform of strips."""

from ..hough.strips import SEED_SLACK, Seeds, StripSums

__all__ = ["SEED_SLACK", "Seeds", "StripSums"]
