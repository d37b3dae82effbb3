"""Lines from points without an order."""

import networks
import numpy as np
import pytest
import scenes

from linewright.core import Closing, FitOptions, InputError, Ordering, Status, order_points, points_to_lines

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("make", networks.SCENES, ids=lambda make: make.__name__)
def test_the_lines_and_their_junctions_are_recovered(make):
    """How often each scene comes out right is measured by the accuracy benchmark."""
    right, errors = [], []
    for seed in range(100, 105):
        scene = make(np.random.default_rng(seed))
        lines = list(points_to_lines(scene.points, track=scene.track).geometry)
        right.append(networks.topology(lines) == networks.topology(scene.truth))
        errors.append(scenes.rms_error(lines, scene.truth) / scene.noise)
    assert sum(right) >= 3
    assert np.median(errors) < 1


def test_the_stored_order_is_used_only_where_it_walks_the_line():
    rng = np.random.default_rng(0)
    points = scenes.survey(rng, scenes.angular_road(rng, 8)).points
    orders = [points, rng.permutation(points), points[np.argsort(points[:, 0])], np.tile(points, (3, 1))]
    orders[-1] = orders[-1] + rng.normal(size=orders[-1].shape)
    group = np.repeat(range(4), list(map(len, orders)))
    fitted = points_to_lines(np.concatenate(orders), group=group)
    assert fitted.lines.group.tolist() == [0, 1, 2, 3]
    assert fitted.traced.tolist() == [False, True, True, True]
    assert fitted.lines.length == pytest.approx(fitted.lines.length[0], rel=0.01)


def test_the_shuffle_makes_no_difference():
    rng = np.random.default_rng(1)
    points = networks.grid(rng).points
    first, second = (points_to_lines(own).geometry for own in (points, rng.permutation(points)))
    assert first.vertices == pytest.approx(second.vertices, abs=1e-6)


def test_clutter_is_outliers():
    scene = networks.road_in_clutter(np.random.default_rng(0))
    is_outlier = points_to_lines(scene.points).points.status == Status.OUTLIER
    distance = scenes.distances(scene.points, scene.truth)
    assert is_outlier[distance > 8].all()
    assert is_outlier[distance < 2].mean() < 0.01


def test_gaps_and_closing_are_obeyed():
    points = networks.ring(np.random.default_rng(0)).points
    (opened,) = points_to_lines(points, options=FitOptions(closing=Closing.NEVER)).geometry
    assert opened[0].tolist() != opened[-1].tolist()
    parted = points[np.abs(points[:, 0] - scenes.ORIGIN[0]) > 10]
    assert len(points_to_lines(parted, options=FitOptions(max_gap=15)).geometry) == 2
    assert len(points_to_lines(parted, options=FitOptions(max_gap=60)).geometry) == 1


def test_a_cloud_without_lines_is_refused():
    with pytest.raises(InputError, match="show no line"):
        points_to_lines(np.random.default_rng(0).uniform(0, 500, (2000, 2)))


def test_points_are_numbered_along_their_line():
    rng = np.random.default_rng(0)
    points = scenes.survey(rng, scenes.angular_road(rng, 5), noise=0.1).points
    shuffle = rng.permutation(len(points))
    order = order_points(points[shuffle], options=FitOptions(ordering=Ordering.BY_POSITION))
    assert order.line.tolist() == [0] * len(points)
    assert order.sequence.tolist() in (shuffle.tolist(), (len(points) - 1 - shuffle).tolist())


def test_a_short_broad_band_has_a_width_although_no_part_of_it_is_slender():
    road, lines = scenes.walk([100, 100], np.radians([0, 70])), []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        walks = np.concatenate([scenes.survey(rng, road[:: (-1) ** k], 1.4, 0).points for k in range(6)])
        lines.append(list(points_to_lines(walks + 6 * rng.standard_t(4, walks.shape)).geometry))
    assert np.mean([scenes.rms_error(own, [road]) < 12 for own in lines]) > 0.9


def test_a_short_broad_band_that_is_shuffled_is_not_taken_for_passes():
    road = scenes.walk([100, 100], np.radians([0, 70]))
    for rng in map(np.random.default_rng, range(5)):
        fitted = points_to_lines(rng.permutation(scenes.survey(rng, road, 0.2, 8).points))
        assert fitted.lines.n_passes.tolist() == [0]
        assert scenes.rms_error(list(fitted.geometry), [road]) < 4


def test_a_bay_of_five_points_stays_without_an_order():
    bay = [(200, 4), (200, 8), (204, 8), (208, 8), (208, 4)]
    kerb = np.array([*((x, 0) for x in range(0, 201, 4)), *bay, *((x, 0) for x in range(208, 401, 4))], float)
    misses = []
    for rng in map(np.random.default_rng, range(20)):
        lines = list(points_to_lines(rng.permutation(kerb + rng.normal(0, 0.05, kerb.shape))).geometry)
        misses.append(scenes.distances(kerb, lines).max())
    assert np.mean(np.array(misses) < 0.5) >= 0.9


def test_a_dense_band_keeps_its_ends():
    bands = [networks.dense_cloud(np.random.default_rng(seed)) for seed in (506, 530)]
    assert max(scenes.separation(list(points_to_lines(own.points).geometry), own.truth).max() for own in bands) < 10


def test_a_short_dense_line_is_not_lost_amid_clutter():
    rng, found = np.random.default_rng(9), []
    for _ in range(30):
        truth = networks.turned(rng, [[[0, 0], [600, 0]], [[0, 0], [0, 600]], [[300, 300], [332, 300]]])
        points = networks.shuffled(rng, truth, clutter=0.3).points
        found.append(np.mean(order_points(points).line[scenes.distances(points, truth[2:]) < 3] >= 0))
    assert np.mean(np.array(found) > 0.7) >= 0.85


def test_a_trail_of_stray_points_seldom_moves_a_junction():
    rng, misses = np.random.default_rng(10), []
    for _ in range(40):
        *truth, strays = networks.turned(rng, [[[-200, 0], [200, 0]], [[0, 8], [0, 200]], [[4, 7], [7, 4]]])
        lines = points_to_lines(np.r_[networks.shuffled(rng, truth).points, strays]).geometry
        misses.append(min(np.hypot(*(line[end] - scenes.ORIGIN)) for line in lines for end in (0, -1)))
    assert np.mean(np.array(misses) > 2) <= 0.3


def test_sparse_streets_amid_clutter_are_all_found():
    grids = [networks.sparse_grid(np.random.default_rng(seed)) for seed in range(40)]
    right = [
        networks.topology(list(points_to_lines(own.points).geometry)) == networks.topology(own.truth) for own in grids
    ]
    assert np.mean(right) >= 0.92


def test_the_junctions_of_a_roundabout_stay_on_its_ring():
    rings = [networks.roundabout(np.random.default_rng(seed)) for seed in range(20)]
    assert np.median([scenes.rms_error(list(points_to_lines(own.points).geometry), own.truth) for own in rings]) < 0.33


def test_the_precise_rows_of_a_long_field_are_no_band():
    for rng in map(np.random.default_rng, range(3)):
        rows = [np.c_[np.cumsum(rng.uniform(4.5, 6.5, 120)), np.full(120, 11.5 * k)] for k in range(5)]
        shots = rng.permutation(np.concatenate(rows)) + rng.normal(0, 0.05, (600, 2))
        assert np.mean(scenes.distances(shots, list(points_to_lines(shots).geometry)) < 1) > 0.95
