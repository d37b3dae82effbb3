"""Rasters are placed and masked as QGIS shows them."""

import numpy as np
import pytest
import sketches
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from qgis_helpers import paths, raster_file, run

from linewright.gis.framework.layers import RasterSnapshot
from linewright.gis.reading.raster import Band

STROKE = sketches.ink([[[10, 40], [90, 40]]], (80, 100))


def values_of(path):
    return Band(RasterSnapshot(QgsRasterLayer(path)), 1)[:, :]


def test_nodata_that_all_bands_share(tmp_path):
    path = str(tmp_path / "a.tif")
    dataset = gdal.GetDriverByName("GTiff").Create(path, 3, 1, 3)
    for number, row in enumerate([[0, 0, 5], [0, 9, 5], [0, 0, 5]], 1):
        dataset.GetRasterBand(number).WriteArray(np.array([row]))
    dataset.SetMetadataItem("NODATA_VALUES", "0 0 0")
    del dataset
    np.testing.assert_equal(values_of(path), [[np.nan, 0, 5]])


def test_nodata_that_was_rounded(tmp_path):
    path = raster_file(tmp_path / "a.tif", np.array([[-99999.99, 1]]), nodata=-100000)
    np.testing.assert_equal(values_of(path), [[np.nan, 1]])


def test_a_source_with_open_options(tmp_path):
    path = raster_file(tmp_path / "a.tif", STROKE)
    layer = QgsRasterLayer(f"{path}|option:NUM_THREADS=1")
    assert paths(run("detectrasterlines", layer)["OUTPUT"])[0][:, 1] == pytest.approx(5_000_000 - 81, abs=1.1)


def test_a_raster_that_is_placed_by_rational_polynomials(tmp_path):
    path = str(tmp_path / "a.tif")
    dataset = gdal.GetDriverByName("GTiff").Create(path, 100, 80, 1, gdal.GDT_Float32)
    dataset.GetRasterBand(1).WriteArray(STROKE)
    terms = {"LINE_NUM": "0 0 -1", "SAMP_NUM": "0 1 0", "LINE_DEN": "1 0 0", "SAMP_DEN": "1 0 0"}
    model = {f"{name}_COEFF": start + " 0" * 17 for name, start in terms.items()}
    axes = {"LINE": (40, 40), "SAMP": (50, 50), "LAT": (20, 0.0004), "LONG": (30, 0.0005), "HEIGHT": (0, 100)}
    for name, (offset, scale) in axes.items():
        model |= {f"{name}_OFF": str(offset), f"{name}_SCALE": str(scale)}
    dataset.SetMetadata(model, "RPC")
    del dataset
    (line,) = paths(run("detectrasterlines", path)["OUTPUT"])
    assert np.sort(line, axis=0) == pytest.approx(np.array([[29.9996, 20], [30.0004, 20]]), abs=4e-5)


@pytest.mark.parametrize("has_mask", [False, True])
@pytest.mark.parametrize("name", ["detectrasterlines", "houghtransform"])
def test_a_band_that_is_not_there(name, has_mask, tmp_path):
    path = raster_file(tmp_path / "a.tif", STROKE)
    if has_mask:
        gdal.Open(path, gdal.GA_Update).CreateMaskBand(gdal.GMF_PER_DATASET)
    with pytest.raises(QgsProcessingException, match="no band 2") as error:
        run(name, path, BAND=2)
    assert "Traceback" not in str(error.value)
