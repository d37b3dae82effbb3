"""A stop is one place, and slow travel is no stop."""

import networks
import numpy as np
import pytest
import scenes
from logs import (
    ROAD,
    SPOILS,
    is_one_line_along,
    timed,
    walked,
)
from scenes import ORIGIN

from linewright.core import points_to_lines
from linewright.core.base.results import Reason

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


def test_a_log_that_never_moves_is_one_place():
    fitted = timed(ORIGIN + 7 * scenes.drift(np.random.default_rng(0), 3000, 0.95))
    assert 0 < fitted.lines.length.sum() < 10
    assert np.mean(fitted.points.reason == Reason.STOP) > 0.99


def outing(rng):
    home = [ORIGIN + 3 * scenes.drift(rng, 2000, 0.9) for _ in range(2)]
    loop = ORIGIN + networks.circle(60) - [60, 0]
    return np.r_[home[0], scenes.survey(rng, loop, 3, 1).points, home[1]], loop


def walk_after_a_drive(rng):
    road = ORIGIN + np.array([[0, 0], [3000, 0], [3000, 90]])
    return np.r_[scenes.survey(rng, road[:2], 25, 2).points, scenes.survey(rng, road[1:], 0.7, 2).points], road


def small_laps(rng):
    ring = ORIGIN + networks.circle(20)
    return scenes.survey(rng, np.concatenate([ring[:-1]] * 12), 2, 1).points, ring


@pytest.mark.parametrize("make", [outing, walk_after_a_drive, small_laps])
def test_slow_or_short_travel_is_no_stop(make):
    for seed in range(5):
        fixes, truth = make(np.random.default_rng(seed))
        assert scenes.distances(truth, list(timed(fixes).geometry)).max() < 10


def test_a_held_fix_of_a_stop_stays():
    rng = np.random.default_rng(0)
    fixes, stop = SPOILS["a stop at a corner"][0](rng, scenes.survey(rng, ROAD, 3, 1).points)
    held = np.arange(len(fixes)) == stop.start + 100
    assert fixes[held][0].tolist() in timed(fixes, held=held).geometry.vertices.tolist()


@pytest.mark.parametrize(("spacing", "noise"), [(0.3, 0.1), (0.2, 0.3), (1, 3), (4, 1)])
def test_blunders_and_dense_noise_are_neither_stops_nor_laps(spacing, noise):
    house = np.array([[0, 0], [8, 0], [8, 11], [10, 11], [10, 3], [30, 3], [30, -5], [0, -5], [0, -14], [36, -14]])
    outline = ORIGIN + np.r_[house, [[36, 36], [0, 36], [0, 0]]] * max(1, 10 * noise)
    rng = np.random.default_rng(0)
    walks = [scenes.survey(rng, outline, spacing, noise, 0.05).points for _ in range(10)]
    fitted = points_to_lines(np.concatenate(walks), group=np.repeat(range(10), list(map(len, walks))))
    assert fitted.lines.n_passes.tolist() == [1] * 10
    assert not (fitted.points.reason == Reason.STOP).any()


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_drawn_outline_is_neither_a_stop_nor_a_jumble(is_closed):
    rng = np.random.default_rng(0)
    for _ in range(30):
        # A comb of narrow wings, on a long block.
        x, y = np.cumsum(rng.uniform(0.5, 4, 2 * rng.integers(1, 6))).repeat(2), rng.uniform(4, 15)
        comb = np.c_[x, np.resize([0, y, y, 0], len(x))]
        outline = ORIGIN + np.r_[comb, [[40, 0], [40, -6], [-30, -6], [-30, 0]], comb[: int(is_closed)]]
        assert scenes.distances(scenes.samples([outline], 1), list(points_to_lines(outline).geometry)).max() < 0.01


@pytest.mark.parametrize("fit", [timed, points_to_lines])
def test_an_hour_of_smooth_drift_indoors_is_one_place_on_one_line(fit):
    fits = [fit(walked(np.random.default_rng(seed), ROAD, rest=3600, indoors=6)) for seed in SEEDS]
    assert (
        sum(is_one_line_along(own, ROAD, 25) and own.lines.length[0] < 1.1 * scenes.length([ROAD]) for own in fits) >= 8
    )


@pytest.mark.parametrize("fit", [timed, points_to_lines])
def test_a_walk_up_and_down_a_small_slope_is_no_stop(fit):
    road = ORIGIN + np.array([[60 * (k % 2), 12 * k] for k in range(8)])
    for seed in SEEDS:
        fitted = fit(walked(np.random.default_rng(seed), np.r_[road, road[-2::-1]], 3))
        assert scenes.distances(road, list(fitted.geometry)).max() < 20


def test_the_stops_of_a_group_do_not_depend_on_the_others():
    rng = np.random.default_rng(0)
    ring = ORIGIN + networks.circle(40) * [1, 2]
    walks = [scenes.points_at(ring, np.sort(rng.beta(0.5, 0.5, 180)) * 380) + rng.normal(0, 2, (180, 2)) for _ in SEEDS]
    walks.append(walked(rng, ROAD, rest=2000))
    together = points_to_lines(np.concatenate(walks), group=np.repeat(range(len(walks)), list(map(len, walks))))
    alone = np.concatenate([points_to_lines(walk).points.reason for walk in walks])
    assert np.array_equal(together.points.reason == Reason.STOP, alone == Reason.STOP)


def test_a_stop_beside_a_gap_does_not_bridge_it():
    rng = np.random.default_rng(0)
    rests = [place + 3 * scenes.drift(rng, 200, 0.9) for place in (ROAD[-1], ROAD[0] + 5000)]
    fixes = np.r_[walked(rng, ROAD), rests[0], rests[1], walked(rng, ROAD + 5000)]
    assert points_to_lines(fixes).lines.length == pytest.approx([scenes.length([ROAD])] * 2, rel=0.05)
