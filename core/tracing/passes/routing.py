"""A long chord says little about the way between its ends. Where a denser pass joins them, the chord follows that."""

from __future__ import annotations

import numpy as np

from ...base import runs
from ...base.arrays import Floats, Ints
from ...geometry.neighbours import Index, least_of_each
from ...geometry.paths import Paths, between
from ...ordered.courses import Courses
from ...ordered.times import AROUND, GOOD_RECEIVER
from .matching import ALONG
from .sampling import SAG

NEAREST = 8  # places around each end of a chord; where more passes crowd there, they outvote it
DENSER = 3.0  # times shorter steps show a way that a chord cannot
ROUND = 3.0  # in chords, the longest way between the ends of one


def routed(courses: Courses, scale: Floats) -> Courses:
    """With the shape of the denser pass in each such chord. `scale` is in metres, for each group."""
    paths = courses.paths
    # Among drawn lines, a long edge says that the way is straight.
    is_logged = (runs.sizes_of(paths.offsets) > AROUND)[paths.path] & (scale[paths.group] >= GOOD_RECEIVER / 2)
    chord: Ints = np.flatnonzero((SAG * paths.steps / 2 > scale[paths.group]) & is_logged)
    if not len(chord):
        return courses
    chord, joins, leaves = _guides(paths, chord, scale)
    count = np.abs(leaves - joins) - 1
    row, rank = runs.run_of_member(runs.offsets_of(count)), runs.ranges(0 * count + 1, count)
    guide, share = joins[row] + rank * np.sign(leaves - joins)[row], rank / (count + 1)[row]
    # The pass keeps its own slow error.
    ends, normal = np.array([joins, leaves]), 1j * paths.tangent
    aside = ((paths.place[np.array([chord, chord + 1])] - paths.place[ends]) * normal[ends].conj()).real
    start, end = (normal[ends] * aside)[:, row]
    place = np.insert(paths.place, chord[row] + 1, paths.place[guide] + start + share * (end - start))
    at = np.insert(np.arange(len(paths.place), dtype=float), chord[row] + 1, chord[row] + share)
    paths = Paths(place, np.searchsorted(at, paths.offsets), paths.group[at.astype(np.intp)])
    return courses._replace(paths=paths, fix=between(courses.fix, at), accuracy=between(courses.accuracy, at))


def _guides(paths: Paths, chord: Ints, scale: Floats) -> tuple[Ints, Ints, Ints]:
    """The chords that have one, and the places at which the guide joins and leaves each."""
    ends = np.append(chord, chord + 1)
    apart, near = Index(paths.place, paths.group).nearest(paths.place[ends], paths.group[ends], NEAREST)
    apart[apart > np.hypot(ALONG * scale[paths.group[near]], paths.steps[near] / 2)] = np.inf
    apart, near = apart.reshape(2, -1, NEAREST), near.reshape(2, -1, NEAREST)
    path = np.where(np.isfinite(apart), paths.path[near], np.nan)
    row, first, last = np.nonzero(path[0][:, :, None] == path[1][:, None])
    joins, leaves, length = near[0, row, first], near[1, row, last], paths.steps[chord[row]]
    station, squares = (runs.sums_before(paths.steps**power, paths.offsets) for power in (1, 2))
    way = np.abs(station[leaves] - station[joins])
    is_guide = (DENSER * np.abs(squares[leaves] - squares[joins]) < way * length) & (way < ROUND * length)
    cost = way + 2 * (apart[0, row, first] + apart[1, row, last])
    best = np.flatnonzero(is_guide)[least_of_each(row[is_guide], cost[is_guide])]
    return chord[row[best]], joins[best], leaves[best]
