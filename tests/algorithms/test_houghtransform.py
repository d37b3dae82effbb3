import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from qgis_helpers import NORTH_UP, UTM, Log, raster_file, run, transformed

SHAPE = (140, 181)


def sums_of(result):
    return gdal.Open(result["OUTPUT"]).ReadAsArray()


def peak_of(result, find=np.argmax):
    """The map coordinates of the extreme cell, as the Identify tool shows them."""
    sums = sums_of(result)
    row, column = np.unravel_index(find(sums), sums.shape)
    return gdal.ApplyGeoTransform(gdal.Open(result["OUTPUT"]).GetGeoTransform(), column + 0.5, row + 0.5)


def stroke(geotransform=NORTH_UP, crs=UTM, azimuth=62, offset=40):
    """Drawn on the ground, by way of a UTM zone whose central meridian is close by."""
    rows, columns = np.indices(SHAPE).reshape(2, -1) + 0.5
    places = np.column_stack([np.ones(rows.size), columns, rows]) @ np.reshape(geotransform, (2, 3)).T
    metres = transformed(places, crs, UTM).reshape(*SHAPE, 2)
    right = np.cos(np.radians(azimuth)), -np.sin(np.radians(azimuth))
    return np.exp(-0.5 * (((metres - metres[SHAPE[0] // 2, SHAPE[1] // 2]) @ right - offset) / 2.5) ** 2)


@pytest.mark.parametrize(
    ("geotransform", "crs"),
    [
        (NORTH_UP, UTM),
        ((500_000, 1.6, 1.5, 5_000_000, 1.2, -2), UTM),
        ((15, 2.5e-5, 0, 60, 0, -2.5e-5), "EPSG:4326"),
        ((1_669_792, 4, 0, 8_399_738, 0, -4), "EPSG:3857"),
    ],
    ids=["north up", "turned and oblong", "degrees", "Web Mercator"],
)
def test_the_axes_are_azimuth_and_metres_on_the_ground(tmp_path, geotransform, crs):
    result = run("houghtransform", raster_file(tmp_path / "in.tif", stroke(geotransform, crs), geotransform, crs))
    azimuth, offset = peak_of(result)
    assert azimuth == pytest.approx(62, abs=0.6)
    assert offset == pytest.approx(40, abs=1.5)
    origin = gdal.ApplyGeoTransform(geotransform, 90.5, 70.5)
    assert [result["ORIGIN_X"], result["ORIGIN_Y"]] == pytest.approx(origin, abs=1e-7)
    assert float(gdal.Open(result["OUTPUT"]).GetMetadataItem("ORIGIN_Y")) == result["ORIGIN_Y"]
    assert not QgsRasterLayer(result["OUTPUT"]).crs().isValid()


def test_a_dark_line_on_paper_is_a_pit_and_nodata_adds_nothing(tmp_path):
    values = 200 - 60 * stroke() + np.random.default_rng(0).normal(0, 30, SHAPE)
    values[:30] = -9999
    source = raster_file(tmp_path / "in.tif", values, nodata=-9999)
    np.testing.assert_allclose(sums_of(run("houghtransform", source)).sum(axis=0), values[30:].sum(), rtol=1e-4)
    result = run("houghtransform", source, SUBTRACT_MEAN=True, SMOOTHING=2.5)
    assert peak_of(result, np.argmin) == pytest.approx([62, 40], abs=1.1)


@pytest.mark.parametrize("suffix", ["tif", "img", "gpkg", "asc"])
def test_the_steps_can_be_chosen_in_any_format(tmp_path, suffix):
    source, output = raster_file(tmp_path / "in.tif", stroke()), str(tmp_path / f"out.{suffix}")
    result = run("houghtransform", source, AZIMUTH_STEP=2, OFFSET_STEP=5, OUTPUT=output)
    assert sums_of(result).shape[1] == 90
    assert peak_of(result) == pytest.approx([62, 40])


@pytest.mark.parametrize(
    ("output", "cause"),
    [("in.tif", "overwrite INPUT"), ("out.png", "GeoTIFF"), ("out.vrt", "GeoTIFF"), ("in.tif/out.tif", "out.tif")],
)
def test_refuses_a_destination(tmp_path, output, cause):
    source = raster_file(tmp_path / "in.tif", np.ones((5, 5)))
    with pytest.raises(QgsProcessingException, match=cause):
        run("houghtransform", source, OUTPUT=str(tmp_path / output))
    assert gdal.Open(source).ReadAsArray().shape == (5, 5)


@pytest.mark.parametrize(
    ("values", "cause"), [(np.full((4, 4), np.nan), "only nodata"), (np.ones((1, 20_000)), "too large")]
)
def test_refuses_a_band(tmp_path, values, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("houghtransform", raster_file(tmp_path / "in.tif", values))


@pytest.mark.parametrize("percent", [10, 85])
def test_a_cancelled_run_reports_no_success(tmp_path, percent):
    feedback = Log()
    feedback.progressChanged.connect(lambda done: done > percent and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="cancelled"):
        run("houghtransform", raster_file(tmp_path / "in.tif", stroke()), feedback)
