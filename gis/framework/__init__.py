"""What an algorithm declares itself with. Importing it loads neither numpy nor scipy."""

from .algorithm import Algorithm, InPlaceAlgorithm, Section, icon_path
from .job import Job, Log
from .translation import tr

__all__ = ["Algorithm", "InPlaceAlgorithm", "Job", "Log", "Section", "icon_path", "tr"]
