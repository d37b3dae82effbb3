"""One band of a raster, read a window at a time.

GDAL reads it, because QGIS would resample a rotated raster to north-up pixels.
"""

from __future__ import annotations

from threading import Lock
from typing import Any

import numpy as np
from osgeo import gdal

from ...core.base.arrays import Floats
from ...core.base.errors import InputError
from ..frames import Frame
from ..framework import tr
from ..framework.layers import RasterSnapshot

UNREFERENCED = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)  # where QGIS draws a picture that has no position
JPEG_RIPPLE = 5  # grey levels; its blocks leave straight steps of that height on blank paper
LUMINANCE = (0.299, 0.587, 0.114)  # of red, green and blue, from ITU-R BT.601


class Band:
    """`band[rows, columns]`, with two slices, gives floats that are NaN where there is no data."""

    def __init__(self, layer: RasterSnapshot, number: int, as_brightness: bool = True) -> None:
        self.name, self.crs = layer.name, layer.crs
        self._dataset = dataset = _open(layer)
        if not 1 <= number <= dataset.RasterCount:  # QGIS may list a mask as one more
            message = tr("There is no band {number} in {name}. Its bands are 1 to {count}.")
            raise InputError(message.format(number=number, name=self.name, count=dataset.RasterCount))
        self._band = band = dataset.GetRasterBand(number)
        if gdal.DataTypeIsComplex(band.DataType):
            raise InputError(tr("{name} holds complex numbers. Take their amplitude first.").format(name=self.name))
        self.shape: tuple[int, int] = (dataset.RasterYSize, dataset.RasterXSize)
        self.geotransform: tuple[float, ...] = dataset.GetGeoTransform(can_return_null=True) or UNREFERENCED
        self._blanks = layer.blanks[number - 1]
        flags, uses_nodata = band.GetMaskFlags(), layer.uses_nodata[number - 1]
        self._is_masked = flags != gdal.GMF_ALL_VALID and (uses_nodata or flags != gdal.GMF_NODATA)
        # A mask file hides the nodata value from GDAL's own mask, so that is applied separately.
        self._nodata = band.GetNoDataValue() if uses_nodata and not flags & gdal.GMF_NODATA else None
        self._brightness = _brightness_of_colours(band.GetColorTable() if as_brightness else None)
        compression = dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") or dataset.GetDriver().ShortName
        self.resolution = JPEG_RIPPLE if "JPEG" in compression else 0  # smaller differences are artefacts
        self._lock = Lock()  # a GDAL dataset serves one thread at a time

    def __getitem__(self, window: tuple[slice, slice]) -> Floats:
        rows, columns = (range(size)[part] for size, part in zip(self.shape, window))
        box = (columns.start, rows.start, len(columns), len(rows))
        with self._lock:
            stored = self._read(self._band, box)
            is_blank = self._read(self._band.GetMaskBand(), box) == 0 if self._is_masked else False
            scale, offset = self._band.GetScale() or 1, self._band.GetOffset() or 0
            self._dataset.FlushCache()  # GDAL would keep every block, up to a twentieth of the memory
        values = stored.astype(np.result_type(stored, np.float32), copy=False)
        is_blank = is_blank | ~np.isfinite(values)
        with np.errstate(over="ignore"):
            if self._nodata is not None:
                is_blank |= values == values.dtype.type(self._nodata)
            if (scale, offset) != (1, 0):
                values = values * scale + offset
            for least, most in self._blanks:
                is_blank |= ~((values < least) | (values > most))  # an open end is NaN
        if self._brightness is not None:
            values = self._brightness.take(stored.astype(np.intp), mode="clip")
        values[is_blank] = np.nan
        return values

    def to_layer(self, pixels: Floats) -> Floats:
        """The coordinates (..., 2) of columns and rows, with pixel centres at whole numbers."""
        affine = np.reshape(self.geotransform, (2, 3))
        return (pixels + 0.5) @ affine[:, 1:].T + affine[:, 0]

    def frame(self) -> Frame:
        """The plane in metres that covers the raster."""
        rows, columns = (np.linspace(0, size - 1, 3) for size in self.shape)
        return Frame(self.to_layer(np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2)), self.crs, as_drawn=True)

    def _read(self, band: gdal.Band, box: tuple[int, int, int, int]) -> Any:
        # GDAL raises or returns None, as whoever loaded it first has chosen.
        try:
            values = band.ReadAsArray(*box)
        except RuntimeError:
            values = None
        if values is None:
            raise InputError(tr("{name} cannot be read: {cause}").format(name=self.name, cause=gdal.GetLastErrorMsg()))
        return values


def _open(layer: RasterSnapshot) -> gdal.Dataset:
    path, options = layer.uri.partition("|")[0], layer.parts.get("openOptions", [])
    try:
        dataset = gdal.OpenEx(path, gdal.OF_RASTER, open_options=options) if layer.provider == "gdal" else None
    except RuntimeError:
        dataset = None
    if dataset is None:
        raise InputError(tr("{name} is not a raster file. Export it to a GeoTIFF first.").format(name=layer.name))
    if (dataset.GetGCPCount() or dataset.GetMetadata("RPC")) and not dataset.GetGeoTransform(can_return_null=True):
        return gdal.Warp("", path, format="VRT", dstAlpha=True, resampleAlg="bilinear")
    return dataset


def _brightness_of_colours(table: gdal.ColorTable | None) -> Floats | None:
    if table is None:
        return None
    colours = np.array([table.GetColorEntry(index) for index in range(table.GetCount())])
    return np.where(colours[:, 3] > 0, np.round(colours[:, :3] @ LUMINANCE), np.nan).astype(np.float32)
