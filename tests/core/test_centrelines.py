"""The network that a road mask gives: its lines, junctions and medians."""

import numpy as np
import pytest
import roadmasks
import scenes
from roadmasks import BEND, SHAPE, THROUGH, at, degrees_of, lines_of, nodes_of, scene

from linewright.core import (
    mask_centrelines,
)

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = 10


@pytest.mark.parametrize(("width", "raggedness", "most"), [(1.5, 0, 0.25), (3, 0, 0.2), (7, 0.5, 0.4), (24, 1, 0.9)])
def test_a_road_is_one_line_from_end_to_end(width, raggedness, most):
    errors, shortfalls = [], []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [BEND], width, raggedness)
        found = mask_centrelines(mask)
        assert found.width == pytest.approx([width], abs=0.6 + width / 20)
        errors.append(scenes.rms_error(lines_of(found), truth, 1))
        shortfalls += list(scenes.distances(truth[0][[0, -1]], lines_of(found)))
    assert np.mean(errors) < most
    assert np.mean(shortfalls) < 0.7 + width / 20


@pytest.mark.parametrize(
    ("arms", "within"), [((0, 90, 180), 0.7), ((0, 90, 180, 270), 0.5), ((0, 35, 180, 215), 1), ((0, 25, 180), 2)]
)
def test_arms_share_one_vertex_where_they_point(arms, within):
    misses = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [THROUGH, *([[0, 0], at(angle)] for angle in arms if angle % 180)])
        places, degrees = nodes_of(mask_centrelines(mask))
        is_right = sorted(degrees) == [1] * len(arms) + [len(arms)]
        misses.append(np.hypot(*(places[degrees.argmax()] - truth[1][0])) if is_right else np.inf)
    assert np.sort(misses)[-3] < within


def test_staggered_junctions_stay_two():
    paths = [THROUGH, [[-9, 0], [-9, 90]], [[9, 0], [9, -90]]]
    found = [degrees_of(mask_centrelines(scene(seed, paths)[0])) for seed in range(SEEDS)]
    assert found.count([1, 1, 1, 1, 3, 3]) >= SEEDS - 1


def test_a_footpath_beside_a_motorway_keeps_its_own_width():
    for seed in range(3):
        found = mask_centrelines(scene(seed, [THROUGH, [[0, 0], [0, 50], [60, 80]]], [30, 2.5], 0.1)[0])
        assert np.sort(found.width) == pytest.approx([2.5, 30, 30], abs=0.6)


def test_cars_leave_no_loops_but_a_roundabout_does():
    circle = 14 * scenes.unit(np.linspace(0, 2 * np.pi, 40))
    circle[-1] = circle[0]
    found = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [[[-110, 0], [-14, 0]], circle, [[14, 0], [110, 0]]], 9)
        cars = roadmasks.discs(scenes.samples(truth[::2], 20), 2, SHAPE)
        found.append(degrees_of(mask_centrelines(mask & ~cars)))
    assert found.count([1, 1, 3, 3]) >= SEEDS - 1


def test_a_ring_road_closes():
    square = [[-70, -70], [70, -70], [70, 70], [-70, 70], [-70, -70]]
    mask, truth = scene(0, [square])
    found = mask_centrelines(mask)
    assert degrees_of(found) == [2]
    assert scenes.rms_error(lines_of(found), truth, 1) < 0.6


@pytest.mark.parametrize(("width", "breadth"), [(18, 3), (30, 10)])
def test_a_road_parts_just_before_a_median(width, breadth):
    for seed in range(SEEDS):
        median, (axis,) = scene(seed, [[[-30, 0], [30, 0]]], breadth, 0)
        places, degrees = nodes_of(mask_centrelines(scene(seed, [THROUGH], width)[0] & ~median))
        assert sorted(degrees) == [1, 1, 3, 3]
        assert scenes.distances(places[degrees == 3], [axis]).max() < 2 * width


def test_a_bus_by_the_kerb_leaves_no_spur():
    found = []
    for seed in range(SEEDS):
        bus = scene(seed, [[[0, 2.3], [16, 2.3]]], 2.5, 0)[0]
        found.append(degrees_of(mask_centrelines(scene(seed, [THROUGH], 10)[0] & ~bus)))
    assert found.count([1, 1]) >= SEEDS - 1


def test_a_roundabout_stays_round():
    ring = 15 * scenes.unit(np.linspace(0, 2 * np.pi, 60))
    ring[-1] = ring[0]
    misses = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [ring, *([at(angle, 15), at(angle)] for angle in (0, 80, 180, 260))])
        places, degrees = nodes_of(mask_centrelines(mask))
        misses += list(scenes.distances(places[degrees > 2], truth[:1]))
    assert np.median(misses) < 1


def test_a_road_that_leaves_the_raster_at_a_slant_stays_straight():
    truth = [np.array([[-40.0, 100], [300, -20]])]
    found = lines_of(mask_centrelines(roadmasks.depth(truth, (120, 280), 9) > 0))
    assert scenes.distances(found[0], truth).max() < 0.5
    assert scenes.distances(np.array([[0, 85.9], [242, 0.5]]), found).max() < 2


def test_a_sharp_corner_keeps_its_tip():
    misses = []
    for seed in range(3 * SEEDS):
        mask, truth = scene(seed, [[[-90, -30], [70, 0], [-90, 45]]])
        lines = lines_of(mask_centrelines(mask))
        misses.append(scenes.distances(truth[0][1:2], lines)[0] if len(lines) == 1 else np.inf)
    assert max(misses) < 3


def test_bent_roads_cross_at_one_junction():
    along = np.linspace(-100, 100, 80)
    arcs = [turn * radius * (np.exp(1j * along / radius) - 1) for turn, radius in ((1, 150), (np.exp(0.5j), 90))]
    paths = [np.column_stack([arc.real, arc.imag]) for arc in arcs]
    for seed in range(2 * SEEDS):
        assert degrees_of(mask_centrelines(scene(seed, paths)[0])) == [1, 1, 1, 1, 4]
