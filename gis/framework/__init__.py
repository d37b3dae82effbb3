"""What an algorithm declares itself with. Importing it loads neither numpy nor scipy."""

from .algorithm import Algorithm, Section, icon_path
from .job import Job, Log
from .translation import tr

__all__ = ["Algorithm", "Job", "Log", "Section", "icon_path", "tr"]
