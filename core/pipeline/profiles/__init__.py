"""Heights and measures along fitted lines.

A profile is a line in the plane of chainage and height, so the engine fits it as it fits a plan, with a noise, breaks,
curves and blunders of its own. `samples` lays the values out, `knots` fits them, and `fitting` puts that on the plan.
"""

from .fitting import agreed, fit_profile
from .samples import known_heights

__all__ = ["agreed", "fit_profile", "known_heights"]
