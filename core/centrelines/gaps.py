"""Gaps in a road, as under a tree, bridged along the line of travel."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Floats, Ints, as_xy, unit
from .arms import OUTWARD, Arms
from .outline import Outline

CROWN = 25.0  # metres across a large tree, or two
GAP_WIDTHS = 5  # a longer gap is never short
MOST_TURN = np.radians(160)  # under one tree; ends that lie side by side would need a half turn
MARKS = np.linspace(0, 1, 33)[1:]  # the shares of a way at which it is looked at
CANDIDATES = 6  # ends that are looked at for each end


def bridged(arms: Arms, outline: Outline, max_gap: float | None) -> Arms:
    """With loose ends joined to each other, or else to a road that shows where they went on."""
    for bridge in _between_ends, _to_sides:
        loose = np.flatnonzero(arms.degree == 1)
        if len(loose):
            width = arms.usual_width[arms.ends.take(loose)]
            limit = np.minimum(CROWN, GAP_WIDTHS * width) if max_gap is None else np.full(len(loose), max_gap)
            arms = bridge(arms, outline, loose, width, limit)
    return arms


def _between_ends(arms: Arms, outline: Outline, loose: Ints, width: Floats, limit: Floats) -> Arms:
    """Ends that are alike and lead to each other, with no other road between them. Three or more make a junction."""
    tip, heading = arms.middle[arms.ends.take(loose)], unit(arms.course[arms.ends] * OUTWARD).take(loose)
    ranks = range(1, min(CANDIDATES, len(tip)) + 1)
    other = cKDTree(as_xy(tip)).query(as_xy(tip + heading * (limit + width) / 2), ranks)[1]
    pairs = np.array([np.indices(other.shape)[0].ravel(), other.ravel()])
    chord, mean_width = tip[pairs[1]] - tip[pairs[0]], width[pairs].mean(axis=0)
    swerves = np.angle(heading[pairs] * np.array([chord, -chord]).conj())
    # On a bend or at a corner the two swerves are opposed. What they have in common is a step to the side.
    turn = np.abs(swerves[0] - swerves[1])
    aside = np.abs(chord) * np.sin(np.abs(swerves).min(axis=0)) * (swerves.prod(axis=0) > 0)
    is_fit = (chord != 0) & (turn < MOST_TURN) & (np.abs(swerves).max(axis=0) < np.pi / 2)
    is_fit &= (aside < mean_width / 2 + np.abs(chord) / 8) & (np.ptp(width[pairs], axis=0) < 0.7 * mean_width)
    is_fit &= np.abs(chord) < 2 * limit[pairs].mean(axis=0) + GAP_WIDTHS * mean_width
    pairs, chord, turn, aside = pairs[:, is_fit], chord[is_fit], turn[is_fit], aside[is_fit]
    way, length = tip[pairs[0], None] + chord[:, None] * MARKS, np.abs(chord)[:, None]
    # Scraps of road may show between the trees of a row, so each gap counts by itself.
    since_road = MARKS - np.maximum.accumulate(MARKS * outline.contains(way), axis=1) + MARKS[0]
    is_fit = (since_road * length).max(axis=1) / np.sinc(turn / (2 * np.pi)) <= limit[pairs].mean(axis=0)
    clearance = np.minimum(length * np.minimum(MARKS, 1 - MARKS), width[pairs[0], None]) / 2
    is_fit &= (arms.nearest(way)[0] >= clearance).all(axis=1)
    pairs, turn, cost = pairs[:, is_fit], turn[is_fit], (np.abs(chord) * (1 + turn) + GAP_WIDTHS * aside)[is_fit]
    # Of the ends straight ahead, as where both carriageways are hidden, each takes only the best.
    least = np.full(len(tip), np.inf)
    np.minimum.at(least, pairs[0], cost)
    return arms.merging(*arms.nodes.take(loose)[pairs[:, (cost == least[pairs[0]]) | (turn > 1)]])


def _to_sides(arms: Arms, outline: Outline, loose: Ints, width: Floats, limit: Floats) -> Arms:
    """A dead end also points at a road. But a hidden one meets a stub there, or goes on beyond."""
    tip, heading = arms.middle[arms.ends.take(loose)], arms.heading.take(loose)
    step = (limit + GAP_WIDTHS * width) * MARKS[0] / 2
    is_road = outline.contains(tip[:, None] + (heading * step)[:, None] * np.arange(1, 2 * len(MARKS)))
    stretch = np.cumsum(np.diff(is_road, prepend=True), axis=1)
    own, gap, beyond = (step * (stretch == number).sum(axis=1) for number in range(3))
    distance, station = arms.nearest(tip + heading * (own + gap + width / 2))
    sine = np.abs(np.sin(np.angle(arms.course[station] / heading)))
    is_met = (gap <= limit) & (beyond > arms.usual_width[station] / np.maximum(sine, 0.5) + width / 3)
    is_met &= (distance < arms.usual_width[station] + width / 2) & (station != arms.ends.take(loose))
    return arms.joining(arms.nodes.take(loose[is_met]), station[is_met]) if is_met.any() else arms
