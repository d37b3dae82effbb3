"""Cold starts, fixes from a cell mast, and switches of receiver."""

import networks
import numpy as np
import pytest
import scenes
from logs import (
    ROAD,
    cold_start,
    is_one_line_along,
    mast,
    timed,
    walked,
    wandering_mast,
)
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import points_to_lines
from linewright.core.base.results import Reason

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


@pytest.mark.parametrize("seconds", [1, 8])
def test_a_walker_s_cold_start_goes_however_gently_it_closes_in(seconds):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        closing = ROAD[0] + np.outer(np.geomspace(150 * seconds**0.5, 5, 15), scenes.unit(rng.uniform(2, 4)))
        fixes = np.r_[closing, scenes.survey(rng, ROAD, 1.4 * seconds, 0.3).points]
        lines = list(points_to_lines(fixes, time=seconds * np.arange(len(fixes))).geometry)
        assert scenes.separation(lines, [ROAD]).max() < 15 + 6 * seconds


def test_a_leap_along_the_way_moves_nothing():
    fixes = np.delete(scenes.survey(np.random.default_rng(0), ROAD, 3, 0.3).points, np.s_[20:35], axis=0)
    assert scenes.separation(list(timed(fixes).geometry), [ROAD]).max() < 2


def test_a_steady_log_without_times_loses_its_cold_start():
    right = []
    for rng in map(np.random.default_rng, SEEDS):
        fixes = cold_start(rng, walked(rng, ROAD))[0]
        fitted = points_to_lines(fixes)
        right.append(is_one_line_along(fitted, ROAD, 15))
    assert sum(right) >= 9


def test_a_cold_start_goes_however_it_swerves():
    right = []
    for rng in map(np.random.default_rng, SEEDS):
        fixes = walked(rng, ROAD)
        heading = rng.uniform(0, 7) + rng.normal(0, 0.05, len(fixes)).cumsum()
        fixes += 400 * np.exp(-np.arange(len(fixes)) / 10)[:, None] * scenes.unit(heading)
        right.append(scenes.distances(timed(fixes).geometry.vertices, [ROAD]).max() < 30)
    assert sum(right) >= 9


def test_a_sparse_trip_that_starts_on_a_fast_road_keeps_its_start():
    for rng in map(np.random.default_rng, range(20)):
        speeds = np.r_[rng.uniform(10, 14, 4), rng.choice([0.3, 1, 3, 8], 25)]
        fixes = scenes.points_at(ORIGIN + 10 * (ROAD - ORIGIN), 30 * speeds.cumsum()) + rng.normal(0, 3, (29, 2))
        assert Reason.COLD_START not in points_to_lines(fixes, time=30 * np.arange(29)).points.reason


def test_a_switch_of_receiver_shows_between_sparse_fixes():
    right = []
    for rng in map(np.random.default_rng, SEEDS):
        road = scenes.curved_road(rng, 8)[0]
        fixes = networks.drive(rng, road, 25, 1)
        fixes[30:55] += 50 * scenes.unit(rng.uniform(0, 7))
        right.append(is_one_line_along(points_to_lines(fixes, time=5 * np.arange(len(fixes))), road, 30))
    assert sum(right) >= 8


@pytest.mark.parametrize("spoil", [cold_start, mast, wandering_mast])
def test_a_noisy_log_without_times_loses_its_leaps(spoil):
    logs = [spoil(rng, scenes.survey(rng, ROAD, 3, 1.5).points)[0] for rng in map(np.random.default_rng, SEEDS)]
    assert sum(is_one_line_along(points_to_lines(fixes), ROAD, 35) for fixes in logs) >= 9


def test_a_short_walk_between_two_spells_on_a_mast_stays():
    rng = np.random.default_rng(0)
    fixes = walked(rng, ROAD)
    fixes[np.r_[30:60, 100:130]] = ROAD[0] + [0, 1500] + rng.normal(0, 5, (60, 2))
    assert np.flatnonzero(timed(fixes).points.reason == Reason.TOO_FAST).tolist() == [*range(30, 60), *range(100, 130)]


def test_the_wandering_of_a_mast_is_not_moved_onto_the_road():
    for rng in map(np.random.default_rng, range(60)):
        fixes = scenes.survey(rng, ROAD, 3, 1.5).points
        fixes[20:40] = fixes[20] + [250, -200] + 20 * scenes.drift(rng, 20, 0.7)
        assert Reason.DISPLACED not in timed(fixes).points.reason


def test_the_end_of_a_log_stays_if_it_travels_farther_than_it_has_leapt():
    fixes = networks.drive(np.random.default_rng(0), ORIGIN + np.array([[0, 0], [10_000, 0]]), 40, 1)
    fixes[-50:] += [0, 600]
    fitted = points_to_lines(fixes, time=5 * np.arange(len(fixes)))
    assert scenes.distances(fixes[-45:], list(fitted.geometry)).max() < 10


def test_a_receiver_at_rest_that_jumps_away_and_back_is_no_other_receiver():
    fixes = ORIGIN + gaussian_filter1d(4 * scenes.drift(np.random.default_rng(0), 1500, 0.99), 5, axis=0)
    fixes[700:770] += [25, 0]
    fixes[730:740] += np.outer(np.hanning(10), [0, 35])
    assert Reason.DISPLACED not in timed(fixes).points.reason


def test_a_noisy_walker_s_cold_start_goes():
    right = []
    for rng in map(np.random.default_rng, range(20)):
        fixes = scenes.survey(rng, ROAD, 1.3, 3).points
        fixes += 200 * np.exp(-np.arange(len(fixes)) / 5)[:, None] * scenes.unit(rng.uniform(0, 7))
        right.append(scenes.distances(timed(fixes).geometry.vertices, [ROAD]).max() < 30)
    assert sum(right) >= 18


def test_a_short_switch_of_a_walker_s_receiver_is_moved_back():
    for rng in map(np.random.default_rng, SEEDS):
        fixes = scenes.survey(rng, ROAD, 1.2, 0.1).points
        fixes[90:112] += 70 * scenes.unit(rng.uniform(0, 7))
        assert is_one_line_along(timed(fixes), ROAD, 3)


def test_a_cold_start_never_takes_all_the_fixes_that_are_left():
    way_in = [[50.2, -0.6], [31.7, 29.2], [-9.3, 37.2], [-43.7, 18.2], [-46.6, -13.8], [-15.3, -36.4]]
    way_on = [[49, -5], [37, 26], [-3, 38], [-40, 22], [-49, -10]]
    for rng in map(np.random.default_rng, SEEDS):
        fixes = np.r_[way_in, rng.normal([27, -31.7], 0.15, (199, 2)), way_on]
        fixes[95:104] -= [146, 212]
        time = np.cumsum(np.r_[np.ones(7), rng.choice([0, 1, 1, 1, 1, 30], 203)])
        assert len(points_to_lines(fixes, time=time).geometry)


def test_a_corner_in_the_first_steps_of_a_sparse_ride_is_no_cold_start():
    road = scenes.walk([200, 900, 900, 900], np.radians([180, 90, 0, -90]))
    fixes = scenes.points_at(road, np.arange(0, 2900, 100)) + np.random.default_rng(17).normal(0, 1, (29, 2))
    assert points_to_lines(fixes, time=8.0 * np.arange(29)).points.supports_line.all()


@pytest.mark.parametrize("seconds", [1, 5, 10])
@pytest.mark.parametrize("order", [1, -1], ids=["ride first", "walk first"])
def test_a_short_ride_beside_a_long_walk_stays(seconds, order):
    for rng in map(np.random.default_rng, range(5)):
        road = scenes.curved_road(rng, 12)[0]
        stations = np.cumsum(np.r_[np.full(40, 14), np.linspace(14, 1.4, 10), np.full(700, 1.4)])[::seconds]
        fixes = (scenes.points_at(road, stations) + 0.5 * scenes.drift(rng, len(stations), 0.9))[::order]
        fitted = points_to_lines(fixes, time=seconds * np.arange(len(fixes)))
        assert scenes.distances(fixes, list(fitted.geometry)).max() < 10


def test_an_outing_between_two_leaps_stays():
    for rng in map(np.random.default_rng, range(5)):
        fixes = walked(rng, np.r_[ROAD[:3], ROAD[1::-1]])
        fixes[:160] += [25, 0]
        fixes[-160:] += [0, -25]
        assert scenes.distances(ROAD[2:3], list(timed(fixes).geometry)).max() < 30


@pytest.mark.parametrize("order", [1, -1], ids=["sparse first", "sparse last"])
@pytest.mark.parametrize(("noise", "step"), [(0.02, 1), (1, 4)])
def test_a_few_long_steps_along_a_straight_are_no_leaps(order, noise, step):
    for rng in map(np.random.default_rng, range(5)):
        stations = np.r_[0, 65, 135, 200:700:step]
        shots = (scenes.points_at(ROAD, stations) + rng.normal(0, noise, (len(stations), 2)))[::order]
        assert scenes.separation(list(points_to_lines(shots).geometry), [scenes.points_at(ROAD, stations)]).max() < 10


def test_small_figures_shot_one_after_another_are_no_cold_start():
    square = np.array([(0, 0), (20, 0), (20, 24), (0, 24), (0, 0)])
    for rng in map(np.random.default_rng, range(5)):
        figures = [ORIGIN + square * (1 + k) + [200 * k, 0] for k in range(4)]
        shots = np.concatenate([scenes.points_at(own, np.arange(0, scenes.length([own]), 2)) for own in figures])
        assert points_to_lines(shots + rng.normal(0, 0.03, shots.shape)).points.supports_line.mean() > 0.99


def test_hops_between_the_rows_of_a_field_are_no_switches():
    for rng in map(np.random.default_rng, range(5)):
        along = np.cumsum(6 + 0.3 * scenes.drift(rng, 60, 0.9)[:, 0])
        rows = [np.c_[along[:: 1 - 2 * (k % 2)], 0 * along + 12 * row] for k, row in enumerate([0, 3, 4, 1, 2, 5])]
        assert Reason.DISPLACED not in points_to_lines(ORIGIN + np.concatenate(rows)).points.reason


def test_fixes_that_run_away_in_line_are_no_travel():
    fixes = walked(np.random.default_rng(0), ROAD)
    fixes[-4:] += np.outer([400, 800, 1200, 1600], [0, -1])
    assert scenes.distances(timed(fixes).geometry.vertices, [ROAD]).max() < 10


def test_scattered_zeros_move_no_good_fixes():
    for rng in map(np.random.default_rng, SEEDS):
        fixes = walked(rng, ROAD)
        fixes[rng.random(len(fixes)) < 0.06] = 0
        assert is_one_line_along(timed(fixes), ROAD, 15)


def test_a_blunder_in_the_second_shot_is_no_cold_start():
    for rng in map(np.random.default_rng, SEEDS):
        shots = scenes.survey(rng, ORIGIN + 5 * (ROAD - ORIGIN), 20, 5).points
        shots[1] += 180 * scenes.unit(rng.uniform(0, 7))
        assert Reason.COLD_START not in points_to_lines(shots, time=2 * np.arange(len(shots))).points.reason


@pytest.mark.parametrize("every", [5, 20])
def test_network_fixes_among_those_of_satellites_leave_no_spike(every):
    for rng in map(np.random.default_rng, range(5)):
        road = scenes.curved_road(rng, 3)[0]
        fixes = scenes.survey(rng, np.r_[road, road[-2::-1]], 5, 1).points
        fixes[every:-1:every] += rng.normal(0, 300, fixes[every:-1:every].shape)
        assert is_one_line_along(timed(fixes), road, 15)


def test_a_position_that_freezes_in_tunnels_moves_no_other_fix():
    for rng in map(np.random.default_rng, range(5)):
        road = scenes.walk([1200, 400] * 4, np.radians([0, 90, 180, 90] * 2))
        fixes = scenes.points_at(road, np.arange(0, 6400, 8)) + rng.normal(0, 0.1, (800, 2))
        for start in range(60, 800, 200):
            fixes[start : start + 20] = fixes[start]
        assert scenes.distances(fixes, list(timed(fixes).geometry)).max() < 2


def test_a_log_that_keeps_switching_to_one_other_receiver_moves_only_its_runs():
    for rng in map(np.random.default_rng, range(5)):
        fixes = scenes.survey(rng, scenes.smooth_curve(rng, 5000), 5, 0.1).points
        is_other = np.arange(len(fixes)) % 150 // 30 == 2
        fixes[is_other] += 80 * scenes.unit(rng.uniform(0, 7))
        assert np.array_equal(timed(fixes).points.reason == Reason.DISPLACED, is_other)


@pytest.mark.parametrize("scatter", [0, 20])
def test_travel_between_two_spells_at_one_mast_stays_where_it_is(scatter):
    for rng in map(np.random.default_rng, range(5)):
        road = scenes.smooth_curve(rng, 5000)
        fixes = scenes.survey(rng, road, 5, 0.1).points
        mast = fixes[500] + 6000 * scenes.unit(rng.uniform(0, 7))
        for start in range(100, 900, 70):
            count = rng.integers(10, 25)
            fixes[start : start + count] = mast + rng.normal(0, scatter, (count, 2))
        assert scenes.distances(np.concatenate(list(timed(fixes).geometry)), [road]).max() < 30


def test_a_receiver_that_was_off_starts_cold_again():
    for rng in map(np.random.default_rng, range(5)):
        fixes = scenes.survey(rng, ROAD, 2, 0.5).points
        later, cold = cold_start(rng, fixes[200:])
        time = np.r_[:200, 2000 : 2000 + len(later)]
        fitted = points_to_lines(np.r_[fixes[:200], later], time=time)
        assert (fitted.points.reason[200:][cold] == Reason.COLD_START).all()
        assert is_one_line_along(fitted, ROAD, 5)
