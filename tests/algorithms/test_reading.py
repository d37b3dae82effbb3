"""Geometry of every kind, and the two ways of reading a source."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
import scenes
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis_helpers import TEMPORARY, Log, column, features, paths, point_layer, run, saved, wkt_layer

from linewright.gis.reading import blocks, limits, rows
from linewright.gis.reading.shapes import shapes_of

needs_bulk = pytest.mark.skipif(
    int(gdal.VersionInfo()) < blocks.MIN_BULK_GDAL, reason="this GDAL is never read in bulk"
)
KEYS = {"GROUP_EXPRESSION": "road", "ORDER_EXPRESSION": "shot"}


def parsed(*wkts):
    return shapes_of([bytes(QgsGeometry.fromWkt(wkt).asWkb()) for wkt in wkts])


def test_parts_and_rings_are_told_apart():
    shapes = parsed("MultiPolygon (((0 0,9 0,0 9,0 0),(1 1,2 1,1 2,1 1)),((20 0,29 0,20 9,20 0)))", "", "Point (5 6)")
    assert shapes.offsets.tolist() == [0, 4, 8, 12, 13]
    assert (shapes.row.tolist(), shapes.ring.tolist()) == ([0, 0, 0, 2], [0, 1, 0, 0])
    assert shapes.dimension.tolist() == [2, 2, 2, 0]
    assert shapes.xy[[4, 12]].tolist() == [[1, 1], [5, 6]]


def test_mixed_ordinates():
    shapes = parsed("PointZ (1 2 3)", "PointM (4 5 6)", "LineStringZM (0 0 7 8, 1 1 9 10)", "Point25D (1 1 11)")
    np.testing.assert_equal(shapes.z, [3, np.nan, 7, 9, 11])
    np.testing.assert_equal(shapes.m, [np.nan, 6, 8, 10, np.nan])


def test_curves_are_stroked():
    shapes = parsed("GeometryCollection (CircularString (-5 0, 0 5, 5 0), Point (7 7))")
    assert shapes.offsets[1] > 20
    assert np.hypot(*shapes.xy[:-1].T) == pytest.approx(5)
    assert shapes.xy[-1].tolist() == [7, 7]


@pytest.fixture(scope="module")
def survey():
    """Three shuffled roads with heights, NULLs and rows without geometry."""
    rng = np.random.default_rng(0)
    roads = [scenes.survey(rng, scenes.angular_road(rng, 10), blunders=0.02).points for _ in range(3)]
    xy, road = np.concatenate(roads), np.repeat([0, 1, 2], list(map(len, roads)))
    order = rng.permutation(len(xy)).tolist()
    return wkt_layer(
        [None if k % 97 == 0 else f"PointZ ({xy[k, 0]} {xy[k, 1]} {k / 50})" for k in order],
        road=[[7, 0, None][road[k]] for k in order],
        name=[["Große Straße", "Ring", None][road[k]] for k in order],
        shot=[None if k % 89 == 0 else k for k in order],
        sd=[None if k % 83 == 0 else 1 + k % 2 / 4 for k in order],
        pin=[k % 201 == 100 for k in order],
    )


@pytest.fixture
def bulk_reads(monkeypatch):
    """For each run, whether it read in bulk."""
    seen = []

    def watched(*arguments):
        found = blocks.file_blocks(*arguments)
        seen.append(found is not None)
        return found

    monkeypatch.setattr(rows, "file_blocks", watched)
    return seen


def everything(source, **parameters):
    result = run("pointstolines", source, POINTS=TEMPORARY, **parameters)
    outputs = features(result["OUTPUT"]) + features(result["POINTS"])
    return [(bytes(feature.geometry().asWkb()), feature.attributes()) for feature in outputs]


def both_ways(source, monkeypatch, **parameters):
    first = everything(source, **parameters)
    monkeypatch.setattr(blocks, "BULK_DRIVERS", set())
    return first, everything(source, **parameters)


@needs_bulk
@pytest.mark.parametrize(("suffix", "group"), [(".gpkg", "road"), (".gpkg", "name"), (".shp", "name")])
def test_bulk_reading_equals_the_feature_loop(suffix, group, survey, tmp_path, monkeypatch, bulk_reads):
    more = {"ACCURACY_EXPRESSION": "sd", "HOLD_EXPRESSION": "pin", "ORDER_EXPRESSION": "shot"}
    bulk, loop = both_ways(saved(survey, tmp_path / f"a{suffix}"), monkeypatch, GROUP_EXPRESSION=group, **more)
    assert bulk_reads == [True, False]
    assert bulk == loop


@needs_bulk
def test_bulk_reading_of_a_table(survey, tmp_path, monkeypatch, bulk_reads):
    table = run("native:addxyfields", survey, CRS=survey.crs(), OUTPUT=str(tmp_path / "a.csv"))["OUTPUT"]
    bulk, loop = both_ways(table, monkeypatch, GROUP_EXPRESSION="name", ORDER_EXPRESSION="shot")
    assert bulk_reads == [True, False]
    assert bulk == loop


@needs_bulk
@pytest.mark.parametrize("order", ["time", "fid"])
def test_bulk_reading_of_times_and_keys(order, survey, tmp_path, monkeypatch, bulk_reads):
    timed = {"FIELD_NAME": "time", "FIELD_TYPE": 5, "FORMULA": "datetime_from_epoch(1700000000000 + 100 * shot)"}
    ordered = run("native:orderbyexpression", survey, EXPRESSION="shot")["OUTPUT"]
    path = run("native:fieldcalculator", ordered, OUTPUT=str(tmp_path / "a.gpkg"), **timed)["OUTPUT"]
    bulk, loop = both_ways(path, monkeypatch, GROUP_EXPRESSION="road", ORDER_EXPRESSION=order)
    assert bulk_reads == [True, False]
    assert bulk == loop


@needs_bulk
@pytest.mark.parametrize("suffix", [".gpx", ".gpkg", ".fgb"])
def test_bulk_reading_of_a_log(suffix, tmp_path, monkeypatch, bulk_reads):
    """The clock goes back an hour on the way, and some fixes lack a time or a height."""
    rng, fixes = np.random.default_rng(0), []
    for k, (x, y) in enumerate([15, 48] + scenes.survey(rng, scenes.angular_road(rng, 40)).points % 1e5 * 1e-5):
        zone = timezone(timedelta(hours=2 if k < 600 else 1))
        moment = f"<time>{datetime.fromtimestamp(1.7e9 + 1.5 * k, zone).isoformat()}</time>" * (k % 97 > 0)
        fixes.append(f'<trkpt lat="{y}" lon="{x}">{f"<ele>{k / 50}</ele>" * (k % 89 > 0)}{moment}</trkpt>')
    text = f'<gpx version="1.1"><trk><trkseg>{"".join(fixes[:900])}</trkseg><trkseg>{"".join(fixes[900:])}'
    (tmp_path / "a.gpx").write_text(f"{text}</trkseg></trk></gpx>")
    path, log = str(tmp_path / f"a{suffix}"), Log()
    if suffix != ".gpx":
        gdal.VectorTranslate(path, str(tmp_path / "a.gpx"), layers=["track_points"], dim="XY")
    bulk, loop = both_ways(path, monkeypatch, ORDER_EXPRESSION="time", feedback=log)
    assert bulk_reads == [suffix != ".gpx" or int(gdal.VersionInfo()) >= blocks.MIN_TEXT_TIMES_GDAL, False]
    assert bulk == loop
    assert log.text.count("gives the times") == 2


@pytest.fixture
def layer(survey, tmp_path):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(saved(survey, tmp_path / "a.gpkg")))
    yield layer
    QgsProject.instance().removeAllMapLayers()


def test_a_selection_is_obeyed(layer):
    layer.selectByExpression("road = 7")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    result = run("pointstolines", selected, POINTS=TEMPORARY, **KEYS)
    assert column(result["OUTPUT"], "road") == [7]
    assert sorted(column(result["POINTS"], "fid")) == sorted(layer.selectedFeatureIds())
    assert run("pointstolines", layer.id(), **KEYS)["LINE_COUNT"] == 3


def test_a_filter_and_a_limit_are_obeyed(layer):
    limited = QgsProcessingFeatureSourceDefinition(layer.id(), False, 500)
    assert run("pointstolines", limited, POINTS=TEMPORARY, **KEYS)["POINTS"].featureCount() == 500
    layer.setSubsetString("road = 0")
    assert column(run("pointstolines", layer, **KEYS)["OUTPUT"], "road") == [0]


def test_unsaved_edits_are_seen(layer):
    layer.startEditing()
    layer.deleteFeatures([feature.id() for feature in layer.getFeatures("road = 0")])
    for shot in (1, 2):
        feature = QgsFeature(layer.fields())
        feature["road"], feature["shot"] = 9, shot
        feature.setGeometry(QgsGeometry.fromWkt(f"PointZ ({shot} 0 0)"))
        layer.addFeature(feature)
    result = run("pointstolines", layer, POINTS=TEMPORARY, **KEYS)
    assert column(result["OUTPUT"], "road") == [7, 9, None]
    assert result["POINTS"].featureCount() == layer.featureCount()
    layer.rollBack()


def test_a_crs_override_is_obeyed(layer, monkeypatch):
    metres = column(run("pointstolines", layer, **KEYS)["OUTPUT"], "length_m")
    layer.setCrs(QgsCoordinateReferenceSystem("PROJ:+proj=tmerc +x_0=152400 +datum=WGS84 +units=ft"))
    feet = column(run("pointstolines", layer, **KEYS)["OUTPUT"], "length_m")
    assert feet == pytest.approx(np.multiply(metres, 0.3048), rel=1e-3)
    bulk, loop = both_ways(layer, monkeypatch, **KEYS)
    assert bulk == loop


def test_every_row_and_every_part_is_accounted_for():
    wkts = ["MultiPoint ((0 0),(100 10))", None, "MultiPoint ((130 90))", "MultiPoint EMPTY", "MultiPoint ((5 5))"]
    log = Log()
    result = run("pointstolines", wkt_layer(wkts, road=list("aaaab")), log, GROUP_EXPRESSION="road", POINTS=TEMPORARY)
    assert paths(result["OUTPUT"])[0].tolist() == [[0, 0], [100, 10], [130, 90]]
    assert column(result["POINTS"], "status") == ["used", "used", "unused", "used", "unused", "unused"]
    assert column(result["POINTS"], "line_id") == [1, 1, None, 1, None, None]
    assert result["SKIPPED_COUNT"] == 3
    assert "without coordinates, which are skipped: 2" in log.text
    assert "for a line: 1, such as b" in log.text


def test_input_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VERTICES", 3)
    for source in (point_layer(np.eye(4, 2)), wkt_layer(["LineString (0 0,1 0,1 1,2 1)"])):
        with pytest.raises(QgsProcessingException, match="more than 3 points"):
            run("pointstolines", source)


def test_the_order_of_a_flatgeobuf_index_is_not_taken_as_walked(tmp_path):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        road = scenes.survey(rng, scenes.angular_road(rng))
        lines = run("pointstolines", saved(point_layer(road.points), tmp_path / f"{seed}.fgb"))["OUTPUT"]
        assert column(lines, "length_m") == pytest.approx([scenes.length([road.truth])], rel=0.01)


@pytest.mark.parametrize("count", [300, 1500])
@pytest.mark.parametrize(("suffix", "cut"), [(".shp", ".dbf"), (".shp", ".shp"), (".fgb", ".fgb")])
def test_a_file_that_is_cut_short_is_refused(count, suffix, cut, tmp_path):
    path = saved(point_layer(np.outer(np.arange(count), [1, 2]), n=range(count)), tmp_path / f"a{suffix}")
    data = (tmp_path / f"a{cut}").read_bytes()
    (tmp_path / f"a{cut}").write_bytes(data[: len(data) * 7 // 8])
    with pytest.raises(QgsProcessingException, match="damaged"):
        run("fitline", path)


def test_a_flatgeobuf_without_an_index_may_have_rows_without_geometry(tmp_path):
    wkts = [None if k == 7 else f"Point ({k} {2 * k})" for k in range(1200)]
    path = str(tmp_path / "a.fgb")
    gdal.VectorTranslate(path, saved(wkt_layer(wkts), tmp_path / "a.gpkg"), layerCreationOptions=["SPATIAL_INDEX=NO"])
    assert paths(run("pointstolines", path)["OUTPUT"])[0] == pytest.approx(np.array([[0, 0], [1199, 2398]]))


@pytest.mark.parametrize("is_selection", [False, True])
def test_the_layer_may_be_removed_during_the_run(is_selection, layer, tmp_path):
    layer.selectAll()
    source, count, log = QgsProcessingFeatureSourceDefinition(layer.id(), is_selection), layer.featureCount(), Log()
    log.progressChanged.connect(lambda _: QgsProject.instance().removeAllMapLayers())
    result = run("pointstolines", source, log, POINTS=str(tmp_path / "b.gpkg"), REPORT=TEMPORARY, **KEYS)
    assert not QgsProject.instance().mapLayers()
    assert len(features(result["POINTS"])) == count


@pytest.mark.parametrize("text", ["road + 0", "attribute($currentfeature, 'ro' || 'ad')", "eval('road')"])
def test_an_expression_sees_the_fields_that_it_needs(text, layer):
    result = run("pointstolines", layer.id(), GROUP_EXPRESSION=text, ORDER_EXPRESSION="shot")
    assert column(result["OUTPUT"], "group") == [0, 7, None]
