"""Centrelines of masks, polygons and pairs of edges."""

import numpy as np
import pytest
import roadmasks
import scenes
from scipy import ndimage

from linewright.core import (
    Cancelled,
    FitOptions,
    InputError,
    Progress,
    edge_centrelines,
    mask_centrelines,
    polygon_centrelines,
)
from linewright.core.centrelines import chords, masks

pytestmark = pytest.mark.filterwarnings("error")
SIDE, SEEDS = 240, 10
SHAPE = (SIDE, SIDE)
THROUGH = [[-100, 0], [100, 0]]
BEND = [[-100, -30], [-30, 10], [40, 10], [90, -40]]


def scene(seed, paths, width=7, raggedness=0.5):
    rng = np.random.default_rng(seed)
    truth = roadmasks.turned(rng, paths, SIDE)
    return roadmasks.depth(truth, SHAPE, width) + roadmasks.ragged(rng, SHAPE, raggedness) > 0, truth


def lines_of(found):
    return list(found.fitted.geometry)


def nodes_of(found):
    """The places where lines end, and how many end exactly at each."""
    return np.unique(np.concatenate([line[[0, -1]] for line in lines_of(found)]), axis=0, return_counts=True)


def degrees_of(found):
    return sorted(nodes_of(found)[1])


def at(angle, length=100):
    return length * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])


def packed(paths):
    return np.concatenate(paths), np.cumsum([0, *map(len, paths)])


@pytest.mark.parametrize(("width", "raggedness", "most"), [(1.5, 0, 0.25), (3, 0, 0.2), (7, 0.5, 0.4), (24, 1, 0.9)])
def test_a_road_is_one_line_from_end_to_end(width, raggedness, most):
    errors, shortfalls = [], []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [BEND], width, raggedness)
        found = mask_centrelines(mask)
        assert found.width == pytest.approx([width], abs=0.6 + width / 20)
        errors.append(scenes.rms_error(lines_of(found), truth, 1))
        shortfalls += list(scenes.distances(truth[0][[0, -1]], lines_of(found)))
    assert np.mean(errors) < most
    assert np.mean(shortfalls) < 0.7 + width / 20


@pytest.mark.parametrize(
    ("arms", "within"), [((0, 90, 180), 0.7), ((0, 90, 180, 270), 0.5), ((0, 35, 180, 215), 1), ((0, 25, 180), 2)]
)
def test_arms_share_one_vertex_where_they_point(arms, within):
    misses = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [THROUGH, *([[0, 0], at(angle)] for angle in arms if angle % 180)])
        places, degrees = nodes_of(mask_centrelines(mask))
        is_right = sorted(degrees) == [1] * len(arms) + [len(arms)]
        misses.append(np.hypot(*(places[degrees.argmax()] - truth[1][0])) if is_right else np.inf)
    assert np.sort(misses)[-3] < within


def test_staggered_junctions_stay_two():
    paths = [THROUGH, [[-9, 0], [-9, 90]], [[9, 0], [9, -90]]]
    found = [degrees_of(mask_centrelines(scene(seed, paths)[0])) for seed in range(SEEDS)]
    assert found.count([1, 1, 1, 1, 3, 3]) >= SEEDS - 1


def test_a_footpath_beside_a_motorway_keeps_its_own_width():
    for seed in range(3):
        found = mask_centrelines(scene(seed, [THROUGH, [[0, 0], [0, 50], [60, 80]]], [30, 2.5], 0.1)[0])
        assert np.sort(found.width) == pytest.approx([2.5, 30, 30], abs=0.6)


def test_cars_leave_no_loops_but_a_roundabout_does():
    circle = 14 * scenes.unit(np.linspace(0, 2 * np.pi, 40))
    circle[-1] = circle[0]
    found = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [[[-110, 0], [-14, 0]], circle, [[14, 0], [110, 0]]], 9)
        cars = roadmasks.discs(scenes.samples(truth[::2], 20), 2, SHAPE)
        found.append(degrees_of(mask_centrelines(mask & ~cars)))
    assert found.count([1, 1, 3, 3]) >= SEEDS - 1


def test_a_ring_road_closes():
    square = [[-70, -70], [70, -70], [70, 70], [-70, 70], [-70, -70]]
    mask, truth = scene(0, [square])
    found = mask_centrelines(mask)
    assert degrees_of(found) == [2]
    assert scenes.rms_error(lines_of(found), truth, 1) < 0.6


@pytest.mark.parametrize(
    ("paths", "degrees"),
    [
        ([THROUGH], [1, 1]),
        ([[at(180), [0, 0], at(30)]], [1, 1]),
        ([THROUGH, [[0, 0], at(90)]], [1, 1, 1, 3]),
        ([THROUGH, [at(270), at(90)]], [1, 1, 1, 1, 4]),
    ],
)
def test_a_tree_is_bridged(paths, degrees):
    tree = roadmasks.discs([[SIDE / 2, SIDE / 2]], 9, SHAPE)
    found = [degrees_of(mask_centrelines(scene(seed, paths)[0] & ~tree)) for seed in range(SEEDS)]
    assert found.count(degrees) >= SEEDS - 1


@pytest.mark.parametrize("radius", [10, 20])
def test_a_tree_in_a_hairpin_is_bridged_along_the_bend(radius):
    hairpin = np.r_[[[-80, -radius]], radius * scenes.unit(np.linspace(-np.pi / 2, np.pi / 2, 40)), [[-80, radius]]]
    misses = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [hairpin])
        lines = lines_of(mask_centrelines(mask & ~roadmasks.discs([truth[0][12 + 2 * seed]], 6, SHAPE)))
        misses.append(scenes.separation(lines, truth).max() if len(lines) == 1 else np.inf)
    assert np.sort(misses)[-3] < 3.5  # half the width


@pytest.mark.parametrize(
    ("paths", "trees", "degrees"),
    [
        ([[at(180), [0, 0], at(90)]], [[0, 0]], [1, 1]),
        ([THROUGH], [[-21, 0], [0, 0], [21, 0]], [1, 1]),
        ([THROUGH, [[0, 0], at(90)]], [[12, 0]], [1, 1, 1, 3]),
        ([THROUGH, [[0, 0], at(90)]], [[0, 15]], [1, 1, 1, 3]),
        ([THROUGH, [at(270), at(90)]], [[0, 10]], [1, 1, 1, 1, 4]),
        ([[[-100, 6], [100, 6]], [[-100, -6], [100, -6]]], [[0, 6], [0, -6]], [1, 1, 1, 1]),
    ],
    ids=["corner", "avenue", "beside a T", "above a T", "beside a crossing", "both carriageways"],
)
def test_trees_leave_the_network_as_it_is(paths, trees, degrees):
    found = []
    for seed in range(SEEDS):
        crowns = roadmasks.discs(roadmasks.turned(np.random.default_rng(seed), [trees], SIDE)[0], 6, SHAPE)
        found.append(degrees_of(mask_centrelines(scene(seed, paths)[0] & ~crowns)))
    assert found.count(degrees) >= SEEDS - 1


def box(west, south, east, north):
    return np.array([[west, south], [east, south], [east, north], [west, north]])


@pytest.mark.parametrize(
    ("length", "breadth", "degrees"), [(4.5, 1.8, [1, 1]), (18, 2.5, [1, 1]), (30, 1, [1, 1, 3, 3])]
)
def test_a_vehicle_is_filled_but_a_median_is_not(length, breadth, degrees):
    rings = [box(-100, -8, 100, 8), box(0, -breadth / 2, length, breadth / 2)]
    assert degrees_of(polygon_centrelines(*packed(rings), np.array([False, True]))) == degrees


@pytest.mark.parametrize(("width", "breadth"), [(18, 3), (30, 10)])
def test_a_road_parts_just_before_a_median(width, breadth):
    for seed in range(SEEDS):
        median, (axis,) = scene(seed, [[[-30, 0], [30, 0]]], breadth, 0)
        places, degrees = nodes_of(mask_centrelines(scene(seed, [THROUGH], width)[0] & ~median))
        assert sorted(degrees) == [1, 1, 3, 3]
        assert scenes.distances(places[degrees == 3], [axis]).max() < 2 * width


def test_a_bus_by_the_kerb_leaves_no_spur():
    found = []
    for seed in range(SEEDS):
        bus = scene(seed, [[[0, 2.3], [16, 2.3]]], 2.5, 0)[0]
        found.append(degrees_of(mask_centrelines(scene(seed, [THROUGH], 10)[0] & ~bus)))
    assert found.count([1, 1]) >= SEEDS - 1


def test_carriageways_stay_apart_where_a_street_crosses():
    errors = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [[[-100, 5], [100, 5]], [[-100, -5], [100, -5]], [at(270), at(90)]], 7, 0.3)
        found = mask_centrelines(mask)
        errors.append(scenes.rms_error(lines_of(found), truth, 1) if degrees_of(found)[-2:] == [4, 4] else np.inf)
    assert np.sort(errors)[-2] < 0.4


def test_a_roundabout_stays_round():
    ring = 15 * scenes.unit(np.linspace(0, 2 * np.pi, 60))
    ring[-1] = ring[0]
    misses = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [ring, *([at(angle, 15), at(angle)] for angle in (0, 80, 180, 260))])
        places, degrees = nodes_of(mask_centrelines(mask))
        misses += list(scenes.distances(places[degrees > 2], truth[:1]))
    assert np.median(misses) < 1


def test_a_road_that_ends_on_a_bend_ends_in_its_middle():
    half = scenes.unit(np.linspace(0, np.pi, 200))
    (line,) = lines_of(polygon_centrelines(*packed([np.r_[50 * half, 44 * half[::-1]]]), np.zeros(1, bool)))
    assert np.abs(line[[0, -1]]) == pytest.approx(np.array([[47, 0], [47, 0]]), abs=0.3)


def test_a_tangle_of_streets_is_noded():
    crossings = 0
    for seed in range(SEEDS):
        streets = np.random.default_rng(seed).uniform(-80, 80, (30, 2, 2))
        lines = [line @ [1, 1j] for line in lines_of(mask_centrelines(scene(seed, streets, 3, 0.2)[0]))]
        start, step = np.concatenate([line[:-1] for line in lines]), np.concatenate(list(map(np.diff, lines)))
        before, after = (((own[:, None] - start) / step).imag for own in (start, start + step))
        straddles = (before * after < 0) & (np.minimum(abs(before), abs(after)) > 1e-9)
        crossings += (straddles & straddles.T).sum() // 2
    assert crossings <= 2  # among a thousand lines


@pytest.mark.parametrize(
    "paths",
    [
        [[[-100, 0], [-20, 0]], [[20, 0], [100, 0]]],
        [[[-100, 7], [-5, 7]], [[5, -7], [100, -7]]],
        [[[-100, 6], [0, 6]], [[-100, -6], [0, -6]]],
        [THROUGH, [[0, 12], [0, 100]]],
        [THROUGH, [[0, 10], [0, 100]], [[0, -10], [0, -100]]],
    ],
    ids=["far", "offset", "side by side", "dead end", "across a road"],
)
def test_nothing_else_is_bridged(paths):
    for seed in range(SEEDS):
        assert degrees_of(mask_centrelines(scene(seed, paths)[0])) == [1, 1] * len(paths)


def test_very_ragged_carriageways_make_no_u_turn_at_the_border():
    paths = [[[-200, 8], [200, 8]], [[-200, -8], [200, -8]]]
    assert sum(degrees_of(mask_centrelines(scene(seed, paths, 7, 1)[0])) != [1] * 4 for seed in range(30)) <= 1


def test_the_maximum_gap_rules():
    mask = scene(0, [[[-100, 0], [-20, 0]], [[20, 0], [100, 0]]])[0]
    assert [len(mask_centrelines(mask, options=FitOptions(max_gap=gap)).width) for gap in (36, 44)] == [2, 1]


def test_a_road_that_leaves_the_raster_at_a_slant_stays_straight():
    truth = [np.array([[-40.0, 100], [300, -20]])]
    found = lines_of(mask_centrelines(roadmasks.depth(truth, (120, 280), 9) > 0))
    assert scenes.distances(found[0], truth).max() < 0.5
    assert scenes.distances(np.array([[0, 85.9], [242, 0.5]]), found).max() < 2


def test_a_probability_places_the_line_within_a_twentieth_of_a_cell():
    truth = [np.array([[10, 30.3], [230, 30.3]])]
    found = mask_centrelines(1 / (1 + np.exp(-roadmasks.depth(truth, (60, SIDE), 6))))
    assert np.abs(lines_of(found)[0][:, 1] - 30.3).max() < 0.05


def test_every_coding_of_a_mask_gives_the_same_lines():
    mask = scene(0, [BEND])[0]
    classified = np.where(mask, 3 + np.indices(SHAPE)[0] % 2, 7 * (np.indices(SHAPE)[1] > 99))
    expected = lines_of(mask_centrelines(mask))[0]
    for image, classes in (
        (mask * np.uint8(255), ()),
        (np.where(mask, 1, np.nan), ()),
        (classified, (3, 4)),
        (~mask, ()),
        (np.where(ndimage.binary_dilation(mask, iterations=40), ~mask, np.nan), ()),
    ):
        assert lines_of(mask_centrelines(image, classes))[0] == pytest.approx(expected)
    with pytest.raises(InputError, match="0, 3, 4, 7"):
        mask_centrelines(classified)


def test_the_white_of_a_grey_drawing_is_not_traced():
    with pytest.raises(InputError, match="background"):
        mask_centrelines(ndimage.gaussian_filter(255.0 * ~scene(0, [THROUGH, BEND])[0], 1))


def test_strips_and_tiles_leave_no_seams(monkeypatch):
    rng = np.random.default_rng(0)
    streets = [np.array([[10, y], [1190, y + 20]]) for y in range(20, 200, 50)] + [np.array([[600, 5], [640, 215]])]
    mask = roadmasks.depth(streets, (220, 1200), 5) + roadmasks.ragged(rng, (220, 1200), 0.3) > 0
    whole = mask_centrelines(mask)
    monkeypatch.setattr(masks, "STRIP_PIXELS", 20_000)
    monkeypatch.setattr(chords, "TILE_SAMPLES", 100)
    tiled = mask_centrelines(mask)
    assert degrees_of(tiled) == degrees_of(whole) == [1] * 10 + [4] * 4
    assert scenes.rms_error(lines_of(tiled), streets, 1) < 0.25


@pytest.mark.parametrize("image", [np.zeros((50, 50)), np.ones((50, 50)), np.full((9, 9), np.nan), np.eye(1)])
def test_a_raster_without_a_road_is_refused(image):
    with pytest.raises(InputError):
        mask_centrelines(image)


def test_noise_does_not_break_it():
    for rng in map(np.random.default_rng, range(SEEDS)):
        found = mask_centrelines(roadmasks.ragged(rng, (90, 90), 1, rng.uniform(0.3, 3)) > rng.uniform(-0.5, 0.5))
        assert np.isfinite(found.fitted.geometry.vertices).all()
        assert (found.fitted.lines.length > 0).all()


def test_it_can_be_cancelled():
    with pytest.raises(Cancelled):
        mask_centrelines(scene(0, [BEND])[0], progress=Progress(is_cancelled=lambda: True))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_a_polygon_of_few_vertices(step, scale):
    ring = np.array([[-100, -4], [100, -4], [100, 4], [3, 4], [3, 80], [-3, 80], [-3, 4], [-100, 4]])[::step]
    origin = np.array([5e5, 6e6])
    found = polygon_centrelines(ring * scale + origin, np.array([0, 8]), np.array([False]))
    places, degrees = nodes_of(found)
    truth = np.array([[-100, 0], [100, 0], [0, 80], [0, 0]])
    assert np.abs((places - origin) / scale @ [1, 1j] - truth[:, None] @ [1, 1j]).min(axis=1).max() < 0.15
    assert sorted(degrees) == [1, 1, 1, 3]
    assert np.sort(found.width) / scale == pytest.approx([6, 8, 8], rel=0.01)


@pytest.mark.parametrize("offsets", [(-4, 4), (-10, -2, 2, 10)], ids=["road", "dual carriageway"])
def test_edges_in_any_direction(offsets):
    for rng in map(np.random.default_rng, range(4)):
        arcs = [(200 + offset) * scenes.unit(np.linspace(0, 1, rng.integers(30, 60))) for offset in offsets]
        found = edge_centrelines(*packed([arc[:: rng.choice([1, -1])] for arc in arcs]))
        truth = [(200 + offset) * scenes.unit(np.linspace(0, 1, 99)) for offset in np.reshape(offsets, (-1, 2)).mean(1)]
        assert found.width == pytest.approx([8] * len(truth), abs=0.1)
        assert scenes.rms_error(lines_of(found), truth, 1) < 0.12


def test_kerbs_round_a_junction():
    kerbs = [[[-100, -4], [100, -4]], [[-100, 4], [-3, 4], [-3, 80]], [[100, 4], [3, 4], [3, 80]]]
    found = edge_centrelines(*packed(kerbs))
    assert degrees_of(found) == [1, 1, 1, 3]
    assert scenes.rms_error(lines_of(found), [np.array(THROUGH), np.array([[0, 0], [0, 80]])], 1) < 0.1


def test_one_line_is_no_road():
    with pytest.raises(InputError, match="side by side"):
        edge_centrelines(*packed([THROUGH]))


def test_a_sharp_corner_keeps_its_tip():
    misses = []
    for seed in range(SEEDS):
        mask, truth = scene(seed, [[[-90, -30], [70, 0], [-90, 45]]])
        lines = lines_of(mask_centrelines(mask))
        misses.append(scenes.distances(truth[0][1:2], lines)[0] if len(lines) == 1 else np.inf)
    assert np.median(misses) < 3


def test_a_short_drive_has_a_line_and_a_sliver_none():
    rings = [box(0, 0, 200, 8), box(0, 50, 22, 58), box(0, 90, 40, 90.01)]
    found = polygon_centrelines(*packed(rings), np.zeros(3, bool))
    assert np.sort(found.fitted.lines.length) == pytest.approx([22, 200], abs=0.3)


def test_a_stream_survives_beside_a_lake():
    lake, stream = 1500 * scenes.unit(np.linspace(0, 6.2, 99)), box(0, 0, 500, 4) + 2000
    found = polygon_centrelines(*packed([lake, stream]), np.zeros(2, bool))
    assert found.width == pytest.approx([4], abs=0.01)
