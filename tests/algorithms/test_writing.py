"""Every output reaches every format whole, or the run fails."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import scenes
from osgeo import gdal
from qgis.core import (
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsRemappingSinkDefinition,
    QgsWkbTypes,
)
from qgis_helpers import TEMPORARY, UTM, Log, as_layer, column, features, paths, point_layer, run, saved, wkt_layer

OUTPUTS = ("OUTPUT", "SEGMENTS", "POINTS")
FORMATS = [".gpkg", ".shp", ".geojson", None]


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(0)
    xy = scenes.survey(rng, scenes.angular_road(rng, 3), blunders=0.05).points
    return point_layer(np.column_stack([xy, np.arange(len(xy))]), road=["Große Straße"] * len(xy))


def destinations(folder, suffix, prefix=""):
    return {name: str(folder / f"{prefix}{name}{suffix}") if suffix else TEMPORARY for name in OUTPUTS}


@pytest.mark.parametrize("suffix", FORMATS[:-1])
def test_files_hold_what_memory_holds(suffix, survey, tmp_path):
    memory, files = (
        run("pointstolines", survey, GROUP_EXPRESSION="road", **destinations(tmp_path, s)) for s in (None, suffix)
    )
    for name in OUTPUTS:
        assert as_layer(files[name]).crs().authid() == UTM
        assert np.concatenate(paths(files[name])) == pytest.approx(np.concatenate(paths(memory[name])), abs=1e-6)
        for field in memory[name].fields().names():
            assert column(files[name], field) == pytest.approx(column(memory[name], field))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_second_run_keeps_the_old_fields_beside_the_new(suffix, survey, tmp_path):
    first = run("pointstolines", survey, **destinations(tmp_path, suffix))
    second = run(
        "pointstolines", first["POINTS"], NOISE=100, GROUP_EXPRESSION="line_id", **destinations(tmp_path, suffix, "b")
    )
    assert column(second["POINTS"], "status_1") == column(first["POINTS"], "status")
    assert column(second["POINTS"], "chainage_1") == pytest.approx(column(first["POINTS"], "chainage_m"))
    assert "outlier" in column(second["POINTS"], "status_1")
    assert column(second["POINTS"], "status").count("outlier") < column(first["POINTS"], "status").count("outlier")
    assert column(second["OUTPUT"], "line_id_1") == column(second["OUTPUT"], "line_id") == [1]


def test_a_long_name_does_not_push_ours_out_of_a_shapefile(tmp_path):
    layer = point_layer([[0, 0], [3, 4]], chainage_m_old=[7.0, 8.0], STATUS=["a", "b"])
    points = run("pointstolines", layer, POINTS=str(tmp_path / "a.shp"))["POINTS"]
    assert [column(points, name) for name in ("chainage_m", "chainage_1", "STATUS_1")] == [[0, 5], [7, 8], ["a", "b"]]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_key_that_would_repeat(suffix, tmp_path):
    source = saved(wkt_layer(["MultiPoint ((0 0),(90 5),(120 80))"], fid=[5]), tmp_path / "in.gpkg")
    result = run("pointstolines", source, GROUP_EXPRESSION="fid", **destinations(tmp_path, suffix))
    name = "fid_1" if suffix == ".gpkg" else "fid"
    assert [column(result[output], name) for output in OUTPUTS] == [[5], [5, 5], [5, 5, 5]]


def test_a_key_that_stays_unique_is_kept(tmp_path):
    source = saved(point_layer([[0, 0], [3, 4]], fid=[5, 9]), tmp_path / "in.gpkg")
    assert column(run("pointstolines", source, POINTS=str(tmp_path / "a.gpkg"))["POINTS"], "fid") == [5, 9]


def test_fields_named_like_the_key_or_geometry_of_a_geopackage(tmp_path):
    layer = point_layer([[0, 0], [3, 4]], FID=["a", "a"], geom=["b", "c"])
    points = run("pointstolines", layer, POINTS=str(tmp_path / "a.gpkg"))["POINTS"]
    assert (column(points, "FID_1"), column(points, "geom_1")) == (["a", "a"], ["b", "c"])


@pytest.mark.parametrize(("suffix", "is_curved"), [(None, True), (".gpkg", True), (".shp", False), (".geojson", False)])
def test_arcs_are_true_curves_where_the_format_holds_them(suffix, is_curved, tmp_path):
    angles = np.linspace(0, 2, 120)
    xy = 200 * scenes.unit(angles) + np.random.default_rng(0).normal(0, 0.02, (120, 2))
    result = run(
        "pointstolines", point_layer(np.column_stack([xy, angles])), ARCS=True, **destinations(tmp_path, suffix)
    )
    for name in OUTPUTS[:2]:
        assert QgsWkbTypes.isCurvedType(features(result[name])[0].geometry().wkbType()) == is_curved
        x, y, z = np.concatenate(paths(result[name])).T
        assert np.hypot(x, y) == pytest.approx(200, abs=0.03)
        assert z == pytest.approx(np.arctan2(y, x), abs=0.01)


@pytest.mark.parametrize("count", [100, 5000])
def test_outputs_can_be_layers_of_the_geopackage_that_is_read(count, tmp_path):
    survey = point_layer(np.outer(np.arange(count), [3, 4]))
    path = saved(survey, tmp_path / "in.gpkg")
    tables = {name: f"ogr:dbname='{path}' table=\"{name}\" (geom)" for name in OUTPUTS}
    result = run("pointstolines", f"{path}|layername=in", **tables)
    assert len(features(result["POINTS"])) == len(features(f"{path}|layername=in")) == survey.featureCount()


@pytest.mark.parametrize("name", ["segmentpoints", "removeoutliers"])
@pytest.mark.parametrize("first", ["Point (0 0)", None, "Point EMPTY"])
def test_a_geopackage_is_copied_in_bulk_as_qgis_reads_it(name, first, tmp_path):
    count = 2500
    xy = np.outer(np.arange(count), [3, 4]) + np.random.default_rng(0).normal(0, 0.1, (count, 2))
    xy[50::100, 0] += 30
    cells = {
        "whole": [2**53 + 1, -3, None],
        "real": [0.1, np.inf, None],
        "flag": [True, False, None],
        "text": ["Große Straße", "", " ", None],
    }
    fields = {key: (values * count)[:count] for key, values in cells.items()}
    wkts = [first, *(f"Point ({x} {y})" for x, y in xy[1:].tolist())]
    path = saved(wkt_layer(wkts, **fields), tmp_path / "in.gpkg")
    if first is None:  # QGIS has saved it as an empty point
        stored = as_layer(path)
        stored.dataProvider().changeGeometryValues({1: QgsGeometry()})
    filtered = as_layer(path)
    filtered.setSubsetString("fid > 0")

    def row(feature):
        # Some versions of numpy round the last bit by where an array lies in memory.
        values = zip(feature.fields().names(), feature.attributes())
        own = [round(value, 7) if key.endswith("_m") and isinstance(value, float) else value for key, value in values]
        return repr(own), feature.geometry().asWkt()

    bulk, slow = (list(map(row, features(run(name, source)["OUTPUT"]))) for source in (path, filtered))
    assert bulk == slow
    assert len(bulk) == count - 25 * (name == "removeoutliers")


@pytest.mark.parametrize("suffix", [".gpkg", None])
@pytest.mark.parametrize("order", ["shot", "shot + 1"])
def test_a_view_without_a_key_is_copied(suffix, order, tmp_path):
    path = saved(point_layer(np.outer(np.arange(1500), [3, 4]), shot=range(1500)), tmp_path / "pts.gpkg")
    with closing(sqlite3.connect(path)) as package:
        package.executescript(
            "CREATE VIEW shots AS SELECT geom, shot FROM pts;"
            "INSERT INTO gpkg_contents (table_name, data_type, srs_id) VALUES ('shots', 'features', 32633);"
            "INSERT INTO gpkg_geometry_columns VALUES ('shots', 'geom', 'POINT', 32633, 0, 0);"
        )
    result = run("pointstolines", f"{path}|layername=shots", ORDER_EXPRESSION=order, **destinations(tmp_path, suffix))
    assert column(result["POINTS"], "shot") == list(range(1500))


@pytest.mark.parametrize("output", [*OUTPUTS, "REPORT"])
def test_an_unwritable_destination_fails(output, survey, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(QgsProcessingException) as error:
        run("pointstolines", survey, **{output: str(tmp_path / "file" / "a.gpkg")})
    assert "a.gpkg" in str(error.value)
    assert "Traceback" not in str(error.value)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".csv"])
def test_a_full_disk_fails(suffix, tmp_path):
    resource = pytest.importorskip("resource")
    if suffix == ".geojson" and int(gdal.VersionInfo()) < 3_09_0000:
        pytest.skip("this GDAL does not notice that a GeoJSON file was cut short")
    layer = point_layer(np.outer(np.arange(800), [1, 2]), note=["x" * 250] * 800)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, before[1]))
    try:
        with pytest.raises(QgsProcessingException, match="POINTS could not be written"):
            run("pointstolines", layer, POINTS=str(tmp_path / f"a{suffix}"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("percent", [0, 30, 80])
def test_a_cancelled_run_reports_no_success(percent, survey, tmp_path):
    log = Log()
    log.progressChanged.connect(lambda done: done >= percent and log.cancel())
    with pytest.raises(QgsProcessingException, match="cancelled"):
        run("pointstolines", survey, log, POINTS=TEMPORARY, REPORT=str(tmp_path / "a.html"))
    assert not Path(tmp_path / "a.html").exists()


def test_a_run_that_is_cancelled_while_it_copies_leaves_nothing_behind(tmp_path, capfd):
    source, log = saved(point_layer(np.outer(np.arange(5000), [3, 4])), tmp_path / "in.gpkg"), Log()
    log.progressChanged.connect(lambda done: done >= 85 and log.cancel())
    threads = threading.active_count()
    with pytest.raises(QgsProcessingException, match="cancelled"):
        run("pointstolines", source, log, POINTS=TEMPORARY)
    assert threading.active_count() <= threads
    assert "ERROR" not in capfd.readouterr().err


@pytest.mark.parametrize("suffix", [*FORMATS, ".sqlite", ".fgb"])
@pytest.mark.parametrize("keys", [None, [3, 5, 8, 20]])
def test_a_row_without_geometry_stays_without(suffix, keys, tmp_path):
    if suffix == ".fgb" and int(gdal.VersionInfo()) < 3_07_0000:
        pytest.skip("this GDAL leaves such rows out of a FlatGeobuf")
    layer = wkt_layer(["Point (0 0)", "Point (9 0)", None, "Point (9 9)"], **({"fid": keys} if keys else {}))
    source = saved(layer, tmp_path / "in.gpkg") if keys else layer
    if keys:  # QGIS has saved it as an empty point
        stored = as_layer(source)
        stored.dataProvider().changeGeometryValues({8: QgsGeometry()})
    points = run("pointstolines", source, **destinations(tmp_path, suffix))["POINTS"]
    assert [feature.hasGeometry() for feature in features(points)] == [True, True, False, True]


def test_appending_a_row_without_geometry_leaves_the_rows_before_it_alone(tmp_path):
    path = saved(point_layer([[1, 1], [2, 2], [3, 3]]), tmp_path / "old.gpkg")
    mapping, target = QgsRemappingSinkDefinition(), QgsProcessingOutputLayerDefinition(path)
    mapping.setDestinationFields(as_layer(path).fields())
    mapping.setDestinationWkbType(QgsWkbTypes.Type.Point)
    target.setRemappingDefinition(mapping)
    run("pointstolines", wkt_layer(["Point (0 0)", None, "Point (9 9)"]), POINTS=target)
    assert len(features(path)) == 6
    assert np.concatenate(paths(path)[:4]).tolist() == [[1, 1], [2, 2], [3, 3], [0, 0]]


@pytest.mark.parametrize("suffix", [".gpkg", None])
def test_thousands_of_points_keep_the_fields_of_their_own_row(suffix, tmp_path):
    """Rows of 0 to 6 points, so that some straddle the blocks in which they are read and written."""
    sizes = np.random.default_rng(0).integers(0, 7, 1200)
    row = np.repeat(np.arange(len(sizes)), sizes)
    members = [",".join(f"({x} 0)" for x in np.flatnonzero(row == own)) for own in range(len(sizes))]
    layer = wkt_layer([f"MultiPoint ({own})" if own else None for own in members], row=range(len(sizes)))
    points = run("pointstolines", layer, **destinations(tmp_path, suffix))["POINTS"]
    assert column(points, "row") == np.repeat(np.arange(len(sizes)), np.maximum(sizes, 1)).tolist()
    x = np.concatenate(paths(points))[:, 0]
    assert x.tolist() == list(range(len(row)))
    has_point = np.repeat(sizes > 0, np.maximum(sizes, 1))
    chainage = np.array(column(points, "chainage_m"), float)
    assert chainage[has_point] == pytest.approx(np.arange(len(row)), abs=0.01)
    assert np.isnan(chainage[~has_point]).all()
