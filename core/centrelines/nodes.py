"""What becomes of the ends of arms: spurs go, gaps are bridged, arms meet where they point, and roads end."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, as_xy
from .arms import HEADING_STATIONS, Arms
from .outline import SLIVER, Outline

CROWN = 25.0  # metres across a large tree, or two
GAP_WIDTHS = 5  # a longer gap is never short
MOST_SWERVE = np.radians(40)  # between a bridge and the road at either end
SHARP_TURN = np.radians(60)  # between two stations; no curve of the road's own width turns so fast
CANDIDATES = 6  # ends that are looked at for each end
MERGED_REACH = 10  # widths over which two roads that cross at 12 degrees run together
MOST_ARMS = 5  # of a junction that is made of several; more are a square
MARKS = np.linspace(0, 1, 17)[1:]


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


def bridged(arms: Arms, outline: Outline, max_gap: float | None) -> Arms:
    """With loose ends joined that are alike, point at each other, and have no other road between them."""
    loose = np.flatnonzero(arms.degree == 1)
    if len(loose) < 2:
        return arms
    station, heading, node = arms.ends.take(loose), arms.heading.take(loose), arms.nodes.take(loose)
    tip, width = arms.middle[station], arms.usual_width[station]
    limit = np.minimum(CROWN, GAP_WIDTHS * width) if max_gap is None else np.full(len(tip), max_gap)
    span = limit + _run_out(outline, tip, heading, width)
    near = cKDTree(as_xy(tip)).query(as_xy(tip + heading * span / 2), range(1, min(CANDIDATES, len(tip)) + 1))[1]
    one, other = np.repeat(np.arange(len(tip)), near.shape[1]), near.ravel()
    chord, mean_width = tip[other] - tip[one], (width[one] + width[other]) / 2
    swerves = np.angle([heading[one] * chord.conj(), -heading[other] * chord.conj()])
    # On a bend the two swerves cancel. What is left of them is a step to the side.
    aside = np.abs(chord * np.sin(swerves.mean(axis=0)))
    is_fit = (
        (one != other) & (np.abs(swerves).max(axis=0) < MOST_SWERVE) & (aside < 0.7 * mean_width + np.abs(chord) / 8)
    )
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


def _run_out(outline: Outline, tip: Points, heading: Points, width: Floats) -> Floats:
    """The distance from each tip along its heading to the outline."""
    distance, reach = np.zeros(len(tip)), MERGED_REACH * width / 2
    for _ in range(2):
        is_in = outline.contains(tip[:, None] + heading[:, None] * (distance[:, None] + reach[:, None] * MARKS))
        reach = reach / len(MARKS)
        distance += reach * is_in.cumprod(axis=1).sum(axis=1)
    return distance + reach / 2


def placed(arms: Arms, outline: Outline) -> tuple[Arms, Points]:
    """The arms, and the place of each end. Junctions that come out in one place are one."""
    while True:
        tip, width = arms.middle[arms.ends], arms.usual_width[arms.ends]
        place, is_loose = _meeting_places(arms, outline), arms.degree == 1
        heading = arms.heading[is_loose]
        place[is_loose] = tip[is_loose] + heading * _run_out(outline, tip[is_loose], heading, width[is_loose])
        is_junction = arms.degree > 2
        # How far each station lies on from the places of its arm's two ends, where those are near.
        along = runs.sums_before(arms.steps, arms.offsets) + arms.steps
        overrun = np.where(is_junction, ((tip - place) * arms.heading.conj()).real, -np.abs(tip - place))
        # The farther its arms had to point, the less sure is the place of a junction.
        doubt = is_junction * arms.most_at_nodes(np.abs(tip - place)) / 4
        length = arms.lengths - (overrun + doubt).sum(axis=1)
        widest = arms.most_at_nodes(width * (arms.lengths > width.max(axis=1))[:, None]).max(axis=1)
        excess = length - np.where(is_loose.any(axis=1), widest, 0.7 * np.minimum(widest, width.min(axis=1)))
        # One arm at a node at a time, or a row of close junctions would shrink to one.
        shortfall = np.where(is_junction.any(axis=1) & (arms.degree.sum(axis=1) - 2 <= MOST_ARMS), -excess, 0)[:, None]
        is_short = ((shortfall > 0) & (shortfall == arms.most_at_nodes(shortfall))).all(axis=1)
        if is_short.any():
            arms = arms.without(is_short)
            continue
        least = runs.spread(np.where(is_junction, overrun + width / 4, -np.inf), arms.offsets)
        is_between = (along >= least[:, 0]) & (runs.spread(arms.lengths, arms.offsets) - along >= least[:, 1])
        is_between |= runs.spread(runs.sums(is_between, arms.offsets, np.intp) == 0, arms.offsets)
        return arms.keeping(is_between), place


def _meeting_places(arms: Arms, outline: Outline) -> Points:
    """For each end, the place nearest to the lines along which the arms at its node point."""
    tip, node = arms.middle[arms.ends].ravel(), np.unique(arms.nodes.ravel(), return_inverse=True)[1]

    def total(values: Points) -> Points:
        return (np.bincount(node, values.real) + 1j * np.bincount(node, values.imag))[node]

    middle = total(tip) / arms.degree.ravel()
    # With d an arm's direction and v an offset, (v - d^2 conj(v)) / 2 is the part of v across the arm.
    weight = (np.minimum(runs.sizes_of(arms.offsets) / HEADING_STATIONS, 1) ** 4).repeat(2)
    square, offset = arms.heading.ravel() ** 2, tip - middle
    pull, bias = total(weight * (offset - square * offset.conj())), total(weight * square)
    stiffness = total(weight + 0j).real + 1 / MERGED_REACH**2  # holds arms that are all short or parallel
    place = middle + (stiffness * pull + bias * pull.conj()) / (stiffness**2 - np.abs(bias) ** 2)
    # The way there must not lead over more ground that is no road than the way to the middle does.
    ways = tip[:, None] + (np.array([place, middle]) - tip)[..., None] * MARKS[3::4]
    off_road = (~outline.contains(ways)).mean(axis=2) * np.abs(ways[..., -1] - tip)
    is_astray = total(off_road[0] - off_road[1]).real > arms.most_at_nodes(arms.usual_width[arms.ends]).ravel() / 2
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
