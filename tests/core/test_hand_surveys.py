"""Small shapes as surveyors shoot them and as drawing programs store them, where a few points must tell everything."""

import numpy as np
import pytest
import scenes

from linewright.core import FitOptions, Shape, Status, points_to_lines, refit_borders

HOUSE = [(0, 0), (3, 0), (3, -1), (7, -1), (7, 0), (14, 0), (14, 9), (7, 9), (7, 12), (0, 12), (0, 0)]
SHAPES = {  # the corners, and the spacing of the shots
    "L": ([(0, 0), (30, 0), (30, 20)], 10),
    "Z": ([(0, 0), (30, 0), (30, 20), (60, 20)], 13),
    "rectangle of eight shots": ([(0, 0), (40, 0), (40, 30), (0, 30), (0, 0)], 18),
    "narrow lot": ([(0, 0), (50, 0), (50, 18), (0, 18), (0, 0)], 10),
    "triangle": ([(0, 0), (100, 0), (10, 30), (0, 0)], 12),
    "fence": ([(0, 0), (50, 0)], 10),
    "house with a bay": (HOUSE, 1),
}


def placed(rng, xy):
    turned = np.asarray(xy) @ [1, 1j] * np.exp(1j * rng.uniform(0, 7))
    return scenes.ORIGIN + np.column_stack([turned.real, turned.imag])


def refitted(*paths):
    result = refit_borders(np.concatenate(paths), np.cumsum([0, *map(len, paths)])).paths()
    return np.split(result.xy, result.offsets[1:-1])


def shots_of(rng, name):
    """The true line, and shots at its corners and along its sides."""
    corners, spacing = SHAPES[name]
    truth = placed(rng, corners)
    counts = np.rint(np.hypot(*np.diff(truth, axis=0).T) / spacing).astype(int)
    sides = [np.linspace(start, end, count, endpoint=False) for start, end, count in zip(truth, truth[1:], counts)]
    shots = np.concatenate(sides if corners[0] == corners[-1] else [*sides, truth[-1:]])
    return truth, shots + rng.normal(0, 0.02, shots.shape)


def farthest(line, truth):
    return max(scenes.distances(scenes.samples([a], 0.5), [b]).max() for a, b in ((line, truth), (truth, line)))


@pytest.mark.parametrize("name", SHAPES)
def test_a_few_shots_along_each_side_give_the_shape(name):
    for rng in map(np.random.default_rng, range(25)):
        truth, shots = shots_of(rng, name)
        (line,) = points_to_lines(shots).geometry
        assert farthest(line, truth) < 0.2


@pytest.mark.parametrize("name", ["narrow lot", "triangle", "house with a bay"])
@pytest.mark.parametrize("sorting", ["shuffled", "easting", "name"])
def test_a_table_in_another_order_gives_the_same_shape(name, sorting):
    for rng in map(np.random.default_rng, range(8)):
        truth, shots = shots_of(rng, name)
        keys = {"shuffled": rng.random(len(shots)), "easting": shots[:, 0], "name": 1 + np.arange(len(shots))}[sorting]
        fitted = points_to_lines(shots[np.argsort(keys.astype(str) if sorting == "name" else keys)])
        assert fitted.traced.tolist() == [True]
        assert farthest(fitted.geometry[0], truth) < 0.2


@pytest.mark.parametrize("name", ["narrow lot", "triangle", "house with a bay"])
def test_a_ring_passes_through_all_its_held_points(name):
    for rng in map(np.random.default_rng, range(15)):
        truth, shots = shots_of(rng, name)
        held = rng.random(len(shots)) < 0.3
        (line,) = points_to_lines(shots, held=held).geometry
        assert set(map(tuple, shots[held])) <= set(map(tuple, line))
        assert farthest(line, truth) < 0.2


def test_a_last_shot_far_ahead_ends_the_straight():
    for rng in map(np.random.default_rng, range(15)):
        shots = placed(rng, np.outer([0, 5, 10, 15, 20, 25, 30, 35, 60], [1, 0])) + rng.normal(0, 0.02, (9, 2))
        assert points_to_lines(shots).lines.length == pytest.approx([60], abs=0.2)


def test_a_sparsely_shot_circle_gets_no_corners_outside_it():
    for rng in map(np.random.default_rng, range(15)):
        shots = placed(rng, 15 * scenes.unit(np.radians(np.arange(0, 360, 20)))) + rng.normal(0, 0.02, (18, 2))
        assert np.hypot(*(points_to_lines(shots).geometry[0] - scenes.ORIGIN).T).max() < 15.3


@pytest.mark.parametrize("decimals", [3, 12])
def test_a_stroked_arc_between_long_straights_stays(decimals):
    for rng in map(np.random.default_rng, range(25)):
        headings = np.radians(np.arange(rng.integers(30, 90)))
        lengths = np.r_[150, np.full(len(headings) - 2, rng.uniform(0.4, 3)), 150]
        path = placed(rng, scenes.walk(lengths, headings) - scenes.ORIGIN).round(decimals)
        assert scenes.distances(path, refitted(path)).max() < 0.002


def test_the_bays_of_houses_along_a_street_are_no_staircase():
    houses = [scenes.ORIGIN + HOUSE + [40 * place, 0] for place in range(20)]
    assert [own.tolist() for own in refitted(*houses)] == [own.tolist() for own in houses]


def test_a_tree_shot_on_the_way_does_not_cut_a_fence():
    for at in (5, 10):
        fence = np.array([*((5 * k, 0) for k in range(10)), *((45, 5 * k) for k in range(1, 9))], float)
        shots, group = np.insert(fence, at, (20, 9), axis=0), np.insert(np.zeros(18, int), at, 1)
        assert points_to_lines(shots, group=group).lines.length == pytest.approx([85])


@pytest.mark.parametrize("corners", [[0, 40, 40 + 25j, 25j], [0, 40, 45 + 25j, 5 + 32j]], ids=["square", "oblique"])
@pytest.mark.parametrize(("step", "noise", "blunder"), [(10, 0.02, 0), (7, 0.1, 0), (4, 0.03, 0), (5, 0.02, 1.5)])
def test_a_parcel_with_shots_on_its_corners_and_sides_gives_only_its_corners(corners, step, noise, blunder):
    counts = []
    for rng in map(np.random.default_rng, range(30)):
        sides = zip(corners, [*corners[1:], corners[0]])
        shots = np.concatenate([np.linspace(a, b, round(abs(b - a) / step), endpoint=False) for a, b in sides])
        shots[3] += 1j * blunder
        points = np.column_stack([shots.real, shots.imag]) + rng.normal(0, noise, (len(shots), 2))
        counts.append(len(points_to_lines(points).geometry.vertices))
    assert np.mean(np.array(counts) == 5) >= 0.8


@pytest.mark.parametrize("count", [10, 13, 20])
def test_a_short_fence_loses_its_blunder(count):
    fences = np.outer(np.arange(count), [4, 1]) + np.random.default_rng(0).normal(0, 0.02, (30, count, 2))
    fences[:, count // 2, 1] += 20
    fits = [points_to_lines(points) for points in fences]
    assert np.mean([fitted.points.status[count // 2] == Status.OUTLIER for fitted in fits]) >= 0.9
    assert np.mean([len(fitted.geometry.vertices) == 2 for fitted in fits]) >= 0.7


def test_a_mistyped_coordinate_among_exact_shots_is_left_out():
    for rng in map(np.random.default_rng, range(15)):
        shots = np.outer(np.arange(15), [4.0, 0])
        shots[7, 1] += rng.uniform(1, 10)
        fitted = points_to_lines(placed(rng, shots))
        assert np.flatnonzero(fitted.points.status).tolist() == [7]
        assert len(fitted.geometry.vertices) == 2


def test_a_blunder_on_a_kerb_is_no_corner_though_it_makes_a_right_angle():
    for rng in map(np.random.default_rng, range(15)):
        radius = np.where(np.arange(30) == 15, 21, 20)[:, None]
        shots = placed(rng, radius * scenes.unit(np.arange(30) / 20)) + rng.normal(0, 0.015, (30, 2))
        assert points_to_lines(shots).points.status[15] == Status.OUTLIER


def test_a_farm_with_a_beacon_every_few_hundred_metres_keeps_its_notch():
    corners = [(0, 0), (1500, 0), (1500, 1000), (1100, 1150), (1500, 1600), (1500, 3100), (0, 3100), (0, 0)]
    counts = [3, 2, 1, 1, 3, 3, 6]
    for rng in map(np.random.default_rng, range(15)):
        sides = [np.linspace(a, b, count, endpoint=False) for a, b, count in zip(corners, corners[1:], counts)]
        beacons = placed(rng, np.concatenate(sides)) + rng.normal(0, 5, (sum(counts), 2))
        assert Status.OUTLIER not in points_to_lines(np.r_[beacons, beacons[:1]]).points.status


def hand_shots(rng, corners, spacing):
    counts = np.maximum(np.rint(np.hypot(*np.diff(corners, axis=0).T) / spacing).astype(int), 1)
    sides = [np.linspace(start, end, count, endpoint=False) for start, end, count in zip(corners, corners[1:], counts)]
    shots = placed(rng, np.concatenate([*sides, corners[-1:]]))
    return shots + rng.normal(0, 0.02, shots.shape)


def test_a_cut_corner_is_not_squared_off_where_all_other_corners_have_a_shot():
    parcel = [(0, 0), (52, 0), (60, 8), (60, 50), (0, 50), (0, 0)]
    surveys = [hand_shots(np.random.default_rng(seed), parcel, 10) for seed in range(20)]
    assert np.mean([farthest(points_to_lines(shots).geometry[0], shots) < 0.2 for shots in surveys]) >= 0.9


@pytest.mark.parametrize("spacing", [0.5, 1, 5])
def test_a_shallow_bay_keeps_its_four_corners(spacing):
    wall = np.array([(0, 0), (10, 0), (10, 0.8), (12, 0.8), (12, 0), (25, 0)])
    is_right = []
    for rng in map(np.random.default_rng, range(20)):
        shots = scenes.survey(rng, wall, spacing, 0.02).points if spacing < 1 else hand_shots(rng, wall, spacing)
        (line,) = points_to_lines(shots).geometry
        is_right.append(scenes.distances(shots, [line]).max() < 0.1 and len(line) <= 12)
    assert np.mean(is_right) >= 0.75


def test_a_dozen_corners_round_a_field_are_no_noisy_circle():
    for rng in map(np.random.default_rng, range(40)):
        corners = rng.uniform(25, 50, (12, 1)) * scenes.unit(np.sort(rng.uniform(0, 2 * np.pi, 12)))
        outline = np.r_[corners, corners[:1]]
        assert scenes.distances(outline, list(points_to_lines(outline).geometry)).max() < 1e-6


def test_stations_that_are_shot_twice_on_a_curve_are_no_blunders():
    for rng in map(np.random.default_rng, range(10)):
        stations = scenes.survey(rng, scenes.running_track(), 10, 0.01).points
        shots = stations.repeat(2, axis=0) + rng.normal(0, 0.005, (2 * len(stations), 2))
        assert points_to_lines(shots).lines.n_outliers.sum() <= 4


def test_a_smooth_line_passes_through_a_few_points_whatever_else_is_in_the_layer():
    for rng in map(np.random.default_rng, range(10)):
        drawn = scenes.walk(rng.uniform(20, 50, 6), np.cumsum(rng.uniform(-1, 1, 6)))
        other = scenes.survey(rng, scenes.angular_road(rng, 3), blunders=0.05).points
        group = np.repeat([0, 1], [len(drawn), len(other)])
        fitted = points_to_lines(np.r_[drawn, other], group=group, options=FitOptions(shape=Shape.SMOOTH))
        assert scenes.distances(drawn, [fitted.geometry[0]]).max() < 2
        assert len(fitted.geometry[0]) > len(drawn) and np.isnan(fitted.lines.noise[0])


def test_a_shot_in_the_middle_of_a_splay_keeps_it():
    lot = [(0, 0), (40, 0), (40, 22), (32, 30), (0, 30), (0, 0)]
    surveys = [hand_shots(np.random.default_rng(seed), lot, 5) for seed in range(20)]
    assert np.mean([farthest(points_to_lines(shots).geometry[0], shots) < 0.2 for shots in surveys]) >= 0.9


def test_slight_kinks_do_not_hide_that_every_corner_has_a_shot():
    for rng in map(np.random.default_rng, range(10)):
        turns = np.insert(rng.choice([-1, 1], 30) * rng.uniform(0.01, 0.04, 30), 15, [0.6, 0.6])
        shots = hand_shots(rng, scenes.walk(np.insert(np.full(31, 60), 15, 11), turns.cumsum()) - scenes.ORIGIN, 10)
        assert farthest(points_to_lines(shots).geometry[0], shots) < 0.5


@pytest.mark.parametrize("spacing", [12, 6])
def test_a_mistyped_coordinate_is_all_that_an_outline_loses(spacing):
    for rng in map(np.random.default_rng, range(10)):
        shots, at = hand_shots(rng, [(0, 0), (48, 0), (48, 36), (0, 36), (0, 0)], spacing), rng.integers(2, 12)
        shots[at] += [0, 10_000]
        shots[-1] = shots[0]
        assert points_to_lines(shots).lines.length == pytest.approx([168], abs=8)


def test_a_shuffled_cross_section_keeps_its_sparse_ends():
    for rng in map(np.random.default_rng, range(10)):
        shots = placed(rng, np.outer([-50, -25, -8, -6, -4, -2, 0, 2, 4, 6, 8, 25, 50], [1, 0]))
        fitted = points_to_lines(rng.permutation(shots) + rng.normal(0, 0.02, shots.shape))
        assert fitted.lines.length == pytest.approx([100], abs=0.2)


def test_a_refit_neither_bows_a_drawn_edge_nor_gives_it_a_corner():
    for rng in map(np.random.default_rng, range(10)):
        drawn = scenes.walk([150, 40, 600, 30, 25, 700, 90, 400], np.cumsum(rng.uniform(0.1, 0.7, 8)))
        drawn += rng.normal(0, 2, drawn.shape)
        assert farthest(refit_borders(drawn, [0, len(drawn)], options=FitOptions(noise=2)).paths().xy, drawn) < 15


def test_arcs_invent_no_corner_between_the_shots_of_a_survey():
    misses = []
    for rng in map(np.random.default_rng, range(20)):
        corners = scenes.walk(rng.uniform(15, 70, 20), np.cumsum(rng.normal(0, 0.4, 20))) - scenes.ORIGIN
        shots = hand_shots(rng, corners, 25)
        lines = points_to_lines(shots, options=FitOptions(arcs=True)).geometry.stroked(0.01)[0]
        misses.append(farthest(lines[0], shots))
    assert np.mean(np.array(misses) > 3) <= 0.1


def test_a_line_that_is_shot_from_both_ends_gets_no_chord():
    for rng in map(np.random.default_rng, range(10)):
        road = scenes.walk(np.full(8, 100), np.cumsum(rng.normal(0, 0.2, 8)))
        shots = scenes.survey(rng, road, 10, 0.005).points
        lines = list(points_to_lines(np.r_[shots[:40], shots[:39:-1]]).geometry)
        assert scenes.distances(scenes.samples(lines, 1), [road]).max() < 2
