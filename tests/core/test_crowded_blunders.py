"""Blunders that vouch for each other, and clutter that leads a trace astray."""

import networks
import numpy as np
import pytest
import scenes

from linewright.core import FitOptions, Ordering, Status, points_to_lines

pytestmark = pytest.mark.filterwarnings("error")


def fit_each(point_sets):
    """The lines of each set, and the status of its points."""
    group = np.repeat(range(len(point_sets)), list(map(len, point_sets)))
    fitted = points_to_lines(np.concatenate(point_sets), group=group)
    lines = list(fitted.geometry)
    return [
        ([lines[k] for k in np.flatnonzero(fitted.lines.group == own)], fitted.points.status[group == own])
        for own in range(len(point_sets))
    ]


def farthest(lines, truth):
    return scenes.separation(lines, truth, 2).max()


def test_most_runs_of_small_blunders_buy_no_vertices():
    rng = np.random.default_rng(0)
    surveys = [scenes.survey(rng, scenes.angular_road(rng, 4), blunders=0.05) for _ in range(60)]
    for survey in surveys:
        for start in range(20, len(survey.points) - 20, 25):
            survey.points[start : start + 3] += rng.uniform(8, 14, (3, 1)) * scenes.unit(rng.uniform(0, 7, 3))
    results = fit_each([survey.points for survey in surveys])
    runs = sum(len(range(20, len(survey.points) - 20, 25)) for survey in surveys)
    assert sum(farthest(lines, [survey.truth]) > 7 for survey, (lines, _) in zip(surveys, results)) <= 0.025 * runs


def test_a_fifth_of_blunders_seldom_bends_a_road():
    rng = np.random.default_rng(0)
    surveys = [scenes.survey(rng, scenes.angular_road(rng), blunders=0.2) for _ in range(150)]
    results = fit_each([survey.points for survey in surveys])
    assert np.mean([farthest(lines, [survey.truth]) > 7 for survey, (lines, _) in zip(surveys, results)]) <= 0.04


@pytest.mark.parametrize("noise", [0.2, 1])
def test_a_blunder_beside_the_end_does_not_shorten_the_line(noise):
    rng = np.random.default_rng(1)
    surveys = [scenes.survey(rng, scenes.angular_road(rng, 3), noise=noise, blunders=0.1) for _ in range(100)]
    for survey in surveys:
        survey.points[[1, -2]] += 20 * noise * scenes.unit(rng.uniform(0, 7, 2))
    results = fit_each([survey.points for survey in surveys])
    misses = [np.abs(lines[0][[0, -1]] - survey.truth[[0, -1]]).max() for survey, (lines, _) in zip(surveys, results)]
    assert np.mean(np.array(misses) > 5 * noise) <= 0.03


def test_a_sparse_survey_loses_no_leg():
    rng = np.random.default_rng(2)
    results = fit_each([scenes.survey(rng, scenes.angular_road(rng), 20).points for _ in range(300)])
    assert sum((status == Status.OUTLIER).sum() > 3 for _, status in results) <= 1


def shuffled_with(rng, truth, strays):
    points = scenes.survey(rng, truth, blunders=0.05).points
    return rng.permutation(np.r_[points, scenes.ORIGIN + strays])


def test_a_stray_point_far_ahead_does_not_lengthen_a_traced_line():
    rng, truth = np.random.default_rng(3), scenes.ORIGIN + np.array([[-1500, 0], [0, 0]])
    results = fit_each([shuffled_with(rng, truth, [[24, 0]]) for _ in range(20)])
    assert sum(farthest(lines, [truth]) > 15 for lines, _ in results) <= 1


def test_stray_points_inside_a_corner_do_not_cut_it_off():
    rng, truth = np.random.default_rng(4), scenes.ORIGIN + np.array([[-600, 0], [0, 0], [0, 600]])
    results = fit_each([shuffled_with(rng, truth, [[-9, 5], [-5, 9]]) for _ in range(40)])
    assert sum(scenes.distances(truth[1:2], lines)[0] > 4 for lines, _ in results) <= 2


def test_street_grids_amid_clutter_have_every_junction_and_no_spur():
    grids = [networks.grid(np.random.default_rng(seed)) for seed in range(20, 40)]
    results = fit_each([grid.points for grid in grids])
    assert [networks.topology(lines) for lines, _ in results] == [(36, 21, 0)] * 20


def test_a_stretch_of_far_greater_noise_is_mostly_traced_whole():
    roads = [networks.uneven_noise(np.random.default_rng(seed)) for seed in range(20)]
    results = fit_each([road.points for road in roads])
    assert np.mean([farthest(lines, road.truth) < 5 * road.noise for road, (lines, _) in zip(roads, results)]) >= 0.7


def test_carriageways_are_not_lost():
    roads = [networks.carriageways(np.random.default_rng(seed)) for seed in range(10)]
    results = fit_each([road.points for road in roads])
    assert np.mean([farthest(lines, road.truth) < 10 for road, (lines, _) in zip(roads, results)]) >= 0.9


def test_a_tenth_of_blunders_seldom_buy_a_detour():
    rng = np.random.default_rng(5)
    surveys = [scenes.survey(rng, scenes.angular_road(rng), blunders=0.1) for _ in range(150)]
    results = fit_each([survey.points for survey in surveys])
    assert np.mean([farthest(lines, [survey.truth]) > 6 for survey, (lines, _) in zip(surveys, results)]) <= 0.02


@pytest.mark.parametrize("count", [3, 6, 12])
def test_a_burst_leaves_no_trace_even_at_a_corner(count):
    rng = np.random.default_rng(6)
    surveys = [scenes.survey(rng, scenes.angular_road(rng, 2)) for _ in range(100)]
    for survey in surveys:
        start = np.argmax(survey.leg) - rng.integers(count + 1)
        chord = survey.points[start + count] - survey.points[start - 1]
        aside = np.arctan2(*chord[::-1]) + rng.choice([-1, 1]) * rng.uniform(0.5, 2)
        survey.points[start : start + count] += 35 * scenes.unit(aside)
    results = fit_each([survey.points for survey in surveys])
    assert np.mean([farthest(lines, [survey.truth]) > 10 for survey, (lines, _) in zip(surveys, results)]) <= 0.03


def test_a_burst_goes_whole_although_two_of_its_shots_meet():
    rng = np.random.default_rng(6)
    surveys = [scenes.survey(rng, scenes.angular_road(rng, 2)) for _ in range(40)]
    for survey in surveys:
        survey.points[10:16] += 1.5 * (survey.points[16] - survey.points[10])[::-1] * [-1, 1]
        survey.points[14] = survey.points[13] + 0.01
    results = fit_each([survey.points for survey in surveys])
    assert np.mean([farthest(lines, [survey.truth]) > 10 for survey, (lines, _) in zip(surveys, results)]) <= 0.05


def test_crowded_blunders_make_no_burst_of_the_good_shots_between_them():
    rng = np.random.default_rng(9)
    surveys = [scenes.survey(rng, scenes.angular_road(rng), blunders=0.13) for _ in range(200)]
    results = fit_each([survey.points for survey in surveys])
    lost = [(status[~survey.is_blunder] == Status.OUTLIER).sum() for survey, (_, status) in zip(surveys, results)]
    assert np.mean(np.array(lost) > 5) <= 0.005


def test_two_blunders_on_one_side_of_a_sparse_survey_are_no_bay():
    rng = np.random.default_rng(7)
    surveys = [scenes.survey(rng, scenes.curved_road(rng, 3)[0], 10, 0.5) for _ in range(100)]
    for survey in surveys:
        aside = np.diff(survey.points[[39, 42]], axis=0)[0, ::-1] * [-1, 1]
        survey.points[40:42] += rng.uniform(14, 20, (2, 1)) * aside / np.hypot(*aside)
    results = fit_each([survey.points for survey in surveys])
    assert np.mean([(status[40:42] == Status.OUTLIER).all() for _, status in results]) >= 0.9


def test_far_spikes_leave_a_line_that_is_too_rough_to_be_smoothed():
    rng = np.random.default_rng(10)
    surveys = [scenes.survey(rng, scenes.fractal_bank(rng) * 100, 1000, 100, blunders=0.03) for _ in range(40)]
    results = fit_each([survey.points for survey in surveys])
    is_far = np.concatenate([scenes.distances(survey.points, [survey.truth], 100) > 3000 for survey in surveys])
    assert np.mean(np.concatenate([status for _, status in results])[is_far] == Status.OUTLIER) >= 0.9


def test_real_bends_of_a_sparse_survey_are_no_blunders():
    rng = np.random.default_rng(8)
    results = fit_each([scenes.survey(rng, scenes.fractal_bank(rng), 20, 0.05).points for _ in range(100)])
    assert np.mean(np.concatenate([status for _, status in results]) == Status.OUTLIER) <= 0.002


@pytest.mark.parametrize("degrees", range(0, 360, 45))
def test_the_shot_beyond_a_blunder_ends_the_line_whichever_way_it_runs(degrees):
    rng, lengths = np.random.default_rng(degrees), []
    for _ in range(10):
        along = np.arange(200) * 4.0
        aside = 30 * np.isin(np.arange(200), [*range(1, 190, 11), 198])
        way = (along + 1j * aside * rng.choice([-1, 1], 200)) * np.exp(1j * np.radians(degrees))
        shots = np.c_[way.real, way.imag] + rng.normal(size=(200, 2))
        lengths.extend(points_to_lines(shots, options=FitOptions(ordering=Ordering.AS_STORED)).lines.length)
    assert np.mean(np.abs(np.array(lengths) - 796) < 4.5) >= 0.9
