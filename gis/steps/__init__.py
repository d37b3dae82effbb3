"""The steps that a tool is made of: read, fit and write, as plain functions of a `Job`."""

from .fit import fit_lines, fit_options, log_ordering
from .read import read_band, read_points, read_spec
from .summary import summarize
from .write import write_fit, write_layers

__all__ = [
    "fit_lines",
    "fit_options",
    "log_ordering",
    "read_band",
    "read_points",
    "read_spec",
    "summarize",
    "write_fit",
    "write_layers",
]
