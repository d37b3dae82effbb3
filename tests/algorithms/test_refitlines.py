"""Refit lines and borders, judged by GEOS."""

from pathlib import Path

import footprints
import mosaics
import numpy as np
import pytest
import scenes
from mosaics import polygon_wkt
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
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
    line_geometry,
    line_layer,
    paths,
    point_layer,
    run,
    saved,
    transformed,
    wkt_layer,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def shapes(layer):
    return [feature.geometry() for feature in features(layer)]


def overlap_and_holes(layer):
    union = QgsGeometry.unaryUnion(shapes(layer))
    overlap = sum(shape.area() for shape in shapes(layer)) / union.area() - 1
    return round(overlap, 9), sum(part.numInteriorRings() for part in union.constParts())


def refitted(layer, **parameters):
    """The result, checked to be the same valid coverage."""
    result = run("refitlines", layer, **parameters)["OUTPUT"]
    assert [feature.attributes() for feature in features(result)] == [f.attributes() for f in features(layer)]
    assert all(shape.isGeosValid() and not shape.isEmpty() for shape in shapes(result))
    (overlap, holes), (old_overlap, old_holes) = map(overlap_and_holes, (result, layer))
    assert overlap == old_overlap
    assert holes <= old_holes
    return result


def coverage(rings, crs="EPSG:32633"):
    return wkt_layer([polygon_wkt(ring) for ring in rings], crs, name=[f"lot {k}" for k in range(len(rings))])


def angles(ring):
    sides = np.diff(ring[:, :2] @ [1, 1j])
    return np.degrees(np.abs(np.angle(sides / np.roll(sides, 1))))


@pytest.mark.parametrize("seed", range(3))
def test_digitized_parcels_get_their_corners_back(seed):
    rng = np.random.default_rng(seed)
    truth = mosaics.fields(rng)
    rings = paths(refitted(coverage(mosaics.digitized(rng, truth))))
    assert scenes.rms_error(rings, truth) < 0.12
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


def test_a_network_stays_connected():
    rng = np.random.default_rng(0)
    centre = scenes.ORIGIN
    arms = mosaics.digitized(rng, [np.array([centre, centre + 200 * scenes.unit(np.array(a))]) for a in (0, 2, 4)])
    lines = paths(run("refitlines", line_layer([np.r_[arms[0][:0:-1], arms[1]], arms[2]]))["OUTPUT"])
    assert list(map(len, lines)) == [3, 2]
    assert lines[0][1].tolist() == lines[1][0].tolist() == pytest.approx(centre, abs=0.3)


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


def moves(before, after):
    return np.array([old.hausdorffDistanceDensify(new, 0.1) for old, new in zip(shapes(before), shapes(after))])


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


def box(west, south, side):
    return scenes.ORIGIN + [west, south] + side * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])


def test_a_lone_square_stays_a_square_at_any_tolerance():
    layer = coverage([box(0, 0, 10)])
    assert moves(layer, refitted(layer, TOLERANCE=100)) < 1e-6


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


@pytest.mark.parametrize("seed", range(5))
def test_islands_stay_off_a_coast_that_is_generalized(seed):
    rng, x = np.random.default_rng(seed), np.linspace(0, 2000, 400)
    coast = np.column_stack([x, 40 * np.sin(x / 30)])
    land = scenes.ORIGIN + np.r_[coast, [[2000, -500], [0, -500]], coast[:1]]
    bays = 30 * np.pi * (1.5 + 2 * np.arange(10))
    refitted(coverage([land, *(box(bay, rng.uniform(-25, 20), 4) for bay in bays)]), TOLERANCE=100)


def test_a_layer_too_large_to_judge_whole_is_judged_alike():
    rng = np.random.default_rng(0)
    clean, noisy = facades(rng, 1000), [ring - [0, 9000] for ring in mosaics.digitized(rng, mosaics.fields(rng, 20))]
    result = paths(run("refitlines", coverage(clean + noisy))["OUTPUT"])
    assert np.mean([np.array_equal(old, new) for old, new in zip(clean, result)]) > 0.99
    assert np.mean([len(ring) < 8 for ring in result[len(clean) :]]) > 0.9
