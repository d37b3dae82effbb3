"""The fitted line's verdict on each point: trusted, harmless, or an outlier."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import runs
from ..arrays import Bools, Floats, Ints, segment_distance
from ..chains import Chains
from .locate import locate_points
from .model import Model, Track

OUTLIER = 3.5  # standard deviations from the line
LONELY = 0.6  # of its offset; a trusted point is dropped only if it stands this far out from its neighbours
FLIMSY = 3  # points in a segment that may owe its existence to a blunder
NOISY_SPACING = 12.0  # in noise; with wider spacing, even a few points prove a segment
TELLING_RUN = 3  # points in a row whose return may change the line's shape


class Verdict(NamedTuple):
    keep: Bools  # (n,) for the next fit
    is_outlier: Bools  # (n,)
    is_changed: Bools  # (chains,) enough to fit again
    wander: Floats  # (chains,) the whole error over the noise between neighbours
    limit: Floats  # (chains,) the usual offset beyond which a point is an outlier
    residuals: Floats  # (n,) zero but for the points that are trusted both before and after
    segments: Ints  # (v + 1,) the run of points that each vertex leads


def review(
    chains: Chains, track: Track, model: Model, keep: Bools, noise: Floats, drifts: Bools, is_first: bool
) -> Verdict:
    """`keep` marks the points that the model was fitted to, and `noise` is that between neighbours, in metres."""
    offsets = chains.offsets
    segments = np.append(track.index, 0)[model.point_offsets]
    segments[:-1][model.is_first], segments[:-1][model.is_last], segments[-1] = offsets[:-1], offsets[1:], offsets[-1]
    vertex = runs.run_of_member(segments)
    left = locate_points(chains.points, vertex, _extended(track, model), OUTLIER * noise, chains.is_ring).left
    score = np.abs(left) / noise

    # Each vertex absorbs about two residuals.
    count = runs.sums(keep, offsets, np.intp)
    freedom = np.maximum(count - 2 * runs.sizes_of(model.offsets) + 2, count / 2)
    wander = np.ones(len(chains))
    if drifts.any():
        wander[drifts] = np.sqrt(np.maximum(runs.sums(score * score * keep, offsets) / freedom, 1))[drifts]
    # Few points tell their noise only roughly.
    cutoff = OUTLIER * wander * (1 + 3 / freedom)
    is_far = (score > runs.spread(cutoff, offsets)) & ~chains.held

    at = np.flatnonzero(is_far | ~keep)
    before, after = _trusted_neighbours(at, keep & ~is_far, offsets)
    standout = np.abs(left[at] - (left[before] + left[after]) / 2)
    is_wrong = is_far[at] & (~keep[at] | (standout > LONELY * np.abs(left[at])) & _is_alone(at, is_far & keep))
    # A point on the line but out of turn does no harm as long as it stays out of the fit.
    slack = np.abs(chains.points[after] - chains.points[before]) + np.where(before == after, _end_slack(track, at), 0)
    is_in_turn = (
        segment_distance(chains.points[at], chains.points[before], chains.points[after]) < slack + 4 * noise[at]
    )
    is_calm = np.minimum(np.abs(left[at]), standout) < (OUTLIER + 0.5) * noise[at]
    trusted = keep.copy()
    trusted[at] = np.where(keep[at], ~is_wrong, ~is_wrong & is_in_turn & is_calm)
    is_outlier = np.zeros(len(keep), bool)
    is_outlier[at] = is_wrong

    if is_first:
        trusted[_in_flimsy_segments(chains, track, model, segments)] = False
    too_few = runs.sums(trusted, offsets, np.intp) < np.minimum(count, 3)
    if too_few.any():
        trusted = np.where(runs.spread(too_few, offsets), keep, trusted)
        is_outlier &= ~trusted
    is_changed = runs.maxima(keep != trusted, offsets)
    limit = cutoff * runs.sums(noise, offsets) / chains.sizes
    return Verdict(trusted, is_outlier, is_changed, wander, limit, left * (keep & ~is_outlier), segments)


def _extended(track: Track, model: Model) -> Model:
    """The line carried on past its ends, where the doubted first and last points lie."""
    first, last = model.offsets[:-1], model.offsets[1:] - 1
    ends, inner = np.concatenate([first, last]), np.concatenate([first + 1, last - 1])
    reach = track.reach[
        np.concatenate([np.minimum(track.offsets[:-1] + 1, track.offsets[1:] - 1), track.offsets[1:] - 1])
    ]
    outward = model.vertices[ends] - model.vertices[inner]
    vertices = model.vertices.copy()
    vertices[ends] += outward * (4 * reach / (np.abs(outward) + 1e-12))
    return Model.straight(vertices, model.offsets, model.first_point)


def _end_slack(track: Track, at: Ints) -> Floats:
    return 4 * track.reach[np.minimum(np.searchsorted(track.index, at), len(track.index) - 1)]


def _trusted_neighbours(at: Ints, is_trusted: Bools, offsets: Ints) -> tuple[Ints, Ints]:
    """The nearest trusted points of the same chain on both sides; at an end, the one side's twice."""
    streaks = runs.offsets_at(np.diff(at, prepend=-2) > 1)
    before, after = runs.spread(at[streaks[:-1]] - 1, streaks), runs.spread(at[streaks[1:] - 1] + 1, streaks)
    first, last = runs.bounds_at(at, offsets)
    before, after = np.where(before < first, after, before), np.where(after > last, before, after)
    return np.clip(before, first, last), np.clip(after, first, last)


def _is_alone(at: Ints, is_far: Bools) -> Bools:
    """A run of trusted points far from the line is detail that the line cuts off, not a blunder."""
    return ~(is_far[at - 1] & is_far[np.minimum(at + 1, len(is_far) - 1)])


def _in_flimsy_segments(chains: Chains, track: Track, model: Model, segments: Ints) -> Ints:
    """The points of very short segments between longer ones. They are trusted again if the line keeps near them."""
    sizes = runs.sizes_of(model.point_offsets)
    is_short = (sizes <= FLIMSY) & ~model.is_last
    at = np.flatnonzero(is_short & (sizes > 0))
    first = model.first_point[at]
    spacing = np.minimum(track.reach[first], track.reach[np.maximum(first - 3, 0)]) * np.sqrt(track.weights[first])
    is_sturdy = runs.sums(sizes * ~is_short, model.offsets) > 0.8 * runs.sizes_of(track.offsets)
    at = at[(spacing < NOISY_SPACING) & is_sturdy[model.chain[at]]]
    members = runs.ranges(segments[at], segments[at + 1] - segments[at])
    return members[~chains.held[members]]
