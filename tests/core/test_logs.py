"""One log of a receiver: its stops, and what its clock tells."""

import networks
import numpy as np
import pytest
import scenes
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import FitOptions, InputError, Ordering, points_to_lines
from linewright.core.base.results import Reason

pytestmark = pytest.mark.filterwarnings("error")
ROAD = ORIGIN + np.array([(0, 0), (220, 30), (270, 210), (500, 240), (570, 70)])
SEEDS = range(10)


def stop_at(place, count, size, memory):
    def spoil(rng, fixes):
        at = np.abs(fixes - place).sum(axis=1).argmin()
        return np.insert(fixes, at, place + size * scenes.drift(rng, count, memory), axis=0), slice(at, at + count)

    return spoil


def mast(rng, fixes):
    fixes[20:45] = fixes[20] + [300, -400] + rng.normal(0, 15, (25, 2))
    return fixes, slice(20, 45)


def wandering_mast(rng, fixes):
    fixes[20:40] = fixes[20] + [250, -200] + 25 * scenes.drift(rng, 20, 0.7)
    return fixes, slice(20, 40)


def cold_start(rng, fixes):
    return np.r_[fixes[0] + np.outer(np.geomspace(600, 30, 9), scenes.unit(rng.uniform(1, 5))), fixes], slice(0, 9)


def other_receiver(rng, fixes):
    fixes[50:150] += 45 * scenes.unit(rng.uniform(0, 7))
    return fixes, slice(50, 150)


def other_receiver_to_the_end(rng, fixes):
    fixes[200:] += 40 * scenes.unit(rng.uniform(1, 2) + np.pi * rng.integers(2))
    return fixes, slice(200, None)


def gliding_stop(rng, fixes):
    """A phone's filter makes its wandering smooth."""
    wander = gaussian_filter1d(6 * scenes.drift(rng, 600, 0.95), 0.8, axis=0)
    return np.r_[ROAD[0] + wander, fixes], slice(0, 600)


SPOILS = {
    "a stop at a corner": (stop_at(ROAD[2], 300, 4, 0.95), Reason.STOP),
    "an hour's stop": (stop_at(ROAD[:2].mean(axis=0), 3600, 8, 0.98), Reason.STOP),
    "a short stop": (stop_at(ROAD[2:4].mean(axis=0), 30, 1.5, 0), Reason.STOP),
    "a stop at the start": (stop_at(ROAD[0], 400, 4, 0.9), Reason.STOP),
    "a stop at the end": (stop_at(ROAD[-1], 400, 4, 0.9), Reason.STOP),
    "a mast": (mast, Reason.TOO_FAST),
    "a mast whose fixes wander": (wandering_mast, Reason.TOO_FAST),
    "a cold start": (cold_start, Reason.COLD_START),
    "another receiver": (other_receiver, Reason.DISPLACED),
    "another receiver to the end": (other_receiver_to_the_end, Reason.DISPLACED),
    "a gliding stop": (gliding_stop, Reason.STOP),
}


def timed(fixes, **more):
    return points_to_lines(fixes, time=np.arange(len(fixes)), **more)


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


def test_a_log_that_never_moves_is_one_place():
    fitted = timed(ORIGIN + 7 * scenes.drift(np.random.default_rng(0), 3000, 0.95))
    assert 0 < fitted.lines.length.sum() < 10
    assert np.mean(fitted.points.reason == Reason.STOP) > 0.99


def outing(rng):
    home = [ORIGIN + 3 * scenes.drift(rng, 2000, 0.9) for _ in range(2)]
    loop = ORIGIN + networks.circle(60) - [60, 0]
    return np.r_[home[0], scenes.survey(rng, loop, 3, 1).points, home[1]], loop


def walk_after_a_drive(rng):
    road = ORIGIN + np.array([[0, 0], [3000, 0], [3000, 90]])
    return np.r_[scenes.survey(rng, road[:2], 25, 2).points, scenes.survey(rng, road[1:], 0.7, 2).points], road


def small_laps(rng):
    ring = ORIGIN + networks.circle(20)
    return scenes.survey(rng, np.concatenate([ring[:-1]] * 12), 2, 1).points, ring


@pytest.mark.parametrize("make", [outing, walk_after_a_drive, small_laps])
def test_slow_or_short_travel_is_no_stop(make):
    for seed in range(5):
        fixes, truth = make(np.random.default_rng(seed))
        assert scenes.distances(truth, list(timed(fixes).geometry)).max() < 10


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


def test_a_held_fix_of_a_stop_stays():
    rng = np.random.default_rng(0)
    fixes, stop = SPOILS["a stop at a corner"][0](rng, scenes.survey(rng, ROAD, 3, 1).points)
    held = np.arange(len(fixes)) == stop.start + 100
    assert fixes[held][0].tolist() in timed(fixes, held=held).geometry.vertices.tolist()


@pytest.mark.parametrize(("spacing", "noise"), [(0.3, 0.1), (0.2, 0.3), (1, 3), (4, 1)])
def test_blunders_and_dense_noise_are_neither_stops_nor_laps(spacing, noise):
    house = np.array([[0, 0], [8, 0], [8, 11], [10, 11], [10, 3], [30, 3], [30, -5], [0, -5], [0, -14], [36, -14]])
    outline = ORIGIN + np.r_[house, [[36, 36], [0, 36], [0, 0]]] * max(1, 10 * noise)
    rng = np.random.default_rng(0)
    walks = [scenes.survey(rng, outline, spacing, noise, 0.05).points for _ in range(10)]
    fitted = points_to_lines(np.concatenate(walks), group=np.repeat(range(10), list(map(len, walks))))
    assert fitted.lines.n_passes.tolist() == [1] * 10
    assert not (fitted.points.reason == Reason.STOP).any()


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


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_drawn_outline_is_neither_a_stop_nor_a_jumble(is_closed):
    rng = np.random.default_rng(0)
    for _ in range(30):
        # A comb of narrow wings, on a long block.
        x, y = np.cumsum(rng.uniform(0.5, 4, 2 * rng.integers(1, 6))).repeat(2), rng.uniform(4, 15)
        comb = np.c_[x, np.resize([0, y, y, 0], len(x))]
        outline = ORIGIN + np.r_[comb, [[40, 0], [40, -6], [-30, -6], [-30, 0]], comb[: int(is_closed)]]
        assert scenes.distances(scenes.samples([outline], 1), list(points_to_lines(outline).geometry)).max() < 0.01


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


@pytest.mark.parametrize("seconds", [1, 8])
def test_a_walker_s_cold_start_goes_however_gently_it_closes_in(seconds):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        closing = ROAD[0] + np.outer(np.geomspace(150 * seconds**0.5, 5, 15), scenes.unit(rng.uniform(2, 4)))
        fixes = np.r_[closing, scenes.survey(rng, ROAD, 1.4 * seconds, 0.3).points]
        lines = list(points_to_lines(fixes, time=seconds * np.arange(len(fixes))).geometry)
        assert scenes.separation(lines, [ROAD]).max() < 15 + 6 * seconds


def test_a_leap_along_the_way_moves_nothing():
    fixes = np.delete(scenes.survey(np.random.default_rng(0), ROAD, 3, 0.3).points, np.s_[20:35], axis=0)
    assert scenes.separation(list(timed(fixes).geometry), [ROAD]).max() < 2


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


def walked(rng, road, error=2, rest=0, indoors=1):
    """A watch's fixes, one a second. It rests halfway, with `indoors` times its error."""
    count = int(scenes.length([road]) / 1.4)
    stations = np.cumsum(np.insert(1 + 0.15 * scenes.drift(rng, count, 0.95)[:, 0], count // 2, np.zeros(rest)))
    sizes = gaussian_filter1d(np.insert(np.ones(count), count // 2, np.full(rest, indoors)), 5)
    fixes = scenes.points_at(road, stations * scenes.length([road]) / stations[-1])
    fixes += error * sizes[:, None] * scenes.drift(rng, len(fixes), 0.98)
    return (gaussian_filter1d(fixes, 2, axis=0) / 0.05).round() * 0.05


def is_one_line_along(fitted, road, reach):
    return len(fitted.geometry) == 1 and scenes.separation(list(fitted.geometry), [road]).max() < reach


@pytest.mark.parametrize("fit", [timed, points_to_lines])
def test_an_hour_of_smooth_drift_indoors_is_one_place_on_one_line(fit):
    fits = [fit(walked(np.random.default_rng(seed), ROAD, rest=3600, indoors=6)) for seed in SEEDS]
    assert (
        sum(is_one_line_along(own, ROAD, 25) and own.lines.length[0] < 1.1 * scenes.length([ROAD]) for own in fits) >= 8
    )


@pytest.mark.parametrize("fit", [timed, points_to_lines])
def test_a_walk_up_and_down_a_small_slope_is_no_stop(fit):
    road = ORIGIN + np.array([[60 * (k % 2), 12 * k] for k in range(8)])
    for seed in SEEDS:
        fitted = fit(walked(np.random.default_rng(seed), np.r_[road, road[-2::-1]], 3))
        assert scenes.distances(road, list(fitted.geometry)).max() < 20


def test_a_way_there_and_back_is_one_line_although_its_legs_drift_apart():
    fits = [timed(walked(np.random.default_rng(seed), np.r_[ROAD, ROAD[-2::-1]], 3)) for seed in range(20)]
    assert sum(own.lines.n_passes.tolist() == [2] for own in fits) >= 18


def test_a_steady_log_without_times_loses_its_cold_start():
    right = []
    for rng in map(np.random.default_rng, SEEDS):
        fixes = cold_start(rng, walked(rng, ROAD))[0]
        fitted = points_to_lines(fixes)
        right.append(is_one_line_along(fitted, ROAD, 15))
    assert sum(right) >= 9


def test_a_computed_curve_is_no_log():
    along = np.linspace(0, 1, 300)
    curve = ORIGIN + np.c_[900 * along + 60 * np.sin(9 * along), 80 * np.sin(25 * along)]
    assert scenes.distances(curve, list(points_to_lines(curve).geometry)).max() < 0.02


def test_a_cold_start_goes_however_it_swerves():
    right = []
    for rng in map(np.random.default_rng, SEEDS):
        fixes = walked(rng, ROAD)
        heading = rng.uniform(0, 7) + rng.normal(0, 0.05, len(fixes)).cumsum()
        fixes += 400 * np.exp(-np.arange(len(fixes)) / 10)[:, None] * scenes.unit(heading)
        right.append(scenes.distances(timed(fixes).geometry.vertices, [ROAD]).max() < 30)
    assert sum(right) >= 9


def test_a_sparse_trip_that_starts_on_a_fast_road_keeps_its_start():
    for rng in map(np.random.default_rng, range(20)):
        speeds = np.r_[rng.uniform(10, 14, 4), rng.choice([0.3, 1, 3, 8], 25)]
        fixes = scenes.points_at(ORIGIN + 10 * (ROAD - ORIGIN), 30 * speeds.cumsum()) + rng.normal(0, 3, (29, 2))
        assert Reason.COLD_START not in points_to_lines(fixes, time=30 * np.arange(29)).points.reason


def test_the_stops_of_a_group_do_not_depend_on_the_others():
    rng = np.random.default_rng(0)
    ring = ORIGIN + networks.circle(40) * [1, 2]
    walks = [scenes.points_at(ring, np.sort(rng.beta(0.5, 0.5, 180)) * 380) + rng.normal(0, 2, (180, 2)) for _ in SEEDS]
    walks.append(walked(rng, ROAD, rest=2000))
    together = points_to_lines(np.concatenate(walks), group=np.repeat(range(len(walks)), list(map(len, walks))))
    alone = np.concatenate([points_to_lines(walk).points.reason for walk in walks])
    assert np.array_equal(together.points.reason == Reason.STOP, alone == Reason.STOP)


def test_a_walk_back_to_its_start_keeps_its_one_long_side():
    for rng in map(np.random.default_rng, range(30)):
        turn = np.roll(np.sort(rng.uniform(0, 4.8, 20)), rng.integers(20))
        shots = ORIGIN + 50 * scenes.unit(np.r_[turn, turn[0]]) + rng.normal(0, 0.7, (21, 2))
        assert not points_to_lines(shots).traced.any()


def test_a_stop_beside_a_gap_does_not_bridge_it():
    rng = np.random.default_rng(0)
    rests = [place + 3 * scenes.drift(rng, 200, 0.9) for place in (ROAD[-1], ROAD[0] + 5000)]
    fixes = np.r_[walked(rng, ROAD), rests[0], rests[1], walked(rng, ROAD + 5000)]
    assert points_to_lines(fixes).lines.length == pytest.approx([scenes.length([ROAD])] * 2, rel=0.05)


def test_a_switch_of_receiver_shows_between_sparse_fixes():
    right = []
    for rng in map(np.random.default_rng, SEEDS):
        road = scenes.curved_road(rng, 8)[0]
        fixes = networks.drive(rng, road, 25, 1)
        fixes[30:55] += 50 * scenes.unit(rng.uniform(0, 7))
        right.append(is_one_line_along(points_to_lines(fixes, time=5 * np.arange(len(fixes))), road, 30))
    assert sum(right) >= 8


@pytest.mark.parametrize("spoil", [cold_start, mast, wandering_mast])
def test_a_noisy_log_without_times_loses_its_leaps(spoil):
    logs = [spoil(rng, scenes.survey(rng, ROAD, 3, 1.5).points)[0] for rng in map(np.random.default_rng, SEEDS)]
    assert sum(is_one_line_along(points_to_lines(fixes), ROAD, 35) for fixes in logs) >= 9


def test_a_short_walk_between_two_spells_on_a_mast_stays():
    rng = np.random.default_rng(0)
    fixes = walked(rng, ROAD)
    fixes[np.r_[30:60, 100:130]] = ROAD[0] + [0, 1500] + rng.normal(0, 5, (60, 2))
    assert np.flatnonzero(timed(fixes).points.reason == Reason.TOO_FAST).tolist() == [*range(30, 60), *range(100, 130)]


def test_the_wandering_of_a_mast_is_not_moved_onto_the_road():
    for rng in map(np.random.default_rng, range(60)):
        fixes = scenes.survey(rng, ROAD, 3, 1.5).points
        fixes[20:40] = fixes[20] + [250, -200] + 20 * scenes.drift(rng, 20, 0.7)
        assert Reason.DISPLACED not in timed(fixes).points.reason


def test_the_end_of_a_log_stays_if_it_travels_farther_than_it_has_leapt():
    fixes = networks.drive(np.random.default_rng(0), ORIGIN + np.array([[0, 0], [10_000, 0]]), 40, 1)
    fixes[-50:] += [0, 600]
    fitted = points_to_lines(fixes, time=5 * np.arange(len(fixes)))
    assert scenes.distances(fixes[-45:], list(fitted.geometry)).max() < 10


def test_a_receiver_at_rest_that_jumps_away_and_back_is_no_other_receiver():
    fixes = ORIGIN + gaussian_filter1d(4 * scenes.drift(np.random.default_rng(0), 1500, 0.99), 5, axis=0)
    fixes[700:770] += [25, 0]
    fixes[730:740] += np.outer(np.hanning(10), [0, 35])
    assert Reason.DISPLACED not in timed(fixes).points.reason
