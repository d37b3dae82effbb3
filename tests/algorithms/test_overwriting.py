"""No output replaces any part of the input, or another output, however either is spelled."""

import os

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
)
from qgis_helpers import features, point_layer, raster_file, run, saved


@pytest.fixture
def folder(tmp_path, monkeypatch):
    layer = point_layer([[0, 0], [50, 1], [100, 0]], x=[0, 50, 100], y=[0, 1, 0])
    (tmp_path / "set").mkdir()
    for name in ("pts.gpkg", "pts.shp", "pts.v2.gpkg", "set/one.shp"):
        saved(layer, tmp_path / name)
    os.link(tmp_path / "pts.gpkg", tmp_path / "link.gpkg")
    image = raster_file(tmp_path / "scan.tif", np.eye(60))
    gdal.Translate(str(tmp_path / "scan.gpkg"), image)
    gdal.Translate(str(tmp_path / "scan.vrt"), image)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.*") if file.suffix[-4:] not in ("-wal", "-shm", ".xml")}


@pytest.mark.parametrize(
    ("name", "source", "output", "address"),
    [
        ("pointstolines", "pts.gpkg", "POINTS", "pts.gpkg"),
        ("pointstolines", "pts.gpkg", "OUTPUT", "pts"),
        ("pointstolines", "pts.v2.gpkg", "OUTPUT", "pts.v2"),
        ("pointstolines", "pts.gpkg", "OUTPUT", "link.gpkg"),
        ("pointstolines", "pts.gpkg", "OUTPUT", "ogr:pts.gpkg"),
        ("pointstolines", "pts.gpkg|layername=pts", "OUTPUT", "ogr:dbname='pts.gpkg' table=\"PTS\" (geom)"),
        ("fitline", "pts.shp", "OUTPUT", "pts.SHP"),
        ("fitline", "pts.shp", "REPORT", "pts.dbf"),
        ("orderpoints", "pts.dbf", "OUTPUT", "pts.shp"),
        ("detectlines", "set", "OUTPUT", "set/one.shp"),
        ("detectrasterlines", "scan.gpkg", "OUTPUT", "scan.gpkg"),
        ("detectrasterlines", "scan.tif", "REPORT", "scan.tif"),
        ("houghtransform", "scan.vrt", "OUTPUT", "scan.tif"),
        ("houghtransform", "scan.tif", "OUTPUT", "scan"),
    ],
)
@pytest.mark.parametrize("wrap", [str, QgsProcessingOutputLayerDefinition])
def test_the_input_is_never_overwritten(name, source, output, address, wrap, folder):
    before = contents(folder)
    with pytest.raises(QgsProcessingException, match=f"{output} would overwrite INPUT"):
        run(name, str(folder / source), **{output: wrap(address)})
    assert contents(folder) == before


def test_a_model_does_not_overwrite_its_input(folder):
    model = QgsApplication.processingRegistry().algorithmById("linewright:straightsbystages")
    outputs = {own.name(): str(folder / "pts.gpkg") for own in model.destinationParameterDefinitions()}
    with pytest.raises(QgsProcessingException, match="would overwrite INPUT"):
        run("straightsbystages", str(folder / "pts.gpkg"), **outputs)


@pytest.mark.parametrize(
    ("name", "source", "outputs"),
    [
        ("pointstolines", "pts.shp", {"OUTPUT": "a", "SEGMENTS": "a.gpkg"}),
        ("detectrasterlines", "scan.tif", {"OUTPUT": "a.gpkg", "REPORT": "a.gpkg"}),
    ],
)
def test_two_outputs_cannot_share_a_file(name, source, outputs, folder):
    with pytest.raises(QgsProcessingException, match="would overwrite OUTPUT"):
        run(name, str(folder / source), **outputs)


def test_a_neighbour_of_the_input_may_be_written(folder):
    assert features(run("pointstolines", str(folder / "set"), OUTPUT=str(folder / "set" / "two.shp"))["OUTPUT"])
    assert features(run("pointstolines", str(folder / "pts.shp"), OUTPUT=str(folder / "pts.geojson"))["OUTPUT"])


def test_a_later_step_can_edit_the_geopackage_that_was_read(folder):
    import processing

    path, context = str(folder / "pts.gpkg"), QgsProcessingContext()
    processing.run("linewright:pointstolines", {"INPUT": path, "OUTPUT": "memory:"}, context=context)
    assert QgsProcessingUtils.mapLayerFromString(path, context).dataProvider().deleteFeatures([1])
