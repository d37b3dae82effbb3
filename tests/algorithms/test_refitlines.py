"""Refit lines and borders as a tool: the features that it takes, its options and its outputs."""

import mosaics
import numpy as np
import pytest
import scenes
from coverages import box, coverage, moves, overlap_and_holes, refitted, shapes
from mosaics import polygon_wkt
from qgis.core import (
    QgsApplication,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis_helpers import (
    TEMPORARY,
    Log,
    column,
    features,
    paths,
    point_layer,
    run,
    saved,
    transformed,
    wkt_layer,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def angles(ring):
    sides = np.diff(ring[:, :2] @ [1, 1j])
    return np.degrees(np.abs(np.angle(sides / np.roll(sides, 1))))


def test_parts_holes_z_and_m_are_kept():
    rng = np.random.default_rng(0)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    truth = [scenes.ORIGIN + corner + side * square for corner, side in ((0, 300), (100, 100), (400, 100))]
    outer, hole, other = (np.c_[ring, ring[:, 0] - 5e5, 0 * ring[:, 0] + 7] for ring in mosaics.digitized(rng, truth))
    parts = [QgsGeometry.fromWkt(wkt) for wkt in (polygon_wkt(outer, hole), polygon_wkt(other))]
    rings = paths(refitted(wkt_layer([QgsGeometry.collectGeometry(parts).asWkt()])))
    assert len(rings) == 3
    assert max(map(len, rings)) <= 13  # a corner may get a break of grade on either side
    vertices = np.concatenate(rings)
    assert vertices[:, 2] == pytest.approx(vertices[:, 0] - 5e5, abs=2)
    assert set(vertices[:, 3]) == {7}


def test_snapping_joins_borders_that_were_digitized_twice():
    rng = np.random.default_rng(0)
    layer = coverage([mosaics.digitized(rng, [ring], noise=0.2)[0] for ring in mosaics.fields(rng, 2)])
    assert overlap_and_holes(layer)[1] > 10
    assert overlap_and_holes(run("refitlines", layer, SNAP_DISTANCE=1.5)["OUTPUT"]) == (0, 0)


def test_squaring_changes_only_the_nearly_right_angles():
    house = scenes.ORIGIN + np.array([[0, 0], [20, 0.5], [20.3, 10], [10, 16], [-0.4, 10], [0, 0]])
    (ring,) = paths(refitted(coverage([house]), SQUARING_ANGLE=5))
    assert angles(ring)[:2] == pytest.approx([90, 90], abs=1e-6)
    assert angles(ring)[2:] == pytest.approx(angles(house)[2:], abs=3.5)


def test_arcs_are_shared_true_curves():
    ring = (
        scenes.ORIGIN
        + 60 * scenes.unit(np.linspace(0, 2 * np.pi, 150))
        + np.random.default_rng(0).normal(0, 0.1, (150, 2))
    )
    ring[-1] = ring[0]
    frame = scenes.ORIGIN + np.array([[-99, -99], [99, -99], [99, 99], [-99, 99], [-99, -99]])
    result = run(
        "refitlines", wkt_layer([polygon_wkt(ring), polygon_wkt(frame, ring[::-1])]), ARCS=True, SEGMENTS=TEMPORARY
    )
    island, sea = shapes(result["OUTPUT"])
    assert island.asWkt().startswith("CurvePolygon")
    assert island.area() + sea.area() == pytest.approx(198**2)
    radii = [radius for radius in column(result["SEGMENTS"], "radius_m") if radius]
    assert np.median(radii) == pytest.approx(60, rel=0.01)


def test_an_invalid_feature_is_named_and_copied():
    rng, log = np.random.default_rng(0), Log()
    bow_tie = np.array([[0, 0], [9, 9], [9, 0], [0, 9], [0, 0]]) + scenes.ORIGIN - 900
    result = run("refitlines", coverage([*mosaics.digitized(rng, mosaics.fields(rng, 1)), bow_tie]), log)
    assert "Feature 2 has invalid geometry" in log.text
    assert paths(result["OUTPUT"])[1].tolist() == bow_tie.tolist()
    assert result["SKIPPED_COUNT"] == 1


def test_points_are_refused():
    with pytest.raises(QgsProcessingException, match="no lines or polygons"):
        run("refitlines", point_layer([[0, 0], [1, 1]]))


@pytest.mark.parametrize("wkt", ["CompoundCurve((0 0,10 0,20 5))", "MultiSurface(Polygon((0 0,10 0,20 5,0 0)))"])
def test_a_curve_type_without_an_arc_is_read(wkt):
    layer = wkt_layer([wkt])
    assert paths(run("refitlines", layer)["OUTPUT"])[0].tolist() == paths(layer)[0].tolist()


def multipart(*wkts):
    return QgsGeometry.collectGeometry([QgsGeometry.fromWkt(own) for own in wkts]).asWkt()


def test_small_islands_and_holes_go_where_that_opens_no_gap():
    mainland = polygon_wkt(box(0, 0, 100), box(10, 10, 5), box(30, 30, 5), box(50, 50, 20))
    island, enclave, neighbour = (polygon_wkt(own) for own in (box(200, 0, 5), box(30, 30, 5), box(100, 0, 5)))
    wkts, log = [multipart(mainland, island), multipart(enclave), multipart(neighbour)], Log()
    layer = wkt_layer(wkts, name=["country", "enclave", "neighbour"])
    result = run("refitlines", layer, log, MIN_AREA=30, CHANGES=TEMPORARY)
    assert column(result["OUTPUT"], "name") == ["country", "neighbour"]
    assert [shape.area() for shape in shapes(result["OUTPUT"])] == pytest.approx([100**2 - 20**2, 25])
    assert column(result["CHANGES"], "d_area_m2") == pytest.approx([25, -25, 0])
    assert column(result["CHANGES"], "n_left_out") == [3, 1, 0]
    assert "Features below the least area, which are left out: 1, such as 2." in log.text
    with pytest.raises(QgsProcessingException, match="Nothing is as large"):
        run("refitlines", layer, MIN_AREA=1e6)


@pytest.mark.parametrize("parameters", [{}, {"TOLERANCE": 30}])
def test_changes_are_those_that_geos_measures(parameters):
    rng, log = np.random.default_rng(0), Log()
    layer = coverage(mosaics.digitized(rng, mosaics.fields(rng)))
    result = run("refitlines", layer, log, CHANGES=TEMPORARY, **parameters)
    gains = [new.area() - old.area() for old, new in zip(shapes(layer), shapes(result["OUTPUT"]))]
    assert column(result["CHANGES"], "move_m") == pytest.approx(moves(layer, result["OUTPUT"]), rel=0.1)
    assert column(result["CHANGES"], "d_area_m2") == pytest.approx(gains, abs=1e-3)
    assert column(result["CHANGES"], "name") == column(layer, "name")
    assert f"Largest move: {max(column(result['CHANGES'], 'move_m')):.4g} m" in log.text


@pytest.mark.parametrize("parameters", [{}, {"TOLERANCE": 30}, {"SQUARING_ANGLE": 20}, {"SNAP_DISTANCE": 1}])
def test_locked_vertices_stay(parameters):
    rng, log = np.random.default_rng(0), Log()
    rings = mosaics.digitized(rng, mosaics.fields(rng, 2))
    monuments = np.array([rings[0][0], rings[0][15], rings[3][50]])
    places = transformed(np.r_[monuments + 0.05, [scenes.ORIGIN + 5000]], "EPSG:32633", "EPSG:4326")
    result = refitted(coverage(rings), feedback=log, LOCKS=point_layer(places, "EPSG:4326"), **parameters)
    assert set(map(tuple, monuments)) <= set(map(tuple, np.concatenate(paths(result))))
    assert "lock a vertex: 3. With no vertex within 1 m: 1." in log.text


@pytest.fixture
def districts(tmp_path):
    """A traced coverage in the project, with one feature on its edge selected."""
    wkts = mosaics.traced(mosaics.fields(np.random.default_rng(1)), 5)
    layer = QgsVectorLayer(saved(wkt_layer(wkts, name=list(map(str, range(len(wkts))))), tmp_path / "in.gpkg"))
    QgsProject.instance().addMapLayer(layer)
    layer.selectByIds([1])
    yield layer
    layer.rollBack()
    QgsProject.instance().removeMapLayer(layer.id())


@pytest.mark.parametrize("name", ["refitlines", "regularizebuildings"])
def test_a_selection_keeps_the_borders_that_it_shares(districts, name):
    selection = QgsProcessingFeatureSourceDefinition(districts.id(), True)
    result = run(name, selection, SEGMENTS=TEMPORARY, CHANGES=TEMPORARY)
    (shape,), (old, *others) = shapes(result["OUTPUT"]), shapes(districts)
    assert shape.constGet().nCoordinates() < 0.9 * old.constGet().nCoordinates()
    assert overlap_and_holes(wkt_layer([own.asWkt() for own in (shape, *others)])) == overlap_and_holes(districts)
    assert column(result["CHANGES"], "feature_id") == [1]
    assert name != "refitlines" or set(column(result["SEGMENTS"], "feature_a")) == {1}


@pytest.mark.parametrize("name", ["refitlines", "regularizebuildings"])
def test_a_layer_is_edited_in_place_in_one_step_to_undo(districts, name):
    from processing.gui.AlgorithmExecutor import execute_in_place_run

    def state():
        return {own["name"]: (own["fid"], own.geometry().asWkt()) for own in features(districts)}

    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"linewright:{name}")
    context, before, faults = QgsProcessingContext(), state(), overlap_and_holes(districts)
    context.setProject(QgsProject.instance())
    assert not algorithm.supportInPlaceEdit(point_layer([[0, 0]]))
    assert execute_in_place_run(algorithm, {"INPUT": districts}, context, raise_exceptions=True)[0]
    edited = state()
    assert [key for key in before if edited[key] != before[key]] == ["0"]
    assert overlap_and_holes(districts) == faults
    districts.undoStack().undo()
    assert state() == before
    districts.undoStack().redo()
    assert districts.commitChanges()
    assert [state()[key][0] for key in before] == [own[0] for own in before.values()]


def test_a_feature_that_snapping_would_flatten_stays_and_is_named():
    strip = scenes.ORIGIN + np.array([[10.2, 0], [10.8, 0], [10.8, 10], [10.2, 10], [10.2, 0]])
    layer, log = coverage([box(0, 0, 10), strip]), Log()
    result = run("refitlines", layer, SNAP_DISTANCE=1, feedback=log)["OUTPUT"]
    assert moves(layer, result)[1] == 0
    assert all(shape.isGeosValid() for shape in shapes(result))
    assert "snapping would have ruined" in log.text
