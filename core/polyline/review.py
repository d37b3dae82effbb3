"""The fitted line's verdict on each point: trusted, harmless, or an outlier."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, segment_distance
from ..base.chains import Chains
from .locate import locate_points
from .model import Model, Track

OUTLIER = 3.5  # standard deviations from the line
CUT_OFF = 1.6  # times the limit for outliers
EASY = 0.6  # of the largest offset in a run, at its edge
LONELY = 0.6  # of its offset; a trusted point is dropped only if it stands this far out from its neighbours
PAST_THE_END = 3.5, 12.0  # in steps; how far a traced and a walked line may be carried on, beside its doubted ends
SPARSE_END = 100.0  # an end's step, in noise
SPARSE = 20.0  # spacing in noise from which a chord can miss a curve by more than the noise


class Verdict(NamedTuple):
    keep: Bools  # (n,) for the next fit
    is_outlier: Bools  # (n,)
    tips: Ints  # trusted points that the line cuts off, one of each run
    wander: Floats  # (chains,) the whole error over the noise between neighbours
    limit: Floats  # (chains,) the usual offset beyond which a point is an outlier


class Residuals(NamedTuple):
    left: Floats  # (n,) metres from the line, leftward positive
    segments: Ints  # (v + 1,) the run of points that each vertex leads
    vertex: Ints  # (n,) that leads the nearest segment


def measure_residuals(chains: Chains, track: Track, model: Model, noise: Floats) -> Residuals:
    offsets = chains.offsets
    segments = np.append(track.index, 0)[model.point_offsets]
    segments[:-1][model.is_first], segments[:-1][model.is_last], segments[-1] = offsets[:-1], offsets[1:], offsets[-1]
    # A point that carries a segment on a little may be a corner that the line has cut, or the line's true end.
    around = model.first_point + np.array([-3, 0, 3])[:, None]
    slack = track.reach[np.clip(around, track.offsets[model.chain] + 1, track.offsets[model.chain + 1] - 1)].min(axis=0)
    ends, outer = np.array([model.offsets[:-1], model.offsets[1:] - 1]), np.array([offsets[:-1], offsets[1:] - 1])
    doubted = np.abs(track.index[np.array([track.offsets[:-1], track.offsets[1:] - 1])] - outer)
    slack[ends] *= np.where(chains.is_traced, *PAST_THE_END) + 1.5 * np.minimum(doubted, 5)
    places = locate_points(
        chains.points, runs.run_of_member(segments), model.elements, 3 * noise, chains.is_ring, slack
    )
    left = places.left
    # A segment of few points aims only roughly at an end that it was fitted without.
    count = np.maximum(runs.sizes_of(model.point_offsets)[ends - np.arange(2)[:, None]], 2)
    left[outer] /= np.sqrt(1 + (doubted > 0) * (4 * count + 2) / (count * (count - 1)))
    # Among sparse shots, rejecting an end shortens the line by far more than keeping it could bend it.
    step = np.abs(chains.points[outer] - chains.points[outer + np.array([[1], [-1]])])
    left[outer] /= np.where((doubted > 0) & (step > SPARSE_END * noise[outer]), 2, 1)
    return Residuals(left, segments, places.vertex)


def review(
    chains: Chains, model: Model, residuals: Residuals, keep: Bools, noise: Floats, drifts: Bools, wander: Floats
) -> Verdict:
    """`keep` marks the points that the model was fitted to, and `noise` is that between neighbours, in metres."""
    offsets, points, left = chains.offsets, chains.points, residuals.left
    score = np.abs(left) / noise

    # Each vertex absorbs about two residuals.
    count = runs.sums(keep, offsets, np.intp)
    freedom = np.maximum(count - 2 * runs.sizes_of(model.offsets) + 2, count / 2)
    clipped = np.minimum(score, runs.spread(OUTLIER * wander, offsets))
    wander = np.sqrt(np.maximum(runs.sums(clipped * clipped * keep, offsets) / freedom, 1))
    # Few points tell their noise only roughly.
    cutoff = OUTLIER * np.where(drifts, wander, 1) * (1 + 3 / freedom)
    is_far = (score > runs.spread(cutoff, offsets)) & ~chains.held

    at = np.flatnonzero(is_far | ~keep)
    flanks = _flanks(at, offsets)
    before, after = flanks[1:3]
    standout = np.abs(left[at] - (left[before] + left[after]) / 2)
    # A run of trusted points far from the line is detail that the line cuts off, not a blunder.
    is_blunder = (standout > LONELY * np.abs(left[at])) & (after - before <= 3) & ~drifts[runs.run_at(at, offsets)]
    is_on_curve = _is_on_curve(points[at], points[flanks], noise[at]) & (after - before <= 5)
    is_wrong = is_far[at] & (~keep[at] | is_blunder) & ~is_on_curve
    outer_steps = np.abs(points[flanks[::2]] - points[flanks[1::2]]) / np.maximum(flanks[1::2] - flanks[::2], 1)
    vertex = residuals.vertex[at]
    start, end = model.vertices[vertex], model.vertices[vertex + 1]
    spacing = np.abs(end - start) / np.maximum(runs.sizes_of(residuals.segments)[vertex], 1)
    pace = np.maximum(outer_steps.max(axis=0), spacing)
    is_detail = _is_detail(at, is_wrong, points, left, offsets, 1.5 * pace + 2 * noise[at])
    is_wrong &= ~is_detail
    # A point on the line but out of turn does no harm as long as it stays out of the fit.
    streaks = runs.offsets_of_labels(before * len(points) + after)
    remoteness = np.abs(at - before) * ~is_wrong
    is_outermost = remoteness == runs.spread(runs.maxima(remoteness, streaks), streaks)
    past_end = np.maximum(1.5 * np.abs(at - before), PAST_THE_END[1] * is_outermost) * pace
    room = np.where(before == after, past_end, np.abs(points[after] - points[before]) / 2)
    is_in_turn = segment_distance(points[at], points[before], points[after]) < room + 4 * noise[at]
    is_calm = (np.minimum(np.abs(left[at]), standout) < (OUTLIER + 0.5) * noise[at]) | is_on_curve
    is_calm |= before == after  # an end that stayed out would leave the line short
    # A burst may cross the line. Where most of a run stays out, only the points beside trusted ones return.
    returns = ~is_wrong & is_in_turn & is_calm
    is_majority = runs.spread(3 * runs.sums(returns, streaks, np.intp) >= 2 * runs.sizes_of(streaks), streaks)
    side = np.where(at - before <= after - at, 1, 2)
    near, outer = (points[np.choose(row, flanks)] for row in (side, 3 * side - 3))
    is_beside = (np.minimum(at - before, after - at) <= 1) & (
        np.abs(points[at] - near) < 3 * np.abs(near - outer) + 3 * noise[at]
    )
    returns &= is_majority | is_beside | (after - before <= 4)
    trusted, is_outlier = keep.copy(), np.zeros(len(keep), bool)
    trusted[at] = ~is_wrong & (keep[at] | is_detail | returns)
    is_past = segment_distance(points[at], start, end) > cutoff[runs.run_at(at, offsets)] * noise[at]
    is_outlier[at] = is_wrong | (is_past & ~trusted[at] & ~is_on_curve)

    # Points that double back along a segment leave no trace in its moments, so a short hairpin can be missed.
    cut_off = at[keep[at] & ~is_wrong & (score[at] > CUT_OFF * cutoff[runs.run_at(at, offsets)])]
    tips = cut_off[runs.argmaxima(score[cut_off], runs.offsets_at(np.diff(cut_off, prepend=-9) > 3))]

    too_few = runs.sums(trusted, offsets, np.intp) < np.minimum(count, 3)
    if too_few.any():
        trusted = np.where(runs.spread(too_few, offsets), keep, trusted)
        is_outlier &= ~trusted
    limit = cutoff * runs.sums(noise, offsets) / chains.sizes
    return Verdict(trusted, is_outlier, tips, wander, limit)


def _flanks(at: Ints, offsets: Ints) -> Ints:
    """(4, len(at)) two other points of the chain on each side; at an end, the one side's serve for both."""
    rank = at - np.arange(len(at))  # among the other points, of the next one
    wanted = rank + np.arange(-2, 2)[:, None]
    flanks = wanted + np.searchsorted(rank, wanted, "right")
    first, last = runs.bounds_at(at, offsets)
    flanks[:2] = np.where(flanks[1] < first, flanks[2], flanks[:2])
    flanks[2:] = np.where(flanks[2] > last, flanks[1], flanks[2:])
    return np.clip(flanks, first, last)


def _is_detail(at: Ints, is_wrong: Bools, points: Points, left: Floats, offsets: Ints, longest_step: Floats) -> Bools:
    """Runs of far points that ease away from the line, where outliers would jump: it was wrong to leave them out."""
    wrong = at[is_wrong]
    streaks = runs.offsets_at(np.diff(wrong, prepend=-2) > 1)
    start, end = wrong[streaks[:-1]], wrong[streaks[1:] - 1]
    first, last = runs.bounds_at(start, offsets)
    start, end = np.maximum(start, first + 1), np.minimum(end, last - 1)
    ahead = np.minimum(wrong + 1, len(points) - 1)
    is_inner = ahead <= runs.spread(end, streaks)
    deepest = runs.maxima(np.abs(left[wrong]), streaks)
    is_even = runs.maxima(np.abs(left[ahead] - left[wrong]) * is_inner, streaks) < 0.7 * deepest
    edges, outside = np.array([start, end]), np.array([start - 1, end + 1])
    pace = runs.maxima(np.abs(points[ahead] - points[wrong]) * is_inner, streaks)
    eases = np.abs(left[edges] - left[outside]) < EASY * deepest
    no_leap = (np.abs(points[edges] - points[outside]) < 2 * pace).all(axis=0)
    no_leap &= pace < runs.maxima(longest_step[is_wrong], streaks)
    is_detail = np.zeros(len(at), bool)
    is_detail[is_wrong] = runs.spread((end - start >= 2) & is_even & eases.any(axis=0) & no_leap, streaks)
    return is_detail


def _is_on_curve(points: Points, flanks: Points, noise: Floats) -> Bools:
    """Whether the flanking points lie on a parabola that passes through the point too."""
    chord = flanks[2] - flanks[1]
    length = np.abs(chord)
    local = (np.vstack([points, flanks[0], flanks[3]]) - flanks[1]) * chord.conj() / (length + TINY)
    arch = local.real * (length - local.real)
    is_between = (arch[0] > 0) & (arch[1:] < 0).all(axis=0) & (length > SPARSE * noise)
    expected = local[1:].imag * arch[0] / np.where(is_between, arch[1:], 1)
    return is_between & (np.abs(expected - local[0].imag).max(axis=0) < (OUTLIER + 1) * noise)
