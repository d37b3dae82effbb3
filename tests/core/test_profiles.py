import numpy as np
import pytest
import scenes
from passes import logged, merged, numbers

from linewright.core import FitOptions, Ordering, fit_profile, points_to_lines
from linewright.core.pipeline.profiles import known_heights

pytestmark = pytest.mark.filterwarnings("error")
AS_STORED = FitOptions(ordering=Ordering.AS_STORED)


def fitted_road(seed, **more):
    rng = np.random.default_rng(seed)
    fitted = points_to_lines(scenes.survey(rng, scenes.angular_road(rng, 12), noise=0.1).points, **more)
    return rng, fitted, fitted.points.chainage


def straight(length, spacing, **more):
    along = np.arange(0, length + 1e-9, spacing)
    return points_to_lines(np.column_stack([along, 0 * along]), **more), along


def at(fitted, profile, chainage):
    return np.interp(chainage, fitted.geometry.split(profile.place).chainage, profile.value)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("seed", range(4))
def test_a_grade_averages_its_noise_away_despite_bad_heights(seed):
    rng, fitted, along = fitted_road(seed)
    heights = 0.03 * along + rng.normal(0, 0.1, len(along))
    heights[[50, 51, 52, 200]] = [130, 131, 129, np.nan]
    wrong = rng.integers(5, 190, 6)
    heights[wrong] += 3
    profile = fit_profile(fitted, heights)
    assert rms(at(fitted, profile, along) - 0.03 * along) < 0.04
    assert profile.is_blunder[wrong].all()
    assert [profile.noise[0], profile.rms[0]] == pytest.approx([0.1, 0.1], rel=0.25)
    assert len(profile.place) <= len(fitted.geometry.vertices) + 2


@pytest.mark.parametrize("seed", range(4))
def test_hills_stay_between_the_corners_of_the_plan(seed):
    rng, fitted, along = fitted_road(seed)
    truth = 10 * np.sin(along / 50)
    profile = fit_profile(fitted, truth + rng.normal(0, 0.1, len(along)))
    assert rms(at(fitted, profile, along) - truth) < 0.085


@pytest.mark.parametrize("seed", range(4))
def test_a_ditch_keeps_its_breaks(seed):
    ditch = np.array([(0, 10), (14, 10.3), (17, 8), (19, 8), (22, 10.2), (40, 10.6)])
    fitted, along = straight(40, 0.25)
    profile = fit_profile(fitted, np.interp(along, *ditch.T) + np.random.default_rng(seed).normal(0, 0.01, len(along)))
    assert at(fitted, profile, ditch[:, 0]) == pytest.approx(ditch[:, 1], abs=0.03)
    assert len(profile.place) <= 10


@pytest.mark.parametrize("station", [13.75, 14.25, 19.25, 22.25])
def test_a_wrong_height_beside_a_break_goes(station):
    ditch = np.array([(0, 10), (14, 10.3), (17, 8), (19, 8), (22, 10.2), (40, 10.6)])
    fitted, along = straight(40, 0.25)
    truth, misses = np.interp(along, *ditch.T), []
    for rng in map(np.random.default_rng, range(20)):
        heights = truth + rng.normal(0, 0.01, len(along)) + 0.3 * np.isclose(along, station, atol=0.1)
        misses.append(np.abs(at(fitted, fit_profile(fitted, heights), along) - truth).max())
    assert np.mean(np.array(misses) < 0.1) >= 0.8


def test_the_unit_of_the_heights_changes_nothing():
    rng, fitted, along = fitted_road(0)
    heights = 10 * np.sin(along / 50) + rng.normal(0, 0.1, len(along))
    metres, feet = fit_profile(fitted, heights), fit_profile(fitted, heights / 0.3048, unit=0.3048)
    assert feet.residual == pytest.approx(metres.residual, abs=1e-3, nan_ok=True)
    assert feet.value * 0.3048 == pytest.approx(metres.value, abs=1e-3)


@pytest.mark.parametrize("tolerance", [0.1, 0.5, 3])
def test_the_tolerance_bounds_height_even_on_steep_ground(tolerance):
    fitted, along = straight(600, 2)
    heights = 30 * np.sin(along / 25) + np.random.default_rng(0).normal(0, 0.03, len(along))
    profile = fit_profile(fitted, heights, FitOptions(tolerance=tolerance))
    assert np.abs(profile.residual[~profile.is_blunder]).max() <= tolerance * (1 + 1e-9)
    assert profile.is_blunder.sum() <= 2
    assert len(profile.place) < 90 / np.sqrt(tolerance)


def test_times_as_measures_keep_their_precision_and_a_change_of_speed():
    fitted, along = straight(400, 2)
    times = 1.7e12 + 1000 * np.interp(along, [0, 100, 400], [0, 100, 130])
    assert at(fitted, fit_profile(fitted, times, unit=None), along) == pytest.approx(times, abs=5, rel=0)


def test_a_survey_of_corners_keeps_its_heights_exactly():
    heights = np.array([1.1, 1.2, 1.3, 5.7, 1.2, 1.1, 1.0, 1.3, 1.4])
    fitted = points_to_lines(scenes.angular_road(np.random.default_rng(0), 8), options=AS_STORED)
    assert fit_profile(fitted, heights).value.tolist() == heights.tolist()


def test_a_held_point_keeps_its_height():
    rng = np.random.default_rng(0)
    points, heights = scenes.survey(rng, scenes.walk([402], [1])).points, rng.normal(0, 0.1, 100)
    heights[40] = 7.3
    profile = fit_profile(points_to_lines(points, held=np.arange(100) == 40), heights)
    assert profile.value[profile.place == 1].tolist() == [7.3]
    assert profile.value[[0, -1]] == pytest.approx(0, abs=0.2)


def test_a_ring_closes_in_height_but_not_in_measure():
    rng = np.random.default_rng(0)
    fitted = points_to_lines(scenes.survey(rng, scenes.parcel(rng), noise=0.05).points[:-1])
    along, length = fitted.points.chainage, fitted.lines.length[0]
    heights = fit_profile(fitted, np.sin(2 * np.pi * along / length) + rng.normal(0, 0.05, len(along))).value
    assert heights[0] == heights[-1] == pytest.approx(0, abs=0.08)
    assert fit_profile(fitted, along, unit=None).value[[0, -1]] == pytest.approx([0, length], abs=0.1)


def test_lines_agree_at_a_junction():
    rng = np.random.default_rng(0)
    arms = np.concatenate([np.outer(np.arange(1, 100.0), [np.cos(turn), np.sin(turn)]) for turn in (0, 2, 4)])
    xy = rng.permutation(arms + rng.normal(0, 0.2, arms.shape))
    fitted = points_to_lines(xy)
    profile = fit_profile(fitted, 0.05 * xy[:, 0] + rng.normal(0, 0.3, len(xy)))
    at_junction = profile.value[profile.place % 1 == 0][np.hypot(*fitted.geometry.vertices.T) < 2]
    assert at_junction.tolist() == [pytest.approx(0, abs=0.2)] * 3
    assert np.ptp(at_junction) == 0


def test_lines_with_one_value_or_none():
    points = np.tile(np.outer(np.arange(10.0), [1, 2]), (3, 1))
    heights = np.r_[np.full(10, np.nan), np.full(9, np.nan), 4, np.full(10, np.inf)]
    fitted = points_to_lines(points, group=np.arange(3).repeat(10))
    np.testing.assert_allclose(fit_profile(fitted, heights).value, [np.nan, np.nan, 4, 4, np.nan, np.nan])


@pytest.mark.parametrize(
    ("heights", "missing"),
    [
        ([212, 0, 214, -9999, -99999.0, 1e30, -999, 220], [1, 3, 4, 5, 6]),
        ([2, 0, 1], []),
        ([3, 0, *range(1, 90), 0, 0, 91, 9999, 92], [91, 92, 94]),
        ([0, 20, 60, 90], []),
        ([0, 0, *np.arange(60, 2, -0.5)], [0, 1]),
        ([0, 0, 50, 50, 5, 5, 10, 10], []),
        ([-20, -20, 0, 0, 20, 20, 40], []),
        ([0, 0], []),
        ([-998, -999, -1001], []),
    ],
)
def test_markers_of_no_height_are_told_from_heights(heights, missing):
    assert np.flatnonzero(np.isnan(known_heights(np.array(heights, float)))).tolist() == missing


def test_a_wrong_height_at_the_end_leaves_the_grade_running():
    fitted, along = straight(300, 5)
    heights = 0.1 * along + np.random.default_rng(0).normal(0, 0.01, len(along))
    heights[-1] += 40
    assert fit_profile(fitted, heights).value == pytest.approx([0, 30], abs=0.02)


def test_a_spike_with_a_right_angle_is_a_blunder_too():
    fitted, along = straight(40, 0.25)
    heights = np.random.default_rng(0).normal(0, 0.005, len(along))
    heights[60] += 0.25
    assert np.abs(fit_profile(fitted, heights).value).max() < 0.01


def test_a_road_on_a_plane_needs_few_vertices_beside_its_corners():
    extra = []
    for seed in range(8):
        rng, fitted, along = fitted_road(seed)
        ground = np.interp(along, fitted.geometry.chainage, fitted.geometry.vertices @ [0.05, 0.02])
        extra.append(np.count_nonzero(fit_profile(fitted, ground + rng.normal(0, 0.02, len(along))).place % 1))
    assert np.mean(extra) < 6  # of 11 corners


@pytest.mark.parametrize("seed", range(4))
def test_a_wrong_rod_height_on_a_break_is_a_blunder(seed):
    fitted, along = straight(20, 0.25)
    truth = -0.75 * (along - 10).clip(0)
    heights = truth + np.random.default_rng(seed).normal(0, 0.01, len(along)) + 0.3 * (along == 10)
    profile = fit_profile(fitted, heights)
    assert at(fitted, profile, along) == pytest.approx(truth, abs=0.03)
    assert profile.is_blunder[40]


@pytest.mark.parametrize("seed", range(4))
def test_rough_ground_is_told_from_noise(seed):
    rng = np.random.default_rng(seed)
    along = np.cumsum(rng.exponential(1, 600))
    fitted = points_to_lines(np.column_stack([along, 0 * along]), options=AS_STORED)
    ground = np.interp(along, np.arange(1000), rng.normal(0, 0.05, 1000))
    assert rms(fit_profile(fitted, ground).residual) < 0.001
    assert rms(fit_profile(fitted, rng.normal(0, 0.05, 600)).value) < 0.015


@pytest.mark.parametrize("apart", [1, 2])
def test_a_rod_height_that_is_wrong_twice_makes_no_step(apart):
    (fitted, along), wrong = straight(1000, 5), []
    for seed in range(10):
        rng, truth = np.random.default_rng(seed), 10 * np.sin(along / 150)
        heights = truth + rng.normal(0, 0.03, len(along))
        heights[rng.integers(5, 190) + np.array([0, apart])] += 0.8
        wrong.append(np.abs(at(fitted, fit_profile(fitted, heights), along) - truth).max() > 0.2)
    assert not any(wrong)


@pytest.mark.parametrize("wrong", [(10.25, 10.5), (9.25, 10), (9.25, 9.5), (10.5,)])
def test_wrong_rod_heights_around_a_break_go(wrong):
    fitted, along = straight(20, 0.25)
    truth, is_wrong = -0.75 * (along - 10).clip(0), np.isin(along, wrong)
    for seed in range(10):
        profile = fit_profile(fitted, truth + np.random.default_rng(seed).normal(0, 0.01, len(along)) + 0.3 * is_wrong)
        assert at(fitted, profile, along) == pytest.approx(truth, abs=0.05)


@pytest.mark.parametrize("detail", [lambda along: -0.4 * np.isin(along, [20, 21]), lambda along: -0.15 * (along > 19)])
def test_a_ditch_or_a_kerb_at_the_toe_of_a_bank_stays(detail):
    fitted, along = straight(60, 1)
    truth = 0.5 * (20 - along).clip(0) + detail(along)
    profile = fit_profile(fitted, truth + np.random.default_rng(0).normal(0, 0.005, len(along)))
    assert at(fitted, profile, along) == pytest.approx(truth, abs=0.03)


def hills(places):
    return 100 + 5 * np.sin((places[:, 0] - scenes.ORIGIN[0]) / 150)


@pytest.mark.parametrize("is_named", [True, False])
def test_receivers_that_differ_in_height_give_no_sawtooth(is_named):
    road = scenes.ORIGIN + np.array([[0, 0], [3000, 0]])
    for rng in map(np.random.default_rng, range(5)):
        tracks = [logged(rng, road, 6), logged(rng, road[::-1], 25)]
        heights = hills(np.concatenate(tracks)) + np.array([-20, 20])[numbers(tracks)]
        heights += rng.normal(0, 0.3, len(heights))
        fitted = merged(tracks, is_named, time=np.arange(len(heights)) * 2.0)
        profile = fit_profile(fitted, heights, track=numbers(tracks) if is_named else None)
        middle = np.arange(600, 2400)
        assert rms(at(fitted, profile, middle) - hills(scenes.points_at(fitted.geometry[0], middle))) < 1


def test_a_wrong_height_does_not_part_precise_passes():
    rng, road = np.random.default_rng(0), scenes.ORIGIN + np.array([[0, 0], [1000, 0]])
    tracks = [scenes.survey(rng, road, 5, 0.02).points for _ in range(2)]
    heights = hills(np.concatenate(tracks)) + rng.normal(0, 0.02, len(numbers(tracks)))
    heights[100] += 100
    fitted = merged(tracks)
    profile = fit_profile(fitted, heights, track=numbers(tracks))
    assert np.flatnonzero(profile.is_blunder).tolist() == [100]
    assert profile.rms[0] < 0.04


@pytest.mark.parametrize("last", ["partial", "wayward"])
def test_one_odd_pass_bends_no_profile(last):
    road = scenes.ORIGIN + np.array([[0, 0], [2000, 0]])
    for rng in map(np.random.default_rng, range(5)):
        tracks = [logged(rng, road) for _ in range(4)]
        tracks[-1] = tracks[-1][100:160] if last == "partial" else tracks[-1]
        east = np.concatenate(tracks)[:, 0] - road[0, 0]
        heights = 0.1 * east + rng.normal(0, 0.3, len(east))
        heights += (numbers(tracks) == 3) * (last == "wayward") * 30 * np.sin(east / 300)
        fitted = merged(tracks)
        profile, middle = fit_profile(fitted, heights, track=numbers(tracks)), np.arange(100, 1900)
        east = scenes.points_at(fitted.geometry[0], middle)[:, 0] - road[0, 0]
        assert np.abs(at(fitted, profile, middle) - 0.1 * east).max() < 1.5
