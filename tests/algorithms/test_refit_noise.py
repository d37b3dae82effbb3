"""Refit lines and borders removes noise and staircases, and leaves what is clean."""

import footprints
import mosaics
import numpy as np
import pytest
import scenes
from coverages import coverage, moves, refitted, shapes
from qgis.core import (
    QgsGeometry,
)
from qgis_helpers import (
    Log,
    line_layer,
    paths,
    run,
    wkt_layer,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_digitized_parcels_get_their_corners_back():
    for rng in map(np.random.default_rng, range(30)):
        truth = mosaics.fields(rng)
        rings = paths(refitted(coverage(mosaics.digitized(rng, truth))))
        assert scenes.rms_error(rings, truth) < 0.125
        assert np.mean(list(map(len, rings))) < 5.7


@pytest.mark.parametrize("grid", [{}, {"height": 3, "angle": 0.4}], ids=["square cells", "turned, oblong cells"])
def test_staircases_are_recognized_and_their_t_junctions_noded(grid):
    errors, log = [], Log()
    for truth in (mosaics.fields(np.random.default_rng(seed)) for seed in range(12)):
        stairs = wkt_layer(mosaics.traced(truth, 5, **grid))
        errors.append([scenes.rms_error(paths(own), truth) for own in (refitted(stairs, feedback=log), stairs)])
    assert np.mean(np.divide(*np.transpose(errors))) < 0.25
    assert "Cell size of the staircases: 5 m" in log.text


@pytest.mark.parametrize("parameters", [{}, {"TOLERANCE": 40}, {"SQUARING_ANGLE": 20}])
def test_nested_patches_and_single_cells_survive(parameters):
    layer = wkt_layer(mosaics.land_cover(np.random.default_rng(0), 50))
    result = refitted(layer, **parameters)
    assert [shape.area() for shape in shapes(result)] == pytest.approx([s.area() for s in shapes(layer)], rel=0.26)
    assert sum(map(len, paths(result))) < 0.8 * sum(map(len, paths(layer)))


def test_clean_parcels_stay_as_they_are():
    layer = coverage(mosaics.fields(np.random.default_rng(0)))
    assert [ring.tolist() for ring in paths(refitted(layer))] == [ring.tolist() for ring in paths(layer)]


def test_a_network_stays_connected():
    rng = np.random.default_rng(0)
    centre = scenes.ORIGIN
    arms = mosaics.digitized(rng, [np.array([centre, centre + 200 * scenes.unit(np.array(a))]) for a in (0, 2, 4)])
    lines = paths(run("refitlines", line_layer([np.r_[arms[0][:0:-1], arms[1]], arms[2]]))["OUTPUT"])
    assert list(map(len, lines)) == [3, 2]
    assert lines[0][1].tolist() == lines[1][0].tolist() == pytest.approx(centre, abs=0.3)


def facades(rng, count):
    """Clean rings with corners at uneven steps: bays, a sawtooth, a curved front and an oblique side."""
    rings = []
    for k in range(count):
        bays = np.repeat(np.cumsum(rng.uniform(1, 6, 8)), 2) + 1j * rng.uniform(0.3, 2) * np.tile([0, 1, 1, 0], 4)
        teeth = 50 + 0.5 * (np.arange(6) % 2) + 1j * np.cumsum(rng.uniform(2, 4, 6))
        front = 30 + 25j + 15 * np.exp(1j * np.sort(rng.uniform(0.2, 2.5, 6)))
        ring = np.r_[0, bays, teeth, front, rng.uniform(-9, 9) + 20j, 0] * np.exp(1j * rng.uniform(0, 7)) + 150 * k
        rings.append(scenes.ORIGIN + np.column_stack([ring.real, ring.imag]))
    return rings


def test_clean_facades_stay_as_they_are_alone_or_beside_noisy_parcels():
    rng = np.random.default_rng(0)
    rings = facades(rng, 40)
    noisy = [ring - [0, 3000] for ring in mosaics.digitized(rng, mosaics.fields(rng))]
    for layer in rings, rings[:1], rings + noisy:
        result = paths(refitted(coverage(layer)))
        assert all(np.array_equal(old, new) for old, new in zip(rings, result))
    assert np.mean(list(map(len, result[len(rings) :]))) < 6


@pytest.mark.parametrize("seed", range(3))
def test_stretches_too_short_to_show_their_noise_take_that_of_the_layer(seed):
    rng = np.random.default_rng(seed)
    truth = mosaics.fields(rng, 4)
    assert np.mean(list(map(len, paths(refitted(coverage(mosaics.digitized(rng, truth, spacing=25))))))) < 7


@pytest.mark.parametrize("seed", range(3))
def test_right_angles_do_not_hide_the_noise_along_walls(seed):
    rng = np.random.default_rng(seed)
    truth = footprints.village(rng, [0.7 * np.array(footprints.PLANS[name]) for name in ("rectangle", "L", "U")], 6)
    result = paths(refitted(coverage(mosaics.digitized(rng, truth, spacing=1, noise=0.03))))
    assert sum(map(len, result)) < 1.1 * sum(map(len, truth))


def test_a_long_last_edge_is_no_outlier():
    rng = np.random.default_rng(0)
    line = scenes.ORIGIN + np.r_[np.outer(np.arange(60), [3, 0]) + rng.normal(0, 0.2, (60, 2)), [[400, 90]]]
    (result,) = paths(run("refitlines", line_layer([line]))["OUTPUT"])
    assert len(result) < 6
    assert result[-1] == pytest.approx(line[-1], abs=1)


@pytest.mark.parametrize("parameters", [{}, {"TOLERANCE": 15}])
def test_a_frame_stays_exactly_straight_where_staircases_meet_it(parameters):
    x, y = np.meshgrid(np.arange(80), np.arange(60))
    labels = 1 + (y > 0.3 * x + 15) + 2 * (x > 50 - 0.4 * y)
    layer = wkt_layer(mosaics.polygonized(labels.astype(np.int32), (5e5, 5, 0, 5e6, 0, -5)))
    result = refitted(layer, **parameters)
    frame = QgsGeometry.unaryUnion(shapes(result))
    assert frame.hausdorffDistance(QgsGeometry.unaryUnion(shapes(layer))) < 1e-6
    assert max(map(len, paths(result))) < 8


def test_a_line_shorter_than_a_millimetre_at_a_junction_stays():
    lines = [[[0, 0], [-10, -20]], [[0, 0], [30, 5]], [[0, 0], [0, 0.0002]]]
    ends = [path[[0, -1]] for path in paths(run("refitlines", line_layer(lines))["OUTPUT"])]
    assert np.array(ends) == pytest.approx(np.array(lines), abs=0.001)


@pytest.mark.parametrize("end", [[400, 90], [300, 200], [177, 150], [100, 100], [200, 30]])
@pytest.mark.parametrize("way", [1, -1])
def test_a_long_edge_at_an_end_does_not_bend_the_rest(end, way):
    noisy = np.outer(np.arange(60), [3, 0]) + np.random.default_rng(0).normal(0, 0.2, (60, 2))
    line = scenes.ORIGIN + np.r_[noisy, [end]][::way]
    assert scenes.distances(line, paths(run("refitlines", line_layer([line]))["OUTPUT"])).max() < 1


def test_a_spike_goes_and_a_short_jog_stays():
    rng, is_gone, is_kept = np.random.default_rng(0), [], []
    for _ in range(20):
        line = scenes.ORIGIN + np.outer(np.arange(80), [10, 0]) + rng.normal(0, 0.3, (80, 2))
        line[[20, 60], 1] += 25, 5
        misses = scenes.distances(line[[20, 60]], paths(run("refitlines", line_layer([line]))["OUTPUT"]))
        is_gone.append(misses[0] > 20)
        is_kept.append(misses[1] < 2)
    assert np.mean(is_gone) > 0.9
    assert np.mean(is_kept) > 0.9


def test_a_junction_does_not_slide_along_lines_that_continue_each_other():
    rng = np.random.default_rng(0)
    corners = scenes.walk(np.full(200, 60), 0.3 + rng.normal(0, 0.01, 200))
    lines = mosaics.digitized(rng, [corners[k : k + 2] for k in range(200)], noise=0.3)
    ends = np.array([line[0] for line in paths(run("refitlines", line_layer(lines))["OUTPUT"])])
    assert np.hypot(*(ends - corners[:-1]).T).max() < 2.5


def test_long_rows_of_cells_keep_their_corners():
    x, y = np.meshgrid(np.arange(300), np.arange(60))
    labels = (x % 50 > 4) & (y > 4) & (y < 55 - np.abs(x % 50 - 27) * 0.6)
    layer = wkt_layer(mosaics.polygonized(labels.astype(np.int32), (5e5, 1, 0, 5e6, 0, -1)))
    result = refitted(layer)
    assert moves(layer, result).max() < 1
    assert max(footprints.turns(shape).max() for shape in shapes(result)) < 100


def test_a_layer_too_large_to_judge_whole_is_judged_alike():
    rng = np.random.default_rng(0)
    clean, noisy = facades(rng, 1000), [ring - [0, 9000] for ring in mosaics.digitized(rng, mosaics.fields(rng, 20))]
    result = paths(run("refitlines", coverage(clean + noisy))["OUTPUT"])
    assert np.mean([np.array_equal(old, new) for old, new in zip(clean, result)]) > 0.99
    assert np.mean([len(ring) < 8 for ring in result[len(clean) :]]) > 0.9


def test_t_junctions_are_found_across_the_strips_of_a_large_layer(monkeypatch):
    layer = wkt_layer(mosaics.land_cover(np.random.default_rng(0), 50))
    whole = paths(refitted(layer))
    monkeypatch.setattr("linewright.core.borders.noding.LEAST_STRIP", 1)
    assert [ring.tolist() for ring in paths(refitted(layer))] == [ring.tolist() for ring in whole]


def test_junctions_of_four_staircases_cost_no_accuracy():
    errors = []
    for truth in (mosaics.fields(np.random.default_rng(seed), 4) for seed in range(12)):
        errors.append(scenes.rms_error(paths(refitted(wkt_layer(mosaics.traced(truth, 5)))), truth))
    assert np.mean(errors) < 0.32


def drawn_roads(count, shortest, longest):
    """Straights with a bend of a few short edges between them."""
    rng, roads = np.random.default_rng(0), []
    for number in range(count):
        bend = rng.integers(1, 9)
        lengths = np.r_[rng.uniform(1, 9) * longest, rng.uniform(shortest, longest, bend), rng.uniform(1, 9) * longest]
        roads.append(
            scenes.walk(lengths, np.cumsum(rng.normal(0.2, 0.2, bend + 2))) + np.array([0, 40 * longest * number])
        )
    return line_layer(roads)


def test_a_given_noise_costs_a_clean_line_no_corner():
    layer = drawn_roads(300, 20, 90)
    assert moves(layer, run("refitlines", layer, NOISE=0.02)["OUTPUT"]).max() < 1  # a shallow bend may bow


def test_densified_and_rounded_lines_keep_their_corners():
    drawn = [shape.densifyByDistance(5).snappedToGrid(0.001, 0.001) for shape in shapes(drawn_roads(600, 1, 6))]
    layer = wkt_layer([shape.asWkt() for shape in drawn])
    assert moves(layer, run("refitlines", layer)["OUTPUT"]).max() < 0.02


def test_square_outlines_stay_as_they_are_among_many_noisy_ones():
    rng = np.random.default_rng(0)
    clean = footprints.village(rng, [0.4 * np.array(footprints.PLANS[name]) for name in ("L", "U")], 10)
    noisy = mosaics.digitized(rng, [ring - [0, 3000] for ring in facades(rng, 200)], spacing=3, noise=0.3)
    result = paths(run("refitlines", coverage(clean + noisy))["OUTPUT"])
    assert all(np.array_equal(old, new) for old, new in zip(clean, result))
