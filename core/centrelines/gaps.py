"""Gaps in a road, as under a tree, bridged along the line of travel."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import TINY, Bools, Floats, Points, as_xy
from .arms import Arms
from .outline import MARKS, Outline

CROWN = 25.0  # metres across a large tree, or two
GAP_WIDTHS = 5  # a longer gap is never short
MOST_SWERVE = np.radians(40)  # between a bridge and the road at either end
CANDIDATES = 6  # ends that are looked at for each end


def bridged(arms: Arms, outline: Outline, max_gap: float | None) -> Arms:
    """With loose ends joined that are alike, point at each other, and have no other road between them."""
    loose = np.flatnonzero(arms.degree == 1)
    if len(loose) < 2:
        return arms
    station, heading, node = arms.ends.take(loose), arms.onward.take(loose), arms.nodes.take(loose)
    tip, width = arms.middle[station], arms.usual_width[station]
    limit = np.minimum(CROWN, GAP_WIDTHS * width) if max_gap is None else np.full(len(tip), max_gap)
    span = limit + outline.run_out(tip, heading, width)
    near = cKDTree(as_xy(tip)).query(as_xy(tip + heading * span / 2), range(1, min(CANDIDATES, len(tip)) + 1))[1]
    one, other = np.repeat(np.arange(len(tip)), near.shape[1]), near.ravel()
    chord, mean_width = tip[other] - tip[one], (width[one] + width[other]) / 2
    swerves = np.angle([heading[one] * chord.conj(), -heading[other] * chord.conj()])
    # On a bend the two swerves cancel. What is left of them is a step to the side.
    aside = np.abs(chord * np.sin(swerves.mean(axis=0)))
    # Where a road already bends towards the other end, as in a hairpin, it may turn as much again.
    turn = np.abs(chord) * np.max(-np.sign(swerves) * arms.bend.take(loose[np.array([one, other])]), axis=0, initial=0)
    is_fit = (one != other) & (np.abs(swerves).max(axis=0) < MOST_SWERVE + np.minimum(turn, MOST_SWERVE))
    is_fit &= aside < 0.7 * mean_width + np.abs(chord) / 8
    is_fit &= np.abs(chord) <= span[one] + span[other] - (limit[one] + limit[other]) / 2
    is_fit &= np.abs(width[one] - width[other]) < 0.7 * mean_width
    fit = np.flatnonzero(is_fit)
    fit = fit[_is_clear(arms, tip[one[fit]], tip[other[fit]], mean_width[fit])]
    fit = fit[np.argsort(-(np.abs(chord) * (1 + np.abs(swerves).sum(axis=0)))[fit], kind="stable")]
    partner = np.arange(len(tip))
    partner[one[fit]] = other[fit]
    first = np.flatnonzero((partner[partner] == np.arange(len(tip))) & (partner > np.arange(len(tip))))
    if not len(first):
        return arms
    # An end that points at a bridge, or along one that crosses it, leads to a junction under the same tree.
    start, end = tip[first], tip[partner[first]]
    ranks = range(1, min(len(first), 2) + 1)
    bridge = cKDTree(as_xy((start + end) / 2)).query(as_xy(tip + heading * span / 2), ranks)[1]
    a, b = ((own[bridge] - tip[:, None]) * heading.conj()[:, None] for own in (start, end))
    ahead = a.real + (b - a).real * a.imag / ((a - b).imag + TINY)
    reach = np.where(np.isin(np.arange(len(tip)), [first, partner[first]]), np.abs(tip[partner] - tip), span)
    side, rank = np.nonzero((a.imag * b.imag < 0) & (ahead > 0) & (ahead < reach[:, None]))
    return arms.merging(node[np.r_[first, side]], node[np.r_[partner[first], first[bridge[side, rank]]]])


def _is_clear(arms: Arms, start: Points, end: Points, width: Floats) -> Bools:
    """Whether each stretch passes no station but those at its ends."""
    places = start[:, None] + (end - start)[:, None] * MARKS
    distance = cKDTree(as_xy(arms.middle), balanced_tree=False).query(as_xy(places))[0]
    own = np.abs(end - start)[:, None] * np.minimum(MARKS, 1 - MARKS)
    return (distance >= np.minimum(own / 2, width[:, None] / 2)).all(axis=1)
