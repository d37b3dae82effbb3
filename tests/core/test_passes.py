"""Many passes over the same roads, and the average of tracks of one path."""

import networks
import numpy as np
import pytest
import scenes
from networks import drive, topology
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import FitOptions, InputError, Ordering, Status, average_tracks, order_points, points_to_lines

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


def numbers(tracks):
    return np.repeat(range(len(tracks)), list(map(len, tracks)))


def merged(tracks, is_named=True, function=points_to_lines, **more):
    return function(np.concatenate(tracks), track=numbers(tracks) if is_named else None, **more)


def logged(rng, road, step=6):
    """Drift of 2 m, and jitter."""
    fixes = drive(rng, road, step, 2)
    return fixes + rng.normal(0, 0.7, fixes.shape)


def beside(road, metres):
    return road + np.gradient(road, axis=0)[:, ::-1] * [metres, -metres]


def stray_pass(rng):
    road = scenes.curved_road(rng, 3)[0]
    return [road], [*(logged(rng, road) for _ in range(4)), logged(rng, beside(road, 12))]


def stray_excursion(rng):
    road = scenes.curved_road(rng, 3)[0]
    swerve = 40 * np.exp(-(((np.arange(len(road)) - 500) / 120) ** 2))[:, None]
    return [road], [*(logged(rng, road) for _ in range(4)), logged(rng, road + swerve * (beside(road, 1) - road))]


def opposed_carriageways(rng):
    road = scenes.curved_road(rng, 3)[0]
    ways = [beside(road, 6), beside(road, -6)[::-1]]
    return ways, [logged(rng, ways[k % 2]) for k in range(12)]


def laps(rng):
    ring = scenes.parcel(rng)
    return [ring], [logged(rng, np.concatenate([ring[:-1]] * 4 + [ring]))]


def out_and_back(rng):
    road = scenes.curved_road(rng, 3)[0]
    return [road], [logged(rng, np.r_[road, road[-2::-1]])]


def loop_on_a_stem(rng):
    stem, loop = networks.turned(rng, [[[0, 0], [300, 0]], [[300, 0], [400, 100], [500, 0], [400, -100], [300, 0]]])
    return [stem, loop], [logged(rng, np.r_[stem, loop[1:], stem[:1]], 3)]


def switchbacks(rng):
    (road,) = networks.switchback_road(rng, 14)
    return [road], [logged(rng, road, 3) for _ in range(5)]


def zigzag(rng):
    (road,) = networks.turned(rng, [[[80 * (k % 2), 10 * k] for k in range(8)]])
    return [road], [drive(rng, road, 1.5, 1, 0.98) + rng.normal(0, 0.2, 2)]


def up_and_down_tight_switchbacks(rng):
    (road,) = networks.turned(rng, [[[40 * (k % 2), 7 * k] for k in range(8)]])
    fixes = drive(rng, np.r_[road, road[-2::-1]], 1.5, 1, 0.95)
    return [road], [fixes + rng.normal(0, 0.4, fixes.shape)]


def smooth_out_and_back(rng):
    road = scenes.curved_road(rng, 2)[0]
    return [road], [gaussian_filter1d(drive(rng, np.r_[road, road[-2::-1]], 1.5, 1.5, 0.98), 3, axis=0)]


def two_walks_one_way(rng):
    road = scenes.curved_road(rng, 2)[0]
    return [road], [drive(rng, road, 25, 1.5) for _ in range(2)]


def offset_runs(rng):
    road = scenes.curved_road(rng, 2)[0]
    tracks = [drive(rng, road, 12, 1) for _ in range(10)]
    for track in tracks[:3]:
        track[rng.integers(len(track) // 2) :][:10] += rng.uniform(15, 40) * scenes.unit(rng.uniform(0, 7))
    return [road], tracks


def wild_first_fixes(rng):
    road = scenes.curved_road(rng, 2)[0]
    tracks = [drive(rng, road, 20, 1) for _ in range(10)]
    for track in tracks[:3]:
        track[:2] += np.outer([150, 50], scenes.unit(rng.uniform(0, 7)))
    return [road], tracks


def walks_that_start_anew(rng):
    """The step back to the start is short, and hardly turns."""
    road = ORIGIN + 60 * scenes.unit(np.linspace(0, 1.5 * np.pi, 60))
    return [road], [drive(rng, road, 15, 1) for _ in range(5)]


def bridge(rng):
    roads = networks.turned(rng, [[[-200, 0], [200, 0]], [[-30, -200], [30, 200]]])
    return roads, [logged(rng, road) for road in roads * 4]


def crossroads(rng):
    arms = networks.star(rng, [0, 80, 180, 260])
    routes = [np.r_[arms[start][::-1], arms[end][1:]] for start, end in [(0, 2), (1, 3)] * 4 + [(0, 1)]]
    return arms, [logged(rng, route) for route in routes]


def a_fix_every_100_metres(rng):
    road = scenes.curved_road(rng, 3)[0]
    return [road], [np.r_[road[:1], drive(rng, road, 100, 1, 0), road[-1:]] for _ in range(30)]


def jitter_above_the_step(rng):
    road = scenes.curved_road(rng, 1)[0]
    return [road], [scenes.survey(rng, road, 1.5, 5).points for _ in range(3)]


def a_fast_receiver_aside(rng):
    scene = networks.fast_receiver(rng)
    return scene.truth, [scene.points[scene.track == own] for own in range(6)]


@pytest.mark.parametrize(
    ("make", "is_named", "error"),
    [
        (stray_pass, False, 1.3),
        (stray_excursion, True, 1.3),
        (opposed_carriageways, False, 1.3),
        (opposed_carriageways, True, 1.2),
        (laps, False, 1.2),
        (out_and_back, False, 1.7),
        (loop_on_a_stem, False, 2),
        (switchbacks, True, 1.2),
        (zigzag, False, 1.3),
        (up_and_down_tight_switchbacks, False, 1.2),
        (smooth_out_and_back, False, 1.3),
        (two_walks_one_way, False, 1.5),
        (offset_runs, True, 1),
        (wild_first_fixes, True, 1.5),
        (walks_that_start_anew, False, 1.5),
        (bridge, True, 1.2),
        (crossroads, True, 1.2),
        (a_fix_every_100_metres, True, 2.5),
        (jitter_above_the_step, True, 1.5),
        (a_fast_receiver_aside, False, 1),
    ],
)
def test_each_road_is_drawn_once(make, is_named, error):
    right, errors = [], []
    for seed in SEEDS:
        truth, tracks = make(np.random.default_rng(seed))
        lines = list(merged(tracks, is_named).geometry)
        right.append(topology(lines) == topology(truth) and abs(scenes.length(lines) / scenes.length(truth) - 1) < 0.2)
        errors.append(scenes.rms_error(lines, truth))
    assert np.mean(right) >= 0.8
    assert np.median(errors) < error


def test_a_parcel_that_is_walked_past_its_start_keeps_all_its_sides_straight():
    way = ORIGIN + np.array([(0, 0), (60, 0), (60, 40), (0, 40), (0, 0), (60, 0), (60, 15)])
    fits = [points_to_lines(scenes.survey(np.random.default_rng(seed), way, 3, 0.5).points) for seed in range(40)]
    assert max(scenes.separation(list(own.geometry), [way]).max() for own in fits) < 3
    assert np.mean([len(own.geometry.vertices) == 5 for own in fits]) > 0.9


def test_the_stored_order_keeps_laps_apart():
    truth, tracks = laps(np.random.default_rng(0))
    once, apart = merged(tracks, False), merged(tracks, False, options=FitOptions(ordering=Ordering.AS_STORED))
    assert (once.lines.n_passes.tolist(), apart.lines.n_passes.tolist()) == ([5], [1])
    assert apart.lines.length == pytest.approx(5 * scenes.length(truth), rel=0.02)


@pytest.mark.parametrize("function", [points_to_lines, average_tracks])
def test_numbering_and_storage_make_no_difference(function):
    rng = np.random.default_rng(0)
    tracks = crossroads(rng)[1] if function is points_to_lines else stray_pass(rng)[1]
    first = merged(tracks, function=function)
    points, track = np.concatenate(tracks), rng.permutation(len(tracks))[numbers(tracks)]
    interleaved = np.argsort(np.concatenate([np.arange(len(own)) for own in tracks]), kind="stable")
    second = function(points[interleaved], track=track[interleaved])
    assert np.array_equal(first.geometry.vertices, second.geometry.vertices)


def test_the_tables_tell_of_the_fixes():
    truth, tracks = stray_pass(np.random.default_rng(0))
    fitted, fixes = merged(tracks), np.concatenate(tracks)
    used = fitted.points.status == Status.USED
    assert np.abs(fitted.points.offset) == pytest.approx(scenes.distances(fixes, list(fitted.geometry)), abs=0.5, rel=1)
    assert used[numbers(tracks) < 4].mean() > 0.99
    assert fitted.lines.n_points == fitted.segments.n_points.sum() == used.sum()
    assert fitted.lines.rms == pytest.approx(np.sqrt(np.mean(fitted.points.offset[used] ** 2)))
    assert 1.5 < fitted.lines.noise[0] < 4
    order = order_points(fixes, track=numbers(tracks))
    stations = fitted.points.chainage[order.line == 0][np.argsort(order.sequence[order.line == 0])]
    assert np.diff(stations).min() > -3
    assert stations[-1] == pytest.approx(scenes.length(truth), rel=0.02)


def test_the_line_passes_through_a_held_fix():
    tracks = stray_pass(np.random.default_rng(0))[1][:4]
    held = np.arange(sum(map(len, tracks))) == 60
    assert tracks[0][60].tolist() in merged(tracks, held=held).geometry.vertices.tolist()


def test_groups_of_every_kind_mix():
    rng = np.random.default_rng(0)
    roads = [scenes.curved_road(rng, 2)[0] for _ in range(3)]
    parts = [rng.permutation(scenes.survey(rng, roads[0]).points), logged(rng, roads[1])]
    parts.append(np.concatenate([logged(rng, roads[2]) for _ in range(3)]))
    fitted = points_to_lines(np.concatenate(parts), group=numbers(parts))
    assert fitted.lines.n_passes.tolist() == [0, 1, 3]
    assert fitted.points.line.tolist() == numbers(parts).tolist()
    assert np.percentile(np.abs(fitted.points.offset), 99) < 8


@pytest.mark.parametrize("function", [points_to_lines, average_tracks])
def test_awkward_tracks_give_no_line_of_zero_length(function):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        scale, count = 10.0 ** rng.integers(-2, 4), rng.integers(2, 6)
        walks = [rng.normal(rng.choice([0, 1]), 1, (rng.choice([2, 3, 8, 40]), 2)).cumsum(0) for _ in range(count)]
        tracks = [ORIGIN + scale * (walk.round() if seed % 3 else walk) for walk in [*walks, walks[0]]]
        lines = merged(tracks, function=function).lines
        assert lines.length.min() > 0
        assert function is points_to_lines or len(lines.length) == 1


def test_two_fixes_a_track_are_enough_in_either_direction():
    tracks = [ORIGIN + np.array(ends) for ends in ([[0, 9], [100, 3]], [[104, -3], [-4, -6]], [[4, -3], [96, 0]])]
    (line,) = merged(tracks, function=average_tracks).geometry
    assert scenes.rms_error([line], [ORIGIN + np.array([[0, 0], [100, 0]])]) < 0.7


def test_averaged_tracks_may_cover_parts_of_the_path():
    errors = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        road = scenes.curved_road(rng, 4)[0]
        parts = [road[: len(road) // 2], road[len(road) // 3 :][::-1], road[100:-100]]
        (line,) = merged([logged(rng, part) for part in parts], function=average_tracks).geometry
        errors.append(scenes.rms_error([line], [road]))
    assert np.median(errors) < 1.8


def test_every_group_gives_one_average():
    rng = np.random.default_rng(0)
    sets = [make(rng)[1] for make in (opposed_carriageways, crossroads, laps, out_and_back)]
    group = np.repeat(range(4), [sum(map(len, tracks)) for tracks in sets])
    fitted = merged([track for tracks in sets for track in tracks], function=average_tracks, group=group)
    assert fitted.lines.group.tolist() == [0, 1, 2, 3]
    assert fitted.lines.n_passes[[0, 2, 3]].tolist() == [12, 5, 2]


def test_tracks_of_one_fix_cannot_be_averaged():
    with pytest.raises(InputError, match="two fixes"):
        average_tracks([[0, 0], [5, 5]], track=[0, 1])


def test_clean_lines_that_follow_each_other_keep_their_corners():
    road = scenes.angular_road(np.random.default_rng(0), 12)
    (line,) = merged([road[:9], road[8:][::-1]]).geometry
    assert scenes.distances(road, [line]).max() < 0.01
    assert scenes.length([line]) == pytest.approx(scenes.length([road]), abs=0.1)


def test_a_street_driven_once_across_others_is_no_stray():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        across = [[[x, -200], [x, 200]] for x in (0, 90, 180, 270)]
        route, *roads = networks.turned(rng, [[[0, -200], [0, 0], [270, 0], [270, 200]], *across])
        frame = [np.array([road[end] for road in roads]) for end in (0, 1)]
        lines = list(merged([logged(rng, own) for own in [route, *[*roads, *frame] * 3]]).geometry)
        assert scenes.distances(scenes.points_at(route, np.arange(200, 470, 10)), lines).max() < 10


def test_a_street_driven_once_and_fast_is_no_leap():
    block = ORIGIN + np.array([[0, 0], [600, 0], [600, 400], [0, 400], [0, 0]])
    street, is_kept = ORIGIN + np.array([[300, 0], [300, 400]]), []
    for rng in map(np.random.default_rng, SEEDS):
        legs = [logged(rng, np.r_[block, block[1:], block[1:], street[:1]], 15), logged(rng, street, 45)]
        fixes = np.concatenate([*legs, logged(rng, np.r_[street[1:], block[3:]], 15)])
        lines = list(points_to_lines(fixes, time=5 * np.arange(len(fixes))).geometry)
        is_kept.append(scenes.distances(street.mean(axis=0)[None], lines)[0] < 10)
    assert all(is_kept)


def test_a_cross_street_of_short_blocks_is_not_beside_the_streets_that_it_crosses():
    is_kept = []
    for rng in map(np.random.default_rng, SEEDS):
        across = [[[x, -150], [x, 150]] for x in (0, 100, 200, 300)]
        route, *roads = networks.turned(rng, [[[0, -150], [0, 0], [300, 0], [300, 150]], *across])
        frame = [np.array([road[end] for road in roads]) for end in (0, 1)]
        lines = list(merged([drive(rng, own, 20, 8, 0.7) for own in [route, *[*roads, *frame] * 2]]).geometry)
        is_kept.append(scenes.distances(scenes.points_at(route, np.array([200, 300, 400])), lines).max() < 30)
    assert sum(is_kept) >= 9


def test_a_short_spur_of_a_long_log_stays():
    route = ORIGIN + np.array([[-3000, 0], [0, 0], [0, 90], [0, 0], [3000, 0]])
    for seed in range(5):
        lines = list(merged([logged(np.random.default_rng(seed), route, 3)], False).geometry)
        assert scenes.distances(route[2:3], lines)[0] < 12


def test_a_short_spur_that_all_passes_take_stays():
    route = ORIGIN + np.array([[-3000, 0], [0, 0], [0, 45], [0, 0], [3000, 0]])
    for rng in map(np.random.default_rng, range(5)):
        lines = list(merged([logged(rng, route, 2) for _ in range(2)]).geometry)
        assert scenes.distances(route[2:3], lines)[0] < 12


def test_sparse_trips_that_come_near_each_other_by_chance_keep_their_own_roads():
    bend = np.array([[-3000, 950], [-200, 50], [200, 50], [3000, 950]])
    roads = ORIGIN + bend, ORIGIN + bend * [1, -1]
    for rng in map(np.random.default_rng, range(5)):
        trips = [logged(rng, road, 200) for road in roads]
        assert scenes.distances(np.concatenate(trips), list(merged(trips).geometry)).max() < 25


@pytest.mark.parametrize("is_timed", [False, True])
def test_sparse_trips_stored_one_after_another_are_not_joined(is_timed):
    rng, turn = np.random.default_rng(0), np.linspace(0, 1.5 * np.pi, 95)
    road = ORIGIN + 2000 * scenes.unit(turn)
    trips = [road[start : start + 25] + rng.normal(0, 5, (25, 2)) for start in [*range(70, -1, -10), *range(60, 0, -9)]]
    time = np.tile(np.arange(25) * 30.0, len(trips)) if is_timed else None
    lines = list(points_to_lines(np.concatenate(trips), time=time).geometry)
    assert scenes.separation(lines, [road], 10).max() < 50


def test_sharp_hairpins_keep_their_tips():
    short = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        (road,) = networks.turned(rng, [[[80 * (k % 2), 14 * k] for k in range(7)]])
        lines = merged([drive(rng, road[:: (-1) ** k], 1.4, 1.5, 0.99) for k in range(6)]).geometry
        short.append(scenes.distances(road[1:-1], list(lines)))
    assert np.mean(short) < 1.5


def test_the_average_reaches_as_far_as_the_tracks_that_span_the_path():
    rng = np.random.default_rng(0)
    road = ORIGIN + np.array([[0, 0], [120, 20], [250, 0]])
    tracks = [drive(rng, road, 1.5, 1.5, 0.98) for _ in range(10)]
    parts = [track[10 * k :][:85] for k, track in enumerate(tracks[2:], 1)]
    (line,) = merged([*tracks[:2], *parts], function=average_tracks).geometry
    assert scenes.separation([line], [road]).max() < 15


def test_a_group_gives_the_same_network_among_many_others():
    rng = np.random.default_rng(0)
    tracks, count = crossroads(rng)[1], 70
    alone, size = merged(tracks).geometry, sum(map(len, tracks))
    copies = [track + np.array([1024 * copy, 0]) for copy in range(count) for track in tracks]
    fitted = merged(copies, group=np.repeat(range(count), size))
    assert topology(list(fitted.geometry)) == tuple(count * own for own in topology(list(alone)))
    assert fitted.lines.length.sum() == pytest.approx(count * scenes.length(list(alone)), rel=0.01)
