"""One self-contained HTML page about a fit. Its size has a bound, whatever the input."""

from .page import write_report

__all__ = ["write_report"]
