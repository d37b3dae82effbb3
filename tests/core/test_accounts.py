"""Exact, polyline and curve, on shapes that are none of the engine's own."""

from pathlib import Path

import numpy as np
import pytest
import scenes

from linewright.core import FitOptions, Ordering, Reason, Shape, points_to_lines
from linewright.core.base.results import Account

pytestmark = pytest.mark.filterwarnings("error")


def fit_each(point_sets, **options):
    """One line for each set."""
    group = np.repeat(range(len(point_sets)), list(map(len, point_sets)))
    options = FitOptions(ordering=Ordering.AS_STORED, **options)
    fitted = points_to_lines(np.concatenate(point_sets), group=group, options=options)
    assert fitted.lines.group.tolist() == list(range(len(point_sets)))
    return fitted


def surveys_of(make, count, *settings):
    rng = np.random.default_rng(0)
    return [scenes.survey(rng, make(rng), *settings) for _ in range(count)]


def errors(fitted, surveys):
    return np.array([scenes.rms_error([line], [survey.truth]) for line, survey in zip(fitted.geometry, surveys)])


@pytest.mark.parametrize("make", [scenes.smooth_curve, scenes.fractal_bank])
@pytest.mark.parametrize(("spacing", "noise", "blunders"), [(4, 1.5, 0), (4, 1.5, 0.03), (3, 0.3, 0)])
def test_natural_lines_come_near_a_smoother_that_is_tuned_on_the_truth(make, spacing, noise, blunders):
    surveys = surveys_of(make, 8, spacing, noise, blunders)
    fitted = fit_each([survey.points for survey in surveys])
    assert errors(fitted, surveys).mean() < 1.15 * np.mean([scenes.tuned_smoother_error(own) for own in surveys])
    assert fitted.lines.n_outliers.sum() <= sum(own.is_blunder.sum() + 0.005 * len(own.points) for own in surveys)
    if spacing < 3 * noise:
        assert fitted.lines.noise == pytest.approx(noise, rel=0.25)
        assert len(fitted.geometry.vertices) < 0.45 * len(fitted.points.status)


def test_a_designed_road_beats_a_smoother_that_is_tuned_on_the_truth():
    surveys = surveys_of(lambda rng: scenes.curved_road(rng)[0], 8, 4, 1)
    fitted = fit_each([survey.points for survey in surveys])
    assert errors(fitted, surveys).mean() < 0.96 * np.mean([scenes.tuned_smoother_error(own) for own in surveys])


def test_sparse_precise_shots_of_a_curve_are_joined_by_one():
    surveys = surveys_of(scenes.smooth_curve, 8, 10, 0.01)
    joined = np.mean([scenes.rms_error([survey.points], [survey.truth]) for survey in surveys])
    assert errors(fit_each([survey.points for survey in surveys]), surveys).mean() < 0.5 * joined


def test_a_short_gentle_bend_is_no_corner():
    rng, along = np.random.default_rng(8), np.linspace(0, 1, 60)
    bends = [np.c_[150 * along, rng.uniform(4, 9) * np.sin(np.pi * along) ** 2] for _ in range(60)]
    fitted = fit_each([scenes.survey(rng, bend, 2).points for bend in bends])
    assert np.mean(np.asarray(fitted.accounts).argmax(axis=1) == Account.CURVE) > 0.4


def test_a_running_track_is_round():
    surveys = surveys_of(lambda _: scenes.running_track(), 20, 3, 1)
    fitted = fit_each([survey.points[:-1] for survey in surveys])
    assert all(line[0].tolist() == line[-1].tolist() for line in fitted.geometry)
    assert np.mean([np.abs(fitted.geometry.kink[fitted.geometry.line == k]).max() < 0.6 for k in range(20)]) >= 0.8
    assert errors(fitted, surveys).mean() < 0.45


@pytest.mark.parametrize(("make", "least"), [(scenes.drawn_line, 0.95), (scenes.drawn_wall, 0.98)])
def test_a_drawing_comes_back_as_it_is_with_no_noise(make, least):
    rng = np.random.default_rng(0)
    drawings = [make(rng) for _ in range(100)]
    fitted = fit_each(drawings, max_gap=1e4)
    is_same = np.array([line.tolist() == own.tolist() for line, own in zip(fitted.geometry, drawings)])
    assert is_same.mean() >= least
    assert np.isnan(fitted.lines.noise[is_same]).all()


def farm(rng):
    """Four fences, and then a river."""
    fences = scenes.walk(rng.uniform(250, 400, 4), np.radians([0, 80, 10, 95]))
    river = scenes.smooth_curve(rng, 900)
    turn = np.exp(1j * (np.radians(20) - np.angle((river[1] - river[0]) @ [1, 1j])))
    bank = (river - river[0]) @ [1, 1j] * turn
    return np.r_[fences, fences[-1] + np.column_stack([bank.real, bank.imag])[1:]]


def test_each_stretch_gets_its_own_account():
    surveys = surveys_of(farm, 20, 4, 0.5)
    fitted = fit_each([survey.points for survey in surveys])
    has_fences = [np.hypot(*(line[:4] - own.truth[:4]).T).max() < 2 for line, own in zip(fitted.geometry, surveys)]
    assert np.mean(has_fences) >= 0.75
    assert (fitted.accounts[:, Account.CURVE] > 150).all()
    # A chord of the river has no direction of its own, and no line folds back where the fence hands over.
    first, last = (np.searchsorted(fitted.segments.line, range(20), side) for side in ("left", "right"))
    assert np.isfinite(fitted.segments.azimuth_se[first[has_fences]]).all()
    assert np.isnan(fitted.segments.azimuth_se[last - 3]).mean() >= 0.9
    assert np.abs(fitted.geometry.kink).max() < 1.8


def test_the_shape_overrules_the_choice():
    curves, roads = surveys_of(scenes.smooth_curve, 5), surveys_of(lambda rng: scenes.angular_road(rng, 6), 5)
    straights = fit_each([survey.points for survey in curves], shape=Shape.STRAIGHTS)
    assert straights.accounts.sum(axis=0).argmax() == Account.POLYLINE
    assert straights.accounts[:, Account.CURVE].sum() == 0
    assert errors(straights, curves).mean() < 0.85
    smooth = fit_each([survey.points for survey in roads], shape=Shape.SMOOTH)
    assert smooth.accounts.sum() == smooth.accounts[:, Account.CURVE].sum()
    assert errors(smooth, roads).mean() < 0.5


def test_no_vertex_stands_where_no_points_are():
    """Hairpins that fall between two shots have legs that meet far outside them."""
    rng = np.random.default_rng(0)
    bend = 8 * np.exp(1j * np.linspace(-1.45, 1.45, 20))
    path = np.r_[bend[0] - 200 * np.exp(0.12j), bend, bend[-1] - 200 * np.exp(-0.12j)]
    truth = scenes.ORIGIN + np.column_stack([path.real, path.imag])
    shots = [scenes.survey(rng, truth, 20, 0.5).points for _ in range(100)]
    assert max(scenes.distances(line, [own]).max() for line, own in zip(fit_each(shots).geometry, shots)) < 20


@pytest.mark.parametrize("make", [scenes.smooth_curve, scenes.fractal_bank, farm])
def test_direction_and_rotation_change_nothing(make):
    (survey,) = surveys_of(make, 1, 4, 1, 0.02)
    turn = scenes.unit(np.array([1, 1 + np.pi / 2]))
    line, back, turned = fit_each([survey.points, survey.points[::-1], (survey.points - scenes.ORIGIN) @ turn]).geometry
    assert scenes.separation([line], [back]).max() < 1e-3
    assert scenes.separation([line], [turned @ turn.T + scenes.ORIGIN]).max() < 0.05


def test_each_rejected_point_has_its_reason():
    (survey,) = surveys_of(lambda rng: scenes.walk([800], [0]), 1)
    points = survey.points.copy()
    points[30, 1] += 15
    points[80:86, 1] += 30
    points[120], points[150], points[170] = 0, np.nan, points[169]
    reason = points_to_lines(points).points.reason
    expected = {30: Reason.OFF_LINE, 120: Reason.WILD, 150: Reason.NO_COORDINATES, 170: Reason.DUPLICATE}
    assert np.flatnonzero(reason).tolist() == sorted([*expected, *range(80, 86)])
    assert reason[[*expected, *range(80, 86)]].tolist() == [*expected.values(), *[Reason.BURST] * 6]


def test_rows_of_scattered_points_get_no_spike():
    points = np.loadtxt(Path(__file__).parents[1] / "faults" / "spike.csv", delimiter=",", skiprows=1)
    vertices = np.concatenate(list(points_to_lines(points).geometry))
    assert np.linalg.norm(vertices[:, None] - points, axis=2).min(axis=1).max() < 10


def test_a_few_corners_are_not_taken_for_a_noisy_straight():
    rng = np.random.default_rng(0)
    drawings = [scenes.angular_road(rng, 8) for _ in range(300)]
    assert all(np.allclose(line, own) for line, own in zip(fit_each(drawings).geometry, drawings))


def test_an_evenly_drawn_outline_keeps_its_tip():
    turn = np.linspace(-2.6, 2.6, 30)
    bow = 100 * scenes.unit(turn)
    drop = scenes.ORIGIN + np.roll(
        np.r_[bow, np.linspace(bow[-1], [-130, 0], 4)[1:], np.linspace([-130, 0], bow[0], 4)[1:-1]], 15, 0
    )
    assert not fit_each([drop]).points.status.any()


def test_pauses_on_both_sides_of_a_loop_are_no_burst():
    rng = np.random.default_rng(0)
    truth = scenes.ORIGIN + np.array([[-200, 0], [0, 0], [0, 50], [20, 50], [20, 0], [220, 0]])
    walks = [scenes.survey(rng, truth, 3, 0.5).points for _ in range(20)]
    logs = [points[np.abs(points[:, 1] - scenes.ORIGIN[1] - 16) > 13] for points in walks]
    assert not (fit_each(logs).points.reason == Reason.BURST).any()


def test_a_lobe_between_two_long_steps_is_not_cut_off_in_silence():
    missed = 0
    for rng in map(np.random.default_rng, range(100)):
        angle = np.sort(rng.uniform(0, 2 * np.pi, 28))
        ring = scenes.unit(angle) * (80 + 25 * np.sin(3 * angle) + rng.normal(0, 3, 28))[:, None]
        points = points_to_lines(np.r_[ring, ring[:1]], options=FitOptions(ordering=1)).points
        missed += np.abs(points.offset[points.reason == Reason.USED]).max() > 15
    assert missed <= 2


def test_the_far_corner_of_a_drawn_outline_stays():
    for rng in map(np.random.default_rng, range(20)):
        bank = scenes.walk(rng.uniform(30, 50, 40), np.cumsum(rng.laplace(0, 0.1, 40)))
        outline = np.r_[bank, bank[-1] + [[150, 500], [400, 100], [900, 200]]]
        (line,) = points_to_lines(outline, options=FitOptions(max_gap=1e6)).geometry
        assert scenes.distances(outline[-3:], [line], 10).max() < 5


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_polygon_keeps_the_far_corners_after_a_densely_drawn_side(noise):
    rng = np.random.default_rng(0)
    bank = scenes.walk(np.full(150, 0.3), np.cumsum(rng.normal(0, 0.02, 150))) + rng.normal(0, noise, (151, 2))
    ring = np.r_[bank, bank[0] + [[70, -60], [5, -80]], bank[:1]]
    (line,) = points_to_lines(ring).geometry
    assert scenes.distances(ring, [line]).max() < 0.15


def test_a_noisier_stretch_is_smoothed_by_its_own_noise():
    ratios = []
    for rng in map(np.random.default_rng, range(20)):
        survey = scenes.survey(rng, scenes.angular_road(rng, 10), noise=0.5)
        third = len(survey.points) // 3
        survey.points[third : 2 * third] += rng.normal(0, 1.5, (third, 2))
        lines = list(points_to_lines(survey.points).geometry)
        ratios.append(scenes.rms_error(lines, [survey.truth]) / scenes.rms_error([survey.points], [survey.truth]))
    assert np.mean(ratios) < 0.45


def test_chance_cuts_no_corner_off_a_precisely_shot_outline():
    surveys = surveys_of(lambda rng: scenes.angular_road(rng, 6), 400, 4, 0.02)
    assert np.sum(np.diff(fit_each([survey.points for survey in surveys]).geometry.offsets) != 7) <= 1


@pytest.mark.parametrize("make", [scenes.smooth_curve, scenes.fractal_bank])
def test_coordinates_that_are_rounded_to_more_than_a_step_give_no_staircase(make):
    surveys = surveys_of(make, 10, 3, 0)
    rounded = [(survey.points / 5).round() * 5 for survey in surveys]
    joined = np.array([scenes.rms_error([own], [survey.truth]) for own, survey in zip(rounded, surveys)])
    fitted = fit_each(rounded)
    assert errors(fitted, surveys).mean() < joined.mean()
    assert (fitted.lines.length < 1.05 * np.array([scenes.length([survey.truth]) for survey in surveys])).all()


def test_random_steps_round_a_wing_are_no_burst():
    rng = np.random.default_rng(0)
    wings = scenes.walk(np.tile([8, 3, 4, 3], 10), np.radians(np.tile([0, 90, 0, -90], 10)))
    shots = [scenes.points_at(wings, np.sort(rng.uniform(0, 180, 360))) for _ in range(100)]
    fitted = fit_each([own + rng.normal(0, 0.1, own.shape) for own in shots])
    assert np.mean(fitted.lines.n_outliers > 8) <= 0.04


STEPS = {
    "random": lambda rng, count: rng.exponential(1, count),
    "changing speed": lambda rng, count: np.exp(np.convolve(rng.normal(0, 0.2, count), np.ones(15), "same")),
    "dropouts": lambda rng, count: np.where(rng.random(count) < 0.05, rng.uniform(2, 8, count), 1),
}


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize("make", [scenes.smooth_curve, scenes.fractal_bank, farm])
def test_a_line_is_seldom_worse_than_its_points_however_they_are_spaced(make, steps):
    rng, truths, shots = np.random.default_rng(0), [], []
    for noise in np.geomspace(0.2, 8, 48):
        truth, stations = make(rng), np.append(0, np.cumsum(STEPS[steps](rng, 250)))
        truths.append(truth)
        shots.append(scenes.points_at(truth, stations / stations[-1] * scenes.length([truth])))
        shots[-1] += rng.normal(0, noise, shots[-1].shape)
    lines = fit_each(shots).geometry
    ratios = [scenes.rms_error([a], [t]) / scenes.rms_error([b], [t]) for a, b, t in zip(lines, shots, truths)]
    assert np.mean(ratios) < 1
    assert np.mean(np.array(ratios) > 1.15) <= 1 / 12


def test_a_small_jagged_drawing_is_no_scribble():
    rng = np.random.default_rng(14)
    coasts = [scenes.walk(rng.lognormal(7, 0.6, 60), rng.normal(0.1, 1.1, 60).cumsum()) for _ in range(40)]
    fitted = fit_each(coasts)
    assert np.mean([len(line) >= len(coast) - 1 for coast, line in zip(coasts, fitted.geometry)]) >= 0.9


def test_a_building_with_an_apse_keeps_its_notch():
    rng, outlines = np.random.default_rng(18), []
    for deep, wide in rng.uniform([3, 2.5], [6, 4], (60, 2)):
        apse = 19 + 4.5 * np.exp(1j * np.radians(np.linspace(-80, 80, 12) + rng.normal(0, 1.5, 12)))
        half = np.array([apse[-1].real + 6.5j, 6.5j, wide * 1j, wide * 1j - deep])
        outline = np.r_[apse, half, -deep, half[::-1].conj(), apse[0]]
        outlines.append(np.c_[outline.real, outline.imag])
    lines = fit_each(outlines).geometry
    assert sum(scenes.distances(drawn, [line]).max() > 1 for drawn, line in zip(outlines, lines)) <= 1
