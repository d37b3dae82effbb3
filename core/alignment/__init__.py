"""The engine's stage for alignments: straights, circular arcs and clothoids, tangent where the road is smooth.

`development` rolls the points out flat, where `seeding` and `search` choose the elements. `draft` puts those back in
the plane, and `adjustment` fits them there. Wherever `faults` finds the result wanting, the engine's own line stays.
"""

from .fitting import fit_alignments

__all__ = ["fit_alignments"]
