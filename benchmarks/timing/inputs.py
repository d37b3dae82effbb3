"""Seeded scenes of any size, as arrays and as layers. A size counts points, vertices or pixels."""

from dataclasses import dataclass, field
from functools import cache
from itertools import chain, cycle

import footprints
import numpy as np
import roadmasks
import scenes
from osgeo import gdal, osr
from qgis.core import QgsFeatureRequest, QgsVectorLayer
from qgis_helpers import UTM, line_geometry

POINTS_PER_LEG = 37  # of scenes.angular_road, at the default spacing
ROAD_POINTS = 750
TINY_GROUP = 10
PASS_POINTS = 100
EDGE_VERTICES = 25  # of a parcel's side


@dataclass(frozen=True)
class Points:
    xy: np.ndarray
    road: np.ndarray
    columns: dict = field(default_factory=dict)  # further ones, by name; z is the height

    @property
    def paths(self):
        return np.split(self.xy, np.flatnonzero(np.diff(self.road)) + 1)

    def write(self, stem):
        x, y = self.xy.round(3).T
        columns = {"x": x, "y": y, "road": self.road, "shot": np.arange(len(x)), **self.columns}
        rows = map(",".join, zip(*(map(str, values.tolist()) for values in columns.values())))
        with stem.with_suffix(".csv").open("w") as file:
            file.writelines(f"{row}\n" for row in chain([",".join(columns)], rows))
        names = (f"{axis.upper()}_POSSIBLE_NAMES={axis}" for axis in "xyz")
        return geopackage(stem, "POINTZ" if "z" in columns else "POINT", *names)


@dataclass(frozen=True)
class Polygons:
    paths: list  # one closed ring for each

    @property
    def flat(self):
        """The vertices and the offsets of the rings."""
        return np.concatenate(self.paths), np.cumsum([0, *map(len, self.paths)])

    def write(self, stem):
        texts = (",".join(f"{x:.3f} {y:.3f}" for x, y in ring.tolist()) for ring in self.paths)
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


def surveys_of(path):
    """The maker of a scene of real roads and race circuits, with a point every 4 m and 1.5 m of noise."""
    table = np.loadtxt(path, str, delimiter=",", skiprows=1)
    table = table[np.isin(table[:, 0], ["roads", "circuits"])]
    shapes = np.split(table[:, 2:].astype(float), np.flatnonzero(table[1:, 1] != table[:-1, 1]) + 1)

    def surveys(rng, size):
        cycled = cycle(shapes)
        return Points(*_scattered(rng, size, lambda: scenes.survey(rng, next(cycled), 4, 1.5, 0.01).points))

    return surveys


def _scattered(rng, size, make):
    """The first `size` points of the paths that `make` gives, and the path of each."""
    paths, count = [], 0
    while count < size:
        path = make()
        paths.append(path - path[0] + scenes.ORIGIN + rng.uniform(-50_000, 50_000, 2))
        count += len(path)
    return np.concatenate(paths)[:size], np.repeat(np.arange(len(paths)), list(map(len, paths)))[:size]


def passes(rng, size):
    """Paths of 400 m, each walked ten times with a fix every 4 m and an error that drifts."""

    def walks():
        path = scenes.points_at(scenes.smooth_curve(rng), 4.0 * np.arange(PASS_POINTS))
        return np.concatenate([path + 2 * scenes.drift(rng, PASS_POINTS, 0.9) for _ in range(10)])

    return Points(*_scattered(rng, size, walks), {"walk": np.arange(size) // PASS_POINTS})


def coded_shots(rng, size):
    """Five figures at a time, shot in 50 cross-sections, with heights. `road` numbers the figures, for the peer."""
    shot = np.arange(size)
    street, section, side = shot // 250, shot % 250 // 5, shot % 5
    xy = scenes.ORIGIN + np.column_stack([street % 60 * 300 + 5 * section, street // 60 * 100 + 4 * side])
    codes = [f"EP{k}{ {0: ' B', 49: ' E'}.get(place, '') }" for k, place in zip(side.tolist(), section.tolist())]
    columns = {"z": rng.normal(100, 0.1, size).round(3), "code": np.array(codes, object)}
    return Points(xy + rng.normal(0, 0.1, xy.shape), 5 * street + side, columns)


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
    return Polygons(list(scenes.ORIGIN + 100 / EDGE_VERTICES * nodes + noise[node]))


def _ring(shape):
    return np.array([(point.x(), point.y()) for point in shape.asPolygon()[0]])


def _in_rows(rings, size, pitch):
    """The rings again and again, `pitch` metres apart, until they have about `size` vertices."""
    count = max(round(size / np.mean(list(map(len, rings)))), 1)
    own = (rings[k % len(rings)] for k in range(count))
    places = scenes.ORIGIN + pitch * np.column_stack(np.divmod(np.arange(count), int(np.sqrt(count))))
    return Polygons([ring - ring.min(axis=0) + place for ring, place in zip(own, places)])


def buildings(rng, size):
    """Outlines of masks with cells of 0.3 m."""
    shapes = footprints.polygons(footprints.village(rng, list(footprints.PLANS.values()), 60))
    return _in_rows([_ring(footprints.masked(rng, shape)) for shape in shapes], size, 60)


def road_surfaces(rng, size):
    """Strips 7 m wide and 400 m long, with a vertex every 4 m."""
    middles = (scenes.points_at(scenes.smooth_curve(rng), 4.0 * np.arange(100)) for _ in range(60))
    return _in_rows([_ring(line_geometry(middle).buffer(3.5, 2)) for middle in middles], size, 450)


def road_mask(rng, size):
    """Ragged roads 7 pixels wide, in tiles of up to 500 pixels square."""
    side = max(round(np.sqrt(size)), 32)
    tile = min(side, 500)
    streets = [np.roll(np.c_[[0, tile], rng.uniform(0, tile, 2)], k, axis=1) for k in range(tile // 100 + 1)]
    mask = roadmasks.depth(streets, (tile, tile), 7) + roadmasks.ragged(rng, (tile, tile)) > 0
    return Image(np.pad(mask, (0, side - tile), "symmetric").astype(np.float32))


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
