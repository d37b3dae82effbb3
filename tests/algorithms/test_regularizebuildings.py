"""Regularize buildings, on footprints whose true shape is known."""

import footprints
import mosaics
import numpy as np
import pytest
import scenes
from footprints import PLANS, turns
from qgis.core import QgsGeometry, QgsProcessingException
from qgis_helpers import UTM, features, line_layer, paths, point_layer, run, transformed, wkt_layer

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def regularized(outlines, **parameters):
    result = run("regularizebuildings", wkt_layer([shape.asWkt() for shape in outlines]), **parameters)["OUTPUT"]
    shapes = [feature.geometry() for feature in features(result)]
    assert len(shapes) == len(outlines)
    assert all(shape.isGeosValid() for shape in shapes)
    return shapes


def village(plans, outline=footprints.masked):
    rng = np.random.default_rng(0)
    truth = footprints.polygons(footprints.village(rng, plans, 30))
    return truth, [outline(rng, shape) for shape in truth]


def has_same_turns(shape, truth, within):
    found, wanted = np.sort(turns(shape)), np.sort(turns(truth))
    return len(found) == len(wanted) and np.allclose(found, wanted, atol=within)


@pytest.mark.parametrize("outline", [footprints.masked, footprints.drawn])
@pytest.mark.parametrize("plan", PLANS)
def test_the_true_corners_come_back(plan, outline):
    truth, outlines = village([PLANS[plan]], outline)
    shapes = regularized(outlines)
    within, rate = (5, 0.5) if plan in ("oblique", "two wings") else (1e-4, 0.7)
    assert np.mean([has_same_turns(*pair, within) for pair in zip(shapes, truth)]) > rate
    before, after = (np.mean(list(map(footprints.overlap, own, truth))) for own in (outlines, shapes))
    assert after > before
    assert max(turns(shape).max() for shape in shapes) < 140


def test_a_diagonal_keeps_its_own_direction_when_not_allowed():
    shapes = regularized(village([PLANS["chamfered"]])[1], DIAGONALS=False)
    misses = [np.abs(turns(shape) - 45).min() for shape in shapes]
    assert 0.1 < np.median(misses) < 5


def test_tanks_become_circles_and_sheds_do_not():
    truth, outlines = village([5 * np.exp(2j * np.pi * np.arange(90) / 90), [0, 5, 5 + 5j, 5j]])
    shapes = regularized(outlines)
    assert np.mean([np.allclose(turns(shape), 10) for shape in shapes[::2]]) > 0.8
    assert np.mean([len(turns(shape)) == 4 for shape in shapes[1::2]]) > 0.8
    assert [s.area() for s in shapes[::2]] == pytest.approx([s.area() for s in truth[::2]], rel=0.1)
    assert max(len(turns(shape)) for shape in regularized(outlines, CIRCLES=False)) < 20


@pytest.mark.parametrize("seed", range(3))
def test_party_walls_stay_shared_and_become_square(seed):
    truth = mosaics.fields(np.random.default_rng(seed), 3, side=12, warp=0)
    shapes = regularized([QgsGeometry.fromWkt(wkt) for wkt in mosaics.traced(truth, 0.5)])
    union = QgsGeometry.unaryUnion(shapes)
    assert [part.numInteriorRings() for part in union.constParts()] == [0]
    assert sum(shape.area() for shape in shapes) == pytest.approx(union.area())
    assert [shape.area() for shape in shapes] == pytest.approx([144] * 9, rel=0.05)
    assert np.mean([np.count_nonzero(np.abs(turns(shape) - 90) < 1e-4) >= 4 for shape in shapes]) > 0.7


def test_masks_that_touch_raggedly_get_one_party_wall():
    rng, plan = np.random.default_rng(0), np.array(PLANS["rectangle"])
    houses = [footprints.village(np.random.default_rng(1), [plan + 10j * k], 10) for k in range(2)]
    shapes = regularized([footprints.masked(rng, shape) for shape in footprints.polygons(houses[0] + houses[1])])
    assert np.median([len(turns(shape)) for shape in shapes]) <= 7
    assert np.median([first.intersection(second).length() for first, second in zip(shapes, shapes[10:])]) > 10


def test_a_clean_building_only_loses_the_vertices_in_the_middle_of_its_walls():
    truth, _ = village(list(PLANS.values()))
    shapes = regularized([shape.densifyByCount(2) for shape in truth])
    assert [len(turns(shape)) for shape in shapes] == [len(turns(shape)) for shape in truth]
    assert max(shape.hausdorffDistance(own) for shape, own in zip(shapes, truth)) < 0.15


def test_angles_are_right_on_the_ground_in_degrees():
    outlines = paths(wkt_layer([shape.asWkt() for shape in village([PLANS["L"]])[1]]))
    layer = wkt_layer([mosaics.polygon_wkt(transformed(ring, UTM, "EPSG:4326")) for ring in outlines], "EPSG:4326")
    rings = [transformed(ring, "EPSG:4326", UTM) for ring in paths(run("regularizebuildings", layer)["OUTPUT"])]
    assert np.mean(np.abs(np.concatenate(list(map(turns, footprints.polygons(rings)))) - 90) < 0.01) > 0.9


def test_a_locked_corner_stays_and_the_rest_is_squared():
    house = scenes.ORIGIN + np.array([[0, 0], [20, 0.2], [20.1, 10], [-0.2, 10], [0, 0]])
    (shape,) = regularized(footprints.polygons([house]), LOCKS=point_layer(house[2:3]), NOISE=0.2)
    assert house[2].tolist() in [[point.x(), point.y()] for point in shape.vertices()]
    assert turns(shape) == pytest.approx([90] * 4)


@pytest.mark.parametrize("seed", range(3))
def test_patches_that_are_no_buildings_stay_a_valid_coverage(seed):
    patches = [QgsGeometry.fromWkt(wkt) for wkt in mosaics.land_cover(np.random.default_rng(seed), 40)]
    shapes = regularized(patches)
    assert sum(shape.area() for shape in shapes) == pytest.approx(QgsGeometry.unaryUnion(shapes).area())


def test_lines_are_refused():
    with pytest.raises(QgsProcessingException, match="has lines"):
        run("regularizebuildings", line_layer([[[0, 0], [9, 9]]]))


def test_a_clean_building_alone_keeps_its_steps():
    steps = [0, 12, 12 + 0.8j, 16 + 0.8j, 16, 30, 30 + 12j, 26 + 12j, 26 + 11j, 23 + 11j, 23 + 12j, 12j]
    rng = np.random.default_rng(0)
    for shape in footprints.polygons(footprints.village(rng, [steps], 5)):
        assert regularized([footprints.drawn(rng, shape, 0.005)])[0].hausdorffDistance(shape) < 0.05


def test_dense_outlines_are_regularized_among_many_clean_ones():
    rng = np.random.default_rng(0)
    truth = footprints.village(rng, [footprints.PLANS["L"]], 100)
    outlines = mosaics.digitized(rng, truth[:10], spacing=0.7, noise=0.15) + truth[10:]
    assert np.mean([len(turns(shape)) for shape in regularized(footprints.polygons(outlines))[:10]]) < 6.5
