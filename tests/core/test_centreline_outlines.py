"""Centrelines of polygons, and of pairs of edges."""

import numpy as np
import pytest
import scenes
from roadmasks import THROUGH, degrees_of, lines_of, nodes_of

from linewright.core import (
    InputError,
    edge_centrelines,
    polygon_centrelines,
)

pytestmark = pytest.mark.filterwarnings("error")


def packed(paths):
    return np.concatenate(paths), np.cumsum([0, *map(len, paths)])


def box(west, south, east, north):
    return np.array([[west, south], [east, south], [east, north], [west, north]])


@pytest.mark.parametrize(
    ("length", "breadth", "degrees"), [(4.5, 1.8, [1, 1]), (18, 2.5, [1, 1]), (30, 1, [1, 1, 3, 3])]
)
def test_a_vehicle_is_filled_but_a_median_is_not(length, breadth, degrees):
    rings = [box(-100, -8, 100, 8), box(0, -breadth / 2, length, breadth / 2)]
    assert degrees_of(polygon_centrelines(*packed(rings), np.array([False, True]))) == degrees


def test_a_road_that_ends_on_a_bend_ends_in_its_middle():
    half = scenes.unit(np.linspace(0, np.pi, 200))
    (line,) = lines_of(polygon_centrelines(*packed([np.r_[50 * half, 44 * half[::-1]]]), np.zeros(1, bool)))
    assert np.abs(line[[0, -1]]) == pytest.approx(np.array([[47, 0], [47, 0]]), abs=0.3)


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


def test_a_short_drive_has_a_line_and_a_sliver_none():
    rings = [box(0, 0, 200, 8), box(0, 50, 22, 58), box(0, 90, 40, 90.01)]
    found = polygon_centrelines(*packed(rings), np.zeros(3, bool))
    assert np.sort(found.fitted.lines.length) == pytest.approx([22, 200], abs=0.3)


def test_a_stream_survives_beside_a_lake():
    lake, stream = 1500 * scenes.unit(np.linspace(0, 6.2, 99)), box(0, 0, 500, 4) + 2000
    found = polygon_centrelines(*packed([lake, stream]), np.zeros(2, bool))
    assert found.width == pytest.approx([4], abs=0.01)


@pytest.mark.parametrize("opening", [0.02, 0.1, 0.3, 1])
def test_a_median_that_tapers_to_a_hair_gives_one_fork(opening):
    for rng in map(np.random.default_rng, range(8)):
        half, tip = opening / 2, rng.uniform(-20, 20)
        side = np.array([200 + 1j * half, 300 + 20j, 299 + 27j, 199 + 1j * (7 + half), tip + 7j, -200 + 7j])
        ring = np.r_[tip, side, side[::-1].conj()] * np.exp(1j * rng.uniform(0, 7))
        found = polygon_centrelines(np.column_stack([ring.real, ring.imag]), np.array([0, 13]), np.array([False]))
        assert degrees_of(found) == [1, 1, 1, 3]


@pytest.mark.parametrize("median", [0.1, 0.3, 1])
def test_carriageways_that_end_side_by_side_make_no_hairpin(median):
    rings = [box(-200, -7, 200, 0), box(-200, median, 200, median + 7)]
    assert degrees_of(polygon_centrelines(*packed(rings), np.zeros(2, bool))) == [1, 1, 1, 1]


def lanes():
    """Nine blocks of 17 m between lanes of 3 m, and a lone drive."""
    blocks = [box(x, y, x + 17, y + 17) for x in (3, 23, 43) for y in (3, 23, 43)]
    return [box(0, 0, 63, 63), *blocks, box(100, 0, 116, 3)], [False] + [True] * 9 + [False]


@pytest.mark.parametrize(("width", "length"), [(30, 5000), (200, 5000), (30, 90_000)])
def test_a_far_river_changes_nothing(width, length):
    rings, is_hole = lanes()
    alone = lines_of(polygon_centrelines(*packed(rings), np.array(is_hole)))
    both = lines_of(polygon_centrelines(*packed([box(900, 0, 900 + width, length), *rings]), np.r_[False, is_hole]))
    assert len(both) == len(alone) + 1 == 22
    assert scenes.separation([line for line in both if line[0, 0] < 800], alone).max() < 0.1


def test_lanes_that_join_a_river_stay():
    rings, is_hole = lanes()
    rings[0] = np.array([[0, 0], [63, 0], [63, 20], [90, 20], [90, -2000], [120, -2000]])
    rings[0] = np.r_[rings[0], [[120, 2000], [90, 2000], [90, 23], [63, 23], [63, 63], [0, 63]]]
    found = polygon_centrelines(*packed(rings[:-1]), np.array(is_hole[:-1]))
    assert degrees_of(found) == [1] * 2 + [3] * 8 + [4] * 5


@pytest.mark.parametrize(("turn", "last"), [(45, 8), (60, 12), (80, 18)])
def test_a_road_that_bends_just_before_its_end_ends_in_the_middle_of_its_cap(turn, last):
    ahead, mitre = np.exp(1j * np.radians(turn)), 5j - 5 * np.tan(np.radians(turn / 2))
    ring = np.array([-100 - 5j, -mitre, ahead * (last - 5j), ahead * (last + 5j), mitre, -100 + 5j])
    (line,) = lines_of(polygon_centrelines(*packed([np.column_stack([ring.real, ring.imag])]), np.zeros(1, bool)))
    assert np.abs(line[[0, -1]] @ [1, 1j] - ahead * last).min() < 1


@pytest.mark.parametrize("slant", [1, 3, 5])
def test_a_road_that_is_cut_at_a_slant_stays_straight(slant):
    ring = [[-slant, -5], [100 + slant, -5], [100 - slant, 5], [slant, 5]]
    assert np.abs(lines_of(polygon_centrelines(*packed([ring]), np.zeros(1, bool)))[0][:, 1]).max() < 0.1
