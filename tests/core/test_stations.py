"""Several shots at each station count as one, at their mean."""

import numpy as np
import pytest
import scenes

from linewright.core import FitOptions, Status, order_points, points_to_lines

pytestmark = pytest.mark.filterwarnings("error")
FARM = scenes.ORIGIN + np.array([(0, 0), (310, -20), (350, 150), (240, 190), (260, 330), (-40, 280), (0, 0)])


def occupied(rng, count, noise):
    return FARM.repeat(count, axis=0) + rng.normal(0, noise, (count * len(FARM), 2))


@pytest.mark.parametrize(("count", "noise"), [(3, 0.02), (10, 0), (10, 0.02), (10, 1), (120, 2)])
@pytest.mark.parametrize("is_timed", [False, True])
def test_the_line_joins_the_means_of_the_stations(count, noise, is_timed):
    for rng in map(np.random.default_rng, range(10)):
        shots, number = occupied(rng, count, noise), np.arange(count * len(FARM))
        (line,) = points_to_lines(shots, time=number + 300.0 * (number // count) if is_timed else None).geometry
        assert scenes.separation([line], [FARM]).max() < 5 * noise / np.sqrt(count) + 0.05


def test_every_shot_has_its_own_offset_and_its_place():
    shots = occupied(np.random.default_rng(0), 10, 1)
    fitted = points_to_lines(shots)
    assert np.abs(fitted.points.offset) == pytest.approx(scenes.distances(shots, list(fitted.geometry)), abs=0.01)
    assert set(fitted.points.status) == {Status.USED}
    assert fitted.lines.n_points == [len(shots)]
    assert fitted.lines.max_offset == pytest.approx([np.abs(fitted.points.offset).max()])
    assert (order_points(shots).line == 0).all()


def test_held_shots_of_one_station_stay():
    shots = occupied(np.random.default_rng(0), 10, 1)
    held = np.isin(np.arange(len(shots)), [23, 27])
    assert set(map(tuple, shots[held])) <= set(map(tuple, points_to_lines(shots, held=held).geometry[0]))


def test_without_noise_every_shot_counts():
    shots = occupied(np.random.default_rng(0), 3, 0.02)
    assert len(points_to_lines(shots, options=FitOptions(noise=0)).geometry.vertices) >= len(shots)


def test_the_rounded_corners_of_a_plan_are_no_stations():
    turns = np.radians(np.arange(0, 360, 10))
    plan = scenes.ORIGIN + 0.5 * scenes.unit(turns) + np.repeat([(30, 20), (0, 20), (0, 0), (30, 0)], 9, axis=0)
    assert points_to_lines(np.r_[plan, plan[:1]]).points.supports_line[:-1].all()


def test_a_log_that_is_stored_twice_still_loses_its_wild_fix():
    fixes = scenes.survey(np.random.default_rng(0), FARM[:3], 3, 1).points
    fixes[50] += 800
    assert scenes.separation(list(points_to_lines(fixes.repeat(2, axis=0)).geometry), [FARM[:3]]).max() < 5


def test_a_misplaced_station_goes_with_all_its_shots():
    stations = scenes.ORIGIN + np.outer(np.arange(15), [10, 0])
    stations[7, 1] += 120
    fitted = points_to_lines(stations.repeat(4, axis=0) + np.random.default_rng(0).normal(0, 0.02, (60, 2)))
    assert np.flatnonzero(fitted.points.status == Status.OUTLIER).tolist() == [28, 29, 30, 31]
