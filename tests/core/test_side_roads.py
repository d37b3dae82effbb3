"""Streets and spurs that few passes take are not outvoted as strays."""

import networks
import numpy as np
import pytest
import scenes
from networks import drive
from passes import (
    logged,
    merged,
)
from scenes import ORIGIN

from linewright.core import points_to_lines

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


def across_blocks(rng, width, half_depth):
    """A route through the middle of three blocks, and the streets around them."""
    across = [[[x, -half_depth], [x, half_depth]] for x in width * np.arange(4)]
    route, *roads = networks.turned(rng, [[across[0][0], [0, 0], [3 * width, 0], across[-1][1]], *across])
    return route, [*roads, *(np.array([road[end] for road in roads]) for end in (0, 1))]


def test_a_street_driven_once_across_others_is_no_stray():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        route, streets = across_blocks(rng, 90, 200)
        lines = list(merged([logged(rng, own) for own in [route, *streets * 3]]).geometry)
        assert scenes.distances(scenes.points_at(route, np.arange(200, 470, 10)), lines).max() < 10


def test_a_street_driven_once_and_fast_is_no_leap():
    block = ORIGIN + np.array([[0, 0], [600, 0], [600, 400], [0, 400], [0, 0]])
    street, is_kept = ORIGIN + np.array([[300, 0], [300, 400]]), []
    for rng in map(np.random.default_rng, SEEDS):
        legs = [logged(rng, np.r_[block, block[1:], block[1:], street[:1]], 15), logged(rng, street, 45)]
        fixes = np.concatenate([*legs, logged(rng, np.r_[street[1:], block[3:]], 15)])
        lines = list(points_to_lines(fixes, time=5 * np.arange(len(fixes))).geometry)
        is_kept.append(scenes.distances(street.mean(axis=0)[None], lines)[0] < 10)
    assert all(is_kept)


def test_a_cross_street_of_short_blocks_is_not_beside_the_streets_that_it_crosses():
    is_kept = []
    for rng in map(np.random.default_rng, SEEDS):
        route, streets = across_blocks(rng, 100, 150)
        lines = list(merged([drive(rng, own, 20, 8, 0.7) for own in [route, *streets * 2]]).geometry)
        is_kept.append(scenes.distances(scenes.points_at(route, np.array([200, 300, 400])), lines).max() < 30)
    assert sum(is_kept) >= 9


def test_a_short_spur_of_a_long_log_stays():
    route = ORIGIN + np.array([[-3000, 0], [0, 0], [0, 90], [0, 0], [3000, 0]])
    for seed in range(5):
        lines = list(merged([logged(np.random.default_rng(seed), route, 3)], False).geometry)
        assert scenes.distances(route[2:3], lines)[0] < 12


def test_a_short_spur_that_all_passes_take_is_a_hairpin_of_their_line():
    route = ORIGIN + np.array([[-3000, 0], [0, 0], [0, 45], [0, 0], [3000, 0]])
    for rng in map(np.random.default_rng, range(5)):
        (line,) = merged([logged(rng, route, 2) for _ in range(2)]).geometry
        assert scenes.distances(route[2:3], [line])[0] < 12
