"""From outlines to regular buildings: their noise, their walls, and the corners at which those meet."""

from __future__ import annotations

import numpy as np

from ..base import runs
from ..base.arrays import TINY, Bools, Floats, Ints, cross, squared, unit
from ..base.progress import Progress
from ..geometry.paths import ends_of, offsets_of_groups, ring_areas
from ..model.turns import Turns, turn_variance
from ..tolerance.crossings import ROUNDING
from .anchoring import Vertices
from .cutting import Network
from .metric import nearest_to_lines
from .noding import TOUCH
from .squaring import SLIDING
from .walls import (
    PRICE,
    Outline,
    Regularity,
    Walls,
    commonest_direction,
    doubled_directions,
    find_walls,
    fitted_directions,
    scatter,
    split,
)

LEAST_NOISE, FIRST_NOISE = 0.03, 0.5  # metres: of surveyed footprints, and of ones traced from coarse images
MASK_NOISE = 0.35  # cells: the least on a traced outline
MASKED, TRACED, BY_CORNERS = range(3)  # the kinds of outline, each of which has a noise of its own
DRAWN = 2 * FIRST_NOISE  # metres: most of an outline that was drawn by its corners lies in longer edges
SKEWS = 2.5  # times the median error, which is 1.7 standard deviations: so few angles tell the noise roughly
PLAIN_SHARE = 0.75  # of the walls keep within the noise; the others may hide a detail
ROUNDS = 2  # of measuring the noise
SHORTEST = 2.0  # noises: a shorter wall cannot be told from a ragged edge
ROUNDED = 8.0  # noises: how far from its outline a corner may stand, since blur rounds it off
CIRCLE_PRICE = 5 * PRICE  # more than the four walls of a rectangle, since round buildings are rare
CIRCLE_SIDES = 36
GAUSS = (1 + np.polynomial.legendre.leggauss(2)[0]) / 2  # the shares of an edge at which to average over it


def fit_buildings(
    network: Network,
    chosen: Ints,
    cell: Floats,
    given: float | None,
    pinned: Ints,
    regularity: Regularity,
    progress: Progress,
) -> tuple[Vertices, Floats]:
    """The vertices of the chosen chains, and their noise unless it is `given`. `cell` is per chain."""
    outline, station = _outline(network, chosen)
    # A party wall that was drawn straight shows no cells, but is as noisy as the masks around it.
    of_block = np.zeros(len(network))
    np.maximum.at(of_block, network.block, cell)
    cell = of_block[outline.block]
    least = np.maximum(MASK_NOISE * cell, LEAST_NOISE) if given is None else np.full(len(cell), max(given, TOUCH))
    drawn = np.bincount(outline.block, runs.sums(outline.lengths * np.sign(outline.lengths - DRAWN), outline.offsets))
    kind = np.select([cell > 0, drawn[outline.block] > 0], [MASKED, BY_CORNERS], TRACED)
    most = np.maximum(np.where(kind == BY_CORNERS, _most_noise(outline), np.inf), least)
    noise = outline.visible(np.minimum(np.maximum(cell / 2, FIRST_NOISE), most) if given is None else least)
    # From above, where the walls are few and long: too small a noise would explain itself away as further walls.
    pieces, main = split(outline, noise, outline.offsets, progress), np.zeros((2, len(noise)), complex)
    main[0] = commonest_direction(outline, find_walls(outline, pieces, noise, main, regularity, progress))
    for done in range(1, ROUNDS + 1):
        walls = find_walls(outline, pieces, noise, main, regularity, progress)
        main = fitted_directions(outline, walls)
        if given is None:
            noise = outline.visible(np.clip(_pooled(scatter(walls, main), walls.chain, kind), least, most))
        if done < ROUNDS:
            pieces = split(outline, noise, pieces, progress)
        progress.reach(done / (ROUNDS + 1))
    main[1] = commonest_direction(outline, walls)
    walls = find_walls(outline, pieces, noise, main, regularity, progress)
    vertices = _corners(outline, walls, noise, network.junctions[chosen], pinned)
    if regularity.circles:
        circles = _circles(outline, noise, walls.cost)
        vertices = vertices.where(~np.isin(vertices.chain, circles.chain)).joined(circles)
    stations = vertices.station + (station - outline.offsets[:-1])[vertices.chain]
    return Vertices.of_straights(chosen[vertices.chain], stations, vertices.points), noise


def _outline(network: Network, chosen: Ints) -> tuple[Outline, Ints]:
    """With each ring turned to start at its outermost point; and the station of that."""
    sizes = runs.sizes_of(network.offsets)[chosen]
    offsets, chain = runs.offsets_of(sizes), np.repeat(chosen, sizes)
    points = network.ground[runs.ranges(network.offsets[chosen], sizes)]
    reach = squared(points - runs.spread(runs.sums(points, offsets) / sizes, offsets))
    first = (runs.argmaxima(reach, offsets) - offsets[:-1]) * network.is_ring[chosen]
    points = network.ground[network.edge_at(chain, runs.ranges(first, sizes))]
    return Outline(points, offsets, network.is_ring[chosen], network.block[chosen]), first


def _most_noise(outline: Outline) -> Floats:
    """For each chain, the most that its block's nearly right or straight angles allow. Lost detail would seem more."""
    turns, block = Turns(outline.points, outline.offsets), runs.spread(outline.block, outline.offsets)
    skew = np.abs((turns.angle + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    at = np.flatnonzero((skew < np.pi / 8) & ~turns.is_straight & (np.minimum(turns.step, turns.last_step) > DRAWN))
    at, by_block = at[np.argsort(block[at])], offsets_of_groups(block[at], block.max() + 1)
    usual = runs.quantiles(skew[at] / np.sqrt(turn_variance(turns.last_step[at], turns.step[at])), by_block)
    return np.where(runs.sizes_of(by_block) > 1, SKEWS * usual, np.inf)[outline.block]


def _pooled(offsets: Floats, chain: Ints, kind: Ints) -> Floats:
    """For each chain, the offset that most walls keep, of all that are of its kind."""
    noise = np.zeros(len(kind))
    for own in np.unique(kind):
        noise[kind == own] = np.quantile(offsets[kind[chain] == own], PLAIN_SHARE)
    return noise


def _corners(outline: Outline, walls: Walls, noise: Floats, junctions: Ints, pinned: Ints) -> Vertices:
    """The vertices, with places in the outline for stations. Walls that come out too short join a neighbour."""
    length, points, main = outline.lengths, outline.points, fitted_directions(outline, walls)
    first, chain, kind = walls.offsets[:-1], walls.chain, walls.kind
    while True:
        offsets, chains = np.append(first, len(points)), runs.offsets_of_labels(chain)
        last = np.minimum(offsets[1:], outline.offsets[chain + 1] - 1)
        rounded, shortest = ROUNDED * noise[chain], SHORTEST * noise[chain]
        behind = runs.sums_before(length, offsets) + length / 2
        inward = np.minimum(behind, runs.spread(runs.sums(length, offsets), offsets) - behind)
        # The rounded ends of a wall count less.
        moments = outline.rods(length * np.minimum(inward / runs.spread(rounded, offsets), 1), offsets)
        heading = np.sqrt(doubled_directions(moments, kind, chain, main))
        heading *= np.copysign(1, ((points[last] - points[first]) * heading.conj()).real)
        centre, before = moments.centre, runs.preceding(chains)
        is_end = (before >= np.arange(len(before))) & ~outline.is_ring[chain]
        start, end = (centre + heading * ((points[at] - centre) * heading.conj()).real for at in (first, last))

        sine = cross(heading[before], heading)
        meeting = start + heading * cross(heading[before], end[before] - start) / (sine + TINY)
        # Walls that meet at a shallow angle may do so well along them.
        away, room = np.abs(meeting - points[first]), np.minimum(np.abs(end - start), np.abs(end - start)[before]) / 2
        is_near = (away < np.maximum(rounded, room)) & (away * np.abs(sine) < rounded) & (np.abs(sine) > ROUNDING**0.5)
        is_step = ~is_near & ~is_end & (np.abs(start - end[before]) >= shortest)
        corner = np.where(is_near, meeting, (start + end[before]) / 2)
        meet = ~is_step & ~is_end
        start[meet] = end[before[meet]] = corner[meet]

        span = ((end - start) * heading.conj()).real
        after = runs.following(chains)
        cuts_corner = (np.abs(cross(heading[before], heading[after])) > 0.5) & ~is_end & ~is_end[after]
        is_spare = span < np.where(cuts_corner, rounded, shortest)
        is_spare &= runs.spread(runs.sizes_of(chains) > 1 + 2 * outline.is_ring, chains)
        worst = runs.argmaxima(np.where(is_spare, -span, -np.inf), chains)
        worst = worst[is_spare[worst]]
        if not len(worst):
            break
        leads = first[worst] == outline.offsets[chain[worst]]
        first, chain, kind = np.delete(first, worst + leads), np.delete(chain, worst), np.delete(kind, worst)

    head, tail, is_ring = chains[:-1], chains[1:] - 1, outline.is_ring
    ends, given = ends_of(chains)[~is_ring].ravel(), points[ends_of(outline.offsets)[~is_ring].ravel()]
    # A junction is the place that is nearest to all the walls that end in it. Along parallel ones it stays.
    names, junction = np.unique(junctions[~is_ring].ravel(), return_inverse=True)
    move = nearest_to_lines(junction, heading[ends], centre[ends] - given, moments.weight[ends], SLIDING, len(names))
    start[ends[::2]], end[ends[1::2]] = (given + (move * ~np.isin(names, pinned))[junction]).reshape(-1, 2).T
    # A ring goes on to its first vertex, and both ends of a step stand for one place.
    is_tail = np.isin(np.arange(len(first)), tail)
    wanted = np.column_stack([np.ones(len(first), bool), is_step[after], is_tail])
    place = np.column_stack([first, last - 0.5, last])
    position = np.column_stack([start, end, np.where(is_ring[chain], start[head][chain], end)])
    return Vertices.of_straights(np.repeat(chain, wanted.sum(axis=1)), place[wanted], position[wanted])


def _circles(outline: Outline, noise: Floats, cost: Floats) -> Vertices:
    """As `_corners`, for the rings that a circle of the same area and centre explains at less than `cost`."""
    offsets, step = outline.offsets, outline.edges
    origin, area = outline.points[offsets[:-1]], ring_areas(outline.points, offsets)
    local = outline.points - runs.spread(origin, offsets)
    centre = runs.sums((2 * local + step) * cross(local, step), offsets) / np.where(area, 6 * area, np.inf)
    radius = np.sqrt(np.abs(area) / np.pi)
    local -= runs.spread(centre, offsets)
    misses = sum((np.abs(local + share * step) - runs.spread(radius, offsets)) ** 2 for share in GAUSS) / 2
    is_round: Bools = outline.is_ring & (runs.sums(misses * outline.weights(noise), offsets) + CIRCLE_PRICE < cost)
    rings, share = np.flatnonzero(is_round)[:, None], np.linspace(0, 1, CIRCLE_SIDES + 1)
    turn = np.exp(2j * np.pi * np.sign(area[rings]) * (share % 1))
    radius = radius[rings] / np.sqrt(np.sinc(2 / CIRCLE_SIDES))  # so that the polygon has the circle's area
    points = (origin + centre)[rings] - unit(centre[rings] + 0j) * radius * turn
    place = offsets[rings] + share * (runs.sizes_of(offsets)[rings] - 1)
    return Vertices.of_straights(np.repeat(rings, len(share)), place.ravel(), points.ravel())
