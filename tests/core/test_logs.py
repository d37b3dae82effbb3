"""One log of a receiver: its clock, its filter, and the reasons given for its faults."""

import networks
import numpy as np
import pytest
import scenes
from logs import (
    ROAD,
    SPOILS,
    is_one_line_along,
    timed,
    walked,
)
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import FitOptions, InputError, Ordering, points_to_lines, refit_borders
from linewright.core.base.results import Reason

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


@pytest.mark.parametrize("name", SPOILS)
def test_a_fault_leaves_no_trace_and_is_named(name):
    (spoil, reason), right, named = SPOILS[name], [], []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        fixes, spoilt = spoil(rng, scenes.survey(rng, ROAD, 3, 1).points)
        fitted = timed(fixes)
        lines = list(fitted.geometry)
        right.append(scenes.rms_error(lines, [ROAD]) < 2 and abs(scenes.length(lines) - scenes.length([ROAD])) < 15)
        named.append(np.mean(fitted.points.reason[spoilt] == reason))
    assert np.mean(right) >= 0.9
    assert np.median(named) > 0.9


def test_the_clock_gives_the_order_unless_it_starts_anew():
    rng = np.random.default_rng(0)
    fixes = scenes.survey(rng, ROAD, 3, 1).points
    late = np.r_[:60, 110:170, 60:110, 170 : len(fixes)]
    expected = timed(fixes).geometry.vertices
    assert points_to_lines(fixes[late], time=late).geometry.vertices == pytest.approx(expected)
    assert points_to_lines(fixes, time=np.arange(len(fixes)) % 100).geometry.vertices == pytest.approx(expected)
    stored = points_to_lines(fixes[late], time=late, options=FitOptions(ordering=Ordering.AS_STORED))
    assert stored.lines.length.sum() != pytest.approx(scenes.length([ROAD]), rel=0.01) or len(stored.geometry) > 1


@pytest.mark.parametrize(
    "clock", [lambda k: k // 5, lambda k: k / 86400, lambda k: np.where(k % 7, k, np.nan), np.sign]
)
def test_a_poor_clock_does_no_harm(clock):
    fixes = scenes.survey(np.random.default_rng(0), ROAD, 3, 1).points
    fitted = points_to_lines(fixes, time=clock(np.arange(len(fixes))))
    assert scenes.rms_error(list(fitted.geometry), [ROAD]) < 0.5
    assert fitted.points.supports_line.mean() > 0.98


def test_a_filtered_log_is_thinned_and_keeps_its_hairpins():
    (road,) = networks.turned(np.random.default_rng(0), [[[60 * (k % 2), 15 * k] for k in range(7)]])
    for seed in range(5):
        raw = scenes.survey(np.random.default_rng(seed), road, 1.2, 1).points
        fixes = gaussian_filter1d(raw, 2, axis=0, mode="nearest")
        (line,) = timed(fixes).geometry
        assert len(line) < len(fixes) / 3
        assert scenes.distances(fixes, [line]).max() < 2


def test_rounded_coordinates_give_no_staircase():
    fixes = (scenes.survey(np.random.default_rng(0), ROAD, 0.5, 0).points / [0.7, 1.1]).round() * [0.7, 1.1]
    assert timed(fixes).lines.length == pytest.approx([scenes.length([ROAD])], rel=0.005)


def test_the_rows_of_a_field_stay_although_its_headland_is_driven_twice():
    rows = [[400 * ((row + end) % 2), 10 * row] for row in range(20) for end in (0, 1)]
    (route,) = networks.turned(np.random.default_rng(0), [[*rows, [0, 0], [0, 190]]])
    fixes = scenes.survey(np.random.default_rng(0), route, 5, 0.1).points
    assert scenes.distances(fixes, list(timed(fixes).geometry)).max() < 3


@pytest.mark.parametrize(("spacing", "noise"), [(5, 2), (20, 2), (50, 5)])
def test_blunders_take_no_good_fixes_with_them(spacing, noise):
    rng = np.random.default_rng(0)
    surveys = [scenes.survey(rng, ROAD * spacing / 3, spacing, noise, 0.1) for _ in range(20)]
    leapt = [Reason.TOO_FAST, Reason.COLD_START, Reason.DISPLACED]
    assert sum(np.isin(timed(own.points).points.reason[~own.is_blunder], leapt).sum() > 3 for own in surveys) <= 1


def test_poor_fixes_do_not_discredit_the_order():
    bends = ORIGIN + np.array([(0, 0), (60, 0), (60, 10), (0, 10), (0, 20), (60, 20), (60, 30), (0, 30)])
    for seed in range(8):
        rng = np.random.default_rng(seed)
        fixes = scenes.survey(rng, bends, 1, 0).points
        accuracy = np.where(np.arange(len(fixes)) < len(fixes) / 2, 1.0, 10)
        fitted = points_to_lines(fixes + accuracy[:, None] * rng.normal(size=fixes.shape), accuracy=accuracy)
        assert not fitted.traced.any()


@pytest.mark.parametrize("count", [8, 12, 16])
def test_a_few_even_shots_round_a_circle_close_it(count):
    shots = ORIGIN + 5 * scenes.unit(np.arange(count) * 2 * np.pi / count)
    shots += np.random.default_rng(0).normal(0, 0.02, shots.shape)
    ring, arc = (next(iter(points_to_lines(own).geometry)) for own in (shots, shots[:-2]))
    assert (ring[0] == ring[-1]).all()
    assert (arc[0] != arc[-1]).any()


def test_times_do_not_spoil_a_log_of_even_noise_and_lone_blunders():
    rng, errors = np.random.default_rng(0), []
    for _ in range(16):
        survey = scenes.survey(rng, scenes.angular_road(rng, 8), 4, 2.5, 0.03)
        fits = timed(survey.points), points_to_lines(survey.points)
        errors.append([scenes.rms_error(list(own.geometry), [survey.truth]) for own in fits])
    with_times, without = np.mean(errors, axis=0)
    assert with_times < 1.1 * without


def test_receivers_that_logged_at_once_are_not_interleaved():
    rng = np.random.default_rng(0)
    logs = [networks.drive(rng, ROAD, 5, 0.5) + rng.normal(0, 1.5, 2) for _ in range(3)]
    time = np.concatenate([np.arange(len(log)) + rng.random() for log in logs])
    assert points_to_lines(np.concatenate(logs), time=time).lines.n_passes.tolist() == [3]


def test_a_way_there_and_back_obeys_the_longest_gap():
    with pytest.raises(InputError, match="within 10 m"):
        points_to_lines([[0, 0], [100, 0], [0, 0]], options=FitOptions(max_gap=10))


def test_every_line_of_a_filtered_log_is_thinned_whichever_way_it_runs():
    route = np.r_[ROAD[:3], ROAD[2:3] + np.array([-120, 60]), ROAD[2:]]
    for seed in range(5):
        fixes = gaussian_filter1d(networks.drive(np.random.default_rng(seed), route, 3, 1, 0.97), 1.5, axis=0)
        fitted = timed(fixes)
        assert len(fitted.geometry) == 3
        assert len(fitted.geometry.vertices) < len(fixes) / 3


def test_a_way_there_and_back_is_one_line_although_its_legs_drift_apart():
    fits = [timed(walked(np.random.default_rng(seed), np.r_[ROAD, ROAD[-2::-1]], 3)) for seed in range(20)]
    assert sum(own.lines.n_passes.tolist() == [2] for own in fits) >= 18


def test_a_computed_curve_is_no_log():
    along = np.linspace(0, 1, 300)
    curve = ORIGIN + np.c_[900 * along + 60 * np.sin(9 * along), 80 * np.sin(25 * along)]
    assert scenes.distances(curve, list(points_to_lines(curve).geometry)).max() < 0.02


def test_a_walk_back_to_its_start_keeps_its_one_long_side():
    for rng in map(np.random.default_rng, range(30)):
        turn = np.roll(np.sort(rng.uniform(0, 4.8, 20)), rng.integers(20))
        shots = ORIGIN + 50 * scenes.unit(np.r_[turn, turn[0]]) + rng.normal(0, 0.7, (21, 2))
        assert not points_to_lines(shots).traced.any()


@pytest.mark.parametrize("has_times", [True, False])
def test_a_walker_with_spells_of_multipath_gets_no_zigzag(has_times):
    rng, lengths = np.random.default_rng(11), []
    for _ in range(20):
        truth = scenes.angular_road(rng, 3)
        fixes = scenes.survey(rng, truth, 1.3, 2.5).points
        size = np.exp(0.6 * scenes.drift(rng, len(fixes), 0.9)[:, :1])
        fixes += 4 * size * scenes.drift(rng, len(fixes), 0.7)
        fitted = points_to_lines(fixes, time=np.arange(len(fixes)) if has_times else None)
        lengths.append(fitted.lines.length.sum() / scenes.length([truth]))
    assert np.mean(lengths) < 1.04


def test_a_log_that_keeps_crossing_itself_is_no_drawing():
    for rng in map(np.random.default_rng, range(20)):
        fixes = scenes.survey(rng, ROAD[:3], 1.3, 0).points
        fixes += 6 * np.exp(0.7 * scenes.drift(rng, len(fixes), 0.8)[:, :1]) * scenes.drift(rng, len(fixes), 0.75)
        assert points_to_lines(fixes).lines.length.sum() < 1.25 * scenes.length([ROAD[:3]])


def test_a_sparse_ride_keeps_the_fix_that_shows_a_corner_but_not_one_out_of_reach():
    rng, strays = np.random.default_rng(15), []
    for _ in range(20):
        fixes = scenes.survey(rng, scenes.smooth_curve(rng, 6000), 100, 1).points
        ahead = (fixes[21] - fixes[19]) / np.hypot(*(fixes[21] - fixes[19]))
        fixes[20] += 50 * np.array([-ahead[1], ahead[0]])
        time = scenes.chainage(fixes) / 7
        fixes[40] += 400 * scenes.unit(rng.uniform(0, 7))
        fitted = points_to_lines(fixes, time=time, options=FitOptions(ordering=Ordering.AS_STORED))
        assert scenes.distances(fixes[20:21], list(fitted.geometry))[0] < 10
        strays.append(scenes.distances(fitted.geometry.vertices, [np.delete(fixes, 40, 0)]).max() > 50)
    assert sum(strays) <= 2


def test_a_bend_that_is_logged_densely_before_a_stop_is_no_part_of_it():
    rng, bend = np.random.default_rng(16), 25 * scenes.unit(np.linspace(np.pi, 0, 14))
    before, after = (np.c_[np.arange(55, 5500, 55) * side + 25 * side, np.zeros(99)] for side in (-1, 1))
    fixes = ORIGIN + np.r_[before[::-1], bend, bend[-1] + rng.normal(0, 1.2, (12, 2)), after]
    lapses = np.repeat([8, 1, 22, 8], [99, 14, 12, 99])
    fitted = points_to_lines(fixes, time=np.cumsum(lapses))
    assert scenes.distances(ORIGIN + bend, list(fitted.geometry)).max() < 5
    assert np.count_nonzero(fitted.points.reason == Reason.STOP) >= 10


@pytest.mark.parametrize(
    ("legs", "degrees", "stations"),
    [
        ([400] + [120] * 12, [0] + [90, 0] * 6, np.r_[0:400, 400:1841:8]),
        ([25, 15] * 10, [0, 90, 180, 90] * 5, np.r_[0:400:1.3]),
    ],
    ids=["walk and drive", "switchbacks"],
)
def test_a_noisy_walk_keeps_its_true_corners(legs, degrees, stations):
    rng, truth = np.random.default_rng(19), scenes.walk(legs, np.radians(degrees))
    logs = [scenes.points_at(truth, stations) + rng.normal(0, 2, (len(stations), 2)) for _ in range(8)]
    assert np.mean([scenes.separation(list(timed(fixes).geometry), [truth]).max() for fixes in logs]) < 5


def test_a_sparse_ride_along_a_straight_road_is_still_smoothed():
    fixes = np.outer(np.arange(61), [50, 0]) + np.random.default_rng(20).normal(0, 8, (61, 2))
    assert len(points_to_lines(fixes, time=10.0 * np.arange(61)).geometry.vertices) == 2


def test_a_log_that_stores_only_bends_keeps_its_far_end():
    for rng in map(np.random.default_rng, SEEDS):
        road = scenes.walk([*rng.uniform(20, 40, 20), 110, 130], rng.normal(0, 0.3, 22).cumsum())
        fixes = np.r_[road, road[-2::-1]] + rng.normal(0, 1, (45, 2))
        fitted = points_to_lines(fixes, time=scenes.chainage(fixes) / 1.4)
        assert scenes.distances(road, list(fitted.geometry)).max() < 10


def test_a_long_step_at_walking_pace_does_not_end_a_trip():
    for rng in map(np.random.default_rng, SEEDS):
        turns = np.insert(rng.normal(0, 0.2, 40), 20, [1, -1])
        road = scenes.walk(np.insert(np.full(41, 15.0), 20, 130), turns.cumsum())
        fixes = np.r_[road, road[-2::-1]] + rng.normal(0, 1, (85, 2))
        assert len(points_to_lines(fixes, time=scenes.chainage(fixes) / 0.7).geometry) == 1


def scribbled(rng):
    fixes = scenes.survey(rng, ROAD[:3], 1.2, 0).points
    return fixes + 4 * np.exp(0.5 * scenes.drift(rng, len(fixes), 0.95)[:, :1]) * scenes.drift(rng, len(fixes), 0.5)


def test_a_data_sheet_s_noise_leaves_no_scribble():
    fits = [timed(scribbled(rng), options=FitOptions(noise=1.5)) for rng in map(np.random.default_rng, SEEDS)]
    assert np.mean([fitted.lines.length.sum() < 1.2 * scenes.length([ROAD[:3]]) for fitted in fits]) >= 0.8


def test_a_scribble_that_is_stored_as_a_line_is_refitted():
    for rng in map(np.random.default_rng, range(5)):
        fixes = scribbled(rng)
        assert scenes.length([refit_borders(fixes, [0, len(fixes)]).paths().xy]) < 1.3 * scenes.length([ROAD[:3]])


@pytest.mark.parametrize(("step", "noise", "wide"), [(2, 0.5, 5), (1, 0.02, 0.3)])
def test_a_spell_of_wide_scatter_is_no_shape(step, noise, wide):
    errors = []
    for rng in map(np.random.default_rng, SEEDS):
        road = scenes.curved_road(rng, 2)[0]
        points = scenes.survey(rng, road, step, noise).points
        points[100:160] += rng.normal(0, wide, (60, 2))
        fitted = points_to_lines(points)
        errors.append(scenes.distances(fitted.geometry[0], [road]).max())
    assert np.mean(errors) < 1.1 * wide


def test_a_stretch_of_sawtooth_is_no_spell_of_scatter():
    index = np.arange(300)
    for rng in map(np.random.default_rng, SEEDS):
        teeth = (index % 2 - 0.5) * (np.abs(index - 150) < 20) * rng.uniform(0.6, 1.4, 300)
        truth = np.column_stack([5 * index + rng.uniform(-1, 1, 300), teeth])
        fitted = points_to_lines(truth + rng.normal(0, 0.02, truth.shape))
        assert np.mean(scenes.distances(truth[131:170], list(fitted.geometry)) < 0.1) > 0.9


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("sparse", [2, 5])
def test_a_log_whose_rate_drops_keeps_its_sparse_end(sparse, direction):
    for rng in map(np.random.default_rng, SEEDS):
        time = np.r_[0:200, 199 + 30 * np.arange(1, sparse + 1)]
        fixes = ORIGIN + 2000 * scenes.unit(time / 80) + rng.normal(0, 1, (len(time), 2))
        fitted = points_to_lines(fixes[::direction], time=direction * time[::direction])
        assert len(fitted.geometry) == 1
        assert scenes.distances(fixes[200:], list(fitted.geometry)).max() < 5


def simplified(line, tolerance):
    along = (line - line[0]) @ [1, 1j]
    aside = np.abs((along / along[-1]).imag * along[-1])
    if aside.max() <= tolerance:
        return line[[0, -1]]
    return np.r_[simplified(line[: aside.argmax() + 1], tolerance)[:-1], simplified(line[aside.argmax() :], tolerance)]


@pytest.mark.parametrize("is_timed", [False, True])
def test_a_simplified_ride_comes_back_as_it_is(is_timed):
    for rng in map(np.random.default_rng, SEEDS):
        heading = np.cumsum(rng.normal(0, 0.02, 4000) * np.exp(0.6 * scenes.drift(rng, 4000, 0.97)[:, 0]))
        line = simplified(scenes.walk(np.full(4000, 6), heading) + scenes.drift(rng, 4001, 0.98), 0.5)
        time = scenes.chainage(line) / 6 if is_timed else None
        fitted = points_to_lines(line, time=time, options=FitOptions(ordering=Ordering.AS_STORED))
        assert scenes.distances(line, list(fitted.geometry)).max() < 0.01


def test_a_short_log_keeps_its_order_round_a_small_town():
    for rng in map(np.random.default_rng, SEEDS):
        fixes = ORIGIN + 120 * rng.permutation(np.argwhere(np.ones((9, 9))))[:30] + rng.normal(0, 3, (30, 2))
        fitted = points_to_lines(fixes, time=10 * np.arange(30))
        assert scenes.distances(fixes, list(fitted.geometry)).max() < 30
        assert fitted.lines.length.sum() > 0.7 * scenes.length([fixes])


@pytest.mark.parametrize("at", [150, 300])
def test_a_wild_fix_between_two_silent_minutes_is_no_change_of_rate(at):
    for rng in map(np.random.default_rng, SEEDS):
        road, time = scenes.smooth_curve(rng, 3010), np.arange(301.0) + 120 * (np.arange(301) >= at)
        fixes = scenes.points_at(road, 10.0 * np.arange(301)) + rng.normal(0, 1, (301, 2))
        fixes = np.insert(fixes, at, fixes[at] + 500 * scenes.unit(rng.uniform(0, 7)), axis=0)
        lines = list(points_to_lines(fixes, time=np.insert(time, at, at + 60)).geometry)
        assert scenes.distances(scenes.samples(lines, 5), [road]).max() < 30


def test_a_simplified_scribble_is_still_smoothed():
    for rng in map(np.random.default_rng, SEEDS):
        road = scenes.curved_road(rng, 3)[0]
        fixes = scenes.survey(rng, road, 1, 1).points
        line = simplified(fixes + 4 * scenes.drift(rng, len(fixes), 0.7), 3)
        assert points_to_lines(line).lines.length.sum() < 0.6 * scenes.length([line])


@pytest.mark.parametrize("rows", [(2, 2), (3, 3), (10, 10), (1, 4)])
def test_a_logger_that_repeats_its_last_fix_loses_nothing(rows):
    for rng in map(np.random.default_rng, range(5)):
        road = scenes.smooth_curve(rng, 4000)
        count = rng.integers(*rows, 200, endpoint=True)
        stations = (np.cumsum(count) - count) * 4000 / count[:-1].sum()
        fixes = scenes.points_at(road, stations) + rng.normal(0, 1, (200, 2))
        assert is_one_line_along(timed(fixes.repeat(count, axis=0)), road, 20)
