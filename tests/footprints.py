"""Buildings with a known true shape, as a segmentation model or a hand would draw them."""

import mosaics
import numpy as np
import scenes
from osgeo import gdal, ogr
from qgis.core import QgsGeometry
from scipy.ndimage import gaussian_filter

PLANS = {
    "rectangle": [0, 16, 16 + 10j, 10j],
    "L": [0, 18, 18 + 7j, 8 + 7j, 8 + 15j, 15j],
    "U": [0, 22, 22 + 14j, 15 + 14j, 15 + 7j, 7 + 7j, 7 + 14j, 14j],
    "chamfered": [0, 18, 18 + 8j, 11 + 15j, 15j],
    "oblique": [0, 24, 18 + 14j, 14j],
    "two wings": [0, 20, 36 + 8j, 32 + 16j, 18 + 9j, 9j],
}


def village(rng, plans, count=20):
    """Closed rings, each turned and scaled at random."""
    rings = []
    for k in range(count):
        corners = np.array(plans[k % len(plans)], complex) * rng.uniform(0.8, 1.3) * np.exp(1j * rng.uniform(0, 7))
        corners = np.append(corners, corners[0]) + 120 * (k % 20 + 1j * (k // 20))
        rings.append(scenes.ORIGIN + np.column_stack([corners.real, corners.imag]))
    return rings


def polygons(rings):
    return [QgsGeometry.fromWkt(mosaics.polygon_wkt(ring)) for ring in rings]


def masked(rng, shape, cell=0.3, blur=0.6, raggedness=0.1):
    """The outline of a blurred mask, with an error that is as smooth as the blur."""
    box = shape.boundingBox().buffered(5 * blur + cell)
    west, north = cell * np.floor(box.xMinimum() / cell), cell * np.ceil(box.yMaximum() / cell)
    transform = (west, cell, 0, north, 0, -cell)
    raster = gdal.GetDriverByName("MEM").Create("", int(box.width() / cell) + 2, int(box.height() / cell) + 2)
    raster.SetGeoTransform(transform)
    source = ogr.Open(shape.asJson())
    raster.SetSpatialRef(source.GetLayer().GetSpatialRef())
    gdal.RasterizeLayer(raster, [1], source.GetLayer(), burn_values=[1])
    soft = gaussian_filter(raster.ReadAsArray().astype(float), blur / cell)
    error = gaussian_filter(rng.normal(size=soft.shape), 1.5 * blur / cell)
    patches = mosaics.polygonized((soft + raggedness * error / error.std() > 0.5).astype(np.int32), transform)
    return max(map(QgsGeometry.fromWkt, patches), key=QgsGeometry.area, default=shape)


def drawn(rng, shape, noise=0.15):
    """With an error at each corner."""
    rings = [np.array([(point.x(), point.y()) for point in ring]) for ring in shape.constGet().coordinateSequence()[0]]
    rings = [ring[:-1] + rng.normal(0, noise, (len(ring) - 1, 2)) for ring in rings]
    result = QgsGeometry.fromWkt(mosaics.polygon_wkt(*(np.vstack([ring, ring[:1]]) for ring in rings)))
    return result if result.isGeosValid() else shape


def turns(shape):
    """Degrees at each vertex."""
    rings = (ring for part in shape.constGet().coordinateSequence() for ring in part)
    sides = [np.diff([complex(point.x(), point.y()) for point in ring]) for ring in rings]
    return np.concatenate([np.abs(np.angle(side * np.roll(side, 1).conj(), deg=True)) for side in sides])


def overlap(first, second):
    """Their intersection over their union."""
    shared = first.intersection(second).area()
    return shared / (first.area() + second.area() - shared)
