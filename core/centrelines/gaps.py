"""Gaps in a road, as under a tree, bridged along the line of travel."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, as_xy, unit
from .arms import WIDTH_SLACK, Arms
from .outline import Outline

CROWN = 25.0  # metres across a large tree, or two
GAP_WIDTHS = 5  # a longer gap is never short
MARKS = np.linspace(0, 1, 33)[1:]  # the shares of a way at which it is looked at
FAN = np.exp(1j * np.linspace(-1, 1, 9))  # the directions in which the road beyond an arm's tip is measured
WOBBLES = 3.2  # median turns between two stations, in 3 standard deviations of the angle between two ends
LEAST_DOUBT = np.radians(16)
NECK = 0.6  # of the usual width
CANDIDATES = 6  # ends that are looked at for each end


def bridged(arms: Arms, outline: Outline, border: Points, max_gap: float | None) -> Arms:
    """With loose ends joined to each other, or else to a road that shows where they went on.

    A road that reaches the `border` of its raster goes on outside.
    """
    tree = cKDTree(as_xy(border))
    arms, is_cut = _cut_at_necks(arms)
    for bridge in _between_ends, _to_sides:
        loose = np.flatnonzero((arms.degree == 1) | is_cut)
        ahead = arms.tip + arms.heading * arms.end_width
        if len(loose := loose[tree.query(as_xy(ahead.take(loose)))[0] > arms.end_width.take(loose)]):
            usual = np.minimum(CROWN, GAP_WIDTHS * arms.end_width.take(loose))
            arms = bridge(arms, outline, loose, usual if max_gap is None else np.full(len(loose), max_gap))
        arms, is_cut = arms.linked() if is_cut.any() else arms, np.zeros(1, bool)
    return arms


def _cut_at_necks(arms: Arms) -> tuple[Arms, Bools]:
    """Without the stretches that a tree all but hides, as it may hide a junction too. The two new ends share a node."""
    share = arms.width / (arms.usual_width + TINY)
    is_narrow = share < 1 - WIDTH_SLACK
    stretches = np.union1d(arms.offsets, np.flatnonzero(np.diff(is_narrow)) + 1)
    is_inner = ~np.isin(stretches, arms.offsets)
    is_neck = (runs.minima(share, stretches) < NECK) & is_inner[:-1] & is_inner[1:]
    necks = as_xy(arms.middle[(stretches[:-1] + stretches[1:])[is_neck] // 2])
    ends = cKDTree(np.r_[necks, as_xy(arms.tip[arms.degree == 1])])
    is_neck[is_neck] = ends.query(necks, [2])[0][:, 0] < CROWN  # a lone one may be a real narrow
    cut = arms.cut(stretches[1:][is_neck]).keeping(~runs.spread(is_neck, stretches))
    return cut, cut.nodes > arms.nodes.max(initial=0)


def _between_ends(arms: Arms, outline: Outline, loose: Ints, limit: Floats) -> Arms:
    """Ends that are alike and lead to each other. Three or more make a junction."""
    tip, width = _noses(arms, outline, loose), arms.end_width.take(loose)
    heading = unit(tip - arms.near_ends(arms.middle, 2).take(loose) + TINY * arms.heading.take(loose))
    ranks = range(1, min(CANDIDATES, len(tip)) + 1)
    other = cKDTree(as_xy(tip)).query(as_xy(tip + heading * (limit + width) / 2), ranks)[1]
    pairs = np.array([np.indices(other.shape)[0].ravel(), other.ravel()])
    chord, mean_width = tip[pairs[1]] - tip[pairs[0]], width[pairs].mean(axis=0)
    swerves = np.angle(heading[pairs] * np.array([chord, -chord]).conj())
    # On a bend or at a corner the two swerves are opposed. What they have in common is a step to the side.
    turn = np.abs(swerves[0] - swerves[1])
    aside = np.abs(chord) * np.sin(np.abs(swerves).min(axis=0)) * (swerves.prod(axis=0) > 0)
    # Ends that lie side by side would need a half turn, give or take the doubt of their headings.
    doubt = np.clip(WOBBLES * arms.wobble[loose[pairs] // 2].mean(axis=0), LEAST_DOUBT, 1)
    is_fit = (chord != 0) & (turn < np.pi - doubt) & (np.abs(swerves).max(axis=0) < np.pi / 2 + doubt)
    is_fit &= (aside < mean_width / 2 + np.abs(chord) / 8) & (np.ptp(width[pairs], axis=0) < 0.7 * mean_width)
    is_fit &= np.abs(chord) < 2 * limit[pairs].mean(axis=0) + GAP_WIDTHS * mean_width
    fit = np.flatnonzero(is_fit)
    reach = limit[pairs].mean(axis=0) * np.sinc(turn / (2 * np.pi))  # the chord of an arc as long as the limit
    fit = fit[_is_open(arms, outline, tip[pairs[0, fit]], chord[fit], mean_width[fit], reach[fit])]
    pairs, turn, cost = pairs[:, fit], turn[fit], (np.abs(chord) * (1 + turn) + GAP_WIDTHS * aside)[fit]
    # Of the ends straight ahead, as where both carriageways are hidden, each takes only the best.
    least = np.full(len(tip), np.inf)
    np.minimum.at(least, pairs[0], cost)
    return arms.merging(*arms.nodes.take(loose)[pairs[:, (cost == least[pairs[0]]) | (turn > 1)]])


def _noses(arms: Arms, outline: Outline, loose: Ints) -> Points:
    """The centroid of the road beyond each tip. The chords stop a width short of the end, and miss a bend there."""
    tip, width, rays = arms.tip.take(loose), arms.end_width.take(loose), arms.heading.take(loose)[:, None] * FAN
    steps = rays[..., None] * (2 * width[:, None, None] * MARKS[::2])
    margin = 2 * width[:, None, None] * MARKS[0]  # half a step, so that no ray leaps a thin median
    areas = outline.contains(tip[:, None, None] + steps, margin).cumprod(axis=2) * MARKS[::2]
    return tip + (steps * areas).sum(axis=(1, 2)) / (areas.sum(axis=(1, 2)) + TINY)


def _is_open(arms: Arms, outline: Outline, start: Points, chord: Points, width: Floats, reach: Floats) -> Bools:
    """Whether each way passes no other road and has no gap beyond reach. Scraps of road part the gaps of an avenue."""
    way, length = start[:, None] + chord[:, None] * MARKS, np.abs(chord)[:, None]
    since_road = length * (MARKS - np.maximum.accumulate(MARKS * outline.contains(way), axis=1) + MARKS[0])
    clearance = np.minimum(length * np.minimum(MARKS, 1 - MARKS), width[:, None]) / 2
    return ((since_road <= reach[:, None]) & (arms.nearest(way)[0] >= clearance)).all(axis=1)


def _to_sides(arms: Arms, outline: Outline, loose: Ints, limit: Floats) -> Arms:
    """A dead end also points at a road. But a hidden one meets a stub there, or goes on beyond."""
    tip, width, heading = arms.tip.take(loose), arms.end_width.take(loose), arms.heading.take(loose)
    step = (limit + GAP_WIDTHS * width) * MARKS[0] / 2
    is_road = outline.contains(tip[:, None] + (heading * step)[:, None] * np.arange(1, 2 * len(MARKS)))
    stretch = np.cumsum(np.diff(is_road, prepend=True), axis=1)
    own, gap, beyond = (step * (stretch == number).sum(axis=1) for number in range(3))
    distance, station = arms.nearest(tip + heading * (own + gap + width / 2))
    sine = np.abs(np.sin(np.angle(arms.course[station] / heading)))
    is_met = (gap <= limit) & (beyond > arms.usual_width[station] / np.maximum(sine, 0.5) + width / 3)
    is_met &= (distance < arms.usual_width[station] + width / 2) & (station != arms.ends.take(loose))
    return arms.joining(arms.nodes.take(loose[is_met]), station[is_met])
