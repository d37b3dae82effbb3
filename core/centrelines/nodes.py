"""What becomes of the ends of arms: spurs go, arms meet where they point, and roads end."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, Points, unit
from .arms import HEADING_STATIONS, OUTWARD, THIN, WIDTH_SLACK, Arms
from .outline import SLIVER, Outline
from .sampling import LORRY_LENGTH

SHARP_TURN = np.radians(60)  # between two stations; no curve of the road's own width turns so fast
MERGED_REACH = 10  # widths over which two roads that cross at 12 degrees run together
MOST_ARMS = 5  # of a junction that is made of several; more are a square
CAP_SEARCH = np.linspace(-2, 2, 25)  # widths along the outline from an end, in steps of half a sample
ARC = np.linspace(-1, 1, 7)[1:-1]  # places on a hidden turn, between its two ends


def without_frays(arms: Arms, outline: Outline, typical: Floats) -> Arms:
    """Without the thin strips that a bus leaves by the kerb, nor the necks where two ragged roads touch."""
    own = runs.quantiles(arms.width, arms.offsets)
    # The lesser road at its junctions counts, as what leads from a river to lanes is a lane. Flares overstate that.
    width = np.where(arms.degree > 2, arms.most_at_nodes(own[:, None]), np.inf).min(axis=1)
    width = np.minimum(width, typical[outline.path[outline.nearest(arms.tip[:, 0])[1]]])
    is_fray = (runs.minima(arms.width, arms.offsets) < THIN * width) & (arms.degree > 2).any(axis=1)
    is_fray &= arms.lengths < np.where(own < THIN * width, LORRY_LENGTH, 1.5 * width)
    if not is_fray.any():
        return arms
    is_doubted = runs.spread(is_fray, arms.offsets)
    frays = arms.keeping(is_doubted)
    is_fray[is_fray] = runs.maxima(arms.keeping(~is_doubted).nearest(frays.middle)[0], frays.offsets) < width[is_fray]
    return arms.keeping(runs.spread(~is_fray, arms.offsets)).linked()


def without_specks(arms: Arms, cell: float) -> Arms:
    """Without lone patches that are stout, or short for the nearest road; slivers; and rings too small to be drawn."""
    own, is_loose = runs.maxima(arms.usual_width, arms.offsets), arms.degree == 1
    length = arms.lengths + 1.5 * own
    is_speck = is_loose.all(axis=1) & (length < MERGED_REACH * own)
    width, is_road = own.copy(), runs.spread(~is_speck, arms.offsets)
    if is_speck.any() and is_road.any():
        width[is_speck] = arms.usual_width[is_road][arms.keeping(is_road).nearest(arms.tip[is_speck, 0])[1]]
    is_speck &= length < np.maximum(2 * own, np.minimum(2 * width, LORRY_LENGTH * max(cell, 1)))
    is_sliver = is_loose.any(axis=1) & (runs.quantiles(arms.width, arms.offsets) < SLIVER)
    is_dot = (arms.degree[:, 0] == 2) & (runs.sizes_of(arms.offsets) <= 2)
    return arms.shrinking(runs.spread(is_speck | is_sliver | is_dot, arms.offsets))


def placed(arms: Arms, outline: Outline) -> tuple[Arms, Points]:
    """The arms, and the place of each end. Junctions that come out in one place are one."""
    place = _meeting_places(arms, outline)
    while (is_short := _is_short(arms, place)).any():
        arms = arms.shrinking(runs.spread(is_short, arms.offsets))
        place = _meeting_places(arms, outline)
    if (parted := _parted(arms, place)) is not arms:
        arms, place = parted, _meeting_places(parted, outline)
    along = runs.sums_before(arms.steps, arms.offsets) + arms.steps
    overrun = arms.past(place).real + arms.end_width / 4
    least = runs.spread(np.where(arms.degree > 2, overrun, -np.inf), arms.offsets)
    is_between = (along >= least[:, 0]) & (runs.spread(arms.lengths, arms.offsets) - along >= least[:, 1])
    # An arm that lies wholly within its junctions runs straight from one to the other.
    is_within = runs.sums(is_between, arms.offsets, np.intp) == 0
    middle, first = arms.middle.copy(), arms.offsets[:-1][is_within]
    middle[first], is_between[first] = place[is_within].mean(axis=1), True
    return replace(arms, middle=middle).keeping(is_between), _on_caps(arms, outline, place)


def _on_caps(arms: Arms, outline: Outline, place: Points) -> Points:
    """With the loose ends that miss the middle of their cap, as after a late bend, moved there."""
    loose = np.flatnonzero(arms.degree == 1)
    end, width = place.take(loose), arms.end_width.take(loose)
    # Two samples a width to either side of a cap's middle lie abreast, on edges that run opposite ways.
    way = width[:, None] * (CAP_SEARCH + OUTWARD[:, None, None])
    right, left = outline.along(outline.nearest(end)[1][:, None], way)
    chord = outline.points[left] - outline.points[right]
    onward = np.array([outline.tangent(right), -outline.tangent(left)])
    misfit = np.abs(chord / width[:, None] - 1j * onward).max(axis=0)
    best = np.arange(len(loose)), misfit.argmin(axis=1)
    start, heading = (outline.points[right] + chord / 2)[best], unit(onward.sum(axis=0)[best])
    cap = start + heading * outline.run_out(start, heading, width)
    is_missed = (misfit[best] < 2 * WIDTH_SLACK) & (np.abs(cap - end) > 2 * WIDTH_SLACK * width)
    is_missed &= outline.paths.is_ring[outline.path[right[best]]]
    is_missed &= runs.run_at(arms.nearest(start)[1], arms.offsets) == loose // 2
    place = place.copy()
    place.put(loose[is_missed], cap[is_missed])
    return place


def _is_short(arms: Arms, place: Points) -> Bools:
    """Spurs, and arms within a junction: too little is left between their places. One at a node, or a row would go."""
    width, is_junction = arms.end_width, arms.degree > 2
    length = arms.lengths - arms.past(place).real.sum(axis=1)
    # The farther its arms had to point, the less sure is the place of a junction.
    doubt = (is_junction * arms.most_at_nodes(np.abs(arms.past(place)))).sum(axis=1) / 4
    widest = arms.most_at_nodes(width * (arms.lengths > width.max(axis=1))[:, None]).max(axis=1)
    least = np.where(is_junction.all(axis=1), doubt + 0.7 * np.minimum(widest, width.min(axis=1)), widest)
    may_merge = (arms.degree.sum(axis=1) - 2 <= MOST_ARMS) | (length < width.min(axis=1) / 2)
    shortfall = np.where(is_junction.any(axis=1) & may_merge, least - length, 0)[:, None]
    return ((shortfall > 0) & (shortfall == arms.most_at_nodes(shortfall))).all(axis=1)


def _parted(arms: Arms, place: Points) -> Arms:
    """With two linked junctions for each one that two carriageways pass on either side."""
    passing = arms.total_at_nodes((arms.heading * 1j) ** 2 * arms.passes_by(place))
    is_dual = np.abs(passing) > 3.5  # four arms, nearly parallel
    if not is_dual.any():
        return arms
    across, spare = np.sqrt(unit(passing)), arms.nodes.max() + 1
    node, first = np.unique(arms.nodes[is_dual], return_index=True)
    return Arms(
        np.append(arms.middle, place[is_dual][first]),
        np.append(arms.width, arms.end_width[is_dual][first]),
        np.append(arms.course, across[is_dual][first]),
        np.append(arms.offsets, arms.offsets[-1] + 1 + np.arange(len(node))),
        np.r_[
            arms.nodes + spare * (is_dual & (((arms.tip - place) * across.conj()).real > 0)), node[:, None] + [0, spare]
        ],
    )


def _meeting_places(arms: Arms, outline: Outline) -> Points:
    """For each end, the place nearest to the lines along which the arms at its node point; or the end of the road."""
    tip, heading, width, total = arms.tip, arms.onward, arms.end_width, arms.total_at_nodes
    middle, is_loose = total(tip) / arms.degree, arms.degree == 1
    # With d an arm's direction and v an offset, (v - d^2 conj(v)) / 2 is the part of v across the arm.
    pull, bias = total(tip - middle - heading**2 * (tip - middle).conj()), total(heading**2)
    stiffness = arms.degree + 1 / (2 * MERGED_REACH) ** 2  # holds arms that are all parallel
    place = middle + (stiffness * pull + bias * pull.conj()) / (stiffness**2 - np.abs(bias) ** 2)
    # The branches of a road that is far wider than they are may run side by side, and point nowhere.
    is_wide = 3 * width > 2 * arms.most_at_nodes(runs.quantiles(arms.width, arms.offsets, 0.25)[:, None])
    is_trunk = is_wide & (total(is_wide) == 1) & (total(arms.past(place).real > width / 2) > 0)
    is_trunk &= arms.lengths[:, None] > width / 2  # the tip of a sharp corner is as wide, and is no road
    place += total(is_trunk * (tip - heading * width / 2 - place))
    # Arms at slight angles point far. Their way must not lead over more ground than that to the middle does.
    slack = arms.most_at_nodes(width) / 2
    is_far = np.abs(place - middle) > slack
    start = tip[is_far][:, None]
    ways = start + (np.array([place, middle])[:, is_far, None] - start) * np.linspace(0, 1, 5)[1:]
    off_road = np.zeros((2, *tip.shape))
    off_road[:, is_far] = (~outline.contains(ways)).mean(axis=-1) * np.abs(ways - start)[..., -1]
    is_astray = (total(off_road[0] - off_road[1]) > slack) & (2 * np.abs(bias) > arms.degree)
    place = np.where(is_astray, middle, place)
    place[is_loose] += heading[is_loose] * outline.run_out(tip[is_loose], heading[is_loose], width[is_loose])
    return place


def corners(arms: Arms, outline: Outline, is_flared: Bools) -> tuple[Ints, Ints, Points]:
    """The stations on either side of each sharp corner, which the chords cut, and where the two sides point."""
    sound = np.flatnonzero(~is_flared)
    before, after = sound[:-1], sound[1:]
    first, last = runs.bounds_at(before, arms.offsets)
    back = 1 + np.arange(HEADING_STATIONS)  # the stations beside a corner are turned by it
    inward = arms.course[np.maximum(before[:, None] - back, first[:, None])].sum(axis=1)
    outward = arms.course[np.minimum(after[:, None] + back, last[:, None])].sum(axis=1)
    is_sharp = (after <= last) & (np.abs(np.angle(arms.course[after] * arms.course[before].conj())) > SHARP_TURN)
    before, after, inward, outward = before[is_sharp], after[is_sharp], inward[is_sharp], outward[is_sharp]
    chord, turn = arms.middle[after] - arms.middle[before], (inward * outward.conj()).imag + TINY
    ahead, behind = (chord * outward.conj()).imag / turn, -(chord * inward.conj()).imag / turn
    is_near = (np.minimum(ahead, behind) > 0) & (ahead * np.abs(inward) < MERGED_REACH * arms.width[before])
    place, middle = arms.middle[before] + inward * ahead * is_near, arms.middle[before] + chord / 2
    place += unit(middle - place) * arms.width[before] * ~outline.contains(place)  # ragged sides point too far
    is_corner = is_near & outline.contains(place)
    # A turn under a tree is taken as an arc.
    half = (np.angle(chord * arms.course[before].conj()) + np.angle(arms.course[after] * chord.conj()))[:, None] / 2
    arc = middle[:, None] + chord[:, None] * (np.exp(1j * half * ARC) - np.cos(half)) / (2j * np.sin(half) + TINY)
    is_kept = np.where(is_corner[:, None], ARC == 0, ~outline.contains(middle)[:, None])
    turn = is_kept.nonzero()[0]
    return before[turn], after[turn], np.where(is_corner[:, None], place[:, None], arc)[is_kept]
