"""The move that prices shots as blunders: two plain legs meet, and those between them that miss both are left out."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, segment_distance
from ..model.priors import PRIORS
from .account import PLAIN_LEG
from .corners import SUPPORT
from .model import VERTEX_PRICE, Model, Track


def detours(points: Points, noise: Floats, track: Track, model: Model, rate: Floats) -> tuple[Ints, Bools]:
    """The points where that move pays, and whether each is then a blunder. The track's index counts the `points`.

    `rate` is each chain's share of blunders. Where that is low, or the shots are precise, a detour is a detail.
    """
    offsets, lines, is_asked = model.point_offsets, model.elements, rate > 2 * PRIORS.blunder_rate
    if not is_asked.any():
        return track.index[:0], is_asked[:0]
    least = np.where(model.is_first | np.roll(model.is_last, -1), SUPPORT, PLAIN_LEG)
    legs = np.flatnonzero((runs.sizes_of(offsets) >= least) & is_asked[model.chain])
    # (2, detours) the legs, and the shots that bound each detour, one within each leg
    legs = np.array([legs[:-1], legs[1:]])
    ends = track.index[np.array([offsets[legs[0] + 1] - 2, offsets[legs[1]] + 1])]
    counts = track.index[offsets[legs + 1] - 1] - track.index[offsets[legs]] + 1
    pace, steps, chain = lines.length[legs].sum(axis=0) / counts.sum(axis=0), ends[1] - ends[0], model.chain[legs]
    is_tried = (legs[1] > legs[0] + 1) & (steps <= PRIORS.longest_burst) & (chain[0] == chain[1])
    is_tried &= noise[ends[0]] > PRIORS.flattest_corner * pace
    legs, ends = legs[:, is_tried], ends[:, is_tried]
    pace, steps, chain = pace[is_tried], steps[is_tried], chain[0, is_tried]
    origin, heading = model.vertices[legs], lines.start_heading[legs]
    along = ((points[ends] - origin) * heading.conj()).real
    start, end = origin + heading * along

    def strain(way: Floats) -> Floats:
        return np.maximum(way / pace - steps, 0) ** 2 / (steps * PRIORS.paced_steps**2)

    # The legs meet in a corner, or else run on into each other, by a jog if need be.
    aside = ((end - start) * heading.conj()).imag
    corner = start + heading[0] * aside[1] / ((heading[0] * heading[1].conj()).imag + TINY)
    by_corner = VERTEX_PRICE + strain(np.abs(corner - start) + np.abs(end - corner))
    direct = np.minimum((aside**2).sum(axis=0) / noise[ends[0]] ** 2, 2 * VERTEX_PRICE) + strain(np.abs(end - start))
    corner = np.where(by_corner < direct, corner, end)
    station, vertices = np.append(0, np.cumsum(lines.length)), legs[1] - legs[0]
    saving = VERTEX_PRICE * vertices + strain(np.diff(station[legs] + along, axis=0)[0]) - np.minimum(by_corner, direct)

    at, detour = runs.ranges(ends[0], steps + 1), np.repeat(np.arange(len(steps)), steps + 1)
    segments = np.minimum(legs[0] + np.arange(vertices.max(initial=0) + 1)[:, None], legs[1])[:, detour]
    now = segment_distance(points[at], model.vertices[segments], model.vertices[segments + 1]).min(axis=0)
    then = segment_distance(points[at], np.array([start, end])[:, detour], corner[detour]).min(axis=0)
    price = PRIORS.outlier**2 + 2 * np.log(PRIORS.corner_rate / rate[chain])
    now, then = np.minimum((np.array([now, then]) / noise[at]) ** 2, price[detour])
    pays = (saving + np.bincount(detour, now - then, len(steps)) > 0)[detour]
    return at[pays], (then >= np.minimum(price[detour], PRIORS.outlier**2))[pays]
