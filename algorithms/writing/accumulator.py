"""The Hough transform as a raster file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from osgeo import gdal, gdal_array
from qgis.core import QgsRasterFileWriter

from ...core.base.errors import InputError
from ..framework import tr
from ..framework.raster_parameters import RasterFile
from ..presentation import style_output

if TYPE_CHECKING:
    from ...core.hough import Accumulator
    from ..framework.job import Job


def raster_destination(job: Job, output: RasterFile) -> str:
    """The output's path. One that cannot hold the sums is refused before any work."""
    path = job.value(output)
    _driver(path)
    return path


def write_accumulator(
    job: Job, output: RasterFile, path: str, accumulator: Accumulator, metadata: dict[str, Any]
) -> None:
    dataset = gdal_array.OpenArray(accumulator.sums)
    across, down = accumulator.azimuth_step, accumulator.offset_step
    dataset.SetGeoTransform([-across / 2, across, 0, accumulator.offsets[0] + down / 2, 0, -down])
    axes = {"X_AXIS": "azimuth, degrees clockwise from grid north", "Y_AXIS": "offset, metres right of the origin"}
    dataset.SetMetadata({name: str(value) for name, value in {**axes, **metadata}.items()})

    def goes_on(share: float, *_: Any) -> bool:
        job.feedback.setProgress(100 * (job.writing.start + share * (job.writing.end - job.writing.start)))
        return not job.feedback.isCanceled()

    # GDAL raises or returns None, as whoever loaded it first has chosen. A full disk shows only on closing.
    gdal.ErrorReset()
    try:
        is_written = _driver(path).CreateCopy(path, dataset, callback=goes_on) is not None
    except RuntimeError:
        is_written = False
    job.progress.check()
    if not is_written or gdal.GetLastErrorType() >= gdal.CE_Failure:
        message = tr("{output} could not be written to {address}: {reason}")
        raise InputError(message.format(output=output.name, address=path, reason=gdal.GetLastErrorMsg()))
    job.results[output.name] = path
    style_output(job, output, path)


def _driver(path: str) -> gdal.Driver:
    driver = gdal.GetDriverByName(QgsRasterFileWriter.driverForExtension(Path(path).suffix) or "none")
    # A virtual raster would only point at memory that is gone after the run.
    if (
        not driver
        or driver.ShortName == "VRT"
        or "Float32" not in driver.GetMetadata().get("DMD_CREATIONDATATYPES", "")
    ):
        raise InputError(tr("The format of {file} cannot hold the sums. Choose a GeoTIFF (.tif).").format(file=path))
    return driver
