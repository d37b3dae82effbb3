"""Which side of each edge line the road is on."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph, csr_matrix

from ..base import runs
from ..base.arrays import Bools, Ints
from ..base.errors import InputError
from ..base.options import FitOptions
from ..base.progress import SILENT, Progress
from ..geometry.graphs import components
from .outline import Outline
from .tracing import NOTHING, Centrelines, checked_paths, trace

FEWEST_PROBES = 2000
PARALLEL = 0.9  # the cosine between two edges of one road


def edge_centrelines(
    xy: ArrayLike,
    offsets: Ints,
    options: FitOptions = FitOptions(),  # noqa: B008
    progress: Progress = SILENT,
) -> Centrelines:
    """The centrelines of the roads between lines, of which line k is `xy[offsets[k]:offsets[k + 1]]`.

    Each line has road on one side only, and is best given whole, from end to end.
    """
    paths = checked_paths(xy, offsets)
    lengths = runs.sums(np.abs(paths.steps()), paths.offsets)
    if not lengths.any():
        raise InputError(NOTHING)
    paths = paths.take(lengths > 0)
    outline = Outline.of(paths, lengths.sum() / max(len(paths.points), FEWEST_PROBES), 0)
    progress.reach(0.1)
    is_backward, width = _sides(outline, lengths.sum())
    return trace(paths.turned(is_backward), 0, options, progress.part(0.2, 1), width)


def _sides(outline: Outline, most: float) -> tuple[Bools, float]:
    """The lines that have the road on their right, and its typical width.

    Two sides that face each other are both road or both not. Of the two ways to keep that, the narrower is the road.
    """
    count, samples = len(outline.paths.is_ring), np.arange(len(outline.points))
    (left, left_partner), (right, right_partner) = (outline.circles(samples, most, side) for side in (1, -1))
    sample, partner, width = np.tile(samples, 2), np.r_[left_partner, right_partner], np.r_[left, right]
    parallel = (outline.tangent(sample) * outline.tangent(partner).conj()).real
    weight = np.abs(outline.steps[1][sample]) / width * (np.abs(parallel) > PARALLEL) * (width < most)
    # With the road on the left of both, two lines that face each other run opposite ways.
    votes = csr_matrix((weight * parallel, (outline.path[sample], outline.path[partner])), (count, count))
    votes = votes + votes.T
    one, other = csgraph.minimum_spanning_tree(-abs(votes)).nonzero()
    is_alike = np.asarray(votes[one, other]).ravel() > 0 if len(one) else np.zeros(0, bool)
    group = components(np.r_[one, one + count], np.r_[other + count * is_alike, other + count * ~is_alike], 2 * count)
    side = outline.path[sample] + np.repeat([0, count], len(samples))
    narrowness = np.bincount(group[side], weight * width * np.log(most / width))[group]
    is_backward = narrowness[count:] > narrowness[:count]
    is_road = np.r_[~is_backward, is_backward][side] & (weight > 0)
    if not is_road.any():
        raise InputError("No two lines run side by side, as the edges of a road do.")
    return is_backward, float(np.median(width[is_road]))
