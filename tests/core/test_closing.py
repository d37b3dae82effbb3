"""Rings that are walked a little short of their start, or past it."""

import numpy as np
import pytest
import scenes
from logs import timed, walked

from linewright.core import points_to_lines

pytestmark = pytest.mark.filterwarnings("error")
FIELD = scenes.ORIGIN + np.array([(0, 0), (70, 10), (90, 60), (40, 85), (-15, 50)])
AROUND = scenes.length([np.r_[FIELD, FIELD[:1]]])


def lap(rng, beyond, step):
    stations = rng.uniform(0, AROUND) + np.cumsum(step * rng.uniform(0.7, 1.3, int((AROUND + beyond) / step)))
    return scenes.points_at(np.tile(FIELD, (3, 1)), stations)


def is_the_field(lines):
    return len(lines) == 1 and (lines[0][0] == lines[0][-1]).all() and abs(scenes.length(lines) / AROUND - 1) < 0.1


@pytest.mark.parametrize("beyond", [0, 8, 20, 100])
def test_a_receiver_s_drift_does_not_keep_a_lap_open(beyond):
    fits = [timed(walked(rng, lap(rng, beyond, 0.5))) for rng in map(np.random.default_rng, range(20))]
    assert np.mean([is_the_field(list(fitted.geometry)) for fitted in fits]) >= 0.85


@pytest.mark.parametrize("beyond", [15, 40])
def test_precise_shots_past_the_start_are_folded_in(beyond):
    for rng in map(np.random.default_rng, range(10)):
        shots = lap(rng, beyond, 5)
        fitted = points_to_lines(shots + rng.normal(0, 0.02, shots.shape))
        assert is_the_field(list(fitted.geometry))


@pytest.mark.parametrize(("width", "is_ring"), [(1, True), (0, False)])
def test_a_closing_shot_closes_a_strip_but_not_a_way_back(width, is_ring):
    for rng in map(np.random.default_rng, range(10)):
        out, back = np.arange(0, 101, 10), np.arange(95, 0, -10)
        shots = np.r_[np.c_[out, 0 * out], np.c_[back, 0 * back + width], [[0, 0]]] + rng.normal(0, 0.02, (22, 2))
        line = points_to_lines(shots).geometry[0]
        assert (line[0] == line[-1]).all() == is_ring


def test_a_walk_that_passes_its_start_and_takes_another_way_keeps_that():
    way = np.r_[FIELD, FIELD[:1], scenes.ORIGIN + np.array([(5, -30), (45, -25), (42, 6)])]
    for rng in map(np.random.default_rng, range(5)):
        assert scenes.distances(way, list(timed(walked(rng, way)).geometry)).max() < 12
