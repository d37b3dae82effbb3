"""The Hough transform as a raster file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal, gdal_array
from qgis.core import QgsRasterFileWriter

from ...core.base.errors import Cancelled, InputError
from ...core.base.progress import Progress
from ...core.hough import Accumulator
from ..framework import tr
from ..framework.addresses import not_written


def write_accumulator(path: str, accumulator: Accumulator, metadata: dict[str, Any], progress: Progress) -> None:
    dataset = gdal_array.OpenArray(accumulator.sums)
    across, down = accumulator.azimuth_step, accumulator.offset_step
    dataset.SetGeoTransform([-across / 2, across, 0, accumulator.offsets[0] + down / 2, 0, -down])
    axes = {"X_AXIS": "azimuth, degrees clockwise from grid north", "Y_AXIS": "offset, metres right of the origin"}
    dataset.SetMetadata({name: str(value) for name, value in {**axes, **metadata}.items()})

    def goes_on(share: float, *_: Any) -> bool:
        try:
            progress.reach(share)
        except Cancelled:
            return False
        return True

    # GDAL raises or returns None, as whoever loaded it first has chosen. A full disk shows only on closing.
    gdal.ErrorReset()
    try:
        is_written = raster_driver(path).CreateCopy(path, dataset, callback=goes_on) is not None
    except RuntimeError:
        is_written = False
    progress.check()
    if not is_written or gdal.GetLastErrorType() >= gdal.CE_Failure:
        raise not_written("OUTPUT", path, gdal.GetLastErrorMsg())


def raster_driver(path: str) -> gdal.Driver:
    driver = gdal.GetDriverByName(QgsRasterFileWriter.driverForExtension(Path(path).suffix) or "none")
    # A virtual raster would only point at memory that is gone after the run.
    if (
        not driver
        or driver.ShortName == "VRT"
        or "Float32" not in driver.GetMetadata().get("DMD_CREATIONDATATYPES", "")
    ):
        raise InputError(tr("The format of {file} cannot hold the sums. Choose a GeoTIFF (.tif).").format(file=path))
    return driver
