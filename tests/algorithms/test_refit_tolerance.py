"""Refit lines and borders with a tolerance: a hard limit that keeps the topology."""

from pathlib import Path

import footprints
import mosaics
import numpy as np
import pytest
import scenes
from coverages import box, coverage, moves, refitted, shapes
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsVectorLayer,
)
from qgis_helpers import (
    line_geometry,
    line_layer,
    paths,
    run,
    transformed,
    wkt_layer,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_tolerance_holds_on_the_ground_in_degrees():
    river = scenes.river(np.random.default_rng(0), 500)
    layer = line_layer([transformed(river, "EPSG:32633", "EPSG:4326")], "EPSG:4326")
    (line,) = paths(run("refitlines", layer, TOLERANCE=20)["OUTPUT"])
    assert len(line) < 100
    assert 15 < scenes.distances(river, [transformed(line, "EPSG:4326", "EPSG:32633")]).max() < 20.2


def test_countries_stay_a_coverage():
    world = QgsVectorLayer(f"{Path(QgsApplication.pkgDataPath(), 'resources/data/world_map.gpkg')}|layername=countries")
    if not world.isValid():
        pytest.skip("this QGIS comes without the world map")
    benelux = world.materialize(QgsFeatureRequest().setFilterExpression("ISO_A2 IN ('BE', 'NL', 'LU', 'DE')"))
    assert sum(map(len, paths(refitted(benelux, TOLERANCE=5000)))) < 0.5 * sum(map(len, paths(benelux)))


def rough_layers(rng):
    rings = mosaics.digitized(rng, mosaics.fields(rng, 2))
    rings[0][10] += 3 * (rings[0][11] - rings[0][9]) @ [[0, 1], [-1, 0]] / 4  # a blunder, or a real corner
    return {"digitized": coverage(rings), "traced": wkt_layer(mosaics.land_cover(rng, 30, cell=4))}


@pytest.mark.parametrize("kind", ["digitized", "traced"])
@pytest.mark.parametrize("more", [{}, {"ARCS": True}, {"SQUARING_ANGLE": 20}, {"SHAPE": 2}])
@pytest.mark.parametrize("tolerance", [1, 6, 5000])
def test_the_tolerance_is_a_hard_limit_both_ways(kind, more, tolerance):
    layer = rough_layers(np.random.default_rng(tolerance))[kind]
    result = run("refitlines", layer, TOLERANCE=tolerance, **more)["OUTPUT"]
    assert all(shape.isGeosValid() for shape in shapes(result))
    for old, new in zip(paths(layer), paths(result)):
        assert line_geometry(old).hausdorffDistanceDensify(line_geometry(new), 0.25) <= tolerance + 0.002


def test_a_larger_tolerance_gives_fewer_vertices_on_staircases():
    layer = wkt_layer(mosaics.land_cover(np.random.default_rng(0), 100, grain=6))
    counts = [sum(map(len, paths(refitted(layer, TOLERANCE=own)))) for own in (None, 20, 50)]
    assert counts == sorted(set(counts), reverse=True)


def test_a_lone_square_stays_a_square_at_any_tolerance():
    layer = coverage([box(0, 0, 10)])
    assert moves(layer, refitted(layer, TOLERANCE=100)) < 1e-6


def test_an_overlap_survives_a_tolerance():
    bulge = scenes.ORIGIN + np.array([[0, 0], [100, 0], [100, 45], [103, 50], [100, 55], [100, 100], [0, 100], [0, 0]])
    first, second = shapes(run("refitlines", coverage([bulge, box(101, 0, 100)]), TOLERANCE=10)["OUTPUT"])
    assert first.intersection(second).area() > 0


@pytest.mark.parametrize("tolerance", [None, 30])
def test_smooth_output_has_no_sharp_turn(tolerance):
    angles = np.linspace(0, 2 * np.pi, 25 if tolerance is None else 400)
    ring = scenes.ORIGIN + (300 + 60 * np.sin(3 * angles))[:, None] * scenes.unit(angles)
    ring[-1] = ring[0]
    sharp, smooth = (shapes(refitted(coverage([ring]), TOLERANCE=tolerance, SHAPE=own))[0] for own in (0, 2))
    assert footprints.turns(smooth).max() < (0.5 if tolerance else 1) * footprints.turns(sharp).max()
    assert smooth.area() == pytest.approx(sharp.area(), rel=0.04)


@pytest.mark.parametrize("tolerance", [20, 80])
def test_coarse_polygons_misplace_less_than_simplify_coverage_with_as_many_vertices(tolerance):
    if not QgsApplication.processingRegistry().algorithmById("native:coveragesimplify"):
        pytest.skip("this QGIS has no Simplify coverage")
    rng, waves = np.random.default_rng(0), np.arange(2, 150)
    angles = np.linspace(0, 2 * np.pi, 1000)
    radius = 2000 + (400 / waves**1.3 * np.sin(np.outer(angles, waves) + rng.uniform(0, 7, len(waves)))).sum(axis=1)
    ring = scenes.ORIGIN + radius[:, None] * scenes.unit(angles)
    layer = coverage([np.r_[ring[:-1], ring[:1]]])

    def figures(result):
        return len(paths(result)[0]), shapes(result)[0].symDifference(shapes(layer)[0]).area()

    peers = [figures(run("native:coveragesimplify", layer, TOLERANCE=own)["OUTPUT"]) for own in (640, 320, 160, 80, 40)]
    count, misplaced = figures(refitted(layer, TOLERANCE=tolerance))
    assert misplaced < 0.9 * np.exp(np.interp(np.log(count), *np.log(peers).T))


@pytest.mark.parametrize("seed", range(5))
def test_islands_stay_off_a_coast_that_is_generalized(seed):
    rng, x = np.random.default_rng(seed), np.linspace(0, 2000, 400)
    coast = np.column_stack([x, 40 * np.sin(x / 30)])
    land = scenes.ORIGIN + np.r_[coast, [[2000, -500], [0, -500]], coast[:1]]
    bays = 30 * np.pi * (1.5 + 2 * np.arange(10))
    refitted(coverage([land, *(box(bay, rng.uniform(-25, 20), 4) for bay in bays)]), TOLERANCE=100)
