"""The best-fit line and the two detectors, through Processing."""

import numpy as np
import pytest
import scenes
import sketches
from osgeo import gdal
from qgis.core import QgsProcessingException
from qgis_helpers import TEMPORARY, Log, column, paths, point_layer, raster_file, run, transformed, wkt_layer

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
STROKES = np.array([[[30.2, 40.4], [260.6, 90.1]], [[60.3, 220.5], [200.2, 130.8]]])
METRES = {"EPSG:32633": (500_000, 2, 0, 5_500_000, 0, -2), "EPSG:4326": (15, 2e-5, 0, 60, 0, -2e-5)}


def test_cross_sections_become_lines_in_space():
    rng = np.random.default_rng(0)
    across = np.linspace(-6, 6, 9)
    sections = [np.column_stack([across, 0 * across + 20 * k, 100 + 0.025 * across]) for k in range(30)]
    points, order = np.concatenate(sections) + rng.normal(0, 0.002, (270, 3)), np.arange(270).reshape(30, 9).T.ravel()
    result = run(
        "fitline", point_layer(points[order], section=order // 9), GROUP_EXPRESSION="section", POINTS=TEMPORARY
    )
    assert column(result["OUTPUT"], "section") == list(range(30))
    assert np.array([line[[0, -1]] for line in paths(result["OUTPUT"])]) == pytest.approx(
        np.array(sections)[:, [0, -1]], abs=0.01
    )
    assert column(result["OUTPUT"], "azimuth") == pytest.approx([90] * 30, abs=0.05)
    assert column(result["POINTS"], "chainage_m") == pytest.approx(points[order, 0] + 6, abs=0.01)


def test_a_crowned_section_keeps_its_crown():
    across = np.linspace(-6, 6, 25)
    crown = 100 - 0.025 * np.abs(across)
    (line,) = paths(run("fitline", point_layer(np.column_stack([across, 0 * across, crown])))["OUTPUT"])
    assert line[:, 2] == pytest.approx(crown[[0, 12, -1]])


def test_held_points_out_of_line_are_located():
    with pytest.raises(QgsProcessingException, match=r"held.*at \d"):
        run("fitline", point_layer([[0, 0], [5, 1], [10, 0]]), HOLD_EXPRESSION="true")


def test_detected_lines_claim_their_points_in_degrees():
    rng = np.random.default_rng(0)
    truth = scenes.ORIGIN + sketches.segments(rng, 3, 500)
    points = transformed(sketches.points_on(rng, truth, clutter=200), "EPSG:32633", "EPSG:4326")
    result = run("detectlines", point_layer(points, "EPSG:4326"), POINTS=TEMPORARY)
    found = [transformed(line, "EPSG:4326", "EPSG:32633") for line in paths(result["OUTPUT"])]
    assert result["LINE_COUNT"] == 3
    assert np.median(scenes.separation(found, list(truth))) < 0.15
    assert column(result["POINTS"], "status")[-200:].count("unused") > 185


def test_the_sides_of_polygons_are_detected():
    result = run("detectlines", wkt_layer(["Polygon ((0 0, 80 0, 80 50, 0 50, 0 0))"]))
    assert sorted(column(result["OUTPUT"], "length_m")) == pytest.approx([50, 50, 80, 80])


def test_finding_nothing_is_said():
    log = Log()
    assert run("detectlines", point_layer(sketches.uniform(np.random.default_rng(0))), log)["LINE_COUNT"] == 0
    assert "No straight line was found" in log.text


@pytest.mark.parametrize(
    ("crs", "transform"),
    [*METRES.items(), ("EPSG:32633", (500_000, 1.5, 0.8, 5_500_000, 0.5, -2.4))],
    ids=["plain", "degrees", "turned and oblong"],
)
def test_a_rasters_lines_are_georeferenced(crs, transform, tmp_path):
    image = 200 - 150 * sketches.ink(STROKES, (256, 300), 3)
    image[:, 280:] = -9999
    result = run("detectrasterlines", raster_file(tmp_path / "a.tif", image, transform, crs, nodata=-9999))
    affine = np.reshape(transform, (2, 3))
    in_pixels = [(line - affine[:, 0]) @ np.linalg.inv(affine[:, 1:]).T - 0.5 for line in paths(result["OUTPUT"])]
    assert len(in_pixels) == 2
    assert np.median(scenes.separation(in_pixels, list(STROKES))) < 0.05
    on_ground = transformed((STROKES[0] + 0.5) @ affine[:, 1:].T + affine[:, 0], crs, "EPSG:32633")
    assert max(column(result["OUTPUT"], "length_m")) == pytest.approx(scenes.length([on_ground]), rel=0.02)


def test_a_missing_band_is_named(tmp_path):
    with pytest.raises(QgsProcessingException, match="no band 3"):
        run("detectrasterlines", raster_file(tmp_path / "a.tif", np.eye(30)), BAND=3)


FRAME = np.array([[40, 50], [150, 30], [165, 130], [55, 150], [40, 50]])
SIDES = np.stack([FRAME[:-1], FRAME[1:]], axis=1)


def test_lines_that_were_burnt_into_nodata_are_found(tmp_path):
    path = raster_file(tmp_path / "a.tif", np.round(sketches.ink(SIDES, (200, 200), 2)), nodata=0)
    assert run("detectrasterlines", path)["LINE_COUNT"] == 4


@pytest.mark.parametrize("seed", range(3))
def test_the_blocks_of_a_jpeg_scan_are_no_lines(seed, tmp_path):
    paper = np.random.default_rng(seed).normal(200, 2, (200, 200)) + np.arange(200) / 8
    plain = raster_file(tmp_path / "a.tif", paper - 150 * sketches.ink(SIDES, paper.shape, 2))
    gdal.Translate(str(tmp_path / "a.jpg"), plain, outputType=gdal.GDT_Byte, creationOptions=["QUALITY=75"])
    assert run("detectrasterlines", str(tmp_path / "a.jpg"))["LINE_COUNT"] == 4
