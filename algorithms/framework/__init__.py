"""What an algorithm declares itself with. Importing it loads neither numpy nor scipy."""

from .algorithm import Algorithm, Section, icon_path
from .translation import tr

__all__ = ["Algorithm", "Section", "icon_path", "tr"]
