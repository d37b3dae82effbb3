"""One straight line for each group."""

import numpy as np
import pytest
import scenes
from scipy import stats

from linewright.core import InputError, Method, Status, fit_straight_lines

pytestmark = pytest.mark.filterwarnings("error")
ROBUST = [method for method in Method if method not in (Method.EUCLIDEAN, Method.SWAPPED_LEAST_SQUARES)]


def along(rng, azimuth, count=50, noise=1.0):
    direction = scenes.unit(np.radians(90 - azimuth))
    return scenes.ORIGIN + np.outer(np.linspace(-50, 50, count), direction) + rng.normal(0, noise, (count, 2))


def turn(found, azimuth):
    return (found.azimuth - azimuth + 90) % 180 - 90


def many(rng, groups, count, **more):
    """The azimuths' errors, and the fit."""
    azimuths = rng.uniform(0, 180, groups)
    points = np.concatenate([along(rng, azimuth, count) for azimuth in azimuths])
    found = fit_straight_lines(points, group=np.arange(groups).repeat(count), **more)
    return turn(found, azimuths), found


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("azimuth", [0, 37, 90, 135])
def test_every_method_finds_a_clean_line_in_any_direction(method, azimuth):
    found = fit_straight_lines(along(np.random.default_rng(0), azimuth), method=method)
    assert abs(turn(found, azimuth)[0]) < 1
    assert found.lines.length[0] == pytest.approx(100, abs=5)


@pytest.mark.parametrize("method", ROBUST)
def test_the_robust_methods_ignore_a_fifth_of_outliers(method):
    rng = np.random.default_rng(0)
    points = np.r_[along(rng, 60, 80, 0.2), scenes.ORIGIN + rng.normal([-20, 40], 5, (20, 2))]
    found = fit_straight_lines(points, method=method)
    assert abs(turn(found, 60)[0]) < 1
    assert (found.points.status[80:] == Status.OUTLIER).all()


@pytest.mark.parametrize("method", [Method.THEIL_SEN, Method.REPEATED_MEDIAN])
def test_the_medians_do_not_depend_on_the_axes(method):
    points = along(np.random.default_rng(0), 20, 31, 4) - scenes.ORIGIN
    axes = scenes.unit(np.radians([-70, 20]))
    first, second = (fit_straight_lines(own, method=method) for own in (points, points @ axes))
    assert turn(second, first.azimuth + 70)[0] == pytest.approx(0, abs=1e-6)


def test_swapped_least_squares_is_ordinary_least_squares_on_a_flat_line():
    points = along(np.random.default_rng(0), 70, noise=5) - scenes.ORIGIN
    found = fit_straight_lines(points, method=Method.SWAPPED_LEAST_SQUARES)
    assert 1 / np.tan(np.radians(found.azimuth[0])) == pytest.approx(np.polyfit(*points.T, 1)[0])


@pytest.mark.parametrize("method", [Method.AUTOMATIC, Method.EUCLIDEAN])
def test_clean_points_reach_the_cramer_rao_bound(method):
    errors, _ = many(np.random.default_rng(0), 2000, 50, method=method)
    assert np.radians(errors).std() < 1.06 / np.linalg.norm(np.linspace(-50, 50, 50))


@pytest.mark.parametrize("method", [Method.AUTOMATIC, Method.EUCLIDEAN])
@pytest.mark.parametrize("count", [5, 9, 60])
def test_the_95_percent_intervals_cover_95_percent(method, count):
    errors, found = many(np.random.default_rng(count), 3000, count, method=method)
    reach = stats.t.ppf(0.975, found.lines.n_points - 2) * found.azimuth_se
    assert np.mean(np.abs(errors) < reach) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("clutter", "blob"), [(2700, 0), (600, 1200)])
def test_the_default_finds_a_line_in_clutter_or_beside_a_heavier_blob(clutter, blob, seed):
    rng = np.random.default_rng(seed)
    others = np.r_[rng.uniform(-70, 70, (clutter, 2)), rng.normal([30, -35], 5, (blob, 2))]
    found = fit_straight_lines(np.r_[along(rng, 40, 300), scenes.ORIGIN + others])
    assert abs(turn(found, 40)[0]) < 0.7
    assert found.signif[0] > 10


def test_a_line_that_first_shows_as_a_row_of_blobs_is_found():
    rng = np.random.default_rng(252)
    found = fit_straight_lines(np.r_[rng.normal(0, [64, 6], (500, 2)) + 256, rng.uniform(0, 512, (4200, 2))])
    assert abs(turn(found, 90)[0]) < 1
    assert found.signif[0] > 10


def test_a_line_that_runs_into_a_heavy_blob_is_found():
    rng = np.random.default_rng(435)
    line, blob = rng.normal(0, [64, 6], (500, 2)), rng.normal([80, 20], 20, (2000, 2))
    found = fit_straight_lines(np.r_[line, blob, rng.uniform(-256, 256, (1000, 2))])
    assert abs(turn(found, 90)[0]) < 2
    assert found.signif[0] > 10


def test_a_line_through_the_middle_of_a_heavy_blob_is_found():
    rng = np.random.default_rng(0)
    lines, blobs = rng.normal(0, [64, 6.4], (20, 500, 2)), rng.normal([0, 10], 20, (20, 2000, 2))
    groups = np.concatenate([lines, blobs, rng.uniform(-256, 256, (20, 1000, 2))], axis=1)
    found = fit_straight_lines(groups.reshape(-1, 2), group=np.arange(20).repeat(3500))
    assert (np.abs(found.ends[..., 1]) < 8).all()


def test_blobs_in_a_row_are_no_line():
    rng = np.random.default_rng(0)
    blobs = np.array([[-90, 60], [0, 60], [90, 60]])[:, None] + rng.normal(0, 15, (20, 3, 400, 2))
    groups = [np.vstack([along(rng, 20, 200) - scenes.ORIGIN, *own, rng.uniform(-150, 150, (300, 2))]) for own in blobs]
    found = fit_straight_lines(np.concatenate(groups), group=np.arange(20).repeat(1700))
    assert np.mean(np.abs(turn(found, 20)) < 1) >= 0.95


@pytest.mark.parametrize("constraint", ["held", "azimuth"])
@pytest.mark.parametrize("method", [Method.AUTOMATIC, Method.HOUGH])
def test_a_held_point_or_an_azimuth_picks_the_weaker_of_two_lines(method, constraint):
    rng = np.random.default_rng(0)
    weak, strong = along(rng, 40, 100, 0.3), along(rng, 120, 300, 0.3) + np.array([0, 30])
    points = np.r_[weak, strong, scenes.ORIGIN + rng.uniform(-70, 70, (600, 2))]
    given = {"held": np.arange(1000) == 0} if constraint == "held" else {"azimuth": 40}
    found = fit_straight_lines(points, method=method, **given)
    assert np.abs(found.points.offset[:100]).mean() < 0.5


@pytest.mark.parametrize("method", Method)
def test_a_group_gets_the_same_line_whatever_is_fitted_beside_it(method):
    rng = np.random.default_rng(0)
    sizes = [2, 3, 4, 5, 7, 9, 13, 16, 20, 31, 40, 60, 70, 120]
    groups = [
        np.r_[along(rng, 7 * n, n, 0.2), scenes.ORIGIN + rng.uniform(-50, 50, (n // 5 * k, 2))]
        for n in sizes
        for k in (1, 8)
    ]
    labels = np.arange(len(groups)).repeat(list(map(len, groups)))
    together = fit_straight_lines(np.concatenate(groups), group=labels, method=method)
    apart = [fit_straight_lines(own, method=method).ends[0] for own in groups]
    assert together.ends == pytest.approx(np.array(apart), abs=0.01)


@pytest.mark.parametrize("azimuth", [0, 20, 38, 45, 67, 90, 115, 160])
def test_the_hough_method_does_not_pull_a_fat_line_to_the_axes(azimuth):
    rng = np.random.default_rng(0)
    points = np.r_[along(rng, azimuth, 3000, 4), scenes.ORIGIN + rng.uniform(-70, 70, (6000, 2))]
    assert abs(turn(fit_straight_lines(points, method=Method.HOUGH), azimuth)[0]) < 2


def test_a_round_cloud_shows_as_one():
    points = np.random.default_rng(0).normal(size=(4000, 2))
    found = fit_straight_lines(points, group=np.arange(40).repeat(100))
    assert len(found) == 40
    assert np.mean(found.signif < 2) > 0.9


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("monuments", [[3], [3, 49]])
def test_held_points_are_on_the_line(method, monuments):
    points = along(np.random.default_rng(0), 70, noise=0.1)
    points[monuments[-1], 1] += 3
    found = fit_straight_lines(points, held=np.isin(np.arange(50), monuments), method=method)
    assert found.points.offset[monuments] == pytest.approx(0, abs=1e-6)
    assert (found.points.status[monuments] == Status.HELD).all()


def test_three_held_points_out_of_line_are_refused():
    with pytest.raises(InputError, match="held"):
        fit_straight_lines([[0, 0], [5, 1], [10, 0]], held=[True] * 3)


@pytest.mark.parametrize("method", Method)
def test_a_fixed_azimuth_leaves_only_the_position_to_fit(method):
    found = fit_straight_lines(along(np.random.default_rng(0), 70, noise=0.1), azimuth=250, method=method)
    assert found.azimuth[0] == pytest.approx(250)
    assert scenes.distances(scenes.ORIGIN[None], list(found.geometry))[0] < 0.1


def test_accurate_points_weigh_more():
    rng = np.random.default_rng(0)
    points, accuracy = np.r_[along(rng, 70, 5, 0.001), along(rng, 70, 50)], np.repeat([0.001, 1], [5, 50])
    assert abs(turn(fit_straight_lines(points, accuracy=accuracy), 70)[0]) < 0.005


def test_offsets_are_positive_to_the_right_and_chainage_counts_from_the_start():
    found = fit_straight_lines([[0, 0], [1, 4], [-1, 4], [0, 9]], method=Method.EUCLIDEAN)
    assert found.points.offset == pytest.approx([0, 1, -1, 0], abs=1e-9)
    assert found.points.chainage == pytest.approx([0, 4, 4, 9])


def test_only_a_group_without_two_distinct_points_gets_no_line():
    found = fit_straight_lines([[0, 0], [3, 4], [5, 5], [5, 5], [7, 7]], group=[1, 1, 2, 2, 3])
    assert (found.lines.group.tolist(), found.lines.length.tolist()) == ([1], [pytest.approx(5)])
    assert (found.points.status[2:] == Status.UNUSED).all()


@pytest.mark.parametrize("azimuth", [0, 90, 180, 250])
@pytest.mark.parametrize("stations", [range(9), [0, 1, 2, 3, 4, 3, 2, 1, 0]])
def test_a_line_runs_the_way_that_it_was_walked(azimuth, stations):
    heading = np.array([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))])
    points = np.outer(30 * np.tile(stations, 50), heading) + np.random.default_rng(0).normal(0, 0.01, (450, 2))
    found = fit_straight_lines(points, group=np.arange(50).repeat(9))
    assert np.cos(np.radians(found.azimuth - azimuth)) == pytest.approx(1)


@pytest.mark.parametrize("count", range(12, 40, 4))
def test_a_cross_with_an_empty_middle_gives_one_of_its_arms(count):
    spiral = (10 + 5 * np.arange(count)) * np.exp(1.569j * np.arange(count))
    (azimuth,) = fit_straight_lines(np.column_stack([spiral.real, spiral.imag])).azimuth
    assert abs(np.sin(np.radians(2 * azimuth))) < 0.2


def surveyed(rng, roads):
    """The roads' shots, and the fit of each road."""
    surveys = [scenes.survey(rng, road, blunders=0.02) for road in roads]
    group = np.repeat(np.arange(len(roads)), [len(survey.points) for survey in surveys])
    return surveys, fit_straight_lines(np.concatenate([survey.points for survey in surveys]), group=group)


def test_a_winding_road_gives_its_trend_and_not_one_leg_of_many():
    rng = np.random.default_rng(0)
    surveys, found = surveyed(rng, [scenes.angular_road(rng) for _ in range(40)])
    assert np.mean(found.lines.n_points > [len(survey.points) / 2 for survey in surveys]) >= 0.95


@pytest.mark.parametrize("width", [40, 300])
def test_an_outline_that_runs_out_and_back_gives_its_trend(width):
    for rng in map(np.random.default_rng, range(5)):
        x = np.arange(1200.0)
        side = np.interp(x, np.linspace(0, 1200, 17), rng.uniform(-40, 40, 17))
        points = np.column_stack([np.tile(x, 2), np.r_[side, side + width]]) + rng.normal(0, 0.01, (2400, 2))
        assert fit_straight_lines(points).lines.n_points[0] > 600


@pytest.mark.parametrize("is_ring", [True, False])
def test_a_wall_apart_from_a_path_is_no_leg_of_it(is_ring):
    rng, turn = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 140)
    path = 40 * scenes.unit(turn) - [0, 5] if is_ring else np.c_[16 * turn - 15, 10 * np.sin(2 * turn) - 30]
    groups = [np.r_[np.c_[rng.uniform(-15, 15, 40), rng.normal(0, 0.03, 40)], path] for _ in range(50)]
    found = fit_straight_lines(np.vstack(groups), group=np.arange(50).repeat(180))
    assert np.sum(found.lines.rms < 0.2) >= 36


def test_one_of_five_straights_is_no_leg_of_a_path():
    rng, groups = np.random.default_rng(0), []
    for _ in range(50):
        rays = rng.uniform(0, 100, (4, 35, 1)) * scenes.unit(rng.uniform(0, 3, 4))[:, None]
        groups += [np.c_[rng.uniform(0, 30, 40), np.full(40, 50)], *rays]
    points = np.vstack(groups) + rng.normal(0, 0.03, (9000, 2))
    assert np.sum(fit_straight_lines(points, group=np.arange(50).repeat(180)).lines.rms < 0.2) >= 30


def test_a_short_dense_line_in_clutter_is_no_leg_of_a_path():
    rng = np.random.default_rng(0)
    groups = np.hstack([rng.uniform([-15, -0.1], [15, 0.1], (60, 100, 2)), rng.uniform(-50, 50, (60, 400, 2))])
    found = fit_straight_lines(groups.reshape(-1, 2), group=np.arange(60).repeat(500))
    assert (found.lines.rms < 1).all()


@pytest.mark.parametrize("legs", [[1000, 950], [1000, *[125] * 12]])
def test_a_bent_road_with_a_long_straight_gives_that(legs):
    rng = np.random.default_rng(0)
    headings = [rng.uniform(0, 7) + np.cumsum(scenes.turns(rng, len(legs), 40, 100)) for _ in range(20)]
    _, found = surveyed(rng, [scenes.walk(np.array(legs, float), own) for own in headings])
    assert np.mean((found.lines.rms < 2) & (found.lines.length > 900)) >= 0.75


def test_two_points_tell_no_noise():
    assert np.isnan(fit_straight_lines([[0, 0], [5, 1]]).lines.noise).all()


def test_blobs_that_touch_are_not_taken_for_the_line_beside_them():
    rng = np.random.default_rng(0)
    blobs = rng.uniform(-50, 50, (30, 4, 1, 2)) + rng.normal(0, 5, (30, 4, 200, 2))
    groups = [np.vstack([along(rng, 20, 100) - scenes.ORIGIN, *own, rng.uniform(-70, 70, (200, 2))]) for own in blobs]
    found = fit_straight_lines(np.concatenate(groups), group=np.arange(30).repeat(1100))
    assert np.mean(np.abs(turn(found, 20)) < 1) >= 0.95


@pytest.mark.parametrize("angle", [8, 17])
def test_of_two_lines_that_cross_the_one_with_more_points_wins(angle):
    for rng in map(np.random.default_rng, range(20)):
        azimuth = rng.uniform(0, 180)
        found = fit_straight_lines(np.r_[along(rng, azimuth, 36, 0.5), along(rng, azimuth + angle, 24, 0.5)])
        assert abs(turn(found, azimuth)[0]) < 1
