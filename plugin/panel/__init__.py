"""The dock panel: see the fit, correct it with a click, and apply it. It fits with the tools' own steps."""

from .dock import Panel

__all__ = ["Panel"]
