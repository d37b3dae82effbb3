"""Seeded scenes of any size, as arrays and as layers. A size counts points, vertices or pixels."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scenes
from osgeo import gdal, osr
from qgis.core import QgsFeatureRequest, QgsVectorLayer
from qgis_helpers import UTM

POINTS_PER_LEG = 37  # of scenes.angular_road, at the default spacing
ROAD_POINTS = 750
TINY_GROUP = 10
EDGE_VERTICES = 25  # of a parcel's side


@dataclass(frozen=True)
class Points:
    xy: np.ndarray
    road: np.ndarray

    @property
    def paths(self):
        return np.split(self.xy, np.flatnonzero(np.diff(self.road)) + 1)

    def write(self, stem):
        table = np.column_stack([self.xy, self.road, np.arange(len(self.xy))])
        np.savetxt(stem.with_suffix(".csv"), table, "%.3f,%.3f,%d,%d", header="x,y,road,shot", comments="")
        return geopackage(stem, "POINT", "X_POSSIBLE_NAMES=x", "Y_POSSIBLE_NAMES=y")


@dataclass(frozen=True)
class Polygons:
    rings: np.ndarray  # (polygons, vertices, 2)

    def write(self, stem):
        texts = (",".join(f"{x:.3f} {y:.3f}" for x, y in ring.tolist()) for ring in self.rings)
        rows = (f'{key},"POLYGON (({text}))"' for key, text in enumerate(texts))
        stem.with_suffix(".csv").write_text("\n".join(["key,WKT", *rows]))
        return geopackage(stem, "POLYGON")


@dataclass(frozen=True)
class Image:
    pixels: np.ndarray

    def write(self, stem):
        path = str(stem.with_suffix(".tif"))
        raster = gdal.GetDriverByName("GTiff").Create(path, *self.pixels.shape[::-1], 1, gdal.GDT_Float32)
        raster.SetGeoTransform([scenes.ORIGIN[0], 1, 0, scenes.ORIGIN[1], 0, -1])
        raster.SetProjection(osr.GetUserInputAsWKT(UTM))
        raster.GetRasterBand(1).WriteArray(self.pixels)
        raster.FlushCache()
        return path


def geopackage(stem, kind, *options):
    options = ["AUTODETECT_TYPE=YES", "KEEP_GEOM_COLUMNS=NO", *options]
    table = gdal.OpenEx(str(stem.with_suffix(".csv")), gdal.OF_VECTOR, open_options=options)
    path = str(stem.with_suffix(".gpkg"))
    gdal.VectorTranslate(path, table, dstSRS=UTM, reproject=False, geometryType=kind)
    return path


def _road(rng, size):
    truth = scenes.angular_road(rng, max(size // POINTS_PER_LEG, 2))
    return scenes.survey(rng, truth, scenes.length([truth]) / (size + 0.5), blunders=0.02).points


def roads(rng, size):
    """Roads of 750 points each, with 1 m of noise and 2% of blunders, in a square of 100 km."""
    count = max(size // ROAD_POINTS, 1)
    sizes = np.diff(np.linspace(0, size, count + 1).astype(int))
    paths = [_road(rng, own) + rng.uniform(-50_000, 50_000, 2) for own in sizes]
    return Points(np.concatenate(paths), np.repeat(np.arange(count), sizes))


def one_long_road(rng, size):
    return Points(_road(rng, size), np.zeros(size, int))


def tiny_groups(rng, size):
    """Straight runs of ten points."""
    count = size // TINY_GROUP
    along = 4.0 * np.arange(TINY_GROUP)[:, None] * scenes.unit(rng.uniform(0, 7, (count, 1)))
    xy = scenes.ORIGIN + rng.uniform(-50_000, 50_000, (count, 1, 2)) + along + rng.normal(0, 0.3, along.shape)
    return Points(xy.reshape(-1, 2), np.arange(count).repeat(TINY_GROUP))


def _on_segments(rng, lines, each, side):
    start = rng.uniform(0.1, 0.9, (lines, 1, 2)) * side
    end = (start + rng.uniform(0.25, 0.55, (lines, 1, 2)) * side) % side
    return (start + rng.random((lines, each, 1)) * (end - start)).reshape(-1, 2)


def lines_in_clutter(rng, size):
    """Half the points lie on two to twenty segments, and the rest anywhere in a square kilometre."""
    lines = int(np.clip(size // 1000, 2, 20))
    aligned = _on_segments(rng, lines, size // 2 // lines, 1000)
    xy = np.r_[aligned + rng.normal(0, 0.5, aligned.shape), rng.uniform(0, 1000, (size - len(aligned), 2))]
    return Points(scenes.ORIGIN + rng.permutation(xy), np.zeros(size, int))


def parcels(rng, size):
    """A grid of squares of 100 m, whose shared sides were digitized with 0.5 m of noise."""
    count = max(round(np.sqrt(size / (4 * EDGE_VERTICES))), 1)
    steps = np.arange(count * EDGE_VERTICES + 1)
    noise = rng.normal(0, 0.5, (len(steps) * (count + 1) * 2, 2))
    side, still = np.arange(EDGE_VERTICES), np.zeros(EDGE_VERTICES, int)
    x = np.r_[side, still + EDGE_VERTICES, EDGE_VERTICES - side, still, 0]
    y = np.r_[still, side, still + EDGE_VERTICES, EDGE_VERTICES - side, 0]
    corners = EDGE_VERTICES * np.indices((count, count)).reshape(2, -1).T
    nodes = corners[:, None] + np.column_stack([x, y])
    node = np.unique(nodes @ [len(steps), 1], return_inverse=True)[1].reshape(nodes.shape[:2])
    return Polygons(scenes.ORIGIN + 100 / EDGE_VERTICES * nodes + noise[node])


def strokes(rng, size):
    """Bright lines in noise. The side is the nearest power of two, which adrt requires."""
    side = 2 ** round(np.log2(size) / 2)
    pixels = rng.normal(0, 0.15, (side, side)).astype(np.float32)
    columns, rows = _on_segments(rng, int(np.clip(side // 32, 1, 20)), 8 * side, side).astype(int).T
    pixels[rows, columns] += 1
    return Image(pixels)


@cache
def scene(maker, size):
    return maker(np.random.default_rng(0), size)


@cache
def layer(folder, maker, size, storage="GeoPackage", crs=UTM):
    """A scene as the INPUT of a run: a path, or a memory layer. A raster is always a GeoTIFF."""
    stem = folder / f"{maker.__name__}-{size}-{storage}-{crs.replace(':', '')}"
    if (storage, crs) == ("GeoPackage", UTM):
        return scene(maker, size).write(stem)
    plain = layer(folder, maker, size, "GeoPackage", UTM)
    if storage == "memory":
        return QgsVectorLayer(plain).materialize(QgsFeatureRequest())
    path = str(stem.with_suffix(".shp" if storage == "shapefile" else ".gpkg"))
    gdal.VectorTranslate(path, plain, dstSRS=crs)
    return path
