"""The centreline tools and closed corners, through Processing."""

import numpy as np
import pytest
import roadmasks
import scenes
import sketches
from osgeo import gdal
from qgis.core import QgsGeometry, QgsProcessingException, QgsProcessingFeedback
from qgis_helpers import (
    TEMPORARY,
    UTM,
    column,
    features,
    line_geometry,
    line_layer,
    paths,
    point_layer,
    raster_file,
    run,
    saved,
    transformed,
    wkt_layer,
)

ORIGIN = np.array([500_000, 6_000_000])
TEE = [np.array([[10.0, 30], [190, 50]]), np.array([[100.0, 40], [90, 130]])]
TRUTH = [path + ORIGIN for path in TEE]
SOUTH_UP = (ORIGIN[0] - 0.5, 1, 0, ORIGIN[1] - 0.5, 0, 1)


def paved(path, width=8):
    return line_geometry(path).buffer(width / 2, 8, QgsGeometry.EndCapStyle.Flat, QgsGeometry.JoinStyle.Round, 2)


@pytest.fixture(params=["rastercentrelines", "polygoncentrelines"])
def tool(request, tmp_path):
    """Runs one of the two tools on roads 8 m wide."""

    def tool(roads, feedback=None, **parameters):
        if request.param == "rastercentrelines":
            source = raster_file(tmp_path / "mask.tif", 1.0 * (roadmasks.depth(roads, (200, 200), 8) > 0), SOUTH_UP)
        else:
            source = wkt_layer([None, *(paved(road + ORIGIN).asWkt() for road in roads)])
        return run(request.param, source, feedback, **parameters)

    return tool


def test_a_junction_with_every_output(tool):
    feedback, reports = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(reports.append)
    result = tool(TEE, feedback, SEGMENTS=TEMPORARY, REPORT=TEMPORARY)
    assert result["LINE_COUNT"] == 3
    assert column(result["OUTPUT"], "width_m") == pytest.approx([8] * 3, abs=0.2)
    assert scenes.rms_error(paths(result["OUTPUT"]), TRUTH, 1) < 0.1
    assert reports == sorted(reports)
    assert reports[-1] == 100


def test_arcs_and_a_tolerance(tool):
    bend = np.r_[[[10, 20]], [90, 100] + 80 * scenes.unit(np.linspace(-np.pi / 2, 0, 60)), [[170, 190]]]
    segments = tool([bend], ARCS=True, SEGMENTS=TEMPORARY)["SEGMENTS"]
    assert column(segments, "kind") == ["straight", "arc", "straight"]
    assert column(segments, "radius_m")[1] == pytest.approx(80, abs=1)
    (fine,), (coarse,) = (paths(tool([bend], TOLERANCE=tolerance)["OUTPUT"]) for tolerance in (None, 2))
    assert len(coarse) < len(fine)
    assert scenes.distances(bend + ORIGIN, [coarse]).max() < 2.3


def test_the_kind_of_line(tool):
    bend = [100, 20] + 80 * scenes.unit(np.linspace(0, np.pi, 90))
    (straights,), (smooth,) = (paths(tool([bend], SHAPE=shape)["OUTPUT"]) for shape in (1, 2))
    assert not np.array_equal(straights, smooth)
    assert scenes.rms_error([smooth], [bend + ORIGIN], 1) < 0.25


def test_a_cancelled_run_reports_no_success(tool):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda done: done >= 30 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="cancelled"):
        tool(TEE, feedback)


def test_a_class_of_a_paletted_raster_in_degrees(tmp_path):
    classes = np.where(roadmasks.depth(TEE, (140, 200), 8) > 0, 3, np.indices((140, 200))[1] // 70)
    dataset = gdal.GetDriverByName("GTiff").Create(source := str(tmp_path / "classes.tif"), 200, 140)
    dataset.SetProjection("EPSG:4326")
    dataset.SetGeoTransform((15, 2e-5, 0, 60, 0, -1e-5))
    colours = gdal.ColorTable()
    colours.CreateColorRamp(0, (0, 0, 0), 3, (90, 200, 10))
    dataset.GetRasterBand(1).SetColorTable(colours)
    dataset.GetRasterBand(1).WriteArray(classes)
    del dataset
    with pytest.raises(QgsProcessingException, match="several classes"):
        run("rastercentrelines", source)
    for wrong, cause in ("road", "must be numbers"), ("9", "of that class"):
        with pytest.raises(QgsProcessingException, match=cause):
            run("rastercentrelines", source, CLASSES=wrong)
    found = run("rastercentrelines", source, CLASSES="3; 8")["OUTPUT"]
    assert column(found, "width_m") == pytest.approx([8 * 1.115] * 3, abs=0.2)
    assert scenes.rms_error([(path - [15, 60]) / [2e-5, -1e-5] - 0.5 for path in paths(found)], TEE, 1) < 0.1


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3857"])
def test_edge_lines_in_pieces(crs):
    edges = [[[0, 4], [90, 4]], [[200, 4], [90, 4]], [[0, -4], [200, -4]]]
    found = run("polygoncentrelines", line_layer([transformed(edge + ORIGIN, UTM, crs) for edge in edges], crs))[
        "OUTPUT"
    ]
    (line,) = paths(found)
    assert np.sort(transformed(line, crs, UTM) - ORIGIN, axis=0) == pytest.approx(np.array([[0, 0], [200, 0]]), abs=0.2)
    assert column(found, "width_m") == pytest.approx([8], abs=0.02)


def test_an_invalid_polygon_is_mended():
    found = run("polygoncentrelines", wkt_layer(["Polygon ((0 0, 99 0, 99 6, 50 6, 50 30, 50 6, 0 6, 0 0))"]))["OUTPUT"]
    assert column(found, "length_m") == pytest.approx([99], abs=0.3)


@pytest.mark.parametrize(
    ("wkts", "cause"),
    [
        (["Polygon ((0 0, 9 0, 9 9, 0 9, 0 0))"], "long and narrow"),
        (["LineString (0 0, 9 9)"], "side by side"),
        (["LineString (0 0, 0 0)"], "dissolved"),
    ],
)
def test_what_has_no_centreline_is_refused(wkts, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("polygoncentrelines", wkt_layer(wkts))


@pytest.mark.parametrize("suffix", [".shp", ".fgb"])
def test_a_file_that_is_cut_short_is_refused(suffix, tmp_path):
    path = tmp_path / f"roads{suffix}"
    saved(wkt_layer([paved([[0, y], [99, y]]).asWkt() for y in range(0, 900, 30)]), path)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(QgsProcessingException, match="damaged"):
        run("polygoncentrelines", str(path))


def test_points_are_refused():
    with pytest.raises(QgsProcessingException, match="Points to lines"):
        run("polygoncentrelines", point_layer([[0, 0], [1, 1]]))


def test_closed_corners_polygonize(tmp_path):
    strokes = [[[28, 21], [172, 39]], [[180, 48], [170, 132]], [[161, 139], [18, 121]], [[11, 112], [19, 28]]]
    source = raster_file(tmp_path / "plan.tif", sketches.ink([*strokes, [[99, 38], [91, 122]]], (160, 200), 2))
    for closed, parcels in (False, 0), (True, 2):
        lines = run("detectrasterlines", source, CLOSE_CORNERS=closed)["OUTPUT"]
        assert len(features(run("native:polygonize", lines)["OUTPUT"])) == parcels


def test_a_hairline_crack_between_two_lanes_is_closed():
    lanes = ["Polygon ((0 0, 99 0, 99 3, 0 3, 0 0))", "Polygon ((0 3, 99 3.0001, 99 6, 0 6, 0 3))"]
    assert column(run("polygoncentrelines", wkt_layer(lanes))["OUTPUT"], "width_m") == pytest.approx([6], abs=0.01)
