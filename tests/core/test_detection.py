"""Straight lines among points and in rasters."""

import numpy as np
import pytest
import scenes
import sketches
from scipy.signal import lfilter

from linewright.core import DetectOptions, Features, detect_lines, detect_raster_lines
from linewright.core.detection.raster import detect as raster_detect

pytestmark = pytest.mark.filterwarnings("error")


def assert_found(found, truth, within):
    """Each true segment once, with both its ends in place."""
    assert len(found) == len(truth)
    ends, true_ends = found.ends @ [1, 1j], np.asarray(truth, float) @ [1, 1j]
    apart = np.minimum(*(np.abs(own[:, None] - true_ends).max(axis=2) for own in (ends, ends[:, ::-1])))
    assert apart.min(axis=0).max() < within


@pytest.mark.parametrize("seed", range(3))
def test_crossing_lines_in_clutter_come_out_once_each(seed):
    rng = np.random.default_rng(seed)
    truth = sketches.segments(rng, 6, 500)
    points = sketches.points_on(rng, truth, clutter=600)
    found = detect_lines(points)
    assert_found(found, truth, 25)
    assert np.mean(found.points.line[:-600] >= 0) > 0.93
    assert np.mean(found.points.line[-600:] >= 0) < 0.08
    assert detect_lines(rng.permutation(points)).ends.tolist() == found.ends.tolist()


def test_a_large_layer_gives_its_dense_lines_and_the_small_ones_that_a_sample_lacks():
    rng = np.random.default_rng(0)
    dense, small = sketches.segments(rng, 4, 500), np.array([[[80, 80], [95, 88]], [[420, 90], [410, 105]]])
    points = np.r_[sketches.points_on(rng, dense, 6000, 0.4, 10_000), sketches.points_on(rng, small, 30, 0.03)]
    found = detect_lines(points)
    assert_found(found, np.r_[dense, small], 6)
    assert np.mean(found.points.line[:24_000] >= 0) > 0.99
    assert detect_lines(rng.permutation(points)).ends.tolist() == found.ends.tolist()


def test_the_rows_of_a_narrow_field_do_not_merge_as_they_do_in_a_sample():
    truth = [[[0, 2 * row], [900, 2 * row]] for row in range(25)]
    assert_found(detect_lines(sketches.points_on(np.random.default_rng(0), truth, 1000, 0.1)), truth, 10)


def test_stout_crossing_lines_are_found():
    missed = 0
    for rng in map(np.random.default_rng, range(8)):
        missed += abs(len(detect_lines(sketches.points_on(rng, sketches.segments(rng, 3, 500), 300, 5, 1000))) - 3)
    assert missed <= 2


@pytest.mark.parametrize("apart", [2.6, 4])
def test_close_parallel_lines_stay_two(apart):
    truth = [[[0, 0], [300, 100]], [[0, apart], [300, 100 + apart]]]
    assert len(detect_lines(sketches.points_on(np.random.default_rng(0), truth, each=150))) == 2


@pytest.mark.parametrize("seed", range(3))
def test_ten_aligned_points_among_twenty(seed):
    rng = np.random.default_rng(seed)
    poles = np.linspace([10, 20], [90, 70], 10) + rng.normal(0, 0.1, (10, 2))
    assert_found(detect_lines(np.r_[poles, rng.uniform(0, 100, (10, 2))]), [poles[[0, -1]]], 15)


def test_short_lines_in_a_layer_a_thousand_times_their_length():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 50_000, (5, 1, 2)) + np.array([[0, 0], [40, 30]])
    points = np.r_[sketches.points_on(rng, truth, 30, 0.1), rng.uniform(0, 50_000, (1000, 2))]
    assert_found(detect_lines(points), truth, 25)


def test_a_gap_splits_a_line_unless_it_is_allowed():
    truth = [[[0, 0], [100, 50]], [[200, 100], [300, 150]]]
    points = sketches.points_on(np.random.default_rng(0), truth)
    assert_found(detect_lines(points), truth, 6)
    assert_found(detect_lines(points, options=DetectOptions(max_gap=150)), [[[0, 0], [300, 150]]], 6)


def test_a_planted_grid_gives_rows_and_an_azimuth_gives_the_columns():
    rng = np.random.default_rng(0)
    trees = np.dstack(np.meshgrid(np.arange(30) * 3.0, np.arange(12) * 7.5))
    points = trees.reshape(-1, 2) + rng.normal(0, 0.15, (360, 2))
    assert_found(detect_lines(points), trees[:, [0, -1]], 3.5)
    assert_found(detect_lines(points, options=DetectOptions(azimuth=0)), trees[[0, -1]].swapaxes(0, 1), 8)


def test_the_limits_keep_the_longest_and_the_most_significant():
    truth = [[[0, 0], [300, 0]], [[0, 50], [0, 150]]]
    points = np.concatenate([sketches.points_on(np.random.default_rng(0), [own], n) for own, n in zip(truth, (90, 30))])
    for options in (DetectOptions(min_length=200), DetectOptions(max_lines=1)):
        assert_found(detect_lines(points, options=options), truth[:1], 12)


def test_outlines_count_by_their_length():
    ring = np.array([[0, 0], [100, 0], [100, 60], [0, 60], [0, 0]])
    assert_found(detect_lines(ring, np.array([0, 5])), np.stack([ring[:-1], ring[1:]], axis=1), 1e-3)


@pytest.mark.parametrize("make", sketches.WITHOUT_LINES, ids=lambda make: make.__name__)
def test_there_are_no_lines_where_there_are_none(make):
    assert sum(len(detect_lines(make(np.random.default_rng(seed)))) for seed in range(4)) == 0


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("contrast", "seed"), [(1.5, 0), (8, 1), (8, 2), (8, 3), (50, 4)])
def test_faint_and_clear_lines_in_a_raster_are_not_taken_for_edges(sign, contrast, seed):
    rng = np.random.default_rng(seed)
    truth = sketches.segments(rng, 5, 400)
    found = detect_raster_lines(sign * contrast * sketches.ink(truth, (400, 430)) + rng.normal(size=(400, 430)))
    assert found.features == (Features.BRIGHT_LINES if sign > 0 else Features.DARK_LINES)
    assert_found(found, truth, 25)


@pytest.mark.parametrize("width", [1, 4, 15])
def test_a_stroke_of_any_width_is_one_line_along_its_middle(width):
    corners = np.array([[60.3, 50.2], [330.1, 90.6], [300.4, 290.2], [30.6, 249.8]])
    truth = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)
    found = detect_raster_lines(sketches.ink(truth, (340, 380), width))
    assert_found(found, truth, 0.5 + width / 10)
    assert scenes.rms_error(list(found.ends), list(truth), 1) < 0.1 + width / 50


def test_a_burnt_in_line_keeps_its_last_step():
    rng = np.random.default_rng(0)
    for _ in range(30):
        x, y = np.arange(20, 320), np.linspace(*rng.uniform(28, 32, 2), 300)
        image = np.zeros((60, 340))
        image[np.rint(y).astype(int), x] = 1
        assert_found(detect_raster_lines(image), [[[20, y[0]], [319, y[-1]]]], 1.5)


def test_edges_are_found_but_not_at_nodata():
    rows, columns = np.indices((300, 300))
    image = np.clip(columns - 0.3 * rows - 100 + 0.5, 0, 1) + np.random.default_rng(0).normal(0, 0.1, (300, 300))
    image[:, 250:] = np.nan
    found = detect_raster_lines(image)
    assert found.features == Features.EDGES
    assert_found(found, [[[100, 0], [189.7, 299]]], 3)


@pytest.mark.parametrize(("sign", "features"), [(1, Features.BRIGHT_LINES), (-1, Features.DARK_LINES)])
def test_of_alternating_rows_the_narrower_are_the_lines(sign, features):
    rows, columns = np.indices((200, 200))
    image = sign * ((columns + 0.3 * rows) % 12 < 4) + np.random.default_rng(0).normal(0, 0.3, (200, 200))
    assert detect_raster_lines(image).features == features


@pytest.mark.parametrize("features", Features)
def test_noise_has_no_lines(features):
    assert not len(detect_raster_lines(np.random.default_rng(0).normal(size=(400, 400)), features))


def test_lines_are_joined_across_the_seams_of_tiles(monkeypatch):
    monkeypatch.setattr(raster_detect, "TILE", 320)
    truth = [[[20, 30], [680, 560]], [[30, 400], [670, 380]]]
    image = sketches.ink(truth, (600, 700), 2) + np.random.default_rng(0).normal(0, 0.1, (600, 700))
    assert_found(detect_raster_lines(image), truth, 2)


def test_crossing_lines_are_neither_split_nor_doubled():
    surplus = 0
    for rng in map(np.random.default_rng, range(30)):
        points = sketches.points_on(rng, sketches.segments(rng, 8, 400), 50, clutter=300)
        surplus += max(len(detect_lines(points)) - 8, 0)
    assert surplus <= 1


@pytest.mark.parametrize("memory", [0.6, 1])
def test_every_long_edge_of_a_winding_drawn_road_is_a_line(memory):
    missed = []
    for rng in map(np.random.default_rng, range(10)):
        steps = rng.lognormal(2.7, 0.6, (40, 1)) * scenes.unit(lfilter([1], [1, -memory], rng.normal(0, 0.3, 40)))
        road = np.cumsum(steps, axis=0)
        middles = (road[1:] - steps[1:] / 2)[np.hypot(*steps[1:].T) > 20]
        missed += list(scenes.distances(middles, list(detect_lines(road, np.array([0, 40])).ends)) > 0.1)
    assert np.mean(missed) < 0.02


@pytest.mark.parametrize("count", [30, 400])
def test_the_edges_of_a_noisy_path_are_not_lines(count):
    truth = np.array([[[0, 0], [100, 0]], [[100, 5], [100, 80]]])
    path = np.concatenate([np.linspace(*ends, count) for ends in truth])
    path += np.random.default_rng(0).normal(0, 0.2, path.shape)
    assert_found(detect_lines(path, np.array([0, len(path)])), truth, 10)


def test_a_stroked_circle_has_no_lines():
    assert not len(detect_lines(100 * scenes.unit(np.linspace(0, 2 * np.pi, 73)), np.array([0, 73])))


@pytest.mark.parametrize("seed", range(3))
def test_lettering_is_no_edge_but_the_side_of_a_texture_is(seed):
    rng = np.random.default_rng(seed)
    stems = np.arange(30, 270, 4.0)[:, None] + rng.uniform(-2, 2, (60, 2))
    letters = np.dstack([stems, 50 + 0.2 * stems + [0, 10]])
    image = rng.normal(0, 0.02, (300, 300)) - sketches.ink(letters, (300, 300), 1.5)
    image[200:] += rng.normal(0.4, 0.25, (100, 300))
    long = detect_raster_lines(image, Features.EDGES, options=DetectOptions(min_length=80))
    assert_found(long, [[[0, 199.5], [299, 199.5]]], 8)


def test_a_row_of_letters_is_no_dark_line_but_dashes_and_dots_are():
    truth, exact = [[[30, 150], [270, 190]], [[30, 220], [270, 270]]], 0
    for rng in map(np.random.default_rng, range(10)):
        stems = np.arange(30, 270, 2.5)[:, None] + rng.uniform(-2, 2, (96, 2))
        ink = sketches.ink(np.dstack([stems, 50 + 0.2 * stems + [0, 5]]), (300, 300), 0.8)
        for ends, width, dash in zip(np.array(truth), (3, 4), (0.5, 0.01)):
            shares = (np.arange(30)[:, None] + [0, dash]) / (29 + dash)
            ink += sketches.ink(ends[0] + shares[..., None] * (ends[1] - ends[0]), (300, 300), width)
        found = detect_raster_lines(rng.normal(0, 0.02, (300, 300)) - ink, Features.DARK_LINES)
        exact += len(found) == 2 and scenes.separation(list(found.ends), list(np.array(truth))).max() < 5
    assert exact >= 9


def test_the_serifs_of_a_row_of_letters_are_no_line():
    false = 0
    for rng in map(np.random.default_rng, range(5)):
        x = np.arange(30, 170, 4.0)[:, None] + rng.uniform(-1, 1, (35, 1))
        stems, serifs = x + rng.uniform(-4, 4, (35, 1)) * [0, 1], x + np.array([-1.5, 1.5])
        letters = np.r_[np.dstack([stems, 50 + 0.2 * x + [0, 12]]), np.dstack([serifs, 50 + 0.2 * serifs])]
        image = rng.normal(0, 0.02, (150, 200)) - sketches.ink(letters, (150, 200))
        false += len(detect_raster_lines(image, Features.DARK_LINES, options=DetectOptions(min_length=30)))
    assert not false


@pytest.mark.parametrize("seed", range(3))
def test_closed_corners_share_their_vertices_exactly(seed):
    rng = np.random.default_rng(seed)
    sides = np.array([[0, 200], [200, 200 + 120j], [200 + 120j, 120j], [120j, 0], [90, 90 + 120j]]) - 100 - 60j
    sides = sides * np.exp(1j * rng.uniform(0, 7)) + 150 + 150j
    drawn = sides + rng.uniform(6, 12, (5, 2)) * (sides[:, ::-1] - sides) / np.abs(np.diff(sides))
    image = sketches.ink(np.dstack([drawn.real, drawn.imag]), (300, 300), 2) + rng.normal(0, 0.05, (300, 300))
    assert len(np.unique(detect_raster_lines(image).ends @ [1, 1j])) == 10
    closed = detect_raster_lines(image, options=DetectOptions(close_corners=True))
    corners, degrees = np.unique(closed.ends @ [1, 1j], return_counts=True)
    assert sorted(degrees) == [2, 2, 2, 2, 3, 3]
    assert np.abs(corners[:, None] - sides.ravel()).min(axis=1).max() < 0.3


@pytest.mark.parametrize(("is_drawn", "noise"), [(True, 0.05), (False, 0.05), (False, 0.5)])
def test_a_side_too_short_to_be_a_line_closes_a_parcel_if_it_is_drawn(is_drawn, noise):
    right = 0
    for rng in map(np.random.default_rng, range(10)):
        sides = np.array([[-90, 90], [-50 + 9j, 50 + 9j], [-50, -50 + 9j], [50, 50 + 9j]])[: 2 + 2 * is_drawn]
        sides = sides * np.exp(1j * rng.uniform(0, 7)) + 100 + 100j
        image = sketches.ink(np.dstack([sides.real, sides.imag]), (200, 200), 1.5) + rng.normal(0, noise, (200, 200))
        closed = detect_raster_lines(image, options=DetectOptions(close_corners=True))
        degrees = sorted(np.unique(closed.ends @ [1, 1j], return_counts=True)[1])
        right += degrees == ([1, 1, 2, 2, 3, 3] if is_drawn else [1, 1, 1, 1])
    assert right >= 9


def test_sparse_lines_in_a_tangle_are_seldom_split_doubled_or_cut_short():
    extra = cut = 0
    for rng in map(np.random.default_rng, range(100, 200)):
        truth = sketches.segments(rng, 12, 500)
        found = detect_lines(sketches.points_on(rng, truth, 50, clutter=200))
        extra += abs(len(found) - len(truth))
        cut += sum(scenes.distances(scenes.samples([line], 5), list(found.ends)).max() > 25 for line in truth)
    assert extra <= 3
    assert cut <= 6


@pytest.mark.parametrize("start", [-100, 0], ids=["crossing", "fork"])
def test_lines_at_four_degrees_stay_two(start):
    wrong = 0
    for rng in map(np.random.default_rng, range(20)):
        turn = rng.uniform(0, 7)
        truth = [np.outer([start, start + 200], scenes.unit(turn + angle)) for angle in np.radians([0, 4])]
        found = detect_lines(sketches.points_on(rng, truth, 60, clutter=300))
        wrong += len(found) != 2 or found.lines.noise.max() > 0.8
    assert wrong <= 1
