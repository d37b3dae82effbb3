"""What makes results explain themselves: the styles of output layers, and the report."""

from .loading import style_output
from .report import write_report

__all__ = ["style_output", "write_report"]
