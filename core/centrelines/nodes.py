"""What becomes of the ends of arms: spurs go, arms meet where they point, and roads end."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Ints, Points
from ..geometry.neighbours import totals
from .arms import HEADING_STATIONS, Arms
from .outline import SLIVER, Outline

SHARP_TURN = np.radians(60)  # between two stations; no curve of the road's own width turns so fast
MERGED_REACH = 10  # widths over which two roads that cross at 12 degrees run together
MOST_ARMS = 5  # of a junction that is made of several; more are a square


def without_spurs(arms: Arms) -> Arms:
    """A spur reaches no farther from its road than that is wide."""
    while True:
        widths = arms.near_ends(arms.width)
        is_spur = (arms.degree.min(axis=1) == 1) & (arms.degree.max(axis=1) > 2)
        is_spur &= arms.lengths + 1.5 * widths.min(axis=1) < arms.most_at_nodes(widths).max(axis=1)
        if not is_spur.any():
            return arms
        arms = arms.without(is_spur)


def without_specks(arms: Arms, width: float) -> Arms:
    """Without lone patches that are short and stout, slivers, and rings too small to be drawn."""
    own, is_loose = runs.maxima(arms.usual_width, arms.offsets), arms.degree == 1
    length = arms.lengths + 1.5 * np.minimum(own, width)
    is_speck = is_loose.all(axis=1) & (length < np.minimum(2 * width, MERGED_REACH * own))
    is_sliver = is_loose.any(axis=1) & (runs.quantiles(arms.width, arms.offsets) < SLIVER)
    return arms.without(is_speck | is_sliver | ((arms.degree[:, 0] == 2) & (runs.sizes_of(arms.offsets) <= 2)))


def placed(arms: Arms, outline: Outline) -> tuple[Arms, Points]:
    """The arms, and the place of each end. Junctions that come out in one place are one."""
    while True:
        tip, width = arms.middle[arms.ends], arms.usual_width[arms.ends]
        place, is_loose = _meeting_places(arms, outline), arms.degree == 1
        heading = arms.onward[is_loose]
        place[is_loose] = tip[is_loose] + heading * outline.run_out(tip[is_loose], heading, width[is_loose])
        is_junction = arms.degree > 2
        # How far each station lies on from the places of its arm's two ends, where those are near.
        along = runs.sums_before(arms.steps, arms.offsets) + arms.steps
        overrun = np.where(is_junction, ((tip - place) * arms.heading.conj()).real, -np.abs(tip - place))
        # The farther its arms had to point, the less sure is the place of a junction.
        doubt = is_junction * arms.most_at_nodes(np.abs(tip - place)) / 4
        length = arms.lengths - (overrun + doubt).sum(axis=1)
        widest = arms.most_at_nodes(width * (arms.lengths > width.max(axis=1))[:, None]).max(axis=1)
        excess = length - np.where(is_loose.any(axis=1), widest, 0.7 * np.minimum(widest, width.min(axis=1)))
        may_merge = (arms.degree.sum(axis=1) - 2 <= MOST_ARMS) | (length + doubt.sum(axis=1) < width.min(axis=1) / 2)
        # One arm at a node at a time, or a row of close junctions would shrink to one.
        shortfall = np.where(is_junction.any(axis=1) & may_merge, -excess, 0)[:, None]
        is_short = ((shortfall > 0) & (shortfall == arms.most_at_nodes(shortfall))).all(axis=1)
        if is_short.any():
            arms = arms.without(is_short)
            continue
        least = runs.spread(np.where(is_junction, overrun + width / 4, -np.inf), arms.offsets)
        is_between = (along >= least[:, 0]) & (runs.spread(arms.lengths, arms.offsets) - along >= least[:, 1])
        # An arm that lies wholly within its junctions runs straight from one to the other.
        is_within = runs.sums(is_between, arms.offsets, np.intp) == 0
        middle, first = arms.middle.copy(), arms.offsets[:-1][is_within]
        middle[first], is_between[first] = place[is_within].mean(axis=1), True
        return replace(arms, middle=middle).keeping(is_between), place


def _meeting_places(arms: Arms, outline: Outline) -> Points:
    """For each end, the place nearest to the lines along which the arms at its node point."""
    tip, node = arms.middle[arms.ends].ravel(), np.unique(arms.nodes.ravel(), return_inverse=True)[1]

    def total(values: Points) -> Points:
        return totals(node, values, 0)[node]

    middle = total(tip) / arms.degree.ravel()
    # With d an arm's direction and v an offset, (v - d^2 conj(v)) / 2 is the part of v across the arm.
    weight = (np.minimum(runs.sizes_of(arms.offsets) / HEADING_STATIONS, 1) ** 4).repeat(2)
    square, offset = arms.heading.ravel() ** 2, tip - middle
    pull, bias = total(weight * (offset - square * offset.conj())), total(weight * square)
    stiffness = total(weight + 0j).real + 1 / MERGED_REACH**2  # holds arms that are all short or parallel
    place = middle + (stiffness * pull + bias * pull.conj()) / (stiffness**2 - np.abs(bias) ** 2)
    # The way there must not lead over more ground that is no road than the way to the middle does.
    ways = tip[:, None] + (np.array([place, middle]) - tip)[..., None] * np.linspace(0, 1, 5)[1:]
    off_road = (~outline.contains(ways)).mean(axis=2) * np.abs(ways[..., -1] - tip)
    is_astray = total(off_road[0] - off_road[1]).real > arms.most_at_nodes(arms.usual_width[arms.ends]).ravel() / 2
    # Nor may it pass the next junction.
    room = np.where(arms.degree[:, ::-1] > 2, arms.lengths[:, None] + arms.usual_width[arms.ends], np.inf).ravel()
    is_astray |= total(1.0 * (((tip - place) * arms.heading.ravel().conj()).real > room)).real > 0
    return np.where(is_astray, middle, place).reshape(-1, 2)


def corners(arms: Arms, outline: Outline, is_flared: Bools) -> tuple[Ints, Ints, Points]:
    """The stations on either side of each sharp corner, which the chords cut, and where the two sides point."""
    sound = np.flatnonzero(~is_flared)
    before, after = sound[:-1], sound[1:]
    first, last = runs.bounds_at(before, arms.offsets)
    inward = arms.course[np.maximum(before[:, None] - np.arange(3), first[:, None])].sum(axis=1)
    outward = arms.course[np.minimum(after[:, None] + np.arange(3), last[:, None])].sum(axis=1)
    is_sharp = (after <= last) & (np.abs(np.angle(arms.course[after] * arms.course[before].conj())) > SHARP_TURN)
    before, after, inward, outward = before[is_sharp], after[is_sharp], inward[is_sharp], outward[is_sharp]
    chord, turn = arms.middle[after] - arms.middle[before], (inward * outward.conj()).imag + TINY
    ahead, behind = (chord * outward.conj()).imag / turn, -(chord * inward.conj()).imag / turn
    is_near = (np.minimum(ahead, behind) > 0) & (ahead * np.abs(inward) < MERGED_REACH * arms.width[before])
    place = arms.middle[before] + inward * ahead * is_near
    is_kept = is_near & outline.contains(place)
    return before[is_kept], after[is_kept], place[is_kept]
