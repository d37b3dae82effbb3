"""The engine on ordered points, against roads with a known shape."""

import numpy as np
import pytest
import scenes

from linewright.core import Closing, FitOptions, InputError, Ordering, Status, points_to_lines
from linewright.core.pipeline import tables

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(4)


def fit(points, **more):
    columns = {name: more.pop(name) for name in ("group", "accuracy", "held") if name in more}
    return points_to_lines(points, options=FitOptions(**more), **columns)


def error(fitted, truth):
    return scenes.rms_error(list(fitted.geometry), [truth])


def road(seed, legs=8, **more):
    rng = np.random.default_rng(seed)
    return scenes.survey(rng, scenes.angular_road(rng, legs), **more)


def shot(seed, lengths, degrees, **more):
    rng = np.random.default_rng(seed)
    return scenes.survey(rng, scenes.walk(lengths, np.radians(degrees) + rng.uniform(0, 7)), **more)


@pytest.mark.parametrize(("blunders", "most"), [(0, 1.1), (0.1, 1.15)])
def test_the_error_is_near_that_of_a_fit_told_the_true_legs(blunders, most):
    surveys = [road(seed, 20, blunders=blunders) for seed in range(16)]
    fits = [fit(survey.points) for survey in surveys]
    limit = np.mean([scenes.rms_error([scenes.informed_fit(survey)], [survey.truth]) for survey in surveys])
    assert np.mean([error(fitted, survey.truth) for fitted, survey in zip(fits, surveys)]) < most * limit
    assert np.mean([len(fitted.geometry.vertices) for fitted in fits]) == pytest.approx(21, rel=0.05)


@pytest.mark.parametrize("seed", SEEDS)
def test_blunders_are_outliers_and_good_points_are_not(seed):
    survey = road(seed, 20, blunders=0.1)
    is_outlier = fit(survey.points).points.status == Status.OUTLIER
    assert is_outlier[scenes.distances(survey.points, [survey.truth]) > 6].mean() > 0.96
    assert is_outlier[~survey.is_blunder].mean() < 0.005


@pytest.mark.parametrize(
    ("lengths", "degrees"),
    [
        ([300, 300], [0, 3]),
        ([200, 12, 200], [0, 90, 0]),
        ([200, 14, 200], [0, 90, 180]),
        ([200, 200], [0, 165]),
        ([300, 100, 100, 300], [0, 90, 180, 270]),
        ([200, 20, 30, 20, 200], [0, 90, 0, -90, 0]),
    ],
    ids=["slight bend", "jog", "hairpin", "acute", "crossing itself", "notch"],
)
def test_every_real_corner_is_found(lengths, degrees):
    surveys = [shot(seed, lengths, degrees) for seed in range(20)]
    fits = [fit(survey.points) for survey in surveys]
    assert [len(fitted.geometry) for fitted in fits] == [1] * 20
    assert sum(len(fitted.geometry.vertices) == len(lengths) + 1 for fitted in fits) >= 16
    assert np.mean([error(fitted, survey.truth) for fitted, survey in zip(fits, surveys)]) < 0.45
    assert np.median([fitted.lines.length for fitted in fits]) == pytest.approx(sum(lengths), rel=0.015)


def test_a_corner_that_nobody_shot_is_placed():
    survey = shot(0, [200, 200], [0, 80], noise=0.02)
    (line,) = fit(survey.points[np.hypot(*(survey.points - survey.truth[1]).T) > 15]).geometry
    assert line[1] == pytest.approx(survey.truth[1], abs=0.03)


@pytest.mark.parametrize("noise", [0.001, 0.3])
@pytest.mark.parametrize("spacing", [0.1, 4, 12])
def test_the_noise_is_estimated_at_any_density(spacing, noise):
    fits = [fit(road(seed, 10, spacing=spacing, noise=noise).points) for seed in range(5)]
    assert [fitted.lines.noise[0] for fitted in fits] == pytest.approx([noise] * 5, rel=0.2)
    assert np.median([len(fitted.geometry.vertices) for fitted in fits]) == 11


@pytest.mark.parametrize(
    "errors",
    [
        lambda rng, count: scenes.drift(rng, count, 0.9),
        lambda rng, count: rng.standard_t(3, (count, 2)),
        lambda rng, count: rng.normal(size=(count, 2)) * np.linspace(0.2, 2, count)[:, None],
    ],
    ids=["drifting", "heavy-tailed", "growing"],
)
def test_other_kinds_of_noise_invent_few_corners(errors):
    rng = np.random.default_rng(0)
    surveys = [road(seed, 12, noise=0) for seed in range(20)]
    noisy = [survey.points + errors(rng, len(survey.points)) for survey in surveys]
    fits = [fit(points) for points in noisy]
    assert np.mean([len(fitted.geometry.vertices) <= 13 + 3 for fitted in fits]) >= 0.5
    for fitted, points, survey in zip(fits, noisy, surveys):
        assert error(fitted, survey.truth) < 1.05 * scenes.rms_error([points], [survey.truth])


@pytest.mark.parametrize("noise", [1, 0.2, 0.02])
def test_an_angular_road_gets_exactly_its_corners_at_any_noise(noise):
    roads = [road(seed, 10, noise=noise).points for seed in range(60)]
    fitted = fit(np.concatenate(roads), group=np.repeat(range(60), list(map(len, roads))))
    assert np.mean(np.diff(fitted.geometry.offsets) == 11) >= 0.93


def test_each_group_has_its_own_noise_and_the_line_that_it_has_alone():
    surveys = [road(seed, noise=noise) for seed, noise in enumerate([0.02, 1, 0.3])]
    group = np.repeat([7, 3, 5], [len(survey.points) for survey in surveys])
    fitted = fit(np.concatenate([survey.points for survey in surveys]), group=group)
    assert fitted.lines.group.tolist() == [3, 5, 7]
    assert fitted.lines.noise == pytest.approx([1, 0.3, 0.02], rel=0.15)
    assert fitted.geometry[0] == pytest.approx(fit(surveys[1].points).geometry[0], abs=0.01)


def test_curves_are_never_taken_for_drift():
    rng = np.random.default_rng(0)
    roads = [scenes.survey(rng, scenes.curved_road(rng)[0], blunders=0.03).points for _ in range(600)]
    fitted = fit(np.concatenate(roads), group=np.repeat(range(600), list(map(len, roads))))
    assert fitted.lines.rms.max() < 1.4


def test_short_drifting_tracks_have_the_lines_that_they_have_alone():
    rng = np.random.default_rng(0)
    tracks = [road(seed, 10, spacing=12, noise=0).points for seed in range(30)]
    tracks = [
        points + scenes.drift(rng, len(points), 0.6) * np.linspace(0.3, 3, len(points))[:, None] for points in tracks
    ]
    together = fit(np.concatenate(tracks), group=np.repeat(range(30), list(map(len, tracks)))).geometry
    for line, points in zip(together, tracks):
        assert line == pytest.approx(fit(points).geometry[0], abs=0.01)


@pytest.mark.parametrize("count", [2, 4])
def test_several_fixes_at_zero_in_a_short_log_are_outliers(count):
    for rng in map(np.random.default_rng, range(20)):
        points = scenes.ORIGIN + np.outer(np.arange(30), [5, 0]) + rng.normal(size=(30, 2))
        points[rng.choice(np.arange(1, 29), count, replace=False)] = 0
        assert fit(points).lines.length == pytest.approx([145], abs=6)


def test_a_first_fix_in_line_before_a_pause_starts_the_line():
    survey = shot(0, [400], [0])
    assert fit(np.delete(survey.points, range(1, 9), axis=0)).lines.length == pytest.approx([400], abs=4)


def with_burst(points):
    middle = len(points) // 2
    aside = (points[middle + 6] - points[middle])[::-1] * [-1.5, 1.5]
    return np.r_[points[:middle], points[middle : middle + 6] + aside, points[middle + 6 :]]


SPOILERS = {
    "a first fix at (0, 0)": lambda p: np.r_[[[0, 0]], p],
    "wild fixes": lambda p: np.insert(p, [0, 90, len(p)], [[0, 0], p[90] + 50_000, p[-1] + [400, -700]], axis=0),
    "a burst": with_burst,
    "a stop": lambda p: np.insert(p, 100, p[100] + np.random.default_rng(0).normal(size=(300, 2)), axis=0),
    "duplicates": lambda p: p.repeat(np.arange(len(p)) % 3 + 1, axis=0),
    "missing coordinates": lambda p: np.insert(p, [5, 50], [[np.nan, 1], [np.inf, 1e300]], axis=0),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", SPOILERS)
def test_what_receivers_do_neither_bends_nor_lengthens_the_line(fault, seed):
    survey = road(seed)
    spoilt = SPOILERS[fault](survey.points)
    plain, fitted = fit(survey.points), fit(spoilt)
    assert fitted.lines.length == pytest.approx(plain.lines.length, abs=4)
    assert error(fitted, survey.truth) < 1.5 * error(plain, survey.truth)
    assert len(fitted.points.status) == len(spoilt)


def test_a_log_with_uneven_intervals_keeps_its_bends():
    rng = np.random.default_rng(0)
    truth = scenes.curved_road(rng, 12)[0]
    steps = np.where(rng.random(2000) < 0.2, rng.uniform(20, 45, 2000), 4.5)
    points = scenes.points_at(truth, np.cumsum(steps)[np.cumsum(steps) < scenes.length([truth])])
    points += 0.5 * scenes.drift(rng, len(points), 0.9)
    fitted = fit(points)
    assert fitted.lines.n_outliers.sum() < 0.02 * len(points)
    assert scenes.distances(points, list(fitted.geometry)).max() < 6


def test_a_gap_ends_a_line():
    points = np.r_[road(0).points, road(1).points + 5000]
    assert len(fit(points).geometry) == 2
    assert len(fit(points, max_gap=20_000).geometry) == 1
    assert len(fit(np.delete(road(0).points, slice(100, 108), axis=0), max_gap=20).geometry) == 2


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ring_has_the_same_corners_wherever_it_starts(seed):
    rng = np.random.default_rng(seed)
    truth = scenes.parcel(rng)
    points = scenes.survey(rng, truth, noise=0.05).points[:-1]
    rings = [fit(np.roll(points, start, axis=0)[::way]).geometry[0] for start, way in ((0, 1), (17, 1), (120, -1))]
    for ring in rings:
        assert ring[0].tolist() == ring[-1].tolist()
        assert np.sort(ring[1:] @ [1, 1j]) == pytest.approx(np.sort(rings[0][1:] @ [1, 1j]), abs=1e-6)
        assert np.sort(ring[1:] @ [1, 1j]) == pytest.approx(np.sort(truth[1:] @ [1, 1j]), abs=0.15)


def test_closing_can_be_forced_or_forbidden():
    rng = np.random.default_rng(0)
    points = scenes.survey(rng, scenes.parcel(rng), noise=0.05).points[:-1]
    opened, closed = (
        fit(points, closing=Closing.NEVER).geometry[0],
        fit(points[:150], closing=Closing.ALWAYS).geometry[0],
    )
    assert opened[0].tolist() != opened[-1].tolist()
    assert closed[0].tolist() == closed[-1].tolist()


@pytest.mark.parametrize("seed", range(25))
def test_a_survey_of_corners_keeps_its_shape(seed):
    rng = np.random.default_rng(seed)
    for legs in (1, 2, 3, 5, 8, 20, 100):
        corners = scenes.angular_road(rng, legs)
        assert fit(corners).geometry[0].tolist() == corners.tolist()


def test_points_without_noise_give_exactly_their_corners():
    corners = scenes.angular_road(np.random.default_rng(0))
    filled = np.r_[np.linspace(corners[:-1], corners[1:], 9, endpoint=False, axis=1).reshape(-1, 2), corners[-1:]]
    assert fit(filled).geometry[0].tolist() == corners.tolist()


def test_a_noise_of_zero_keeps_every_point():
    points = road(0, blunders=0.05).points
    assert fit(points, noise=0, ordering=Ordering.AS_STORED).geometry[0].tolist() == points.tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_line_passes_exactly_through_held_points(seed):
    survey = road(seed)
    points, held = survey.points.copy(), np.isin(np.arange(len(survey.points)), [0, 40, 41, 150])
    points[150] += 12
    fitted = fit(points, held=held)
    assert set(map(tuple, points[held])) <= set(map(tuple, fitted.geometry[0]))
    assert (fitted.points.status[held] == Status.HELD).all()
    assert np.median(scenes.distances(scenes.samples(list(fitted.geometry), 2), [survey.truth])) < 0.4


def test_accurate_points_weigh_more():
    survey, rng = road(0, noise=0), np.random.default_rng(0)
    accuracy = np.where(np.arange(len(survey.points)) % 3, 0.5, 0.02)
    points = survey.points + accuracy[:, None] * rng.normal(size=survey.points.shape)
    assert error(fit(points, accuracy=accuracy), survey.truth) < 0.25 * error(fit(points), survey.truth)


def test_the_azimuths_standard_errors_are_honest():
    surveys = [road(seed, 10, noise=0.2) for seed in range(30)]
    pairs = [(fit(survey.points).segments, np.diff(survey.truth, axis=0)) for survey in surveys]
    scores = [
        ((segments.azimuth - np.degrees(np.arctan2(*legs.T)) + 180) % 360 - 180) / segments.azimuth_se
        for segments, legs in pairs
        if len(segments.azimuth) == len(legs)
    ]
    assert len(scores) >= 27
    assert np.mean(np.abs(scores) < 1.96) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"points": np.zeros((4, 3))}, "shape"),
        ({"points": np.empty((0, 2))}, "no points"),
        ({"points": np.full((3, 2), np.nan)}, "usable coordinates"),
        ({"points": np.ones((5, 2))}, "one place"),
        ({"points": np.eye(2), "max_gap": 0.1}, "maximum gap"),
        ({"points": np.eye(2), "group": [1]}, "group"),
        ({"points": np.eye(2), "accuracy": [1, 0]}, "accuracy"),
        ({"points": np.eye(2), "noise": -1}, "noise"),
        ({"points": np.eye(2), "min_radius": 9, "max_radius": 3}, "radius"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        fit(**arguments)


@pytest.mark.parametrize("noise", [None, 500])
def test_a_way_there_and_back_does_not_shrink_to_a_dot(noise):
    fitted = points_to_lines([[0, 0], [150, -270], [0, 0]], options=FitOptions(noise=noise))
    assert fitted.lines.length[0] > 100


def test_the_figures_add_up_across_the_blocks_in_which_points_are_measured(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK", 37)
    rng = np.random.default_rng(0)
    roads = [scenes.survey(rng, scenes.angular_road(rng, 3), blunders=0.05).points for _ in range(3)]
    fitted = points_to_lines(np.concatenate(roads), group=np.repeat(range(3), list(map(len, roads))))
    used = fitted.points.supports_line
    for table, row in (fitted.lines, fitted.points.line[used]), (fitted.segments, fitted.points.segment[used]):
        assert table.n_points.tolist() == np.bincount(row).tolist()
        assert table.rms**2 * table.n_points == pytest.approx(np.bincount(row, fitted.points.offset[used] ** 2))
    assert fitted.accounts.sum(axis=1).tolist() == fitted.lines.n_points.tolist()
