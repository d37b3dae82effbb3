"""Many passes over the same roads become one network."""

import networks
import numpy as np
import pytest
import scenes
from networks import drive, topology
from passes import (
    a_fast_receiver_aside,
    a_fix_every_100_metres,
    bridge,
    crossroads,
    jitter_above_the_step,
    laps,
    logged,
    loop_on_a_stem,
    merged,
    numbers,
    offset_runs,
    opposed_carriageways,
    out_and_back,
    smooth_out_and_back,
    stray_excursion,
    stray_pass,
    switchbacks,
    two_walks_one_way,
    up_and_down_tight_switchbacks,
    walks_that_start_anew,
    wild_first_fixes,
    zigzag,
)
from scenes import ORIGIN
from scipy.ndimage import gaussian_filter1d

from linewright.core import FitOptions, Ordering, Status, average_tracks, order_points, points_to_lines
from linewright.core.geometry.neighbours import Index

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(10)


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


def test_clean_lines_that_follow_each_other_keep_their_corners():
    road = scenes.angular_road(np.random.default_rng(0), 12)
    (line,) = merged([road[:9], road[8:][::-1]]).geometry
    assert scenes.distances(road, [line]).max() < 0.01
    assert scenes.length([line]) == pytest.approx(scenes.length([road]), abs=0.1)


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


def test_a_group_gives_the_same_network_among_many_others():
    rng = np.random.default_rng(0)
    tracks, count = crossroads(rng)[1], 70
    alone, size = merged(tracks).geometry, sum(map(len, tracks))
    copies = [track + np.array([1024 * copy, 0]) for copy in range(count) for track in tracks]
    fitted = merged(copies, group=np.repeat(range(count), size))
    assert topology(list(fitted.geometry)) == tuple(count * own for own in topology(list(alone)))
    assert fitted.lines.length.sum() == pytest.approx(count * scenes.length(list(alone)), rel=0.01)


@pytest.mark.parametrize("make", [laps, jitter_above_the_step])
def test_passes_give_the_same_line_beside_other_groups(make):
    groups = [make(np.random.default_rng(seed))[1] for seed in range(20)]
    tracks = [track for own in groups for track in own]
    time = np.concatenate([np.arange(len(track)) for track in tracks])
    group = numbers([np.concatenate(own) for own in groups])
    lines = merged(tracks, group=group, time=time).lines
    alone = [merged(own, time=time[group == number]).lines.length.sum() for number, own in enumerate(groups)]
    assert np.bincount(lines.group, lines.length) == pytest.approx(alone, abs=1e-3)


@pytest.mark.parametrize("function", [points_to_lines, average_tracks])
def test_a_sparse_pass_cuts_no_bend_of_a_dense_one(function):
    is_right = []
    for rng in map(np.random.default_rng, SEEDS):
        along = np.arange(900.0)
        (road,) = networks.turned(rng, [np.column_stack([along, 40 * np.sin(along / rng.uniform(25, 40))])])
        sparse = logged(rng, road[:: rng.choice([1, -1])])
        lines = list(merged([logged(rng, road), np.r_[sparse[:-1:25], sparse[-1:]]], function=function).geometry)
        is_right.append(len(lines) == 1 and scenes.distances(road, lines).max() < 10)
    assert sum(is_right) >= 9  # a fix may have drifted too far from the dense pass


@pytest.mark.parametrize("vertices", [np.arange(0, 900, 120), [0, 15, 200, 240, 360, 370, 500]])
def test_a_long_edge_of_a_drawn_street_does_not_follow_a_crescent(vertices):
    street = np.column_stack([vertices, np.zeros(len(vertices))])
    crescent = [300, 0] + [60, 36] * scenes.unit(np.linspace(np.pi, 0, 25))
    assert scenes.distances(scenes.samples([street], 5), list(merged([street, crescent]).geometry)).max() < 5


def test_a_small_roundabout_keeps_its_ring():
    is_whole = []
    for rng in map(np.random.default_rng, range(20)):
        tracks = []
        for enters, exits in zip(rng.integers(0, 4, 24), rng.integers(1, 4, 24)):
            arc = scenes.unit(np.pi / 2 * np.linspace(enters, enters + exits, 30))
            tracks.append(logged(rng, np.r_[250 * arc[:1], 15 * arc, 250 * arc[-1:]], 7))
        is_whole.append(scenes.distances(15 * scenes.unit(np.arange(44) / 7), list(merged(tracks).geometry)).max() < 8)
    assert sum(is_whole) >= 15


@pytest.mark.parametrize("degrees", [8, 20])
def test_a_shallow_fork_gets_no_rung(degrees):
    is_right = []
    for rng in map(np.random.default_rng, SEEDS):
        ways = networks.turned(rng, [[[-300, 0], [0, 0], 600 * scenes.unit(np.radians(own))] for own in (0, degrees)])
        lines = list(merged([logged(rng, ways[k % 2][:: rng.choice([1, -1])]) for k in range(8)]).geometry)
        is_right.append(len(lines) == 3 and scenes.separation(lines, ways).max() < 6)
    assert sum(is_right) >= 9


def test_the_strays_of_busy_streets_make_no_network_of_their_own():
    ways = [[0, 900], [300 - 300j, 300 + 300j], [600 - 300j, 600 + 300j], [0, 300, 300 + 300j], [900, 600, 600 - 300j]]
    ways, ghosts = [np.column_stack([np.real(way), np.imag(way)]) for way in ways], []
    for rng in map(np.random.default_rng, range(8)):
        tracks = [drive(rng, way, 20, 3) for way in ways * 40]
        tracks = [own + (rng.random() < 0.15) * 25 * scenes.drift(rng, len(own), 0.97) for own in tracks]
        ghosts.append(np.mean(scenes.distances(scenes.samples(list(merged(tracks).geometry), 3), ways) > 15))
    assert np.mean(ghosts) < 0.15


@pytest.mark.parametrize("function", [points_to_lines, average_tracks])
def test_a_long_edge_of_simplified_passes_stays_straight(function):
    road = scenes.walk(np.array([60, 40, 90, 800, 50, 70, 40]), 0.3 * np.arange(7))
    for rng in map(np.random.default_rng, SEEDS):
        fitted = merged([road + rng.normal(0, 1, road.shape) for _ in range(3)], function=function)
        assert scenes.separation(list(fitted.geometry), [road]).max() < 4


def test_the_lines_of_a_street_map_are_no_passes_of_each_other():
    nodes = np.stack(np.meshgrid(70.0 * np.arange(6), [0, 5, 11, 60, 66]), axis=2)
    nodes += ORIGIN + np.random.default_rng(0).normal(0, 1, nodes.shape)
    streets = [row[k : k + 2] for row in [*nodes, *nodes.swapaxes(0, 1)] for k in range(len(row) - 1)]
    fitted = merged(streets)
    assert len(fitted.geometry) == len(streets)
    assert scenes.separation(list(fitted.geometry), streets).max() < 0.01


def test_a_junction_lies_where_its_arms_point_though_most_passes_round_the_corner():
    turn = gaussian_filter1d(scenes.samples([np.array([[-300.0, 0], [0, 0], [0, 300]])], 1), 10, axis=0, mode="nearest")
    straight, misses = np.array([[-300.0, 0], [300, 0]]), []
    for rng in map(np.random.default_rng, range(20)):
        lines = merged([logged(rng, way) for way in [turn] * 8 + [straight] * 3]).geometry
        misses.append(min(np.hypot(*line[end]) for line in lines for end in (0, -1)))
    assert np.mean(misses) < 4


def test_opposed_carriageways_get_no_rung_and_leave_no_scrap_where_the_passes_turn():
    counts = []
    for rng in map(np.random.default_rng, range(40)):
        ways = opposed_carriageways(rng)[0]
        tracks = [scenes.survey(rng, ways[k % 2], 8, 1).points for k in range(20)]
        counts.append(len(merged([own + 2 * scenes.drift(rng, len(own), 0.9) for own in tracks], False).geometry))
    assert counts.count(2) >= 39


def sparse_walks(rng, count):
    road = scenes.curved_road(rng, 2)[0]
    return road, [logged(rng, road, 11)[:: rng.choice([1, -1])] for _ in range(count)]


def test_a_few_fixes_of_sparse_passes_that_leap_far_away_leave_no_loop():
    right = []
    for rng in map(np.random.default_rng, range(30)):
        road, tracks = sparse_walks(rng, 4)
        for own in tracks[:2]:
            own[rng.integers(len(own)) :][: rng.integers(2, 6)] += rng.uniform(80, 200) * scenes.unit(rng.uniform(0, 7))
        lines = list(merged(tracks).geometry)
        right.append(len(lines) == 1 and scenes.separation(lines, [road]).max() < 25)
    assert sum(right) >= 28


def test_a_hairpin_of_thinned_passes_is_no_leap():
    steps, tip = np.arange(0, 300, 10.0), [[292, 55], [296, 65], [305, 70], [315, 70], [324, 65], [328, 55]]
    road = ORIGIN + np.r_[np.c_[steps, 0 * steps], tip, np.c_[330 + steps, 0 * steps]]
    rng = np.random.default_rng(0)
    lines = list(merged([road + rng.normal(0, 1, road.shape) for _ in range(4)]).geometry)
    assert scenes.distances(road, lines).max() < 12


def test_the_hops_between_passes_are_no_switch_of_receiver():
    road = ORIGIN + np.array([[0, 0], [150, 0], [190, 45], [150, 90], [0, 90]])
    for rng in map(np.random.default_rng, range(5)):
        tracks = [drive(rng, road, 3, 1)[::step] for step in (1, 1, -1, -1, 1, -1)]
        assert scenes.distances(merged(tracks, False).geometry.vertices, [road]).max() < 25


def test_wild_fixes_of_sparse_passes_leave_no_branch():
    rng, road, right = np.random.default_rng(12), scenes.walk([150, 150], [0, 0.8]), []
    for _ in range(40):
        drives = [networks.drive(rng, road, 14, 2) for _ in range(2)]
        for fixes, start in zip(drives, (0, rng.integers(3, 15))):
            fixes[start : start + 3] += rng.normal(0, 60, (3, 2))
        scene = networks.passes([road], drives, 2)
        lines = list(points_to_lines(scene.points, track=scene.track).geometry)
        right.append(len(lines) == 1 and scenes.distances(lines[0], [road]).max() < 30)
    assert np.mean(right) >= 0.8


def test_a_block_that_is_rounded_fast_in_a_crawling_drive_stays():
    rng = np.random.default_rng(13)
    road, block = scenes.walk([1500], [0]), scenes.ORIGIN + np.array([[700, 0], [700, 120], [760, 120], [760, 0]])
    first, second = (networks.drive(rng, road, 10, 2) for _ in range(2))
    second = np.r_[second[:70], networks.drive(rng, block, 40, 2), second[77:100], second[100::4]]
    scene = networks.passes([road], [first, second], 2)
    lines = list(points_to_lines(scene.points, track=scene.track).geometry)
    assert scenes.distances(block[1:3], lines).max() < 30


def test_a_pass_that_speeds_up_at_its_end_keeps_it():
    rng, road = np.random.default_rng(21), scenes.walk([600], [0])
    onward = road[-1] + np.outer(np.arange(1, 7), [0, 30])
    scene = networks.passes([road], [drive(rng, road, 5, 1), np.r_[drive(rng, road, 5, 1), onward]], 1)
    assert scenes.distances(onward, list(points_to_lines(scene.points, track=scene.track).geometry)).max() < 5


def test_a_search_among_the_places_of_one_group_finds_none_for_another():
    places, group = np.array([0, 1, 0.5j]), np.array([3, 3, 4])
    assert set(Index(places[:2], group[:2]).pairs_with(places, group, 2)[0]) == {0, 1}


def test_a_noisy_receiver_s_spells_of_wide_scatter_seldom_grow_branches():
    counts = []
    for rng in map(np.random.default_rng, range(40)):
        road = scenes.curved_road(rng, 2)[0]
        fixes = scenes.survey(rng, np.r_[road, road[-2::-1]], 1.4, 0).points
        fixes += 4 * np.exp(0.8 * scenes.drift(rng, len(fixes), 0.95)[:, :1]) * scenes.drift(rng, len(fixes), 0.5)
        counts.append(len(points_to_lines(fixes, time=np.arange(len(fixes))).geometry))
    assert np.mean(np.array(counts) == 1) >= 0.65


@pytest.mark.parametrize("length", [30, 100])
def test_the_close_rows_of_a_small_field_stay_apart(length):
    for rng in map(np.random.default_rng, range(3)):
        rows = ORIGIN + np.array([(length * ((k + 1) // 2 % 2), k // 2) for k in range(24)])
        fixes = scenes.points_at(rows, np.arange(0, scenes.length([rows]), 0.8))
        fitted = points_to_lines(fixes + 0.03 * scenes.drift(rng, len(fixes), 0.9), time=np.arange(len(fixes)))
        assert fitted.lines.length == pytest.approx([scenes.length([rows])], rel=0.05)


def test_a_lap_that_loses_its_signal_takes_no_short_cut():
    ring = ORIGIN + networks.circle(60) * [1, 0.6]
    for rng in map(np.random.default_rng, range(5)):
        fixes = drive(rng, np.r_[ring, ring[1:]], 5, 1)
        time = np.delete(np.arange(len(fixes)), np.s_[17:43])
        assert points_to_lines(fixes[time], time=time).lines.length == pytest.approx([scenes.length([ring])], rel=0.1)


@pytest.mark.parametrize("count", [1, 3])
def test_a_side_path_joins_the_main_path_that_it_ends_at(count):
    roads = ORIGIN + np.array([[[-200, 0], [200, 0]], [[30, 200], [0, 0]]])
    for rng in map(np.random.default_rng, SEEDS):
        tracks = [gaussian_filter1d(drive(rng, road, 1.4, 1.5, 0.98), 2, axis=0) for road in [*roads] * count]
        assert len(merged(tracks, time=np.arange(len(numbers(tracks)))).geometry) == 3
