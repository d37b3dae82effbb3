"""A pass is evidence along its segments, so it is sampled at even steps, whatever the rate of its fixes."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base import runs
from ...base.arrays import TINY, Floats
from ...geometry.paths import Paths, between
from ...ordered.courses import Courses

SAG = 0.15  # how far a road strays from a chord, for each metre from the chord's nearer end
MOST_SAG = 2.5  # in scales
SAMPLES_PER_FIX, SAMPLES_FOR_FEW = 4, 12  # bound the samples; the latter are further ones, for up to FEW fixes
FEW = 10_000


class Samples(NamedTuple):
    """Lengths are in steps."""

    paths: Paths
    fix: Floats
    slack: Floats  # the standard deviation of each from its road
    weight: Floats
    haste: Floats  # the way from fix to fix, over the longer ones of its pass
    lane: Floats  # how far apart passes in opposite directions may keep on one road


def least_step(courses: Courses, groups: int) -> Floats:
    """For each group, the step that keeps the samples in proportion to the fixes."""
    count = np.bincount(courses.paths.group, minlength=groups)
    allowed = SAMPLES_PER_FIX * count + SAMPLES_FOR_FEW * np.minimum(count, FEW)
    return np.bincount(courses.paths.group, courses.paths.steps, groups) / np.maximum(allowed, 1) + TINY


def sample(courses: Courses, step: Floats, scale: Floats, lane: Floats) -> Samples:
    """The arguments are metres for each group."""
    paths = courses.paths
    paths = Paths(paths.place / step[paths.group], paths.offsets, paths.group)
    even, at = paths.resampled()
    back, ahead, start, share = paths.shifted(-1), paths.shifted(1), at.astype(np.intp), at % 1
    chord = paths.place[ahead] - paths.place
    turn = np.angle(chord * chord[back].conj() + TINY)
    # Between two turns to one side, the road bends at least as much as the gentler of them says.
    bend = 2 * turn / (paths.steps + paths.steps[back] + TINY)
    bend = np.where(bend * bend[ahead] > 0, np.sign(bend) * np.minimum(np.abs(bend), np.abs(bend[ahead])), 0)
    bulge = 0.5j * np.clip(bend * paths.steps, -1, 1) * chord * courses.is_paced[paths.path]
    even = replace(even, place=even.place - bulge[start] * share * (1 - share))
    # Where a pass goes straight on at both ends of a chord, so does the road between them.
    doubt = SAG * np.minimum(2 * (np.abs(turn) + np.abs(turn[ahead])), 1) * paths.steps
    sag = doubt[start] * np.minimum(share, 1 - share)
    own = (scale / step)[even.group]
    slack = np.hypot(own, sag)
    weight = (own / slack / between(courses.accuracy, at)) ** 2
    pace = paths.steps / np.maximum(courses.fix[ahead] - courses.fix, TINY)
    haste = pace[start] / (runs.quantiles(pace, paths.offsets, 0.75)[even.path] + TINY)
    slack = np.minimum(slack, MOST_SAG * own)
    return Samples(even, between(courses.fix, at), slack, weight, haste, (lane / step)[even.group])
